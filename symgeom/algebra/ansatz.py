"""Undetermined coefficients: candidate functions, and the linear relations between them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations_with_replacement
from typing import Any

import sympy
from sympy import Expr, Symbol

from symgeom.algebra.fractions import Element

Combination = dict[Any, Element]


def relations(vectors: Sequence[Sequence[Element]], symbols: Sequence[Symbol]) -> Iterator[dict[int, Element]]:
    """For each vector that depends on earlier ones, the weights of a sum that vanishes; its own weight is 1.

    The weights are free of the symbols.
    """
    field = vectors[0][0].field
    common = [field.common_divisor(entries, symbols) for entries in zip(*vectors, strict=True)]
    basis: list[tuple[Any, Combination, Combination]] = []
    for position, vector in enumerate(vectors):
        parts = ((entry * factor).separate(*symbols)[0] for entry, factor in zip(vector, common, strict=True))
        rest = {(i, monomial): c for i, part in enumerate(parts) for monomial, c in part.items()}
        weights = {position: field.one}
        for pivot, row, sources in basis:
            if pivot in rest:
                factor = rest[pivot] / row[pivot]
                rest, weights = _less(rest, row, factor), _less(weights, sources, factor)
        if rest:
            basis.append((min(rest, key=lambda key: len(rest[key])), rest, weights))
        else:
            yield weights


def _less(first: Combination, second: Combination, factor: Element) -> Combination:
    changed = {key: first.get(key, 0) - factor * value for key, value in second.items()}
    return {key: value for key, value in (first | changed).items() if value}


def products(pieces: Sequence[Element], degree: int) -> Iterator[Element]:
    """Those of 1 to `degree` pieces, shortest first."""
    for count in range(1, degree + 1):
        yield from (chosen[0].field.product(chosen) for chosen in combinations_with_replacement(pieces, count))


def poles(elements: Iterable[Element], symbols: Sequence[Symbol]) -> list[Element]:
    """The primes of their denominators that hold the symbols."""
    return list(dict.fromkeys(p for element in elements for p, _ in element.denominator if p.atoms_with(*symbols)))


def ancestors(atom: Expr) -> list[Expr]:
    """Functions that give this one when they are differentiated often enough."""
    if isinstance(atom, sympy.polygamma) and atom.args[0].is_Integer:
        order, z = atom.args
        return [sympy.loggamma(z), *(sympy.polygamma(lower, z) for lower in range(order))]
    if isinstance(atom, sympy.Derivative):
        lower = [atom.variables[:i] + atom.variables[i + 1 :] for i in range(len(atom.variables))]
        parents = list(dict.fromkeys(atom.expr.diff(*rest) if rest else atom.expr for rest in lower))
        return [*parents, *(older for parent in parents for older in ancestors(parent))]
    if isinstance(atom, sympy.sin | sympy.cos):
        return [sympy.sin(*atom.args), sympy.cos(*atom.args)]
    return []


def log_of_size(element: Element) -> Element:
    """log |element|."""
    return element.field.log(element * element.field.signum(element))
