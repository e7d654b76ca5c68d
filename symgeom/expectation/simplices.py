"""A condition such as x + y + z < 1 as bounds of one variable after another, which spares a case for each."""

from collections.abc import Sequence
from dataclasses import replace

import sympy
from sympy import Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import Domain, Inequality, Integers, Points, Region, mentioned
from symgeom.algebra.field import Field


def with_simplices_nested(region: Region, variables: Sequence[Symbol], field: Field) -> Region:
    """The same set; the field's region leaves the variables out."""
    for condition in region.where:
        if domains := _nested(condition, region, variables, field):
            region = Region({**region.domains, **domains}, tuple(c for c in region.where if c is not condition))
    return region


def _nested(condition: Boolean, region: Region, variables: Sequence[Symbol], field: Field) -> dict[Symbol, Domain]:
    """Empty unless it cuts off the lowest corner of a box, and leaves none of the upper faces."""
    own = [x for x in variables if condition.has_free(x)]
    box = {x: domain for x in own if not isinstance(domain := region.domains[x], Points)}
    if not (2 < len(own) == len(box) and isinstance(condition, Inequality)):
        return {}
    margin = condition.gts - condition.lts
    costs, corner = {x: -margin.diff(x) for x in own}, {x: domain.lower for x, domain in box.items()}
    if not all(c.is_Rational and c > 0 for c in costs.values()) or any(end.is_infinite for end in corner.values()):
        return {}
    if any(mentioned(domain).intersection(variables) for domain in box.values()):
        return {}
    if any(isinstance(domain, Integers) for domain in box.values()):
        if not all(isinstance(box[x], Integers) and costs[x] == 1 for x in own):
            return {}
        if not field(margin.xreplace(corner)).is_integer:
            return {}
        margin -= int(isinstance(condition, sympy.Lt | sympy.Gt))
    room = margin.xreplace(corner)
    slacks = [d.upper - d.lower - room / costs[x] for x, d in box.items() if not d.upper.is_infinite]
    if field.sign.decide(sympy.And(*(slack >= 0 for slack in (room, *slacks)))) is not sympy.true:
        return {}
    rooms = {x: margin.xreplace({later: corner[later] for later in own[n:]}) for n, x in enumerate(own)}
    return {x: replace(domain, upper=domain.lower + rooms[x] / costs[x]) for x, domain in box.items()}
