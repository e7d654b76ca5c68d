"""Values of the parameters that a derivation for generic ones overlooks, and which get a derivation of their own."""

import cmath
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, combinations
from typing import get_args

import sympy
from sympy import Expr, Rational, S, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import all_of, closure, positive
from symgeom.algebra.domains import REALS, Inequality, Interval, Region, extent, mentioned
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.inversion import preimages
from symgeom.algebra.limits import value_at
from symgeom.algebra.precise import evaluator
from symgeom.algebra.sampling import Point, approximate, holds, sample
from symgeom.algebra.substitution import composed
from symgeom.algebra.trees import NOT_FINITE, UNEVALUATED
from symgeom.deadlines import within
from symgeom.errors import DerivationError
from symgeom.expectation.law import Law
from symgeom.models.scalar import INFINITE, Scalar

Tie = Mapping[Symbol, Expr]

DEEPEST = 2  # ties within ties
_SECONDS, _SECONDS_FOR_A_LIMIT = 0.3, 2.0
_MANY_EDGES = 4
_POINTS, _SPREADS, _ATTEMPTS, _DIGITS = 6, (1.0, 3.5), 60, 50
_APPROACH = [Rational(1, 10**digits) for digits in (6, 12, 18)]


def equations(tie: Tie) -> Boolean:
    return sympy.And(*(sympy.Eq(x, y) if y.is_number else sympy.Eq(y, x) for x, y in tie.items()))


def solutions(zero: Element, preferred: Sequence[Symbol]) -> list[Tie]:
    """The values of one symbol at which the element vanishes: of the first among those that have the fewest."""
    field = zero.field
    primes = [prime for prime, power in zero.factors()[1] if power > 0]
    primes = [prime for prime in primes if not prime.sign] or primes  # which may still be 0 at a closed end
    symbols = [s for s in preferred if primes[0].atoms_with(s)] if len(primes) == 1 else []
    options = [(symbol, roots) for symbol in symbols if (roots := preimages(primes[0].expr, symbol, S.Zero))]
    symbol, roots = min(options, key=lambda option: len(option[1]), default=(S.One, []))
    return [{symbol: root.expr} for root in map(field, roots) if len(roots) == 1 or (root * field(symbol)).sign != -1]


def solved(zero: Element, preferred: Sequence[Symbol]) -> Tie:
    """The only solution."""
    if len(found := solutions(zero, (*preferred, *sympy.ordered(zero.free_symbols)))) != 1:
        raise DerivationError(f"a special case, where {zero.expr} = 0, cannot be solved for a symbol")
    return found[0]


def tied(law: Law, tie: Tie) -> Law:
    """With these values put in, as a limit if need be."""
    there = _region_at(law.field.region, tie)
    outer = Region({**law.field.region.domains, **there.domains}, there.where)
    parameters = tuple(symbol for symbol in law.parameters if symbol not in tie)
    return within(_SECONDS_FOR_A_LIMIT, lambda: law.substituted(tie, parameters, outer))


def _region_at(region: Region, tie: Tie) -> Region:
    """Bounds that hold a tied symbol become conditions, as its value may hold the symbol that they bound."""
    intervals = ((s, domain) for s, domain in region.domains.items() if isinstance(domain, Interval))
    moving = {s: domain.bounds(s) for s, domain in intervals if mentioned(domain) & tie.keys()}
    return region.extended(dict.fromkeys(moving, REALS), chain(*moving.values())).at(tie)


def at_tie(f: Expr, tie: Tie, region: Region) -> Expr:
    """An integrand, which may be infinite in some of its cases."""
    if not (direct := f.xreplace(tie)).has(S.NaN, S.ComplexInfinity):
        return direct
    terms = within(_SECONDS_FOR_A_LIMIT, lambda: [value_at(term, tie, region) for term in sympy.Add.make_args(f)])
    is_open = len(terms) > 1 and any(term.has(*NOT_FINITE) for term in terms)
    return within(_SECONDS_FOR_A_LIMIT, lambda: value_at(f, tie, region)) if is_open else sympy.Add(*terms)


def forced_zero(conditions: Boolean, field: Field) -> Element | None:
    """What two weak inequalities among these hold at 0, as a ≤ b and b ≤ a do."""
    weak = (part for part in sympy.ordered(sympy.And.make_args(conditions)) if isinstance(part, sympy.Le | sympy.Ge))
    margins = [margin for part in weak if (margin := field(part.gts - part.lts))]
    return next((a for a, b in combinations(margins, 2) if (a / b).sign == -1), None)


