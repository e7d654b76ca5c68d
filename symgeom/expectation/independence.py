"""A law as a product of laws of independent groups of its variables."""

from collections.abc import Iterator, Sequence

import sympy
from sympy import Expr, Mul, S, Symbol

from symgeom.algebra.domains import Interval, Region, mentioned
from symgeom.algebra.memory import remembered
from symgeom.expectation.law import Law
from symgeom.expectation.linkage import linked


@remembered
def independent_parts(law: Law) -> list[Law]:
    """Each with mass 1. There are none unless the density is written as such a product, and the masses close."""
    if len(law.variables) <= 2:  # which are integrated and checked together as easily
        return []
    factors = list(_factors(law.density, law.variables))
    bounds = [sympy.Tuple(x, *mentioned(domain)) for x, domain in law.support]
    groups = linked((part.free_symbols for part in (*factors, *bounds, *law.own_region.where)), law.variables)
    parts = []
    for group in groups if len(groups) > 1 else ():
        support = {x: domain for x, domain in law.support if x in group}
        own = Region(support, tuple(c for c in law.own_region.where if c.has_free(*group)))
        kernel = Mul(*(factor for factor in factors if factor.has_free(*group)))
        region = own.joined(law.field.region)
        (mass,) = Law(kernel, tuple(support), (), region).integrals([S.One])
        if not mass.value:
            return []
        density = kernel / mass.value.expr
        held = sympy.Tuple(density, *own.conditions()).free_symbols
        parts.append(Law(density, tuple(support), tuple(u for u in law.parameters if u in held), region))
    return parts


def is_quicker_whole(law: Law) -> bool:
    """For moments of its statistics, which need no integral, and which cubature checks all at once."""
    return all(isinstance(domain, Interval) for _, domain in law.support) and law.exponential is not None


def _factors(density: Expr, variables: Sequence[Symbol]) -> Iterator[Expr]:
    for factor in Mul.make_args(density):
        if isinstance(factor, sympy.exp):
            yield from map(sympy.exp, _terms(factor.args[0], variables))
        else:
            yield factor


def _terms(total: Expr, variables: Sequence[Symbol]) -> Iterator[Expr]:
    """With constant factors multiplied in."""
    for term in sympy.Add.make_args(total):
        scale, rest = term.as_independent(*variables, as_Add=False)
        yield from (scale * part for part in _terms(rest, variables)) if rest.is_Add else [term]
