"""Values at singular points and on the boundary, as limits from inside the domain."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from symgeom.numerics.double import Array, Kernel
from symgeom.numerics.multiprecision import Multiprecision
from symgeom.numerics.resolution import resolved


def limit(along: Callable[[int, float], tuple[Any, Array]], distance: float) -> tuple[Any, Array]:
    """Where the limit is decided, and its value: NaN if it depends on the side.

    `along(side, distance)` tells where it is accurate, and gives the values so far towards anchor 0 or 1.
    """
    (good, first), (also_good, second) = along(0, distance), along(1, distance / 64)
    settled = good & also_good & _agree(first, second, 2e-11).all(axis=0)
    if np.all(settled) or not np.any(good & also_good & ~settled):
        return settled, second
    decided, trends = good & also_good, []
    for side, start, values in ((0, distance, first), (1, distance / 64, second)):
        (good, closer), (also_good, closest) = along(side, start**2), along(side, start**4)
        decided = decided & good & also_good
        trends.append(_trend(values, closer, closest))
    return settled | decided, np.where(
        settled, second, np.where(_agree(trends[0], trends[1], 1e-12), trends[0], np.nan)
    )


def extrapolated(along: Callable[[int, float], tuple[Any, Array]]) -> tuple[Any, Array]:
    """The limit of what is analytic, from points far enough off for poles of higher order to cancel accurately.

    Five even steps give a quartic, which must be close to a cubic.
    """
    accurate: Any = True
    limits = []
    for side in (0, 1):
        flags, tables = zip(*(along(side, k * 2.0**-11) for k in range(1, 6)), strict=True)
        value, last_term = np.tensordot([[5, -10, 10, -5, 1], [1, -4, 6, -4, 1]], tables, 1)
        accurate = accurate & np.all(flags, axis=0) & (abs(last_term) <= 2e-11 * abs(value)).all(axis=0)
        limits.append(value)
    return accurate & _agree(limits[0], limits[1], 2e-11).all(axis=0), limits[0]


def direction(points: Array, anchor: Sequence[float]) -> Array:
    """Towards the anchor, and no longer in any coordinate than that coordinate is large."""
    step = np.where(np.isfinite(points), np.array(anchor)[:, None] - points, 0.0)
    return step * np.where(points == 0, 1.0, abs(points / step)).min(axis=0, initial=1.0)


def precise_value(
    domain: Kernel, kernel: Kernel, errors: Kernel | None, anchors: Sequence[Sequence[float]], point: Array, width: int
) -> Array:
    """The components at one point in mpmath, or else their limits there."""
    here = point.tolist()
    rays = [_Ray(here, direction(point[:, None], anchor)[:, 0].tolist()) for anchor in anchors]
    if not rays[0].is_inside(domain, 0):  # and doubles rounded it to the boundary
        for ray in rays:
            ray.start_at_boundary(domain)
    elif np.isfinite(point).all() and (values := rays[0].values(kernel, errors, 0)):
        return np.array(values)

    def along(side: int, distance: float) -> tuple[bool, Array]:
        values = rays[side].values(kernel, errors, -round(math.log2(distance)))
        return values is not None, np.array(values or [math.nan] * width)

    decided, limits = limit(along, 2.0**-64)
    return np.where(decided, limits, np.nan)


class _Ray:
    """The points origin + (start + 2^-depth) step, where depth 0 is the origin. Infinity stands for 2^depth."""

    def __init__(self, origin: Sequence[float], step: Sequence[float]) -> None:
        self.origin, self.step = origin, step
        self.start: Any = 0

    def is_inside(self, domain: Kernel, distance: Any) -> bool:
        m = Multiprecision(512)
        return bool(domain(m, *(m.number(x) + distance * s for x, s in zip(self.origin, self.step, strict=True)))[1])

    def start_at_boundary(self, domain: Kernel) -> None:
        outside, self.start = 0, Multiprecision(512).number(2.0**-30)
        if not self.is_inside(domain, self.start):
            self.start = math.nan
            return
        for _ in range(300):
            middle = (outside + self.start) / 2
            outside, self.start = (outside, middle) if self.is_inside(domain, middle) else (middle, self.start)

    def values(self, kernel: Kernel, errors: Kernel | None, depth: int) -> list[float] | None:
        values = resolved(kernel, errors, partial(self._point, depth), depth)
        return values and [float(x) + 0.0 for x in values]

    def _point(self, depth: int, context: Any) -> list[Any]:
        distance = context.fadd(self.start, 2.0**-depth, exact=True) if depth else 0
        origin = (x if math.isfinite(x) else math.copysign(2.0**depth, x) for x in self.origin)
        return [
            context.fadd(x, context.fmul(distance, s, exact=True), exact=True)
            for x, s in zip(origin, self.step, strict=True)
        ]


def _agree(x: Array, y: Array, tolerance: float) -> Array:
    return (x == y) | (abs(x - y) < tolerance * abs(y))


def _trend(first: Array, second: Array, third: Array) -> Array:
    """The limit that three values suggest, each at the square of the last one's distance.

    What moves more slowly than a logarithm may yet turn round, and stays undecided.
    """
    vanishes = (abs(third) < 0.500001 * abs(second)) & (abs(second) < 0.500001 * abs(first))
    vanishes |= (abs(second) < 0.999 * abs(first)) & _agree(third / second, (second / first) ** 2, 1e-12)  # a low power
    diverges = (third - second) / (second - first) > 1.9999999
    cases = [_agree(second, third, 1e-13), vanishes, diverges]
    return np.select(cases, [third, 0.0, np.copysign(np.inf, third - second)], np.nan)
