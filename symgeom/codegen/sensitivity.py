"""A helper's values have double precision at best, so no further digits can mend a formula in which they cancel."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import sympy
from sympy import Basic, Expr, S
from sympy.functions.elementary.piecewise import ExprCondPair

from symgeom.algebra.precise import evaluator
from symgeom.algebra.quantity import Quantity
from symgeom.algebra.sampling import sample
from symgeom.codegen.functions import apply, largest
from symgeom.codegen.graph import Node

_TOLERANCE = Fraction(1, 2**30)  # beside the largest component
_NEGLIGIBLE = Fraction(1, 2**36)  # so that a result which is truly zero stays a number
_LEAST_DIVERGENCE = sympy.Rational(1, 2**20)  # integrands are rounded by up to 1e-15, whatever is left of them


def shaken(bindings: Mapping[Basic, Node]) -> dict[Basic, Node]:
    """The helpers' values, each moved by a few units in the last place, in no regular pattern."""
    items = [(expr, node) for expr, node in bindings.items() if node.operation == "item"]
    return {expr: node * (1 + Fraction(i * i * 633 % 1021 - 510, 2**59)) for i, (expr, node) in enumerate(items, 1)}


def unless_sensitive(values: Sequence[Node], others: Sequence[Node], nan: Node) -> tuple[Node, ...]:
    """The values, or NaN for them all where those from shaken inputs differ."""
    change = largest(apply("abs", value - other) for value, other in zip(values, others, strict=True))
    lost = largest(apply("abs", value) for value in values) * _TOLERANCE + _NEGLIGIBLE < change
    return tuple(nan.graph.where(lost, nan, value) for value in values)


def resolved(integrals: Sequence[Expr], divergence: Quantity) -> tuple[Expr, ...]:
    """The integrals of a divergence, or NaN where it is too small to have nine right digits.

    For equal points an integrand that vanishes is nothing but rounding, so its integral is set to 0.
    """
    equal = sympy.And(*(sympy.Eq(p, q) for p, q in divergence.pair))
    lost = sympy.Lt(sympy.Abs(divergence.components[()], evaluate=False), _LEAST_DIVERGENCE, evaluate=False)

    def for_equal_points(node: Expr) -> Expr:
        factor = node.parts[0].xreplace({q: p for p, q in divergence.pair})
        points = list(sample(divergence.region.extended(node.support), 3, free=factor.free_symbols))
        return S.Zero if points and all(abs(evaluator(point, 40)(factor)) < 1e-30 for point in points) else node

    def guarded(node: Expr) -> Expr:
        """SymPy's constructors would lift a Piecewise out of an integrand in a condition, and unbind its variable."""
        cases = ((for_equal_points(node), equal), (S.NaN, lost), (node, S.true))
        return sympy.Basic.__new__(sympy.Piecewise, *(sympy.Basic.__new__(ExprCondPair, *case) for case in cases))

    return tuple(map(guarded, integrals))
