"""A quantum statistical model: a manifold whose geometry comes from a density matrix."""

from itertools import combinations
from typing import Any

from sympy import S, Symbol

from symgeom.algebra.field import Field
from symgeom.algebra.memory import remembered
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor
from symgeom.deadlines import reads
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry.coordinates import Embedding
from symgeom.geometry.immersions import PRE_DIVERGENCE, AffineDistribution
from symgeom.quantum import reading
from symgeom.quantum.divergences import Divergences
from symgeom.quantum.estimation import Estimation
from symgeom.quantum.kinds import Kind
from symgeom.quantum.operators import Operator
from symgeom.quantum.states import GibbsState, State


class QuantumModel(Divergences, Estimation):
    """A family of density matrices, or of unit vectors, with the metric and the e- and m-connections of one `kind`.

    The kinds are "sld", "rld", "bkm", "wigner-yanase", "bures" and "fubini-study"; and "alpha", "f", "mean" and
    "measure", each with a keyword of the same name.

    >>> spin = QuantumModel(["cos(t/2)", "exp(i phi) sin(t/2)"], {"t": "(0, pi)", "phi": "(0, 2 pi)"})
    >>> spin.metric().expr.tolist()
    [[1, 0], [0, sin(t)**2]]
    """

    _definition, _own_results = "state", ("eigenvalues", "sld", "entropy", "relative_entropy")
    _has_likelihood = False

    @reads
    def __init__(
        self,
        state: Any,
        parameters: Symbols,
        kind: str = "sld",
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
        **options: Any,
    ) -> None:
        scope = Scope({"parameters": parameters, "constants": constants}, where, given=[state])
        rho = reading.read_state(scope.region, state)
        self._start(State(rho, scope.symbols["parameters"]), kind, options, name)

    def _start(self, state: State, kind: str, options: dict[str, Any], name: str) -> None:
        self._adopt(state, Kind.read(kind, options, state.constant_region), name)

    @staticmethod
    def _of(state: State, kind: Kind, name: str) -> "QuantumModel":
        model = QuantumModel.__new__(QuantumModel)
        model._adopt(state, kind, name)
        return model

    @staticmethod
    @reads
    def from_hamiltonian(
        hamiltonian: Any,
        parameters: Symbols,
        kind: str = "sld",
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
        **options: Any,
    ) -> "QuantumModel":
        """The Gibbs states exp(-H)/tr exp(-H); an inverse temperature is a factor of H."""
        scope = Scope({"parameters": parameters, "constants": constants}, where, given=[hamiltonian])
        energy = reading.read_observable(Field(scope.region), hamiltonian, "the Hamiltonian")
        state = GibbsState(energy * -1, scope.symbols["parameters"])
        return QuantumModel._of(state, Kind.read(kind, options, state.constant_region), name)

    def with_kind(self, kind: str, **options: Any) -> "QuantumModel":
        """The same states with another metric."""
        return self._of(self._state, Kind.read(kind, options, self._state.constant_region), self.name)

    @remembered
    def _with_sld(self) -> "QuantumModel":
        return self if self.kind == "sld" else self.with_kind("sld")

    def _restricted(self, embedding: Embedding) -> "QuantumModel":
        try:
            state = self._state.moved(embedding.values, embedding.coordinates, Field(embedding.region))
        except ZeroDivisionError:
            raise InputError("the state is not finite at the given values of the parameters") from None
        return self._of(state, self._kind.at(embedding.values), self.name)

    def fixed(self, /, *names: str | Symbol, **values: Any) -> "QuantumModel":
        """With the named parameters made constants, and with values put in for parameters or constants."""
        return self._restricted(Embedding.fixing(self.coordinates, self.region, names, values))

    def transformed(self, kraus: Any, constants: Symbols | None = None) -> "QuantumModel":
        """The states Σ K ρ K* after a channel, from its Kraus matrices, which may bring their own constants."""
        scope = Scope({"own": self.region.domains, "constants": constants}, self.region.where, given=[kraus])
        field = Field(scope.region)
        factors = reading.read_channel(field, kraus, self.size)
        rho = self._state.rho.map(field, field)
        image = Operator.sum([k @ rho @ k.adjoint() for k in factors])
        return self._of(State(image, self.coordinates), self._kind, self.name)

    def pre_divergence(self) -> Formula:
        """Matsuzoe's ρ(∂_i, q) = -tr(σ L_i) at [i], with L_i at p and the state σ at q."""
        pair, first, second = self._pair(), self._end("p"), self._end("q")
        values = Tensor(pair.field, (self.dimension,), lambda i: -first.pairing(self._kind, second.rho, i[0]))
        return Derived(values).formula(PRE_DIVERGENCE, pair.arguments, self.coordinates)

    def affine_distribution(self) -> AffineDistribution:
        """Matsuzoe's ω_i = L_i and ξ = -I, for a model of all states of its size.

        A Hermitian matrix is the vector of its diagonal, then the real and the imaginary part of each entry above it.
        """
        if self.dimension != self.size**2 - 1:
            raise InputError(
                f"the affine distribution needs all {self.size**2 - 1} parameters of the states of this size"
            )
        upper = list(combinations(range(self.size), 2))

        def vector(a: Operator) -> list[Any]:
            above = (part for index in upper for part in (a[index].real, a[index].imag))
            return [part.expr for part in (*(a[i, i].real for i in range(self.size)), *above)]

        form = [vector(self._state.score(self._kind, i)) for i in range(self.dimension)]
        coordinates, constants = (
            {x: self.region.domains[x] for x in part} for part in (self.coordinates, self.constants)
        )
        transversal = vector(Operator.identity(self._field, self.size) * S.NegativeOne)
        return AffineDistribution(
            form, transversal, coordinates, constants=constants, where=self.region.where, name=self.name
        )
