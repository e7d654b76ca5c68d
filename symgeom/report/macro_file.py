r"""A file for \input, which keeps the formulas of a paper in step with its code."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from symgeom.algebra.text.names import GREEK
from symgeom.errors import InputError
from symgeom.formula import Formula
from symgeom.latex.style import letters_of, points_of
from symgeom.latex.typeset import NUMBER_WIDTH
from symgeom.progress import tracked
from symgeom.report.documents import LATEX, Template, Width, render, usual_options

_MOST_LINES = 36
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_SPELLED = str.maketrans(
    {sign: f" {word} " for sign, word in (GREEK | dict(zip("0123456789", _DIGITS, strict=True))).items()}
)


@tracked
def macros(
    formulas: Mapping[str, Formula], width: Width = "one-column", template: Template = None, **options: Any
) -> str:
    r"""A macro for each formula, for use in math mode: "ar1 metric" gives \ArOneMetric, the whole equation.

    A scalar also gets its value alone, as in \ArOneEntropyValue. The options are those of `Formula.latex`.
    """
    bodies = bodies_of(formulas, width, **options)
    if tall := next((name for name, body in bodies.items() if not fits_a_page(body)), None):
        raise InputError(
            f'\\{tall} would run off the page; with environment="align" each macro is a display that breaks'
        )
    return render(LATEX, "macros", template, {"macros": bodies})


def fits_a_page(body: str) -> bool:
    return body.startswith((r"\begin{align}", r"\begin{align*}")) or body.count("\\\\\n") < _MOST_LINES


def bodies_of(formulas: Mapping[str, Formula], width: Width, **options: Any) -> dict[str, str]:
    """The LaTeX of each macro, by its name."""
    bodies: dict[str, str] = {}
    letters = list(options.pop("beside", ()))
    for words, formula in formulas.items():
        if not isinstance(formula, Formula):
            raise InputError(f"{words!r} must be a Formula, not {type(formula).__name__}")
        letters += (letter for letter in letters_of(formula.quantity) if not letter.is_Dummy)
    room = max(points_of(width) - NUMBER_WIDTH, 100)
    shared = {"domain": False, "width": room, "beside": [*dict.fromkeys(letters)]} | options
    for words, formula in formulas.items():
        chosen = usual_options(formula.quantity) | shared
        variants = {_name(words): chosen}
        if not formula.shape:
            variants[f"{_name(words)}Value"] = chosen | {"left_side": False}
        for name, variant in variants.items():
            if name in bodies:
                raise InputError(f"two formulas would be the macro \\{name}")
            bodies[name] = formula.latex(**variant)
    return bodies


def _name(words: str) -> str:
    """TeX allows only letters."""
    letters = unicodedata.normalize("NFKD", words).translate(_SPELLED).encode("ascii", "ignore").decode()
    if name := "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z]+", letters)):
        return name
    raise InputError(f"the name of a macro needs a Latin or Greek letter, which {words!r} lacks")
