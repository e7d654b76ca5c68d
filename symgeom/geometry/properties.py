"""What kind of manifold this is: flat, of constant curvature, equiaffine and so on."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import sympy
from sympy import Expr, S

from symgeom.algebra.tensors import Tensor, contract
from symgeom.geometry import notation, tensors
from symgeom.geometry.core import Core
from symgeom.geometry.decision import Decision, Obstacle, decide


class Properties(Core):
    """A claim is about the whole domain, and every value of the constants and of a symbolic α."""

    def _decide(self, claim: str, obstacles: Iterable[Obstacle], alpha: Expr = S.One) -> Decision:
        return decide(claim, obstacles, self._depending(self._metric().tensor, alpha).conditions)

    def _twists(self, *alphas: Expr) -> Iterator[Obstacle]:
        return ((f"the torsion at α = {alpha}", self._torsion(alpha)) for alpha in alphas)

    def is_flat(self, alpha: Any = 0) -> Decision:
        """Whether the α-connection has neither curvature nor torsion."""
        alpha = self._read_alpha(alpha)
        side = -alpha if self._connection(-alpha).is_zero else alpha  # by (3.5) either curvature will do
        obstacles = chain(self._twists(alpha), [("the curvature", self._riemann(side))])
        return self._decide(f"flat at α = {alpha}", obstacles, alpha)

    def flat_alphas(self) -> sympy.Set:
        """The values of α at which `is_flat` holds. Raises DerivationError if that is undecided."""
        field, alpha = self._field, self.alpha

        def vanish(*parts: Tensor) -> bool:
            return bool(self._decide("the flat values of α", (("a part of the curvature", part) for part in parts)))

        def term(tensor: Tensor, power: int) -> Tensor:
            return tensor.map(lambda entry: [*entry.coefficients(alpha), field.zero, field.zero][power])

        # By (3.6) the curvature vanishes at α and -α together, so the term in α does, or α is 0.
        a, b, c = (term(self._riemann(alpha), power) for power in range(3))
        u, v = (term(self._torsion(alpha), power) for power in range(2))
        if vanish(b, c, v):
            return S.Reals if vanish(a, u) else S.EmptySet
        if vanish(a, u):
            return sympy.FiniteSet(0)
        if not vanish(b):
            return S.EmptySet
        linear = not vanish(v)
        constant, slope = (u, v) if linear else (a, c)
        index = min(filter(slope.__getitem__, slope.indices()), key=lambda i: len(slope[i]))
        root = -constant[index] / slope[index]
        square = root**2 if linear else root
        if not vanish(Tensor.of(field, root).gradient(self.coordinates), a + c * square, u + v * root):
            return S.EmptySet
        if square.sign == -1:
            return S.EmptySet
        found = sympy.FiniteSet(root.expr) if linear else sympy.FiniteSet(*(s * field.sqrt(root).expr for s in (1, -1)))
        return found if linear or square.sign == 1 else sympy.Intersection(found, S.Reals, evaluate=False)

    def has_constant_curvature(self, alpha: Any = 0) -> Decision:
        """Whether R(X, Y)Z = c(⟨Y, Z⟩X - ⟨X, Z⟩Y) of (8.65) holds; the decision's `value` is c."""
        alpha, n = self._read_alpha(alpha), self.dimension
        c = self._scalar_curvature(alpha) * sympy.Rational(1, max(n * (n - 1), 1))
        model = tensors.wedge(self._metric().tensor, Tensor.identity(self._field, n)) * c[()]
        obstacles = [
            ("the gradient of the scalar curvature", c.gradient(self.coordinates)),
            ("the difference of the sides of (8.65)", (self._riemann(alpha) - model).having(model.symmetries)),
        ]
        found = self._decide(f"constant curvature at α = {alpha}", obstacles, alpha)
        if found.status != "proved":
            return found
        return replace(found, value=self._for_alpha(notation.CONSTANT_CURVATURE, lambda _: c, alpha))

    def is_conjugate_symmetric(self) -> Decision:
        """Whether ∇ and ∇* have the same curvature; then α and -α do for every α."""
        difference = (self._riemann(S.One) - self._riemann(-S.One)).having(notation.RIEMANN.symmetries)
        return self._decide("conjugate symmetric", [("R - R*", difference)])

    def has_dual_symmetrizations(self, alpha: Any = 1) -> Decision:
        """Whether the symmetric parts of the α-connection and of its dual are dual, so that a divergence has (3.88)."""
        alpha = self._read_alpha(alpha)
        own, dual = (tensors.alternated(self._connection(side)) for side in (alpha, -alpha))
        gap = own + contract("kji->kij", dual)
        return self._decide("dual symmetrizations", [("the difference of the sides of (3.2)", gap)], alpha)

    def is_equiaffine(self, alpha: Any = 1) -> Decision:
        """Whether the α-connection has a parallel volume element: α = 0, or the Tchebychev form is closed."""
        alpha = self._read_alpha(alpha)
        return self._decide(f"equiaffine at α = {alpha}", self._curl(alpha), alpha)

    def _curl(self, alpha: Expr) -> Iterator[Obstacle]:
        if alpha != 0:
            name = "the exterior derivative of the Tchebychev form"
            yield name, tensors.exterior(self._tchebychev(), self.coordinates)
