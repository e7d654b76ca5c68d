"""Sums over eigenspaces, in closed form as far as the eigenvalues have one."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations_with_replacement, product
from operator import matmul
from typing import NamedTuple

import sympy
from sympy import Expr, Lambda, S

from symgeom.algebra.complexes import Complex
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.fractions import Element
from symgeom.algebra.limits import value_at
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Index
from symgeom.algebra.spectral import SpectralSum
from symgeom.algebra.spectral.differences import confluent, eigenvalue, with_variables
from symgeom.algebra.surds import rationalised
from symgeom.errors import DerivationError
from symgeom.quantum.operators import Operator
from symgeom.quantum.spectrum import Eigenspace


class Total(NamedTuple):
    value: Element  # of the finite terms
    unbounded: Element  # the weight of the others, where f has a pole at an eigenvalue 0


class Sums:
    """Re Σ f(λ_1, ..., λ_n) tr(P_1 A_1 ... P_n A_n), with each λ_k and P_k from its own list of eigenspaces."""

    def __init__(self, field: Field, function: Lambda, spectra: Sequence[Sequence[Eigenspace]]) -> None:
        self._field, self._spectra = field, spectra
        self._scratch = Field(with_variables(field.region, function))
        self._function = Lambda(function.variables, self._scratch(function.expr).expr)
        self._limits: dict[tuple[tuple[int, ...], tuple[bool, ...]], Expr | None] = {}

    def __call__(self, edges: Sequence[Operator]) -> Total:
        field, terms, unbounded = self._field, [], []
        for spaces in product(*self._spectra):
            links = [self._product(space.projector, edge) for space, edge in zip(spaces, edges, strict=True)]
            if any(isinstance(space.value, Operator) for space in spaces):
                following = (*spaces[1:], spaces[0])
                if not all(link @ space.projector for link, space in zip(links, following, strict=True)):
                    continue
                if (function := self._limit(spaces)) is not None:
                    terms.append((field.one, self._node(function, spaces, links)))
                    continue
            weight = reduce(matmul, links[:-1]).inner(links[-1]) if links[1:] else links[0].trace()
            if weight and (function := self._limit(spaces)) is not None:
                terms.append((weight, field(self._at(function, spaces))))
            else:
                unbounded.append(weight)
        return Total(rationalised(field.dot(terms)), field.sum(unbounded))

    @remembered
    def _product(self, projector: Operator, edge: Operator) -> Operator:
        return projector @ edge

    def _limit(self, spaces: Sequence[Eigenspace]) -> Expr | None:
        """f where equal eigenvalues have met and those that vanish are 0; None if it is infinite."""
        x, values = self._function.variables, [space.value for space in spaces]
        names = [value.key if isinstance(value, Element) else str(-k - 0.5) for k, value in enumerate(values)]
        pattern = tuple(map(names.index, names))
        zeros = tuple(bool(symbol.is_positive and not value) for symbol, value in zip(x, values, strict=True))
        if (pattern, zeros) not in self._limits:
            value = confluent(self._function, pattern, self._field.region)
            for symbol in (symbol for symbol, zero in zip(x, zeros, strict=True) if zero and value.has(symbol)):
                value = self._at_zero(value, symbol)
            finite = not value.has(S.Infinity, S.NegativeInfinity, S.ComplexInfinity, S.NaN)
            self._limits[pattern, zeros] = compact(self._scratch(value)) if finite else None
        return self._limits[pattern, zeros]

    def _at_zero(self, value: Expr, symbol: sympy.Symbol) -> Expr:
        exponents = {power.exp for power in value.atoms(sympy.Pow) if power.base.has(symbol)}
        if not all(exponent.is_number for exponent in exponents):
            raise DerivationError("for a state without full rank, α and the other exponents must be numbers")
        return value_at(value, {symbol: S.Zero}, self._scratch.region)

    def _at(self, function: Expr, spaces: Sequence[Eigenspace]) -> Expr:
        known = zip(self._function.variables, spaces, strict=True)
        return function.xreplace({x: space.value.expr for x, space in known if isinstance(space.value, Element)})

    def _node(self, function: Expr, spaces: Sequence[Eigenspace], links: list[Operator]) -> Element:
        """The eigenspaces that are known become a part of the operators between the others."""
        unknown = {k: space.value for k, space in enumerate(spaces) if isinstance(space.value, Operator)}
        starts, n = list(unknown), len(links)
        edges = [
            reduce(matmul, (links + links)[start:end]) @ spaces[end % n].projector
            for start, end in zip(starts, [*starts[1:], starts[0] + n], strict=True)
        ]
        old = [self._function.variables[k] for k in unknown]
        new = {x: eigenvalue(k, bool(x.is_positive)) for k, x in enumerate(old)}
        renamed = Lambda(tuple(new.values()), self._at(function, spaces).xreplace(new))
        return self._field(SpectralSum(renamed, [m.packed() for m in unknown.values()], [a.packed() for a in edges]))

    def operator(self, edges: Sequence[Operator]) -> Operator | None:
        """Σ f P_1 A_1 ... P_n, which must be Hermitian, from its traces with a basis; None if it is infinite."""
        field, size = self._field, self._spectra[0][0].projector.size
        entries: dict[Index, Complex] = {}
        for i, j in combinations_with_replacement(range(size), 2):
            unit = Operator(field, size, {(j, i): Complex.of(field.one)})
            real = self([*edges, unit])
            imag = self([*edges, unit.times_i() * -1]) if i != j else Total(field.zero, field.zero)
            if real.unbounded or imag.unbounded:
                return None
            entries[i, j], entries[j, i] = Complex(real.value, imag.value), Complex(real.value, -imag.value)
        return Operator(field, size, entries)
