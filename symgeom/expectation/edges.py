"""What a support or a jump that moves with the parameters does to the geometry.

The k-th moment of the score needs the density to vanish at a moving edge faster than distance^(k-1), and to be
continuous at any other moving break.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, permutations

import sympy
from sympy import Dummy, Expr, S, Symbol, oo
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symgeom.algebra.calculus import derivative, logarithm
from symgeom.algebra.conditions import all_of, positive
from symgeom.algebra.domains import POSITIVE, Domain, Inequality, Interval, Region, extent, gap, mentioned
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.limits import value_at
from symgeom.algebra.series import leading_term
from symgeom.errors import DerivationError, NotRegularError
from symgeom.expectation.charts import EDGE
from symgeom.expectation.outcome import Outcome, Undecided, by_cases
from symgeom.expectation.pieces import Piece, pieces, switches


def moving_parameters(density: Expr, x: Symbol, domain: Domain, parameters: Sequence[Symbol]) -> list[Symbol]:
    """Those on which a bound or a break in x depends."""
    marks = sympy.Tuple(*extent(domain), *switches(density, x))
    return [parameter for parameter in parameters if marks.has_free(parameter)]


def regularity(
    density: Expr, support: Sequence[tuple[Symbol, Domain]], parameters: Sequence[Symbol], field: Field, moment: int
) -> Boolean:
    """Where the edges let this moment of the score stand for the geometry; raises NotRegularError if nowhere."""
    conditions = []
    for n, (x, domain) in enumerate(support):
        if not (movers := moving_parameters(density, x, domain, parameters)):
            continue
        others = {y: d for y, d in support if y != x and x not in mentioned(d)}
        later = [y for y, _ in support[n + 1 :]]
        if mentioned(domain).isdisjoint(movers) and all(s.has_free(*later) for s in switches(density, x)):
            continue

        def solve(case: Field, x: Symbol = x, domain: Domain = domain) -> list[Outcome]:
            parts = list(pieces((_in_one_case(density, dict(support), case),), x, domain, case.region))
            return [Outcome(case.zero, all_of(case, _at_breaks(parts, x, parameters, case, moment)))]

        found = by_cases(Field(field.region.extended(others)), solve)
        names = " and ".join(map(str, movers))
        if not found or found[0].conditions.has_free(*dict(support)):
            raise DerivationError(f"cannot tell how the density behaves where its support moves with {names}")
        if found[0].conditions is sympy.false:
            lacking = "Fisher metric" if moment == 2 else "skewness"
            raise NotRegularError(
                f"no {lacking}: an edge or a jump of the density moves with {names}, "
                "and the density does not vanish fast enough there"
            )
        conditions.append(found[0].conditions)
    return all_of(field, conditions)


def _in_one_case(density: Expr, variables: Collection[Symbol], field: Field) -> Expr:
    """With the inequalities that are free of the variables decided, as the support may turn on them."""
    free = (c for c in sympy.ordered(density.atoms(Relational)) if not c.has_free(*variables))
    truths = {c: field.sign.decide(c) for c in free if isinstance(c, Inequality)}
    for comparison in (c for c, truth in truths.items() if truth.args):
        raise Undecided(field(comparison.gts - comparison.lts))
    return density.xreplace(truths)


def _at_breaks(
    parts: list[Piece], x: Symbol, parameters: Sequence[Symbol], field: Field, moment: int
) -> Iterator[Boolean]:
    for left, right in pairwise([None, *parts, None]):
        point = extent(left.domain)[-1] if left else extent(right.domain)[0]  # type: ignore[union-attr]
        sides = [(piece, side) for piece, side in ((left, -1), (right, 1)) if piece and piece.exprs[0] != 0]
        if not all(isinstance(piece.domain, Interval) for piece, _ in sides):
            yield S(all(mentioned(piece.domain).isdisjoint(parameters) for piece, _ in sides))
        elif point.has_free(*parameters):
            near = [_near(piece, x, point, side, field.region) for piece, side in sides]
            orders = [_order(*each) for each in near]
            if len(orders) == 2 and orders[0] == 0 == orders[1]:
                heights = [field(value_at(expr, {EDGE: S.Zero}, region)) for expr, region in near]
                yield S(seems_zero(heights[0] - heights[1]))
            else:
                yield from (positive(field(order) + 1 - moment) for order in orders if order != oo)


def _near(piece: Piece, x: Symbol, point: Expr, side: int, region: Region) -> tuple[Expr, Region]:
    lower, upper = extent(piece.domain)
    return piece.exprs[0].xreplace({x: point + side * EDGE}), region.extended(
        {EDGE: Interval(S.Zero, gap(lower, upper))}
    )


def _order(density: Expr, region: Region) -> Expr:
    """The limit of EDGE ∂ log p/∂EDGE at 0: the k of p ~ EDGE^k, or ∞ if p vanishes faster than any power."""
    field = Field(region)
    slope = field(EDGE * derivative(logarithm(density), EDGE))
    small = {atom: Dummy() for atom in _nested_atoms(slope) if atom.args[:1] == (EDGE,) and _is_power_or_log(atom)}
    free = Field(region.extended(dict.fromkeys(small.values(), POSITIVE)))
    try:
        scales = {atom: _vanishing(atom, symbol, field) for atom, symbol in small.items()}
        slope = slope.mapped(free, lambda atom: free(atom.xreplace(scales)))
        # The small quantities are not independent, so the order in which they vanish must not matter.
        (limit,) = {_iterated_limit(slope, order) for order in permutations([EDGE, *small.values()])}
    except (ZeroDivisionError, ValueError):
        raise DerivationError("cannot tell how fast the density vanishes at an edge that moves") from None
    return limit


def _is_power_or_log(atom: Expr) -> bool:
    return atom.is_Pow or isinstance(atom, sympy.log)


def _nested_atoms(element: Element) -> Iterator[Expr]:
    for atom in element.atoms_with(EDGE):
        yield atom
        for argument in atom.args:
            yield from _nested_atoms(element.field(argument)) if isinstance(argument, Expr) else ()


def _vanishing(atom: Expr, small: Symbol, field: Field) -> Expr:
    if isinstance(atom, sympy.log):
        return -1 / small
    if not (sign := field(atom.exp).sign):
        raise ZeroDivisionError("a power may vanish or blow up")
    return small**sign


def _iterated_limit(element: Element, symbols: Sequence[Symbol]) -> Expr:
    for symbol in symbols:
        order, element = leading_term(element, symbol) if element else (0, element)
        if order:
            return oo if order < 0 else S.Zero
    return element.expr
