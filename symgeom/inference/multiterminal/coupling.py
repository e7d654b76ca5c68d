"""The table with given marginal laws and the interaction of another: the e-projection onto those marginal laws."""

from fractions import Fraction

import numpy as np
import sympy
from sympy import Expr, S

from symgeom.algebra.derivation import Derivation, by
from symgeom.algebra.domains import REALS, Region
from symgeom.algebra.field import Field
from symgeom.algebra.implicit import GradientEquations
from symgeom.algebra.new_symbols import numbered
from symgeom.errors import DerivationError
from symgeom.inference.multiterminal.cells import Cells, exactly, finished
from symgeom.numerics.double import Array
from symgeom.numerics.finite_families import natural_parameters, softmax

_EXACT = by("scaling of rows and columns")
_LARGEST_DENOMINATOR = 10**6  # of a fraction that is guessed from a float, and then proved


def coupling(rows: Cells, columns: Cells, table: Cells, region: Region) -> tuple[Cells | None, Derivation]:
    """The a_i table_ij b_j with these sums; None if no law with them keeps to the table's support."""
    field, given = Field(region), sympy.Tuple(*rows, *columns, *table.flat)
    if given.free_symbols and given.has(sympy.Float):
        rows, columns, table = map(np.frompyfunc(exactly, 1, 1), (rows, columns, table))
        given = sympy.Tuple(*rows, *columns, *table.flat)
    used = np.array([[not (p.is_zero or q.is_zero) for q in columns] for p in rows])
    support = used & np.array([[not cell.is_zero for cell in row] for row in table])
    if (support != used).any():
        if given.free_symbols:
            raise DerivationError("with zeros in the table, the support depends on the symbols; give numbers for them")
        if not (support := _reached(rows.astype(float), columns.astype(float), support)).any():
            return None, by("linear programming")
    kept = np.ix_(used.any(axis=1), used.any(axis=0))
    problem = rows[kept[0].ravel()], columns[kept[1].ravel()], np.where(support, table, S.Zero)[kept]
    exact = not given.has(sympy.Float)
    found, derivation = _closed(*problem, field) if exact and support[kept].all() else None, _EXACT
    if found is None and given.free_symbols:
        found, derivation = _implicit(*problem, region), by("implicit solution, by Newton's method")
    if found is None:
        floats = _numeric(*(part.astype(float) for part in problem))
        found = _fractions(floats, *problem, field) if exact else None
        if found is None:
            found, derivation = np.frompyfunc(lambda p: sympy.Float(p) or S.Zero, 1, 1)(floats), by("Newton's method")
    cells = np.full(table.shape, S.Zero, object)
    cells[kept] = found
    return cells, derivation


def _closed(rows: Cells, columns: Cells, table: Cells, field: Field) -> Cells | None:
    """Proportional rows act as one, and so do columns. If two of each are left, that is a quadratic equation."""
    across, down = _classes(table, field), _classes(table.T, field)
    r, c = (
        [side[classes == k].sum() for k in range(classes.max() + 1)]
        for side, classes in ((rows, across), (columns, down))
    )
    if len(r) == 1:
        return np.outer(rows, columns)
    if _fits(table, rows, columns, field):
        return table
    if (len(r), len(c)) != (2, 2):
        return None
    i, j = across.argmax(), down.argmax()
    odds = finished(table[i, j] * table[0, 0] / (table[i, 0] * table[0, j]), field)
    r, c = ([finished(total, field) for total in side] for side in (r, c))
    middle = 1 + (odds - 1) * (r[1] + c[1])
    square = field(middle**2 - 4 * odds * (odds - 1) * r[1] * c[1])
    root = field.sqrt(square).expr if not square.free_symbols else sympy.sqrt(finished(square.expr, field))
    both = finished(2 * odds * r[1] * c[1] / (middle + root), field)
    merged = np.array([[r[0] - c[1] + both, c[1] - both], [r[1] - both, both]])
    return merged[np.ix_(across, down)] * np.outer(rows / np.array(r)[across], columns / np.array(c)[down])


def _classes(table: Cells, field: Field) -> np.ndarray[tuple[int], np.dtype[np.int_]]:
    numbers: dict[tuple[object, ...], int] = {}
    return np.array([numbers.setdefault(tuple(field(cell / row[0]) for cell in row), len(numbers)) for row in table])


