"""The m-projection in an exponential family on many listed outcomes, in floating point."""

from typing import Any

import numpy as np

from symgeom.numerics.double import Array
from symgeom.numerics.newton import gradient_root


def softmax(logits: Array) -> tuple[Array, Array]:
    """The probabilities along the last axis, and the logarithm of their normaliser."""
    psi = np.logaddexp.reduce(logits, axis=-1)
    return np.exp(logits - psi[..., None]), psi


def natural_parameters(carrier: Array, statistics: Array, means: Array, start: Array) -> Array:
    """The θ at which exp(carrier + statistics θ - ψ) has these means; NaN if they are those of no such law.

    `statistics` has a row for each outcome, and its columns are independent of each other and of a constant.
    """

    def jet(*theta: Any) -> Array:
        p, psi = softmax(carrier + np.transpose(theta) @ statistics.T)
        eta = p @ statistics
        centred = statistics - eta[:, None]
        hessian = (p[..., None] * centred).swapaxes(1, 2) @ centred
        return np.column_stack([psi, eta, hessian.reshape(len(p), -1)])

    size = len(means)
    return gradient_root(jet, [list(start)], [*means, *[-np.inf] * size, *[np.inf] * size])
