"""Sums of log-gamma and polygamma functions, rearranged so that their leading terms cancel exactly.

In ψ′(a) - 1/a both terms are about 1/a at large a. With ψ′ as its first terms at infinity plus a remainder that has
its own series, the sum is that remainder alone. Order -1 stands for log-gamma, as in `numerics/polygamma.py`.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from math import comb, prod

import sympy
from sympy import Add, Dummy, Expr, Mul, Rational, S, factorial, log

from symgeom.algebra.domains import Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.trees import is_rational_operation
from symgeom.codegen.functions import EPSILON, branches

_SERIES_TERMS = 10
_SHIFT = 6
_EXPANSIONS = ((0, 1), (0, 2), (1, 0), (1, 2), (1, 3), (1, 4))  # steps of the recurrence, and terms at infinity
_MOST_TERMS = 200  # of a rearranged sum
_MOST_PRODUCTS = 10**6  # in multiplying one out
_MOST_WORK = 50_000  # nodes in all the forms that are tried, after which sums stay as they are
_LOPSIDED = 1000  # the ratio from which ψ(x + d) is better taken from ψ(x)

Parts = Mapping[Expr, tuple[Expr, Expr]]  # a call as something elementary plus a remainder


class Rearrangement:
    """Gives an expression with each such sum in the form that loses fewest digits by the measure `loss`."""

    def __init__(self, is_positive: Callable[[Expr], bool], loss: Callable[[Expr], float]) -> None:
        self.is_positive, self.loss = is_positive, loss
        self.of = cache(self._of)
        self._has_gammas: Callable[[Expr], bool] = cache(  # once for each of the parts that components share
            lambda x: isinstance(x, sympy.polygamma | sympy.loggamma | sympy.beta) or any(map(self._has_gammas, x.args))
        )
        self._work = 0

    def _of(self, expr: Expr) -> Expr:
        if not self._has_gammas(expr):
            return expr
        if (expr.is_Add or isinstance(expr, log)) and (better := self._best(expr)) is not expr:
            return better
        arguments = tuple(map(self.of, expr.args))
        return expr if arguments == expr.args else expr.func(*arguments)

    def _best(self, total: Expr) -> Expr:
        plain = total.xreplace({x: self._log_beta(x) for x in _leaves(total) if isinstance(x, log)})
        calls = [x for x in _leaves(plain) if _order(x) is not None and self.is_positive(x.args[-1])]
        if self._work > _MOST_WORK or not any(call.free_symbols for call in calls):
            return total
        best, least = total, self.loss(total)
        # With several variables, deep expansions are long and seldom gain anything.
        for steps, depth in _EXPANSIONS[: 4 if len(sympy.Tuple(*calls).free_symbols) > 1 else None]:
            if least and (other := _collected(plain, tuple((call, _stirling(call, steps, depth)) for call in calls))):
                best, least = self._better(other, best, least)
        cases = [*self._lopsided(plain, calls)] if least else []
        return self._better(branches(*cases, (best, True)), best, least)[0] if 0 < len(cases) <= 2 else best

    def _better(self, other: Expr, best: Expr, least: float) -> tuple[Expr, float]:
        self._work += _size(other)
        loss = self.loss(other)
        return (other, loss) if loss < 0.7 * least else (best, least)

    def _log_beta(self, call: Expr) -> Expr:
        beta = call.args[0]
        if not (isinstance(beta, sympy.beta) and all(map(self.is_positive, beta.args))):
            return call
        return Add(*map(sympy.loggamma, beta.args)) - sympy.loggamma(Add(*beta.args))

    def _lopsided(self, total: Expr, calls: list[Expr]) -> Iterator[tuple[Expr, Expr]]:
        """For arguments x and x + d, the sum without the cancellation between them, and where d is small."""
        points = [*dict.fromkeys(call.args[-1] for call in calls)]
        for x, y in ((x, y) for y in points for x in points if {*Add.make_args(x)} < {*Add.make_args(y)}):
            parts = tuple((call, _stepped(_order(call), x, y - x)) for call in calls if call.args[-1] == y)
            if not (y - x).is_number and (other := _collected(total, parts)):
                yield other, sympy.Lt(_LOPSIDED * sympy.Abs(y - x, evaluate=False), x, evaluate=False)


@lru_cache(maxsize=4096)  # the forms share most of their parts
def _size(expr: sympy.Basic) -> int:
    return 1 + sum(map(_size, expr.args))


def _order(call: Expr) -> int | None:
    if isinstance(call, sympy.polygamma) and call.args[0].is_Integer and 0 <= call.args[0] < 8:
        return int(call.args[0])
    return -1 if isinstance(call, sympy.loggamma) else None


def _polygamma(order: int, x: Expr) -> Expr:
    return sympy.loggamma(x) if order < 0 else sympy.polygamma(order, x)


@lru_cache(maxsize=512)
def _stirling(call: Expr, steps: int, depth: int) -> tuple[Expr, Expr]:
    """By DLMF 5.11.1 and 5.15.8. A step of the recurrence first takes out the pole at 0."""
    n, x = _order(call), call.args[-1]
    if n is None or x.is_number:
        return S.Zero, call
    sign, z = (-1) ** (n + 1), x + steps
    pole = steps * (-log(x) if n < 0 else sign * factorial(n) / x ** (n + 1))
    if not depth:
        return pole, _polygamma(n, z)
    powers = [(sign * factorial(max(n, 0)) / 2, n + 1)]
    for k in range(2, 2 * (depth + _SERIES_TERMS), 2):
        powers.append((sign * sympy.bernoulli(k) * factorial(k + n - 1) / factorial(k), k + n))
    if n < 0:
        head, powers, depth = (z - S.Half) * log(z) - z + log(2 * S.Pi) / 2, powers[1:], max(depth - 1, 1)
    else:
        head = sign * factorial(n - 1) / z**n if n else log(z)
    head += Add(*(c / z**k for c, k in powers[: depth - 1]))
    *kept, (first_dropped, highest) = powers[depth - 1 : depth + _SERIES_TERMS]
    # A deep remainder is lost in subtracting the head, so its own recurrence brings the series within reach sooner.
    shift = _SHIFT if n > 0 and depth > 2 else 0
    inverse = sympy.Min(1 / (z + shift), 1, evaluate=False)  # so that the branch that is not taken stays finite
    converged = sympy.Lt(abs(first_dropped / kept[0][0]) * inverse ** (highest - kept[0][1]), EPSILON, evaluate=False)
    series = Add(*(c * inverse**k for c, k in kept))
    if shift:
        step = _decrement(n, (*powers[: depth - 1], (sign * factorial(n - 1), n)))
        series += Add(*(step(z + k) for k in range(shift)))
    return pole + head, branches((series, converged), (_polygamma(n, z) - head, True))


@cache
def _decrement(n: int, head: tuple[tuple[Expr, int], ...]) -> Callable[[Expr], Expr]:
    """The remainder at z less that at z + 1, which is rational."""
    z = Dummy()
    change = (-1) ** (n + 1) * factorial(n) / z ** (n + 1) - Add(*(c / z**k - c / (z + 1) ** k for c, k in head))
    return sympy.Lambda(z, sympy.factor(change))


@lru_cache(maxsize=512)
def _stepped(n: int | None, x: Expr, d: Expr) -> tuple[Expr, Expr]:
    """The function at x, and its increase to x + d: for small d, by Taylor's series at the middle."""
    assert n is not None
    series = d * _polygamma(n + 1, x + d / 2) + d**3 * _polygamma(n + 3, x + d / 2) / 24
    ratio = sympy.Min(sympy.Abs(d / x, evaluate=False), 1, evaluate=False)
    converged = sympy.Lt(Rational(prod(range(n + 2, n + 6)), 1920) * ratio**4, EPSILON, evaluate=False)
    return _polygamma(n, x), branches((series, converged), (_polygamma(n, x + d) - _polygamma(n, x), True))


