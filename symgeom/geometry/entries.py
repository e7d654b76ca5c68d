"""Tensors as a caller gives them: text or SymPy, in nested lists, a matrix, an array or a formula."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from sympy import Eq, Expr, Symbol, false
from sympy.logic.boolalg import Boolean

from symgeom.algebra.field import Field
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.kinks import PLATEAUS
from symgeom.algebra.quantity import Index, Notation, orbits
from symgeom.algebra.scope import Scope
from symgeom.algebra.tensors import Tensor
from symgeom.algebra.text.names import Names
from symgeom.errors import InputError
from symgeom.formula import Formula
from symgeom.geometry import notation

_SHORT = 10  # terms of an entry whose sign is sought: a slip of sign shows in those, and a long proof is slow


def table(entries: Any) -> Any:
    """As a NumPy array of objects."""
    entries = entries.expr if isinstance(entries, Formula) else entries
    return np.array(entries.tolist() if hasattr(entries, "tolist") else entries, dtype=object)


def is_scalar(given: Any) -> bool:
    """Whether it is text or one SymPy expression."""
    return isinstance(given, str | Expr) and not getattr(given, "is_Matrix", False)


def refuse_strangers(symbols: set[Symbol], known: Collection[Symbol]) -> None:
    """A function of none of the known symbols is a constant, and so most likely a slip of the pen."""
    if symbols and symbols.isdisjoint(known):
        raise InputError(Names(known).undeclared(min(map(str, symbols))))


def open_conditions(given: Formula, coordinates: Sequence[Symbol]) -> Boolean:
    """Without the cases that an equation of the coordinates singles out, since it has no derivative there."""
    equations = (part for part in given.conditions.atoms(Eq) if part.has_free(*coordinates) and not part.has(*PLATEAUS))
    if (left := given.conditions.xreplace(dict.fromkeys(equations, false))) is false:
        raise InputError(f"the formula is finite only where {given.conditions}, and so has no derivative")
    return left


def indexed(entries: Any, name: str, shape: tuple[int, ...]) -> dict[Index, Any]:
    """Each entry by its index. Axes of length 1 may be added or left out, so that a column is a vector."""
    given = table(entries)
    if [n for n in given.shape if n != 1] != [n for n in shape if n != 1]:
        raise InputError(f"the {name} must have shape {shape}, not {given.shape}")
    return dict(np.ndenumerate(given.reshape(shape)))


def read_array(
    scope: Scope, field: Field, entries: Any, name: str, shape: tuple[int, ...], *, free: bool = False
) -> Tensor:
    try:
        values = {i: field(scope.expression(entry, free=free)) for i, entry in indexed(entries, name, shape).items()}
    except ZeroDivisionError:
        raise InputError(f"the {name} has an entry that is nowhere finite") from None
    return Tensor(field, shape, values.__getitem__)


def read_tensor(scope: Scope, field: Field, entries: Any, kind: Notation, dimension: int) -> Tensor:
    """With the symmetries of its kind, which are checked."""
    given = read_array(scope, field, entries, kind.name, (dimension,) * kind.rank)
    for index, (_, key) in orbits(given.shape, kind.symmetries).items():
        if given[index] is not given[key] and not seems_zero(given[index] - given[key]):
            raise InputError(f"the {kind.name} must be symmetric, but its entries {key} and {index} differ")
    return given.having(kind.symmetries)


def read_metric(scope: Scope, field: Field, entries: Any, coordinates: Sequence[Symbol]) -> Tensor:
    return check_positive(read_tensor(scope, field, entries, notation.METRIC, len(coordinates)), coordinates)


def check_positive(metric: Tensor, coordinates: Sequence[Symbol]) -> Tensor:
    for i, symbol in enumerate(coordinates):
        entry = metric[i, i]
        if len(entry) + sum(len(prime) for prime, _ in entry.denominator) <= _SHORT and entry.sign == -1:
            raise InputError(f"the metric is not positive: its ({symbol}, {symbol}) entry is negative")
    return metric
