"""Seeded points of a region, and the value of an expression at one."""

import math
import operator
import random
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, reduce
from graphlib import TopologicalSorter
from typing import NamedTuple

import sympy
from flint import arb, fmpq
from mpmath.libmp import NoConvergence
from sympy import Expr, Rational, Symbol

from symgeom.algebra.domains import REALS, UNIT, Domain, Integers, Points, Region, mentioned
from symgeom.algebra.substitution import composed
from symgeom.algebra.trees import UNEVALUATED, subtrees
from symgeom.errors import DerivationError

Point = Mapping[Symbol, Expr]

_ATTEMPTS = 400
_PATIENCE = 24
_CROWD = 6  # symbols in one condition, from which independent draws may never meet it
_SHORT_EXPONENT = 100
_MOST_DIGITS = 10**6
_DENOMINATOR = 1009  # a prime, so that no simple relation holds between coordinates by chance
_ORDERS = {sympy.Gt: operator.gt, sympy.Ge: operator.ge, sympy.Lt: operator.lt, sympy.Le: operator.le}
_OPERATIONS: dict[type, Callable[..., arb]] = {
    sympy.Add: lambda *terms: sum(terms),
    sympy.Mul: lambda *factors: math.prod(factors),
    sympy.Pow: operator.pow,
    sympy.exp: arb.exp,
    sympy.log: arb.log,
}


class _Drift(NamedTuple):
    """What all the symbols of a point share."""

    scale: float  # of the distances to a bound
    sides: tuple[int, ...]  # the signs of a symbol that has no bound


