"""Hold a formula from a paper against a derived one."""

import cmath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Literal

import sympy
from sympy import Expr, S, Symbol

from symgeom.algebra.domains import REALS, Integers, Points, Region, described
from symgeom.algebra.field import Field
from symgeom.algebra.inversion import preimages
from symgeom.algebra.kinks import KINKS
from symgeom.algebra.precise import evaluator
from symgeom.algebra.quantity import Index, Quantity
from symgeom.algebra.sampling import Point, approximate, is_inside, sample
from symgeom.algebra.scope import Scope
from symgeom.algebra.trees import UNEVALUATED
from symgeom.algebra.zeros import breaks
from symgeom.errors import InputError
from symgeom.formula import Formula
from symgeom.geometry.entries import indexed
from symgeom.progress import tracked


@dataclass(frozen=True)
class Verification:
    """The answer of `verify`. It is true if the two are equal, by proof or at every point tried."""

    status: Literal["proved", "equal", "different", "undecided"]
    points: int = 0  # at which they are equal,
    digits: int = 0  # to this many digits
    component: tuple[Symbol | int, ...] = ()  # that differs,
    point: Point = field(default_factory=dict)  # at this exact point,
    derived: Expr | None = None  # with these two values
    claimed: Expr | None = None

    def __bool__(self) -> bool:
        return self.status in ("proved", "equal")

    def __repr__(self) -> str:
        entry = f" in component ({', '.join(map(str, self.component))})" if self.component else ""
        if self.status == "proved":
            return "proved equal"
        if self.status == "undecided":
            return f"undecided{entry}: no proof was found, and too few points gave reliable values"
        if self.status == "equal":
            caveat = ", as quadrature limits the precision" if self.digits < _CLOSED.digits else ""
            return f"equal to {self.digits} digits at {self.points} point{'s' * (self.points > 1)}{caveat}; not proved"
        where = described(self.point, 6)
        return f"different{entry}{' at ' * bool(where)}{where}: derived {self.derived}, claimed {self.claimed}"


@dataclass(frozen=True)
class _Effort:
    spreads: tuple[float, ...]  # a point lies up to about exp(±spread) from a bound
    each: int  # points for each spread
    digits: int  # that must agree
    precisions: tuple[int, int]  # a true difference is the same at both
    noise: float  # a relative difference that proves nothing


_CLOSED = _Effort((0.7, 2.5, 5.0), 10, 30, (60, 120), 0.0)
_QUADRATURE = _Effort((0.7, 1.5), 4, 8, (15, 15), 1e-6)
_MOST_BREAKS = 12
_SMALLEST, _LARGEST = 1e-250, 1e250  # values beyond these are compared at no point


@tracked
def verify(formula: Formula, claim: Any) -> Verification:
    """Whether a claim equals a derived formula, on its domain and where its conditions hold.

    The claim is text or SymPy in the formula's arguments. For a tensor it is a matrix, an array or nested lists, or a
    dict from some indices, as positions or coordinate names, to their claims.

    >>> from symgeom import families
    >>> verify(families.Normal().metric(), {("sigma", "sigma"): "2/sigma^2"})
    proved equal
    """
    if not isinstance(formula, Formula):
        raise InputError(f"expected a derived formula, such as model.metric(), not {type(formula).__name__}")
    quantity = formula.quantity
    free = {symbol: REALS for symbol in quantity.arguments if symbol not in quantity.region.domains}
    region = quantity.region.extended(free, sympy.And.make_args(quantity.conditions))
    scope, exact = Scope.of(region), Field(region)
    claims = {index: scope.expression(entry) for index, entry in _entries(claim, quantity).items()}
    found = []
    for index, claimed in claims.items():
        component = tuple(quantity.labels[n] if n < len(quantity.labels) else n for n in index)
        found.append(_compared(formula[index] if index else formula.expr, claimed, exact, component))
        if found[-1].status == "different":
            return found[-1]
    unproved = [answer for answer in found if answer.status != "proved"]
    if not unproved:
        return Verification("proved")
    return min(unproved, key=lambda answer: (bool(answer), answer.digits, answer.points))


def _entries(claim: Any, quantity: Quantity) -> dict[Index, Any]:
    if not isinstance(claim, Mapping):
        return indexed(claim, "claim", quantity.shape)
    if not claim:
        raise InputError("the claim names no component")
    entries = {_index(key, quantity): entry for key, entry in claim.items()}
    if len(entries) < len(claim):
        raise InputError("the claim names one component twice")
    return entries


def _index(key: Any, quantity: Quantity) -> Index:
    names = {symbol.name: n for n, symbol in enumerate(quantity.labels)}
    parts: tuple[Any, ...] = key if isinstance(key, tuple) else (key,)
    index: list[Any] = [names.get(str(part), part) for part in parts]
    if len(index) != len(quantity.shape) or any(n not in range(k) for n, k in zip(index, quantity.shape, strict=True)):
        labels = f", or the names {', '.join(names)}" if names and quantity.shape else ""
        raise InputError(f"{key!r} is not an index for shape {quantity.shape}; use positions from 0{labels}")
    return tuple(map(int, index))


def _compared(derived: Expr, claimed: Expr, exact: Field, component: tuple[Symbol | int, ...]) -> Verification:
    if derived == claimed:
        return Verification("proved")
    try:
        gap = exact(derived) - exact(claimed)
    except ZeroDivisionError:  # one of them is not finite
        return _at_points(derived, claimed, exact.region, component)
    # The normal form holds almost everywhere, and takes every logarithm and root to be real.
    if not gap and not any(_breaks(claimed)):
        return Verification("proved")
    is_rational = bool(gap) and all(atom.is_Symbol for atom in gap.atoms)  # and so not zero, however small
    answer = _at_points(derived, claimed, exact.region, component, gap.expr if is_rational else None)
    return Verification("proved") if not gap and answer.status != "different" else answer


