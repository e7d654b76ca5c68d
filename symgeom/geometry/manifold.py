"""The geometry core: a source gives the metric and the skewness, and everything else follows here."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
import sympy
from sympy import Expr, Symbol

from symgeom.algebra.conditions import all_of
from symgeom.algebra.domains import Interval
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.limits import value_at
from symgeom.algebra.linear import Echelon, invert
from symgeom.algebra.memory import Immutable, remembered
from symgeom.algebra.quantity import Notation, orbits
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor, contract, symmetric
from symgeom.errors import InputError, SingularMetricError
from symgeom.formula import Derived, Formula
from symgeom.geometry import notation, tensors
from symgeom.geometry.coordinates import Embedding


class StatisticalManifold(Immutable):
    """A metric g and a symmetric skewness tensor T, which give the α-connections Γ^(α) = Γ^(0) - αT/2.

    Entries are text or SymPy, in nested lists, a matrix or an array. Without a skewness, every α gives the Levi-Civita
    connection. `alpha` may be a number or a symbol: +1 is the exponential connection and -1 the mixture connection.

    >>> plane = StatisticalManifold([["1/y^2", 0], [0, "1/y^2"]], {"x": "(-oo, oo)", "y": "(0, oo)"})
    >>> plane.scalar_curvature().expr
    -2
    """

    def __init__(
        self,
        metric: Any,
        coordinates: Symbols,
        skewness: Any = None,
        *,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> None:
        scope = Scope({"coordinates": coordinates, "constants": constants}, where, given=[metric, skewness])
        self._place(scope.symbols["coordinates"], scope.symbols["constants"], Field(scope.region), name)
        self._given_metric = self._read(scope, metric, notation.METRIC)
        self._given_skewness = {} if skewness is None else self._read(scope, skewness, notation.SKEWNESS)
        for i, symbol in enumerate(self.coordinates):
            if self._field(self._given_metric[i, i]).sign == -1:
                raise InputError(f"the metric is not positive: its ({symbol}, {symbol}) entry is negative")

    def _place(self, coordinates: tuple[Symbol, ...], constants: tuple[Symbol, ...], field: Field, name: str) -> None:
        for symbol in coordinates:
            if not isinstance(field.region.domains[symbol], Interval):
                raise InputError(f"{symbol} must range over an interval; declare it a constant if it cannot")
        self.coordinates, self.constants, self.region, self.name = coordinates, constants, field.region, name
        self._field = field

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} {self.name + ' ' if self.name else ''}in {', '.join(map(str, self.coordinates))}>"
        )

    def _read(self, scope: Scope, entries: Any, kind: Notation) -> dict[tuple[int, ...], Expr]:
        entries = entries.expr if isinstance(entries, Formula) else entries
        table = np.array(entries.tolist() if hasattr(entries, "tolist") else entries, dtype=object)
        shape = (self.dimension,) * len(kind.indices)
        if table.shape != shape and not table.size == 1 == self.dimension:
            raise InputError(f"the {kind.name} must have shape {shape}, not {table.shape}")
        given = {index: scope.expression(entry) for index, entry in np.ndenumerate(table.reshape(shape))}
        for index, (_, key) in orbits(shape, kind.symmetries).items():
            if given[index] != given[key] and not seems_zero(self._field(given[index] - given[key])):
                raise InputError(f"the {kind.name} must be symmetric, but its entries {key} and {index} differ")
        return given

    @property
    def dimension(self) -> int:
        return len(self.coordinates)

    @property
    def alpha(self) -> Symbol:
        """A symbol for α that no declared symbol has the name of."""
        taken = {symbol.name for symbol in self._declared()}
        names = ("alpha" + "_" * n for n in count("α" in taken))
        return Symbol(next(name for name in names if name not in taken))

    def _declared(self) -> tuple[Symbol, ...]:
        return self.coordinates + self.constants

    # What a source supplies

    def _symmetric(self, rank: int, component: Callable[[tuple[int, ...]], Element]) -> Tensor:
        return Tensor(self._field, (self.dimension,) * rank, component, symmetric(*range(rank)))

    @remembered
    def _metric(self) -> Derived:
        return Derived(self._symmetric(2, lambda index: self._field(self._given_metric[index])))

    @remembered
    def _skewness(self) -> Derived:
        return Derived(self._symmetric(3, lambda index: self._field(self._given_skewness.get(index, 0))))

    # What follows from it

    @remembered
    def _elimination(self) -> Echelon:
        return invert(self._metric().tensor.rows())

    @remembered
    def _inverse(self) -> Tensor:
        echelon = self._elimination()
        if direction := echelon.null_vector(self.dimension):
            steps = ", ".join(
                f"d{symbol} = {step.expr}" for symbol, step in zip(self.coordinates, direction, strict=True)
            )
            raise SingularMetricError(f"the coordinates are redundant: the metric vanishes in the direction {steps}")
        return self._symmetric(2, lambda index: echelon.rows[index[0]][self.dimension + index[1]])

    @remembered
    def _connection(self, alpha: Expr) -> Tensor:
        if alpha == 0:  # the skewness may be harder to find, or not exist
            return tensors.levi_civita(self._metric().tensor, self.coordinates)
        return tensors.alpha_connection(self._connection(sympy.S.Zero), self._skewness().tensor, self._field(alpha))

    @remembered
    def _christoffel(self, alpha: Expr) -> Tensor:
        return tensors.raised(self._connection(alpha), self._inverse())

    @remembered
    def _riemann(self, alpha: Expr) -> Tensor:
        return tensors.riemann(self._christoffel(alpha), self.coordinates)

    @remembered
    def _ricci(self, alpha: Expr) -> Tensor:
        return contract("ikij->kj", self._riemann(alpha))

    def _scalar_curvature(self, alpha: Expr) -> Tensor:
        return contract("kj,kj->", self._inverse(), self._ricci(alpha))

    def metric(self) -> Formula:
        """g_ij."""
        return self._formula(notation.METRIC, self._metric())

    def inverse_metric(self) -> Formula:
        """g^ij."""
        return self._from_metric(notation.INVERSE_METRIC, self._inverse())

    def volume_element(self) -> Formula:
        """√det g."""
        echelon = self._elimination()
        determinant = echelon.determinant * int(len(echelon.pivots) == self.dimension)
        return self._from_metric(notation.VOLUME_ELEMENT, Tensor.of(self._field, self._field.sqrt(determinant)))

    def skewness(self) -> Formula:
        """T_ijk."""
        return self._formula(notation.SKEWNESS, self._skewness())

    def connection(self, alpha: Any = 0) -> Formula:
        """Γ_{ij,k} at [i, j, k]."""
        return self._for_alpha(notation.CONNECTION, self._connection, alpha)

    def christoffel(self, alpha: Any = 0) -> Formula:
        """Γ^k_{ij} at [k, i, j]."""
        return self._for_alpha(notation.CHRISTOFFEL, self._christoffel, alpha)

    def riemann(self, alpha: Any = 0) -> Formula:
        """The ∂_l component of R(∂_i, ∂_j)∂_k at [l, k, i, j]."""
        return self._for_alpha(notation.RIEMANN, self._riemann, alpha)

    def ricci(self, alpha: Any = 0) -> Formula:
        """The trace of `riemann` over l = i, at [k, j]."""
        return self._for_alpha(notation.RICCI, self._ricci, alpha)

    def scalar_curvature(self, alpha: Any = 0) -> Formula:
        """g^kj Ric_kj; the normal family has -(1 - α²)."""
        return self._for_alpha(notation.SCALAR_CURVATURE, self._scalar_curvature, alpha)

    def in_coordinates(
        self, old_in_terms_of_new: Any, new_coordinates: Symbols, *, constants: Symbols | None = None, where: Any = ()
    ) -> "StatisticalManifold":
        """The same manifold in other coordinates.

        The old coordinates come as a list of formulas, or as a dict in which one that is left out keeps its name.
        The new domain is cut to the part that lands in the old one.
        """
        found = self.submanifold(old_in_terms_of_new, new_coordinates, constants=constants, where=where)
        if found.dimension != self.dimension:
            raise InputError(
                f"{self.dimension} coordinates are needed, not {found.dimension}; for fewer, use submanifold"
            )
        return found

    def submanifold(
        self, old_in_terms_of_new: Any, new_coordinates: Symbols, *, constants: Symbols | None = None, where: Any = ()
    ) -> "StatisticalManifold":
        """The submanifold with the induced metric and connections; the arguments are those of `in_coordinates`."""
        embedding = Embedding.read(
            self.coordinates, self.region, old_in_terms_of_new, new_coordinates, constants, where
        )
        return self._restricted(embedding)

    def _restricted(self, embedding: Embedding) -> "StatisticalManifold":
        return _Induced(self, embedding)

    # Results

    def _read_alpha(self, alpha: Any) -> Expr:
        value = Scope.of(self.region.without(self.coordinates)).expression(alpha, free=True)
        clashes = [symbol for symbol in value.free_symbols if symbol.name in {c.name for c in self.coordinates}]
        if any(symbol.name not in ("alpha", "α") for symbol in clashes):
            raise InputError(f"alpha = {value} may not depend on the coordinates")
        return value.xreplace(dict.fromkeys(clashes, self.alpha))

    def _from_metric(self, kind: Notation, tensor: Tensor, alpha: Expr | None = None) -> Formula:
        return self._formula(kind, Derived(tensor, self._metric().conditions, self._metric().derivation), alpha)

    def _for_alpha(self, kind: Notation, derive: Callable[[Expr], Tensor], given: Any) -> Formula:
        alpha = self._read_alpha(given)
        if alpha == 0:
            return self._from_metric(kind, derive(alpha), alpha)
        metric, skewness = self._metric(), self._skewness()
        both = all_of(self._field, [metric.conditions, skewness.conditions])
        if alpha.free_symbols and both != metric.conditions:
            both = metric.conditions & (sympy.Eq(alpha, 0) | skewness.conditions)
        return self._formula(kind, Derived(derive(alpha), both, metric.derivation + skewness.derivation), alpha)

    def _formula(self, kind: Notation, derived: Derived, alpha: Expr | None = None) -> Formula:
        return derived.formula(kind, self.coordinates + self.constants, self.coordinates, alpha=alpha)


class _Induced(StatisticalManifold):
    """The pull-back of another manifold."""

    def __init__(self, ambient: StatisticalManifold, embedding: Embedding) -> None:
        self._place(embedding.coordinates, embedding.constants, Field(embedding.region), ambient.name)
        self._ambient, self._embedding = ambient, embedding

    @remembered
    def _metric(self) -> Derived:
        return self._pulled_back(self._ambient._metric())

    @remembered
    def _skewness(self) -> Derived:
        return self._pulled_back(self._ambient._skewness())

    def _pulled_back(self, source: Derived) -> Derived:
        field, values = self._field, self._embedding.values
        there = source.tensor
        moved = Tensor(
            field, there.shape, lambda i: field(value_at(there[i].expr, values, self._ambient.region)), there.symmetries
        )
        conditions = all_of(field, [source.conditions.xreplace(values)])
        return Derived(tensors.pulled_back(moved, self._embedding.jacobian(field)), conditions, source.derivation)
