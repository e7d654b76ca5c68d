"""The entries of a tensor, planned together: a factor that they share reads the same in each."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from sympy import Dummy, Expr, Mul, Pow, Rational, exp

from symgeom.algebra.forms.naming import named, negated, with_sign_changed
from symgeom.algebra.forms.planner import Planner
from symgeom.algebra.fractions import Element
from symgeom.algebra.memory import remembered
from symgeom.algebra.zeros import quick_sign

_LONG = 4.0  # the cost of a sum from which a reader looks for it again, as for a ψ′(a) - 1
_COMPARED = 6  # elements that are planned to learn how a shared factor reads


class _Factor(NamedTuple):
    """A sum as it is shown, and its value, of which one prime is the main part."""

    expr: Expr
    value: Element
    spellings: tuple[Expr, ...]  # itself, then its negative


def _signed(expr: Expr, value: Element, *opposite: Expr) -> _Factor:
    return _Factor(expr, value, (expr, *opposite, -expr))


class Together(Mapping[Element, Expr]):
    """Each form is sought when it is read. A long factor of several stays whole, and so does a short one of all.

    A long divisor that is the main factor of `positive`, such as det g, takes its sign.
    """

    def __init__(self, elements: Collection[Element], planner: Planner, positive: Element | None) -> None:
        self._elements, self._planner, self._positive = dict.fromkeys(elements), planner, positive
        self._holders: dict[Element, dict[Element, int]] = defaultdict(dict)
        for element in self._elements:
            for prime, power in element.factors()[1]:
                if len(prime) > 1:
                    self._holders[prime][element] = power

    def __iter__(self) -> Iterator[Element]:
        return iter(self._elements)

    def __len__(self) -> int:
        return len(self._elements)

    @remembered
    def __getitem__(self, element: Element) -> Expr:
        held = ((self._shared(prime), powers[element]) for prime, powers in self._holders.items() if element in powers)
        return _showing(element, {factor: power for factor, power in held if factor}, self._planner)

    @remembered
    def _shared(self, prime: Element) -> _Factor | None:
        powers, positive = self._holders[prime], self._positive
        signed = positive is not None and min(powers.values()) < 0
        common = len(powers) == len(self) > 1 and min(powers.values()) > 0
        if not common and not ((signed or len(powers) > 1) and self._planner.form(prime).cost >= _LONG):
            return None
        factor = _factor(prime, powers, self._planner)
        if (
            _is_opposite(factor.value, positive)
            if positive is not None and signed
            else _is_negative_divisor(factor, powers)
        ):
            return _signed(negated(factor.expr), -factor.value, factor.expr)
        return factor


def _factor(prime: Element, powers: dict[Element, int], planner: Planner) -> _Factor:
    """As the shortest element shows it, which may be in other functions or as a sum of fractions."""
    few = list(powers) if len(powers) <= _COMPARED else sorted(powers, key=len)[:_COMPARED]
    shortest = min(few, key=lambda element: planner.whole(element).cost)
    shown = (part.as_base_exp() for part in Mul.make_args(planner.whole(shortest).expr))
    sums = [base for base, power in shown if base.is_Add and power == powers[shortest]]
    plain = planner.form(prime).expr
    if plain in sums or -plain in sums:
        return _signed(plain, prime) if plain in sums else _signed(-plain, -prime)
    for base in sums:
        value = planner.field(base)
        if all(_divides(value, power, element) for element, power in powers.items()) and (
            (prime, 1) in value.factors()[1]
        ):
            return _signed(base, value)
    return _signed(plain, prime)


def _divides(value: Element, power: int, element: Element) -> bool:
    """Whether taking this power out leaves no factor or divisor that the element lacked, exponentials aside."""
    own = dict(element.factors()[1])
    others = ((prime, n) for prime, n in value.factors()[1] if len(prime) > 1 or not isinstance(prime.atoms[0], exp))
    return all(own.get(prime, 0) / (n * power) >= 1 for prime, n in others)


def _is_negative_divisor(factor: _Factor, powers: dict[Element, int]) -> bool:
    return min(powers.values()) < 0 and quick_sign(factor.value) == -1


def _is_opposite(value: Element, positive: Element) -> bool:
    ratio = positive / value
    return len(ratio) < len(positive) and ratio.sign == -1


def _showing(element: Element, factors: dict[_Factor, int], planner: Planner) -> Expr:
    """Its own best form if that has the factors, whatever their signs. A divisor may divide a single term."""
    expr = planner.whole(element).expr
    found: dict[_Factor, Expr] = {}
    for factor, power in factors.items():
        parts = Mul.make_args(expr)
        if power < 0 and not any(part.is_Pow and part.base in factor.spellings for part in parts):
            parts = expr.atoms(Pow)
        bases = {base for base, n in (part.as_base_exp() for part in parts) if n == power}
        if (shown := next((spelling for spelling in factor.spellings if spelling in bases), None)) is None:
            return _taken_out(element, factors, planner)
        found[factor] = shown
    if all(shown == factor.expr for factor, shown in found.items()):
        return expr
    names = {factor: Dummy() for factor in found}
    expr = named(expr, {found[factor]: name for factor, name in names.items()})
    for factor, name in names.items():
        expr = expr if found[factor] == factor.expr else with_sign_changed(expr, name)
    number, product = Mul(*Mul.make_args(expr)).as_coeff_Mul()
    return _times(number, product.xreplace({name: factor.expr for factor, name in names.items()}))


def _taken_out(element: Element, factors: dict[_Factor, int], planner: Planner) -> Expr:
    rest = planner.whole(element / planner.field.product(factor.value**power for factor, power in factors.items()))
    sums = {planner.field(base) for part in Mul.make_args(rest.expr) if (base := part.as_base_exp()[0]).is_Add}
    if any(power < 0 and {factor.value, -factor.value} & sums for factor, power in factors.items()):
        return planner.whole(element).expr  # the rest reads best with that divisor, which would then cancel
    if bare := rest.bare_sum:
        number, others = Rational(rest.size), bare.scaled(1 if rest.coefficient > 0 else -1)
    else:
        number, others = rest.expr.as_coeff_Mul()
    return _times(number, Mul(others, *(factor.expr**power for factor, power in factors.items())))


def _times(number: Expr, product: Expr) -> Expr:
    """SymPy would multiply a number into a sum."""
    return Mul(number, product, evaluate=number == 1 or not product.is_Add)
