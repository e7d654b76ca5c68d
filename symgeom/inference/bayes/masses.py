"""The integral of a density over the parameters, which is often infinite."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product

import sympy
from sympy import Expr, Rational, S
from sympy.logic.boolalg import Boolean

from symgeom.algebra.calculus import logarithm
from symgeom.algebra.derivation import FOR_QUADRATURE, Derivation, by
from symgeom.algebra.domains import Interval
from symgeom.algebra.nodes import integral_node
from symgeom.algebra.precise import evaluator, real_part
from symgeom.algebra.trees import UNEVALUATED
from symgeom.expectation.law import Law, recorded
from symgeom.expectation.outcome import UNKNOWN

_DEPTHS = (14, 28, 56)  # in powers of 2, of the approach to an end of the domain
_DIGITS = 120
_NEVER_CLOSE = (sympy.polygamma, sympy.Integral, sympy.Sum)  # in a variable; the search would only use up its time


@dataclass(frozen=True)
class Mass:
    value: Expr  # ∞ if it diverges everywhere, and then the route of the derivation says how that is seen
    conditions: Boolean = sympy.true  # beyond which it is infinite
    derivation: Derivation = Derivation()
    is_known: bool = True  # whether it has been shown to be finite, or not to be


def mass(law: Law) -> Mass:
    """In closed form, as ∞, or as an integral for quadrature."""
    for line in _lines(law):
        if (found := _mass(line)).value == S.Infinity:
            return found
    return _mass(law)


def _mass(law: Law) -> Mass:
    is_hopeless = any(call.has_free(*law.variables) for call in law.weight.atoms(*_NEVER_CLOSE))
    (found,), names = [UNKNOWN] if is_hopeless else law.integrals([S.One]), ", ".join(map(str, law.variables))
    if found.conditions is sympy.false:
        return Mass(S.Infinity, derivation=by(f"the integral over {names} diverges"))
    if found.value is not None:
        verdict = law.verify([(S.One, found.value.expr)], found.conditions)
        if verdict.status != "refuted":
            return Mass(found.value.expr, found.conditions, found.derivation + recorded(verdict))
    node = integral_node(law.weight, dict(law.support))
    total = None if node.free_symbols else law.verify([(S.One, S.NegativeOne)]).found  # a claim that is always wrong
    if total == math.inf or (total is None and not node.free_symbols and _has_a_heavy_end(law)):
        return Mass(S.Infinity, derivation=by(f"the integral over {names} diverges numerically"))
    return Mass(node, found.conditions, FOR_QUADRATURE, total is not None)


def _lines(law: Law) -> Iterator[Law]:
    """The factors that hold one variable alone, if no condition ties it to another."""
    for x, domain in law.support if len(law.variables) > 1 else ():
        others, own = [y for y in law.variables if y != x], domain.bounds(x)
        if not any(c.has_free(x) and c not in own for c in law.region.conditions()):
            factors = law.whole(law.density).factors()[1]
            part = sympy.Mul(*((prime * (prime.sign or 1)).expr ** n for prime, n in factors if prime.atoms_with(x)))
            if not sympy.Tuple(part, *own).has_free(*others) and all(prime.sign for prime, _ in factors):
                yield Law(part, (x,), (), law.region)


def _has_a_heavy_end(law: Law) -> bool:
    """Whether each doubling of the depth along some ray adds no less mass. With many digits, where floats fail.

    Two parallel rays must agree, as a ridge may narrow while it rises.
    """
    domains = [d for _, d in law.support if isinstance(d, Interval) and d.lower.is_number and d.upper.is_number]
    if len(domains) != len(law.variables) or len(domains) > 3 or law.weight.has(*UNEVALUATED, sympy.Piecewise):
        return False

    def height(ray: tuple[int, ...], depth: int, tilt: Rational) -> float:
        places = [_place(d, side, depth, tilt ** (n + 1)) for n, (d, side) in enumerate(zip(domains, ray, strict=True))]
        at = evaluator(dict(zip(law.variables, (x.evalf(_DIGITS) for x, _ in places), strict=True)), _DIGITS)
        return real_part(at(logarithm(law.weight) + sum(sympy.log(width) for _, width in places))) + math.log(depth)

    def rises(ray: tuple[int, ...], tilt: Rational) -> bool:
        first, second = (b - a for a, b in pairwise(height(ray, n, tilt) for n in _DEPTHS))
        # A power that only just converges also gains here, but less with each doubling.
        is_steady = second > math.log(2) - 1e-6 or (first < 0.6 and second > first - 0.005)
        return math.isfinite(first + second) and min(first, second) >= -0.01 and is_steady

    rays = filter(any, product((1, -1, 0), repeat=len(domains)))
    return any(rises(ray, Rational(9, 8)) and rises(ray, Rational(8, 9)) for ray in rays)


def _place(domain: Interval, side: int, depth: int, tilt: Rational) -> tuple[Expr, Expr]:
    """A point towards that end, or in the middle for side 0, and the length that it stands for."""
    lower, upper, far = domain.lower, domain.upper, tilt * S(2) ** (side * depth)
    if lower.is_infinite and upper.is_infinite:
        return far - 1 / far, far + 1 / far
    if lower.is_infinite or upper.is_infinite:
        return lower + far if upper.is_infinite else upper - far, far
    return lower + (upper - lower) * far / (1 + far), far / (1 + far) ** 2
