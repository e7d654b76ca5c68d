"""Exponential families need no integral: E[∂ log p] = 0 gives the means, and derivatives give every higher moment."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from math import comb

import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import Inequality, Interval, Region
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.fractions import Element, Monomial
from symgeom.algebra.linear import Rows, invert, row_reduce
from symgeom.algebra.precise import evaluator, real_part
from symgeom.algebra.sampling import sample
from symgeom.expectation.linkage import linked

_MOST_PRODUCTS = 60  # of statistics, in which an integrand is sought


@dataclass(frozen=True)
class ExponentialForm:
    """log p = Σ natural · statistic + carrier - potential, where 1 and the statistics are linearly independent."""

    variables: tuple[Symbol, ...]
    parameters: tuple[Symbol, ...]
    statistics: list[Element]
    natural: list[Element]
    carrier: Element
    potential: Element

    @classmethod
    def of(
        cls, log_density: Expr, variables: tuple[Symbol, ...], parameters: tuple[Symbol, ...], field: Field
    ) -> "ExponentialForm | None":
        """None if the variables and the parameters do not separate."""
        whole = field(with_indicators(log_density))
        coefficients, below = whole.separate(*variables)
        if any(part.has_free(*parameters) for part in whole.atoms_with(*variables)):
            return None
        if any(prime.atoms_with(*parameters) for prime, _ in below):
            return None
        divisor = field.of_factors(below)
        units = divisor.separate(*variables)[0]  # the constant 1, over that divisor
        anchor = next(iter(units))
        level = coefficients.get(anchor, field.zero) / units[anchor]
        weights = (whole * divisor - level * divisor).separate(*variables)[0]
        moving = {m: weight for m, weight in weights.items() if weight.atoms_with(*parameters)}
        if not moving or any(_may_stand_still(weight, parameters) for weight in moving.values()):
            return None
        rows, pivots = _fixed_span(list(moving.values()), parameters)
        functions = [field.monomial(monomial) / divisor for monomial in moving]
        pairs = [
            (list(moving.values())[pivot], field.dot(zip(row, functions, strict=True)))
            for row, pivot in zip(rows, pivots, strict=True)
        ]
        pairs.sort(
            key=lambda pair: (_rank(pair[0], pair[1], variables, parameters), sympy.default_sort_key(pair[1].expr))
        )
        natural, statistics = (list(column) for column in zip(*pairs, strict=True))
        carrier = whole - level - field.dot(zip(natural, statistics, strict=True))
        return cls(variables, parameters, statistics, natural, carrier, -level)

    def on(self, points: Sequence[Mapping[Symbol, Expr]]) -> "ExponentialForm":
        """Without the statistics that, on these points alone, are combinations of the others: x² on {0, 1}."""
        field = self.potential.field
        functions = [field.one, *self.statistics]
        try:
            echelon = row_reduce(
                [[function.subs(dict(point)) for function in functions] for point in points], len(functions)
            )
        except ZeroDivisionError:
            return self
        weights = [field.zero, *self.natural]
        level, *natural = (field.dot(zip(row, weights, strict=True)) for row in echelon.rows[: len(echelon.pivots)])
        statistics = [functions[pivot] for pivot in echelon.pivots[1:]]
        return replace(self, statistics=statistics, natural=natural, potential=self.potential - level)

    @cached_property
    def jacobian(self) -> Rows:
        """∂θ^a/∂ξ^i at [i][a]."""
        return [[theta.diff(parameter) for theta in self.natural] for parameter in self.parameters]

    @cached_property
    def _inverse_jacobian(self) -> Rows | None:
        """∂/∂θ^a as a combination of the ∂/∂ξ^i, at [a][i]; none for a curved family."""
        size = len(self.natural)
        echelon = invert(self.jacobian)
        return [row[size:] for row in echelon.rows[:size]] if len(echelon.pivots) == size else None

    @property
    def is_full(self) -> bool:
        return self._inverse_jacobian is not None

    def along(self, a: int, function: Element) -> Element:
        """The derivative with respect to θ^a, in a full family."""
        assert self._inverse_jacobian is not None
        rates = zip(self._inverse_jacobian[a], self.parameters, strict=True)
        return function.field.dot((share, function.diff(parameter)) for share, parameter in rates if share)

    @cached_property
    def means(self) -> list[Element]:
        """η_a = ∂ψ/∂θ^a."""
        return [self.along(a, self.potential) for a in range(len(self.natural))]

    def solved(self, forward: Mapping[Symbol, Element], region: Region) -> tuple[dict[Symbol, Expr], Region] | None:
        """The parameters in terms of new symbols for θ or η, and the region on which that is the inverse.

        An angle whose domain is longer than a turn is taken between -π and π.
        """
        from symgeom.algebra.solving import inverse_map

        if len(self.natural) != len(self.parameters) or not self.is_full:
            return None
        for angle in self.parameters:
            circular = any(
                isinstance(atom, sympy.sin | sympy.cos) for theta in self.natural for atom in theta.atoms_with(angle)
            )
            domain = region.domains[angle]
            fits = isinstance(domain, Interval) and (domain.upper - domain.lower - 2 * sympy.pi).is_nonpositive
            if circular and not fits and all(t == t.subs({angle: angle + 2 * sympy.pi}) for t in self.natural):
                region = region.extended({angle: Interval(-sympy.pi, sympy.pi)})
        inverse = inverse_map({new: value.expr for new, value in forward.items()}, self.parameters, region)
        return None if inverse is None else (inverse, region)

    def is_natural(self, region: Region) -> bool:
        """Whether ψ rises without end at each edge of the region, so that the mass is infinite beyond it."""
        inside = next(sample(region, 1), None)
        for edge in (condition for condition in region.conditions() if condition.has_free(*self.parameters)):
            if inside is None or not isinstance(edge, Inequality):
                return False
            margin = edge.gts - edge.lts
            u = next(u for u in self.parameters if margin.has_free(u))
            if not (slope := margin.diff(u)).is_Rational:
                return False
            places = (inside[u] + (S(10) ** -digits - margin.xreplace(inside)) / slope for digits in (10, 20))
            near, nearer = (real_part(evaluator({**inside, u: x}, 30)(self.potential.expr)) for x in places)
            if not nearer > near + 1:
                return False
        return True

    def _moment(self, indices: Sequence[int]) -> Element:
        """Of a product of statistics: E[f F_a] = η_a E[f] + ∂E[f]/∂θ^a."""
        if not indices:
            return self.potential.field.one
        lower = self._moment(indices[1:])
        return self.means[indices[0]] * lower + self.along(indices[0], lower)

    def expect(self, f: Expr) -> Element | None:
        """The expectation, if the family is full and f is a polynomial of low degree in its statistics."""
        field = self.potential.field
        target = field(with_indicators(f))
        known = {atom for statistic in self.statistics for atom in statistic.atoms}
        if not self.is_full or not known.issuperset(target.atoms_with(*self.variables)):
            return None
        groups = linked((statistic.free_symbols for statistic in self.statistics), self.variables)
        variables = [x for group in groups if target.atoms_with(*group) for x in group]
        related = [a for a, statistic in enumerate(self.statistics) if statistic.atoms_with(*variables)]
        for degree in range(1, 5):
            if degree > 1 and comb(len(related) + degree, degree) > _MOST_PRODUCTS:
                break
            indices = [i for d in range(degree + 1) for i in combinations_with_replacement(related, d)]
            products = [field.product(self.statistics[a] for a in index) for index in indices]
            echelon = row_reduce(coefficient_matrix([*products, target], self.variables), len(products))
            if not any(row[-1] for row in echelon.rows[len(echelon.pivots) :]):
                solved = zip(echelon.rows, echelon.pivots, strict=False)
                return field.dot((row[-1], self._moment(indices[pivot])) for row, pivot in solved if row[-1])
        return None


def _rank(
    theta: Element, statistic: Element, variables: Sequence[Symbol], parameters: Sequence[Symbol]
) -> tuple[int, ...]:
    """Statistics come in the order of the parameters, then by degree, then in the order of the variables."""
    degree = max(sum(power for _, power in powers) for _, powers in statistic.terms())
    first = min(n for n, parameter in enumerate(parameters) if theta.atoms_with(parameter))
    return first, degree, *(n for n, x in enumerate(variables) for _ in range(degree) if statistic.atoms_with(x))


def coefficient_matrix(functions: Sequence[Element], variables: Sequence[Symbol]) -> Rows:
    """A column for each function, so that linear relations between the columns hold between the functions."""
    field = functions[0].field
    divisor = field.common_divisor(functions, variables)
    columns = [(function * divisor).separate(*variables)[0] for function in functions]
    monomials: dict[Monomial, None] = {(): None} | {monomial: None for column in columns for monomial in column}
    return [[column.get(monomial, field.zero) for column in columns] for monomial in monomials]


def _fixed_span(weights: list[Element], parameters: Sequence[Symbol]) -> tuple[Rows, list[int]]:
    """The reduced basis of the least space that holds the gradients of the weights at every value of the parameters."""
    if len(weights) > len(parameters) + 1:  # repeated derivatives would swell, as for the cells of grouped data
        echelon = row_reduce(coefficient_matrix([weights[0].field.one, *weights], parameters), len(weights) + 1)
        return [row[1:] for row in echelon.rows[1 : len(echelon.pivots)]], [pivot - 1 for pivot in echelon.pivots[1:]]
    rows = [[weight.diff(parameter) for weight in weights] for parameter in parameters]
    while True:
        echelon = row_reduce(rows, len(rows[0]))
        basis = echelon.rows[: len(echelon.pivots)]
        rates = [[entry.diff(parameter) for entry in row] for row in basis for parameter in parameters]
        if not any(map(any, rates)):
            return basis, echelon.pivots
        rows = basis + rates


def _may_stand_still(weight: Element, parameters: Sequence[Symbol]) -> bool:
    """On a piece of the domain, or for a whole constant: the potential then tells nothing of the statistic's mean."""
    may_rest = weight.field.sign.may_rest_at_zero

    def may_vanish(rate: Element) -> bool:
        return any(power > 0 and may_rest(prime) and not prime.sign for prime, power in rate.factors()[1])

    has_steps = any(may_rest(weight.field(atom)) for atom in weight.atoms)
    return has_steps and all(may_vanish(rate) for rate in map(weight.diff, parameters) if rate)


