"""A quantity as LaTeX for a paper."""

import sympy

from symgeom.algebra.quantity import Quantity
from symgeom.latex import facts
from symgeom.latex.breaking import Cutter, Piece, after, lines
from symgeom.latex.printer import Printer
from symgeom.latex.style import component, labelled, listed, names_for, points_of


def latex(quantity: Quantity, *, width: str | float = "one-column") -> str:
    printer = Printer(names_for(quantity, {}, "subscripts"))
    room = points_of(width) - 50
    cutter = Cutter(printer, room)
    labels = {label: printer(label) for label in quantity.labels}
    rows = []
    for index, value in sorted(quantity.components.items()) or ([] if quantity.shape else [((), sympy.S.Zero)]):
        first, *rest = lines([Piece("="), *after(cutter.whole(value))], room)
        rows += [
            f"{component(quantity, labelled(quantity, index, labels), printer)} &{first}",
            *(f"&{r}" for r in rest),
        ]
    if not rows:
        rows.append(r"&\text{all components vanish}")
    if phrases := facts.conditions(quantity.conditions):
        rows += [f"&{line}" for line in lines([Piece(r"\text{if}"), *listed(phrases, cutter)], room)]
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def notebook(quantity: Quantity) -> str:
    return f"$$\n{latex(quantity)}\n$$"
