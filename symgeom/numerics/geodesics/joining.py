"""The geodesic between two points: several trial paths are relaxed on finer and finer meshes, and the shortest wins."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from symgeom.numerics.double import Array
from symgeom.numerics.geodesics.chart import TOLERANCE, Chart, solve, squared_norm
from symgeom.numerics.geodesics.paths import NODES, Paths
from symgeom.numerics.geodesics.relaxation import has_escaped, relaxed

_PIECES = (1, 2, 3, 5, 8, 12, 18, 27, 40, 60, 90)
_CHECKED_PIECES = 16
_GROWN_PIECES = 12

# From paths and the number of the pair that each joins: vectors [coordinate, path, any], the steps from the origin to
# where they are attached, and the size that their errors are relative to, if not the length.
Reading = Callable[[Paths, Array], tuple[Array, Array, Array | None]]


def join(chart: Chart, p: Array, q: Array, is_minimal: bool, read: Reading) -> tuple[Array, Array]:
    """The length of the geodesic for each pair of distinct points, or NaN, and what `read` finds on it.

    A path is settled when two meshes agree on both, and a fine sample of it lies in the domain and has that length.
    A pair fails if none settles or, if `is_minimal`, while an unsettled path is shorter.
    """
    paths, pair = _trial_paths(chart, p, q, is_minimal)
    old_length, old_values = np.full(len(pair), np.nan), np.full_like(read(paths, pair)[0], np.nan)
    best, found = np.full(p.shape[1], np.inf), np.full((len(p), p.shape[1], old_values.shape[-1]), np.nan)
    escaped = np.full_like(best, np.inf)  # the least length of a path that keeps running off to the boundary
    for level, pieces in enumerate(_PIECES):
        if level:
            paths = _refined(chart, paths, pieces, p[:, pair], q[:, pair])
        if pieces == _GROWN_PIECES and not is_minimal and (is_lost := np.isnan(old_length)).any():
            grown = _grown(chart, p[:, pair[is_lost]], q[:, pair[is_lost]])
            paths.nodes[:, is_lost], paths.knots[is_lost] = grown.nodes, grown.knots
        paths, has_arrived = relaxed(chart, paths, is_minimal)
        length, (values, places, scale) = paths.lengths(chart), read(paths, pair)
        errors = chart.norm(paths.origin[..., None] + places, values - old_values).max(-1, initial=0)
        change = abs(length - old_length)
        is_settled = has_arrived & (change <= TOLERANCE * length)
        is_settled &= errors <= TOLERANCE * (length if scale is None else scale)
        if is_settled.any():
            sampled = paths[is_settled].divided(max(2, _CHECKED_PIECES // pieces)).lengths(chart)
            is_settled[is_settled] = abs(sampled / length[is_settled] - 1) <= TOLERANCE
        np.minimum.at(best, pair[is_settled], length[is_settled])
        wins = is_settled & (length == best[pair])
        found[:, pair[wins]] = values[:, wins]

        may_be_shorter = length - np.nan_to_num(4 * change) < best[pair] * (1 - 10 * TOLERANCE)
        goes_on = np.isinf(best[pair]) | (is_minimal & may_be_shorter)
        goes_on &= ~is_settled & ~_is_repeat(pair, length, has_arrived)
        if pieces >= _GROWN_PIECES and (doubtful := np.flatnonzero(goes_on & ~has_arrived)).size:
            gone = doubtful[has_escaped(chart, paths[doubtful])]
            np.fmin.at(escaped, pair[gone], length[gone])
            goes_on[gone] = False
        paths, pair = paths[goes_on], pair[goes_on]
        old_length, old_values = np.where(has_arrived, length, np.nan)[goes_on], values[:, goes_on]
        if not pair.size:
            break
    best[pair] = np.inf
    return np.where(np.isinf(best) | (is_minimal & (escaped < best)), np.nan, best), found


def segment_lengths(chart: Chart, p: Array, q: Array) -> Array:
    """By quadrature alone, or NaN. With one coordinate this is the distance, however uneven the metric is."""
    chord = chart.difference(p, q)[..., None]
    paths = Paths.along(chart.inward(p), lambda t: chord * t, np.tile([0.0, 1.0], (p.shape[1], 1)))
    (lengths, old), pair = np.full((2, p.shape[1]), np.nan), np.arange(p.shape[1])
    for parts in (_CHECKED_PIECES, 3, 3, 3, 3):
        paths = paths.divided(parts)
        new = paths.lengths(chart)
        is_settled = abs(new - old) <= TOLERANCE / 10 * new
        lengths[pair[is_settled]] = new[is_settled]
        paths, old, pair = paths[~is_settled], new[~is_settled], pair[~is_settled]
        if not pair.size:
            break
    return lengths


def _is_repeat(pair: Array, length: Array, has_arrived: Array) -> Array:
    """Marks all but one of the paths of a pair that arrived at the same length, or that are outside the domain."""
    key = np.where(np.isfinite(length), np.where(has_arrived, length, np.nan), -1)
    order, is_repeat = np.lexsort((key, pair)), np.zeros(len(pair), bool)
    is_repeat[order[1:]] = (np.diff(pair[order]) == 0) & (np.diff(key[order]) <= TOLERANCE / 10 * abs(key[order[1:]]))
    return is_repeat


def _segments(chart: Chart, p: Array, q: Array, knots: Array) -> Paths:
    """Straight in the given coordinates, which keeps them inside a convex domain."""
    start, end = p[..., None], q[..., None]

    def steps(t: Array) -> Array:
        return chart.difference(start, np.where(t < 0.5, start + t * (end - start), end - (1 - t) * (end - start)))

    return Paths.along(chart.inward(p), steps, knots)


def _refined(chart: Chart, paths: Paths, pieces: int, p: Array, q: Array) -> Paths:
    """On a new mesh. A path that is outside the domain there starts again as a segment."""
    finer = Paths.along(paths.origin, paths.at, paths.finer_knots(chart, pieces))
    if (is_lost := ~np.isfinite(finer.lengths(chart))).any():
        knots = np.tile(np.sin(np.linspace(0, np.pi / 2, pieces + 1)) ** 2, (is_lost.sum(), 1))
        finer.nodes[:, is_lost] = _segments(chart, p[:, is_lost], q[:, is_lost], knots).nodes
        finer.knots[is_lost] = knots
    return finer


def _grown(chart: Chart, p: Array, q: Array) -> Paths:
    """By moving the far end from p to q in stages, for connections that have no energy to lead the way."""
    stages, chord = 16, chart.difference(p, q)[..., None]
    knots = np.tile(np.linspace(0, 1, _GROWN_PIECES + 1), (p.shape[1], 1))
    paths = Paths.along(chart.inward(p), lambda t: chord * t / stages, knots)
    for stage in range(1, stages):
        paths, _ = relaxed(chart, paths, False)
        paths = Paths.along(paths.origin, paths.at, paths.finer_knots(chart, _GROWN_PIECES))
        paths = paths.moved(paths.nodes / stage)
    return paths


def _trial_paths(chart: Chart, p: Array, q: Array, is_minimal: bool) -> tuple[Paths, Array]:
    """The segment in each kind of coordinates and, if `is_minimal`, arcs to both sides in each normal direction."""
    segments = _segments(chart, p, q, np.tile([0.0, 1.0], (p.shape[1], 1)))
    straight = replace(segments, nodes=segments.nodes[..., -1:] * NODES)
    trials = [straight.nodes, segments.nodes]
    if is_minimal:
        length = straight.lengths(chart)
        for normal in _normals(chart, straight):
            for side in (1, -1):
                bulge = (side * normal * length)[..., None, None] * 2 * NODES * (1 - NODES)
                for _ in range(8):
                    if not (is_wild := ~(straight.moved(bulge).lengths(chart) < 3 * length)).any():
                        break
                    bulge[:, is_wild] /= 3
                trials.append(straight.nodes + bulge)
    pair = np.tile(np.arange(p.shape[1]), len(trials))
    return replace(straight[pair], nodes=np.concatenate(trials, axis=1)), pair


def _normals(chart: Chart, straight: Paths) -> Array:
    """Unit vectors [direction, coordinate, path] that span the normal space at the middle of each segment."""
    chord = straight.nodes[..., -1, -1]
    g = chart.metric(straight.origin + chord / 2)
    scale = np.nan_to_num(np.einsum("iip->ip", g) ** 0.5, nan=1.0)
    # Covectors that vanish on the chord, found in units in which the metric has a diagonal of ones.
    covectors = np.linalg.qr((chord * scale).T[..., None], mode="complete")[0][..., 1:].transpose(1, 2, 0)
    normals = solve(g, covectors * scale[:, None])
    return (normals / np.sqrt(squared_norm(g[:, :, None], normals))).swapaxes(0, 1)
