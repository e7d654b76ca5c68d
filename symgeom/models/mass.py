"""Read a density, and see to it that its mass is 1."""

import math
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import combinations
from typing import Any

import sympy
from sympy import DiracDelta, Expr, S, Symbol

from symgeom.algebra.domains import Interval, Region, mentioned
from symgeom.algebra.precise import evaluator
from symgeom.algebra.sampling import Point, holds, sample
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.swell import bounded, check_degree
from symgeom.algebra.text.limits import refusing_undefined
from symgeom.algebra.text.names import shortened
from symgeom.algebra.trees import UNEVALUATED
from symgeom.deadlines import within
from symgeom.errors import DerivationError, InputError
from symgeom.expectation.law import Law
from symgeom.expectation.outcome import UNKNOWN, Outcome
from symgeom.expectation.pieces import with_moduli, with_steps_as_cases
from symgeom.expectation.unevaluated import unevaluated_mass
from symgeom.models.isolated import by_its_limits
from symgeom.progress import working

_EFFORT, _EFFORT_ONCE_REFUTED = (20_000, math.inf), (500, 2.0)  # terms and seconds
_TERMS_SHOWN = 12


def read_law(
    density: Any,
    variables: Symbols,
    parameters: Symbols,
    constants: Symbols | None,
    where: Any,
    logarithmic: bool = False,
) -> Law:
    scope = Scope({"variables": variables, "parameters": parameters, "constants": constants}, where, given=[density])
    expr = scope.expression(density)
    return law_in(scope, _exponentiated(expr) if logarithmic else expr)


def law_in(scope: Scope, expr: Expr) -> Law:
    if not scope.symbols["variables"]:
        raise InputError("a model needs at least one variable")
    if expr.is_infinite:
        raise InputError("the density is infinite")
    if undefined := expr.atoms(sympy.core.function.AppliedUndef):
        raise InputError(f"the density holds the unknown function {min(map(str, undefined))}")
    variables = outermost_first(scope.symbols["variables"], scope.region)
    expr = by_its_limits(expr, variables, scope.symbols["parameters"], scope.region)
    density = with_steps_as_cases(with_moduli(expr, variables), variables, scope.region)
    law = Law(density, variables, scope.symbols["parameters"], scope.region)
    return _with_deltas_as_masses(law) if expr.has(DiracDelta) else law


@refusing_undefined()
def _exponentiated(expr: Expr) -> Expr:
    if isinstance(expr, sympy.Piecewise):
        return sympy.Piecewise(*((_exponentiated(value), condition) for value, condition in expr.args))
    for coefficient, rest in (term.as_coeff_Mul() for term in sympy.Add.make_args(expr)):
        if isinstance(rest, sympy.log) and rest.is_number and coefficient.is_finite:  # SymPy works this power out
            check_degree(int(abs(coefficient)))
    return sympy.exp(expr)


def outermost_first(variables: tuple[Symbol, ...], region: Region) -> tuple[Symbol, ...]:
    """As declared, unless a bound mentions a later variable."""
    needs = {x: [y for y in variables if y in mentioned(region.domains[x])] for x in variables}
    in_order = all(variables.index(y) < n for n, x in enumerate(variables) for y in needs[x])
    return variables if in_order else tuple(TopologicalSorter(needs).static_order())


def _with_deltas_as_masses(law: Law) -> Law:
    x = law.variables[0]
    deltas = list(sympy.ordered(law.density.atoms(DiracDelta)))
    smooth = law.density.xreplace(dict.fromkeys(deltas, S.Zero))
    masses: dict[Expr, Expr] = {}
    for delta in deltas:
        marker = sympy.Dummy()
        slope, share = delta.args[0].diff(x), law.density.xreplace({delta: marker}).diff(marker)
        if (
            len(law.variables) > 1
            or len(delta.args) > 1
            or slope.has_free(x)
            or slope == 0
            or share.has(DiracDelta, marker)
        ):
            raise InputError("a point mass is written w DiracDelta(x - c), in a model of one variable")
        point = sympy.expand(x - delta.args[0] / slope)
        masses[point] = masses.get(point, 0) + share.xreplace({x: point}) / abs(slope)
    shares = dict(masses)
    for c, d in combinations(shares, 2):  # where two coincide, the first carries both
        masses[c] += sympy.Piecewise((shares[d], law.field.sign.decide(sympy.Eq(c, d))), (0, True))
    density = sympy.Piecewise(*((masses[c], sympy.Eq(x, c, evaluate=False)) for c in masses), (smooth, True))
    return _with_masses(replace(law, density=density), tuple(masses))


