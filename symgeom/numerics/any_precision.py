"""Running a generated kernel to the precision that the caller has set in mpmath."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import mpmath
import numpy as np

from symgeom.numerics.multiprecision import Multiprecision
from symgeom.numerics.resolution import DOUBLE_SPAN, FURTHEST, resolved

_GUARD_BITS = 24


class AnyPrecision(NamedTuple):
    """A formula as a function of numbers, or of arrays of them that broadcast together."""

    domain: Callable[..., Any]  # whether the point is inside, meets the conditions, and is a pair of equal points
    kernel: Callable[..., Any]  # whether they are accurate, and the distinct components
    errors: Callable[..., Any]  # each component, and a bound on its error in epsilons
    anchors: Sequence[Sequence[float]]  # from which limits are approached
    layout: Any  # of the result's shape: which distinct component goes where
    otherwise: float  # inside the domain, where the conditions fail

    def __call__(self, *arguments: Any) -> Any:
        batch, *arrays = np.broadcast_arrays(0, *(np.asarray(x, object) for x in arguments))
        layout = np.array(self.layout, int)
        result = np.empty(batch.shape + layout.shape, object)
        for index in np.ndindex(batch.shape):
            values = self._at([_real(x[index]) for x in arrays], int(layout.max(initial=0)) + 1)
            result[index] = np.array([mpmath.mpf(value) for value in values])[layout]
        return result[()]

    def _at(self, point: Sequence[Any], width: int) -> Sequence[Any]:
        spread = max((abs(mpmath.mag(x)) for x in point if mpmath.isnormal(x)), default=0)
        depth = mpmath.mp.prec + _GUARD_BITS + min(spread, FURTHEST)  # which the point's own digits span
        m = Multiprecision(4 * depth)
        inside, valid, equal = self.domain(m, *map(m.context.convert, point))
        if not valid or equal:
            return [0 if valid else self.otherwise if inside else mpmath.nan] * width
        values = self._values(point, 0, depth) if all(map(mpmath.isfinite, point)) else None
        return values if values and all(map(mpmath.isfinite, values)) else self._limit(point, depth, width)

    def _limit(self, point: Sequence[Any], depth: int, width: int) -> Sequence[Any]:
        """From two directions, which must agree."""

        def along(anchor: Sequence[float], depth: int) -> Sequence[Any]:
            moved = [_towards(x, target, depth) for x, target in zip(point, anchor, strict=True)]
            return self._values(moved, depth, depth) or [mpmath.nan] * width

        starts = [along(anchor, depth) for anchor in self.anchors]
        if all(map(_is_same, *starts)):
            return starts[0]
        first, second = (
            list(map(_tendency, start, along(anchor, 2 * depth), along(anchor, 4 * depth)))
            for start, anchor in zip(starts, self.anchors, strict=True)
        )
        return [x if _is_same(x, y) else mpmath.nan for x, y in zip(first, second, strict=True)]

    def _values(self, point: Sequence[Any], depth: int, digits: int) -> list[Any] | None:
        """Nothing underflows here, so a zero must be far below all the numbers that it is made of."""
        values = resolved(
            self.kernel,
            self.errors,
            lambda context: [*map(context.convert, point)],
            depth,
            mpmath.mp.prec + 4,
            lambda reach: DOUBLE_SPAN + 4 * digits + 2 * reach,
        )
        return values and [*map(mpmath.mp.convert, values)]


def _real(x: Any) -> Any:
    number = mpmath.mpmathify(x)
    if number.imag:
        raise TypeError("arguments must be real numbers, not complex ones")
    return +number if isinstance(number, mpmath.mp.constant) else number.real


def _towards(x: Any, target: float, depth: int) -> Any:
    if mpmath.isinf(x):
        return mpmath.sign(x) * mpmath.ldexp(1 + abs(target), depth)
    return mpmath.fadd(x, mpmath.ldexp(mpmath.fsub(target, x, prec=depth), -depth), exact=True)


def _is_same(x: Any, y: Any) -> bool:
    return bool(x == y or abs(x - y) < mpmath.eps * abs(y) / 4)


def _tendency(first: Any, second: Any, third: Any) -> Any:
    """The limit that three values suggest, each at the square of the last one's distance."""
    if _is_same(second, third):
        return third
    if abs(third) < 0.51 * abs(second) < 0.26 * abs(first):
        return mpmath.mpf(0)
    if first != second and (third - second) / (second - first) > 1.999:
        return (third - second) * mpmath.inf
    return mpmath.nan
