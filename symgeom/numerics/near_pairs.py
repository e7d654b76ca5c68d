"""A divergence between close points, from its second derivative f''(t) along the segment between them.

The divergence is the integral of (1 - t) f''(t) over [0, 1]. Gauss's rule gives it, and the same samples give the
expansion of f'' in orthogonal polynomials, whose decay shows whether the rule has converged.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from symgeom.numerics.double import Array, Kernel

# With this many nodes, the ratio by which the expansion must decay. The error is about ratio^(2 nodes).
DECAY = {3: 0.012, 8: 0.1}


def taylor_remainder(kernel: Kernel, run: Callable[..., Any], nodes: int, points: Array) -> tuple[Any, Array]:
    """Where it is accurate, and the divergence. `run` gives the kernel its arithmetic.

    The kernel tells where it is accurate, and gives f''(t), the step's length over its distance to the boundary, and
    whether the points are equal.
    """
    positions, projection = gauss_rule(nodes)
    flags, values = [], []
    for part in np.array_split(points, 1 + points.shape[1] * nodes // 16000, axis=1):  # to stay in cache
        good, (curvature, reach, equal) = run(kernel, [*part, positions[:, None]])
        value, *last = projection @ np.broadcast_to(curvature, (nodes, part.shape[1]))
        accurate = (good.all(axis=0) if np.ndim(good) == 2 else good) & (reach <= 4 * DECAY[nodes]) & (value < np.inf)
        for degree, coefficient in enumerate(last, nodes - 2):
            accurate &= abs(coefficient) <= value * DECAY[nodes] ** degree
        flags.append(accurate | equal)
        values.append(np.where(equal, 0.0, value))
    return np.concatenate(flags), np.concatenate(values)[None]


@cache
def gauss_rule(nodes: int) -> tuple[Any, Any]:
    """The nodes for the measure (1 - t) dt; and weights for the integral and for the two highest coefficients.

    By Golub and Welsch's method, from the recurrence of Jacobi's polynomials.
    """
    k = np.arange(nodes)
    diagonal = (1 - 1 / ((2 * k + 1) * (2 * k + 3))) / 2
    beside = np.sqrt(k * (k + 1)) / (4 * k + 2)
    positions, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(beside[1:], -1))
    return positions, vectors[0] * vectors[[0, -2, -1]] / 2
