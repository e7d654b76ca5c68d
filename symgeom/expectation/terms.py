"""An integrand as a sum of standard terms, by partial fractions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import sympy
from sympy import Expr

from symgeom.algebra.fractions import Element, Monomial
from symgeom.expectation.charts import U

Denominator = tuple[tuple[Element, int], ...]


class NotStandard(Exception):
    """The integrand is no sum of standard terms in this variable."""


@dataclass(frozen=True)
class Term:
    """Π base^exponent · Π log(base)^count · exp(Σ rate U^n), with positive linear or quadratic bases."""

    powers: dict[Element, Element] = field(default_factory=dict)
    logs: dict[Element, int] = field(default_factory=dict)
    rates: dict[int, Element] = field(default_factory=dict)
    rest: tuple[Expr, ...] = ()  # other calls of U, which one kernel or another may know

    def times(self, powers: Mapping[Element, Element | int]) -> "Term":
        merged = self.powers | {base: base.field(e) + self.powers.get(base, 0) for base, e in powers.items()}
        return Term({base: e for base, e in merged.items() if e}, self.logs, self.rates, self.rest)

    def element(self, u: Element) -> Element:
        field = u.field
        powers = [field.power(base, exponent) for base, exponent in self.powers.items()]
        logs = [field.log(base) ** count for base, count in self.logs.items()]
        exponential = field.exp(field.dot((rate, u**n) for n, rate in self.rates.items()))
        return field.product([*powers, *logs, exponential, *map(field, self.rest)])

    @cached_property
    def key(self) -> tuple[object, ...]:
        return frozenset(self.powers.items()), frozenset(self.logs.items()), frozenset(self.rates.items()), self.rest


def split(element: Element) -> tuple[list[tuple[Element, int, Monomial]], Denominator]:
    """The element as Σ coefficient · U^n · monomial, over polynomials in U."""
    coefficients, below = element.separate(U)
    inverses = tuple((p.atoms[0], -power) for p, power in below if len(p) == 1 and p.atoms != [U])
    denominator = tuple((p, power) for p, power in below if len(p) > 1 or p.atoms == [U])
    found = []
    for powers, coefficient in coefficients.items():
        others = tuple(pair for pair in powers if pair[0] != U)
        found.append((coefficient, dict(powers).get(U, 0), others + inverses))
    return found, denominator


def standard_term(monomial: Monomial, one: Element) -> Term:
    field = one.field
    term, exponent, rest = Term(), field.zero, []
    for atom, power in monomial:
        base, inner = atom.as_base_exp()
        if not base.has_free(U):
            exponent += power * field(inner) * field.log(field(base))
        elif isinstance(atom, sympy.log) and power > 0:
            term.logs[_checked(field(atom.args[0]))] = power
        elif inner != 1 and not inner.has_free(U):
            term = term.times({_checked(field(base)): power * field(inner)})
        elif isinstance(atom, sympy.erf | sympy.sin | sympy.cos) and power > 0:
            rest += [atom] * power
        else:
            raise NotStandard
    shifted = exponent * U
    if shifted.atoms_with(U) not in ([], [U]) or shifted.separate(U)[1] or shifted.degree_in(U) > 3:
        raise NotStandard
    rates = {n: rate for n, rate in enumerate(shifted.coefficients(U), -1) if rate}
    return Term(term.powers, term.logs, rates, tuple(rest))


def _checked(base: Element) -> Element:
    """A base must keep one sign on the interval, or the integral has a singularity that no kernel expects."""
    if base.atoms_with(U) != [U] or base.denominator or base.degree_in(U) > 2 or base.sign != 1:
        raise NotStandard
    return base


def partial_fractions(n: int, denominator: Denominator, u: Element) -> Iterator[tuple[Element, dict[Element, int]]]:
    """U^n over the denominator, as coefficients of U^k, of 1/base^k and, for a quadratic, of U/base^k."""
    rest = u**n / u.field.of_factors(denominator)
    for prime, highest in denominator:
        base = _checked(prime * (prime.sign or 1))
        for power in range(highest, 0, -1):
            constant, slope = _modulo(rest * base**power, base)
            rest -= (constant + slope * u) / base**power
            yield from ((c, powers) for c, powers in ((constant, {base: -power}), (slope, {base: -power, u: 1})) if c)
    yield from ((c, {u: k}) for k, c in enumerate(rest.coefficients(U)) if c)


def _modulo(fraction: Element, base: Element) -> tuple[Element, Element]:
    """The a and b for which fraction = a + bU at the zeros of the base."""
    field = base.field
    *lower, top = base.coefficients(U)
    if len(lower) == 1:
        return fraction.subs({U: (-lower[0] / top).expr}), field.zero
    c, b = (-coefficient / top for coefficient in lower)  # U² = c + bU

    def reduced(polynomial: Element) -> tuple[Element, Element]:
        constant = slope = field.zero
        for coefficient in reversed(polynomial.coefficients(U)):
            constant, slope = coefficient + slope * c, constant + slope * b
        return constant, slope

    below = field.of_factors(fraction.separate(U)[1])
    p, q = reduced(below)
    conjugate = (p + q * b - q * U) / (p * (p + q * b) - q * q * c)
    return reduced(fraction * below * conjugate)
