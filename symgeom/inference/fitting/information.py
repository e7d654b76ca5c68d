"""An information matrix in floating point, whatever the units of the parameters."""

import numpy as np

from symgeom.numerics.double import Array


def inverse_if_regular(g: Array, least: float = 1e-12) -> Array | None:
    """None if the scores' correlations have an eigenvalue below `least`, where rounding may hide a 0."""
    scale = np.outer(*[np.sqrt(g.diagonal())] * 2)
    is_regular = np.isfinite(g).all() and scale.all() and np.linalg.eigvalsh(g / scale)[0] >= least
    return np.linalg.inv(g / scale) / scale if is_regular else None
