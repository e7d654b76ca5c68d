"""A prior times the likelihood of a sample, in symbols for its size and its sufficient statistics."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import sympy
from sympy import Expr, Rational, Symbol
from sympy.core.relational import Relational

from symgeom.algebra.domains import Integers, Interval, described, mentioned
from symgeom.algebra.field import Field
from symgeom.algebra.implicit import ImplicitRoot
from symgeom.algebra.limits import value_at
from symgeom.algebra.memory import remembered
from symgeom.algebra.new_symbols import numbered, unused
from symgeom.algebra.precise import floats
from symgeom.algebra.scope import Scope
from symgeom.algebra.trees import NOT_FINITE
from symgeom.errors import DivergenceError, InputError
from symgeom.expectation.law import Law
from symgeom.formula import Formula
from symgeom.inference.bayes.masses import Mass, mass
from symgeom.inference.bayes.priors import Prior
from symgeom.inference.fitting import data as reading
from symgeom.inference.fitting.data import Sample
from symgeom.inference.fitting.estimate import Fit, fit
from symgeom.inference.fitting.kernels import kernel
from symgeom.inference.statistics import range_of
from symgeom.models.model import Model
from symgeom.numerics.double import Array

Values = Mapping[Symbol, Expr]
Result = TypeVar("Result", bound=Formula)

_FEW, _DIGITS = 100, 45  # observations, whose statistics are taken to so many digits
_LARGEST_EXACT = 1000  # a count whose factorial or power is still short


class Update:
    """π(u) exp(Σ θ^a(u) k_a - N ψ(u)) for an exponential family, full or curved; k_a is the sum of a statistic."""

    def __init__(self, model: Model, prior: Prior) -> None:
        family, outer = model.exponential_family(), prior._law
        taken, count = [*model._declared(), *outer.region.domains], len(family.statistics)
        names = numbered(("k", "t"), count, taken) if count > 1 else [unused("k", taken)]
        self.model, self.prior, self.size = model, prior, unused("N", taken)
        self.sums = dict(zip(names, family.statistics, strict=True))
        ranges = {k: _range_of_sum(model._law, f, self.size) for k, f in self.sums.items()}
        region = outer.region.extended(ranges | {self.size: Integers(sympy.S.One)})
        natural = zip(family.natural_parameters(), names, strict=True)
        terms = Field(region)(sum(theta * k for theta, k in natural) - self.size * family.log_partition().expr)
        self.exponent = sympy.Add(*(c * t.expr for c, t in terms.summands() if t.atoms_with(*model.parameters)))
        dropped = (terms - self.exponent).expr.xreplace(self.sums | {self.size: sympy.S.One})
        self.carrier = family.carrier + dropped  # all of log p that is free of the parameters
        law = Law(outer.density, outer.variables, tuple(names), region)
        self.law = replace(law, density=law.density * as_powers(self.exponent, law))

    def __reduce__(self) -> tuple[Any, ...]:
        return Update, (self.model, self.prior)

    @property
    def declared(self) -> tuple[Symbol, ...]:
        """The sums, their number, and the constants."""
        return tuple(dict.fromkeys((*self.sums, self.size, *self.law.field.region.domains)))

    @cached_property
    def evidence(self) -> Mass:
        found = mass(self.law)
        if found.value == sympy.S.Infinity:
            raise DivergenceError(f"the posterior is improper for every sample: {found.derivation.routes[0]}")
        return found

    def _observed(self, sample: Sample, constants: Values) -> dict[Symbol, Expr]:
        """The size and the sums. Each is added up exactly, since a variance is a small difference between them."""
        law, known = self.model._law, {c: constants[c] for c in self.model.constants}
        sums = {name: _sum_over(sample, statistic.xreplace(known), law, known) for name, statistic in self.sums.items()}
        return {self.size: sympy.Integer(sample.width), **sums, **constants}

    def checked(self, sample: Sample | None, constants: Values) -> Values:
        """The values that are known. The posterior is proper there, as far as they and a closed form tell."""
        values, found = self._observed(sample, constants) if sample else constants, self.evidence
        exact = dict(values)
        if sample and (sample.columns == sample.columns[:, :1]).all():  # on an edge of the conditions, perhaps
            ((count, point),) = exact_points(self.model._law, sample.tallied(), constants)
            exact |= {name: count * statistic.xreplace({**point, **constants}) for name, statistic in self.sums.items()}
        if found.conditions.xreplace(exact) is sympy.false:
            raise DivergenceError(f"the posterior is improper for these data, as it needs {found.conditions}")
        if not found.value.has(sympy.Integral) and number(found.value, values, self.law).is_finite is False:
            raise DivergenceError("the posterior is improper for these data: its mass is infinite")
        return values


def exact_points(law: Law, tallied: Sample, constants: Values) -> Iterator[tuple[int, Values]]:
    """Each with its count. A float stands for a number that the model singles out, such as 7/10, if it rounds that."""
    cases = sympy.Tuple(law.density, *law.own_region.conditions()).atoms(Relational)
    named = (side.xreplace(constants) for side in (*law.masses, *(side for case in cases for side in case.args)))
    marks = {float(mark): mark for mark in named if mark.is_number and mark.is_real}
    assert tallied.counts is not None
    for count, row in zip(tallied.counts.tolist(), tallied.columns.T.tolist(), strict=True):
        yield count, {x: marks.get(value, Rational(value)) for x, value in zip(law.variables, row, strict=True)}


def _sum_over(sample: Sample, statistic: Expr, law: Law, constants: Values) -> Expr:
    """Its functions are taken in doubles only for many observations, and only if none leaves their range."""
    polynomial = sympy.Poly(statistic)
    if sample.width > _FEW or statistic.is_polynomial():
        with suppress(FloatingPointError), np.errstate(all="raise"):
            rows = kernel(law.variables, polynomial.gens, law.region)(*sample.columns)
            if np.isfinite(table := np.array(np.broadcast_arrays(*rows, sample.columns[0])[:-1])).all():
                return _exact_sum(polynomial, table)
    total = sympy.S.Zero
    for count, point in exact_points(law, sample.tallied(), constants):
        values = list(floats(polynomial.gens, point, _DIGITS))
        if not all(value.is_Number and value.is_finite for value in values):
            index = (np.array([*point.values()], float) == sample.columns.T).all(axis=1).argmax()
            raise reading.outside(law, sample.columns, int(index), f"as {statistic} is not finite there")
        total += count * polynomial.as_expr(*map(Rational, values))
    return total


def _exact_sum(polynomial: sympy.Poly, table: Array) -> Expr:
    """Over the columns, each of which has the values of its generators."""
    fractions, exponents = np.frexp(table)
    shifts = (exponents - exponents.min()).astype(object)
    integers = (fractions * 2.0**53).astype(np.int64).astype(object) << shifts
    unit = Rational(2) ** int(exponents.min() - 53)
    return sum(
        c * unit ** sum(powers) * int(np.prod(integers ** np.array(powers, object)[:, None], axis=0).sum())
        for powers, c in polynomial.terms()
    )


def _range_of_sum(law: Law, statistic: Expr, size: Symbol) -> Interval:
    values = [statistic.xreplace(point) for point in law.outcomes or ()]
    domain = law.region.domains.get(statistic)
    if values and all(value.is_Rational for value in values):
        ends = [min(values), max(values)]
    elif isinstance(domain, Interval | Integers) and mentioned(domain).isdisjoint(law.variables):
        ends = [domain.lower, domain.upper]
    else:
        return range_of(law.whole(statistic))
    lower, upper = (end if end.is_infinite else size * end for end in ends)
    return Interval(lower, upper, not lower.is_infinite, not upper.is_infinite)


def as_powers(exponent: Expr, law: Law) -> Expr:
    """exp of it, with p^k in place of exp(k log p)."""
    whole = law.whole(exponent)
    logs = [atom for atom in whole.atoms if isinstance(atom, sympy.log | sympy.loggamma)]
    factors = []
    for monomial, weight in whole.collect(logs).items():
        match monomial:
            case [(call, 1)]:
                base = call.args[0] if isinstance(call, sympy.log) else sympy.gamma(*call.args)
                factors.append(base**weight.expr)
            case _:
                factors.append(sympy.exp((weight * law.whole.monomial(monomial)).expr))
    return sympy.Mul(*factors)


@remembered
def update(model: Model, prior: Prior) -> Update:
    return Update(model, prior)


def read_constants(prior: Prior, given: Mapping[str, Any], every: bool) -> Values:
    """Those of the model and of the prior, exactly."""
    region = prior._law.field.region
    named = reading.by_name(list(region.domains), given, "constant")
    if every and (missing := [symbol for symbol in region.domains if symbol not in named]):
        raise InputError(f"the constant {missing[0]} needs a value")
    values = {symbol: Scope({}).expression(value) for symbol, value in named.items()}
    fractions = (isinstance(region.domains[s], Integers) and not value.is_integer for s, value in values.items())
    if sympy.false in region.at(values).where or any(fractions):
        raise InputError(f"{described(values)} is outside the domain")
    return values


def read_sample(model: Model, data: Any, constants: Values) -> Sample:
    return reading.read_sample(model._law, data, {c: np.float64(constants[c]) for c in model.constants})


def fitted(model: Model, data: Any, values: Values) -> Fit:
    return fit(model, data, None, **{c.name: float(values[c]) for c in model.constants})


def number(expr: Expr, values: Values, law: Law) -> Expr:
    """With these values put in: in floating point, unless they are small counts and the formula is closed."""
    long = {s: x.evalf(50) for s, x in values.items() if x.is_Rational and max(abs(x), x.q) > _LARGEST_EXACT}
    is_rough = bool(long) or expr.has(sympy.Integral, ImplicitRoot)
    if is_rough and expr.free_symbols - values.keys():
        return _rounded(expr.xreplace({**values, **long}).replace(lambda part: part.is_Add, _square_completed))
    return value_at(expr, values, law.field.region, is_rough)


def _square_completed(total: Expr) -> Expr:
    """A quadratic in floats would cancel at its vertex, which is just where the mass is."""
    if not total.has(sympy.Float) or len(total.free_symbols) != 1 or not total.is_polynomial():
        return total
    if (polynomial := sympy.Poly(total, *total.free_symbols)).degree() != 2:
        return total
    a, b, c = polynomial.all_coeffs()
    return a * (polynomial.gen + b / (2 * a)) ** 2 + c - b * b / (4 * a)


def _rounded(expr: Expr) -> Expr:
    return expr.xreplace({x: sympy.Float(x, 17) for x in expr.atoms(sympy.Float)})


def at_values(formula: Result, values: Values, law: Law) -> Result:
    """The formula of its other arguments."""
    old = formula.quantity
    if old.conditions.xreplace(values) is sympy.false:
        raise DivergenceError(f"{old.notation.title}: not finite for these data, as it needs {old.conditions}")
    new = old.at(values, lambda expr: number(expr, values, law))
    if any(value.has(*NOT_FINITE) and value.is_number for value in new.components.values()):
        raise DivergenceError(f"{old.notation.title}: not finite for these data")
    return replace(formula, quantity=new)
