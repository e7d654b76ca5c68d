"""Points of a region at which a function vanishes, and points on either side of them.

Samples lie near the origin, and so all on one side of a distant place where a formula changes.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice, pairwise

import sympy
from sympy import Expr, Rational, S, Symbol

from symgeom.algebra.domains import Interval
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.functions import real_where
from symgeom.algebra.inversion import preimages
from symgeom.algebra.kinks import singular, triggers
from symgeom.algebra.precise import evaluator, floats, real_part
from symgeom.algebra.sampling import Point, holds, sample
from symgeom.algebra.substitution import composed
from symgeom.algebra.trees import subtrees

_SIMPLE = 5  # atoms of a function whose sign is worth trying to prove
_LINES = 3  # symbols of a function along which its zeros are sought
_LARGEST = 60  # its terms, and its degree
_DIGITS = 60
_HAIR = Rational(1, 10**45)  # a zero nearer than this to the boundary is on it
_ELEMENTARY = (sympy.exp, sympy.log, sympy.atan, sympy.erf, sympy.Abs, sympy.sign)


def quick_sign(element: Element) -> int | None:
    """Its sign, unless a factor has many atoms and terms of mixed signs: a proof that fails there takes long."""

    def is_easy(prime: Element) -> bool:
        if len(prime.atoms) <= _SIMPLE or prime.field.sign.at_sight(prime):
            return True
        return prime.common_sign == 1 and all(prime.field(atom).sign == 1 for atom in prime.atoms)

    return element.sign if element and all(is_easy(prime) for prime, _ in element.factors()[1]) else None


def margins(expr: sympy.Basic) -> Iterator[Expr]:
    """What has one sign wherever the expression is real and finite, innermost first."""
    for part in dict.fromkeys(sympy.postorder_traversal(expr)):
        yield from real_where(part) or singular([part])


def breaks(expressions: Iterable[sympy.Basic]) -> list[Expr]:
    """At whose zeros these have a kink or a jump, or cross a branch cut."""
    parts = list(subtrees(expressions))
    return list(sympy.ordered({*triggers(parts), *(part.args[0] for part in parts if isinstance(part, sympy.atan2))}))


def turns(*expressions: sympy.Basic) -> list[Expr]:
    """At whose zeros these may stop being real, finite or smooth, or pass to another branch."""
    return [*margins(sympy.Tuple(*expressions)), *breaks(expressions)]


class Zeros:
    """A search along the axes, through some samples and through the centre of a polynomial. It can miss a zero."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self._found: dict[Element, list[tuple[Point, Symbol, Expr]]] = {}

    def of(self, functions: Iterable[Expr | Element], symbols: Sequence[Symbol]) -> Iterator[tuple[Point, Symbol]]:
        """Interior zeros of the factors that hold these symbols, to many digits, each with an axis that leads away."""
        for prime in (prime for prime in self._primes(functions) if prime.atoms_with(*symbols)):
            yield from ((point, x) for point, x, _ in self._of_prime(prime))

    def beside(self, functions: Iterable[Expr | Element]) -> Iterator[Point]:
        """A point of the region on each side of each place where a factor changes its sign."""
        for prime in self._primes(functions):
            for point, x, reach in () if quick_sign(prime) else self._of_prime(prime):
                for side in (-1, 1):
                    steps = (side * reach / 7**k for k in range(20))
                    near = ({**point, x: Rational(round((point[x] + step) / step * 99), 99) * step} for step in steps)
                    yield from islice(filter(self._is_inside, near), 1)

    def _primes(self, functions: Iterable[Expr | Element]) -> Iterator[Element]:
        for function in functions:
            with suppress(ZeroDivisionError):
                element = self.field(function)
                for prime, _ in element.factors()[1] if element else ():
                    if prime.expr.is_Pow or isinstance(prime.expr, sympy.sign):
                        yield from self._primes(prime.expr.args[:1])
                    elif prime.free_symbols and len(prime) <= _LARGEST:
                        yield prime

    @cached_property
    def _samples(self) -> list[Point]:
        return list(sample(self.field.region, 2))

    @cached_property
    def _conditions(self) -> list[sympy.Basic]:
        return [c for c in self.field.region.conditions() if not isinstance(c, sympy.Ne)]

    def _is_inside(self, point: Point) -> bool:
        return all(holds(condition, point) for condition in self._conditions)

    def _of_prime(self, prime: Element) -> list[tuple[Point, Symbol, Expr]]:
        """Each also with a distance within which its line has no other."""
        if prime not in self._found:
            self._found[prime] = [
                (point, x, reach)
                for point, x, reach in self._candidates(prime)
                if all(self._is_inside({**point, x: point[x] + hair}) for hair in (_HAIR, -_HAIR))
                and self._is_inside(point)
            ]
        return self._found[prime]

    def _candidates(self, prime: Element) -> Iterator[tuple[Point, Symbol, Expr]]:
        domains = self.field.region.domains
        symbols = [x for x, domain in domains.items() if x in prime.free_symbols and isinstance(domain, Interval)]
        if not symbols or not self._samples or not prime.free_symbols <= domains.keys():
            return
        centres = [{**self._samples[0], **centre} for centre in _centre(prime, symbols, self._samples[0])]
        if quick_sign(prime):  # almost everywhere, which leaves room for a lowest point
            yield from ((centre, symbols[0], S.Half) for centre in centres if prime.expr.xreplace(centre) == 0)
            return
        for base in self._samples[:1] if len(prime.free_symbols) == 1 else chain(self._samples, centres):
            for x in symbols[:_LINES]:
                line = composed(prime.expr, {other: value for other, value in base.items() if other != x})
                roots = sorted(set(_roots(line, x, base[x]))) if line.has_free(x) else []
                for root in roots:
                    gaps = (abs(other - root) / 3 for other in roots if other != root)
                    yield {**base, x: root}, x, min([Rational(3, 7) + abs(root) // 10**4, *gaps])


def _centre(prime: Element, symbols: list[Symbol], base: Point) -> Iterator[Point]:
    """Of a polynomial: where its last derivatives in each symbol vanish, as for (x - 1)² + (x + y)⁴."""
    if not all(atom.is_Symbol for atom in prime.atoms) or len(symbols) < 2:
        return
    last = (prime.coefficients(x)[-2:] for x in symbols)
    slopes = (low + prime.degree_in(x) * high * x for x, (low, high) in zip(symbols, last, strict=True))
    factors = (factor for slope in slopes for factor, _ in slope.factors()[1])
    planes = [f.expr for f in factors if all(sum(dict(powers).values()) <= 1 for _, powers in f.terms())]
    for solution in sympy.linsolve(planes, symbols) if planes else ():
        yield {x: value.xreplace(base) for x, value in zip(symbols, solution, strict=True)}


def _roots(line: Expr, x: Symbol, start: Expr) -> Iterator[Rational]:
    # To SymPy a sampled m^s or exp(s) is a power of vast degree, which it cannot handle.
    long = [a for a in line.atoms(sympy.Pow, sympy.exp) if a.is_number and a.exp.is_Rational and a.exp.q > _LARGEST]
    values = zip(long, floats(long, {}, _DIGITS), strict=True)
    line = line.xreplace({power: Rational(value) for power, value in values if value.is_Float})
    if line.is_polynomial(x) and (polynomial := sympy.Poly(line, x)).domain in (sympy.ZZ, sympy.QQ):
        found = polynomial.real_roots(radicals=False) if polynomial.degree() <= _LARGEST else []
        yield from (root if root.is_Rational else Rational(root.evalf(_DIGITS)) for root in found)
    elif closed := preimages(line, x, S.Zero):
        yield from (Rational(root) for root in floats(closed, {}, _DIGITS) if root.is_Number and root.is_finite)
    elif all(isinstance(call, _ELEMENTARY) for call in line.atoms(sympy.Function)) and not line.has(sympy.Integral):
        yield from _bisected(line, x, start)


def _bisected(line: Expr, x: Symbol, start: Expr) -> Iterator[Rational]:
    """Changes of sign between points that lie ever further out."""

    def sign(value: Expr) -> float:
        rough, fine = (real_part(evaluator({x: value}, n)(sympy.sign(line, evaluate=False))) for n in (_DIGITS, 90))
        return fine if rough == fine else math.nan

    grid = sorted(start + side * S(8) ** k for k in range(-1, 8) for side in (1, -1))
    for (low, below), (high, above) in pairwise((value, sign(value)) for value in grid):
        if below * above < 0:
            while high - low > _HAIR / 10:
                low, high = (middle, high) if sign(middle := (low + high) / 2) == below else (low, middle)
            yield low
