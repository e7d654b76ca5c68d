"""Sparse complex matrices of exact elements."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product, repeat
from typing import Any

from sympy import Symbol, Tuple

from symgeom.algebra.complexes import Complex
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.memory import Immutable
from symgeom.algebra.quantity import Index
from symgeom.algebra.tensors import Tensor


class Operator(Immutable):
    """A square matrix. It is true unless it is zero; `*` takes a scalar and `@` another operator."""

    def __init__(self, field: Field, size: int, entries: Mapping[Index, Complex]) -> None:
        self.field, self.size = field, size
        self.entries = {index: entry for index, entry in entries.items() if entry}

    @classmethod
    def identity(cls, field: Field, size: int, on: Iterable[int] | None = None) -> "Operator":
        """Or the projector on some of the axes."""
        return cls(field, size, {(i, i): Complex.of(field.one) for i in (range(size) if on is None else on)})

    @classmethod
    def of(cls, real: Tensor) -> "Operator":
        size = real.shape[0]
        return cls(real.field, size, {index: Complex.of(real[index]) for index in product(range(size), repeat=2)})

    @classmethod
    def combination(cls, weights: Iterable[Any], operators: Sequence["Operator"]) -> "Operator":
        """With real weights."""
        field, terms = operators[0].field, defaultdict(list)
        for weight, operator in zip(weights, operators, strict=False):
            for index, entry in operator.entries.items():
                terms[index].append((Complex.of(field(weight)), entry))
        return cls(field, operators[0].size, {index: Complex.dot(field, pairs) for index, pairs in terms.items()})

    @classmethod
    def sum(cls, operators: Sequence["Operator"]) -> "Operator":
        return cls.combination(repeat(1), operators)

    def __getitem__(self, index: Index) -> Complex:
        return self.entries.get(index) or Complex.of(self.field.zero)

    def __bool__(self) -> bool:
        return bool(self.entries)

    def __add__(self, other: "Operator") -> "Operator":
        return Operator.sum((self, other))

    def __sub__(self, other: "Operator") -> "Operator":
        return Operator.combination((1, -1), (self, other))

    def __mul__(self, scalar: Any) -> "Operator":
        return Operator(self.field, self.size, {index: entry * scalar for index, entry in self.entries.items()})

    def __matmul__(self, other: "Operator") -> "Operator":
        rows, terms = defaultdict(list), defaultdict(list)
        for (j, k), b in other.entries.items():
            rows[j].append((k, b))
        for (i, j), a in self.entries.items():
            for k, b in rows[j]:
                terms[i, k].append((a, b))
        return Operator(self.field, self.size, {ik: Complex.dot(self.field, pairs) for ik, pairs in terms.items()})

    def commutator(self, other: "Operator") -> "Operator":
        return self @ other - other @ self

    def adjoint(self) -> "Operator":
        return Operator(self.field, self.size, {(j, i): entry.conjugate() for (i, j), entry in self.entries.items()})

    def shifted(self, number: Element) -> "Operator":
        """Plus this multiple of the identity."""
        return self + Operator.identity(self.field, self.size) * number

    def trace(self) -> Element:
        """Its real part."""
        return self.field.sum(entry.real for (i, j), entry in self.entries.items() if i == j)

    def inner(self, other: "Operator") -> Element:
        """Re tr(AB)."""
        pairs = [(a, other.entries[j, i]) for (i, j), a in self.entries.items() if (j, i) in other.entries]
        return self.field.dot(pair for a, b in pairs for pair in ((a.real, b.real), (-a.imag, b.imag)))

    def times_i(self) -> "Operator":
        return Operator(self.field, self.size, {ij: Complex(-z.imag, z.real) for ij, z in self.entries.items()})

    def map(self, function: Callable[[Element], Element], field: Field | None = None) -> "Operator":
        """On the real and the imaginary part of each entry. The function must keep 0."""
        entries = {index: Complex(function(z.real), function(z.imag)) for index, z in self.entries.items()}
        return Operator(field or self.field, self.size, entries)

    def diff(self, symbol: Symbol) -> "Operator":
        return self.map(lambda part: part.diff(symbol))

    def parts(self) -> Tensor:
        """The real part at [0, i, j] and the imaginary part at [1, i, j]."""
        shape = (2, self.size, self.size)
        return Tensor(self.field, shape, lambda index: getattr(self[index[1:]], ("real", "imag")[index[0]]))

    def seems_zero(self) -> bool:
        return all(seems_zero(z.real) and seems_zero(z.imag) for z in self.entries.values())

    def packed(self) -> Tuple:
        """As a `SpectralSum` holds it."""
        return Tuple(*(compact(part) if part else 0 for part in self.parts().entries()))

    def blocks(self) -> list["Operator"]:
        """The projectors on the finest sets of axes that it does not mix."""
        groups = {i: frozenset([i]) for i in range(self.size)}
        for i, j in self.entries:
            joined = groups[i] | groups[j]
            groups |= dict.fromkeys(joined, joined)
        return [Operator.identity(self.field, self.size, sorted(group)) for group in dict.fromkeys(groups.values())]
