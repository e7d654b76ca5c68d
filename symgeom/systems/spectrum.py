"""A spectrum, and means over the frequency: in closed form and checked, or else as integrals."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations_with_replacement
from typing import NamedTuple

import sympy
from sympy import Expr, Mul, S, Symbol, cos, pi
from sympy.functions.elementary.trigonometric import TrigonometricFunction
from sympy.logic.boolalg import Boolean

from symgeom.algebra.calculus import derivative, logarithm
from symgeom.algebra.derivation import FOR_QUADRATURE, Derivation, by
from symgeom.algebra.domains import Interval, Region
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.fractions import Element
from symgeom.algebra.nodes import expectation_node
from symgeom.algebra.surds import rationalised
from symgeom.algebra.tensors import Tensor, symmetric
from symgeom.errors import NotRegularError
from symgeom.expectation.jumps import moving_jump
from symgeom.expectation.law import Law, recorded
from symgeom.expectation.terms import NotStandard
from symgeom.formula import Derived
from symgeom.models.scalar import Scalar
from symgeom.systems import circle, fourier
from symgeom.systems.factorisation import Factorisation, factorised
from symgeom.systems.harmonics import modulus

BAND = Interval(S.Zero, pi)
RESIDUES = "residues on the unit circle"
_MOMENTS = {2: "Fisher metric", 3: "skewness"}


class Means(NamedTuple):
    values: list[Element]
    derivation: Derivation
    conditions: Boolean = sympy.true


@dataclass(frozen=True, eq=False)
class Spectrum:
    """An even function of the frequency, so that a mean over the circle is one over (0, π)."""

    typed: Expr
    frequency: Symbol
    region: Region  # of the other symbols

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def field(self) -> Field:
        return Field(self.region)

    @cached_property
    def real(self) -> Expr:
        return modulus(self.typed)

    @cached_property
    def factors(self) -> Factorisation:
        return factorised(self.typed, self.frequency, self.field)

    @cached_property
    def _uniform(self) -> Law:
        return Law(1 / pi, (self.frequency,), (), self.region.extended({self.frequency: BAND}))

    def over(self, other: "Spectrum", names: Sequence[Mapping[Symbol, Symbol]], region: Region) -> "Spectrum":
        """The ratio, with new names for the symbols of each."""
        frequency = sympy.Dummy(self.frequency.name) if self.frequency in region.domains else self.frequency
        top, bottom = (
            s.typed.xreplace({**n, s.frequency: frequency}) for s, n in zip((self, other), names, strict=True)
        )
        return Spectrum(top / bottom, frequency, region)

    def autocovariances(self, power: Expr, lags: Sequence[int]) -> Means:
        """The means of S^power cos(lag ω), or for the power 0 those of log S cos(lag ω)."""
        waves = [cos(lag * self.frequency) for lag in lags]
        if power == 0:
            return self._cepstrum(lags, waves)
        raised = self.factors ** self.field(power)
        scale, shape = self.real.as_independent(self.frequency, as_Add=False)
        integrands = [scale**power * shape**power * wave for wave in waves]
        routes = [partial(fourier.autocovariance, raised, lag) for lag in lags]
        return self._means(integrands, routes, fourier.integrable(raised))

    def _cepstrum(self, lags: Sequence[int], waves: list[Expr]) -> Means:
        rest = logarithm(self.factors.rest)
        integrands = [(logarithm(self.real) - rest) * wave for wave in waves]
        found = self._means(integrands, [partial(fourier.cepstrum, self.factors, lag) for lag in lags])
        if rest == 0:
            return found
        more = self._means([rest * wave for wave in waves], [_unknown] * len(waves))
        values = [a + b for a, b in zip(found.values, more.values, strict=True)]
        return Means(values, found.derivation + more.derivation, more.conditions)

    def log_square(self) -> Means:
        """The mean of (log S)²."""

        def route() -> Element:
            h = self.factors.logarithm
            return _unknown() if self.factors.rest != 1 else 2 * (circle.at_zero(h) ** 2 + circle.inner(h, h))

        return self._means([logarithm(self.real) ** 2], [route])

    def divergence_from_white(self, alpha: Expr) -> Scalar:
        """Half the mean of (S^α - 1 - α log S)/α², with its limit at α = 0 as a case of its own."""
        cases, conditions, derivation = [], sympy.true, Derivation()
        if (at_zero := self.field.sign.decide(sympy.Eq(alpha, 0))) is not sympy.false:
            (square,), derivation, conditions = self.log_square()
            cases.append((compact(square / 4), at_zero))
        if alpha != 0:
            power, level = (self.autocovariances(n, [0]) for n in (alpha, S.Zero))
            cases.append((compact((power.values[0] - 1 - level.values[0] * alpha) / (2 * alpha**2)), sympy.true))
            conditions, derivation = conditions & power.conditions, derivation + power.derivation + level.derivation
        return Scalar(sympy.Piecewise(*cases), conditions, derivation)

    def score_moments(self, coordinates: Sequence[Symbol], order: int) -> Derived:
        """The means of the products of two or three ∂_i log S."""
        on_band = self.real.xreplace({sympy.Abs(self.frequency): self.frequency})
        if (step := moving_jump(on_band, [self.frequency], coordinates, self._uniform.region)) is not None:
            raise NotRegularError(f"no {_MOMENTS[order]}: a jump at {step} may move with the parameters")
        scores = [derivative(logarithm(self.real), x) for x in coordinates]
        causal = [self.factors.logarithm.diff(x) for x in coordinates]

        def route(index: tuple[int, ...]) -> Element:
            if self.factors.rest.has(*(coordinates[i] for i in index)):
                raise NotStandard
            return circle.moment([[[causal[i]]] for i in index])

        indices = list(combinations_with_replacement(range(len(coordinates)), order))
        integrands = [Mul(*(scores[i] for i in index)) for index in indices]
        found = self._means(integrands, [partial(route, index) for index in indices])
        values = dict(zip(indices, found.values, strict=True))
        for i, x in enumerate(coordinates):
            if any(atom.has(sympy.Integral) for atom in values[(i,) * order].atoms):
                self._require_finite(sympy.Abs(scores[i] ** order, evaluate=False), x, order)
        if found.conditions is sympy.false:
            raise NotRegularError(f"no {_MOMENTS[order]}: its integral diverges")
        tensor = Tensor(self.field, (len(coordinates),) * order, values.__getitem__, symmetric(*range(order)))
        return Derived(tensor, found.conditions, found.derivation)

    def _require_finite(self, integrand: Expr, x: Symbol, order: int) -> None:
        if self._uniform.verify([(integrand, S.Zero)]).found == float("inf"):
            raise NotRegularError(
                f"no {_MOMENTS[order]}: its integral diverges, as where a pole or zero on the circle moves with {x}"
            )

    def _means(
        self, integrands: list[Expr], routes: Sequence[Callable[[], Element]], conditions: Boolean = sympy.true
    ) -> Means:
        if conditions is sympy.false:
            return Means([self.field.zero] * len(routes), Derivation(), conditions)
        closed, derivation = {}, Derivation()
        for n, route in enumerate(routes):
            with suppress(NotStandard):
                closed[n] = rationalised(route(), lambda conjugate: conjugate.sign)
        if closed:
            verdict = self._uniform.verify([(integrands[n], value.expr) for n, value in closed.items()], conditions)
            closed = {} if verdict.status == "refuted" else closed
            derivation = recorded(verdict) + (by(RESIDUES) if closed else Derivation())
        for n in (n for n in range(len(routes)) if n not in closed):
            found = self._otherwise(integrands[n])
            closed[n], derivation = found.values[0], derivation + found.derivation
            conditions &= found.conditions
        return Means([closed[n] for n in range(len(routes))], derivation, conditions)

    def _otherwise(self, integrand: Expr) -> Means:
        """A function with no wave in it, as on a band, may suit the routes for densities."""
        w = self.frequency
        fixed, varying = integrand.xreplace({sympy.Abs(w): w}).as_independent(w, as_Add=False)
        if any(call.has(w) for call in varying.atoms(TrigonometricFunction)):
            return Means([self.field(fixed * expectation_node(varying, 1 / pi, {w: BAND}))], FOR_QUADRATURE)
        (outcome,), derivation = self._uniform.expectations([varying], patient=False)
        return Means([self.field(outcome.value or 0) * fixed], derivation, outcome.conditions)


def _unknown() -> Element:
    raise NotStandard
