"""A family of stationary Gaussian time series, as a statistical manifold.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000). Everything here is per
observation, so metrics, connections, potentials and divergences are half of theirs.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import sympy
from sympy import Abs, Expr, I, Mul, S, Symbol, exp, log, pi

from symgeom.algebra.calculus import derivative, logarithm
from symgeom.algebra.derivation import Derivation
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.fractions import Element
from symgeom.algebra.memory import remembered
from symgeom.algebra.new_symbols import unused
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.algebra.scope import Symbols
from symgeom.algebra.tensors import Tensor, contract
from symgeom.deadlines import reads
from symgeom.errors import DerivationError, DivergenceError, InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry.coordinates import Embedding
from symgeom.geometry.decision import Decision
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.models.divergences import ALPHA, KL
from symgeom.models.frame import Frame
from symgeom.systems import notation, reading, realisation
from symgeom.systems.harmonics import Z
from symgeom.systems.reading import counted
from symgeom.systems.spectrum import BAND, Means, Spectrum

_MOST_LAGS = 100
_GIVEN = Means([], Derivation())
UNIT_ENTROPY = log(2 * pi * S.Exp1) / 2


class Realisation(NamedTuple):
    """The α-model of some degree that is nearest to a system, as formulas in that system's parameters."""

    coefficients: Formula  # a_1, ... of `AlphaModel`; for α = 0, xi_1, ... of `Bloomfield`
    innovation_variance: Formula
    power_spectrum: Formula
    error: Formula  # D^(-α) from the system to the fit
    gains: Formula  # what each degree takes off the error: D^(-α) from that fit to the one before (5.55)