def _with_masses(law: Law, masses: tuple[Expr, ...]) -> Law:
    """An end of the domain that carries one belongs to the domain."""
    ((x, domain),) = law.support
    if isinstance(domain, Interval):
        closed = {f"{side}_closed": True for side in ("lower", "upper") if getattr(domain, side) in masses}
        law = replace(law, region=law.region.extended({x: replace(domain, **closed)}))
    if outside := [point for point in masses if law.whole.sign.decide(sympy.Eq(x, point)) is sympy.false]:
        raise InputError(f"the point mass at {outside[0]} is outside the domain of {x}")
    return replace(law, masses=masses)


def _singled_out(law: Law) -> tuple[Expr, ...]:
    """The values of a continuous variable at which a Piecewise density has a value of its own."""
    (x, domain), *others = law.support
    equations = sympy.ordered(law.density.atoms(sympy.Eq)) if isinstance(domain, Interval) and not others else ()
    return tuple(
        e.rhs if e.lhs == x else e.lhs for e in equations if x in e.args and not (e.lhs - e.rhs).diff(x).has(x)
    )


def _is_one(mass: Expr, point: Point) -> bool:
    precisions = (20,) if mass.has(*UNEVALUATED) else (20, 100)  # a closed form may cancel
    return any(abs(evaluator(point, digits)(mass) - 1) < 1e-12 for digits in precisions)


def _mass(law: Law, effort: tuple[int, float] = _EFFORT) -> Outcome:
    terms, seconds = effort
    try:
        with bounded(terms), working("integrating the density"):
            return within(seconds, lambda: law.integrals([S.One])[0])
    except DerivationError:  # which leaves it to quadrature
        return UNKNOWN
    except (ZeroDivisionError, ValueError):
        raise InputError("the density is infinite or undefined at a value that its variables take") from None
    except TypeError:  # SymPy's answer to comparing a number that is not real
        law.verify([(S.One, S.One)])  # which names a point, if it finds one
        raise InputError("the density is not real on the whole of its domain") from None


@working("checking the mass")
def checked(law: Law) -> Law:
    """The law, if its mass is 1. Values at single points are probabilities if the mass is short without them."""
    verdict = law.verify([(S.One, S.One)])
    if verdict.status == "confirmed":
        return law
    mass = _mass(law, _EFFORT_ONCE_REFUTED if verdict.status == "refuted" else _EFFORT)
    points = list(sample(law.field.region, 8, spread=2))
    finite = all(holds(mass.conditions, point) for point in points)
    if finite and mass.value is not None and all(_is_one(mass.value.expr, point) for point in points):
        return law
    if not law.masses and (singled := _singled_out(law)):
        return checked(_with_masses(law, singled))
    if mass.conditions is sympy.false:
        cause = "the mass is infinite"
    elif not finite:
        cause = f"the mass is finite only where {shortened(mass.conditions)}"
    elif mass.value is not None and (verdict.status != "refuted" or law.masses):
        cause = f"the mass is {shortened(mass.value.expr)}, not 1"
    elif verdict.status == "refuted":
        is_short = mass.value is not None and mass.value.atoms and len(mass.value) <= _TERMS_SHOWN
        cause = verdict.detail + (f"; exactly, {shortened(mass.value.expr)}" if mass.value and is_short else "")
    else:
        raise DerivationError(f"the mass of the density could not be confirmed: {verdict.detail}")
    raise InputError(f"the density is not normalised: {cause}")


def _diverges(law: Law) -> bool:
    return law.verify([(S.One, S.One)]).found == math.inf


@working("normalising")
def normalised(law: Law) -> tuple[Law, Expr]:
    """The law divided by its mass, and that mass, on the part of the region where it is finite."""
    mass = _mass(law)
    if mass.conditions is sympy.false or (mass.value is None and _diverges(law.assuming(mass.conditions))):
        raise InputError("the density cannot be normalised: its mass is infinite")
    law = law.assuming(mass.conditions)
    closed = mass.value is not None and law.verify([(S.One, mass.value.expr)]).status != "refuted"
    if closed and not mass.value:
        raise InputError("the density cannot be normalised: its mass is 0")
    normaliser = mass.value.expr if closed else unevaluated_mass(law.weight, dict(law.support), law.field)  # type: ignore[union-attr]
    return checked(replace(law, density=law.density / normaliser)), normaliser
