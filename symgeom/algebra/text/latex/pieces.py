"""Plain text in pieces, each of which remembers where it was typed."""

import re
from itertools import accumulate
from typing import NamedTuple

_TIED = r"(\be\^|\^[-+]|√)[\w\\]+$"


class Piece(NamedTuple):
    text: str
    at: int


Pieces = list[Piece]


def append(pieces: Pieces, item: Pieces) -> None:
    """Letters side by side are factors; but `e^ax` stays one word, which the grammar refuses."""
    before = text_of(pieces[-4:])
    if before[-1:].isalnum() and re.match(r"[^\W\d]|\\", item[0].text) and not re.search(_TIED, before):
        pieces.append(Piece(" ", item[0].at))
    pieces += item


def filled(form: str, at: int, *arguments: Pieces) -> Pieces:
    """The form with an argument, in braces, for each #."""
    first, *others = form.split("#")
    pieces = [Piece(first, at)]
    for argument, text in zip(arguments, others, strict=True):
        pieces += [Piece("{", at), *argument, Piece("}" + text, at)]
    return [piece for piece in pieces if piece.text]


def trimmed(pieces: Pieces) -> Pieces:
    """Without the punctuation of the sentence that a display stands in."""
    while pieces and pieces[-1].text in ("", " ", ",", ".", ";"):
        pieces.pop()
    return pieces


def text_of(pieces: Pieces) -> str:
    return "".join(piece.text for piece in pieces)


def depth_of(pieces: Pieces) -> int:
    """How many more brackets they open than close."""
    return sum(map(_step, text_of(pieces)))


def outermost(pieces: Pieces) -> str:
    """What stands outside all brackets, with the brackets that close."""
    text = text_of(pieces).strip()
    return "".join(sign for sign, depth in zip(text, accumulate(map(_step, text)), strict=True) if depth == 0)


def _step(character: str) -> int:
    return (character in "([{") - (character in ")]}")
