"""The coordinates in which a flat connection vanishes, as the methods of a manifold."""

from typing import TYPE_CHECKING, Any

from sympy import Expr, S

from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Notation
from symgeom.algebra.tensors import Tensor
from symgeom.errors import DerivationError
from symgeom.formula import Formula
from symgeom.geometry import notation
from symgeom.geometry.properties import Properties

if TYPE_CHECKING:
    from symgeom.geometry.affine import AffineCoordinates


class Charts(Properties):
    def affine_coordinates(self, alpha: Any = 1) -> "AffineCoordinates":
        """θ, affine for the α-connection, with the dual coordinates η and the potentials ψ and φ.

        Any affine image of θ would do as well. Raises DerivationError unless the manifold is dually flat at this α.
        """
        from symgeom.geometry import affine

        alpha = self._read_alpha(alpha)
        pairs = zip(self._charts(alpha), affine.NOTATIONS, strict=True)
        return affine.AffineCoordinates(*(self._numbered(kind, tensor, alpha) for tensor, kind in pairs))

    def euclidean_coordinates(self) -> Formula:
        """Functions in which the metric is the identity (1.70). Raises DerivationError if it is curved."""
        from symgeom.geometry.affine import orthonormal
        from symgeom.geometry.related import Riemannian

        found = orthonormal(Riemannian(self)._charts(S.Zero)[0], self._inverse(), self.coordinates)
        return self._numbered(notation.EUCLIDEAN_COORDINATES, found, S.Zero)

    def _numbered(self, kind: Notation, tensor: Tensor, alpha: Expr) -> Formula:
        arguments, labels = self.coordinates + self.constants, notation.numbers(self.dimension)
        return self._depending(tensor, alpha).formula(kind, arguments, labels)

    def _flat_potential(self, alpha: Expr) -> Expr | None:
        """A function whose α-Hessian is the metric, if the source knows one."""
        return None

    @remembered
    def _charts(self, alpha: Expr) -> list[Tensor]:
        from symgeom.geometry.affine import dual_charts

        for side in (alpha, -alpha):
            if (flat := self.is_flat(side)).status == "refuted":
                raise DerivationError(f"there is no pair of dual affine coordinates: at α = {side}, {flat.reason}")
        sides, hints = [self._christoffel(side) for side in (alpha, -alpha)], [*map(self._field, self._hints())]
        known = [None if (psi := self._flat_potential(side)) is None else self._field(psi) for side in (alpha, -alpha)]
        return dual_charts(self._metric().tensor, sides, known, hints, self.coordinates)
