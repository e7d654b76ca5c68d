"""Text to tokens. Declared names decide what a word is, and position decides whether a bar opens or closes."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import lark

from symgeom.algebra.text.functions import FUNCTIONS, YIELDING
from symgeom.algebra.text.names import GREEK, Names, quoted
from symgeom.algebra.text.source import Source
from symgeom.errors import InputError

_SUPERSCRIPT = "⁰¹²³⁴-⁹⁺⁻⁽⁾ⁱⁿʰʲʳʷʸˡˢˣᵃᵇᶜᵈᵉᶠᵍᵏᵐᵒᵖᵗᵘᵛᶻᵅᵝᵞᵟᶿ"
_GREEK = "µͰ-Ͽ\u2126\U0001d6a8-\U0001d7cb"
_LETTER = rf"[^\W\d_{_GREEK}{_SUPERSCRIPT}¼-¾⅐-⅞₀-₉]"
# A Greek letter is a word by itself, so that `2πσ` and `λx` are products.
_WORD = (
    rf"(?:[{_GREEK}][\u0300-\u036f\dₐ-ₜᵢ-ᵪ]*|\\?_*{_LETTER}(?:{_LETTER}|[\d\u0300-\u036f])*)[₀-₉]*"
    rf"(?:_\{{[\w\\]+\}}|_[{_GREEK}]|_(?:{_LETTER}|\d)*)*['′’]*"
)
_PATTERNS = {
    "SPACE": r"[\s\u200b-\u200f\u2060-\u2062\ufeff]+",
    "DOTS": r"\.{2,3}|…|⋯",
    "NUMBER": r"(?:\d+(?:\.(?!\.)\d*)?|\.\d+)(?:[eE][-+−]?\d+)?|[¼-¾⅐-⅞]",
    "SUPERSCRIPT": f"[{_SUPERSCRIPT}]+",
    "POWER": r"\*\*|[\^ˆ]",
    "TIMES": "[*·×⋅∙∗•]",
    "OVER": "[/÷∕⁄]",
    "PLUS": r"\+",
    "MINUS": "[-−‐‑‒–—]",
    "COMPARE": "[<>=!]=|<>|[<>=≤≥≠⩽⩾≦≧]",
    "IN": "∈",
    "BANG": "!",
    "ROOT": "√",
    "AND": r"&&?|∧|and\b",
    "OR": r"∨|or\b|(?<=\s)\|\|(?=\s)",
    "NOT": r"[~¬]|not\b",
    "OPEN": r"[(\[{]",
    "CLOSE": r"[)\]}]",
    "BAR": "[|∣]",
    "COMMA": ",",
    "NAME": f"∞|{_WORD}",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_OPERAND_ENDS = ("NUMBER", "NAME", "CLOSE", "BAR_CLOSE", "BANG", "SUPERSCRIPT")
_LATEX_LETTERS = {f"\\{name}": letter for letter, name in GREEK.items()}


class Token(lark.Token):
    """A word or sign, with its kind and its place in the plain text."""

    start: int
    end: int

    def __new__(cls, kind: str, word: str, start: int) -> "Token":
        token = cast(Token, super().__new__(cls, kind, word))
        token.start, token.end = start, start + len(word)
        return token


def token_at(text: str, position: int, end: int, names: Names) -> Token:
    """Of no kind, and empty, if none starts here."""
    match = _TOKEN.match(text, position, end)
    kind, word = (match.lastgroup or "", match.group()) if match else ("", "")
    for name in names.unusual:
        if len(name) >= len(word) and text.startswith(name, position, end) and _ends(text, position, name):
            return Token("NAME", name, position)
    return Token("NAME" if kind in ("AND", "OR", "NOT") and names.symbol(word) is not None else kind, word, position)


def _ends(text: str, position: int, name: str) -> bool:
    """Whether a declared name that is found here stops where a word or number does."""
    last = position + len(name) - 1
    match = _TOKEN.match(text, last)
    return not (name[-1].isalnum() and match and match.end() > last + 1)


def function_name(word: str) -> str:
    """The word as the table of functions spells it; `γ(x)` and `\\gamma(x)` are not the gamma function."""
    word = unicodedata.normalize("NFKC", _LATEX_LETTERS.get(word, word))
    return re.sub(r"_(?=\d)", "", word)


@dataclass
class _Bracket:
    """A bracket or bar that is still open, and what it holds so far."""

    index: int
    arguments: int = 1
    compares: bool = False
    bar_may_have_opened: bool = False


class Tokenizer:
    """Reads a part of a text; positions refer to the whole."""

    def __init__(self, source: Source, names: Names) -> None:
        self.source = source
        self.text = source.plain
        self.names = names
        self.tokens: list[Token] = []
        self.brackets = [_Bracket(-1)]

    def read(self, start: int, end: int) -> list[Token]:
        for token in self._scan(start, end):
            if token.type == "BAR":
                token.type = self._bar(token)
            if token.type in ("OPEN", "BAR_OPEN"):
                self.brackets.append(_Bracket(len(self.tokens)))
            elif token.type in ("CLOSE", "BAR_CLOSE"):
                self._close(token)
            self.brackets[-1].arguments += token.type == "COMMA"
            self.brackets[-1].compares |= token.type in ("COMPARE", "IN")
            self.tokens.append(token)
        if len(self.brackets) > 1:
            opener = self.tokens[self.brackets[-1].index]
            raise self._error(opener, f"{quoted(opener)} is never closed")
        return self.tokens

    def _scan(self, position: int, end: int) -> Iterator[Token]:
        while position < end:
            token = token_at(self.text, position, end, self.names)
            if not token:
                raise self._error(token, f"unexpected character {quoted(self.text[position])}")
            if token.type != "SPACE":
                yield token
            position = token.end

    def _bar(self, bar: Token) -> str:
        previous = self.tokens[-1] if self.tokens else None
        if previous is None or previous.type not in _OPERAND_ENDS:
            return "BAR_OPEN"
        bracket = self.brackets[-1]
        following = self.text[bar.end :][:1]
        space_before, operand_after = previous.end != bar.start, following.isalnum() or following == "("
        if bracket.index >= 0 and self.tokens[bracket.index].type == "BAR_OPEN":
            if space_before and operand_after and len(re.findall("[|∣]", self.text[bar.end :])) > 1:
                return "BAR_OPEN"
            self.brackets[-2].bar_may_have_opened |= operand_after
            return "BAR_CLOSE"
        if bracket.compares and (following.isspace() if space_before else (previous, following) == (")", "(")):
            return "OR"
        if bracket.bar_may_have_opened and not space_before and previous.type != "BAR_CLOSE":
            raise self._error(bar, "it is ambiguous which bars belong together; write abs(...)")
        return "BAR_OPEN"

    def _close(self, closer: Token) -> None:
        if len(self.brackets) == 1:
            raise self._error(closer, f"{quoted(closer)} closes nothing")
        bracket = self.brackets.pop()
        opener = self.tokens[bracket.index]
        self.brackets[-1].compares |= bracket.compares
        if closer.type == "CLOSE":
            is_interval = bracket.index > 0 and self.tokens[bracket.index - 1].type == "IN" and opener in ("(", "[")
            if closer not in (")]" if is_interval else _CLOSERS.get(opener, "")):
                raise self._error(opener, f"{quoted(opener)} is not closed before {quoted(closer)}")
            self._mark_call(bracket)

    def _mark_call(self, bracket: _Bracket) -> None:
        """Decides whether the name before these brackets is a function, as in `sin(x)` and `sin^2(x)`."""
        opener, before = self.tokens[bracket.index], self.tokens[max(bracket.index - 3, 0) : bracket.index]
        kinds = [token.type for token in before]
        distance = 3 if kinds[-2:] == ["POWER", "NUMBER"] else 2 if kinds[-1:] == ["SUPERSCRIPT"] else 1
        if len(before) < distance or kinds[-distance] != "NAME":
            return
        name = before[-distance]
        function = FUNCTIONS.get(function_name(name))
        if function is None:
            return
        if self.names.symbol(name) is not None and bracket.arguments == 1:
            if distance > 1 or 1 not in function.counts or function_name(name) in YIELDING:
                return
            if name.end != opener.start:
                choice = f"{quoted(f'{name}(...)')} for the function or {quoted(f'{name}*(...)')} for a product"
                raise self._error(name, f"{quoted(f'{name} (...)')} is ambiguous; write {choice}")
        name.type = "FUNCTION"

    def _error(self, token: Token, message: str) -> InputError:
        return self.source.error(token.start, message)
