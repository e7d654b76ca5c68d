"""Integrals with a quadratic pole or the logarithm of a quadratic."""

from math import factorial

from sympy import Ci, Dummy, Expr, S, Si, atan, cos, log, pi, sin, sqrt

from symgeom.algebra.domains import POSITIVE, REALS, UNIT, Domain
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
    if domain == POSITIVE and list(term.rates) == [1] and not term.rest:
        return _damped(term, u)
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
    return (
        value.diff_times(d, order - 1).subs({d: offset}) * (-1) ** (order - 1) / (factorial(order - 1) * scale**order)
    )


def _damped(term: Term, u: Element) -> Element:
    """Over (0, ∞), of U^n exp(-pU) times a negative power or the logarithm of U² + d: sine and cosine integrals."""
    field, powers = u.field, dict(term.powers)
    n = powers.pop(u, field.zero).expr
    bases = [*powers, *term.logs]
    if len(bases) != 1 or sum(term.logs.values()) > 1:
        raise NotStandard
    order = -powers[bases[0]].expr if powers else S.One
    scale, m, offset = _completed_square(bases[0])
    if m != 0 or not (n.is_Integer and n >= 0 and order.is_Integer and order > 0):
        raise NotStandard
    p, d = Dummy(), Dummy()
    z = p * sqrt(d)
    even, odd = Ci(z) * sin(z) + (pi / 2 - Si(z)) * cos(z), (pi / 2 - Si(z)) * sin(z) - Ci(z) * cos(z)
    value = field(
        (log(scale * d) + 2 * odd) / p if term.logs else even / sqrt(d) / (factorial(order - 1) * scale**order)
    )
    value = value.diff_times(p, n).diff_times(d, order - 1) * (-1) ** (n + order - 1)
    return value.subs({p: (-term.rates[1]).expr, d: offset})
