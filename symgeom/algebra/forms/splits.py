"""Ways to write an element as a sum of smaller ones. None of them brings a new divisor."""

from collections import Counter
from collections.abc import Collection
from fractions import Fraction

from sympy import Expr, sign

from symgeom.algebra.forms.layout import exact
from symgeom.algebra.fractions import Element
from symgeom.algebra.relations import constant_term
from symgeom.algebra.swell import HIGH_DEGREE

_HIGHEST_COMPLETED = 6


def by_atoms(element: Element, atoms: Collection[Expr]) -> list[Element]:
    """One part for each monomial in these atoms."""
    return [part * element.field.monomial(powers) for powers, part in element.collect(atoms).items()]


def frequencies(element: Element) -> Counter[Expr]:
    """In how many terms of the numerator each atom occurs."""
    return Counter(atom for _, powers in element.terms() for atom, _ in powers)


def adds_no_divisor(new: Element, old: Element) -> bool:
    known = {prime.key for prime, _ in old.denominator}
    return all(prime.key in known or not prime.free_symbols for prime, _ in new.denominator)


def completed_power(element: Element, atom: Expr) -> tuple[Element, list[Element]] | None:
    """A shifted atom u and the coefficients of its powers, of which the second highest is 0; if that saves terms."""
    if any(atom in prime.atoms for prime, _ in element.denominator) or atom in element.field.relations:
        return None
    n = element.degree_in(atom)
    if not 2 <= n <= _HIGHEST_COMPLETED or not (c := element.coefficients(atom))[-2] or len(c[-1]) > len(c[-2]):
        return None
    field, shift = element.field, c[-2] / (n * c[-1])
    # The square of a sign is 1 in the normal form, but not where the sign is 0.
    if not adds_no_divisor(shift, element) or any(isinstance(other, sign) for other in shift.atoms):
        return None
    c = field.shifted(c, -shift)
    return (field.atom(atom) + shift, c) if sum(map(len, c)) + len(shift) <= len(element) else None


def partial_fractions(element: Element, prime: Element, power: int) -> list[Element]:
    """What has the prime's highest power as a divisor, and the rest; if that takes no more terms."""
    if max(map(element.degree_in, prime.atoms)) > HIGH_DEGREE:
        return []
    if len(prime) == 1:
        pole = element.field.polynomial(element.coefficients(prime.atoms[0])[:power], prime)
    else:
        atom = next((atom for atom in reversed(prime.atoms) if _has_fixed_slope(prime, atom)), None)
        if atom is None:
            return []
        constant, slope = prime.coefficients(atom)
        divisor = element.field.product(other**n for other, n in element.denominator if other is not prime)
        top, bottom = (
            part.field.polynomial(part.coefficients(atom), -constant / slope) for part in (element.numerator, divisor)
        )
        pole = bottom and top / bottom / prime**power
    rest = element - pole
    return (
        [pole, rest]
        if pole and rest and len(pole) + len(rest) <= len(element) and adds_no_divisor(pole, element)
        else []
    )


def constant_apart(element: Element) -> list[Element]:
    """The number that long division leaves, and the rest; if that saves terms."""
    constant = element.field(constant_term(element))
    return [constant, element - constant] if len(element - constant) + 1 < len(element) else []


def _has_fixed_slope(prime: Element, atom: Expr) -> bool:
    return prime.degree_in(atom) == 1 and prime.coefficients(atom)[1].rational is not None


def combinations(element: Element, atoms: Collection[Expr]) -> list[dict[Expr, Fraction]]:
    """Groups of atoms that enter only through one weighted sum, as their partial derivatives are proportional."""
    polynomials = [element.numerator, *(prime for prime, _ in element.denominator)]
    groups: list[tuple[list[tuple[Fraction, Element]], dict[Expr, Fraction]]] = []
    for atom in atoms:
        slopes = [(Fraction(exact(size)), rest) for size, rest in (part.slope(atom) for part in polynomials)]
        weight = next(size for size, _ in slopes if size)
        direction = [(size / weight, rest) for size, rest in slopes]
        if (group := next((members for known, members in groups if known == direction), None)) is None:
            groups.append((direction, group := {}))
        group[atom] = weight
    return [group for _, group in groups if len(group) > 1]
