"""Undefined functions, whose derivatives SymPy ties to the names of their arguments."""

from collections.abc import Iterable

import sympy
from sympy import Basic, Dummy, Expr, Rational
from sympy.core.function import AppliedUndef


def shielded(expr: Expr) -> Expr:
    """Each derivative of an undefined function as a `Subs`, into which any value can be put."""

    def at_a_point(derivative: sympy.Derivative) -> Expr:
        slots = {symbol: Dummy("xi") for symbol in derivative.variables if not isinstance(symbol, Dummy)}
        return sympy.Subs(derivative.xreplace(slots), tuple(slots.values()), tuple(slots)) if slots else derivative

    return expr.xreplace({d: at_a_point(d) for d in expr.atoms(sympy.Derivative) if d.has(AppliedUndef)})


def unshielded(expr: Expr) -> Expr:
    """With plain derivatives again, where the point is a symbol."""
    return expr.xreplace({node: node.doit() for node in expr.atoms(sympy.Subs) if node.has(AppliedUndef)})


def examples(expressions: Iterable[Expr]) -> dict[Basic, sympy.Lambda]:
    """A smooth positive function, of no special form, for each undefined one."""
    calls = {call.func: len(call.args) for expr in expressions for call in expr.atoms(AppliedUndef)}
    found = {}
    for n, function in enumerate(sorted(calls, key=str)):
        slots = sympy.symbols(f"t1:{calls[function] + 1}")
        waves = (
            sympy.sin(1 + k + sum(t * Rational(2 + n + (i + 1) ** k, 7 + k) for i, t in enumerate(slots)))
            for k in range(3)
        )
        found[function] = sympy.Lambda(slots, 4 + sum(waves))
    return found


def exemplified(expr: Expr, functions: dict[Basic, sympy.Lambda]) -> Expr:
    for function, example in functions.items():
        expr = expr.replace(function, example)
    return (
        expr.xreplace({node: node.doit() for node in expr.atoms(sympy.Derivative, sympy.Subs)}) if functions else expr
    )
