"""Integrate or sum the variables out, the last one first."""

from collections.abc import Sequence
from dataclasses import replace

import sympy
from sympy import Expr, S, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import Domain, Inequality, Integers, Interval, Points, listed
from symgeom.algebra.field import Field
from symgeom.algebra.functions import hyper_derivative
from symgeom.expectation.gaussian import by_stein
from symgeom.expectation.outcome import UNKNOWN, Outcome, by_cases, either, total
from symgeom.expectation.pieces import pieces, switches
from symgeom.expectation.substitution import integrals
from symgeom.expectation.sums import sums

_FEW_CASES = 3
_FEW_SWITCHES = 6  # beyond which a table is read outcome by outcome, as each cut passes over all of it


def integrate(
    density: Expr, integrands: list[Expr], support: Sequence[tuple[Symbol, Domain]], field: Field
) -> list[Outcome]:
    """Of each integrand times the density; the field's region leaves the variables out."""
    found = by_stein(density, integrands, support, field)
    left = [f for f, outcome in zip(integrands, found, strict=True) if not outcome.settled]
    rest = iter(_in_turn(density, left, support, field) if left else ())
    return [outcome if outcome.settled else next(rest) for outcome in found]


def _in_turn(
    density: Expr, integrands: list[Expr], support: Sequence[tuple[Symbol, Domain]], field: Field
) -> list[Outcome]:
    *others, (x, domain) = support
    if not others:
        return _over(density, integrands, x, domain, field)
    inner = Field(field.region.extended(dict(others)))
    marginal, *found = _over(density, [S.One, *integrands], x, domain, inner)
    if not marginal.value or marginal.conditions.has_free(*dict(others)):
        return [UNKNOWN] * len(integrands)
    usable = {n: outcome for n, outcome in enumerate(found) if _leads_on(outcome, [y for y, _ in others])}
    means = [(inner(outcome.value) / marginal.value).expr for outcome in usable.values()]
    onward = dict(zip(usable, integrate(marginal.value.expr, means, others, field), strict=True)) if means else {}
    return [
        total(field, [replace(outcome, value=field.zero), onward[n]])
        if n in onward
        else Outcome(None, sympy.true if outcome.conditions.has_free(*dict(others)) else outcome.conditions)
        for n, outcome in enumerate(found)
    ]


def _leads_on(outcome: Outcome, variables: Sequence[Symbol]) -> bool:
    """No kernel takes the derivative of a hypergeometric function in a parameter, so that search is spared."""
    if outcome.value is None or outcome.conditions.has_free(*variables):
        return False
    return not any(atom.has(hyper_derivative) for atom in outcome.value.atoms_with(*variables))


def _over(density: Expr, integrands: list[Expr], x: Symbol, domain: Domain, field: Field) -> list[Outcome]:
    whole = sympy.Tuple(density, *integrands)
    if 0 < len(fixed := _fixed_cases(whole, x, field)) <= _FEW_CASES:
        sides = []
        for case, truth in ((fixed[0], sympy.true), (~fixed[0], sympy.false)):
            weight, *own = whole.xreplace({fixed[0]: truth})
            there = Field(field.region.assuming(case)) if isinstance(case, Inequality) else field
            sides.append(_over(weight, own, x, domain, there))
        return [either(field, fixed[0], pair) for pair in zip(*sides, strict=True)]
    found = switches(whole, x)
    is_table = len(found) > _FEW_SWITCHES and all(switch.free_symbols == {x} for switch in found)
    if is_table and (points := listed(domain, 4 * len(found))):
        return sums(density, integrands, x, Points(points), field)

    def solve(case: Field) -> list[Outcome]:
        parts = [[Outcome(case.zero)] * len(integrands)]
        for piece in pieces((density, *integrands), x, domain, case.region):
            weight, *own = piece.exprs
            if weight != 0:
                finite = [f for f in own if f not in (S.Zero, S.Infinity)]
                found = dict(zip(finite, _on_a_piece(weight, finite, x, piece.domain, case), strict=True))
                found |= {S.Zero: Outcome(case.zero), S.Infinity: _of_infinity(piece.domain, case)}
                parts.append([found[f] for f in own])
        return [total(case, column) for column in zip(*parts, strict=True)]

    return by_cases(field, solve) or [UNKNOWN] * len(integrands)


def _fixed_cases(expr: sympy.Basic, x: Symbol, field: Field) -> list[Boolean]:
    """The open comparisons that are free of x, and choose between functions of it."""
    cases = (case for call in expr.atoms(sympy.Piecewise) for _, case in call.args if call.has_free(x))
    comparisons = {c for case in cases if not case.has_free(x) for c in case.atoms(Relational)}
    return [c for c in sympy.ordered(comparisons) if field.sign.decide(c) == c]


def _of_infinity(domain: Domain, field: Field) -> Outcome:
    """Finite only over a run of integers that is empty."""
    if isinstance(domain, Integers) and not (length := domain.upper - domain.lower).has(S.Infinity):
        empty = field.sign.decide(sympy.Le(length, -1))
        return Outcome(None if empty is sympy.false else field.zero, empty)
    return Outcome(None, sympy.false)


def _on_a_piece(density: Expr, integrands: list[Expr], x: Symbol, domain: Domain, field: Field) -> list[Outcome]:
    if not integrands:
        return []
    if isinstance(domain, Interval):
        return integrals(density, integrands, x, domain, field)
    return sums(density, integrands, x, domain, field)
