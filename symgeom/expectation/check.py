"""Hold closed forms of integrals and sums against quadrature."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import Literal, NamedTuple

import sympy
from sympy import Expr, Symbol, true
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import REALS, UNIT, Interval, Region, described
from symgeom.algebra.precise import evaluator
from symgeom.algebra.sampling import Point, holds, sample
from symgeom.expectation.findings import Claims, Finding

_CANDIDATES = 12
_MOST_ROUNDS = 4


class Verdict(NamedTuple):
    status: Literal["confirmed", "refuted", "inconclusive"]
    detail: str
    found: float | None = None  # for a refutation, the numeric value (inf if it diverges)


def check(
    density: Expr,
    variables: Sequence[Symbol],
    region: Region,
    claims: Sequence[tuple[Expr, Expr]],
    conditions: Boolean = true,
) -> Verdict:
    """Whether ∫ f·density = value for each claim (f, value), at generic points that satisfy the conditions.

    Raises InputError where the density is negative or not real.
    """
    claims = [(sympy.S(f), sympy.S(value)) for f, value in claims]
    support = {variable: region.domains.get(variable, REALS) for variable in variables}
    cut = sympy.And(*(condition for condition in region.where if condition.has_free(*variables)))
    try:
        planned = Claims(sympy.S(density), cut, support, claims)
    except NotImplementedError as error:
        return Verdict("inconclusive", str(error))
    symbols = planned.symbols()
    affordable = region.without(variables).extended(where=planned.affordable(region))
    points = _points(affordable, symbols, sympy.S(conditions))
    needed, at_once = (2, 3 if len(variables) == 1 else 2) if symbols else (1, 1)

    findings: list[Finding] = []
    wrong: list[Finding] = []
    tried = 0
    for finished in range(_MOST_ROUNDS if symbols else 1):
        batch = list(islice(points, at_once))
        if not batch or (finished >= planned.patience and not wrong):
            break
        tried += len(batch)
        findings += planned.at(batch)
        wrong = [finding for finding in findings if not finding.agrees]
        against = Counter(finding.claim for finding in wrong)
        if decisive := [finding for finding in wrong if against[finding.claim] >= needed]:
            first = min(decisive, key=lambda finding: finding.claim)
            return Verdict("refuted", _disagreement(first, claims, symbols), first.found)
        counts = Counter(finding.claim for finding in findings)
        if not wrong and all(counts[claim] >= needed for claim in range(len(claims))):
            largest = max((finding.difference for finding in findings), default=0.0)
            return Verdict("confirmed", f"{planned.method} at {_counted(tried)}, largest error {largest:.0e}")
    if not tried:
        return Verdict("inconclusive", "no point was found that satisfies the conditions")
    if wrong:
        return Verdict(
            "inconclusive", f"one of {_counted(tried)} disagrees: {_disagreement(wrong[0], claims, symbols)}"
        )
    return Verdict("inconclusive", f"{planned.method} at {_counted(tried)} did not settle every claim")


def _points(region: Region, symbols: set[Symbol], conditions: Boolean) -> Iterator[Point]:
    """First those well inside the conditions, and each as unlike the earlier ones as can be.

    A wrong branch shows on one side only: of zero above all, but also of another parameter or of a middling value.
    """
    free = symbols | conditions.free_symbols
    region = _with_shares(region).extended(where=sympy.And.make_args(conditions))
    pool = list(sample(region, _CANDIDATES if symbols else 1, free=free))
    if symbols and len(pool) < 2:  # as when a divergence needs each of many parameters to be near its twin
        pool += sample(region, _CANDIDATES, free=free, spread=0.2, attempts=_CANDIDATES)
    margins = [r.gts - r.lts for r in conditions.atoms(sympy.Gt, sympy.Ge, sympy.Lt, sympy.Le)]
    values = [[float(point[symbol]) for symbol in sorted(symbols, key=str)] for point in pool]
    middles = [sorted(column)[len(column) // 2] for column in zip(*values, strict=True)]
    candidates = []
    for point, row in zip(pool, values, strict=True):
        signs = {(i, x > 0) for i, x in enumerate(row)}
        pairs = [*combinations(row[:8], 2), *zip(row, middles, strict=True)]
        near_edge = any(abs(margin) < 0.1 for margin in map(evaluator(point, 15), margins))
        candidates.append((near_edge, signs, {(i, x > y) for i, (x, y) in enumerate(pairs)}, point))
    seen_signs: set[tuple[int, bool]] = set()
    seen_orders: set[tuple[int, bool]] = set()
    while candidates:
        best = min(candidates, key=lambda c: (c[0], -len(c[1] - seen_signs), -len(c[2] - seen_orders)))
        candidates.remove(best)
        seen_signs |= best[1]
        seen_orders |= best[2]
        yield best[3]


def _with_shares(region: Region) -> Region:
    """Many probabilities whose total is under 1 are drawn small, as hardly any other draw would fit."""
    domains = dict(region.domains)
    for condition in region.where:
        shares = condition.free_symbols
        if len(shares) > 3 and all(domains.get(p) == UNIT for p in shares):
            small = sympy.Rational(3, 2 * len(shares))
            if holds(condition, dict.fromkeys(shares, small / 2)) and not holds(
                condition, dict.fromkeys(shares, small)
            ):
                domains |= dict.fromkeys(shares, Interval(UNIT.lower, small))
    return Region(domains, region.where)


def _disagreement(finding: Finding, claims: Sequence[tuple[Expr, Expr]], symbols: set[Symbol]) -> str:
    f = str(claims[finding.claim][0])
    subject = "the mass" if f == "1" else f"the expectation of {f if len(f) < 60 else f[:57] + '...'}"
    claimed = finding.claimed if finding.claimed.imag else finding.claimed.real
    place = f", at {described({s: value for s, value in finding.point.items() if s in symbols}, 6)}" if symbols else ""
    return f"{subject} is {finding.found:.9g}, not {claimed:.9g}{place}"


def _counted(points: int) -> str:
    return f"{points} point{'s' * (points != 1)}"
