"""The Riemannian distance in closed form, from an isometry onto a line, a hyperbolic plane or part of a sphere."""

from collections.abc import Sequence
from itertools import islice

import sympy
from sympy import Expr, Rational, S, Symbol

from symgeom.algebra.ansatz import poles, products, relations
from symgeom.algebra.antiderivatives import along_segment, antiderivative, potential_of
from symgeom.algebra.derivation import Derivation
from symgeom.algebra.domains import Inequality, Interval, Region
from symgeom.algebra.fractions import Element
from symgeom.algebra.limits import value_at
from symgeom.algebra.sampling import approximate, sample
from symgeom.algebra.tensors import Tensor, contract
from symgeom.algebra.unknowns import shielded
from symgeom.errors import DerivationError
from symgeom.formula import Formula
from symgeom.geometry import notation, tensors
from symgeom.geometry.core import Core
from symgeom.geometry.pairs import Pair

_CANDIDATES = 600
_STEP = Rational(1, 10**4)


def closed_form(manifold: Core) -> Formula:
    """The manifold's connection at α = 0 must be Levi-Civita's."""
    metric, pair = manifold._metric(), manifold._pair()
    if metric.conditions.has_free(*manifold.coordinates):
        raise DerivationError(f"a distance needs the metric everywhere, but it exists only if {metric.conditions}")
    route, distance = _isometry(manifold, pair)
    if distance is None:
        raise DerivationError(
            "no closed form is found for the distance: it needs one coordinate, a location and a scale, or the"
            " simplex, on a domain that no geodesic leaves"
        )
    verdict = _check(distance, metric.tensor, pair, pair.region.extended(where=[metric.conditions]))
    derivation = metric.derivation + Derivation((f"isometry onto {route}",), checks=(verdict,))
    return pair.formula(notation.DISTANCE, distance, metric.conditions, derivation)


def _isometry(manifold: Core, pair: Pair) -> tuple[str, Expr | None]:
    g, at, n, region = manifold._metric().tensor, manifold.coordinates, manifold.dimension, manifold.region
    manifold._inverse()  # refuses a singular metric
    if n == 1:
        return "a line", _on_a_line(g, pair)
    if not _is_regular(manifold._elimination().determinant, at):
        return "", None
    curvature = manifold._scalar_curvature(S.Zero)[()] / (n * (n - 1))
    if curvature.atoms_with(*at) or not curvature:
        return "", None
    if n == 2 and curvature.sign != 1:
        ends = (end for x in at for end in _range(x, region))
        is_box = not sympy.Tuple(*region.where, *ends).has_free(*at)
        return "the hyperbolic plane", _hyperbolic(g, curvature, pair) if is_box else None
    return "a sphere", _spherical(g, manifold._christoffel(S.Zero), curvature, pair)


def _ends(function: Element, pair: Pair) -> tuple[Expr, Expr]:
    expr = shielded(function.expr)
    return expr.xreplace(pair.p), expr.xreplace(pair.q)


def _squared_gap(function: Element, pair: Pair) -> Expr:
    first, second = _ends(function, pair)
    return sympy.factor_terms(first - second) ** 2


def _is_regular(function: Element, at: Sequence[Symbol]) -> bool:
    """Whether it provably has no zero and no pole, where a map could fold."""
    return all(prime.sign for prime, _ in function.factors()[1] if prime.atoms_with(*at))


def _induces(functions: Sequence[Element], weights: Sequence[Element], g: Tensor, at: Sequence[Symbol]) -> bool:
    """Whether g is Σ weight · d(function)²."""
    slopes = Tensor.of(g.field, list(functions)).gradient(at)
    weighted = contract("a,ai->ai", Tensor.of(g.field, list(weights)), slopes)
    return (contract("ai,aj->ij", weighted, slopes) - g).is_zero


def _on_a_line(g: Tensor, pair: Pair) -> Expr:
    (x,), speed = pair.p, g.field.sqrt(g[0, 0])
    has_no_pole = all(prime.sign for prime in poles([speed], [x]))
    if not has_no_pole or (length := antiderivative(speed, x)) is None:
        return sympy.Abs(along_segment({x: speed.expr}, pair.q, pair.p), evaluate=False)
    first, second = _ends(length, pair)
    factor, gap = sympy.factor_terms(first - second).as_independent(*pair.p.values(), *pair.q.values(), as_Add=False)
    return (g.field(factor) * g.field.signum(g.field(factor))).expr * sympy.Abs(gap, evaluate=False)


def _hyperbolic(g: Tensor, curvature: Element, pair: Pair) -> Expr | None:
    """For g = (du² + dy²)/(-K y²), where the scale y is a function of one coordinate alone."""
    field, at = g.field, list(pair.p)
    for m, (location, scale) in enumerate((at, at[::-1])):
        stretch = field.product(prime**power for prime, power in g[m, m].factors()[1] if prime.atoms_with(location))
        y = field.sqrt(-stretch / g[m, m] / curvature)
        form = Tensor.of(field, [entry / g[m, m] * field.sqrt(stretch) for entry in g.rows()[m]])
        if y.atoms_with(location) or not _is_regular(y, at) or not tensors.exterior(form, at).is_zero:
            continue
        u = potential_of(form.entries(), at)
        if not _induces([u, y], [-1 / (curvature * y**2)] * 2, g, at):
            continue
        # Geodesics arch towards large y, and stay between two values of u.
        if not any(_unbounded(y, scale)) or (u.atoms_with(scale) and not all(_unbounded(u, location))):
            return None
        size = field.product(prime**n for prime, n in y.factors()[1] if not prime.atoms_with(scale)) * y.factors()[0]
        u, y = u / size, y / size
        chord = sympy.sqrt((_squared_gap(u, pair) + _squared_gap(y, pair)) / sympy.Mul(*_ends(y, pair)))
        return (2 / field.sqrt(-curvature)).expr * sympy.asinh(chord / 2)
    return None


