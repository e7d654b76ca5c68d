"""A quantity as LaTeX for a paper."""

import re
from collections.abc import Iterator, Sequence

from sympy import Expr, S

from symgeom.algebra.quantity import Quantity
from symgeom.errors import InputError
from symgeom.latex import facts, forms, style
from symgeom.latex.abbreviations import abbreviated
from symgeom.latex.breaking import Cutter, Piece, after, lines
from symgeom.latex.measure import measure
from symgeom.latex.printer import Printer
from symgeom.latex.style import Spellings, component, listed, words

ENVIRONMENTS = ("equation", "equation*", "align", "align*", "gather", "gather*", "displaymath")
_NUMBER = 30  # points for an equation's number
_CAUTION = 0.97  # widths are estimates

Row = tuple[str, str]  # what stands left and right of the point of alignment


def latex(
    quantity: Quantity,
    *,
    form: str = "components",
    width: str | float = "one-column",
    symbols: Spellings | None = None,
    indices: Spellings | str = "coordinates",
    points: str = "subscripts",
    environment: str | None = None,
    label: str | None = None,
    domain: bool = True,
    abbreviate: bool = True,
) -> str:
    r"""Mathematics that needs only amsmath and amssymb.

    form: "components", "matrix" or "line element". A matrix that is too wide is given by its components.
    width: "one-column", "two-column", or a number of points for 10 pt type.
    symbols: LaTeX for symbols, by name or by symbol, such as {"k": r"\kappa"}.
    indices: "coordinates", "numbers", or LaTeX for the index of each coordinate.
    points: "subscripts" (k_p, k_q) or "primes" (k, k') for the two points of a divergence.
    environment: one of `ENVIRONMENTS`. Without one, the result belongs inside math mode.
    label: for \ref; the environment is then "equation" unless another is given.
    domain: whether to state the declared domain. Further conditions are always stated.
    abbreviate: whether long parts get names, where a formula does not fit a line.
    """
    environment = _environment(environment, label)
    numbered = environment in ("equation", "align", "gather")
    room = _CAUTION * style.points_of(width) - _NUMBER * numbered
    printer = Printer(style.names_for(quantity, symbols or {}, points))
    labels = style.index_labels(quantity, indices, printer.names)
    rows = _matrix(quantity, printer, room) if style.choice("form", form, forms.FORMS) == "matrix" else []
    if not rows:
        form = "components" if form == "matrix" else form
        rows = _equations(quantity, form, labels, printer, room, abbreviate)
    left = max(measure(left).width for left, _ in rows)
    cutter = Cutter(printer, room - left)
    notes = [
        *(_unlisted(quantity, printer) if form == "components" else []),
        *(
            [*words("where"), *listed(roots, cutter), *after(words(verb), 0, r"\ "), *listed(equations, cutter)]
            for roots, verb, equations in facts.implicit(quantity)
        ),
        *_validity(quantity, domain, cutter),
        *_renamed(quantity, printer),
    ]
    return _assembled(_with_notes(rows, notes, room - left), environment, label)


def notebook(quantity: Quantity) -> str:
    """What Jupyter shows."""
    return f"$$\n{latex(quantity)}\n$$"


def _matrix(quantity: Quantity, printer: Printer, room: float) -> list[Row]:
    left, right = forms.matrix(quantity, printer)
    fits = measure(f"{left} = {right}").width <= room and quantity.shape[-1] <= 10  # amsmath's most columns
    return [(left, f"= {right}")] if fits else []


