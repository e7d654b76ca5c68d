"""Antiderivatives by structure: a combination of candidates that the integrand suggests, as Risch and Norman do."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, combinations, islice

import sympy
from sympy import Dummy, Expr, S, Symbol

from symgeom.algebra.ansatz import ancestors, log_of_size, poles, products, relations
from symgeom.algebra.domains import UNIT, Domain, Interval, Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.kinks import KINKS
from symgeom.algebra.limits import value_at
from symgeom.algebra.nodes import IntegralNode, Node, integral_node
from symgeom.algebra.sampling import some_point
from symgeom.algebra.trees import NOT_FINITE, subtrees
from symgeom.algebra.unknowns import shielded
from symgeom.errors import DivergenceError

_CANDIDATES = 300


def potential_of(form: Sequence[Element], coordinates: Sequence[Symbol], guesses: Sequence[Element] = ()) -> Element:
    """A function whose differential is this closed form. What has no closed form is an integral along a segment."""
    field, found = form[0].field, form[0].field.zero
    for weights in relations([*([guess.diff(x) for x in coordinates] for guess in guesses), form], coordinates):
        if weights.pop(len(guesses), None):
            return -field.dot((weight, guesses[i]) for i, weight in weights.items())
    for entry, x in zip(form, coordinates, strict=True):
        if (part := antiderivative(entry - found.diff(x), x, coordinates)) is None:
            break
        found += part
    rest = {x: left for entry, x in zip(form, coordinates, strict=True) if (left := entry - found.diff(x))}
    if not rest:
        return found
    start = _inner_point(field.region, coordinates)
    return found + along_segment({x: entry.expr for x, entry in rest.items()}, start, {x: x for x in coordinates})


def along_segment(form: Mapping[Symbol, Expr], start: Mapping[Symbol, Expr], end: Mapping[Symbol, Expr]) -> Expr:
    """The integral of a form, over a parameter from 0 to 1: a node's limits must be in order."""
    t = Dummy("t")
    path = {x: start[x] + t * (end[x] - start[x]) for x in start}
    rate = sympy.Add(*(shielded(entry).xreplace(path) * (end[x] - start[x]) for x, entry in form.items()))
    return _unnested(rate, {t: UNIT})


def _unnested(f: Expr, support: Mapping[Symbol, Domain]) -> Expr:
    """Its integral. A term that is a multiple of an integral becomes a multiple one, as quadrature needs."""
    total = S.Zero
    for node in sympy.ordered(part for part in subtrees([f], (Node,)) if isinstance(part, IntegralNode)):
        linear = f.xreplace({node: (name := Dummy())})
        if node.has_free(*support) and not (factor := linear.diff(name)).has(name, Node):
            inner = node.xreplace({x: Dummy("s") for x in node.support})
            total += integral_node(factor * inner.product, {**support, **inner.support})
            f = linear.xreplace({name: S.Zero})
    return total + integral_node(f, support)


def is_smooth(function: Element, x: Symbol) -> bool:
    """Whether it provably has no pole and no jump in x. A wave such as 1 - cos x has one sign, and yet has zeros."""
    below = poles([function], [x])
    waves = any(atom.has(sympy.sin, sympy.cos) for prime in below for atom in prime.atoms_with(x))
    return not waves and not any(a.has(*KINKS) for a in function.atoms_with(x)) and all(p.sign for p in below)


def definite(f: Element, x: Symbol, written: Expr) -> Expr:
    """The integral over the interval of x. Unless quadrature confirms a closed form, it is that of `written`."""
    region = f.field.region
    span = region.domains[x]
    assert isinstance(span, Interval)
    if not f.atoms_with(x):
        return (f * (span.upper - span.lower)).expr
    node = integral_node(written, {x: span})
    if not is_smooth(f, x) or (found := antiderivative(f, x)) is None or not is_smooth(found, x):
        return node
    value = value_at(found.expr, {x: span.upper}, region) - value_at(found.expr, {x: span.lower}, region)
    if value.has(*NOT_FINITE):
        raise DivergenceError(f"the integral of {f.expr} over {x} from {span.lower} to {span.upper} diverges")
    outer = Field(region.without([x]))
    return value if not outer(value) or seems_zero(outer(value - node)) else node


def _inner_point(region: Region, coordinates: Sequence[Symbol]) -> dict[Symbol, Expr]:
    point = {}
    for x in coordinates:
        domain = region.domains[x]
        assert isinstance(domain, Interval)
        ends = [end for end in (domain.lower, domain.upper) if not end.is_infinite]
        shift = int(bool(domain.upper.is_infinite)) - int(bool(domain.lower.is_infinite))
        point[x] = sympy.Add(*ends) / max(len(ends), 1) + shift
    if not any(condition.has_free(*coordinates) for condition in (*region.where, *point.values())):
        return point
    drawn = some_point(region)
    return {x: drawn[x] for x in coordinates}


