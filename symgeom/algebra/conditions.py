"""Inequalities between elements, stated as briefly as the region allows."""

from collections.abc import Iterable

import sympy
from sympy.logic.boolalg import Boolean

from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element

_HIGHEST_POWER = 12


def positive(element: Element) -> Boolean:
    """element > 0, less the factors whose sign is known, and solved for its symbol if it is linear in one."""
    if element.sign is not None:
        return sympy.S(element.sign > 0)
    field = element.field
    unknown = field.product(prime for prime, power in element.factors()[1] if power % 2 and not prime.sign)
    rest = (element / unknown).sign
    if rest is None:
        return sympy.Gt(element.expr, 0)
    if sides := _exponentiated(unknown * rest):
        greater, less = sides
        if len((greater - less).atoms) == 1 or (greater - less).sign is not None:
            return positive(greater - less)
        return _exceeds(greater, less)
    if len(unknown.atoms) == 1 and len(coefficients := (unknown * rest).coefficients(unknown.atoms[0])) == 2:
        constant, slope = (coefficient.expr for coefficient in coefficients)
        return (sympy.Gt if slope > 0 else sympy.Lt)(unknown.atoms[0], -constant / slope)
    terms = [c * field.monomial(powers) for c, powers in (unknown * rest).terms()]
    gains, losses = (field.sum(t for t in terms if side * t.terms()[0][0] > 0) for side in (1, -1))
    return _exceeds(gains, -losses)


def _exceeds(greater: Element, less: Element) -> Boolean:
    return sympy.Gt(greater.expr, less.expr) if greater.atoms else sympy.Lt(less.expr, greater.expr)


def _exponentiated(polynomial: Element) -> list[Element]:
    """The u and v of log u - log v, if it is a sum of small multiples of logarithms."""
    field, terms = polynomial.field, [(c, term.expr) for c, term in polynomial.summands()]
    if not all(isinstance(term, sympy.log) and c.is_Integer and abs(c) <= _HIGHEST_POWER for c, term in terms):
        return []
    return [field.product(field(term.args[0]) ** abs(c.p) for c, term in terms if side * c > 0) for side in (1, -1)]


def closure(condition: Boolean) -> Boolean:
    """With each strict inequality made weak."""
    weak = {sympy.Gt: sympy.Ge, sympy.Lt: sympy.Le}
    return condition.replace(lambda part: type(part) in weak, lambda part: weak[type(part)](*part.args))


def all_of(field: Field, conditions: Iterable[Boolean]) -> Boolean:
    """The conjunction, without the inequalities that the region or another of them implies."""
    whole = sympy.And(*(field.sign.decide(condition) for condition in conditions))
    parts = list(sympy.ordered(sympy.And.make_args(whole)))
    margins = {part: field(part.gts - part.lts) for part in parts if isinstance(part, sympy.Gt | sympy.Lt)}
    for part, margin in list(margins.items()):
        others = [other for key, other in margins.items() if key is not part]
        if any((margin + other).sign in (0, -1) for other in others):
            return sympy.false
        if any((margin - other).sign in (0, 1) for other in others):
            del margins[part]
            parts.remove(part)
    return sympy.And(*parts)
