"""Observables, measurements and efficiency: section 7.4 of Amari and Nagaoka."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, combinations_with_replacement, product
from typing import TYPE_CHECKING, Any

import sympy

from symgeom.algebra.complexes import Complex
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Index, Notation
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor, contract
from symgeom.errors import InputError
from symgeom.formula import Formula
from symgeom.geometry.coordinates import put
from symgeom.geometry.decision import Decision, Obstacle, decide
from symgeom.quantum import reading
from symgeom.quantum.bounds import ATTAINED_BOUND, Bounds
from symgeom.quantum.geometry import Geometry
from symgeom.quantum.operators import Operator
from symgeom.quantum.results import operator_formula, stack_formula
from symgeom.quantum.spectrum import Spectrum

if TYPE_CHECKING:
    from symgeom.models.model import Model

_EXPECTATION = Notation("expect", "Expectation", r"\mathrm{E}[A]")
_VARIANCE = Notation("variance", "Variance", r"\mathrm{V}[A]")
_COVARIANCE = Notation("covariance", "Generalised covariance", "W[A, B]")
_COVARIANCE_BOUND = Notation("covariance_bound", "Squared norm of the differential of the mean", r"\|dE[A]\|^2")
_MEASUREMENT = Notation("optimal_measurement", "Optimal measurement", r"\pi", "__")
_FACTOR = Notation("quasiclassical_factor", "Factor between two states", "K", "__")
_OBSERVABLES = Notation("optimal_observables", "Locally unbiased observables of least covariance", "F", "__")


class Estimation(Geometry, Bounds):
    """An observable is a Hermitian matrix, and a measurement a list of positive ones whose sum is the identity.

    In either, a vector ψ stands for |ψ⟩⟨ψ|. Both may hold the constants, but no parameter.
    """

    def _with_sld(self) -> "Estimation":
        raise NotImplementedError

    def _least_covariance(self) -> Tensor:
        return self._with_sld()._inverse()

    @remembered
    def _rld_matrix(self) -> Operator:
        state, entries = self._state, dict[Index, Complex]()
        for i, j in product(range(self.dimension), repeat=2):
            tangent, score = state.tangent(i), state.right_score(j)
            entries[i, j] = Complex(tangent.inner(score), -tangent.times_i().inner(score))
        return Operator(self._field, self.dimension, entries)

    def attainable_bound(self, weight: Any = None) -> Formula:
        """The least tr(QV) of (7.107), for one parameter or for a qubit: (7.108) is the case of two parameters.

        It is (tr √(QG⁻¹))², which a random choice among measurements along the principal axes attains.
        """
        if self.dimension > 1 and self.size > 2:
            raise InputError("the attainable bound is known only for one parameter and for a qubit; see sld_bound")
        ratio = Operator.of(contract("ij,jk->ik", self._weight(weight), self._least_covariance()))
        return self._scalar(ATTAINED_BOUND, Spectrum(ratio).sum_of_roots() ** 2)

    # Observables

    def _fixed(self, operator: Operator) -> Operator:
        moving = {x for part in operator.parts().entries() for x in part.free_symbols}.intersection(self.coordinates)
        if moving:
            raise InputError(f"an observable or a measurement may not depend on the parameter {min(map(str, moving))}")
        return operator

    def _observable(self, given: Any) -> Operator:
        return self._fixed(reading.read_observable(self._field, given, "the observable", self.size))

    def _centred(self, given: Any) -> Operator:
        observable = self._observable(given)
        return observable.shifted(-self._state.rho.inner(observable))

    def expect(self, observable: Any) -> Formula:
        """tr ρA (7.7)."""
        return self._scalar(_EXPECTATION, self._state.rho.inner(self._observable(observable)))

    def variance(self, observable: Any) -> Formula:
        """(7.8)."""
        centred = self._centred(observable)
        return self._scalar(_VARIANCE, self._state.rho.inner(centred @ centred))

    def covariance(self, first: Any, second: Any = None) -> Formula:
        """⟨⟨A - E[A], B - E[B]⟩⟩ in the inner product of this model's kind; B is A by default."""
        (a, b), kind = map(self._centred, (first, first if second is None else second)), self._kind
        if kind.sld is not None:
            return self._scalar(_COVARIANCE, self._state.rho.inner(a @ b) / kind.sld)
        return self._scalar(_COVARIANCE, self._state.total("the covariance", lambda x, y: 1 / kind(x, y), [a, b]))

    def covariance_bound(self, observable: Any) -> Formula:
        """‖dE[A]‖², which the `covariance` of A is never below (7.81)."""
        slope = Tensor.of(self._field, self._state.rho.inner(self._observable(observable))).gradient(self.coordinates)
        return self._from_metric(
            _COVARIANCE_BOUND, contract("i,i->", slope, contract("ij,j->i", self._inverse(), slope))
        )

    # Measurements

    def _classical(self, outcomes: Sequence[Any], effects: Sequence[Operator]) -> "Model":
        from symgeom.models.model import Model

        field = effects[0].field
        rho, domains = self._state.rho.map(field, field), field.region.domains
        chances = {x: rho.inner(self._fixed(effect)) for x, effect in zip(outcomes, effects, strict=True)}
        table = {x: chance.expr for x, chance in chances.items() if not seems_zero(chance)}
        parameters = {symbol: domains[symbol] for symbol in self.coordinates}
        constants = {symbol: domain for symbol, domain in domains.items() if symbol not in parameters}
        variable = next(name for name in ("x", "k", "outcome", "outcome_") if name not in map(str, domains))
        return Model.from_table(table, parameters, constants, field.region.where, self.name, variables=[variable])

    def measured(self, measurement: Any, constants: Symbols | None = None) -> "Model":
        """The classical model tr ρπ_k (7.2) on the outcomes 0, 1, ...; the measurement may bring its own constants."""
        scope = Scope({"own": self.region.domains, "constants": constants}, self.region.where, given=[measurement])
        effects = reading.read_measurement(Field(scope.region), measurement, self.size)
        return self._classical(range(len(effects)), effects)

    def observed(self, observable: Any) -> "Model":
        """The classical model whose outcomes are the eigenvalues of an observable (7.6)."""
        values, projectors = zip(*Spectrum(self._observable(observable)).eigenspaces(), strict=True)
        return self._classical([value.expr for value in values], projectors)

    def optimal_measurement(self, direction: Any = None) -> Formula:
        """At [k], the projectors of the SLD in this direction, which attain its information at the point (7.103)."""
        if direction is None and self.dimension > 1:
            raise InputError("with several parameters, the optimal measurement needs a direction, such as a parameter")
        score = self._along(self._sld, [1] if direction is None else direction)
        return stack_formula(_MEASUREMENT, Spectrum(score).projectors(), self._declared())

    @remembered
    def _optimal(self) -> list[Operator]:
        scores = [self._state.score(self._kind, i) for i in range(self.dimension)]
        rows = zip(self.coordinates, self._inverse().rows(), strict=True)
        return [Operator.combination(row, scores) + self._state.support() * self._field(x) for x, row in rows]

    def optimal_observables(self) -> Formula:
        """At [i], ξ^i + g^ij L_j: locally unbiased at the point, with equality in (7.85)."""
        return stack_formula(_OBSERVABLES, self._optimal(), self._declared())

    # Decisions

    def _seen_from(self, end: str, operator: Operator) -> Operator:
        pair = self._pair()
        return operator.map(lambda part: put(part, getattr(pair, end), pair.field), pair.field)

    def _commute(self, claim: str, commutators: Iterable[tuple[int, int, Operator]]) -> Decision:
        """On the support they must commute, however they are chosen on the kernel."""

        def decided(found: Iterable[tuple[int, int, Operator]]) -> Decision:
            x = self.coordinates
            return decide(claim, ((f"[L_{x[i]}, L_{x[j]}]", value.parts()) for i, j, value in found), sympy.true)

        if (decision := decided(commutators)).status != "refuted" or not self._state.support_turns():
            return decision
        support = self._state.support()
        necessary = decided((i, j, support @ value @ support) for i, j, value in self._commutators())
        doubt = Decision(claim, "undecided", "SLDs that differ on the kernel of the state may commute")
        return necessary if necessary.status == "refuted" else doubt

    def _commutators(self) -> Iterator[tuple[int, int, Operator]]:
        return ((i, j, self._sld(i).commutator(self._sld(j))) for i, j in combinations(range(self.dimension), 2))

    def slds_commute(self) -> Decision:
        """Whether at each point some measurement keeps all the SLD information: proposition (II) of section 7.4."""
        return self._commute("the SLDs commute at each point", self._commutators())

    def is_quasiclassical(self) -> Decision:
        """Whether the SLDs at all points commute (7.97), so that one measurement keeps all the SLD information."""
        p, q = ([self._seen_from(end, self._sld(i)) for i in range(self.dimension)] for end in "pq")
        pairs = combinations_with_replacement(range(self.dimension), 2)
        return self._commute("quasi-classical", ((i, j, p[i].commutator(q[j])) for i, j in pairs))

    def quasiclassical_factor(self) -> Formula:
        """The positive K with ρ_q = K ρ_p K (7.104), by (7.106). The arguments are those of a divergence."""
        if not (decision := self.is_quasiclassical()):
            raise InputError(f"this needs a quasi-classical model, but: {decision!r}")
        pair, generic = self._pair(), [sympy.Rational(3 + i * i, 3 + 4 * i) for i in range(self.dimension)]
        projectors = [self._seen_from("p", part) for part in Spectrum(self._along(self._sld, generic)).projectors()]
        p, q = ([self._seen_from(end, self._state.rho).inner(projector) for projector in projectors] for end in "pq")
        roots = [pair.field.one if seems_zero(a) else pair.field.sqrt(b / a) for a, b in zip(p, q, strict=True)]
        return operator_formula(_FACTOR, Operator.combination(roots, projectors), pair.arguments)

    def is_e_autoparallel(self) -> Decision:
        """Whether the model is autoparallel among all states on its support, for the e-connection of its kind."""
        self._state.need_fixed_support("the e-connection of the surrounding states")
        scores = [self._state.score(self._kind, i) for i in range(self.dimension)]
        g, gamma = self._metric().tensor, self._christoffel(sympy.S.One)

        def normal_part(i: int, j: int) -> Tensor:
            weights: list[Element] = [g[i, j], *(-gamma[k, i, j] for k in range(self.dimension))]
            tangential = Operator.combination(weights, [self._state.support(), *scores])
            return (scores[j].diff(self.coordinates[i]) + tangential).parts()

        pairs = product(range(self.dimension), repeat=2)
        return decide("e-autoparallel", (("the embedding curvature", normal_part(*ij)) for ij in pairs), sympy.true)

    def _drifts(self) -> Iterator[Obstacle]:
        """What keeps the optimal observables from being the same at all points."""
        if not self._state.support_turns():
            for (x, observable), y in product(zip(self.coordinates, self._optimal(), strict=True), self.coordinates):
                yield f"the derivative in {y} of the optimal observable for {x}", observable.diff(y).parts()
            if not any(part.atoms_with(*self.coordinates) for f in self._optimal() for part in f.parts().entries()):
                return  # or else they may still jump, at a kink
        for x, (p, q) in zip(self.coordinates, self._on_two_supports(), strict=True):
            first, second = (self._seen_from(end, self._state.support()) for end in "pq")
            yield f"the change of the optimal observable for {x}", (p @ second - first @ q).parts()

    def _on_two_supports(self) -> list[tuple[Operator, Operator]]:
        """P F at p and F P at q, for the projector P on the support: all of F that the state determines."""
        parts = [observable @ self._state.support() for observable in self._optimal()]
        return [(self._seen_from("p", part.adjoint()), self._seen_from("q", part)) for part in parts]

    def _clashes(self) -> Iterator[Obstacle]:
        """The commutators of the optimal observables, once those are constant."""
        turns = self._state.support_turns()
        sides = self._on_two_supports() if turns else [(observable, observable) for observable in self._optimal()]
        for (x, a), (y, b) in combinations(zip(self.coordinates, sides, strict=True), 2):
            yield f"the commutator of the observables for {x} and {y}", (a[0] @ b[1] - b[0] @ a[1]).parts()

    def _efficient(self, claim: str, *obstacles: Iterator[Obstacle]) -> Decision:
        found = decide(claim, (obstacle for group in obstacles for obstacle in group), sympy.true)
        has_value = found.status == "proved" and not self._state.support_turns()
        return replace(found, value=self.optimal_observables()) if has_value else found

    def has_efficient_observables(self) -> Decision:
        """Theorem 7.4: whether unbiased observables, the `value`, have the covariance g⁻¹ of this kind everywhere."""
        return self._efficient("efficient observables exist", self._drifts())

    def has_efficient_estimator(self) -> Decision:
        """Theorem 7.6: whether those of the SLD also commute, so that one measurement attains (7.92) everywhere."""
        model = self._with_sld()
        return model._efficient("an efficient estimator exists", model._drifts(), model._clashes())
