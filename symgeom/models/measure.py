"""Families of positive measures: densities whose mass need not be 1.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sympy import Expr, Symbol

from symgeom.algebra.domains import POSITIVE
from symgeom.algebra.memory import remembered
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor
from symgeom.deadlines import reads
from symgeom.expectation.law import Law
from symgeom.formula import Derived
from symgeom.geometry.coordinates import Embedding
from symgeom.models import fisher, linear
from symgeom.models.divergences import Densities
from symgeom.models.mass import normalised, read_law


class Measure(Densities):
    """A family of positive densities of finite mass, with the metric and the α-connections of (2.60) and (2.61).

    The arguments are those of `Model`. The domain is cut to where the mass is finite.
    """

    @reads
    def __init__(
        self,
        density: Any,
        variables: Symbols,
        parameters: Symbols,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> None:
        self._adopt(*normalised(read_law(density, variables, parameters, constants, where)), name)

    @classmethod
    def _of(cls, law: Law, mass: Expr, name: str) -> "Measure":
        measure = cls.__new__(cls)
        measure._adopt(law, mass, name)
        return measure

    @classmethod
    @reads
    def alpha_affine(
        cls,
        alpha: Any,
        carrier: Any,
        functions: Sequence[Any],
        variables: Symbols,
        constants: Symbols | None = None,
        name: str = "",
    ) -> "Measure":
        """The measures whose α-representation is carrier + Σ theta_i function_i (2.65)."""
        return cls._of(*normalised(linear.affine_law(alpha, carrier, functions, variables, constants)), name)

    @classmethod
    def _denormalizing(cls, law: Law, mass: str | Symbol, name: str) -> "Measure":
        scope = Scope({"declared": law.region.domains, "mass": {mass: POSITIVE}})
        (tau,) = scope.symbols["mass"]
        return cls._of(
            replace(law, parameters=(*law.parameters, tau), region=law.region.extended({tau: POSITIVE})), tau, name
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Measure._of, (self._law, self._mass, self.name)

    @property
    def mass(self) -> Expr:
        return self._mass

    def _rates(self) -> Tensor:
        """∂_i log(mass): the mean of the score."""
        return Tensor.of(self._field, self._field.log(self._field(self._mass))).gradient(self.coordinates)

    @remembered
    def _metric(self) -> Derived:
        inner, m = fisher.metric(self._law), self._rates()
        tensor = self._symmetric(2, lambda ij: (inner.tensor[ij] + m[ij[:1]] * m[ij[1:]]) * self._mass)
        return Derived(tensor, inner.conditions, inner.derivation)

    @remembered
    def _skewness(self) -> Derived:
        g, inner, m = fisher.metric(self._law).tensor, fisher.skewness(self._law), self._rates()

        def component(index: tuple[int, ...]) -> Any:
            i, j, k = index
            mixed = g[i, j] * m[k,] + g[i, k] * m[j,] + g[j, k] * m[i,]
            return (inner.tensor[index] + mixed + m[i,] * m[j,] * m[k,]) * self._mass

        return Derived(self._symmetric(3, component), inner.conditions, inner.derivation)

    def _restricted(self, embedding: Embedding) -> "Measure":
        law = self._law.substituted(embedding.values, embedding.coordinates, embedding.region)
        return self._of(law, self._mass.xreplace(embedding.values), self.name)
