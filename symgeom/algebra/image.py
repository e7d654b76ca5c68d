"""Where a one-to-one map takes a connected region."""

import cmath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from math import prod

import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import positive
from symgeom.algebra.domains import REALS, Domain, Interval, Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.inversion import preimages
from symgeom.algebra.limits import value_at
from symgeom.algebra.precise import evaluator
from symgeom.algebra.sampling import Point, approximate, sample

Map = Mapping[Symbol, Expr]
Values = Callable[[Expr], complex]

TOLERANCE = 1e-9
_DIGITS = 50
_SIMPLE = 30  # terms of a function whose bounds are sought


def on_graph(forward: Map, point: Point, digits: int = _DIGITS) -> Values:
    """Evaluates at the point and its image together."""
    return evaluator({**point, **{new: approximate(f, point, digits) for new, f in forward.items()}}, digits)


class Witnesses:
    """Points of a map's graph. They choose between alternatives of which one is known to be right."""

    def __init__(self, forward: Map, region: Region) -> None:
        self._forward, self._region = forward, region

    @cached_property
    def _points(self) -> list[Values]:
        points = [*sample(self._region, 2), *list(sample(self._region, 8, spread=2))[2:]]
        found = (on_graph(self._forward, point) for point in points)
        return [values for values in found if all(cmath.isfinite(values(new)) for new in self._forward)]

    def _sums(self, polynomial: Element) -> Iterator[complex]:
        """Its values, with 0 where the terms cancel."""
        monomials = polynomial.terms()
        for values in self._points:
            atoms = {atom: values(atom) for atom in polynomial.atoms}
            terms = [float(c) * prod(prod([atoms[atom]] * power) for atom, power in m) for c, m in monomials]
            yield 0 if abs(total := sum(terms)) <= TOLERANCE * sum(map(abs, terms)) else total

    def vanishes(self, element: Element) -> bool:
        return bool(self._points) and not any(self._sums(element.numerator))

    def sign(self, element: Element) -> int | None:
        """The sign at all of them, if it is one."""
        seen = [values(element.expr) for values in self._points]
        signs = {0 if not abs(value.imag) < abs(value.real) * TOLERANCE else value.real > 0 or -1 for value in seen}
        return int(signs.pop()) or None if len(signs) == 1 else None


def enclosure(forward: Map, region: Region) -> dict[Symbol, Domain]:
    """For each new symbol, an interval that provably holds its values, and that is cheap to find."""
    field = Field(region)
    found: dict[Symbol, Domain] = {}
    for new, function in forward.items():
        value, ends = field(function), {1: -S.Infinity, -1: S.Infinity}
        for bound in (S.Zero, S.One, S.NegativeOne) if len(value) <= _SIMPLE else ():
            if side := (value - bound).sign:
                ends[side] = (max if side > 0 else min)(ends[side], bound)
        found[new] = Interval(ends[1], ends[-1])
    return found


def image_region(forward: Map, inverse: Map, region: Region) -> Region:
    """The open region of the new symbols, then the constants: intervals, and further conditions where they are needed.

    `forward` gives each new symbol, and `inverse` each old one, as from `inverse_map`.
    """
    witnesses = Witnesses(forward, region)
    constants = region.without(inverse)
    image = Region(enclosure(forward, region)).extended(constants.domains, constants.where)
    for margin in (margin for value in inverse.values() for margin in _margins(value)):
        image = _narrowed(image, margin, forward, witnesses)
    for condition in region.conditions():
        if isinstance(condition, sympy.Gt | sympy.Lt | sympy.Ge | sympy.Le) and condition.has_free(*inverse):
            image = _narrowed(image, (condition.gts - condition.lts).xreplace(inverse), forward, witnesses)
        elif condition.has_free(*inverse):
            image = image.extended(where=[condition.xreplace(inverse)])
    # The inverse may go on past the image, as the square does past the values of a root.
    field = Field(image)
    for new, function in forward.items():
        if back := field(function.xreplace(inverse)) - new:
            for atom in (atom for atom in back.atoms if isinstance(atom, sympy.sign)):
                image = _narrowed(image, atom.args[0], forward, witnesses)
            for margin in _range(new, function, list(inverse), region):
                image = _narrowed(image, margin, forward, witnesses)
    return _pruned(image)


