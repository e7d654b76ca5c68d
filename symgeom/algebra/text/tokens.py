"""Text to tokens. Declared names decide what a word is, and position decides whether a bar opens or closes."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from lark import Token

from symgeom.algebra.text.functions import FUNCTIONS, YIELDING
from symgeom.algebra.text.names import GREEK, Names, quoted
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


def error_at(text: str, position: int, message: str) -> InputError:
    """An error that gives the place and the text around it, on one line."""
    line = text.count("\n", 0, position) + 1
    column = position - text.rfind("\n", 0, position)
    place = f"line {line}, column {column}" if "\n" in text.strip() else f"column {position + 1}"
    start, end = max(position - 15, 0), position + 20
    excerpt = text if len(text) <= 45 else "..." * (start > 0) + text[start:end] + "..." * (end < len(text))
    return InputError(f"{place} of {quoted(excerpt)}: {message}")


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

    def __init__(self, text: str, names: Names) -> None:
        self.text = text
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
            self.brackets[-1].compares |= token.type == "COMPARE"
            self.tokens.append(token)
        if len(self.brackets) > 1:
            opener = self.tokens[self.brackets[-1].index]
            raise self._error(opener, f"{quoted(opener)} is never closed")
        return self.tokens

    def _scan(self, position: int, end: int) -> Iterator[Token]:
        while position < end:
            match = _TOKEN.match(self.text, position, end)
            kind, word = (match.lastgroup, match.group()) if match else (None, "")
            for name in self.names.unusual:
                if len(name) >= len(word) and self.text.startswith(name, position, end) and self._ends(position, name):
                    kind, word = "NAME", name
                    break
            if kind is None:
                raise error_at(self.text, position, f"unexpected character {quoted(self.text[position])}")
            if kind in ("AND", "OR", "NOT") and self.names.symbol(word) is not None:
                kind = "NAME"
            if kind != "SPACE":
                yield Token(kind, word, position, end_pos=position + len(word))
            position += len(word)

    def _ends(self, position: int, name: str) -> bool:
        """Whether a declared name that is found here stops where a word or number does."""
        last = position + len(name) - 1
        match = _TOKEN.match(self.text, last)
        return not (name[-1].isalnum() and match and match.end() > last + 1)

    def _bar(self, bar: Token) -> str:
        previous = self.tokens[-1] if self.tokens else None
        if previous is None or previous.type not in _OPERAND_ENDS:
            return "BAR_OPEN"
        bracket = self.brackets[-1]
        following = self.text[bar.end_pos :][:1]
        space_before, operand_after = previous.end_pos != bar.start_pos, following.isalnum() or following == "("
        if bracket.index >= 0 and self.tokens[bracket.index].type == "BAR_OPEN":
            if space_before and operand_after and len(re.findall("[|∣]", self.text[bar.end_pos :])) > 1:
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
            if _CLOSERS.get(opener) != closer:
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
            if name.end_pos != opener.start_pos:
                choice = f"{quoted(f'{name}(...)')} for the function or {quoted(f'{name}*(...)')} for a product"
                raise self._error(name, f"{quoted(f'{name} (...)')} is ambiguous; write {choice}")
        name.type = "FUNCTION"

    def _error(self, token: Token, message: str) -> InputError:
        return error_at(self.text, token.start_pos or 0, message)
