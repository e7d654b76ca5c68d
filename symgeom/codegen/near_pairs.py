"""A divergence between close points, where its formula cancels, from its second derivatives, which do not.

With f(t) = D(p ‖ p + t (q - p)), both f(0) and f'(0) vanish, so D is the integral of (1 - t) f''(t) over [0, 1].
"""

import math
from collections.abc import Callable, Mapping

import numpy as np
import sympy
from sympy import Basic, Expr, Rational, Symbol

from symgeom.algebra.calculus import derivative
from symgeom.algebra.quantity import Quantity
from symgeom.algebra.sampling import approximate, sample
from symgeom.codegen.accuracy import ErrorAnalysis
from symgeom.codegen.graph import Node, narrowed
from symgeom.codegen.polynomials import Term, polynomial
from symgeom.codegen.translation import Translator

_REACH = 0.05  # of a step, relative to the distance to the boundary; three Gauss points are then good to 1e-11


def near_form(
    quantity: Quantity, translator: Callable[[Mapping[Basic, Node]], Translator], analysis: ErrorAnalysis
) -> tuple[Node, Node]:
    """Whether the points are close enough, and the divergence if so."""
    graph, translate = analysis.graph, translator({})
    equal = graph.all(graph.call("eq", translate(p), translate(q)) for p, q in quantity.pair)
    divergence = quantity.components.get((), sympy.S.Zero)
    if not _is_smooth(divergence, quantity) or not _is_stationary(divergence, quantity):
        return equal, graph.number(0)
    steps = {q: translate(q) - translate(p) for p, q in quantity.pair}
    hessian = _hessian(divergence, list(steps))
    curvatures, weights = [], []
    for t, weight in _gauss_points():
        between = {q: translate(p) + steps[q] * t for p, q in quantity.pair}
        for p, q in quantity.pair:
            narrowed(between[q], (min(translate(p).low, translate(q).low), max(translate(p).high, translate(q).high)))
            if between[q].sign:  # and the step is a small part of it
                analysis.trust(between[q])
        at = translator(between)
        terms = [Term.of(steps[i]) * Term.of(steps[j]) * at.product(entry) for (i, j), entry in hessian.items()]
        curvatures.append(polynomial(graph, terms))
        weights.append(weight)
    value = graph.sum(curvature * weight for curvature, weight in zip(curvatures, weights, strict=True))
    first, middle, last = curvatures
    checks = [
        analysis.accurate(middle),
        analysis.size(last - first) <= analysis.size(middle) * (2 * _REACH),
        analysis.size(last + first - middle * 2) <= analysis.size(middle) * (2 * _REACH**2),
    ]
    for p, q in quantity.pair:
        for end in (translate(p).low, translate(p).high):
            if math.isfinite(end):
                checks.append(analysis.size(steps[q]) <= analysis.size(translate(p) - end) * _REACH)
    return equal | graph.all(checks), graph.where(equal, 0, value)


def _hessian(divergence: Expr, symbols: list[Symbol]) -> dict[tuple[Symbol, Symbol], Expr]:
    """The coefficients of the quadratic form, each mixed one doubled."""
    gradient = [derivative(divergence, symbol) for symbol in symbols]
    return {
        (a, b): derivative(gradient[i], b) * (1 if a == b else 2) for i, a in enumerate(symbols) for b in symbols[i:]
    }


def _gauss_points() -> list[tuple[float, float]]:
    """Three nodes in [0, 1] and their weights for the measure (1 - t) dt."""
    root = math.sqrt(2) / 7  # of 35 t³ - 45 t² + 15 t - 1, by the cosine formula
    nodes = sorted(
        3 / 7 + 2 * root * math.cos((math.acos(1 / (5 * math.sqrt(2))) + math.tau * k) / 3) for k in range(3)
    )
    weights = np.linalg.solve(np.vander(nodes, increasing=True).T, [1 / 2, 1 / 6, 1 / 12])
    return [(round(node, 15), round(weight, 15)) for node, weight in zip(nodes, weights.tolist(), strict=True)]


def _is_smooth(divergence: Expr, quantity: Quantity) -> bool:
    """Whether no kink can lie strictly between the two points, and every function has a known derivative."""
    diagonal = {q: p for p, q in quantity.pair}
    if divergence.has(sympy.Integral, sympy.Sum, sympy.floor, sympy.ceiling):
        return False
    kinks = [call.args[0] for call in divergence.atoms(sympy.Abs, sympy.sign, sympy.Heaviside)]
    kinks += [relation.lhs - relation.rhs for relation in divergence.atoms(sympy.Rel)]
    kinks += [call.args[0] - other for call in divergence.atoms(sympy.Max, sympy.Min) for other in call.args[1:]]
    return all(kink.xreplace(diagonal) == 0 for kink in kinks if kink.has(*diagonal))


def _is_stationary(divergence: Expr, quantity: Quantity) -> bool:
    """Whether it is of second order on either side of a generic point, as it is unless the support moves."""
    point = next(sample(quantity.region, 1, free=quantity.arguments), None)
    if point is None:
        return False
    for side in (1, -1):
        moved = {q: point[p] + Rational(side * (i + 2), 10**20) for i, (p, q) in enumerate(quantity.pair)}
        value = approximate(divergence, {**point, **moved}, 60)
        if not (value.is_comparable and abs(value) < 1e-30):
            return False
    return True
