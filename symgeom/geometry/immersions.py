"""Dual structures induced by a vector space: Amari and Nagaoka, section 8.4, and Matsuzoe, section 5."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy

from symgeom.algebra.identity import seems_zero
from symgeom.algebra.matrices import block, inverse, transposed
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Notation
from symgeom.algebra.scope import Symbols
from symgeom.algebra.tensors import Tensor, contract, symmetric
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry import notation, tensors
from symgeom.geometry.coordinates import carried
from symgeom.geometry.decision import Decision, decide
from symgeom.geometry.entries import check_positive, read_array, table
from symgeom.geometry.sources import Connected

_INDUCED = Notation("induced_connection", "Induced connection", r"\Gamma", "^__")
_FUNDAMENTAL = Notation("fundamental_form", "Affine fundamental form", "h", "__", symmetric(0, 1))
_RADIAL = Notation("radial_form", "Radial form", "t", "__", symmetric(0, 1))
_SHAPE = Notation("shape_operator", "Shape operator", "S", "^_")
_TRANSVERSAL = Notation("transversal_form", "Transversal form", r"\tau", "_")
_CONORMAL = Notation("conormal", "Conormal map", "v", "_")
PRE_DIVERGENCE = Notation("pre_divergence", "Geometric pre-divergence", r"\rho", "_")
_DIVERGENCE = Notation("geometric_divergence", "Geometric divergence", r"\rho(p, q)")
_DIRECTION = Notation("geodesic_direction", "Direction of the geodesic from q to p", "a", "^")
_DUAL_DIRECTION = Notation("dual_geodesic_direction", "Direction of the dual geodesic from q to p", "b", "^")


class AffineDistribution(Connected):
    """A vector ω_i for each coordinate and a transversal vector ξ, which together are a basis of the space.

    ∂_i ω_j = Γ^k_{ij} ω_k + h_ij ξ and ∂_i ξ = -S^k_i ω_k + τ_i ξ. As a manifold it has the metric h, and Γ at α = +1.
    """

    def __init__(
        self,
        form: Any,
        transversal: Any,
        coordinates: Symbols,
        *,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> None:
        scope = self._declare(coordinates, constants, where, name, [form, transversal])
        n = self.dimension
        tangents = read_array(scope, self._field, form, "form", (n, n + 1)).rows()
        self._span([*tangents, read_array(scope, self._field, transversal, "transversal", (n + 1,)).entries()])
        if not all(map(seems_zero, tensors.alternated(self._second_order(n)).entries())):
            raise InputError("this is not an affine distribution: dω has a transversal part, so h is not symmetric")

    def _span(self, vectors: Sequence[Any]) -> None:
        """From the tangents, ξ, and in codimension 2 the position."""
        self._frame = Tensor.of(self._field, vectors)
        self._coframe = inverse(
            self._frame, InputError("the tangent vectors and the transversal ones are not independent")
        )

    @remembered
    def _rates(self) -> Tensor:
        """At [i, a, b], the component along the frame's vector b of ∂_i of its vector a."""
        return contract("axi,xb->iab", self._frame.gradient(self.coordinates), self._coframe)

    def _block(self, rank: int, component: Any) -> Tensor:
        return Tensor(self._field, (self.dimension,) * rank, lambda index: component(*index))

    def _second_order(self, along: int) -> Tensor:
        return self._block(2, lambda i, j: self._rates()[i, j, along])

    def _induced(self) -> Tensor:
        return self._block(3, lambda k, i, j: self._rates()[i, j, k])

    def _shape(self) -> Tensor:
        return self._block(2, lambda k, i: -self._rates()[i, self.dimension, k])

    def _tau(self) -> Tensor:
        return self._block(1, lambda i: self._rates()[i, self.dimension, self.dimension])

    def _conormal(self) -> Tensor:
        return Tensor.of(self._field, [row[self.dimension] for row in self._coframe.rows()])

    @remembered
    def _metric(self) -> Derived:
        return Derived(check_positive(self._second_order(self.dimension).having(symmetric(0, 1)), self.coordinates))

    @remembered
    def _primal(self) -> Derived:
        return Derived(contract("lij,lk->ijk", self._induced(), self._metric().tensor))

    def induced_connection(self) -> Formula:
        """Γ^k_{ij} at [k, i, j]. It is `christoffel(1)`, but needs no metric."""
        return self._formula(_INDUCED, Derived(self._induced()))

    def fundamental_form(self) -> Formula:
        """h_ij, which may be indefinite or singular."""
        return self._formula(_FUNDAMENTAL, Derived(self._second_order(self.dimension)))

    def shape_operator(self) -> Formula:
        """S^k_i at [k, i], with Matsuzoe's sign: it is minus the s of (8.50)."""
        return self._formula(_SHAPE, Derived(self._shape()))

    def transversal_form(self) -> Formula:
        """τ_i. Where it vanishes the pair (ω, ξ) is called equiaffine."""
        return self._formula(_TRANSVERSAL, Derived(self._tau()))

    def conormal(self) -> Formula:
        """The covector v that is 1 on ξ and 0 on the rest of the frame: (8.53) and (8.54)."""
        labels = notation.numbers(self._frame.shape[0])
        return Derived(self._conormal()).formula(_CONORMAL, self.coordinates + self.constants, labels)

    def _at(self, end: str, tensor: Tensor) -> Tensor:
        return carried(tensor, getattr(self._pair(), end), self._pair().field)

    def _tangential(self, tensor: Tensor) -> Tensor:
        """Of a tensor along the frame."""
        return block(tensor, *[range(self.dimension)] * len(tensor.shape))

    def _of_two_points(self, kind: Notation, tensor: Tensor, **details: Any) -> Formula:
        return Derived(self._tangential(tensor)).formula(kind, self._pair().arguments, self.coordinates, **details)

    def _pairing(self, frame: str, conormal: str) -> Tensor:
        return contract("ax,x->a", self._at(frame, self._frame), self._at(conormal, self._conormal()))

    def pre_divergence(self) -> Formula:
        """ρ(∂_i, q) = ⟨v(q), ω_i(p)⟩ at [i]."""
        return self._of_two_points(PRE_DIVERGENCE, self._pairing("p", "q"))


