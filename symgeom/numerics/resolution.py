"""Running a kernel at one point with ever more bits, until its values are accurate or shown to be 0."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from symgeom.numerics.multiprecision import Multiprecision

DOUBLE_SPAN = 1080  # in bits, from 1 to below the least double
FURTHEST = 2**13  # in bits, of the numbers between which a cancellation is still resolved


def resolved(
    kernel: Callable[..., Any],
    errors: Callable[..., Any] | None,
    point: Callable[[Any], Sequence[Any]],
    depth: int,
    wanted: int = 56,
    span: Callable[[int], int] = lambda reach: DOUBLE_SPAN,
) -> list[Any] | None:
    """The values to `wanted` bits. None if they are undefined, singular, or past the most bits.

    `point` gives the arguments in an mpmath context; unless `depth` is 0, they lie 2^-depth from a singular point.
    What is within 2^-span(reach) of 0 is 0, where reach is the largest binary exponent of a function's value.
    """
    bits, earlier = wanted + 104 + 2 * depth, set[int]()
    most = bits + 4 * FURTHEST
    while bits <= most:
        m = Multiprecision(bits, wanted)
        accurate, *values = kernel(m, *point(m.context))
        defined = not any(map(m.context.isnan, values))
        if defined and accurate:
            return values
        if not (defined or depth):
            return None
        exponents, bits, is_bounded = m.exponents, bits + DOUBLE_SPAN, False
        if errors and defined:
            # A true zero never looks accurate, but its error gets to be very small.
            m = Multiprecision(bits, wanted)
            found = errors(m, *point(m.context))
            pairs, earlier = list(zip(found[::2], found[1::2], strict=True)), m.exponents
            least = m.context.ldexp(1, -span(max(map(abs, exponents & earlier))))
            known = [
                x if bound <= abs(x) * m.tolerance < m.inf else 0 if abs(x) + bound * m.epsilon < least else None
                for x, bound in pairs
            ]
            if None not in known:
                return known
            is_bounded = all(bound < 1 << most for _, bound in pairs)
        # What looks singular may only have cancelled, if some function's value is very large or small.
        reach = max((abs(e) for e in exponents & earlier if abs(e) < FURTHEST), default=math.inf)
        if not is_bounded and bits > span(0) + 2 * (depth + reach):
            return None
        earlier, bits = exponents, max(bits, (bits - DOUBLE_SPAN) * 3 // 2)
    return None
