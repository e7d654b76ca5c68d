"""A user's choices of notation, and the phrases that are written in it."""

from collections.abc import Iterable, Mapping, Sequence

from sympy import Basic, Symbol

from symgeom.algebra.quantity import Index, Quantity
from symgeom.errors import InputError
from symgeom.latex.breaking import Cutter, Piece, after
from symgeom.latex.facts import Phrase, index_groups
from symgeom.latex.names import Names, primed, scripted, written
from symgeom.latex.printer import Printer

# In points: the text of LaTeX's article class at 10 pt, which is narrower than that of most journals.
WIDTHS = {"one-column": 345.0, "two-column": 229.5}
POINTS = ("subscripts", "primes")
_SIGNS = {
    "∈": r"\in",
    "ℝ": r"\mathbb{R}",
    "ℤ": r"\mathbb{Z}",
    "≤": r"\le",
    "≥": r"\ge",
    "{": r"\{",
    "}": r"\}",
    "…": r"\dots",
}

Spellings = Mapping[Symbol | str, str]


def points_of(width: str | float) -> float:
    if isinstance(width, str):
        return WIDTHS[choice("width", width, WIDTHS)]
    if not width >= 100:
        raise InputError(f"width is in points and must be at least 100, not {width}")
    return width


def choice(option: str, value: str, allowed: Iterable[str]) -> str:
    if value not in allowed:
        raise InputError(f"{option} must be one of {', '.join(allowed)}, not {value!r}")
    return value


def names_for(quantity: Quantity, symbols: Spellings, points: str) -> Names:
    """A spelling for `k` serves for `k_p` and `k_q` too."""
    expressions = [*quantity.components.values(), quantity.conditions, *([quantity.alpha] if quantity.alpha else [])]
    others = sorted({symbol for expr in expressions for symbol in _symbols_in(expr)}, key=str)
    known = list(dict.fromkeys((*quantity.labels, *quantity.arguments, *others)))
    stems = {point: point.name.removesuffix("_p").removesuffix("_q") for pair in quantity.pair for point in pair}
    stems |= {q: stems[p] for p, q in quantity.pair if p.name[:-2] == q.name[:-2]}
    stems = {point: point.name[:-2] for point in stems if point.name.endswith(("_p", "_q"))}
    spellings = by_name("symbols", symbols, [*(symbol.name for symbol in known), *stems.values()])
    chosen = {}
    for point, stem in stems.items():
        if choice("points", points, POINTS) == "primes":
            chosen[point] = primed(spellings.get(stem, written(stem)), int(point.name.endswith("_q")))
        elif stem in spellings:
            chosen[point] = scripted(spellings[stem], "_", point.name[-1])
    return Names(known, chosen | {symbol: spellings[symbol.name] for symbol in known if symbol.name in spellings})


def by_name(option: str, spellings: Spellings, known: Sequence[str]) -> dict[str, str]:
    named = {key if isinstance(key, str) else key.name: tex for key, tex in spellings.items()}
    for name in named.keys() - set(known):
        raise InputError(f"{option} names {name!r}, which is not among {', '.join(dict.fromkeys(known)) or 'any here'}")
    return named


def component(quantity: Quantity, labels: Sequence[str], printer: Printer) -> str:
    """The symbol with its indices, which are staggered so that their order shows."""
    apart = r"\," if any(r"\mathrm" in label or label.isdigit() and len(label) > 1 for label in labels) else " "
    scripts = [
        (mark, apart.join(run).replace(f"{apart},{apart}", ","))
        for mark, run in index_groups(quantity.notation.indices, labels)
    ]
    if quantity.alpha is not None:
        alpha = f"({printer.small(quantity.alpha)})"
        if scripts and scripts[0][0] == "^":
            scripts[0] = ("^", rf"{alpha}\,{scripts[0][1]}")
        elif scripts:
            scripts[0] = ("^", f"{alpha}}}_{{{scripts[0][1]}")
        else:
            scripts = [("^", alpha)]
    if not scripts:
        return quantity.notation.symbol
    first, *rest = scripts
    return scripted(quantity.notation.symbol, *first) + "".join(f"{{}}{mark}{{{script}}}" for mark, script in rest)


def labelled(quantity: Quantity, index: Index, labels: Mapping[Symbol, str]) -> list[str]:
    return [labels[quantity.labels[position]] for position in index]


def words(sentence: str) -> list[Piece]:
    return [Piece(rf"\text{{{word}}}", 1, r"\ ") for word in sentence.split()]


def listed(phrases: Sequence[Phrase], cutter: Cutter) -> list[Piece]:
    """Phrases with commas between them."""
    pieces: list[Piece] = []
    for phrase in phrases:
        parts: list[Piece] = []
        for part in phrase:
            if isinstance(part, str):
                parts.append(Piece(_SIGNS.get(part, part), glue="" if part == "," else " "))
            else:
                parts += after(cutter.cut(part, 1), 30)
        pieces += [*([Piece(",")] if pieces else []), *after(parts, 0, r"\ ")]
    return pieces


def _symbols_in(expr: Basic | int) -> set[Symbol]:
    return expr.atoms(Symbol) if isinstance(expr, Basic) else set()