def sample(
    region: Region, count: int, *, free: Iterable[Symbol] = (), spread: float = 1.0, attempts: int = _ATTEMPTS
) -> Iterator[Point]:
    """Up to `count` generic rational points; `free` symbols are any real numbers.

    Distances to a bound lie within a factor of about 2 exp(±spread), and further out only if none of those fits.
    """
    domains = dict.fromkeys(sorted(free, key=str), REALS) | dict(region.domains)
    needs = {symbol: sorted(mentioned(domain) & domains.keys(), key=str) for symbol, domain in domains.items()}
    order = list(TopologicalSorter(needs).static_order())
    generator = random.Random(0)
    crowd = max((len(condition.free_symbols) for condition in region.where), default=0)
    failures = 0
    while count and failures < attempts:
        point: dict[Symbol, Expr] = {}
        # Conditions may hold many symbols near 0 at once, as those of a stable polynomial or a simplex do.
        shrinking = failures // 2 % 6 + 1 if failures > _PATIENCE and failures % 2 else 0
        # Or they hold them all near one end of their domains, or all far from it.
        drift = _drift(failures // 4, spread) if crowd >= _CROWD and failures % 4 == 2 else None
        for symbol in order:
            near = shrinking and domains[symbol] in (REALS, UNIT)
            value = _draw(domains[symbol], point, generator, spread + (0 if near or drift else failures / 20), drift)
            if value is None:
                break
            point[symbol] = value / 2**shrinking if near else value
        if len(point) == len(order) and all(holds(condition, point) for condition in region.where):
            count -= 1
            yield point
        else:
            failures += 1


def some_point(region: Region) -> Point:
    if (point := next(sample(region, 1), None)) is None:
        raise DerivationError("no point of the domain is found; it may be empty")
    return point


def scattered(region: Region, each: int, spreads: Iterable[float]) -> Iterator[Point]:
    """So many points at each of these spreads."""
    return (point for spread in spreads for point in sample(region, each, spread=spread))


def is_inside(region: Region, point: Point) -> bool:
    return all(holds(condition, point) for condition in region.conditions())


def holds(condition: sympy.Basic, point: Point) -> bool:
    if type(condition) in _ORDERS:
        with suppress(LookupError):
            left, right = (_ball(side, point) for side in condition.args)
            if left < right or left > right:
                return _ORDERS[type(condition)](left, right)
    try:
        return _at(condition, point) is sympy.true
    except (TypeError, ValueError, NoConvergence):  # the answers to a number that is not real, a pole, a slow series
        return False


def approximate(expr: Expr, point: Point, digits: int = 30) -> Expr:
    """The value in floating point with this many working digits; cancellation is the caller's concern."""
    try:
        return composed(expr, {symbol: value.evalf(digits) for symbol, value in point.items()}).evalf(digits)
    except (ValueError, ZeroDivisionError):  # mpmath's answers at a pole
        return sympy.nan


def rational_parts(expr: Expr, point: Point) -> dict[Expr, Expr]:
    """The exact value of each part that is a rational function of rational values."""
    found = {}
    for part in subtrees([expr], UNEVALUATED):
        if part.args:
            with suppress(LookupError, ZeroDivisionError):
                found[part] = Rational(*_rational(part, point).as_integer_ratio())
    return found


def check_digits(expr: Expr, point: Point) -> None:
    """That the exact value holds no factorial or power of a number that would fill the memory."""
    for call in expr.atoms(sympy.factorial, sympy.gamma, sympy.binomial):
        n = _at(call.args[-1], point)  # a float, if it holds a long power
        if (n.is_Float or (n.is_Rational and n.q <= 2)) and n > _MOST_DIGITS / 5:
            raise DerivationError(f"the exact value of {call} has about {_MOST_DIGITS} digits or more; use floats")
    for power in _long_powers(expr):
        base, exponent = _at(power.base, point), _at(power.exp, point)
        is_exact = base.is_Rational and (exponent.is_Rational or exponent.is_Float)
        if is_exact and abs(exponent) * math.log10(max(abs(base.p), base.q)) > _MOST_DIGITS:
            raise DerivationError(f"the exact value of {power} has more than {_MOST_DIGITS} digits; use floats")


def _at(expr: sympy.Basic, point: Point) -> sympy.Basic:
    """Exactly, but for powers to long fractions, for which SymPy would take roots of enormous integers."""
    if expr.args:
        with suppress(LookupError, ZeroDivisionError):
            return Rational(*_rational(expr, point).as_integer_ratio())
    rounded = {}
    for power in _long_powers(expr):
        exponent = _at(power.exp, point)
        if not _is_short(exponent) and exponent.is_number:
            rounded[power] = _at(power.base, point).evalf(30) ** exponent.evalf(30)
    return expr.xreplace({**point, **rounded} if rounded else point)


def _rational(expr: sympy.Basic, point: Point) -> int | Fraction:
    """Far quicker than SymPy's arithmetic. Raises LookupError unless it is a rational function of rational values."""
    if (value := expr if expr.args else point.get(expr, expr)).is_Rational:
        return value.p if value.q == 1 else Fraction(value.p, value.q)
    if expr.is_Add or expr.is_Mul:
        return reduce(operator.add if expr.is_Add else operator.mul, [_rational(part, point) for part in expr.args])
    if expr.is_Pow and expr.exp.is_Integer and _is_short(expr.exp):
        return Fraction(_rational(expr.base, point)) ** expr.exp.p
    raise LookupError


def _ball(expr: sympy.Basic, point: Point) -> arb:
    """An interval around the value, in no order with others unless it is real. Other functions raise LookupError."""
    if (value := expr if expr.args else point.get(expr, expr)).is_Rational:
        return arb(fmpq(value.p, value.q))
    if type(expr) not in _OPERATIONS:
        raise LookupError
    return _OPERATIONS[type(expr)](*[_ball(part, point) for part in expr.args])


@lru_cache(maxsize=1024)
def _long_powers(expr: sympy.Basic) -> list[sympy.Pow]:
    return [power for power in expr.atoms(sympy.Pow) if not _is_short(power.exp)]


def _is_short(exponent: Expr) -> bool:
    return exponent.is_Rational and max(abs(exponent.p), exponent.q) <= _SHORT_EXPONENT


def _drift(turn: int, spread: float) -> _Drift:
    """Inwards, outwards to the left, and outwards to the right; a little further in each round."""
    rounds, way = divmod(turn, 3)
    scale = 2 ** ((rounds + 1) * (1 + spread / 4))
    return _Drift(scale, (2 * way - 3,)) if way else _Drift(1 / scale, (-1, 1))


@lru_cache(maxsize=1024)
def _real_ends(ends: tuple[Expr, ...]) -> list[float] | None:
    try:
        return [*map(float, ends)] if all(end.is_extended_real for end in ends) else None
    except TypeError:  # SymPy takes acsc(1/2) to be real
        return None


def _real_at(expr: Expr, point: Point) -> Expr:
    try:
        return _at(expr, point)
    except (TypeError, ValueError):  # a comparison within it meets a number that is not real
        return sympy.nan


def _draw(domain: Domain, point: Point, generator: random.Random, spread: float, drift: _Drift | None) -> Expr | None:
    if isinstance(domain, Points):
        value = _real_at(generator.choice(domain.values), point)
        return value if value.is_Rational or approximate(value, {}, 15).is_real else None
    ends = tuple(bound if bound.is_Number else _real_at(bound, point) for bound in (domain.lower, domain.upper))
    if (floats := _real_ends(ends)) is None:
        return None
    (lower, upper), (scale, sides) = floats, drift or (1, (-1, 1))
    distance = scale * math.exp(generator.uniform(-spread, spread))
    if isinstance(domain, Integers):
        if lower > upper:
            return None
        if math.isinf(lower) or math.isinf(upper):
            steps = round(4 * distance)
            start = lower + steps if math.isfinite(lower) else upper - steps if math.isfinite(upper) else steps - 4
            return sympy.Integer(math.ceil(start))
        return sympy.Integer(generator.randint(math.ceil(lower), math.floor(upper)))
    if lower >= upper:
        return None
    step = Fraction(math.ceil(distance * _DENOMINATOR * 64), _DENOMINATOR * 64)
    pairs = zip(ends, (lower, upper), strict=True)
    finite = [Fraction(end.p, end.q) if end.is_Rational else Fraction(x) for end, x in pairs if math.isfinite(x)]
    match finite:
        case [low, high]:
            value = low + (high - low) * step / (1 + step)
        case [end]:
            value = end + 2 * step if math.isinf(upper) else end - 2 * step
        case _:
            value = generator.choice(sides) * step / 2
    return Rational(*value.as_integer_ratio())
