"""Estimators that are functions of a few sample means.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sympy
from sympy import Expr, S, Symbol

from symgeom import families
from symgeom.algebra.calculus import derivative
from symgeom.algebra.field import Field
from symgeom.algebra.matrices import inverse, leading_minors
from symgeom.algebra.memory import remembered
from symgeom.algebra.new_symbols import numbered
from symgeom.algebra.tensors import Tensor, contract
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.inference.estimators import Estimator, Linear, Quadratic
from symgeom.inference.likelihood import mle
from symgeom.inference.moments import covariance
from symgeom.inference.reading import formulas
from symgeom.inference.solutions import estimate, is_least_at_the_truth, solved
from symgeom.inference.statistics import Observed, is_table, statistics_around
from symgeom.models.model import Model


class Equations(Estimator):
    """G(sample means, u) = 0."""

    def __init__(self, model: Model, given: Any, statistics: Mapping[Any, Any] | None, of: Any) -> None:
        super().__init__(model, of)
        self._observed = Observed.read(model, statistics, given)
        self._given = formulas(self._observed.region, given)
        check_unknowns(self, self._equations())

    def _equations(self) -> list[Expr]:
        objective = self._objective()
        return self._given if objective is None else [derivative(objective, u) for u in self.parameters]

    @remembered
    def _sides(self) -> Tensor:
        return self._in_means()[0]

    def _in_means(self) -> tuple[Tensor, Mapping[Symbol, Expr]]:
        return Tensor.of(Field(self._observed.region), self._equations()), self._observed.means

    def _derivative(self, *axes: str) -> Derived:
        tensor, observed = self._sides(), self._observed
        for axis in axes:
            tensor = tensor.gradient(self.parameters if axis == "u" else list(observed.means))
        return replace(observed.limits, tensor=observed.at_limit(tensor))

    @remembered
    def _residual(self) -> Derived:
        return self._derivative()

    @remembered
    def _linear(self) -> Linear:
        return Linear(list(self._observed.means.values()), self._derivative("u"), self._derivative("z").tensor)

    @remembered
    def _quadratic(self) -> Quadratic:
        in_zu, in_zz = self._derivative("z", "u").tensor, self._derivative("z", "z").tensor
        return Quadratic(self._linear().functions, self._derivative("u", "u"), in_zu, in_zz)

    def _objective(self) -> Expr | None:
        return None

    @remembered
    def formula(self) -> Formula:
        self._solver()
        return solved(self._observed, self._equations(), self.parameters, self._objective())


def check_unknowns(estimator: Estimator, equations: list[Expr]) -> None:
    names = ", ".join(map(str, estimator.parameters))
    if len(equations) != len(estimator.parameters):
        raise InputError(f"give one formula for each of {names}, or name the parameters that are estimated in `of`")
    if others := sympy.Tuple(*equations).free_symbols & {*estimator.model.coordinates} - {*estimator.parameters}:
        raise InputError(f"an estimator of {names} may not depend on the unknown {min(map(str, others))}")


class Explicit(Equations):
    """u = f(sample means)."""

    def _equations(self) -> list[Expr]:
        if unknown := sympy.Tuple(*self._given).free_symbols & {*self.model.coordinates}:
            raise InputError(f"an estimator may not depend on the parameter {min(map(str, unknown))}")
        check_unknowns(self, self._given)
        return [f - u for f, u in zip(self._given, self.parameters, strict=True)]

    def formula(self) -> Formula:
        return estimate(self._observed, dict(zip(self.parameters, self._given, strict=True)))


class Minimum(Equations):
    """The u at which a function of it and the sample means is least."""

    def _objective(self) -> Expr:
        if len(self._given) != 1:
            raise InputError("the objective must be one formula")
        return self._given[0]

    @remembered
    def _linear(self) -> Linear:
        found = super()._linear()
        if any(minor.sign == -1 for minor in leading_minors(found.in_u.tensor)):
            raise InputError("the objective has no minimum at the true parameters; change its sign to maximise it")
        if self._seems_to_vanish() and not is_least_at_the_truth(self._observed, self.parameters, self._objective()):
            raise InputError("the objective is not least at the true parameters; for a local minimum, give equations")
        return found


class AlphaProjection(Equations):
    """The α-projection of the observed point. Its expansion needs only moments, not the divergence itself."""

    def __init__(self, model: Model, alpha: Any) -> None:
        Estimator.__init__(self, model, None)
        self._alpha, self._statistics = model._read_alpha(alpha), statistics_around(model)
        names = numbered(("eta", "xi"), len(self._statistics), model._declared())
        self._observed = Observed.read(model, dict(zip(names, self._statistics, strict=True)), ())

    @remembered
    def _sides(self) -> Tensor:
        """∂_a η·w - (1 + α)/4 ∂_a V(w, w), where V w is the observed point less η, and V its covariance."""
        observed, field, coordinates = self._observed, Field(self._observed.region), self.model.coordinates
        spread = covariance(self.model, self._statistics).tensor.map(field, field)
        eta = observed.limits.tensor.map(field, field)
        w = contract("ij,j->i", inverse(spread), Tensor.of(field, list(observed.means)) - eta)
        bent = contract("ja,j->a", contract("ija,i->ja", spread.gradient(coordinates), w), w)
        return contract("ia,i->a", eta.gradient(coordinates), w) - bent * ((1 + self._alpha) / 4)

    def _objective(self) -> Expr:
        family, observed = self.model.exponential_family(), self._observed
        if is_table(self.model):
            around, ends = families.Categorical(len(observed.means)), [*observed.means, *observed.graph.values()]
        else:
            dual = family.potential().primal_coordinates()
            there = dual.expr.xreplace(dict(zip(dual.arguments, observed.means, strict=False)))
            around, ends = family.natural_model(), [*there, *family.natural_parameters()]
        divergence = around.alpha_divergence(self._alpha)
        return divergence.expr.xreplace(dict(zip(divergence.arguments, ends, strict=False)))

    def formula(self) -> Formula:
        is_mle = self._alpha == S.NegativeOne or len(self._statistics) == self.model.dimension
        return mle(self.model) if is_mle else super().formula()
