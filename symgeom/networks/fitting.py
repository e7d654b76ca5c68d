"""Maximum likelihood given the inputs, for any number of observations."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from sympy import Expr

from symgeom.algebra.domains import Region
from symgeom.algebra.limits import value_at
from symgeom.errors import InputError, NotRegularError
from symgeom.expectation.law import Law
from symgeom.formula import Formula
from symgeom.inference.fitting.data import real_array
from symgeom.inference.fitting.estimate import Fit, fit
from symgeom.models.model import Model
from symgeom.networks.conditional import ConditionalModel
from symgeom.networks.design import at_rows, without_powers_of_zero
from symgeom.numerics.double import Array
from symgeom.progress import tracked


@tracked
@dataclass(frozen=True, eq=False, repr=False)
class ConditionalFit(Fit):
    inputs: Mapping[sympy.Symbol, Array]
    _climbed: Fit  # which knows the domain that these inputs leave

    def evaluate(self, formula: Formula) -> Array:
        """A formula of the parameters and constants at the estimates; of one that holds inputs, the mean."""
        values = {**dict(zip(self.model.parameters, self.estimates, strict=True)), **self.constants, **self.inputs}
        if not self.inputs.keys() & {*formula.arguments} or not values.keys() >= {*formula.arguments}:
            return super().evaluate(formula)
        found = formula.compile()(*(values[symbol] for symbol in formula.arguments)).mean(axis=0)
        if not np.isfinite(found).all():
            raise NotRegularError(f"{formula.quantity.notation.title}: not finite at the estimates, for some input")
        return found

    def _interior_bias(self) -> Array:
        """The metric and the m-connection add up over the inputs, and the bias does not."""
        mixture = self.size * self.evaluate(self.model.connection(-1))
        return -np.einsum("ab,cd,cdb->a", self.covariance, self.covariance, mixture) / 2

    def _is_inside(self, point: Array) -> bool:
        return self._climbed._is_inside(point)


def fit_given(model: ConditionalModel, inputs: Any, outputs: Any, start: Any, constants: Any) -> ConditionalFit:
    x, y = _columns(inputs, model.inputs, "inputs"), _columns(outputs, model.variables, "outputs")
    if len(x) != len(y):
        raise InputError(f"there are {len(x)} rows of inputs and {len(y)} of outputs")
    law, own = model._law, model.region.where
    tied = [c for c in own if c.has_free(*model.inputs) and c.has_free(*model.coordinates)]
    rows = [tuple(map(sympy.Rational, row)) for row in np.unique(x, axis=0)] if tied else []
    needs = (case for condition in tied for case in at_rows(condition, model.inputs, rows))
    where = [*(c for c in law.region.where if c not in tied), *(need for need in needs if need is not sympy.true)]
    if sympy.false in where:
        raise InputError(f"the model needs {sympy.And(*tied)}, which some of these inputs fail")
    region = Region({s: law.region.domains[s] for s in model.inputs}).extended(law.region.domains, where)
    # The law of the inputs is free of the parameters, so the climb does not miss it.
    likelihood = Model._of(Law(_with_zeros_apart(model, x), model.inputs + law.variables, law.parameters, region))
    found = fit(likelihood, np.hstack([x, y]), start, **constants)
    seen = dict(zip(model.inputs, x.T, strict=True))
    return ConditionalFit(model, found.estimates, found.log_likelihood, found.size, found.constants, seen, found)


def _with_zeros_apart(model: ConditionalModel, x: Array) -> Expr:
    """The density, with a case for each observed input of 0 at which the scores are only limits, as for x^h."""
    density, scores = model.density, sympy.Tuple(*model._law.scores)
    for symbol, column in zip(model.inputs, x.T, strict=True):
        zero = {symbol: sympy.S.Zero}
        if not column.all() and scores.xreplace(zero).has(sympy.nan, sympy.zoo):
            there = without_powers_of_zero(value_at(density, zero, model._law.region), model._field)
            density = sympy.Piecewise((there, sympy.Eq(symbol, 0)), (density, True))
    return density


def _columns(given: Any, symbols: tuple[sympy.Symbol, ...], what: str) -> Array:
    table = real_array(given, f"the {what}")
    if table.shape[1:] != (len(symbols),) and (table.ndim, len(symbols)) != (1, 1):
        raise InputError(f"the {what} need a column for each of {', '.join(map(str, symbols))}")
    if not np.isfinite(table).all():
        raise InputError(f"the {what} hold a value that is NaN or infinite")
    return table.reshape(len(table), len(symbols))
