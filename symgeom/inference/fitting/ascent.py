"""Climbing a likelihood from one start, and telling a maximum from a slope that only flattens out."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from symgeom.inference.fitting.domain import Domain
from symgeom.inference.fitting.likelihood import Jet
from symgeom.numerics.double import Array

_LONGEST = 3.0  # step in the logarithm of the distance to a bound
_LAST_STEP = 5e-5  # in the norm of the information; Newton's method leaves an error of its square
_MOST_BLUR = 1e-3
_LEVEL = 1e-6  # a gain that shows a slope to have flattened out


class Surface(Protocol):
    """A likelihood, or its restriction to some edges."""

    domain: Domain

    def jet(self, point: Array, free: Array) -> tuple[Jet, Jet] | None: ...
    def empirical_information(self, point: Array) -> Array: ...
    def margins(self, point: Array) -> Array: ...
    def contains(self, point: Array) -> bool: ...


class Climb(NamedTuple):
    trail: list[Array]
    value: float
    is_maximum: bool = False
    is_level: bool = False  # the value is all that this slope has to give
    blur: float = np.inf  # how far rounding moves the point, in standard deviations for one observation
    information: Array | None = None  # at a maximum

    @property
    def point(self) -> Array:
        return self.trail[-1]


class _Place(NamedTuple):
    point: Array
    jet: Jet
    noise: Jet


class _Path(NamedTuple):
    """It leaves along `step`, and is straight in log(x - lower) - log(upper - x), less any term of an infinite end."""

    step: Array
    below: Array  # the reciprocal of the distance to the lower bound
    above: Array

    @property
    def reach(self) -> float:
        return float(abs(self.step * (self.below + self.above)).max())

    def shift(self, length: float) -> Array:
        rate = self.below + self.above
        grown = np.expm1(length * self.step * rate)
        return np.where(rate > 0, grown / (rate + self.above * grown), length * self.step)


def climb(
    likelihood: Surface,
    start: Array,
    free: Array,
    most_steps: int = 150,
    rival: float = -np.inf,
    before: Array | None = None,
) -> Climb:
    """By Newton's steps where the likelihood is concave, and by Fisher scoring elsewhere.

    A maximum needs a definite information that a full Newton step leaves as it was. Towards an edge or to
    infinity the gradient may vanish too, but there every step shrinks the information by a factor of e or more.
    A climb that has levelled out far below the `rival` value is given up. If the start is the maximum of a
    likelihood that is nearly the same, its information may stand for that `before` the first step.
    """
    found = likelihood.jet(start, free)
    if found is None:
        return Climb([start], -np.inf)
    if not len(free):
        return Climb([start], found[0].value, True, True, 0.0)
    here, trail, idle, gain = _Place(start, *found), [start], 0, np.inf
    surely, least = here.jet.value - here.noise.value, np.inf  # far out, rounding fakes both values and gains
    while len(trail) <= most_steps and idle < 6 and not (gain < _LEVEL and here.jet.value < rival - 0.05):
        inverse, is_definite = _inverse(here.jet.information)
        if is_definite and before is not None and (top := _summit(likelihood, here, free, inverse, before)):
            return top._replace(trail=trail + top.trail)
        best, before, gain = None, None, np.inf
        for is_newton, path in _paths(likelihood, here, free, inverse, is_definite):
            gain = min(gain, abs(float(here.jet.gradient @ path.step)))
            there, is_full = _along(likelihood, here, free, path)
            if there and is_newton and is_full:
                best, before = there, here.jet.information
                break
            if there and (best is None or there.jet.value > best.jet.value):
                best = there
        if best is None:
            break
        idle = idle + 1 if best.jet.value - here.jet.value <= max(4 * here.noise.value, 1e-13) else 0
        here = best
        trail.append(here.point)
        surely, least = max(surely, here.jet.value - here.noise.value), min(least, gain)
    return Climb(trail, surely, False, min(least, gain) < _LEVEL)


def _inverse(matrix: Array) -> tuple[Array, bool]:
    """Of the matrix with its eigenvalues made positive, whatever the units; and whether they were so already."""
    sizes = np.sqrt(abs(matrix.diagonal()))
    sizes[sizes == 0] = 1
    scale = sizes[:, None] * sizes
    scaled = matrix / scale
    if not np.isfinite(scaled.sum()):
        return np.zeros_like(matrix), False
    values, vectors = np.linalg.eigh(scaled)
    return (vectors / np.maximum(abs(values), 1e-14)) @ vectors.T / scale, bool(values[0] > 1e-14)


def _summit(likelihood: Surface, here: _Place, free: Array, inverse: Array, before: Array) -> Climb | None:
    """The maximum, if it is within a last short step."""
    jet, noise = here.jet, here.noise
    step = inverse @ jet.gradient
    gain = jet.gradient @ step
    if gain > _MOST_BLUR**2:
        return None
    drift = abs(inverse) @ noise.gradient + np.spacing(abs(here.point[free]))
    if gain > _LAST_STEP**2 and (abs(step) > 4 * drift).any():
        return None
    change = inverse @ (before - jet.information)
    blur = (drift / np.sqrt(inverse.diagonal())).max()
    point = here.point.copy()
    point[free] += step
    is_sharp = blur < _MOST_BLUR and (abs(inverse) * noise.information).sum() < 1e-2
    if is_sharp and (change * change.T).sum() < 1e-2 and likelihood.contains(point):
        return Climb([point], jet.value + gain / 2, True, True, blur, jet.information)
    return None


def _paths(
    likelihood: Surface, here: _Place, free: Array, inverse: Array, is_definite: bool
) -> Iterator[tuple[bool, _Path]]:
    """Each with whether it is Newton's. A valley may be straight in the logarithms or in the parameters themselves."""
    domain, gradient = likelihood.domain, here.jet.gradient
    below, above = 1 / (here.point - domain.lower)[free], 1 / (domain.upper - here.point)[free]
    walls = likelihood.margins(here.point) if domain.walls else np.zeros((0, 0))

    def path(inverse: Array, is_newton: bool, bend: int) -> tuple[bool, _Path]:
        step = inverse @ gradient
        if len(walls) and ((excess := -walls[:, 1 + free] @ step - 0.9 * walls[:, 0]) > 0).any():
            step, is_newton = step + _deflection(inverse, walls[:, 1 + free], excess), False
        return is_newton, _Path(step, bend * below, bend * above)

    if below.any() or above.any():
        bent, is_concave = _inverse(here.jet.information - np.diag(gradient * (below - above)))
        yield path(bent, is_concave, 1)
    yield path(inverse, is_definite, 0)
    if not is_definite:
        yield path(_inverse(likelihood.empirical_information(here.point)[free][:, free])[0], False, 1)


