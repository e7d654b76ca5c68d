"""Independent variables: information adds up."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import sympy
from sympy import Expr, Symbol

from symgeom.algebra.domains import Region
from symgeom.algebra.field import Field
from symgeom.algebra.memory import remembered
from symgeom.algebra.tensors import Tensor
from symgeom.errors import InputError
from symgeom.expectation.law import Law
from symgeom.formula import Derived, Formula
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.models import fisher
from symgeom.models.model import ENTROPY, Model
from symgeom.models.scalar import Scalar, weighted_product, weighted_sum

_MOST_VARIABLES = 200


class Product(Model):
    """Independent models, each some number of times. A parameter or constant of one name is one symbol."""

    # The shortcuts of a single density would need the joint one.
    _connection = StatisticalManifold._connection
    _flat_potential = StatisticalManifold._flat_potential

    def __init__(self, factors: Sequence[tuple[Model, Expr]], counts: Region, name: str) -> None:
        named: dict[str, Symbol] = {}
        region, self._factors = Region(), []
        for model, count in factors:
            same = {s: named.setdefault(s.name, s) for s in model.region.domains}
            if any(old is not new for old, new in same.items()):
                model = Model._of(model._law.renamed(same, model.region.renamed(same)), model.name)
            region = region.intersected(model.region)
            self._factors.append((model, count))
        coordinates = tuple(dict.fromkeys(s for model, _ in self._factors for s in model.coordinates))
        if mixed := [s for model, _ in self._factors for s in model.constants if s in coordinates]:
            raise InputError(f"{mixed[0]} is a parameter of one factor and a constant of another")
        self._counts, region = counts, region.intersected(counts)
        self._place(coordinates, tuple(s for s in region.domains if s not in coordinates), Field(region), name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Product, (self._factors, self._counts, self.name)

    def _hints(self) -> list[Expr]:
        return [hint for model, _ in self._factors for hint in model._hints()]

    def _declared(self) -> tuple[Symbol, ...]:
        return tuple(symbol for model, _ in self._factors for symbol in model._declared()) + self.constants

    @cached_property
    def _law(self) -> Law:  # type: ignore[override]
        """Variables keep their names if those differ, and are otherwise numbered."""
        if not all(count.is_Integer and count <= _MOST_VARIABLES for _, count in self._factors):
            raise InputError(
                f"this needs the joint density, so the number of copies must be given, up to {_MOST_VARIABLES}"
            )
        laws = [model._law for model, count in self._factors for _ in range(count)]
        if any(law.masses for law in laws):
            raise InputError("this needs the joint density, which a factor with point masses does not have")
        names = [symbol.name for symbol in (*(x for law in laws for x in law.variables), *self.region.domains)]
        if len(set(names)) < len(names):
            numbered = ({x: Symbol(f"{x.name}_{n}") for x in law.variables} for n, law in enumerate(laws, 1))
            laws = [law.renamed(new, self.region) for law, new in zip(laws, numbered, strict=True)]
        variables = tuple(x for law in laws for x in law.variables)
        if clashes := {x.name for x in variables} & {symbol.name for symbol in self.region.domains}:
            raise InputError(f"{min(clashes)} would be both a variable and a parameter")
        support = Region(
            dict(pair for law in laws for pair in law.support),
            tuple(law.cut for law in laws if law.cut is not sympy.true),
        )
        density = sympy.Mul(*(law.density for law in laws))
        return Law(density, variables, self.coordinates, support.joined(self.region))

    def _added(self, derive: Callable[[Model], Derived], rank: int) -> Derived:
        parts = [(derive(model), model.coordinates, count) for model, count in self._factors if model.coordinates]
        return fisher.added(parts, self.coordinates, self._field, rank)

    @remembered
    def _metric(self) -> Derived:
        return self._added(lambda model: model._metric(), 2)

    @remembered
    def _skewness(self) -> Derived:
        return self._added(lambda model: model._skewness(), 3)

    def entropy(self) -> Formula:
        parts = [(model.entropy(), count) for model, count in self._factors]
        total = weighted_sum((Scalar(h.expr, h.conditions, h.derivation), count) for h, count in parts)
        return self._formula(ENTROPY, Derived(Tensor.of(self._field, total.value), total.conditions, total.derivation))

    @remembered
    def _relative_entropy(self, other: Any, reverse: bool) -> Scalar:
        if other is not None:
            return super()._relative_entropy(other, reverse)
        return weighted_sum((model._relative_entropy(None, reverse), count) for model, count in self._factors)

    @remembered
    def _affinity(self, other: Any, order: Expr) -> Scalar:
        if other is not None:
            return super()._affinity(other, order)
        return weighted_product([(model._affinity(None, order), count) for model, count in self._factors])
