"""Where an integral converges absolutely, from the orders of its integrand at the ends of a standard domain."""

from collections.abc import Iterator

import sympy
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import all_of, positive
from symgeom.algebra.domains import REALS, UNIT, Domain, Integers
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.functions import hyper_derivative
from symgeom.algebra.series import leading_term
from symgeom.expectation.charts import EDGE, U

_BOUNDED = sympy.erf | sympy.sin | sympy.cos
_ELEMENTARY = _BOUNDED | sympy.exp | sympy.log | sympy.atan | sympy.sign
_POWER_SERIES = sympy.hyper | hyper_derivative | sympy.polylog  # their branch point is 1, and that of the others 0


def convergence(integrand: Element, domain: Domain) -> Boolean:
    """Raises ZeroDivisionError if the integrand is not a sum of powers, logarithms and exponentials near an end."""
    if any(not prime.sign for prime, _ in integrand.separate(U)[1]):
        raise ZeroDivisionError("there may be a pole between the ends")
    ends = [1 / EDGE, -1 / EDGE] if domain == REALS else [EDGE, 1 - EDGE] if domain == UNIT else [1 / EDGE, EDGE]
    margins: list[Element] = []
    for end in ends[:1] if isinstance(domain, Integers) else ends:
        near = integrand.subs({U: end})
        margins += _margins(near if end.is_polynomial() else near / EDGE**2)
    return all_of(integrand.field, map(positive, dict.fromkeys(margins)))


def _is_singular(atom: Expr, element: Element) -> bool:
    if isinstance(atom, sympy.log) or (atom.is_Pow and atom.base.has_free(EDGE)):
        return atom.args[0] == EDGE
    argument = atom.args[0] if isinstance(atom, _BOUNDED) else atom.as_base_exp()[1]
    return leading_term(element.field(argument), EDGE)[0] < 0


def _check_analytic(atom: Expr, field: Field) -> None:
    """A special function may have a value where it has no series: at an infinite argument, and at a branch point."""
    for call in atom.atoms(sympy.Function):
        if isinstance(call, sympy.Piecewise) and call.has_free(EDGE):
            raise ZeroDivisionError("each case has an order of its own")
        if call.has_free(EDGE) and not isinstance(call, _ELEMENTARY):
            arguments = (e for e in sympy.flatten(call.args) if isinstance(e, Expr) and e.has_free(EDGE))
            ends = [field(argument).subs({EDGE: S.Zero}) for argument in arguments]
            if any(end == int(isinstance(call, _POWER_SERIES)) for end in ends):
                raise ZeroDivisionError("a special function is at its branch point")


def _margins(near: Element) -> Iterator[Element]:
    """Elements that must be positive for the integral over small EDGE to converge, one for each kind of growth."""
    field = near.field
    singular = [atom for atom in near.atoms_with(EDGE) if _is_singular(atom, near)]
    for atom in set(near.atoms_with(EDGE)).difference(singular):
        _check_analytic(atom, field)
    below = [(prime, power) for prime, power in near.denominator if not set(prime.atoms).isdisjoint(singular)]
    if any(len(prime) > 1 or isinstance(prime.atoms[0], sympy.log | _BOUNDED) for prime, _ in below):
        raise ZeroDivisionError("a denominator is not analytic")
    divisor = field.of_factors(below)
    for powers, analytic in (near * divisor).collect(singular).items():
        growth = field.monomial(tuple(p for p in powers if not isinstance(p[0], sympy.log | _BOUNDED))) / divisor
        rate = growth.diff(EDGE) / growth * EDGE  # the order of a power; an exponential gives a pole
        order, coefficient = leading_term(rate, EDGE) if rate else (0, rate)
        if any(isinstance(atom, _BOUNDED) for atom in singular) and (order >= 0 or coefficient.sign != 1):
            raise ZeroDivisionError("bounded functions may cancel, and hide a decay")
        if order < 0:
            yield coefficient
        else:
            yield (field.zero if order else coefficient) + leading_term(analytic, EDGE)[0] + 1