def antiderivative(f: Element, x: Symbol, coordinates: Sequence[Symbol] = ()) -> Element | None:
    """A function whose derivative has the normal form f, if one is found.

    Given the coordinates, it may be one like (x^c - 1)/c, which vanishes at a point of theirs so as to have a limit.
    """
    if not f.atoms_with(x):
        return f * x
    if any(atom.has(*KINKS) for atom in f.atoms_with(x)):  # the right derivative would not rule out a jump
        return None
    candidates: list[Element] = []
    for kind in (_logarithms, _fractions, _angles):
        candidates = list(dict.fromkeys(chain(candidates, islice(kind(f, x), _CANDIDATES))))
        for weights in relations([*([candidate.diff(x)] for candidate in candidates), [f]], [x]):
            if weights.pop(len(candidates), None):
                found = -f.field.dot((weight, candidates[i]) for i, weight in weights.items())
                if found.diff(x) == f and _has_no_new_poles(weights.values(), f):
                    return found
                if found.diff(x) == f and coordinates and not poles(weights.values(), coordinates):
                    with suppress(ZeroDivisionError):
                        return found - found.subs({x: _inner_point(f.field.region, coordinates)[x]})
    return None


def _has_no_new_poles(weights: Iterable[Element], f: Element) -> bool:
    """x^c/x has the antiderivative x^c/c only if c cannot be 0."""
    known = {prime for prime, _ in f.denominator}
    return all(prime.sign or prime in known for weight in weights for prime, _ in weight.denominator)


def _logarithms(f: Element, x: Symbol) -> Iterator[Element]:
    return map(log_of_size, poles([f], [x]))


def _fractions(f: Element, x: Symbol) -> Iterator[Element]:
    """Monomials in the atoms, over a denominator that is one order lower wherever differentiation raises it."""
    field, atoms = f.field, f.atoms_with(x)
    inner = (prime for atom in atoms for prime in poles([field.rate(atom, x)], [x]))
    yield from map(log_of_size, inner)
    below = field.product(
        prime ** (power - (prime in poles([prime.diff(x) / prime], [x])))
        for prime, power in f.denominator
        if prime.atoms_with(x)
    )
    pieces = list(dict.fromkeys(map(field, [x, *atoms, *(older for atom in atoms for older in ancestors(atom))])))
    monomials = [monomial for part in (f, below) for monomial in part.separate(x)[0]]
    degree = 1 + max(sum(power for _, power in monomial) for monomial in monomials)
    near = (field.monomial(monomial) * piece for monomial in monomials for piece in (field.one, field(x)))
    yield from (top / below for top in chain([field.one], near, products(pieces, degree)))


def _angles(f: Element, x: Symbol) -> Iterator[Element]:
    """Antiderivatives of dw/(w² - s), where w² takes the value s at a pole of f."""
    field, atoms = f.field, f.atoms_with(x)
    for prime in poles([f], [x]):
        for atom in prime.atoms_with(x):
            match prime.coefficients(atom):
                case [c, b, a] if not (b**2 - 4 * a * c).atoms_with(x):
                    yield from _angle(2 * a * atom + b, b**2 - 4 * a * c)
    roots = [field(atom) for atom in atoms if field.is_square_root(atom)]
    ratios = [first / second for first, second in combinations(roots, 2)]
    for w in (*roots, *ratios, *(root.diff(x) for root in roots)):
        for s in dict.fromkeys(_values_at_poles(w**2, f, x)):
            yield from _angle(w, s)


def _values_at_poles(square: Element, f: Element, x: Symbol) -> Iterator[Element]:
    field = f.field
    if len(square.atoms_with(x)) != 1:
        return
    (t,) = square.atoms_with(x)
    top, bottom = (part.coefficients(t) for part in (square.numerator, square.numerator / square))
    if len(top) == len(bottom):  # at infinity
        yield top[-1] / bottom[-1]
    for prime in poles([f], [x]):
        if prime.atoms_with(x) == [t] and len(line := prime.coefficients(t)) == 2:
            above, below = (field.polynomial(p, -line[0] / line[1]) for p in (top, bottom))
            if below:
                yield above / below


def _angle(w: Element, s: Element) -> Iterator[Element]:
    field = w.field
    if s.sign == 1:
        yield log_of_size(field.sqrt(s) + w) - log_of_size(field.sqrt(s) - w)
    elif s.sign == -1:
        tangent, sine = (w / field.sqrt(below) for below in (-s, w**2 - s))
        yield field(min(sympy.atan(tangent.expr), sympy.asin(sine.expr), key=sympy.count_ops))
