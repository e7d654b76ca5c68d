"""Functions of a sample, written in the sample means of some functions of the variables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sympy import And, Eq, Expr, Piecewise, S, Symbol, pi, sin

from symgeom.algebra.domains import REALS, Interval, Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.kinks import CORNERS, STAIRS, stair_counts
from symgeom.algebra.linear import Echelon, Rows, row_reduce
from symgeom.algebra.new_symbols import numbered
from symgeom.algebra.quantity import Notation
from symgeom.algebra.scope import Scope
from symgeom.algebra.tensors import Tensor
from symgeom.algebra.zeros import quick_sign
from symgeom.errors import InputError, NotRegularError
from symgeom.expectation.exponential import coefficient_matrix, in_cases, point_indicators, with_indicators
from symgeom.expectation.law import Law
from symgeom.expectation.pieces import switches, trigger_of
from symgeom.formula import Derived, Formula
from symgeom.geometry.coordinates import put
from symgeom.inference.moments import expectations
from symgeom.inference.reading import random_variables, with_density
from symgeom.inference.results import joined
from symgeom.models.model import Model
from symgeom.models.sources import tabulated

_NOT_SMOOTH = "the formula is singular, or has a kink, where the sample means have their expectations"


def sample_means(model: Model, functions: Sequence[Element], outer: Region) -> tuple[list[Element], dict[Symbol, Expr]]:
    """The mean of each function, in symbols for the means of simpler ones: the sufficient statistics if those do."""
    law, whole = model._law, functions[0].field
    functions = [whole(with_indicators(f.expr)) for f in functions]
    if form := law.exponential:
        basis = list(map(whole, form.statistics))
        echelon = _combinations(law, basis, functions)
        if not any(any(row) for row in echelon.rows[len(echelon.pivots) :]):
            weights = [row[len(basis) + 1 :] for row in echelon.rows[: len(basis) + 1]]
            return _in_symbols(law, weights, dict(zip(model.exponential_family().eta, basis, strict=True)), outer)
    terms = [term for f in functions for term in _terms(f, law.variables)]
    if points := point_indicators(functions, law.variables):  # at which a term of the other case may be infinite
        elsewhere = 1 - whole.sum(map(whole, points))
        terms = [term * elsewhere for term in terms if points.keys().isdisjoint(term.atoms)] + terms
    terms = list(dict.fromkeys(terms))
    echelon = row_reduce(coefficient_matrix([whole.one, *terms, *functions], law.variables), len(terms) + 1)
    rows = {pivot: row[len(terms) + 1 :] for pivot, row in zip(echelon.pivots, echelon.rows, strict=False)}
    used = {terms[pivot - 1]: row for pivot, row in rows.items() if pivot and any(row)}
    names = numbered(("m", "w"), len(used), [*law.region.domains, *outer.domains])
    return _in_symbols(law, [rows[0], *used.values()], dict(zip(names, used, strict=True)), outer)


def _combinations(law: Law, basis: list[Element], functions: Sequence[Element]) -> Echelon:
    columns = [basis[0].field.one, *basis, *functions]
    if law.outcomes:
        return row_reduce([[column.subs(point) for column in columns] for point in law.cells], len(basis) + 1)
    return row_reduce(coefficient_matrix(columns, law.variables), len(basis) + 1)


def _in_symbols(
    law: Law, weights: Rows, basis: Mapping[Symbol, Element], outer: Region
) -> tuple[list[Element], dict[Symbol, Expr]]:
    """The weights have a column for each function, and a row for 1 and for each of the basis."""
    target = Field(outer.extended({name: range_of(f) for name, f in basis.items()}))
    units = [target.one, *map(target, basis)]
    values = [target.dot(zip(units, map(target, column), strict=True)) for column in zip(*weights, strict=True)]
    return values, {name: in_cases(f, law.variables) for name, f in basis.items()}


def on_cells(law: Law, values: Sequence[Element]) -> Expr:
    table = {tuple(cell.values()): value.expr for cell, value in zip(law.cells, values, strict=True)}
    return tabulated(table, law.variables)[0]


def is_table(model: Model) -> bool:
    return bool(model._law.outcomes) and model._law.density.is_Piecewise


def statistics_around(model: Model) -> list[Expr]:
    """Of the full family in which a model lies: for a table all laws on its cells, or else the least such family."""
    law = model._law
    if not is_table(model):
        return list(model.exponential_family().statistics)
    return [Piecewise((1, And(*map(Eq, cell, cell.values()))), (0, True)) for cell in law.cells[1:]]


def range_of(function: Element) -> Interval:
    """An interval that holds every sample mean of it."""
    ends = {1: Interval(S.Zero, S.Infinity, lower_closed=True), -1: Interval(-S.Infinity, S.Zero, upper_closed=True)}
    return ends.get(quick_sign(function) or 0, REALS)


def _terms(f: Element, variables: Sequence[Symbol]) -> list[Element]:
    coefficients, below = f.separate(*variables)
    divisor = f.field.of_factors(below)
    return [f.field.monomial(monomial) / divisor for monomial in coefficients if monomial or below]


def averaged(model: Model, kind: Notation, found: Derived) -> Formula:
    """The sample mean of a tensor of random variables."""
    tensor = found.tensor.having(kind.symmetries)
    values, means = sample_means(model, [tensor[index] for index in tensor.indices()], model.region)
    by_index = dict(zip(tensor.indices(), values, strict=True))
    result = joined(Tensor(values[0].field, tensor.shape, by_index.__getitem__, kind.symmetries), found)
    return result.formula(kind, (*model.coordinates, *model.constants, *means), model.coordinates, means=means)


@dataclass(frozen=True)
class Observed:
    """Symbols for the sample means of some functions of the variables, and where those lie in the limit."""

    model: Model
    means: Mapping[Symbol, Expr]
    region: Region  # of the parameters, the constants and the symbols

    @classmethod
    def read(cls, model: Model, statistics: Mapping[Any, Any] | None, given: Any) -> "Observed":
        law = with_density(model)._law
        if statistics is None:
            if not law.exponential:
                raise InputError("this is no exponential family, so name the sample means, as in statistics={'m': 'x'}")
            family = model.exponential_family()
            statistics = dict(zip((eta.name for eta in family.eta), family.statistics, strict=True))
        if not isinstance(statistics, Mapping) or not statistics:
            raise InputError("statistics must be a dict from names to functions of the variables")
        names = Scope({"declared": law.region.domains, "statistics": list(statistics)}, given=[given])
        functions = random_variables(law, list(statistics.values()))
        if moving := [f for f in functions if f.has_free(*model.coordinates)]:
            raise InputError(f"the statistic {moving[0]} may not depend on the parameters")
        means = dict(zip(names.symbols["statistics"], functions, strict=True))
        return cls(model, means, model.region.extended({name: range_of(law.whole(f)) for name, f in means.items()}))

    @cached_property
    def limits(self) -> Derived:
        return expectations(self.model, list(self.means.values()))

    @cached_property
    def graph(self) -> dict[Symbol, Expr]:
        return {name: value.expr for name, value in zip(self.means, self.limits.tensor.entries(), strict=True)}

    def at_limit(self, tensor: Tensor) -> Tensor:
        """With each sample mean at its expectation."""

        def limit(element: Element) -> Element:
            try:
                return put(element, self.graph, self.model._field)
            except ZeroDivisionError:
                raise NotRegularError(_NOT_SMOOTH) from None

        def entry(element: Element) -> Element:
            breaks = {switch for mean in self.means for switch in switches(element.expr, mean)}
            jumps = [trigger_of(switch, tensor.field) for switch in breaks if not isinstance(switch, CORNERS)]
            jumps += [sin(pi * n) for n in stair_counts(element.expr.atoms(*STAIRS)) if n.has_free(*self.means)]
            if any(seems_zero(limit(tensor.field(jump))) for jump in jumps):
                raise NotRegularError(_NOT_SMOOTH)
            return limit(element)

        return tensor.map(entry, self.model._field)