def _first(condition: Boolean, earlier: Boolean) -> Boolean:
    """Where the condition holds and no earlier one does."""
    point = {part.lhs: part.rhs for part in sympy.And.make_args(condition) if isinstance(part, sympy.Eq)}
    return condition if earlier.xreplace(point) is sympy.false else condition & ~earlier


def with_indicators(expr: Expr) -> Expr:
    """Each Piecewise as a sum over indicator functions; a piece where the density is zero drops out."""

    def spread(*pairs: sympy.Tuple) -> Expr:
        total, left, earlier = S.Zero, S.One, sympy.false
        for value, condition in pairs:
            indicator = left if condition is sympy.true else sympy.Piecewise((1, _first(condition, earlier)), (0, True))
            total += 0 if value in (S.Infinity, S.NegativeInfinity) else value * indicator
            left, earlier = left - indicator, earlier | condition
        return total

    return expr.replace(sympy.Piecewise, spread) if expr.has(sympy.Piecewise) else expr


def point_indicators(functions: Iterable[Element], variables: Sequence[Symbol]) -> dict[Expr, dict[Symbol, Expr]]:
    """Those of `with_indicators` that single out one value of a variable, each with that value."""
    atoms = (atom for f in functions for atom in f.atoms_with(*variables) if isinstance(atom, sympy.Piecewise))
    return {
        atom: {x: value}
        for atom in atoms
        if isinstance(test := atom.args[0].cond, sympy.Eq) and [piece.expr for piece in atom.args] == [1, 0]
        for x, value in (test.args, test.args[::-1])
        if x in variables and not value.has_free(*variables)
    }


def in_cases(f: Element, variables: Sequence[Symbol]) -> Expr:
    """With a case for each such point: (1 - [x = 0]) log x has the value 0 there only when it is written so."""
    points = point_indicators([f], variables)
    if not points or len(variables) > 1 or all(isinstance(atom, sympy.Piecewise) for atom in f.atoms_with(*variables)):
        return compact(f)

    def where(chosen: Expr | None) -> Expr:
        return compact(f.field(f.expr.xreplace({atom: S(int(atom == chosen)) for atom in points})))

    elsewhere, values = where(None), {atom: where(atom).xreplace(point) for atom, point in points.items()}
    cases = [(value, atom.args[0].cond) for atom, value in values.items() if value != elsewhere.xreplace(points[atom])]
    return sympy.Piecewise(*cases, (elsewhere, True))
