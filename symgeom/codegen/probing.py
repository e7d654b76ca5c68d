"""How many digits a node loses at seeded points over sixteen decades, by its own error bound."""

import math
import operator
from typing import Any

import numpy as np

from symgeom.codegen.accuracy import ErrorAnalysis
from symgeom.codegen.graph import Node, reachable
from symgeom.numerics.double import Double

_POINTS = 96
_SPARE_DIGITS = 4.5  # of a double, which may be lost without harm
_OPERATORS = {name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "lt", "le", "eq", "ne")}
_OPERATORS |= {"div": np.divide, "and": np.logical_and, "or": np.logical_or, "not": np.logical_not}


class Probe:
    def __init__(self, analysis: ErrorAnalysis) -> None:
        self.analysis, self.arithmetic = analysis, Double()
        self._values: dict[Node, Any] = {}

    @np.errstate(all="ignore")
    def loss(self, x: Node) -> float:
        """The mean number of digits lost beyond the spare ones; 0 if it takes mpmath to tell."""
        bound = self.analysis.bound(x)
        nodes = [node for node in reachable([x, bound]) if node not in self._values]
        if any(node.operation == "mpmath" for node in nodes):
            return 0.0
        for node in nodes:
            self._values[node] = self._value(node, [self._values[operand] for operand in node.operands])
        digits = np.log10(self._values[bound] / abs(self._values[x]))
        return float(np.mean(np.nan_to_num(np.clip(digits, _SPARE_DIGITS, 16) - _SPARE_DIGITS, nan=12)))

    def _value(self, node: Node, operands: list[Any]) -> Any:
        detail: Any = node.detail
        match node.operation:
            case "argument":
                return _spread(node.low, node.high, np.random.default_rng(detail))
            case "number":
                return np.float64(detail)
            case "constant":
                return getattr(self.arithmetic, detail)
            case "true" | "false":
                return node.operation == "true"
            case "polygammas" | "signed_polygammas":
                return getattr(self.arithmetic, node.operation)(*operands, (detail,))[0]
        return (_OPERATORS.get(node.operation) or getattr(self.arithmetic, node.operation))(*operands)


def _spread(low: float, high: float, generator: np.random.Generator) -> Any:
    distance = 10 ** generator.uniform(-8, 8, _POINTS)
    if math.isfinite(low):
        return low + (distance if math.isinf(high) else (high - low) * distance / (1 + distance))
    return high - distance if math.isfinite(high) else distance * generator.choice([-1, 1], _POINTS)
