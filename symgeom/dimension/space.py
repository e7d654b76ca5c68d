"""Vectors, matrices and scalars of one symbolic size, with their domain; and the way into the exact algebra."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count, islice
from typing import TypeAlias

import sympy
from sympy import Basic, Determinant, Dummy, Expr, Indexed, IndexedBase, MatrixSymbol, S, Sum, Symbol, Trace
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import POSITIVE, REALS, Domain, Integers, Interval, Region
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.fractions import Element
from symgeom.algebra.memory import remembered
from symgeom.algebra.trees import subtrees
from symgeom.codegen.names import unused

Argument: TypeAlias = Expr  # a Symbol, an IndexedBase, or a MatrixSymbol: a column or a symmetric matrix
SIGNED = {1: POSITIVE, -1: Interval(-sympy.oo, S.Zero), 0: REALS, None: REALS}
_NODES = (Indexed, Sum, Trace, Determinant)
_FREE, _BOUND = 3, 4  # indices of each kind


@dataclass(frozen=True, eq=False)
class Space:
    """The domain of a vector is that of each entry, and a condition in the first free index holds for each value."""

    size: Symbol
    domains: Mapping[Argument, Domain]
    where: tuple[Boolean, ...] = ()
    definite: tuple[Expr, ...] = ()  # matrices that are positive definite
    abbreviations: Mapping[Symbol, Expr] = field(default_factory=dict)  # for LaTeX
    first: Expr = S.One  # the least value of an index
    least: int = 1  # size
    letters: tuple[Symbol, ...] = ()  # the free indices, then the bound ones; chosen if they are not given

    def __post_init__(self) -> None:
        if not self.letters:
            names = (name for name in chain("ijklmrstuvw", (f"i{n}" for n in count())) if name not in self.names)
            object.__setattr__(self, "letters", tuple(Symbol(name) for name in islice(names, _FREE + _BOUND)))

    @property
    def names(self) -> set[str]:
        return {symbol.name for symbol in (self.size, *self.domains, *self.letters)}

    @property
    def free(self) -> tuple[Symbol, ...]:
        return self.letters[:_FREE]

    @property
    def bound(self) -> tuple[Symbol, ...]:
        """From the innermost sum outwards."""
        return self.letters[_FREE:]

    @property
    def ends(self) -> tuple[Expr, Expr]:
        return self.first, self.first + self.size - 1

    def entry(self, argument: Argument) -> Expr:
        return argument[self.free[0]] if isinstance(argument, IndexedBase) else argument

    def shape(self, argument: Argument) -> tuple[Symbol, ...]:
        if argument.is_Matrix:
            return tuple(length for length in argument.shape if length != 1)
        return (self.size,) * isinstance(argument, IndexedBase)

    def like(self, argument: Argument, name: str) -> Argument:
        """A new argument of the same kind."""
        name = unused(name, self.names)
        if argument.is_Matrix:
            return MatrixSymbol(name, *argument.shape)
        return IndexedBase(name) if isinstance(argument, IndexedBase) else Symbol(name)

    def extended(self, arguments: Iterable[Argument]) -> "Space":
        return replace(self, domains={**self.domains, **{x: self.domains.get(x, REALS) for x in arguments}})

    def copied(self, *copies: Mapping[Argument, Argument]) -> "Space":
        """With each of these renamings in the place of the arguments that they rename."""
        domains = {new: self.domains[old] for names in copies for old, new in names.items()}
        return replace(
            self,
            domains=domains | {x: domain for x, domain in self.domains.items() if x not in copies[0]},
            where=tuple(dict.fromkeys(c.xreplace(names) for names in copies for c in self.where)),
            definite=tuple(dict.fromkeys(matrix.xreplace(names) for names in copies for matrix in self.definite)),
            abbreviations={
                Symbol(f"{name}_{point}"): value.xreplace(names)
                for point, names in zip("pq", copies, strict=True)
                for name, value in self.abbreviations.items()
            },
        )

    def conditions(self) -> list[Boolean]:
        """All but definiteness, symmetry, and that a symbol is an integer."""
        return [*(bound for x, domain in self.domains.items() for bound in domain.bounds(self.entry(x))), *self.where]

    @cached_property
    def scalars(self) -> dict[Symbol, Domain]:
        own = {x: domain for x, domain in self.domains.items() if isinstance(x, Symbol)}
        return own | {self.size: Integers(S(self.least))} | dict.fromkeys(self.letters, Integers(self.first))

    @remembered
    def domain_of(self, node: Expr) -> Domain:
        if isinstance(node, Indexed):
            return self.domains.get(node.base, REALS)
        if isinstance(node, Sum):
            return SIGNED[Frozen(replace(self, where=()), node.function).sign()]
        return POSITIVE if isinstance(node, Determinant) and node.arg in self.definite else REALS

    def tidy(self, expr: Expr) -> Expr:
        """A scalar in the normal form of the exact algebra."""
        if expr.is_Number:
            return expr
        frozen = Frozen(self, expr)
        return frozen.thawed(frozen.element.expr)

    def compact(self, expr: Expr) -> Expr:
        frozen = Frozen(self, expr)
        return frozen.thawed(compact(frozen.element))


class Frozen:
    """A scalar as an element of a field, in which each entry, sum, trace and determinant is a symbol."""

    def __init__(self, space: Space, expr: Expr) -> None:
        i = space.free[0]
        indices = sympy.ordered({node.indices[0] for node in nodes(expr) if isinstance(node, Indexed)} | {i})
        inequalities = [c for c in space.where if not isinstance(c, sympy.Eq)]
        where = list(dict.fromkeys(c.xreplace({i: index}) for index in indices for c in inequalities))
        self.symbols = {node: Dummy() for node in sympy.ordered(set(nodes(sympy.Tuple(expr, *where))))}
        self._nodes = {symbol: node for node, symbol in self.symbols.items()}
        domains = space.scalars | {symbol: space.domain_of(node) for node, symbol in self.symbols.items()}
        self.field = Field(Region(domains, tuple(condition.xreplace(self.symbols) for condition in where)))
        self.element = self.field(expr.xreplace(self.symbols))

    def sign(self) -> int | None:
        return self.element.sign

    def holding(self, index: Symbol) -> list[Symbol]:
        """The symbols that vary with an index."""
        return [index, *(symbol for node, symbol in self.symbols.items() if index in node.free_symbols)]

    def thawed(self, value: Expr | Element) -> Expr:
        return (value.expr if isinstance(value, Element) else value).xreplace(self._nodes)


def nodes(expr: Basic) -> Iterator[Expr]:
    """The outermost entries, sums, traces and determinants."""
    return (node for node in subtrees([expr], closed=_NODES) if isinstance(node, _NODES))


def partials(expr: Expr) -> tuple[Expr, dict[Dummy, Expr]]:
    """A scalar with a symbol for each of its nodes, and the node of each symbol."""
    symbols = {node: Dummy() for node in nodes(expr)}
    return expr.xreplace(symbols), {symbol: node for node, symbol in symbols.items()}
