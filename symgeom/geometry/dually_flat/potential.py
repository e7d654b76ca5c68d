"""Dually flat manifolds, each given by a convex potential in its affine coordinates."""

from dataclasses import replace
from typing import Any

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.derivation import Derivation
from symgeom.algebra.domains import Region
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.fractions import Element
from symgeom.algebra.implicit import ImplicitRoot
from symgeom.algebra.memory import remembered
from symgeom.algebra.new_symbols import numbered
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.algebra.sampling import Point
from symgeom.algebra.scope import Symbols
from symgeom.algebra.tensors import Tensor
from symgeom.algebra.zeros import Zeros
from symgeom.deadlines import reads
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry.dually_flat import convexity, degeneracy
from symgeom.geometry.dually_flat.legendre import Transform
from symgeom.geometry.dually_flat.methods import DuallyFlat
from symgeom.geometry.dually_flat.separation import summands
from symgeom.geometry.notation import METRIC, numbers

POTENTIAL = Notation("potential", "Potential", r"\psi")
DUAL_POTENTIAL = Notation("dual_potential", "Dual potential", r"\varphi")
DUAL_COORDINATES = Notation("dual_coordinates", "Dual coordinates", r"\eta", "_")
PRIMAL_COORDINATES = Notation("primal_coordinates", "Primal coordinates", r"\theta", "^")
DIVERGENCE = Notation("divergence", "Canonical divergence", r"D(p \| q)")


class Potential(DuallyFlat):
    """A convex function ψ(θ), whose Hessian is the metric. The +1 connection is flat in θ, the -1 connection in η = ∇ψ.

    A function that is not convex on its domain is refused, with a point that shows it.

    >>> poisson = Potential("exp(t)", {"t": "(-oo, oo)"})
    >>> poisson.dual_potential().expr
    eta_1*(log(eta_1) - 1)
    """

    psi: Expr
    eta: tuple[Symbol, ...]  # the dual coordinates: eta_1, eta_2, ..., or theta_1, ... if those names are taken
    _dual_region: Region | None = None

    @reads
    def __init__(
        self, psi: Any, coordinates: Symbols, constants: Symbols | None = None, where: Any = (), name: str = ""
    ) -> None:
        self.psi = self._declare(coordinates, constants, where, name, [psi]).expression(psi)
        self.eta = numbered(("eta", "theta"), self.dimension, self._declared())
        convexity.check_real(self.psi, zeros := Zeros(self._field))
        try:
            pivots = self._pivots()
        except ZeroDivisionError:
            raise InputError("the potential is nowhere finite") from None
        terms = map(self._field, summands(self.psi, self.coordinates))
        if not degeneracy.is_positive(pivots) and not all(degeneracy.is_convex(f, self.coordinates) for f in terms):
            convexity.check_hessian(self._formula(METRIC, Derived(self._hessian())), zeros.beside(pivots or ()))
        convexity.check_chords(self.psi, self.coordinates, self.region)
        convexity.check_poles(self.psi, self.coordinates, zeros)
        convexity.check_smooth(list(self.dual_coordinates()), self.coordinates, zeros)

    @staticmethod
    def known_convex(
        psi: Expr, coordinates: tuple[Symbol, ...], region: Region, name: str = "", dual_region: Region | None = None
    ) -> "Potential":
        """Without reading or checking anything. The other symbols of the region are the constants.

        `dual_region`, if it is known, lists the dual coordinates first, and so names them; then the constants.
        """
        self = Potential.__new__(Potential)
        constants = tuple(symbol for symbol in region.domains if symbol not in coordinates)
        self._place(coordinates, constants, Field(region), name)
        self.psi, self._dual_region = psi, dual_region
        named = tuple(dual_region.domains)[: self.dimension] if dual_region else ()
        self.eta = named or numbered(("eta", "theta"), self.dimension, self._declared())
        return self

    @remembered
    def _gradient(self) -> Tensor:
        return Tensor.of(self._field, self.psi).gradient(self.coordinates)

    @remembered
    def _hessian(self) -> Tensor:
        return self._symmetric(2, self._gradient().gradient(self.coordinates).__getitem__)

    @remembered
    def _pivots(self) -> list[Element] | None:
        return degeneracy.pivots(self._hessian().rows())

    @remembered
    def _metric(self) -> Derived:
        pivots = self._pivots()
        return Derived(self._hessian(), degeneracy.nondegenerate(pivots, self.coordinates) if pivots else sympy.true)

    @remembered
    def _skewness(self) -> Derived:
        third = self._symmetric(3, self._hessian().gradient(self.coordinates).__getitem__)
        return replace(self._metric(), tensor=third)

    def _flat_potential(self, alpha: Expr) -> Expr | None:
        return self.psi if alpha == 1 else None

    def potential(self) -> Formula:
        """ψ(θ)."""
        return self._formula(potential_notation(self.psi), Derived(Tensor.of(self._field, self.psi)))

    def definition(self) -> Formula:
        """ψ(θ), as `potential` gives it."""
        return self.potential()

    def dual_coordinates(self) -> Formula:
        """η_i = ∂ψ/∂θ^i, as functions of θ."""
        found = self._formula(DUAL_COORDINATES, Derived(self._gradient()))
        return _named(found, DUAL_COORDINATES, labels=numbers(self.dimension))

    @remembered
    def dual(self) -> "Potential":
        """The same manifold in the coordinates η, with the potential φ; its α is our -α, and its dual is this."""
        if degeneracy.seems_singular(self.psi, self.coordinates, self.region):
            self._inverse()  # raises, and names a direction in which ψ is linear
        pairs = dict(zip(self.coordinates, self.eta, strict=True))
        return _Dual(self, Transform.of(self.psi, pairs, self.region, self._dual_region))

    def dual_potential(self) -> Formula:
        """φ(η) = max over θ of θ·η - ψ(θ), as in (3.39)."""
        return _named(self.dual().potential(), DUAL_POTENTIAL)

    def primal_coordinates(self) -> Formula:
        """θ^i = ∂φ/∂η_i, as functions of η."""
        return _named(self.dual().dual_coordinates(), PRIMAL_COORDINATES)

    def dual_metric(self) -> Formula:
        """The Hessian of φ, as a function of η. It is the inverse of the metric."""
        metric = self.dual().metric()
        return _named(metric, replace(metric.quantity.notation, name="dual_metric", title="Dual metric", symbol="g^*"))

    def dual_domain(self) -> Boolean:
        """The values that η takes. If the dual is implicit, a box around them: its functions are NaN in the rest."""
        return sympy.And(*(c for c in self.dual().region.conditions() if c.has_free(*self.eta)))

    def _divergence(self, field: Field, p: Point, q: Point) -> Element:
        return self._bregman(self.psi, self._gradient(), field, p, q)

    def _bregman(self, f: Expr, gradient: Tensor, field: Field, p: Point, q: Point) -> Element:
        slopes = {x: slope.expr for x, slope in zip(self.coordinates, gradient.entries(), strict=True) if slope}
        tangent = field.dot((field(slope.xreplace(q)), field(p[x] - q[x])) for x, slope in slopes.items())
        return field(f.xreplace(p)) - f.xreplace(q) - tangent

    @remembered
    def divergence(self) -> Formula:
        """D(p‖q) = ψ(p) + φ(q) - θ(p)·η(q) of (3.44), in θ at both points. On an exponential family it is KL(q‖p)."""
        pair = self._pair()
        field, p, q = pair.field, pair.p, pair.q
        parts = summands(self.psi, self.coordinates)
        if len(parts) > 1 and self._has_many_poles():  # as a barrier has; one fraction for all would fill pages
            fields = {frozenset(f.free_symbols): Field(field.region) for f in parts}  # few atoms make each quick
            terms = ((f, Tensor.of(self._field, f).gradient(self.coordinates)) for f in parts)
            gaps = (self._bregman(f, slopes, fields[frozenset(f.free_symbols)], p, q) for f, slopes in terms)
            total = sympy.Add(*map(compact, gaps))
            return Formula(Quantity.written(DIVERGENCE, total, pair.arguments, field.region, pair=pair.twins))
        value = Tensor.of(field, self._divergence(field, p, q))
        return Derived(value).formula(DIVERGENCE, pair.arguments, pair=pair.twins)

    def _has_many_poles(self) -> bool:
        """Whether the common denominator of the slopes is long: each sum in it multiplies the number of terms."""
        poles = {prime for slope in self._gradient().entries() for prime, _ in slope.denominator}
        return not self.psi.has(ImplicitRoot) and (len(poles) > 4 or sum(len(prime) > 1 for prime in poles) > 2)


