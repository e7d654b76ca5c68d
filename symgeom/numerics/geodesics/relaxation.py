"""Newton's method for a geodesic between two points, in Galerkin's form.

A path with velocity v is a ∇-geodesic if ∫ g(v, ∇*_v φ) dt = 0 for each φ that vanishes at both ends, so the chart here
holds the dual connection ∇*. For the Levi-Civita connection that integral is the derivative of half the energy.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from symgeom.numerics.double import Array
from symgeom.numerics.geodesics.chart import Chart, solve, squared_norm
from symgeom.numerics.geodesics.paths import DEGREE, RATES, VALUES, WEIGHTS, Paths

_BASIS = np.array([VALUES, RATES])
_TESTS = _BASIS * WEIGHTS[:, None]
_PRODUCTS = np.einsum("aqi,bqj->abqij", _TESTS, _BASIS)
_ITERATIONS, _FEW = 40, 5
_NOTHING = 1e-12  # of the metric, beside its values at the ends
_SMALL = 1e-6  # a step after which the error is about its square


def relaxed(chart: Chart, paths: Paths, is_minimal: bool) -> tuple[Paths, Array]:
    """The paths, moved towards geodesics, and which of them arrived.

    If `is_minimal`, each step lowers the energy, and a path arrives only at a strict local minimum of it.
    """
    paths, energy = replace(paths, nodes=paths.nodes.copy()), _energy(chart, paths)
    damping, has_arrived = np.zeros(len(energy)), np.zeros(len(energy), bool)
    for iteration in range(_ITERATIONS):
        active = np.flatnonzero(~has_arrived & np.isfinite(energy) & (damping < 1e9))
        if active.size and iteration % _FEW == _FEW - 1:
            damping[active[has_escaped(chart, paths[active])]] = np.inf
            active = active[damping[active] < np.inf]
        if not active.size:
            break
        own = paths[active]
        g, residual, jacobian = _linearised(chart, own, damping[active])
        step = _newton_step(residual, jacobian, is_minimal)
        size = np.sqrt(own.integral(squared_norm(g, replace(own, nodes=step).velocities())) / energy[active])
        if not is_minimal:  # with no energy to judge a step by, keep it short
            stride = np.maximum(2 * size, abs(step[chart.is_mapped]).max((0, 2, 3), initial=0))
            step /= np.maximum(stride, 1)[:, None, None]
        trial = _energy(chart, own.moved(step))
        is_better = np.isfinite(trial) & ((trial < energy[active]) | (size < _SMALL) | (not is_minimal))
        paths.nodes[:, active[is_better]] += step[:, is_better]
        energy[active[is_better]] = trial[is_better]
        has_arrived[active] = is_better & (size < _SMALL) & (damping[active] == 0)
        less = np.where(damping[active] < 0.05, 0, damping[active] / 4)
        damping[active] = np.where(is_better, less, np.maximum(5 * damping[active], 0.3))
    return paths, has_arrived


def has_escaped(chart: Chart, paths: Paths) -> Array:
    """Whether each has reached a boundary at a finite distance, where long steps in a coordinate cost nothing."""
    costs = np.einsum("ii...->i...", chart.metric(paths.positions()))[chart.is_mapped]
    usual = np.minimum(np.minimum(costs[..., 0, 0], costs[..., -1, -1]), 1)
    return (costs.min((2, 3)) < _NOTHING * usual).any(0)


def initial_velocities(chart: Chart, paths: Paths) -> Array:
    """From the boundary term of the integral, which has twice the order of the polynomial's own derivative."""
    g, gamma = chart.tensors(paths.positions())
    residual = _residual(_forces(g, gamma, paths.velocities()), paths)
    return -solve(g[..., 0, 0], residual[:, None, :, 0, 0])[:, 0]


def _energy(chart: Chart, paths: Paths) -> Array:
    squares = squared_norm(chart.metric(paths.positions()), paths.velocities())
    return paths.integral(np.where(squares >= 0, squares, np.nan))


def _forces(g: Array, gamma: Array, v: Array) -> Array:
    """The factors of φ^k and of its derivative in the integrand."""
    return np.array([np.einsum("ikj...,i...,j...->k...", gamma, v, v), np.einsum("kj...,j...->k...", g, v)])


def _residual(forces: Array, paths: Paths) -> Array:
    return np.tensordot(forces[0], _TESTS[0], 1) * paths.widths + np.tensordot(forces[1], _TESTS[1], 1)


def _linearised(chart: Chart, paths: Paths, damping: Array) -> tuple[Array, Array, Array]:
    """g, and for each piece the residual [k, path, piece, node] and its Jacobian [k, l, path, piece, node, node]."""
    u, v, widths = paths.positions(), paths.velocities(), paths.widths
    g, gamma = chart.tensors(u)
    forces, slopes = _forces(g, gamma, v), np.empty((2, 2, *g.shape))
    for i in range(len(u)):
        shifted, reach = u.copy(), 1 if chart.is_mapped[i] else 1 + abs(u[i])
        shifted[i] += np.maximum(1e-7 * np.minimum(g[i, i] ** -0.5, reach), 1e-14 * abs(u[i]))
        slopes[:, 0, :, i] = (_forces(*chart.tensors(shifted), v) - forces) / (shifted[i] - u[i])
    slopes[0, 0] *= widths
    slopes[0, 1] = np.einsum("lkj...,j...->kl...", gamma + gamma.swapaxes(0, 2), v)
    slopes[1, 1] = g * ((1 + damping[:, None, None]) / widths)
    return g, _residual(forces, paths), np.tensordot(slopes, _PRODUCTS, ((0, 1, -1), (0, 1, 2)))


def _newton_step(residual: Array, jacobian: Array, is_minimal: bool) -> Array:
    """NaN for a path whose system is singular or, if `is_minimal`, not positive definite."""
    n, count, pieces, _ = residual.shape
    size, stride = (DEGREE + 1) * n, DEGREE * n
    blocks = jacobian.transpose(2, 3, 5, 1, 4, 0).reshape(count, pieces, size, size)  # by columns
    # LAPACK's band storage, transposed: each column, with its diagonal entry in the middle.
    band, right = np.zeros((count, pieces * stride + n, 2 * size - 1)), np.zeros((count, pieces * stride + n))
    for j, loads in enumerate(residual.transpose(3, 0, 1, 2).reshape(size, count, pieces)):
        columns = slice(j, j + pieces * stride, stride)
        band[:, columns, size - 1 - j : 2 * size - 1 - j] += blocks[:, :, j]
        right[:, columns] -= loads
    if not is_minimal:  # pivoting needs room
        band = np.pad(band, ((0, 0), (0, 0), (size - 1, 0)))
    step = np.zeros_like(right)
    for matrix, load, found in zip(band[:, n:-n], right[:, n:-n], step[:, n:-n], strict=True):
        *_, solution, failure = (
            lapack.dpbsv(matrix[:, size - 1 :].T, load, lower=1)
            if is_minimal
            else lapack.dgbsv(size - 1, size - 1, matrix.T, load)
        )
        found[:] = np.nan if failure else solution
    places = DEGREE * np.arange(pieces)[:, None] + np.arange(DEGREE + 1)
    return np.moveaxis(step.reshape(count, -1, n), -1, 0)[..., places]
