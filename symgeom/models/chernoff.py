"""Chernoff information, as a Legendre transform."""

import sympy
from sympy import Dummy, Expr, S, Symbol

from symgeom.algebra.derivation import Derivation
from symgeom.algebra.domains import REALS, UNIT, Region
from symgeom.algebra.fractions import Element
from symgeom.algebra.implicit import ImplicitRoot
from symgeom.algebra.limits import value_at
from symgeom.algebra.trees import UNEVALUATED
from symgeom.errors import DerivationError
from symgeom.expectation.law import Law
from symgeom.geometry.dually_flat.potential import Potential
from symgeom.models.comparison import Comparison
from symgeom.models.scalar import INFINITE, Scalar
from symgeom.models.ties import equations

_WEIGHT, _SLOPE = Dummy("lambda"), Dummy("eta")


def largest_distance(p: Law, q: Law, names: tuple[dict[Symbol, Symbol], ...], region: Region) -> Scalar:
    """Minus the least value of log ∫ p^λ q^(1-λ), which is convex in λ."""
    comparison = Comparison.of(p, q, names, Region({_WEIGHT: UNIT}).joined(region))
    affinity, field = comparison.affinity(_WEIGHT), comparison.p.field
    if affinity.value == 0:
        return INFINITE
    # It is 0 at an end, and so not least there, unless one density has mass where the other has none.
    sides = {S.Zero: comparison.reverse, S.One: comparison}
    ends = [end for end, side in sides.items() if side.dominated is not sympy.true]
    cases, derivation = [], affinity.derivation
    for value, condition in _cases(affinity.value):
        largest, route = (S.Infinity, Derivation()) if value == 0 else _depth(field.log(field(value)), ends)
        cases.append((largest, condition))
        derivation += route
    if comparison.within_a_family and sympy.Tuple(*cases).has(ImplicitRoot):  # no λ is singled out between equals
        cases.insert(0, (S.Zero, equations(dict(zip(comparison.q.parameters, comparison.p.parameters, strict=True)))))
    return Scalar(sympy.Piecewise(*cases), sympy.true, derivation)


def _cases(value: Expr) -> list[tuple[Expr, Expr]]:
    """One for each way in which the supports can lie to each other."""
    folded = value if value.has(*UNEVALUATED) else sympy.piecewise_fold(value)
    if folded.is_Piecewise and not any(condition.has_free(_WEIGHT) for _, condition in folded.args):
        return list(folded.args)
    return [(value, sympy.true)]


def _depth(convex: Element, ends: list[Expr]) -> tuple[Expr, Derivation]:
    """Minus its least value: at one of these ends if it falls all the way there, and else its dual potential at 0."""
    region, slope = convex.field.region, convex.diff(_WEIGHT)

    def at(function: Element, end: Expr) -> Expr:
        value = value_at(function.expr, {_WEIGHT: end}, region)
        if value.has(S.NaN, S.ComplexInfinity, sympy.Limit):
            raise DerivationError(f"cannot tell whether the Chernoff information is reached at λ = {end}")
        return value

    if not slope.diff(_WEIGHT):
        return sympy.Max(*(at(-convex, end) for end in (S.Zero, S.One))), Derivation()
    constants = region.without([_WEIGHT])
    slopes = Region({_SLOPE: REALS}).joined(constants)  # their true range is not needed
    dual = Potential.known_convex(convex.expr, (_WEIGHT,), region, dual_region=slopes).dual_potential()
    inside = value_at(dual.expr, {_SLOPE: S.Zero}, region)
    at_ends = [(at(-convex, end), at(-slope if end else slope, end) >= 0) for end in ends]
    return sympy.Piecewise(*at_ends, (inside, True)), dual.derivation
