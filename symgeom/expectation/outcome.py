"""What the routes find, and how they ask for a case distinction."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import all_of, closure, positive
from symgeom.algebra.derivation import Derivation
from symgeom.algebra.domains import Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element

_DEEPEST_CASES = 4


@dataclass(frozen=True)
class Outcome:
    """An integral or a sum. Its conditions may be known when its value is not."""

    value: Element | None
    conditions: Boolean = sympy.true
    derivation: Derivation = Derivation()

    @property
    def settled(self) -> bool:
        return self.value is not None or self.conditions is sympy.false


UNKNOWN = Outcome(None)


def total(field: Field, outcomes: Iterable[Outcome]) -> Outcome:
    parts = list(outcomes)
    values = [field(part.value) for part in parts if part.value is not None]
    conditions = all_of(field, (part.conditions for part in parts))
    return Outcome(
        field.sum(values) if len(values) == len(parts) and conditions is not sympy.false else None,
        conditions,
        sum((part.derivation for part in parts), Derivation()),
    )


class Undecided(Exception):
    """The way forward depends on the sign of an element, which is not the same on the whole region."""

    def __init__(self, element: Element) -> None:
        unknown = [prime.expr for prime, power in element.factors()[1] if not prime.sign]
        self.expr: Expr = unknown[0] if unknown else element.expr


def by_cases(field: Field, solve: Callable[[Field], list[Outcome]], depth: int = _DEEPEST_CASES) -> list[Outcome]:
    """Solve on the field's region, or on each side of what is undecided there; empty if that does not help."""
    try:
        return solve(field)
    except Undecided as doubt:
        switch = doubt.expr
    if not depth or not switch.free_symbols:
        return []
    sides = [Field(_restricted(field.region, side * switch)) for side in (1, -1)]
    above, below = (by_cases(side, solve, depth - 1) for side in sides)
    return [_joined(field, switch, sides, pair) for pair in zip(above, below, strict=False)]


def _restricted(region: Region, expr: Expr) -> Region:
    return region.extended(where=[sympy.Gt(expr, 0, evaluate=False)])


def _joined(field: Field, switch: Expr, sides: list[Field], pair: tuple[Outcome, Outcome]) -> Outcome:
    above, below = pair
    case, other = positive(field(switch)), positive(-field(switch))
    own = [above.conditions, below.conditions]
    if all(side.sign.decide(foreign) is sympy.true for side, foreign in zip(sides, own[::-1], strict=True)):
        conditions = all_of(field, own)
    elif own[0] == own[1]:
        conditions = own[0]
    else:
        case, other = (closure(c) if _reaches(part, switch) else c for c, part in ((case, above), (other, below)))
        conditions = (case & own[0]) | (other & own[1])
    return _of_two(field, case, conditions, pair)


def either(field: Field, case: Boolean, pair: tuple[Outcome, Outcome]) -> Outcome:
    """The first where the case holds, and else the second."""
    first, second = (part.conditions for part in pair)
    return _of_two(field, case, first if first == second else (case & first) | (~case & second), pair)


def _of_two(field: Field, case: Boolean, conditions: Boolean, pair: tuple[Outcome, Outcome]) -> Outcome:
    values = [part.value for part in pair if part.conditions is not sympy.false]
    known = [field(value) for value in values if value is not None]
    value = None
    if known and len(known) == len(values):
        same = known[0] == known[-1]
        value = known[0] if same else field(sympy.Piecewise((known[0].expr, case), (known[1].expr, True)))
    return Outcome(value, conditions, pair[0].derivation + pair[1].derivation)


def _reaches(outcome: Outcome, switch: Expr) -> bool:
    """Whether the value stays finite as the switch goes to 0, and so holds there too."""
    slopes = ((symbol, switch.diff(symbol)) for symbol in sympy.ordered(switch.free_symbols))
    tie = next(({symbol: symbol - switch / slope} for symbol, slope in slopes if slope.is_Rational), None)
    if outcome.value is None or tie is None:
        return False
    try:
        outcome.value.subs(tie, Field(outcome.value.field.region.assuming(outcome.conditions)))
    except ZeroDivisionError:
        return False
    return True
