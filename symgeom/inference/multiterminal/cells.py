"""Arrays of probabilities, which hold formulas or floats."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy
from sympy import Expr, S, log

from symgeom.algebra.domains import REALS, Region
from symgeom.algebra.emptiness import is_empty
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.implicit import ImplicitRoot
from symgeom.algebra.scope import Scope
from symgeom.errors import InputError
from symgeom.geometry.entries import table

Cells = np.ndarray[Any, Any]  # of SymPy expressions
ROUNDING = 1e-9  # by which floats may miss a sum of 1, or an identity


def mean_log_ratio(law: Cells, p: Cells, q: Cells) -> Expr:
    """Of p/q; with p as the law it is D(p‖q). Infinite if q misses a cell of the law."""
    cells = [cell for cell in zip(law.flat, p.flat, q.flat, strict=True) if not cell[0].is_zero]
    return S.Infinity if any(b.is_zero for *_, b in cells) else sympy.Add(*(w * log(a / b) for w, a, b in cells))


def finished(value: Expr, field: Field) -> Expr:
    """A float if it comes from floats or has no closed form, and otherwise the shorter of two exact forms."""
    if value.has(sympy.Float, ImplicitRoot, S.Infinity):
        return (value.evalf(15) or S.Zero) if value.is_number else value
    if any(root.exp.q == 2 and root.base.free_symbols for root in value.atoms(sympy.Pow) if root.exp.is_Rational):
        return value  # the normal form would move the root above the line, where it is 0/0 for independent variables
    return min(compact(field(value)), value, key=sympy.count_ops)


def exactly(value: Expr) -> Expr:
    """With each float as the decimal that it shows."""
    return value.xreplace({number: sympy.Rational(str(number.evalf(15))) for number in value.atoms(sympy.Float)})


def read_cells(given: Any, region: Region) -> tuple[Cells, Region]:
    """The entries, and the region with their new symbols. Floats stay floats, unless they stand beside symbols."""
    grid = table(given)
    if not grid.size or any(isinstance(entry, list | tuple | Mapping | np.ndarray) for entry in grid.flat):
        raise InputError("a table is a list of rows of one length, an array or a model")
    cells = np.empty(grid.shape, object)
    for index, entry in np.ndenumerate(grid):
        cells[index] = cell = Scope.of(region).expression(entry, free=True)
        region = region.extended(dict.fromkeys(sorted(cell.free_symbols - {*region.domains}, key=str), REALS))
    if any(isinstance(entry, float | sympy.Float) for entry in grid.flat) and all(c.is_number for c in cells.flat):
        cells[...] = np.frompyfunc(lambda cell: cell.evalf(17), 1, 1)(cells)
    return cells, region


def with_sum_one(cells: Cells, region: Region, what: str) -> tuple[Cells, Region]:
    """The probabilities, and the part of the region where they are positive."""
    if not cells.ndim:
        raise InputError(f"{what} is a list of probabilities, not one value")
    field, total = Field(region), cells.sum()
    if (abs(total - 1) > ROUNDING) if total.is_Float else field(total) != 1:
        raise InputError(f"the probabilities of {what} add up to {finished(total, field)}, not 1")
    for cell in cells.flat:
        if cell.is_number and not cell.is_nonnegative:
            raise InputError(f"{what} holds {cell}, which is no probability")
    region = region.extended(where=[cell > 0 for cell in cells.flat if cell.free_symbols and field(cell).sign != 1])
    if is_empty(region):
        raise InputError(f"the entries of {what} are nowhere all positive")
    return (cells / total if total.is_Float else cells), region
