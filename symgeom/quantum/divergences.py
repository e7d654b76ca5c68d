"""Entropy and divergences of quantum states, and the geometry that they induce: section 7.2 of Amari and Nagaoka."""

from typing import Any

import sympy
from sympy import Lambda, S, Symbol

from symgeom.algebra.domains import POSITIVE, Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.algebra.scope import Scope
from symgeom.algebra.spectral.differences import divided, eigenvalue
from symgeom.algebra.tensors import Tensor, symmetric
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry.notation import numbers
from symgeom.models import divergences as classical
from symgeom.models.frame import Frame
from symgeom.models.generators import Generator
from symgeom.quantum.geometry import Geometry, Quantum
from symgeom.quantum.kinds import Kind, X, Y, alpha_generator, read_generator
from symgeom.quantum.operators import Operator
from symgeom.quantum.reading import read_state
from symgeom.quantum.results import operator_formula
from symgeom.quantum.spectrum import Spectrum
from symgeom.quantum.states import State
from symgeom.quantum.sums import Sums

_ENTROPY = Notation("entropy", "Von Neumann entropy", "H")
_RELATIVE_ENTROPY = Notation("relative_entropy", "Quantum relative entropy", r"D(p \| q)")
_FIDELITY = Notation("fidelity", "Root fidelity", "F(p, q)")
_REPRESENTATION = Notation("alpha_representation", "Alpha-representation", r"\ell", "__")
_PAIRED = Notation("paired_distributions", "Distributions with the same f-divergences", "p", "_,__")


class StatePair:
    """A state ρ at p and a state σ at q, in one field."""

    def __init__(self, first: State, second: State, twins: tuple[tuple[Symbol, Symbol], ...] = ()) -> None:
        self.first, self.second, self.twins, self.field = first, second, twins, first.field

    def formula(self, kind: Notation, value: Element, conditions: Any = sympy.true, **details: Any) -> Formula:
        derived = Derived(Tensor.of(self.field, value), conditions)
        return derived.formula(kind, tuple(self.field.region.domains), **details)

    def divergence(self, kind: Notation, f: Lambda, vanishes: bool = True) -> Formula:
        """(7.32). Where the supports do not fit, it is infinite."""
        x, y = self.first.variable(0), self.second.variable(1)
        a, b = self.first.shape(x), self.second.shape(y)
        sums = Sums(self.field, Lambda((x, y), a * f(b / a)), [self.first.eigenspaces(), self.second.eigenspaces()])
        value, unbounded = sums([Operator.identity(self.field, self.first.size)] * 2)
        finite = sympy.true if seems_zero(unbounded) else sympy.Eq(unbounded.expr, 0)
        if self.twins:  # rounding must not make a support differ from itself
            finite |= sympy.And(*(sympy.Eq(p, q) for p, q in self.twins if unbounded.atoms_with(p, q)))
        if finite is sympy.false:
            arguments = tuple(self.field.region.domains)
            return Formula(Quantity.written(kind, S.Infinity, arguments, self.field.region))
        if finite is not sympy.true and not (value / unbounded).free_symbols:  # as between pure states
            value = self.field.zero
        smooth = vanishes and finite is sympy.true
        return self.formula(kind, value, finite, otherwise=S.Infinity, pair=self.twins if smooth else ())