class AffineImmersion(AffineDistribution):
    """A map f of n coordinates into n + 1 or n + 2 dimensions, with a transversal vector ξ; ω is df.

    In codimension 2 the position f is transversal too, as in (8.70): ∂_i ∂_j f = Γ^k_{ij} ∂_k f + t_ij f + h_ij ξ.

    >>> AffineImmersion(["t", "exp(t)"], [0, 1], {"t": "(-oo, oo)"}).fundamental_form()[0, 0]
    exp(t)
    """

    def __init__(
        self,
        position: Any,
        transversal: Any,
        coordinates: Symbols,
        *,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> None:
        scope = self._declare(coordinates, constants, where, name, [position, transversal])
        n, size = self.dimension, table(position).size
        self.codimension = size - n
        if self.codimension not in (1, 2):
            raise InputError(f"an immersion of {n} coordinates needs {n + 1} or {n + 2} components, not {size}")
        self._position = f = read_array(scope, self._field, position, "position", (size,))
        xi = read_array(scope, self._field, transversal, "transversal", (size,))
        self._span([*transposed(f.gradient(self.coordinates)).rows(), xi.entries(), f.entries()][:size])

    def radial_form(self) -> Formula:
        """t_ij, in codimension 2."""
        if self.codimension != 2:
            raise InputError("only an immersion of codimension 2 has a radial form")
        return self._formula(_RADIAL, Derived(self._second_order(self.dimension + 1)))

    def _chord(self) -> Tensor:
        """f(p) - f(q), in the frame at q."""
        chord = self._at("p", self._position) - self._at("q", self._position)
        return contract("x,xa->a", chord, self._at("q", self._coframe))

    def geometric_divergence(self) -> Formula:
        """ρ(p, q) = ⟨v(q), f(p) - f(q)⟩."""
        value = Tensor.of(self._pair().field, self._chord()[self.dimension,])
        return self._of_two_points(_DIVERGENCE, value, pair=self._pair().twins)

    def geodesic_direction(self) -> Formula:
        """The tangential part a of f(p) - f(q) at q. Under `kurose_relation`, the ∇-geodesic to p leaves q along it."""
        return self._of_two_points(_DIRECTION, self._chord())

    def dual_geodesic_direction(self) -> Formula:
        """The tangential part b of v(p) - v(q) at q, which is to ∇* what `geodesic_direction` is to ∇."""
        covector = self._tangential(self._pairing("q", "p")) * -1
        return self._of_two_points(_DUAL_DIRECTION, tensors.along(covector, 0, self._at("q", self._inverse())))

    def kurose_relation(self) -> Decision:
        """Whether ρ(p, r) = ρ(p, q) + ρ(q, r) - c ρ(p, q) ρ(q, r) - h_q(a, b) for all points; the `value` is c.

        a and b are the directions at q of the ∇-geodesic to p and the ∇*-geodesic to r, so a right angle gives (8.66).
        It holds when τ = 0 and S is a constant c times the identity.
        """
        if self.codimension != 1:
            raise InputError("Kurose's relation is for an immersion of codimension 1")
        c = contract("ii->", self._shape()) * sympy.Rational(1, self.dimension)
        obstacles = [
            ("the transversal form", self._tau()),
            ("the traceless shape operator", self._shape() - Tensor.identity(self._field, self.dimension) * c[()]),
            ("the gradient of the shape operator's trace", c.gradient(self.coordinates)),
        ]
        found = decide("Kurose's relation", obstacles, sympy.true)
        if found.status != "proved":
            return found
        return replace(found, value=self._formula(notation.CONSTANT_CURVATURE, Derived(c)))
