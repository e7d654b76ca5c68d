"""Estimators that solve Σ f(x_t; u) = 0 (Amari and Nagaoka, Methods of Information Geometry, section 4.8.2)."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import sympy
from sympy import Expr, S, Symbol

from symgeom.algebra.calculus import derivative
from symgeom.algebra.centring import centred
from symgeom.algebra.domains import Region, described
from symgeom.algebra.memory import remembered
from symgeom.algebra.sampling import Point, sample
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor
from symgeom.algebra.zeros import Zeros, breaks
from symgeom.errors import DerivationError, NotRegularError
from symgeom.expectation.check import Verdict
from symgeom.expectation.law import Law
from symgeom.formula import Derived, Formula
from symgeom.geometry.decision import Decision
from symgeom.inference.equations import check_unknowns
from symgeom.inference.estimators import CONSISTENT, UNDETERMINED, Estimator, Linear, Quadratic
from symgeom.inference.jets import has_moving_break
from symgeom.inference.moments import covariance, expectations
from symgeom.inference.reading import random_variables, with_density
from symgeom.inference.results import joined
from symgeom.inference.solutions import solved
from symgeom.inference.statistics import Observed, sample_means
from symgeom.models.model import Model


class EstimatingFunction(Estimator):
    """The estimator that makes the sum of f over the sample 0 (4.87). Its `variance` is the sandwich formula.

    f has a formula in the variables for each parameter that `of` names, and is free of the other parameters.
    `constants` declares its own symbols, such as a tuning constant.

    >>> from symgeom.families import Normal
    >>> EstimatingFunction(Normal(), "sign(x - mu)", of="mu").variance().expr
    Matrix([[pi*sigma**2/2]])
    """

    def __init__(self, model: Model, function: Any, of: Any = None, constants: Symbols | None = None) -> None:
        if constants:
            law = with_density(model)._law
            scope = Scope({"declared": law.region.domains, "constants": constants}, law.region.where, given=[function])
            model = Model._of(replace(law, region=scope.region), model.name)
        super().__init__(model, of)
        self._function = random_variables(model._law, function)
        check_unknowns(self, self._function)

    def is_valid(self) -> Decision:
        """Whether f has mean 0 and a derivative whose mean is invertible, whatever the parameters (4.92), (4.93)."""
        decision = replace(self.is_consistent(), claim="this is an estimating function")
        return replace(decision, status="refuted") if decision.reason == UNDETERMINED else decision

    @cached_property
    def _is_smooth(self) -> bool:
        """A jump that no case shows, as of atan(1/(x - u)), spoils E[∂f + f ∂ℓ] = 0."""
        law = self.model._law
        if has_moving_break(sympy.Tuple(*self._function), law.variables, self.parameters):
            return False
        if law.moves or all(f.is_polynomial(*law.variables) for f in self._function):
            return True
        products = (f * law.scores[i] for f in self._function for i in self._chosen)
        claims = [(rate + other, S.Zero) for rate, other in zip(self._rates(self._function), products, strict=True)]
        verdict = law.verify(claims, self._residual().conditions)
        return verdict.status != "refuted" or verdict.found == math.inf

    def _rates(self, functions: list[Expr]) -> list[Expr]:
        return [derivative(f, u) for f in functions for u in self.parameters]

    def _mean(self, functions: list[Expr], rank: int) -> Derived:
        found, size = expectations(self.model, functions, patient=rank == 1 or self._is_closed), len(self.parameters)
        entries = dict(zip(product(range(size), repeat=rank), found.tensor.entries(), strict=True))
        return replace(found, tensor=Tensor(self.model._field, (size,) * rank, entries.__getitem__))

    @remembered
    def _residual(self) -> Derived:
        return self._mean(self._function, 1)

    @cached_property
    def _by_quadrature(self) -> Verdict:
        """For a mean with no closed form: one integral has no terms that could be seen to cancel."""
        law, conditions = self.model._law, self._residual().conditions
        verdict = law.verify([(f, S.Zero) for f in self._function], conditions)
        for point in _remote_points(law.assuming(conditions), self._function) if verdict.status != "refuted" else ():
            there = law.substituted(point, (), Region()).verify([(f.xreplace(point), S.Zero) for f in self._function])
            if there.status == "refuted":
                return there._replace(detail=f"{there.detail}, at {described(point, 6)}")
        return verdict

    def _vanishing(self) -> Decision:
        if self._is_closed:
            return super()._vanishing()
        status, detail, _ = self._by_quadrature
        if status == "refuted":
            return Decision(CONSISTENT, status, detail)
        return Decision(CONSISTENT, "undecided", f"the mean has no closed form; that it is 0 is {status}: {detail}")

    def _seems_to_vanish(self) -> bool:
        return super()._seems_to_vanish() if self._is_closed else self._by_quadrature.status == "confirmed"

    @remembered
    def _linear(self) -> Linear:
        model = self.model
        if self._is_smooth:
            in_u = self._mean(self._rates(self._function), 2)
        else:  # E[∂f] = -E[f ∂ℓ] also counts the delta function at a jump
            metric = model._metric()
            slopes = covariance(
                model, self._function, [model._law.scores[i] for i in self._chosen], patient=self._is_closed
            )
            in_u = joined(slopes.tensor * -1, slopes, metric)
        return Linear(self._function, in_u, Tensor.identity(model._field, len(self.parameters)))

    @remembered
    def _quadratic(self) -> Quadratic:
        if not self._is_smooth:
            raise NotRegularError("the second order needs a function that is smooth in the parameters")
        field, size, rates = self.model._field, len(self.parameters), self._rates(self._function)
        count = size + len(rates)
        in_zu = Tensor(field, (size, count, size), lambda ria: field(int(ria[1] == size * (1 + ria[0]) + ria[2])))
        in_zz = Tensor(field, (size, count, count), lambda _: field.zero)
        return Quadratic([*self._function, *rates], self._mean(self._rates(rates), 3), in_zu, in_zz)

    def _in_means(self) -> tuple[Tensor, Mapping[Symbol, Expr]]:
        equations, means = sample_means(self.model, list(map(self.model._law.whole, self._function)), self.model.region)
        return Tensor.of(equations[0].field, equations), means

    @remembered
    def formula(self) -> Formula:
        self._solver()
        model, (equations, means) = self.model, self._in_means()
        if sympy.Tuple(*means.values()).has_free(*model.coordinates):
            raise DerivationError("this estimator is no function of finitely many sample means")
        observed = Observed(model, means, equations.field.region)
        return solved(observed, [equation.expr for equation in equations.entries()], self.parameters)


def _remote_points(law: Law, functions: list[Expr]) -> Iterator[Point]:
    """Values of the parameters and constants that samples may miss: beside a kink, and where a far function varies."""
    parts, near = [*functions, law.density], list(sample(law.region, 2))
    yield from Zeros(law.field).beside(b for b in breaks(parts) if not b.has_free(*law.variables))
    for point in (point for point in centred(near, parts, law.region) if point not in near):
        yield {symbol: point[symbol] for symbol in law.field.region.domains}
