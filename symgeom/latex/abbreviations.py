"""Names for the long parts that make formulas hard to read."""

from collections import Counter
from collections.abc import Sequence
from itertools import count

from sympy import Add, Dummy, Expr, Mul, Pow, S, sift
from sympy.concrete.expr_with_limits import ExprWithLimits

from symgeom.latex.measure import measure
from symgeom.latex.printer import Printer

_LONG = 90  # points: a shorter part is easier read than looked up
_OFTEN = 5  # times: then a divisor of half that width has a name


def abbreviated(values: Sequence[Expr], printer: Printer, width: float) -> tuple[list[Expr], dict[Expr, Expr]]:
    """The values with names for long integrals and factors that recur, and for divisors that fill a line.

    Also what each name stands for. Values that all fit the width stay as they are, unless an integral divides or a
    long part comes three times.
    """
    uses: Counter[Expr] = Counter()
    divisors: set[Expr] = set()
    for value in values:
        _survey(value, uses, divisors)
    crowded = any(measure(printer(value)).width > width for value in values)
    tangled = crowded and any(len(value.atoms(ExprWithLimits)) > 2 for value in values)

    def deserves_name(part: Expr) -> bool:
        if isinstance(part, ExprWithLimits) and (part in divisors or tangled):
            return True
        if part in divisors and uses[part] >= _OFTEN and measure(printer(part)).width > _LONG / 2:
            return True
        if not (crowded or uses[part] > 2) or (uses[part] == 1 and part not in divisors):
            return False
        return measure(printer(part)).width > (_LONG if uses[part] > 1 else max(0.7 * width, _LONG))

    chosen = list(filter(deserves_name, uses))
    if not chosen:
        return list(values), {}
    names: dict[Expr, Expr] = {}
    for letters, parts in (
        ((r"\Delta", "D", "Q"), [part for part in chosen if part in divisors]),
        (("A", "B", "C"), [part for part in chosen if part not in divisors]),
    ):
        letter = next((letter for letter in letters if not printer.names.uses(letter)), letters[0])
        for part in parts:
            numbered = (f"{letter}_{{{number}}}" for number in count(1))
            alone = len(parts) == 1 and not printer.names.uses(letter)
            spelling = letter if alone else printer.names.unused(numbered)
            names[part] = Dummy(spelling)
            printer.names.add(names[part], spelling)
    return [_replaced(value, names) for value in values], {name: _inside(part, names) for part, name in names.items()}


def _survey(expr: Expr, uses: Counter[Expr], divisors: set[Expr]) -> None:
    """Counts the sums and integrals within. It enters no integral, where symbols may be bound."""
    if not isinstance(expr, Add | Mul | Pow):
        return
    if expr.is_Pow and expr.exp.is_negative:
        divisors.add(expr.base)
    for part in expr.args:
        if isinstance(part, Add | ExprWithLimits):
            uses[part] += 1
        if uses[part] <= 1:
            _survey(part, uses, divisors)


def _replaced(expr: Expr, names: dict[Expr, Expr]) -> Expr:
    return names[expr] if expr in names else _inside(expr, names)


def _inside(expr: Expr, names: dict[Expr, Expr]) -> Expr:
    if not isinstance(expr, Add | Mul | Pow):
        return expr
    return expr.func(*(_replaced(part, names) for part in expr.args), evaluate=False)


def with_sign_changed(expr: Expr, name: Expr) -> Expr:
    """The same value, once the name stands for its negative. A difference takes the sign, where there is one."""
    if expr == name:
        return -name
    if not isinstance(expr, Add | Mul | Pow) or not expr.has(name):
        return expr
    if expr.is_Add or (expr.is_Pow and not (expr.base == name and expr.exp.is_Integer)):
        return expr.func(*(with_sign_changed(part, name) for part in expr.args), evaluate=False)
    own, others = sift(
        Mul.make_args(expr), lambda f: f.as_base_exp()[0] == name and f.as_base_exp()[1].is_Integer, True
    )
    others = [with_sign_changed(factor, name) for factor in others]
    if sum(factor.as_base_exp()[1] for factor in own) % 2:
        signs = ({part.could_extract_minus_sign() for part in Add.make_args(factor)} for factor in others)
        place = next((place for place, found in enumerate(signs) if True in found), None)
        others = [S.NegativeOne, *others] if place is None else [*others[:place], -others[place], *others[place + 1 :]]
    return Mul(*others, *own, evaluate=False)