def _equations(
    quantity: Quantity, form: str, labels: Sequence[str], printer: Printer, room: float, abbreviate: bool
) -> list[Row]:
    components = dict(sorted(quantity.components.items())) or ({} if quantity.shape else {(): S.Zero})
    if form == "line element":
        lefts = [forms.line_element_symbol(quantity, printer)]
    elif components:
        lefts = [component(quantity, [labels[i] for i in index], printer) for index in components]
    else:
        return [(component(quantity, facts.index_letters(quantity, printer.names.uses), printer), "= 0")]
    values = list(components.values())
    definitions: dict[Expr, Expr] = {}
    if abbreviate:
        values, definitions = abbreviated(values, printer, room - max(measure(f"{left} = 0").width for left in lefts))
    defined = len(lefts)
    lefts += map(printer, definitions)
    # Long left sides would leave too narrow a column, so then the lines start at the margin.
    column = max(measure(left).width for left in lefts)
    flush = column > 0.3 * room
    cutter = Cutter(printer, room := room if flush else room - column)
    if form == "line element":
        rights = [forms.line_element(quantity, dict(zip(components, values, strict=True)), printer, cutter)]
    else:
        rights = list(map(cutter.whole, values))
    rights += map(cutter.whole, definitions.values())
    rows = []
    for position, (left, right) in enumerate(zip(lefts, rights, strict=True)):
        if position == defined:
            rows.append(("", r"\text{where}"))
        start = [Piece(left), Piece("=", 4, " ")] if flush else [Piece("=")]
        first, *rest = lines([*start, *after(right)], room)
        rows += [("" if flush else left, first), *(("", line) for line in rest)]
    return rows


def _unlisted(quantity: Quantity, printer: Printer) -> Iterator[list[Piece]]:
    """What becomes of the components that are not listed."""
    if not quantity.shape:
        return
    if not quantity.components:
        yield words("(all components vanish)")
        return
    pieces: list[Piece] = []
    for sign, letters in facts.exchanges(quantity, printer.names.uses):
        tex = sign + component(quantity, letters, printer)
        pieces += [Piece(f"= {tex}", 2, " ")] if pieces else [*words("with"), Piece(tex, 5, r"\ ")]
    if facts.has_zeros(quantity):
        pieces += [*([Piece(";")] if pieces else []), *after(words("the others vanish"), 0, r"\ ")]
    if pieces:
        yield pieces


def _validity(quantity: Quantity, domain: bool, cutter: Cutter) -> Iterator[list[Piece]]:
    if domain and (ranges := facts.domain(quantity.region, quantity.arguments)):
        yield [*words("for"), *listed(ranges, cutter)]
    if conditions := facts.conditions(quantity.conditions):
        pieces = [*words("provided"), *listed(conditions, cutter)]
        if quantity.otherwise is not S.NaN:
            pieces += [Piece(";"), *words("otherwise"), *after(cutter.cut(quantity.otherwise, 0), 5, r"\ ")]
        yield pieces


def _renamed(quantity: Quantity, printer: Printer) -> Iterator[list[Piece]]:
    """Explains the functions and constants that gave up their usual letter to a symbol."""
    for tex, meaning, usual in printer.names.glossary(quantity.components.values()):
        if not usual:
            yield [Piece(tex), *words(f"is {meaning}")]


def _with_notes(rows: list[Row], notes: list[list[Piece]], room: float) -> list[Row]:
    """A single note shares the line of a single equation, if it fits."""
    noted = [
        ("", re.sub(r"\\text\{[^{}]*\}(\\ \\text\{[^{}]*\})+", _one_text, line))
        for note in notes
        for line in lines(note, room)
    ]
    if len(rows) == len(noted) == 1 and measure(joined := rf"{rows[0][1]} \quad {noted[0][1]}").width <= room:
        return [(rows[0][0], joined)]
    return [*rows, *noted]


def _one_text(run: re.Match[str]) -> str:
    return run[0].replace(r"}\ \text{", " ")


def _environment(environment: str | None, label: str | None) -> str | None:
    if label is not None:
        if not re.fullmatch(r"[\w:.+/ -]+", label, re.ASCII):
            raise InputError(f"a label may hold letters, digits, spaces and _:.+/-, which {label!r} does not")
        return style.choice("the environment of a label", environment or "equation", ("equation", "align", "gather"))
    return environment and style.choice("environment", environment, ENVIRONMENTS)


def _assembled(rows: list[Row], environment: str | None, label: str | None) -> str:
    aligned = [f"{left} &{right}".lstrip() for left, right in rows]
    if environment in ("align", "align*"):
        body = (" \\notag \\\\\n" if environment == "align" else " \\\\\n").join(aligned)
    elif len(rows) == 1:
        body = " ".join(rows[0]).lstrip()
    else:
        body = "\\begin{aligned}\n" + " \\\\\n".join(aligned) + "\n\\end{aligned}"
    if not environment:
        return body
    return (
        f"\\begin{{{environment}}}\n{body}\n" + (f"\\label{{{label}}}\n" if label else "") + f"\\end{{{environment}}}"
    )
