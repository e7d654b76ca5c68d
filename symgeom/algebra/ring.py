"""What the elements of one field share: their atoms, the relations between those, and the primes that divide them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from math import comb
from operator import mul
from typing import TYPE_CHECKING

from flint import fmpq, fmpq_mpoly_ctx
from flint.utils.flint_exceptions import DomainError
from sympy import Expr, Rational, Symbol

from symgeom.algebra import swell
from symgeom.algebra.fractions import Denominator, Element, Monomial, merged
from symgeom.algebra.swell import Polynomial

if TYPE_CHECKING:
    from symgeom.algebra.field import Field

_FEW = 16  # slots for atoms, at first


class Ring:
    """Polynomials in a growing list of atoms, some of which obey a relation atom^degree = polynomial."""

    def __init__(self: Field) -> None:  # type: ignore[misc]
        self.atoms: list[Expr] = []
        self.relations: dict[Expr, tuple[int, Element]] = {}
        self._index: dict[Expr, int] = {}
        self._symbols: dict[Expr, set[Symbol]] = {}
        self._generators: dict[Expr, Element] = {}
        self._primes: dict[str, Element] = {}
        self._factors: dict[str, tuple[Rational, list[tuple[Element, int]]]] = {}
        self._conjugates: dict[str, tuple[Element, Element] | None] = {}
        self._rates: dict[tuple[str, Symbol], Element] = {}
        self._swollen = False  # whether a degree can be so high that each division must be judged first
        self._resize(_FEW)
        self.zero, self.one = self.number(0), self.number(1)

    def _resize(self, size: int) -> None:
        # Later atoms lead in the order, so that dividing by a relation removes its own atom's high powers.
        self._size, self._context = size, fmpq_mpoly_ctx.get(tuple(f"x{i}" for i in reversed(range(size))), "lex")

    def _slot(self, atom: Expr) -> int:
        return self._size - 1 - self._index[atom]

    def _generator(self, atom: Expr) -> Polynomial:
        return self._context.gen(self._slot(atom))

    def number(self: Field, value: int | Rational) -> Element:  # type: ignore[misc]
        exact = value if isinstance(value, int) else fmpq(int(value.p), int(value.q))
        return Element(self, self._context.constant(exact), {})

    def atom(self: Field, expr: Expr, relation: tuple[int, Element] | None = None) -> Element:  # type: ignore[misc]
        """The generator that stands for this expression, which must be in normal form."""
        if expr not in self._index:
            if len(self.atoms) == self._size:
                self._resize(2 * self._size)
            self._symbols[expr] = expr.free_symbols
            self.atoms.append(expr)
            self._index[expr] = len(self.atoms) - 1  # in this order an interruption leaves no two atoms in one slot
            if relation:
                self.relations[expr] = relation
        if expr not in self._generators:
            self._generators[expr] = Element(self, self._generator(expr), {})
        return self._generators[expr]

    def is_square_root(self, atom: Expr) -> bool:
        """Whether its square reduces, as that of √x or cos x does."""
        return atom in self.relations and self.relations[atom][0] == 2

    def sum(self: Field, elements: Iterable[Element]) -> Element:  # type: ignore[misc]
        present = [element for element in elements if element]
        return present[0] if len(present) == 1 else self._over_common([(e._top, e._bottom) for e in present])

    def dot(self: Field, pairs: Iterable[tuple[Element, Element]]) -> Element:  # type: ignore[misc]
        """A sum of products, cancelled once."""
        present = [(a, b) for a, b in pairs if a and b]  # consuming the pairs may add atoms
        return self._over_common([(a._top * b._top, merged(a._bottom, b._bottom)) for a, b in present])

    def product(self: Field, elements: Iterable[Element]) -> Element:  # type: ignore[misc]
        factors = list(elements)
        return reduce(mul, factors) if factors else self.one

    def polynomial(self: Field, coefficients: Iterable[Element], at: Element) -> Element:  # type: ignore[misc]
        """Σ c_k at^k."""
        return self.dot((c, at**k) for k, c in enumerate(coefficients) if c)

    def shifted(self: Field, c: Sequence[Element], by: Element) -> list[Element]:  # type: ignore[misc]
        """The coefficients in t of a polynomial at t + by."""
        return [self.dot((c[k], comb(k, j) * by ** (k - j)) for k in range(j, len(c))) for j in range(len(c))]

    def of_factors(self: Field, factors: Iterable[tuple[Element, int]]) -> Element:  # type: ignore[misc]
        return self.product(prime**power for prime, power in factors)

    def common_divisor(self: Field, elements: Iterable[Element], symbols: Sequence[Symbol]) -> Element:  # type: ignore[misc]
        """The least multiple of the factors of their denominators that hold these symbols."""
        highest: dict[Element, int] = {}
        for prime, power in (pair for element in elements for pair in element.denominator):
            if prime.atoms_with(*symbols):
                highest[prime] = max(power, highest.get(prime, 0))
        return self.of_factors(highest.items())

    def monomial(self: Field, powers: Monomial) -> Element:  # type: ignore[misc]
        return self.product(self.atom(atom) ** power for atom, power in powers)

    def _over_common(self: Field, parts: list[tuple[Polynomial, Denominator]]) -> Element:  # type: ignore[misc]
        if not parts:
            return self.zero
        common: Denominator = {}
        for _, bottom in parts:
            for key, power in bottom.items():
                if power > common.get(key, 0):
                    common[key] = power
        total = None
        for top, bottom in parts:
            for key, power in common.items():
                if missing := power - bottom.get(key, 0):
                    top = top * swell.raised(self._primes[key]._top, missing)
                    swell.check_terms(len(top))
            total = top if total is None else total + top
        return self._cancelled(self._reduced(total), common)

    def _reduced(self, top: Polynomial) -> Polynomial:
        degrees = top.degrees() if self.relations else ()
        for atom, (degree, value) in reversed(self.relations.items()):
            if degrees[self._slot(atom)] >= degree:
                top = top % (self._generator(atom) ** degree - value._top)
                degrees = top.degrees()
        return top

    def _cancelled(self: Field, top: Polynomial, bottom: Denominator) -> Element:  # type: ignore[misc]
        if top.is_zero():
            return self.zero
        swell.check_terms(len(top))
        left = {}
        for key, power in bottom.items():
            if power > swell.HIGH_DEGREE and len(prime := self._primes[key]) == 1:
                shared = top.term_content().gcd(prime._top**power)
                top, power = top / shared, power - int(shared.total_degree())
            while power and (quotient := self._quotient(top, key)) is not None:
                top, power = quotient, power - 1
            if power:
                left[key] = power
        return Element(self, top, left)

    def _quotient(self, top: Polynomial, key: str) -> Polynomial | None:
        divisor = self._primes[key]._top
        if conjugate := self._conjugates[key]:  # A + B√g may divide only by way of its norm A² - B²g
            top, divisor = self._reduced(top * conjugate[0]._top), conjugate[1]._top
        if self._swollen and swell.is_endless_division(top, divisor):
            return None
        try:
            return top / divisor
        except DomainError:
            return None

    def _intern(self, prime: Element) -> str:
        key = prime.key
        if key not in self._primes:
            self._primes[key], self._conjugates[key] = prime, None
            roots = [atom for atom in prime.atoms if self.is_square_root(atom)]
            if roots:
                conjugate = prime.conjugate(roots[-1])
                if (norm := prime * conjugate) and not any(atom in self.relations for atom in norm.atoms):
                    self._conjugates[key] = conjugate, norm
        return key
