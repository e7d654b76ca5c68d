"""`fit`, and what it returns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from sympy import Symbol

from symgeom.algebra.domains import described
from symgeom.algebra.memory import remembered
from symgeom.errors import EstimationError, InputError, NotRegularError, SymgeomError
from symgeom.expectation.edges import regularity
from symgeom.formula import Formula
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
from symgeom.progress import tracked

_QUANTILES = 96  # on which starts are compared
_SHARP = 1e-9  # the blur up to which the means of the statistics are as good as the data


@tracked
@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The highest maximum. Arrays follow `model.parameters`; the metric and the bias are derived on demand."""

    model: Model
    estimates: Array
    log_likelihood: float
    size: int
    constants: Mapping[Symbol, float]

    def __getitem__(self, parameter: str | Symbol) -> float:
        (symbol,) = reading.by_name(self.model.parameters, {parameter: None}, "parameter")
        return float(self.estimates[self.model.parameters.index(symbol)])

    def evaluate(self, formula: Formula) -> Array:
        """A formula of the parameters and constants, at the estimates."""
        point = dict(zip(self.model.parameters, self.estimates, strict=True))
        values = point | dict(self.constants)
        if others := [symbol for symbol in formula.arguments if symbol not in values]:
            raise InputError(f"the formula needs a value of {others[0]}")
        found = formula.compile()(*(values[symbol] for symbol in formula.arguments))
        if not np.isfinite(found).all():
            needs = "" if formula.conditions is sympy.true else f", as it needs {formula.conditions}"
            raise NotRegularError(f"{formula.quantity.notation.title}: not finite at {described(point, 9)}{needs}")
        return found

    @cached_property
    def covariance(self) -> Array:
        """The inverse of the sample's Fisher information at the estimates."""
        metric = self.evaluate(_metric(self.model))
        scale = np.sqrt(np.outer(metric.diagonal(), metric.diagonal()))
        if not scale.all() or np.linalg.eigvalsh(metric / scale)[0] < 1e-14:
            raise NotRegularError("the Fisher metric is singular at the estimates")
        return np.linalg.inv(metric / scale) / scale / self.size

    @property
    def standard_errors(self) -> Array:
        return np.sqrt(self.covariance.diagonal())

    @cached_property
    def bias(self) -> Array:
        """To order 1/N."""
        if not self._is_inside(self.estimates):
            raise NotRegularError("the estimates lie on an edge of the domain, where the bias is of order 1/√N")
        return self._interior_bias()

    def _interior_bias(self) -> Array:
        return self.evaluate(_bias(self.model)) / self.size

    @property
    def bias_corrected(self) -> Array:
        return self.shifted(-self.bias, "the bias correction")

    def shifted(self, shift: Array, subject: str) -> Array:
        """The estimates plus a term of order 1/N, which must keep them in the domain."""
        point = self.estimates + shift
        if not self._is_inside(point):
            place = described(dict(zip(self.model.parameters, point, strict=True)), 9)
            raise EstimationError(f"{subject} leaves the domain, at {place}: {self.size} observations are too few")
        return point

    def _is_inside(self, point: Array) -> bool:
        return any(domain.is_interior(point) for domain in _fitter(self.model).domains(self.constants))

    def __repr__(self) -> str:
        try:
            digits = np.clip(4 + np.log10(abs(self.estimates) / self.standard_errors + 1), 6, 17).astype(int)
            values = [
                f"{x:.{n}g} ± {e:.3g}" for x, n, e in zip(self.estimates, digits, self.standard_errors, strict=True)
            ]
            note = []
        except SymgeomError as error:
            values, note = [f"{x:.9g}" for x in self.estimates], [f"no standard errors: {error}"]
        rows = (f"{parameter} = {value}" for parameter, value in zip(self.model.parameters, values, strict=True))
        return "\n".join([*rows, *note, f"log-likelihood {self.log_likelihood:.9g}, N = {self.size}"])


@tracked
def fit(model: Model, data: Any, start: Mapping[Any, Any] | Sequence[Any] | None = None, **constants: Any) -> Fit:
    """The maximum likelihood estimate from independent observations: an array of shape (N,), or (N, variables).

    `start` has values for all the parameters in order, or for some by name. It is tried first, and seldom needed.

    >>> from symgeom.families import Binomial
    >>> round(fit(Binomial(), [3, 5, 4], n=10)["p"], 12)
    0.4
    """
    if not isinstance(model, Model) or not model.parameters:
        raise InputError("fit takes a Model of a fixed size with at least one parameter, and then the data")
    values = reading.read_constants(model._law, constants)
    sample = reading.read_sample(model._law, data, values)
    fitter = _fitter(model)
    with np.errstate(all="ignore"):
        domains = fitter.domains(values)
        top = fitter.maximum(domains, sample, _read_start(model.parameters, start, domains))
    return Fit(model, fitter.wrapped(top.point, sample), float(top.value * sample.width), sample.width, values)


def _read_start(parameters: Sequence[Symbol], start: Any, domains: Sequence[Domain]) -> dict[int, float]:
    if start is not None and not isinstance(start, Mapping):
        if len(start := reading.real_array(start, "the start").ravel()) != len(parameters):
            raise InputError(f"the start needs a value for each of {', '.join(map(str, parameters))}")
        start = dict(zip(parameters, start, strict=True))
    values = reading.read_numbers(parameters, start or {}, "parameter")
    point = np.array([values.get(p, np.nan) for p in parameters])
    if ((point <= domains[0].lower) | (point >= domains[0].upper)).any() or not (
        np.isnan(point).any() or any(domain.contains(point) for domain in domains)
    ):
        raise InputError(f"the start {described(values, 9)} is not inside the domain")
    return {parameters.index(p): x for p, x in values.items()}


class _Fitter:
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
        self._angles = [
            n for n, f in turned if f == law.density and not law.region.domains[law.parameters[n]].bounds(f)
        ]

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
        if not len(starts) or not ((form := self._law.exponential) and form.is_full):
            return explore(likelihood, starts, size) if len(starts) else []
        climbs: list[Climb] = []
        for start in starts[:3]:
            if not any(c.is_maximum for c in climbs):
                climbs.append(climb(likelihood, start, np.arange(len(start))))
        return climbs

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


# These keep their results with the model, as its own methods do.


@remembered
def _fitter(model: Model) -> _Fitter:
    return _Fitter(model)


@remembered
def _metric(model: Model) -> Formula:
    return model.metric()


@remembered
def _bias(model: Model) -> Formula:
    from symgeom.inference.bias import mle_bias

    return mle_bias(model)
