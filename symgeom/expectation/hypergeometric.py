"""Sums over U = 0, 1, ... whose terms have a rational ratio: the exponential, binomial and other pFq series."""

from collections.abc import Iterator
from math import comb, factorial

import sympy
from sympy import Expr, S, gamma, oo
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import all_of, positive
from symgeom.algebra.derivation import by
from symgeom.algebra.fractions import Element
from symgeom.expectation.charts import U
from symgeom.expectation.outcome import Outcome, total
from symgeom.expectation.terms import NotStandard

_LATEST_START = 24


def hypergeometric_sum(polynomial: Element, term: Element, last: Expr) -> Outcome:
    """Up to U = last, of a polynomial times a term whose ratio to the one before is rational."""
    upper, lower, z = _ratio(term)
    if last == oo or any(a == -last for a in upper):
        return _infinite_sum(polynomial, term)
    if upper == [1] and not lower and z == 1:
        count = term.field(last + 1)
        parts = (c * _falling(count, j + 1) / (j + 1) for j, c in _in_falling_powers(polynomial))
        return Outcome(term * term.field.sum(parts), derivation=by("polynomial sum"))
    if len(upper) > len(lower):
        raise NotStandard
    onward = {U: U + last + 1}
    tail = _infinite_sum(-polynomial.subs(onward), term.subs(onward))
    return total(term.field, [_infinite_sum(polynomial, term), tail])


def _ratio(term: Element) -> tuple[list[Element], list[Element], Element]:
    """The parameters and the argument of the pFq whose terms these are."""
    field = term.field
    ratio = term.subs({U: U + 1}) / term * (U + 1)
    if ratio.atoms_with(U) not in ([], [U]):
        raise NotStandard
    upper: list[Element] = []
    lower: list[Element] = []
    for prime, power in ratio.factors()[1]:
        if prime.atoms_with(U):
            constant, slope, *higher = prime.coefficients(U)
            if higher:
                raise NotStandard
            (upper if power > 0 else lower).extend([constant / slope] * abs(power))
    return upper, lower, ratio * field.product(b + U for b in lower) / field.product(a + U for a in upper)


def _falling(z: Element, n: int) -> Element:
    return z.field.product(z - i for i in range(n))


def _in_falling_powers(polynomial: Element) -> Iterator[tuple[int, Element]]:
    """The coefficients of U(U - 1)...(U - j + 1), by Newton's differences."""
    field, coefficients = polynomial.field, polynomial.coefficients(U)
    for j in range(len(coefficients)):
        weights = (sum((-1) ** (j - i) * comb(j, i) * i**n for i in range(j + 1)) for n in range(len(coefficients)))
        if coefficient := field.dot(zip(coefficients, map(field, weights), strict=True)) / factorial(j):
            yield j, coefficient


def _infinite_sum(polynomial: Element, term: Element) -> Outcome:
    field = term.field
    upper, lower, z = _ratio(term)
    if skipped := next((1 - b for b in lower if _is_natural(1 - b) and b != 1), None):  # 1/Γ(U + b) is 0 until then
        return _infinite_sum(*(part.subs({U: U + skipped.expr}) for part in (polynomial, term)))
    missed = [
        int(b.rational) - 1
        for b in lower
        if b.rational is not None and b.rational.is_Integer and 1 < b.rational < _LATEST_START
    ]
    if missed and any(a == 1 for a in upper) and term.atoms_with(U) != [U]:
        # The sum starts late, as for a law truncated at zero: start where its series does, and take the excess off.
        try:
            earlier, factor = (part.subs({U: U - min(missed)}) for part in (term, polynomial))
            excess = field.sum((earlier * factor).subs({U: S(k)}) for k in range(min(missed)))
            return total(field, [_infinite_sum(factor, earlier), Outcome(-excess)])
        except ZeroDivisionError:
            pass
    first = term.subs({U: S.Zero})
    if not first:
        raise NotStandard
    parts = []
    for j, coefficient in _in_falling_powers(polynomial):
        share = field.product(_falling(a + j - 1, j) for a in upper) / field.product(
            _falling(b + j - 1, j) for b in lower
        )
        value, name = _closed([a + j for a in upper], [b + j for b in lower], z, _ends(upper))
        parts.append(Outcome(coefficient * first * share * z**j * value, derivation=by(f"{name} series")))
    conditions = _converges(upper, lower, z, polynomial.degree_in(U))
    return total(field, [*parts, Outcome(field.zero, conditions)])


def _ends(upper: list[Element]) -> int | None:
    """The position of a parameter that is a negative whole number or zero, which makes the series finite."""
    return next((position for position, a in enumerate(upper) if _is_natural(-a)), None)


def _is_natural(element: Element) -> bool:
    return element.is_integer and (element + S.Half).sign == 1


def _converges(upper: list[Element], lower: list[Element], z: Element, degree: int) -> Boolean:
    field = z.field
    if len(upper) <= len(lower) or _ends(upper) is not None:
        return sympy.true
    if len(upper) > len(lower) + 1:
        return sympy.false
    if z**2 == 1:
        return positive(field.sum(lower) - field.sum(upper) - degree)
    return all_of(field, [positive(1 - z), positive(1 + z)])


def _closed(upper: list[Element], lower: list[Element], z: Element, end: int | None) -> tuple[Element, str]:
    field = z.field
    match [a.expr for a in upper], [b.expr for b in lower]:
        case [], []:
            return field.exp(z), "exponential"
        case [a], []:
            return field.power(1 - z, field(-a)), "binomial"
        case [], [b] if z.sign == 1:
            return field(gamma(b) * z.expr ** ((1 - b) / 2) * sympy.besseli(b - 1, 2 * sympy.sqrt(z.expr))), "Bessel I"
        case [a, b], [c] if z == 1:
            n, b = (-a, b) if end == 0 else (-b, a)
            if end is not None and field(1 - c - n).sign == 1:  # the same ratio, clear of the poles of Γ
                return field(sympy.rf(1 - c + b - n, n) / sympy.rf(1 - c - n, n)), "Gauss"
            return field(gamma(c) * gamma(c + n - b) / (gamma(c + n) * gamma(c - b))), "Gauss"
        case a, b:
            if any(c.is_integer and c.sign != 1 and (end is None or (1 - c + upper[end]).sign != 1) for c in lower):
                raise NotStandard  # for some values of the integers the series would have a pole, and the sum none
            return field(sympy.hyper(a, b, z.expr)), "hypergeometric"
    raise AssertionError
