"""Python, NumPy and SymPy values to exact SymPy."""

import numbers
from collections.abc import Mapping
from decimal import Decimal

import sympy
from sympy import Basic, Expr, Symbol

from symgeom.algebra.text.limits import MAX_DIGITS, TOO_LARGE, build, measure, refusing_undefined
from symgeom.algebra.text.names import quoted
from symgeom.errors import InputError


def as_sympy(value: object) -> Basic:
    """A number or truth value as SymPy's, or the SymPy object that a value stands for; within the limits."""
    if isinstance(value, bool):
        return sympy.true if value else sympy.false
    if not isinstance(value, Basic):
        if isinstance(value, numbers.Rational):
            value = sympy.Rational(int(value.numerator), int(value.denominator))
        elif isinstance(value, numbers.Real | Decimal):
            value = _decimal(value)
        elif isinstance(value, numbers.Complex):
            value = _decimal(value.real) + sympy.I * _decimal(value.imag)
        elif hasattr(value, "_sympy_"):
            value = value._sympy_()
    if not isinstance(value, Basic):
        raise InputError(
            f"expected text, a number or a SymPy expression, not the {type(value).__name__} {quoted(value)}"
        )
    with refusing_undefined():
        measure(value)
    return value


def exact(expr: Basic, symbols: Mapping[Symbol, Symbol]) -> Basic:
    """With these symbols replaced, and each float by the fraction that its digits show."""
    if expr.is_Float:
        return _decimal(expr)
    if not expr.args:
        return symbols.get(expr, expr)
    if isinstance(expr, sympy.re | sympy.im | sympy.conjugate) and expr.args[0].is_Symbol:
        # SymPy takes a plain symbol to be complex: its |exp(x)| is exp(re(x)).
        return sympy.S.Zero if isinstance(expr, sympy.im) else exact(expr.args[0], symbols)
    args = tuple(exact(argument, symbols) for argument in expr.args)
    return expr if args == expr.args else build(expr.func, *args)


def _decimal(value: object) -> Expr:
    number = Decimal(str(value))
    if number.is_nan():
        raise InputError("nan is not a number")
    if number.is_infinite():
        return sympy.oo if number > 0 else -sympy.oo
    if abs(number.adjusted()) > MAX_DIGITS:
        raise InputError(TOO_LARGE)
    return sympy.Rational(*number.as_integer_ratio())