def outer_region(forward: Map, unknowns: list[Symbol], region: Region) -> Region:
    """Without an inverse: a box that holds the image, and is the image if each new symbol depends on one old one."""
    witnesses = Witnesses(forward, region)
    constants = region.without(unknowns)
    image = Region(enclosure(forward, region)).extended(constants.domains, constants.where)
    for new, function in forward.items():
        for margin in _range(new, function, unknowns, region):
            image = _narrowed(image, margin, forward, witnesses)
    return _pruned(image)


def _margins(expr: Expr) -> Iterator[Expr]:
    """What has one sign wherever the expression is real and finite, innermost first."""
    for part in dict.fromkeys(sympy.postorder_traversal(expr)):
        if isinstance(part, sympy.log) or (part.is_Pow and not (part.exp.is_Integer and part.exp > 0)):
            yield part.args[0]
        elif isinstance(part, sympy.asin | sympy.acos | sympy.atanh | sympy.erfinv):
            yield from (1 - part.args[0], 1 + part.args[0])
        elif isinstance(part, sympy.LambertW):
            yield from (part.args[0] + 1 / S.Exp1, part.args[0])[: len(part.args)]


def _range(new: Symbol, function: Expr, unknowns: list[Symbol], region: Region) -> Iterator[Expr]:
    """A function of one unknown is monotone, so it stays between its limits."""
    own = [x for x in unknowns if function.has_free(x)]
    domain = region.domains.get(own[0], REALS) if len(own) == 1 else None
    if not isinstance(domain, Interval) or any(condition.has_free(*own) for condition in region.where):
        return
    for end in (domain.lower, domain.upper):
        if not end.has_free(*unknowns):
            try:
                limit = value_at(function, {own[0]: end}, region)
            except (NotImplementedError, ValueError, sympy.PoleError):
                continue
            if not limit.has(S.Infinity, -S.Infinity, S.ComplexInfinity, S.NaN, sympy.Limit, sympy.AccumBounds):
                yield new - limit


def _narrowed(image: Region, margin: Expr, forward: Map, witnesses: Witnesses) -> Region:
    """With the sign of a margin that never vanishes on the image. Then no factor of it does, and each has one sign."""
    field = Field(image)
    whole = field(margin)
    if not whole.atoms_with(*forward):
        return image
    primes = [prime for prime, _ in whole.factors()[1] if prime.atoms_with(*forward) and prime.sign is None]
    signs = [witnesses.sign(prime) for prime in primes]
    if not all(signs):
        if not (sign := witnesses.sign(whole)):
            return image
        primes, signs = [whole], [sign]
    for prime, sign in zip(primes, signs, strict=True):
        own = [new for new in forward if new in prime.free_symbols]
        for root in preimages(prime.expr, own[0], S.Zero) if len(own) == 1 else ():
            if not root.has(sympy.I) and (side := witnesses.sign(field(own[0] - root))):
                end = "lower" if side > 0 else "upper"
                old = getattr(image.domains[own[0]], end)
                if old.is_infinite or (field(root - old) * side).sign == 1:
                    image = image.extended({own[0]: replace(image.domains[own[0]], **{end: field(root).expr})})
        image = image.extended(where=[positive(prime * sign)])
    return image


def _pruned(image: Region) -> Region:
    """Less each condition that the others imply."""
    kept: list[Boolean] = list(image.where)
    for condition in sorted(kept, key=sympy.count_ops, reverse=True):
        others = [other for other in kept if other != condition]
        if Field(Region(image.domains, tuple(others))).sign.decide(condition) is sympy.true:
            kept = others
    return Region(image.domains, tuple(kept))
