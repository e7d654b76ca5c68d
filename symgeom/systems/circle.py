"""Means over the unit circle, by residues at roots that are never found.

A causal function is analytic in the disc: rational in z, but for logarithms of polynomials that are 1 at z = 0.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations, product
from math import factorial, gcd

import sympy
from sympy import S

from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.linear import Rows, row_reduce
from symgeom.algebra.memory import remembered
from symgeom.expectation.terms import NotStandard
from symgeom.systems.harmonics import Z, deflated, mirrored, monic, reflected


def logarithm(polynomial: Element) -> Element:
    """As one atom, since the field would split it by signs that hold for real z alone."""
    return polynomial.field.atom(sympy.log(polynomial.expr, evaluate=False))


def at_zero(f: Element) -> Element:
    """The mean of a causal function."""
    return f.subs({Z: S.Zero})


def inner(f: Element, g: Element) -> Element:
    """The mean of f(z) g(1/z), or Σ f_n g_n, for causal functions; the poles of g are the ones that cost time.

    Raises NotStandard where a logarithm would need the roots of a polynomial.
    """
    ones, others = (h.collect([atom for atom in h.atoms_with(Z) if atom != Z]).items() for h in (f, g))
    field, terms = f.field, []
    for own, first in ones:
        for theirs, second in others:
            if own and theirs:
                terms.append(_of_logarithms(first * field.monomial(own), second * field.monomial(theirs)))
            elif own or theirs:
                whole, rational = (first, second) if own else (second, first)
                terms.append(_at_simple_roots(whole * field.monomial(own or theirs), rational))
            else:
                terms.append(_residues(field, first, second))
    return field.sum(terms)


def moment(matrices: Sequence[Rows]) -> Element:
    """The mean of the trace of the product of two or three G + G*, where each G is a causal matrix.

    Each order of the factors gives a term with no G*, and one in which the last factor is a G*.
    """
    field, size, terms = matrices[0][0][0].field, range(len(matrices[0])), []
    orders = Counter(permutations(tuple(map(tuple, matrix)) for matrix in matrices))
    for (first, *middle, last), count in orders.items():
        for factor in middle:
            first = tuple(tuple(field.dot((row[k], factor[k][j]) for k in size) for j in size) for row in first)
        for i, j in product(size, size):
            plain = at_zero(first[i][j]) * at_zero(last[j][i]) / (3 if middle else 1)
            terms.append(count * (plain + inner(first[i][j], last[i][j])))
    return field.sum(terms)


def _poles(f: Element) -> list[tuple[Element, int]]:
    return [(prime, power) for prime, power in f.denominator if prime.atoms_with(Z)]


@remembered
def _residues(field: Field, f: Element, g: Element) -> Element:
    """Those of N/(AM) at the roots of M add up to the top coefficient of (N/A mod M), over that of M."""
    integrand = f * reflected(g) / Z
    outer = [prime for prime, _ in _poles(f)]
    inside = tuple(pole for pole in _poles(integrand) if pole[0] not in outer)
    if not inside:
        return field.zero
    modulus = field.of_factors(inside)
    rest, scale = integrand.numerator, 1 / modulus.coefficients(Z)[-1]
    for prime, power in integrand.denominator:
        if not prime.atoms_with(Z):
            scale /= prime**power
        for _ in range(power * (prime in outer)):
            rest = _divided(rest, modulus)[1] * _inverse(field, prime, inside)
    top = _divided(rest, modulus)[1].coefficients(Z)
    return top[-1] * scale if len(top) == modulus.degree_in(Z) else field.zero


def _divided(top: Element, bottom: Element) -> tuple[Element, Element]:
    """The quotient and the remainder of polynomials in z."""
    field, rest, (*lower, leading) = top.field, top.numerator.coefficients(Z), bottom.coefficients(Z)
    quotient = []
    while len(rest) > len(lower):
        quotient.append(step := rest.pop() / leading)
        for position, c in enumerate(lower if step else (), len(rest) - len(lower)):
            rest[position] -= step * c
    scale = field.product(prime**-power for prime, power in top.denominator)
    whole, left = (field.polynomial(part, field(Z)) for part in (quotient[::-1], rest))
    return whole * scale, left * scale


@remembered
def _inverse(field: Field, unit: Element, factors: tuple[tuple[Element, int], ...]) -> Element:
    """Modulo the product of the factors: by Euclid for one, and then 1 - AU = (1 - AU₁)(1 - AU₂)."""
    (prime, power), *others = factors
    if others or power > 1:
        rest = (((prime, power - 1),) if power > 1 else ()) + tuple(others)
        first, second = _inverse(field, unit, ((prime, 1),)), _inverse(field, unit, rest)
        return _divided(first + second * (1 - unit * first), field.of_factors(factors))[1]
    if len(unit) > 2 and len(prime) > 2 and monic(unit) == monic(mirrored(prime)):
        return _inverse_of_mirror(unit, prime)
    (earlier, before), (last, multiple) = (prime, field.zero), (unit, field.one)
    while last.atoms_with(Z):
        quotient, remainder = _divided(earlier, last)
        (earlier, before), (last, multiple) = (last, multiple), (remainder, before - quotient * multiple)
    return multiple / last


def _inverse_of_mirror(unit: Element, prime: Element) -> Element:
    """From the X with A(z)X(1/z) + A(1/z)X(z) = 1, as those equations have half the degree of Euclid's remainders."""
    field, a = unit.field, dict(enumerate(unit.coefficients(Z)))
    rows = [[*(a.get(j + t, field.zero) + a.get(j - t, 0) for j in a), field(int(t == 0))] for t in a]
    lag, inverse = _inverse(field, field(Z), ((prime, 1),)), field.zero
    for row in reversed(row_reduce(rows, len(a)).rows):
        inverse = _divided(inverse * lag, prime)[1] + row[-1]
    return inverse


def _at_simple_roots(f: Element, g: Element) -> Element:
    """The residues one by one, for a rational g whose denominator has linear factors."""
    field, mirror = f.field, reflected(g) / Z
    residues = []
    for prime, power in _poles(mirror):
        constant, slope, *higher = prime.coefficients(Z)
        if higher:
            raise NotStandard
        regular = (f * mirror * (prime / slope) ** power).diff_times(Z, power - 1)
        residues.append(regular.subs({Z: (-constant / slope).expr}) / factorial(power - 1))
    return field.sum(residues)


def _of_logarithms(f: Element, g: Element) -> Element:
    """For multiples of log(1 - a z^m) and log(1 - b z^n); and of log²(1 - z) and log(1 - z), an Euler sum."""
    field, sides, scale = f.field, [], f.field.one
    for side in (f, g):
        call, *others = side.atoms_with(Z)
        if others:
            raise NotStandard
        (_, c, *higher), period = deflated(field(call.args[0]))
        if higher:
            raise NotStandard
        *lower, multiple = side.coefficients(call)
        sides.append((-c, period, len(lower)))
        scale *= multiple
    (a, m, j), (b, n, k) = sides
    m, n = m // gcd(m, n), n // gcd(m, n)
    if j + k == 2:
        return scale * field(sympy.polylog(2, (a**n * b**m).expr, evaluate=False)) / (m * n)
    if j + k == 3 and m == n and a * b == 1:
        return scale * -2 * sympy.zeta(3)
    raise NotStandard
