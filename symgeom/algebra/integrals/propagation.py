"""The value of a formula that holds integrals, each computed as precisely as the cancellation among them needs."""

from collections.abc import Mapping

import mpmath
import sympy
from sympy import Expr, S, Symbol

from symgeom.algebra.integrals.values import Value
from symgeom.algebra.nodes import Node
from symgeom.algebra.sampling import approximate
from symgeom.algebra.trees import subtrees

_DIGITS = 90
_SMALL = 1e-6  # a smaller result may be mostly the rounding of terms that cancel within an integrand
_WANTED, _TOLERATED = 1e-10, 1e-9
# A value within its error of zero is zero, if that error is this small.
_NIL_IN_FLOATS, _NIL = 1e-13, 1e-31


def value_with_nodes(expr: Expr, point: Mapping[Symbol, Expr]) -> Expr | None:
    """NaN if too few digits are known. None if symbols remain, or the formula is singular at this point."""
    if not expr.free_symbols <= point.keys() or not all(
        value.is_number and value.is_finite for value in point.values()
    ):
        return None
    stand_ins = {node: sympy.Dummy() for node in subtrees([expr], (Node,)) if isinstance(node, Node)}
    formula = expr.xreplace(stand_ins)
    refinements = {stand_in: node.values(point) for node, stand_in in stand_ins.items()}
    found: dict[Symbol, Value] = {}
    value: Expr | None = None
    error: Expr | None = None

    def moved(shifted: Symbol | None = None) -> Expr:
        with mpmath.workdps(_DIGITS):
            numbers = {s: sympy.Float(v.number + v.error * (s == shifted), _DIGITS) for s, v in found.items()}
        return approximate(formula, {**point, **numbers}, _DIGITS)

    while better := {symbol: new for symbol, values in refinements.items() if (new := next(values, None))}:
        is_refined = bool(found)
        found |= better
        if len(found) < len(stand_ins):
            break

        previous, value = value, moved()
        if not (value.is_number and value.is_finite):
            return value if any(mpmath.isinf(v.number) for v in found.values()) else None
        error = sympy.Add(*(abs(moved(symbol) - value) for symbol in found))
        if error.is_finite and error <= _WANTED * abs(value) and (is_refined or abs(value) > _SMALL):
            return value.evalf(15)
        if is_refined and len(better) == len(found) and abs(value - previous) < _WANTED * abs(value):
            return value.evalf(15)
        if is_refined and error.is_finite and abs(value) <= error <= _NIL:
            return S.Zero
    if value is None or error is None or not error.is_finite:
        return S.NaN
    if error <= _TOLERATED * abs(value):
        return value.evalf(15)
    nil = _NIL if all(len(node.support) == 1 for node in stand_ins) else _NIL_IN_FLOATS
    return S.Zero if abs(value) <= error <= nil else S.NaN
