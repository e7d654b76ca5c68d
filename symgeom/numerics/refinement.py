"""Second thoughts on the points where double precision cancels, leaves its range or meets a singularity."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from symgeom.numerics.double import HUGE, Array, Double, Kernel, Saturating, SaturatingArray
from symgeom.numerics.limits import direction, extrapolated, limit, precise_value

DOUBLE = Double()
_SEVERAL = 4  # fewer points cost less in mpmath than the overhead of one pass in double-double


def run_in_double(kernel: Kernel, block: Sequence[Any], domain: Kernel | None = None) -> tuple[Any, Any, list[Any]]:
    """The domain's verdicts, where the values can be trusted, and the values."""
    events: list[str] = []
    with np.errstate(all="call", call=lambda event, _: events.append(event)):
        verdicts = domain and domain(DOUBLE, *block)
        accurate, *values = kernel(DOUBLE, *block)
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

    `domain` tells where the arguments are allowed, and where the formula's conditions hold too. `direct` tells where
    it is accurate and gives the distinct components; `careful` does the same with fewer losses, and `near` for a
    divergence between close points. `extended` is double-double arithmetic, if it has all the functions needed.
    It comes before a `careful` that is costly. Limits are taken from the directions of two `anchors` inside the domain.
    `errors` gives each component and a bound on its error, unless `careful` is always accurate.
    """

    def __init__(
        self,
        domain: Kernel,
        direct: Kernel,
        extended: Any,
        anchors: Sequence[Sequence[float]],
        careful: Kernel | None = None,
        near: Callable[..., tuple[Any, Array]] | None = None,
        is_care_costly: bool = False,
        errors: Kernel | None = None,
    ) -> None:
        self.is_care_costly, self.errors = is_care_costly, errors
        self.careful, self.near = careful or direct, near
        self.domain, self.direct, self.extended, self.anchors = domain, direct, extended, anchors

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
                    left, points = left[doubtful], points.take(doubtful, axis=1)
                if not len(left):
                    return table
            distinct, copies = np.unique(points, axis=1, return_inverse=True)
            kernels = self.domain, self.careful, self.errors
            columns = [precise_value(*kernels, self.anchors, point, width) for point in distinct.T]
            table[:, left] = np.transpose(columns)[:, copies.ravel()]
        return table

    def _attempts(self) -> Iterator[tuple[int, Callable[[Array], tuple[Any, Array]]]]:
        """Each with the fewest points for which it is worth its overhead."""
        if self.near:
            yield 512, partial(self.near, self._in_double, 3)
            yield 1, partial(self.near, self._in_double, 8)
        if self.extended and self.is_care_costly:
            yield 256, partial(self._inside_in_extended, self.direct)
        if self.careful is not self.direct:
            yield 1, partial(self._tabulated, self._in_double, self.careful)
        if self.extended:
            yield _SEVERAL, partial(self._inside_in_extended, self.careful)
            if self.near:
                yield _SEVERAL, partial(self.near, self._in_extended, 3)
            # A whole batch may lie on a pole, or hold 0 log 0.
            yield _SEVERAL, lambda points: limit(partial(self._along, points), 2.0**-44)
            yield 4 * _SEVERAL, lambda points: extrapolated(partial(self._along, points))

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

    def _inside_in_extended(self, kernel: Kernel, points: Array) -> tuple[Any, Array]:
        accurate, table = self._tabulated(self._in_extended, kernel, points)
        return accurate & self.domain(self.extended, *map(self.extended.number, points))[1], table

    def _along(self, points: Array, side: int, distance: float) -> tuple[Any, Array]:
        steps = direction(points, self.anchors[side]) * distance
        moved = [self.extended.number(x) + step for x, step in zip(points, steps, strict=True)]
        accurate, values = self._in_extended(self.careful, moved)
        return accurate, tabulate(values, points.shape[1])
