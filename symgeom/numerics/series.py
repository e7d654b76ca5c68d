"""Special functions for targets whose libraries lack them, or cannot differentiate them accurately.

Each is straight-line code in an arithmetic `m`, so that the generator can trace it and print it in any language.
`m.polynomial(x, coefficients)` starts with the constant. Series run in x over its largest value, which keeps their
coefficients in the range of single precision.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import mpmath

from symgeom.numerics.polygamma import shifted_polygammas, stirling_series

LARGEST_BESSEL_ORDER = 12
_GAUSSIAN_TAIL = 6.5  # where the asymptotic series of the error functions reach full precision


def polygammas(m: Any, x: Any, orders: Sequence[int]) -> list[Any]:
    """Polygamma functions at x >= 0 by Stirling's series; order -1 is log-gamma."""
    inverse = 1.0 / x
    results = []
    for order, shifted in zip(orders, shifted_polygammas(m, x, orders), strict=True):
        far = stirling_series(m, order, inverse, inverse * inverse)  # the shift's products would leave the range
        if order < 1:
            far += (x - 0.5) * m.log(x) - x + m.half_log_tau if order else m.log(x)
        results.append(m.where(x > 128.0, far, shifted))
    return results


def scaled_besseli(m: Any, order: float, x: Any) -> Any:
    """Bessel's I(x) exp(-|x|), by its power series and by Hankel's expansion."""
    whole = order == int(order)
    order, size = abs(order) if whole else order, m.abs(x)
    reach = max(20.0, order * order / 2)
    terms = _terms(1 / math.gamma(order + 1), lambda k: reach**2 / (4 * k * (k + order)), int(reach) + 17)
    near = m.polynomial((x / reach) ** 2, terms) * m.exp(-size) * (x * 0.5) ** (int(order) if whole else order)
    terms = _terms(1 / math.sqrt(math.tau), lambda k: ((2 * k - 1) ** 2 - 4 * order**2) / (8 * k * reach), 28)
    far = m.polynomial(reach / size, terms) / m.sqrt(size if whole else x)
    return m.where(size < reach, near, far * m.sign(x) if order % 2 == 1 else far)


def scaled_besselk(m: Any, order: float, x: Any) -> Any:
    """Bessel's K(x) exp(x), by recurrence from the two lowest orders."""
    order = abs(order)
    lowest = order % 1
    if lowest:
        half = m.sqrt(math.pi / 2 / x)
        current, following = half, half + half / x
    else:
        current, following = _lowest_besselk(m, x)
    for k in range(1, int(order) + 1):
        current, following = following, current + 2 * (k + lowest) * following / x
    return current


def _lowest_besselk(m: Any, x: Any) -> tuple[Any, Any]:
    """Orders 0 and 1: DLMF 10.31 below 2, and then Chebyshev fits."""
    square, log, growth = x * x * 0.25, m.log(x * 0.5) + m.euler, m.exp(x)
    terms = _terms(1.0, lambda k: 1 / k**2, 14)
    harmonic = [0.0, *accumulate(1 / k for k in range(1, 15))]
    zero = m.polynomial(square, [c * harmonic[k] for k, c in enumerate(terms)]) - log * m.polynomial(square, terms)
    terms = [c / (k + 1) for k, c in enumerate(terms)]
    means = [c * (harmonic[k] + harmonic[k + 1]) / 2 for k, c in enumerate(terms)]
    one = 1.0 / x + x * 0.5 * (log * m.polynomial(square, terms) - m.polynomial(square, means))
    far = [m.polynomial(4.0 / x - 1.0, _besselk_fit(order)) / m.sqrt(x) for order in (0, 1)]
    return m.where(x < 2.0, zero * growth, far[0]), m.where(x < 2.0, one * growth, far[1])


@cache
def _besselk_fit(order: int) -> list[float]:
    """Of K(x) exp(x) sqrt(x) for x >= 2, in 4/x - 1."""
    context = mpmath.MPContext()
    context.dps = 30
    scaled = cache(lambda x: context.besselk(order, x) * context.exp(x) * context.sqrt(x))
    return [float(c) for c in reversed(context.chebyfit(lambda y: scaled(4 / (y + 1)), [-1, 1], 25))]


def erfcx(m: Any, x: Any) -> Any:
    """erfc(x) exp(x^2), far out by its asymptotic series."""
    return m.where(x < _GAUSSIAN_TAIL, m.erfc(x) * m.exp(x * x), _gaussian_tail(m, x, -1) / math.sqrt(math.pi))


def dawson(m: Any, x: Any) -> Any:
    """Dawson's integral, by its power series and its asymptotic series."""
    terms = _terms(1.0, lambda k: _GAUSSIAN_TAIL**2 * (2 * k - 1) / (k * (2 * k + 1)), 112)
    near = m.polynomial((x / _GAUSSIAN_TAIL) ** 2, terms) * m.exp(-(x * x)) * x
    return m.where(m.abs(x) < _GAUSSIAN_TAIL, near, _gaussian_tail(m, x, 1) * 0.5)


def _gaussian_tail(m: Any, x: Any, sign: int) -> Any:
    terms = _terms(1.0, lambda k: sign * (k - 0.5) / _GAUSSIAN_TAIL**2, 28)
    return m.polynomial((_GAUSSIAN_TAIL / x) ** 2, terms) / x


def scaled_ei(m: Any, x: Any) -> Any:
    """Ei(x) exp(-x), by a continued fraction, the power series and the asymptotic series."""
    fraction = 0.0
    for k in range(46, 0, -1):
        fraction = k * k / (x - (2 * k + 1) - fraction)
    series = m.polynomial(x / 40, _terms(1.0, lambda k: 40 * k / (k + 1) ** 2, 108)) * x + m.log(m.abs(x)) + m.euler
    far = m.polynomial(40 / x, _terms(1.0, lambda k: k / 40, 40)) / x
    return m.where(x < -2.0, 1.0 / (x - 1.0 - fraction), m.where(x < 40.0, series * m.exp(-x), far))


def ei(m: Any, x: Any) -> Any:
    """The exponential integral Ei."""
    return m.scaled_ei(x) * m.exp(x)


def _terms(first: float, ratio: Callable[[int], float], count: int) -> list[float]:
    return list(accumulate(range(1, count), lambda term, k: term * ratio(k), initial=first))
