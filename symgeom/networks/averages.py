"""A function of the inputs, averaged over their law or added up over a design."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import sympy
from sympy import Dummy, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import positive
from symgeom.algebra.derivation import Derivation, by
from symgeom.algebra.domains import Integers, Region, described
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.fractions import Element, Monomial
from symgeom.algebra.limits import value_at
from symgeom.algebra.memory import remembered
from symgeom.algebra.nodes import expectation_node
from symgeom.errors import NotRegularError
from symgeom.expectation.gaussian import Gaussian, bound_name
from symgeom.expectation.law import Law
from symgeom.expectation.outcome import Outcome, total
from symgeom.expectation.ridges import MOST_FORMS, Ridge, is_smooth

Row = tuple[Expr, ...]
_FEW_ROWS = 4  # over whose common denominator a sum is still short


class Predictors:
    """Names for the linear predictors within formulas, so that the normal form leaves each in one piece."""

    def __init__(self, inputs: Sequence[Symbol], parameters: Sequence[Symbol], region: Region) -> None:
        self.inputs, self._parameters, self.field = tuple(inputs), tuple(parameters), Field(region)
        self.forms: dict[Symbol, Expr] = {}
        margins = (c.gts - c.lts for c in region.where if isinstance(c, sympy.Gt | sympy.Lt) and c.has_free(*inputs))
        self.field = Field(region.extended(where=[self._named(margin, True) > 0 for margin in margins]))

    def named(self, expr: Expr) -> Expr:
        """A predictor is one that stands within a function or a denominator; it is then known elsewhere too."""
        return self._named(self._named(expr, False), False)

    def _named(self, expr: Expr, inside: bool) -> Expr:
        if expr.is_Atom or not expr.has_free(*self.inputs) or isinstance(expr, sympy.Integral | sympy.Sum):
            return expr
        if (inside or expr.is_Add) and isinstance(expr, Expr) and (name := self._name(expr, inside)) is not None:
            return name
        plain = expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer and expr.exp > 0)
        return expr.func(*(self._named(part, inside or not plain) for part in expr.args))

    def _name(self, expr: Expr, may_be_new: bool) -> Expr | None:
        if not expr.has_free(*self._parameters) or expr.has(*self.forms) or not expr.is_polynomial(*self.inputs):
            return None
        factor, rest = expr.as_independent(*expr.free_symbols, as_Add=False)
        form = self.field(rest)
        for name, known in self.forms.items():
            if not (ratio := form / known).free_symbols:
                return factor * ratio.expr * name
        if not may_be_new or not form or any(form.diff(x).atoms_with(*self.inputs) for x in self.inputs):
            return None
        self.forms[name := Dummy("u")] = rest
        return factor * name

    def terms(self, expr: Expr) -> Iterator[tuple[Element, Element, Element]]:
        """As a sum of coefficients, times functions of the inputs alone, times functions of all the rest."""
        field, whole = self.field, self.field(self.named(expr))
        bare = [a for a in whole.numerator.atoms_with(*self.inputs) if a.free_symbols <= {*self.inputs}]
        for powers, rest in whole.collect(bare).items():
            moving = [(p, n) for p, n in rest.factors()[1] if p.atoms_with(*self.inputs, *self.forms)]
            function = field.of_factors(moving)
            yield rest / function, field.monomial(powers), function

    def decided(self, condition: Boolean) -> Boolean:
        """Without what is proved of it, and linear if it can be: 1/u > 0 becomes u > 0, and exp(u) < 1 u < 0."""
        named = self.named(condition)
        if not isinstance(named, sympy.Gt | sympy.Lt):
            return self.field.sign.decide(named).xreplace(self.forms)
        left = positive(self.field(named.gts - named.lts))
        if left.args and isinstance(left.lhs, sympy.exp) and left.rhs.is_positive:
            left = left.func(left.lhs.args[0], sympy.log(left.rhs))
        return left.xreplace(self.forms)

    def restored(self, element: Element) -> Expr:
        return compact(element).xreplace(self.forms)


class OverALaw:
    def __init__(self, law: Law, predictors: Predictors) -> None:
        self._law, self._predictors = law, predictors
        self._ridges: dict[tuple[Symbol, ...], Ridge] = {}

    @cached_property
    def _gaussian(self) -> Gaussian | None:
        law = self._law
        return Gaussian.of(law.weight, law.support, law.field)

    def __call__(self, functions: Sequence[Expr]) -> tuple[list[Outcome], Derivation]:
        field, predictors = self._law.field, self._predictors
        sums = [list(predictors.terms(function)) for function in functions]
        integrands = {(m, f): m.expr * predictors.restored(f) for terms in sums for _, m, f in terms}
        found = {key: outcome for key, f in integrands.items() if (outcome := self._reduced(*key, f))}
        left = [key for key in integrands if key not in found]
        outcomes, derivation = self._law.expectations([integrands[key] for key in left], patient=False)
        found |= zip(left, outcomes, strict=True)

        def scaled(coefficient: Element, mean: Outcome) -> Outcome:
            return Outcome(mean.value and mean.value * field(coefficient), mean.conditions, mean.derivation)

        means = [total(field, (scaled(c, found[m, f]) for c, m, f in terms)) for terms in sums]
        return means, sum((mean.derivation for mean in means), derivation)

    def _reduced(self, monomial: Element, function: Element, integrand: Expr) -> Outcome | None:
        """With more normal inputs than predictors, and no closed form, an integral over the predictors."""
        predictors, inputs = self._predictors, self._law.variables
        names = tuple(name for name in predictors.forms if function.atoms_with(name))
        if not 0 < len(names) <= min(MOST_FORMS, len(inputs) - 1) or not self._gaussian:
            return None
        powers: Monomial = monomial.terms()[0][1]
        if function.atoms_with(*inputs) or not {*dict(powers)} <= {*inputs} or not is_smooth(function, names):
            return None
        if self._gaussian.integral(integrand).settled:
            return None
        if names not in self._ridges:
            self._ridges[names] = Ridge(self._gaussian, {name: predictors.forms[name] for name in names})
        value = self._ridges[names].moment(tuple(dict(powers).get(x, 0) for x in inputs), function)
        return Outcome(value, derivation=by("Stein's identity, then quadrature over the predictors"))


class OverRows:
    """`rows` has how often each distinct one occurs."""

    def __init__(self, rows: dict[Row, Expr], field: Field, predictors: Predictors) -> None:
        self._rows, self._field, self._predictors = rows, field, predictors
        self._index = bound_name("i", predictors.field)

    def __call__(self, functions: Sequence[Expr]) -> tuple[list[Outcome], Derivation]:
        field, derivation = self._field, by("sum over the design")
        sums = ([(field(c), self._sum(m, f)) for c, m, f in self._predictors.terms(whole)] for whole in functions)
        return [Outcome(field.dot(pairs), derivation=derivation) for pairs in sums], derivation

    @remembered
    def _sum(self, monomial: Element, function: Element) -> Element:
        term = monomial.expr * self._predictors.restored(function)
        is_closed = self._is_short or (function == 1 and term.is_polynomial())
        apart = set(self._rows) if is_closed else self._limits(term)
        listed = tuple(row for row in self._rows if row not in apart)
        parts = [self._at(term, row) * self._field(count) for row, count in self._rows.items() if row in apart]
        return self._field.sum([*parts, *([self._over(term, listed)] if listed else [])])

    def _at(self, term: Expr, row: Row) -> Element:
        point = dict(zip(self._predictors.inputs, row, strict=True))
        try:
            return self._field(value_at(term, point, self._predictors.field.region))
        except ZeroDivisionError:
            raise NotRegularError(f"the model or its information is not finite at {described(point)}") from None

    def _over(self, term: Expr, rows: tuple[Row, ...]) -> Element:
        """As means under one law, all the sums of a formula are computed together."""
        count, *columns = self._columns(rows)
        size, summand = S(len(rows)), count * term.xreplace(dict(zip(self._predictors.inputs, columns, strict=True)))
        return size * self._field(expectation_node(summand, 1 / size, {self._index: Integers(S.One, size)}))

    def _limits(self, term: Expr) -> set[Row]:
        """The rows at which it may be no more than a limit, as x^h log x is at a dose of 0."""
        bases = (power.base for power in term.atoms(sympy.Pow) if not (power.exp.is_Integer and power.exp > 0))
        critical = {*bases, *(call.args[0] for call in term.atoms(sympy.log))}
        return set().union(*(self._zeros(part) for part in critical if part.has_free(*self._predictors.inputs)))

    @remembered
    def _zeros(self, part: Expr) -> set[Row]:
        """With parameters in it, it is tried only where its inputs are 0."""
        used = {n: x for n, x in enumerate(self._predictors.inputs) if part.has_free(x)}
        is_bare = part.free_symbols <= {*used.values()}
        rows = (row for row in self._rows if is_bare or all(row[n] == 0 for n in used))
        return {row for row in rows if part.xreplace({x: row[n] for n, x in used.items()}) == 0}

    @cached_property
    def _is_short(self) -> bool:
        """The exponential of a long decimal times a parameter would be a tower of roots."""
        numbers = sympy.Tuple(*self._rows).atoms(sympy.Rational)
        return len(self._rows) <= _FEW_ROWS and all(number.q <= 2 and abs(number) <= 12 for number in numbers)

    @remembered
    def _columns(self, rows: tuple[Row, ...]) -> list[Expr]:
        """The counts and each input, as functions of the number of the row."""

        def looked_up(values: Sequence[Expr]) -> Expr:
            cases = [(value, self._index <= n) for n, value in enumerate(values[:-1], 1)]
            return sympy.Piecewise(*cases, (values[-1], True), evaluate=False) if len({*values}) > 1 else values[0]

        return [looked_up(column) for column in ([self._rows[row] for row in rows], *zip(*rows, strict=True))]
