"""An estimate of the room that mathematics takes in 10 pt Computer Modern, without running TeX."""

import re
from functools import lru_cache
from typing import NamedTuple

_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\*?\}|\\[A-Za-z]+|\\.|.", re.DOTALL)
_SCALE = (1.0, 1.0, 0.82, 0.71)  # in display, text, script and scriptscript style
_WIDTHS = {
    token: width
    for width, tokens in {
        -1.7: r"\!",
        1.7: r"\,",
        2.9: r"\; , ; . | ' ! \prime \lvert \rvert \cdot",
        3.9: r"( ) [ ] i l t \iota",
        4.7: r"c e j s o \ell \epsilon \varepsilon",
        5.0: r"0 1 2 3 4 5 6 7 8 9 / \{ \} \| \_ a b g q r z p \theta \xi \delta \zeta \rho \eta",
        5.6: r"d k v y \nu \tau \kappa I",
        6.1: r"f h n u x \lambda \mu \pi \sigma \gamma \phi \partial",
        6.6: r"\alpha \beta \varphi \chi \omega \Gamma J S L",
        7.0: r"\psi",
        7.8: r"w + - = < > \le \ge \ne \times \in A B C E F G P R T Z",
        10.0: r"\infty \quad",
        10.9: r"M W",
        12.0: r"\int",
        14.5: r"\sum \prod",
        20.0: r"\qquad",
    }.items()
    for token in tokens.split()
} | {"\\ ": 3.4}
_OTHER = 9.0
_SPACED = dict.fromkeys(("+", "-", r"\times", r"\cdot"), 4.5) | dict.fromkeys(",;", 1.7)
_SPACED |= dict.fromkeys(("=", "<", ">", r"\propto", r"\le", r"\ge", r"\ne", r"\in"), 5.6)
_OPERATOR = re.compile(r"\\(?:(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|log|exp|det|min|max)")
_ENLARGED = {r"\left": 4.4, r"\right": 4.4, r"\big": 0.8, r"\Big": 2.2, r"\bigg": 3.6, r"\Bigg": 4.2}
_WORDS = (r"\text", r"\mathrm", r"\operatorname")
_WRAPPERS = (r"\mathbb", r"\tilde", r"\hat", r"\bar", r"\dot", r"\boldsymbol", r"\mathbf", r"\limits", r"\displaystyle")


class Size(NamedTuple):
    width: float  # in points
    tall: bool  # whether brackets around it must grow


@lru_cache(maxsize=4096)
def measure(tex: str) -> Size:
    return _row(_TOKEN.findall(tex)[::-1], 0)


def _row(stack: list[str], style: int) -> Size:
    """Up to the end of the group or the cell of a table."""
    width, tall, last = 0.0, False, ("", 0.0)
    while stack and stack[-1] not in ("}", "&", "\\\\") and not stack[-1].startswith(r"\end{"):
        if (mark := stack[-1]) in ("^", "_"):
            stack.pop()
            script = _atom(stack, min(max(style, 1) + 1, 3)).width + 0.5
            stacked = last[0] not in ("", mark)
            width += max(script - last[1], 0) if stacked else script
            last = (mark, script)
        else:
            size = _atom(stack, style)
            width, tall, last = width + size.width, tall or size.tall, ("", 0.0)
    return Size(width, tall)


def _atom(stack: list[str], style: int) -> Size:
    token = stack.pop() if stack else " "
    scale = _SCALE[style]
    if token == "{":
        size = _row(stack, style)
        del stack[-1:]
        return size
    if token.isspace() or token in _WRAPPERS:
        return Size(0.0, False)
    if token in (r"\frac", r"\binom"):
        inner = min(style + 1, 3)
        width = max(_atom(stack, inner).width, _atom(stack, inner).width)
        return Size(width + (2.4 if token == r"\frac" else 15), True)
    if token == r"\sqrt":
        size = _atom(stack, style)
        return Size(size.width + 10 * scale, size.tall)
    if token in _WORDS:
        return Size(_words(stack) * scale + (3.4 if token == r"\operatorname" else 0), False)
    if token.startswith(r"\begin{"):
        return _table(stack, style)
    if _OPERATOR.fullmatch(token):
        return Size(4.8 * (len(token) - 1) * scale + 2.5, False)
    if (growth := _ENLARGED.get(token) or _ENLARGED.get(token[:-1])) is not None:
        return Size(growth * scale, growth > 3)
    space = _SPACED.get(token, 0) if style < 2 else 0
    return Size(_WIDTHS.get(token, _OTHER) * scale + space, token in (r"\int", r"\sum", r"\prod"))


def _words(stack: list[str]) -> float:
    """The width of a group of upright text."""
    width, depth = 0.0, 0
    while stack:
        token = stack.pop()
        depth += (token == "{") - (token == "}")
        if token not in ("{", "}"):
            width += 3.3 if token in " iljft.,'" else 8.4 if token in "mw" else 5.2 if token.islower() else 7.6
        if depth == 0:
            break
    return width


def _table(stack: list[str], style: int) -> Size:
    columns: dict[int, float] = {}
    column = 0
    while stack:
        columns[column] = max(columns.get(column, 0), _row(stack, style).width)
        token = stack.pop() if stack else ""
        if token.startswith(r"\end{"):
            break
        column = column + 1 if token == "&" else 0
    return Size(sum(columns.values()) + 10 * len(columns) + 8, True)
