"""The functions that code can be generated for: the graph's own, and how SymPy's others reduce to them."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any

import sympy
from sympy import Basic, Expr, S, exp, gamma, pi, polygamma, sqrt

from symgeom.algebra.functions import IN_BASIC_FUNCTIONS, IN_GAMMAS, OrderDerivative, hyper_derivative
from symgeom.algebra.spectral import Grouped
from symgeom.codegen.graph import ANY, NONNEGATIVE, Node, Range
from symgeom.errors import CodeGenerationError


class Expm1(sympy.Function):
    """exp(x) - 1."""


class ErfDifference(sympy.Function):
    """erf(u) - erf(v)."""


EPSILON = sympy.Dummy("epsilon")  # of the arithmetic in which the code runs


def branches(*cases: tuple[Expr, Any]) -> Expr:
    """A `Piecewise` just as it is given."""
    return sympy.Piecewise(*cases, evaluate=False)


# SymPy functions that are an operation as they stand.
OPERATIONS: dict[Any, str] = {
    **{getattr(sympy, name): name for name in ("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "exp")},
    **{getattr(sympy, name): name for name in ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "sign", "floor")},
    **{getattr(sympy, name): name for name in ("erf", "erfc", "uppergamma", "lowergamma")},
    sympy.Abs: "abs",
    sympy.Ei: "ei",
    Expm1: "expm1",
}

# Functions by their names in mpmath. Those that are not also an operation are evaluated there, point by point.
IN_MPMATH: dict[Any, str] = {
    **{getattr(sympy, name): name for name in ("besseli", "besselj", "besselk", "bessely", "expint", "erfinv")},
    **{getattr(sympy, name): name for name in ("polylog", "lerchphi", "uppergamma", "lowergamma", "betainc")},
    sympy.zeta: "zeta",
    sympy.elliptic_k: "ellipk",
    sympy.elliptic_e: "ellipe",
    sympy.Si: "si",
    sympy.Ci: "ci",
}


def _in_gammas(function: type, *arguments: Expr) -> Expr:
    return sympy.Mul(*(gamma(z) ** power for z, power in IN_GAMMAS[function](*arguments)))


DEFINITIONS: dict[Any, Callable[..., Expr]] = {
    **IN_BASIC_FUNCTIONS,
    **{function: partial(_in_gammas, function) for function in IN_GAMMAS},
    sympy.digamma: lambda x: polygamma(0, x),
    sympy.trigamma: lambda x: polygamma(1, x),
    sympy.ceiling: lambda x: -sympy.floor(-x),
    sympy.Heaviside: lambda x, middle=S.Half: sympy.Piecewise((0, x < 0), (1, x > 0), (middle, True)),
    sympy.KroneckerDelta: lambda i, j: sympy.Piecewise((1, sympy.Eq(i, j)), (0, True)),
    Grouped: lambda total: total,
    sympy.re: lambda x: x,
    sympy.conjugate: lambda x: x,
    sympy.im: lambda x: S.Zero,
}

CONSTANTS: dict[Expr, Expr] = {
    S.Catalan: (polygamma(1, S(1) / 4, evaluate=False) - pi**2) / 8,
    S.GoldenRatio: (1 + sqrt(5)) / 2,
}


def difference_of_squares(expr: Expr) -> Expr | None:
    """Such as 1 - alpha² in factors, which are exact where it vanishes."""
    if len(expr.args) != 2:
        return None
    (scale, first), (other, second) = (addend.as_coeff_Mul(rational=True) for addend in expr.args)
    if not all(part == 1 or (part.is_Pow and part.base.is_Symbol and part.exp == 2) for part in (first, second)):
        return None
    x, y, ratio = first.as_base_exp()[0], second.as_base_exp()[0], sqrt(-other / scale)
    if not ratio.is_Rational:
        return None
    x, y = ratio.q * x, ratio.p * y
    return sympy.Mul(scale / ratio.q**2, x - y, x + y, evaluate=False)


def one_plus(term: Expr) -> Expr | None:
    """1 + term in a form that does not cancel, if one is known."""
    sign, call = term.as_coeff_Mul()
    if sign == -1 and isinstance(call, exp):
        return -Expm1(call.args[0])
    if sign in (1, -1) and isinstance(call, sympy.erf):
        return sympy.erfc(-sign * call.args[0], evaluate=False)
    if sign == -S.Half and isinstance(call, sympy.erfc):  # how SymPy writes erfc(-x)
        return sympy.erfc(-call.args[0], evaluate=False) / 2
    if sign in (1, -1) and isinstance(call, sympy.tanh):
        return 2 / (1 + exp(-2 * sign * call.args[0]))
    if sign in (1, -1) and isinstance(call, sympy.coth):
        return -2 / Expm1(-2 * sign * call.args[0])
    if sign == -1 and isinstance(call, sympy.cos):
        return 2 * sympy.sin(call.args[0] / 2) ** 2
    if sign == -1 and isinstance(call, sympy.cosh):
        return -2 * sympy.sinh(call.args[0] / 2) ** 2
    return None


def with_erf_difference(total: Expr) -> Expr | None:
    """The sum with its two error functions as one, if they are the normal probability of an interval."""
    constant, rest = total.as_coeff_Add()
    calls, others = sympy.sift(
        sympy.Add.make_args(rest), lambda term: isinstance(term.as_coeff_Mul()[1], sympy.erf | sympy.erfc), binary=True
    )
    if len(calls) != 2:
        return None
    (a, first), (b, second) = pairs = [term.as_coeff_Mul() for term in calls]
    constant += sum(weight for weight, call in pairs if isinstance(call, sympy.erfc))  # erfc(u) = 1 + erf(-u)
    u, v = (call.args[0] if isinstance(call, sympy.erf) else -call.args[0] for call in (first, second))
    return sympy.Add(a * ErfDifference(u, -b / a * v), *others) if abs(a) == abs(b) and constant == 0 else None


def scaled_erf_difference(u: Node, v: Node) -> tuple[Node, Node]:
    """A mantissa and an exponent. With both arguments in one tail, it is the difference of two tails."""
    graph = u.graph
    side = graph.where(u + v < 0, -1, 1)
    nearest = apply("minimum", side * u, side * v)
    in_tail = graph.number(0.5) < nearest
    start = graph.where(in_tail, nearest, 0)
    ends = (apply("maximum", side * x, start) for x in (v, u))
    first, second = (apply("erfcx", z) * apply("exp", (start - z) * (start + z)) for z in ends)
    return graph.where(in_tail, side * (first - second), apply("erf", u) - apply("erf", v)), -(start * start)


def mpmath_call(expr: Expr) -> tuple[str, Sequence[Expr], tuple[int, ...]]:
    """The name and arguments of a function that is left to mpmath, and the orders of its derivative, if it is one."""
    if isinstance(expr, sympy.Derivative):
        (name, arguments, orders), counts = mpmath_call(expr.expr), dict(expr.variable_count)
        if orders or any([x for x in arguments if x.has(variable)] != [variable] for variable in counts):
            raise refusal(expr)
        return name, arguments, tuple(int(counts.get(x, 0)) for x in arguments)
    if isinstance(expr, OrderDerivative):
        return IN_MPMATH[expr.function], expr.args[1:], (int(expr.args[0]), 0)
    if isinstance(expr, sympy.hyper | hyper_derivative):
        upper, lower, z, *counts = expr.args
        return "hyper", (S(len(upper)), *upper, *lower, z), (0, *map(int, counts[0]), 0) if counts else ()
    if expr.func not in IN_MPMATH:
        raise refusal(expr)
    return IN_MPMATH[expr.func], expr.args, ()


def refusal(expr: Basic) -> CodeGenerationError:
    if expr.is_Symbol:
        return CodeGenerationError(f"cannot generate code: the symbol {expr.name!r} is not among the arguments")
    kind = next((kind for kind in (sympy.Integral, sympy.Sum) if isinstance(expr, kind)), type(expr))
    return CodeGenerationError(f"cannot generate code for a formula with {kind.__name__!r} in it")


def apply(operation: str, *operands: Node, detail: Any = None) -> Node:
    """The node for a function, with what is known of its range."""
    if operation == "log" and operands[0].value == 1:
        return operands[0].graph.number(0)
    if operation == "exp" and operands[0].value == 0:
        return operands[0].graph.number(1)
    return operands[0].graph.call(operation, *operands, detail=detail, within=_range(operation, operands, detail))


def largest(nodes: Iterable[Node]) -> Node:
    return reduce(partial(apply, "maximum"), nodes)


def _range(operation: str, operands: tuple[Node, ...], detail: Any) -> Range:
    x = operands[-1]
    if operation in ("exp", "expm1", "log", "log1p", "sqrt", "sinh", "tanh", "asinh", "atanh", "atan", "erf"):
        return _increasing(operation, x.low, -math.inf), _increasing(operation, x.high, math.inf)
    if operation in ("maximum", "minimum"):
        pick = max if operation == "maximum" else min
        return pick(operands[0].low, x.low), pick(operands[0].high, x.high)
    if operation in ("sin", "cos", "sign"):
        return -1.0, 1.0
    if operation == "polygammas" and detail > 0:
        return NONNEGATIVE if detail % 2 else (-math.inf, 0.0)
    if operation in ("abs", "cosh", "erfc", "erfcx", "acos", "acosh", "scaled_besselk"):
        return NONNEGATIVE
    if operation in ("power", "scaled_besseli", "uppergamma", "lowergamma") and operands[0].sign > 0:
        return NONNEGATIVE if operation == "power" or x.sign > 0 else ANY
    return ANY


def _increasing(name: str, x: float, unknown: float) -> float:
    try:
        return float(getattr(math, name)(x))
    except (ValueError, OverflowError):
        return 0.0 if name == "sqrt" else unknown
