"""Where to cut the range of a variable, so that an integrand is smooth inside each piece."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations

import sympy
from sympy import Basic, Expr, Symbol
from sympy.functions.elementary.piecewise import ExprCondPair

from symgeom.algebra.domains import Domain, Interval, extent
from symgeom.algebra.inversion import preimages
from symgeom.algebra.kinks import singular, triggers

_WRAPPERS = (sympy.log, sympy.Abs, ExprCondPair)


def moving_parts(roots: Iterable[Basic], variables: Iterable[Symbol]) -> list[Basic]:
    """The distinct subexpressions that hold a variable, each after those that it is made of."""
    moving: dict[Basic, bool] = dict.fromkeys(variables, True)

    def visit(node: Basic) -> bool:
        if node not in moving:
            if hasattr(node, "bound_symbols"):
                moving[node] = any(map(moving.get, node.free_symbols))
            else:
                moving[node] = any([visit(argument) for argument in node.args])  # noqa: C419, as all must be visited
        return moving[node]

    for root in roots:
        visit(root)
    return [node for node, moves in moving.items() if moves]


def vanishing_factors(exprs: Iterable[Expr]) -> Iterator[Expr]:
    """Sums, symbols and calls, one of which is zero wherever one of these expressions is."""
    for expr in exprs:
        if expr.is_Mul:
            yield from vanishing_factors(expr.args)
        elif expr.is_Pow or isinstance(expr, sympy.Abs):
            yield from vanishing_factors(expr.args[:1])
        elif isinstance(expr, sympy.Piecewise):
            yield from vanishing_factors(value for value, _ in expr.args)
        elif not (expr.is_Number or _keeps_its_sign(expr)):
            yield expr


def is_affine(expr: Expr, variable: Symbol) -> bool:
    moving = [argument for argument in expr.args if argument.has_free(variable)]
    if expr.is_Add or (expr.is_Mul and len(moving) == 1):
        return all(is_affine(argument, variable) for argument in moving)
    return not moving


def cuts(weight: Expr, factors: Sequence[Expr], support: Mapping[Symbol, Domain]) -> dict[Symbol, list[Expr]]:
    """Candidates for each variable, in terms of the earlier ones; one may be complex or out of range.

    Besides kinks and singularities, these are the locations that the weight mentions: cutting there finds a distant
    mode, and makes the distance to it exact.
    """
    variables = list(support)
    nodes = moving_parts([weight, *factors], variables)
    kinks = list(vanishing_factors(triggers(nodes)))
    poles = list(vanishing_factors(singular(nodes)))
    own = moving_parts([weight], variables)
    squared = {node.base for node in own if node.is_Pow}
    found = {}
    for variable, domain in reversed(list(support.items())):
        earlier = variables[: variables.index(variable)]
        later = variables[len(earlier) + 1 :]
        sums = [node for node in own if node.is_Add and (node in squared or is_affine(node, variable))]
        smooth = [u for u in dict.fromkeys(poles + sums) if isinstance(domain, Interval) and _is_simple(u, variable)]
        sharp = _zeros(kinks, variable, later)
        found[variable] = list(dict.fromkeys(sharp + _zeros(smooth, variable, later)))
        if len(variables) == 1 and isinstance(domain, Interval):
            centres = [u for u in _centres(nodes, variable) if u not in sums]
            found[variable] += [*_zeros(centres, variable, later), sympy.S.Zero] if centres else []
        if earlier:  # the inner integral has a kink where a cut crosses a bound or another cut
            bounds = extent(domain)
            ends = [end for end in dict.fromkeys(map(sympy.S, (*bounds, *sharp))) if not end.is_infinite]
            inside = moving_parts(ends, earlier)
            kinks += vanishing_factors(
                [*triggers(inside), *singular(inside), *(a - b for a, b in combinations(ends, 2))]
            )
    return found


def unsolved_kinks(exprs: Sequence[Expr], variable: Symbol) -> list[Expr]:
    """The switches whose zeros have no formula, as where two densities cross."""
    kinks = dict.fromkeys(vanishing_factors(triggers(moving_parts(exprs, [variable]))))
    return [u for u in kinks if u.has_free(variable) and not (_is_simple(u, variable) and roots(u, variable))]


def components(weight: Expr, variables: Sequence[Symbol]) -> list[Expr]:
    """If the weight is a mixture, or holds one under a root, the weight with each component alone in its place."""

    def mixtures(expr: Expr) -> Iterator[Expr]:
        if expr.is_Add:
            yield expr
        elif expr.is_Mul or isinstance(expr, sympy.Piecewise | ExprCondPair):
            yield from (total for part in expr.args for total in mixtures(part))
        elif expr.is_Pow and expr.exp.is_Rational and expr.exp > 0:
            yield from mixtures(expr.base)

    found = []
    for total in mixtures(weight):
        terms = [term for term in total.args if any(map(_is_exponential, moving_parts([term], variables)))]
        found += [weight.xreplace({total: term}) for term in terms if len(terms) > 1]
    return found


def bumps(weight: Expr, factors: Sequence[Expr], variables: Sequence[Symbol]) -> list[Expr]:
    """Products in the factors that may have a narrow peak of their own, as a second density in a divergence has."""
    familiar = set(moving_parts([weight], variables))
    nodes = moving_parts(factors, variables)
    terms = [*factors, *(part for node in nodes if node.is_Add or isinstance(node, _WRAPPERS) for part in node.args)]
    terms += [node.base for node in nodes if node.is_Pow]
    foreign = {node for node in nodes if node not in familiar and _is_exponential(node)}
    return [term for term in dict.fromkeys(terms) if foreign.intersection(sympy.Mul.make_args(term))]


def has_mixture(exprs: Sequence[Expr], variables: Sequence[Symbol]) -> bool:
    """Whether some sum has a term that may be a narrow peak, which the other terms would hide."""
    sums = [node for node in moving_parts(exprs, variables) if node.is_Add]
    return any(map(_is_exponential, moving_parts(sums, variables)))


def _centres(nodes: Iterable[Basic], variable: Symbol) -> list[Expr]:
    """The u of each 1 + c u² under a logarithm or a power, which is nearly singular at u = 0 if c is large."""
    terms = (term for total in singular(nodes) if total.is_Add for term in total.args)
    powers = (part for term in terms for part in sympy.Mul.make_args(term) if part.is_Pow and part.exp == 2)
    return [u for u in dict.fromkeys(p.base for p in powers) if u.is_Add and is_affine(u, variable)]


def _is_exponential(node: Basic) -> bool:
    return isinstance(node, sympy.exp) or (node.is_Pow and not (node.exp.is_Rational and abs(node.exp) <= 8))


def _zeros(exprs: Iterable[Expr], variable: Symbol, later: Sequence[Symbol]) -> list[Expr]:
    solvable = (u for u in dict.fromkeys(exprs) if u.has_free(variable) and not (later and u.has_free(*later)))
    return [root for u in solvable for root in roots(u, variable)]


@lru_cache(maxsize=1024)  # every check of one density asks for the same
def roots(expr: Expr, variable: Symbol) -> list[Expr]:
    """Candidates for the real zeros; of a periodic expression, those of five periods."""
    found = [root for root in preimages(expr, variable, sympy.S.Zero) if not root.has(sympy.I)]
    waves = [call.args[0] for call in expr.atoms(sympy.sin, sympy.cos) if is_affine(call.args[0], variable)]
    if not (waves and waves[0].has_free(variable)):
        return found
    period = 2 * sympy.pi / (waves[0].xreplace({variable: 1}) - waves[0].xreplace({variable: 0}))
    return [root + turns * period for root in found for turns in range(-2, 3)]


def _is_simple(expr: Expr, variable: Symbol) -> bool:
    """Whether solving for the variable is quick: it occurs once, or in a polynomial."""
    moving = [argument for argument in expr.args if argument.has_free(variable)]
    return _is_simple(moving[0], variable) if len(moving) == 1 else not moving or bool(expr.is_polynomial(variable))


def _keeps_its_sign(expr: Expr) -> bool:
    """By its form alone, since symbols carry no assumptions."""
    if expr.is_Add or expr.is_Mul:
        return all(map(_keeps_its_sign, expr.args))
    if expr.is_Pow:
        return bool(expr.exp.is_even) or not expr.exp.is_Rational or _keeps_its_sign(expr.base)
    return isinstance(expr, sympy.exp | sympy.cosh | sympy.erfc) or bool(expr.is_Number and expr.is_positive)
