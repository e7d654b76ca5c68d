"""A conditional model with random inputs."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import sympy
from sympy import Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import closure
from symgeom.algebra.domains import REALS, Integers, Interval, Points, Region, extent
from symgeom.algebra.field import Field
from symgeom.errors import InputError, NotRegularError
from symgeom.expectation.jumps import moving_jump
from symgeom.expectation.law import Law
from symgeom.expectation.pieces import with_moduli
from symgeom.formula import Derived
from symgeom.models.model import Model
from symgeom.networks.averages import OverALaw, Predictors
from symgeom.networks.conditional import ConditionalModel
from symgeom.networks.system import System


class Joint(System):
    """q(x) p(y | x), from `ConditionalModel.with_inputs`. Its variables are the inputs and then the outputs."""

    def __init__(self, conditional: ConditionalModel, law: Model | None) -> None:
        inputs = conditional.inputs
        if law is None:
            x = Symbol("x")
            law = Model._of(Law(sympy.exp(-(x**2) / 2) / sympy.sqrt(2 * sympy.pi), (x,), (), Region({x: REALS})))
        if not isinstance(law, Model) or len(law.variables) not in (1, len(inputs)) or law._law.masses:
            raise InputError("the law of the inputs is a model of one of them or of all, without point masses")
        self._given, q = law, (law if len(law.variables) == len(inputs) else law.copies(len(inputs)))._law
        shared = {s: own for s in law.region.domains for own in conditional.constants if own.name == s.name}
        names = dict(zip((x for x in q.region.domains if x in q.variables), inputs, strict=True))
        self._q = q = q.renamed(names | shared, law.region.renamed(shared))
        for x, domain in q.support:
            if isinstance(conditional.region.domains[x], Integers) and isinstance(domain, Interval):
                raise InputError(f"the input {x} is an integer, and needs a discrete law")
        self._settle(conditional, law.region.renamed(shared))
        region = q.own_region.joined(conditional.support).joined(self.region)
        density = q.density * with_moduli(conditional.density, inputs)
        self._law = Law(density, q.variables + conditional.variables, self.coordinates, region)

    def __reduce__(self) -> tuple[Any, ...]:
        return Joint, (self.conditional, self._given)

    def _for(self, conditional: ConditionalModel) -> "Joint":
        return Joint(conditional, self._given)

    def _averager(self, field: Field, predictors: Predictors) -> OverALaw:
        return OverALaw(self._q.substituted({}, self._q.parameters, field.region), predictors)

    def _moment(self, rank: int, what: str) -> Derived:
        """A jump that moves across the inputs carries infinite information, which no score shows."""
        conditional = self.conditional
        for value in [conditional.density] if conditional._has_inputs_of_its_own() else conditional._values.values():
            if (step := moving_jump(value, self._q.variables, self.coordinates, self._law.region)) is not None:
                raise NotRegularError(f"no {what}: a jump at {step} may move with the parameters")
        return super()._moment(rank, what)

    def _cases(self, condition: Boolean, region: Region) -> Iterator[Boolean]:
        """At each outcome; or for an inequality that is linear in the inputs, at the corners of their box."""
        q = self._q
        field = Field(region.joined(q.own_region))
        if q.outcomes:
            yield from (condition.xreplace(point) for point in q.outcomes if q.weight.xreplace(point) != 0)
            return
        if not (decided := field.sign.decide(condition)).has_free(*q.variables):
            yield decided
            return
        support = [(x, domain) for x, domain in q.support if condition.has_free(x)]
        margin = field(condition.gts - condition.lts) if hasattr(condition, "gts") else None
        bounds = sympy.Tuple(q.cut, *(bound for _, domain in support for bound in domain.bounds(sympy.Dummy())))
        curved = margin is None or any(margin.diff(x).atoms_with(*q.variables) for x, _ in support)
        if margin is None or curved or bounds.has_free(*q.variables):
            raise InputError(f"cannot show that {condition} for all inputs; declare domains that imply it")
        corners = []
        for x, domain in support:
            ends = extent(domain)
            corners.append([(x, end) for end in ends if not end.is_infinite])
            yield from (margin.diff(x).expr * sympy.sign(end) > 0 for end in ends if end.is_infinite)
        for corner in product(*corners):
            there = condition.xreplace(dict(corner))
            reached = all(isinstance(domain, Integers | Points) for _, domain in support)
            yield there if reached or there.free_symbols else closure(condition).xreplace(dict(corner))
