"""A quantity as plain text, for the terminal."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import sympy
from sympy import Basic, Expr, S
from sympy.printing.str import StrPrinter

from symgeom.algebra.quantity import Quantity
from symgeom.algebra.text import names
from symgeom.algebra.trees import has_more_nodes
from symgeom.latex import facts
from symgeom.latex.escape import LETTERS
from symgeom.latex.order import Power, Term, integrand, is_compound, terms

_WIDTH = 100
# What one component may fill, and how many are listed. The rest is left to the formula itself.
_MOST_NODES = 400
_MOST_COMPONENTS = 40
_ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304", "dot": "\u0307", "ddot": "\u0308"}
# Brackets that stay on one line: innermost ones, and those that hold a few of them, as in (1 + exp(x)).
_SHORT = (r"\([^()]{1,40}\)|\{[^{}]*\}", r"\((?:[^()]{0,12}\([^()]{1,12}\)){1,2}[^()]{0,12}\)")
_RELATIONS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}


def readable(quantity: Quantity) -> str:
    """The distinct non-zero components, one to a line, and what else there is to know."""
    labels = [expression(label, quantity.arguments) for label in quantity.labels]
    components = [*facts.listed(facts.with_unknowns(quantity)).items()]
    sign = "∝" if quantity.notation.is_proportional else "="
    rows = [
        f"{_component(quantity, [labels[i] for i in index])} {sign} {expression(value, quantity.arguments)}"
        for index, value in components[:_MOST_COMPONENTS]
    ]
    if len(components) > _MOST_COMPONENTS:
        rows.append(f"… and {len(components) - _MOST_COMPONENTS} more components")
    equal = facts.exchanges(quantity, {symbol.name for symbol in quantity.arguments}.__contains__)
    notes = [" = ".join(sign + _component(quantity, letters) for sign, letters in equal)] if equal else []
    if not components:
        rows.append("all components vanish")
    elif quantity.shape and facts.has_zeros(quantity):
        notes.append("the others vanish")
    rows += [f"({'; '.join(notes)})"] if notes else []
    rows += [f"where {phrases(roots)} {verb} {phrases(rules)}" for roots, verb, rules in facts.definitions(quantity)]
    if quantity.conditions != sympy.true:
        otherwise = "" if quantity.otherwise is S.NaN else f", and {expression(quantity.otherwise)} otherwise"
        rows.append(f"if {phrases(facts.conditions(quantity.conditions))}{otherwise}")
    return "\n".join(map(wrapped, rows))


def expression(expr: Basic, symbols: Iterable[sympy.Symbol] = ()) -> str:
    """The `symbols` stand near it, so their names are not used for anything else."""
    if has_more_nodes(expr, _MOST_NODES):
        return "… (too long to show)"
    return _Printer({*symbols, *expr.atoms(sympy.Symbol)})(expr)


def phrases(found: Sequence[facts.Phrase]) -> str:
    spaced = (" ".join(part if isinstance(part, str) else expression(part) for part in phrase) for phrase in found)
    return re.sub(r"(?<=[{(]) | (?=[,})])", "", ", ".join(spaced))


def printable(text: str) -> str:
    """One line that cannot command a terminal."""
    return names.printable(" ".join(text.split()))


def wrapped(row: str) -> str:
    """Broken only before a plus or a minus, or after a comma, and not within short brackets."""
    tied = re.sub(r"(?<![,;]) (?![-+] )", "\0", row)
    for short in _SHORT:
        tied = re.sub(short, lambda found: found[0].replace(" ", "\0"), tied)
    broken = textwrap.fill(tied, _WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
    return broken.replace("\0", " ")


def _component(quantity: Quantity, labels: Sequence[str]) -> str:
    if not quantity.notation.symbol:
        return "".join(labels)
    symbol = re.sub(r"\\sqrt\{(.*)\}", r"sqrt(\1)", quantity.notation.symbol).replace(r"\|", "||")
    symbol = re.sub(rf"\\({'|'.join(_ACCENTS)})\{{(\\?\w+)\}}", lambda found: found[2] + _ACCENTS[found[1]], symbol)
    symbol = re.sub(r"\\(?:math\w+|operatorname|text|left|right)\b|\\[,;!]|[{}]", "", symbol)
    symbol = re.sub(r"\\([A-Za-z]+)", lambda command: LETTERS.get(command[1], command[1]), symbol)
    if quantity.alpha is not None:
        symbol += f"({expression(quantity.alpha, quantity.arguments)})"
    groups = facts.index_groups(quantity.notation.indices, labels)
    return symbol + "".join(f"{mark}{{{' '.join(run).replace(' ,', ',')}}}" for mark, run in groups)


class _Printer(StrPrinter):
    def __init__(self, symbols: Iterable[sympy.Symbol]) -> None:
        super().__init__()
        self._taken = {symbol.name for symbol in symbols if not symbol.is_Dummy}

    def __call__(self, expr: Basic) -> str:
        return self._print(expr)

    def _print(self, expr: Any, **options: Any) -> str:
        if not isinstance(expr, sympy.Integral | sympy.Sum):
            return super()._print(expr, **options)
        if is_compound(expr):
            return self._print_Add(expr)
        body = integrand(expr)
        text = f"({self(body)})" if body.is_Add else self(body)
        for variable, *ends in expr.limits:
            if isinstance(expr, sympy.Integral):
                text = f"(∫[{self.stringify(ends, '..')}] {text} d{self(variable)})"
            else:
                text = f"(∑[{self(variable)} = {self.stringify(ends, '..')}] {text})"
        return text

    def _letter(self, name: str, spelled: str) -> str:
        return spelled if self._taken & {name, LETTERS[name]} else LETTERS[name]

    def _print_Add(self, expr: Expr) -> str:
        signed = "".join(f" {'-' if term.negative else '+'} {self._term(term)}" for term in terms(expr))
        return signed[3:] if signed[1] == "+" else f"-{signed[3:]}"

    _print_Mul = _print_Pow = _print_Add

    def _term(self, term: Term) -> str:
        above, below = (" ".join(map(self._power, powers)) for powers in (term.above, term.below))
        return (above or "1") + (f"/({below})" if len(term.below) > 1 else f"/{below}" if below else "")

    def _power(self, power: Power) -> str:
        base, exponent = power
        if base is S.Exp1:
            return f"exp({self(exponent)})"
        if exponent == S.Half:
            return f"sqrt({self(base)})"
        return self._operand(base) + ("" if exponent == 1 else f"^{self._operand(exponent)}")

    def _operand(self, expr: Expr) -> str:
        return f"({self(expr)})" if is_compound(expr) else self(expr)

    def _print_Symbol(self, expr: sympy.Symbol) -> str:
        head, mark, script = expr.name.partition("_")
        greek = LETTERS.get(head, head) + mark + script
        return printable(expr.name if greek in self._taken else greek)

    def _print_Dummy(self, expr: sympy.Dummy) -> str:
        return printable(LETTERS.get(expr.name, expr.name)) + "'" * (expr.name in self._taken)

    def _print_polygamma(self, expr: Expr) -> str:
        order, argument = expr.args
        marks = ("", "′", "″", "‴")[order] if order in (0, 1, 2, 3) else f"^({self(order)})"
        return f"{self._letter('psi', 'digamma')}{marks}({self(argument)})"

    def _print_gamma(self, expr: Expr) -> str:
        return f"{self._letter('Gamma', 'Gamma')}({self(expr.args[0])})"

    def _print_zeta(self, expr: Expr) -> str:
        return f"{self._letter('zeta', 'zeta')}({self.stringify(expr.args, ', ')})"

    def _print_factorial(self, expr: Expr) -> str:
        return f"{self._operand(expr.args[0])}!"

    def _print_Abs(self, expr: Expr) -> str:
        return f"abs({self(expr.args[0])})"

    def _print_EulerGamma(self, expr: Expr) -> str:
        return self._letter("gamma", "EulerGamma")

    def _print_Pi(self, expr: Expr) -> str:
        return self._letter("pi", "Pi")

    def _print_ImaginaryUnit(self, expr: Expr) -> str:
        return next(spelling for spelling in ("i", "I", "sqrt(-1)") if spelling not in self._taken)

    def _print_Exp1(self, expr: Expr) -> str:
        return "exp(1)"

    def _print_Infinity(self, expr: Expr) -> str:
        return "∞"

    def _print_NegativeInfinity(self, expr: Expr) -> str:
        return "-∞"

    def _print_Relational(self, expr: sympy.Rel) -> str:
        return f"{self(expr.lhs)} {_RELATIONS.get(expr.rel_op, expr.rel_op)} {self(expr.rhs)}"

    def _print_And(self, expr: sympy.And | sympy.Or) -> str:
        parts = (f"({self(part)})" if isinstance(part, sympy.And | sympy.Or) else self(part) for part in expr.args)
        return f" {type(expr).__name__.lower()} ".join(parts)

    _print_Or = _print_And
