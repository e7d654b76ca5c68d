"""A density operator as a function of coordinates, and the operator calculus on it."""

from collections.abc import Callable, Mapping, Sequence

import sympy
from sympy import Expr, Lambda, Symbol

from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.memory import Immutable, remembered
from symgeom.algebra.spectral import LogTrace
from symgeom.algebra.spectral.differences import eigenvalue
from symgeom.errors import NotRegularError
from symgeom.geometry.coordinates import put
from symgeom.quantum.kinds import Kind
from symgeom.quantum.operators import Operator
from symgeom.quantum.spectrum import Eigenspace, Spectrum, spectrum_of
from symgeom.quantum.sums import Sums

Function = Callable[..., Expr]  # of eigenvalues of ρ
_MOVING = "the state has no full rank, and its support turns"


class State(Immutable):
    """ρ = s(M) for a Hermitian M, the generator. Here s is the identity."""

    def __init__(self, generator: Operator, coordinates: tuple[Symbol, ...]) -> None:
        self._generator, self.coordinates = generator, coordinates
        self.field, self.size = generator.field, generator.size
        self.constant_region = self.field.region.without(coordinates)

    def moved(self, values: Mapping[Symbol, Expr], coordinates: tuple[Symbol, ...], field: Field) -> "State":
        """With these values put in."""
        return type(self)(self._generator.map(lambda part: put(part, values, field), field), coordinates)

    @property
    def rho(self) -> Operator:
        return self._generator

    def spectrum(self) -> Spectrum:
        return spectrum_of(self._generator)

    def kernel(self) -> Operator:
        return self.spectrum().kernel()

    def support(self) -> Operator:
        return (self.kernel() * -1).shifted(self.field.one)

    def rank(self) -> int:
        return self.spectrum().rank()

    def inverse(self) -> Operator:
        """On the support."""
        return self.spectrum().inverse()

    @remembered
    def tangent(self, i: int) -> Operator:
        """∂_i ρ."""
        return self.rho.diff(self.coordinates[i])

    @remembered
    def support_turns(self) -> bool:
        kernel = self.kernel()
        return bool(kernel) and not all((kernel @ self.tangent(i)).seems_zero() for i in range(len(self.coordinates)))

    def need_fixed_support(self, subject: str) -> None:
        if self.support_turns():
            raise NotRegularError(f"{subject} does not exist: {_MOVING}")

    # Functions of the eigenvalues

    def variable(self, position: int) -> Symbol:
        """For an eigenvalue of M."""
        return eigenvalue(position)

    def shape(self, x: Expr) -> Expr:
        """s."""
        return x

    def _slope(self, x: Expr, y: Expr) -> Expr:
        """The divided difference of s, which takes ∂M to ∂ρ between two eigenspaces."""
        return (self.shape(x) - self.shape(y)) / (x - y)

    def velocity(self, i: int) -> Operator:
        """∂_i M."""
        return self.tangent(i)

    @remembered
    def eigenspaces(self) -> list[Eigenspace]:
        """Of M."""
        spectrum, kernel = self.spectrum(), self.kernel()
        if spectrum.is_explicit:
            return spectrum.eigenspaces()
        rest = Eigenspace(self._generator + kernel, self.support())  # rounding would blur an eigenvalue 0
        return [rest, Eigenspace(self.field.zero, kernel)] if kernel else [rest]

    def eigenvalues(self) -> list[Element]:
        """Of ρ, in the order of the eigenspaces of the `spectrum`."""
        return [self.field(space.value) for space in self.spectrum().eigenspaces()]

    @remembered
    def sums(self, function: Function, tangents: tuple[bool, ...]) -> Sums:
        """Where `tangents` is true, the operator after that projector is given as ∂M and stands for ∂ρ."""
        x = tuple(map(self.variable, range(n := len(tangents))))
        slopes = (self._slope(x[k], x[(k + 1) % n]) for k in range(n) if tangents[k])
        return Sums(self.field, Lambda(x, function(*map(self.shape, x)) * sympy.Mul(*slopes)), [self.eigenspaces()] * n)

    def total(self, subject: str, function: Function, edges: Sequence[Operator | int]) -> Element:
        """Re Σ f(λ_1, ..., λ_n) tr(P_1 A_1 ... P_n A_n), where a number i stands for ∂_i ρ."""
        sums = self.sums(function, tuple(isinstance(edge, int) for edge in edges))
        value, unbounded = sums([self.velocity(edge) if isinstance(edge, int) else edge for edge in edges])
        if not seems_zero(unbounded):
            raise NotRegularError(f"{subject} is infinite: {_MOVING}")
        return value

    def applied(self, subject: str, function: Function, *tangents: int) -> Operator:
        """f(ρ), or with a coordinate Σ f(λ, μ) P_λ ∂ρ P_μ."""
        sums = self.sums(function, (*(True for _ in tangents), False))
        if (found := sums.operator(list(map(self.velocity, tangents)))) is None:
            raise NotRegularError(f"{subject} is infinite: {_MOVING if tangents else 'the state has no full rank'}")
        return found

    # The e-representation

    def _is_rational(self, kind: Kind) -> bool:
        """Whether linear algebra does, with no eigenvalues."""
        return kind.sld is not None or kind.rld is not None

    @remembered
    def score(self, kind: Kind, i: int) -> Operator:
        """L_i of (7.57)."""
        if not self._is_rational(kind):
            return self.applied(f"the logarithmic derivative of kind {kind.name!r}", kind, i)
        if kind.sld is not None:
            return self.spectrum().lyapunov(self.tangent(i)) * (2 * kind.sld)
        right = self.right_score(i)
        return (right + right.adjoint()) * (sympy.S.Half * kind.rld)

    @remembered
    def right_score(self, i: int) -> Operator:
        self.need_fixed_support("the right logarithmic derivative")
        return self.inverse() @ self.tangent(i)

    def pairing(self, kind: Kind, first: Operator | int, i: int) -> Element:
        """tr(A L_i), where a number j stands for ∂_j ρ."""
        if not self._is_rational(kind):
            return self.total(f"the metric of kind {kind.name!r}", kind, [first, i])
        return (self.tangent(first) if isinstance(first, int) else first).inner(self.score(kind, i))


