"""Real calculus on SymPy trees. It keeps the structure that was typed, and takes every symbol to be real."""

import sympy
from sympy import Add, Expr, Mul, S, Symbol


def derivative(expr: Expr, symbol: Symbol) -> Expr:
    """The derivative almost everywhere: a kink or a jump contributes nothing."""
    if not expr.has_free(symbol):
        return S.Zero
    if expr.is_Symbol:
        return S.One
    args = expr.args
    if expr.is_Add:
        return Add(*(derivative(term, symbol) for term in args))
    if expr.is_Mul:
        return Add(*(Mul(derivative(f, symbol), *args[:i], *args[i + 1 :]) for i, f in enumerate(args)))
    if expr.is_Pow:
        base, exponent = args
        if exponent.is_Rational:
            return exponent * base ** (exponent - 1) * derivative(base, symbol)
        return expr * derivative(exponent * logarithm(base), symbol)
    if isinstance(expr, sympy.Piecewise):
        return sympy.Piecewise(*((derivative(value, symbol), condition) for value, condition in args))
    if isinstance(expr, sympy.log) and isinstance(args[0], sympy.Abs):
        return derivative(args[0].args[0], symbol) / args[0].args[0]
    if isinstance(expr, sympy.Function | sympy.Min | sympy.Max):
        moving = (i for i, argument in enumerate(args) if argument.has_free(symbol))
        return Add(*(partial(expr, i) * derivative(args[i], symbol) for i in moving))
    return expr.diff(symbol)


def partial(call: Expr, position: int) -> Expr:
    """The derivative of a function with respect to its argument at this position, from 0."""
    if isinstance(call, sympy.Abs):
        return sympy.sign(call.args[0])
    if isinstance(call, sympy.sign | sympy.Heaviside | sympy.floor | sympy.ceiling | sympy.KroneckerDelta):
        return S.Zero
    try:
        return call.fdiff(position + 1)
    except sympy.core.function.ArgumentIndexError:  # such as the order of a Bessel function
        return sympy.Function.fdiff(call, position + 1)


def logarithm(expr: Expr) -> Expr:
    """log|expr| as a sum over its factors, which neither overflows nor depends on their signs."""
    if expr.is_Mul:
        return Add(*map(logarithm, expr.args))
    if isinstance(expr, sympy.exp):
        return expr.args[0]
    if expr.is_Pow:
        return expr.exp * logarithm(expr.base)
    if isinstance(expr, sympy.Abs):
        return logarithm(expr.args[0])
    if isinstance(expr, sympy.Piecewise):
        return sympy.Piecewise(*((logarithm(value), condition) for value, condition in expr.args))
    if expr == 0:
        return S.NegativeInfinity
    if expr.is_number:
        return sympy.log(abs(expr))
    return sympy.log(sympy.Abs(expr, evaluate=False), evaluate=False)
