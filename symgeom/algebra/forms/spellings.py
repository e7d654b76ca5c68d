"""The same element in other functions: ψ(b + 1), erfc, the lower gamma function, cosh, cos(x - μ)."""

from collections.abc import Iterator
from itertools import combinations
from math import gcd

import sympy
from sympy import Expr, S

from symgeom.algebra.forms.atoms import Atoms, replaced
from symgeom.algebra.forms.splits import adds_no_divisor
from symgeom.algebra.fractions import Element

_MOST_ATOMS = 8  # for which other functions are tried
_HIGHEST_DEGREE = 8  # in an exponential that becomes hyperbolic functions


def respellings(element: Element, atoms: Atoms) -> list[Element]:
    """The few that have no more terms than the element."""
    calls = [atom for atom in element.atoms if atom.args][:_MOST_ATOMS]
    if not calls:
        return []
    best = _in_lowest_exponentials(element, atoms)
    found = [best]
    for images in _changes(element, calls, atoms):
        if images.keys() <= set(best.atoms):
            other = replaced(best, images)
            if _terms(other) <= _terms(best) and _adds_no_pole(other, best):
                found.append(best := other)
    found = [*found[:1], *found[1:][-2:], *_hyperbolic(best, atoms)]
    return [other for other in found if other is not element]


def _terms(element: Element) -> int:
    return len(element) + sum(len(prime) for prime, _ in element.denominator)


def _adds_no_pole(new: Element, old: Element) -> bool:
    """A divisor in the new functions is an old one respelled."""
    known = set(old.atoms)
    divisors = (prime for prime, _ in new.denominator if known.issuperset(prime.atoms))
    return all(adds_no_divisor(1 / prime, old) for prime in divisors)


def _changes(element: Element, calls: list[Expr], atoms: Atoms) -> Iterator[dict[Expr, Element]]:
    """Images of some atoms, in terms of new ones."""
    field = element.field
    bound = {atom for prime, _ in element.denominator if len(prime) > 1 for atom in prime.atoms}
    polygammas = [call for call in calls if isinstance(call, sympy.polygamma) and call.args[0].is_Integer]
    for z in dict.fromkeys(call.args[1] for call in polygammas):
        family = [call for call in polygammas if call.args[1] == z]
        if z.free_symbols and bound.isdisjoint(family):
            shifted = {call: _shifted_polygamma(call, atoms) for call in family}
            yield shifted
            yield from ({call: image} for call, image in shifted.items() if len(family) > 1)
    for call in calls:
        for other in _relatives(call):
            match field(other).coefficients(call):
                case [constant, slope] if slope.rational:
                    yield {call: (atoms.spelled(other) - constant) / slope}
    angles = [call.args[0] for call in calls if isinstance(call, sympy.sin) and sympy.cos(*call.args) in calls]
    for pair in combinations(angles, 2):
        first, second = sorted(pair, key=atoms.position)
        cosine, sine = field(sympy.cos(second)), field(sympy.sin(second))
        for sign in (1, -1):
            c, s = (atoms.spelled(f(first - sign * second, evaluate=False)) for f in (sympy.cos, sympy.sin))
            yield {sympy.cos(first): c * cosine - sign * s * sine, sympy.sin(first): s * cosine + sign * c * sine}


def _shifted_polygamma(call: Expr, atoms: Atoms) -> Element:
    order, z = call.args
    above = atoms.spelled(sympy.polygamma(order, z + 1, evaluate=False))
    return above - atoms.field(z) ** -int(order + 1) * ((-1) ** order * sympy.factorial(order))


def _relatives(call: Expr) -> list[Expr]:
    """Functions that the normal form writes as ± this one plus something else."""
    if isinstance(call, sympy.erf):
        return [sympy.erfc(sign * call.args[0], evaluate=False) for sign in (1, -1)]
    if isinstance(call, sympy.uppergamma):
        return [sympy.lowergamma(*call.args, evaluate=False)]
    if isinstance(call, sympy.besseli | sympy.besselj | sympy.besselk):
        order, z = call.args
        return [call.func(order + step, z, evaluate=False) for step in (2, -2) if not (order + step).is_negative]
    if isinstance(call, sympy.asin):
        return [sympy.acos(*call.args, evaluate=False)]
    return []


def _in_lowest_exponentials(element: Element, atoms: Atoms) -> Element:
    """exp(t) as the square of exp(t/2) where both occur, so that the element factors as it should."""
    field, images = element.field, {}
    for atom in element.atoms if len(element) > 1 else ():
        if isinstance(atom, sympy.exp) and atom in field.relations:
            degree, value = field.relations[atom]
            if len(value) == 1 and value.atoms[0] in element.atoms and not images.keys() & {atom, value.atoms[0]}:
                images |= {atom: atoms.spelled(atom), value.atoms[0]: atoms.spelled(atom) ** degree}
    return replaced(element, images) if images else element


def _hyperbolic(element: Element, atoms: Atoms) -> Iterator[Element]:
    """A fraction in one exponential, by its reciprocal and by cosh and sinh."""
    field = element.field
    below = dict.fromkeys(atom for prime, _ in element.denominator for atom in prime.atoms)
    exponentials = [atom for atom in below if isinstance(atoms.spelling(atom), sympy.exp)]
    if len(exponentials) != 1 or (atom := exponentials[0]) in field.relations:
        return
    t = field(atoms.spelling(atom).args[0])
    divisor = field.product(prime**power for prime, power in element.denominator if atom in prime.atoms)
    top, bottom = (element * divisor).coefficients(atom), divisor.coefficients(atom)
    if len(divisor) > 1:
        yield replaced(element, {atom: 1 / atoms.spelled(sympy.exp(-t.expr, evaluate=False))})
    degrees = [k for k, c in enumerate(bottom) if c]
    middle = degrees[0] + degrees[-1]  # twice the degree about which the divisor is symmetric, if it is
    unit = gcd(*(2 * k - middle for side in (top, bottom) for k, c in enumerate(side) if c))
    if not unit or max(len(top), len(bottom)) > _HIGHEST_DEGREE * unit or _terms(element) == 2:
        return
    # A divisor (exp(t) ± 1)² is a square only in the half angle.
    if unit % 2 == 0 and any(power % 2 == 0 and len(p) > 1 for p, power in element.denominator if atom in p.atoms):
        unit //= 2
    angle = (t * unit * S.Half).expr
    cosh, sinh = (atoms.spelled(f(angle, evaluate=False)) for f in (sympy.cosh, sympy.sinh))
    for square, value in ((cosh, sinh**2 + 1), (sinh, cosh**2 - 1)):
        sides = []
        for side in (top, bottom):
            powers = ((c, (2 * k - middle) // unit) for k, c in enumerate(side) if c)
            total = field.dot((c, (cosh + sinh if n > 0 else cosh - sinh) ** abs(n)) for c, n in powers)
            parts = enumerate(total.coefficients(square.atoms[0]))
            sides.append(field.dot((c, value ** (k // 2) * square ** (k % 2)) for k, c in parts))
        if _terms(other := sides[0] / sides[1]) < _terms(element):
            yield other
