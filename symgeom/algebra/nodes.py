"""Integrals and sums with no closed form, as SymPy nodes that differentiate and evaluate quickly."""

import math
from collections.abc import Mapping
from functools import lru_cache
from itertools import groupby
from typing import Any

import mpmath
import sympy
from sympy import Expr, S, Symbol
from sympy.core import evalf as sympy_evalf
from sympy.printing.precedence import PRECEDENCE

from symgeom.algebra.calculus import logarithm
from symgeom.algebra.domains import Domain, Integers, Interval, Points
from symgeom.algebra.integrals.leibniz import Flow

Support = Mapping[Symbol, Domain]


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

    def _eval_is_zero(self) -> None:
        return None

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
        if not self.is_number or (estimate := _estimate(self)) is None:
            return None
        return sympy.Float(estimate[0], precision=max(min(prec, estimate[1]), 2))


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

    def put(expr: Expr) -> Expr:
        return S(expr).xreplace({variable: S(value)})

    rest: dict[Symbol, Domain] = {
        other: Points(tuple(map(put, d.values))) if isinstance(d, Points) else type(d)(put(d.lower), put(d.upper))
        for other, d in support.items()
        if other != variable
    }
    return put(f), rest


@lru_cache(maxsize=4096)  # SymPy asks again and again, at rising precision
def _estimate(node: Node) -> tuple[float, int] | None:
    """The value and how many of its bits are right; None if it cannot be trusted."""
    from symgeom.algebra.integrals.planning import plan
    from symgeom.algebra.precise import evaluator, real_part
    from symgeom.numerics.batches import integrate_batch

    factor, density = node.parts
    weight, factors = (factor, []) if density is None else (density, [factor])
    try:
        integrand, parameters = plan(weight, factors, node.support, scipy_is_cheap=True)
    except NotImplementedError:
        return None
    constants = [real_part(evaluator({}, 20)(parameter)) for parameter in parameters]
    value, error = (float(part[-1]) for part in integrate_batch(integrand, constants, density is not None))
    if math.isnan(value):
        return None
    return value, math.floor(math.log2(abs(value) / error)) if 0 < abs(value) < math.inf and error else 53


def _evalf(node: Node, prec: int, options: dict[str, Any]) -> tuple[Any, None, int | None, None]:
    """Only an entry in SymPy's table can say that it has fewer bits than were asked for."""
    if "subs" in options:
        node = node.subs(options["subs"])
    if not isinstance(node, Node):
        return sympy_evalf.evalf(node, prec, options)
    if not node.is_number or (estimate := _estimate(node)) is None:
        raise NotImplementedError
    value, bits = estimate
    return (mpmath.libmp.from_float(value), None, min(prec, bits), None) if value else (None, None, None, None)


S.One.evalf()  # SymPy fills its table on first use
sympy_evalf.evalf_table.update({IntegralNode: _evalf, SumNode: _evalf})
