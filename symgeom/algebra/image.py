"""Where a one-to-one map takes a connected region."""

import cmath
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from math import log10, prod

import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.centring import centred
from symgeom.algebra.conditions import positive
from symgeom.algebra.domains import REALS, Domain, Inequality, Interval, Region, mentioned
from symgeom.algebra.emptiness import is_empty
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.inversion import preimages
from symgeom.algebra.limits import value_at
from symgeom.algebra.precise import evaluator, floats, real_part
from symgeom.algebra.sampling import Point, sample
from symgeom.algebra.zeros import Zeros, breaks, margins, quick_sign, turns

Map = Mapping[Symbol, Expr]
Values = Callable[[Expr], complex]

TOLERANCE = 1e-9
_DIGITS = 50
_SIMPLE = 5  # symbols of a condition that is worth trying to prove


def on_graph(forward: Map, point: Point, digits: int = _DIGITS) -> Values:
    """Evaluates at the point and its image together."""
    return evaluator({**point, **dict(zip(forward, floats(forward.values(), point, digits), strict=True))}, digits)


def _fits_a_float(symbol: Symbol, values: Values) -> bool:
    """A value that underflows would hide its sign."""
    return cmath.isfinite(value := values(symbol)) and bool(value or not values(sympy.sign(symbol, evaluate=False)))


class Witnesses:
    """Points that solve some equations. They choose between alternatives of which one is known to be right."""

    def __init__(self, points: Sequence[Values]) -> None:
        self._points = [cache(values) for values in points]
        self._forward: Map = {}
        self._zeros: Zeros | None = None
        self._seen: list[Point] = []

    @classmethod
    def of(cls, forward: Map, region: Region) -> "Witnesses":
        """On the graph of a map. They grow in number, to lie on both sides of what they are asked about."""
        self = cls([])
        self._forward, self._zeros = forward, Zeros(Field(region))
        points = [*sample(region, 2), *list(sample(region, 8, spread=2))[2:]]
        self._add(centred(points, forward.values(), region))
        self.surround(breaks(forward.values()))
        return self

    def _add(self, points: Iterable[Point]) -> None:
        for point in (point for point in points if point not in self._seen):
            self._seen.append(point)
            values = on_graph(self._forward, point)
            if all(_fits_a_float(new, values) for new in self._forward):
                # An inverse may cancel twice the digits of a large value, as y + √(y² + 1) does.
                lost = 2 * round(log10(1 + max((abs(values(new)) for new in self._forward), default=0)))
                self._points.append(cache(on_graph(self._forward, point, _DIGITS + lost) if lost > 20 else values))

    def surround(self, functions: Iterable[Expr]) -> None:
        """Adds points on both sides of their zeros."""
        if self._zeros:
            self._add(self._zeros.beside(function.xreplace(self._forward) for function in functions))

    def confirm(self, root: Element, x: Symbol) -> bool:
        """That x is this root, also beyond each place where the root may pass to another branch."""
        if not self.vanishes(root - x):
            return False
        if not self._zeros:
            return True
        # The normal form takes ∛(u³) for u, and so would never show that u is negative somewhere.
        odd = (a.base for a in root.expr.atoms(sympy.Pow) if a.exp.is_Rational and a.exp.q % 2 and a.exp.q > 1)
        doubtful = (base for base in odd if not isinstance(base, sympy.Abs) and quick_sign(root.field(base)) != 1)
        if not all(quick_sign(self._zeros.field(base.xreplace(self._forward))) == 1 for base in doubtful):
            return False
        self.surround(turn for turn in turns(root.expr) if not quick_sign(root.field(turn)))
        return self.vanishes(root - x)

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
        for margin in dict.fromkeys(margin for value in inverse.values() for margin in margins(value)):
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


def _range(new: Symbol, function: Expr, unknowns: list[Symbol], region: Region, seen: Witnesses) -> Interval | None:
    """A function of one unknown that is free in its interval is monotone, so it takes the values between its limits."""
    own = [x for x in unknowns if function.has_free(x)]
    domain = region.domains.get(own[0], REALS) if len(own) == 1 else None
    if not isinstance(domain, Interval) or mentioned(domain).intersection(unknowns):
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
    whole = _without_false_poles(field(margin), list(forward))
    primes = [prime for prime, _ in whole.factors()[1] if prime.atoms_with(*forward)]
    witnesses.surround(prime.expr for prime in primes if not quick_sign(prime))
    if not all(witnesses.sign(prime.expr) for prime in primes):
        primes = [] if field.signum(whole).rational else [whole]
    for prime in primes:
        is_modulus = isinstance(prime.expr.as_base_exp()[0], sympy.Abs)  # which may well vanish under a root
        if is_modulus or prime.sign is not None or not (sign := witnesses.sign(prime.expr)):
            continue
        if _surd_prevails(prime * sign, list(forward)):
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


def _without_false_poles(margin: Element, symbols: list[Symbol]) -> Element:
    """A positive multiple of it that is not 0/0 where (√(y² + 1) - 1)/y is: there a strict inequality would fail."""
    field = margin.field
    surds = (field(atom) for atom in margin.atoms_with(*symbols) if field.is_square_root(atom))
    for surd, (pole, power) in product(surds, margin.separate(*symbols)[1]):
        at_pole = pole * field.sum(c * part for c, part in (surd**2 / pole).summands() if part.denominator)
        if at_pole.atoms_with(*symbols) or quick_sign(at_pole) != 1 or surd.sign != 1:
            continue
        for left in range(power, 0, -1):
            if dict((lifted := margin * (field.sqrt(at_pole) + surd)).denominator).get(pole, 0) < left:
                margin = lifted
    return margin


def _surd_prevails(margin: Element, symbols: list[Symbol]) -> bool:
    """Proves c + y + √(y² + 1) positive by taking off a c > 0: the constant term, or what completes the square."""
    for surd in filter(margin.field.is_square_root, margin.atoms_with(*symbols)):
        rest = margin.coefficients(surd)[0]
        linear = [y for y in symbols if rest.atoms_with(y) == [y] and rest.degree_in(y) == 1]
        completions = ((margin * margin.conjugate(surd)).diff(y) / (2 * rest.diff(y)) for y in linear[:1])
        for spare in (rest.separate(*symbols)[0].get(()), *completions) if linear else ():
            if spare and not spare.atoms_with(*symbols) and quick_sign(spare) == 1 and (margin - spare).sign == 1:
                return True
    return False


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
