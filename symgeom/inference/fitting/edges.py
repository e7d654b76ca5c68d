"""A maximum on the closed ends and walls of a domain, by the method of the active set."""

from collections.abc import Sequence

import numpy as np

from symgeom.inference.fitting.ascent import Climb, climb
from symgeom.inference.fitting.domain import TOUCHING, Edges, last_digit, rounding
from symgeom.inference.fitting.likelihood import Jet, Likelihood
from symgeom.numerics.double import Array

_DEPTH = 4.0  # roundings, by which a point stays inside its edges
_BALANCED = 1e-6  # a slope into the domain that counts as none, in standard deviations for one observation


def on_an_edge(likelihood: Likelihood, slope: Climb, held: Sequence[int] = ()) -> Climb:
    """The maximum just inside the closed edges that a climb was heading for, or else that climb."""
    domain, first, point = likelihood.domain, slope.trail[0], slope.point
    if slope.is_maximum or not any(edges := domain.reached(first, point)):
        return slope
    for _ in range(2 + 2 * len(point)):
        face = Face(likelihood, edges, point, held)
        top = climb(face, face.placed(point), face.free)
        point = face.placed(top.point)
        if not top.is_maximum:
            if top.value == -np.inf or edges == (edges := domain.reached(first, point)):
                break
        elif (binding := face.binding(point)) != edges:
            edges, point = binding, point + 0.01 * (first - point)
        elif slope.value - top.value - 1e-9 < face.last_gain(point) < np.inf:
            return top._replace(trail=[point], information=None)
        else:
            break
    return slope


def face_at(likelihood: Likelihood, point: Array, held: Sequence[int] = ()) -> "Face":
    """Of the edges from which only rounding parts the point."""
    return Face(likelihood, likelihood.domain.reached(point, point), point, held)


