"""Straight lines in θ and in η, parallel transport, and the divergence of a curve (Amari and Nagaoka, section 3.4)."""

from typing import TYPE_CHECKING, Any

import numpy as np
import sympy
from sympy import Expr, S, Symbol

from symgeom.algebra.domains import Interval
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.linear import row_reduce
from symgeom.algebra.nodes import integral_node
from symgeom.algebra.quantity import Notation
from symgeom.algebra.scope import Symbols
from symgeom.algebra.tensors import Tensor
from symgeom.errors import DerivationError, InputError
from symgeom.formula import Derivation, Derived, Formula
from symgeom.geometry.coordinates import Embedding
from symgeom.geometry.dually_flat_points import Frame, combination, difference, dot, point_notation

if TYPE_CHECKING:
    from symgeom.geometry.potential import Potential

_CURVE = Notation("curve_divergence", "Divergence of the curve", r"D(\gamma)")
_TOLERANCE = 1e-11  # of a step of the integration
_SCAN = 257  # points at which a curve must be inside the domain and moving


def geodesic(potential: "Potential", p: Any, q: Any, kind: str) -> Formula:
    frame = Frame(potential)
    ends = [frame.point(p, "p"), frame.point(q, "q")]
    t = frame.symbol("t", Interval(S.Zero, S.One, True, True))
    line = combination([1 - t, t], ends if kind == "e" else list(map(frame.to_dual, ends)))
    notation = point_notation(f"{kind}_geodesic", f"{kind}-geodesic")
    return frame.formula(notation, line if kind == "e" else frame.from_dual(line))


def transport(potential: "Potential", vector: Any, p: Any, q: Any, kind: str) -> Formula:
    frame = Frame(potential)
    start, end, components = frame.point(p, "p"), frame.point(q, "q"), frame.vector(vector, "the vector")
    for matrix, point in ((potential.metric(), start), (potential.inverse_metric(), end)) if kind == "m" else ():
        components = [dot((frame.at(entry, point) for entry in row), components) for row in matrix.expr.tolist()]
    if sympy.Tuple(*components).has(S.ComplexInfinity, S.Infinity, S.NaN):
        raise InputError("the metric is degenerate at an end of the transport")
    return frame.formula(Notation(f"{kind}_transport", f"{kind}-parallel transport", "v", "^"), components)


def pythagorean_defect(potential: "Potential", p: Any, q: Any, r: Any) -> Formula:
    frame = Frame(potential)
    p, q, r = frame.point(p, "p"), frame.point(q, "q"), frame.point(r, "r")
    notation = Notation("pythagorean_defect", "Pythagorean defect", r"D(p \| q) + D(q \| r) - D(p \| r)")
    return frame.formula(notation, dot(difference(p, q), difference(frame.to_dual(r), frame.to_dual(q))))


def curve_divergence(potential: "Potential", curve: Any, parameter: Symbols) -> Formula:
    embedding = Embedding.read(potential.coordinates, potential.region, curve, parameter, None, ())
    t, *others = embedding.coordinates
    span = embedding.region.domains[t]
    if others or not isinstance(span, Interval) or span.lower.is_infinite or span.upper.is_infinite:
        raise InputError("a curve needs one parameter, which ranges over a finite interval")
    frame, field = Frame(potential), Field(embedding.region)
    theta = list(embedding.values.values())
    start, end = (frame.point([x.xreplace({t: s}) for x in theta], "at an end") for s in (span.lower, span.upper))
    velocity, dual_velocity = ([field(x).diff(t) for x in xs] for xs in (theta, frame.to_dual(theta)))
    speed = field.dot(zip(velocity, dual_velocity, strict=True))  # g_γ
    bending = field.dot((v.diff(t), w) for v, w in zip(velocity, dual_velocity, strict=True)) / speed  # Γ_γ
    if _is_straight(velocity, t) or _is_straight(dual_velocity, t):
        return frame.formula(_CURVE, frame.divergence(end, start), Derivation(("a geodesic, from its ends",)))
    if not bending:
        weighted, route = ((span.upper - field(t)) * speed).expr, Derivation(("an affine parameter",))
        if not weighted.is_polynomial(t):
            return frame.formula(_CURVE, integral_node(weighted, {t: span}), route)
        primitive = weighted.as_poly(t).integrate()
        return frame.formula(_CURVE, primitive.eval(span.upper) - primitive.eval(span.lower), route)
    if speed.free_symbols | span.lower.free_symbols | span.upper.free_symbols | bending.free_symbols != {t}:
        raise DerivationError("the divergence of this curve has no closed form; give the constants values with leaf")
    rates = Derived(Tensor.of(field, [speed, bending])).formula(Notation("rates", "Rates", "r", "_"), (t,))
    value = _integrated(rates, float(span.lower), float(span.upper))
    return frame.formula(_CURVE, value, Derivation((f"numerical integration, to {_TOLERANCE:g} a step",)))


def _is_straight(velocity: list[Element], t: Symbol) -> bool:
    """And never turns back."""
    parallel = len(row_reduce([velocity, [v.diff(t) for v in velocity]], len(velocity)).pivots) == 1
    return parallel and any(v.sign for v in velocity)


def _integrated(rates: Formula, start: float, end: float) -> Expr:
    """(3.53) as w' = g + Γw and D' = w, where w(t) = μ(t) ∫ g/μ."""
    from scipy.integrate import solve_ivp

    function = rates.compile()
    scan = function(np.linspace(start, end, _SCAN))
    if not np.isfinite(scan).all() or not (scan[:, 0] > 0).all():
        raise InputError("the curve leaves the domain, or stops, within its interval")

    def slopes(t: float, state: Any) -> list[float]:
        speed, bending = function(min(t, end))
        return [speed + bending * state[0], state[0]]

    floor = _TOLERANCE * 1e-3 * scan[:, 0].min() * (end - start) ** np.array([1, 2])
    path = solve_ivp(slopes, (start, end), [0, 0], "DOP853", rtol=_TOLERANCE, atol=floor, max_step=(end - start) / 16)
    if not path.success or not np.isfinite(path.y).all():
        raise DerivationError(f"the divergence of the curve does not converge: {path.message}")
    return sympy.Float(path.y[1, -1])
