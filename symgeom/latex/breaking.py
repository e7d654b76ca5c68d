"""Breaking a long formula into lines.

Whatever is too wide for a line is cut into pieces. A break between two pieces costs more the deeper it lies in
brackets, and the lines are those of least total cost.
"""

import re
from collections.abc import Sequence
from functools import cache
from math import inf
from typing import NamedTuple

import sympy
from sympy import Basic, S

from symgeom.algebra.functions import hyper_derivative
from symgeom.latex.measure import measure
from symgeom.latex.order import OPEN_ENDED, OPERATORS, Power, Term, integrand, is_compound, terms
from symgeom.latex.printer import Printer, between

INDENT = r"\quad "
_TIED = 1000.0  # the cost of a break that is made only when nothing else fits
_LINE = 3.0
_STRAY = 10.0  # the cost of a line that holds a closing bracket and little else
_LITTLE = 35  # points
_CLOSING = re.compile(r"\\bigg?r")
_NARROWEST = 120  # points: to cut finer than this helps no line
_MARGIN = 36  # points that a piece leaves for the indent, a sign and a bracket


class Piece(NamedTuple):
    tex: str
    cost: float = _TIED  # of a break before it
    glue: str = ""  # before it, within a line
    lead: str = ""  # before it, at the start of a line


def lines(pieces: Sequence[Piece], width: float) -> list[str]:
    """All lines but the first are indented."""
    # For each place, the least cost of the lines before it, and where the last of them starts.
    best = [(0.0, 0)] + [(inf, 0)] * len(pieces)
    widths = [measure(piece.glue + piece.tex).width for piece in pieces]
    closing = [bool(_CLOSING.match(piece.tex)) for piece in pieces]
    for start, first in enumerate(pieces):
        held, closes = 0.0, False
        used = measure((INDENT + first.lead if start else "") + first.tex).width
        before = best[start][0] + (_LINE + first.cost if start else 0)
        for end in range(start + 1, len(pieces) + 1):
            slack = max(1 - used / width, 0) if end < len(pieces) else 0
            held, closes = held + widths[end - 1] * (not closing[end - 1]), closes or closing[end - 1]
            best[end] = min(best[end], (before + slack**2 + _STRAY * (closes and held < _LITTLE), start))
            if end == len(pieces) or (used := used + widths[end]) > width:
                break
    found, end = [], len(pieces)
    while end:
        start = best[end][1]
        opening = (INDENT + pieces[start].lead if start else "") + pieces[start].tex
        found.append(opening + "".join(piece.glue + piece.tex for piece in pieces[start + 1 : end]))
        end = start
    return found[::-1]


def after(pieces: Sequence[Piece], cost: float = _TIED, glue: str = " ", lead: str = "") -> list[Piece]:
    """The pieces, joined in this way to whatever comes before them."""
    return [Piece(pieces[0].tex, cost, glue, lead), *pieces[1:]]


