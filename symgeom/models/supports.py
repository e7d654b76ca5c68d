"""Where a density is positive, and when one such set lies within another."""

from collections.abc import Iterator

import sympy
from sympy import Dummy, Expr, S, Symbol, oo
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import closure, positive
from symgeom.algebra.domains import Domain, Integers, Interval, Points
from symgeom.algebra.field import Field
from symgeom.expectation.law import Law
from symgeom.expectation.outcome import Undecided
from symgeom.expectation.pieces import pieces

_STEPS = (sympy.Piecewise, sympy.Heaviside, sympy.sign, sympy.Abs, sympy.Max, sympy.Min)


def positive_part(density: Expr) -> Boolean:
    """False on the pieces where it comes to 0, however they are written."""
    if not density.has(*_STEPS):
        return S(density != 0)
    if density.is_Mul:
        return sympy.And(*map(positive_part, density.args))
    if density.is_Pow:
        return positive_part(density.base)
    if not density.is_Piecewise and (density.is_Add or isinstance(density, _STEPS)):
        density = sympy.piecewise_fold(density.replace(lambda e: isinstance(e, _STEPS), _as_cases))
    if not density.is_Piecewise:
        return S(density != 0)
    earlier, zeros = sympy.false, []
    for value, condition in density.args:
        zeros.append(condition & ~earlier & ~positive_part(value))
        earlier |= condition
    return ~sympy.Or(*zeros)


def _as_cases(step: Expr) -> Expr:
    """SymPy does so only with symbols that it knows to be real."""
    real = {symbol: Dummy(real=True) for symbol in step.free_symbols}
    return step.xreplace(real).rewrite(sympy.Piecewise, deep=False).xreplace({x: s for s, x in real.items()})


def within(p: Law, q: Law) -> Boolean | None:
    """The condition for the support of p to lie in that of q, if their ends alone can tell."""
    if p.masses or q.masses:
        return None
    needs = []
    for (x, own), (_, other) in zip(p.support, q.support, strict=True):
        inner, outer = _runs(p, x, own), _runs(q, x, other)
        if inner is None or outer is None or type(own) is not type(other):
            return None
        needs += [sympy.Or(*(sympy.And(*_nested(run, around)) for around in outer)) for run in inner]
    found = p.whole.sign.decide(sympy.And(*needs))
    for x, own in reversed(p.support):
        found = sympy.And(*(_throughout(need, x, own, p.whole) for need in sympy.And.make_args(found)))
    return None if found.has_free(*p.variables) else found


def _throughout(need: Boolean, x: Symbol, domain: Domain, field: Field) -> Boolean:
    """An inequality that is linear in x holds on its whole domain if it does at the worse end."""
    if not isinstance(need, sympy.Le | sympy.Ge) or not need.has_free(x):
        return need
    if not (margin := field(need.gts - need.lts)).atoms_with(x):
        return closure(positive(margin))
    line = margin.coefficients(x) if margin.atoms_with(x) == [x] and not margin.denominator else []
    if len(line) != 2 or not line[1].sign or isinstance(domain, Points):
        return need
    end = domain.lower if line[1].sign > 0 else domain.upper
    if end.is_infinite:
        return sympy.false
    return closure(positive(least)) if (least := margin.subs({x: end})) else sympy.true


def _runs(law: Law, x: Symbol, domain: Domain) -> list[Interval | Integers] | None:
    """The longest stretches on which the density is positive."""
    if isinstance(domain, Points):
        return None
    if positive_part(law.weight) is sympy.true:
        return [domain]
    if len(law.variables) > 1 or isinstance(domain, Integers):
        return None
    try:
        parts = [piece for piece in pieces((law.weight,), x, domain, law.field.region) if piece.exprs[0] != 0]
    except Undecided:
        return None
    runs: list[Interval | Integers] = []
    for part in parts:
        if positive_part(part.exprs[0]) is not sympy.true or not isinstance(part.domain, Interval):
            return None
        goes_on = runs and runs[-1].upper == part.domain.lower
        runs.append(Interval(runs.pop().lower, part.domain.upper) if goes_on else part.domain)
    return runs


def _nested(inner: Interval | Integers, outer: Interval | Integers) -> Iterator[Boolean]:
    for low, high in ((outer.lower, inner.lower), (inner.upper, outer.upper)):
        if low != -oo and high != oo:
            yield sympy.false if low == oo or high == -oo else sympy.Le(low, high)
