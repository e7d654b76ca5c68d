"""Exact rational functions in atoms.

An element is a polynomial over a factored denominator, so cancelling takes trial divisions and never a gcd.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import reduce
from typing import TYPE_CHECKING, Any

from flint import fmpq
from sympy import Expr, Integer, Rational, Symbol

from symgeom.algebra import swell
from symgeom.algebra.domains import Integers
from symgeom.algebra.factoring import factored
from symgeom.algebra.substitution import composed
from symgeom.algebra.swell import Polynomial

if TYPE_CHECKING:
    from symgeom.algebra.field import Field

Denominator = dict[str, int]  # the power of each irreducible polynomial, by its key
Monomial = tuple[tuple[Expr, int], ...]  # atoms with their powers


class Element:
    """A rational function in the atoms of a field. It is true unless it is zero."""

    __slots__ = ("_atoms", "_bottom", "_key", "_polynomial", "_terms", "field")

    def __init__(self, field: Field, top: Polynomial, bottom: Denominator) -> None:
        self.field, self._polynomial, self._bottom = field, top, bottom
        self._atoms: list[Expr] | None = None
        self._terms: list[tuple[Rational, Monomial]] | None = None
        self._key = ""

    @property
    def _top(self) -> Polynomial:
        if self._polynomial.context() is not self.field._context:
            self._polynomial = self._polynomial.project_to_context(self.field._context)
        return self._polynomial

    def __reduce__(self) -> tuple[Any, ...]:
        return self.field, (self.expr,)

    def __repr__(self) -> str:
        return f"Element({self.expr})"

    # Arithmetic

    def __bool__(self) -> bool:
        return not self._polynomial.is_zero()

    def __eq__(self, other: object) -> bool:
        other = self.field(other)
        if self._bottom == other._bottom:
            return self._top == other._top
        return bool(self.field.relations) and not self - other  # only roots let one value have two denominators

    def __hash__(self) -> int:
        return hash(self.key)

    def __neg__(self) -> Element:
        return Element(self.field, -self._top, self._bottom)

    def __add__(self, other: Any) -> Element:
        other = self.field(other)
        if self._bottom or other._bottom:
            return self.field.sum((self, other))
        return Element(self.field, self._top + other._top, {})

    def __sub__(self, other: Any) -> Element:
        return self + -self.field(other)

    def __rsub__(self, other: Any) -> Element:
        return -self + other

    def __mul__(self, other: Any) -> Element:
        field, other = self.field, self.field(other)
        if field.relations or not (self._bottom or other._bottom) or not (self and other):
            return field._cancelled(field._reduced(self._top * other._top), merged(self._bottom, other._bottom))
        # Without roots, a prime divides a product only if it divides a factor, which is far shorter.
        a, b = field._cancelled(self._top, other._bottom), field._cancelled(other._top, self._bottom)
        swell.check_terms(len(top := a._top * b._top))
        return Element(field, top, merged(a._bottom, b._bottom))

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Element:
        return self * self.field(other) ** -1

    def __rtruediv__(self, other: Any) -> Element:
        return self**-1 * other

    def __pow__(self, power: int) -> Element:
        if power < 0:
            return self._inverse() ** -power
        if power == 1:
            return self
        if power > swell.HIGH_DEGREE:
            self.field._swollen = True
            squares = (self.field.relations[atom][1] for atom in self.atoms if atom in self.field.relations)
            swell.check_reduction(power * any(len(square) > 1 for square in squares))
        bottom = {key: own * power for key, own in self._bottom.items()}
        return self.field._over_common([(swell.raised(self._top, power), bottom)])

    def _inverse(self) -> Element:
        if not self:
            raise ZeroDivisionError("division by an expression that is identically zero")
        field = self.field
        content, factors = self.factors()
        result = field.number(1 / content)
        for prime, power in factors:
            if power < 0:
                result *= prime**-power
            elif len(prime) == 1 and prime.atoms[0] in field.relations:
                degree, value = field.relations[prime.atoms[0]]
                result *= (prime ** (degree - 1) / value) ** power
            else:
                result *= Element(field, field.one._top, {field._intern(prime): power})
        return result

    def diff(self, symbol: Symbol) -> Element:
        field = self.field
        moving = [(atom, field.rate(atom, symbol)) for atom in self.numerator.atoms_with(symbol)]
        pairs = [(Element(field, self._top.derivative(field._slot(atom)), self._bottom), rate) for atom, rate in moving]
        for key, power in self._bottom.items():
            if (key, symbol) not in field._rates:
                field._rates[key, symbol] = field._primes[key].diff(symbol) / field._primes[key]
            if rate := field._rates[key, symbol]:
                pairs.append((self, Element(field, rate._top * -power, rate._bottom)))
        return field.dot(pairs)

    def diff_times(self, symbol: Symbol, order: int | Expr) -> Element:
        return reduce(Element.diff, [symbol] * int(order), self)

    def mapped(self, target: Field, image: Callable[[Expr], Element]) -> Element:
        """The element of `target` that results when each atom is replaced by its image."""
        images = {atom: image(atom) for atom in self.atoms}
        moved = [atom for atom in images if target is not self.field or images[atom] != target.atom(atom)]

        def apply(polynomial: Element) -> Element:
            if target is self.field:
                if zeros := {target._slot(atom): 0 for atom in polynomial.atoms if not images[atom]}:
                    polynomial = Element(target, polynomial._top.subs(zeros), {})
                parts = polynomial.collect([atom for atom in polynomial.atoms if atom in moved]).items()
                return target.dot((part, target.product(images[a] ** n for a, n in powers)) for powers, part in parts)
            pairs = []
            for powers, part in polynomial.collect([a for a in polynomial.atoms if images[a]._bottom]).items():
                factor = target.product(images[atom] ** power for atom, power in powers)
                values = [target.zero._top] * self.field._size
                for atom in part.atoms:
                    values[self.field._slot(atom)] = images[atom]._top
                pairs.append((Element(target, part._top.compose(*values, ctx=target._context), {}), factor))
            return target.dot(pairs)

        return target.product([apply(self.numerator), *(apply(prime) ** -power for prime, power in self.denominator)])

    def subs(self, values: Mapping[Symbol, Expr], field: Field | None = None) -> Element:
        """In this field, or by default its own. Raises ZeroDivisionError at a singularity, even a removable one."""
        target, symbols = field or self.field, self.field._symbols
        return self.mapped(target, lambda a: target(composed(a, values) if symbols[a] & values.keys() else a))

    # Structure

    def __len__(self) -> int:
        """The number of terms in the numerator."""
        return len(self._polynomial)

    @property
    def degree(self) -> int:
        """The highest power of an atom in the numerator."""
        return int(max(self._polynomial.degrees()))

    @property
    def key(self) -> str:
        if not self._key:
            self._key = str(self._polynomial) + (f"/{sorted(self._bottom.items())}" if self._bottom else "")
        return self._key

    @property
    def expr(self) -> Expr:
        return self.field.tidy(self)

    @property
    def sign(self) -> int | None:
        """The sign that it provably has almost everywhere in the field's region, if any."""
        return self.field.sign(self)

    @property
    def atoms(self) -> list[Expr]:
        """Those that occur, oldest first."""
        if self._atoms is None:
            field = self.field
            degrees = reversed(self._polynomial.degrees())
            self._atoms = [atom for atom, degree in zip(field.atoms, degrees, strict=False) if degree > 0]
            if self._bottom:
                below = (atom for key in self._bottom for atom in field._primes[key].atoms)
                self._atoms = sorted({*self._atoms, *below}, key=field._index.__getitem__)
        return self._atoms

    def atoms_with(self, *symbols: Symbol) -> list[Expr]:
        return [atom for atom in self.atoms if not self.field._symbols[atom].isdisjoint(symbols)]

    @property
    def free_symbols(self) -> set[Symbol]:
        return set().union(*map(self.field._symbols.__getitem__, self.atoms))

    @property
    def rational(self) -> Rational | None:
        """Its value, if that is a rational number."""
        if self._bottom or not self._polynomial.is_constant():
            return None
        return _rational(self._polynomial.leading_coefficient()) if self else Rational(0)

    @property
    def is_integer(self) -> bool:
        """Whether it is a polynomial with whole coefficients in symbols that are integers."""
        whole = all(isinstance(self.field.region.domains.get(atom), Integers) for atom in self.atoms)
        return whole and not self._bottom and all(coefficient.is_Integer for coefficient, _ in self.terms())

    @property
    def constant(self) -> Rational:
        """The term of the numerator that has no atom."""
        return _rational(self._top[(0,) * self.field._size])

    @property
    def common_sign(self) -> int | None:
        """That of all the coefficients of the numerator, if they have one."""
        signs = {1 if coefficient > 0 else -1 for coefficient in self._polynomial.coeffs()}
        return signs.pop() if len(signs) == 1 else None

    def is_even_in(self, atom: Expr) -> bool:
        """Whether the numerator has no odd power of it."""
        return not any(power % 2 for powers in self.collect([atom]) for _, power in powers)

    @property
    def numerator(self) -> Element:
        return Element(self.field, self._top, {}) if self._bottom else self

    @property
    def denominator(self) -> list[tuple[Element, int]]:
        return [(self.field._primes[key], power) for key, power in sorted(self._bottom.items())]

    @property
    def divisor(self) -> Element:
        """The denominator multiplied out."""
        return self.field.of_factors(self.denominator)

    def factors(self) -> tuple[Rational, list[tuple[Element, int]]]:
        """A rational content, and irreducible polynomials with their powers, negative in the denominator."""
        known, key = self.field._factors, self.numerator.key
        if key not in known:
            content, above = factored(self._top)
            known[key] = _rational(content), [(Element(self.field, prime, {}), int(power)) for prime, power in above]
        return known[key][0], known[key][1] + [(prime, -power) for prime, power in self.denominator]

    def terms(self) -> list[tuple[Rational, Monomial]]:
        """Those of the numerator."""
        if self._terms is None:
            slots = [(atom, self.field._slot(atom)) for atom in self.atoms]
            self._terms = [
                (_rational(coefficient), tuple([(atom, int(powers[slot])) for atom, slot in slots if powers[slot]]))
                for powers, coefficient in self._top.terms()
            ]
        return self._terms

    def slope(self, atom: Expr) -> tuple[Rational, Element]:
        """The numerator's derivative in an atom, as its leading coefficient and the rest."""
        top = self._top.derivative(self.field._slot(atom))
        leading = top.leading_coefficient()
        return _rational(leading), Element(self.field, top / leading if leading else top, {})

    def summands(self) -> list[tuple[Rational, Element]]:
        """Rational multiples of monomials over the denominator, with the polynomial part divided out."""
        field, found = self.field, []
        for top, bottom in zip(divmod(self._top, self.divisor._top), ({}, self._bottom), strict=True):
            for powers, coefficient in top.terms():
                found.append((_rational(coefficient), field._cancelled(field._context.term(1, powers), bottom)))
        return found

    def coefficients(self, atom: Expr) -> list[Element]:
        """Of the powers 0, 1, ... of an atom in the numerator, each over the denominator."""
        parts = {powers[0][1] if powers else 0: part for powers, part in self.collect([atom]).items()}
        swell.check_degree(max(parts, default=0))
        return [parts.get(power, self.field.zero) for power in range(max(parts, default=0) + 1)]

    def degree_in(self, atom: Expr) -> int:
        """Of the numerator. It may be vast, as that of exp(1e6 x) in exp(x) is."""
        return max((powers[0][1] for powers in self.collect([atom]) if powers), default=0)

    def conjugate(self, root: Expr) -> Element:
        """A - B√g for A + B√g, with the same denominator."""
        return 2 * self.coefficients(root)[0] - self

    def collect(self, atoms: Collection[Expr]) -> dict[Monomial, Element]:
        """The coefficient of each monomial of these atoms in the numerator, over the denominator."""
        field = self.field
        parts: dict[Monomial, Polynomial] = {(): self._top} if self else {}
        for atom in filter(field._index.__contains__, atoms):
            generator, finer = field._generator(atom), {}
            for powers, rest in parts.items():
                power = 0
                while not rest.is_zero():
                    rest, part = divmod(rest, generator)
                    if not part.is_zero():
                        finer[(*powers, (atom, power)) if power else powers] = part
                    elif (gap := int(rest.term_content().degrees()[field._slot(atom)])) > 0:
                        rest, power = rest / generator**gap, power + gap
                    power += 1
            parts = finer
        return {powers: field._cancelled(part, self._bottom) for powers, part in parts.items()}

    def separate(self, *symbols: Symbol) -> tuple[dict[Monomial, Element], list[tuple[Element, int]]]:
        """Coefficients free of the symbols, by monomial in the atoms that hold them; and the primes that divide it."""
        below = [(prime, power) for prime, power in self.denominator if prime.atoms_with(*symbols)]
        fixed = {key: power for key, power in self._bottom.items() if not self.field._primes[key].atoms_with(*symbols)}
        above = Element(self.field, self._top, fixed)
        return above.collect(above.atoms_with(*symbols)), below


def merged(first: Denominator, second: Denominator) -> Denominator:
    if not first or not second:
        return first or second
    return first | {key: first.get(key, 0) + power for key, power in second.items()}


def _rational(value: fmpq) -> Rational:
    return Integer(int(value.p)) if value.q == 1 else Rational.from_coprime_ints(int(value.p), int(value.q))
