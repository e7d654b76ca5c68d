"""The projected Bayes estimator: the point of the model that is nearest, in KL, to the Bayesian mixture."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import sympy
from sympy import Expr, S, Symbol

from symgeom.algebra.calculus import derivative, logarithm
from symgeom.algebra.conditions import all_of
from symgeom.algebra.derivation import by
from symgeom.algebra.domains import Region
from symgeom.algebra.field import Field
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.algebra.tensors import Tensor, contract
from symgeom.errors import DerivationError, DivergenceError, EstimationError
from symgeom.expectation.law import recorded
from symgeom.formula import Derived, Formula
from symgeom.inference.bayes.priors import Prior, read_prior
from symgeom.inference.bayes.updates import Update, at_values, fitted, read_constants, read_sample, update
from symgeom.inference.fitting.estimate import Fit
from symgeom.inference.likelihood import mle
from symgeom.inference.reading import manifold, with_density
from symgeom.inference.results import with_size
from symgeom.models.model import Model
from symgeom.numerics.double import Array
from symgeom.progress import tracked

_EXACT = Notation("projected_bayes_estimator", "Projected Bayes estimator", r"\tilde{u}", "^")
_EXPANDED = replace(_EXACT, title="Projected Bayes estimator, to order 1/N")
_SHIFT = Notation("projected_bayes_shift", "Projected Bayes estimator less the MLE, times the sample size", "s", "^")

_MOST_ERROR = 0.5  # of an expansion on data, in standard errors


@dataclass(frozen=True, eq=False, repr=False)
class ProjectedEstimator(Formula):
    """An exact one is a formula of the `sums` and N. In an expansion the parameters stand for their MLE."""

    route: Literal["exact", "expansion"] = "exact"
    sums: Mapping[Symbol, Expr] = field(default_factory=dict)

    def __repr__(self) -> str:
        legend = [f"{name} is the sum of {f}" for name, f in self.sums.items() if name in self.arguments]
        at_mle = ", at the MLE of the parameters" * any(u in self.arguments for u in self.quantity.labels)
        route = "exact" if self.route == "exact" else f"to order 1/N{at_mle}"
        return "\n".join([super().__repr__(), *legend, f"({route})"])


@tracked
def projected_bayes_estimator(
    model: Model, prior: Any = None, data: Any = None, **constants: Any
) -> ProjectedEstimator:
    """Exact where the integrals close, and otherwise the MLE plus `projected_bayes_shift`/N; `route` says which.

    The default prior is Jeffreys'. With data the result holds numbers.

    >>> from symgeom.families import Bernoulli
    >>> projected_bayes_estimator(Bernoulli(), data=[1]).expr
    [3/4]
    """
    prior = read_prior(with_density(model), prior)
    values = read_constants(prior, constants, data is not None)
    sample = None if data is None else read_sample(model, data, values)
    if model._law.exponential:
        source = update(model, prior)
        values = source.checked(sample, values)
        if exact := _exact(source):
            return at_values(exact, values, source.law)
    shift = at_values(
        projected_bayes_shift(model, prior), {s: x for s, x in values.items() if s in prior.arguments}, prior._law
    )
    derivation = by("expansion to order 1/N") + shift.derivation
    if sample:
        point = _expanded(fitted(model, data, values), shift)
        entries = [sympy.Float(x) or S.Zero for x in point]
        quantity = Quantity.written(_EXPANDED, entries, (), Region(), model.coordinates)
        return ProjectedEstimator(quantity, derivation, "expansion")
    size, whole = with_size(model, shift.quantity.region)
    moved = Tensor.of(whole, [u + step / size for u, step in zip(model.coordinates, shift, strict=True)])
    expanded = Derived(moved, shift.conditions).formula(_EXPANDED, (*shift.arguments, size), model.coordinates)
    return ProjectedEstimator(expanded.quantity, derivation, "expansion")


def _expanded(found: Fit, shift: Formula) -> Array:
    """The first term that is left out is about the change of the step along itself."""
    step = found.evaluate(shift) / found.size
    point = found.shifted(step, "the expansion of the projected Bayes estimator")
    change = replace(found, estimates=point).evaluate(shift) / found.size - step
    if (error := np.sqrt(change @ np.linalg.solve(found.covariance, change))) > _MOST_ERROR:
        raise EstimationError(
            f"the expansion of the projected Bayes estimator would be off by about {error:.2g} standard errors: "
            f"{found.size} observations are too few for this prior; `posterior` needs no expansion"
        )
    # An edge at this distance moves the posterior mean by as much.
    names, reach = found.model.parameters, _MOST_ERROR * (found.covariance / found.standard_errors).T
    for near in (found.estimates + side * row for row in reach for side in (1, -1)):
        place = dict(sympy.Dict(dict(zip(names, near, strict=True)) | dict(found.constants)))
        if not found._is_inside(near) or shift.conditions.xreplace(place) is sympy.false:
            raise EstimationError(
                f"the domain or the prior ends within {_MOST_ERROR} standard errors of the MLE, where the projected "
                "Bayes estimator has no expansion; `posterior` needs none"
            )
    return point


@remembered
def _exact(source: Update) -> ProjectedEstimator | None:
    """The mixture has the posterior mean of η as its own, and that is all its m-projection depends on."""
    evidence = source.evidence
    if evidence.value.has(sympy.Integral):
        return None
    try:
        projection = mle(source.model)
    except DerivationError:
        return None
    law = source.law.assuming(evidence.conditions)
    functions = list(source.model.exponential_family().expectation_parameters())
    found = law.integrals(functions)
    conditions = all_of(source.law.field, [evidence.conditions, *(outcome.conditions for outcome in found)])
    if conditions is sympy.false:
        raise DivergenceError("there is no projected estimator: the mixture is infinitely far from all of the model")
    totals = [outcome.value for outcome in found if outcome.value is not None]
    if len(totals) < len(functions):
        return None
    verdict = law.verify([(f, total.expr) for f, total in zip(functions, totals, strict=True)], conditions)
    if verdict.status == "refuted":
        return None
    target = Field(source.law.field.region.assuming(conditions))
    means = {eta: (target(t) / target(evidence.value)).expr for eta, t in zip(projection.means, totals, strict=True)}
    point = Tensor.of(target, [value.xreplace(means) for value in projection])
    conditions = all_of(source.law.field, [conditions, target.sign.decide(projection.conditions.xreplace(means))])
    exact = Derived(point, conditions).formula(
        _EXACT, source.declared, source.model.coordinates, region=source.law.field.region
    )
    derivation = sum((o.derivation for o in found), by("exact") + evidence.derivation + recorded(verdict))
    return ProjectedEstimator(exact.quantity, derivation, "exact", source.sums)


@tracked
def projected_bayes_shift(model: Model, prior: Any = None) -> Formula:
    """The limit of N (projected estimator - MLE): g^ab (∂_b log(π/√det g) + T_b/2), with the Tchebychev form T.

    For an α-parallel prior this is (1 - α) T^a/2, Matsuzoe's Theorem 4.10.
    """
    return _shift(model, read_prior(manifold(model), prior))


@remembered
def _shift(model: Model, prior: Prior) -> Formula:
    whole = Field(prior.quantity.region)
    rates = Tensor.of(whole, [derivative(logarithm(prior.expr), u) for u in model.coordinates])
    trace = _exponential_trace(model)
    slope = rates - trace.tensor.map(whole, whole)
    found = replace(trace, tensor=contract("ab,b->a", model._inverse().map(whole, whole), slope))
    positive = sympy.Gt(prior.expr, 0) if prior.expr.has(sympy.Piecewise) else sympy.true
    found = replace(found, conditions=all_of(whole, [found.conditions, prior.conditions, positive]))
    return found.formula(_SHIFT, prior.arguments, model.coordinates)


def _exponential_trace(model: Model) -> Derived:
    """Γ^j_ji of the 1-connection, or ∂_i log √det g - T_i/2. With natural parameters θ it is ∂_i log det ∂θ/∂ξ."""
    form = model._law.full_exponential if type(model)._skewness is Model._skewness else None
    if not (form and len(form.natural) == model.dimension):
        return model._depending(contract("jji->i", model._christoffel(S.One)), S.One)
    rates = [form.potential.field.sum(form.along(a, slope) for a, slope in enumerate(row)) for row in form.jacobian]
    return replace(model._metric(), tensor=Tensor.of(model._field, rates))
