"""Samples moved to where a function varies. Near the origin, tanh(x + 1000) is 1 to any working precision."""

from collections.abc import Iterable

import sympy
from sympy import Expr

from symgeom.algebra.domains import Interval, Region
from symgeom.algebra.sampling import Point, is_inside
from symgeom.algebra.trees import subtrees

_FAR = 12


def centred(points: list[Point], functions: Iterable[Expr], region: Region) -> list[Point]:
    """By the step that makes the linear arguments of these functions least, if it is long and stays in the region."""
    symbols = [x for x, domain in region.domains.items() if isinstance(domain, Interval)]
    calls = (part for part in subtrees(functions) if part.is_Function or part.is_Pow)
    sums = sympy.ordered({part for call in calls for part in call.args if part.is_Add})
    forms = (total.as_coefficients_dict() for total in sums)
    planes = [form for form in forms if form.keys() <= {1, *symbols} and all(c.is_Rational for c in form.values())]
    if not points or not any(abs(plane.get(1, 0)) > _FAR for plane in planes):
        return points
    import numpy as np

    slopes = [[float(plane.get(x, 0)) for x in symbols] for plane in planes]
    levels = [-float(sum(c * points[0].get(term, 1) for term, c in plane.items())) for plane in planes]
    step = dict(zip(symbols, map(round, np.linalg.lstsq(slopes, levels, rcond=None)[0].tolist()), strict=True))
    moved = ({x: value + step.get(x, 0) for x, value in point.items()} for point in points)
    inside: list[Point] = [point for point in moved if is_inside(region, point)]
    return inside if len(inside) == len(points) else points
