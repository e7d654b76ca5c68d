"""Linear algebra over a field's elements."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero

Rows = list[list[Element]]


class Echelon(NamedTuple):
    rows: Rows  # reduced; those with a pivot come first
    pivots: list[int]  # the column of each pivot
    determinant: Element  # of the leading columns, if they are square

    def null_vector(self, width: int) -> list[Element] | None:
        """A combination of the leading columns that vanishes, if there is one."""
        field = self.determinant.field
        for free in (column for column in range(width) if column not in self.pivots):
            vector = [field(int(column == free)) for column in range(width)]
            for row, pivot in zip(self.rows, self.pivots, strict=False):
                vector[pivot] = -row[free]
            return vector
        return None


def row_reduce(matrix: Sequence[Sequence[Element]], width: int) -> Echelon:
    """Gauss-Jordan elimination, with pivots in the first `width` columns only."""
    rows = [list(row) for row in matrix]
    field = rows[0][0].field
    pivots: list[int] = []
    product = field.one
    for column in range(width):
        top = len(pivots)
        shortest = sorted((r for r in range(top, len(rows)) if rows[r][column]), key=lambda r: len(rows[r][column]))
        chosen = next((r for r in shortest if not seems_zero(rows[r][column])), None)
        if chosen is None:
            continue
        rows[top], rows[chosen] = rows[chosen], rows[top]
        product *= rows[top][column] if chosen == top else -rows[top][column]
        scale = 1 / rows[top][column]
        rows[top] = pivot = [entry * scale for entry in rows[top]]
        for r, row in enumerate(rows):
            if r != top and row[column]:
                factor = -row[column]
                rows[r] = [
                    field.dot([(a, field.one), (factor, b)]) if b else a for a, b in zip(row, pivot, strict=True)
                ]
        pivots.append(column)
    return Echelon(rows, pivots, product if len(pivots) == width else field.zero)


def symmetric_pivots(matrix: Rows, longest: float = math.inf) -> Iterator[Element | None]:
    """The D of LDLᵀ. It ends in None where a zero leads a row that is not zero, or an entry has too many terms."""
    triangle = [row[i:] for i, row in enumerate(matrix)]
    while triangle:
        (pivot, *edge), *rest = triangle
        if (any(edge) and not pivot) or any(len(entry) > longest for row in triangle for entry in row):
            yield None
            return
        yield pivot
        field, triangle = pivot.field, rest
        scale = -1 / pivot if any(edge) else pivot
        for i, entry in enumerate(edge):
            if ratio := entry and entry * scale:
                pairs = zip(triangle[i], edge[i:], strict=True)
                triangle[i] = [field.dot([(a, field.one), (ratio, b)]) if b else a for a, b in pairs]


def is_semidefinite(pivots: Iterable[Element | None], sign: Callable[[Element], int | None]) -> bool:
    """Whether these pivots of a matrix prove it, by this way of finding a sign."""
    return all(pivot is not None and (not pivot or sign(pivot) == 1) for pivot in pivots)


def rank(matrix: Sequence[Sequence[Element]]) -> int:
    return len(row_reduce(matrix, len(matrix[0])).pivots)


def invert(matrix: Sequence[Sequence[Element]]) -> Echelon:
    """The echelon form of [A | I]; if every column has a pivot, its right half is the inverse."""
    field = matrix[0][0].field
    size = len(matrix)
    return row_reduce(
        [[*row, *(field(int(i == j)) for j in range(size))] for i, row in enumerate(matrix)], len(matrix[0])
    )
