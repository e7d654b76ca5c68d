"""Finds the values of the parameters that a derivation for generic ones overlooks, and derives the result there."""

import cmath
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import get_args

import sympy
from sympy import Expr, Rational, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import all_of, closure
from symgeom.algebra.domains import REALS, Inequality, Interval, Points, Region, extent
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.limits import value_at
from symgeom.algebra.precise import evaluator
from symgeom.algebra.sampling import Point, approximate, holds, sample
from symgeom.algebra.trees import NOT_FINITE, UNEVALUATED
from symgeom.deadlines import within
from symgeom.errors import DerivationError
from symgeom.expectation.law import Law
from symgeom.models.scalar import INFINITE, Scalar
from symgeom.models.ties import (
    Tie,
    are_alike,
    at_tie,
    condition_at_tie,
    equations,
    region_at_tie,
    solutions,
    tied,
    with_cases,
)

DEEPEST = 2  # ties within ties
_SECONDS, _SECONDS_FOR_QUADRATURE = 0.3, 2.0
_MANY_EDGES = 4
_POINTS, _SPREADS, _ATTEMPTS, _DIGITS = 6, (1.0, 3.5), 60, 50
_APPROACH = [Rational(1, 10**digits) for digits in (6, 12, 18)]


def expectation(law: Law, f: Expr, depth: int = DEEPEST) -> Scalar:
    """With the conditions under which it converges absolutely."""
    (outcome,), derivation = law.expectations([f])
    conditions = all_of(law.field, [outcome.conditions, law.absolute_convergence(f, outcome)])
    value = outcome.value
    general = INFINITE if value is None or conditions is sympy.false else Scalar(value.expr, conditions, derivation)
    if not depth:
        return general

    def find(tie: Tie) -> Scalar:
        return expectation(tied(law, tie), at_tie(f, tie, law.region), depth - 1)

    symbols = [*sympy.ordered(f.free_symbols - law.region.domains.keys()), *law.field.region.domains]
    return with_special_values(with_edges(general, law.field, symbols, find), [law], find)


def with_edges(general: Scalar, field: Field, symbols: Sequence[Symbol], find: Callable[[Tie], Scalar]) -> Scalar:
    """Right also where an inequality of its conditions is an equation. Each tie gives a value to one of the symbols.

    There the integral may converge after all, as that of exp(-c x)/x³ over (1, ∞) does at c = 0. And where the ends of
    two supports meet, it needs other conditions than where they are apart.
    """
    if not (edges := list(_edges(general, field, symbols))):
        return general
    value = Field(field.region.assuming(general.conditions))(general.value)
    result, cases = general, []
    for edge, ties in edges:
        try:
            found = [(tie, find(tie)) for tie in ties]
        except (ZeroDivisionError, DerivationError):  # nothing is defined there, or no limit of the density is found
            continue
        rest = general.conditions.xreplace({edge: sympy.true})
        is_closed = all(are_alike(rest, special.conditions, tie, field) for tie, special in found)
        if is_closed and edge == closure(edge):
            continue
        result = replace(
            result, conditions=result.conditions.xreplace({edge: closure(edge) if is_closed else edge.strict})
        )
        for tie, special in (pair for pair in found if pair[1].conditions is not sympy.false):
            if is_closed and _comes_to(value, edge, special, tie, field):
                result = replace(result, derivation=result.derivation + special.derivation)
            else:
                cases.append((tie, special))
    return general if result == general and not cases else with_cases(result.then(value.expr), cases, field)


def with_special_values(general: Scalar, laws: Sequence[Law], find: Callable[[Tie], Scalar]) -> Scalar:
    """Right also where a law changes its kind, and with that its tails or its support."""
    field, cases = laws[0].field, list[tuple[Tie, Scalar]]()
    is_bare = general.conditions is sympy.true
    ties = {equations(tie): tie for law in laws for tie in (_closed_ends if is_bare else _special_values)(law)}
    for tie in (tie for equation, tie in ties.items() if not general.conditions.has(equation)):
        with suppress(ZeroDivisionError, DerivationError):
            known, there = condition_at_tie(general.conditions, tie, field), region_at_tie(field.region, tie)
            if known is not sympy.true:
                if _is_finite_beyond(special := find(tie), known, there):
                    cases.append((tie, special))
            elif _may_leak(general, laws, tie) and _jumps(general, special := find(tie), tie, field.region):
                cases.append((tie, special))
    return with_cases(general, cases, field)


def _is_finite_beyond(special: Scalar, known: Boolean, region: Region) -> bool:
    """Somewhere outside the known conditions. An unevaluated integral has none of its own, and must show it."""
    free = sympy.Tuple(known, special.conditions, special.value).free_symbols
    points = sample(region.assuming(special.conditions & ~known), _POINTS, free=free, attempts=_ATTEMPTS)
    if not special.value.has(*UNEVALUATED):
        return special.conditions.has(sympy.Eq) or next(iter(points), None) is not None
    values = (value_at(special.value, point, region, inexact=True) for point in points)
    try:
        return within(_SECONDS_FOR_QUADRATURE, lambda: any(value.is_finite for value in values))
    except DerivationError:  # out of time: the integral is right in any case, and infinity may not be
        return True


