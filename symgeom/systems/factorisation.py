"""A spectrum as |H|², where H is causal and has a causal inverse."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import sympy
from sympy import Abs, Add, Expr, I, S, Symbol

from symgeom.algebra.domains import Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.sampling import Point, holds, sample
from symgeom.expectation.terms import NotStandard
from symgeom.systems import circle, stability
from symgeom.systems.harmonics import Z, conjugate, deflated, euler, in_z, mirrored, modulus, monic, reflected

_NEAR = 1e-6  # to the circle, for a root that is found in floats
_POINTS = 6


@dataclass(frozen=True)
class Factorisation:
    """S = exp(level) |exp(exponent) Π polynomial^power|² rest, with z = exp(iω).

    Each polynomial is 1 at z = 0 and has no root inside the circle, and the exponent is a polynomial that is 0 there.
    """

    level: Element
    powers: dict[Element, Element]
    exponent: Element
    rest: Expr = S.One  # real, and a function of ω
    edges: frozenset[Element] = frozenset()  # the polynomials whose roots lie on the circle

    def __mul__(self, other: "Factorisation") -> "Factorisation":
        powers = self.powers | {p: power + self.powers.get(p, 0) for p, power in other.powers.items()}
        return Factorisation(
            self.level + other.level,
            {polynomial: power for polynomial, power in powers.items() if power},
            self.exponent + other.exponent,
            self.rest * other.rest,
            self.edges | other.edges,
        )

    def __pow__(self, n: Element) -> "Factorisation":
        powers = {polynomial: power * n for polynomial, power in self.powers.items()}
        return Factorisation(self.level * n, powers, self.exponent * n, self.rest**n.expr, self.edges)

    @property
    def logarithm(self) -> Element:
        """log H, without the rest: the cepstrum's generating function."""
        terms = ((power, circle.logarithm(polynomial)) for polynomial, power in self.powers.items())
        return self.level / 2 + self.exponent + self.level.field.dot(terms)


def factorised(spectrum: Expr, frequency: Symbol, field: Field) -> Factorisation:
    """On a region that `minimum_phase` has cut, so that one point shows on which side of the circle a root lies."""
    found = Factorisation(field.zero, {}, field.zero)
    points = list(sample(field.region, _POINTS))
    for base, power in _powers(spectrum, S.One, frequency):
        try:
            if base is S.Exp1:
                found *= _of_exponent(_without_phases(field(in_z(power, frequency))))
            else:
                found *= _of_fraction(field(in_z(base, frequency)), points) ** field(power)
        except NotStandard:
            rest = modulus(sympy.exp(power)) if base is S.Exp1 else modulus(Abs(base, evaluate=False)) ** power
            found *= Factorisation(field.zero, {}, field.zero, rest)
    return found


def minimum_phase(spectrum: Expr, frequency: Symbol, region: Region) -> Region:
    """The part of the region where each factor, or else its mirror image, is stable."""
    seen: set[Element] = set()
    for polynomial, divisors in _polynomials(spectrum, frequency, Field(region)):
        sides = sorted((polynomial, mirrored(polynomial)), key=partial(_unlikeliness, divisors))
        if monic(sides[0]) != monic(sides[1]) and monic(polynomial) not in seen:
            seen.update(map(monic, sides))
            region = stability.where_stable(region, sides[0]) or stability.where_stable(region, sides[1]) or region
    return region


def off_the_circle(spectrum: Expr, frequency: Symbol, field: Field) -> Region:
    """A factor r₀ + 2r₁ cos mω with no zero at some points is split by radicals, which hold only where it has none."""
    region = field.region
    for polynomial, _ in _polynomials(spectrum, frequency, field):
        r1, r0, *higher = deflated(polynomial)[0]
        is_doubtful = higher == [r1] and (margin := r0**2 - 4 * r1**2) and margin.sign is None
        if is_doubtful and all(holds(margin.expr > 0, point) for point in sample(field.region, _POINTS)):
            region = stability.where_positive(region, [margin])
    return region


def _polynomials(spectrum: Expr, frequency: Symbol, field: Field) -> Iterator[tuple[Element, list[Element]]]:
    """The prime factors in z, each with the divisors of the fraction that it comes from."""
    for base, _ in _powers(spectrum, S.One, frequency):
        with suppress(NotStandard):
            fraction = field(in_z(base, frequency))
            divisors = [divisor for divisor, _ in fraction.denominator]
            yield from [(prime, divisors) for prime, _ in _primes(fraction)[1]]


def _unlikeliness(divisors: list[Element], polynomial: Element) -> tuple[bool, bool, bool, list[int]]:
    """Of being the one meant to be stable, rather than its mirror image.

    That one starts with a number or a₀; or with one of the divisors, as exp(t) - z does for a typed 1 - exp(-t) z.
    """
    first, symbols = polynomial.coefficients(Z)[0], list(polynomial.field.region.domains)
    primes = [prime for prime, _ in first.factors()[1]]
    was_one = bool(primes) and all(prime in divisors for prime in primes)
    return not was_one, bool(first.free_symbols), first.sign is None, sorted(map(symbols.index, first.free_symbols))


