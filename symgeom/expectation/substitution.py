"""Integrate over an interval: search for a change of variable after which the kernels apply."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import sympy
from sympy import Expr, Symbol

from symgeom.algebra.conditions import all_of
from symgeom.algebra.domains import Interval
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.expectation.charts import Chart, U
from symgeom.expectation.convergence import convergence
from symgeom.expectation.moments import Moments
from symgeom.expectation.outcome import UNKNOWN, Outcome, Undecided, total
from symgeom.expectation.terms import NotStandard, split, standard_term

Found = dict[Expr, Outcome]  # by integrand
Leaf = Callable[[Chart, Expr, list[Expr]], Iterator[tuple[Expr, Outcome]]]

_DEPTH = 4
_CHARTS = 70  # that one search may visit


def integrals(density: Expr, integrands: list[Expr], x: Symbol, interval: Interval, field: Field) -> list[Outcome]:
    """Of each integrand times the density. Elementary kernels are preferred, then few steps."""
    root = Chart.of([density, *integrands], x, interval, field.region)
    found: Found = {}
    visited: dict[int, Chart] = {}
    for leaf in (partial(_by_kernels, hypergeometric=False), partial(_by_kernels, hypergeometric=True), _conditions):
        if leaf is _conditions and len(found) < len(set(integrands)):
            _raise_doubts(visited, not found)
        search = _Search(density, field, leaf, visited)
        for depth in range(_DEPTH + 1):
            found |= search(root, [f for f in dict.fromkeys(integrands) if f not in found], depth)
    return [found.get(f, UNKNOWN) for f in integrands]


def _raise_doubts(visited: dict[int, Chart], stuck: bool) -> None:
    for chart in visited.values():
        if stuck and chart.doubts:
            raise Undecided(chart.doubts[0])


class _Search:
    def __init__(self, density: Expr, field: Field, leaf: Leaf, visited: dict[int, Chart]) -> None:
        self._density, self._field, self._leaf, self._visited = density, field, leaf, visited
        self._tried: dict[tuple[int, Expr], Outcome | None] = {}

    def __call__(self, chart: Chart, integrands: list[Expr], depth: int) -> Found:
        if not integrands or (id(chart) not in self._visited and len(self._visited) >= _CHARTS):
            return {}
        self._visited[id(chart)] = chart
        if new := [f for f in integrands if (id(chart), f) not in self._tried]:
            self._tried |= {(id(chart), f): None for f in new}
            self._tried |= {(id(chart), f): outcome for f, outcome in self._leaf(chart, self._density, new)}
        found = {f: outcome for f in integrands if (outcome := self._tried[id(chart), f])}
        for cover in chart.steps if depth and len(found) < len(integrands) else ():
            left = [f for f in integrands if f not in found]
            parts = []
            for child in cover:
                parts.append(self(child, left, depth - 1))
                left = list(parts[-1])
            found |= {
                f: parts[0][f] if len(parts) == 1 else total(self._field, (part[f] for part in parts)) for f in left
            }
        return found


def _branches(chart: Chart, density: Expr, integrands: list[Expr]) -> Iterator[tuple[Expr, list[Element]]]:
    """Each integrand that the chart suits, times the density, on each branch."""
    try:
        weights = [chart.pulled(density, branch) * chart.slope for branch in chart.branches]
        for f in integrands:
            if chart.period is None or _is_periodic(f * density, chart):
                yield f, [w * chart.pulled(f, branch) for w, branch in zip(weights, chart.branches, strict=True)]
    except ZeroDivisionError:
        return


def _is_periodic(expr: Expr, chart: Chart) -> bool:
    return chart.pulled(expr, chart.x) == chart.pulled(expr, chart.x + chart.period)


def _is_standard(chart: Chart, density: Expr) -> bool:
    try:
        summands, denominator = split(chart.pulled(density, chart.branches[0]) * chart.slope)
        for _, _, monomial in summands:
            standard_term(monomial, chart.field.one)
    except (NotStandard, ZeroDivisionError):
        return False
    return all(prime.atoms_with(U) == [U] for prime, _ in denominator)


def _by_kernels(
    chart: Chart, density: Expr, integrands: list[Expr], *, hypergeometric: bool
) -> Iterator[tuple[Expr, Outcome]]:
    first, chart = chart.forward == chart.x, chart.standard
    if not first and not _is_standard(chart, density):
        return
    moments = Moments(chart.field, chart.interval, hypergeometric=hypergeometric)
    for f, parts in _branches(chart, density, integrands):
        try:
            value, kernels = moments(chart.field.sum(parts))
            outcome = _converging(chart, parts)
        except (NotStandard, ZeroDivisionError):
            continue
        yield f, replace(outcome, value=value, routes=kernels)


def _conditions(chart: Chart, density: Expr, integrands: list[Expr]) -> Iterator[tuple[Expr, Outcome]]:
    chart = chart.standard
    for f, parts in _branches(chart, density, integrands if _is_standard(chart, density) else []):
        try:
            yield f, replace(_converging(chart, parts), substitutions=())
        except ZeroDivisionError:
            continue


def _converging(chart: Chart, parts: list[Element]) -> Outcome:
    distinct = dict.fromkeys(part for n, part in enumerate(parts) if part and (n == 0 or part != -parts[0]))
    conditions = all_of(chart.field, (convergence(part, chart.interval) for part in distinct))
    return Outcome(None, conditions, (), () if chart.forward == chart.x else (f"u = {sympy.sstr(chart.forward)}",))