def _may_leak(general: Scalar, laws: Sequence[Law], tie: Tie) -> bool:
    """Whether a vanishing mass could take a part of the integral with it on the way to a closed end."""
    ends = (law for law in laws if tie in _closed_ends(law) and law.density.has(sympy.Add))
    domains = (domain for law in ends for _, domain in law.support if not isinstance(domain, Points))
    return not general.value.has(*UNEVALUATED) and any(end.is_infinite for d in domains for end in extent(d))


def _jumps(general: Scalar, special: Scalar, tie: Tie, region: Region) -> bool:
    gap = value_at(general.value, tie, region) - special.value
    is_plain = special.conditions is sympy.true and not gap.has(*UNEVALUATED, *NOT_FINITE, sympy.Limit)
    return is_plain and not seems_zero(Field(region_at_tie(region, tie))(gap))


def _closed_ends(law: Law) -> Iterator[Tie]:
    for symbol, domain in _intervals(law).items():
        closed = (domain.lower_closed, domain.upper_closed)
        yield from ({symbol: end} for end in compress(extent(domain), closed))


def _intervals(law: Law) -> dict[Symbol, Interval]:
    """Of the symbols of its density."""
    return {s: d for s, d in law.field.region.domains.items() if isinstance(d, Interval) and law.weight.has_free(s)}


def _special_values(law: Law) -> Iterator[Tie]:
    """The closed ends, and where its density is a limit."""
    yield from _closed_ends(law)
    bases = (power.base for power in law.density.atoms(sympy.Pow) if power.exp.is_negative)
    for divisor in map(law.field, sympy.ordered(base for base in bases if not base.has_free(*law.variables))):
        if divisor.free_symbols and not divisor.sign:
            yield from solutions(divisor, list(_intervals(law)))


def _edges(general: Scalar, field: Field, symbols: Sequence[Symbol]) -> Iterator[tuple[Relational, list[Tie]]]:
    """The closed ones, those between two cases, and those towards which the value is not seen to grow for ever."""
    margins = {e: field(e.gts - e.lts) for e in sympy.ordered(general.conditions.atoms(*get_args(Inequality)))}
    continuous = [symbol for symbol in symbols if isinstance(field.region.domains.get(symbol, REALS), Interval)]
    seen = []
    for edge, margin in margins.items():
        if -margin not in seen and (ties := solutions(margin, continuous)):
            seen.append(margin)
            held, failed = (general.conditions.xreplace({edge: truth}) for truth in (sympy.true, sympy.false))
            rest = held & ~failed if len(margins) <= _MANY_EDGES else None
            is_due = edge == closure(edge) or -margin in margins.values()
            if is_due or any(_may_stay_finite(general.value, edge, rest, tie, field.region) for tie in ties):
                yield edge, ties


def _may_stay_finite(value: Expr, edge: Boolean, rest: Boolean | None, tie: Tie, region: Region) -> bool:
    """On the way to some points of the edge where the rest of the conditions hold; without them, to any one."""
    count, spreads = (1, _SPREADS[:1]) if rest is None else (_POINTS, _SPREADS)
    there = region.assuming(sympy.true if rest is None else rest)
    for _, path in (found for spread in spreads for found in _approaches(value, edge, tie, there, count, spread)):
        far, near, nearest = _along(value, path)
        if not (cmath.isinf(nearest) or abs(nearest - near) > 0.9 * abs(near - far) + 1e-12 * abs(far)):
            return True
    return False


def _approaches(
    value: Expr, edge: Boolean, tie: Tie, region: Region, count: int, spread: float = 1.0
) -> Iterator[tuple[Point, Sequence[Point]]]:
    """Points of the edge, each with some that come ever closer to it from within."""
    ((symbol, end),) = tie.items()
    there = region_at_tie(region, tie)
    free = sympy.Tuple(value, edge, *there.where).free_symbols - {symbol}
    for point in sample(there, count, free=free, spread=spread, attempts=_ATTEMPTS):
        if (start := approximate(end, point, _DIGITS)).is_real:
            paths = ([{**point, symbol: Rational(start) + side * step} for step in _APPROACH] for side in (1, -1))
            yield from ((point, path) for path in paths if holds(edge, path[-1]))


def _along(value: Expr, path: Sequence[Point]) -> list[complex]:
    """NaN for an integral, and for what takes long, as a special function whose order grows without end does."""
    with suppress(DerivationError):
        if not value.has(*UNEVALUATED):
            return [within(_SECONDS, partial(evaluator(point, _DIGITS), value)) for point in path]
    return [cmath.nan] * len(path)


def _comes_to(value: Element, edge: Boolean, special: Scalar, tie: Tie, field: Field) -> bool:
    """At the tie or as a limit. Then it gets no case of its own, whose derivative across the edge would be 0."""
    region = field.region.assuming(special.conditions)
    there = Field(region_at_tie(region, tie))
    with suppress(ZeroDivisionError):
        if seems_zero(value.subs(tie, there) - there(special.value)):
            return True
    ways = _approaches(value.expr, edge, tie, region, 3)
    ends = [(*_along(value.expr, path[-1:]), *_along(special.value, [point])) for point, path in ways]
    return bool(ends) and all(cmath.isclose(*pair, rel_tol=1e-4, abs_tol=1e-12) for pair in ends)
