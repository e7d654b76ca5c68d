"""Where a one-to-one map takes a connected region."""

import cmath
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from math import prod

import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import positive
from symgeom.algebra.domains import REALS, Domain, Inequality, Interval, Region
from symgeom.algebra.emptiness import is_empty
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.inversion import preimages
from symgeom.algebra.limits import value_at
from symgeom.algebra.precise import evaluator, floats, real_part
from symgeom.algebra.sampling import Point, sample

Map = Mapping[Symbol, Expr]
Values = Callable[[Expr], complex]

TOLERANCE = 1e-9
_DIGITS = 50
_SIMPLE = 5  # atoms of a function whose sign is worth trying to prove


def on_graph(forward: Map, point: Point, digits: int = _DIGITS) -> Values:
    """Evaluates at the point and its image together."""
    return evaluator({**point, **dict(zip(forward, floats(forward.values(), point, digits), strict=True))}, digits)


def _fits_a_float(symbol: Symbol, values: Values) -> bool:
    """A value that underflows would hide its sign."""
    return cmath.isfinite(value := values(symbol)) and bool(value or not values(sympy.sign(symbol, evaluate=False)))


def quick_sign(element: Element) -> int | None:
    """Its sign, unless a factor has many atoms and terms of mixed signs: a proof that fails there takes long."""

    def is_easy(prime: Element) -> bool:
        if len(prime.atoms) <= _SIMPLE or prime.field.sign.at_sight(prime):
            return True
        return prime.common_sign == 1 and all(prime.field(atom).sign == 1 for atom in prime.atoms)

    return element.sign if element and all(is_easy(prime) for prime, _ in element.factors()[1]) else None


class Witnesses:
    """Points that solve some equations. They choose between alternatives of which one is known to be right."""

    def __init__(self, points: Sequence[Values]) -> None:
        self._points = [cache(values) for values in points]

    @classmethod
    def of(cls, forward: Map, region: Region) -> "Witnesses":
        """On the graph of a map."""
        found = (on_graph(forward, point) for point in [*sample(region, 2), *list(sample(region, 8, spread=2))[2:]])
        return cls([values for values in found if all(_fits_a_float(new, values) for new in forward)])

    def _sums(self, polynomial: Element) -> Iterator[complex]:
        """Its values, with 0 where the terms cancel."""
        monomials = [(float(c), monomial) for c, monomial in polynomial.terms()]
        for values in self._points:
            atoms = {atom: values(atom) for atom in polynomial.atoms}
            terms = [c * prod(prod([atoms[atom]] * power) for atom, power in m) for c, m in monomials]
            yield 0 if abs(total := sum(terms)) <= TOLERANCE * sum(map(abs, terms)) else total

    def vanishes(self, element: Element) -> bool:
        return bool(self._points) and not any(self._sums(element.numerator))

    def sign(self, expr: Expr) -> int | None:
        """The sign at all of them, if it is one."""
        seen = [real_part(values(expr)) for values in self._points]
        return next((sign for sign in (1, -1) if seen and all(sign * value > 0 for value in seen)), None)

    def enclosure(self, forward: Map, region: Region) -> dict[Symbol, Domain]:
        """For each new symbol, an interval that provably holds its values, and that is cheap to find."""
        field = Field(region)

        def end(new: Symbol, side: int) -> Expr:
            value = field(forward[new])
            bound = next((S(side * b) for b in (1, 0, -1) if self.sign(new - side * b) == side), None)
            for b in (bound, S.Zero) if bound == side else (bound,):
                if b is not None and quick_sign(value - b) == side:
                    return b
            return -side * S.Infinity

        return {new: Interval(end(new, 1), end(new, -1)) for new in forward}


def image_region(forward: Map, inverse: Map | None, region: Region, unknowns: Sequence[Symbol] = ()) -> Region:
    """The open region of the new symbols, then the constants: intervals, and further conditions where they are needed.

    `forward` gives each new symbol, and `inverse` each old one, as from `inverse_map`. Without an inverse, name the
    `unknowns`: the result is then a box that holds the image, exact in each new symbol that depends on one old one.
    """
    unknowns = list(inverse or unknowns)
    witnesses = Witnesses.of(forward, region)
    constants = region.without(unknowns)
    image = Region(witnesses.enclosure(forward, region)).joined(constants)
    doubtful = list(forward)
    if inverse is not None:
        for margin in dict.fromkeys(margin for value in inverse.values() for margin in _margins(value)):
            image = _narrowed(image, margin, forward, witnesses)
        for condition in (condition for condition in region.conditions() if condition.has_free(*unknowns)):
            if isinstance(condition, Inequality):
                image = _narrowed(image, (condition.gts - condition.lts).xreplace(inverse), forward, witnesses)
            else:
                image = image.extended(where=[condition.xreplace(inverse)])
        # The inverse may go on past the image, as the square does past the values of a root.
        field = Field(image)
        misses = {new: field(function.xreplace(inverse)) - new for new, function in forward.items()}
        for atom in (atom for miss in misses.values() for atom in miss.atoms if isinstance(atom, sympy.sign)):
            image = _narrowed(image, atom.args[0], forward, witnesses)
        image = _pruned(image)
        alone = [condition.free_symbols & forward.keys() for condition in image.where]
        doubtful = [new for new in forward if misses[new] or {new} in alone]
    for new in doubtful:
        if exact := _range(new, forward[new], unknowns, region, witnesses):
            others = tuple(condition for condition in image.where if condition.free_symbols & forward.keys() != {new})
            image = Region({**image.domains, new: exact}, others)
    return image


