"""Integrals and sums with no closed form, as SymPy nodes that differentiate and evaluate quickly."""

from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import TYPE_CHECKING, Any

import mpmath
import sympy
from sympy import Expr, S, Symbol
from sympy.core import evalf as sympy_evalf
from sympy.printing.precedence import PRECEDENCE

from symgeom.algebra.calculus import logarithm
from symgeom.algebra.domains import Domain, Integers, Interval, Points, substituted
from symgeom.algebra.integrals.leibniz import Flow

if TYPE_CHECKING:
    from symgeom.algebra.integrals.values import Value

Support = Mapping[Symbol, Domain]

_SPARE_BITS = 16
_SHORT = "a node fell short"  # a note among the options of one call of evalf


def expectation_node(f: Expr, density: Expr, support: Support) -> Expr:
    """∫ f·density, where the density is known to have mass 1 on the support."""
    if any(isinstance(domain, Points) for domain in support.values()):
        return integral_node(f * density, support)
    return _nest(Weighted(S(f), S(density)), support)


def integral_node(f: Expr, support: Support) -> Expr:
    """∫ f. A variable with listed values is summed out on the spot."""
    for variable, domain in support.items():
        if isinstance(domain, Points):
            return sympy.Add(*(integral_node(*_fixed(S(f), support, variable, value)) for value in domain.values))
    if isinstance(f, Node) and support:  # its density has mass 1 in its own variables alone
        return _nest(f.product, {**support, **f.support})
    return _nest(S(f), support)


class Weighted(Expr):
    """The product of a factor and a density, with the two kept apart."""

    is_commutative = True
    precedence = PRECEDENCE["Mul"]

    def __new__(cls, factor: Expr, density: Expr) -> Expr:
        return S.Zero if factor == 0 else Expr.__new__(cls, factor, density)

    def doit(self, **hints: Any) -> Expr:
        return sympy.Mul(*self.args)

    def _sympystr(self, printer: Any) -> Any:
        product = self.doit()
        return printer._print(sympy.Mul(*self.args, evaluate=False) if product.is_Add else product)

    _latex = _pretty = _pythoncode = _numpycode = _mpmathcode = _sympystr


class Node(Expr):
    """What integrals and sums share. Over both kinds of variable, one is nested directly in the other."""

    def __new__(cls, function: Expr, *limits: Any) -> Expr:
        # SymPy's own constructor would move the pieces of a Piecewise density outside its factor.
        if function is S.Zero or function is S.NaN:
            return function
        node = Expr.__new__(cls, function, *(sympy.Tuple(*limit) for limit in limits))
        node.is_commutative = True
        return node

    @property
    def free_symbols(self) -> set[Symbol]:
        """SymPy's own would build the integrand anew, which takes seconds with a long Piecewise in it."""
        free = self.function.free_symbols
        for variable, *ends in self.limits:
            free = (free - {variable}).union(*(end.free_symbols for end in ends))
        return free

    @property
    def support(self) -> dict[Symbol, Domain]:
        """Outermost first."""
        kind = Integers if isinstance(self, sympy.Sum) else Interval
        own = {variable: kind(lower, upper) for variable, lower, upper in reversed(self.limits)}
        return own | (self.function.support if isinstance(self.function, Node) else {})

    @property
    def parts(self) -> tuple[Expr, Expr | None]:
        """The factor, and the density if there is one."""
        if isinstance(self.function, Node):
            return self.function.parts
        return self.function.args if isinstance(self.function, Weighted) else (self.function, None)

    @property
    def product(self) -> Expr:
        factor, density = self.parts
        return factor if density is None else factor * density

    def doit(self, **hints: Any) -> Expr:
        """Itself: a closed form has been sought already, and SymPy's own search may never end."""
        return self

    _eval_expand_basic = _eval_factor = _eval_simplify = doit

    def _xreplace(self, rule: Mapping[Expr, Expr]) -> tuple[Expr, bool]:
        """Its own variables can only be renamed: a normaliser stays what it is under a change of variable."""
        own = {limit[0] for limit in self.limits}
        renamed = {old: new for old, new in rule.items() if old in own and isinstance(new, Symbol)}
        return super()._xreplace({old: new for old, new in rule.items() if own.isdisjoint(old.free_symbols)} | renamed)

    def _eval_is_zero(self) -> None:
        return None

    _eval_is_algebraic = _eval_is_zero  # SymPy calls it for the sign of any number that evaluates to about 0

    def _eval_derivative(self, symbol: Symbol) -> Expr | None:
        (factor, density), support = self.parts, self.support
        if symbol in support:
            return S.Zero
        for follow_jumps in (False, True):
            flow = Flow(self.product, support, symbol, follow_jumps)
            if (jumps := flow.jumps()) is not None:
                break
        else:
            return None
        if density is None:
            smooth = integral_node(flow.rate(factor) + factor * flow.divergence, support)
        else:
            dilution = flow.rate(logarithm(density)) + flow.divergence
            smooth = expectation_node(flow.rate(factor) + factor * dilution, density, support)
        return sympy.Add(smooth, *(integral_node(*_fixed(term, support, x, root)) for term, x, root in jumps))

    def _eval_evalf(self, prec: int) -> Expr | None:
        value = _value(self, prec)
        return value and Expr._from_mpmath(value.number, max(min(prec, value.bits), 2))

    def values(self, point: Mapping[Symbol, Expr]) -> Iterator["Value"]:
        """At this point, ever more precisely: first in floats, and then at a far higher cost."""
        from symgeom.algebra.integrals.values import Key, values

        return values(Key(*self.parts, tuple(self.support.items()), tuple(point.items())))