def _fits(table: Cells, rows: Cells, columns: Cells, field: Field) -> bool:
    return not any(field(gap) for gap in (*(table.sum(axis=1) - rows), *(table.sum(axis=0) - columns)))


def _implicit(rows: Cells, columns: Cells, table: Cells, region: Region) -> Cells:
    """With the columns scaled to fit, the sums of the rows are the gradient of a convex function of their θ."""
    if len(rows) > len(columns):
        return _implicit(columns, rows, table.T, region).T
    thetas, etas = (numbered((stem,), len(rows) - 1, list(region.domains)) for stem in ("theta", "eta"))
    tilted = table * np.array([S.One, *map(sympy.exp, thetas)])[:, None]
    totals = tilted.sum(axis=0)
    psi = sympy.Add(*(share * sympy.log(total) for share, total in zip(columns, totals, strict=True)))
    system = GradientEquations.of(psi, thetas, etas, region.extended(dict.fromkeys(thetas, REALS)))
    solution = system.solution([*rows[1:], *system.constants])
    return np.frompyfunc(lambda cell: cell.xreplace(solution), 1, 1)(tilted * columns / totals)


def _indicators(support: Array) -> Array:
    """For each cell of the support, those of its row and of its column."""
    return np.hstack([np.eye(size)[index] for size, index in zip(support.shape, np.nonzero(support), strict=True)])


def _reached(rows: Array, columns: Array, support: Array) -> Array:
    """The cells of the support that some table with these sums makes positive."""
    from scipy.optimize import linprog

    # Each cell is t + s with 0 ≤ t ≤ 1, in a table of any total: t reaches 1 wherever it can be positive.
    sums, count = _indicators(support).T, int(support.sum())
    equations = np.column_stack([sums, sums, -np.concatenate([rows, columns])])
    bounds = [(0, 1)] * count + [(0, None)] * (count + 1)
    best = linprog([-1] * count + [0] * (count + 1), A_eq=equations, b_eq=np.zeros(len(sums)), bounds=bounds)
    if not best.success:
        raise DerivationError("cannot decide which cells a table with these marginal laws can have")
    reached = np.zeros_like(support)
    reached[support] = best.x[:count] > 0.5
    return reached


@np.errstate(all="ignore")
def _numeric(rows: Array, columns: Array, table: Array) -> Array:
    support, sums = table > 0, np.concatenate([rows, columns])
    indicators = _indicators(support)
    # The least probable letters come first, so that those left out as dependent lose no digits.
    chosen: list[int] = []
    for letter in np.argsort(sums):
        if np.linalg.matrix_rank(indicators[:, [*chosen, letter]] - indicators[0, [*chosen, letter]]) > len(chosen):
            chosen.append(letter)
    statistics = indicators[:, chosen]
    start = table * np.outer(rows / table.sum(axis=1), columns / table.sum(axis=0))
    logits, found = np.log(start[support]), np.zeros_like(table)
    if chosen:
        logits += statistics @ natural_parameters(logits, statistics, sums[chosen], np.zeros(len(chosen)))
    found[support] = softmax(logits)[0]
    if not np.allclose(found[support] @ indicators, sums, rtol=1e-7, atol=0):
        raise DerivationError("Newton's method finds no table with these marginal laws in floating point")
    return found


def _fractions(floats: Array, rows: Cells, columns: Cells, table: Cells, field: Field) -> Cells | None:
    """The nearby simple fractions, if they are exactly the solution."""

    def near(value: float) -> Expr:
        return sympy.Rational(Fraction(value).limit_denominator(_LARGEST_DENOMINATOR))

    guess, support = np.frompyfunc(near, 1, 1)(floats), floats > 0
    if not _fits(guess, rows, columns, field) or any(cell == 0 for cell in guess[support]):
        return None
    cycles = sympy.Matrix(_indicators(support).T.astype(int)).nullspace()
    ratios = guess[support] / table[support]
    balanced = all(field(sympy.Mul(*(r**n for r, n in zip(ratios, cycle, strict=True)))) == 1 for cycle in cycles)
    return guess if balanced else None
