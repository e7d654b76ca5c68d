"""Integrals in many variables, each mapped to a t on the real line.

Cumulants and Gauss rules serve a weight that is a product. Any other gets a shifted lattice, drawn towards it by
importance sampling.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import comb, prod

import numpy as np

from symgeom.numerics.cumulants import SETTLED, Choice, by_cumulants
from symgeom.numerics.double import Array
from symgeom.numerics.intervals import Pieces, Position
from symgeom.numerics.products import LogWeight, Product, as_product
from symgeom.numerics.quadrature import Integrand, exact_position, weigh_factors
from symgeom.numerics.trapezoid import Estimate

MOST_VARIABLES = 20

# Chosen component by component, for a small worst-case error on smooth periodic functions.
_NODES, _GENERATOR = 8191, (1, 3386, 1043, 2777, 1208, 3638, 3266, 1484)
_SHIFTS = 6
_ENOUGH, _HOPELESS = 1e-4, 0.1  # relative errors

Proposal = Callable[[Array], tuple[Array, Array]]  # from the unit cube to t, and the log of the Jacobian


def estimate_by_cubature(
    integrand: Integrand, products: Sequence[Choice], parameters: Sequence[Array], points: int
) -> Estimate:
    """As `Quadrature.estimate`, for the mass and these products of the factors; but a distant mode goes unnoticed."""
    with np.errstate(all="ignore"):
        at_points = (_Cubature(integrand, [parameter[i] for parameter in parameters]) for i in range(points))
        return Estimate(*np.stack([cubature.estimate([(), *products]) for cubature in at_points], axis=2))


class _Cubature:
    def __init__(self, integrand: Integrand, parameters: list[Array]) -> None:
        self._integrand, self._place = integrand, partial(_place, integrand, parameters)
        self._dimension = len(integrand.axes)

    def estimate(self, products: Sequence[Choice]) -> Array:
        """Rows of values, sizes and errors. Each rule gets the integrals that the earlier ones have left."""
        best = np.full((3, len(products)), np.nan)
        for rule in self._rules():
            left = np.flatnonzero(~(best[2] <= SETTLED * best[1]))
            known, attempt = best[:, left], rule([products[n] for n in left.tolist()])
            best[:, left] = np.where(np.isnan(known[0]) | (attempt.error < known[2]), attempt, known)
            if (best[2] <= _ENOUGH * best[1]).all():
                break
        return best

    def _rules(self) -> Iterator[Callable[[Sequence[Choice]], Estimate]]:
        is_smooth = all(axis.kind == "interval" for axis in self._integrand.axes)
        if weight := is_smooth and as_product(self._log_weight, self._dimension):
            log_weight, sign, *parts = self._integrand.factors(*self._place(weight.nodes())[0])
            if np.all(np.where(log_weight > -np.inf, sign, 1) == 1):  # or else the other rules show that it is not
                yield partial(by_cumulants, weight, list(zip(parts[::2], parts[1::2], strict=True)))
            yield partial(self._by_gauss, weight, 2, 24 if self._dimension <= 12 else 16)
            if self._dimension <= 6:
                yield partial(self._by_gauss, weight, self._dimension, int(17000 ** (1 / self._dimension)))
        if self._dimension <= len(_GENERATOR):
            yield self._on_lattice

    def _log_weight(self, t: Array) -> Array:
        arguments, log_slope = self._place(t)
        heights = self._integrand.log_weight(*arguments)[0] + log_slope
        return np.where(heights < np.inf, heights, -np.inf)

    def _sums(self, products: Sequence[Choice], t: Array, log_rule: Array, holds_weight: bool) -> Array:
        """Of the terms, and of their moduli; the mass comes first. A Gauss rule has the weight in it already."""
        total = np.zeros((2, len(products) + 1))
        for start in range(0, t.shape[1], _NODES):
            arguments, log_slope = self._place(t[:, start : start + _NODES])
            outputs = list(self._integrand.factors(*arguments))
            m, e = outputs[2::2], outputs[3::2]
            outputs[2:] = [x for own in products for x in (prod(m[n] for n in own), sum((e[n] for n in own), 0.0))]
            terms = np.empty((total.shape[1], 1, len(log_slope)))
            weigh_factors(
                outputs, log_rule[start : start + _NODES] + (-outputs[0] if holds_weight else log_slope), terms
            )
            total += terms.sum(axis=(1, 2)), np.abs(terms).sum(axis=(1, 2))
        return total

    def _by_gauss(self, weight: Product, order: int, count: int, products: Sequence[Choice]) -> Estimate:
        def apply(count: int, variant: int, stride: int = 1) -> Array:
            rule = weight.rule(order, count, variant, stride)
            parts = [(times, self._sums(products, t, log_rule, holds_weight=True)) for times, t, log_rule in rule]
            value = np.sum([times * sums[0] for times, sums in parts], axis=0)
            return np.array([value, np.maximum(parts[-1][1][1] / comb(self._dimension, order), np.abs(value))])[:, 1:]

        spread = np.zeros(len(products))
        if order < self._dimension:  # among many integrals, some would agree at two anchors by chance
            values, sizes = np.stack([apply(3, variant) for variant in range(2, 6)], axis=1)
            if not ((spread := np.ptp(values, axis=0)) <= _HOPELESS * sizes.max(axis=0)).any():
                return Estimate(*np.full((3, len(products)), np.nan))
        value, size = apply(count, 0)
        other = apply(count - count // 4, 1, stride=2)[0]  # shares neither anchor nor grid, so any error shows
        return Estimate(value, size, np.maximum(np.abs(value - other), spread))

    def _on_lattice(self, products: Sequence[Choice]) -> Estimate:
        """The error is four standard errors."""
        proposal = _by_moments(self._log_weight, self._dimension)
        draws = (proposal(_lattice(self._dimension, shift)) for shift in range(_SHIFTS))
        found = [self._sums(products, t, log_volume - np.log(_NODES), holds_weight=False) for t, log_volume in draws]
        value, size = np.mean(found, axis=0)
        error = 4 * np.std(found, axis=0, ddof=1)[0] / np.sqrt(_SHIFTS)
        return Estimate(np.where(np.isfinite(value) & (value[0] != 0), value, np.nan)[1:], size[1:], error[1:])


def _lattice(dimension: int, shift: int) -> Array:
    offsets = np.pi * np.sqrt(2 + shift * dimension + np.arange(dimension))
    return np.modf(np.outer(_GENERATOR[:dimension], np.arange(_NODES) / _NODES) + offsets[:, None])[0]


def _by_moments(log_weight: LogWeight, dimension: int) -> Proposal:
    """Heavy tails about the mean and covariance of the weight, which are found by repeated sampling."""

    def draw(centre: Array, spread: Array, u: Array) -> tuple[Array, Array]:
        stretched = 0.35 * np.log(u / (1 - u))  # its sinh has tails like Student's t with 3 degrees of freedom
        log_volume = np.log(0.7 * np.cosh(stretched) / (u * (1 - u))).sum(axis=0) + np.linalg.slogdet(spread)[1]
        return centre + spread @ (2 * np.sinh(stretched)), log_volume

    proposal = partial(draw, np.zeros((dimension, 1)), np.eye(dimension))
    for shift in range(_SHIFTS, _SHIFTS + 12):
        t, log_volume = proposal(_lattice(dimension, shift))
        heights = log_weight(t) + log_volume
        cooling = min(1.0, 3 / (heights.max() - np.sort(heights)[-20 * dimension]))  # keep enough nodes in play
        if not cooling > 0:
            break
        weights = np.exp(cooling * (heights - heights.max()))
        weights /= weights.sum()
        centre = t @ weights[:, None]
        covariance = (t - centre) * weights @ (t - centre).T + 1e-12 * np.eye(dimension)
        proposal = partial(draw, centre, np.linalg.cholesky(covariance))
        if cooling == 1 and weights @ weights < 8 / _NODES:
            break
    return proposal


def _place(integrand: Integrand, parameters: list[Array], t: Array) -> tuple[list[Array], Array]:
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
            position = exact_position(
                np.array(ends)[np.nan_to_num(x).astype(int), np.arange(len(x))] if kind == "points" else x
            )
        arguments += position
    return arguments, log_slope