def _powers(expr: Expr, power: Expr, frequency: Symbol) -> Iterator[tuple[Expr, Expr]]:
    """Bases whose moduli, to these powers, multiply to |expr|^power. Only a power of e may hold the frequency."""
    base, exponent = expr.as_base_exp()
    if expr.is_Mul or isinstance(expr, Abs):
        for factor in expr.args:
            yield from _powers(factor, power, frequency)
    elif base is S.Exp1 or exponent.has(frequency, I):
        for term in Add.make_args(sympy.expand_mul(exponent * sympy.log(base), deep=False)):
            multiple, varying = term.as_independent(frequency, I, as_Add=False)
            if isinstance(varying, sympy.log):
                yield from _powers(varying.args[0], power * multiple, frequency)
            elif not (term / I / frequency).is_Rational:
                yield S.Exp1, power * term
    elif exponent != 1:
        yield from _powers(base, power * exponent, frequency)
    else:
        yield expr, power


def _of_exponent(wave: Element) -> Factorisation:
    """exp of a trigonometric polynomial; its odd part cancels against another's."""
    field = wave.field
    if wave.atoms_with(Z) not in ([], [Z]) or any(p.atoms_with(Z) and p != field(Z) for p, _ in wave.denominator):
        raise NotStandard
    even = (wave + reflected(wave) + _conjugate(wave) + _conjugate(reflected(wave))) / 4
    degree = dict(even.denominator).get(field(Z), 0)
    level, *higher = (even * field(Z) ** degree).coefficients(Z)[degree:]
    return Factorisation(level, {}, field.polynomial([field.zero, *higher], field(Z)))


def _conjugate(element: Element) -> Element:
    """Of the coefficients."""
    return element.field(conjugate(element.expr)) if I in element.atoms else element


def _without_phases(element: Element) -> Element:
    """Each exp(iφ) as cos φ + i sin φ. Until then it lets 1 - 2r cos(ω - φ) + r² split into factors."""
    field = element.field
    return element.mapped(field, lambda atom: field(euler(atom)))


def _primes(fraction: Element) -> tuple[Element, list[tuple[Element, Element]]]:
    """The squared modulus of a constant, and polynomials in z with real coefficients and their powers.

    As a spectrum is even, a polynomial P counts as √(P P̄), where P̄ has the conjugate coefficients.
    """
    field, (content, factors) = fraction.field, fraction.factors()
    square, primes = field(content**2), []
    for prime, power in factors:
        if (opened := _without_phases(prime)) != prime:
            own, real = _primes(opened)
            square *= own**power
            primes += [(factor, n * power) for factor, n in real]
        elif not prime.atoms_with(Z):
            square *= (prime * _conjugate(prime)) ** power
        elif len(prime) == 1:
            continue  # z or its root, of modulus 1
        elif prime.atoms_with(Z) != [Z]:
            raise NotStandard
        elif I in prime.atoms:
            own, real = _primes(prime * _conjugate(prime))
            square *= field.sqrt(own) ** power
            primes += [(factor, n * power / 2) for factor, n in real]
        else:
            primes.append((prime, field(power)))
    return square, primes


def _of_fraction(fraction: Element, points: list[Point]) -> Factorisation:
    field = fraction.field
    square, primes = _primes(fraction)
    found = Factorisation(field.log(square) / 2, {}, field.zero)
    edges: dict[Element, Element] = {}  # those of one power stay together, as 1 - z¹² does
    for prime, power in primes:
        if not points:
            raise NotStandard
        radii = [stability.radii(prime, point) for point in points]
        if prime.atoms == [Z] and all(abs(radii[0] - 1) < _NEAR):
            edges[power] = edges.get(power, field.one) * prime
        elif all((r > 1).all() for r in radii) or all((r < 1).all() for r in radii):
            found *= _of_stable(prime if radii[0][0] > 1 else mirrored(prime)) ** power
        elif prime == mirrored(prime) and all((abs(r - 1) > _NEAR).all() for r in radii):
            found *= _by_radicals(prime) ** power
        else:
            raise NotStandard
    for power, polynomial in edges.items():
        own = Factorisation(field.zero, {}, field.zero, edges=frozenset([monic(polynomial)]))
        found *= own * _of_stable(polynomial) ** power
    return found


def _of_stable(polynomial: Element) -> Factorisation:
    field = polynomial.field
    return Factorisation(
        field.log(polynomial.coefficients(Z)[0] ** 2) / 2, {monic(polynomial): field(S.Half)}, field.zero
    )


def _by_radicals(polynomial: Element) -> Factorisation:
    """r₀ + 2r₁ cos mω is v |1 + r₁ z^m/v|². The nested roots of the next degree are longer than the integral."""
    field, ((r1, r0, *higher), period) = polynomial.field, deflated(polynomial)
    if len(higher) > 1:
        raise NotStandard
    sign = field.signum(r0)
    v = (sign * r0 + field.sqrt(r0**2 - 4 * r1**2)) / 2
    return Factorisation(field.log(v), {1 + sign * r1 / v * field(Z) ** period: field.one}, field.zero)
