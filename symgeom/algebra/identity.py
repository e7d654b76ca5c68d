"""Whether an element is zero, by evaluation: the normal form does not know every relation between atoms."""

from collections.abc import Iterator, Mapping
from math import prod

import sympy
from sympy import Basic, Expr

from symgeom.algebra.domains import REALS, Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.kinks import KINKS
from symgeom.algebra.sampling import Point, approximate, sample
from symgeom.algebra.trees import UNEVALUATED
from symgeom.algebra.unknowns import examples, exemplified
from symgeom.algebra.zeros import Zeros, breaks

_POINTS = 12  # enough to visit the pieces of a piecewise formula


def _is_rough(element: Element) -> bool:
    return any(atom.has(*UNEVALUATED) for atom in element.atoms)


def _terms(polynomial: Element, atoms: Mapping[Expr, Expr], point: Point, digits: int) -> list[Expr] | None:
    values = {atom: approximate(atoms.get(atom, atom), point, digits) for atom in polynomial.atoms}
    if not all(value.is_number and value.is_finite and not value.atoms(sympy.Function) for value in values.values()):
        return None
    return [(c * prod(values[atom] ** power for atom, power in powers)).expand() for c, powers in polynomial.terms()]


def _points(element: Element, region: Region, count: int) -> Iterator[Point]:
    """Samples, and then points on both sides of each kink, however far away that is."""
    yield from sample(region, count, free=element.free_symbols)
    if kinks := breaks(element.atoms):
        free = dict.fromkeys(sympy.ordered(element.free_symbols), REALS)
        yield from Zeros(Field(Region(free).joined(region))).beside(kinks)


def seems_zero(element: Element) -> bool:
    """Whether it is zero, or its terms cancel to rounding error at generic points. A guard, not a proof."""
    numerator = element.numerator
    if len(element) < 2 or all(atom.is_Symbol for atom in numerator.atoms):
        return not element
    # Fifteen digits of an integral may take mpmath seconds, and are not needed where little cancels.
    looks = [(1e-6, 12), (1e-9, 15)] if _is_rough(numerator) else [(1e-22, 30)]
    verdict = False
    has_pieces = any(atom.has(*KINKS) for atom in numerator.atoms) and not _is_rough(numerator)
    for point in _points(element, element.field.region, _POINTS if has_pieces else 2):
        for tolerance, digits in looks:
            terms = _terms(numerator, {}, point, digits)
            if terms is None or abs(sum(terms)) > tolerance * sum(map(abs, terms)):
                return False
        verdict = True
    return verdict


def counterexample(element: Element, region: Region) -> dict[Basic, Expr] | None:
    """A point of the region where the element is finite and clearly not zero, with a choice of undefined functions."""
    functions = examples(element.atoms)
    atoms = {atom: exemplified(atom, functions) for atom in element.atoms}
    tolerance, precisions = (1e-6, (15, 15)) if _is_rough(element) else (1e-25, (40, 70))

    def is_nonzero(polynomial: Element, point: Point) -> bool:
        rough, fine = (_terms(polynomial, atoms, point, digits) for digits in precisions)
        if rough is None or fine is None:
            return False
        noise = max(tolerance * sum(map(abs, fine)), 10**6 * abs(sum(rough) - sum(fine)))
        return bool(abs(sum(fine)) > noise)

    parts = [element.numerator, *(prime for prime, _ in element.denominator)]
    for point in _points(element, region, _POINTS):
        if all(is_nonzero(part, point) for part in parts):
            return {**point, **functions}
    return None
