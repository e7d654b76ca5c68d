"""A proof that a region has no point. Sampling cannot give one: it misses thin regions too."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice, product
from typing import Any, NamedTuple

import sympy
from mpmath import iv
from sympy import Expr, Rational, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import Domain, Inequality, Integers, Points, Region

_MAX_CASES = 64
_MAX_ROWS = 2000
_EVERYTHING = iv.mpf(["-inf", "inf"])


class _Row(NamedTuple):
    """Σ coefficient · term > 0, or ≥ 0 if not strict; the term 1 carries the constant."""

    coefficients: Mapping[Expr, Rational]
    strict: bool


def is_empty(region: Region) -> bool:
    """True only if it is proved: by exact elimination, with each nonlinear term an unknown within its own range."""
    slacks = [slack for symbol, domain in region.domains.items() for slack in _slacks(symbol, domain)]
    if not region.where and all(len(slack.free_symbols) == 1 for slack, _ in slacks):
        return False
    cases = list(islice(_cases(list(region.where)), _MAX_CASES + 1))
    return len(cases) <= _MAX_CASES and all(_contradict(slacks + case, region) for case in cases)


def _slacks(symbol: Symbol, domain: Domain) -> Iterator[tuple[Expr, bool]]:
    """Expressions that are positive (True) or not negative (False) on the domain."""
    if isinstance(domain, Points):
        if all(value.is_Rational for value in domain.values):
            yield from _slacks(symbol, Integers(min(domain.values), max(domain.values)))
        return
    if domain.lower != -sympy.oo:
        yield symbol - domain.lower, not getattr(domain, "lower_closed", True)
    if domain.upper != sympy.oo:
        yield domain.upper - symbol, not getattr(domain, "upper_closed", True)


def _cases(conditions: list[Boolean]) -> Iterator[list[tuple[Expr, bool]]]:
    """Lists of slacks, one of which holds wherever all the conditions do."""
    alternatives = [list(islice(_alternatives(condition), _MAX_CASES + 1)) for condition in conditions]
    for choice in product(*alternatives):
        yield [slack for slacks in choice for slack in slacks]


def _alternatives(condition: Boolean) -> Iterator[list[tuple[Expr, bool]]]:
    if isinstance(condition, sympy.And):
        yield from _cases(list(condition.args))
    elif isinstance(condition, sympy.Or):
        for part in condition.args:
            yield from _alternatives(part)
    elif isinstance(condition, sympy.Not) and isinstance(condition.args[0], sympy.And | sympy.Or):
        dual = sympy.Or if isinstance(condition.args[0], sympy.And) else sympy.And
        yield from _alternatives(dual(*map(sympy.Not, condition.args[0].args)))
    elif isinstance(condition, sympy.Eq):
        yield [(condition.lhs - condition.rhs, False), (condition.rhs - condition.lhs, False)]
    elif isinstance(condition, Inequality):
        yield [(condition.gts - condition.lts, isinstance(condition, sympy.Lt | sympy.Gt))]
    elif condition is not S.false:
        yield []


def _contradict(slacks: list[tuple[Expr, bool]], region: Region) -> bool:
    rows = [_row(slack, strict, region) for slack, strict in slacks if not slack.has(sympy.oo, -sympy.oo)]
    box: dict[Expr, Any] = {}
    nonlinear = dict.fromkeys(t for row in rows for t in row.coefficients if not (t.is_Symbol or t == 1))
    for slack, _ in slacks if nonlinear else ():
        _narrow(box, slack)
    for term in nonlinear:
        span = _enclosure(term, box)
        for sign, end in ((S.One, span.a), (S.NegativeOne, span.b)):
            if abs(end) < 1e300:
                outward = math.nextafter(float(end), -sign * math.inf) if end != float(end) else float(end)
                rows.append(_Row({term: sign, S.One: -sign * Rational(outward)}, False))
    return _infeasible(rows)


def _row(slack: Expr, strict: bool, region: Region) -> _Row:
    coefficients = dict(slack.as_coefficients_dict())
    whole = all(term == 1 or isinstance(region.domains.get(term), Integers) for term in coefficients)
    if strict and whole and all(value.is_Integer for value in coefficients.values()):
        return _Row(coefficients | {S.One: coefficients.get(S.One, S.Zero) - 1}, False)
    return _Row(coefficients, strict)


def _narrow(box: dict[Expr, Any], slack: Expr) -> None:
    """Shrinks the range of each symbol that is a term of this slack."""
    for term, coefficient in slack.as_coefficients_dict().items():
        if term.is_Symbol:
            bound = _enclosure(term - slack / coefficient, box)
            old = box.get(term, _EVERYTHING)
            lower, upper = (max(old.a, bound.a), old.b) if coefficient > 0 else (old.a, min(old.b, bound.b))
            if lower <= upper:
                box[term] = iv.mpf([lower, upper])


def _enclosure(expr: Expr, box: Mapping[Expr, Any]) -> Any:
    """An interval that holds every real value of the expression on the box."""
    if expr.is_Rational:
        return iv.mpf(expr.p) / expr.q
    if expr in (sympy.pi, sympy.E):
        return +(iv.pi if expr == sympy.pi else iv.e)
    if not isinstance(
        expr, sympy.Add | sympy.Mul | sympy.Pow | sympy.exp | sympy.log | sympy.Abs | sympy.sin | sympy.cos
    ):
        return box.get(expr, _EVERYTHING)
    parts = [_enclosure(argument, box) for argument in expr.args]
    if expr.is_Add or expr.is_Mul:
        return sum(parts) if expr.is_Add else math.prod(parts)
    value = parts[0]
    if expr.is_Pow and expr.exp.is_Integer:
        return value ** int(expr.exp)
    if expr.is_Pow or isinstance(expr, sympy.log):
        if value.b <= 0 or (value.a < 0 and expr.is_Pow and not expr.exp.is_Rational):
            return _EVERYTHING
        logarithm = iv.log(iv.mpf([max(value.a, 0), value.b]))
        return _exp(parts[1] * logarithm) if expr.is_Pow else logarithm
    if isinstance(expr, sympy.exp | sympy.Abs):
        return _exp(value) if isinstance(expr, sympy.exp) else abs(value)
    return iv.mpf([-1, 1])


def _exp(value: Any) -> Any:
    """Large ends are moved outwards, so that a tower of exponentials stays cheap."""
    lower = "-inf" if value.a < -700 else min(value.a, 700)
    return iv.exp(iv.mpf([lower, "inf" if value.b > 700 else max(value.b, -700)]))


def _infeasible(rows: list[_Row]) -> bool:
    """Fourier-Motzkin elimination, of the term that makes the fewest rows; it gives up when they grow too many."""
    while True:
        sides: dict[Expr, tuple[list[_Row], list[_Row]]] = defaultdict(lambda: ([], []))
        for row in rows:
            constant = row.coefficients.get(S.One, 0)
            terms = [term for term, c in row.coefficients.items() if c and term is not S.One]
            if not terms and (constant <= 0 if row.strict else constant < 0):
                return True
            for term in terms:
                sides[term][bool(row.coefficients[term] < 0)].append(row)
        if not sides:
            return False
        term = min(sides, key=lambda term: math.prod(map(len, sides[term])))
        rows = [row for row in rows if not row.coefficients.get(term)]
        if len(rows) + math.prod(map(len, sides[term])) > _MAX_ROWS:
            return False
        new = _cancelled(term, *sides[term])
        rows += {(frozenset(row.coefficients.items()), row.strict): row for row in new}.values()


def _cancelled(term: Expr, above: list[_Row], below: list[_Row]) -> Iterator[_Row]:
    for pair in product(above, below):
        total: dict[Expr, Rational] = {}
        for row in pair:
            for other, coefficient in row.coefficients.items():
                total[other] = total.get(other, 0) + coefficient / abs(row.coefficients[term])
        yield _Row({other: c for other, c in total.items() if c}, any(row.strict for row in pair))
