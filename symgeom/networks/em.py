"""The em algorithm for an exponential family on listed states, of which only a part is seen; in floating point."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from symgeom.errors import DerivationError, InputError
from symgeom.numerics.double import Array
from symgeom.numerics.finite_families import natural_parameters, softmax

_STARTS = 12
_FLAT = 1e-7  # a gradient that counts as zero
_FAR = 25.0  # a parameter beyond this has put the probability of some state at zero
_UNREACHED = "no machine is nearest to this target: the divergence falls for ever as some weights grow"
_TOO_SMALL = "some probabilities are too small for the weights to be found in floating point"


class Learning(NamedTuple):
    """A row for the start and for each step."""

    estimates: dict[str, float]
    divergence: float  # KL(target‖machine)
    converged: bool
    path: Array
    divergences: Array


class Learner:
    """The states come in groups of equal size, one for each probability of the target."""

    def __init__(self, statistics: Array, target: Array, names: list[str]) -> None:
        self._statistics, self._target, self._names = statistics, target, names

    def _e_step(self, theta: Array) -> tuple[Array, float]:
        """The means under the e-projection onto the laws with the target as their marginal, and the divergence."""
        q, logits = self._target, (self._statistics @ theta).reshape(len(self._target), -1)
        hidden, log_masses = softmax(logits)
        log_p = log_masses - softmax(log_masses)[1]
        return (q[:, None] * hidden).ravel() @ self._statistics, float(q[q > 0] @ (np.log(q[q > 0]) - log_p[q > 0]))

    def step(self, theta: Array) -> Array:
        """The m-projection of that law. Without hidden units it does not depend on the start."""
        found = natural_parameters(np.zeros(len(self._statistics)), self._statistics, self._e_step(theta)[0], theta)
        if np.isnan(found).any():
            raise DerivationError(_TOO_SMALL if self._target.all() else _UNREACHED)
        return found

    def em(self, start: Any, steps: int, tolerance: float) -> Learning:
        if not isinstance(steps, Integral) or steps < 0:
            raise InputError(f"the number of steps is a whole number, not {steps}")
        if not isinstance(tolerance, Real):
            raise InputError(f"the tolerance is a number, not {tolerance!r}")
        path = [self._random(0) if start is None else self._read(start)]
        values, converged = [self._e_step(path[0])[1]], False
        while len(path) <= steps and not converged:
            try:
                path.append(self.step(path[-1]))
            except DerivationError:  # later on, it is floats that give out as the weights grow
                if len(path) == 1:
                    raise
                break
            values.append(self._e_step(path[-1])[1])
            converged = values[-2] - values[-1] < tolerance
        estimates = dict(zip(self._names, path[-1].tolist(), strict=True))
        return Learning(estimates, max(values[-1], 0.0), converged, np.array(path), np.array(values))

    def search(self) -> Array:
        """The lowest end of some quasi-Newton descents, which take far fewer steps than em does."""
        from scipy.optimize import minimize

        def objective(theta: Array) -> tuple[float, Array]:
            clamped, value = self._e_step(theta)
            return value, softmax(self._statistics @ theta)[0] @ self._statistics - clamped

        options = {"gtol": 1e-12, "maxiter": 3000}
        ends = [minimize(objective, self._random(seed), jac=True, options=options) for seed in range(_STARTS)]
        lowest = min(end.fun for end in ends)
        best = min((end for end in ends if end.fun < lowest + 1e-11), key=lambda end: abs(end.x).max())
        # A positive law reaches a target with zeros only in the limit, which rounding hides.
        limit = best.fun < 1e-9 and not self._target.all()
        if limit or abs(best.x).max() > _FAR or abs(best.jac).max() > _FLAT:
            raise DerivationError(f"{_UNREACHED}, towards {max(lowest, 0):.6g}; `em` follows it for some steps")
        return best.x

    def _random(self, seed: int) -> Array:
        return np.random.default_rng(seed).normal(size=len(self._names))

    def _read(self, start: Any) -> Array:
        complaint = InputError(f"the start needs a finite number for each of {', '.join(self._names)}")
        if isinstance(start, Mapping):
            named = {str(name): value for name, value in start.items()}
            start = [named[name] for name in self._names] if named.keys() == set(self._names) else ()
        try:
            theta = np.array(list(start), float)
        except (TypeError, ValueError):
            raise complaint from None
        if theta.shape != (len(self._names),) or not np.isfinite(theta).all():
            raise complaint
        return theta
