"""The order and signs in which people write sums and products, in LaTeX and in plain text alike."""

from math import gcd
from typing import NamedTuple

import sympy
from sympy import Add, Expr, Mul, Pow, S
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.functions.elementary.hyperbolic import HyperbolicFunction, InverseHyperbolicFunction
from sympy.functions.elementary.trigonometric import InverseTrigonometricFunction, TrigonometricFunction

from symgeom.algebra.nodes import Weighted
from symgeom.algebra.trees import UNEVALUATED

# Written without brackets around a simple argument, so nothing but one another may follow them in a product.
OPERATORS = (
    sympy.log,
    sympy.loggamma,
    TrigonometricFunction,
    InverseTrigonometricFunction,
    HyperbolicFunction,
    InverseHyperbolicFunction,
)
OPEN_ENDED = (*OPERATORS, ExprWithLimits)  # a slash after one of these would divide its argument


class Power(NamedTuple):
    base: Expr
    exponent: Expr = S.One


class Term(NamedTuple):
    """± (the product of `above`) / (the product of `below`)."""

    negative: bool
    above: tuple[Power, ...]
    below: tuple[Power, ...]


def terms(expr: Expr) -> list[Term]:
    """The terms of a sum by falling powers, with a number last. Rather than start with a minus, positive ones lead."""
    if not _content(expr).is_Integer:  # ν/2 + 1/2 is (ν + 1)/2
        return [term(expr)]
    parts = Add.make_args(expr)
    found = list(map(term, parts))
    if len(parts) == 2 and S.One in parts and not any(map(_is_shifted_by_one, parts)):
        found.sort(key=lambda part: bool(part.above or part.below))
    elif len(parts) > 1:
        bases = {base for part in found for base, _ in (*part.above, *part.below) if not base.is_Number}
        order = sorted(bases, key=lambda base: (base.is_number, not _is_alpha(base), base is S.Pi, _rank(Power(base))))
        found.sort(key=lambda part: _falling(part, order))
    return sorted(found, key=lambda part: part.negative) if found[0].negative else found


def term(expr: Expr) -> Term:
    number = S.One
    above: list[Power] = []
    below: list[Power] = []
    for factor in _factors(expr):
        if factor.is_Rational:
            number *= factor
            continue
        if factor.is_Number and factor.is_extended_negative:
            number, factor = -number, -factor
        base, exponent = factor.args if factor.is_Pow else (factor, S.One)
        if exponent.is_Integer and (content := _content(base)) != 1:  # SymPy multiplies numbers into sums
            number, base = number * content**exponent, Add(*(part / content for part in base.args))
        if isinstance(factor, sympy.exp):
            above.append(Power(S.Exp1, factor.args[0]))
        elif exponent.as_coeff_Mul()[0].is_negative and (exponent.is_Number or base.is_Add):
            below.append(Power(base, -exponent))
        else:
            above.append(Power(base, exponent))
    negative = number.p < 0
    above += [Power(sympy.Integer(abs(number.p)))] if abs(number.p) != 1 else []
    below += [Power(sympy.Integer(number.q))] if number.q != 1 else []
    _join_roots(above, below)
    # First -a - b gives its sign to the product, then p - 1 takes the product's.
    sums = [
        (side, place)
        for side in (above, below)
        for place, (base, exponent) in enumerate(side)
        if base.is_Add and exponent.is_Integer
    ]
    for side, place in sorted(sums, key=lambda found: not _is_all_minus(found[0][found[1]].base)):
        base, exponent = side[place]
        odd = bool(exponent % 2)
        if _is_all_minus(base) or (negative and odd and _is_less_one(base)):
            negative, side[place] = negative ^ odd, Power(-base, exponent)
    return Term(negative, _in_order(above), _in_order(below))


def is_compound(expr: Expr) -> bool:
    """Whether it is written with an operation or a sign, and so needs brackets as an operand."""
    if expr.is_Number:
        return bool(expr.is_extended_negative) or (expr.is_Rational and not expr.is_Integer)
    return isinstance(expr, Add | Mul | Pow) or _has_minus_inside(expr)


def is_indicator(expr: Expr) -> bool:
    """Whether it is 1 under one comparison, and 0 otherwise."""
    return (
        isinstance(expr, sympy.Piecewise)
        and expr.args[1:] == ((0, True),)
        and expr.args[0].expr == 1
        and expr.args[0].cond.is_Relational
    )


def integrand(expr: ExprWithLimits) -> Expr:
    return expr.function.doit() if isinstance(expr.function, Weighted) else expr.function


