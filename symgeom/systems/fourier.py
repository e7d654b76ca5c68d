"""Fourier coefficients of a factorised spectrum in closed form."""

from collections.abc import Callable
from math import comb, prod

import sympy
from sympy import S
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import all_of, positive
from symgeom.algebra.fractions import Element
from symgeom.algebra.series import laurent
from symgeom.expectation.terms import NotStandard
from symgeom.systems import circle
from symgeom.systems.factorisation import Factorisation
from symgeom.systems.harmonics import Z, deflated

_HIGHEST_POWER = 8  # that is multiplied out
_LONGEST = 15_000  # terms of a closed form, beyond which the integral serves better


def cepstrum(found: Factorisation, lag: int) -> Element:
    """The mean of log S · cos(lag ω), without the rest."""
    slope = found.logarithm.diff(Z)
    return found.level if not lag else slope and laurent(slope, Z, lag)[lag - 1] / lag


def integrable(found: Factorisation) -> Boolean:
    """Where the poles on the circle are weak enough. A rest may cancel them, and is left to quadrature."""
    field, orders = found.level.field, dict[Element, Element]()
    for polynomial in found.edges & found.powers.keys() if found.rest == 1 else ():
        for prime, power in polynomial.factors()[1]:
            orders[prime] = found.powers[polynomial] * power + orders.get(prime, 0)
    return all_of(field, (positive(2 * order + 1) for order in orders.values()))


def autocovariance(found: Factorisation, lag: int) -> Element:
    """The mean of S cos(lag ω), for a rational spectrum, or for a polynomial one times one special factor."""
    field = found.level.field
    whole = {
        p: int(n.expr) for p, n in found.powers.items() if n.rational in range(-_HIGHEST_POWER, _HIGHEST_POWER + 1)
    }
    special = [_binomial(p, n) for p, n in found.powers.items() if p not in whole]
    special += [_exponential(found.exponent)] if found.exponent else []
    has_poles = min(whole.values(), default=0) < 0
    if found.rest != 1 or len(special) > 1 or (special and has_poles) or _length(whole) > _LONGEST:
        raise NotStandard
    h = field.of_factors(whole.items())
    if not special:
        return field.exp(found.level) * circle.inner(h * field(Z) ** lag, h)
    (coefficient, period), weights = special[0], list(enumerate(h.coefficients(Z)))
    pairs = ((a * b, abs(lag + j - k)) for j, a in weights for k, b in weights if a and b)
    return field.exp(found.level) * field.dot((c, coefficient(n // period)) for c, n in pairs if n % period == 0)


def _length(powers: dict[Element, int]) -> int:
    """About how many terms the answer has: it is quadratic in each numerator, and holds resultants of denominators."""
    poles = sum(-n * (len(deflated(p)[0]) - 1) for p, n in powers.items() if n < 0)
    return prod(comb((2 * n if n > 0 else -n * poles) + len(p.atoms) - 1, len(p.atoms) - 1) for p, n in powers.items())


def _exponential(exponent: Element) -> tuple[Callable[[int], Element], int]:
    """Of exp(2c cos mω), at the multiples of m."""
    (_, c, *higher), period = deflated(exponent)
    if higher:
        raise NotStandard
    return lambda k: c.field(sympy.besseli(k, (2 * c).expr)), period


def _binomial(polynomial: Element, power: Element) -> tuple[Callable[[int], Element], int]:
    """Of |1 + c z^m|^(2 power), at the multiples of m."""
    field, ((_, c, *higher), period) = power.field, deflated(polynomial)
    if higher:
        raise NotStandard
    n = power.expr

    def coefficient(k: int) -> Element:
        if c**2 == 1:  # Gauss's sum
            ratios = (c * (power - j) / (power + j + 1) for j in range(k))
            return field.product(ratios) * (sympy.gamma(1 + 2 * n) / sympy.gamma(1 + n) ** 2)
        ratios = (c * (power - j) / (j + 1) for j in range(k))
        return field.product(ratios) * sympy.hyper((-n, k - n), (S(k + 1),), (c**2).expr)

    return coefficient, period
