"""A divergence between close points, where its formula cancels, from its second derivatives, which do not.

With f(t) = D(p ‖ p + t (q - p)), both f(0) and f'(0) vanish, so D is the integral of (1 - t) f''(t) over [0, 1].
"""

import math
from collections.abc import Callable, Mapping

import sympy
from sympy import Basic, Expr, Rational, Symbol

from symgeom.algebra.calculus import derivative
from symgeom.algebra.kinks import KINKS, triggers
from symgeom.algebra.quantity import Quantity
from symgeom.algebra.sampling import approximate, sample
from symgeom.algebra.trees import UNEVALUATED
from symgeom.codegen.accuracy import ErrorAnalysis
from symgeom.codegen.functions import apply, largest
from symgeom.codegen.graph import Node, narrowed
from symgeom.codegen.polynomials import Term, polynomial
from symgeom.codegen.translation import Translator


def near_form(
    quantity: Quantity, translator: Callable[[Mapping[Basic, Node]], Translator], analysis: ErrorAnalysis
) -> tuple[Node, ...]:
    """Whether f''(t) is accurate, its value, the step over the distance on which f changes, and whether p = q.

    t is one more argument after the quantity's own. Where the method does not apply, it is never accurate.
    """
    graph, translate = analysis.graph, translator({})
    equal = are_equal(quantity, translate)
    divergence = quantity.components.get((), sympy.S.Zero)
    if not _is_smooth(divergence, quantity) or not _is_stationary(divergence, quantity):
        return graph.call("false"), graph.number(0), graph.number(0), equal
    t = graph.call("argument", detail=len(quantity.arguments), within=(0.0, 1.0))
    hessian = _hessian(divergence, [q for _, q in quantity.pair])
    steps, between, shifts, reaches = {}, {}, {}, []
    for first, second in quantity.pair:
        p, q = translate(first), translate(second)
        steps[second] = q - p
        offset = sympy.Dummy(f"offset{len(steps)}")
        shifts[second], between[offset] = first + offset, (q - p) * t
        between[second] = narrowed(p + between[offset], (min(p.low, q.low), max(p.high, q.high)))
        if between[second].sign:  # then a small step cannot cancel it
            analysis.trust(between[second])
        reaches += [analysis.size(q - p) / analysis.size(p - end) for end in (p.low, p.high) if math.isfinite(end)]
    # Where an exponential changes much, f'' has a layer at the start which all the nodes could miss. Three nodes
    # resolve a change of 0.2 in its exponent, and eight nodes one of 16.
    start = translator({q: translate(p) for p, q in quantity.pair})
    changes = [analysis.size(translate(u) - start(u)) for u in _exponents(divergence) if u.has(*shifts)]
    reaches += [apply("minimum", change * 0.25, change * 2**-6 + 0.125) for change in changes]
    at = translator(between)
    hessian = {key: entry.xreplace(_differences(entry, shifts)) for key, entry in hessian.items()}
    terms = [Term.of(steps[i]) * Term.of(steps[j]) * at.product(entry) for (i, j), entry in hessian.items()]
    curvature = polynomial(graph, terms)
    return analysis.accurate(curvature), curvature, largest(reaches or [graph.number(0)]), equal


def are_equal(quantity: Quantity, translate: Translator) -> Node:
    graph = translate.graph
    return graph.all(graph.call("eq", translate(p), translate(q)) for p, q in quantity.pair)


def _exponents(expr: Expr) -> list[Expr]:
    calls = expr.atoms(sympy.exp, sympy.sinh, sympy.cosh, sympy.tanh, sympy.erf, sympy.erfc)
    powers = {power.exp * sympy.log(power.base) for power in expr.atoms(sympy.Pow) if not power.exp.is_number}
    return [*sympy.ordered({call.args[0] for call in calls} | powers)]


def _hessian(divergence: Expr, symbols: list[Symbol]) -> dict[tuple[Symbol, Symbol], Expr]:
    """The coefficients of the quadratic form, each mixed one doubled."""
    gradient = [derivative(divergence, symbol) for symbol in symbols]
    return {
        (a, b): derivative(gradient[i], b) * (1 if a == b else 2) for i, a in enumerate(symbols) for b in symbols[i:]
    }


def _differences(expr: Expr, shifts: Mapping[Symbol, Expr]) -> dict[Expr, Expr]:
    """The sums such as q - p that get shorter with q as p + offset, and so come out exact."""
    linear = (add for add in expr.atoms(sympy.Add) if all(term.as_coeff_Mul()[1].is_Atom for term in add.args))
    shifted = {add: add.xreplace(shifts) for add in linear}
    return {add: new for add, new in shifted.items() if len(sympy.Add.make_args(new)) < len(add.args)}


def _is_smooth(divergence: Expr, quantity: Quantity) -> bool:
    """Whether no kink can lie strictly between the two points, and every function has a known derivative."""
    diagonal = {q: p for p, q in quantity.pair}
    if divergence.has(*UNEVALUATED, sympy.floor, sympy.ceiling):
        return False
    kinks = triggers(divergence.atoms(*KINKS, sympy.Rel))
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
