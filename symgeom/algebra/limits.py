"""Values of expressions at a point, which at a singularity are limits."""

import cmath
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from math import comb

import sympy
from sympy import Expr, S, Symbol
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import REALS, Integers, Interval, Points, Region
from symgeom.algebra.field import Field
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.kinks import KINKS, has_kink_at
from symgeom.algebra.one_sided import HYPERGEOMETRIC, one_sided
from symgeom.algebra.precise import evaluator
from symgeom.algebra.sampling import Point, approximate, check_digits, rational_parts, sample
from symgeom.algebra.substitution import composed
from symgeom.algebra.trees import NOT_FINITE, UNEVALUATED, subtrees
from symgeom.algebra.unknowns import shielded, unshielded

_STRIDE, _STRIDES = S(2) ** -11, 10  # to the points that a limit is extrapolated from
_PRECISIONS = (25, 60, 150)
_MOST_DIGITS = 1000


def value_at(expr: Expr, values: Mapping[Symbol, Expr], region: Region, inexact: bool = False) -> Expr:
    """The expression with these values put in, as a limit from within the region where that is needed."""
    if expr.has(AppliedUndef) and (safe := shielded(expr)) != expr:
        return unshielded(value_at(safe, values, region, inexact))
    if inexact:
        return _rounded(_with_tails(expr, values), values, region)
    check_digits(expr, values)
    direct = composed(expr, values).replace(
        lambda e: isinstance(e, sympy.beta) and e.is_number, lambda e: e.rewrite(sympy.gamma)
    )
    if not direct.has(*NOT_FINITE) or (expr.has(S.Infinity) and not direct.has(S.NaN)):
        return direct
    if len(values) == 1:
        return _limit(expr, *next(iter(values.items())), region)

    def difficulty(pair: tuple[Symbol, Expr]) -> tuple[bool, ...]:
        """A limit may depend on the other values, as that of x^r does, and so comes last."""
        is_whole = isinstance(region.domains.get(pair[0]), Integers)
        return composed(expr, dict([pair])).has(*NOT_FINITE), bool(_inward(region, *pair)), not is_whole

    found, left = expr, region
    for symbol, value in sorted(values.items(), key=difficulty):
        found, left = value_at(found, {symbol: value}, left), left.at({symbol: value})
    return S.NaN if _depends_on_the_way(expr, values, found, region) else found


def _depends_on_the_way(expr: Expr, values: Mapping[Symbol, Expr], found: Expr, region: Region) -> bool:
    """Whether a straight approach has a clear limit other than the one found, as for a/(a + b) at a = b = 0.

    Symbols at an end of their interval arrive last, as the others only fill a removable singularity.
    """
    moving = {s: v for s, v in values.items() if isinstance(region.domains.get(s, REALS), Interval)}
    moving = {s: v for s, v in moving.items() if _inward(region, s, v)} or moving
    if len(moving) < 2 or found.has(S.NaN) or expr.has(*UNEVALUATED, *HYPERGEOMETRIC, AppliedUndef):
        return False
    free = (expr.free_symbols - values.keys()) | sympy.Tuple(*values.values()).free_symbols
    for rest in sample(Region(region.at(values).domains), 1, free=free):
        point = {s: v.xreplace(rest) for s, v in values.items()}
        for side in (1, -1):
            way = ({**rest, **point, **_near(point, moving, region, side, S(10) ** -n)} for n in (15, 30))
            near, nearer = (evaluator(there, 200)(expr) for there in way)
            limit, is_clear = evaluator(rest, 30)(found), cmath.isclose(near, nearer, rel_tol=1e-9) and not nearer.imag
            if is_clear and cmath.isfinite(nearer) and not cmath.isclose(nearer, limit, rel_tol=1e-6, abs_tol=1e-300):
                return True
    return False


def _inward(region: Region, symbol: Symbol, value: Expr) -> int:
    """The way into the symbol's interval from an end of it, and 0 from elsewhere."""
    domain = region.domains.get(symbol, REALS)
    return int(value == domain.lower) - int(value == domain.upper) if isinstance(domain, Interval) else 0


def _near(point: Point, moving: Iterable[Symbol], region: Region, side: int, distance: Expr) -> dict[Symbol, Expr]:
    """At about this distance, in one of two directions."""
    moved = dict(point)
    for n, symbol in enumerate(moving):
        if isinstance(region.domains.get(symbol, REALS), Interval):
            value, step = point[symbol], S(n + 2) ** side * distance
            step = (_inward(region, symbol, value) or side) * step * min(abs(value) or 1, 1)
            moved[symbol] = -1 / step if value.is_infinite else value + step
    return moved


def condition_at(condition: Boolean, point: Mapping[Symbol, Expr], region: Region) -> Boolean:
    """A comparison that SymPy cannot make is made by the digits of its limit, or else stays as it was."""

    def compared(relation: Relational) -> Boolean:
        found = composed(relation, point)
        if found is not S.NaN and (found.free_symbols or not found.args):
            return found
        gap = value_at(relation.lhs - relation.rhs, point, region, inexact=True)
        return relation.func(gap, 0) if gap.is_Number and gap is not S.NaN else relation

    relations = (part for part in subtrees([condition], (Relational,)) if isinstance(part, Relational))
    return condition.xreplace({**point, **{relation: compared(relation) for relation in relations}})


