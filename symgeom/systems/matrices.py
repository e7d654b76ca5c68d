"""Matrices as a caller gives them."""

from typing import Any

import numpy as np

from symgeom.algebra.field import Field
from symgeom.algebra.scope import Scope
from symgeom.algebra.tensors import Tensor
from symgeom.errors import InputError
from symgeom.geometry.entries import read_array, table

LARGEST = 8  # rows


def read_square(scope: Scope, field: Field, entries: Any, name: str, size: int | None = None) -> Tensor:
    size = size or len(np.atleast_1d(table(entries)))
    if not 1 <= size <= LARGEST:
        raise InputError(f"the matrix {name} has from 1 to {LARGEST} rows, not {size}")
    return read_array(scope, field, entries, f"matrix {name}", (size, size))


def read_side(scope: Scope, field: Field, entries: Any, name: str, rows: int = 0, columns: int = 0) -> Tensor:
    """With so many rows or so many columns; a flat list is one column or one row."""
    given = table(entries)
    other = given.shape[1 if rows else 0] if given.ndim == 2 and (rows or columns) in given.shape else 1
    return read_array(scope, field, entries, f"matrix {name}", (rows or max(other, 1), columns or max(other, 1)))
