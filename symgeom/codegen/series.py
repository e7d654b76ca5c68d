"""Taylor series at removable singularities, where a formula is 0/0 and cancels nearby."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import sympy
from sympy import Add, Expr, Rational, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.kinks import KINKS, has_kink_at
from symgeom.algebra.trees import NOT_FINITE, has_more_nodes
from symgeom.codegen.functions import EPSILON
from symgeom.codegen.graph import Range

_TERMS = 9
_HIGHEST_ZERO = 8
_MOST_NODES = 400  # of a formula
_MOST_TERMS = 400  # of one of its derivatives


@dataclass(frozen=True)
class Series:
    symbol: Symbol
    centre: Rational
    value: Expr
    converged: Boolean  # where it is right to the precision of the arithmetic; always at the centre


def removable_singularities(expr: Expr, field: Field, ranges: Mapping[Symbol, Range]) -> Iterator[Series]:
    """Those at a rational value of one argument."""
    if has_more_nodes(expr, _MOST_NODES) or expr.has(*KINKS):
        return
    calls = [*expr.atoms(sympy.Function), *(power for power in expr.atoms(sympy.Pow) if not power.exp.is_Integer)]
    divisors = [power.base for power in expr.atoms(sympy.Pow) if power.exp.is_Integer and power.exp < 0]
    for x, (low, high) in ranges.items():
        moving = [call for call in calls if call.has(x)]  # without any it is rational, and in lowest terms
        for centre in _zeros(divisors, x) if moving else ():
            if low <= centre <= high and not any(_is_singular(call, x, centre) for call in moving):
                try:
                    yield from _series(field(expr), x, centre)
                except ZeroDivisionError:  # a derivative is infinite
                    continue


def _zeros(divisors: list[Expr], x: Symbol) -> list[Rational]:
    own = [divisor for divisor in divisors if divisor.has(x)]
    places = {S.Zero, S.One, -S.One}
    for divisor in own:
        constant, rest = divisor.as_coeff_Add(rational=True)
        if rest.as_coeff_Mul(rational=True)[1] == x:
            places.add(-constant * x / rest)
    return sorted(place for place in places if any(divisor.xreplace({x: place}) == 0 for divisor in own))


def _is_singular(call: Expr, x: Symbol, centre: Rational) -> bool:
    if isinstance(call, sympy.hyper) and sympy.Tuple(call.ap, call.bq).has(x):  # its series would take many seconds
        return True
    is_branch_point = call.is_Pow and call.base.xreplace({x: centre}) == 0
    return bool(is_branch_point or call.xreplace({x: centre}).has(*NOT_FINITE) or has_kink_at(call, {x: centre}))


def _series(element: Element, x: Symbol, centre: Rational) -> Iterator[Series]:
    """The quotient of the series of numerator and denominator, without their common zero."""
    if element.numerator.subs({x: centre}):
        return
    step = sympy.Max(sympy.Min(x - centre, 1, evaluate=False), -1, evaluate=False)
    value, checks = S.One, [sympy.Lt(sympy.Abs(x - centre, evaluate=False), 1, evaluate=False)]
    for part, power in ((element.numerator, 1), (element.divisor, -1)):
        coefficients, is_complete = _coefficients(part, x, centre)
        if len(coefficients) < (1 if is_complete else 2):
            return
        lowest = min(coefficients)
        terms = [coefficient * step ** (k - lowest) for k, coefficient in coefficients.items()]
        value *= (Add(*terms) * (x - centre) ** lowest) ** power
        if not is_complete:
            first, *rest = (sympy.Abs(term, evaluate=False) for term in terms)
            checks.append(sympy.Le(Add(*rest[-2:]), 64 * EPSILON * first, evaluate=False))
    at_centre = sympy.Eq(x, centre, evaluate=False)
    yield Series(x, centre, value, sympy.Or(sympy.And(*checks, evaluate=False), at_centre, evaluate=False))


def _coefficients(element: Element, x: Symbol, centre: Rational) -> tuple[dict[int, Expr], bool]:
    """The first that are not zero, by power; and whether there are no others."""
    found: dict[int, Expr] = {}
    k = 0
    while element and len(element) <= _MOST_TERMS and k < min(found, default=_HIGHEST_ZERO - _TERMS) + _TERMS:
        if any(atom.has(*KINKS) for atom in element.atoms_with(x)):  # as in the derivative of acos(cos x)
            return {}, False
        if coefficient := element.subs({x: centre}):
            found[k] = coefficient.expr
        k += 1
        element = element.diff(x) / k
    return found, not element
