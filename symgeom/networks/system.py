"""What a conditional model with random inputs and one with fixed inputs share."""

from collections.abc import Iterable, Mapping
from typing import Any

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.calculus import derivative
from symgeom.algebra.conditions import all_of
from symgeom.algebra.derivation import Derivation
from symgeom.algebra.domains import Region
from symgeom.algebra.emptiness import is_empty
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.kinks import KINKS
from symgeom.algebra.memory import remembered
from symgeom.algebra.nodes import Node
from symgeom.algebra.quantity import Index
from symgeom.algebra.tensors import Tensor, symmetric
from symgeom.errors import InputError, NotRegularError
from symgeom.formula import Derived
from symgeom.geometry.coordinates import Embedding
from symgeom.geometry.core import Core
from symgeom.models.model import Model
from symgeom.models.scalar import INFINITE, Scalar
from symgeom.networks.averages import OverALaw, OverRows, Predictors
from symgeom.networks.conditional import ConditionalModel


class System(Model):
    """Its metric, skewness and KL are those of one input, averaged or added up."""

    conditional: ConditionalModel

    def _settle(self, conditional: ConditionalModel, brought: Region) -> None:
        """`brought` has the symbols that come with the inputs. The domain is cut to where every input is allowed."""
        taken = {symbol.name for symbol in (*conditional.coordinates, *conditional.variables, *conditional.inputs)}
        if clashes := taken & {symbol.name for symbol in brought.domains}:
            raise InputError(f"{min(clashes)} is a symbol of both the model and its inputs; rename one")
        self.conditional, self._brought, inputs = conditional, brought, conditional.inputs
        region = conditional.region.without(inputs).intersected(brought)
        needs = sympy.And(*(c for c in conditional.region.conditions() if c.has_free(*inputs)))
        region = region.assuming(self._for_all(needs, region))
        if sympy.false in region.where or is_empty(region):
            raise InputError(f"the model needs {needs}, which some of these inputs fail whatever the parameters are")
        constants = tuple(symbol for symbol in region.domains if symbol not in conditional.coordinates)
        self._place(conditional.coordinates, constants, Field(region), conditional.name)

    def _declared(self) -> tuple[Symbol, ...]:
        return self.conditional._declared() + self.constants

    # What each kind supplies

    def _cases(self, condition: Boolean, region: Region) -> Iterable[Boolean]:
        """Conditions that are free of the inputs, and together say that this one holds at them all."""
        raise NotImplementedError

    def _averager(self, field: Field, predictors: Predictors) -> OverALaw | OverRows:
        raise NotImplementedError

    def _for(self, conditional: ConditionalModel) -> "System":
        """Another model with the same inputs."""
        raise NotImplementedError

    # What follows

    def _for_all(self, condition: Boolean, region: Region) -> Boolean:
        inputs, parts = self.conditional.inputs, sympy.ordered(sympy.And.make_args(condition))
        cases = (case for c in parts for case in (self._cases(c, region) if c.has_free(*inputs) else [c]))
        return sympy.And(*map(Field(region).sign.decide, cases))

    @remembered
    def _averaging(self, field: Field, parameters: tuple[Symbol, ...]) -> OverALaw | OverRows:
        inputs = self.conditional.inputs
        region = field.region.extended({x: self.conditional.region.domains[x] for x in inputs})
        return self._averager(field, Predictors(inputs, parameters, region))

    def _averaged(self, components: Mapping[Any, Expr], what: str) -> tuple[dict[Index, Element], Boolean, Derivation]:
        outcomes, derivation = self._averaging(self._field, self.coordinates)(list(components.values()))
        if (conditions := all_of(self._field, (o.conditions for o in outcomes))) is sympy.false:
            raise NotRegularError(f"no {what}: its mean over the inputs diverges")
        values = {index: self._field(o.value or 0) for index, o in zip(components, outcomes, strict=True)}
        return values, conditions, derivation

    def _moment(self, rank: int, what: str) -> Derived:
        components, pointwise, derivation = self.conditional._pulled_back(rank)
        values, conditions, more = self._averaged(components, what)
        if (conditions := all_of(self._field, [self._for_all(pointwise, self.region), conditions])) is sympy.false:
            raise NotRegularError(f"no {what}: it needs {pointwise}, which some of the inputs fail")
        return Derived(self._symmetric(rank, values.__getitem__), conditions, derivation + more)

    @remembered
    def _metric(self) -> Derived:
        return self._moment(2, "Fisher metric")

    @remembered
    def _skewness(self) -> Derived:
        return self._moment(3, "skewness")

    @remembered
    def _connection(self, alpha: Expr) -> Tensor:
        """An unevaluated mean is differentiated before it is taken, so that it can cancel against the skewness."""
        g, xi = self.conditional._pulled_back(2)[0], self.coordinates
        atoms = sympy.Tuple(*(atom for entry in self._metric().tensor.entries() for atom in entry.atoms))
        kinked = sympy.Tuple(*g.values()).has(*KINKS)
        if alpha != 0 or kinked or not any(isinstance(atom, Node) for atom in atoms):
            return Core._connection(self, alpha)  # `Model` would ask for the joint density

        def slope(i: int, j: int, k: int) -> Expr:
            return derivative(g[min(i, j), max(i, j)], xi[k]) / 2

        lowered = {(i, j, k): slope(j, k, i) + slope(i, k, j) - slope(i, j, k) for i, j in g for k in range(len(xi))}
        values = self._averaged(lowered, "connection")[0]
        return Tensor(self._field, (len(xi),) * 3, values.__getitem__, symmetric(0, 1))

    def _hints(self) -> list[Expr]:
        return list(self.coordinates)

    @remembered
    def _relative_entropy(self, other: Any, reverse: bool) -> Scalar:
        if other is not None:
            return super()._relative_entropy(other, reverse)
        frame = self._frame(None)
        found = self.conditional._divergence(frame.names[:: -1 if reverse else 1])
        parameters = tuple(symbol for twins in frame.twins for symbol in twins)
        (mean,), derivation = self._averaging(frame.field, parameters)([found.value])
        conditions = mean.conditions & self._for_all(found.conditions, frame.field.region)
        return INFINITE if mean.value is None else Scalar(mean.value.expr, conditions, found.derivation + derivation)

    def _restricted(self, embedding: Embedding) -> Model:
        own = self.conditional.region.at(embedding.values)
        region = embedding.region.joined(own)
        return self._for(self.conditional._substituted(embedding.values, embedding.coordinates, region))  # type: ignore[arg-type]

    def fixed(self, /, *names: str | Symbol, **values: Any) -> Model:
        """With the named parameters made constants, and with values put in for parameters or constants."""
        theirs = {symbol.name for symbol in (*self._brought.domains, *self.conditional.inputs)}
        if theirs & {str(name).rstrip("_") for name in (*names, *values)}:
            return super().fixed(*names, **values)
        return self._for(self.conditional.fixed(*names, **values))  # type: ignore[arg-type]
