"""The forms of a tensor: a list of components, a matrix, a line element."""

from collections.abc import Mapping, Sequence

import sympy
from sympy import Expr, Mul, S

from symgeom.algebra.quantity import Index, Quantity, Symmetry
from symgeom.errors import InputError
from symgeom.latex.breaking import Cutter, Piece
from symgeom.latex.facts import index_letters
from symgeom.latex.measure import measure
from symgeom.latex.order import Term, term
from symgeom.latex.printer import Printer, bracketed
from symgeom.latex.style import component

FORMS = ("components", "matrix", "line element")


def matrix(quantity: Quantity, printer: Printer) -> tuple[str, str]:
    """The two sides of an equation. A factor of all entries stands in front."""
    if len(quantity.shape) not in (1, 2):
        raise InputError(f"a matrix has one or two indices, and {quantity.notation.name} has {len(quantity.shape)}")
    common = _common_factor(list(quantity.components.values()))
    cells = {
        index: printer(_without(quantity.components[key], sign * common)) for index, sign, key in quantity.entries()
    }
    tall = any(measure(cell).tall for cell in cells.values())
    cells = {index: rf"\displaystyle {cell}" if measure(cell).tall else cell for index, cell in cells.items()}
    columns: Sequence[Index] = [(j,) for j in range(quantity.shape[1])] if len(quantity.shape) == 2 else [()]
    rows = (" & ".join(cells.get((i, *j), "0") for j in columns) for i in range(quantity.shape[0]))
    front = "" if common == 1 else printer.term(term(common), signed=True) + " "
    letters = index_letters(quantity, printer.names.uses)
    body = (r" \\[2.5ex] " if tall else r" \\ ").join(rows)
    return bracketed(component(quantity, letters, printer)), rf"{front}\begin{{pmatrix}} {body} \end{{pmatrix}}"


def line_element_symbol(quantity: Quantity, printer: Printer) -> str:
    if quantity.notation.indices != "__" or Symmetry(0, 1) not in quantity.notation.symmetries:
        raise InputError(f"a line element needs two lower, symmetric indices, which {quantity.notation.name} lacks")
    length = printer.names.unused(("s", r"\ell", r"\mathsf{s}"))
    return rf"\mathrm{{d}}{length}^{{2}}"


def line_element(quantity: Quantity, values: Mapping[Index, Expr], printer: Printer, cutter: Cutter) -> list[Piece]:
    parts: list[tuple[Term, str]] = []
    for (i, j), value in values.items():
        first, second = quantity.labels[i], quantity.labels[j]
        if i == j:
            parts.append((term(value), _squared(first, printer)))
        else:
            doubled = Mul(2, value, evaluate=not value.is_Add)
            parts.append((term(doubled), rf"\mathrm{{d}}{printer(first)}\,\mathrm{{d}}{printer(second)}"))
    return cutter.sum(parts, 0) or [Piece("0")]


def _squared(coordinate: sympy.Symbol, printer: Printer) -> str:
    square = printer(coordinate**2)
    return rf"(\mathrm{{d}}{square[1:]}" if square.startswith("(") else rf"\mathrm{{d}}{square}"


def _common_factor(values: Sequence[Expr]) -> Expr:
    if len(values) < 2:
        return S.One
    first, *others = (value.as_coeff_Mul()[1].as_powers_dict() for value in values)
    common = S.One
    for base in first:
        exponents = [sympy.S(powers.get(base, 0)) for powers in (first, *others)]
        if all(exponent.is_Integer and exponent * exponents[0] > 0 for exponent in exponents):
            common *= base ** min(exponents, key=abs)
    return common


def _without(value: Expr, factor: Expr) -> Expr:
    return value if factor == 1 else value / factor