class SpectralModel(StatisticalManifold):
    """A family of power spectra S(ω), scaled so that white noise of variance s has S = s.

    The domain is cut to where the system is stable and invertible. A constant factor changes only what depends on the
    level, such as the entropy.

    >>> model = SpectralModel("s/(1 - 2 a cos(w) + a^2)", "w", {"a": "(-1, 1)", "s": "(0, oo)"})
    >>> model.metric().expr
    Matrix([
    [1/(1 - a**2),          0],
    [           0, 1/(2*s**2)]])
    """

    _definition, _own_results = "power_spectrum", ("innovation_variance", "entropy_rate", "kl")

    @reads
    def __init__(
        self,
        spectrum: Any,
        frequency: Symbols,
        parameters: Symbols = (),
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> None:
        scope = reading.declared(frequency, parameters, constants, where, [spectrum])
        self._adopt(reading.read_spectrum(spectrum, frequency, scope), scope.symbols["parameters"], name)

    def _adopt(self, spectrum: Spectrum, parameters: tuple[Symbol, ...], name: str) -> None:
        constants = tuple(symbol for symbol in spectrum.region.domains if symbol not in parameters)
        self._place(parameters, constants, spectrum.field, name)
        self._spectrum, self.spectrum, self.frequency = spectrum, spectrum.real, spectrum.frequency
        self.parameters = parameters

    @staticmethod
    def _of(spectrum: Spectrum, parameters: tuple[Symbol, ...], name: str) -> "SpectralModel":
        model = SpectralModel.__new__(SpectralModel)
        model._adopt(spectrum, parameters, name)
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        return SpectralModel._of, (self._spectrum, self.coordinates, self.name)

    @staticmethod
    @reads
    def from_transfer_function(
        transfer_function: Any,
        variable: Symbols,
        parameters: Symbols = (),
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
        *,
        variance: Any = 1,
    ) -> "SpectralModel":
        """variance · |H(exp(iω))|² (5.6). Only the modulus counts, so the variable may be z or the lag operator 1/z."""
        scope = reading.declared(variable, parameters, constants, where, [transfer_function, variance])
        (z,), w = scope.symbols["variables"], unused("omega", scope.region.domains)
        h, level = (reading.read_formula(scope, given) for given in (transfer_function, variance))
        if level.has(z):
            raise InputError(f"the variance may not depend on {z}")
        gain = Abs(h.xreplace({z: exp(I * w)}), evaluate=False)
        spectrum = reading.read_gain(level * gain**2, w, scope.region.without([z]))
        return SpectralModel._of(spectrum, scope.symbols["parameters"], name)

    def _declared(self) -> tuple[Symbol, ...]:
        return (*super()._declared(), self.frequency)

    def _restricted(self, embedding: Embedding) -> "SpectralModel":
        w = unused(self.frequency.name, embedding.region.domains)
        w = self.frequency if w.name == self.frequency.name else w
        typed = self._spectrum.typed.xreplace({**embedding.values, self.frequency: w})
        return self._of(reading.checked(typed, w, embedding.region, []), embedding.coordinates, self.name)

    def fixed(self, /, *names: str | Symbol, **values: Any) -> "SpectralModel":
        """With the named parameters made constants, and with values put in for parameters or constants."""
        return self._restricted(Embedding.fixing(self.coordinates, self.region, names, values))

    # Geometry

    @remembered
    def _metric(self) -> Derived:
        """Half of (5.20)."""
        if not self.coordinates:
            raise InputError("a spectrum with no parameters has no geometry")
        found = self._spectrum.score_moments(self.coordinates, 2)
        return replace(found, tensor=found.tensor * S.Half)

    @remembered
    def _skewness(self) -> Derived:
        """By half of (5.21)."""
        self._metric()
        return self._spectrum.score_moments(self.coordinates, 3)

    def _hints(self) -> list[Expr]:
        lags = range(self.dimension)
        found = (self._spectrum.autocovariances(S(power), lags) for power in (-1, 1))
        return [value.expr for means in found for value in means.values if not value.expr.has(sympy.Integral)]

    def is_autoparallel_among_systems(self, alpha: Any) -> Decision:
        """Whether it is α-autoparallel in the space of all spectra, as AR models are for α = 1 and MA models for -1."""
        alpha, field = self._read_alpha(alpha), Field(self.region.extended({self.frequency: BAND}))
        scores = [derivative(logarithm(self.spectrum), x) for x in self.coordinates]
        first = Tensor.of(field, scores)
        second = first.gradient(self.coordinates) - contract("i,j->ij", first, first) * alpha
        normal = second - contract("kij,k->ij", self._christoffel(alpha).map(field, field), first)
        claim = f"autoparallel among all systems at α = {alpha}"
        return self._decide(claim, [("the embedding curvature", normal)], alpha)

    # Functions of one system

    def _of_means(
        self, kind: Notation, value: Any, source: Means, alpha: Expr | None = None, first: int = 0
    ) -> Formula:
        """A scalar, or a list by lag."""
        if source.conditions is sympy.false:
            raise DivergenceError(f"{kind.title}: the integral diverges for every value of the parameters")
        labels = tuple(Symbol(str(first + n)) for n in range(len(value))) if isinstance(value, list) else ()
        derived = Derived(Tensor.of(self._field, value), source.conditions, source.derivation)
        return derived.formula(kind, self.coordinates + self.constants, labels, alpha=alpha)

    def _function(self, kind: Notation, value: Expr, variable: Symbol, source: Means = _GIVEN) -> Formula:
        """As it is written, since a normal form would expand each wave."""
        declared = (*self.coordinates, *self.constants, variable)
        quantity = Quantity.written(kind, value, declared, self.region, conditions=source.conditions)
        return Formula(quantity, source.derivation)

    @remembered
    def _moments(self, power: Expr, last: int) -> Means:
        found = self._spectrum.autocovariances(power, range(last + 1))
        is_power = self._field.sign.decide(sympy.Ne(power, 0)) if power.free_symbols else sympy.true
        return found._replace(conditions=found.conditions & is_power)

    def power_spectrum(self) -> Formula:
        """S, with the frequency as its last argument."""
        return self._function(notation.SPECTRUM, self.spectrum, self.frequency)

    def alpha_spectrum(self, alpha: Any) -> Formula:
        """-S^(-α)/α, or log S for α = 0 (5.23), with the frequency after the constants."""
        alpha = self._read_alpha(alpha)
        value = log(self.spectrum) if alpha == 0 else -(self.spectrum**-alpha) / alpha
        return self._function(notation.ALPHA_SPECTRUM, value, self.frequency)

    def transfer_function(self) -> Formula:
        """The H(z) = Σ h_t z^-t of minimum phase whose input has variance 1. Its last argument is z."""
        found, z = self._spectrum.factors, unused("z", self.region.domains)
        if found.rest != 1:
            raise DerivationError(
                f"the factor {found.rest} has no spectral factorisation in closed form; use impulse_response"
            )

        def in_lags(polynomial: Element) -> Expr:
            return sympy.Add(*(compact(c) / z**n for n, c in enumerate(polynomial.coefficients(Z))))

        factors = (in_lags(polynomial) ** compact(power) for polynomial, power in found.powers.items())
        gain = compact(self._field.exp(found.level / 2))
        return self._function(notation.TRANSFER_FUNCTION, Mul(gain, exp(in_lags(found.exponent)), *factors), z)

    def impulse_response(self, lags: int) -> Formula:
        """h_0, ..., h_lags of `transfer_function` (5.1), by the recurrence for the exponential of a series."""
        cepstrum = self._moments(S.Zero, counted(lags, "the number of lags", _MOST_LAGS))
        c, h = cepstrum.values, [self._field.exp(cepstrum.values[0] / 2)]
        for t in range(1, len(c)):
            h.append(self._field.dot((k * c[k], h[t - k]) for k in range(1, t + 1)) / t)
        return self._of_means(notation.IMPULSE_RESPONSE, h, cepstrum)

    def autocovariances(self, lags: int) -> Formula:
        """r_0, ..., r_lags (5.33)."""
        found = self._moments(S.One, counted(lags, "the number of lags", _MOST_LAGS))
        return self._of_means(notation.AUTOCOVARIANCES, found.values, found)

    def alpha_coordinates(self, alpha: Any, lags: int) -> Formula:
        """c_0, ..., c_lags of (5.28): the α-spectrum in the basis 1, √2 cos ω, √2 cos 2ω, ..."""
        alpha = self._read_alpha(alpha)
        found = self._moments(-alpha, counted(lags, "the number of lags", _MOST_LAGS))
        scale = S.One if alpha == 0 else -1 / alpha
        values = [value * (scale * sympy.sqrt(2 if t else 1)) for t, value in enumerate(found.values)]
        return self._of_means(notation.ALPHA_COORDINATES, values, found, alpha)

    def innovation_variance(self) -> Formula:
        """The variance of the error of the best prediction from the past: exp of the mean of log S."""
        level = self._moments(S.Zero, 0)
        return self._of_means(notation.INNOVATION_VARIANCE, self._field.exp(level.values[0]), level)

    def entropy_rate(self) -> Formula:
        """H, the entropy per observation (5.37)."""
        level = self._moments(S.Zero, 0)
        return self._of_means(notation.ENTROPY_RATE, level.values[0] / 2 + UNIT_ENTROPY, level)

    def potential(self, alpha: Any = 1) -> Formula:
        """H/α - 1/(4α²), or for α = 0 a quarter of the mean of (log S)²: half of (5.38) and (5.39)."""
        alpha = self._read_alpha(alpha)
        found = self._spectrum.log_square() if alpha == 0 else self._moments(S.Zero, 0)
        value = found.values[0] / 4 if alpha == 0 else (found.values[0] / 2 + UNIT_ENTROPY - 1 / (4 * alpha)) / alpha
        return self._of_means(notation.POTENTIAL, value, found, alpha)

    # Two systems

    def kl(self, other: "SpectralModel | None" = None) -> Formula:
        """The rate of KL(p‖q), with p in this family and q in `other`, by default the same: half of (5.45)."""
        return self._divergence(KL, -S.One, other)

    def alpha_divergence(self, alpha: Any, other: "SpectralModel | None" = None) -> Formula:
        """Half of (5.40). For α = -1 it is the rate of KL(p‖q), and for α = 1 that of KL(q‖p)."""
        return self._divergence(ALPHA, self._read_alpha(alpha), other)

    @remembered
    def _divergence(self, kind: Notation, alpha: Expr, other: Any) -> Formula:
        if other is not None and not isinstance(other, SpectralModel):
            raise InputError(f"expected another spectral model, not {type(other).__name__}")
        frame = Frame.of(self, other or self)
        ratio = (other or self)._spectrum.over(self._spectrum, frame.names[::-1], frame.field.region)
        return frame.formula(kind, ratio.divergence_from_white(alpha))

    def realisation(self, degree: int, alpha: Any = 1) -> Realisation:
        """The α-model of this degree with the least D^(-α) from this system (Theorem 5.2).

        For α = 1 it is the best AR fit, which shares the first autocovariances; for α = -1 it is a moving average.
        """
        alpha = self._read_alpha(alpha)
        moments = self._moments(alpha, counted(degree, "the degree", _MOST_LAGS))
        if moments.conditions is sympy.false:
            raise DivergenceError(f"there is no realisation: the spectrum to the power {alpha} is not integrable")
        *_, fit = fits = list(realisation.fits(moments.values, self._field(alpha), self.frequency))
        gains = [step.gain for step in fits[1:]]
        if alpha == 0:
            own = self._spectrum.log_square()
            error = (own.values[0] - fit.level**2) / 4 - self._field.sum(gains)
        else:
            own = self._moments(S.Zero, 0)
            error = (fit.level - own.values[0]) / (2 * alpha)
        source = moments._replace(derivation=moments.derivation + own.derivation)
        return Realisation(
            self._of_means(notation.FITTED, fit.coefficients, source, first=1),
            self._of_means(notation.INNOVATION_VARIANCE, self._field.exp(fit.level), source),
            self._function(notation.SPECTRUM, fit.spectrum, self.frequency, source),
            self._of_means(notation.ERROR, error, source),
            self._of_means(notation.GAINS, gains, source, first=1),
        )
