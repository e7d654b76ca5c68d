"""Straight-line arithmetic as a graph in which equal operations are one node."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Union

Operand = Union["Node", int, float, Fraction]
Range = tuple[float, float]

ANY: Range = (-math.inf, math.inf)
NONNEGATIVE: Range = (0.0, math.inf)

LEAVES = ("argument", "number", "constant", "true", "false")
CONDITIONS = ("lt", "le", "eq", "ne", "and", "or", "not", "true", "false")
OPERATORS = {"add", "sub", "mul", "div", "neg", *CONDITIONS, *LEAVES}  # all that is no function
SELECTING = ("neg", "abs", "maximum", "minimum", "where")  # they give one of their operands, but for its sign


@dataclass(eq=False, slots=True, repr=False)
class Node:
    """One operation. `low` and `high` bound its value wherever the formula is valid."""

    graph: "Graph"
    serial: int  # above those of its operands
    operation: str
    operands: tuple["Node", ...]
    detail: Hashable  # an argument's position, a number's value, a polygamma's order, a function's name
    low: float
    high: float
    value: Fraction | None = None  # of a number

    @property
    def sign(self) -> int:
        """1 if it is never negative, -1 if it is never positive, else 0."""
        return 1 if self.low >= 0 else -1 if self.high <= 0 else 0

    def __neg__(self) -> "Node":
        if self.value is not None:
            return self.graph.number(-self.value)
        if self.operation == "neg":
            return self.operands[0]
        return self.graph.call("neg", self, within=(-self.high, -self.low))

    def __add__(self, operand: Operand) -> "Node":
        other = self.graph.node(operand)
        if self.value is not None and other.value is not None:
            return self.graph.number(self.value + other.value)
        for a, b in ((self, other), (other, self)):
            if b.value == 0:
                return a
        for a, b in ((self, other), (other, self)):
            if b.operation == "neg" or (b.value or 0) < 0:
                return self.graph.call("sub", a, -b, within=(a.low + b.low, a.high + b.high))
        return self.graph.call("add", *_ordered(other, self), within=(self.low + other.low, self.high + other.high))

    def __sub__(self, operand: Operand) -> "Node":
        return self + -self.graph.node(operand)

    def __mul__(self, operand: Operand) -> "Node":
        other = self.graph.node(operand)
        if self.value is not None and other.value is not None:
            return self.graph.number(self.value * other.value)
        for a, b in ((self, other), (other, self)):
            if b.value is not None and b.value in (-1, 0, 1):
                return a if b.value == 1 else -a if b.value else b
            if b.operation == "neg":
                return a * b.operands[0] * -1 if a.value is None else -a * b.operands[0]
        low, high = _product((self.low, self.high), (other.low, other.high))
        return self.graph.call("mul", *_ordered(self, other), within=(max(low, 0) if self is other else low, high))

    def __truediv__(self, operand: Operand) -> "Node":
        other = self.graph.node(operand)
        if other.value:
            return self * (1 / other.value)
        if other.operation == "neg":
            return -self / -other
        if self.operation == "neg":
            return -(-self / other)
        ends = [1 / end if end else other.sign * math.inf for end in (other.high, other.low)]
        within = _product((self.low, self.high), (ends[0], ends[1])) if other.sign else ANY
        return self.graph.call("div", self, other, within=within)

    def __rtruediv__(self, operand: Operand) -> "Node":
        return self.graph.node(operand) / self

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, exponent: int) -> "Node":
        """By squaring, for an exponent other than 0."""
        if exponent < 0:
            return (1 / self) ** -exponent
        if exponent == 1:
            return self
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def __le__(self, operand: Operand) -> "Node":
        return self.graph.call("le", self, operand)

    def __lt__(self, operand: Operand) -> "Node":
        return self.graph.call("lt", self, operand)

    def __and__(self, other: "Node") -> "Node":
        if self.graph.true in (self, other) or self is other:
            return other if self is self.graph.true else self
        return self.graph.call("and", *_ordered(self, other))

    def __or__(self, other: "Node") -> "Node":
        return self.graph.true if self.graph.true in (self, other) else self.graph.call("or", *_ordered(self, other))


class Graph:
    def __init__(self) -> None:
        self._nodes: dict[Hashable, Node] = {}
        self.true = self.call("true")

    def call(self, operation: str, *operands: Operand, detail: Hashable = None, within: Range = ANY) -> Node:
        nodes = tuple(map(self.node, operands))
        key = (operation, nodes, detail)
        if key not in self._nodes:
            self._nodes[key] = Node(self, len(self._nodes), operation, nodes, detail, *ANY)
        return narrowed(self._nodes[key], within)

    def number(self, value: int | float | Fraction) -> Node:
        if (key := (value, 1) if type(value) is int else Fraction(value).as_integer_ratio()) not in self._nodes:
            exact = Fraction(*key)
            self._nodes[key] = Node(self, len(self._nodes), "number", (), exact, float(exact), float(exact), exact)
        return self._nodes[key]

    def node(self, operand: Operand) -> Node:
        return operand if isinstance(operand, Node) else self.number(operand)

    def where(self, condition: Node, then: Operand, otherwise: Operand) -> Node:
        a, b = self.node(then), self.node(otherwise)
        if condition is self.true or a is b:
            return a
        return self.call("where", condition, a, b, within=(min(a.low, b.low), max(a.high, b.high)))

    def sum(self, terms: Iterable[Node]) -> Node:
        return _balanced(Node.__add__, [*terms] or [self.number(0)])

    def all(self, conditions: Iterable[Node]) -> Node:
        return _balanced(Node.__and__, [*dict.fromkeys(conditions)] or [self.true])


def reachable(outputs: Iterable[Node]) -> list[Node]:
    """Depth first, operands before their users, so that values are short-lived."""
    done: dict[Node, None] = {}
    stack = [(node, False) for node in reversed([*outputs])]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            done[node] = None
        elif node not in done:
            stack.append((node, True))
            stack += [(operand, False) for operand in reversed(node.operands)]
    return list(done)


def arguments_in(outputs: Iterable[Node]) -> dict[Any, Node]:
    """Those that are read, by position."""
    return {node.detail: node for node in reachable(outputs) if node.operation == "argument"}


def rewritten(outputs: Sequence[Node], rule: Callable[[Node, list[Node]], Node | None]) -> list[Node]:
    """The rule gets each node with its new operands, and gives another node for it or None."""
    new: dict[Node, Node] = {}
    for node in reachable(outputs):
        operands = [new[operand] for operand in node.operands]
        changed = rule(node, operands)
        new[node] = changed or (node.graph.call(node.operation, *operands, detail=node.detail) if operands else node)
    return [new[node] for node in outputs]


def narrowed(node: Node, within: Range) -> Node:
    if node.value is None:
        node.low, node.high = max(node.low, within[0]), min(node.high, within[1])
    return node


def is_double(value: Fraction) -> bool:
    return Fraction(float(value)) == value


def _ordered(a: Node, b: Node) -> tuple[Node, Node]:
    return (a, b) if (a.value is None, a.serial) < (b.value is None, b.serial) else (b, a)


def _product(a: Range, b: Range) -> Range:
    corners = [x * y if x and y else 0.0 for x in a for y in b]
    return min(corners), max(corners)


def _balanced(combine: Callable[[Node, Node], Node], nodes: Sequence[Node]) -> Node:
    """A shallow tree, which rounds less than a chain and keeps recursion short."""
    half = (len(nodes) + 1) // 2
    return nodes[0] if len(nodes) == 1 else combine(_balanced(combine, nodes[:half]), _balanced(combine, nodes[half:]))
