"""The derivatives of the log-likelihood, and their covariances: the local exponential family of (4.81)."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, combinations_with_replacement
from math import factorial, prod

from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.forms import compact
from symgeom.algebra.fractions import Element
from symgeom.algebra.kinks import STAIRS
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Index
from symgeom.algebra.tensors import Tensor, symmetric
from symgeom.errors import NotRegularError
from symgeom.expectation.jumps import moving_jump
from symgeom.expectation.pieces import switches
from symgeom.formula import Derived
from symgeom.inference.moments import covariance
from symgeom.inference.results import joined
from symgeom.models.model import Model
from symgeom.models.products import Product


def multi_indices(size: int, lowest: int, highest: int) -> list[Index]:
    """The sorted ones of these lengths, shortest first."""
    return [i for n in range(lowest, highest + 1) for i in combinations_with_replacement(range(size), n)]


def multi_factorial(index: Index) -> int:
    """What divides its term of a Taylor series."""
    return prod(map(factorial, Counter(index).values()))


def has_moving_break(expr: Expr, variables: Sequence[Symbol], parameters: Sequence[Symbol]) -> bool:
    steps = (step for step in expr.atoms(*STAIRS) if step.has_free(*variables))
    return any(switch.has_free(*parameters) for switch in chain(steps, *(switches(expr, x) for x in variables)))


@remembered
def jet_covariance(model: Model, order: int) -> Derived:
    """Of the derivatives of log p up to this order, in the order of `multi_indices`."""
    indices = multi_indices(model.dimension, 1, order)
    if isinstance(model, Product):
        return _added(model, indices, order)
    size, g, gamma = model.dimension, model._metric(), model._depending(model._connection(S.One), S.One)
    jets = [model._law.log_derivative(index) for index in indices]
    patient = model.metric().is_closed_form  # SymPy will not find these if it could not find the metric
    higher = covariance(model, jets[size:], patient=patient)
    _check_smooth(model, order, higher.conditions & g.conditions)
    beyond = len(multi_indices(size, 1, 2))
    mixed = covariance(model, jets[:size], jets[beyond:], patient=patient) if order > 2 else gamma

    def component(pair: Index) -> Element:
        i, j = pair
        if i >= size:
            return higher.tensor[i - size, j - size]
        if j < size:
            return g.tensor[pair]
        return gamma.tensor[*indices[j], i] if j < beyond else mixed.tensor[i, j - beyond]

    return joined(Tensor(model._field, (len(indices),) * 2, component, symmetric(0, 1)), gamma, higher, mixed)


def _check_smooth(model: Model, order: int, conditions: Boolean) -> None:
    """A jump of one derivative puts a delta function into the next, which `derivative` leaves out."""
    law, g = model._law, model._metric()
    if not has_moving_break(law.density, law.variables, law.parameters):
        return
    if order > 2:
        raise NotRegularError("a higher order needs a smooth density, and a kink of this one moves with the parameters")
    claims = [(model._law.log_derivative(i), -compact(g.tensor[i])) for i in multi_indices(model.dimension, 2, 2)]
    # With one variable the delta function shows in E[∂∂ℓ] = -g; with more, its weight may have the mean 0.
    jumps = (moving_jump(score, law.variables, law.parameters, law.region) for score in law.scores)
    hidden = len(law.variables) > 1 and any(jump is not None for jump in jumps)
    if hidden or law.verify(claims, conditions).status != "confirmed":
        raise NotRegularError("the curvature is not finite: a kink of the density moves with the parameters")


def _added(model: Product, indices: list[Index], order: int) -> Derived:
    field, parts = model._field, []
    for factor, count in model._factors:
        if factor.coordinates:
            own = multi_indices(factor.dimension, 1, order)
            places = {
                tuple(sorted(model.coordinates.index(factor.coordinates[i]) for i in index)): n
                for n, index in enumerate(own)
            }
            parts.append((jet_covariance(factor, order), places, count))

    def component(pair: Index) -> Element:
        first, second = (indices[n] for n in pair)
        return field.sum(
            field(part.tensor[places[first], places[second]]) * count
            for part, places, count in parts
            if first in places and second in places
        )

    return joined(Tensor(field, (len(indices),) * 2, component, symmetric(0, 1)), *(part for part, _, _ in parts))
