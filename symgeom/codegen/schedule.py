"""The order of a graph's operations, and which of their results get a variable."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from symgeom.codegen.graph import LEAVES, Node, reachable

_JOINT = ("polygammas", "signed_polygammas")  # one call gives all orders at an argument
_LONGEST = 6  # operations in one statement


@dataclass(frozen=True)
class Schedule:
    """Statements in order. Each assigns one node, or the orders of a polygamma; other nodes are written in place."""

    statements: Sequence[tuple[Node, ...]]
    variables: Mapping[Node, int]  # a number is used again once its value is dead, which keeps blocks in cache
    outputs: Sequence[Node]


def schedule(outputs: Sequence[Node]) -> Schedule:
    nodes = reachable(outputs)
    uses = Counter(operand for node in nodes for operand in node.operands) + Counter([*outputs, *outputs])
    inlined: dict[Node, int] = {}
    statements: dict[object, list[Node]] = {}
    for node in nodes:
        length = 1 + sum(inlined.get(operand, 0) for operand in node.operands)
        if node.operation in LEAVES:
            inlined[node] = 0
        elif node.operation in _JOINT:
            statements.setdefault((node.operation, node.operands), []).append(node)
        elif uses[node] == 1 and 2 * length <= _LONGEST:
            inlined[node] = length
        else:
            statements[node] = [node]
    ordered = [tuple(sorted(group, key=lambda node: (node.detail,))) for group in statements.values()]

    def reads(node: Node) -> Iterator[Node]:
        for operand in node.operands:
            yield from reads(operand) if operand in inlined else (operand,)

    last_read = {read: position for position, group in enumerate(ordered) for read in reads(group[0])}
    last_read |= dict.fromkeys(outputs, len(ordered))
    variables: dict[Node, int] = {}
    free: list[int] = []
    count = 0
    for position, group in enumerate(ordered):
        for read in dict.fromkeys(reads(group[0])):
            if last_read[read] == position:
                heapq.heappush(free, variables[read])
        for node in group:
            variables[node] = heapq.heappop(free) if free else count
            count = max(count, variables[node] + 1)
    return Schedule(ordered, variables, outputs)
