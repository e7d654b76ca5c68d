"""Functions that numeric libraries lack: those that reduce to others, and derivatives in parameters.

SymPy can write those derivatives, but not evaluate them.
"""

from collections.abc import Callable, Iterable
from functools import partial
from math import prod
from typing import Any, ClassVar

import mpmath
import sympy
from sympy import Dummy, Expr, Tuple

_HIGHEST_DEGREE = 40  # of a hypergeometric polynomial that is written out
_MOST_TERMS = 10**6

IN_BASIC_FUNCTIONS: dict[type, Callable[..., Expr]] = {
    sympy.sec: lambda x: 1 / sympy.cos(x),
    sympy.csc: lambda x: 1 / sympy.sin(x),
    sympy.cot: lambda x: sympy.cos(x) / sympy.sin(x),
    sympy.sech: lambda x: 1 / sympy.cosh(x),
    sympy.csch: lambda x: 1 / sympy.sinh(x),
    sympy.coth: lambda x: 1 / sympy.tanh(x),
    sympy.asec: lambda x: sympy.acos(1 / x),
    sympy.acsc: lambda x: sympy.asin(1 / x),
    sympy.acot: lambda x: sympy.atan(1 / x),
    sympy.asech: lambda x: sympy.acosh(1 / x),
    sympy.acsch: lambda x: sympy.asinh(1 / x),
    sympy.acoth: lambda x: sympy.atanh(1 / x),
    sympy.sinc: lambda x: sympy.Piecewise((1, sympy.Eq(x, 0)), (sympy.sin(x) / x, True)),
    sympy.harmonic: lambda n, s=1: (
        sympy.digamma(n + 1) + sympy.EulerGamma if s == 1 else sympy.zeta(s) - sympy.zeta(s, n + 1)
    ),
}
# The arguments and powers of the gamma functions that make up each of these.
IN_GAMMAS: dict[type, Callable[..., list[tuple[Any, int]]]] = {
    sympy.factorial: lambda n: [(n + 1, 1)],
    sympy.binomial: lambda n, k: [(n + 1, 1), (k + 1, -1), (n - k + 1, -1)],
    sympy.beta: lambda a, b: [(a, 1), (b, 1), (a + b, -1)],
    sympy.RisingFactorial: lambda a, n: [(a + n, 1), (a, -1)],
    sympy.FallingFactorial: lambda a, n: [(a + 1, 1), (a - n + 1, -1)],
}


def real_where(node: sympy.Basic) -> list[Expr]:
    """What may not be negative if this call is to be real."""
    if isinstance(node, sympy.log | sympy.acosh):
        return [node.args[0] - int(isinstance(node, sympy.acosh))]
    if isinstance(node, sympy.asin | sympy.acos | sympy.atanh | sympy.erfinv):
        return [1 - node.args[0], 1 + node.args[0]]
    if isinstance(node, sympy.LambertW):
        return [node.args[0] + 1 / sympy.E, -node.args[0]][: len(node.args)]
    return []


class OrderDerivative(sympy.Function):
    """f_derivative(n, a, z) is the n-th derivative of f(a, z) in a."""

    nargs = 3
    function: ClassVar[type[sympy.Function]]
    numeric: ClassVar[Callable[..., Any]]

    def fdiff(self, argindex: int = 1) -> Expr:
        from symgeom.algebra.calculus import derivative

        n, a, z = self.args
        if argindex == 2:
            return self.func(n + 1, a, z)
        order, argument = Dummy(), Dummy()
        rate = derivative(self.function(order, argument), argument)
        for _ in range(n):
            rate = derivative(rate, order)
        return rate.xreplace({order: a, argument: z})

    def _eval_mpmath(self) -> tuple[Callable[..., Any], tuple[Expr, ...]]:
        return lambda n, a, z: mpmath.diff(lambda order: type(self).numeric(order, z), a, int(n)), self.args

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        n, a, z = self.args
        return _derivative_latex(printer, lambda order: self.function(order, z, evaluate=False), [a], [n], exp)


class zeta_derivative(OrderDerivative):
    function, numeric = sympy.zeta, mpmath.zeta

    def _eval_mpmath(self) -> tuple[Callable[..., Any], tuple[Expr, ...]]:
        return lambda n, s, a: mpmath.zeta(s, a, int(n)), self.args

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        n, s, a = self.args
        marks = "'" * int(n) if n < 4 else f"^{{({n})}}"
        call = rf"\zeta{marks}({', '.join(map(printer._print, [s] if a == 1 else [s, a]))})"
        return f"{call}^{{{exp}}}" if exp else call


