"""Steps of integrands. A number that could overflow is held as m exp(e), and a point as anchor + offset."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from symgeom.numerics.double import Array, Double
from symgeom.numerics.polygamma import shifted_polygammas


def sign_of_power(base: Array, exponent: Array) -> Any:
    """NaN where the power is not real."""
    negative = base < 0
    return np.where(negative, np.power(-1.0, exponent), 1.0) if np.any(negative) else 1.0


def log_of_power(log_base: Array, exponent: Array) -> Array:
    """So that 0^0 = 1."""
    return exponent * log_base if np.all(exponent) else np.where(exponent == 0, 0.0, exponent * log_base)


def larger_scale(e: Array, other: Array) -> Array:
    """Never -inf, which could not be subtracted."""
    return np.maximum(np.maximum(e, -1e300), other)


def one_plus_scaled(m: Array, e: Array) -> Array:
    """(1 + m exp(e)) / exp(max(e, 0)), without cancellation where m = -1."""
    small = np.exp(-np.abs(e))
    plain = np.where(e > 0, small + m, 1 + m * small)
    return np.where(m == -1, np.sign(e) * np.expm1(-np.abs(e)), plain) if np.any(m == -1) else plain


def log_near_one(excess: Array, elsewhere: Array) -> Array:
    """log(1 + excess) where the excess is small."""
    return np.where(np.abs(excess) < 0.5, np.log1p(excess), elsewhere)


def unless_rounding(value: Array, magnitude: Array) -> Array:
    """Zero in place of a sum that is no more than the rounding of its terms."""
    return np.where(np.abs(value) < 1e-15 * magnitude, 0.0, value)


def unless_cancelled(total: Array, magnitude: Array) -> Array:
    """NaN in place of a log-weight whose terms are so large that nothing is known of the weight."""
    return np.where(1e-15 * magnitude > np.maximum(np.abs(total) / 10, 1e-3), np.nan, total)


def unless_rounded(total: Array, magnitude: Array) -> Array:
    """1, or NaN where a sum has kept fewer than nine digits of its terms."""
    return np.where(np.abs(total) < 1e-7 * magnitude, np.nan, 1.0)


def unless_huge(total: Array, magnitude: Array) -> Array:
    """NaN in place of a log-weight whose constant terms are rounded by more than an integral may err."""
    return np.where((magnitude > 2e6) & (magnitude < np.inf), np.nan, total)


def log_of_affine(at_anchor: Array, slope: Array, offset: Array, log_offset: Array) -> Array:
    """log|at_anchor + slope offset|, also where the offset has underflowed or overflowed."""
    remote = np.log(np.abs(slope)) + log_offset
    if not np.any(at_anchor):
        return remote
    return np.where((at_anchor == 0) | (log_offset > 700), remote, np.log(np.abs(at_anchor + slope * offset)))


def near_a_zero(at_anchor: Array, magnitude: Array, change: Array, value: Array) -> Array:
    """Whether a sum vanishes at the anchor, and is still so small that only its change from there is accurate."""
    vanishes = (np.abs(at_anchor) <= 4e-15 * magnitude) & (magnitude < np.inf)
    return vanishes & (np.fmax(np.abs(change), np.abs(value)) < magnitude / 3)


def sign_of_gamma(x: Array) -> Any:
    return np.where((x < 0) & (np.floor(x) % 2 == 1), -1.0, 1.0) if np.any(x < 0) else 1.0


class _WithoutScipy(Double):
    """Importing SciPy would take longer than the check of a discrete law."""

    def polygammas(self, x: Any, orders: Sequence[int]) -> Sequence[Any]:
        return shifted_polygammas(self, np.asanyarray(x), orders)


def polygamma_of(order: float, x: Array) -> Array:
    return _WithoutScipy().signed_polygammas(np.asarray(x), [int(order)])[0]


def log_of_gamma(x: Array) -> Array:
    if np.size(x) <= 8 and np.all((x > 0) & (x < 1e300)):  # a normaliser at a few points
        return np.vectorize(math.lgamma, otypes=[float])(x)
    return np.where(x > 1e30, x * (np.log(x) - 1), polygamma_of(-1, x))


def log_of_rising(x: Array, shift: Array) -> Array:
    """log|Γ(x + shift) / Γ(x)|, by Stirling's series where the two logarithms would cancel."""

    def remainder(y: Array) -> Array:
        return (1 / 12 - (1 / 360 - 1 / (1260 * y * y)) / (y * y)) / y

    far = shift * np.log(x) + ((x + shift - 0.5) * np.log1p(shift / x) - shift) + remainder(x + shift) - remainder(x)
    return np.where(np.minimum(x, x + shift) > 100, far, log_of_gamma(x + shift) - log_of_gamma(x))


def besseli_order_rate(times: float, order: Array, z: Array) -> Array:
    """A derivative of I(order, z) in the order, over I itself."""
    return _order_rate(Double().scaled_besseli, int(times), order, z)


def besselk_order_rate(times: float, order: Array, z: Array) -> Array:
    return _order_rate(Double().scaled_besselk, int(times), order, z)


def _order_rate(function: Callable[[Array, Array], Array], times: int, order: Array, z: Array) -> Array:
    """From a polynomial through nearby orders, less their exponential trend; NaN if in doubt."""
    radius, count = 0.25, 15
    nodes = np.polynomial.chebyshev.chebpts1(count)
    logs = np.log(function(np.expand_dims(order, -1) + radius * nodes, np.expand_dims(z, -1)))
    trend = (logs[..., -1] - logs[..., 0]) / (nodes[-1] - nodes[0])
    flat = np.exp(logs - logs[..., count // 2, None] - trend[..., None] * nodes)
    series = flat @ np.linalg.inv(np.polynomial.chebyshev.chebvander(nodes, count - 1)).T
    total = 0.0
    for k in range(times + 1):
        at_zero = np.polynomial.chebyshev.chebval(0.0, np.polynomial.chebyshev.chebder(np.eye(count), k))
        total = total + math.comb(times, k) * trend ** (times - k) * (series @ at_zero)
    return np.where(np.abs(series[..., -2:]).max(axis=-1) < 1e-12, total / radius**times, np.nan)
