"""Prove the sign of an element on its field's region. Samples only show where no proof can exist."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice, permutations, product
from math import comb, gcd, prod
from typing import TYPE_CHECKING

import sympy
from sympy import Expr, Rational, S
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import REALS, Domain, Inequality, Integers, Interval, Points, mentioned
from symgeom.algebra.fractions import Element
from symgeom.algebra.implicit import ImplicitRoot
from symgeom.algebra.kinks import PLATEAUS
from symgeom.algebra.memory import pending
from symgeom.algebra.nodes import Node
from symgeom.algebra.sampling import sample
from symgeom.algebra.swell import HIGH_DEGREE

if TYPE_CHECKING:
    from symgeom.algebra.field import Field

Bounds = tuple[list[Element], list[Element]]  # from below and from above, tightest first

_LARGEST = 40  # terms of a polynomial worth trying
_EFFORT = 40  # polynomials examined for one question
_MANY = 4  # symbols of a polynomial, or facts of a region, from which a failed proof costs more than sampling
_SAMPLES, _ATTEMPTS = 16, 60
_MARGIN = Rational(1, 1000)  # makes a weak inequality between integers a strict one


class Signs:
    def __init__(self, field: Field) -> None:
        self._field = field
        self._known: dict[str, int | None] = {}
        self._ranges: dict[Expr, Bounds] = {}
        self._depth = self._effort = self._comparing = 0

    def __call__(self, element: Element) -> int | None:
        if (value := element.rational) is not None:
            return (value.p > 0) - (value.p < 0)
        content, factors = element.factors()
        sign = 1 if content.p > 0 else -1
        for prime, power in factors:
            if own := self._of_prime(prime):
                sign *= own ** (power % 2)
            elif power % 2 or any(map(self._is_discrete, prime.atoms)) or (power > 0 and self.may_rest_at_zero(prime)):
                return None
        return sign

    def may_rest_at_zero(self, prime: Element) -> bool:
        """Whether its zeros may be more than a null set, as those of n - 1, floor(x) and 1 + sign(x) are."""
        moving = [a for a in prime.atoms if not (a.has(*PLATEAUS) or any(map(self._is_discrete, a.free_symbols)))]
        if len(moving) == len(prime.atoms):
            return False
        return all(part.rational is None for part in prime.collect([a for a in moving if a.free_symbols]).values())

    def decide(self, condition: Boolean) -> Boolean:
        """The condition, with each comparison that can be proved or refuted replaced by its truth value."""
        if not isinstance(condition, Relational):
            return condition.func(*map(self.decide, condition.args)) if condition.args else condition
        difference = self._field(condition.lhs - condition.rhs)
        if isinstance(condition, sympy.Eq | sympy.Ne) and difference:
            # A sign that holds almost everywhere says nothing about a zero of even order.
            signs = [prime.sign for prime, _ in difference.factors()[1]]
            return condition.func(1, 0) if all(signs) and not self._is_at_closed_end(condition) else condition
        if difference.atoms and difference.is_integer:  # n ≥ 0 is n > -1/2, which has a strict sign
            difference += S.Half if isinstance(condition, sympy.Ge | sympy.Lt) else -S.Half
        return condition if difference.sign is None else condition.func(difference.sign, 0)

    def _is_at_closed_end(self, condition: Relational) -> bool:
        """Such a point belongs to the domain, and may carry a mass, as that of a censored value does."""
        sides = ((self._field.region.domains.get(symbol), end) for symbol, end in permutations(condition.args))
        return any(
            (domain.lower_closed and domain.lower == end) or (domain.upper_closed and domain.upper == end)
            for domain, end in sides
            if isinstance(domain, Interval)
        )

    @cached_property
    def _facts(self) -> list[Element]:
        """Elements that the region's further conditions make positive."""
        facts: list[Element] = []
        with pending(vars(self), "_facts", facts):  # converting one may already ask for a sign
            self._gather(facts)
        return facts

    def _gather(self, facts: list[Element]) -> None:
        for condition in (part for whole in self._field.region.where for part in sympy.And.make_args(whole)):
            if isinstance(condition, Inequality):
                fact = self._field(condition.gts - condition.lts)
                discrete = any(map(self._is_discrete, fact.atoms))
                facts.append(fact + _MARGIN if discrete and isinstance(condition, sympy.Ge | sympy.Le) else fact)
                facts += self._consequences(fact)
                self._known = {key: sign for key, sign in self._known.items() if sign}
                self._ranges = {}

    def _consequences(self, fact: Element) -> list[Element]:
        """With b < 1 and b in (a, ∞), a < 1."""
        found = []
        for symbol in fact.atoms:
            domain, coefficients = self._field.region.domains.get(symbol), fact.coefficients(symbol)
            if isinstance(domain, Interval) and len(coefficients) == 2 and (slope := coefficients[1].rational):
                end = domain.upper if slope > 0 else domain.lower
                found += [coefficients[0] + slope * end] if end.free_symbols else []
        return found

    def _of_prime(self, prime: Element) -> int | None:
        key = prime.key
        if key in self._known:
            return self._known[key]
        _ = self._facts
        if (sign := self.at_sight(prime)) is not None:
            self._known[key] = sign or None
            return sign or None
        if not self._depth:
            self._effort = _EFFORT
        if self._effort <= 0:
            return None
        if not self._depth and self._changes_sign(prime):
            self._known[key] = None
            return None
        self._effort -= 1
        depth = self._depth
        try:
            with pending(self._known, key):  # a proof may not lean on itself
                self._depth += 1
                sign = self._known[key] = next(filter(None, self._proofs(prime)), None)
        finally:
            self._depth = depth
        if not sign and self._depth and self._effort <= 0:  # it deserves a question of its own
            del self._known[key]
        return sign

    def at_sight(self, prime: Element) -> int | None:
        """With no search, which would follow every further condition and take a step for each atom.

        It is 0 where the polynomial is known to have both signs.
        """
        return self._of_terms(prime) or self._beyond_a_fact(prime) or self._on_box(prime)

    def _of_terms(self, polynomial: Element) -> int | None:
        """If they all have one sign."""
        if not (sign := polynomial.common_sign):
            return None
        doubtful = [atom for atom in polynomial.atoms if not self._is_plainly_positive(atom)]
        if not all(atom.is_Symbol and not self._is_discrete(atom) for atom in doubtful):
            return None
        return sign if all(map(polynomial.is_even_in, doubtful)) else None

    def _beyond_a_fact(self, prime: Element) -> int | None:
        """If it is the multiple of a fact that has its constant term, and more terms of that sign."""
        for fact in self._facts:
            is_long = len(fact.atoms) >= _MANY and not fact.denominator
            if is_long and (ratio := fact.constant and prime.constant / fact.constant):
                sign, rest = (1 if ratio.p > 0 else -1), prime - fact * ratio
                if not rest or self._of_terms(rest) == sign:
                    return sign
        return None

    def _on_box(self, prime: Element) -> int | None:
        """If each term is a power of a symbol of its own, from the ends of their intervals."""
        region = self._field.region
        if len(prime.atoms) < max(_MANY, len(prime) - 1) or not all(atom.is_Symbol for atom in prime.atoms):
            return None
        powers = [(c, *monomial[0]) for c, monomial in prime.terms() if len(monomial) == 1]
        if not len(powers) == len(prime.atoms) == len({x for _, x, _ in powers}) == len(prime) - bool(prime.constant):
            return None
        spans = [span for c, x, n in powers if (span := _span(c, region.domains.get(x, REALS), n))]
        if len(spans) < len(powers):
            return None
        least, most = (_total(prime.constant, *ends) for ends in zip(*spans, strict=True))
        return 1 if least >= 0 else -1 if most <= 0 else 0 if self._tied.isdisjoint(prime.atoms) else None

    def _is_plainly_positive(self, atom: Expr) -> bool:
        if isinstance(atom, sympy.exp):
            return atom.args[0] in self._field.region.domains
        domain = self._field.region.domains.get(atom)
        return isinstance(domain, Interval) and domain.lower.is_Rational and domain.lower.p >= 0

    @cached_property
    def _samples(self) -> list[dict[Expr, float]]:
        region = self._field.region
        is_cheap = all(c.is_Relational and (c.lhs - c.rhs).is_polynomial() for c in region.where)
        is_wide = is_cheap and next(sample(region, 1, attempts=_ATTEMPTS), None)  # a case of a derivation may be empty
        points = sample(region, _SAMPLES) if is_wide else ()
        return [{symbol: float(value) for symbol, value in point.items() if value.is_Rational} for point in points]

    def _changes_sign(self, prime: Element) -> bool:
        cheap = len(prime.atoms) < _MANY and len(self._facts) < _MANY
        if cheap or not all(atom in self._field.region.domains for atom in prime.atoms):
            return False
        terms = [(float(c), powers) for c, powers in prime.terms()] if len(prime) <= _LARGEST else []
        signs = set()
        for point in (point for point in self._samples if point.keys() >= set(prime.atoms)):
            values = [c * prod(point[atom] ** power for atom, power in powers) for c, powers in terms]
            if abs(sum(values)) > 1e-9 * sum(map(abs, values)):
                signs.add(sum(values) > 0)
        return len(signs) == 2

    def _proofs(self, prime: Element) -> Iterator[int | None]:
        if not prime.free_symbols:
            value = sympy.Add(*(c * sympy.Mul(*(atom**power for atom, power in m)) for c, m in prime.terms())).evalf(20)
            yield int(sympy.sign(value)) if value.is_Float and value._prec > 1 and abs(value) > 1e-12 else None
            return
        for fact in self._facts:
            if any(factor == prime and power % 2 for factor, power in fact.factors()[1]):
                yield (fact / prime).sign
        if prime.degree > HIGH_DEGREE:
            yield _common([c * self._field.monomial(powers) for c, powers in prime.terms()])
            return
        if len(prime) > _LARGEST or any(self._flips(prime, atom) for atom in prime.atoms):
            return
        yield from self._by_amplitude(prime)
        # An atom whose bounds hold other symbols goes first, as those take its place.
        ranked = sorted(
            ((atom, self._bounds(atom)) for atom in reversed(prime.atoms)),
            key=lambda pair: -len({s for side in pair[1] for bound in side for s in bound.free_symbols}),
        )
        for atom, (lower, upper) in islice((pair for pair in ranked if any(pair[1])), 3):
            # A bound that holds symbols may lead back to this one, so the other side is also tried alone.
            sides = ([*side, None] if all(bound.atoms for bound in side) else side for side in (lower, upper))
            for low, high in (pair for pair in product(*sides) if pair[0] is not None or pair[1] is not None):
                self._effort -= len(self._facts) >= _MANY  # which give many pairs, at every depth
                if self._effort <= 0 and self._depth > 1:
                    return
                if not (found := _between(prime.coefficients(atom), low, high)):
                    continue
                ends = [found[0], found[-1]] if low is not None and high is not None else found[:1]
                if all(ends) or not self._rests_at_a_bound(atom):
                    yield _common(found)
        yield from self._by_comparison(prime)

    def _is_discrete(self, atom: Expr) -> bool:
        return isinstance(self._field.region.domains.get(atom), Integers | Points)

    def _rests_at_a_bound(self, atom: Expr) -> bool:
        """As an integer may, and the root of one."""
        if atom.is_Pow and (base := self._field(atom.base)).sign != 1:
            return any(self.may_rest_at_zero(prime) for prime, _ in base.factors()[1])
        return self._is_discrete(atom)

    def _flips(self, prime: Element, atom: Expr) -> bool:
        """Whether it has odd degree in a symbol that nothing restricts, so that no proof need be sought."""
        unrestricted = (
            atom.is_Symbol and self._field.region.domains.get(atom, REALS) == REALS and atom not in self._tied
        )
        return unrestricted and prime.atoms_with(atom) == [atom] and prime.degree_in(atom) % 2 == 1

    @cached_property
    def _tied(self) -> set[Expr]:
        """The symbols that occur in a further condition, or in the bounds of another."""
        region = self._field.region
        return sympy.Tuple(*region.where).free_symbols.union(*map(mentioned, region.domains.values()))

    def _by_amplitude(self, prime: Element) -> Iterator[int | None]:
        """A + B cos t + C sin t has the sign of A if A² > B² + C²."""
        for cosine in (atom for atom in prime.atoms if isinstance(atom, sympy.cos)):
            parts = prime.collect([cosine, sympy.sin(*cosine.args)])
            level = parts.pop((), None)
            if level and all(len(powers) == 1 == powers[0][1] for powers in parts):
                yield level.sign if (level**2 - sum(part**2 for part in parts.values())).sign == 1 else None

    def _by_comparison(self, prime: Element) -> Iterator[int | None]:
        field = self._field
        for atom in prime.atoms:
            if prime.is_even_in(atom):
                yield _common(prime.coefficients(atom))
            match prime.coefficients(atom):
                case [c, b, a] if (b**2 - 4 * a * c).sign == -1:
                    yield a.sign
                case [a, b] if field.is_square_root(atom) and field.atom(atom).sign == 1:
                    if larger := (a**2 - (b * field.atom(atom)) ** 2).sign:
                        yield (a if larger > 0 else b).sign
        if self._comparing > 2:
            return
        self._comparing += 1
        try:
            sign = self._by_logarithms(prime)
        finally:
            self._comparing -= 1
        yield sign

    def _by_logarithms(self, prime: Element) -> int | None:
        """A - B has the sign of log A - log B, and a sum with logarithms that of its exponential less 1."""
        field = self._field
        terms = [c * field.monomial(powers) for c, powers in prime.terms()]
        logs = [atom for atom in prime.atoms if isinstance(atom, sympy.log)]
        if len(terms) == 2 and not logs and any(atom.as_base_exp()[1] != 1 for atom in prime.atoms):
            opposed = terms[0].sign and terms[0].sign == (-terms[1]).sign
            return (terms[0] * field.log(-terms[0] / terms[1])).sign if opposed else None
        weights = [
            part.rational for powers, part in prime.collect(logs).items() if powers and sum(dict(powers).values()) == 1
        ]
        if logs and len(terms) <= 4 and len(weights) == len(logs) and all(w and abs(w) < 9 for w in weights):
            return (field.exp(prime) - 1).sign
        return None

    def _bounds(self, atom: Expr) -> Bounds:
        if atom not in self._ranges:
            sides = self._of_symbol(atom) if atom.is_Symbol else self._of_call(atom)
            lower, upper = ([self._field(b) for b in side if b not in (-S.Infinity, S.Infinity)] for side in sides)
            if self._effort <= 0:
                return lower, upper
            self._ranges[atom] = lower, upper
        return self._ranges[atom]

    def _of_symbol(self, symbol: Expr) -> tuple[list[Expr], list[Expr]]:
        domains = self._field.region.domains
        domain = domains.get(symbol, REALS)
        if isinstance(domain, Points):
            return [sympy.Min(*domain.values)], [sympy.Max(*domain.values)]
        lower, upper = [domain.lower], [domain.upper]
        for fact in self._facts:
            if fact.denominator or fact.atoms_with(symbol) != [symbol]:
                continue
            match fact.coefficients(symbol):
                case [c, slope] if slope.sign:
                    (lower if slope.sign > 0 else upper).insert(0, (-c / slope).expr)
        return lower, upper

    def _is_a_positive_mass(self, node: Node) -> bool:
        """Whether it is the plain integral or sum of a positive function, over a range that cannot be empty."""
        (function, density), support = node.parts, node.support
        ranges = [(domain.lower, domain.upper) for domain in support.values()]  # type: ignore[union-attr]
        if density is not None or not all((upper - lower).is_extended_positive for lower, upper in ranges):
            return False
        try:
            return type(self._field)(self._field.region.extended(support))(function).sign == 1
        except ZeroDivisionError:
            return False

    def _of_call(self, atom: Expr) -> tuple[list[Expr | int], list[Expr | int]]:
        field = self._field
        if atom.is_number and (value := atom.evalf(20)).is_Float:
            return [Rational(str(value - abs(value) / 10**9))], [Rational(str(value + abs(value) / 10**9))]
        if isinstance(atom, ImplicitRoot):
            lower, upper = atom.system.box[atom.index :: len(atom.system.unknowns)]
            return [atom.there(lower)], [atom.there(upper)]
        if isinstance(atom, Node):
            return [0] if self._is_a_positive_mass(atom) else [], []
        if isinstance(atom, sympy.atan2):
            return [-sympy.pi], [sympy.pi]
        base, exponent = atom.as_base_exp()
        if exponent != 1:
            # An even root is never negative; another power of a base that may be negative has no fixed sign.
            if field(base).sign != 1:
                return ([0] if exponent.is_Rational and exponent.q % 2 == 0 and field(base).sign != -1 else []), []
            side = (field(exponent) * (field(base) - 1)).sign
            return {1: ([1], []), -1: ([0], [1])}.get(side or 0, ([0], []))
        last = field(atom.args[-1]) if isinstance(atom, sympy.Function) and isinstance(atom.args[-1], Expr) else None
        if last is None:
            return [], []
        positive = last.sign == 1
        if isinstance(atom, sympy.erf | sympy.atan | sympy.asin):
            top = 1 if isinstance(atom, sympy.erf) else sympy.pi / 2
            return [0 if positive else -top], [top]
        if isinstance(atom, sympy.sin) and positive and (field(sympy.pi) - last).sign == 1:
            return [0], [1]
        if isinstance(atom, sympy.cos) and (field(sympy.pi) ** 2 - 4 * last**2).sign == 1:
            return [0], [1]
        if isinstance(atom, sympy.sin | sympy.cos):
            return [-1], [1]
        if isinstance(atom, sympy.log):
            return {1: ([0], []), -1: ([], [0])}.get((last - 1).sign or 0, ([], []))
        first = field(atom.args[0]) if isinstance(atom.args[0], Expr) else field.zero
        if isinstance(atom, sympy.LambertW):
            return ([0 if positive else -1], [0] if last.sign == -1 else []) if len(atom.args) == 1 else ([], [-1])
        if isinstance(atom, sympy.uppergamma) and positive:
            return [0], [sympy.gamma(atom.args[0])] if first.sign == 1 else []
        if isinstance(atom, sympy.polygamma) and positive and first.is_integer and first.rational and first.sign == 1:
            return ([0], []) if first.rational % 2 else ([], [0])
        if isinstance(atom, sympy.zeta):
            return [0] if (first - 1).sign == 1 and positive else [], []
        if isinstance(atom, sympy.besseli):
            return [0] if not first or (positive and (first + 1).sign == 1) else [], []
        return [0] if positive and isinstance(atom, sympy.gamma | sympy.besselk | sympy.expint) else [], []


