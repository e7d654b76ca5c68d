"""A result in a symbolic dimension."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import sympy
from sympy import Expr, ImmutableMatrix, IndexedBase, Symbol

from symgeom.algebra.derivation import Derivation
from symgeom.algebra.domains import Region
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Notation, Quantity, orbits
from symgeom.algebra.scope import Scope
from symgeom.algebra.text.counts import is_integer_in
from symgeom.codegen.names import by_argument
from symgeom.dimension.entries import Entries
from symgeom.dimension.space import Argument, Space
from symgeom.errors import InputError
from symgeom.formula import Formula
from symgeom.geometry.entries import table
from symgeom.progress import tracked

_MOST_ENTRIES = 200  # of an array that is written out


@tracked
@dataclass(frozen=True, eq=False, repr=False)
class ArrayFormula:
    """A `Formula` whose arguments are whole vectors and matrices, and whose shape may hold a symbol."""

    notation: Notation
    expr: Expr  # the general component, in `indices`; or a matrix expression
    space: Space
    derivation: Derivation
    alpha: Expr | None = None
    pair: tuple[tuple[Argument, Argument], ...] = ()  # of a divergence
    conditions = sympy.true
    is_closed_form = True

    @property
    def arguments(self) -> tuple[Argument, ...]:
        """The size is not among them: it is the length of an array."""
        return tuple(self.space.domains)

    @property
    def indices(self) -> tuple[Symbol, ...]:
        """The free indices of `expr`, one for each axis."""
        return self.space.free[: self.notation.rank]

    @property
    def shape(self) -> tuple[Symbol, ...]:
        return self.space.shape(self.expr) if self.expr.is_Matrix else (self.space.size,) * len(self.indices)

    def __getitem__(self, index: Any) -> Expr:
        """A component. Indices are symbols, or numbers that count as those of the sums do; of a matrix, from 0."""
        given = index if isinstance(index, tuple) else (index,)
        if len(given) != len(self.shape):
            raise InputError(f"{self.notation.name} has {len(self.shape)} indices, not {len(given)}")
        if self.expr.is_Matrix:
            return self.expr[given if len(given) == 2 else (*given, 0)]
        values = [Scope({}).expression(value, free=True) for value in given]
        if strays := [v for v in values if v.is_number and not (v.is_Integer and v >= self.space.first)]:
            raise InputError(f"an index counts from {self.space.first}, as the sums do, and cannot be {strays[0]}")
        names = {symbol.name for value in values for symbol in value.free_symbols}
        bound = {letter: sympy.Dummy(letter.name) for letter in self.space.bound if letter.name in names}
        return self.expr.xreplace(bound | dict(zip(self.indices, values, strict=True)))

    __iter__ = None  # `__getitem__` alone would give components for ever

    def of_size(self, size: int) -> Formula:
        """The ordinary formula at one size, in the entries `p_1`, `p_2`, ...; of a matrix, `S_11`, `S_12`, ...."""
        return self._written_out(Entries(self.space, self._checked(size)))

    def _checked(self, size: Any) -> int:
        least, name = self.space.least, self.space.size
        if not is_integer_in(size, range(least, _MOST_ENTRIES + 1)):
            limits = f"an integer from {least} to {_MOST_ENTRIES}"
            raise InputError(f"a formula is written out for {name} {limits}, not {size}; compile it for more")
        return int(size)

    def _written_out(self, entries: Entries) -> Formula:
        shape = (entries.size,) * len(self.shape)
        values = entries.tensor(self.expr, len(shape))
        distinct = {key: values[key] for _, key in orbits(shape, self.notation.symmetries).values() if values[key] != 0}
        twins = (twin for p, q in self.pair for twin in zip(entries.symbols(p), entries.symbols(q), strict=False))
        quantity = Quantity(
            replace(self.notation, indices=self.notation.indices or "_" * len(shape)),
            shape,
            distinct,
            tuple(Symbol(str(index)) for index in entries.indices),
            entries.symbols(*self.arguments),
            entries.region(),
            pair=tuple(twins),
            alpha=self.alpha,
        )
        return Formula(quantity, self.derivation)

    def at(self, /, **values: Any) -> Any:
        """Plain SymPy with these arguments put in. An array, or the size by its name, gives all the components."""
        space = self.space
        given = by_argument(values, (*self.arguments, space.size))
        arrays = {x: _rows(x, value, len(space.shape(x))) for x, value in given.items() if space.shape(x)}
        sizes = [*map(len, arrays.values()), *([given.pop(space.size)] if space.size in given else [])]
        scalars = {x.name: value for x, value in given.items() if x not in arrays}
        if not sizes:
            return self._at_scalars(scalars)
        if len(set(map(self._checked, sizes))) > 1:
            raise InputError(f"the sizes {', '.join(map(str, sizes))} differ")
        # Matrices go in before they are inverted; vectors afterwards, so that the boundary gives a limit.
        matrices = {x: _matrix(x, rows) for x, rows in arrays.items() if x.is_Matrix}
        entries = Entries(space, int(sizes[0]), matrices)
        for matrix in space.definite:
            if any(minor.is_positive is False for minor in entries.minors(matrix)):
                raise InputError(f"outside the domain, which needs {matrix} to be positive definite")
        for x, rows in arrays.items():
            if isinstance(x, IndexedBase):
                scalars |= {symbol.name: value for symbol, (value,) in zip(entries.symbols(x), rows, strict=True)}
        result = self._written_out(entries).at(**scalars)
        inexact = any(isinstance(value, float | sympy.Float) for rows in arrays.values() for r in rows for value in r)
        return result.applyfunc(sympy.N) if inexact and self.shape else sympy.N(result) if inexact else result

    def _at_scalars(self, values: dict[str, Any]) -> Expr:
        scalars = tuple(x for x in self.arguments if isinstance(x, Symbol))
        region = Region({x: self.space.domains[x] for x in scalars})
        identity = Quantity(self.notation, (), {}, (), scalars, region)
        given = (x for x in scalars if x.name in values)
        point = {x: Formula(replace(identity, components={(): x})).at(**values) for x in given}
        return self.expr.xreplace(point)

    def latex(self, **options: Any) -> str:
        """LaTeX ready for a paper. The options are those of `Formula.latex`, but for `form` and `indices`."""
        from symgeom.dimension.typeset import latex

        return latex(self, **options)

    def source(self, target: str = "numpy") -> str:
        """The text of a standalone module."""
        from symgeom.dimension.code import source

        return source(self, target)

    def compile(self, target: str = "numpy") -> Callable[..., Any]:
        """That module's function. An array's last axes are its own, and those before them broadcast."""
        return self._compiled(target)

    @remembered
    def _compiled(self, target: str) -> Callable[..., Any]:
        from symgeom.codegen.compiled import CompiledFunction

        return CompiledFunction(self.source(target), self.notation.name)

    def _sympy_(self) -> Expr:
        return self.expr

    def _repr_latex_(self) -> str:
        return f"$$\n{self.latex()}\n$$"

    def __repr__(self) -> str:
        return f"{self.notation.name}{list(self.indices) if self.indices else ''} = {self.expr}"


def _rows(array: Argument, value: Any, rank: int) -> list[list[Any]]:
    entries = table(value)
    entries = entries[:, None] if entries.ndim == 1 == rank else entries
    if entries.ndim != 2 or entries.shape[1] != (len(entries) if rank == 2 else 1):
        raise InputError(f"{array} must be a {'square matrix' if rank == 2 else 'list of entries'}")
    return entries.tolist()


def _matrix(array: Argument, rows: list[list[Any]]) -> ImmutableMatrix:
    scope = Scope({})
    matrix = ImmutableMatrix([[scope.expression(value, free=True) for value in row] for row in rows])
    skew = matrix - matrix.T if matrix.is_square else ()
    if any(entry != 0 and (entry.free_symbols or abs(entry) > 1e-12 * matrix.norm()) for entry in skew):
        raise InputError(f"{array} must be symmetric")
    return matrix
