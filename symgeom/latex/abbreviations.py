"""Names for the long parts that make formulas hard to read."""

from collections import Counter
from collections.abc import Sequence
from itertools import count

from sympy import Add, Dummy, Expr, Mul, Pow
from sympy.concrete.expr_with_limits import ExprWithLimits

from symgeom.latex.measure import measure
from symgeom.latex.printer import Printer

_LONG = 90  # points: a shorter part is easier read than looked up


def abbreviated(values: Sequence[Expr], printer: Printer, width: float) -> tuple[list[Expr], dict[Expr, Expr]]:
    """The values with names for long integrals and factors that recur, and for divisors that fill a line.

    Also what each name stands for. Values that all fit the width stay as they are, unless an integral divides.
    """
    uses: Counter[Expr] = Counter()
    divisors: set[Expr] = set()
    for value in values:
        _survey(value, uses, divisors)
    crowded = any(measure(printer(value)).width > width for value in values)

    def deserves_name(part: Expr) -> bool:
        if part in divisors and isinstance(part, ExprWithLimits):
            return True
        if not crowded or (uses[part] == 1 and part not in divisors):
            return False
        return measure(printer(part)).width > (_LONG if uses[part] > 1 else 0.7 * width)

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
