"""Tensors whose components are computed when first read, once for each orbit under their symmetries."""

from collections.abc import Callable, Sequence
from itertools import product
from operator import itemgetter
from typing import Any

from sympy import Symbol

from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.quantity import Index, Symmetry, orbits


def symmetric(*axes: int) -> tuple[Symmetry, ...]:
    """Full symmetry in these axes."""
    return tuple(map(Symmetry, axes, axes[1:]))


class Tensor:
    def __init__(
        self, field: Field, shape: Index, component: Callable[[Index], Element], symmetries: tuple[Symmetry, ...] = ()
    ) -> None:
        self.field, self.shape, self.symmetries = field, shape, symmetries
        self._component = component
        self._orbits = orbits(shape, symmetries) if symmetries else None
        self._values: dict[Index, Element] = {}

    @classmethod
    def of(cls, field: Field, entries: Any) -> "Tensor":
        """From one entry or nested lists of them, each an element of any field or a SymPy expression."""
        if not isinstance(entries, list | tuple):
            return cls(field, (), lambda _: field(entries))
        parts = [cls.of(field, entry) for entry in entries]
        return cls(field, (len(parts), *(parts[0].shape if parts else ())), lambda index: parts[index[0]][index[1:]])

    @classmethod
    def identity(cls, field: Field, size: int) -> "Tensor":
        return cls(field, (size, size), lambda index: field(int(index[0] == index[1])))

    def __reduce__(self) -> tuple[Any, ...]:
        return Tensor, (self.field, self.shape, {i: self[i] for i in self.indices()}.__getitem__, self.symmetries)

    def __getitem__(self, index: Index) -> Element:
        if index not in self._values:
            sign, key = (1, index) if self._orbits is None else self._orbits.get(index, (0, index))
            if key == index:
                self._values[index] = self._component(index) if sign else self.field.zero
            else:
                self._values[index] = self[key] if sign > 0 else -self[key]
        return self._values[index]

    def indices(self) -> list[Index]:
        """One for each orbit."""
        return [index for index, (_, key) in orbits(self.shape, self.symmetries).items() if index == key]

    @property
    def is_zero(self) -> bool:
        return not any(self[index] for index in self.indices())

    def entries(self) -> list[Element]:
        """All of them, the last index running fastest."""
        return [self[index] for index in product(*map(range, self.shape))]

    def map(self, function: Callable[[Element], Element], field: Field | None = None) -> "Tensor":
        """Entry by entry, perhaps into another field. The function must be odd, so that symmetries stay."""
        return Tensor(field or self.field, self.shape, lambda index: function(self[index]), self.symmetries)

    def rows(self) -> list[list[Element]]:
        return [[self[i, j] for j in range(self.shape[1])] for i in range(self.shape[0])]

    def having(self, symmetries: tuple[Symmetry, ...]) -> "Tensor":
        """The same tensor, known to have these symmetries."""
        return Tensor(self.field, self.shape, self.__getitem__, symmetries)

    def gradient(self, coordinates: Sequence[Symbol]) -> "Tensor":
        """The partial derivatives, along a new last axis."""
        return Tensor(
            self.field,
            (*self.shape, len(coordinates)),
            lambda i: self[i[:-1]].diff(coordinates[i[-1]]),
            self.symmetries,
        )

    def __add__(self, other: "Tensor") -> "Tensor":
        return Tensor(self.field, self.shape, lambda i: self[i] + other[i])

    def __sub__(self, other: "Tensor") -> "Tensor":
        return Tensor(self.field, self.shape, lambda i: self[i] - other[i])

    def __mul__(self, factor: Any) -> "Tensor":
        return Tensor(self.field, self.shape, lambda i: self[i] * factor, self.symmetries)


def contract(formula: str, first: Tensor, second: Tensor | None = None) -> Tensor:
    """Einstein summation of one or two tensors, written as for `numpy.einsum`: "kl,ijl->kij"."""
    operands, kept = formula.split("->")
    left, _, right = operands.partition(",")
    sizes = dict(zip(left + right, first.shape + (second.shape if second else ()), strict=True))
    summed = [letter for letter in sizes if letter not in kept]
    letters = [*kept, *summed]
    of_left, of_right = (_picker([letters.index(letter) for letter in operand]) for operand in (left, right))
    shape = tuple(sizes[letter] for letter in kept)
    if second is None and not summed:
        return Tensor(first.field, shape, lambda index: first[of_left(index)])
    ranges = list(product(*(range(sizes[letter]) for letter in summed)))
    seen_by_left = _picker([n for n, letter in enumerate(kept) if letter in left])
    rows: dict[Index, list[tuple[Element, Index]]] = {}  # most entries are zero, so each row is searched once

    def component(index: Index) -> Element:
        if (key := seen_by_left(index)) not in rows:
            rows[key] = [(factor, rest) for rest in ranges if (factor := first[of_left(index + rest)])]
        if second is None:
            return first.field.sum(factor for factor, _ in rows[key])
        return first.field.dot([(factor, second[of_right(index + rest)]) for factor, rest in rows[key]])

    return Tensor(first.field, shape, component)


def _picker(positions: list[int]) -> Callable[[Index], Index]:
    return itemgetter(*positions) if len(positions) > 1 else lambda index: tuple(index[n] for n in positions)