class IntegralNode(Node, sympy.Integral):
    pass


class SumNode(Node, sympy.Sum):
    pass


def _nest(function: Expr, support: Support) -> Expr:
    for kind, run in groupby(reversed(list(support.items())), key=lambda item: type(item[1])):
        limits = [(variable, domain.lower, domain.upper) for variable, domain in run]
        function = (SumNode if kind is Integers else IntegralNode)(function, *limits)
    return function


def _fixed(f: Expr, support: Support, variable: Symbol, value: Expr) -> tuple[Expr, Support]:
    """The integrand and the support of the other variables, with this one put in."""
    there = {variable: S(value)}
    return S(f).xreplace(there), {other: substituted(d, there) for other, d in support.items() if other != variable}


def _value(node: Node, prec: int) -> "Value | None":
    """With as many of these bits as can be had. SymPy asks for some spare ones, which floats need not deliver."""
    best = None
    for best in node.values({}) if node.is_number else ():
        if best.bits >= prec - (_SPARE_BITS if prec <= 53 + _SPARE_BITS else 0):
            break
    return best


def _evalf(node: Node, prec: int, options: dict[str, Any]) -> Any:
    """Only an entry in SymPy's table can say that it has fewer bits than were asked for."""
    if "subs" in options:
        node = node.subs(options["subs"])
    if not isinstance(node, Node):
        return sympy_evalf.evalf(node, prec, options)
    if (value := _value(node, prec)) is None:
        raise NotImplementedError
    if value.bits < prec - _SPARE_BITS:
        options[_SHORT] = True
    return (value.number._mpf_, None, min(prec, value.bits), None) if value.number else (None, None, None, None)


def _heeding_accuracy(evaluate: Callable[..., Any]) -> Callable[..., Any]:
    """SymPy takes it that a base has the bits it asked for. Once a node has fallen short, that must be checked."""

    def power(expr: Expr, prec: int, options: dict[str, Any]) -> Any:
        result = evaluate(expr, prec, options)
        if not (options.get(_SHORT) and isinstance(result, tuple) and result[0] and expr.base.has(Node)):
            return result
        bits = sympy_evalf.complex_accuracy(sympy_evalf.evalf(expr.base, prec, options))
        if bits < 8 and expr.exp.is_negative:
            return mpmath.libmp.fnan, None, prec, None
        return result[0], result[1], min(result[2], bits), result[3]

    return power


S.One.evalf()  # SymPy fills its table on first use
sympy_evalf.evalf_table.update(
    {IntegralNode: _evalf, SumNode: _evalf, sympy.Pow: _heeding_accuracy(sympy_evalf.evalf_table[sympy.Pow])}
)
