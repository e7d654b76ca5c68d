"""Second thoughts on the points where double precision cancels, leaves its range or meets a singularity."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from symgeom.numerics.double import HUGE, Double, Saturating, SaturatingArray
from symgeom.numerics.multiprecision import Multiprecision
from symgeom.numerics.near_pairs import taylor_remainder

Array = np.ndarray[Any, Any]
Kernel = Callable[..., tuple[Any, ...]]

_SEVERAL = 4  # fewer points cost less in mpmath than the overhead of one pass in double-double
_MAXIMUM_BITS = 2**15


def run_in_double(kernel: Kernel, block: Sequence[Any], domain: Kernel | None = None) -> tuple[Any, Any, list[Any]]:
    """The domain's verdicts, where the values can be trusted, and the values."""
    events: list[str] = []
    m = Double()
    with np.errstate(all="call", call=lambda event, _: events.append(event)):
        verdicts = domain and domain(m, *block)
        accurate, *values = kernel(m, *block)
    if events:
        others = values
        with np.errstate(all="ignore"):
            if set(events) != {"invalid value"}:
                others = list(kernel(Saturating(), *(np.asarray(x).view(SaturatingArray) for x in block))[1:])
            for value, other in zip(values, others, strict=True):
                value, other = np.clip(value, -HUGE, HUGE), np.clip(np.asarray(other), -HUGE, HUGE)
                accurate = accurate & (abs(value - other) <= 1e-13 * abs(value) + 1e-300)
    return verdicts, accurate, values


def tabulate(values: Sequence[Any], count: int) -> Array:
    table = np.empty((len(values), count))
    for row, value in enumerate(values):
        table[row] = value
    return table


