"""What is said beside the components of a quantity, whatever it is written in."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy
from sympy import Basic, Expr, S, Symbol, oo

from symgeom.algebra.domains import REALS, Integers, Interval, Region
from symgeom.algebra.implicit import systems_in
from symgeom.algebra.quantity import Index, Quantity, orbits

# Expressions and signs in reading order, such as (0, "<", p, "<", 1). The signs are those of plain text.
Phrase = tuple[Basic | str, ...]
Definition = tuple[list[Phrase], str, list[Phrase]]  # what needs explaining, a verb, and what explains it


def listed(quantity: Quantity) -> dict[Index, Expr]:
    """The components in order. A scalar has one even if it is 0."""
    return dict(sorted(quantity.components.items())) or ({} if quantity.shape else {(): S.Zero})


def domain(region: Region, symbols: Sequence[Symbol]) -> list[Phrase]:
    """The range of each symbol, then the further conditions."""
    ranges: list[Phrase] = []
    for phrase in (_range(symbol, region) for symbol in symbols if symbol in region.domains):
        if ranges and phrase[1:] == ranges[-1][-2:] == ("∈", "ℝ"):
            ranges[-1] = (*ranges[-1][:-2], ",", *phrase)
        else:
            ranges.append(phrase)
    return [*ranges, *(phrase for condition in region.where for phrase in conditions(condition, alone=False))]


def conditions(condition: Basic, alone: bool = True) -> list[Phrase]:
    """Things that all hold. Alternatives get brackets unless they stand alone."""
    if condition == sympy.true:
        return []
    if isinstance(condition, sympy.And):
        return [phrase for part in condition.args for phrase in conditions(part, alone=False)]
    if isinstance(condition, sympy.Or) and not alone:
        return [("(", condition, ")")]
    return [(condition.reversed if condition.is_Relational and condition.lhs.is_number else condition,)]


def implicit(quantity: Quantity) -> list[Definition]:
    """Of the functions without a formula, by their equations."""
    return [
        ([(root,) for root in roots], "solve" + "s" * (len(roots) == 1), [(equation,) for equation in system.equations])
        for system in systems_in(quantity.components.values())
        if (roots := system.solution().values())
    ]


def definitions(quantity: Quantity) -> list[Definition]:
    verb = "is the sample mean of" if len(quantity.means) == 1 else "are the sample means of"
    symbols: list[Phrase] = [(symbol,) for symbol in quantity.means]
    functions: list[Phrase] = [(function,) for function in quantity.means.values()]
    return [*implicit(quantity), *([(symbols, verb, functions)] if symbols else [])]


def with_unknowns(quantity: Quantity) -> Quantity:
    """With θ for θ(η), since `implicit` says what it depends on."""
    systems = systems_in(quantity.components.values())
    names = {root: unknown for system in systems for unknown, root in system.solution().items()}
    if not names or len({*names.values()} - {*quantity.arguments}) < len(names):
        return quantity
    return replace(quantity, components={key: value.xreplace(names) for key, value in quantity.components.items()})


def exchanges(quantity: Quantity, taken: Callable[[str], bool]) -> list[tuple[str, list[str]]]:
    """Signs and index letters of components that are equal, if that accounts for any that is not listed."""
    if sum(1 for _ in quantity.entries()) == len(quantity.components):
        return []
    letters = index_letters(quantity, taken)
    found = [("", letters)]
    for symmetry in quantity.notation.symmetries:
        swapped = list(letters)
        swapped[symmetry.first], swapped[symmetry.second] = letters[symmetry.second], letters[symmetry.first]
        found.append(("-" * (symmetry.sign < 0), swapped))
    return found


def has_zeros(quantity: Quantity) -> bool:
    """Whether a component vanishes that no symmetry forces to."""
    return any(
        key not in quantity.components for _, key in orbits(quantity.shape, quantity.notation.symmetries).values()
    )


def index_groups(marks: str, labels: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Runs of upper and of lower indices; a comma stands among the labels."""
    groups: list[tuple[str, list[str]]] = []
    remaining = iter(labels)
    for mark in marks:
        if mark != "," and (not groups or groups[-1][0] != mark):
            groups.append((mark, []))
        groups[-1][1].append(mark if mark == "," else next(remaining))
    return groups


def index_letters(quantity: Quantity, taken: Callable[[str], bool]) -> list[str]:
    """A letter for each axis, which no symbol has."""
    rank = len(quantity.shape)
    runs = ("ijklmn"[:rank], "abcdef"[:rank], "rstuvw"[:rank], "IJKLMN"[:rank])
    return list(next((run for run in runs if not any(map(taken, run))), runs[-1]))


def _range(symbol: Symbol, region: Region) -> Phrase:
    found = region.domains[symbol]
    if found == REALS:
        return (symbol, "∈", "ℝ")
    if isinstance(found, Interval):
        below, above = "≤" if found.lower_closed else "<", "≤" if found.upper_closed else "<"
        if found.upper == oo:
            return (symbol, "≥" if found.lower_closed else ">", found.lower)
        return (symbol, above, found.upper) if found.lower == -oo else (found.lower, below, symbol, above, found.upper)
    values: Sequence[Basic | str]
    if not isinstance(found, Integers):
        values = found.values
    elif found.lower == -oo:
        if found.upper == oo:
            return (symbol, "∈", "ℤ")
        values = ("…", found.upper - 1, found.upper)
    elif found.upper == oo:
        values = (found.lower, found.lower + 1, "…")
    elif (steps := found.upper - found.lower).is_Integer and steps < 4:
        values = [found.lower + step for step in range(steps + 1)]
    else:
        values = (found.lower, "…", found.upper)
    return (symbol, "∈", "{", *[part for value in values for part in (",", value)][1:], "}")
