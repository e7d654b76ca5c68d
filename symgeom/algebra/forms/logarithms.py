"""A linear combination of atoms, with its logarithms joined: log(σ/τ), log B(a, b), log(2πe σ²)/2."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from math import prod
from typing import TYPE_CHECKING

import sympy
from sympy import Expr, Rational, S

from symgeom.algebra.forms.layout import Leaf, Product, exact
from symgeom.algebra.fractions import Element

if TYPE_CHECKING:
    from symgeom.algebra.forms.planner import Planner

Weights = dict[Expr, Rational]  # of each atom, and of 1

_HIGHEST_POWER = 4  # inside a logarithm, where it might overflow
_LONGEST_PRODUCT = 1000  # terms of arguments multiplied out, beyond which sums keep a logarithm each
_LOG_PI = sympy.log(sympy.pi, evaluate=False)


def linear_terms(combination: Element, planner: Planner) -> list[Product]:
    position = planner.atoms.position
    pairs = [(powers[0][0] if powers else S.One, c) for c, powers in reversed(combination.terms())]
    weights = dict(sorted(pairs, key=lambda pair: position(pair[0])))
    terms = [*_log_betas(weights, planner), *_log_factorials(weights, planner)]
    spelling = planner.atoms.spelling
    logs = {a: c for a, c in weights.items() if type(spelling(a)) is sympy.log and _argument(a, planner).sign == 1}
    if prod(len(_argument(atom, planner)) for atom in logs) > _LONGEST_PRODUCT:
        logs = {atom: c for atom, c in logs.items() if len(_argument(atom, planner)) == 1}
    if len(logs) > 1:
        if _LOG_PI in logs and weights.get(S.One) == logs[_LOG_PI]:
            logs[S.One] = logs[_LOG_PI]
        weights = {atom: c for atom, c in weights.items() if atom not in logs}
        terms += min(_arrangements(logs, planner), key=lambda found: sum(term.cost + 1 for term in found))
    return terms + [
        _times(c, planner.atom(atom)) if atom != 1 else Product(exact(c), {}) for atom, c in weights.items()
    ]


def _times(weight: Rational, form: Product) -> Product:
    return Product(exact(weight) * form.coefficient, form.powers)


def _log_betas(weights: Weights, planner: Planner) -> Iterator[Product]:
    """Takes each log Γ(a) + log Γ(b) - log Γ(a + b) out of the weights; log π is 2 log Γ(1/2)."""
    field = planner.field
    arguments = {atom: field(atom.args[0]) for atom in weights if isinstance(atom, sympy.loggamma)}
    arguments = {atom: z for atom, z in arguments.items() if z.sign == 1}
    if len(arguments) > 1 and _LOG_PI in weights:
        arguments[_LOG_PI] = field(S.Half)
    for (first, a), (second, b) in combinations(arguments.items(), 2):
        third = next((atom for atom, z in arguments.items() if z == a + b), None)
        if not {first, second, third} <= weights.keys():
            continue
        weight = weights[first]
        if weight == weights[second] * (2 if second == _LOG_PI else 1) == -weights[third]:
            del weights[first], weights[second], weights[third]
            beta = planner.atoms.spelled(sympy.beta(*sympy.ordered([a.expr, b.expr]), evaluate=False))
            yield _times(weight, planner.call(sympy.log, beta))


def _log_factorials(weights: Weights, planner: Planner) -> Iterator[Product]:
    """Takes each log z + log Γ(z) out of the weights, as log Γ(z + 1)."""
    for atom in [atom for atom in weights if isinstance(atom, sympy.loggamma)]:
        z, weight = planner.field(atom.args[0]), weights[atom]
        if z.sign != 1 or len(logarithm := planner.field.log(z)) > 1 or len(logarithm.atoms) != 1:
            continue
        if weights.get(logarithm.atoms[0]) == weight * logarithm.terms()[0][0]:
            del weights[atom], weights[logarithm.atoms[0]]
            yield _times(weight, planner.call(sympy.loggamma, z + 1))


def _arrangements(logs: Weights, planner: Planner) -> Iterator[list[Product]]:
    """One logarithm for each size of weight, or one for all."""
    by_size: dict[Rational, Weights] = defaultdict(dict)
    for atom, weight in logs.items():
        by_size[abs(weight)][atom] = weight
    yield [_joined(group, size, planner) for size, group in by_size.items()]
    unit = min(by_size)
    raised = [atom for atom, weight in logs.items() if abs(weight) > unit]
    ratios_fit = all((size / unit).is_Integer and size <= _HIGHEST_POWER * unit for size in by_size)
    if raised and ratios_fit and all(_argument(atom, planner).expr.is_Atom for atom in raised):
        yield [_joined(logs, unit, planner)]


def _argument(logarithm: Expr, planner: Planner) -> Element:
    return planner.field(S.Exp1 if logarithm == 1 else planner.atoms.spelling(logarithm).args[0])


def _joined(logs: Weights, unit: Rational, planner: Planner) -> Product:
    unit = unit if any(weight > 0 for weight in logs.values()) else -unit
    argument = planner.field.product(_argument(atom, planner) ** int(weight / unit) for atom, weight in logs.items())
    form = planner.call(sympy.log, argument)
    (leaf,) = form.powers
    if isinstance(leaf, Leaf) and argument.numerator.free_symbols and argument.denominator:
        leaf.opposite = lambda: planner.call(sympy.log, 1 / argument).expr
    return _times(unit, form)