def _has_minus_inside(expr: Expr) -> bool:
    return isinstance(expr, sympy.Integral | sympy.Sum) and term(integrand(expr)).negative


def _factors(expr: Expr) -> list[Expr]:
    if _has_minus_inside(expr):
        return [S.NegativeOne, expr.func(-integrand(expr), *expr.limits)]
    return [inner for factor in expr.args for inner in _factors(factor)] if expr.is_Mul else [expr]


def _content(expr: Expr) -> Expr:
    """The number that all terms of a sum share, if taking it out leaves no fraction."""
    if not expr.is_Add:
        return S.One
    numbers = [part.as_coeff_Mul(rational=True)[0] for part in expr.args]
    divides = any(f.is_Pow and f.exp.is_negative for part in expr.args for f in Mul.make_args(part))
    if divides or len({number.q for number in numbers}) > 1:
        return S.One
    return sympy.Rational(gcd(*(number.p for number in numbers)) or 1, numbers[0].q)


def _join_roots(above: list[Power], below: list[Power]) -> None:
    """SymPy's √2/(2√π) becomes 1/√(2π)."""
    root = next((power for power in above if power.base.is_Integer and power.exponent == S.Half), None)
    divisor = next((power for power in below if power.base.is_Integer and power.exponent == 1), None)
    if root and divisor and root.base > 0 and divisor.base % root.base == 0:
        above.remove(root)
        below.remove(divisor)
        below += [root] if divisor.base == root.base else [root, Power(divisor.base / root.base)]
    for side in (above, below):
        roots = [power for power in side if power.exponent == S.Half and power.base.is_Atom]
        if len(roots) > 1 and sum(not (base.is_number and base.is_positive) for base, _ in roots) <= 1:
            side[:] = [*(power for power in side if power not in roots), Power(Mul(*(b for b, _ in roots)), S.Half)]


def _in_order(powers: list[Power]) -> tuple[Power, ...]:
    """Sums that became equal on giving up a number or a sign become one power."""
    sums: dict[Expr, Expr] = {}
    others = []
    for base, exponent in powers:
        if base.is_Add and exponent.is_Integer:
            sums[base] = sums.get(base, S.Zero) + exponent
        else:
            others.append(Power(base, exponent))
    return tuple(sorted([*others, *map(Power._make, sums.items())], key=_rank))


def _falling(part: Term, order: list[Expr]) -> tuple[bool, list[float]]:
    degrees: dict[Expr, float] = {}
    for sign, side in ((1, part.above), (-1, part.below)):
        degrees |= {base: sign * (float(power) if power.is_Rational else 1.0) for base, power in side}
    return all(base.is_Number for base in degrees), [-degrees.get(base, 0) for base in order]


def _is_alpha(expr: Expr) -> bool:
    return expr.is_Symbol and expr.name.rstrip("_") == "alpha"


def _is_shifted_by_one(part: Expr) -> bool:
    """People write n + 1, but 1 + α and 1 + exp(t)."""
    symbol = part.as_coeff_Mul()[1]
    return symbol.is_Symbol and not _is_alpha(symbol)


def _is_all_minus(expr: Expr) -> bool:
    return all(part.as_coeff_Mul()[0].is_negative for part in expr.args)


def _is_less_one(expr: Expr) -> bool:
    constant, rest = expr.as_coeff_Add()
    return constant == -1 and rest.as_base_exp()[0].is_Symbol


def _rank(power: Power) -> tuple[int, object]:
    base, exponent = power
    logarithmic = base.is_Add and base.has(sympy.log)
    kinds = (
        base.is_Number and exponent == 1,
        base.is_number and not base.is_Function and exponent.is_number and base is not S.Exp1 and not base.is_Add,
        isinstance(base, sympy.binomial),
        base.is_Symbol and not base.is_Dummy and exponent.is_Integer,
        base.is_Atom and base is not S.Exp1,
        isinstance(base, Add | Mul | Pow) and exponent.is_Integer and not logarithmic,
        isinstance(base, Add | Mul | Pow) and not logarithmic,
        base is S.Exp1,
        not isinstance(base, OPEN_ENDED) and not logarithmic,
        logarithmic or (isinstance(base, OPERATORS) and not exponent.is_Integer),  # these start with a bracket
        isinstance(base, OPERATORS),
        True,
    )
    if base.has(*UNEVALUATED):  # SymPy's key would compute an integral that is a number, to many digits
        return kinds.index(True), (True, sympy.sstr(base, order="none"))
    return kinds.index(True), (False, base.sort_key())
