"""Statistics of actual data."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import described
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Notation
from symgeom.algebra.tensors import Tensor
from symgeom.errors import InputError, NotRegularError
from symgeom.formula import Derived, Formula
from symgeom.geometry.notation import numbers
from symgeom.inference.fitting import data as reading
from symgeom.inference.fitting.domain import TOUCHING, last_digit
from symgeom.inference.fitting.estimate import fit, nearest_twin
from symgeom.inference.fitting.information import inverse_if_regular
from symgeom.inference.fitting.parts import smooth_parts
from symgeom.inference.reading import with_density
from symgeom.models.model import Model
from symgeom.numerics.double import Array
from symgeom.progress import tracked

_STATISTICS = Notation("statistics", "Sufficient statistics", "F", "_")

_ROUNDING = 1e-15


class Test(NamedTuple):
    statistic: float
    p_value: float


class Tests(NamedTuple):
    wald: Test
    likelihood_ratio: Test
    score: Test
    degrees_of_freedom: int


@remembered
def _statistics(model: Model) -> Formula:
    functions = model.exponential_family().statistics
    found = Derived(Tensor.of(model._law.whole, functions))
    return found.formula(_STATISTICS, model.variables + model.constants, numbers(len(functions)))


@tracked
def observed_point(model: Model, data: Any, **constants: Any) -> Array:
    """The sample means of an exponential family's statistics: `eta_1, eta_2, ...`, (4.18) of Amari and Nagaoka."""
    values = reading.read_constants(with_density(model)._law, constants)
    columns = reading.read_sample(model._law, data, values).columns
    return _statistics(model).compile()(*columns, *values.values()).mean(axis=0)


@remembered
def _pieces(model: Model) -> tuple[Any, ...]:
    return tuple(formula.compile() for formula in (model.alpha_representation(1), model.score(), model.metric()))


@remembered
def _fixed(model: Model, names: tuple[str, ...]) -> Model:
    return model.fixed(*names)


@tracked
def hypothesis_tests(model: Model, data: Any, null: Mapping[Any, Any], **constants: Any) -> Tests:
    """The Wald, likelihood-ratio and score tests that some parameters have these values, with chi-square p-values.

    On a closed edge of the domain, the first two follow the even mixture of that law and the one of a degree fewer.
    """
    if not isinstance(null, Mapping) or not null:
        raise InputError("the hypothesis is a dict from parameters to their values")
    fixed = reading.read_numbers(with_density(model).parameters, null, "parameter")
    whole = fit(model, data, **constants)
    given = fixed | dict(whole.constants)
    edges = _edges(model, given, fixed)
    if len(fixed) < model.dimension:
        held = _fixed(model, tuple(p.name for p in fixed))
        rest = fit(held, data, None, **{s.name: value for s, value in given.items()})
        given |= dict(zip(rest.model.parameters, rest.estimates, strict=True))
    point = [given[symbol] for symbol in model.parameters + model.constants]
    columns = reading.read_sample(model._law, data, whole.constants).columns
    log_density, score, metric = _pieces(model)
    slope, inverse = score(*point, *columns).sum(axis=0), inverse_if_regular(metric(*point))
    if inverse is None or not np.isfinite(slope).all():
        raise NotRegularError(f"the model is not regular at {described(fixed, 9)}, or cannot give these data there")
    chosen = [model.parameters.index(p) for p in fixed]
    whole, steps = nearest_twin(whole, data, np.array(point[: model.dimension], float))
    step = steps[chosen]
    scoring = inverse[chosen] @ slope  # of the efficient score: another parameter's is not 0 if that lies on an edge
    values = (
        step @ np.linalg.solve(whole.covariance[np.ix_(chosen, chosen)], step),
        2 * (whole.log_likelihood - log_density(*point, *columns).sum()),
        scoring @ np.linalg.solve(inverse[np.ix_(chosen, chosen)], scoring) / whole.size,
    )
    # On an edge the estimate falls beyond it half of the time, which the score at the hypothesis does not feel.
    freedoms = (len(fixed), len(fixed) - edges), (len(fixed), len(fixed) - edges), (len(fixed),)
    # An estimate on the hypothesis has a mass of its own, so rounding may not decide whether a statistic is 0.
    is_null = (abs(step) <= TOUCHING * last_digit(abs(whole.estimates) + whole.standard_errors)[chosen]).all()
    wald, ratio, rao = (
        Test(0.0, 1.0) if is_null and len(n) > 1 else _test(max(float(value), 0), n)
        for value, n in zip(values, freedoms, strict=True)
    )
    return Tests(wald, ratio, rao, len(fixed))


def _test(statistic: float, freedoms: tuple[int, ...]) -> Test:
    """Against the even mixture of these χ² laws, for an estimate off the hypothesis."""
    from scipy.special import chdtrc

    return Test(statistic, float(np.mean([chdtrc(n, statistic) if n else 0 for n in freedoms])))


def _edges(model: Model, given: Mapping[Symbol, float], fixed: Mapping[Symbol, float]) -> int:
    """Of the domain, on which the hypothesis lies."""
    values, touched = dict(sympy.Dict(given)), []
    for part in smooth_parts(model.region, model.parameters):
        edges = {c: c.gts - c.lts for c in part.conditions() if c.has_free(*fixed) and _touches(c, values)}
        if all(c in edges or c.xreplace(values) is not sympy.false for c in part.conditions()):
            touched.append(set(edges.values()))
    if not touched:
        conditions = model.region.conditions()
        needed = next((c for c in conditions if c.xreplace(values) is sympy.false), sympy.And(*conditions))
        raise InputError(f"the hypothesis {described(fixed, 9)} is outside the domain, which needs {needed}")
    if not all(touched):
        return 0
    if len(set().union(*touched)) > 1:
        raise NotRegularError(f"{described(fixed, 9)} is a corner of the domain, where no χ² law holds")
    return 1


def _touches(condition: Boolean, values: Mapping[Symbol, Expr]) -> bool:
    """Whether it is a closed edge, and an equality up to rounding."""
    if not isinstance(condition, sympy.Ge | sympy.Le):
        return False
    terms = [term.xreplace(values) for term in sympy.Add.make_args(condition.gts - condition.lts)]
    return all(term.is_number for term in terms) and bool(abs(sum(terms)) <= _ROUNDING * sum(map(abs, terms)))
