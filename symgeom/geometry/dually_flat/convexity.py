"""The search for a point at which a potential is not real, not convex or not smooth."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, combinations, islice
from typing import Any

import numpy as np
import sympy
from sympy import Expr, Rational, Symbol
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import Interval, Region, described
from symgeom.algebra.functions import OrderDerivative
from symgeom.algebra.precise import evaluator, floats, real_part
from symgeom.algebra.sampling import Point, holds, is_inside, sample, scattered
from symgeom.algebra.zeros import Zeros, breaks, margins
from symgeom.errors import CodeGenerationError, DerivationError, InputError
from symgeom.formula import Formula

_SPREADS = (1.0, 4.0, 10.0)
_CHAINS, _PROPOSALS, _ROUNDS = 16, 12, 16  # of the search
_FARTHEST = 1e6


def check_real(psi: Expr, zeros: Zeros) -> None:
    if psi.is_infinite:
        raise InputError("the potential is infinite")
    if psi.atoms(AppliedUndef):  # which has no values, and is taken on trust
        return
    region = zeros.field.region
    conditions = region.conditions()
    for point in chain(_scattered(region, 6), zeros.beside(margins(psi))):
        if math.isnan(_value(psi, point)):
            short = _rounded(point, 2, conditions)
            shown = _shown(short if math.isnan(_value(psi, short)) else point)
            raise InputError(f"the potential is not a real number at {shown}; narrow its domain")


def check_poles(psi: Expr, coordinates: Sequence[Symbol], zeros: Zeros) -> None:
    """Pivots prove convexity only between the poles. A singularity at which the values settle is removable."""
    for point, x in zeros.of(margins(psi), coordinates):
        for side in (1, -1):
            near = ({**point, x: point[x] + Rational(side, 10**digits)} for digits in (6, 12, 24))
            first, second, third = values = [next(floats([psi], point, 200)) for point in near]
            if all(v.is_real for v in values) and abs(third - second) > abs(second - first) + abs(first) / 10**30:
                raise InputError(f"the potential is not convex: it has a pole at {_shown(point)}; narrow its domain")


def check_chords(psi: Expr, coordinates: Sequence[Symbol], region: Region) -> None:
    """What a Hessian cannot show: a concave kink, a domain with a dent."""
    conditions = region.conditions()
    for spread in _SPREADS:
        points = [_rounded(point, 3, conditions) for point in sample(region, 6, spread=spread)]
        for p, other in combinations(points, 2):
            q = {**p, **{x: other[x] for x in coordinates}}
            middle = {symbol: (p[symbol] + q[symbol]) / 2 for symbol in p}
            if not all(holds(condition, q) for condition in conditions):
                continue
            ends = f"halfway between {_shown(p)} and {_shown(q)}"
            if not all(holds(c, middle) for c in conditions if not isinstance(c, sympy.Ne)):
                raise InputError(f"the domain is not convex: it lacks the point {ends}")
            values = [_value(psi, point) for point in (p, middle, q)]
            if 2 * values[1] - values[0] - values[2] > 1e-8 * sum(map(abs, values)):
                raise InputError(f"the potential is not convex: it is above its chord at {_shown(middle)}, {ends}")


def check_smooth(gradient: Sequence[Expr], coordinates: Sequence[Symbol], zeros: Zeros) -> None:
    """A kink has a whole set of slopes, so that η is no coordinate, and the formula for φ fails there."""
    region, kinks = zeros.field.region, breaks(gradient)
    scatter = _scattered(region, 6) if kinks else []
    for switch in kinks:
        points = [*zeros.beside([switch]), *scatter]
        pairs = ((p, {**p, **{x: q[x] for x in coordinates}}) for p, q in combinations(points, 2))
        for p, q in islice(((p, q) for p, q in pairs if _value(switch, p) * _value(switch, q) < 0), 2):
            jumps = []
            for _ in range(2):  # a slope that is only steep changes less and less
                for _ in range(50):
                    middle = {symbol: (p[symbol] + q[symbol]) / 2 for symbol in p}
                    p, q = (p, middle) if _value(switch, p) * _value(switch, middle) < 0 else (middle, q)
                jumps.append(max(abs(_value(slope, p) - _value(slope, q)) for slope in gradient))
            if jumps[1] > max(0.999 * jumps[0], 1e-9) and is_inside(region, p):
                shown = _shown({symbol: Rational(round(float(value), 10)) for symbol, value in p.items()})
                raise InputError(f"the potential is not differentiable: its gradient jumps at {shown}")


def check_hessian(hessian: Formula, suspects: Iterable[Point]) -> None:
    """Searches for a negative eigenvalue: at the suspects, at scattered points, and downhill from those."""
    region = hessian.quantity.region
    conditions = region.conditions()
    if not (points := _scattered(region, _CHAINS)):
        raise DerivationError("convexity is neither proved nor tested, as no point of the domain is found")

    def refuse_at(suspects: Iterable[Point]) -> None:
        for suspect in suspects:
            if _bends_down(hessian.expr, suspect) and all(holds(condition, suspect) for condition in conditions):
                rounded = (_rounded(suspect, digits, conditions) for digits in range(1, 17))
                point = next((point for point in rounded if _bends_down(hessian.expr, point)), suspect)
                raise InputError(
                    f"the potential is not convex: its Hessian has a negative eigenvalue at {_shown(point)}"
                )

    refuse_at(chain(points[:4], suspects))
    if hessian.expr.has(OrderDerivative):  # only mpmath has these, a point at a time and very slowly far out
        return refuse_at(points[: 2 * _CHAINS])
    try:
        function = hessian.compile()
    except CodeGenerationError:
        return refuse_at(points)
    symbols, generator = hessian.arguments, np.random.default_rng(0)
    continuous = np.array([isinstance(region.domains[symbol], Interval) for symbol in symbols])
    chains = np.array([[float(point[symbol]) for symbol in symbols] for point in points]).reshape(-1, 1, len(symbols))
    for _ in range(_ROUNDS):
        scales = (abs(chains) + 1e-3) * 10 ** generator.uniform(-3, 0.7, (len(chains), _PROPOSALS, 1))
        steps = scales * generator.normal(size=scales.shape) * continuous
        trials = np.concatenate([chains, np.clip(chains + steps, -_FARTHEST, _FARTHEST)], axis=1)
        matrices = function(*np.moveaxis(trials, -1, 0))
        usable = np.isfinite(matrices).all(axis=(-1, -2))
        eigenvalues = np.linalg.eigvalsh(np.where(usable[..., None, None], matrices, 0))
        rounding = 1e-10 * abs(eigenvalues).max(axis=-1) + 1e-200
        least = np.where(usable, eigenvalues[..., 0] + rounding, np.inf)
        refuse_at(dict(zip(symbols, map(Rational, row), strict=True)) for row in trials[least < 0][:2])
        chains = np.take_along_axis(trials, least.argmin(axis=1)[:, None, None], axis=1)
    return None


def _bends_down(hessian: Any, point: Point) -> bool:
    """Only what two precisions agree on counts, as the entries may cancel."""
    rough, fine = (np.array([*map(real_part, map(evaluator(point, digits), hessian))]) for digits in (30, 60))
    if not np.isfinite(fine).all() or not np.allclose(rough, fine, rtol=1e-12, atol=0):
        return False
    matrix = fine.reshape(hessian.shape)
    scale = np.sqrt(np.where(matrix.diagonal() == 0, 1, abs(matrix.diagonal())))
    return bool(np.linalg.eigvalsh(matrix / scale / scale[:, None])[0] < -1e-8)


def _scattered(region: Region, each: int) -> list[Point]:
    return list(scattered(region, each, _SPREADS))


def _value(psi: Expr, point: Point) -> float:
    return real_part(evaluator(point, 40)(psi))


def _rounded(point: Point, digits: int, conditions: list[Boolean]) -> Point:
    """To these significant digits, if that keeps it inside."""
    short = {symbol: x if x.is_Integer else Rational(str(x.evalf(digits))) for symbol, x in point.items()}
    return short if all(holds(condition, short) for condition in conditions) else point


def _shown(point: Point) -> str:
    return f"({described(point, 15)})"
