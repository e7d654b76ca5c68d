"""Notice relations between atoms that the normal form does not know."""

from math import prod

import sympy

from symgeom.algebra.fractions import Element
from symgeom.algebra.sampling import approximate, sample


def seems_zero(element: Element) -> bool:
    """Whether it is zero, or its terms cancel to rounding error at generic points. A guard, not a proof."""
    atoms = element.numerator.atoms
    if len(element) < 2 or all(atom.is_Symbol for atom in atoms):
        return not element
    tolerance = 1e-9 if any(atom.has(sympy.Integral, sympy.Sum) for atom in atoms) else 1e-22
    digits = 15 if tolerance > 1e-15 else 30
    verdict = False
    for point in sample(element.field.region, 2, free=element.free_symbols):
        values = {atom: approximate(atom, point, digits) for atom in atoms}
        if not all(value.is_Number and value.is_finite for value in values.values()):
            return False
        terms = [c * prod(values[atom] ** power for atom, power in powers) for c, powers in element.terms()]
        if abs(sum(terms)) > tolerance * sum(map(abs, terms)):
            return False
        verdict = True
    return verdict
