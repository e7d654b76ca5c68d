"""A divergence between close points, from its second derivative f''(t) along the segment between them.

The divergence is the integral of (1 - t) f''(t) over [0, 1]. Gauss's rule gives it, and the same samples give the
expansion of f'' in orthogonal polynomials, whose decay shows whether the rule has converged.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from symgeom.numerics.double import Array, Double, Kernel

# With this many nodes, the ratio by which the expansion must decay. The error is about ratio^(2 nodes).
DECAY = {3: 0.012, 8: 0.1}


def taylor_remainder(
    step: Kernel, kernel: Kernel, run: Callable[..., Any], nodes: int, points: Array
) -> tuple[Any, Array]:
    """Where it is accurate, and the divergence. `run` gives the kernels their arithmetic.

    `step` tells whether the points are equal, and gives the step's length over its distance to the boundary.
    `kernel` tells where it is accurate, and gives f''(t).
    """
    equal, reach = step(Double(), *points)
    accurate, values = np.array(np.broadcast_to(equal, points.shape[1])), np.zeros((1, points.shape[1]))
    close = np.flatnonzero(~accurate & (reach <= 4 * DECAY[nodes]))
    (positions, projection), size = gauss_rule(nodes), 16000 // nodes  # to stay in cache
    for start in range(0, len(close), size):
        chosen = slice(start, start + size) if len(close) == len(accurate) else close[start : start + size]
        part = points[:, chosen]
        good, (curvature,) = run(kernel, [*part, positions[:, None]])
        value, second_last, last = projection @ np.broadcast_to(curvature, (nodes, part.shape[1]))
        most = abs(value) * DECAY[nodes] ** (nodes - 2)  # strictly, since all zeros may come from underflow
        converged = (abs(second_last) < most) & (abs(last) <= most * DECAY[nodes]) & (most < np.inf)
        accurate[chosen], values[0, chosen] = converged & (good.all(axis=0) if np.ndim(good) == 2 else good), value
    return accurate, values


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