def _at_points(
    derived: Expr, claimed: Expr, region: Region, component: tuple[Symbol | int, ...], gap: Expr | None = None
) -> Verification:
    """Most of the generic points must give reliable values. `gap` is the exact difference, if it is rational."""
    effort = _QUADRATURE if sympy.Tuple(derived, claimed).has(*UNEVALUATED) else _CLOSED
    symbols = derived.free_symbols | claimed.free_symbols
    points = [*{tuple(point[s] for s in sympy.ordered(symbols)): point for point in _points(region, effort)}.values()]
    special = _special_points(derived, claimed, region, points[0]) if points and not effort.noise else ()
    agreed = 0
    for n, point in enumerate(chain(points, special)):
        agrees = _agree(derived, claimed, point, effort) if gap is None else gap.xreplace(point) == 0
        if agrees is False:
            values = _shown(derived, claimed, point, effort)
            return Verification("different", 0, 0, component, {s: v for s, v in point.items() if s in symbols}, *values)
        agreed += agrees is True and n < len(points)
    if 2 * agreed <= len(points):
        return Verification("undecided", agreed, effort.digits, component)
    return Verification("equal", agreed, effort.digits)


def _breaks(expr: Expr) -> Iterator[Expr]:
    """Where one of these is 0, the expression changes its piece or its branch."""
    yield from breaks([expr])
    calls = expr.atoms(sympy.log, sympy.loggamma, sympy.floor, sympy.ceiling, sympy.atan2)
    yield from (call.args[-1] for call in sympy.ordered(calls))
    yield from (power.base for power in sympy.ordered(expr.atoms(sympy.Pow)) if not power.exp.is_Integer)


def _special_points(derived: Expr, claimed: Expr, region: Region, generic: Point) -> Iterator[Point]:
    """With one symbol at an end of its domain, or at or beside a break of the claim."""
    primes = []
    for zero in islice(dict.fromkeys(_breaks(claimed)), _MOST_BREAKS):
        primes += [factor.as_base_exp()[0] for factor in sympy.Mul.make_args(zero)]
    for x in sympy.ordered(derived.free_symbols | claimed.free_symbols):
        domain = region.domains[x]
        if isinstance(domain, Points):
            continue
        others = {symbol: value for symbol, value in generic.items() if symbol != x}
        roots = (root for prime in primes if prime.has_free(x) for root in preimages(prime, x, S.Zero))
        places = (approximate(place, others) for place in (domain.lower, domain.upper, *roots))
        for place in dict.fromkeys(sympy.Rational(str(S(p).evalf(25))) for p in places if p.is_Number and p.is_finite):
            step = S.One if isinstance(domain, Integers) else (abs(place) or S.One) / 10**6
            place = sympy.floor(place) if isinstance(domain, Integers) else place
            # At a kink of its own, the derived formula has the value of a convention.
            for value in (place - step, place + step, *([] if derived.has(*KINKS) else [place])):
                point = {**generic, x: value}
                if is_inside(region, point):
                    yield point


def _points(region: Region, effort: _Effort) -> Iterator[Point]:
    """Moderate ones first, so that a counterexample is easy to follow. Each spread takes fresh draws."""
    for n, spread in enumerate(effort.spreads):
        yield from islice(sample(region, (n + 1) * effort.each, spread=spread), n * effort.each, None)


def _agree(derived: Expr, claimed: Expr, point: Point, effort: _Effort) -> bool | None:
    """None if rounding, overflow or a singularity leaves that open."""
    evaluators = {digits: evaluator(point, digits) for digits in effort.precisions}
    rough, fine = (evaluators[digits] for digits in effort.precisions)
    size = max(abs(fine(derived)), abs(fine(claimed)))
    difference = sympy.Add(derived, sympy.Mul(-1, claimed, evaluate=False), evaluate=False)
    gap = fine(difference)
    if S.Zero in (derived, claimed):
        size = max(size, 1e-3 if effort.noise else 1e-60)  # a zero has no digits, and is held to an absolute bound
    if not cmath.isfinite(gap) or not _SMALLEST < size < _LARGEST:
        return False if _is_infinite(claimed) != _is_infinite(derived) else None
    if abs(gap) > effort.noise * size and abs(rough(difference) - gap) < 1e-3 * abs(gap):
        # Terms that cancel may have swallowed a smaller one at both precisions.
        terms = (term for total in difference.atoms(sympy.Add) for term in total.args)
        is_seen = effort.noise or all(not abs(fine(term)) > 1e100 * abs(gap) for term in terms)
        return False if is_seen else None
    return abs(gap) <= size / 10**effort.digits or None


def _is_infinite(expr: Expr) -> bool:
    return expr in (S.Infinity, S.NegativeInfinity, S.ComplexInfinity)


def _shown(derived: Expr, claimed: Expr, point: Point, effort: _Effort) -> list[Expr]:
    """The two values, with the digits that it takes to tell them apart."""
    value = evaluator(point, effort.precisions[1])
    numbers = [value(expr) for expr in (derived, claimed)]
    if numbers[0] == numbers[1]:  # they differ beyond double precision
        return [expr.xreplace(point).evalf(effort.precisions[0]) for expr in (derived, claimed)]
    digits = 8 if abs(numbers[0] - numbers[1]) > 1e-6 * abs(numbers[0]) else 17
    return [sympy.Float(z.real, digits) + sympy.I * sympy.Float(z.imag, digits) for z in numbers]
