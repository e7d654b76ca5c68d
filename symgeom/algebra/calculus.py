"""Real calculus on SymPy trees. It keeps the structure that was typed, and takes every symbol to be real."""

from functools import lru_cache

import sympy
from sympy import Add, Expr, Mul, S, Symbol

from symgeom.algebra.functions import ORDER_DERIVATIVES, hyper_derivative
from symgeom.algebra.kinks import without_isolated_cases


@lru_cache(maxsize=4096)  # a tree holds most of its parts many times
def derivative(expr: Expr, symbol: Symbol) -> Expr:
    """The derivative almost everywhere: a kink, a jump or a case for one value contributes nothing."""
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
        if (generic := without_isolated_cases(expr, symbol)) != expr:
            return derivative(generic, symbol)
        return sympy.Piecewise(*((derivative(value, symbol), condition) for value, condition in args))
    if isinstance(expr, sympy.log) and isinstance(args[0], sympy.Abs):
        return derivative(args[0].args[0], symbol) / args[0].args[0]
    if isinstance(expr, sympy.harmonic) and len(args) == 2:
        return derivative(sympy.zeta(args[1]) - sympy.zeta(args[1], args[0] + 1), symbol)
    if isinstance(expr, sympy.expint) and args[0].has_free(symbol):
        return derivative(args[1] ** (args[0] - 1) * sympy.uppergamma(1 - args[0], args[1]), symbol)
    if isinstance(expr, sympy.hyper | hyper_derivative):
        rates = [derivative(parameter, symbol) for parameter in (*args[0], *args[1])]
        in_parameters = (rate * hyper_derivative.of(expr, i) for i, rate in enumerate(rates) if rate != 0)
        return Add(_hyper_rate(expr) * derivative(args[2], symbol), *in_parameters)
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
    if isinstance(call, sympy.Mod):
        return -sympy.floor(call.args[0] / call.args[1]) if position else S.One
    if position == 0 and type(call) in ORDER_DERIVATIVES:
        return ORDER_DERIVATIVES[type(call)](1, *(*call.args, 1)[:2])
    if position == 0 and isinstance(call, sympy.lowergamma):
        return partial(sympy.gamma(call.args[0], evaluate=False), 0) - ORDER_DERIVATIVES[sympy.uppergamma](
            1, *call.args
        )
    if position == 1 and isinstance(call, sympy.polylog):  # SymPy would test z = 1 by simplifying
        return sympy.polylog(call.args[0] - 1, call.args[1], evaluate=False) / call.args[1]
    try:
        return call.fdiff(position + 1)
    except sympy.core.function.ArgumentIndexError:
        return sympy.Function.fdiff(call, position + 1)


def _hyper_rate(call: Expr) -> Expr:
    """The derivative in z of a hypergeometric function, or of its derivatives in the parameters."""
    upper, lower, z, *orders = call.args
    values = [*upper, *lower]
    if not orders:
        return Mul(*upper) / Mul(*lower) * call.func([a + 1 for a in upper], [b + 1 for b in lower], z)
    names = [sympy.Dummy() for _ in values]
    rate = _hyper_rate(sympy.hyper(names[: len(upper)], names[len(upper) :], z))
    for name, order in zip(names, orders[0], strict=True):
        for _ in range(order):
            rate = derivative(rate, name)
    return rate.xreplace(dict(zip(names, values, strict=True)))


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