def numeric_limit(expr: Expr, point: Mapping[Symbol, Expr], region: Region) -> Expr:
    """To 15 digits, if two approaches from within the region agree on them or run to 0 or to a pole; or else NaN."""
    near = partial(_near, point, point, region)

    def extrapolated(side: int, closest: Mapping[Symbol, Expr]) -> Expr:
        """From further off, along the piece that is nearest."""
        piece = expr.xreplace({case: composed(case, closest) for case in expr.atoms(Relational)})
        if piece.has(*KINKS):
            return S.NaN
        values = {k: approximate(piece, near(side, k * _STRIDE / 4**side), 50) for k in range(1, _STRIDES + 1)}
        return sum(-((-1) ** k) * comb(_STRIDES, k) * value for k, value in values.items())

    found = []
    for side, power in ((1, 18), (-1, 22)):
        closest = near(side, S(10) ** -power)
        parameters = (a for call in expr.atoms(*HYPERGEOMETRIC) for a in (*call.args[0], *call.args[1]))
        is_far = any(abs(composed(a, closest)) > 1e12 for a in parameters)  # mpmath would sum for ever
        found.append(extrapolated(side, closest) if is_far else approximate(expr, closest, 8 * power))
    first, second = found
    if not (first.is_Float and second.is_Float):
        return S.NaN
    if abs(first - second) < 1e-15 * abs(first):
        return second.evalf(15)
    if abs(second) > 100 * abs(first) > 1e17:
        return S.ComplexInfinity
    return S.Zero if 100 * abs(second) < abs(first) < 1e-15 else S.NaN


def _rounded(expr: Expr, values: Mapping[Symbol, Expr], region: Region) -> Expr:
    """To 15 digits; NaN if a divisor or the argument of a logarithm cancels beyond reach."""
    expr = chosen_cases(expr, values)
    if expr.has(*UNEVALUATED):
        from symgeom.algebra.integrals.propagation import value_with_nodes

        if (found := value_with_nodes(expr, values)) is not None:
            return found
    # Exact arithmetic is the last resort: a power or a factorial of 1e8 would take hours.
    parts = {**values, **rational_parts(expr, values)}  # rounded, a/b may miss the pole that a - b = 0 multiplies
    for digits in _PRECISIONS:
        rough, fine = (approximate(expr, parts, working) for working in (digits, digits + 15))
        if not fine.has(*NOT_FINITE) and rough.evalf(15) == fine.evalf(15) and not (expr.args and fine.is_zero):
            return fine.evalf(15)
    exact = value_at(expr, values, region)
    poles = (part.args[0] for part in exact.atoms(sympy.log, sympy.Pow) if not part.is_Pow or part.exp.is_negative)
    if all(_digits_of(total) is not S.NaN for pole in poles for total in sympy.Mul.make_args(pole) if total.is_Add):
        return exact.evalf(15, chop=1e-100)  # what still cancels is zero
    return _digits_of(exact, _MOST_DIGITS)


def _comparisons(expr: Expr) -> Iterator[Relational]:
    """Those outside its integrals and sums."""
    return (part for part in subtrees([expr], UNEVALUATED) if isinstance(part, Relational))


def chosen_cases(expr: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """If it has integrals: those of the other cases need have no value."""
    if not expr.has(*UNEVALUATED):
        return expr
    truths = {case: composed(case, values) for case in _comparisons(expr) if not case.has(*UNEVALUATED)}
    return expr.xreplace({case: truth for case, truth in truths.items() if truth in (sympy.true, sympy.false)})


def _digits_of(exact: Expr, most: int = 100) -> Expr:
    try:
        return exact.evalf(15, maxn=most, strict=True)
    except sympy.PrecisionExhausted:
        return S.NaN


def _with_tails(expr: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """Each error function that is near its bound as that bound and a tail, so that the bounds cancel exactly."""
    tails = {}
    for call in expr.atoms(sympy.erf, sympy.erfc):
        if (z := approximate(call.args[0], values)).is_Float and abs(z) > 3:
            side = sympy.sign(z)
            erf = side - side * sympy.erfc(side * call.args[0], evaluate=False)
            tails[call] = erf if isinstance(call, sympy.erf) else 1 - erf
    return expr.xreplace(tails)


def _limit(expr: Expr, symbol: Symbol, value: Expr, region: Region) -> Expr:
    """NaN at an inner point if the two sides of a kink disagree."""
    expr = _with_switches_at(expr, {symbol: value}) if value.is_finite is not False else expr
    if (cases := _cases(expr, symbol)) is not None:
        return sympy.Piecewise(*((value_at(piece, {symbol: value}, region), case) for piece, case in cases))
    domain = region.domains.get(symbol, Interval())
    ends = () if isinstance(domain, Points) else (domain.lower, domain.upper)
    found = one_sided(expr, symbol, value, -1 if value in ends[1:] else 1, region, value in ends)
    if value in ends or not has_kink_at(expr, {symbol: value}):
        return found
    other = one_sided(expr, symbol, value, -1, region, False)
    agree = other == found or (not (other - found).has(*NOT_FINITE) and seems_zero(Field(region)(other - found)))
    return found if agree else S.NaN


def _with_switches_at(expr: Expr, point: Mapping[Symbol, Expr]) -> Expr:
    """A comparison that does not turn at the point is, beside it, what it is there: 1 + t x > 0 at t = 0."""
    moving = (case for case in _comparisons(expr) if case.has_free(*point))
    settled = {part: composed(part, point) for part in moving if not has_kink_at(part, point)}
    return expr.xreplace({part: there for part, there in settled.items() if not there.has(*NOT_FINITE)})


def _cases(expr: Expr, symbol: Symbol) -> list[tuple[Expr, Boolean]] | None:
    """The two sides of a switch that does not move with the symbol, if it has one: each has its own limit."""
    fixed = (case for case in _comparisons(expr) if not case.has_free(symbol))
    if (case := next((case for case in fixed if case.free_symbols <= expr.free_symbols), None)) is None:
        return None
    return [(expr.xreplace({case: sympy.true}), case), (expr.xreplace({case: sympy.false}), sympy.true)]
