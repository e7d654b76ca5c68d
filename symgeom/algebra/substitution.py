"""Putting values into an expression, with NaN for each singular call: SymPy would take 0 times one for 0."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

import sympy
from sympy import Basic, Expr, S
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanFunction

from symgeom.algebra.functions import OrderDerivative, hyper, hyper_derivative
from symgeom.algebra.trees import NOT_FINITE

_CALLS = (sympy.Function, sympy.Min, sympy.Max)
_PLAIN = (sympy.Add, sympy.Mul, sympy.Pow, sympy.Tuple, Relational, BooleanFunction, *_CALLS)


def _is_gamma_pole(z: Expr) -> bool:
    return bool(z.is_Number and z.is_finite and z <= 0 and (z % 1).is_zero)


def _is_at(z: Expr, place: int) -> bool:
    return bool(z.is_Number and (z - place).is_zero)


def _at_most(z: Expr, bound: int) -> bool:
    return bool(z.is_number and (z - bound).is_nonpositive)


def series_has_pole(upper: Sequence[Expr], lower: Sequence[Expr], z: Expr, *orders: Expr) -> bool:
    """Whether a hypergeometric series divides by 0 before it ends, or diverges at its branch point."""
    end = max(filter(_is_gamma_pole, upper), default=S.NegativeInfinity)
    at_one = end.is_infinite and len(upper) == len(lower) + 1 and _is_at(z, 1)
    return any(_is_gamma_pole(b) and b > end for b in lower) or bool(at_one and _at_most(sum(lower) - sum(upper), 0))


# Where SymPy leaves an infinite call as it is, or gives it a finite value.
_POLES: dict[type, Callable[..., bool]] = {
    sympy.lowergamma: lambda a, z: _is_gamma_pole(a) or (_is_at(z, 0) and _at_most(a, 0)),
    sympy.uppergamma: lambda a, z: _is_at(z, 0) and _at_most(a, 0),
    sympy.expint: lambda n, z: _is_at(z, 0) and _at_most(n, 1),
    sympy.polylog: lambda s, z: _is_at(z, 1) and _at_most(s, 1),
    sympy.lerchphi: lambda z, s, a: _is_gamma_pole(a) or (_is_at(z, 1) and _at_most(s, 1)),
    sympy.zeta: lambda s, a=S.One: _is_at(s, 1) or (_is_gamma_pole(a) and not _at_most(s, 0)),
    sympy.beta: lambda a, b: _is_gamma_pole(a) or _is_gamma_pole(b),
    **dict.fromkeys([sympy.besselk, sympy.bessely], lambda order, z: _is_at(z, 0)),
    **dict.fromkeys([sympy.hyper, hyper, hyper_derivative], series_has_pole),
}


def composed(expr: Basic, inner: Mapping[Expr, Expr]) -> Expr:
    """`xreplace`, with NaN where only a limit can tell. A piece that is not chosen is not evaluated."""

    @cache
    def put(node: Basic) -> Basic:
        if node in inner or not node.args:
            return inner.get(node, node)
        try:
            if isinstance(node, sympy.Piecewise):
                return _chosen(node.args, put)
            if not isinstance(node, _PLAIN):
                return _with_bound_symbols(node, inner)
            args = tuple(map(put, node.args))
            return node if args == node.args else _rebuilt(node, args)
        except (TypeError, ValueError, ZeroDivisionError):  # SymPy's and mpmath's answers to a pole
            return S.NaN

    return put(expr)


def _chosen(pieces: Iterable[Basic], put: Callable[[Basic], Basic]) -> Expr:
    kept = []
    for value, condition in pieces:
        if (case := put(condition)) is S.NaN:
            return S.NaN
        if case is not sympy.false:
            kept.append((put(value), case))
        if case is sympy.true:
            break
    return sympy.Piecewise(*kept) if kept else S.NaN


def _with_bound_symbols(node: Basic, inner: Mapping[Expr, Expr]) -> Basic:
    calls = {call: composed(call, inner) for call in node.atoms(sympy.polylog)}
    rates = {rate: rate.subs(inner) for rate in node.atoms(sympy.Derivative) if inner.keys() & set(rate.variables)}
    return node.xreplace({**calls, **rates, **inner})


def _rebuilt(node: Basic, args: tuple[Basic, ...]) -> Basic:
    is_call = isinstance(node, _CALLS) or (node.is_Pow and not node.exp.is_number)
    if S.NaN in args or (is_call and any(part.has(S.ComplexInfinity) for part in args)) or _is_pole(node, args):
        return S.NaN
    if isinstance(node, sympy.polylog) and args[1].free_symbols:  # SymPy would test z = 1 by simplifying
        return sympy.polylog(*args, evaluate=False)
    if type(node) is sympy.hyper and any(map(_is_gamma_pole, args[0])):
        # If the end and a pole arrive together, the value depends on the way there.
        is_open = any(map(_is_gamma_pole, args[1])) and series_has_pole(node.ap, *args[1:])
        return S.NaN if is_open else hyper(*args)
    if node.is_Mul and any(part.is_Pow and part.base == 0 for part in args) and any(map(_may_be_a_pole, args)):
        return S.NaN
    found = node.func(*args)
    is_unknown = isinstance(node, sympy.Function) and found.func is node.func and not {*args}.isdisjoint(NOT_FINITE)
    return S.NaN if is_unknown else found


def _may_be_a_pole(part: Basic) -> bool:
    """As Γ(-a, 0) is, for the same a that make 0^a vanish."""
    return any(call.args[-1] == 0 and call.free_symbols for call in part.atoms(*_POLES))


def _is_pole(node: Basic, args: tuple[Basic, ...]) -> bool:
    kind, args = (node.function, args[1:]) if isinstance(node, OrderDerivative) else (type(node), args)
    return kind in _POLES and _POLES[kind](*args)
