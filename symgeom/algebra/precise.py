"""Values of many expressions at one point, in mpmath, with each shared subexpression evaluated once."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

import mpmath
import sympy
from sympy import Basic, Expr, Symbol

from symgeom.algebra.sampling import Point, holds
from symgeom.algebra.substitution import composed

FAILURES = (ArithmeticError, ValueError, TypeError, NotImplementedError, mpmath.libmp.NoConvergence)

_SAME_NAME = "exp log sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh gamma loggamma factorial binomial"
_SAME_NAME += " erf erfc expint polylog beta hermite legendre"
_FUNCTIONS: dict[type, Callable[..., Any]] = {
    **{getattr(sympy, name): getattr(mpmath, name) for name in _SAME_NAME.split()},
    sympy.exp: lambda x: mpmath.exp(x if abs(x.real) < 1e18 else x.real * mpmath.inf),  # a tower would take hours
    sympy.besseli: lambda order, x: x if x == mpmath.inf else mpmath.besseli(order, x),
    sympy.besselk: lambda order, x: 1 / x if x == mpmath.inf else mpmath.besselk(order, x),
    sympy.lowergamma: lambda a, x: mpmath.gammainc(a, 0, x),  # SymPy would unroll the recurrence at an integer
    sympy.uppergamma: lambda a, x: mpmath.inf if x == 0 >= a.real else mpmath.gammainc(a, x),
    sympy.Add: lambda *terms: mpmath.fsum(terms),
    sympy.Mul: lambda *factors: mpmath.fprod(factors),
    sympy.Pow: operator.pow,
    sympy.atan2: lambda y, x: mpmath.nan if x.imag or y.imag else mpmath.atan2(y.real, x.real),
    sympy.Abs: abs,
    sympy.sign: mpmath.sign,
    sympy.polygamma: lambda order, x: mpmath.psi(order, x) if mpmath.isint(order) and order >= 0 else mpmath.nan,
}
_TAME = (
    sympy.Add,
    sympy.Mul,
    sympy.log,
    sympy.Abs,
    sympy.sign,
    sympy.loggamma,
    sympy.atan,
    sympy.atan2,
    sympy.asinh,
    sympy.acosh,
)


def evaluator(point: Point, digits: int) -> Callable[[Expr], complex]:
    """A function that gives the value with this many working digits, or NaN where there is none."""
    number = _numbers(point)

    def value(expr: Expr) -> complex:
        with mpmath.workdps(digits):
            try:
                return complex(number(expr))
            except FAILURES:
                return complex(math.nan)

    return value


def floats(expressions: Iterable[Expr], point: Point, digits: int) -> Iterator[Expr]:
    """Their values with all these working digits, or NaN."""
    number = _numbers(point)
    for expr in expressions:
        with mpmath.workdps(digits):
            try:
                value = Expr._from_mpmath(number(expr), mpmath.mp.prec)
            except FAILURES:
                value = sympy.nan
        yield value


def function_of(variable: Symbol, point: Point) -> Callable[[Any], Callable[[Expr], Any]]:
    """For a value of the variable, what evaluates expressions at mpmath's precision; their constant parts are kept."""
    constants = cache(lambda bits: _numbers(point))
    moves = cache(lambda expr: variable in expr.free_symbols)

    def at(x: Any) -> Callable[[Expr], Any]:
        constant, known = constants(mpmath.mp.prec), {variable: x}

        def number(expr: Expr) -> Any:
            if (found := known.get(expr)) is None:
                if not moves(expr):
                    found = constant(expr)
                elif type(expr) in _FUNCTIONS:
                    found = _unless_endless(expr, [*map(number, expr.args)])
                elif isinstance(expr, sympy.Piecewise):
                    found = number(next((value for value, case in expr.args if holds(case, there())), sympy.nan))
                else:
                    found = _numbers(there())(expr)
                known[expr] = found
            return found

        def there() -> Point:
            exact = sympy.Integer(x) if mpmath.isint(x) and abs(x) < 1e18 else Expr._from_mpmath(x, mpmath.mp.prec)
            return {**point, variable: exact}

        return number

    return at


def _is_endless(call: Basic, last_argument: Any) -> bool:
    """mpmath has no overflow: it would work for ever on exp(exp(1e9))."""
    return not (isinstance(call, _TAME) or mpmath.mag(last_argument) < 1000)


def _unless_endless(call: Expr, arguments: list[Any]) -> Any:
    if not _is_endless(call, arguments[-1]):
        return _FUNCTIONS[type(call)](*arguments)
    if isinstance(call, sympy.exp) and arguments[0] < 0:
        return mpmath.mpf(0)
    raise OverflowError


def _numbers(point: Point) -> Callable[[Basic], Any]:
    def moved(expr: Expr, symbols: Iterable[Expr], *values: Any) -> Any:
        floats = (Expr._from_mpmath(value, mpmath.mp.prec) for value in values)
        return _numbers({**point, **dict(zip(symbols, floats, strict=True))})(expr)

    @cache
    def number(expr: Basic) -> Any:
        if type(expr) in _FUNCTIONS:
            *others, last = map(number, expr.args)
            return _FUNCTIONS[type(expr)](*others, last.real * mpmath.inf if _is_endless(expr, last) else last)
        if isinstance(expr, sympy.Piecewise):
            return number(next((value for value, condition in expr.args if holds(condition, point)), sympy.nan))
        if isinstance(expr, sympy.Subs):
            return moved(expr.expr, expr.variables, *map(number, expr.point))
        if isinstance(expr, sympy.Derivative):
            symbols, orders = zip(*expr.variable_count, strict=True)
            return mpmath.diff(partial(moved, expr.expr, symbols), [*map(number, symbols)], [*map(int, orders)])
        exact = composed(expr, point)
        if exact.is_Rational:
            return mpmath.mpf(exact.p) / exact.q
        # An integral costs a thousand times more beyond floats, which are enough for a first look.
        in_floats = mpmath.mp.dps <= 20 and isinstance(exact, sympy.Integral | sympy.Sum)
        return exact.evalf(15 if in_floats else mpmath.mp.dps + 1)._to_mpmath(mpmath.mp.prec, allow_ints=False)

    return number


def real_part(number: complex) -> float:
    """NaN unless the number is real, but for rounding."""
    return number.real if abs(number.imag) <= 1e-14 * abs(number.real) else math.nan
