"""Plain questions about SymPy trees."""

from collections.abc import Iterable, Iterator
from itertools import islice

import sympy
from sympy import Basic, S

UNEVALUATED = (sympy.Integral, sympy.Sum)
NOT_FINITE = (S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity)


def has_more_nodes(expr: Basic, nodes: int) -> bool:
    """Quick even where the tree is vast."""
    return next(islice(sympy.preorder_traversal(expr), nodes, None), None) is not None


def subtrees(expressions: Iterable[Basic], closed: tuple[type, ...] = ()) -> Iterator[Basic]:
    """Each once, where SymPy visits shared parts again and again; in preorder, and not inside a `closed` class."""
    seen: set[Basic] = set()
    stack = [*expressions][::-1]
    while stack:
        if (node := stack.pop()) not in seen:
            seen.add(node)
            yield node
            stack += () if isinstance(node, closed) else node.args[::-1]


def is_rational_operation(expr: Basic) -> bool:
    """A sum, a product or a whole power."""
    return bool(expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer))
