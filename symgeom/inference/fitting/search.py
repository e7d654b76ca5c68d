"""Starting points from the data alone, and the search for the highest of several maxima."""

import math
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np
from sympy import Tuple
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from symgeom.algebra.integrals.landmarks import components
from symgeom.inference.fitting.ascent import Climb, climb, highest
from symgeom.inference.fitting.data import Sample
from symgeom.inference.fitting.domain import Domain
from symgeom.inference.fitting.likelihood import Likelihood
from symgeom.numerics.double import Array

# None is round, since a density or its derivatives may be singular at 0, 1/2 or 1, or at an observation.
_PLAIN = [0.013, 0.11, 0.47, 1.07, 2.3, 6.1, 31.0, -0.11, -0.47, -1.07, -6.1]
_SHARES = np.array([0.011, 0.11, 0.29, 0.47, 0.71, 0.89, 0.989])
_RIVALS = 12  # further starts that are examined for each parameter
_WIDEST = 5000  # combinations, where fewer have found no start
_NEAREST = 300  # observations that are tried for a location
_FINE = 4000  # quantiles, whose maximum is so near that one pass over the data confirms it
_BETWEEN = np.array([0.0, 0.03, 0.1, 0.25, 0.5, 0.75, 1.0])[:, None]
_GRID = np.linspace(-1, 1, 1000)
_FEW = 5000  # observations, up to which chance alone makes local maxima


