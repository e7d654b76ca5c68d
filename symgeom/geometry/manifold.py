"""Statistical manifolds: the ways to give one, and to make one from another."""

from typing import TYPE_CHECKING, Any

from symgeom.algebra.field import Field
from symgeom.algebra.memory import remembered
from symgeom.algebra.scope import Scope, Symbols, conditions_of
from symgeom.algebra.tensors import Tensor
from symgeom.deadlines import reads
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry import notation
from symgeom.geometry.charts import Charts
from symgeom.geometry.conformal_flatness import ConformalFlatness
from symgeom.geometry.coordinates import Embedding
from symgeom.geometry.entries import read_metric, read_tensor
from symgeom.geometry.geodesics.methods import Geodesics
from symgeom.geometry.submanifolds import Submanifolds

if TYPE_CHECKING:
    from symgeom.geometry.flattening import Flattening
    from symgeom.geometry.geodesics.curves import Curve
    from symgeom.geometry.immersions import AffineImmersion


class StatisticalManifold(Submanifolds, ConformalFlatness, Charts, Geodesics):
    """A metric g and a symmetric skewness tensor T, which give the α-connections Γ^(α) = Γ^(0) - αT/2.

    Entries are text or SymPy, in nested lists, a matrix or an array. Without a skewness, every α gives the Levi-Civita
    connection. `alpha` may be a number or a symbol: +1 is the exponential connection and -1 the mixture connection.

    >>> plane = StatisticalManifold([["1/y^2", 0], [0, "1/y^2"]], {"x": "(-oo, oo)", "y": "(0, oo)"})
    >>> plane.scalar_curvature().expr
    -2
    """

    _given_skewness: Tensor | None = None

    @reads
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
        self._read_given(self._declare(coordinates, constants, where, name, [metric, skewness]), metric, skewness)

    def _read_given(self, scope: Scope, metric: Any, skewness: Any = None) -> None:
        self._given_metric = read_metric(scope, self._field, metric, self.coordinates)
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
        from symgeom.geometry.sources import FromConnection

        return FromConnection(metric, coordinates, connection, constants, where, name)

    @staticmethod
    def from_divergence(
        divergence: Any,
        coordinates: Symbols | None = None,
        *,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> "StatisticalManifold":
        """From D(p‖q) in the names `k_p` and `k_q`, or a two-point formula, which declares its own symbols.

        The metric is (3.10), and the connection at α = +1 is (3.12).
        """
        from symgeom.geometry.sources import FromDivergence

        return FromDivergence(divergence, coordinates, constants, where, name)

    @staticmethod
    def from_immersions(
        first: Any,
        second: Any,
        coordinates: Symbols,
        *,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> "StatisticalManifold":
        """From maps u and v into dual spaces: g_ij = ∂_i u · ∂_j v, and at α = +1, Γ_{ij,k} = ∂_i ∂_j u · ∂_k v."""
        from symgeom.geometry.sources import FromImmersions

        return FromImmersions(first, second, coordinates, constants, where, name)

    def _metric(self) -> Derived:
        return Derived(self._given_metric)

    def _skewness(self) -> Derived:
        return Derived(self._given_skewness or self._symmetric(3, lambda _: self._field.zero))

    def riemannian(self) -> "StatisticalManifold":
        """The same metric with its Levi-Civita connection for every α."""
        from symgeom.geometry.related import Riemannian

        return Riemannian(self)

    def distance(self, p: Any, q: Any, /, **constants: Any) -> Any:
        """The Fisher-Rao distance between points along the last axis, to a relative 1e-9, or a DerivationError."""
        return self._levi_civita().geodesics(0, constants).length(p, q)

    @remembered
    def closed_form_distance(self) -> Formula:
        """The Fisher-Rao distance, as a formula of two points.

        It is derived for one coordinate, for a location and a scale, and for the simplex, and checked numerically.
        Otherwise this raises DerivationError.
        """
        from symgeom.geometry.geodesics.distances import closed_form

        return closed_form(self._levi_civita())

    @remembered
    def _levi_civita(self) -> "StatisticalManifold":
        return self.riemannian() if self._contorsion() else self

    def conjugate(self) -> "StatisticalManifold":
        """The same metric with ∇ and ∇* exchanged, so that α changes sign."""
        from symgeom.geometry.related import Conjugate

        return Conjugate(self)

    def symmetrized(self) -> "StatisticalManifold":
        """The same metric with ∇ less half its torsion at α = +1, which has the same geodesics."""
        from symgeom.geometry.related import Symmetrized

        return Symmetrized(self)

    def conformal(self, phi: Any, alpha: Any = 0) -> "StatisticalManifold":
        """The α-conformal change by exp(φ): `conformal_projective` with (1 + α)φ/2 and (1 - α)φ/2."""
        from symgeom.geometry.related import Conformal

        value, alpha = Scope.of(self.region).expression(phi), self._read_alpha(alpha)
        return Conformal(self, value * (1 + alpha) / 2, value * (1 - alpha) / 2, where=conditions_of([phi]))

    def conformal_projective(self, phi: Any, psi: Any) -> "StatisticalManifold":
        """The metric exp(φ + ψ) g, with ∇_X Y - ⟨X, Y⟩ grad φ + dψ(X) Y + dψ(Y) X at α = +1."""
        from symgeom.geometry.related import Conformal

        return Conformal(self, *map(Scope.of(self.region).expression, (phi, psi)), where=conditions_of([phi, psi]))

    def contrast_function(self, alpha: Any = 1) -> Formula:
        """A divergence that gives this metric, and the α-connection by (3.12). It is positive for nearby points."""
        from symgeom.geometry.contrast import contrast

        alpha, pair = self._read_alpha(alpha), self._pair()
        if not self._decide("free of torsion", self._twists(alpha, -alpha), alpha):
            raise InputError("no divergence gives a connection that has torsion, or whose dual has")
        source = self._depending(self._connection(alpha), alpha)
        value = contrast(self._metric().tensor, self._inverse(), source.tensor, pair, self.coordinates)
        return pair.formula(notation.CONTRAST_FUNCTION, value, source.conditions, source.derivation)

    def flattening(self, alpha: Any = None, *, connection: Any = 1) -> "Flattening":
        """φ and ψ of (8.71) for the α-connection `connection`, and the dually flat manifold that they change it to.

        With `alpha` the change is α-conformal, and the φ of (8.64) is their sum.
        """
        from symgeom.geometry.flattening import flattened

        return flattened(self, None if alpha is None else self._read_alpha(alpha), self._read_alpha(connection))

    def affine_immersion(self, alpha: Any = 1, *, codimension: int = 1) -> "AffineImmersion":
        """An immersion that induces the metric and the α-connection.

        That must be 1-conformally flat (Theorem 8.2), or in codimension 2 conformally-projectively flat (8.71).
        """
        from symgeom.geometry.realisation import realised

        return realised(self, self._read_alpha(alpha), codimension)

    def canonical_divergence(self, alpha: Any = 1) -> Formula:
        """The hypersurface's geometric divergence: (3.44) if it is flat, Kurose's (8.66) for a constant curvature."""
        from symgeom.geometry.realisation import divergence

        return divergence(self, self._read_alpha(alpha))

    def alpha_projection(self, p: Any, onto: Any, parameters: Symbols, alpha: Any = 1) -> Formula:
        """The point r of a `submanifold` with the least `canonical_divergence` D(p‖r), as in Theorem 3.14."""
        from symgeom.geometry.realisation import projection

        return projection(self, p, onto, parameters, self._read_alpha(alpha))

    def curve(self, formulas: Any, parameter: Symbols, *, constants: Symbols | None = None, where: Any = ()) -> "Curve":
        """The coordinates as formulas in one parameter, which ranges over a finite interval."""
        from symgeom.geometry.geodesics.curves import Curve

        return Curve(self, self._read_embedding(formulas, parameter, constants, where))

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
        return self._restricted(self._read_embedding(old_in_terms_of_new, new_coordinates, constants, where))

    def _restricted(self, embedding: Embedding) -> "StatisticalManifold":
        from symgeom.geometry.related import Induced

        return Induced(self, embedding)