def with_cases(general: Scalar, cases: Sequence[tuple[Tie, Scalar]], field: Field) -> Scalar:
    """With another value, and its conditions, at each of these ties."""
    if not cases:
        return general
    elsewhere, further = general.conditions, []
    for tie, special in cases:
        if not _are_alike(general.conditions, special.conditions, tie, field):
            further.append(equations(tie) & special.conditions)
            elsewhere &= sympy.true if _condition_at(general.conditions, tie, field) is sympy.false else ~equations(tie)
    finite = [(tie, special) for tie, special in cases if special.conditions is not sympy.false]
    # Where two ties meet, the earlier may be infinite.
    pieces = [(special.value, equations(tie) & special.conditions) for tie, special in finite[:-1]]
    pieces += [(special.value, equations(tie)) for tie, special in finite[-1:]]
    if general.conditions is not sympy.false:  # whose signs give the value its form
        pieces.append((Field(field.region.assuming(general.conditions))(general.value).expr, True))
    if not pieces:
        return INFINITE
    derivation = sum((special.derivation for _, special in cases), general.derivation)
    return Scalar(sympy.Piecewise(*pieces[:-1], (pieces[-1][0], True)), sympy.Or(elsewhere, *further), derivation)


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
        is_closed = all(_are_alike(rest, special.conditions, tie, field) for tie, special in found)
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
    ties = {equations(tie): tie for law in laws if general.conditions is not sympy.true for tie in _special_values(law)}
    for tie in (tie for equation, tie in ties.items() if not general.conditions.has(equation)):
        with suppress(ZeroDivisionError, DerivationError):
            if (known := _condition_at(general.conditions, tie, field)) is not sympy.true:
                special, there = find(tie), _region_at(field.region, tie)
                free = sympy.Tuple(known, special.conditions).free_symbols
                further = there.assuming(special.conditions & ~known)
                if special.conditions.has(sympy.Eq) or list(sample(further, 1, free=free, attempts=_ATTEMPTS)):
                    cases.append((tie, special))
    return with_cases(general, cases, field)


def _special_values(law: Law) -> Iterator[Tie]:
    """The closed ends of the symbols of its density, and where that is a limit."""
    field, symbols = law.field, [s for s in law.field.region.domains if law.weight.has_free(s)]
    intervals = {s: domain for s in symbols if isinstance(domain := field.region.domains[s], Interval)}
    for symbol, domain in intervals.items():
        yield from (
            {symbol: end}
            for end, is_closed in zip(extent(domain), (domain.lower_closed, domain.upper_closed), strict=True)
            if is_closed
        )
    divisors = (
        p.base for p in law.density.atoms(sympy.Pow) if p.exp.is_negative and not p.base.has_free(*law.variables)
    )
    for divisor in map(field, sympy.ordered(divisors)):
        yield from solutions(divisor, list(intervals)) if divisor.free_symbols and not divisor.sign else ()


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
    there = _region_at(region, tie)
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


def _are_alike(general: Boolean, special: Boolean, tie: Tie, field: Field) -> bool:
    """Whether these conditions come to the same at the tie."""
    return special is not sympy.false and _condition_at(general, tie, field) == _condition_at(special, tie, field)


def _condition_at(conditions: Boolean, tie: Tie, field: Field) -> Boolean:
    there = Field(_region_at(field.region, tie))
    undefined = {
        part: sympy.false for part in conditions.atoms(Relational) if composed(part, tie).has(S.NaN, S.ComplexInfinity)
    }
    put = conditions.xreplace({**undefined, **tie})
    strict = put.atoms(sympy.Lt, sympy.Gt)
    return all_of(there, [put.xreplace({part: positive(there(part.gts - part.lts)) for part in strict})])


def _comes_to(value: Element, edge: Boolean, special: Scalar, tie: Tie, field: Field) -> bool:
    """At the tie or as a limit. Then it gets no case of its own, whose derivative across the edge would be 0."""
    region = field.region.assuming(special.conditions)
    there = Field(_region_at(region, tie))
    with suppress(ZeroDivisionError):
        if seems_zero(value.subs(tie, there) - there(special.value)):
            return True
    ways = _approaches(value.expr, edge, tie, region, 3)
    ends = [(*_along(value.expr, path[-1:]), *_along(special.value, [point])) for point, path in ways]
    return bool(ends) and all(cmath.isclose(*pair, rel_tol=1e-4, abs_tol=1e-12) for pair in ends)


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
