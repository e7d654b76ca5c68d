"""A domain from text, a SymPy set or a Python collection."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from types import EllipsisType

import sympy
from sympy import Expr, S, Symbol, oo
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import POSITIVE, REALS, Domain, Inequality, Integers, Interval, Points
from symgeom.algebra.text.names import Names, quoted, suggestion
from symgeom.algebra.text.reader import Reader
from symgeom.errors import InputError

MAX_POINTS = 10_000

_NAMED: dict[str, Domain] = {
    "R, ℝ, real, reals, real line, real numbers": REALS,
    "R+, ℝ+, ℝ₊, ℝ⁺, ℝ++, R>0, ℝ>0, positive, positive real, positive reals": POSITIVE,
    "R≥0, ℝ≥0, nonnegative, nonnegative real, nonnegative reals": Interval(S.Zero, oo, True),
    "negative, negative real, negative reals": Interval(-oo, S.Zero),
    "nonpositive": Interval(-oo, S.Zero, False, True),
    "Z, ℤ, integer, integers": Integers(),
    "N0, ℕ0, ℕ₀, ℕ≥0, ℤ≥0, naturals0, nonnegative integer, nonnegative integers": Integers(S.Zero),
    "N+, ℕ+, ℕ₊, ℕ⁺, N*, ℕ*, N1, ℕ₁, ℕ>0, ℤ>0, ℕ≥1, ℤ≥1, positive integer, positive integers": Integers(S.One),
}
_WORDS = {word: domain for words, domain in _NAMED.items() for word in words.lower().split(", ")}
_WITH_OR_WITHOUT_ZERO = ("n", "ℕ", "natural", "naturals", "natural numbers", "z+", "ℤ+", "ℤ₊", "ℤ⁺")
_FORMS = "write an interval such as (0, oo) or [0, 1], integers such as {0..n}, or values such as {-1, 1}"


class DomainReader:
    """Reads the domain of one symbol. What a `Domain` cannot hold, such as a gap, is left in `where`."""

    def __init__(self, symbol: Symbol, names: Names, expression: Callable[[object], Expr]) -> None:
        self.where: list[Boolean] = []
        self._symbol = symbol
        self._names = names
        self._expression = expression

    def read(self, value: object) -> Domain:
        match value:
            case str():
                return self._text(value)
            case Interval(lower, upper, lower_closed, upper_closed):
                return _interval(self._expression(lower), self._expression(upper), lower_closed, upper_closed)
            case Integers(lower, upper):
                return _integers(self._expression(lower), self._expression(upper))
            case Points(values):
                return _points([self._expression(point) for point in values])
            case sympy.Set():
                return self._set(value)
            case range():
                return self._set(sympy.Range(value.start, value.stop, value.step))
            case set() | frozenset():
                return _points(sorted(map(self._expression, value), key=sympy.default_sort_key))
            case [lower, upper]:  # the brackets mean what they do in text
                return self.read(Interval(lower, upper, isinstance(value, list), isinstance(value, list)))
        raise InputError(f"{quoted(value)} is not a domain; as text, {_FORMS}")

    def _set(self, value: sympy.Set) -> Domain:
        named = {S.Integers: Integers(), S.Naturals: Integers(S.One), S.Naturals0: Integers(S.Zero)}
        if value in named:
            return named[value]
        if isinstance(value, sympy.Interval):
            return self.read(Interval(value.start, value.end, not value.left_open, not value.right_open))
        if isinstance(value, sympy.FiniteSet) or value is S.EmptySet:
            return self.read(set(value.args))
        if isinstance(value, sympy.Range):
            start, stop, step = map(self._expression, value.args)
            return _progression(start, stop - step, step)
        if isinstance(value, sympy.Union):
            return self._union([self._set(part) for part in value.args])
        raise InputError(f"{quoted(value)} is not an interval, a range of integers or a finite set")

    def _text(self, text: str) -> Domain:
        reader = Reader(text, self._names)
        named = re.match(r"([^∈=<>!]+)[∈=]", reader.text)  # as in `x ∈ (0, 1)` and `x = 0, 1, ...`
        skipped = named.end() if named and self._names.symbol(named[1].strip()) == self._symbol else 0
        text = " " * skipped + reader.text[skipped:]
        word = re.sub(r"[_^{}]|(?<=non)[- ]| (?=[>≥])|(?<=[>≥]) ", "", " ".join(text.lower().split()))
        if text.strip()[:1] != "{" and word in _WITH_OR_WITHOUT_ZERO:
            raise InputError(f"{quoted(text.strip())} is ambiguous; write {{0..oo}} or {{1..oo}}")
        if text.strip()[:1] != "{" and word in _WORDS:
            return _WORDS[word]
        if re.search("[<>≤≥⩽⩾≠]|!=", text):
            return self._inequalities(reader.condition())
        cuts = [match.span(1) for match in re.finditer(r"[])}[]\s*(∪|U)\s*(?=[]({[])", text)]
        starts, ends = [skipped, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
        parts = [self._bracketed(reader, start, end) for start, end in zip(starts, ends, strict=True)]
        return self._union(parts) if cuts else parts[0]

    def _bracketed(self, reader: Reader, start: int, end: int) -> Domain:
        part = reader.text[start:end]
        start, end, part = start + len(part) - len(part.lstrip()), start + len(part.rstrip()), part.strip()
        opener, closer = part[:1], part[-1:]
        dotted = re.search(r"\.\.|…", part)
        if opener + closer == "{}" or (dotted and opener + closer == "[]"):
            return _listed(reader.items(start + 1, end - 1))
        if dotted and opener not in "([]{":
            return _listed(reader.items(start, end))
        if len(part) > 1 and opener in "([]" and closer in ")][":
            ends = reader.items(start + 1, end - 1)
            if len(ends) == 2 and ... not in ends:
                return _interval(ends[0], ends[1], opener == "[", closer == "]")
        raise InputError(f"{quoted(part)} is not a domain{suggestion(part, _WORDS) or f'; {_FORMS}'}")

    def _inequalities(self, condition: Boolean) -> Domain:
        """The first lower and upper bound of `0 < p < 1`; anything else is a further condition."""
        if condition is not S.true and self._symbol not in condition.free_symbols:
            raise InputError("it is empty" if condition is S.false else "the inequality does not mention this symbol")
        ends: dict[bool, tuple[Expr, bool]] = {}
        for part in sympy.And.make_args(condition):
            if isinstance(part, Inequality) and self._symbol in part.args:
                is_upper = part.lts == self._symbol
                bound = part.gts if is_upper else part.lts
                if is_upper not in ends and not bound.has(self._symbol):
                    ends[is_upper] = (bound, isinstance(part, sympy.Le | sympy.Ge))
                    continue
            self.where.append(part)
        implied = assumed_domain(self._symbol)  # SymPy has already dropped what the assumptions decide
        lower, lower_closed = ends.get(False, (implied.lower, getattr(implied, "lower_closed", True)))
        upper, upper_closed = ends.get(True, (implied.upper, getattr(implied, "upper_closed", True)))
        return _interval(lower, upper, lower_closed, upper_closed)

    def _union(self, parts: Sequence[Domain]) -> Domain:
        if all(isinstance(part, Points) for part in parts):
            return _points([value for part in parts if isinstance(part, Points) for value in part.values])
        intervals = [part for part in parts if isinstance(part, Interval)]
        if len(intervals) < len(parts):
            raise InputError("a union may hold intervals or listed values, but not both, and no range of integers")
        self.where.append(sympy.Or(*(sympy.And(*part.bounds(self._symbol)) for part in intervals)))
        lower, upper = sympy.Min(*(part.lower for part in intervals)), sympy.Max(*(part.upper for part in intervals))
        lower_closed = any(part.lower_closed and lower.has(part.lower) for part in intervals)
        upper_closed = any(part.upper_closed and upper.has(part.upper) for part in intervals)
        return _interval(lower, upper, lower_closed, upper_closed)


def assumed_domain(symbol: Symbol) -> Interval | Integers:
    """The values that a symbol's SymPy assumptions allow."""
    lower = S.Zero if symbol.is_extended_nonnegative else -oo
    upper = S.Zero if symbol.is_extended_nonpositive else oo
    closed = symbol.is_zero is not False
    interval = Interval(lower, upper, closed and lower == 0, closed and upper == 0)
    return integers_in(interval) if symbol.is_integer else interval


