"""Where the scores of a conditional model depend on each other, as functions of its inputs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations

import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import Region
from symgeom.algebra.emptiness import is_empty
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.linear import Echelon, row_reduce
from symgeom.algebra.roots import roots
from symgeom.errors import DerivationError
from symgeom.expectation.exponential import coefficient_matrix

Stratum = dict[Symbol, Expr]  # some parameters in terms of the others


def singular_set(
    scores: Sequence[Expr],
    variables: tuple[Symbol, ...],
    parameters: tuple[Symbol, ...],
    region: Region,
    points: Sequence[Stratum] = (),
) -> Boolean:
    """A union of strata, on each of which the dependence is proved.

    The scores are combinations of basic functions. They can become dependent where a minor of the coefficients
    vanishes, or where the basic functions do so: where an argument is constant, or two agree up to their sign.
    The `points` are all the values of those variables that have only a few.
    """
    found: list[Stratum] = []
    seen: set[frozenset[tuple[Symbol, Expr]]] = set()
    pending: list[Stratum] = [{}]
    while pending:
        stratum = pending.pop(0)
        key, there = frozenset(stratum.items()), region.at(stratum)
        if key in seen or sympy.false in there.where or is_empty(there) or any(_within(stratum, s) for s in found):
            continue
        seen.add(key)
        free = tuple(parameter for parameter in parameters if parameter not in stratum)
        field, functions = Field(there), [score.xreplace(stratum) for score in scores]
        with suppress(ZeroDivisionError):  # the model itself is not defined there
            echelons = [_reduced(functions, variables, field, at) for at in ([{}], points) if at]
            if any(len(echelon.pivots) < len(functions) for echelon in echelons):
                found = [*(other for other in found if not _within(other, stratum)), stratum]
                continue
            systems = [[echelons[0].determinant], *_coincidences(functions, variables, field)]
            pending += [_joined(stratum, more) for system in systems for more in _solutions(system, free) if more]
            if points and all(atom.is_Symbol for atom in echelons[1].determinant.atoms):
                pending += [_joined(stratum, more) for more in _solutions([echelons[1].determinant], free) if more]
    return sympy.Or(*(sympy.And(*(sympy.Eq(*pair) for pair in stratum.items())) for stratum in found))


def _reduced(functions: list[Expr], variables: tuple[Symbol, ...], field: Field, points: Sequence[Stratum]) -> Echelon:
    """Their coefficients, with some of the variables at each of these points."""
    tables = (coefficient_matrix([field(f.xreplace(point)) for f in functions], variables) for point in points)
    return row_reduce([row for rows in tables for row in rows], len(functions))


def _coincidences(functions: list[Expr], variables: tuple[Symbol, ...], field: Field) -> Iterator[list[Element]]:
    """Systems of equations. A power with a symbolic exponent is an exponential, which may meet any other power."""
    whole = sympy.Tuple(*functions)
    powers = [power for power in whole.atoms(sympy.Pow) if power.has_free(*variables)]
    bases = {power.base for power in powers if not power.exp.is_number}
    exponents = [*(p.exp * sympy.log(p.base) for p in powers if p.base in bases), *map(sympy.log, bases)]
    arguments = [*(call.args[0] for call in whole.atoms(sympy.Function) if isinstance(call.args[0], Expr)), *exponents]
    forms = [form for form in dict.fromkeys(map(field, sympy.ordered(arguments))) if form.atoms_with(*variables)]
    pairs = (first - sign * second for first, second in combinations(forms, 2) for sign in (1, -1))
    for form in (*forms, *pairs):
        coefficients = form.separate(*variables)[0]
        yield from ([c for monomial, c in coefficients.items() if monomial], list(coefficients.values()))


def _solutions(equations: list[Element], parameters: Sequence[Symbol]) -> Iterator[Stratum]:
    if not (equations := [equation for equation in equations if equation]):
        yield {}
        return
    first, *others = equations
    for prime, power in first.factors()[1]:
        for step in _zeros(prime, parameters) if power > 0 else ():
            with suppress(ZeroDivisionError):
                rest = [equation.subs(step) for equation in (first, *others)]
                yield from [_joined(step, more) for more in _solutions(rest, parameters)]


def _zeros(prime: Element, parameters: Sequence[Symbol]) -> Iterator[Stratum]:
    """Strata that cover the real zeros of an irreducible polynomial."""
    present = [parameter for parameter in reversed(parameters) if prime.atoms_with(parameter)]
    if prime.sign or not present:  # it may still touch zero, as a sum of squares does
        with suppress(ZeroDivisionError):
            yield from ({x: S.Zero} for x in present[:1] if not prime.subs(dict.fromkeys(present, S.Zero)))
        return
    for x in sorted(present, key=lambda x: (prime.atoms_with(x) != [x], prime.degree_in(x))):
        if values := [root for root in roots(prime, x) if not root.expr.has(sympy.I)]:
            yield from ({x: root.expr} for root in values)
            if prime.atoms_with(x) == [x]:  # or it vanishes whatever x is
                yield from _solutions(prime.coefficients(x), parameters)
            return
    raise DerivationError(f"cannot solve {prime.expr} = 0, where the metric may be singular")


def _joined(stratum: Stratum, more: Stratum) -> Stratum:
    return {parameter: value.xreplace(more) for parameter, value in stratum.items()} | more


def _within(inner: Stratum, outer: Stratum) -> bool:
    with suppress(ZeroDivisionError):
        return not any(Field(Region())((x - value).xreplace(inner)) for x, value in outer.items())
    return False