class besseli_derivative(OrderDerivative):
    function, numeric = sympy.besseli, mpmath.besseli


class besselk_derivative(OrderDerivative):
    function, numeric = sympy.besselk, mpmath.besselk


class uppergamma_derivative(OrderDerivative):
    function, numeric = sympy.uppergamma, mpmath.gammainc


class polylog_derivative(OrderDerivative):
    function, numeric = sympy.polylog, mpmath.polylog


ORDER_DERIVATIVES = {derived.function: derived for derived in OrderDerivative.__subclasses__()}


class hyper(sympy.hyper):
    """A series that an upper parameter -n ends. SymPy's would cancel -n against a lower one, and go on for ever."""

    def __new__(cls, upper: Iterable[Expr], lower: Iterable[Expr], z: Expr, **options: Any) -> Expr:
        call = super().__new__(cls, Tuple(*upper), Tuple(*lower), z, evaluate=False)
        degree = min((-a for a in call.ap if a.is_Integer and a <= 0), default=sympy.oo)
        if degree > _HIGHEST_DEGREE:
            return call
        terms = [sympy.S.One]
        for k in range(degree):
            terms.append(terms[-1] * prod(a + k for a in call.ap) / prod(b + k for b in call.bq) * z / (k + 1))
        return sympy.Add(*terms)

    def _eval_mpmath(self) -> tuple[Callable[..., Any], tuple[Expr, ...]]:
        """Padded, as mpmath transforms a long 2F1 in ways that hold only for the endless series."""
        upper, lower, z = self.args
        summed = partial(mpmath.hyper, eliminate=False, force_series=True, maxterms=_MOST_TERMS)
        return summed, (Tuple(*upper, 1, 1, 1), Tuple(*lower, 1, 1, 1), z)


class hyper_derivative(sympy.Function):
    """hyper_derivative(upper, lower, z, orders): pFq(upper; lower; z), differentiated so often in each parameter."""

    nargs = 4
    is_commutative = True  # which its tuples would leave open, so that no sum with it would count as real

    def _eval_evalf(self, prec: int) -> Expr | None:
        upper, lower, z, orders = self.args
        if self.free_symbols:
            return None
        with mpmath.workprec(prec):
            *values, argument = (value._to_mpmath(prec) for value in (*upper, *lower, z))
            value = mpmath.diff(
                lambda *c: mpmath.hyper(c[: len(upper)], c[len(upper) :], argument), values, list(map(int, orders))
            )
        return Expr._from_mpmath(value, prec)

    def _eval_derivative(self, symbol: sympy.Symbol) -> Expr:
        from symgeom.algebra.calculus import derivative

        return derivative(self, symbol)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        upper, lower, z, orders = self.args
        cut = len(upper)
        return _derivative_latex(printer, lambda *c: sympy.hyper(c[:cut], c[cut:], z), [*upper, *lower], orders, exp)

    @classmethod
    def of(cls, call: Expr, position: int) -> Expr:
        """One more derivative of a `hyper` or a `hyper_derivative`, in the parameter at this position."""
        upper, lower, z, *rest = call.args
        orders = list(rest[0]) if rest else [0] * (len(upper) + len(lower))
        orders[position] += 1
        return cls(Tuple(*upper), Tuple(*lower), z, Tuple(*orders))


def _derivative_latex(printer: Any, call: Callable[..., Expr], values: list[Expr], orders: Any, exp: str | None) -> str:
    names = [
        v if v.is_Symbol or not n else sympy.Symbol(f"nu_{i + 1}" if sum(map(bool, orders)) > 1 else "nu")
        for i, (v, n) in enumerate(zip(values, orders, strict=True))
    ]
    marks = "".join(
        rf"\partial_{{{printer._print(name)}}}" + f"^{{{n}}}" * bool(n > 1)
        for name, n in zip(names, orders, strict=True)
        if n
    )
    at = ", ".join(
        f"{printer._print(name)} = {printer._print(v)}" for name, v in zip(names, values, strict=True) if name != v
    )
    text = rf"\bigl[{marks} {printer._print(call(*names))}\bigr]" + f"_{{{at}}}" * bool(at)
    return f"{text}^{{{exp}}}" if exp else text
