"""Sines and cosines of the variable, times a power and an exponential or Gaussian factor."""

from collections import defaultdict
from collections.abc import Sequence

import sympy
from sympy import Dummy, Expr, I, S, atan, cos, exp, gamma, pi, sin, sqrt

from symgeom.algebra.domains import POSITIVE, REALS, UNIT, Domain
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.expectation.charts import U
from symgeom.expectation.terms import NotStandard, Term


def spectrum(calls: Sequence[Expr], field: Field) -> dict[Element, Expr]:
    """A product of sines and cosines of multiples of U as Σ amplitude · exp(i frequency U)."""
    waves = {field.zero: S.One}
    for call in calls:
        frequency = field(call.args[0] / U)
        if not isinstance(call, sympy.sin | sympy.cos) or frequency.atoms_with(U):
            raise NotStandard
        product: dict[Element, Expr] = defaultdict(lambda: S.Zero)
        for own, amplitude in waves.items():
            for side in (1, -1):
                product[own + side * frequency] += amplitude / 2 * (1 if isinstance(call, sympy.cos) else -side * I)
        waves = product
    return waves


def wave_moment(term: Term, frequency: Element, amplitude: Expr, domain: Domain) -> Element:
    """The real part of the integral of the term times amplitude · exp(i frequency U)."""
    field, powers = frequency.field, dict(term.powers)
    n, k, p = powers.pop(field(U), field.zero).expr, frequency.expr, Dummy()
    decay, r = (-term.rates.get(order, field.zero).expr for order in (1, 2))
    polynomial = n.is_Integer and n >= 0
    if (
        powers
        or term.logs
        or -1 in term.rates
        or (r != 0) != (domain == REALS)
        or not (polynomial or domain == POSITIVE)
    ):
        raise NotStandard
    if domain == REALS:
        size, phase = sqrt(pi / r) * exp((p**2 - k**2) / (4 * r)), -p * k / (2 * r)
        parts = size * cos(phase), size * sin(phase)
    elif polynomial:
        tail = exp(-p) if domain == UNIT else 0
        parts = (
            (p + tail * (k * sin(k) - p * cos(k))) / (p**2 + k**2),
            (k - tail * (p * sin(k) + k * cos(k))) / (p**2 + k**2),
        )
    else:
        size, phase = gamma(n + 1) / (p**2 + k**2) ** ((n + 1) / 2), (n + 1) * atan(k / p)
        parts = size * cos(phase), size * sin(phase)
    value = field(sympy.re(amplitude) * parts[0] - sympy.im(amplitude) * parts[1])
    return (value.diff_times(p, n) * (-1) ** n if polynomial else value).subs({p: decay})
