"""A text in the plain syntax, and the places in what was typed that its characters come from."""

from collections.abc import Sequence
from typing import NamedTuple

from symgeom.algebra.text.names import quoted
from symgeom.errors import InputError


class Source(NamedTuple):
    typed: str
    plain: str
    origins: Sequence[int]

    def error(self, position: int, message: str) -> InputError:
        """For a position in the plain text."""
        return error_at(self.typed, self.origins[position], message)


def error_at(text: str, position: int, message: str) -> InputError:
    """An error that gives the place and the text around it, on one line."""
    line = text.count("\n", 0, position) + 1
    column = position - text.rfind("\n", 0, position)
    place = f"line {line}, column {column}" if "\n" in text.strip() else f"column {position + 1}"
    start, end = max(position - 15, 0), position + 20
    excerpt = text if len(text) <= 45 else "..." * (start > 0) + text[start:end] + "..." * (end < len(text))
    return InputError(f"{place} of {quoted(excerpt)}: {message}")
