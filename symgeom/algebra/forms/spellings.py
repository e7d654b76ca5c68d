"""The same element in other functions: ψ(b + 1), erfc, the lower gamma function, cosh, cos(x - μ)."""

from collections.abc import Iterator
from itertools import combinations
from math import gcd

import sympy
from sympy import Expr, S

from symgeom.algebra.forms.atoms import Atoms, replaced
from symgeom.algebra.forms.splits import adds_no_divisor
from symgeom.algebra.fractions import Element
from symgeom.algebra.swell import HIGH_DEGREE

_MOST_ATOMS = 8  # for which other functions are tried
_CROWD = 24  # atoms, beyond which factoring each alternative takes too long
_MOST_PLANNED = 4
_FEW_TERMS = 4  # up to which the element's own functions are always planned
_HIGHEST_DEGREE = 8  # in an exponential that becomes hyperbolic functions


def spellings(element: Element, atoms: Atoms) -> list[Element]:
    """The few that are worth planning, of which the element itself may be one."""
    calls = [atom for atom in element.atoms if atom.args][:_MOST_ATOMS]
    if not calls or len(element.atoms) > _CROWD:
        return [element]
    found = [best := _in_decaying_exponentials(_in_lowest_exponentials(element, atoms), atoms)]
    for alternatives in _changes(element, calls, atoms):
        changed = (replaced(best, images) for images in alternatives if images.keys() <= set(best.atoms))
        other = min((other for other in changed if _adds_no_pole(other, best)), key=_terms, default=None)
        if other and _terms(other) <= _terms(best):
            found = [*found[:1], other] if _terms(other) == _terms(best) or len(element) <= _FEW_TERMS else [other]
            best = other
    for rewrite, kind in ((_hyperbolic, sympy.exp), (_in_cosines, sympy.sin)):
        for atom in [atom for atom in best.atoms if isinstance(atoms.spelling(atom), kind)][:_MOST_ATOMS]:
            others = [other for other in rewrite(best, atom, atoms) if _terms(other) <= _terms(best)]
            found += others
            best = min([best, *others], key=_terms)
    return sorted(found, key=_terms)[:_MOST_PLANNED]


def _terms(element: Element) -> int:
    return sum(len(prime) for prime, _ in element.factors()[1] if len(prime) > 1)


def _adds_no_pole(new: Element, old: Element) -> bool:
    """A divisor in the new functions is an old one respelled."""
    known = set(old.atoms)
    divisors = (prime for prime, _ in new.denominator if known.issuperset(prime.atoms))
    return all(adds_no_divisor(1 / prime, old) for prime in divisors)


def _changes(element: Element, calls: list[Expr], atoms: Atoms) -> Iterator[list[dict[Expr, Element]]]:
    """Lists of alternatives, each with the images of some atoms in terms of new ones."""
    field = element.field
    bound = {atom for prime, _ in element.denominator if len(prime) > 1 for atom in prime.atoms}
    polygammas = [call for call in calls if isinstance(call, sympy.polygamma) and call.args[0].is_Integer]
    for z in dict.fromkeys(call.args[1] for call in polygammas):
        family = [call for call in polygammas if call.args[1] == z and call.args[0] >= 0]
        if z.free_symbols and len(sympy.Add.make_args(z)) <= _MOST_ATOMS and bound.isdisjoint(family):
            shifted = {call: _shifted_polygamma(call, atoms) for call in family}
            yield [shifted, *({call: image} for call, image in shifted.items() if len(family) > 1)]
    for call in calls:
        relations = ((other, field(other).coefficients(call)) for other in _relatives(call))
        yield [{call: (atoms.spelled(other) - c[0]) / c[1]} for other, c in relations if len(c) == 2 and c[1].rational]
    cosines = {call.args[0]: call for call in calls if isinstance(call, sympy.cos)}
    sines = {call.args[0]: call for call in calls if isinstance(call, sympy.sin)}
    for a, b in combinations(sorted((angle for angle in sines if angle in cosines), key=atoms.position), 2):
        cosine, sine, alternatives = field.atom(cosines[b]), field.atom(sines[b]), []
        for sign in (1, -1):
            c, s = (atoms.spelled(f(a - sign * b, evaluate=False)) for f in (sympy.cos, sympy.sin))
            alternatives.append({cosines[a]: c * cosine - sign * s * sine, sines[a]: s * cosine + sign * c * sine})
        yield alternatives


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
    return _relatives_of_logarithm(call.args[0]) if isinstance(call, sympy.log) else []


def _relatives_of_logarithm(argument: Expr) -> list[Expr]:
    constant, rest = argument.as_coeff_Add()
    if abs(constant) == 1 and isinstance(rest, sympy.exp):
        (t,) = rest.args
        inner = [sympy.cosh(t / 2), 1 + sympy.exp(-t)] if constant > 0 else [sympy.sinh(t), sympy.sinh(t / 2)]
        return [sympy.log(other, evaluate=False) for other in inner]
    roots = [term for term in sympy.Add.make_args(argument) if term.is_Pow and term.exp == S.Half]
    if len(roots) == 1 and roots[0].base - ((argument - roots[0]) ** 2).expand() == 1:
        return [sympy.asinh(argument - roots[0], evaluate=False)]
    return []


