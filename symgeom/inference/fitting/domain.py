"""Where the parameters may go, once the constants have values."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import S, Symbol

from symgeom.algebra.calculus import derivative
from symgeom.algebra.domains import Interval, Region
from symgeom.inference.fitting.kernels import Kernel, kernel
from symgeom.numerics.double import Array

TOUCHING = 100  # roundings, within which a point is on an edge


class Edges(NamedTuple):
    ends: dict[int, float]  # by parameter
    walls: list[int]


class Constraints:
    """The code for a smooth part of a domain: bounds that are numbers, and walls, which tie parameters together."""

    def __init__(self, region: Region, parameters: Sequence[Symbol]) -> None:
        constants = [symbol for symbol in region.domains if symbol not in parameters]
        arguments, ends, conditions = (*parameters, *constants), [], list(region.where)
        conditions += [b for c in constants for b in region.domains[c].bounds(c) if b.has_free(*parameters)]
        self.closed: list[bool] = []  # for each end
        for parameter in parameters:
            domain = region.domains[parameter]
            assert isinstance(domain, Interval)
            for end, is_closed, side in (
                (domain.lower, domain.lower_closed, -1),
                (domain.upper, domain.upper_closed, 1),
            ):
                moves = end.has_free(*parameters)
                self.closed.append(is_closed and not moves)
                ends.append(side * S.Infinity if moves else end)
                conditions += [sympy.Rel(parameter, end, ("<" if side > 0 else ">") + "=" * is_closed)] if moves else []
        self.walls = [c for c in conditions if isinstance(c, sympy.Rel) and hasattr(c, "gts")]
        self.closed_walls = [
            n
            for n, wall in enumerate(self.walls)
            if isinstance(wall, sympy.Ge | sympy.Le) and wall.has_free(*parameters)
        ]
        self.arguments, self._parameters = arguments, parameters
        self._gaps = gaps = [wall.gts - wall.lts for wall in self.walls]
        rows = [f for gap in gaps for f in (gap, *(derivative(gap, parameter) for parameter in parameters))]
        self.ends = kernel(constants, ends, Region())
        self.holds = kernel(arguments, [sympy.And(*conditions)], Region())
        self.margins = kernel(arguments, rows, Region())

    @cached_property
    def bends(self) -> Kernel:
        pairs = list(product(self._parameters, repeat=2))
        return kernel(self.arguments, [reduce(derivative, pair, gap) for gap in self._gaps for pair in pairs], Region())


class Domain:
    def __init__(self, constraints: Constraints, constants: Sequence[np.float64]) -> None:
        self._constraints, self.constants, self.walls = constraints, constants, constraints.walls
        self.lower, self.upper = np.reshape(constraints.ends(*constants), (-1, 2)).T

    def _closed_ends(self) -> Iterator[tuple[int, float]]:
        """Each parameter that may take an end of its interval, with that end."""
        for place in np.flatnonzero(self._constraints.closed).tolist():
            yield place // 2, (self.lower, self.upper)[place % 2][place // 2]

    def contains(self, point: Array) -> Any:
        """The coordinates run along the first axis."""
        within = ((self.lower < point.T) & (self.upper > point.T)).all(axis=-1)
        return within & self._constraints.holds(*point, *self.constants)[0]

    def reached(self, first: Array, last: Array) -> Edges:
        """The closed edges that a path touches at its last point, or has come far closer to."""
        ends = {
            n: end
            for n, end in self._closed_ends()
            if abs(last[n] - end) < max(1e-3 * abs(first[n] - end), TOUCHING * last_digit(end))
        }
        if not self._constraints.closed_walls:
            return Edges(ends, [])
        before, after = self.margins(first), self.margins(last)
        travel = abs(after[:, 1:]) @ abs(last - first)  # the only measure of a wall on which the path began
        is_near = after[:, 0] < np.maximum(1e-3 * before[:, 0] + 1e-6 * travel, TOUCHING * rounding(after, last))
        return Edges(ends, [n for n in self._constraints.closed_walls if is_near[n]])

    def is_interior(self, point: Array) -> bool:
        return bool(self.contains(point)) and not any(self.reached(point, point))

    def entered(self, point: Array, free: Array) -> Array:
        """With the free parameters moved across any wall that the point is beyond, if they can be."""
        for _ in range(10 * bool(self.walls)):
            margin, *slope = min(self.margins(point).tolist())
            if not margin < 0 or not (normal := np.array(slope)[free]).any():
                break
            point = point.copy()
            point[free] -= 1.01 * margin * normal / (normal @ normal)
        return point

    def is_within_walls(self, point: Array) -> bool:
        """In exact arithmetic."""
        values = dict(zip(self._constraints.arguments, map(sympy.Rational, (*point, *self.constants)), strict=True))
        return all(wall.xreplace(values) is sympy.true for wall in self.walls)

    def bends(self, point: Array) -> Array:
        """The Hessian of each wall's margin."""
        return np.reshape(self._constraints.bends(*point, *self.constants), (-1, len(point), len(point)))

    def margins(self, point: Array) -> Array:
        """A row for each wall: what is positive on its right side, and the gradient of that."""
        return np.reshape(self._constraints.margins(*point, *self.constants), (-1, 1 + len(point)))


def last_digit(x: Any) -> Any:
    """The least step from a number. At 0 it is one that can be divided by, as a term may be 0 log 0 there."""
    return np.maximum(np.spacing(abs(x)), 1e-100)


def rounding(margins: Array, point: Array) -> Array:
    """How far the last digits of the point move each of these margins."""
    return abs(margins[:, 1:]) @ last_digit(point)
