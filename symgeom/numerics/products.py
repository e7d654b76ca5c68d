"""Gauss rules in many variables, for a weight that is a product along some axes, as normal and Dirichlet laws are."""

from collections.abc import Callable, Iterator
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from symgeom.numerics.double import Array

LogWeight = Callable[[Array], Array]  # for each column of t

_GRID = np.linspace(-6, 6, 385)  # the profiles are known at its sinh
# The trapezoid rule for a profile on the whole grid, and on every other point of it.
RULES = (np.cosh(_GRID) * (_GRID[1] - _GRID[0]))[:, None] * np.resize([[1, 2], [1, 0]], (len(_GRID), 2))


class Product(NamedTuple):
    """The weight at t = centre + axes z is exp(log_peak + the sum of each profile at its z)."""

    centre: Array
    axes: Array
    log_peak: float
    profiles: Array
    probes: Array  # points off the axes: each column has a place on the grid for every axis

    @property
    def log_scale(self) -> float:
        """Of the factor from a product of integrals over z to the integral over t."""
        return self.log_peak + np.linalg.slogdet(self.axes)[1]

    def nodes(self) -> Array:
        """The grid along each axis in turn, and then the probes."""
        z = np.sinh(_GRID)
        along = (self.axes[:, :, None] * z).reshape(len(self.axes), -1)
        return self.centre + np.hstack([along, self.axes @ z[self.probes]])

    def terms(self, values: Array) -> Array | None:
        """A function's term for each axis, if its values at the `nodes` show it to be their sum."""
        along, at_probes = np.split(values, [self.profiles.size])
        terms = along.reshape(self.profiles.shape) - along[len(_GRID) // 2] * (1 - 1 / len(self.axes))
        picked = np.take_along_axis(terms, self.probes, axis=1)
        scale = np.abs(picked).sum(axis=0)
        return terms if (np.abs(picked.sum(axis=0) - at_probes) <= 1e-7 * (scale + np.median(scale))).all() else None

    def diverges(self, heights: Array) -> bool:
        """Whether one of these altered profiles rises at an end, beyond rounding and with no sign of turning."""
        ends = [[2, 1, 0], [-3, -2, -1]]
        slopes = np.diff(heights[:, ends]) / np.abs(np.diff(np.sinh(_GRID)[ends]))
        rises = heights[:, [0, -1]] - heights[:, [len(_GRID) // 2]] > -1e-6 * self.profiles[:, [0, -1]]
        return bool((rises & (slopes[..., 0] > 0) & (slopes[..., 1] > (1 - 1e-9) * slopes[..., 0])).any())

    def rule(self, order: int, count: int, variant: int, stride: int = 1) -> Iterator[tuple[int, Array, Array]]:
        """Coefficients, nodes and log-weights, for a factor whose terms each join at most `order` axes.

        Each set of so many axes has `count` nodes a side, with the others held at an anchor, which depends on the
        variant. The nodes come from every `stride`-th point of the grid.
        """
        dimension, grid = len(self.axes), _GRID[::stride]
        masses = np.exp(self.profiles[:, ::stride]) * np.cosh(grid) * (grid[1] - grid[0])
        log_mass = self.log_scale + np.log(masses.sum(axis=1)).sum()
        nodes, weights = np.transpose([_gauss(np.sinh(grid), row / row.sum(), count) for row in masses], (1, 0, 2))
        anchor = np.cos(np.arange(1.0, dimension + 1) * (2 + variant))
        for size in range(order + 1) if order < dimension else [order]:
            sets = np.array(list(combinations(range(dimension), size)), int)[:, :, None]
            columns = np.indices([count] * size).reshape(size, count**size)
            z = np.tile(anchor[:, None], (len(sets), 1, count**size))
            z[np.arange(len(sets))[:, None], sets[:, :, 0]] = nodes[sets, columns]
            log_weights = np.log(weights)[sets, columns].sum(axis=1).ravel() + log_mass
            times = (-1) ** (order - size) * comb(max(dimension - size - 1, 0), order - size)
            yield times, self.centre + self.axes @ np.hstack(list(z)), log_weights


def as_product(log_weight: LogWeight, dimension: int) -> Product | None:
    """Along the change in each variable that the earlier ones do not explain, or else that the later ones do not."""
    return _product_from(np.eye(dimension)[::-1], log_weight) or _product_from(np.eye(dimension), log_weight)


def _product_from(axes: Array, log_weight: LogWeight) -> Product | None:
    """The only axes that can serve are those that make the Hessian of the log-weight diagonal."""
    dimension = len(axes)
    centre = np.zeros((dimension, 1))

    def profiles(z: Array) -> Array:
        return log_weight((centre[:, :, None] + axes[:, :, None] * z).reshape(dimension, -1)).reshape(dimension, -1)

    for _ in range(3):
        i, j = np.broadcast_arrays(axes[:, :, None] / 4, axes[:, None, :] / 4)
        corners = centre + np.stack([i + j, i - j, j - i, -i - j], axis=1).reshape(dimension, -1)
        curvature = (np.array([-4, 4, 4, -4]) @ log_weight(corners).reshape(4, -1)).reshape(dimension, dimension)
        if not (np.isfinite(curvature).all() and np.linalg.eigvalsh(curvature)[0] > 1e-9):
            return None
        axes = axes @ np.linalg.inv(np.linalg.cholesky(curvature)).T
        z = np.sinh(np.linspace(-8, 8, 129))
        centre = centre + axes @ z[profiles(z).argmax(axis=1), None]

    z, log_peak = np.sinh(_GRID), log_weight(centre)[0]
    heights = profiles(z) - log_peak
    # Probes as far out as five widths, and nearer ones, since in many variables few of those have any weight.
    waves = np.sin(np.outer(np.sqrt(np.arange(2, dimension + 2)), np.arange(320))) ** 3
    columns = len(z) // 2 + np.round(np.minimum(np.arange(320), 75) * waves).astype(int)
    expected = np.take_along_axis(heights, columns, axis=1).sum(axis=0)
    interaction = (log_weight(centre + axes @ z[columns]) - log_peak - expected)[expected > -40]
    is_product = np.abs(interaction).max() < 1e-7 and heights[:, [0, -1]].max() < -25
    return Product(centre, axes, log_peak, heights, columns[:, expected > -40]) if is_product else None


def _gauss(z: Array, probabilities: Array, count: int) -> tuple[Array, Array]:
    """The nodes and weights for this discrete law, by Lanczos's method."""
    basis = np.sqrt(probabilities)[None]
    for _ in range(count - 1):
        new = z * basis[-1]
        for _ in range(2):  # the second pass removes the rounding of the first
            new -= basis @ new @ basis
        basis = np.vstack([basis, new / np.linalg.norm(new)])
    nodes, vectors = np.linalg.eigh(basis * z @ basis.T)
    return nodes, vectors[0] ** 2
