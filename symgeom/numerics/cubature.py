"""Rough integrals in many variables: a shifted lattice, drawn towards the weight by importance sampling."""

from collections.abc import Sequence

import numpy as np

from symgeom.numerics.intervals import Pieces, Position, Values
from symgeom.numerics.quadrature import Integrand, exact_position, weigh_factors
from symgeom.numerics.trapezoid import Estimate

_NODES, _MULTIPLIER = 4093, 738  # a Korobov lattice
_SHIFTS = 6


def estimate_on_lattice(integrand: Integrand, parameters: Sequence[Values], points: int) -> Estimate:
    """As `Quadrature.estimate`. The error is four standard errors; a distant mode goes unnoticed."""
    with np.errstate(all="ignore"):
        found = [_estimate(integrand, [parameter[i] for parameter in parameters]) for i in range(points)]
    return Estimate(*np.transpose(found, (1, 2, 0)))


def _estimate(integrand: Integrand, parameters: list[Values]) -> Estimate:
    dimension = len(integrand.axes)
    powers = [pow(_MULTIPLIER, k, _NODES) for k in range(dimension)]
    lattice = np.outer(powers, np.arange(_NODES)) % _NODES / _NODES
    shifts = iter(np.modf(np.sqrt(np.arange(2, 2 + 32 * dimension)) * np.pi)[0].reshape(32, dimension, 1))
    centre, spread = np.zeros((dimension, 1)), np.eye(dimension)

    def draw() -> tuple[Values, list[Values], Values]:
        u = (lattice + next(shifts)) % 1
        stretched = 0.35 * np.log(u / (1 - u))  # its sinh has tails like Student's t with 3 degrees of freedom
        t = centre + spread @ (2 * np.sinh(stretched))
        arguments, log_slope = _place(integrand, parameters, t)
        log_volume = np.log(0.7 * np.cosh(stretched) / (u * (1 - u))).sum(axis=0) + np.linalg.slogdet(spread)[1]
        return t, arguments, log_slope + log_volume - np.log(_NODES)

    for _ in range(12):
        t, arguments, log_factor = draw()
        heights = integrand.log_weight(*arguments)[0] + log_factor
        heights = np.where(heights < np.inf, heights, -np.inf)
        cooling = min(1.0, 3 / (heights.max() - np.sort(heights)[-20 * dimension]))  # keep enough nodes in play
        if not cooling > 0:
            break
        weights = np.exp(cooling * (heights - heights.max()))
        weights /= weights.sum()
        centre = t @ weights[:, None]
        spread = np.linalg.cholesky((t - centre) * weights @ (t - centre).T + 1e-12 * np.eye(dimension))
        if cooling == 1 and weights @ weights < 8 / _NODES:
            break
    sums, sizes, terms = [], [], np.empty((integrand.integrals, 1, _NODES))
    for _ in range(_SHIFTS):
        _, arguments, log_factor = draw()
        weigh_factors(integrand.factors(*arguments), log_factor, terms)
        sums.append(terms.sum(axis=(1, 2)))
        sizes.append(np.abs(terms).sum(axis=(1, 2)))
    value = np.mean(sums, axis=0)
    error = 4 * np.std(sums, axis=0, ddof=1) / np.sqrt(_SHIFTS)
    return Estimate(np.where(np.isfinite(value) & (value[0] != 0), value, np.nan), np.mean(sizes, axis=0), error)


def _place(integrand: Integrand, parameters: list[Values], t: Values) -> tuple[list[Values], Values]:
    """The arguments of the integrand for each column of t, and the log of the Jacobian. A count is a rounded real."""
    arguments, log_slope = list(parameters), np.zeros(t.shape[1])
    for (kind, find_ends), row in zip(integrand.axes, t, strict=True):
        _, *ends = np.broadcast_arrays(row, *find_ends(*arguments))
        lower, upper = (0 * row, 0 * row + len(ends) - 1) if kind == "points" else ends[:2]
        if kind != "interval":
            lower, upper = np.ceil(lower) - 0.5, np.floor(upper) + 0.5
        placed, slope = Pieces(row, lower, upper).place(row[:, None])
        line = np.isinf(lower) & np.isinf(upper)
        on_line = (0.0, row, np.log(np.abs(row)))
        position = Position(*(np.where(line, own, part[:, 0]) for own, part in zip(on_line, placed, strict=True)))
        log_slope += np.where(lower < upper, np.where(line, 0.0, slope[:, 0]), -np.inf)
        if kind != "interval":
            x = np.clip(np.round(position.anchor + position.offset), lower + 0.5, upper - 0.5)
            position = exact_position(np.array(ends)[x.astype(int), np.arange(len(x))] if kind == "points" else x)
        arguments += position
    return arguments, log_slope
