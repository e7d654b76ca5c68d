"""Cut a variable's domain wherever a Piecewise, an absolute value or the like switches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy
from sympy import Expr, S, Symbol, Tuple
from sympy.core.relational import Relational
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from symgeom.algebra.domains import Domain, Integers, Interval, Points, Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.inversion import preimages
from symgeom.algebra.text.functions import absolute
from symgeom.expectation.outcome import Undecided

_SWITCHES = (Relational, sympy.Abs, sympy.sign, sympy.Heaviside, sympy.Min, sympy.Max, sympy.KroneckerDelta)


@dataclass(frozen=True)
class Piece:
    domain: Domain
    exprs: tuple[Expr, ...]  # as they are there


def pieces(exprs: tuple[Expr, ...], x: Symbol, domain: Domain, outer: Region) -> Iterator[Piece]:
    """In increasing order. A switch that cannot be located stays in the expressions."""
    if isinstance(domain, Points):
        yield Piece(domain, exprs)
        return
    whole = Tuple(*exprs)
    stuck: set[Expr] = set()
    field = Field(outer.extended({x: domain}))
    while unsettled := switches(whole, x) - stuck:
        switch = _innermost(unsettled, x)
        try:
            trigger = trigger_of(switch, field)
        except ZeroDivisionError:  # in a case that another switch will rule out here
            stuck.add(switch)
            continue
        sign = 1 if isinstance(switch, sympy.Eq | sympy.Ne) and isinstance(domain, Interval) else field(trigger).sign
        if sign is None:
            try:
                roots = _roots(trigger, x, field)
            except ZeroDivisionError:  # as at the zero of x^r, which is one only if r > 0
                roots = None
            if isinstance(domain, Integers) and not all(r.expr.is_number or (2 * r).is_integer for r in roots or ()):
                roots = None
            if parts := next(filter(None, (_cut(domain, root) for root in roots or ())), None):
                yield from (piece for part in parts for piece in pieces(tuple(whole), x, part, outer))
                return
            if roots is None or trigger.has(TrigonometricFunction):
                stuck.add(switch)
                continue
            inside = field(trigger.xreplace({x: _inner_point(domain)}))  # no zero is inside, so any point tells
            if (sign := inside.sign) is None:
                raise Undecided(inside)
        whole = whole.xreplace({switch: _resolved(switch, sign)})
    yield Piece(domain, tuple(whole))


def switches(expr: sympy.Basic, x: Symbol) -> set[Expr]:
    """The comparisons, absolute values and the like that hold x. log|f| is none: it does not depend on f's sign."""
    found, seen, pending = set(), set(), [expr]
    while pending:
        if (node := pending.pop()) not in seen and x in node.free_symbols:
            seen.add(node)
            if isinstance(node, _SWITCHES):
                found.add(node)
            pending += (
                node.args[0] if isinstance(node, sympy.log) and isinstance(node.args[0], sympy.Abs) else node
            ).args
    return found


def with_moduli(expr: Expr, variables: Sequence[Symbol]) -> Expr:
    """With √((x - m)²) as |x - m|, so that its kink is among the switches."""

    def is_square(factor: Expr) -> bool:
        base, exponent = factor.as_base_exp()
        return bool(exponent.is_even) and not base.is_Symbol and base.has_free(*variables)

    def opened(root: sympy.Pow) -> Expr:
        squares, others = sympy.sift(sympy.Mul.make_args(root.base), is_square, binary=True)
        moduli = (absolute(base) ** (n * root.exp) for base, n in (square.as_base_exp() for square in squares))
        return sympy.Mul(*moduli, sympy.Mul(*others) ** root.exp) if squares else root

    return expr.replace(lambda part: part.is_Pow and not part.exp.is_integer, opened)


def with_steps_as_cases(expr: Expr, variables: Sequence[Symbol], region: Region) -> Expr:
    """With factors such as Heaviside(u) and max(0, u)^a as one Piecewise, which is 0 where u is negative."""
    inside: dict[Expr, Expr] = {}
    needs = []
    for step, power in (factor.as_base_exp() for factor in sympy.Mul.make_args(expr)):
        if not step.has_free(*variables) or power.is_negative:
            continue
        if isinstance(step, sympy.Max) and S.Zero in step.args:
            inside[step] = sympy.Max(*(u for u in step.args if u != 0))
            needs.append(inside[step] > 0)
        elif isinstance(step, sympy.Heaviside):
            u, at_zero = step.args
            if at_zero in (0, 1) or any(isinstance(region.domains[x], Interval) for x in variables if u.has_free(x)):
                inside[step] = S.One
                needs.append(u >= 0 if at_zero else u > 0)
    return sympy.Piecewise((expr.xreplace(inside), sympy.And(*needs)), (0, True))


