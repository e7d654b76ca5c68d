"""Lower bounds on a variance, and the estimators that attain them.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sympy
from sympy import Dummy, Expr, Symbol

from symgeom.algebra.complexes import real_margins
from symgeom.algebra.conditions import positive
from symgeom.algebra.field import Field
from symgeom.algebra.kinks import STAIRS, stair_counts
from symgeom.algebra.matrices import block, inverse, sandwich
from symgeom.algebra.quantity import Notation
from symgeom.algebra.tensors import Tensor, contract, symmetric
from symgeom.algebra.zeros import breaks
from symgeom.errors import DivergenceError, InputError
from symgeom.expectation.exponential import with_indicators
from symgeom.formula import Derived, Formula
from symgeom.geometry.decision import Decision, Obstacle, decide
from symgeom.geometry.entries import open_conditions, refuse_strangers
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.geometry.notation import numbers
from symgeom.inference.moments import covariance, expectations, tangent_covariance
from symgeom.inference.reading import formulas, manifold, positions, random_variables, several, with_density
from symgeom.inference.results import inverse_metric, joined
from symgeom.inference.statistics import on_cells
from symgeom.models.model import Model
from symgeom.progress import tracked

_CRAMER_RAO = Notation("cramer_rao_bound", "Cramér-Rao bound, times the sample size", "g", "^^", symmetric(0, 1))
_FOR_A_FUNCTION = replace(_CRAMER_RAO, symbol="B")
_VARIANCE = Notation("variance", "Variance", "V", "^^", symmetric(0, 1))
_BOUND = Notation("variance_bound", "Bound on the variance", "B", "^^", symmetric(0, 1))
_EXPECTATION = Notation("alpha_expectation", "Alpha-expectation", r"\mathrm{E}[A]", "^")
_INFORMATION = Notation("efficient_information", "Efficient information", r"\bar{g}", "__", symmetric(0, 1))
_SCORE = Notation("efficient_score", "Efficient score", r"\bar{\ell}", "_")
_UNBIASED = Notation("locally_unbiased_estimator", "Locally unbiased estimator", "A", "^")
_EFFICIENT = Notation("efficient_estimator", "Efficient estimator", "A", "^")


def _shaped(kind: Notation, derived: Derived, given: Any, arguments: tuple[Symbol, ...]) -> Formula:
    """With an index for each of the given formulas, or a scalar if only one was given."""
    tensor = derived.tensor
    if several(given) is not None:
        return derived.formula(kind, arguments, numbers(tensor.shape[0]))
    scalar = replace(derived, tensor=Tensor.of(tensor.field, tensor.entries()[0]))
    return scalar.formula(replace(kind, indices="", symmetries=()), arguments)


def _estimand(model: StatisticalManifold, function: Any) -> Derived:
    """The parameters, or functions of them. They have no slope on a kink, nor beyond the conditions of a `Formula`."""
    values = model.coordinates if function is None else formulas(model.region, function, free=True)
    if strangers := sympy.Tuple(*values).free_symbols & {*model._declared()} - {*model.region.domains}:
        raise InputError(f"what is estimated is a function of the parameters, not of {min(map(str, strangers))}")
    refuse_strangers(sympy.Tuple(*values).free_symbols, model.region.domains)
    given = (f for f in (function, *(several(function) or ())) if isinstance(f, Formula))
    tensor = Tensor.of(model._field, values)
    atoms = sympy.Tuple(*(atom for entry in tensor.entries() for atom in entry.atoms))
    kinks = [*breaks(atoms), *(count - sympy.floor(count) for count in stair_counts(atoms.atoms(*STAIRS)))]
    smooth = (sympy.Ne(kink, 0) for kink in kinks if kink.has_free(*model.coordinates))
    real = (positive(model._field(margin)) for margin in real_margins(sympy.Tuple(*values), model.region))
    return Derived(tensor, sympy.And(*smooth, *real, *(open_conditions(f, model.coordinates) for f in given)))


@tracked
def cramer_rao_bound(model: StatisticalManifold, function: Any = None) -> Formula:
    """N times the least covariance of an unbiased estimator (4.7): of the parameters, or of functions of them.

    >>> from symgeom.families import Normal
    >>> cramer_rao_bound(Normal(), "sigma^2").expr
    2*sigma**4
    """
    bound = inverse_metric(manifold(model))
    if function is None:
        return model._formula(_CRAMER_RAO, bound)
    values = _estimand(model, function)
    found = joined(sandwich(values.tensor.gradient(model.coordinates), bound.tensor), bound, values)
    return _shaped(_FOR_A_FUNCTION, found, function, model.coordinates + model.constants)


def information_on(model: StatisticalManifold, of: Any) -> tuple[list[int], Derived]:
    chosen, bound = positions(manifold(model), of), inverse_metric(model)
    information = inverse(block(bound.tensor, chosen, chosen))
    return chosen, joined(information, bound)


@tracked
def efficient_information(model: StatisticalManifold, of: Any) -> Formula:
    """The information on the named parameters that is left when the others are unknown, as in (4.36)."""
    chosen, information = information_on(model, of)
    labels = tuple(model.coordinates[i] for i in chosen)
    return information.formula(_INFORMATION, model.coordinates + model.constants, labels)


def _natural_score(model: Model) -> Derived:
    """g^ab ∂_b ℓ."""
    whole, bound = with_density(model)._law.whole, inverse_metric(model)
    return joined(contract("ab,b->a", bound.tensor.map(whole, whole), Tensor.of(whole, model._law.scores)), bound)


@tracked
def efficient_score(model: Model, of: Any) -> Formula:
    """The scores of the named parameters, less their projection on the other scores. The variables come last."""
    natural, (chosen, information) = _natural_score(model), information_on(model, of)
    whole = natural.tensor.field
    score = contract("ab,b->a", information.tensor.map(whole, whole), block(natural.tensor, chosen))
    labels = tuple(model.coordinates[i] for i in chosen)
    return joined(score, natural).formula(_SCORE, model.coordinates + model.constants + model.variables, labels)


def _unbiased(model: Model, function: Any) -> Derived:
    natural, estimand = _natural_score(model), _estimand(model, function)
    values = estimand.tensor.map(natural.tensor.field, natural.tensor.field)
    return joined(values + contract("fa,a->f", values.gradient(model.coordinates), natural.tensor), natural, estimand)


def _estimator(model: Model, kind: Notation, found: Derived, function: Any, arguments: tuple[Symbol, ...]) -> Formula:
    if function is None:
        return found.formula(kind, arguments, model.coordinates)
    return _shaped(kind, found, function, arguments)


@tracked
def locally_unbiased_estimator(model: Model, function: Any = None) -> Formula:
    """(2.54): from one observation, and with the least variance at the point where it is unbiased."""
    found = _unbiased(model, function)
    return _estimator(model, _UNBIASED, found, function, model.coordinates + model.constants + model.variables)


def _changes(model: Model, values: Tensor) -> Iterator[Obstacle]:
    """With no slope it may still jump, at a kink or between the parts of the domain."""
    name, region = "the change of the locally unbiased estimator with the parameters", values.field.region
    yield name, (slopes := values.gradient(model.coordinates))
    if not any(slopes.entries()) and any(entry.atoms_with(*model.coordinates) for entry in values.entries()):
        others = {u: Dummy(u.name) for u in model.coordinates}
        both = Field(region.joined(region.renamed(others)))
        yield name, Tensor.of(both, [entry.expr - entry.expr.xreplace(others) for entry in values.entries()])


@tracked
def efficient_estimator(model: Model, function: Any = None) -> Decision:
    """Whether an unbiased estimator attains the Cramér-Rao bound everywhere (Theorem 3.12).

    If so, it is the sample mean of the decision's `value`.
    """
    found, law = _unbiased(model, function), model._law
    found = replace(found, tensor=found.tensor.map(lambda entry: law.whole(with_indicators(entry.expr)), law.whole))
    entries = found.tensor.entries()
    listed = law.outcomes and any(entry.atoms_with(*model.coordinates) for entry in entries)  # where x² may be x
    values = Tensor.of(law.field, law.values([entry.expr for entry in entries])) if listed else found.tensor
    decision = decide("an efficient estimator exists", _changes(model, values), found.conditions)
    if decision.status != "proved":
        return decision
    if listed:
        tables = [on_cells(law, column) for column in zip(*values.rows(), strict=True)]
        found = replace(found, tensor=Tensor.of(law.whole, tables))
    return replace(decision, value=_estimator(model, _EFFICIENT, found, function, law.variables + model.constants))


def _tilted(model: Model, given: Any, alpha: Any) -> list[Expr]:
    """A p^((α - 1)/2), whose ordinary variance is the α-variance of A."""
    law, exponent = with_density(model)._law, (model._read_alpha(alpha) - 1) / 2
    tilt = sympy.exp(exponent * law.log_density) if exponent != 0 else 1
    functions = random_variables(law, given, free=True)
    refuse_strangers(sympy.Tuple(*functions).free_symbols, law.region.domains)
    return [a * tilt for a in functions]


@tracked
def variance(model: Model, random_variable: Any, alpha: Any = 1) -> Formula:
    """V[A], or the covariance matrix of a list; for another α, the α-variance of Theorem 3.17."""
    tilted = _tilted(model, random_variable, alpha)
    return _shaped(_VARIANCE, covariance(model, tilted), random_variable, model.coordinates + model.constants)


@tracked
def variance_bound(model: Model, random_variable: Any, alpha: Any = 1) -> Formula:
    """‖dE[A]‖², which `variance` is never below: (2.50), and (3.85) for another α."""
    found = tangent_covariance(model, _tilted(model, random_variable, alpha))
    return _shaped(_BOUND, found, random_variable, model.coordinates + model.constants)


@tracked
def attains_bound(model: Model, random_variable: Any, alpha: Any = 1) -> Decision:
    """Whether `variance` equals `variance_bound`, so that A less its mean is a tangent vector (2.51), (3.86)."""
    tilted = _tilted(model, random_variable, alpha)
    bound, claim = tangent_covariance(model, tilted), "the variance attains its bound"
    try:
        spread = covariance(model, tilted)
    except DivergenceError:
        return Decision(claim, "refuted", "the variance is infinite")
    excess = joined(spread.tensor - bound.tensor, spread, bound)
    return decide(claim, [("the excess", excess.tensor)], excess.conditions)


@tracked
def alpha_expectation(model: Model, random_variable: Any, alpha: Any = 1) -> Formula:
    """E^(-α)[A], the integral of A times the (-α)-representation of the density. For α = 1 it is the mean."""
    tilted, value = _tilted(model, random_variable, alpha), model._read_alpha(alpha)
    if value.free_symbols and not (model._field(1 + value).sign):
        raise InputError("the α-expectation has another form at α = -1; give α as a number, or as a constant above -1")
    weight = model._law.log_density if value == -1 else 2 / (1 + value)
    found = expectations(model, [a * weight for a in tilted])
    return _shaped(_EXPECTATION, found, random_variable, model.coordinates + model.constants)
