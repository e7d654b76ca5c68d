"""The rewrites against cancellation that take too many operations for the direct form."""

from collections.abc import Sequence
from functools import cache

from sympy import Expr, Symbol

from symgeom.algebra.domains import Interval, Region
from symgeom.algebra.field import Field
from symgeom.codegen.accuracy import ErrorAnalysis
from symgeom.codegen.graph import Node
from symgeom.codegen.probing import Probe
from symgeom.codegen.remainders import Rearrangement
from symgeom.codegen.series import removable_singularities
from symgeom.codegen.solving import Solve
from symgeom.codegen.translation import Translator


class Stabiliser:
    """Gives the node for an expression, with remainders of polygamma functions and series at its singularities."""

    def __init__(
        self, arguments: Sequence[Symbol], region: Region, translate: Translator, analysis: ErrorAnalysis
    ) -> None:
        self.translate, self.field, probe = translate, Field(region), Probe(analysis)
        continuous = [x for x in arguments if isinstance(region.domains[x], Interval)]
        self.ranges = {x: (translate(x).low, translate(x).high) for x in continuous}
        self._entry = cache(self)
        self.rearrangement = Rearrangement(lambda x: translate(x).sign > 0, lambda x: probe.loss(translate(x)))

    def __call__(self, expr: Expr) -> Node:
        if isinstance(expr, Solve):
            return expr.node(self._entry)
        translate, graph = self.translate, self.translate.graph
        found = [*removable_singularities(expr, self.field, self.ranges)]
        # The formula itself is kept off each centre: a NaN in a branch that is not taken would spoil gradients.
        moved: dict[Symbol, Node] = {}
        for series in found:
            x, centre = translate(series.symbol), translate(series.centre)
            beside = centre + (1 if centre.high < x.high else -1) / 64
            moved[series.symbol] = graph.where(graph.call("eq", x, centre), beside, moved.get(series.symbol, x))
        node = (translate.having(moved) if moved else translate)(self.rearrangement.of(expr))
        for series in found:
            node = graph.where(translate(series.converged), translate(series.value), node)
        return node
