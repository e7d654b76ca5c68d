"""Other ways to a value where a kernel doubts its own: all sample something nearby, and weigh the samples."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from symgeom.codegen.accuracy import ErrorAnalysis
from symgeom.codegen.graph import Node, arguments_in, reachable, rewritten
from symgeom.codegen.lowering import Lowered
from symgeom.codegen.names import unused
from symgeom.codegen.one_precision.routines import ELEMENTARY, Library, Routine
from symgeom.codegen.one_precision.tracing import Tracer
from symgeom.numerics import verdicts
from symgeom.numerics.near_pairs import gauss_rule

_CHEBYSHEV_NODES = 16
_SECOND_LINE = 4.0  # the t of its middle
_LONGEST_REACH = 0.4  # of the step between close points, over its distance to the boundary


@dataclass(frozen=True)
class Remedy:
    """As in `symgeom.numerics.differentiable`."""

    sample: Routine
    verdict: Routine
    only_if_undefined: bool
    positions: Sequence[float]
    weights: Sequence[Sequence[float]]


class Remedies:
    """Each method gives the remedies of one kind that a formula can need."""

    def __init__(self, library: Library, lowered: Lowered, stem: str, arguments: Sequence[str]) -> None:
        self.library, self.lowered, self.stem = library, lowered, stem
        self.parameters = [*arguments, unused("t", arguments)]
        nodes = reachable(lowered.careful.values)
        self.poles = arguments_in(x for node in nodes for x in _vanishing(node))
        self.sides = [node.operands for node in reachable([lowered.inside]) if node.operation == "le"]
        self.sides = [pair for pair in self.sides if not any(x.detail == "inf" for x in pair)]
        operations = {node.operation for node in nodes}
        # Special functions take long to compile again, and seldom have a finite limit that floating point misses.
        has_logarithm = bool(operations & {"log", "log1p"}) and operations.issubset(ELEMENTARY)
        self.has_limits = has_logarithm and bool(self.sides) and bool(np.isfinite(lowered.anchors).all())

    def near_pairs(self) -> Iterator[Remedy]:
        near = self.lowered.near
        if near and near.accurate.operation != "false":  # whether its own terms cancel shows in the samples
            curvature, reach, _ = near.values
            summary = "Whether the points are close, and the second derivative at t along the segment between them."
            tests = [(reach <= _LONGEST_REACH) & ErrorAnalysis(curvature.graph).regular(curvature)]
            values = rewritten([curvature], _one_sided)
            sample = self.library.add(f"{self.stem}_near", summary, self.parameters, tests, values)
            yield self._remedy(sample, verdicts.taylor_verdict, False, *gauss_rule(verdicts.NEAR_NODES))

    def singularities(self, kernel: Routine) -> Iterator[Remedy]:
        """Interpolation from both sides, along a line in the arguments that can make a denominator vanish.

        If there are several, a second line must give the same: a/(a + b) has a limit along each, and yet has none.
        """
        if not self.poles:
            return
        m = Tracer()
        *point, t = m.arguments(len(self.parameters))
        radius = 1 / 4 if len(self.poles) == 1 else 1 / 8  # several move in opposite directions, which adds up
        is_second = t > _SECOND_LINE / 2
        for count, (position, node) in enumerate(sorted(self.poles.items())):
            x, step = point[position], m.where(is_second, (t - _SECOND_LINE) / (count + 1.0), t)
            gaps: list[Any] = [m.abs(x - end) for end in (node.low, node.high) if math.isfinite(end)] or [1.0]
            point[position] = x + step * ((-1) ** count * _generic(count) * radius) * reduce(m.minimum, gaps)
        summary = "The components at t along a short line through the point, which may be a removable singularity."
        sample = self._sample("around", summary, m.graph.true, m.nodes(kernel(m, *point)[2:]))
        nodes = np.polynomial.chebyshev.chebpts1(_CHEBYSHEV_NODES)
        series = np.linalg.inv(np.polynomial.chebyshev.chebvander(nodes, _CHEBYSHEV_NODES - 1))
        change = series[1] + series[2]  # a component may vanish to second order
        weights = np.array([value := np.polynomial.chebyshev.chebval(0.0, series), change, *series[-2:]])
        if len(self.poles) > 1:  # the gap between the two values counts as an error, with the last coefficient
            weights[-1] += value
            nodes, weights = (
                np.append(nodes, nodes + _SECOND_LINE),
                np.hstack([weights, np.outer([0, 0, 0, -1], value)]),
            )
        yield self._remedy(sample, verdicts.interpolation_verdict, False, nodes, weights)

    def boundary(self, kernel: Routine, gated: Routine) -> Iterator[Remedy]:
        """The limit of such as p log p, from the direction of each anchor."""
        if not self.has_limits:
            return
        graph = self.lowered.inside.graph
        touches = reduce(Node.__or__, (graph.call("eq", *pair) for pair in self.sides))
        test = self.library.add(
            f"{self.stem}_on_boundary", "Whether the point is on the boundary.", self.parameters[:-1], [touches]
        )
        m = Tracer()
        *point, t = m.arguments(len(self.parameters))
        distance, moved = m.abs(t) * m.epsilon, []
        for x, *anchors in zip(point, *self.lowered.anchors, strict=True):
            moved.append(_towards(m, x, m.where(t < 0, *anchors), m.where(m.eq(x, 0), distance**3, distance)))
        least, values = m.nodes(kernel(m, *moved))[1], m.nodes(gated(m, *moved))[2:]
        summary = "From the boundary, the components |t| roundings inside; the sign of t picks a direction."
        sample = self._sample("inwards", summary, (least <= 0) & test(m, *point)[0].node, values)
        positions = [side * 16.0**k for side in (32, -32) for k in range(3)]
        yield self._remedy(sample, verdicts.limit_verdict, True, positions, np.eye(len(positions)))

    def defaults(self, simpler: Routine) -> Iterator[Remedy]:
        """At the default values, terms drop out that may be undefined."""
        m, quantity = Tracer(), self.lowered.quantity
        point = dict(zip(quantity.arguments, m.arguments(len(quantity.arguments)), strict=True))
        usual = m.graph.all(m.eq(point.pop(x), float(value)).node for x, value in quantity.defaults.items())
        summary = "Whether the last arguments have their default values, and the components for those."
        sample = self._sample("by_default", summary, usual, m.nodes(simpler(m, *point.values())))
        yield self._remedy(sample, verdicts.given_verdict, True, [0.0], [[1.0]])

    def loss(self, kernel: Routine) -> Routine:
        """A value that cancels because it passes through zero is as good as its arguments, and is not lost."""
        m = Tracer()
        *point, least = m.arguments(len(self.parameters))
        anchors = enumerate(np.nan_to_num(self.lowered.anchors[0]).tolist())
        moved = [_towards(m, point[i], anchor, _generic(i) / 16) for i, anchor in anchors]
        size = reduce(m.maximum, map(m.abs, kernel(m, *moved)[2:]))
        summary = "Whether the components stay below this size nearby too, so that rounding has left little of them."
        parameters = [*self.parameters[:-1], unused("least", self.parameters[:-1])]
        return self.library.add(f"{self.stem}_is_lost", summary, parameters, m.nodes(size < least))

    def _sample(self, role: str, summary: str, usable: Node, values: Sequence[Node]) -> Routine:
        """It only moves the point and calls a kernel, so it needs no gates of its own."""
        return self.library.add(f"{self.stem}_{role}", summary, self.parameters, [usable, *values])

    def _remedy(self, sample: Routine, verdict: Any, only_if_undefined: bool, positions: Any, weights: Any) -> Remedy:
        tables = (np.array(table, float).tolist() for table in (positions, weights))
        return Remedy(sample, self.library.rule(verdict), only_if_undefined, *tables)


def _one_sided(node: Node, operands: list[Node]) -> Node | None:
    """With sign(0) = 1, as in the derivative of |x|. At equal points only the Hessian can tell."""
    return node.graph.where(operands[0] < 0, -1, 1) if node.operation == "sign" else None


def _generic(count: int) -> float:
    """Factors from 0.5 to 1 in no simple ratio, for a direction that leaves every special set."""
    return round(1 - count * 0.618034 % 1 / 2, 3)


def _towards(m: Tracer, x: Any, anchor: Any, fraction: Any) -> Any:
    """That fraction of the way, and of x itself unless it is 0."""
    step = anchor - x
    return x + m.where(m.eq(x, 0), step, m.maximum(m.minimum(step, m.abs(x)), -m.abs(x))) * fraction


def _vanishing(node: Node) -> Iterator[Node]:
    """What is elementary and can pass through zero, or through a pole of the gamma function."""
    return _zeros(node.operands[-1]) if node.operation in ("div", "signed_polygammas") else iter(())


def _zeros(factor: Node) -> Iterator[Node]:
    if factor.operation in ("mul", "neg", "sqrt"):
        for operand in dict.fromkeys(factor.operands):
            yield from _zeros(operand)
    elif factor.operation == "add" and factor.sign and 0 in (factor.low, factor.high):  # such as x² + y²
        first, second = ([*_zeros(operand)] for operand in factor.operands)
        yield from first + second if first and second else ()
    elif not factor.sign and all(x.operation in ELEMENTARY for x in reachable([factor])):
        yield factor