def _deflection(inverse: Array, normals: Array, excess: Array) -> Array:
    """The least change of a step that adds its excess to each margin, so that it slides along all walls at once.

    That is a problem of least distance, in the norm of the information (Lawson and Hanson).
    """
    from scipy.optimize import nnls

    try:
        root = np.linalg.cholesky(inverse)
        rows = np.column_stack([normals @ root, excess])
        rows = rows[np.isfinite(rows).all(axis=1) & rows[:, :-1].any(axis=1)]
        rows /= np.linalg.norm(rows[:, :-1], axis=1, keepdims=True)
        rows[:, -1] /= (unit := rows[:, -1].max())
        rest = rows.T @ nnls(rows.T, np.eye(len(root) + 1)[-1])[0]
    except (np.linalg.LinAlgError, ValueError, RuntimeError):  # the line search then shortens the step
        return np.zeros(len(inverse))
    return root @ rest[:-1] * unit / (1 - rest[-1])


def _along(likelihood: Surface, here: _Place, free: Array, path: _Path) -> tuple[_Place | None, bool]:
    """The first place that is high enough as the step shortens, and whether that took the whole step."""
    slope, length = here.jet.gradient @ path.step, _LONGEST / max(path.reach, _LONGEST)
    slack = 4 * here.noise.value + 1e-14 + abs(here.jet.gradient) @ np.spacing(abs(here.point[free]))
    for attempt in range(14):
        point = here.point.copy()
        point[free] += path.shift(length)
        found = likelihood.jet(point, free)
        if found and found[0].value - here.jet.value >= 0.01 * length * slope - slack * (attempt == 0):
            return _Place(point, *found), length == 1
        length /= 2 + attempt
    return None, False


def highest(climbs: list[Climb]) -> Climb:
    """The first of the highest. One that rises without limit counts only if no other has found a maximum."""
    chosen = [c for c in climbs if c.is_level] if any(c.is_maximum for c in climbs) else climbs
    top = max(c.value for c in chosen)
    tied = [c for c in chosen if c.value >= top - 1e-12 * (1 + abs(top))]
    return next((c for c in tied if c.is_maximum), tied[0])
