"""Laws made from a law: by fixing symbols, a statistic, a Markov kernel, grouping, censoring or truncation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import sympy
from sympy import Expr, Symbol

from symgeom.algebra.domains import Integers, Interval, Points, mentioned
from symgeom.algebra.emptiness import is_empty
from symgeom.algebra.scope import Scope, Symbols
from symgeom.errors import DerivationError, InputError
from symgeom.expectation.law import Law
from symgeom.geometry.coordinates import Embedding
from symgeom.models.mass import checked, normalised


def fixed(law: Law, names: Sequence[str | Symbol], values: Mapping[str, Any]) -> Law:
    left = Embedding.fixing(law.parameters, law.field.region, names, values)
    return law.substituted(left.values, left.coordinates, left.region)


def read_statistic(law: Law, statistic: Any) -> Expr:
    expr = Scope.of(law.region).expression(statistic)
    if expr.has_free(*law.parameters):
        raise InputError(f"a statistic may not depend on the parameters, as {expr} does")
    return expr


def transformed(law: Law, statistic: Any, variable: str | Symbol) -> Law:
    expr = Scope.of(law.region).expression(statistic)
    if not expr.has_free(*law.variables):
        raise InputError(f"{expr} does not depend on the variables")
    (y,) = Scope({"declared": law.field.region.domains, "variable": [variable]}).symbols["variable"]
    return _image(law, expr, y)


def _image(law: Law, statistic: Expr, y: Symbol) -> Law:
    from symgeom.models.statistics import image

    found = image(law, statistic, stand_in := sympy.Dummy("y") if y in law.variables else y)
    return found.renamed({stand_in: y}, found.field.region)


def through(law: Law, kernel: Any, variables: Symbols, constants: Symbols | None) -> Law:
    scope = Scope({"declared": law.region.domains, "outputs": variables, "constants": constants}, given=[kernel])
    outputs, region = scope.symbols["outputs"], scope.region.extended(where=law.region.where)
    (mean,) = replace(law, region=region).integrals([scope.expression(kernel)])
    if mean.value is None:
        raise DerivationError("found no closed form for the density of the kernel's output")
    return checked(Law(mean.value.expr, outputs, law.parameters, region.without(law.variables)))


def _with_limits(law: Law, given: Sequence[Any]) -> tuple[Law, list[Expr]]:
    """The limits, and the law with their new symbols as constants that put them in order inside the support."""
    (x, domain), *others = law.support
    if others or isinstance(domain, Points):
        raise InputError("limits apply to a model of one variable on an interval or a run of integers")
    scope = Scope.of(law.field.region)
    limits = [scope.expression(limit, free=True) for limit in given if limit is not None]
    if not limits or sympy.Tuple(*limits).has_free(x, *law.parameters):
        raise InputError("give at least one limit, free of the variable and the parameters")
    new = sympy.ordered(sympy.Tuple(*limits).free_symbols - law.region.domains.keys())
    inside = (
        Integers(domain.lower + 1, domain.upper - 1)
        if isinstance(domain, Integers)
        else Interval(domain.lower, domain.upper)
    )
    plain = mentioned(domain).isdisjoint(law.parameters)
    region = law.region.extended({s: inside if s in limits and plain else type(domain)() for s in new})
    law = replace(law, region=region)
    order = [law.field.sign.decide(low < high) for low, high in pairwise(limits)]
    if sympy.false in order:
        raise InputError(f"the limits {', '.join(map(str, limits))} are not in increasing order")
    return law.assuming(sympy.And(*order)), limits


def grouped(law: Law, edges: Sequence[Any]) -> Law:
    law, limits = _with_limits(law, edges)
    (x,) = law.variables
    return _image(law, sympy.Piecewise(*((n, x < edge) for n, edge in enumerate(limits)), (len(limits), True)), x)


def censored(law: Law, lower: Any, upper: Any) -> Law:
    law, limits = _with_limits(law, [lower, upper])
    (x,) = law.variables
    below = [] if lower is None else [(limits[0], x < limits[0])]
    above = [] if upper is None else [(limits[-1], x > limits[-1])]
    return _image(law, sympy.Piecewise(*below, *above, (x, True)), x)


def truncated(law: Law, lower: Any, upper: Any) -> Law:
    law, limits = _with_limits(law, [lower, upper])
    ((x, domain),) = law.support
    assert not isinstance(domain, Points)
    ends = {"lower": (lower, limits[0], sympy.Max), "upper": (upper, limits[-1], sympy.Min)}
    for side, (given, limit, tighter) in ends.items():
        if given is not None:
            own = getattr(domain, side)
            if isinstance(domain, Integers) and limit.is_number:
                limit = (sympy.ceiling if side == "lower" else sympy.floor)(limit)
            domain = replace(domain, **{side: limit if own.is_infinite else law.field(tighter(own, limit)).expr})
    if is_empty(law.region.extended({x: domain})):
        raise InputError("no value of the variable is left between the limits")
    masses = tuple(
        c
        for c in law.masses
        if all(law.field.sign.decide(b) is not sympy.false for b in Integers(domain.lower, domain.upper).bounds(c))
    )
    return normalised(replace(law, region=law.region.extended({x: domain}), masses=masses))[0]
