"""Read a spectrum, and see to it that it is one: positive, even and periodic."""

from collections.abc import Mapping, Sequence
from itertools import chain, islice
from typing import Any

import sympy
from sympy import Abs, Expr, I, Mul, Rational, S, Symbol, oo, pi

from symgeom.algebra.centring import centred
from symgeom.algebra.domains import REALS, Interval, Region, described
from symgeom.algebra.precise import evaluator
from symgeom.algebra.sampling import Point, sample, some_point
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.text.counts import is_integer_in
from symgeom.algebra.text.names import quoted
from symgeom.errors import InputError
from symgeom.systems.factorisation import minimum_phase, off_the_circle
from symgeom.systems.harmonics import written_out
from symgeom.systems.spectrum import Spectrum

_GENERIC = [Rational(n, 1009) for n in (419, 1543, 2851)]
_ENDS = [Rational(1, 997), Rational(3140, 1000)]
_GRID = [Rational(1958 * n % 3169, 1009) for n in range(1, 41)]  # unevenly spaced, so that no harmonic escapes


def declared(variable: Symbols, parameters: Symbols, constants: Symbols | None, where: Any, given: list[Any]) -> Scope:
    scope = Scope(
        {"variables": variable, "parameters": parameters, "constants": constants}, where, given=given, imaginary=True
    )
    if len(scope.symbols["variables"]) != 1:
        raise InputError(f"a spectrum or a transfer function has one variable, not {len(scope.symbols['variables'])}")
    if any(condition.has(*scope.symbols["variables"]) for condition in scope.region.where):
        raise InputError(f"where may not mention {scope.symbols['variables'][0]}")
    return scope


def counted(value: Any, what: str, most: int, least: int = 0) -> int:
    if not is_integer_in(value, range(least, most + 1)):
        raise InputError(f"{what} is an integer from {least} to {most}, not {quoted(value)}")
    return int(value)


def read_formula(scope: Scope, given: Any) -> Expr:
    expr = scope.expression(given)
    if unknown := expr.atoms(sympy.core.function.AppliedUndef):
        raise InputError(f"the spectrum holds the unknown function {min(map(str, unknown))}")
    return written_out(expr)


def read_spectrum(given: Any, frequency: Symbols, scope: Scope) -> Spectrum:
    """On a band that is declared with the frequency, such as (0, π), it need not be periodic as it is typed."""
    (w,), expr = scope.symbols["variables"], read_formula(scope, given)
    band, region = scope.region.domains[w] if isinstance(frequency, Mapping) else REALS, scope.region.without([w])
    mirrors: dict[object, list[Expr]] = {
        (-oo, oo): [-w, 2 * pi - w],
        (-pi, pi): [-w],
        (0, 2 * pi): [2 * pi - w],
        (0, pi): [],
    }
    halves = mirrors.get((band.lower, band.upper)) if isinstance(band, Interval) else None
    if halves is None:
        raise InputError(f"the frequency {w}, in radians, ranges over (-pi, pi), (0, pi), (0, 2 pi) or the real line")
    for kind, image in zip(("even", "periodic"), halves, strict=False):
        # A power of sin(ω/2) is real on one side only, and is judged by the other.
        if (point := _asymmetry(expr, w, image, region, where_real=True)) is not None:
            raise InputError(
                f"the spectrum is not {kind}: it differs at {w} and {image} for {described(point, 6)};"
                f" the frequency is in radians, and for one band is declared as {{'{w}': '(0, pi)'}}"
            )
    if not halves and _asymmetry(expr, w, -w, region) is not None:
        expr = expr.xreplace({w: Abs(w, evaluate=False)})
    return checked(expr, w, region, halves)


def read_gain(expr: Expr, w: Symbol, region: Region) -> Spectrum:
    """One that is built from transfer functions, and so is periodic."""
    if (point := _asymmetry(expr, w, -w, region)) is not None:
        raise InputError(
            f"the transfer function is not that of a real system: its gain is not even at {described(point, 6)}"
        )
    return checked(expr, w, region, [])


def checked(expr: Expr, w: Symbol, region: Region, halves: list[Expr]) -> Spectrum:
    """On the stable part of the region. It must be positive on (0, π), and on one of the other `halves` of a period."""
    try:
        region = minimum_phase(expr, w, region)
    except ZeroDivisionError:
        raise InputError("the spectrum is nowhere finite") from None
    spectrum = Spectrum(expr, w, region)
    doubtful = Mul(*(factor for factor in Mul.make_args(expr) if not _is_plainly_positive(factor, spectrum)))
    batches = (islice(sample(region, 6 * n, spread=2 * n - 1), 6 * n - 6, None) for n in (1, 2, 3))
    points = [*chain.from_iterable(batches)] or [some_point(region)] if doubtful.free_symbols - {w} else [{}]
    points += [point for point in centred(points, [doubtful], region) if point not in points] if points[0] else []
    # Each point takes both ends, and its share of the rest.
    shares = min(len(points), 4)
    tried = [{w: x, **point} for n, point in enumerate(points) for x in _ENDS + _GRID[n % shares :: shares]]
    fault = _fault(doubtful, tried)
    others = [_fault(doubtful, [at | {w: image.xreplace(at)} for at in tried[2:8]]) for image in halves]
    if fault or (others and all(others)):
        raise InputError(f"the spectrum is {fault or others[0]}")
    return spectrum if (clear := off_the_circle(expr, w, spectrum.field)) == region else Spectrum(expr, w, clear)


def _is_plainly_positive(factor: Expr, spectrum: Spectrum) -> bool:
    if not factor.has(spectrum.frequency, I):
        return spectrum.field(factor).sign == 1
    base, exponent = factor.as_base_exp()
    return not exponent.has(I) and (base is S.Exp1 or (isinstance(base, Abs) and not base.has(sympy.Piecewise)))


def _is_real(value: complex) -> bool:
    return abs(value.imag) <= 1e-12 * abs(value)


def _fault(expr: Expr, points: Sequence[Point]) -> str:
    for point in points:
        if not _is_real(value := evaluator(point, 30)(expr)):
            return f"not real at {described(point, 6)}"
        if value.real < 0 or (not value and expr.xreplace(point) == 0):
            return f"not positive at {described(point, 6)}"
    return ""


def _asymmetry(expr: Expr, w: Symbol, image: Expr, region: Region, where_real: bool = False) -> Point | None:
    """A point where the modulus differs from that at the image."""
    for point in ({w: frequency, **point} for point in sample(region, 2) for frequency in _GENERIC):
        here, there = (evaluator(at, 30)(expr) for at in (point, point | {w: image.xreplace(point)}))
        if abs(abs(here) - abs(there)) > 1e-10 * abs(here) and (_is_real(there) or not where_real):
            return point
    return None