def _margins(expr: Expr) -> Iterator[Expr]:
    """What has one sign wherever the expression is real and finite, innermost first."""
    for part in dict.fromkeys(sympy.postorder_traversal(expr)):
        if isinstance(part, sympy.log) or (part.is_Pow and not (part.exp.is_Integer and part.exp > 0)):
            yield part.args[0]
        elif isinstance(part, sympy.asin | sympy.acos | sympy.atanh | sympy.erfinv):
            yield from (1 - part.args[0], 1 + part.args[0])
        elif isinstance(part, sympy.LambertW):
            yield from (part.args[0] + 1 / S.Exp1, part.args[0])[: len(part.args)]


def _range(new: Symbol, function: Expr, unknowns: list[Symbol], region: Region, seen: Witnesses) -> Interval | None:
    """A function of one unknown that is free in its interval is monotone, so it takes the values between its limits."""
    own = [x for x in unknowns if function.has_free(x)]
    domain = region.domains.get(own[0], REALS) if len(own) == 1 else None
    if not isinstance(domain, Interval) or sympy.Tuple(domain.lower, domain.upper).has_free(*unknowns):
        return None
    if any(condition.has_free(*own) for condition in region.conditions() if condition not in domain.bounds(*own)):
        return None
    try:
        limits = [value_at(Field(region)(function).expr, {own[0]: end}, region) for end in (domain.lower, domain.upper)]
    except (NotImplementedError, ValueError, sympy.PoleError):
        return None
    if any(limit.has(S.NaN, S.ComplexInfinity, sympy.Limit, sympy.AccumBounds) for limit in limits):
        return None
    ends = {seen.sign(new - limit): limit for limit in limits}
    infinite = {side: -side * S.Infinity for side, end in ends.items() if side and end.has(S.Infinity, -S.Infinity)}
    return Interval((ends | infinite)[1], (ends | infinite)[-1]) if ends.keys() == {1, -1} else None


def _narrowed(image: Region, margin: Expr, forward: Map, witnesses: Witnesses) -> Region:
    """With the sign of a margin that never vanishes on the image. Then no factor of it does, and each has one sign."""
    field = Field(Region(image.domains))
    whole = field(margin)
    primes = [prime for prime, _ in whole.factors()[1] if prime.atoms_with(*forward)]
    if not all(witnesses.sign(prime.expr) for prime in primes):
        primes = [] if field.signum(whole).rational else [whole]
    for prime in primes:
        is_modulus = isinstance(prime.expr.as_base_exp()[0], sympy.Abs)  # which may well vanish under a root
        if is_modulus or prime.sign is not None or not (sign := witnesses.sign(prime.expr)):
            continue
        own = [new for new in forward if new in prime.free_symbols]
        for root in preimages(prime.expr, own[0], S.Zero) if len(own) == 1 else ():
            if not _is_infinite(root, field) and (side := witnesses.sign(own[0] - root)):
                end = "lower" if side > 0 else "upper"
                old = getattr(image.domains[own[0]], end)
                if old.is_infinite or (field(root - old) * side).sign == 1:
                    image = image.extended({own[0]: replace(image.domains[own[0]], **{end: field(root).expr})})
        image = image.extended(where=[positive(prime * sign)])
    return image


def _is_infinite(expr: Expr, field: Field) -> bool:
    """For some of the constants, as 0^q is."""
    try:
        field(expr)
    except ZeroDivisionError:
        return True
    return False


def _pruned(image: Region) -> Region:
    """Less each condition that the others imply."""
    decide = Field(Region(image.domains)).sign.decide
    kept: list[Boolean] = [c for c in image.where if len(c.free_symbols) > 1 or decide(c) is not sympy.true]
    for condition in sorted(kept, key=sympy.count_ops, reverse=True):
        rest = Region(image.domains, tuple(other for other in kept if other != condition))
        provable = len(condition.free_symbols) <= _SIMPLE and Field(rest).sign.decide(condition) is sympy.true
        if provable or is_empty(rest.extended(where=[~condition])):
            kept.remove(condition)
    return Region(image.domains, tuple(kept))
