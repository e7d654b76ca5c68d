"""Elements as SymPy expressions for reading: try a few groupings and keep the shortest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING

import sympy
from sympy import Add, Expr, Mul, S

from symgeom.algebra.fractions import Element, Monomial

if TYPE_CHECKING:
    from symgeom.algebra.field import Field

_SMALL = 12  # terms of a polynomial whose sign is sought, and that is regrouped by each atom in turn
_FEW_ATOMS = 3
_LARGE = 400  # terms beyond which only one grouping is tried


def size(expr: sympy.Basic) -> int:
    """Roughly the ink that an expression takes."""
    return sum(map(size, expr.args)) + 1 if expr.args else 1 + (expr.is_Rational and expr.q > 1)


class Tidier:
    def __init__(self, field: Field) -> None:
        self._field = field
        self._forms: dict[str, Expr] = {}
        self._sums: dict[str, tuple[int, Expr]] = {}

    def __call__(self, element: Element) -> Expr:
        if (value := element.rational) is not None:
            return value
        key = element.key
        if key not in self._forms:
            self._forms[key] = min(self._candidates(element), key=size)
        return self._forms[key]

    def _candidates(self, element: Element) -> Iterator[Expr]:
        yield self._factored(element)
        # Functions with rational coefficients read better than one fraction: ψ′(a) - 1/a.
        if element.denominator and 1 < len(element) <= _LARGE:
            below = {atom for prime, _ in element.denominator if len(prime) > 1 for atom in prime.atoms}
            functions = [atom for atom in element.numerator.atoms if not atom.is_Symbol]
            if below.isdisjoint(functions) and len(parts := element.collect(functions)) > 1:
                yield self._sum(parts)
            elif len(element) <= _SMALL and all(len(prime) == 1 for prime, _ in element.denominator):
                yield Add(*(c * self(term) for c, term in element.summands()))

    def _sum(self, parts: dict[Monomial, Element]) -> Expr:
        return Add(*(_product(S.One, [*powers, *_powers(self(part))]) for powers, part in parts.items()))

    def _factored(self, element: Element) -> Expr:
        content, factors = element.factors()
        powers: list[tuple[Expr, int]] = []
        for prime, power in _with_conjugates_joined(factors):
            sign, form = self._polynomial(prime)
            content *= sign ** (power % 2)
            powers.append((form, power))
        return _product(content, powers)

    def _polynomial(self, prime: Element) -> tuple[int, Expr]:
        """A sign, and the polynomial times that sign: 1 - p rather than p - 1."""
        if len(prime) == 1:
            return 1, prime.atoms[0]
        key = prime.key
        if key not in self._sums:
            negative = 2 * sum(c.p < 0 for c, _ in prime.terms()) - len(prime)
            simple = len(prime) == 2 or (len(prime) <= _SMALL and all(atom.is_Symbol for atom in prime.atoms))
            sign = prime.sign if negative > -len(prime) and simple else None
            if sign is None:
                # In a tie, a constant leads a power (1 - α²), and otherwise the older symbol does (x - μ).
                constant, last = prime.terms()[-1]
                leads = constant.p < 0 and (bool(last) or prime.terms()[0][1][0][1] > 1)
                sign = -1 if negative > 0 or (negative == 0 and leads) else 1
            self._sums[key] = sign, min(self._groupings(sign * prime), key=size)
        return self._sums[key]

    def _groupings(self, polynomial: Element) -> Iterator[Expr]:
        functions = [atom for atom in polynomial.atoms if not atom.is_Symbol]
        choices = [functions] if functions else []
        if 2 < len(polynomial) <= _SMALL and len(polynomial.atoms) <= _FEW_ATOMS:
            choices += [[atom] for atom in polynomial.atoms if [atom] != functions]
        elif 2 < len(polynomial) <= _LARGE and not functions:
            choices = [min(([atom] for atom in polynomial.atoms), key=lambda atoms: _ink(polynomial.collect(atoms)))]
        grouped = [parts for atoms in choices if 1 < len(parts := polynomial.collect(atoms)) < len(polynomial)]
        yield from map(self._sum, grouped)
        if not grouped or len(polynomial) <= _SMALL:
            yield Add(*(_product(c, list(powers)) for c, powers in polynomial.terms()))
        if len(polynomial) == 2:
            yield from _complements(polynomial)


def _ink(parts: dict[Monomial, Element]) -> int:
    """The terms left when each part is factored."""
    return sum(len(prime) for part in parts.values() for prime, _ in part.factors()[1])


def _complements(binomial: Element) -> Iterator[Expr]:
    """Functions that the normal form writes as a difference."""
    field = binomial.field
    for atom in binomial.atoms:
        if isinstance(atom, sympy.erf):
            yield from (
                sympy.erfc(-s * atom.args[0], evaluate=False) for s in (1, -1) if binomial == 1 + s * field(atom)
            )
        elif isinstance(atom, sympy.uppergamma) and binomial == field(sympy.lowergamma(*atom.args)):
            yield sympy.lowergamma(*atom.args)
        elif isinstance(atom, sympy.sin) and binomial == 1 - field(atom) ** 2:
            yield sympy.cos(*atom.args) ** 2


def _with_conjugates_joined(factors: list[tuple[Element, int]]) -> list[tuple[Element, int]]:
    """(1 - ρ)(1 + ρ) as 1 - ρ²."""
    for (a, m), (b, n) in combinations([factor for factor in factors if len(factor[0]) == 2], 2):
        if m == n and len(a + b) == 1 == len(a - b) and not any(atom in a.field.relations for atom in a.atoms):
            return _with_conjugates_joined([(a * b, m), *(f for f in factors if f[0] is not a and f[0] is not b)])
    return factors


def _powers(expr: Expr) -> list[tuple[Expr, int]]:
    return [(factor, 1) for factor in Mul.make_args(expr)]


def _product(content: Expr, powers: list[tuple[Expr, int]]) -> Expr:
    """A product in which powers of one base are joined, and f sign(f) is |f|."""
    exponents: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
    for form, power in powers:
        base, exponent = (form, S.One) if form.is_Rational else form.as_base_exp()
        exponents[base] += exponent * power
    for base in [base for base in exponents if isinstance(base, sympy.sign)]:
        for flip in (1, -1):
            if (power := exponents.get(flip * base.args[0], S.Zero)).is_odd and base in exponents:
                del exponents[base], exponents[flip * base.args[0]]
                exponents[sympy.Abs(base.args[0], evaluate=False)] += power
                content *= flip
    return Mul(content, *(base**exponent for base, exponent in exponents.items()))
