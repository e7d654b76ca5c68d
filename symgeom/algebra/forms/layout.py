"""Light trees of sums and products that know what they cost to read. Only the chosen one becomes SymPy.

The unit of cost is one arithmetic operation. Signs are free, and are settled when the expression is built.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

from sympy import Expr, Rational

from symgeom.algebra.tidy import product_of, sum_of

SYMBOL = 0.4
CALL = 1.5
OPAQUE = 10.0  # an integral, or the like
_NUMBER = 0.2
_POWER = 1 + _NUMBER
_BRACKETS = 1.1
_NESTED = 2.2  # a fraction within a fraction
_ENCLOSED = 0.6  # a fraction or a bracket within brackets

Number = int | Fraction


class Orientation(NamedTuple):
    sign: int  # that a sum is shown with
    is_firm: bool  # or else it is turned round to spare a minus sign in front


class Leaf:
    """A symbol, a constant or a call. log(a/b) has an `opposite`, log(b/a), which spares a minus sign."""

    __slots__ = ("_expr", "_make", "cost", "is_constant", "opposite")

    def __init__(self, cost: float, make: Callable[[], Expr], is_constant: bool = False) -> None:
        self.cost, self._make, self.is_constant = cost, make, is_constant
        self.opposite: Callable[[], Expr] | None = None
        self._expr: Expr | None = None

    def scaled(self, scale: Number) -> Expr:
        if scale < 0 and self.opposite:
            return self.opposite()
        if self._expr is None:
            self._expr = self._make()
        return self._expr


class Sum:
    """Terms with coprime integer coefficients."""

    __slots__ = ("_exprs", "_orientation", "cost", "enclosed", "fractions", "preference", "terms")
    is_constant = False

    def __init__(self, terms: list[Product]) -> None:
        self.terms = terms
        self.cost = sum(term.cost for term in terms) + len(terms) - 1
        self.fractions = sum(term.is_fraction for term in terms)
        self.enclosed = sum(t.is_fraction or any(isinstance(n, Sum) for n in t.powers) for t in terms)
        self.preference: Callable[[], Orientation | None] = lambda: None
        self._orientation: Orientation | None = None
        self._exprs: dict[Number, Expr] = {}

    def times(self, scale: Number) -> list[Product]:
        return self.terms if scale == 1 else [Product(term.coefficient * scale, term.powers) for term in self.terms]

    def scaled(self, scale: Number) -> Expr:
        if scale not in self._exprs:
            self._exprs[scale] = sum_of([term.expr for term in self.times(scale)])
        return self._exprs[scale]

    @property
    def orientation(self) -> Orientation:
        """Failing a preference, most terms are added. A tie goes as in 1 - exp(-t), but a ψ′(a) - 1."""
        if self._orientation is None:
            self._orientation = self.preference()
        if self._orientation is None:
            balance = sum(term.visible_sign for term in self.terms)
            tie = sum(term.coefficient for term in self.terms if not term.powers)
            tie *= -1 if any(len(term.powers) > 1 for term in self.terms) else 1
            self._orientation = Orientation(-1 if (balance or tie) < 0 else 1, abs(balance) > 1)
        return self._orientation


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
    def size(self) -> Number:
        return -self.coefficient if self.coefficient < 0 else self.coefficient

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
        size = self.size
        if bare := self.bare_sum:
            return bare.cost if size == 1 else Sum(bare.times(size)).cost
        best = _cost(size, self.powers)
        for node, power in self.powers.items() if size.denominator > 1 else ():
            if power == 1 and isinstance(node, Sum) and any(term._gains_by(size) for term in node.terms):
                others = {other: own for other, own in self.powers.items() if other is not node}
                if (cost := _cost(1, others | {Sum(node.times(size)): 1})) < best:
                    best, self._absorber = cost, node
        return best

    def _gains_by(self, scale: Number) -> bool:
        return self.size * scale == 1 or any(isinstance(n, Sum) and p == 1 for n, p in self.powers.items())

    def _oriented(self) -> tuple[Number, dict[Node, Number], Node | None]:
        """The coefficient and the sign of each sum, as they prefer; and a factor that may still be turned."""
        coefficient = self.coefficient
        signs: dict[Node, Number] = {}
        loose: Node | None = None
        for node, power in self.powers.items():
            if isinstance(node, Sum):
                signs[node], is_firm = node.orientation
                coefficient = -coefficient if power % 2 and signs[node] < 0 else coefficient
                loose = loose or (node if power == 1 and not is_firm else None)
            elif node.opposite and power % 2:
                loose = node
        return coefficient, signs, loose

    @property
    def visible_sign(self) -> int:
        """0 if it shows no minus sign either way."""
        coefficient, _, loose = self._oriented()
        return 0 if loose else 1 if coefficient > 0 else -1

    @property
    def expr(self) -> Expr:
        if self._expr is None:
            self._expr = bare.scaled(self.coefficient) if (bare := self.bare_sum) else self._built()
        return self._expr

    def _built(self) -> Expr:
        coefficient, scales, loose = self._oriented()
        if loose and coefficient < 0:
            scales[loose], coefficient = -scales.get(loose, 1), -coefficient
        if coefficient.denominator > 1 and any(self.powers[n] == 1 for n in scales) and self.cost and self._absorber:
            scales[self._absorber] *= self.size
            coefficient = 1 if coefficient > 0 else -1
        factors = [(node.scaled(scales.get(node, 1)), power) for node, power in self.powers.items()]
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
        if isinstance(node, Leaf):
            continue
        beside = above if power > 0 else below
        cost += (_BRACKETS + _ENCLOSED * node.enclosed) * (abs(power) > 1 or beside > 1)
        cost += _NESTED * node.fractions * (below > 0)
    return cost + above + below - 1 + (0 if above else 1 + _NUMBER)