class Face:
    """A likelihood on some edges, in the `free` parameters. An end fixes a parameter, and a wall makes one follow."""

    def __init__(self, likelihood: Likelihood, edges: Edges, point: Array, held: Sequence[int]) -> None:
        self._likelihood, self._edges, self.domain = likelihood, edges, likelihood.domain
        self._inward = np.zeros(len(point))
        for n, end in edges.ends.items():
            self._inward[n] = 1 if end == self.domain.lower[n] else -1
        self._is_loose = ~np.isin(np.arange(len(point)), held)
        self._walls, self._following = self._pivots(point)
        self.free = np.setdiff1d(np.arange(len(point)), [*edges.ends, *self._following, *held])

    def _pivots(self, point: Array) -> tuple[list[int], list[int]]:
        """Independent walls, and a parameter for each, by elimination. One that is near a bound stays free."""
        domain, walls, following = self.domain, [], []
        room = np.minimum(np.minimum(point - domain.lower, domain.upper - point), abs(point).max() or 1.0)
        normals = domain.margins(point)[self._edges.walls, 1:] * room * (self._inward == 0) * self._is_loose
        for wall, normal, size in zip(self._edges.walls, normals, abs(normals).max(axis=1), strict=True):
            if abs(normal[n := int(abs(normal).argmax())]) > 1e-9 * size:
                walls.append(wall)
                following.append(n)
                normals -= np.outer(normals[:, n] / normal[n], normal)
        return walls, following

    def placed(self, point: Array, depth: float = _DEPTH) -> Array:
        """Just inside the edges, by Newton's method in the parameters that follow."""
        point = point.copy()
        for n, end in self._edges.ends.items():
            point[n] = end + depth * self._inward[n] * last_digit(end)
        for wall in set(self._edges.walls).difference(self._walls):  # it runs through a corner of the ends
            margin, *normal = self.domain.margins(point)[wall]
            n = (normal * self._inward).argmax()
            if margin < 0 and depth and self._inward[n]:
                point[n] -= 2 * margin / normal[n]
        for _ in range(30 * bool(self._walls)):
            rows = self.domain.margins(point)[self._walls]
            excess = rows[:, 0] - depth * rounding(rows, point)
            if not (abs(excess) > depth / 2 * rounding(rows, point)).any():
                break
            point[self._following] -= self._solved(rows[:, 1:], excess)
        return point

    def _solved(self, normals: Array, changes: Array) -> Array:
        """The steps of the following parameters that change the margins by so much."""
        try:
            return np.linalg.solve(normals[:, self._following], changes)
        except np.linalg.LinAlgError:
            return changes * np.nan

    def _tangents(self, point: Array) -> tuple[Array, Array]:
        """How every parameter moves with each free one, and how the following ones move with each margin."""
        normals = self.domain.margins(point)[self._walls, 1:]
        inverse, tangents = self._solved(normals, np.eye(len(normals))), np.eye(len(point))
        tangents[self._following] -= inverse @ normals
        return tangents, inverse

    def margins(self, point: Array) -> Array:
        """Of the other walls."""
        rows = np.delete(self.domain.margins(point := self.placed(point)), self._edges.walls, axis=0)
        return np.column_stack([rows[:, 0], rows[:, 1:] @ self._tangents(point)[0]])

    def contains(self, point: Array) -> bool:
        return self.domain.contains(self.placed(point))

    def jet(self, point: Array, free: Array) -> tuple[Jet, Jet] | None:
        """The information is that of the Lagrangian, so it counts how the walls bend."""
        point, moving = self.placed(point), np.union1d(free, self._following).astype(int)
        rows = self.domain.margins(point)[self._walls]
        if (rows[:, 0] > TOUCHING * rounding(rows, point)).any() or not (found := self._likelihood.jet(point, moving)):
            return None
        (value, gradient, information), noise = found
        tangents, inverse = self._tangents(point)
        if self._walls:
            weights = gradient[np.searchsorted(moving, self._following)] @ inverse
            value -= weights @ rows[:, 0]  # so that it is the same however the margins round
            information = (
                information + np.tensordot(weights, self.domain.bends(point)[self._walls], 1)[moving][:, moving]
            )
        along = tangents[moving][:, free]
        sizes = abs(along)
        return (
            Jet(value, gradient @ along, along.T @ information @ along),
            Jet(noise.value, noise.gradient @ sizes, sizes.T @ noise.information @ sizes),
        )

    def empirical_information(self, point: Array) -> Array:
        point, moving = self.placed(point), np.flatnonzero(self._inward == 0)
        tangents = self._tangents(point)[0][moving]
        return tangents.T @ self._likelihood.empirical_information(point)[moving][:, moving] @ tangents

    def binding(self, point: Array) -> Edges:
        """All the edges if the slope leads out through them (Karush, Kuhn and Tucker), or else those it presses on."""
        from scipy.optimize import nnls

        ends, walls = self._edges
        if not (ends or walls) or not (found := self._likelihood.jet(point, np.arange(len(point)))):
            return self._edges
        scale = np.sqrt(abs(found[0].information.diagonal()))
        scale = np.where(self._is_loose, np.where(scale == 0, 1, scale), np.inf)
        normals = np.vstack([np.diag(self._inward)[list(ends)], self.domain.margins(point)[walls, 1:]]) / scale
        normals /= np.maximum(abs(normals).max(axis=1, keepdims=True), np.finfo(float).tiny)
        weights, rest = nnls(normals.T, -found[0].gradient / scale)
        if rest < _BALANCED * (1 + weights.sum()):
            return self._edges
        kept = {n: end for (n, end), weight in zip(ends.items(), weights, strict=False) if weight}
        return Edges(kept, [wall for wall, weight in zip(walls, weights[len(ends) :], strict=True) if weight])

    def last_gain(self, point: Array) -> float:
        """Over the last roundings before the edges. It is infinite at a pole, where each factor closer gains alike."""
        points = np.array([self.placed(point, _DEPTH * 16**n) for n in range(3)])
        last, earlier = -np.diff(self._likelihood.values(points, True))
        return np.inf if last > 1e-9 and earlier < 1.5 * last else last if 0 < last < np.inf else 0.0

    def exactly(self, point: Array) -> Array:
        """On the edges themselves, unless rounding puts that outside."""
        there = self.placed(point, 0)
        return there if not self._edges.walls or self.domain.is_within_walls(there) else point