class Divergences(Geometry):
    """In a divergence, ρ is this model at p and σ is `other` at q: this model again, another one, or a fixed state.

    The arguments are the parameters with `_p`, those with `_q`, and the constants; beside a fixed state, this model's.
    """

    def _generator(self, f: Any) -> Lambda:
        generator = read_generator(f, self._state.constant_region)
        self._check_constant(generator, "f")
        return generator

    def _state_pair(self, other: Any) -> StatePair:
        if other is None or other is self:
            return StatePair(self._end("p"), self._end("q"), self._pair().twins)
        if not isinstance(other, Divergences):
            fixed = read_state(self._state.constant_region, other, self.size)
            return StatePair(self._state, State(fixed.map(self._field, self._field), ()))
        if other.size != self.size:
            raise InputError(f"states of size {self.size} and {other.size} cannot be compared")
        frame = Frame.of(self, other)
        p, q = frame.names
        return StatePair(self._state.moved(p, (), frame.field), other._state.moved(q, (), frame.field))

    def entropy(self) -> Formula:
        """The von Neumann entropy -tr ρ log ρ."""
        one = Operator.identity(self._field, self.size)
        return self._scalar(_ENTROPY, self._state.total("the entropy", lambda x: -x * sympy.log(x), [one]))

    def relative_entropy(self, other: Any = None) -> Formula:
        """tr ρ(log ρ - log σ), which is D^(-1) (7.40)."""
        return self._state_pair(other).divergence(_RELATIVE_ENTROPY, alpha_generator(-S.One))

    def alpha_divergence(self, alpha: Any, other: Any = None) -> Formula:
        """(7.39); α = -1 gives the relative entropy D(ρ‖σ), and α = 1 gives D(σ‖ρ)."""
        return self._state_pair(other).divergence(classical.ALPHA, alpha_generator(self._read_alpha(alpha)))

    def f_divergence(self, f: Any, other: Any = None) -> Formula:
        """Petz's tr ρ f(Δ)(I) (7.29), for a convex f written in `u`."""
        generator = self._generator(f)
        vanishes = Generator(generator.expr).vanishes
        return self._state_pair(other).divergence(classical.F_DIVERGENCE, generator, vanishes)

    def fidelity(self, other: Any = None) -> Formula:
        """tr √(√ρ σ √ρ), which is |⟨ψ|φ⟩| for pure states; some authors call its square the fidelity."""
        both = self._state_pair(other)
        return both.formula(_FIDELITY, Spectrum(both.first.rho @ both.second.rho).sum_of_roots())

    def paired_distributions(self, other: Any = None) -> Formula:
        """The p_ij at [0, i, j] and the q_ij at [1, i, j] of (7.34), over the distinct eigenvalues of ρ and of σ."""
        both = self._state_pair(other)
        values = both.first.eigenvalues(), both.second.eigenvalues()
        mu, nu = (state.spectrum().projectors() for state in (both.first, both.second))
        shape = (2, len(mu), len(nu))
        table = Tensor(both.field, shape, lambda k: values[k[0]][k[1 + k[0]]] * mu[k[1]].inner(nu[k[2]]))
        return Derived(table).formula(_PAIRED, tuple(both.field.region.domains), numbers(max(shape)))

    def alpha_representation(self, alpha: Any) -> Formula:
        """2 ρ^((1 - α)/2)/(1 - α), and log ρ for α = 1 (7.41)."""
        power = (1 - self._read_alpha(alpha)) / 2
        found = self._state.applied("the α-representation", lambda x: x**power / power if power else sympy.log(x))
        return operator_formula(_REPRESENTATION, found, self._declared())

    def alpha_geometry(self, alpha: Any) -> "InducedGeometry":
        """What the α-divergence induces: the metric (7.42), with ∇^(α) of (7.43) at +1 and ∇^(-α) at -1."""
        return InducedGeometry(self._state, alpha_generator(self._read_alpha(alpha)), self.name)

    def f_geometry(self, f: Any) -> "InducedGeometry":
        """What the f-divergence induces: g^(f), with ∇^(f) at +1 and its dual at -1."""
        return InducedGeometry(self._state, self._generator(f), self.name)

    def denormalized(self, alpha: Any, mass: str | Symbol = "tau") -> "InducedGeometry":
        """The `alpha_geometry` of the positive operators mass · ρ, with the mass as a last coordinate."""
        (tau,) = Scope({"declared": self.region.domains, "mass": {mass: POSITIVE}}).symbols["mass"]
        domains = {symbol: self.region.domains[symbol] for symbol in self.coordinates} | {tau: POSITIVE}
        field = Field(Region(domains).joined(self.region))
        state = State(self._state.rho.map(field, field) * field(tau), (*self.coordinates, tau))
        return InducedGeometry(state, alpha_generator(self._read_alpha(alpha)), self.name)


class InducedGeometry(Quantum):
    """The metric and the connections, which have no torsion, of a quantum f-divergence."""

    def __init__(self, state: State, f: Lambda, name: str) -> None:
        self._adopt(state, Kind.induced_by(f, "f"), name)
        self._f = f

    @remembered
    def _bend(self) -> Lambda:
        """For φ = x f(y/x), its second divided difference in x and its first in y, around a triangle."""
        z = eigenvalue(2)
        return Lambda((X, Y, z), divided(Lambda((X, Y), X * self._f(Y / X)), ((X, Y, z), (z, X))))

    @remembered
    def _skewness(self) -> Derived:
        def connection(index: tuple[int, ...]) -> Element:
            """-∂_i ∂_j ∂'_k D (3.12)."""
            i, j, k = index
            bends = (self._state.total("the connection", self._bend(), edges) for edges in ([i, j, k], [j, i, k]))
            return self._mixture()[index] - self._field.sum(bends)

        skewness = (self._connection(S.Zero) - self._symmetric(3, connection)) * 2
        return Derived(skewness.having(symmetric(0, 1, 2)))

    def divergence(self) -> Formula:
        """The one that it comes from."""
        both = StatePair(self._end("p"), self._end("q"), self._pair().twins)
        return both.divergence(classical.F_DIVERGENCE, self._f, vanishes=False)
