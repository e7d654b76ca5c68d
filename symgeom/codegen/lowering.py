"""A quantity as straight-line programs, which every target prints in its own way."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product

import sympy
from sympy import Basic, Expr, S
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import closure
from symgeom.algebra.domains import REALS, Inequality, Integers, Points, Region
from symgeom.algebra.quantity import Quantity
from symgeom.algebra.sampling import sample
from symgeom.codegen.accuracy import ErrorAnalysis
from symgeom.codegen.functions import EPSILON, apply
from symgeom.codegen.graph import ANY, NONNEGATIVE, Graph, Node, Range, reachable
from symgeom.codegen.near_pairs import are_equal, near_form
from symgeom.codegen.opaque import Helper, helpers
from symgeom.codegen.sensitivity import shaken, unless_sensitive
from symgeom.codegen.stabiliser import Stabiliser
from symgeom.codegen.translation import Translator
from symgeom.errors import CodeGenerationError

_EXPONENTIAL = ("exp", "expm1", "power", "sinh", "cosh", "ei", "erf", "erfc")


@dataclass(frozen=True)
class Form:
    """One way to compute the distinct components, and whether it is accurate at the point."""

    accurate: Node
    values: tuple[Node, ...]


@dataclass(frozen=True)
class Lowered:
    quantity: Quantity
    inside: Node  # whether the point is in the region or on its boundary
    valid: Node  # and meets the conditions too
    direct: Form  # the fewest operations
    careful: Form  # free of needless overflow and of known kinds of cancellation; `direct` itself if that is
    near: Form | None  # for a divergence between close points; see `near_form`
    layout: tuple[int, ...]  # for each position of the tensor in row-major order, its place among the values
    anchors: tuple[tuple[float, ...], ...]  # two generic points, from which limits are approached
    helpers: tuple[Helper, ...]  # an "opaque" node's detail is its position here


def lower(quantity: Quantity) -> Lowered:
    try:
        return _lower(quantity)
    except OverflowError:
        raise CodeGenerationError("cannot generate code: a number is beyond the range of floating point") from None
    except RecursionError:
        raise CodeGenerationError("cannot generate code: the formula is nested too deeply") from None


def _lower(quantity: Quantity) -> Lowered:
    graph = Graph()
    analysis = ErrorAnalysis(graph)
    region = _own_region(quantity)
    facts = known_ranges([*region.conditions(), *sympy.And.make_args(quantity.conditions)])
    bindings: dict[Basic, Node] = {
        symbol: graph.call("argument", detail=position, within=facts.get(symbol, ANY))
        for position, symbol in enumerate(quantity.arguments)
    }
    bindings[EPSILON] = graph.call("constant", detail="epsilon", within=NONNEGATIVE)
    needed = tuple(helpers(quantity))
    in_cases = all(value.is_Piecewise for value in quantity.components.values())  # the chosen one may need no root
    equal = are_equal(quantity, Translator(graph, bindings, facts, False)) if quantity.pair else None
    for position, helper in enumerate(needed):
        translate = Translator(graph, bindings, facts, False)
        inputs = [*map(translate, helper.arguments)]
        if equal and in_cases and helper.bounds_domain:  # no root is needed there, and the search may be long
            inputs[0] = graph.where(equal, translate(S.Infinity), inputs[0])
        call = graph.call("opaque", *inputs, detail=position)
        bindings |= {node: graph.call("item", call, detail=item) for item, node in enumerate(helper.nodes)}

    def translator(changes: Mapping[Basic, Node], rescale: bool = False) -> Translator:
        return Translator(graph, {**bindings, **changes}, facts, rescale)

    def form(translate: Translator, build: Callable[[Expr], Node]) -> Form:
        values = tuple(build(expr) * sign for expr, sign in distinct)
        accurate = graph.all(map(analysis.accurate, values))
        if needed and accurate is not graph.true:
            again = translator(shaken(bindings), translate.rescale)
            values = unless_sensitive(values, [again(expr) * sign for expr, sign in distinct], translate(S.NaN))
        if needed and equal:  # a helper has too few digits to give an exact 0
            return Form(accurate | equal, tuple(graph.where(equal, 0, value) for value in values))
        return Form(accurate, values)

    entries = {index: (quantity.components[key], sign) for index, sign, key in quantity.entries()}
    everywhere = [entries.get(index, (S.Zero, 1)) for index in product(*map(range, quantity.shape))]
    distinct = {entry: place for place, entry in enumerate(dict.fromkeys(everywhere or [(S.Zero, 1)]))}
    translate = translator({})
    exist = [translate(h.nodes[0]) <= translate(S.Infinity) for h in needed if h.bounds_domain and not in_cases]
    inside = graph.all([_is_inside(region, quantity, translate), *exist])
    direct = form(translate, translate)
    rescale = any(node.operation in _EXPONENTIAL for node in reachable(direct.values))
    again = translator({}, rescale)
    cancels = direct.accurate is not graph.true and not needed
    careful = form(again, Stabiliser(quantity.arguments, region, again, analysis) if cancels else again)
    near = None
    if quantity.pair and not needed:
        accurate, *values = near_form(replace(quantity, region=region), translator, analysis)
        near = Form(accurate, tuple(values))
    return Lowered(
        quantity,
        inside,
        inside & translate(quantity.conditions),
        direct,
        direct if careful == direct else careful,
        near,
        tuple(distinct[entry] for entry in everywhere),
        _anchors(region, quantity),
        needed,
    )


def _own_region(quantity: Quantity) -> Region:
    """The region of the arguments alone, with a domain for each."""
    others = sympy.Tuple(*quantity.region.domains, *quantity.region.where).free_symbols - set(quantity.arguments)
    region = quantity.region.without(others)
    domains = {symbol: region.domains.get(symbol, REALS) for symbol in quantity.arguments}
    return Region(domains, region.where)


def known_ranges(conditions: list[Boolean]) -> dict[Expr, Range]:
    """The range that each inequality leaves to its side with symbols, and to the difference of its sides."""
    facts: dict[Expr, Range] = {}
    for relation in conditions:
        if isinstance(relation, Inequality):
            gap = relation.gts - relation.lts
            constant, rest = gap.as_independent(*gap.free_symbols, as_Add=True)
            for expr, least in ((gap, 0.0), (rest, -float(constant))):
                for key, (low, high) in ((expr, (least, math.inf)), (-expr, (-math.inf, -least))):
                    known = facts.get(key, ANY)
                    facts[key] = (max(low, known[0]), min(high, known[1]))
    return facts


def _is_inside(region: Region, quantity: Quantity, translate: Translator) -> Node:
    """The boundary counts as inside, since results there are limits. NaN is outside every domain."""
    graph, checks = translate.graph, []
    for symbol in quantity.arguments:
        domain, x = region.domains[symbol], translate(symbol)
        if isinstance(domain, Points):
            checks.append(reduce(Node.__or__, (graph.call("eq", x, translate(value)) for value in domain.values)))
            continue
        if domain.lower != -S.Infinity:
            checks.append(translate(domain.lower) <= x)
        if domain.upper != S.Infinity or domain.lower == -S.Infinity:
            checks.append(x <= translate(domain.upper))
        if isinstance(domain, Integers):
            checks.append(graph.call("eq", x, apply("floor", x)))
    return graph.all([*checks, *(translate(_as_gaps(closure(c.to_nnf(False)))) for c in region.where)])


def _as_gaps(condition: Boolean) -> Boolean:
    """Two exponentials that overflow would pass for equal, while their difference is NaN."""
    races = (part for part in condition.atoms(sympy.Ge, sympy.Le) if all(side.has(sympy.exp) for side in part.args))
    return condition.xreplace({part: sympy.Ge(part.gts - part.lts, 0, evaluate=False) for part in races})


def _anchors(region: Region, quantity: Quantity) -> tuple[tuple[float, ...], ...]:
    inequalities = quantity.conditions.replace(sympy.Eq, lambda *_: S.false)
    points = [*sample(region.extended(where=[inequalities]), 2)] if inequalities != S.false else []
    points += sample(region, 2 - len(points))
    anchors = [tuple(float(f"{float(point[symbol]):.6g}") for symbol in quantity.arguments) for point in points]
    return (*anchors, *[(math.nan,) * len(quantity.arguments)] * (2 - len(anchors)))
