"""Estimators in closed form: the root of some equations in sample means that is consistent."""

import cmath
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations_with_replacement, cycle

import numpy as np
import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import all_of, positive
from symgeom.algebra.field import Field
from symgeom.algebra.image import TOLERANCE, Witnesses, on_graph
from symgeom.algebra.matrices import leading_minors
from symgeom.algebra.new_symbols import accented
from symgeom.algebra.precise import evaluator, real_part
from symgeom.algebra.quantity import Notation
from symgeom.algebra.sampling import Point, approximate, holds, is_inside, sample, some_point
from symgeom.algebra.solving import eliminate
from symgeom.algebra.tensors import Tensor
from symgeom.algebra.trees import UNEVALUATED
from symgeom.errors import DerivationError
from symgeom.formula import Derived, Formula
from symgeom.geometry.coordinates import carried
from symgeom.inference.statistics import Observed

ESTIMATE = Notation("estimate", "Estimator", "", "^")

_POINTS = 8
_DIGITS = 30


def estimate(
    observed: Observed, values: dict[Symbol, Expr], kind: Notation = ESTIMATE, needs: Iterable[Boolean] = ()
) -> Formula:
    """These functions of the sample means, where they lie in the domain."""
    model = observed.model
    field = Field(observed.region.without(model.coordinates))
    inside = (c for c in model.region.at(values).where if not c.has_free(*model.coordinates))
    found = Derived(Tensor.of(field, list(values.values())), all_of(field, [*inside, *needs]))
    return found.formula(kind, (*observed.means, *model.constants), accented(values, "hat"), means=observed.means)


def solved(
    observed: Observed,
    equations: list[Expr],
    unknowns: Sequence[Symbol],
    objective: Expr | None = None,
    kind: Notation = ESTIMATE,
) -> Formula:
    """The root that is right where the means have their expectations; it must also minimise the objective, if any."""
    region = observed.model.region
    is_closed = not sympy.Tuple(*observed.graph.values()).has(*UNEVALUATED)  # witnesses need 50 digits
    if is_closed and (roots := eliminate(equations, unknowns, observed.region, Witnesses.of(observed.graph, region))):
        values = {x: roots[x].expr for x in unknowns}
        at_truth = (
            cmath.isclose(on_graph(observed.graph, point)(values[x]), point[x], rel_tol=TOLERANCE)
            for point in sample(region, 2 * _POINTS, spread=1.5)
            for x in unknowns
        )
        if not sympy.Tuple(*values.values()).has_free(*observed.model.coordinates) and all(at_truth):
            beaten = [] if objective is None else list(_where_beaten(observed, values, objective))
            # Far from the model the root may turn into a maximum, as on the other side of an arc's centre.
            needs = _is_a_minimum(observed, values, equations) if beaten else []
            if not any(all(holds(condition, point) for condition in needs) for point in beaten):
                return estimate(observed, values, kind, needs)
    raise DerivationError("found no closed form for this estimator; its bias and error do not need one")


def _is_a_minimum(observed: Observed, values: dict[Symbol, Expr], gradient: list[Expr]) -> list[Boolean]:
    hessian = Tensor.of(Field(observed.region), gradient).gradient(list(values))
    field = Field(observed.region.without(values))
    return [positive(minor) for minor in leading_minors(carried(hessian, values, field))]


def _where_beaten(observed: Observed, values: dict[Symbol, Expr], objective: Expr) -> Iterator[Point]:
    """Observed points at which another point of the model does better than the root."""
    model = observed.model
    constants = {c: some_point(model.region)[c] for c in model.constants}
    rivals = [{**constants, **point} for point in sample(model.region.at(constants), 4 * _POINTS, spread=2)]
    for means in _observed_points(observed, constants, rivals[:_POINTS]):
        at = evaluator({**constants, **means}, _DIGITS)
        root = {x: real_part(at(value)) for x, value in values.items()}
        best = {**constants, **{x: sympy.Float(value, _DIGITS) for x, value in root.items()}}
        is_possible = np.isfinite(list(root.values())).all() and is_inside(model.region, best)
        if is_possible and _is_beaten(objective, means, best, rivals):
            yield {**constants, **means}


def _observed_points(observed: Observed, constants: Point, points: Sequence[Point]) -> Iterator[Point]:
    """Between two of these points of the model, and between one of them and a single observation, which is further."""
    draws = sample(observed.model._law.region.at(constants), 2 * _POINTS, spread=2)
    seen = [np.array([approximate(f, {**constants, **draw}) for f in observed.means.values()]) for draw in draws]
    on_model = [np.array([approximate(f, point) for f in observed.graph.values()]) for point in points]
    near = ((first + 2 * second) / 3 for first, second in combinations_with_replacement(on_model, 2))
    far = ((first + 7 * second) / 8 for first, second in zip(cycle(on_model), seen))
    return (dict(zip(observed.means, means, strict=True)) for means in chain(near, far))


def is_least_at_the_truth(observed: Observed, unknowns: Sequence[Symbol], objective: Expr) -> bool:
    """With the means at their expectations, no other value of the unknowns that is tried does better."""
    region = observed.model.region
    for truth in sample(region, 3):
        known = {symbol: value for symbol, value in truth.items() if symbol not in unknowns}
        rivals = [{**known, **point} for point in sample(region.at(known), 4 * _POINTS, spread=2)]
        if _is_beaten(objective, {mean: approximate(f, truth) for mean, f in observed.graph.items()}, truth, rivals):
            return False
    return True


def _is_beaten(objective: Expr, means: Point, best: Point, rivals: Sequence[Point]) -> bool:
    least, *others = (real_part(evaluator({**point, **means}, _DIGITS)(objective)) for point in (best, *rivals))
    return any(other < least - TOLERANCE * (1 + abs(least)) for other in others)
