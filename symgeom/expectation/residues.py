"""Integrals of a rational function with a quadratic pole, alone or times the logarithm of another quadratic."""

from math import factorial

from sympy import Dummy, Expr, S, atan, log, pi, sqrt

from symgeom.algebra.domains import REALS, UNIT, Domain
from symgeom.algebra.fractions import Element
from symgeom.expectation.charts import U
from symgeom.expectation.terms import NotStandard, Term


def _completed_square(base: Element) -> tuple[Expr, Expr, Expr]:
    """The k, m and d of base = k((U - m)² + d)."""
    if len(coefficients := base.coefficients(U)) != 3:
        raise NotStandard
    c, b, k = coefficients
    if (offset := c / k - (b / k / 2) ** 2).sign != 1:
        raise NotStandard
    return k.expr, (-b / k / 2).expr, offset.expr


def quadratic_moment(term: Term, domain: Domain, u: Element) -> Element:
    """The integral of U^n base^(-k) for n = 0 or 1; on the real line, times a logarithm too (Jensen's formula).

    At infinity it is the finite part, which is right when the divergent terms of an integrand cancel.
    """
    field = u.field
    powers = dict(term.powers)
    n = powers.pop(u, field.zero).rational
    if term.rates or term.rest or len(powers) != 1 or n not in (0, 1) or sum(term.logs.values()) > (domain == REALS):
        raise NotStandard
    ((base, exponent),) = powers.items()
    if exponent.rational is None or not exponent.rational.is_Integer or exponent.rational > 0:
        raise NotStandard
    scale, m, offset = _completed_square(base)
    d = Dummy()
    s = sqrt(d)
    if term.logs:
        k, a, b2 = _completed_square(*term.logs)
        even, odd = pi / s * log(k * ((m - a) ** 2 + (s + sqrt(b2)) ** 2)), 2 * pi * atan((m - a) / (s + sqrt(b2)))
    elif domain == REALS:
        even, odd = pi / s, S.Zero
    elif domain == UNIT:
        even, odd = (atan((1 - m) / s) + atan(m / s)) / s, log(((1 - m) ** 2 + d) / (m**2 + d)) / 2
    else:
        even, odd = (pi / 2 + atan(m / s)) / s, -log(m**2 + d) / 2
    value = field(odd + m * even if n else even)  # `odd` has U - m in the numerator
    order = -int(exponent.rational)
    for _ in range(order - 1):
        value = -value.diff(d)
    return value.subs({d: offset}) / (factorial(order - 1) * scale**order)