class _Dual(Potential):
    def __init__(self, primal: Potential, transform: Transform) -> None:
        self._place(primal.eta, primal.constants, transform.field, primal.name and f"dual of {primal.name}")
        self.psi, self.eta = transform.phi, primal.coordinates
        self._primal, self._theta = primal, dict(transform.inverse)

    def __reduce__(self) -> tuple[Any, ...]:
        return Potential.dual, (self._primal,)

    def dual(self) -> Potential:
        return self._primal

    def definition(self) -> Formula:
        return self._primal.dual_potential()

    def dual_coordinates(self) -> Formula:
        kind = replace(DUAL_COORDINATES, symbol=PRIMAL_COORDINATES.symbol)
        return _named(super().dual_coordinates(), kind, labels=self.eta)

    @remembered
    def _gradient(self) -> Tensor:
        return Tensor.of(self._field, list(self._theta.values()))

    @remembered
    def _metric(self) -> Derived:
        conditions = degeneracy.in_dual_coordinates(self._primal._metric().conditions, self._theta, self._field)
        return Derived(self._hessian(), conditions)

    def _formula(self, kind: Notation, derived: Derived, alpha: Expr | None = None) -> Formula:
        route = "implicit solution, by Newton's method" if self.psi.has(ImplicitRoot) else "inversion of the gradient"
        return super()._formula(kind, replace(derived, derivation=Derivation((route,))), alpha)

    def _divergence(self, field: Field, p: Point, q: Point) -> Element:
        # D*(p‖q) = D(q‖p) in the roots alone: their errors then matter no more than those of the points.
        if self.psi.has(ImplicitRoot):
            ends = ({x: value.xreplace(end) for x, value in self._theta.items()} for end in (q, p))
            return self._primal._divergence(field, *ends)
        return super()._divergence(field, p, q)


def potential_notation(psi: Expr) -> Notation:
    """ψ is the digamma function where that may occur."""
    beside_digamma = psi.has(sympy.loggamma, sympy.gamma, sympy.beta, sympy.polygamma)
    return replace(POTENTIAL, symbol=r"\Psi") if beside_digamma else POTENTIAL


def _named(formula: Formula, kind: Notation, **details: Any) -> Formula:
    return Formula(replace(formula.quantity, notation=kind, **details), formula.derivation)