def integers_in(interval: Interval) -> Integers:
    lower = sympy.ceiling(interval.lower) if interval.lower_closed else sympy.floor(interval.lower) + 1
    upper = sympy.floor(interval.upper) if interval.upper_closed else sympy.ceiling(interval.upper) - 1
    return _integers(lower, upper)


def _interval(lower: Expr, upper: Expr, lower_closed: bool, upper_closed: bool) -> Domain:
    if lower == upper and lower_closed and upper_closed:
        return _points([lower])
    _check_ends(lower, upper, lower == upper)
    return Interval(lower, upper, lower_closed and lower != -oo, upper_closed and upper != oo)


def _integers(lower: Expr, upper: Expr) -> Integers:
    for end in (lower, upper):
        if end.is_number and end.is_finite and not end.is_integer:
            raise InputError(f"{quoted(end)} is not an integer")
    _check_ends(lower, upper, False)
    return Integers(lower, upper)


def _check_ends(lower: Expr, upper: Expr, empty: bool) -> None:
    if empty or lower == oo or upper == -oo or (upper - lower).is_extended_negative:
        raise InputError(f"it is empty, since it runs from {quoted(lower)} to {quoted(upper)}")


def _points(values: Sequence[Expr]) -> Points:
    if not values:
        raise InputError("it is empty")
    if any(value.has(oo, -oo) for value in values):
        raise InputError("a listed value must be finite; a range is written {0..oo}")
    return Points(tuple(dict.fromkeys(values)))


def _listed(items: list[Expr | EllipsisType]) -> Domain:
    """Values, or a progression with dots in one gap or at the ends: `0, 1, ..., n` and `..., -1, 0, 1, ...`."""
    if ... not in items:
        return _points(items)
    steps = {b - a for a, b in pairwise(items) if a is not ... and b is not ... and (b - a).is_finite is not False}
    ends = [item for item in (items[0], items[-1]) if item is not ...]
    if len(steps) > 1 or items[1:-1].count(...) > (len(ends) == 2) or set(items) == {...}:
        raise InputError("the dots must continue a list with one constant step")
    step = steps.pop() if steps else S.One
    endless = -oo if step.is_negative else oo
    start, stop = (-endless if items[0] is ... else items[0]), (endless if items[-1] is ... else items[-1])
    return _progression(start, stop, step)


def _progression(start: Expr, stop: Expr, step: Expr) -> Domain:
    if step in (1, -1):
        return _integers(start, stop) if step == 1 else _integers(stop, start)
    count = (stop - start) / step
    if not (count.is_Integer and count < MAX_POINTS):
        raise InputError(f"with a step other than 1, a list must reach its last value within {MAX_POINTS} steps")
    return _points([start + index * step for index in range(count + 1)])
