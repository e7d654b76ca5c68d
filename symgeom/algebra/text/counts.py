"""Sizes and orders as a caller gives them. The list of families reads these without SymPy."""

from numbers import Integral
from typing import TypeGuard


def is_integer_in(value: object, allowed: range) -> TypeGuard[int]:
    """Of Python, NumPy or SymPy; True and False are none."""
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) in allowed