@lru_cache(maxsize=512)  # a determinant is in many quantities
def _collected(total: Expr, listed: tuple[tuple[Expr, tuple[Expr, Expr]], ...]) -> Expr | None:
    """As a polynomial in the remainders and other functions, with factored coefficients; None if that is long."""
    parts = dict(listed)
    if _products(total, parts) > _MOST_PRODUCTS:
        return None
    remainders = {call: Dummy() for call in parts}
    leaves = [leaf for leaf in _leaves(total) if leaf not in parts]
    leaves += [leaf for head, _ in parts.values() for leaf in _leaves(head)]
    others = {leaf: Dummy() for leaf in leaves if not leaf.is_Symbol}
    split = {call: head.xreplace(others) + remainders[call] for call, (head, _) in parts.items()}
    hidden = {name: leaf for leaf, name in others.items()} | {remainders[call]: parts[call][1] for call in parts}
    try:
        element = Field(Region({}))(total.xreplace(others | split))
    except ZeroDivisionError:
        return None
    if len(element) > 5 * _MOST_TERMS:
        return None
    terms = [(powers, *part.factors()) for powers, part in element.collect(hidden).items()]
    if sum(len(prime) for _, _, factors in terms for prime, _ in factors) > _MOST_TERMS:
        return None
    return Add(
        *(
            Mul(content, *(hidden[x] ** k for x, k in powers), *(_written(x, hidden) ** k for x, k in factors))
            for powers, content, factors in terms
        )
    )


def _written(polynomial: Element, hidden: Mapping[Expr, Expr]) -> Expr:
    return Add(*(Mul(c, *(hidden.get(x, x) ** k for x, k in powers)) for c, powers in polynomial.terms()))


def _leaves(expr: Expr) -> list[Expr]:
    """What it is a rational function of."""
    if is_rational_operation(expr):
        return [*dict.fromkeys(leaf for part in expr.args for leaf in _leaves(part))]
    return [] if expr.is_Rational else [expr]


def _products(expr: Expr, parts: Parts) -> int:
    """About how many terms there are when the heads are put in and all is multiplied out over one denominator."""
    below = {power.base for head, _ in parts.values() for power in head.atoms(sympy.Pow) if power.base.is_Add}

    def count(part: Expr) -> int:
        if part in parts:
            return 1 + len(Add.make_args(parts[part][0]))
        if not is_rational_operation(part):
            return 1
        if part.is_Pow:
            return comb(count(part.base) + abs(int(part.exp)) - 1, abs(int(part.exp)))
        return (sum if part.is_Add else prod)(map(count, part.args))

    return count(expr) * prod(len(base.args) ** 2 for base in below)