class GibbsState(State):
    """ρ = exp(M), with M = K - ψ for the given K. Eigenvalues come from K, however small those of ρ are."""

    @remembered
    def _spaces(self) -> list[Eigenspace]:
        return exponent_spaces(self.spectrum())

    @remembered
    def potential(self) -> Element:
        """ψ = log tr exp K."""
        field = self.field
        if not self.spectrum().is_explicit:
            return field(LogTrace.of(self._generator.packed()))
        x, one = self.variable(0), Operator.identity(field, self.size)
        return field.log(Sums(field, Lambda(x, sympy.exp(x)), [self._spaces()])([one]).value)

    @property
    @remembered
    def rho(self) -> Operator:
        return self.applied("the state", lambda x: x)

    def kernel(self) -> Operator:
        return self._generator * 0

    def rank(self) -> int:
        return self.size

    @remembered
    def inverse(self) -> Operator:
        return self.applied("the inverse", lambda x: 1 / x)

    def variable(self, position: int) -> Symbol:
        return eigenvalue(position, False)

    def shape(self, x: Expr) -> Expr:
        return sympy.exp(x)

    @remembered
    def velocity(self, i: int) -> Operator:
        return self._generator.diff(x := self.coordinates[i]).shifted(-self.potential().diff(x))

    @remembered
    def eigenspaces(self) -> list[Eigenspace]:
        psi = self.potential()
        return [Eigenspace(m.shifted(-psi) if isinstance(m, Operator) else m - psi, p) for m, p in self._spaces()]

    def eigenvalues(self) -> list[Element]:
        return [self.field.exp(value - self.potential()) for value in super().eigenvalues()]

    def _is_rational(self, kind: Kind) -> bool:
        return False


def exponent_spaces(spectrum: Spectrum) -> list[Eigenspace]:
    """For a function that is regular at 0."""
    operator = spectrum.operator
    whole = Eigenspace(operator, Operator.identity(operator.field, operator.size))
    return spectrum.eigenspaces() if spectrum.is_explicit else [whole]
