"""A walk over expressions that share most of their parts, which SymPy's `atoms` and `has` visit again and again."""

from collections.abc import Iterable, Iterator

from sympy import Basic


def subtrees(expressions: Iterable[Basic], closed: tuple[type, ...] = ()) -> Iterator[Basic]:
    """Each once, in preorder, but for what is inside a node of a `closed` class."""
    seen: set[Basic] = set()
    stack = [*expressions][::-1]
    while stack:
        if (node := stack.pop()) not in seen:
            seen.add(node)
            yield node
            stack += () if isinstance(node, closed) else node.args[::-1]
