"""The dual structure of a generalised covariance: section 7.3 of Amari and Nagaoka."""

from collections.abc import Callable, Mapping
from typing import Any

from sympy import And, Basic, Expr, Ne, Symbol

from symgeom.algebra.fractions import Element
from symgeom.algebra.linear import row_reduce
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Notation
from symgeom.algebra.scope import Scope
from symgeom.algebra.surds import rationalised
from symgeom.algebra.tensors import Tensor, contract, symmetric
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry.coordinates import carried
from symgeom.geometry.entries import read_array
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.geometry.notation import numbers
from symgeom.geometry.related import Riemannian
from symgeom.geometry.sources import Connected
from symgeom.quantum.kinds import SLD, Kind
from symgeom.quantum.operators import Operator
from symgeom.quantum.results import operator_formula, stack_formula
from symgeom.quantum.states import State

_STATE = Notation("state", "Density matrix", r"\rho", "__")
_EIGENVALUES = Notation("eigenvalues", "Distinct eigenvalues", r"\lambda", "_")
_MIXTURE = Notation("m_representation", "Derivative of the state", r"(\partial \rho)", "__")
_EXPONENTIAL = Notation("e_representation", "Logarithmic derivative", "L", "__")
_SLD = Notation("sld", "Symmetric logarithmic derivative", "L", "__")
_RLD = Notation("rld", "Right logarithmic derivative", r"\tilde{L}", "__")
_COMMUTING = Notation("commuting_part", "Part of the tangent that commutes with the state", "C", "__")
_UNITARY = Notation("unitary_part", "Part of the tangent along the unitary orbit", "U", "__")
_TRANSPORT = Notation("transport", "Parallel transport from p to q", r"\Pi", "^_")


class Radical(StatisticalManifold):
    """A manifold whose metric may hold the square roots that eigenvalues bring."""

    @remembered
    def _inverse(self) -> Tensor:
        return super()._inverse().map(rationalised)

    def riemannian(self) -> StatisticalManifold:
        """The same metric with its Levi-Civita connection for every α."""
        return _LeviCivita(self)


class _LeviCivita(Riemannian, Radical):
    pass


class Quantum(Radical):
    """States with the metric (7.65) of one kind."""

    def _adopt(self, state: State, kind: Kind, name: str) -> None:
        self._place(state.coordinates, tuple(state.constant_region.domains), state.field, name)
        self._state, self._kind = state, kind

    @remembered
    def _metric(self) -> Derived:
        return Derived(self._symmetric(2, lambda ij: self._state.pairing(self._kind, *ij)))

    @remembered
    def _mixture(self) -> Tensor:
        """The m-connection (7.67)."""
        state, n = self._state, self.dimension
        bends = {(i, j): state.tangent(i).diff(self.coordinates[j]) for j in range(n) for i in range(j + 1)}
        return Tensor(
            self._field, (n,) * 3, lambda i: state.pairing(self._kind, bends[i[0], i[1]], i[2]), symmetric(0, 1)
        )

    @remembered
    def _end(self, end: str) -> State:
        """The state at "p" or at "q"."""
        names = getattr(self._pair(), end)
        return self._state.moved(names, tuple(names.values()), self._pair().field)


