"""A density with a case for one value of a parameter, such as shape 0 of an extreme value law."""

import cmath
from collections.abc import Iterator, Sequence
from itertools import islice

import sympy
from sympy import Expr, Piecewise, Rational, S, Symbol
from sympy.core.relational import Relational

from symgeom.algebra.domains import Interval, Region, described
from symgeom.algebra.field import Field
from symgeom.algebra.inversion import preimages
from symgeom.algebra.kinks import triggers, without_isolated_cases
from symgeom.algebra.precise import evaluator
from symgeom.algebra.sampling import Point, is_inside, sample
from symgeom.errors import InputError

_STEP, _DIGITS, _POINTS, _TIES = Rational(1, 10**30), 150, 6, 24


def by_its_limits(density: Expr, variables: Sequence[Symbol], parameters: Sequence[Symbol], region: Region) -> Expr:
    """Without such cases, whose derivatives would be 0. The other cases must tend to them."""
    outer = region.without(variables)
    moving = [u for u in parameters if isinstance(region.domains[u], Interval)]
    comparisons = [c for c in sympy.ordered(density.atoms(Relational)) if not c.has_free(*variables)]
    if not (comparisons := [c for c in comparisons if c.has_free(*moving)]):
        return density
    decide = Field(outer).sign.decide  # which passes over a closed end
    general = density.xreplace({c: decide(c) for c in comparisons})
    for u in moving:
        general = general.replace(
            Piecewise, lambda *cases, u=u: without_isolated_cases(Piecewise(*cases), u, variables)
        )
    gaps = list(triggers(comparisons)) if general != density else []
    for tie in islice(_zeros(gaps, [*moving, *outer.domains]), _TIES):
        for point in sample(region.at(tie), _POINTS, attempts=40):
            point = {**point, **{symbol: root.xreplace(point) for symbol, root in tie.items()}}
            if (
                all(x.is_real for x in point.values())
                and is_inside(outer, point)
                and not _tends_to(general, density, moving, point, outer)
            ):
                raise InputError(f"the density's case for {described(tie)} is not the limit of the others")
    return general


def _zeros(gaps: Sequence[Expr], symbols: Sequence[Symbol]) -> Iterator[dict[Symbol, Expr]]:
    """Of each, solved for each of its symbols, and those that it shares with later ones."""
    for n, gap in enumerate(gaps):
        roots = ((s, root) for s in dict.fromkeys(symbols) if gap.has_free(s) for root in preimages(gap, s, S.Zero))
        for symbol, root in (pair for pair in roots if not pair[1].has(sympy.I)):
            yield {symbol: root}
            for more in _zeros([later.xreplace({symbol: root}) for later in gaps[n + 1 :]], symbols):
                yield {symbol: root.xreplace(more), **more}


def _tends_to(general: Expr, density: Expr, moving: Sequence[Symbol], point: Point, outer: Region) -> bool:
    """From one side at least; or else nothing can be told."""
    given = evaluator(point, _DIGITS)(density)
    sides = ({**point, **{u: point[u] + step / (n + 1) for n, u in enumerate(moving)}} for step in (_STEP, -_STEP))
    values = [evaluator(side, _DIGITS)(general) for side in sides if is_inside(outer, side)]
    is_open = not values or any(map(cmath.isnan, (given, *values)))
    return is_open or any(cmath.isclose(given, value, rel_tol=1e-6, abs_tol=1e-9) for value in values)