class Cutter:
    """Cuts expressions into pieces that each fit a line of the given width."""

    def __init__(self, printer: Printer, width: float) -> None:
        self._printer = printer
        self._width = width

    def whole(self, expr: Basic) -> list[Piece]:
        """For the right side of an equation, which needs no margin if it stays on one line."""
        tex = self._printer(expr)
        return [Piece(tex)] if measure(f"= {tex}").width <= self._width else self.cut(expr, 0)

    def cut(self, expr: Basic, depth: int) -> list[Piece]:
        printer = self._printer
        if self._fits(tex := printer(expr)):
            return [Piece(tex)]
        if is_compound(expr) or isinstance(expr, sympy.exp):
            return self.sum([(term, "") for term in terms(expr)], depth)
        if isinstance(expr, sympy.Integral | sympy.Sum | sympy.Product):
            opening, closing = printer.limits(expr)
            within, function = self._beside(opening + closing), integrand(expr)
            body = within._bracketed(function, depth) if function.is_Add else within.cut(function, depth + 1)
            return [Piece(opening), *after(body, _TIED / 10), *([Piece(closing)] if closing else [])]
        if isinstance(expr, sympy.Piecewise):
            return [Piece(self._cases(expr))]
        if isinstance(expr, hyper_derivative):
            expr = _at_a_point(expr)
        if isinstance(expr, sympy.Subs):
            place = printer.place(expr)
            return self._enclosed(self._beside(f"[]{place}").cut(expr.expr, depth + 1), "[", f"]{place}")
        if isinstance(expr, sympy.Derivative):
            marks = printer.partials(expr)
            return [Piece(marks), *after(self._beside(marks)._factor(Power(expr.expr), True, depth))]
        if isinstance(expr, sympy.Abs):
            return self._enclosed(self._beside("||").cut(expr.args[0], depth + 1), r"\lvert ", r"\rvert")
        if expr.is_Relational:
            return [
                *self.cut(expr.lhs, depth + 1),
                Piece(printer.relation(expr), depth, " "),
                *after(self.cut(expr.rhs, depth + 1)),
            ]
        if isinstance(expr, sympy.And | sympy.Or):
            pieces: list[Piece] = []
            for part in expr.args:
                inner = self.cut(part, depth + 1) if part.is_Relational else self._bracketed(part, depth)
                word = Piece(rf"\text{{ {type(expr).__name__.lower()} }}", depth, " ")
                pieces += [word, *after(inner)] if pieces else inner
            return pieces
        if call := printer.call(expr):
            pieces = []
            for mark, argument in call.arguments:
                inner = self._beside(f"{call.head}()").cut(argument, depth + 1)
                pieces += [Piece(mark), *after(inner, depth + 1)] if mark else inner
            return [Piece(call.head), *self._enclosed(pieces, "(", ")")]
        return [Piece(tex)]

    def sum(self, parts: Sequence[tuple[Term, str]], depth: int) -> list[Piece]:
        """Terms, each with what follows it, such as a differential."""
        pieces: list[Piece] = []
        for term, suffix in parts:
            body = self._term(term, depth) if term.above or term.below or not suffix else []
            body += [Piece(suffix, glue=r"\," if body else "")] if suffix else []
            if pieces:
                pieces += [Piece("-" if term.negative else "+", 2 * depth, " "), *after(body)]
            else:
                pieces += [Piece("-"), *body] if term.negative else body
        return pieces

    def _beside(self, tex: str) -> "Cutter":
        """For what must share a line with this, such as the brackets around it."""
        return Cutter(self._printer, max(self._width - measure(tex).width, min(self._width, _NARROWEST)))

    def _fits(self, tex: str) -> bool:
        return measure(tex).width <= self._width - _MARGIN

    def _term(self, term: Term, depth: int) -> list[Piece]:
        printer = self._printer
        if self._fits(tex := printer.term(term, signed=True)):
            return [Piece(tex)]
        if not term.below:
            return self._product(term.above, depth)
        if not self._fits(printer.term(Term(False, (), term.below), signed=True)):
            below = self._product(term.below, depth + 1)
            below = self._enclosed(below, "[", "]") if len(term.below) > 1 else below
            above = self._product(term.above, depth)
            if any(isinstance(base, OPEN_ENDED) for base, _ in term.above):  # or these would divide
                above = self._enclosed(above, "[", "]")
            return [*above, Piece(r"\Big/", 2 * depth + 0.5, " "), *after(below)]
        # The fraction keeps the small factors of the numerator, and the others follow it.
        kept: tuple[Power, ...] = ()
        rest = []
        for power in term.above:
            small = not isinstance(power.base, OPEN_ENDED) and measure(printer.factor(power, False)).width < 90
            if small and self._fits(printer.term(Term(False, (*kept, power), term.below), signed=True)):
                kept += (power,)
            else:
                rest.append(power)
        fraction = Piece(printer.term(Term(False, kept, term.below), signed=True))
        return [fraction, *after(self._product(rest, depth), 2 * depth + 1, " ", r"\times ")] if rest else [fraction]

    def _product(self, powers: Sequence[Power], depth: int) -> list[Piece]:
        pieces: list[Piece] = []
        for position, power in enumerate(powers, 1):
            factor = self._factor(power, position == len(powers), depth)
            if pieces:
                cost = _TIED / 10 if pieces[-1].tex.isdigit() else 2 * depth + 1
                # A bracket right after log x would look like part of its argument.
                unclear = isinstance(powers[position - 2].base, OPERATORS) and factor[0].tex.startswith(r"\big")
                glue = r" \times " if unclear else between(pieces[-1].tex, factor[0].tex)
                factor = after(factor, cost, glue, r"\times ")
            pieces += factor
        return pieces or [Piece("1")]

    def _factor(self, power: Power, last: bool, depth: int) -> list[Piece]:
        base, exponent = power
        if self._fits(tex := self._printer.factor(power, last)) or (base.is_Atom and exponent.is_Atom):
            return [Piece(tex)]
        if base is S.Exp1:
            return [Piece(r"\exp"), *self._bracketed(exponent, depth)]
        if exponent == 1:
            enclosed = tex != self._printer(base)
            return self._bracketed(base, depth) if enclosed else self.cut(base, depth)
        script = f"^{{{self._printer.small(exponent)}}}"
        if not self._fits(script):
            return self._factor(Power(S.Exp1, sympy.Mul(exponent, sympy.log(base, evaluate=False))), last, depth)
        *pieces, closing = self._bracketed(base, depth)
        return [*pieces, Piece(closing.tex + script)]

    def _bracketed(self, expr: Basic, depth: int) -> list[Piece]:
        return self._enclosed(self._beside("()").cut(expr, depth + 1), *("()" if depth % 2 else "[]"))

    def _enclosed(self, pieces: list[Piece], opening: str, closing: str) -> list[Piece]:
        r"""Brackets of a fixed size, since \left and \right cannot span lines."""
        size = r"\bigg" if any(measure(piece.tex).tall for piece in pieces) else r"\big"
        return [Piece(f"{size}l{opening}"), *pieces, Piece(f"{size}r{closing}")]

    def _cases(self, expr: sympy.Piecewise) -> str:
        """Each condition goes below its value."""
        width = self._width - _MARGIN - 20
        inner = Cutter(self._printer, width)
        rows = []
        for value, condition in expr.args:
            when = [Piece(self._printer.case(condition))]
            if condition != sympy.true:
                when = [Piece(r"\text{if }"), *after(inner.cut(condition, 0))]
            rows += [*lines(inner.cut(value, 0), width), *(r"\qquad " + line for line in lines(when, width - 20))]
        return r"\left\{\begin{aligned} " + r" \\ ".join(f"&{row}" for row in rows) + r" \end{aligned}\right."


def _at_a_point(expr: hyper_derivative) -> sympy.Subs:
    """A derivative in the parameters of a hypergeometric function, in parts that can be cut."""
    upper, lower, z, orders = expr.args
    values = [*upper, *lower]
    varied = {position: _parameter(position) for position, order in enumerate(orders) if order}
    slots = [varied.get(position, value) for position, value in enumerate(values)]
    call = sympy.hyper(slots[: len(upper)], slots[len(upper) :], z)
    derivative = sympy.Derivative(call, *((t, orders[position]) for position, t in varied.items()), evaluate=False)
    return sympy.Subs(derivative, list(varied.values()), [values[position] for position in varied])


@cache
def _parameter(position: int) -> sympy.Dummy:
    return sympy.Dummy(f"t_{position + 1}")
