"""The highest maximum over all parts of a domain, by the search that suits the model."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import sympy
from sympy import Symbol

from symgeom.errors import EstimationError
from symgeom.expectation.edges import regularity
from symgeom.inference.fitting import data as reading
from symgeom.inference.fitting.ascent import Climb, climb, highest
from symgeom.inference.fitting.data import Sample
from symgeom.inference.fitting.domain import Constraints, Domain
from symgeom.inference.fitting.edges import face_at, on_an_edge
from symgeom.inference.fitting.failure import diagnosis, impossibility
from symgeom.inference.fitting.kinks import kinks, over_kinks
from symgeom.inference.fitting.likelihood import Expansion, Likelihood
from symgeom.inference.fitting.parts import smooth_parts
from symgeom.inference.fitting.search import explore, guesses, ranked_starts, refined
from symgeom.models.model import Model
from symgeom.numerics.double import Array

_QUANTILES = 96  # on which starts are compared
_SHARP = 1e-9  # the blur up to which the means of the statistics are as good as the data


class Fitter:
    """What fitting derives from a model, once."""

    def __init__(self, model: Model) -> None:
        self._law = law = model._law
        if law.moves and law.masses:
            model.metric()
        elif law.moves:
            regularity(law.weight, law.support, law.parameters, law.field, 2)
        self._parts = [Constraints(part, law.parameters) for part in smooth_parts(law.field.region, law.parameters)]
        self._kinks = list(kinks(law)) if law.moves else []
        turned = ((n, law.density.xreplace({p: p + 2 * sympy.pi})) for n, p in enumerate(law.parameters))
        self._periodic = [n for n, f in turned if f == law.density]
        self._angles = [n for n in self._periodic if not law.region.domains[law.parameters[n]].bounds(law.density)]

    @cached_property
    def _as_typed(self) -> Expansion:
        return Expansion.of(self._law, self._law.log_density)

    @cached_property
    def _separated(self) -> Expansion | None:
        return Expansion.in_statistics(self._law, form) if (form := self._law.exponential) else None

    def domains(self, constants: Mapping[Symbol, float]) -> list[Domain]:
        return [Domain(part, list(map(np.float64, constants.values()))) for part in self._parts]

    def maximum(self, domains: Sequence[Domain], data: Sample, given: Mapping[int, float]) -> Climb:
        """The highest of all the parts of the domain; of equal ones, that nearest to what was given."""
        ends = [end for domain in domains if (end := self._climbed(domain, data, given)) and end[1].value > -np.inf]
        if not ends:
            raise impossibility(self._law, domains[0], data)
        best = max(top.value for _, top in ends)
        whole, top = min(
            (end for end in ends if end[1].value >= best - 1e-12 * (1 + abs(best))),
            key=lambda end: (not end[1].is_maximum, sum(abs(end[1].point[n] - x) for n, x in given.items())),
        )
        if not top.is_maximum:
            raise EstimationError(diagnosis(whole, top))
        if whole.domain.is_interior(top.point):
            return top
        return top._replace(trail=[face_at(whole, top.point).exactly(top.point)])

    def _climbed(self, domain: Domain, data: Sample, given: Mapping[int, float]) -> tuple[Likelihood, Climb] | None:
        # Sorted data also make the branches at a kink predictable.
        is_tallied = len(data.columns) == 1 and (self._kinks or reading.is_discrete(self._law))
        sample = data.tallied() if is_tallied else data
        if self._separated:
            whole = Likelihood(self._separated, domain, sample)
            climbs = self._climbs(whole, _starts(whole, given), data.width)
            if climbs and (top := highest(climbs)).is_maximum and top.blur < _SHARP:
                return whole, top
        whole = Likelihood(self._as_typed, domain, sample)
        few = sample if self._as_typed.needs_one_pass else sample.summary(_QUANTILES)
        summary = whole if few is sample else Likelihood(self._as_typed, domain, few)
        if not len(starts := _starts(summary, given)):
            return None
        if self._kinks:
            top = over_kinks(whole, summary, starts[0], self._kinks)
        else:
            climbs = self._climbs(summary, starts, data.width)
            top = highest(climbs) if summary is whole else refined(whole, climbs)
        return whole, on_an_edge(whole, top)

    def _climbs(self, likelihood: Likelihood, starts: Array, size: int) -> list[Climb]:
        """A full exponential family's likelihood is concave in the natural parameters, so one maximum is all."""
        if len(starts) and not self._law.full_exponential:
            return explore(likelihood, starts, size)
        climbs: list[Climb] = []
        for start in starts[:3]:
            if not any(c.is_maximum for c in climbs):
                climbs.append(climb(likelihood, start, np.arange(len(start))))
        return climbs

    def twin(self, top: Array, near: Array, data: Sample, constants: Mapping[Symbol, float]) -> Array:
        """The maximum that a climb from `near` ends on, if it is as high: a mixture has several."""
        domain = next((part for part in self.domains(constants) if part.contains(near) and part.contains(top)), None)
        if domain is None:
            return top
        likelihood = Likelihood(self._as_typed, domain, data)
        found = climb(likelihood, near, np.arange(len(near)))
        other = found.point if found.is_maximum else np.copysign(top, near)  # no climb ends on a kink
        height, rival = likelihood.values(np.array([top, other]))
        gaps = [np.linalg.norm(self.step(near, point)) for point in (other, top)]
        is_twin = domain.contains(other) and abs(rival - height) <= 1e-11 * (1 + abs(height))
        return other if is_twin and gaps[0] < 0.99 * gaps[1] else top

    def step(self, start: Array, end: Array) -> Array:
        """An angle takes the short way round."""
        step = end - start
        step[self._periodic] -= math.tau * np.round(step[self._periodic] / math.tau)
        return step

    def wrapped(self, point: Array, data: Sample) -> Array:
        """An angle is put in the turn that holds the data: (-π, π), or else (0, 2π)."""
        for n in self._angles:
            lowest = 0 if data.columns.max() > math.pi else -math.pi
            point[n] -= math.tau * math.floor((point[n] - lowest) / math.tau)
        return point


def _starts(likelihood: Likelihood, given: Mapping[int, float]) -> Array:
    """What the caller gave comes first."""
    domain, sample = likelihood.domain, likelihood.sample
    found = ranked_starts(likelihood, guesses(domain, sample, {}))
    return np.concatenate([ranked_starts(likelihood, guesses(domain, sample, given))[:1], found]) if given else found
