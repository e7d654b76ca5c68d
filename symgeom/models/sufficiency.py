"""Whether statistics are sufficient: whether the score is a function of them."""

from collections.abc import Sequence
from itertools import product

from sympy import Expr, Integer, S

from symgeom.algebra.calculus import derivative
from symgeom.algebra.domains import Integers, Interval
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.linear import row_reduce
from symgeom.algebra.sampling import holds, some_point
from symgeom.expectation.law import Law

_LATTICE = 2500  # outcomes among which two with the same statistics are sought


def by_the_score(law: Law, statistics: Sequence[Expr]) -> bool | None:
    """The answer, if it shows without the law of the statistics."""
    if law.moves:
        return None
    field = law.whole
    echelon = row_reduce(law.values([S.One, *statistics, *law.scores]), 1 + len(statistics))
    if all(seems_zero(entry) for row in echelon.rows[len(echelon.pivots) :] for entry in row):
        return True
    if all(isinstance(domain, Interval) for _, domain in law.support):
        # A function of the statistics has its gradient in the span of theirs.
        gradients = [[field(derivative(f, x)) for f in (*statistics, *law.scores)] for x in law.variables]
        pivots = row_reduce(gradients, len(gradients[0])).pivots
        return False if pivots and pivots[-1] >= len(statistics) else None
    return _by_outcomes(law, statistics)


def _by_outcomes(law: Law, statistics: Sequence[Expr]) -> bool | None:
    """Two outcomes with the same statistics and different scores refute it; a full list without such two proves it."""
    fixed = {} if law.outcomes else {s: v for s, v in some_point(law.field.region).items() if s not in law.parameters}
    outcomes = law.outcomes or _corner(law, fixed)
    seen: dict[tuple[Expr, ...], list[Expr]] = {}
    for point in ({**fixed, **outcome} for outcome in outcomes):
        if law.weight.xreplace(point) != 0:
            scores = [score.xreplace(point) for score in law.scores]
            first = seen.setdefault(tuple(statistic.xreplace(point) for statistic in statistics), scores)
            if not all(seems_zero(law.field(a - b)) for a, b in zip(first, scores, strict=True)):
                return False
    return True if law.outcomes else None


def _corner(law: Law, fixed: dict[Expr, Expr]) -> list[dict[Expr, Expr]]:
    if not all(isinstance(domain, Integers) for _, domain in law.support):
        return []
    reach = min(12, int(_LATTICE ** (1 / len(law.variables)) / 2))
    bounds = [bound for x, domain in law.support for bound in domain.bounds(x)]
    grid = product(map(Integer, range(-reach, reach + 1)), repeat=len(law.variables))
    points = (dict(zip(law.variables, values, strict=True)) for values in grid)
    return [point for point in points if all(holds(bound, fixed | point) for bound in bounds)]
