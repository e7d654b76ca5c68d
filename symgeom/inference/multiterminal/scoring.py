"""The root of the zero-rate estimating equations (6.30) for given counts, by Fisher scoring in floating point."""

from collections.abc import Callable

import numpy as np

from symgeom.errors import DerivationError, SingularMetricError
from symgeom.inference.fitting.information import inverse_if_regular
from symgeom.numerics.double import Array

Jets = Callable[[Array], Array]  # the table and its derivative in each parameter; NaN outside the domain

UNDETERMINED = "the marginal laws do not determine the parameters: g_M is singular"
_STEPS, _HALVINGS = 300, 30
_SETTLED, _MARGIN = 1e-12, 1e-9  # the last step, and the least distance to the boundary, relative to 1 + |parameter|


def solve(jets: Jets, counts: list[Array], starts: list[Array]) -> tuple[Array, Array]:
    """The root whose marginal laws fit best, and the inverse of N g_M there."""
    size = counts[0].sum()
    seen = np.concatenate(counts) / size

    def projected(point: Array) -> tuple[Array, Array, float]:
        """The score, g_M, and the mean log-likelihood of the marginal laws."""
        tables = jets(point)
        (eta, *slopes), p = np.hstack([tables.sum(axis=2), tables.sum(axis=1)]), tables[0]
        if not np.isfinite(tables).all() or (eta[seen > 0] <= 0).any():
            return point * np.nan, np.full((len(point),) * 2, np.nan), np.nan
        moments = np.diag(eta) + np.block([[0 * p @ p.T, p], [p.T, 0 * p.T @ p]])
        scale = np.sqrt(np.where(eta > 0, eta, 1))  # so that a rare value does not pass for a dependent one
        inverse = np.linalg.pinv((moments - np.outer(eta, eta)) / np.outer(scale, scale), 1e-12, hermitian=True)
        weights = slopes / scale @ inverse / scale
        return weights @ (seen - eta), weights @ np.transpose(slopes), seen[seen > 0] @ np.log(eta[seen > 0])

    def step(point: Array) -> tuple[Array, Array]:
        score, g, _ = projected(point)
        return (point * np.nan if (inverse := inverse_if_regular(g)) is None else inverse @ score), score

    def is_interior(point: Array) -> bool:
        shifts = np.diag(_MARGIN * (1 + abs(point)))
        return all(np.isfinite(jets(point + shift)).all() for shift in (*shifts, *-shifts))

    with np.errstate(all="ignore"):
        if all(inverse_if_regular(projected(start)[1]) is None for start in starts):
            raise SingularMetricError(UNDETERMINED)
        roots = [root for start in starts if (root := _rest(step, start)) is not None and is_interior(root)]
    if not roots:
        raise DerivationError("the estimating equations have no root inside the domain for these counts")
    best = max(roots, key=lambda root: projected(root)[2])
    return best, np.linalg.inv(size * projected(best)[1])


def _rest(step: Callable[[Array], tuple[Array, Array]], point: Array) -> Array | None:
    """Where the steps die away. One is halved while it leaves the domain, or goes far beyond the root."""
    move, score = step(point)
    for _ in range(_STEPS):
        if (abs(move) <= _SETTLED * (1 + abs(point))).all():
            return point
        for scale in 0.5 ** np.arange(_HALVINGS):
            onward, there = step(point + scale * move)
            if np.isfinite(onward).all() and there @ move >= -(score @ move) / 2:
                break
        else:
            return None
        point, move, score = point + scale * move, onward, there
    return None
