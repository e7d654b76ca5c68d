"""Light trees of sums and products that know what they cost to read. Only the chosen one becomes SymPy.

The unit of cost is one arithmetic operation. Signs are free, and are settled when the expression is built.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from math import gcd, lcm

from sympy import Expr, Rational

from symgeom.algebra.tidy import product_of, sum_of

SYMBOL = 0.4
CALL = 1.5
_NUMBER = 0.2
_POWER = 1 + _NUMBER
_BRACKETS = 1.1
_NESTED = 1.3  # a fraction within a fraction

Number = int | Fraction


class Leaf:
    """A symbol, a constant or a call."""

    __slots__ = ("_expr", "_make", "cost", "is_constant")

    def __init__(self, cost: float, make: Callable[[], Expr], is_constant: bool = False) -> None:
        self.cost, self._make, self.is_constant = cost, make, is_constant
        self._expr: Expr | None = None

    @property
    def expr(self) -> Expr:
        if self._expr is None:
            self._expr = self._make()
        return self._expr


class Sum:
    """Terms with coprime integer coefficients. `preferred` tells whether to show it (1) or its negative (-1)."""

    __slots__ = ("_exprs", "cost", "fractions", "preferred", "terms")
    is_constant = False

    def __init__(self, terms: list[Product]) -> None:
        self.terms = terms
        self.cost = sum(term.cost for term in terms) + len(terms) - 1
        self.fractions = sum(term.is_fraction for term in terms)
        self.preferred: Callable[[], int | None] = lambda: None
        self._exprs: dict[Number, Expr] = {}

    def times(self, scale: Number) -> list[Product]:
        return self.terms if scale == 1 else [Product(term.coefficient * scale, term.powers) for term in self.terms]

    def expr(self, scale: Number) -> Expr:
        if scale not in self._exprs:
            self._exprs[scale] = sum_of([term.built(alone=False) for term in self.times(scale)])
        return self._exprs[scale]

    def balance(self) -> int:
        """How many more terms are added than subtracted."""
        return sum(1 if term.signed_coefficient() > 0 else -1 for term in self.terms)


Node = Leaf | Sum


class Product:
    __slots__ = ("_absorber", "_cost", "_expr", "coefficient", "powers")

    def __init__(self, coefficient: Number, powers: dict[Node, int]) -> None:
        self.coefficient = coefficient.numerator if coefficient.denominator == 1 else coefficient
        self.powers = powers
        self._cost = 0.0
        self._absorber: Sum | None = None  # the factor that is cheaper with the coefficient multiplied in
        self._expr: Expr | None = None

    def __mul__(self, other: Product) -> Product:
        return multiplied(1, [(self, 1), (other, 1)])

    @property
    def bare_sum(self) -> Sum | None:
        """The sum that this is a multiple of. SymPy multiplies such a product out."""
        if len(self.powers) == 1:
            ((node, power),) = self.powers.items()
            if power == 1 and isinstance(node, Sum):
                return node
        return None

    @property
    def is_fraction(self) -> bool:
        """A multiple of a constant, such as π²/6, reads as one number."""
        if self.powers and all(node.is_constant for node in self.powers):
            return False
        return self.coefficient.denominator > 1 or any(power < 0 for power in self.powers.values())

    @property
    def cost(self) -> float:
        if not self._cost:
            self._cost = self._cheapest()
        return self._cost

    def _cheapest(self) -> float:
        size = abs(self.coefficient)
        if bare := self.bare_sum:
            return bare.cost if size == 1 else Sum(bare.times(size)).cost
        best = _cost(size, self.powers)
        for node, power in self.powers.items() if size.denominator > 1 else ():
            if power == 1 and isinstance(node, Sum) and any(abs(t.coefficient) * size == 1 for t in node.terms):
                others = {other: own for other, own in self.powers.items() if other is not node}
                if (cost := _cost(1, others | {Sum(node.times(size)): 1})) < best:
                    best, self._absorber = cost, node
        return best

    def _orientations(self) -> dict[Sum, int]:
        return {
            node: node.preferred() or (-1 if node.balance() < 0 else 1) for node in self.powers if isinstance(node, Sum)
        }

    def signed_coefficient(self) -> Number:
        """The coefficient once each sum is turned the way that it is shown."""
        turns = sum(self.powers[node] for node, sign in self._orientations().items() if sign < 0)
        return -self.coefficient if turns % 2 else self.coefficient

    @property
    def expr(self) -> Expr:
        if self._expr is None:
            self._expr = self.built(alone=True)
        return self._expr

    def built(self, alone: bool) -> Expr:
        """Standing alone, it turns a difference round rather than begin with a minus sign."""
        if bare := self.bare_sum:
            return bare.expr(self.coefficient)
        scales: dict[Sum, Number] = dict(self._orientations())
        coefficient = self.signed_coefficient()
        for node in scales if alone and coefficient < 0 else ():
            if self.powers[node] == 1 and not node.preferred() and abs(node.balance()) <= 1:
                scales[node], coefficient = -scales[node], -coefficient
                break
        if coefficient.denominator > 1 and scales and self.cost and self._absorber:
            scales[self._absorber] *= abs(coefficient)
            coefficient = 1 if coefficient > 0 else -1
        factors = [(n.expr(scales[n]) if isinstance(n, Sum) else n.expr, power) for n, power in self.powers.items()]
        return product_of(Rational(coefficient.numerator, coefficient.denominator), factors)


ONE = Product(1, {})


def exact(value: Rational) -> Number:
    return value.p if value.q == 1 else Fraction(value.p, value.q)


def single(node: Node) -> Product:
    return Product(1, {node: 1})


def multiplied(coefficient: Number, factors: Iterable[tuple[Product, int]]) -> Product:
    powers: dict[Node, int] = {}
    for factor, exponent in factors:
        if (own := factor.coefficient) != 1:
            coefficient *= own**exponent if exponent > 0 else Fraction(own) ** exponent
        for node, power in factor.powers.items():
            if total := powers.get(node, 0) + power * exponent:
                powers[node] = total
            else:
                powers.pop(node, None)
    return Product(coefficient, powers)


def flattened(terms: Iterable[Product]) -> list[Product]:
    """With inner sums opened and like terms added."""
    found: dict[frozenset[tuple[Node, int]], Product] = {}
    for whole in terms:
        for term in bare.times(whole.coefficient) if (bare := whole.bare_sum) else (whole,):
            key = frozenset(term.powers.items())
            found[key] = Product(found[key].coefficient + term.coefficient, term.powers) if key in found else term
    return [term for term in found.values() if term.coefficient]


def added(terms: list[Product]) -> Product:
    """The sum of flattened terms, with its content outside."""
    if len(terms) < 2:
        return terms[0] if terms else Product(0, {})
    top, bottom = gcd(*(t.coefficient.numerator for t in terms)), lcm(*(t.coefficient.denominator for t in terms))
    if top == bottom:
        return single(Sum(terms))
    content = Fraction(top, bottom)
    return Product(content, {Sum([Product(term.coefficient / content, term.powers) for term in terms]): 1})


def _cost(size: Number, powers: dict[Node, int]) -> float:
    above, below = int(size.numerator != 1), int(size.denominator != 1)
    cost = _NUMBER * (above + below)
    for node, power in powers.items():
        above, below = above + (power > 0), below + (power < 0)
        cost += node.cost + _POWER * (abs(power) > 1)
    for node, power in powers.items():
        if isinstance(node, Sum):
            beside = above if power > 0 else below
            cost += _BRACKETS * (abs(power) > 1 or beside > 1) + _NESTED * node.fractions * bool(below)
    return cost + above + below - 1 + (0 if above else 1 + _NUMBER)
