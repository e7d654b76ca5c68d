"""An expectation with no closed form, as an integral from which location and scale are factored out."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from sympy import Dummy, Expr, Pow, S, Symbol, log

from symgeom.algebra.domains import Domain, Integers, Interval
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.nodes import expectation_node, integral_node


class _Move(NamedTuple):
    """A shift or a stretch of the variable, after which a symbol is left only in a factor of the density."""

    variable: Mapping[Symbol, Expr]
    neutral: Mapping[Symbol, Expr]  # 0 for a location, and 1 for a scale
    factor: Expr
    density: Expr  # at that value, and without the factor
    support: Mapping[Symbol, Domain]


def reduced_nodes(
    density: Expr, integrands: list[Expr], support: Mapping[Symbol, Domain], field: Field
) -> list[Element]:
    if (first := _first_term(density, support, field)) is not None:
        terms = [_first_term(f * density, support, field) for f in integrands]
        if len(known := [term for term in terms if term is not None]) == len(terms):
            rest = density / (1 - first).expr
            means = (expectation_node(f, rest, _later(support)) for f in integrands)
            return [term + (1 - first) * mean for term, mean in zip(known, means, strict=True)]
    standard: dict[Symbol, Expr] = {}
    while move := next((move for move in _moves(density, support, field) if move.factor == 1), None):
        density, support = move.density, move.support
        integrands = [f.xreplace(move.variable) for f in integrands]
        standard |= move.neutral
    whole = Field(field.region.extended(support))
    return [_node(f, density, support, standard, whole, field) for f in integrands]


def unevaluated_mass(density: Expr, support: Mapping[Symbol, Domain], field: Field) -> Expr:
    if (first := _first_term(density, support, field)) is not None:
        return first.expr + integral_node(density, _later(support))
    if move := next(_moves(density, support, field), None):
        return move.factor * unevaluated_mass(move.density, move.support, field)
    return integral_node(density, support)


def _first_term(f: Expr, support: Mapping[Symbol, Domain], field: Field) -> Element | None:
    """Of a sum, if it holds 0^b. It must stand apart, as a derivative would make it 0^b log 0."""
    (x, domain), *others = support.items()
    if others or not isinstance(domain, Integers):
        return None
    start, infinite = {x: domain.lower}, Dummy()
    if not any(p.base.xreplace(start) == 0 for p in f.atoms(Pow) if p.exp.free_symbols and not p.exp.has_free(x)):
        return None
    logarithms = {call: infinite for call in f.atoms(log) if call.args[0].xreplace(start) == 0}
    try:
        term = field(f.xreplace(logarithms).xreplace(start))
    except ZeroDivisionError:
        return None
    return None if term.atoms_with(infinite) else term


def _later(support: Mapping[Symbol, Any]) -> dict[Symbol, Domain]:
    return {x: Integers(domain.lower + 1, domain.upper) for x, domain in support.items()}


def _preimage(domain: Interval, symbol: Symbol, neutral: Expr) -> Interval:
    ends = (domain.lower, domain.upper)
    return Interval(*(end if end.is_infinite else end / symbol if neutral else end - symbol for end in ends))


def _moves(density: Expr, support: Mapping[Symbol, Domain], field: Field) -> Iterator[_Move]:
    (x, domain), *others = support.items()
    if others or not isinstance(domain, Interval):
        return
    for symbol in filter(density.has_free, field.region.domains):
        for moved, stretch, neutral in ((x + symbol, S.One, S.Zero), (x * symbol, symbol, S.One)):
            image = _preimage(domain, symbol, neutral)
            if image.lower.has_free(symbol) or image.upper.has_free(symbol) or (neutral and field(symbol).sign != 1):
                continue
            there, pulled = Field(field.region.extended({x: image})), density.xreplace({x: moved}) * stretch
            try:
                plain = pulled.xreplace({symbol: neutral})
                factor = there(pulled) / there(plain)
            except ZeroDivisionError:
                continue
            if not factor.atoms_with(x):
                yield _Move({x: moved}, {symbol: neutral}, factor.expr, plain, {x: image})


def _node(
    f: Expr, density: Expr, support: Mapping[Symbol, Domain], standard: dict[Symbol, Expr], whole: Field, field: Field
) -> Element:
    if not f.has_free(*support):
        return field(f)
    plain = f.xreplace(standard)
    try:
        factor = whole(f) / whole(plain) if standard else whole.one
        offset = whole(f) - whole(plain) if standard else whole.zero
    except ZeroDivisionError:
        factor = offset = whole(next(iter(support)))
    if not factor.atoms_with(*support):
        return field(factor) * expectation_node(plain, density, support)
    if not offset.atoms_with(*support):
        return field(offset) + expectation_node(plain, density, support)
    return field(expectation_node(f, density, support))
