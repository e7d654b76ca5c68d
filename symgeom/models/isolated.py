"""A density with a case for one value of a parameter, such as shape 0 of an extreme value law."""

import cmath
from collections.abc import Sequence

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

_STEP, _DIGITS, _POINTS = Rational(1, 10**30), 150, 6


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
    for gap in triggers(comparisons) if general != density else ():
        u = next(filter(gap.has_free, moving))
        for root in (root for root in preimages(gap, u, S.Zero) if not root.has(sympy.I)):
            for point in sample(region.at({u: root}), _POINTS, attempts=40):
                if (value := root.xreplace(point)).is_real and not _tends_to(
                    general, density, u, {**point, u: value}, outer
                ):
                    raise InputError(f"the density's case for {described({u: root})} is not the limit of the others")
    return general


def _tends_to(general: Expr, density: Expr, u: Symbol, point: Point, outer: Region) -> bool:
    """From one side at least; or else nothing can be told."""
    given, sides = evaluator(point, _DIGITS)(density), ({**point, u: point[u] + step} for step in (_STEP, -_STEP))
    values = [evaluator(side, _DIGITS)(general) for side in sides if is_inside(outer, side)]
    is_open = not values or any(map(cmath.isnan, (given, *values)))
    return is_open or any(cmath.isclose(given, value, rel_tol=1e-6, abs_tol=1e-9) for value in values)