@lru_cache(maxsize=1024)
def _span(coefficient: Rational, domain: Domain, power: int) -> tuple[Expr, Expr] | None:
    """The least and the greatest value of a term, on an interval whose ends are numbers."""
    if not (isinstance(domain, Interval) and domain.lower.is_Number and domain.upper.is_Number) or power > _LARGEST:
        return None
    turns = [S.Zero] if domain.lower < 0 < domain.upper else []
    values = [coefficient * end**power for end in (domain.lower, *turns, domain.upper)]
    return min(values), max(values)


def _total(*ends: Expr) -> Expr:
    """Of ends on one side. SymPy is slow to add infinities."""
    return next((end for end in ends if end.is_infinite), None) or sum(ends)


def _between(coefficients: list[Element], low: Element | None, high: Element | None) -> list[Element]:
    """Coefficients in t > 0, up to a positive factor, of a polynomial whose variable runs from low to high.

    There are none if its degree is too high, as it may be in e for a function of x - 100.
    """
    if low is None:
        assert high is not None
        return _between([c * (-1) ** k for k, c in enumerate(coefficients)], -high, None)
    if len(coefficients) > _LARGEST and low.rational and low.rational > 0:
        step = gcd(*(k for k, c in enumerate(coefficients) if c))
        coefficients, low, high = coefficients[::step], low**step, None if high is None else high**step
        if len(coefficients) > _LARGEST:
            return []
    field, n = low.field, len(coefficients) - 1
    if low:
        coefficients = field.shifted(coefficients, low)
    if high is None:
        return coefficients
    width = high - low
    return [field.dot((coefficients[k], comb(n - k, j - k) * width**k) for k in range(j + 1)) for j in range(n + 1)]


def _common(elements: list[Element]) -> int | None:
    signs = (element.sign for element in elements if element)
    first = next(signs, None)
    return first if first and all(sign == first for sign in signs) else None
