"""Manifolds that are given by a connection, by two immersions, or by a divergence."""

from dataclasses import replace
from typing import Any

import sympy

from symgeom.algebra.conditions import all_of
from symgeom.algebra.derivation import Derivation
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.memory import remembered
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor, contract, symmetric
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry import notation, tensors
from symgeom.geometry.contrast import Diagonal, declared_by
from symgeom.geometry.entries import check_positive, read_array, read_tensor, table
from symgeom.geometry.manifold import StatisticalManifold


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


class FromConnection(Connected):
    def __init__(
        self, metric: Any, coordinates: Symbols, connection: Any, constants: Symbols | None, where: Any, name: str
    ) -> None:
        scope = self._declare(coordinates, constants, where, name, [metric, connection])
        self._read_given(scope, metric)
        kind = notation.WITH_TORSION[notation.CONNECTION]
        self._given_connection = read_tensor(scope, self._field, connection, kind, self.dimension)

    def _primal(self) -> Derived:
        return Derived(self._given_connection)


class FromImmersions(Connected):
    def __init__(
        self, first: Any, second: Any, coordinates: Symbols, constants: Symbols | None, where: Any, name: str
    ) -> None:
        scope = self._declare(coordinates, constants, where, name, [first, second])
        self._slopes, self._dual_slopes = (
            read_array(scope, self._field, given, f"{which} map", (table(first).size,)).gradient(self.coordinates)
            for given, which in ((first, "first"), (second, "second"))
        )
        metric = contract("xi,xj->ij", self._slopes, self._dual_slopes)
        if not all(map(seems_zero, tensors.alternated(metric).entries())):
            raise InputError(
                "the two maps give no metric: the product of ∂_i of one and ∂_j of the other is not symmetric"
            )
        self._given_metric = check_positive(metric.having(symmetric(0, 1)), self.coordinates)

    def _primal(self) -> Derived:
        return Derived(contract("xij,xk->ijk", self._slopes.gradient(self.coordinates), self._dual_slopes))


class FromDivergence(StatisticalManifold):
    def __init__(
        self, divergence: Any, coordinates: Symbols | None, constants: Symbols | None, where: Any, name: str
    ) -> None:
        conditions, self._derivation = sympy.true, Derivation()
        if isinstance(divergence, Formula):
            self._derivation = divergence.derivation
            region, own, divergence, conditions = declared_by(divergence, coordinates)
            coordinates, constants = {x: region.domains[x] for x in own}, constants or region.without(own).domains
            where = [*region.where, *(where if isinstance(where, list | tuple) else [where])]
        self._declare(coordinates or {}, constants, where, name, [divergence])
        self._conditions = all_of(self._field, [conditions])
        if self._conditions is sympy.false:
            raise InputError("the divergence is not finite for nearby points")
        self._divergence = Scope.of(self._pair().region).expression(divergence)
        self._metric()

    @remembered
    def _diagonal(self) -> Diagonal:
        return Diagonal(self._divergence, self._pair(), self._field)

    @remembered
    def _metric(self) -> Derived:
        metric = check_positive(self._diagonal().metric().having(symmetric(0, 1)), self.coordinates)
        return Derived(metric, self._conditions, self._derivation)

    @remembered
    def _skewness(self) -> Derived:
        skewness = (self._connection(sympy.S.Zero) - self._diagonal().connection()) * 2
        return replace(self._metric(), tensor=skewness.having(symmetric(0, 1, 2)))
