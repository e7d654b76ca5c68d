"""The arguments and the conditions of a divergence between two families."""

from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Expr, S, Symbol, oo

from symgeom.algebra.conditions import all_of
from symgeom.algebra.domains import Region
from symgeom.algebra.field import Field
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.algebra.tensors import Tensor
from symgeom.formula import Derived, Formula
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.geometry.pairs import Pair
from symgeom.models.blocks import in_blocks
from symgeom.models.scalar import Scalar


@dataclass(frozen=True, eq=False)
class Frame:
    """The arguments of a formula of two points, p in one family and q in the same or another."""

    names: tuple[dict[Symbol, Symbol], dict[Symbol, Symbol]]
    masses: tuple[Expr, Expr]
    field: Field
    twins: tuple[tuple[Symbol, Symbol], ...]

    @classmethod
    def of(
        cls, first: StatisticalManifold, second: StatisticalManifold, masses: tuple[Expr, Expr] = (S.One, S.One)
    ) -> "Frame":
        constants = {symbol.name: symbol for symbol in (*second.constants, *first.constants)}
        one, two = (Pair(m.coordinates, list(constants.values()), m.region) for m in (first, second))
        merged = {symbol: constants[symbol.name] for symbol in second.constants}
        here, there = one.region.without(one.q.values()), two.region.without(two.p.values()).renamed(merged)
        points = {s: region.domains[s] for region, end in ((here, one.p), (there, two.q)) for s in end.values()}
        region = Region(points).joined(here).intersected(there)
        names = one.p, two.q | merged
        masses = masses[0].xreplace(names[0]), masses[1].xreplace(names[1])
        return cls(names, masses, Field(region), one.twins if first is second else ())

    def formula(self, notation: Notation, found: Scalar, *, vanishes: bool = True) -> Formula:
        """One that `vanishes` is 0 for equal points and otherwise positive."""
        declared = tuple(self.field.region.domains)
        conditions = all_of(self.field, [found.conditions])
        if conditions is sympy.false:
            return Formula(Quantity.written(notation, oo, declared, self.field.region), found.derivation)
        field = self.field if conditions is sympy.true else Field(self.field.region.assuming(conditions))
        details: dict[str, Any] = {"region": self.field.region, "otherwise": oo, "pair": self.twins if vanishes else ()}
        points = {new for names in self.names for old, new in names.items() if new != old}
        if (value := in_blocks(found.value, points, field)) is not None:
            return Formula(
                Quantity.written(notation, value, declared, conditions=conditions, **details), found.derivation
            )
        return Derived(Tensor.of(field, found.value), conditions, found.derivation).formula(
            notation, declared, **details
        )