def _in_lowest_exponentials(element: Element, atoms: Atoms) -> Element:
    """exp(t) as the square of exp(t/2) where both occur, so that the element factors as it should."""
    field = element.field
    images: dict[Expr, Element] = {}
    for atom in element.atoms if len(element) > 1 else ():
        if isinstance(atom, sympy.exp) and atom in field.relations:
            degree, value = field.relations[atom]
            if len(value) == 1 and value.atoms[0] in element.atoms and not images.keys() & {atom, value.atoms[0]}:
                images |= {atom: atoms.spelled(atom), value.atoms[0]: atoms.spelled(atom) ** degree}
    return replaced(element, images) if images else element


def _in_decaying_exponentials(element: Element, atoms: Atoms) -> Element:
    """1 - exp(-t), and never (exp(t) - 1) exp(-t), which overflows."""
    for prime, power in element.denominator:
        atom = prime.atoms[0]
        alone = len(prime) == 1 and sum(atom in other.atoms for other, _ in element.denominator) == 1
        if alone and isinstance(atoms.spelling(atom), sympy.exp) and 0 < element.degree_in(atom) <= power:
            element = _by_reciprocal(element, atom, atoms)
    return element


def _by_reciprocal(element: Element, exponential: Expr, atoms: Atoms) -> Element:
    reciprocal = sympy.exp(-atoms.spelling(exponential).args[0], evaluate=False)
    return replaced(element, {exponential: 1 / atoms.spelled(reciprocal)})


def _with_square(element: Element, atom: Element, square: Element) -> Element:
    """With this value for the square of an atom in the numerator."""
    parts = enumerate(element.coefficients(atom.atoms[0]))
    return element.field.dot((c, square ** (k // 2) * atom ** (k % 2)) for k, c in parts)


def _in_cosines(element: Element, sine: Expr, atoms: Atoms) -> Iterator[Element]:
    """The normal form has 1 - sin² for cos²."""
    field, call = element.field, sympy.cos(*atoms.spelling(sine).args, evaluate=False)
    cosine = atoms.spelled(call)
    sides = element.numerator, element.divisor
    top, bottom = (_with_square(replaced(side, {call: cosine}), field.atom(sine), 1 - cosine**2) for side in sides)
    if _terms(other := top / bottom) < _terms(element):
        yield other


def _hyperbolic(element: Element, atom: Expr, atoms: Atoms) -> Iterator[Element]:
    """A fraction in an exponential, by its reciprocal and by cosh and sinh."""
    field = element.field
    if atom in field.relations or not any(atom in prime.atoms for prime, _ in element.denominator):
        return
    if any(atom in prime.atoms and len(prime.atoms) > _MOST_ATOMS // 2 for prime, _ in element.denominator):
        return  # as in a softmax, where the squares are slow to factor and never shorter
    t = field(atoms.spelling(atom).args[0])
    divisor = field.product(prime**power for prime, power in element.denominator if atom in prime.atoms)
    if max(element.degree, divisor.degree) > HIGH_DEGREE:
        return
    top, bottom = (element * divisor).coefficients(atom), divisor.coefficients(atom)
    # Of several exponentials in one sum, as in a softmax, none is singled out.
    if len(divisor) > 1 and sum(isinstance(atoms.spelling(other), sympy.exp) for other in divisor.atoms) == 1:
        yield _by_reciprocal(element, atom, atoms)
    degrees = [k for k, c in enumerate(bottom) if c]
    middle = degrees[0] + degrees[-1]  # twice the degree about which the divisor is symmetric, if it is
    unit = gcd(*(2 * k - middle for side in (top, bottom) for k, c in enumerate(side) if c))
    if not unit or max(len(top), len(bottom)) > _HIGHEST_DEGREE * unit or len(element) == len(divisor) == 1:
        return
    held = [k for k, c in enumerate(top) if c]
    if len(divisor) > 1 and (held[0] < degrees[0]) != (held[-1] > degrees[-1]):
        return  # what grows on one side only would be cosh + sinh, which cancels on the other
    # 2 cosh t + 2 is a square only in the half angle.
    for step in (unit, unit // 2) if unit % 2 == 0 else (unit,):
        angle = (t * step * S.Half).expr
        cosh, sinh = (atoms.spelled(f(angle, evaluate=False)) for f in (sympy.cosh, sympy.sinh))
        powers = ([(c, (2 * k - middle) // step) for k, c in enumerate(side) if c] for side in (top, bottom))
        above, below = (field.dot((c, (cosh + sinh * (1 if n > 0 else -1)) ** abs(n)) for c, n in p) for p in powers)
        squares = (cosh, sinh**2 + 1), (sinh, cosh**2 - 1)
        other = min((_with_square(above, *square) / _with_square(below, *square) for square in squares), key=_terms)
        if _terms(other) < _terms(element):
            yield other
