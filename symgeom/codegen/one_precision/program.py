"""A quantity as routines, and the data with which a target's driver runs them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from symgeom.algebra.quantity import Quantity
from symgeom.algebra.spectral import PolynomialRoot, SpectralSum
from symgeom.codegen.accuracy import ErrorAnalysis
from symgeom.codegen.complexes import is_complex
from symgeom.codegen.functions import largest
from symgeom.codegen.graph import OPERATORS, Node, reachable
from symgeom.codegen.lowering import Form, Lowered, lower
from symgeom.codegen.names import defaults_of
from symgeom.codegen.one_precision.remedies import Remedies, Remedy
from symgeom.codegen.one_precision.routines import Library, Routine, refusal
from symgeom.codegen.opaque import helpers


@dataclass(frozen=True)
class Program:
    """As in `symgeom.numerics.differentiable`."""

    quantity: Quantity
    arguments: Sequence[str]
    domain: Routine
    kernel: Routine
    gated: Routine
    remedies: Sequence[Remedy]
    is_lost: Routine | None
    layout: Sequence[int]

    @property
    def defaults(self) -> Mapping[str, float]:
        return defaults_of(self.quantity, self.arguments)

    @property
    def otherwise(self) -> float:
        return float(self.quantity.otherwise)


DOMAIN = "Whether the point is in the domain, whether the formula holds there, and whether two points are equal."


def program(quantity: Quantity, stem: str, arguments: Sequence[str], library: Library) -> Program:
    lowered = closed_form(quantity, library.target)
    form = lowered.careful
    domain = library.add(f"{stem}_domain", DOMAIN, arguments, domain_tests(lowered))
    ways = Remedies(library, lowered, stem, arguments)
    remedies = [*ways.near_pairs()]
    kernel, gated = _kernels(form, stem, arguments, library)
    if quantity.defaults:
        simpler = lower(quantity.at(quantity.defaults))
        values = [simpler.careful.values[simpler.layout[lowered.layout.index(i)]] for i, _ in enumerate(form.values)]
        summary, own = "The same where the defaults are put in.", arguments[: len(simpler.quantity.arguments)]
        remedies += ways.defaults(library.add(f"{stem}_simpler", summary, own, (), values))
    remedies += [*ways.singularities(gated), *ways.boundary(kernel, gated)]
    is_lost = None if form.accurate.operation == "true" else ways.loss(kernel)
    return Program(quantity, arguments, domain, kernel, gated, remedies, is_lost, lowered.layout)


def _kernels(form: Form, stem: str, arguments: Sequence[str], library: Library) -> tuple[Routine, Routine]:
    """One for values and one for derivatives. They part where gates would keep tests and values from sharing work."""
    summary = "Whether they are accurate, the size they lack to outweigh their error or 0, and the distinct components."
    graph, tests = form.accurate.graph, [_is_accurate(form), _least_size(form)]
    has_branches = any(node.operation == "where" for node in reachable(form.values))
    if not (library.differentiable and has_branches) or form.accurate is graph.true:
        kernel = library.add(f"{stem}_kernel", summary, arguments, tests, form.values)
        return kernel, kernel
    kernel = library.add(f"{stem}_kernel", summary, arguments, [*tests, *form.values])
    summary = "The same without the tests, and fit for derivatives."
    return kernel, library.add(f"{stem}_gated", summary, arguments, [graph.true, graph.number(0)], form.values)


def _is_accurate(form: Form) -> Node:
    """An infinity is within its own bound, though it may be rounding over an exact 0."""
    graph = form.accurate.graph
    analysis, inf = ErrorAnalysis(graph), graph.call("constant", detail="inf")
    cancelling = (value for value in form.values if analysis.accurate(value) is not graph.true)
    return graph.all([form.accurate, *(analysis.size(value) < inf for value in cancelling)])


class _TrustingZeros(ErrorAnalysis):
    """Floating point itself shows a singularity that plain arithmetic hits exactly, as 1 - x - y does on a boundary."""

    def _is_clear(self, x: Node, gap: Node) -> Node:
        clear = super()._is_clear(x, gap)
        is_plain = all(node.operation in OPERATORS for node in reachable([gap]))
        return clear | self.graph.call("eq", gap, 0) if is_plain else clear


def _least_size(form: Form) -> Node:
    """What the largest component must reach for a quarter of its digits to be sure; 0 if it does."""
    graph = form.accurate.graph
    analysis, inf = _TrustingZeros(graph), graph.call("constant", detail="inf")
    bounds = [analysis.bound(value) for value in form.values if analysis.accurate(value) is not graph.true]
    if not bounds:
        return graph.number(0)
    least = largest(bounds) * graph.call("power", graph.call("constant", detail="epsilon"), 0.75)
    is_short = (largest(map(analysis.size, form.values)) < least) & (least < inf)
    return graph.where(graph.all(map(analysis.regular, form.values)), graph.where(is_short, least, 0), inf)


def closed_form(quantity: Quantity, target: str) -> Lowered:
    """Quadrature, Newton's method, eigenvalues and complex values exist in NumPy alone."""
    if is_complex(quantity):
        raise refusal(target, "a complex value")
    for helper in helpers(quantity):
        if isinstance(helper.nodes[0], SpectralSum | PolynomialRoot):
            raise refusal(target, "an eigenvalue that has no closed form")
        raise refusal(target, "an implicit solution" if helper.bounds_domain else "an unevaluated 'Integral' or 'Sum'")
    return lower(quantity)


def domain_tests(lowered: Lowered) -> Sequence[Node]:
    equal = lowered.near.values[-1] if lowered.near else lowered.inside.graph.call("false")
    return lowered.inside, lowered.valid, equal
