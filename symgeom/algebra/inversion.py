"""Solve an equation in one unknown by peeling one operation at a time."""

from collections.abc import Callable

import sympy
from sympy import Dummy, Expr, Symbol, exp, log, pi, sqrt

_INVERSES: dict[type, Callable[[Expr], list[Expr]]] = {
    exp: lambda y: [log(y)],
    log: lambda y: [exp(y)],
    sympy.Abs: lambda y: [y, -y],
    sympy.sinh: lambda y: [sympy.asinh(y)],
    sympy.cosh: lambda y: [sympy.acosh(y), -sympy.acosh(y)],
    sympy.tanh: lambda y: [sympy.atanh(y)],
    sympy.asinh: lambda y: [sympy.sinh(y)],
    sympy.acosh: lambda y: [sympy.cosh(y)],
    sympy.atanh: lambda y: [sympy.tanh(y)],
    sympy.sin: lambda y: [sympy.asin(y), pi - sympy.asin(y)],
    sympy.cos: lambda y: [sympy.acos(y), -sympy.acos(y)],
    sympy.tan: lambda y: [sympy.atan(y)],
    sympy.asin: lambda y: [sympy.sin(y)],
    sympy.acos: lambda y: [sympy.cos(y)],
    sympy.atan: lambda y: [sympy.tan(y)],
    sympy.erf: lambda y: [sympy.erfinv(y)],
    sympy.erfinv: lambda y: [sympy.erf(y)],
    sympy.LambertW: lambda y: [y * exp(y)],
}
_LONGEST_ROOT = 1000


def preimages(expr: Expr, unknown: Symbol, value: Expr) -> list[Expr]:
    """Candidates for the real solutions of expr = value, one for each branch; none if it cannot be peeled.

    A candidate may be complex or outside the unknown's domain, and a periodic function gives one period only.
    """
    if expr == unknown:
        return [value]
    moving = [argument for argument in expr.args if argument.has_free(unknown)]
    if len(moving) != 1:
        return _through_polynomial(expr, unknown, value) if moving else []
    (inner,) = moving
    if expr.is_Add:
        values = [value - (expr - inner)]
    elif expr.is_Mul:
        values = [value / sympy.Mul(*(factor for factor in expr.args if factor is not inner))]
    elif expr.is_Pow and inner is expr.exp:
        values = [log(value) / log(expr.base)]
    elif expr.is_Pow:
        if value.is_number and expr.exp.is_Rational and expr.exp.q > _LONGEST_ROOT and abs(value) not in (0, 1):
            return []  # SymPy would work this power out
        root = value ** (1 / expr.exp)
        values = [root, -root] if expr.exp.is_even and root != 0 else [root]
        if expr.exp.is_odd and expr.exp != -1:
            values.append(-((-value) ** (1 / expr.exp)))
    else:
        values = _INVERSES.get(type(expr), lambda y: [])(value)
    finite = (y for y in dict.fromkeys(values) if not y.has(sympy.zoo, sympy.nan))
    return [solution for y in finite for solution in preimages(inner, unknown, y)]


def _through_polynomial(expr: Expr, unknown: Symbol, value: Expr) -> list[Expr]:
    """The unknown occurs several times: solve a linear or quadratic equation in one subexpression first."""
    stand_in = Dummy()
    for inner in dict.fromkeys(sympy.preorder_traversal(expr)):
        if inner == expr or not isinstance(inner, Expr) or not inner.has_free(unknown):
            continue
        outer = expr.xreplace({inner: stand_in})
        if outer.has_free(unknown) or not outer.is_rational_function(stand_in):
            continue
        match sympy.Poly((outer - value).as_numer_denom()[0], stand_in).all_coeffs():
            case [a, b]:
                values = [-b / a]
            case [a, b, c]:
                values = [(-b + sign * sqrt(sympy.factor(b**2 - 4 * a * c))) / (2 * a) for sign in (1, -1)]
            case _:
                continue
        return [solution for y in dict.fromkeys(values) for solution in preimages(inner, unknown, y)]
    return []
