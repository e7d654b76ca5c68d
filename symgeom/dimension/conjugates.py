"""Quotients with a square root, in the form that is not 0/0: (√(1 + s) - 1)/s as 1/(√(1 + s) + 1).

The exact algebra keeps roots out of denominators, so this is the last step, and any further one undoes it.
"""

import sympy
from sympy import Expr, Indexed, S, Sum

from symgeom.algebra.fractions import Element
from symgeom.algebra.trees import is_rational_operation
from symgeom.dimension.space import Frozen, Space


def regular(space: Space, expr: Expr) -> Expr:
    """The same function, and the same expression if it has no such quotient."""
    if not any(map(_is_root, expr.atoms(sympy.Pow))):
        return expr
    if isinstance(expr, Sum):
        return Sum(regular(space, expr.function), *expr.limits)
    if expr.is_Add or expr.is_Mul:
        expr = _conjugated(space, expr) or expr
    return _within(space, expr)


def _within(space: Space, expr: Expr) -> Expr:
    """In the calls, roots and sums of a rational expression."""
    if expr.is_Atom or isinstance(expr, Indexed):
        return expr
    if isinstance(expr, Sum):
        return regular(space, expr)
    return expr.func(*((_within if is_rational_operation(expr) else regular)(space, part) for part in expr.args))


def _conjugated(space: Space, expr: Expr) -> Expr | None:
    frozen = Frozen(space, expr)
    element, divisors = frozen.element, []
    below = [prime for prime, _ in element.denominator]

    def may_vanish(prime: Element) -> bool:
        """A sum of squares counts as positive, so the sign alone does not tell."""
        return prime.sign not in (1, -1) or frozen.thawed(prime).has(Indexed)

    for prime, power in element.numerator.factors()[1] if below else ():
        for root in filter(_is_root, prime.atoms):
            free, *others = prime.coefficients(root)
            conjugate = (prime - 2 * free) * sympy.sign(others[-1].terms()[0][0])
            if len(others) != 1 or not free or (prime.sign and not conjugate.sign):
                continue
            # The conjugate is zero only where this product is, so the new form has no new gap.
            zeros = [factor for factor, _ in (prime * conjugate).factors()[1] if may_vanish(factor)]
            if zeros and all(factor in below for factor in zeros):
                element *= conjugate**power
                divisors.append(frozen.thawed(conjugate) ** power)
                break
    return frozen.thawed(element) / sympy.Mul(*divisors) if divisors else None


def _is_root(expr: Expr) -> bool:
    return expr.is_Pow and abs(expr.exp) == S.Half and not expr.is_number
