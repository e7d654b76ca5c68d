"""Integrals against a product weight, of products whose factors each separate along its axes, as most scores do.

A factor that is a sum over the axes has cumulants that add up, and a positive one that is a product joins the weight.
So one sum along each axis does for any number of variables.
"""

from collections.abc import Sequence
from functools import cache
from math import prod

import numpy as np

from symgeom.numerics.double import Array
from symgeom.numerics.products import RULES, Product
from symgeom.numerics.trapezoid import Estimate

Choice = tuple[int, ...]  # the numbers of some factors, with repeats

MOST_SUMS = 6  # in one product; each more triples the work
SETTLED = 1e-7


def by_cumulants(weight: Product, factors: Sequence[tuple[Array, Array]], products: Sequence[Choice]) -> Estimate:
    """Each factor is m exp(e) at `weight.nodes()`. NaN where one does not separate, or the sums do not settle."""
    constants, sums, logarithms = {}, {}, {}
    for n, (m, e) in enumerate(factors):
        if not np.ndim(values := m * np.exp(e)):
            constants[n] = values
        elif (terms := weight.terms(values)) is not None:
            sums[n] = terms
        elif (terms := weight.terms(np.log(m) + e)) is not None:
            logarithms[n] = terms

    @cache
    def tilted(tilts: Choice) -> _Sums | None:
        heights = np.where(weight.profiles > -np.inf, weight.profiles + sum(logarithms[n] for n in tilts), -np.inf)
        return None if weight.diverges(heights) else _Sums(heights, weight.log_scale, sums)

    found = np.full((len(products), 3), np.nan)
    for row, choice in zip(found, products, strict=True):
        scales, added, tilts = (tuple(n for n in choice if n in kind) for kind in (constants, sums, logarithms))
        if len(scales + added + tilts) < len(choice) or len(added) > MOST_SUMS:
            continue
        scale = prod(constants[n] for n in scales)
        if law := tilted(tilts):
            value, size, error = law.integral(added)
            if error < SETTLED * size:
                row[:] = scale * value, abs(scale) * size, abs(scale) * error
        elif not added:
            row[:] = scale * np.inf, abs(scale) * np.inf, 0
    return Estimate(*found.T)


class _Sums:
    """Sums of one term for each axis, under independent laws. The last index of a result counts the `RULES`."""

    def __init__(self, heights: Array, log_scale: float, terms: dict[int, Array]) -> None:
        tops = heights.max(axis=1, keepdims=True)
        self._weights = np.exp(heights - tops)
        self._masses = self._weights @ RULES
        self._mass = np.exp(log_scale + (np.log(self._masses) + tops).sum(axis=0))
        self._terms = cache(lambda n: np.where(self._weights > 0, terms[n], 0.0))
        self._by_axis, self._cumulant = cache(self._moments_by_axis), cache(self._cumulants_by_axis)
        self._moment, self._size = cache(self._moment_of), cache(self._mean_modulus)

    def integral(self, choice: Choice) -> tuple[float, float, float]:
        """The value, its natural scale and its error."""
        fine, coarse = self._mass * self._moment(choice)
        return fine, max(abs(fine), self._mass[0] * prod(map(self._size, choice))), abs(fine - coarse)

    def _moments_by_axis(self, choice: Choice) -> Array:
        return prod(map(self._terms, choice), start=self._weights) @ RULES / self._masses

    def _cumulants_by_axis(self, choice: Choice) -> Array:
        lower = (self._cumulant(block) * self._by_axis(rest) for block, rest in _partings(choice) if rest)
        return self._by_axis(choice) - sum(lower)

    def _moment_of(self, choice: Choice) -> Array:
        if not choice:
            return np.ones(2)
        first, *others = (self._cumulant(block).sum(axis=0) * self._moment(rest) for block, rest in _partings(choice))
        return sum(others, first)

    def _mean_modulus(self, n: int) -> float:
        """Within a small factor; a variance may not exist."""
        means = self._by_axis((n,))[:, :1]
        deviations = (self._weights * np.abs(self._terms(n) - means)) @ RULES / self._masses
        return float(np.hypot(means.sum(), np.linalg.norm(deviations[:, 0])))


def _partings(choice: Choice) -> list[tuple[Choice, Choice]]:
    """Each block that holds the first factor, and the rest."""
    found = [(choice[:1], choice[:0])]
    for n in choice[1:]:
        found = [pair for block, rest in found for pair in (((*block, n), rest), (block, (*rest, n)))]
    return found