def guesses(domain: Domain, sample: Sample, given: Mapping[int, float]) -> list[Array]:
    """For each parameter, what it might be if it were a shape, a location, a scale, a rate or the logarithm of one."""
    pool = list(_PLAIN)
    for row in np.sort(sample.columns[:, :: 1 + sample.width // 256]):
        low, first, middle, third, high = row[[(len(row) - 1) * n // 4 for n in range(5)]].tolist()
        tails = row[[len(row) // 40, -1 - len(row) // 40]].tolist()
        spread = (third - first) / 2 or high - low or abs(middle) or 1.0
        size = max(abs(middle), spread)
        pool += [x + 0.0137 * spread for x in (first, middle, third, *tails, low - spread, high + spread)]
        pool += [spread, 5 * spread, spread * spread, 1 / spread, 1 / spread / spread, 1 / size, size / spread]
        pool += [math.log(size) + 0.0137, math.log(spread) + 0.0137]
    values, choices = np.array(pool), []
    for n, (lower, upper) in enumerate(zip(domain.lower, domain.upper, strict=True)):
        own = values[(lower < values) & (values < upper)]
        if np.isfinite(upper - lower):
            own = np.append(own, lower + (upper - lower) * _SHARES)
        elif lower != 0 and (lower > -np.inf or upper < np.inf):
            own = np.append(own, lower + values[values > 0] if lower > -np.inf else upper - values[values > 0])
        choices.append(np.array([given[n]]) if n in given else own)
    return choices


@cache
def _scatter(count: int, dimension: int) -> Array:
    return np.random.default_rng(0).random((dimension, count))


def ranked_starts(likelihood: Likelihood, choices: list[Array]) -> Array:
    """Combinations of the choices at which the likelihood is finite, the best first."""
    for count in (40 * len(choices), _WIDEST):
        shares = _scatter(count, len(choices))
        if count == _WIDEST:  # parameters of one range may need like values, to stay in a simplex or a cone
            ranges = list(zip(likelihood.domain.lower, likelihood.domain.upper, strict=True))
            shares = np.hstack([shares, shares[[ranges.index(own) for own in ranges], :500]])
        points = np.array([own[(share * len(own)).astype(int)] for own, share in zip(choices, shares, strict=True)]).T
        if np.isfinite(values := likelihood.values(points)).any():
            break
    else:  # the walls may be far from the data
        points = np.array([likelihood.domain.entered(point, np.arange(len(point))) for point in points[:100]])
        values = likelihood.values(points)
    for _ in range(2 * len(choices) - 2):
        top = values.max()
        moved = _varied(points[values.argmax()], choices)
        points, values = np.concatenate([points, moved]), np.append(values, likelihood.values(moved))
        if values.max() <= top + 0.1:
            break
    _, distinct = np.unique(-values, return_index=True)
    return points[distinct[np.isfinite(values[distinct])]]


def _varied(point: Array, choices: list[Array]) -> Array:
    """With one coordinate at a time set to each of its choices."""
    axes = np.repeat(np.arange(len(point)), [len(own) for own in choices])
    points = np.tile(point, (len(axes), 1))
    points[np.arange(len(axes)), axes] = np.concatenate(choices)
    return points


def _frequencies(likelihood: Likelihood, top: Array) -> Iterator[Array]:
    """Fine grids for each parameter within a wave, which gives the likelihood many narrow peaks."""
    law = likelihood.expansion.law
    waves = Tuple(*law.density.atoms(TrigonometricFunction))
    for parameter, x in zip(law.parameters, top, strict=True):
        yield np.append(math.pi * _GRID, x + 100 * _GRID) if waves.has_free(parameter) else _GRID[:0]


def explore(likelihood: Likelihood, starts: Array, size: int) -> list[Climb]:
    """From the first start, and from each other that a valley parts from every maximum found so far."""
    n, law = starts.shape[1], likelihood.expansion.law
    climbs: list[Climb] = []

    def challenge(start: Array) -> None:
        rival = max((c.value for c in climbs if c.is_level), default=-np.inf)
        climbs.append(climb(likelihood, start, np.arange(n), rival=rival))

    challenge(starts[0])
    waiting = starts[1 : 1 + _RIVALS * n]
    if size <= _FEW or n > 2:  # a slope may lead past a peak without any valley
        for start in waiting[:: _RIVALS // 2]:
            challenge(start)
    if len(components(law.density, list(law.variables))) > 1:  # a mixture has a peak for each way to share the data
        for start in starts[1 :: 1 + len(starts) // (_RIVALS * n)]:
            challenge(start)
    if size <= _FEW and highest(climbs).is_maximum:  # with heavy tails any observation may be a peak of a location
        observed = np.unique(likelihood.sample.columns)
        top, shift = highest(climbs).point, 1e-6 * np.diff(observed).min(initial=1.0)
        nearest = [observed[np.argsort(abs(observed - x))[:_NEAREST]] + shift for x in top]
        moved = _varied(top, [np.append(*own) for own in zip(nearest, _frequencies(likelihood, top), strict=True)])
        waiting = np.concatenate([moved[np.argsort(-likelihood.values(moved))[: 4 * _RIVALS]], waiting])
    examined = 0
    for _ in range(4 + 3 * n):
        for peak in (c.point for c in climbs[examined:] if c.is_maximum and len(waiting)):
            segments = waiting[:, None] + _BETWEEN * (peak - waiting)[:, None]
            heights = likelihood.values(segments.reshape(-1, n)).reshape(len(waiting), -1)
            waiting = waiting[np.isfinite(heights[:, 0]) & ~(np.diff(heights) >= -1e-9).all(axis=1)]
        if not len(waiting):
            break
        examined = len(climbs)
        challenge(waiting[0])
        waiting = waiting[1:]
    return climbs


def refined(likelihood: Likelihood, rough: list[Climb]) -> Climb:
    """The highest on all the data, of the climbs that did well on a summary of them."""
    best, free = highest(rough), np.arange(len(rough[0].point))
    sample = likelihood.sample
    is_large = len(sample.columns) == 1 and sample.width > 8 * _FINE
    finer = Likelihood(likelihood.expansion, likelihood.domain, sample.summary(_FINE)) if is_large else None
    climbs: list[Climb] = []
    seen: list[float] = []
    for c in [best, *sorted(rough, key=lambda c: (not c.is_maximum, -c.value))]:
        is_settled = any(done.is_maximum for done in climbs)
        is_new = all(abs(c.value - value) > 1e-6 for value in seen)
        if is_new and len(climbs) < 4 and (not is_settled or (c.is_level and c.value > best.value - 0.02)):
            seen.append(c.value)
            if c.is_maximum and finer and (closer := climb(finer, c.point, free)).is_maximum:
                c = closer
            climbs.append(climb(likelihood, c.point if c.is_maximum else c.trail[0], free, before=c.information))
    top = highest(climbs)
    is_rough = len(likelihood.sample.columns) == 1 and abs(top.value - best.value) > 0.002  # between the quantiles
    while is_rough and top.is_maximum:
        top, last = highest(explore(likelihood, top.point[None], 0)), top
        is_rough = top.value > last.value + 1e-9
    return top
