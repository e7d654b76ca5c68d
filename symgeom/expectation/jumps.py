"""A jump that moves with the parameters puts a delta function into a derivative, which `derivative` leaves out."""

from collections.abc import Sequence
from contextlib import suppress

import sympy
from sympy import Expr, S, Symbol

from symgeom.algebra.domains import POSITIVE, Interval, Region
from symgeom.algebra.field import Field
from symgeom.algebra.kinks import CORNERS, STAIRS
from symgeom.expectation.gaussian import with_signs
from symgeom.expectation.pieces import with_moduli

_STEPS = (sympy.sign, sympy.Heaviside, sympy.Rel)


def moving_jump(
    value: Expr, variables: Sequence[Symbol], parameters: Sequence[Symbol], region: Region
) -> sympy.Basic | None:
    """A switch at which the value may jump as a continuous variable crosses it, and which a parameter moves."""
    crossing = [x for x in variables if isinstance(region.domains[x], Interval)]
    value = with_moduli(value, crossing)
    switches = sympy.ordered(value.atoms(*CORNERS, *_STEPS, *STAIRS))
    moving = (s for s in switches if s.has_free(*parameters) and any(map(s.has_free, crossing)))
    return next((s for s in moving if isinstance(s, STAIRS) or _may_jump(value, s, crossing, region)), None)


def _may_jump(value: Expr, switch: Expr, crossing: list[Symbol], region: Region) -> bool:
    """By the limits from both sides, if the switch is linear in a variable; otherwise a step may, and a kink not."""
    gap = sympy.Dummy(positive=True)
    field = Field(Region(region.domains).extended({gap: POSITIVE}))
    is_binary = isinstance(switch, sympy.Rel | sympy.Max | sympy.Min)
    trigger = field(switch.args[0] - switch.args[1] if is_binary else switch.args[0])
    x = next((x for x in crossing if trigger.diff(x) and not trigger.diff(x).atoms_with(x)), None)
    if x is not None:
        places = ((x - (trigger - side * gap) / trigger.diff(x)).expr for side in (1, -1))
        with suppress(ZeroDivisionError):
            above, below = (field(with_signs(value).xreplace({x: place})).subs({gap: S.Zero}) for place in places)
            return above != below
    return not isinstance(switch, CORNERS)
