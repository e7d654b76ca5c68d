"""Special functions as plain arithmetic on the graph, for a compiler that vectorises straight-line code."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from operator import mul
from typing import Any, cast

from symgeom.codegen.graph import Node, rewritten
from symgeom.numerics.double import Double
from symgeom.numerics.polygamma import shifted_polygammas

_BESSEL_SEAM = 20  # from the power series to the expansion at infinity
_BESSEL_TERMS = (36, 26)


class _Tracing(Double):
    def log(self, x: Node) -> Node:  # type: ignore[override]
        return x.graph.call("log", x)


def written_out(outputs: Sequence[Node]) -> list[Node]:
    """Without polygamma functions, which then need positive arguments, and without Bessel's I of orders 0 to 3."""
    return rewritten(outputs, _in_arithmetic)


def _in_arithmetic(node: Node, operands: list[Any]) -> Any:
    if node.operation.endswith("polygammas"):  # several orders share their work, as equal nodes are one
        return shifted_polygammas(_Tracing(), operands[0], [cast(int, node.detail)])[0]
    if node.operation == "scaled_besseli" and operands[0].value in range(4):
        return _scaled_besseli(int(operands[0].value), operands[1])
    return None


def _scaled_besseli(order: int, x: Node) -> Node:
    """By DLMF 10.25.2 and 10.40.1."""
    graph, size = x.graph, x.graph.call("abs", x)
    near = accumulate((Fraction(1, 4 * k * (k + order)) for k in range(1, _BESSEL_TERMS[0])), mul, initial=Fraction(1))
    ratios = (Fraction((2 * k - 1) ** 2 - 4 * order**2, 8 * k) for k in range(1, _BESSEL_TERMS[1]))
    inverse = 1 / size
    small = _polynomial([*near], x * x) * graph.call("exp", -size) * math.prod(x / (2 * k) for k in range(1, order + 1))
    large = _polynomial([*accumulate(ratios, mul, initial=Fraction(1))], inverse) * graph.call(
        "sqrt", inverse / math.tau
    )
    return graph.where(size < _BESSEL_SEAM, small, graph.where(x < 0, large * (-1) ** order, large))


def _polynomial(coefficients: Sequence[Fraction], x: Node) -> Node:
    """Even and odd powers apart, which halves the chain of dependent operations."""
    even = odd = x.graph.number(0)
    for first, second in zip(coefficients[-2::-2], coefficients[::-2], strict=True):
        even, odd = even * (x * x) + float(first), odd * (x * x) + float(second)
    return even + odd * x