def _innermost(candidates: set[Expr], x: Symbol) -> Expr:
    return next(s for s in sympy.ordered(candidates) if candidates.isdisjoint(switches(Tuple(*s.args), x)))


def trigger_of(switch: Expr, field: Field) -> Expr:
    """The expression whose sign settles the switch; between integers, where it can be, so that no point is cut out."""
    single = isinstance(switch, sympy.Abs | sympy.sign | sympy.Heaviside)
    trigger = switch.args[0] if single else switch.args[0] - switch.args[1]
    if not field(trigger).is_integer:
        return trigger
    if isinstance(switch, sympy.Gt | sympy.Le):
        return trigger - S.Half
    return trigger + S.Half if isinstance(switch, sympy.Ge | sympy.Lt | sympy.Abs | sympy.Min | sympy.Max) else trigger


def _resolved(switch: Expr, sign: int) -> Expr:
    if isinstance(switch, sympy.Abs):
        return sign * switch.args[0]
    if isinstance(switch, sympy.Min | sympy.Max):
        first, second, *rest = switch.args
        return switch.func(first if (sign > 0) == isinstance(switch, sympy.Max) else second, *rest)
    return switch.func(sign, 0) if isinstance(switch, Relational | sympy.KroneckerDelta) else switch.func(S(sign))


def _roots(trigger: Expr, x: Symbol, field: Field) -> list[Element] | None:
    """The real points at which a factor of unknown sign vanishes; None if they cannot all be found."""
    found = []
    for prime, _ in field(trigger).factors()[1]:
        if prime.atoms_with(x) and not prime.sign:
            if not (candidates := preimages(prime.expr, x, S.Zero)):
                return None
            for point in (point for root in candidates if (point := _real(root, field)) is not None):
                if seems_zero(residue := field(prime.expr.xreplace({x: point.expr}))):
                    found.append(point)
                elif residue.sign is None:
                    return None
    return found


def _inner_point(domain: Interval | Integers) -> Expr:
    ends = [end + side for end, side in ((domain.lower, 1), (domain.upper, -1)) if not end.is_infinite]
    return sum(ends, S.Zero) / max(len(ends), 1)


def _cut(domain: Interval | Integers, point: Element) -> list[Domain]:
    """The domain in parts; none if the point is not inside."""
    if isinstance(domain, Integers):
        return _cut_integers(point, domain)
    inside = _between(domain.lower, point, domain.upper)
    return [Interval(domain.lower, point.expr), Interval(point.expr, domain.upper)] if inside else []


def _real(root: Expr, field: Field) -> Element | None:
    """The root, unless it is provably complex."""
    for part in root.atoms(sympy.log, sympy.Pow):
        if not (part.is_Pow and part.exp.is_Integer):
            if (sign := field(part.args[0]).sign) is None:
                raise Undecided(field(part.args[0]))
            if sign < 0:
                return None
    return None if root.has(sympy.I) else field(root)


def _between(lower: Expr, point: Element, upper: Expr) -> bool:
    gaps = [side * (point - end) for side, end in ((1, lower), (-1, upper)) if end not in (S.Infinity, -S.Infinity)]
    if any(gap.sign in (0, -1) for gap in gaps):
        return False
    if doubts := [gap for gap in gaps if gap.sign is None]:
        raise Undecided(doubts[0])
    return True


def _cut_integers(point: Element, domain: Integers) -> list[Domain]:
    at = point.expr
    if not point.is_integer:
        below = (point - S.Half).expr if (point - S.Half).is_integer else sympy.floor(at)
        inside = _between(domain.lower, point, domain.upper)
        return [Integers(domain.lower, below), Integers(below + 1, domain.upper)] if inside else []
    if not _between(domain.lower - S.Half, point, domain.upper + S.Half):
        return []
    before, after = (
        [run] if run.lower - run.upper != 1 else []
        for run in (Integers(domain.lower, at - 1), Integers(at + 1, domain.upper))
    )
    return [*before, Points((at,)), *after]
