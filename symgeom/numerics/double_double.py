"""An arithmetic of about 31 digits on whole arrays: each number is an unevaluated sum of two doubles.

Sums and products are split exactly as in Dekker, Numerische Mathematik 18 (1971). Out of range, results are NaN.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from symgeom.numerics.polygamma import reflected_polygammas, shifted_polygammas


class Pair:
    """high + low, where `high` is the nearest double."""

    __slots__ = ("_split", "high", "low")
    __array_ufunc__ = None  # so that `array + pair` comes here

    def __init__(self, high: Any, low: Any = 0.0) -> None:
        self.high, self.low = high, low
        self._split: tuple[Any, Any] | None = None

    def halves(self) -> tuple[Any, Any]:
        """`high` as two numbers of 26 bits each, whose products are exact."""
        if self._split is None:
            top = self.high * 134217729.0
            top -= top - self.high
            self._split = top, self.high - top
        return self._split

    def __add__(self, other: Any) -> "Pair":
        high, low = (other.high, self.low + other.low) if isinstance(other, Pair) else (other, self.low)
        total = self.high + high
        share = total - self.high
        error = self.high - (total - share)
        error += high - share
        return _normalised(total, error + low)

    def __mul__(self, other: Any) -> "Pair":
        product, error = self._times(other)
        return _normalised(product, _unless_underflow(error, product, self.high, _pair(other).high))

    def _times(self, factor: Any) -> tuple[Any, Any]:
        other = _pair(factor)
        product = self.high * other.high
        (a, b), (c, d) = self.halves(), other.halves()
        error = a * c
        error -= product
        error += a * d
        error += b * c
        error += b * d
        error += self.low * other.high
        if other is factor:
            error += self.high * other.low
        return product, error

    def __truediv__(self, other: Any) -> "Pair":
        other = _pair(other)
        quotient = np.divide(self.high, other.high)
        product, error = other._times(quotient)
        correction = (self.high - product - error + self.low) / other.high
        return _normalised(quotient, _unless_underflow(correction, quotient, self.high, other.high))

    def __pow__(self, exponent: int) -> "Pair":
        return 1.0 / self**-exponent if exponent < 0 else math.prod([self] * (exponent - 1), start=self)

    def __neg__(self) -> "Pair":
        return Pair(-self.high, -self.low)

    def __sub__(self, other: Any) -> "Pair":
        return self + -other

    def __rsub__(self, other: Any) -> "Pair":
        return -self + other

    def __rtruediv__(self, other: Any) -> "Pair":
        return Pair(other) / self

    def __lt__(self, other: Any) -> Any:
        other = _pair(other)
        return (self.high < other.high) | ((self.high == other.high) & (self.low < other.low))

    def __eq__(self, other: Any) -> Any:
        other = _pair(other)
        return (self.high == other.high) & (self.low == other.low)

    def __le__(self, other: Any) -> Any:
        return (self < other) | (self == other)

    def __gt__(self, other: Any) -> Any:
        return _pair(other) < self

    def __ge__(self, other: Any) -> Any:
        return _pair(other) <= self

    def __ne__(self, other: Any) -> Any:
        return (self < other) | (self > other)

    __radd__ = __add__
    __rmul__ = __mul__


class DoubleDouble:
    epsilon = 2.0**-104
    tolerance = 2.0**61
    shift = 16
    terms = 19
    rough_terms = 11
    pi = Pair(math.pi, 1.2246467991473532e-16)
    euler = Pair(0.5772156649015329, -4.942915152430645e-18)
    log_two = Pair(0.6931471805599453, 2.3190468138462996e-17)
    half_log_tau = Pair(0.9189385332046728, -3.8782941580672414e-17)
    inf = Pair(math.inf)
    nan = Pair(math.nan)

    def number(self, x: Any) -> Pair:
        return _pair(x)

    @staticmethod
    @cache
    def ratio(numerator: int, denominator: int) -> Pair:
        high = numerator / denominator
        return Pair(high, float(Fraction(numerator, denominator) - Fraction(high)))

    def rough(self, x: Any) -> Any:
        return np.asarray(_pair(x).high)

    def size(self, x: Any) -> Any:
        return abs(self.rough(x))

    def where(self, condition: Any, x: Any, y: Any) -> Any:
        x, y = _pair(x), _pair(y)
        return Pair(np.where(condition, x.high, y.high), np.where(condition, x.low, y.low))

    def sign(self, x: Any) -> Pair:
        return Pair(np.sign(self.rough(x)))

    def abs(self, x: Any) -> Pair:
        return self.where(x < 0.0, -x, x)

    def floor(self, x: Any) -> Pair:
        x = _pair(x)
        high = np.floor(x.high)
        return _normalised(high, np.where(high == x.high, np.floor(x.low), 0.0))

    def maximum(self, x: Any, y: Any) -> Pair:
        return self.where(x < y, y, self.where(x >= y, x, np.nan))

    def minimum(self, x: Any, y: Any) -> Pair:
        return -self.maximum(-x, -y)

    def sqrt(self, x: Any) -> Pair:
        root = np.sqrt(self.rough(x))
        return _normalised(root, (x - Pair(root) * root).high / (2 * root + 1e-300))

    def power(self, x: Any, y: Any) -> Pair:
        return self.exp(self.log(x) * y)

    def exp(self, x: Any) -> Pair:
        twos, rest = self._reduced_exp(_pair(x))
        return self.where(twos > -890, _scaled(rest + 1.0, twos), np.nan)

    def expm1(self, x: Any) -> Pair:
        twos, rest = self._reduced_exp(_pair(x))
        return _scaled(rest, twos) + (Pair(np.ldexp(1.0, twos)) - 1.0)

    def log(self, x: Any) -> Pair:
        x = _pair(x)
        twos = np.frexp(x.high * math.sqrt(0.5))[1]
        return self.log_two * (twos * 1.0) + self._small_log1p(_scaled(x, -twos) - 1.0)

    def log1p(self, x: Any) -> Pair:
        x = _pair(x)
        twos = np.frexp((x + 1.0).high * math.sqrt(0.5))[1]
        return self.log_two * (twos * 1.0) + self._small_log1p(self.where(twos == 0, x, _scaled(x + 1.0, -twos) - 1.0))

    def sin(self, x: Any) -> Pair:
        return self._sine(_pair(x), 0.0)

    def cos(self, x: Any) -> Pair:
        return self._sine(_pair(x), 0.5)

    def sinh(self, x: Any) -> Pair:
        return (self.expm1(x) - self.expm1(-x)) * 0.5

    def cosh(self, x: Any) -> Pair:
        return (self.exp(x) + self.exp(-x)) * 0.5

    def tanh(self, x: Any) -> Pair:
        decay = self.expm1(self.abs(x) * -2.0)
        return self.sign(x) * decay / (-2.0 - decay)

    def atanh(self, x: Any) -> Pair:
        return (self.log1p(x) - self.log1p(-x)) * 0.5

    def polygammas(self, x: Any, orders: Sequence[int]) -> Sequence[Pair]:
        return shifted_polygammas(self, _pair(x), orders)

    def signed_polygammas(self, x: Any, orders: Sequence[int]) -> Sequence[Pair]:
        return reflected_polygammas(self, _pair(x), orders)

    def scaled_besseli(self, order: Any, x: Any) -> Pair:
        order, x = _pair(order), _pair(x)
        far = self._hankel_series(order, -x) / self.sqrt(self.pi * x * 2.0)
        wanted = np.isnan(far.high) & (x.high > 0) & (x.high < 100) & (order.high > -1)
        if not np.any(wanted):
            return far
        square, series = x * x * 0.25, Pair(1.0)
        for k in range(int(np.where(wanted, x.high, 0).max()) + 40, 0, -1):  # the power series, DLMF 10.25.2
            series = series * square / ((order + k) * k) + 1.0
        scale = self.exp(self.log(x * 0.5) * order - x - self.polygammas(order + 1.0, (-1,))[0])
        return self.where(wanted, series * scale, far)

    def scaled_besselk(self, order: Any, x: Any) -> Pair:
        return self._hankel_series(order, _pair(x)) * self.sqrt(self.pi / x * 0.5)

    def _hankel_series(self, order: Any, x: Pair) -> Pair:
        """The expansion at infinity (DLMF 10.40.2), where Bessel functions cancel; NaN where it has not converged."""
        square, step = _pair(order) * order * 4.0, 0.125 / x
        coefficients = [Pair(1.0)]
        for k in range(1, 41):
            coefficients.append(coefficients[-1] * (square - (2 * k - 1) ** 2) / k)
        total = coefficients.pop()
        for coefficient in reversed(coefficients):
            total = total * step + coefficient
        return self.where(abs(x.high) > 45 + square.high, total, np.nan)

    def _sine(self, x: Pair, phase: float) -> Pair:
        """sin(x + phase π) by Taylor's series; NaN where the error of π would show."""
        turns = np.rint(x.high / math.pi + phase)
        angle = x - self.pi * (turns - phase)
        square, series = -(angle * angle), Pair(0.0)
        for k in range(35, 0, -2):
            series = series * square + self.ratio(1, math.factorial(k))
        return self.where(abs(angle.high) >= 0.01 * abs(turns - phase), series * angle * (-1.0) ** turns, np.nan)

    def _reduced_exp(self, x: Pair) -> tuple[Any, Pair]:
        """k and r with exp(x) = 2^k (1 + r)."""
        twos = np.rint(np.clip(x.high / math.log(2), -2000, 2000))
        small = self.where(abs(twos) < 2000, x - self.log_two * twos, x * 0.0)
        return twos.astype(np.int32), self._small_expm1(small)

    def _small_expm1(self, x: Pair) -> Pair:
        """For |x| < 0.36: Taylor's series at x/32, its last terms in doubles, and five squarings."""
        x = _scaled(x, -5)
        series = Pair(np.polyval([1 / math.factorial(k) for k in range(13, 6, -1)], x.high))
        for k in range(6, 0, -1):
            series = series * x + self.ratio(1, math.factorial(k))
        value = series * x
        for _ in range(5):
            value = value * (value + 2.0)
        return value

    def _small_log1p(self, x: Pair) -> Pair:
        """For |x| < 1/2: from a table, and the series for what lies between its entries."""
        steps = np.rint(np.where(x.high > -1, x.high, np.nan) * 512)
        known = Pair(*_log_table().take(steps.astype(int) + 256, axis=1, mode="clip"))
        return known + _log_series((x - steps / 512) / (x + (2 + steps / 512)), 5)


@cache
def _log_table() -> Any:
    x = np.arange(-256, 257) / 512
    logs = _log_series(Pair(x) / (2 + x), 35)
    return np.array([logs.high, logs.low])


def _log_series(z: Pair, terms: int) -> Pair:
    """log((1 + z)/(1 - z))."""
    square, series = z * z, DoubleDouble.ratio(2, 2 * terms - 1)
    for k in range(2 * terms - 3, 0, -2):
        series = series * square + DoubleDouble.ratio(2, k)
    return series * z


def _pair(x: Any) -> Pair:
    return x if isinstance(x, Pair) else Pair(x)


def _normalised(large: Any, small: Any) -> Pair:
    high = large + small
    return Pair(high, small - (high - large))


def _unless_underflow(error: Any, result: Any, x: Any, y: Any) -> Any:
    small = abs(result) < 1e-270
    return np.where(small & (x != 0) & (y != 0), np.nan, error) if np.count_nonzero(small) else error


def _scaled(x: Pair, twos: Any) -> Pair:
    return Pair(np.ldexp(x.high, twos), np.ldexp(x.low, twos))
