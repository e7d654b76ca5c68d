"""Families that are linear in some representation of the density: exponential, mixture and α-families.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any

import sympy
from sympy import Expr, S

from symgeom.algebra.calculus import derivative, logarithm
from symgeom.algebra.domains import POSITIVE, REALS, UNIT, Domain
from symgeom.algebra.linear import row_reduce
from symgeom.algebra.scope import Scope, Symbols
from symgeom.errors import InputError
from symgeom.expectation.law import Law
from symgeom.models.mass import law_in


def _weighted(
    letter: str, domain: Domain, functions: Sequence[Any], variables: Symbols, constants: Symbols | None
) -> tuple[Scope, list[Expr]]:
    """A scope with a weight for each function but the first, and the functions read in it."""
    if len(functions) < 2 or isinstance(functions, str):
        raise InputError("give a list of functions that leaves at least one parameter")
    weights = {f"{letter}_{n}": domain for n in range(1, len(functions))}
    scope = Scope({"variables": variables, "parameters": weights, "constants": constants}, given=functions)
    return scope, [scope.expression(function) for function in functions]


def affine_law(
    alpha: Any, carrier: Any, functions: Sequence[Any], variables: Symbols, constants: Symbols | None
) -> Law:
    """Unnormalised, with ℓ^(α) = carrier + Σ θ^i function_i (2.65). For α ≠ 1 each θ^i is positive.

    For α > 1, where ℓ^(α) is negative, it is -ℓ^(α) that has this form.
    """
    order = Scope({}).expression(alpha)
    domain = REALS if order == 1 else POSITIVE
    given = functions if isinstance(functions, str) else [carrier, *functions]
    scope, (base, *terms) = _weighted("theta", domain, given, variables, constants)
    total = base + sympy.Add(*(theta * f for theta, f in zip(scope.symbols["parameters"], terms, strict=True)))
    if order == 1:
        return law_in(scope, sympy.exp(total))
    return law_in(scope, (abs(1 - order) / 2 * total) ** (2 / (1 - order)))


def mixture_law(components: Sequence[Any], variables: Symbols, constants: Symbols | None) -> Law:
    scope, (first, *others) = _weighted("w", UNIT, components, variables, constants)
    weights = scope.symbols["parameters"]
    density = (1 - sum(weights)) * first + sympy.Add(*(w * p for w, p in zip(weights, others, strict=True)))
    return law_in(scope, density).assuming(sum(weights) < 1 if len(weights) > 1 else sympy.true)


def representation(law: Law, mass: Expr, alpha: Expr) -> Expr:
    log_density = law.log_density + sympy.log(mass)
    return log_density if alpha == 1 else 2 / (1 - alpha) * sympy.exp((1 - alpha) / 2 * log_density)


def _scores(law: Law, mass: Expr) -> list[Expr]:
    return [score + derivative(logarithm(mass), p) for score, p in zip(law.scores, law.parameters, strict=True)]


def is_affine(law: Law, mass: Expr, alpha: Expr, *, up_to_a_factor: bool) -> bool:
    """Whether each ∂_i ∂_j ℓ^(α) is a combination of the ∂_k ℓ^(α), and perhaps of the direction of the mass."""
    if law.moves:
        return False
    parameters = law.parameters
    scores = _scores(law, mass)
    tangents = [S.One] * up_to_a_factor + scores
    bends = [
        derivative(scores[i], parameters[j]) + (1 - alpha) / 2 * scores[i] * scores[j]
        for i, j in combinations_with_replacement(range(len(parameters)), 2)
    ]
    return all(
        pivot < len(tangents)
        for pivot in row_reduce(law.values([*tangents, *bends]), len(tangents) + len(bends)).pivots
    )


def affine_order(law: Law, mass: Expr) -> Expr | None:
    """The α for which ℓ^(α) is linear in the parameters themselves (2.64), if there is one."""
    field, at = law.whole, law.parameters
    scores = [*map(field, _scores(law, mass))]
    if law.moves or not scores[0] or (ratio := scores[0].diff(at[0]) / scores[0] ** 2).free_symbols:
        return None
    linear = all(a.diff(p) == ratio * a * b for a in scores for b, p in zip(scores, at, strict=True))
    return (1 + 2 * ratio).expr if linear else None


def potential(law: Law, mass: Expr, alpha: Expr) -> Expr | None:
    """Ψ^(α) of (3.74), for an α-affine family."""
    if alpha != -1:
        return 2 * mass / (1 + alpha)
    (mean,), _ = law.expectations([law.log_density], patient=False)
    if mean.value is None or mean.conditions is not sympy.true:
        return None
    return mass * (mean.value.expr + sympy.log(mass) - 1)
