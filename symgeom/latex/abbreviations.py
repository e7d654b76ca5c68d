"""Names for the long parts that make formulas hard to read."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import count

from sympy import Add, Dummy, Expr, Mul, Pow
from sympy.concrete.expr_with_limits import ExprWithLimits

from symgeom.algebra.forms.naming import named, named_inside
from symgeom.algebra.functions import OrderDerivative, hyper_derivative
from symgeom.latex.measure import measure
from symgeom.latex.printer import Printer

_LONG = 90  # points: a shorter part is easier read than looked up
_OFTEN = 5  # times: then a divisor or a call of half that width has a name


def abbreviated(
    values: Sequence[Expr], printer: Printer, width: float, is_known: Callable[[Expr], object], symbol: str
) -> tuple[list[Expr], dict[Expr, Expr]]:
    """The values with names for long integrals and factors that recur, and for divisors that fill a line.

    Also what each name stands for. Values that all fit the width stay as they are, unless an integral divides, a
    long part comes three times, or a long divisor `is_known`, as det g is. No name starts like their own `symbol`.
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
        if (part in divisors or part.is_Function) and uses[part] >= _OFTEN and measure(printer(part)).width > _LONG / 2:
            return True
        if part in divisors and measure(printer(part)).width > _LONG and is_known(part):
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
        free = [letter for letter in letters if not symbol.startswith(letter)]
        letter = next((letter for letter in free if not printer.names.uses(letter)), free[0])
        for part in parts:
            numbered = (f"{letter}_{{{number}}}" for number in count(1))
            alone = len(parts) == 1 and not printer.names.uses(letter)
            spelling = letter if alone else printer.names.unused(numbered)
            names[part] = Dummy(spelling)
            printer.names.add(names[part], spelling)
    return [named(value, names) for value in values], {name: named_inside(part, names) for part, name in names.items()}


def _survey(expr: Expr, uses: Counter[Expr], divisors: set[Expr]) -> None:
    """Counts the sums, integrals and long calls within. It enters no integral, where symbols may be bound."""
    if not isinstance(expr, Add | Mul | Pow):
        return
    if expr.is_Pow and expr.exp.is_negative:
        divisors.add(expr.base)
    for part in expr.args:
        if isinstance(part, Add | ExprWithLimits | OrderDerivative | hyper_derivative):
            uses[part] += 1
        if uses[part] <= 1:
            _survey(part, uses, divisors)
