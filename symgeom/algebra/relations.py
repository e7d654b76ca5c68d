"""How each special function reduces to atoms: by parity, a recurrence, or its definition."""

from __future__ import annotations

from collections.abc import Callable
from math import comb, factorial, prod
from typing import TYPE_CHECKING

import sympy
from sympy import Expr, S, pi

from symgeom.algebra.fractions import Element
from symgeom.algebra.functions import (
    IN_GAMMAS,
    OrderDerivative,
    besseli_derivative,
    besselk_derivative,
    uppergamma_derivative,
)

if TYPE_CHECKING:
    from symgeom.algebra.field import Field

Relation = Callable[..., Element]
RELATIONS: dict[type, Relation] = {}

_LONGEST_RECURRENCE = 64
_MOST_ANGLES, _MOST_TURNS = 8, 200


def reduces(function: type) -> Callable[[Relation], Relation]:
    return lambda relation: RELATIONS.setdefault(function, relation)


def constant_term(element: Element) -> sympy.Rational:
    return sum((coefficient for coefficient, term in element.summands() if term == 1), S.Zero)


def _shifted(z: Element, *, positive: bool) -> tuple[Element, int]:
    """z as base + n, with one base for all n; if asked, not one that may be a pole of Γ when a later one is safer."""
    constant = constant_term(z)
    n = int(constant // 1)
    if abs(n) > _LONGEST_RECURRENCE:
        return z, 0
    if positive:
        lowest, lifts = z - n, z.field.lifts
        if lowest not in lifts:
            first = int(constant == n and (lowest.sign != 1 or bool(z.field.small & lowest.free_symbols)))
            safe = (k for k in range(first, n + 1) if (lowest + k).sign == 1)
            lifts[lowest] = next(safe, n) if n > first and z.sign == 1 else first
        n -= lifts[lowest]
    return z - n, n


def _steps(base: Element, n: int) -> list[Element]:
    """The arguments that a recurrence passes between base and base + n, lowest first and without the highest."""
    return [base + j for j in range(min(n, 0), max(n, 0))]


def _leans_negative(z: Element) -> bool:
    """True for exactly one of z and -z."""
    return (z.sign if z.sign is not None else z.terms()[-1][0]) < 0


@reduces(sympy.sign)
def sign(field: Field, z: Element) -> Element:
    even = [prime for prime, power in z.factors()[1] if power > 0 and not power % 2] if z.sign is None else []
    return field.signum(z) * field.product(field.signum(prime) ** 2 for prime in even)


@reduces(sympy.gamma)
def gamma(field: Field, z: Element) -> Element:
    base, n = _shifted(z, positive=True)
    return field.call(sympy.gamma, base) * field.product(_steps(base, n)) ** (1 if n > 0 else -1)


@reduces(sympy.polygamma)
def polygamma(field: Field, order: Element, z: Element) -> Element:
    if order.rational is None or not order.rational.is_Integer or order.rational < 0:
        return field.call(sympy.polygamma, order, z)
    m = int(order.rational)
    base, n = _shifted(z, positive=True)
    passed = field.sum(step ** (-m - 1) for step in _steps(base, n))
    return field.call(sympy.polygamma, order, base) + passed * ((1 if n > 0 else -1) * (-1) ** m * factorial(m))


@reduces(sympy.uppergamma)
def uppergamma(field: Field, a: Element, z: Element) -> Element:
    """By Γ(a + 1, z) = a Γ(a, z) + z^a exp(-z)."""
    base, n = _shifted(a, positive=False)
    if not z:
        if a.sign == -1:
            raise ZeroDivisionError("an incomplete gamma function at its pole")
        return gamma(field, a)
    value = field.call(sympy.uppergamma, base, z) if base else field.call(sympy.expint, 1, z)
    for step in _steps(base, n)[:: 1 if n > 0 else -1]:
        edge = field.power(z, step) * field.exp(-z)
        value = step * value + edge if n > 0 else (value - edge) / step
    return value


@reduces(sympy.Ei)
def exponential_integral(field: Field, z: Element) -> Element:
    return -field.call(sympy.expint, 1, -z) if z.sign == -1 else field.call(sympy.Ei, z)


@reduces(sympy.LambertW)
def lambert_w(field: Field, z: Element, *branch: Element) -> Element:
    """W(u exp(u)) = u, on the side of -1 that the branch takes."""
    growing = [prime**power for prime, power in z.factors()[1] if prime.expr.as_base_exp()[0] is S.Exp1] if z else []
    for factors in (field.product(some) for some in sympy.subsets(growing[:4]) if some):
        if (u := z / factors) == field.log(factors) and (u + 1).sign == (-1 if branch else 1):
            return u
    return field.call(sympy.LambertW, z, *branch)


@reduces(sympy.polylog)
def polylog(field: Field, order: Element, z: Element) -> Element:
    if order == 1:
        return -field.log(1 - z)
    if order.rational is not None and order.rational.is_Integer and order.rational < 1:
        t = sympy.Dummy()
        return field(sympy.expand_func(sympy.polylog(order.rational, t)).xreplace({t: z.expr}))
    if z.free_symbols:  # SymPy would test z = 1 by simplifying
        return field.atom(sympy.polylog(order.expr, z.expr, evaluate=False))
    return field.call(sympy.polylog, order, z)


def _bessel(function: type, up: int, down: int, halves: Callable[[Expr], tuple[Expr, Expr]]) -> Relation:
    """A Bessel function with up f(ν + 1) + down f(ν - 1) = (2ν/z) f(ν); `halves` is √(πz/2) f at ν = -1/2 and 1/2."""

    def relation(field: Field, order: Element, z: Element) -> Element:
        if function is sympy.besselk and _leans_negative(order - constant_term(order)):
            order = -order
        base, n = _shifted(order, positive=False)
        if not z:
            return field.call(function, order, z)
        if base == S.Half:
            low, high = (field(value) / field.sqrt(z * pi / 2) for value in halves(z.expr))
            base, n = base - 1, n + 1
        else:
            low, high = (field.call(function, base + j, z) for j in (0, 1))
        for step in _steps(base, n)[:: 1 if n > 0 else -1]:
            weight = 2 * (step + 1) / z
            low, high = (high, (weight * high - down * low) * up) if n > 0 else ((weight * low - up * high) * down, low)
        return low

    return relation


def _order_derivative(derived: type[OrderDerivative]) -> Relation:
    """The relation of the function itself, differentiated in the order."""

    def relation(field: Field, n: Element, order: Element, z: Element) -> Element:
        base, shift = _shifted(order, positive=False)
        if derived is besselk_derivative and n == 1 and base == S.Half and shift in (-1, 0):
            return (2 * shift + 1) * field.sqrt(pi / 2 / z) * field.exp(z) * field.call(sympy.expint, 1, 2 * z)
        if derived is besselk_derivative and n == 1 and base == S.Half:
            shift, base = shift + 1, base - 1
        if shift in (0, int(derived.function is not sympy.uppergamma)):
            return field.call(derived, n, order, z)
        free = sympy.Dummy()
        value = field(derived.function(free + shift, z.expr)).diff_times(free, n.expr)
        try:
            return value.subs({free: base.expr})
        except ZeroDivisionError:
            return field.call(derived, n, order, z)

    return relation


def _odd(function: type) -> Relation:
    def relation(field: Field, z: Element) -> Element:
        side = -1 if _leans_negative(z) else 1
        value = function((side * z).expr)
        if not value.has(function):
            return side * field(value)
        return side * field.atom(function((side * z).expr, evaluate=False))  # SymPy has its own idea of the sign

    return relation


def has_many_turns(angle: Element) -> bool:
    """Whether its terms are too many, or their multiples too large, to be multiplied out together."""
    multiples = [abs(c.p) if abs(c.p) <= _LONGEST_RECURRENCE else 1 for c, _ in angle.summands()]
    return len(multiples) > _MOST_ANGLES or prod(multiples) > _MOST_TURNS


def cosine_and_sine(field: Field, angle: Element) -> tuple[Element, Element]:
    """By the addition theorems, from the cosine and sine of each term of the angle."""
    cosine, sine = field.one, field.zero
    longest = 1 if has_many_turns(angle) else _LONGEST_RECURRENCE
    summands = angle.summands()
    for coefficient, term in summands if len(summands) <= _MOST_ANGLES else [(S.One, angle)]:
        n = abs(coefficient.p) if abs(coefficient.p) <= longest else 1
        unit = (term * (abs(coefficient) / n)).expr
        s, c = sympy.sin(unit), sympy.cos(unit)
        if isinstance(c, sympy.cos):
            s = field.atom(s) if isinstance(s, sympy.sin) else -field.atom(-s)
            c = field.atom(c, (2, 1 - s**2))
        else:
            s, c = field(s), field(c)
        s *= sympy.sign(coefficient)
        parts = [(-1) ** (k // 2) * comb(n, k) * c ** (n - k) * s**k for k in range(n + 1)]
        c, s = field.sum(parts[::2]), field.sum(parts[1::2])
        cosine, sine = cosine * c - sine * s, sine * c + cosine * s
    return cosine, sine


def _cosh_and_sinh(field: Field, z: Element) -> tuple[Element, Element]:
    rising, falling = field.exp(z) / 2, field.exp(-z) / 2
    return rising + falling, rising - falling


def _ratios(pair: Callable[[Field, Element], tuple[Element, Element]], *functions: type) -> dict[type, Relation]:
    """Cosine, sine, tangent and their reciprocals, as powers of the first two."""

    def ratio(m: int, n: int) -> Relation:
        return lambda field, z: (both := pair(field, z))[0] ** m * both[1] ** n

    powers = [(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)]
    return {function: ratio(*power) for function, power in zip(functions, powers, strict=True)}


def _extreme(function: type, direction: int) -> Relation:
    def relation(field: Field, *values: Element) -> Element:
        values = tuple(dict.fromkeys(values))
        kept = [value for value in values if all((other - value).sign != direction for other in values)]
        return kept[0] if len(kept) == 1 else field.call(function, *kept)

    return relation


def _in_gammas(function: type) -> Relation:
    return lambda field, *arguments: field.product(gamma(field, z) ** n for z, n in IN_GAMMAS[function](*arguments))


RELATIONS |= {function: _in_gammas(function) for function in IN_GAMMAS}
RELATIONS |= _ratios(cosine_and_sine, sympy.cos, sympy.sin, sympy.tan, sympy.sec, sympy.csc, sympy.cot)
RELATIONS |= _ratios(_cosh_and_sinh, sympy.cosh, sympy.sinh, sympy.tanh, sympy.sech, sympy.csch, sympy.coth)
RELATIONS |= {function: _odd(function) for function in (sympy.erf, sympy.erfi, sympy.atan, sympy.asin)}
RELATIONS |= {d: _order_derivative(d) for d in (besseli_derivative, besselk_derivative, uppergamma_derivative)}
RELATIONS |= {
    sympy.Abs: lambda field, z: z * field.signum(z),
    sympy.re: lambda field, z: z.coefficients(sympy.I)[0],
    sympy.im: lambda field, z: (z - z.coefficients(sympy.I)[0]) / sympy.I,
    sympy.Max: _extreme(sympy.Max, 1),
    sympy.Min: _extreme(sympy.Min, -1),
    sympy.asinh: lambda field, z: field.log(z + field.sqrt(z**2 + 1)),
    sympy.acosh: lambda field, z: field.log(z + field.sqrt(z**2 - 1)),
    sympy.atanh: lambda field, z: field.log((1 + z) / (1 - z)) / 2,
    sympy.acoth: lambda field, z: field.log((z + 1) / (z - 1)) / 2,
    sympy.acos: lambda field, z: field(pi / 2) - RELATIONS[sympy.asin](field, z),
    sympy.loggamma: lambda field, z: field.log(gamma(field, z)),
    sympy.digamma: lambda field, z: polygamma(field, field.zero, z),
    sympy.trigamma: lambda field, z: polygamma(field, field.one, z),
    sympy.lowergamma: lambda field, a, z: gamma(field, a) - uppergamma(field, a, z),
    sympy.expint: lambda field, n, z: field.power(z, n - 1) * uppergamma(field, 1 - n, z),
    sympy.zeta: lambda field, s, *a: field.call(sympy.zeta, s, *(shift for shift in a if shift != 1)),
    sympy.erfc: lambda field, z: 1 - RELATIONS[sympy.erf](field, z),
    sympy.besseli: _bessel(sympy.besseli, -1, 1, lambda z: (sympy.cosh(z), sympy.sinh(z))),
    sympy.besselk: _bessel(sympy.besselk, 1, -1, lambda z: (pi * sympy.exp(-z) / 2,) * 2),
    sympy.besselj: _bessel(sympy.besselj, 1, 1, lambda z: (sympy.cos(z), sympy.sin(z))),
}