class Geometry(Connected, Quantum):
    """α = +1 is the e-connection (7.66), and α = -1 the m-connection (7.67).

    A method that takes a `direction` gives one operator for a coordinate's name or for the components of a vector,
    and without one the operator of coordinate i at [i].
    """

    def _adopt(self, state: State, kind: Kind, name: str) -> None:
        if not state.coordinates:
            raise InputError("a quantum model needs at least one parameter")
        super()._adopt(state, kind, name)
        self._check_constant(kind.weight, kind.name)
        if kind.name == "fubini-study" and self.rank != 1:
            raise InputError("the Fubini-Study metric needs a pure state; kind='bures' extends it to mixed ones")

    def _check_constant(self, given: Basic, name: str) -> None:
        if clashes := {x.name for x in given.free_symbols if not x.is_Dummy} & {x.name for x in self.coordinates}:
            raise InputError(f"{name} may not depend on the parameter {min(clashes)}")

    @property
    def parameters(self) -> tuple[Symbol, ...]:
        return self.coordinates

    @property
    def kind(self) -> str:
        return self._kind.name

    @property
    def size(self) -> int:
        """The dimension of the Hilbert space."""
        return self._state.size

    @property
    def rank(self) -> int:
        """At a generic point."""
        return self._state.rank()

    @remembered
    def _primal(self) -> Derived:
        rates = contract("jki->ijk", self._metric().tensor.gradient(self.coordinates))
        return Derived(rates - contract("ikj->ijk", self._mixture()))

    @remembered
    def _parts(self) -> tuple[Tensor, Tensor | None]:
        if self._kind.bkm is None:
            return super()._parts()
        return (self._mixture() - self._primal().tensor).having(symmetric(0, 1, 2)), None  # by Theorem 7.1

    @remembered
    def _connection(self, alpha: Expr) -> Tensor:
        """From its two ends: by way of the Levi-Civita connection, implicit terms would not be seen to cancel."""
        share, e, m = self._field((1 + alpha) / 2), self._primal().tensor, self._mixture()
        ends = [(weight, end) for weight, end in ((share, e), (1 - share, m)) if weight]
        found = Tensor(self._field, e.shape, lambda index: self._field.dot((w, end[index]) for w, end in ends))
        return found if self._contorsion() else found.having(symmetric(0, 1))

    def _hints(self) -> list[Expr]:
        return [part.expr for part in self._state.rho.parts().entries() if part.atoms_with(*self.coordinates)]

    # Operators

    def _scalar(self, kind: Notation, value: Element) -> Formula:
        return self._formula(kind, Derived(Tensor.of(value.field, value)))

    def _steps(self, direction: Any) -> list[Element]:
        scope = Scope.of(self.region)
        if isinstance(direction, str | Symbol):
            direction = {direction: 1}
        if isinstance(direction, Mapping):
            steps = {scope.expression(name): step for name, step in direction.items()}
            if strangers := [name for name in steps if name not in self.coordinates]:
                raise InputError(f"{strangers[0]} is not a parameter; they are {', '.join(map(str, self.coordinates))}")
            direction = [steps.get(symbol, 0) for symbol in self.coordinates]
        return read_array(scope, self._field, direction, "direction", (self.dimension,), free=True).entries()

    def _along(self, operator: Callable[[int], Operator], direction: Any) -> Operator:
        steps = self._steps(direction)
        nothing = self._state.rho * 0
        return Operator.combination(steps, [operator(i) if step else nothing for i, step in enumerate(steps)])

    def _tangential(self, kind: Notation, operator: Callable[[int], Operator], direction: Any) -> Formula:
        if direction is None:
            return stack_formula(kind, list(map(operator, range(self.dimension))), self._declared())
        return operator_formula(kind, self._along(operator, direction), self._declared())

    def state(self) -> Formula:
        """ρ."""
        return operator_formula(_STATE, self._state.rho, self._declared())

    def eigenvalues(self) -> Formula:
        """Those of ρ that are distinct at a generic point."""
        values = Tensor.of(self._field, self._state.eigenvalues())
        return Derived(values).formula(_EIGENVALUES, self._declared(), numbers(*values.shape))

    def m_representation(self, direction: Any = None) -> Formula:
        """∂ρ (7.56)."""
        return self._tangential(_MIXTURE, self._state.tangent, direction)

    def e_representation(self, direction: Any = None) -> Formula:
        """The L of this model's kind (7.57); for the Bogoliubov kind it is ∂ log ρ."""
        return self._tangential(_EXPONENTIAL, lambda i: self._state.score(self._kind, i), direction)

    def _sld(self, i: int) -> Operator:
        return self._state.score(SLD, i)

    def sld(self, direction: Any = None) -> Formula:
        """The L with ∂ρ = (ρL + Lρ)/2 (7.59). From the kernel of ρ to the kernel it is free, and taken to be 0."""
        return self._tangential(_SLD, self._sld, direction)

    def rld(self, direction: Any = None) -> Formula:
        """The L with ∂ρ = ρL."""
        return self._tangential(_RLD, self._state.right_score, direction)

    @remembered
    def _commuting(self, i: int) -> Operator:
        """The eigenvalues move and the eigenspaces do not, so it is the polynomial in ρ that is nearest to ∂ρ."""
        rho, powers = self._state.rho, [Operator.identity(self._field, self.size)]
        while len(powers) < self._state.spectrum().degree():
            powers.append(powers[-1] @ rho)
        echelon = row_reduce([[a.inner(b) for b in (*powers, self._state.tangent(i))] for a in powers], len(powers))
        return Operator.combination((row[-1] for row in echelon.rows), [powers[k] for k in echelon.pivots])

    def _part(self, kind: Notation, operator: Callable[[int], Operator], direction: Any) -> Formula:
        """Where eigenvalues meet in a cone, the limit depends on the approach."""
        found = self._tangential(kind, operator, direction)
        parts = (part for i in range(self.dimension) for part in self._commuting(i).parts().entries())
        gaps = {prime.expr for part in parts for prime, _ in part.denominator}
        apart = And(*(Ne(gap, 0) for gap in gaps if len(gap.free_symbols) > 1))
        return found._revised(conditions=apart)

    def commuting_part(self, direction: Any = None) -> Formula:
        """The part of ∂ρ that changes the eigenvalues (7.20)."""
        return self._part(_COMMUTING, self._commuting, direction)

    def unitary_part(self, direction: Any = None) -> Formula:
        """The rest of ∂ρ, which is a commutator with ρ (7.18)."""
        return self._part(_UNITARY, lambda i: self._state.tangent(i) - self._commuting(i), direction)

    def transport(self, alpha: Any = 1) -> Formula:
        """At [j, i], component j at q of ∂_i at p after e-transport (7.73), or for α = -1 m-transport (7.68).

        Where the model is not autoparallel, the result is projected on it.
        """
        if (value := self._read_alpha(alpha)) not in (1, -1):
            raise InputError(f"transport is independent of the path only for alpha = 1 and -1, not {value}")
        pair, (scored, other) = self._pair(), map(self._end, "pq" if value == 1 else "qp")
        pairing = Tensor(
            pair.field, (self.dimension,) * 2, lambda k: scored.pairing(self._kind, other.tangent(k[1]), k[0])
        )
        inverse = carried(self._inverse(), pair.q, pair.field)
        found = contract("jk,ik->ji" if value == 1 else "jk,ki->ji", inverse, pairing)
        return Derived(found).formula(_TRANSPORT, pair.arguments, self.coordinates, alpha=value)
