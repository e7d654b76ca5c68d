"""Laurent series of elements."""

from collections.abc import Callable, Iterator
from itertools import count, islice
from operator import not_

from sympy import S, Symbol

from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.kinks import has_kink_at

_DEEPEST_ZERO = 40


def _taylor(polynomial: Element, symbol: Symbol) -> Iterator[Element]:
    if polynomial.atoms_with(symbol) in ([], [symbol]):
        yield from polynomial.coefficients(symbol)
        polynomial = polynomial.field.zero
    for order in count(1):
        if any(has_kink_at(atom, {symbol: S.Zero}) for atom in polynomial.atoms_with(symbol)):
            raise ZeroDivisionError("an atom has a kink")
        yield polynomial and polynomial.subs({symbol: S.Zero})
        polynomial = polynomial and polynomial.diff(symbol) / order


def _leading(
    polynomial: Element, symbol: Symbol, is_zero: Callable[[Element], bool] = not_
) -> tuple[int, Element, Iterator[Element]]:
    """The order of the zero at 0, the first coefficient that is not zero, and those after it."""
    coefficients = _taylor(polynomial, symbol)
    for order, coefficient in enumerate(islice(coefficients, _DEEPEST_ZERO)):
        if not is_zero(coefficient):
            return order, coefficient, coefficients
    raise ZeroDivisionError("no term of the series is found")


def leading_term(element: Element, symbol: Symbol) -> tuple[int, Element]:
    """The n and c of element = c symbol^n + ...; raises ZeroDivisionError if an atom is not analytic at 0."""
    order, coefficient, _ = _leading(element.numerator, symbol)
    for prime, power in element.denominator:
        own, first, _ = _leading(prime, symbol)
        order, coefficient = order - own * power, coefficient / first**power
    return order, coefficient


def laurent(element: Element, symbol: Symbol, stop: int) -> dict[int, Element]:
    """The coefficients at 0 of each order below `stop`; raises ZeroDivisionError if an atom is not analytic there."""
    field = element.field
    below = field.common_divisor([element], [symbol])
    pole, first, later = _leading(below, symbol, seems_zero)
    divisor = list(islice(later, max(stop + pole - 1, 0)))
    found: list[Element] = []
    for coefficient in islice(_taylor(element * below, symbol), max(stop + pole, 0)):
        found.append((coefficient - field.dot(zip(divisor, reversed(found), strict=False))) / first)
    return dict(enumerate(found, -pole))


def finite_part(element: Element, symbol: Symbol) -> Element:
    """The constant term of the Laurent series at 0."""
    return laurent(element, symbol, 1)[0] if element.atoms_with(symbol) else element
