"""Means and covariances of random variables under a model: the Hilbert space (4.99) at each of its points."""

from collections.abc import Sequence
from itertools import combinations_with_replacement, product

import sympy
from sympy import Expr

from symgeom.algebra.conditions import all_of
from symgeom.algebra.matrices import sandwich
from symgeom.algebra.tensors import Tensor, symmetric
from symgeom.errors import DivergenceError
from symgeom.formula import Derived
from symgeom.inference.results import inverse_metric, joined
from symgeom.models.model import Model


def expectations(model: Model, functions: Sequence[Expr], *, patient: bool = True) -> Derived:
    field, distinct = model._field, list(dict.fromkeys(functions))
    outcomes, derivation = model._law.expectations(distinct, patient=patient)
    for f, outcome in zip(distinct, outcomes, strict=True):
        if outcome.value is None or outcome.conditions is sympy.false:
            raise DivergenceError(f"the expectation of {f} diverges for every value of the parameters")
    if (conditions := all_of(field, [outcome.conditions for outcome in outcomes])) is sympy.false:
        raise DivergenceError("the expectations that this needs converge nowhere together")
    values = {f: outcome.value for f, outcome in zip(distinct, outcomes, strict=True)}
    return Derived(Tensor.of(field, [values[f] for f in functions]), conditions, derivation)


def covariance(
    model: Model, functions: Sequence[Expr], others: Sequence[Expr] | None = None, *, patient: bool = True
) -> Derived:
    """Of the functions with each other, or with the others along a second axis."""
    seconds, count = functions if others is None else others, len(functions)
    pairs = list(
        combinations_with_replacement(range(count), 2) if others is None else product(range(count), range(len(others)))
    )
    found = expectations(model, [*functions, *seconds, *(functions[i] * seconds[j] for i, j in pairs)], patient=patient)
    values = found.tensor.entries()
    products = dict(zip(pairs, values[count + len(seconds) :], strict=True))
    tensor = Tensor(
        model._field,
        (count, len(seconds)),
        lambda index: products[index[0], index[1]] - values[index[0]] * values[count + index[1]],
        symmetric(0, 1) if others is None else (),
    )
    return joined(tensor, found)


def tangent_covariance(model: Model, functions: Sequence[Expr], *, patient: bool = True) -> Derived:
    """Of the projections of the functions on the scores."""
    bound, slopes = inverse_metric(model), covariance(model, functions, model._law.scores, patient=patient)
    return joined(sandwich(slopes.tensor, bound.tensor), slopes, bound)


def normal_covariance(model: Model, functions: Sequence[Expr], *, patient: bool = True) -> Derived:
    """Of what those projections leave."""
    along, spread = tangent_covariance(model, functions, patient=patient), covariance(model, functions, patient=patient)
    return joined(spread.tensor - along.tensor, spread, along)