def _unbounded(function: Element, x: Symbol) -> list[bool]:
    """At each end of the range of x."""
    return [limit.has(sympy.oo, -sympy.oo, sympy.zoo) for limit in _limits(function, x).values()]


def _limits(function: Element, x: Symbol) -> dict[Expr, Expr]:
    region = function.field.region
    return {end: value_at(function.expr, {x: end}, region) for end in _range(x, region)}


def _range(x: Symbol, region: Region) -> tuple[Expr, Expr]:
    domain = region.domains[x]
    assert isinstance(domain, Interval)
    return domain.lower, domain.upper


def _spherical(g: Tensor, christoffel: Tensor, curvature: Element, pair: Pair) -> Expr | None:
    """For g = Σ dp²/(4K p) on the simplex: the functions √p are those whose Hessian is -K √p g."""
    field, at = g.field, list(pair.p)
    above = [prime for i in range(len(at)) for prime, _ in g[i, i].factors()[1] if prime.atoms_with(*at)]
    below = poles(g.entries(), at)
    pieces = list(dict.fromkeys([*below, *above, *(1 / prime for prime in below)]))

    def is_probability(candidate: Element) -> bool:
        rate = Tensor.of(field, candidate).gradient(at) * (1 / (2 * candidate))
        return (tensors.relative_hessian(rate, christoffel, at) + g * curvature).is_zero

    found: dict[Element, None] = {}
    for candidate in islice(products(pieces, len(at) + 1), _CANDIDATES):
        if len(found) <= len(at) and is_probability(candidate):
            found[candidate] = None
    if (weights := _in_terms_of(field.one, list(found), at)) is None:
        return None
    p = [weight * candidate for weight, candidate in zip(weights, found, strict=True)]
    if not all(p) or not _induces(p, [1 / (4 * curvature * entry) for entry in p], g, at) or not _is_whole(p, at):
        return None
    gaps = (sympy.sqrt(first) - sympy.sqrt(second) for first, second in (_ends(entry, pair) for entry in p))
    return (2 / field.sqrt(curvature)).expr * sympy.asin(sympy.sqrt(sympy.Add(*(gap**2 for gap in gaps))) / 2)


def _in_terms_of(target: Element, basis: list[Element], at: Sequence[Symbol]) -> list[Element] | None:
    for weights in relations([[entry] for entry in (*basis, target)], at):
        if len(basis) in weights:
            return [-weights.get(i, target.field.zero) for i in range(len(basis))]
    return None


def _is_whole(p: list[Element], at: Sequence[Symbol]) -> bool:
    """Whether each bound of the domain is a face of the simplex or follows from them, so that no geodesic leaves."""
    field = p[0].field
    faces = {prime for entry in p for prime, _ in entry.factors()[1]}

    def is_harmless(bound: sympy.Basic) -> bool:
        if not isinstance(bound, Inequality):
            return False
        margin = field(bound.gts - bound.lts)
        weights = _in_terms_of(margin, p, at)
        implied = weights is not None and all(weight.sign in (0, 1) for weight in weights)
        return implied or {prime for prime, _ in margin.factors()[1]} <= faces

    def ends_on_a_face(x: Symbol) -> bool:
        if not any(end.is_infinite for end in _range(x, field.region)):
            return True
        limits = [_limits(entry, x) for entry in p]
        return all(any(limit[end] == 0 for limit in limits) for end in limits[0] if end.is_infinite)

    bounds = (bound for bound in field.region.conditions() if bound.has_free(*at))
    return all(_is_regular(entry, at) for entry in p) and all(map(is_harmless, bounds)) and all(map(ends_on_a_face, at))


def _check(distance: Expr, g: Tensor, pair: Pair, region: Region) -> str:
    """A distance from p has a gradient of length 1 in q. Returns the verdict; raises DerivationError if it fails."""
    metric = sympy.Matrix([[shielded(entry.expr).xreplace(pair.q) for entry in row] for row in g.rows()])
    confirmed = 0
    for point in sample(region, 3):
        slope = sympy.Matrix(
            [
                sum(side * approximate(distance, {**point, q: point[q] + side * _STEP}, 15) for side in (1, -1))
                / (2 * _STEP)
                for q in pair.q.values()
            ]
        )
        there = metric.applyfunc(lambda entry, point=point: approximate(entry, point, 15))
        if all(entry.is_Number and entry.is_finite for entry in (*slope, *there)):
            if abs(slope.dot(there.LUsolve(slope)) - 1) > 1e-3:
                raise DerivationError("a closed form for the distance was found, but it fails its numeric check")
            confirmed += 1
    return f"confirmed: a gradient of length 1 at {confirmed} pairs of points" if confirmed else "inconclusive"
