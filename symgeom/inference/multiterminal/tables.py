"""The joint law of a few finite variables, and its coordinates.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
import sympy
from sympy import S, Symbol, log

from symgeom.algebra.derivation import Derivation
from symgeom.algebra.domains import Region
from symgeom.algebra.field import Field
from symgeom.algebra.limits import value_at
from symgeom.algebra.memory import Immutable
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor
from symgeom.errors import InputError
from symgeom.formula import Formula
from symgeom.geometry.decision import Decision, decide
from symgeom.inference.multiterminal.cells import (
    ROUNDING,
    Cells,
    exactly,
    finished,
    mean_log_ratio,
    read_cells,
    with_sum_one,
)
from symgeom.inference.multiterminal.coupling import coupling
from symgeom.models.model import Model

_PROBABILITIES = Notation("probabilities", "Probabilities", "p")
_NATURAL = Notation("natural_coordinates", "Natural coordinates", r"\theta")
_EXPECTATION = Notation("expectation_coordinates", "Expectation coordinates", r"\eta")
_MIXED = Notation("mixed_coordinates", "Mixed coordinates", r"\xi")
_MUTUAL = Notation("mutual_information", "Mutual information", "I")


class JointTable(Immutable):
    """Probabilities with an axis for each variable, from nested lists, an array, a matrix or a `Model`.

    Entries are numbers or formulas. Symbols that `constants` does not declare are real, and the domain is cut to where
    the entries are positive. Each system of coordinates comes as an array of the table's own shape.

    >>> JointTable([["1/2", "1/4"], ["1/12", "1/6"]]).mixed_coordinates().expr
    Matrix([
    [  1,     5/12],
    [1/4, 2*log(2)]])
    """

    cells: Cells
    region: Region

    def __init__(self, table: Any, constants: Symbols | None = None, where: Any = ()) -> None:
        if isinstance(table, JointTable):
            self._adopt(table.cells, table.region, table._derivation)
        elif isinstance(table, Model):
            order = {symbol: table.region.domains[symbol] for symbol in table.coordinates + table.constants}
            self._adopt(_cells_of(table), Region(order, table.region.where))
        else:
            cells, region = read_cells(table, Scope({"constants": constants}, where, given=[table]).region)
            self._adopt(*with_sum_one(cells, region, "the table"))

    def _adopt(self, cells: Cells, region: Region, derivation: Derivation = Derivation()) -> None:
        self.cells, self.region, self._derivation, self._field = cells.copy(), region, derivation, Field(region)
        self.cells.setflags(write=False)

    @classmethod
    def _of(cls, cells: Cells, region: Region, derivation: Derivation = Derivation()) -> "JointTable":
        table = cls.__new__(cls)
        table._adopt(cells, region, derivation)
        return table

    @classmethod
    def from_counts(cls, counts: Any) -> "JointTable":
        """The observed point (6.15) of a contingency table."""
        cells, region = read_cells(counts, Region())
        if cells.sum().is_nonpositive:
            raise InputError("the counts are all zero, or some are negative")
        return cls(cells / cells.sum(), region.domains)

    @classmethod
    def from_mixed(cls, first: Any, second: Any, interaction: Any, constants: Symbols | None = None) -> "JointTable":
        """The table with these two marginal laws and this θ_XY of (6.9), which has one row and one column fewer."""
        region = Scope({"constants": constants}, given=[first, second, interaction]).region
        rows, region = with_sum_one(*read_cells(first, region), "the first marginal law")
        columns, region = with_sum_one(*read_cells(second, region), "the second marginal law")
        theta, region = read_cells(interaction, region)
        if rows.ndim != 1 or columns.ndim != 1 or np.atleast_2d(theta).shape != (len(rows) - 1, len(columns) - 1):
            raise InputError("give two lists of probabilities, and an interaction with one row and one column fewer")
        odds = np.full((len(rows), len(columns)), S.One, object)
        odds[1:, 1:] = np.frompyfunc(sympy.exp, 1, 1)(theta)
        cells, derivation = coupling(rows, columns, odds, region)
        assert cells is not None  # as no odds are zero
        return cls._of(cells, region, derivation)

    def __repr__(self) -> str:
        return f"JointTable({self.cells.tolist()})"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.cells.shape

    def _formula(self, kind: Notation, entries: Any, **details: Any) -> Formula:
        entries = np.array(entries, object)
        components = {i: done for i, value in np.ndenumerate(entries) if (done := finished(value, self._field)) != 0}
        notation = Notation(kind.name, kind.title, kind.symbol, "_" * entries.ndim)
        labels = tuple(Symbol(str(n)) for n in range(max(entries.shape, default=0)))
        arguments = tuple(self.region.domains)
        quantity = Quantity(notation, entries.shape, components, labels, arguments, self.region, **details)
        return Formula(quantity, self._derivation)

    def probabilities(self) -> Formula:
        return self._formula(_PROBABILITIES, self.cells)

    def _summed(self, kept: Any) -> Cells:
        """Over all other axes, which stay with length 1."""
        axes = range(self.cells.ndim)
        if not set(kept) <= set(axes) or len(set(kept)) < len(kept):
            raise InputError(f"variables are named by distinct axes, from 0 to {axes[-1]}")
        return self.cells.sum(axis=tuple(axis for axis in axes if axis not in kept), keepdims=True)

    def marginal(self, axis: int, *more: int) -> "JointTable":
        """The law of the variables along these axes, in this order."""
        kept = (axis, *more)
        cells = np.moveaxis(self._summed(kept), kept, range(len(kept)))
        return self._of(cells.reshape(cells.shape[: len(kept)]), self.region, self._derivation)

    def _natural(self) -> Cells:
        if zeros := [index for index, cell in np.ndenumerate(self.cells) if cell.is_zero]:
            raise InputError(f"the cell {list(zeros[0])} is zero, so the natural coordinates are not finite")
        theta = np.frompyfunc(log, 1, 1)(self.cells)
        for axis in range(theta.ndim):
            np.moveaxis(theta, axis, 0)[1:] -= np.moveaxis(theta, axis, 0)[:1]
        return theta

    def _expectation(self) -> Cells:
        eta = self.cells.copy()
        for axis in range(eta.ndim):
            np.moveaxis(eta, axis, 0)[0] = eta.sum(axis=axis)
        return eta

    def natural_coordinates(self) -> Formula:
        """θ of (6.9) and (6.34): θ_X at [i, 0], θ_Y at [0, j], θ_XY at [i, j], and -ψ of (6.11) at [0, 0]."""
        return self._formula(_NATURAL, self._natural())

    def expectation_coordinates(self) -> Formula:
        """η of (6.12): the marginal probabilities at [i, 0] and [0, j], the cells at [i, j], and 1 at [0, 0]."""
        return self._formula(_EXPECTATION, self._expectation())

    def mixed_coordinates(self) -> Formula:
        """(6.13): the marginal probabilities at [i, 0] and [0, j], θ_XY at [i, j], and 1 at [0, 0]."""
        order = (np.indices(self.shape) > 0).sum(axis=0)
        return self._formula(_MIXED, np.where(order < 2, self._expectation(), self._natural()))

    def mutual_information(self, first: int | Sequence[int] = 0, second: int | Sequence[int] = 1) -> Formula:
        """Between the variables along two axes, or along two lists of them."""
        one, two = (np.atleast_1d(axes).tolist() for axes in (first, second))
        both = self._summed(one + two)
        return self._formula(_MUTUAL, mean_log_ratio(both, both, self._summed(one) * self._summed(two)))

    def encoded(self, first: Any, second: Any = None) -> "JointTable":
        """p(u, x, y) or p(u, x, y, v) of section 6.4, for the channels p(u | x) at [x][u] and p(v | y) at [y][v]."""
        require_two_variables(self)
        region, channels = self.region, []
        for given, size in zip([first] if second is None else [first, second], self.shape, strict=False):
            channel, region = read_cells(given, region)
            if channel.ndim != 2 or len(channel) != size:
                raise InputError(f"a channel needs a row of probabilities for each of the {size} letters")
            for n, row in enumerate(channel):
                channel[n], region = with_sum_one(row, region, f"row {n} of a channel")
            channels.append(channel)
        cells = channels[0].T[..., None] * self.cells
        return self._of(cells if second is None else cells[..., None] * channels[1], region, self._derivation)

    def markov_projection(self) -> "JointTable":
        """The m-projection onto the Markov chains along the axes: it keeps the law of each neighbouring pair."""
        last = self.cells.ndim - 1
        pairs = prod((self._summed([n, n + 1]) for n in range(last)), start=self.cells if last == 0 else 1)
        shared = prod(self._summed([n]) for n in range(1, last))
        quotient = np.frompyfunc(lambda above, below: S.Zero if above.is_zero else above / below, 2, 1)
        return self._of(quotient(pairs, shared), self.region, self._derivation)

    def is_markov_chain(self) -> Decision:
        """Whether the variables, in the order of the axes, form a chain such as U - X - Y of (6.31) and (6.33)."""
        gaps = self.cells - self.markov_projection().cells
        exact = np.frompyfunc(lambda gap: S.Zero if gap.is_Float and abs(gap) < ROUNDING else exactly(gap), 1, 1)
        obstacle = Tensor.of(self._field, exact(gaps).tolist())
        return decide("a Markov chain", [("the table less the nearest chain", obstacle)], sympy.true)


def require_two_variables(table: JointTable) -> None:
    if len(table.shape) != 2:
        raise InputError(f"this needs a table or a model of two variables, not of {len(table.shape)}")


def _cells_of(model: Model) -> Cells:
    """Along each axis, the values of a variable in increasing order."""
    law = model._law
    if law.outcomes is None or not all(value.is_number for point in law.outcomes for value in point.values()):
        raise InputError("a joint table needs a model whose variables each have a few known values")
    axes = [sorted({point[x] for point in law.outcomes}) for x in law.variables]
    cells = np.full([len(axis) for axis in axes], S.Zero, object)
    for point in law.outcomes:
        index = tuple(axis.index(point[x]) for x, axis in zip(law.variables, axes, strict=True))
        cells[index] = law.field(value_at(law.weight, point, law.region)).expr
    return cells
