"""`fit`, and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from sympy import Symbol

from symgeom.algebra.domains import described
from symgeom.algebra.memory import remembered
from symgeom.errors import EstimationError, InputError, NotRegularError, SymgeomError
from symgeom.formula import Formula
from symgeom.inference.fitting import data as reading
from symgeom.inference.fitting.domain import Domain
from symgeom.inference.fitting.fitter import Fitter
from symgeom.inference.fitting.information import inverse_if_regular
from symgeom.models.model import Model
from symgeom.numerics.double import Array
from symgeom.progress import tracked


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
        if (inverse := inverse_if_regular(self.evaluate(_metric(self.model)), 1e-14)) is None:
            raise NotRegularError("the Fisher metric is singular at the estimates")
        return inverse / self.size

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


def nearest_twin(found: Fit, data: Any, point: Array) -> tuple[Fit, Array]:
    """Of the estimates that give the same law, the one beside this point, and the step to it."""
    sample, fitter = reading.read_sample(found.model._law, data, found.constants), _fitter(found.model)
    with np.errstate(all="ignore"):
        twin = fitter.twin(found.estimates, point, sample, found.constants)
    return replace(found, estimates=twin), fitter.step(point, twin)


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


# These keep their results with the model, as its own methods do.


@remembered
def _fitter(model: Model) -> Fitter:
    return Fitter(model)


@remembered
def _metric(model: Model) -> Formula:
    return model.metric()


@remembered
def _bias(model: Model) -> Formula:
    from symgeom.inference.bias import mle_bias

    return mle_bias(model)
