"""The order and signs in which people write sums and products, in LaTeX and in plain text alike."""

from typing import NamedTuple

import sympy
from sympy import Add, Expr, Mul, Pow, S
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.functions.elementary.hyperbolic import HyperbolicFunction, InverseHyperbolicFunction
from sympy.functions.elementary.trigonometric import InverseTrigonometricFunction, TrigonometricFunction

# Written without brackets around a simple argument, so nothing but one another may follow them in a product.
OPERATORS = (
    sympy.log,
    sympy.loggamma,
    TrigonometricFunction,
    InverseTrigonometricFunction,
    HyperbolicFunction,
    InverseHyperbolicFunction,
)


class Power(NamedTuple):
    base: Expr
    exponent: Expr = S.One


class Term(NamedTuple):
    """± (the product of `above`) / (the product of `below`)."""

    negative: bool
    above: tuple[Power, ...]
    below: tuple[Power, ...]


def terms(expr: Expr) -> list[Term]:
    """The terms of a sum, the positive ones first."""
    parts = expr.as_ordered_terms() if expr.is_Add else [expr]
    if len(parts) == 2 and S.One in parts and not any(_is_shifted_by_one(part) for part in parts):
        parts.sort(key=lambda part: part is not S.One)
    return sorted(map(term, parts), key=lambda found: found.negative)


def term(expr: Expr) -> Term:
    negative = False
    above: list[Power] = []
    below: list[Power] = []
    for factor in _factors(expr):
        if factor.is_Number and factor.is_extended_negative:
            negative, factor = not negative, -factor
        if factor.is_Rational:
            above += [Power(sympy.Integer(factor.p))] if factor.p != 1 else []
            below += [Power(sympy.Integer(factor.q))] if factor.q != 1 else []
            continue
        base, exponent = factor.args if factor.is_Pow else (factor, S.One)
        if isinstance(factor, sympy.exp):
            above.append(Power(S.Exp1, factor.args[0]))
        elif exponent.as_coeff_Mul()[0].is_negative and (exponent.is_Number or base.is_Add):
            below.append(Power(base, -exponent))
        else:
            above.append(Power(base, exponent))
    for side in (above, below):
        for position, (base, exponent) in enumerate(side):
            if not (base.is_Add and exponent.is_Integer):
                continue
            odd = bool(exponent % 2)
            # -a - b gives its sign to the product, and p - 1 takes the product's.
            if all(part.as_coeff_Mul()[0].is_negative for part in base.args) or (
                negative and odd and _is_less_one(base)
            ):
                negative, side[position] = negative ^ odd, Power(-base, exponent)
    return Term(negative, tuple(sorted(above, key=_rank)), tuple(sorted(below, key=_rank)))


def is_compound(expr: Expr) -> bool:
    """Whether it is written with an operation or a sign, and so needs brackets as an operand."""
    if expr.is_Number:
        return bool(expr.is_extended_negative) or (expr.is_Rational and not expr.is_Integer)
    return isinstance(expr, Add | Mul | Pow)


def _factors(expr: Expr) -> list[Expr]:
    if isinstance(expr, sympy.UnevaluatedExpr):
        return _factors(expr.args[0])
    return [inner for factor in expr.args for inner in _factors(factor)] if expr.is_Mul else [expr]


def _is_shifted_by_one(part: Expr) -> bool:
    """People write n + 1, but 1 + α and 1 + exp(t)."""
    symbol = part.as_coeff_Mul()[1]
    return symbol.is_Symbol and not symbol.name.startswith("alpha")


def _is_less_one(expr: Expr) -> bool:
    constant, rest = expr.as_coeff_Add()
    return constant == -1 and rest.as_base_exp()[0].is_Symbol


def _rank(power: Power) -> tuple[int, object]:
    base, exponent = power
    kinds = (
        base.is_Number and exponent == 1,
        base.is_Atom and base.is_number and exponent.is_number and base is not S.Exp1,
        base.is_Symbol and exponent.is_Integer,
        base.is_Atom and base is not S.Exp1,
        isinstance(base, Add | Mul | Pow) and exponent.is_Integer,
        isinstance(base, Add | Mul | Pow),
        base is S.Exp1,
        not isinstance(base, (*OPERATORS, ExprWithLimits)),
        isinstance(base, OPERATORS),
        True,
    )
    return kinds.index(True), base.sort_key()
