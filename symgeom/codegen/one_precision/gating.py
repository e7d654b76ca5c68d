"""Keeping the derivatives of a branch that is not taken out of the result.

A selection passes a zero back to the other branch, and zero times an infinite derivative is NaN. So whatever enters a
branch goes through a "gate", which lets a derivative pass only at the points where that branch is taken.
"""

from collections.abc import Sequence

from symgeom.codegen.graph import Node, reachable


def gated(values: Sequence[Node]) -> list[Node]:
    varying: set[Node] = set()
    for node in reachable(values):
        if node.operation == "argument" or varying.intersection(node.operands):
            varying.add(node)
    return list(map(_Branch(values, varying, None).copy, values))


class _Branch:
    """What is needed at all points where a condition holds. The conditions themselves have no derivatives."""

    def __init__(self, roots: Sequence[Node], varying: set[Node], entry: tuple["_Branch", Node] | None) -> None:
        self.varying, self.entry = varying, entry
        self.needed: set[Node] = set(entry[0].needed if entry else ())
        self.copies: dict[Node, Node] = {}
        stack = [*roots]
        while stack:
            if (node := stack.pop()) not in self.needed:
                self.needed.add(node)
                stack += () if node.operation == "where" else node.operands

    def copy(self, node: Node) -> Node:
        if node not in self.copies:
            self.copies[node] = self._copy(node) if node in self.varying else node
        return self.copies[node]

    def _copy(self, node: Node) -> Node:
        graph = node.graph
        is_tuple = node.operation == "routine" and len(node.detail.outputs) > 1  # type: ignore[attr-defined]
        if self.entry and (node.operation == "argument" or node in self.entry[0].needed):
            outer, condition = self.entry
            if not is_tuple:
                return graph.call("gate", condition, outer.copy(node))
        if node.operation != "where":
            return graph.call(node.operation, *map(self.copy, node.operands), detail=node.detail)
        condition, then, otherwise = node.operands
        branches = (self._within(condition, then), self._within(graph.call("not", condition), otherwise))
        return graph.call("where", condition, *branches)

    def _within(self, condition: Node, root: Node) -> Node:
        if root in self.needed or root.operation == "argument":
            return self.copy(root)
        return _Branch([root], self.varying, (self, condition)).copy(root)
