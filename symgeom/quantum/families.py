"""Named families of quantum states."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import sympy
from sympy import Expr, Lambda, S, Symbol

from symgeom.algebra.domains import REALS, UNIT, Domain, Interval, Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.linear import rank
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Notation
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.spectral import LogTrace
from symgeom.algebra.spectral.differences import eigenvalue
from symgeom.algebra.tensors import Tensor, contract
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry.notation import RIEMANN
from symgeom.progress import tracked
from symgeom.quantum import reading
from symgeom.quantum.kinds import Kind
from symgeom.quantum.model import QuantumModel
from symgeom.quantum.operators import Operator
from symgeom.quantum.spectrum import Spectrum
from symgeom.quantum.states import GibbsState, State, exponent_spaces
from symgeom.quantum.sums import Sums

_POTENTIAL = Notation("potential", "Potential", r"\psi")
_DUAL_POTENTIAL = Notation("dual_potential", "Dual potential", r"\varphi")
_DUAL_COORDINATES = Notation("dual_coordinates", "Expectation coordinates", r"\eta", "_")


@tracked
def Qubit(kind: str = "sld", **options: Any) -> QuantumModel:
    """All mixed states (I + x σx + y σy + z σz)/2, in the Bloch ball."""
    rho = [["(1 + z)/2", "(x - i y)/2"], ["(x + i y)/2", "(1 - z)/2"]]
    return QuantumModel(rho, dict.fromkeys("xyz", "(-1, 1)"), kind, None, "x^2 + y^2 + z^2 < 1", "Qubit", **options)


def StateSpace(size: int, kind: str = "sld", **options: Any) -> QuantumModel:
    """All states of full rank: p_1, p_2, ... and what is left of 1 on the diagonal, and x_ij - i y_ij above it."""
    if not (isinstance(size, int) and 2 <= size <= 3):
        raise InputError(f"the space of all states has size 2 or 3, not {size}; for more, write the matrix")
    p = sympy.symbols(f"p_1:{size}")
    rho, domains = sympy.diag(*p, 1 - sum(p)), {x: Interval(S.Zero, 1 - sum(p[:k], S.Zero)) for k, x in enumerate(p)}
    for i, j in combinations(range(size), 2):
        x, y = sympy.symbols(f"x_{i + 1}{j + 1} y_{i + 1}{j + 1}")
        rho[i, j], rho[j, i] = x - sympy.I * y, x + sympy.I * y
        reach = sympy.sqrt(rho[i, i] * rho[j, j])
        domains |= dict.fromkeys((x, y), Interval(-reach, reach))
    return QuantumModel(rho, domains, kind, name=f"States of size {size}", **options)


class _NaturalFamily(QuantumModel):
    """In the coordinates theta_1, theta_2, ..., one for each observable F_i."""

    def _observables(self, observables: Any, other: Any, constants: Symbols | None) -> tuple[Symbol, ...]:
        shared = Scope({"constants": constants}, given=[observables, other]).region
        given = reading.read_list(Field(shared), observables, "the observable")
        theta = sympy.symbols(f"theta_1:{len(given) + 1}")
        field = Field(Scope({"theta": dict.fromkeys(theta, REALS), "constants": shared.domains}).region)
        self._statistics = [observable.map(field, field) for observable in given]
        basis = [Operator.identity(field, given[0].size), *self._statistics]
        if rank([[a.inner(b) for b in basis] for a in basis]) < len(basis):
            raise InputError("the observables and the identity must be linearly independent")
        return theta

    def _potential(self) -> Element:
        raise NotImplementedError

    @remembered
    def _means(self) -> Tensor:
        return Tensor.of(self._field, self._potential()).gradient(self.coordinates)

    def _is_natural(self) -> bool:
        """Whether θ is affine for the e-connection of this kind, so that the metric is the Hessian of ψ."""
        raise NotImplementedError

    @remembered
    def _metric(self) -> Derived:
        """Implicit sums are kept centred, as their cancellation in a cold state could not be mended."""
        if not self._is_natural() or self._potential().expr.has(LogTrace):
            return super()._metric()
        return Derived(self._symmetric(2, lambda ij: self._means()[ij[:1]].diff(self.coordinates[ij[1]])))

    @remembered
    def _mixture(self) -> Tensor:
        rates = contract("jki->ijk", self._metric().tensor.gradient(self.coordinates))
        return self._symmetric(3, rates.__getitem__) if self._is_natural() else super()._mixture()

    @remembered
    def _primal(self) -> Derived:
        return Derived(self._symmetric(3, lambda _: self._field.zero)) if self._is_natural() else super()._primal()

    @remembered
    def _riemann(self, alpha: Expr) -> Tensor:
        """That of a Hessian metric needs no fourth derivative of ψ."""
        if not self._is_natural():
            return super()._riemann(alpha)
        half = contract("ljm,mik->lkij", self._christoffel(S.Zero), self._christoffel(S.Zero))
        if alpha in (1, -1):
            return Tensor(self._field, half.shape, lambda _: self._field.zero)
        return ((half - contract("lkji->lkij", half)) * (1 - alpha**2)).having(RIEMANN.symmetries)

    def potential(self) -> Formula:
        """ψ(θ)."""
        return self._scalar(_POTENTIAL, self._potential())

    def dual_coordinates(self) -> Formula:
        """η_i = tr ρF_i, which is ∂_i ψ."""
        return self._formula(_DUAL_COORDINATES, Derived(self._means()))

    def dual_potential(self) -> Formula:
        """θ·η - ψ, as a function of θ (7.46)."""
        pairs = zip(map(self._field, self.coordinates), self._means().entries(), strict=True)
        return self._scalar(_DUAL_POTENTIAL, self._field.dot(pairs) - self._potential())


class ExponentialFamily(_NaturalFamily):
    """ρ = exp(C + Σ θ_i F_i - ψ) (7.45), which is dually flat for the Bogoliubov kind. C is the `carrier`."""

    _state: GibbsState

    def __init__(
        self,
        observables: Sequence[Any],
        carrier: Any = None,
        kind: str = "bkm",
        constants: Symbols | None = None,
        name: str = "",
        **options: Any,
    ) -> None:
        theta = self._observables(observables, carrier, constants)
        exponent = Operator.combination(theta, self._statistics)
        if carrier is not None:
            field = exponent.field
            fixed = reading.read_observable(Field(field.region.without(theta)), carrier, "the carrier", exponent.size)
            exponent += fixed.map(field, field)
        self._start(GibbsState(exponent, theta), kind, options, name)

    def _potential(self) -> Element:
        return self._state.potential()

    def _is_natural(self) -> bool:
        return self._kind.bkm == 1


class QuasiClassicalFamily(_NaturalFamily):
    """ρ = K P K with K = exp((Σ θ_i F_i - ψ)/2) (7.98), for commuting F_i and a state P, by default I/size.

    For a P of full rank it is dually flat for the SLD, and its expectation coordinates have an efficient estimator.
    """

    def __init__(
        self,
        observables: Sequence[Any],
        state: Any = None,
        kind: str = "sld",
        constants: Symbols | None = None,
        name: str = "",
        **options: Any,
    ) -> None:
        theta = self._observables(observables, state, constants)
        if not all(a.commutator(b).seems_zero() for a, b in combinations(self._statistics, 2)):
            raise InputError("the observables of a quasi-classical family must commute")
        field, x = self._statistics[0].field, eigenvalue(0, False)
        rho = _origin(field, theta, state, self._statistics[0].size)
        for symbol, observable in zip(theta, self._statistics, strict=True):
            spaces = exponent_spaces(Spectrum(observable))
            half = Sums(field, Lambda(x, sympy.exp(symbol * x / 2)), [spaces]).operator([])
            assert half is not None
            rho = half @ rho @ half
        self._partition = rho.trace()
        self._start(State(rho * (1 / self._partition), theta), kind, options, name)

    def _potential(self) -> Element:
        return self._field.log(self._partition)

    def _is_natural(self) -> bool:
        return self._kind.sld == 1 and not self._state.support_turns()

    @staticmethod
    def from_measurement(
        measurement: Any, state: Any = None, kind: str = "sld", name: str = "", **options: Any
    ) -> QuantumModel:
        """All KPK for which a simple measurement keeps the SLD information (7.105); without P, all states (7.16).

        The coordinates p_1, p_2, ... are the probabilities of the outcomes but the last (7.106).
        """
        given = reading.read_measurement(Field(Region()), measurement)
        if not all((effect @ effect - effect).seems_zero() and effect for effect in given):
            raise InputError("the operators of a simple measurement must be projectors, and not 0")
        p = sympy.symbols(f"p_1:{len(given)}")
        domains: dict[Symbol, Domain] = dict.fromkeys(p, UNIT)
        field = Field(Region(domains, (sum(p) < 1,) if len(p) > 1 else ()))
        origin, projectors = _origin(field, p, state, given[0].size), [effect.map(field, field) for effect in given]
        if not all(chances := [origin.inner(projector) for projector in projectors]):
            raise InputError("each outcome of the measurement must be possible in the state")
        roots = (field.sqrt(field(S(new)) / old) for new, old in zip((*p, 1 - sum(p)), chances, strict=True))
        factor = Operator.combination(roots, projectors)
        return QuantumModel._of(State(factor @ origin @ factor, p), Kind.read(kind, options, Region()), name)


def _origin(field: Field, coordinates: Sequence[Symbol], state: Any, size: int) -> Operator:
    if state is None:
        return Operator.identity(field, size) * (S.One / size)
    return reading.read_state(field.region.without(coordinates), state, size).map(field, field)
