"""Logarithms and exponentials for Numba, without branches or calls, so that LLVM can vectorise a loop over them.

Each is right to about one unit in the last place (a power to a few), and NaN near or beyond the ends of the range.
"""

import math
from typing import Any

import numba
import numpy as np

# Contraction to fused multiply-adds is the only liberty taken with IEEE arithmetic.
inlined = numba.njit(error_model="numpy", fastmath={"contract"}, forceinline=True)

_LOG_TWO_HEAD = 0.6931471803691238  # of 32 bits, so that its multiples are exact
_LOG_TWO_TAIL = 1.9082149292705877e-10
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD
_WHOLE = 1.5 * 2.0**52  # adding it rounds to an integer, which is left in the lowest bits


@inlined
def select(condition: bool, x: float, y: float) -> float:
    return x if condition else y


@inlined
def _reduced_log(x: float) -> tuple[float, float, float, float]:
    """k, f, s and r with x = 2^k (1 + f) and log(1 + f) = 2 atanh s = s (2 + r)."""
    bits = np.float64(x).view(np.int64) + ((1023 << 52) - _ROOT_HALF_BITS)
    k = np.int64(((bits >> 52) & 2047) | (1075 << 52)).view(np.float64) - (2.0**52 + 1023)
    f = np.int64((bits & ((1 << 52) - 1)) + _ROOT_HALF_BITS).view(np.float64) - 1.0
    s = f / (2.0 + f)
    w = (s * s) * (s * s)  # alternate terms apart, which halves the chain of dependent operations
    even = 2 / 3 + w * (2 / 7 + w * (2 / 11 + w * (2 / 15 + w * (2 / 19 + w * (2 / 23)))))
    odd = 2 / 5 + w * (2 / 9 + w * (2 / 13 + w * (2 / 17 + w * (2 / 21))))
    return float(k) if (x > 1e-307) & (x < 1e308) else math.nan, f, s, s * s * even + w * odd


@inlined
def vector_log(x: float) -> float:
    k, f, s, r = _reduced_log(x)
    return k * _LOG_TWO_HEAD + (f - (s * (f - r) - k * _LOG_TWO_TAIL))


@inlined
def vector_log1p(x: float) -> float:
    rounded = 1.0 + x
    return vector_log(rounded) + (x - (rounded - 1.0)) / rounded


@inlined
def _reduced_exp(x: float) -> tuple[float, float]:
    """2^k and r with exp(x) = 2^k (1 + r)."""
    shifted = x * 1.4426950408889634 + _WHOLE
    k = shifted - _WHOLE
    small = (x - k * _LOG_TWO_HEAD) - k * _LOG_TWO_TAIL
    scale = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    w = small * small
    even = 1 / 2 + w * (1 / 24 + w * (1 / 720 + w * (1 / 40320 + w * (1 / 3628800 + w * (1 / 479001600)))))
    odd = 1 / 6 + w * (1 / 120 + w * (1 / 5040 + w * (1 / 362880 + w * (1 / 39916800 + w * (1 / 6227020800)))))
    rest = small + w * (even + small * odd)
    return float(scale) if abs(x) < 700.0 else math.nan, rest


@inlined
def vector_exp(x: float) -> float:
    scale, rest = _reduced_exp(x)
    return scale + scale * rest


@inlined
def vector_expm1(x: float) -> float:
    scale, rest = _reduced_exp(-50.0 if x < -50.0 else x)
    return (scale - 1.0) + scale * rest


def _fused_typing(context: Any, x: Any, y: Any, z: Any) -> Any:
    return numba.float64(*[numba.float64] * 3), lambda context, builder, signature, values: builder.fma(*values)


_fused: Any = numba.extending.intrinsic(_fused_typing)  # x y + z with one rounding, whatever the optimiser prefers


@inlined
def vector_power(x: float, y: float) -> float:
    """The logarithm and its product with y each carry a second double, since exp magnifies their errors."""
    k, f, s, r = _reduced_log(x)
    below = 2.0 + f
    lost = (_fused(-s, below, f) - s * (f - (below - 2.0))) / below
    head = k * _LOG_TWO_HEAD + 2.0 * s
    tail = ((k * _LOG_TWO_HEAD - head) + 2.0 * s) + (lost * (2.0 + 3.0 * r) + s * r + k * _LOG_TWO_TAIL)
    exponent = _fused(y, head + tail, 0.0)
    value = vector_exp(exponent)
    return value + value * (_fused(y, head, -exponent) + y * tail)


@inlined
def vector_cosh(x: float) -> float:
    growth = vector_exp(abs(x))
    return 0.5 * growth + 0.5 / growth


@inlined
def vector_sinh(x: float) -> float:
    growth = vector_expm1(abs(x))
    return math.copysign(0.5 * (growth + growth / (growth + 1.0)), x)


@inlined
def vector_tanh(x: float) -> float:
    decay = vector_expm1(-2.0 * abs(x))
    return math.copysign(decay / (decay + 2.0), x)