class Refinement:
    """Tries ever slower ways, each on the points that are still left.

    `direct` is the formula, `rescaled` a form of it that overflows less, and `near` the integrand of a divergence's
    Taylor remainder. `extended` is double-double arithmetic, if it has all the functions needed. At a singular point
    the result is the limit from the directions of two `anchors` inside the domain, and NaN if there is none.
    """

    def __init__(
        self,
        direct: Kernel,
        extended: Any,
        anchors: Sequence[Sequence[float]],
        rescaled: Kernel | None = None,
        near: Kernel | None = None,
    ) -> None:
        self.careful, self.rescaled, self.near = rescaled or direct, rescaled, near
        self.extended, self.anchors = extended, anchors

    def __call__(self, points: Array, width: int) -> Array:
        """A row for each of `width` components from a row for each argument."""
        table = np.empty((width, points.shape[1]))
        left = np.arange(points.shape[1])
        with np.errstate(all="ignore"):
            for fewest, attempt in self._attempts():
                if len(left) >= fewest:
                    accurate, values = attempt(points)
                    table[:, slice(None) if len(left) == table.shape[1] else left] = values
                    doubtful = np.flatnonzero(~(accurate & ~np.isnan(values).any(axis=0)))
                    left, points = left[doubtful], points[:, doubtful]
                if not len(left):
                    return table
            distinct, copies = np.unique(points, axis=1, return_inverse=True)
            columns = [self._in_mpmath(point, width) for point in distinct.T.tolist()]
            table[:, left] = np.transpose(columns)[:, copies.ravel()]
        return table

    def _attempts(self) -> Iterator[tuple[int, Callable[[Array], tuple[Any, Array]]]]:
        """Each with the fewest points for which it is worth its overhead."""
        if self.near:
            yield 512, partial(self._between, self._in_double, 3)
            yield 1, partial(self._between, self._in_double, 8)
        if self.rescaled:
            yield 1, partial(self._tabulated, self._in_double, self.rescaled)
        if self.extended:
            yield _SEVERAL, partial(self._tabulated, self._in_extended, self.careful)
            if self.near:
                yield _SEVERAL, partial(self._between, self._in_extended, 3)
            yield _SEVERAL, self._limit_in_extended

    def _in_double(self, kernel: Kernel, arguments: Sequence[Any]) -> tuple[Any, list[Any]]:
        return run_in_double(kernel, arguments)[1:]

    def _in_extended(self, kernel: Kernel, arguments: Sequence[Any]) -> tuple[Any, list[Any]]:
        accurate, *pairs = kernel(self.extended, *map(self.extended.number, arguments))
        values = list(map(self.extended.rough, pairs))
        for value in values:
            accurate = accurate & np.isfinite(value)
        return accurate, values

    def _tabulated(self, run: Callable[..., Any], kernel: Kernel, points: Array) -> tuple[Any, Array]:
        accurate, values = run(kernel, list(points))
        return accurate, tabulate(values, points.shape[1])

    def _between(self, run: Callable[..., Any], nodes: int, points: Array) -> tuple[Any, Array]:
        return taylor_remainder(lambda t: run(self.near, [*points, t]), points.shape[1], nodes)

    def _limit_in_extended(self, points: Array) -> tuple[Any, Array]:
        """Enough for simple poles that cancel and for 0 log 0, of which a whole batch may consist."""
        accurate, tables = True, []
        for size, anchor in zip((2.0**-44, 2.0**-50), self.anchors, strict=True):
            moved = [
                self.extended.number(x) + size * step
                for x, step in zip(points, _direction(points, anchor), strict=True)
            ]
            good, values = self._in_extended(self.careful, moved)
            accurate = accurate & good
            tables.append(tabulate(values, points.shape[1]))
        return accurate & (abs(tables[0] - tables[1]) <= 2e-11 * abs(tables[1])).all(axis=0), tables[1]

    def _in_mpmath(self, point: Sequence[float], width: int) -> list[float]:
        values = self._precisely(point, None, 0) if all(map(math.isfinite, point)) else None
        if values is None:
            first, second = (self._limit(point, anchor) or [math.nan] * width for anchor in self.anchors)
            return [a if math.isclose(a, b, rel_tol=1e-12) else math.nan for a, b in zip(first, second, strict=True)]
        return list(map(float, values))

    def _limit(self, point: Sequence[float], anchor: Sequence[float]) -> list[float] | None:
        direction = _direction(np.array(point)[:, None], anchor)[:, 0].tolist()
        trail: list[list[Any]] = []
        for depth in (64, 128, 256):
            if (values := self._precisely(point, direction, depth)) is None:
                return None
            trail.append(values)
            if depth > 64 and all(map(_settled, *trail[-2:])):
                return list(map(float, values))
        return list(map(_trend, *trail))

    def _precisely(self, point: Sequence[float], direction: Sequence[float] | None, depth: int) -> list[Any] | None:
        """The values 2^-depth along `direction` from the point, or None where they are undefined."""
        bits = 160 + 2 * depth
        earlier = None
        while True:
            m = Multiprecision(bits)
            numbers = [m.number(x) if math.isfinite(x) else m.context.ldexp(math.copysign(1, x), depth) for x in point]
            if direction:
                steps = (m.context.ldexp(step, -depth) for step in direction)
                numbers = list(map(partial(m.context.fadd, exact=True), numbers, steps))
            accurate, *values = self.careful(m, *numbers)
            values = list(map(m.number, values))
            defined = not any(map(m.context.isnan, values))
            if defined and accurate:
                return values
            if not defined and bits > 1000 + 2 * depth:
                return None
            # A true zero never looks accurate. It shows as a value that stays below the range of doubles.
            enough = 1400 + 2 * depth + (2 * m.reach if m.reach < _MAXIMUM_BITS // 4 else 0)
            if defined and bits >= enough and earlier and list(map(float, values)) == earlier:
                return [value if float(value) else m.number(0) for value in values]
            if bits >= _MAXIMUM_BITS:
                return None
            earlier = list(map(float, values))
            bits = bits * 2 if defined and all(values) else max(bits + bits // 4, 1200)


def _direction(points: Array, anchor: Sequence[float]) -> Array:
    """Towards the anchor, and no longer in any coordinate than that coordinate is large."""
    step = np.where(np.isfinite(points), np.array(anchor)[:, None] - points, 0.0)
    return step * np.where(points == 0, 1.0, abs(points / step)).min(axis=0, initial=1.0)


def _settled(earlier: Any, later: Any) -> bool:
    return bool(earlier == later or abs(later - earlier) < 1e-14 * abs(later))


def _trend(first: Any, second: Any, third: Any) -> float:
    """The limit that values suggest whose distances from the point are each the square of the last."""
    if _settled(second, third):
        return float(third)
    if abs(third) < 0.6 * abs(second) < 0.36 * abs(first):
        return 0.0
    return math.copysign(math.inf, third - second) if (third - second) / (second - first) > 0.99 else math.nan
