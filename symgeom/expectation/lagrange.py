"""Abel's sums S_j(a) = Σ (a + U)^(U + j) w^U/U!, which the Lagrangian laws lead to: Borel, generalised Poisson.

With w = T exp(-T) and 0 < T < 1, S_(-1)(a) = exp(aT)/a, and the others follow by recurrence in j.
"""

import sympy
from sympy import Dummy, Expr, S, gamma, oo

from symgeom.algebra.derivation import by
from symgeom.algebra.fractions import Element
from symgeom.expectation.charts import U
from symgeom.expectation.outcome import Outcome
from symgeom.expectation.terms import NotStandard


def lagrange_sum(polynomial: Element, term: Element, last: Expr) -> Outcome:
    field = term.field
    tower = next(atom for atom in term.atoms if atom.is_Pow and atom.exp == U and atom.base.has_free(U))
    base = field(tower.base)
    if last != oo or base.diff(U).atoms_with(U):
        raise NotStandard
    slope = base.diff(U)
    a = base / slope - U
    rest = term / tower * gamma(U + 1)
    poles = next((power for prime, power in rest.denominator if not (prime / base).atoms_with(U)), 0)
    geometric = rest * (a + U) ** poles
    if (growth := geometric.diff(U) / geometric).atoms_with(U):
        raise NotStandard
    w = field.exp(growth) * slope
    logarithm = field.log(w)
    t = -logarithm.collect([atom for atom in logarithm.atoms if isinstance(atom, sympy.log)]).get((), field.zero)
    if t * field.exp(-t) != w or not t.sign == 1 == (1 - t).sign:
        raise NotStandard
    coefficients = polynomial.subs({U: U - a.expr}).coefficients(U)
    value = field.dot((c, _abel(j - poles, a, t)) for j, c in enumerate(coefficients) if c)
    return Outcome(value * geometric.subs({U: S.Zero}), derivation=by("Lagrange series"))


def _abel(j: int, a: Element, t: Element) -> Element:
    field = a.field
    if j < -1:
        return (_abel(j + 1, a, t) - t * field.exp(-t) * _abel(j + 1, a + 1, t)) / a
    free = Dummy()
    value = field.exp(a * free) / a
    for _ in range(j + 1):
        value = a * value + value.diff(free) * (free / (1 - free))  # w d/dw, in terms of T
    return value.subs({free: t.expr})
