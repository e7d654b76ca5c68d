"""Sums over integers: term by term when they are few, and otherwise as power series."""

from collections.abc import Iterable
from functools import cache

import sympy
from sympy import Expr, S, Symbol, oo
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import all_of, positive
from symgeom.algebra.derivation import by
from symgeom.algebra.domains import UNIT, Integers, Points, gap, listed
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element, Monomial
from symgeom.algebra.limits import value_at
from symgeom.expectation.charts import EDGE, U
from symgeom.expectation.convergence import convergence
from symgeom.expectation.hypergeometric import hypergeometric_sum
from symgeom.expectation.kernels import NATURALS
from symgeom.expectation.lagrange import lagrange_sum
from symgeom.expectation.moments import Moments
from symgeom.expectation.outcome import UNKNOWN, Outcome, total
from symgeom.expectation.terms import NotStandard, split

_FEW, _MANY = 24, 400  # terms that are added up at once, and when no series applies


def sums(density: Expr, summands: list[Expr], x: Symbol, domain: Integers | Points, field: Field) -> list[Outcome]:
    """Of each summand times the density."""
    if isinstance(domain, Points):
        return _added_up(density, summands, x, domain.values, field)
    lower, upper = domain.lower, domain.upper
    if lower == -oo and upper == oo:
        halves = (sums(density, summands, x, half, field) for half in (Integers(-oo, -S.One), Integers(S.Zero, oo)))
        return [total(field, pair) for pair in zip(*halves, strict=True)]
    last = gap(lower, upper)
    points = listed(domain, _MANY)
    if points is not None and len(points) <= _FEW:
        return _added_up(density, summands, x, points, field)
    series = _Series(Field(field.region.extended({U: Integers(S.Zero, last), EDGE: UNIT})), last)
    position = {x: upper - U if lower == -oo else lower + U}
    found = [series(density.xreplace(position), f.xreplace(position)) for f in summands]
    if points and not all(outcome.settled for outcome in found):
        return _added_up(density, summands, x, points, field)
    return found


def _added_up(density: Expr, summands: list[Expr], x: Symbol, points: tuple[Expr, ...], field: Field) -> list[Outcome]:
    @cache  # the summands share their factors
    def value(expr: Expr, point: Expr) -> Element:
        return field(value_at(expr, {x: point}, field.region))

    def at(expr: Expr, point: Expr) -> Element:
        return field.product(value(factor, point) for factor in sympy.Mul.make_args(expr))

    masses = {point: mass for point in points if (mass := value(density, point))}
    found = []
    for f in summands:
        try:
            terms = (mass * at(f, point) for point, mass in masses.items())  # a mass often cancels a divisor
            found.append(Outcome(field.sum(terms), derivation=by("finite sum")))
        except ZeroDivisionError:
            needs = _for_powers_of_zero(f, x, masses, field)
            if needs is sympy.true or needs is sympy.false:
                found.append(Outcome(None, sympy.false))
            else:
                (narrow,) = _added_up(density, [f], x, points, Field(field.region.assuming(needs)))
                found.append(total(field, [narrow, Outcome(field.zero, needs)]))
    return found


def _for_powers_of_zero(f: Expr, x: Symbol, points: Iterable[Expr], field: Field) -> Boolean:
    """That their exponents are positive."""
    powers = ((power, {x: point}) for power in f.atoms(sympy.Pow) for point in points)
    exponents = (power.exp.xreplace(at) for power, at in powers if power.base.xreplace(at) == 0)
    return all_of(field, (positive(field(exponent)) for exponent in exponents))


class _Series:
    """Sums over U = 0, 1, ..., last."""

    def __init__(self, field: Field, last: Expr) -> None:
        self._field, self._last = field, last
        self._moments = Moments(field, NATURALS)

    def __call__(self, density: Expr, f: Expr) -> Outcome:
        for route in (self._by_kernels, self._by_series):
            try:
                return route(self._field(density) * self._field(f))
            except (NotStandard, ZeroDivisionError):
                continue
        return UNKNOWN

    def _by_kernels(self, summand: Element) -> Outcome:
        value, kernels = self._moments(summand)
        if self._last == oo:
            return Outcome(value, convergence(summand, NATURALS), kernels)
        return Outcome(value - self._moments(summand.subs({U: U + self._last + 1}))[0], derivation=kernels)

    def _by_series(self, summand: Element) -> Outcome:
        field = self._field
        summands, denominator = split(summand)
        polynomials: dict[Monomial, Element] = {}
        for coefficient, n, monomial in summands:
            polynomials[monomial] = polynomials.get(monomial, field.zero) + coefficient * U**n
        below = field.of_factors(denominator)
        parts = []
        for monomial, polynomial in polynomials.items():
            towering = any(atom.is_Pow and atom.exp == U and atom.base.has_free(U) for atom, _ in monomial)
            series = lagrange_sum if towering else hypergeometric_sum
            parts.append(series(polynomial, field.monomial(monomial) / below, self._last))
        return total(field, parts)
