"""A linear programme by the gradient flow of its barrier, in floating point (Amari and Nagaoka, section 8.1)."""

from typing import Any, NamedTuple

import numpy as np

from symgeom.errors import DerivationError

_GROWTH = 8.0  # of the time, once the point is near the path
_MOST_STEPS = 5000


class Optimum(NamedTuple):
    point: Any  # an array, strictly inside the polytope
    value: float
    gap: float  # the least value is no further below than this


def follow_central_path(normals: Any, offsets: Any, weights: Any, cost: Any, start: Any, tolerance: float) -> Optimum:
    """Follows η = -ct, the flow from the analytic centre, by damped Newton steps; at time t the gap is Σw/t."""
    x, roots, mass = np.array(start, float), np.sqrt(weights), weights.sum()
    if not cost.any():
        return Optimum(x, 0.0, 0.0)
    time = None
    with np.errstate(all="ignore"):
        for _ in range(_MOST_STEPS):
            slacks = normals @ x - offsets
            scaled = normals * (roots / slacks)[:, None]
            if not (np.isfinite(scaled).all() and (slacks > 0).all() and abs(x).max() < 1e100):
                break
            # The Hessian is RᵀR, and R keeps twice as many digits where the optimum is a whole face.
            q, r = np.linalg.qr(scaled)
            if not r.diagonal().all():
                break
            pull = np.linalg.solve(r.T, cost)
            time = time or 1 / np.linalg.norm(pull)
            step = q.T @ roots - time * pull
            decrement = np.linalg.norm(step) / roots.min()
            gap = (mass + np.linalg.norm(step) * np.sqrt(mass)) / time
            if decrement < 0.25 and gap <= tolerance * max(1, abs(cost @ x)):
                return Optimum(x, float(cost @ x), float(gap))
            x = x + np.linalg.solve(r, step) / (1 + decrement)
            time *= _GROWTH if decrement < 0.25 else 1
    raise DerivationError(
        f"the flow does not converge to {tolerance:g}: the cost has no least value, or has it on an unbounded set, "
        "or rounding is too coarse"
    )
