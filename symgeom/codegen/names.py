"""Python identifiers for symbols, whatever text their names hold."""

import builtins
import keyword
import unicodedata
from collections.abc import Container, Mapping, Sequence
from typing import Any

from sympy import Symbol

from symgeom.algebra.quantity import Quantity
from symgeom.errors import InputError


def argument_names(symbols: Sequence[Symbol]) -> list[str]:
    """The distinct identifiers by which users pass these arguments.

    A name that is an identifier stays, in the NFKC form in which Python reads it. A keyword gets a trailing
    underscore. In other text each run of unusable characters becomes an underscore: `x^{1}` gives `x_1`.
    """
    wanted = [_identifier(symbol.name) for symbol in symbols]
    names: dict[int, str] = {}
    # Names that need no change choose first, so that `a b` never takes `a_b` from its owner.
    for position in sorted(range(len(symbols)), key=lambda i: unused(wanted[i], ()) != symbols[i].name):
        names[position] = unused(wanted[position], names.values())
    return [names[position] for position in range(len(symbols))]


def module_names(quantities: Sequence[Quantity], runtime: set[str]) -> tuple[list[str], list[list[str]], set[str]]:
    """For a Python module whose runtime has these names: each function's name, its arguments, and all that is taken."""
    arguments, taken = [argument_names(quantity.arguments) for quantity in quantities], runtime | set(vars(builtins))
    names = [claim(quantity.notation.name, taken) for quantity in quantities]
    return names, arguments, taken.union(*arguments)


def defaults_of(quantity: Quantity, arguments: Sequence[str]) -> dict[str, float]:
    named = zip(quantity.arguments, arguments, strict=True)
    return {name: float(quantity.defaults[symbol]) for symbol, name in named if symbol in quantity.defaults}


def by_argument(values: Mapping[str, Any], arguments: Sequence[Symbol]) -> dict[Symbol, Any]:
    """Values that are given by an argument's own name, or by its identifier."""
    named = dict(zip(argument_names(arguments), arguments, strict=True))
    known = {symbol.name: symbol for symbol in arguments} | named
    if unknown := [name for name in values if name not in known]:
        raise InputError(f"{unknown[0]!r} is not an argument; the arguments are {', '.join(named) or 'none'}")
    return {known[name]: value for name, value in values.items()}


def unused(name: str, taken: Container[str]) -> str:
    """`name`, with as many trailing underscores as make it free and assignable."""
    while name in taken or keyword.iskeyword(name) or name == "__debug__":
        name += "_"
    return name


def claim(name: str, taken: set[str]) -> str:
    """The same, which is then taken."""
    taken.add(name := unused(name, taken))
    return name


def _identifier(text: str) -> str:
    text = unicodedata.normalize("NFKC", text)
    words = "".join(letter if f"_{letter}".isidentifier() else " " for letter in text.replace("'", " prime ")).split()
    name = words[0] if len(words) == 1 else "_".join(filter(None, (word.strip("_") for word in words)))
    return unicodedata.normalize("NFKC", name if name.isidentifier() else f"x{name}")
