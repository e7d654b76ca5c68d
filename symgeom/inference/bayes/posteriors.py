"""The posterior as a model over the parameters, and the Bayesian mixture."""

from dataclasses import replace
from typing import Any

import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.derivation import FOR_QUADRATURE
from symgeom.algebra.domains import Points, Region
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.nodes import integral_node
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.errors import DerivationError, DivergenceError, InputError, SymgeomError
from symgeom.expectation.law import Law
from symgeom.formula import Formula
from symgeom.inference.bayes.priors import Prior, read_prior
from symgeom.inference.bayes.updates import (
    Update,
    Values,
    as_powers,
    at_values,
    exact_points,
    fitted,
    number,
    read_constants,
    read_sample,
    update,
)
from symgeom.inference.fitting.data import Sample
from symgeom.inference.reading import with_density
from symgeom.models.model import Model
from symgeom.progress import tracked

_MIXTURE = "Bayesian mixture"
_MOST_CASES = 12
_MOST_FACTORS = 300  # distinct observations in a likelihood that no statistic sums up


class _Numeric(Model):
    """With floats or an integral in its density, of which the search for closed forms can make nothing."""

    def __init__(self, law: Law, name: str) -> None:
        self._adopt(law, S.One, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Numeric, (self._law, self.name)

    def _expectation(self, kind: Notation, f: Expr, given: Boolean = sympy.true) -> Formula:
        law, node = self._law, self._law.node(f)
        if (
            node.is_number
            and not node.evalf().is_Float
            and law.node(sympy.Abs(f, evaluate=False)).evalf() == S.Infinity
        ):
            raise DivergenceError(f"the expectation of {f} does not exist: that of its modulus diverges")
        quantity = Quantity.written(kind, node, (*law.parameters, *self.constants), law.field.region, conditions=given)
        return Formula(quantity, FOR_QUADRATURE)


class Posterior(_Numeric):
    """A model whose variables are the parameters of `model`. What is not yet known of the data are its own symbols."""

    def __init__(self, model: Model, law: Law, values: Values, sums: Values) -> None:
        super().__init__(law, "posterior")
        self.model, self.sums = model, sums
        self._constants = {c: values[c] for c in model.constants if c in values}

    def __reduce__(self) -> tuple[Any, ...]:
        return Posterior, (self.model, self._law, self._constants, self.sums)

    def mixture(self) -> Model:
        """The mean of the model's density under the posterior: the law of a further observation."""
        law = self.model._law
        density = sympy.Piecewise((law.density, sympy.And(*law.moving_bounds)), (0, True)).xreplace(self._constants)
        return _Averaged(self._further(self._law.node(density)), self)

    def _further(self, density: Expr) -> Law:
        law = self.model._law
        if sympy.Tuple(*law.masses).has_free(*law.parameters):
            raise DerivationError("a point mass moves with the parameters, so the mixture has no density of this kind")
        domains = {x: _widest(domain, law.parameters) for x, domain in law.support}
        where = tuple(c for c in law.own_region.where if not c.has_free(*law.parameters))
        region = Region(domains, where).joined(self.region).at(self._constants)
        masses = tuple(point.xreplace(self._constants) for point in law.masses)
        return Law(density, law.variables, self.parameters, region, masses)


class _Averaged(Model):
    """A mixture whose density is an integral. An expectation is the posterior mean of the model's own."""

    def __init__(self, law: Law, weights: Posterior) -> None:
        self._adopt(law, S.One, _MIXTURE)
        self._weights = weights

    def __reduce__(self) -> tuple[Any, ...]:
        return _Averaged, (self._law, self._weights)

    def _expectation(self, kind: Notation, f: Expr, given: Boolean = sympy.true) -> Formula:
        inner = self._weights.model._expectation(kind, f)
        mean = sympy.Piecewise((inner.expr, inner.conditions), (S.NaN, True)).xreplace(self._weights._constants)
        return self._weights._expectation(kind, mean, given)

    def entropy(self) -> Formula:
        raise DerivationError("the entropy of a mixture needs its density in closed form")


def _widest(domain: Any, parameters: tuple[Symbol, ...]) -> Any:
    if isinstance(domain, Points):
        return domain
    ends = {"lower": (domain.lower, -S.Infinity), "upper": (domain.upper, S.Infinity)}
    return replace(domain, **{side: far for side, (end, far) in ends.items() if end.has_free(*parameters)})


class _Conjugate(Posterior):
    """With a normaliser in closed form. Results are derived in symbols, and the values are put in last."""

    def __init__(self, source: Update, values: Values) -> None:
        law, evidence = source.law, source.evidence
        law = replace(law, density=law.density / compact(law.field(evidence.value))).assuming(evidence.conditions)
        self._source, self._values, self._general = source, values, Model._of(law)
        sums = {k: f for k, f in source.sums.items() if k not in values}
        super().__init__(source.model, _at(law, values), values, sums)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Conjugate, (self._source, self._values)

    def _expectation(self, kind: Notation, f: Expr, given: Boolean = sympy.true) -> Formula:
        if clashes := f.free_symbols & self._values.keys():
            raise InputError(f"{min(map(str, clashes))} already has a value in this posterior; use another name")
        if f.has(sympy.Piecewise) and not self.sums:  # the series for an incomplete integral fail at a large N
            law = self._general._law
            node = Quantity.written(kind, law.node(f), law.field.region.domains, law.field.region, conditions=given)
            return at_values(Formula(node, FOR_QUADRATURE), self._values, law)
        return at_values(self._general._expectation(kind, f, given), self._values, self._general._law)

    def entropy(self) -> Formula:
        return at_values(self._general.entropy(), self._values, self._general._law)

    def mixture(self) -> Model:
        """The carrier, times the normaliser with one more observation over the present one."""
        source, law = self._source, self.model._law
        later = {source.size: source.size + 1} | {k: k + f for k, f in source.sums.items()}
        field = Field(law.own_region.joined(self._general.region))
        before = source.evidence.value
        ratio = field(before.xreplace(later)) / field(before)
        density = compact(ratio) * as_powers(source.carrier, law)
        # Case by case, the gamma functions cancel.
        if law.outcomes and len(law.outcomes) <= _MOST_CASES and law.cut is sympy.true:
            cases = [sympy.And(*(sympy.Eq(x, value) for x, value in point.items())) for point in law.outcomes]
            shares = [compact(self._general._field(density.xreplace(point))) for point in law.outcomes]
            density = sympy.Piecewise(*zip(shares, [*cases[:-1], True], strict=True))
        elif law.masses:
            x = law.variables[0]
            at_masses = [(compact(field(density.xreplace({x: c}))), sympy.Eq(x, c)) for c in law.masses]
            elsewhere = density.xreplace({case: sympy.false for case in density.atoms(sympy.Eq) if case.has_free(x)})
            density = sympy.Piecewise(*at_masses, (compact(field(elsewhere)), True))
        further = self._further(number(density, self._values, self._general._law))
        return (_Numeric if further.density.has(sympy.Float) else Model._of)(further, _MIXTURE)


def _at(law: Law, values: Values) -> Law:
    parameters = tuple(k for k in law.parameters if k not in values)
    return Law(number(law.density, values, law), law.variables, parameters, law.region.at(values))


@tracked
def posterior(model: Model, prior: Any = None, data: Any = None, **constants: Any) -> Posterior:
    """The law of the parameters given the data; DivergenceError if it is improper. The default prior is Jeffreys'.

    Without data, an exponential family's is written in their number N and the `sums` k of its statistics.

    >>> from symgeom.families import Poisson
    >>> posterior(Poisson(), prior=1).expect("lambda").expr
    (k + 1)/N
    """
    prior = read_prior(with_density(model), prior)
    values = read_constants(prior, constants, data is not None)
    sample = None if data is None else read_sample(model, data, values)
    if not model._law.exponential:
        if sample is None:
            raise InputError("this is no exponential family, so its posterior needs the data themselves")
        return _by_quadrature(model, prior, *_log_likelihood(model, sample, values), data, values)
    source = update(model, prior)
    values = source.checked(sample, values)
    if not source.evidence.value.has(sympy.Integral):
        return _Conjugate(source, values)
    if sample is not None:
        return _by_quadrature(model, prior, source.exponent.xreplace(values), [], data, values)
    law = replace(source.law, density=source.law.density / source.evidence.value).assuming(source.evidence.conditions)
    return Posterior(model, _at(law, values), values, source.sums)


def _log_likelihood(model: Model, sample: Sample, constants: Values) -> tuple[Expr, list[Boolean]]:
    """And the conditions under which a support that moves holds every observation."""
    law, tallied = model._law, sample.tallied()
    if tallied.width > _MOST_FACTORS:
        raise InputError(
            f"without sufficient statistics a posterior takes up to {_MOST_FACTORS} distinct observations, "
            f"not {tallied.width}; `projected_bayes_estimator` and `fit` take any number"
        )
    points = [(count, {**point, **constants}) for count, point in exact_points(law, tallied, constants)]
    terms = (count * law.log_density.xreplace(point) for count, point in points)
    return sympy.Add(*terms), [c.xreplace(point) for c in law.moving_bounds for _, point in points]


def _by_quadrature(
    model: Model, prior: Prior, exponent: Expr, where: list[Boolean], data: Any, values: Values
) -> Posterior:
    if model.dimension > 2:
        raise DerivationError("found no closed form for the posterior, and quadrature takes two parameters at most")
    outer = prior._law
    region = outer.region.at({s: x for s, x in values.items() if s in outer.region.domains}).extended(where=where)
    try:  # to keep the mass within the range of floats
        top = fitted(model, data, values).estimates
        exponent -= int(exponent.xreplace(dict(zip(model.parameters, map(sympy.Float, top), strict=True))))
    except InputError:  # no parameters give these data
        raise
    except SymgeomError:
        pass
    law = Law(outer.density.xreplace(values) * sympy.exp(exponent), outer.variables, (), region)
    total = integral_node(law.weight, dict(law.support)).evalf(15)
    if total == S.Infinity:
        raise DivergenceError("the posterior is improper for these data: quadrature of its mass diverges")
    if not (total.is_Float and total > 0):
        raise DerivationError("quadrature did not find the mass of the posterior, which may be improper")
    return Posterior(model, replace(law, density=law.density / total), values, {})
