"""Manifolds that are made from another one."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sympy import Expr, S, Tuple
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import REALS
from symgeom.algebra.field import Field
from symgeom.algebra.memory import remembered
from symgeom.algebra.tensors import contract
from symgeom.formula import Derived
from symgeom.geometry import tensors
from symgeom.geometry.conformal import changed_skewness
from symgeom.geometry.coordinates import Embedding, carried
from symgeom.geometry.core import Core
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.geometry.sources import Connected


class _SameMetric(StatisticalManifold):
    def __init__(self, source: Core) -> None:
        self._source = source
        self._place(source.coordinates, source.constants, source._field, source.name)

    def __reduce__(self) -> tuple[Any, ...]:  # the field is the source's, and a model makes its own again
        return type(self), (self._source,)

    def _metric(self) -> Derived:
        return self._source._metric()


class Riemannian(_SameMetric):
    """Without skewness."""


class Conjugate(_SameMetric):
    def _skewness(self) -> Derived:
        skewness = self._source._skewness()
        return replace(skewness, tensor=skewness.tensor * -1)

    def _contorsion(self) -> Derived | None:
        return self._source._contorsion()


class Symmetrized(Connected, _SameMetric):
    def _primal(self) -> Derived:
        connection = self._source._connection(S.One)
        return self._source._depending((connection + contract("jik->ijk", connection)) * S.Half, S.One)


class Conformal(StatisticalManifold):
    """The change of the source's α-connection, which becomes α = +1."""

    def __init__(
        self, source: Core, phi: Expr, psi: Expr, alpha: Expr = S.One, *, where: Iterable[Boolean] = ()
    ) -> None:
        self._source, self._exponents, self._side = source, (phi, psi), alpha
        new = sorted(Tuple(phi, psi, alpha).free_symbols.difference(source.region.domains), key=str)
        field = Field(source.region.extended(dict.fromkeys(new, REALS), where))
        self._place(source.coordinates, (*source.constants, *new), field, source.name)

    def _scaled(self, source: Derived) -> Derived:
        field = self._field
        return replace(source, tensor=source.tensor.map(field, field) * field.exp(field(sum(self._exponents))))

    @remembered
    def _metric(self) -> Derived:
        return self._scaled(self._source._metric())

    @remembered
    def _skewness(self) -> Derived:
        field, source, alpha = self._field, self._source, self._side
        skewness = (
            source._skewness().tensor.map(field, field) * field(alpha) if alpha != 0 else super()._skewness().tensor
        )
        g, (phi, psi) = source._metric().tensor.map(field, field), map(field, self._exponents)
        return self._scaled(source._depending(changed_skewness(skewness, g, phi, psi, self.coordinates), alpha))

    def _hints(self) -> list[Expr]:
        return self._source._hints()

    @remembered
    def _contorsion(self) -> Derived | None:
        contorsion = self._source._contorsion()
        return contorsion and self._scaled(contorsion)


class Induced(StatisticalManifold):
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

    def _hints(self) -> list[Expr]:
        values = self._embedding.values
        return [*(hint.xreplace(values) for hint in self._ambient._hints()), *values.values()]

    def _pulled_back(self, source: Derived) -> Derived:
        field, embedding = self._field, self._embedding
        tensor = tensors.pulled_back(carried(source.tensor, embedding.values, field), embedding.jacobian(field))
        return embedding.inheriting(tensor, source)
