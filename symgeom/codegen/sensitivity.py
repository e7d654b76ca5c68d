"""A helper's values have double precision at best, so no further digits can mend a formula in which they cancel."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import reduce

from sympy import Basic

from symgeom.codegen.functions import apply
from symgeom.codegen.graph import Node

_TOLERANCE = Fraction(1, 2**30)  # beside the largest component
_NEGLIGIBLE = Fraction(1, 2**36)  # so that a result which is truly zero stays a number


def shaken(bindings: Mapping[Basic, Node]) -> dict[Basic, Node]:
    """The helpers' values, each moved by a few units in the last place, in no regular pattern."""
    items = [(expr, node) for expr, node in bindings.items() if node.operation == "item"]
    return {expr: node * (1 + Fraction(i * i * 633 % 1021 - 510, 2**59)) for i, (expr, node) in enumerate(items, 1)}


def unless_sensitive(values: Sequence[Node], others: Sequence[Node], nan: Node) -> tuple[Node, ...]:
    """The values, or NaN for them all where those from shaken inputs differ."""

    def largest(nodes: Sequence[Node]) -> Node:
        return reduce(lambda a, b: apply("maximum", a, b), (apply("abs", node) for node in nodes))

    change = largest([value - other for value, other in zip(values, others, strict=True)])
    lost = largest(values) * _TOLERANCE + _NEGLIGIBLE < change
    return tuple(nan.graph.where(lost, nan, value) for value in values)
