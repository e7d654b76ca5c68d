"""Statistical manifolds: the ways to give one, and to make one from another."""

from dataclasses import replace
from typing import Any

from symgeom.algebra.conditions import all_of
from symgeom.algebra.field import Field
from symgeom.algebra.limits import value_at
from symgeom.algebra.memory import remembered
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor
from symgeom.errors import InputError
from symgeom.formula import Derived
from symgeom.geometry import notation, tensors
from symgeom.geometry.coordinates import Embedding
from symgeom.geometry.core import Core
from symgeom.geometry.entries import read_metric, read_tensor


class StatisticalManifold(Core):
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
        scope = self._declare(coordinates, constants, where, name, [metric, skewness])
        self._given_metric = read_metric(scope, self._field, metric, self.coordinates)
        self._given_skewness = None
        if skewness is not None:
            self._given_skewness = read_tensor(scope, self._field, skewness, notation.SKEWNESS, self.dimension)

    def _declare(self, coordinates: Symbols, constants: Symbols | None, where: Any, name: str, given: Any) -> Scope:
        scope = Scope({"coordinates": coordinates, "constants": constants}, where, given=given)
        if not scope.symbols["coordinates"]:
            raise InputError("a manifold needs at least one coordinate")
        self._place(scope.symbols["coordinates"], scope.symbols["constants"], Field(scope.region), name)
        return scope

    @staticmethod
    def from_connection(
        metric: Any,
        coordinates: Symbols,
        connection: Any,
        *,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> "StatisticalManifold":
        """From a metric and any connection Γ_{ij,k} at [i, j, k], which becomes α = +1. It may have torsion."""
        return _GivenConnection(metric, coordinates, connection, constants, where, name)

    def _metric(self) -> Derived:
        return Derived(self._given_metric)

    def _skewness(self) -> Derived:
        return Derived(self._given_skewness or self._symmetric(3, lambda _: self._field.zero))

    def riemannian(self) -> "StatisticalManifold":
        """The same metric with its Levi-Civita connection for every α."""
        return _Riemannian(self)

    def conjugate(self) -> "StatisticalManifold":
        """The same metric with ∇ and ∇* exchanged, so that α changes sign."""
        return _Conjugate(self)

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


class Connected(StatisticalManifold):
    """The base of a source that supplies `_metric` and `_primal`, the +1 connection, which may have torsion."""

    def _primal(self) -> Derived:
        """Γ_{ij,k}."""
        raise NotImplementedError

    @remembered
    def _parts(self) -> tuple[Tensor, Tensor | None]:
        return tensors.decomposed(self._primal().tensor, self._metric().tensor, self.coordinates)

    def _skewness(self) -> Derived:
        return replace(self._primal(), tensor=self._parts()[0])

    def _contorsion(self) -> Derived | None:
        contorsion = self._parts()[1]
        return None if contorsion is None else replace(self._primal(), tensor=contorsion)


class _GivenConnection(Connected):
    def __init__(
        self, metric: Any, coordinates: Symbols, connection: Any, constants: Symbols | None, where: Any, name: str
    ) -> None:
        scope = self._declare(coordinates, constants, where, name, [metric, connection])
        self._given_metric = read_metric(scope, self._field, metric, self.coordinates)
        kind = notation.WITH_TORSION[notation.CONNECTION]
        self._given_connection = read_tensor(scope, self._field, connection, kind, self.dimension)

    def _primal(self) -> Derived:
        return Derived(self._given_connection)


class _Riemannian(StatisticalManifold):
    def __init__(self, source: StatisticalManifold) -> None:
        self._source, self._given_skewness = source, None
        self._place(source.coordinates, source.constants, source._field, source.name)

    def __reduce__(self) -> tuple[Any, ...]:  # the field is the source's, and a model makes its own again
        return type(self), (self._source,)

    def _metric(self) -> Derived:
        return self._source._metric()


class _Conjugate(_Riemannian):
    def _skewness(self) -> Derived:
        skewness = self._source._skewness()
        return replace(skewness, tensor=skewness.tensor * -1)

    def _contorsion(self) -> Derived | None:
        return self._source._contorsion()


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

    @remembered
    def _contorsion(self) -> Derived | None:
        contorsion = self._ambient._contorsion()
        return contorsion and self._pulled_back(contorsion)

    def _pulled_back(self, source: Derived) -> Derived:
        field, values = self._field, self._embedding.values
        there = source.tensor
        moved = Tensor(
            field, there.shape, lambda i: field(value_at(there[i].expr, values, self._ambient.region)), there.symmetries
        )
        conditions = all_of(field, [source.conditions.xreplace(values)])
        return Derived(tensors.pulled_back(moved, self._embedding.jacobian(field)), conditions, source.derivation)
