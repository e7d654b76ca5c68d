"""A finished tensor as plain data: all that LaTeX and code generation need to know."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from typing import Any

from sympy import Expr, Symbol, Tuple, nan, true
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import Region
from symgeom.algebra.fractions import Element

Index = tuple[int, ...]


@dataclass(frozen=True)
class Symmetry:
    """Exchanging two axes multiplies a component by `sign`."""

    first: int
    second: int
    sign: int = 1


@dataclass(frozen=True)
class Notation:
    """What a quantity is called and how its indices are written."""

    name: str  # of the method and the generated function: "christoffel"
    title: str  # "Christoffel symbols"
    symbol: str  # LaTeX, without indices: r"\Gamma"
    indices: str = ""  # a mark for each axis, "^" upper or "_" lower; a "," is printed as it stands: "__,_"
    symmetries: tuple[Symmetry, ...] = ()
    is_proportional: bool = False  # whether the value counts only up to a factor, as a prior does

    @property
    def rank(self) -> int:
        return len(self.indices.replace(",", ""))


@dataclass(frozen=True)
class Quantity:
    notation: Notation
    shape: tuple[int, ...]
    components: Mapping[Index, Expr]  # the non-zero ones, one for each orbit under the symmetries
    labels: tuple[Symbol, ...]  # the coordinate that each value of an index stands for
    arguments: tuple[Symbol, ...]
    region: Region  # the declared domain of the arguments
    conditions: Boolean = true  # where, within the region, the components hold
    otherwise: Expr = nan  # the value in the rest of the region: infinity for a divergence
    pair: tuple[tuple[Symbol, Symbol], ...] = ()  # of a divergence, which is 0 where these agree and never negative
    is_signed: bool = False  # whether such a divergence can be negative after all, as Renyi's is for a negative order
    alpha: Expr | None = None  # of an alpha-connection and what derives from it
    defaults: Mapping[Symbol, Expr] = field(default_factory=dict)  # of trailing arguments that may be left out
    means: Mapping[Symbol, Expr] = field(default_factory=dict)  # for an argument that is a sample mean, of what
    determinant: Element | None = field(default=None, compare=False)  # det g, of what comes from the inverse of g

    @classmethod
    def written(
        cls,
        notation: Notation,
        value: Expr | list[Expr],
        declared: Iterable[Symbol],
        region: Region,
        labels: tuple[Symbol, ...] = (),
        **details: Any,
    ) -> "Quantity":
        """A scalar or a vector as it stands, where a normal form would multiply it out."""
        shape, entries = ((len(value),), value) if isinstance(value, list) else ((), [value])
        components = {index: entry for index, entry in zip(orbits(shape, ()), entries, strict=True) if entry != 0}
        arguments = arguments_of(declared, Tuple(details.get("conditions", true), *entries).free_symbols)
        return cls(notation, shape, components, labels, arguments, region, **details)

    def at(self, values: Mapping[Symbol, Expr], put: Callable[[Expr], Expr] | None = None) -> "Quantity":
        """Of the other arguments alone. `put` gives a component at these values, where `xreplace` would not do."""
        components = {index: put(expr) if put else expr.xreplace(values) for index, expr in self.components.items()}
        return replace(
            self,
            components={index: expr for index, expr in components.items() if expr != 0},
            arguments=tuple(symbol for symbol in self.arguments if symbol not in values),
            region=self.region.at(values),
            conditions=self.conditions.xreplace(values),
            defaults={symbol: value for symbol, value in self.defaults.items() if symbol not in values},
        )

    def entries(self) -> Iterator[tuple[Index, int, Index]]:
        """Each non-zero position, with the sign and the key in `components` that give its value."""
        for index, (sign, key) in orbits(self.shape, self.notation.symmetries).items():
            if key in self.components:
                yield index, sign, key


def arguments_of(declared: Iterable[Symbol], free: set[Symbol]) -> tuple[Symbol, ...]:
    """Those that are declared, whether or not they occur; then the other free symbols, by name."""
    return tuple(dict.fromkeys((*declared, *sorted(free, key=str))))


@cache
def orbits(shape: tuple[int, ...], symmetries: tuple[Symmetry, ...]) -> Mapping[Index, tuple[int, Index]]:
    """For each index that symmetry does not force to zero, a sign and the least index of its orbit."""
    found: dict[Index, tuple[int, Index]] = {}
    for index in product(*map(range, shape)):
        if any(s.sign < 0 and index[s.first] == index[s.second] for s in symmetries):
            continue
        found[index] = (1, index)
        for s in symmetries:
            if index[s.first] > index[s.second]:
                swapped = list(index)
                swapped[s.first], swapped[s.second] = index[s.second], index[s.first]
                sign, key = found[tuple(swapped)]
                found[index] = (sign * s.sign, key)
                break
    return found
