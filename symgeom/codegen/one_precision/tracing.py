"""Numbers and an arithmetic that record in a graph what a function of `symgeom.numerics` does with them."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from symgeom.codegen.graph import Graph, Node
from symgeom.numerics.double import Double


def _binary(function: Callable[[Node, Node], Node], reflected: bool = False) -> Callable[["Traced", Any], "Traced"]:
    def method(self: "Traced", other: Any) -> "Traced":
        x, y = self.node, node_of(self.node.graph, other)
        return Traced(function(y, x) if reflected else function(x, y))

    return method


class Traced:
    def __init__(self, node: Node) -> None:
        self.node = node

    __add__ = __radd__ = _binary(operator.add)
    __mul__ = __rmul__ = _binary(operator.mul)
    __sub__, __rsub__ = _binary(operator.sub), _binary(operator.sub, True)
    __truediv__, __rtruediv__ = _binary(operator.truediv), _binary(operator.truediv, True)
    __lt__, __gt__ = _binary(operator.lt), _binary(operator.lt, True)
    __le__, __ge__ = _binary(operator.le), _binary(operator.le, True)
    __and__, __or__ = _binary(operator.and_), _binary(operator.or_)

    def __neg__(self) -> "Traced":
        return Traced(-self.node)

    def __pow__(self, exponent: float) -> Any:
        if not isinstance(exponent, int):
            return Traced(self.node.graph.call("power", self.node, exponent))
        return Traced(self.node**exponent) if exponent else 1.0


class Tracer:
    """Any name that it does not define is an operation of the graph."""

    shift, terms, rough_terms = Double.shift, Double.terms + 1, 0  # one more term, for the derivatives' sake
    ratio, half_log_tau, euler = Double.ratio, Double.half_log_tau, float(Double.euler)

    def __init__(self) -> None:
        self.graph = Graph()
        self.epsilon, self.inf, self.nan = (self.call("constant", detail=name) for name in ("epsilon", "inf", "nan"))

    def __getattr__(self, operation: str) -> Callable[..., Traced]:
        return partial(self.call, operation)

    def call(self, operation: str, *operands: Any, detail: Any = None) -> Traced:
        return Traced(self.graph.call(operation, *(node_of(self.graph, x) for x in operands), detail=detail))

    def arguments(self, count: int) -> list[Traced]:
        return [self.call("argument", detail=position) for position in range(count)]

    def polynomial(self, x: Traced, coefficients: Sequence[float]) -> Traced:
        return self.call("polynomial", x, detail=tuple(coefficients))

    def polygammas(self, x: Traced, orders: Sequence[int]) -> list[Traced]:
        return [self.call("polygammas", x, detail=order) for order in orders]

    def nodes(self, results: Any) -> list[Node]:
        return [node_of(self.graph, x) for x in (results if isinstance(results, Sequence) else [results])]


def node_of(graph: Graph, x: Any) -> Node:
    return x.node if isinstance(x, Traced) else graph.node(x)
