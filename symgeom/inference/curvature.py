"""How a model bends inside the exponential family around it.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from numbers import Integral
from typing import Any

import sympy
from sympy import Expr, S

from symgeom.algebra.fractions import Element
from symgeom.algebra.linear import Rows, row_reduce
from symgeom.algebra.memory import remembered
from symgeom.algebra.new_symbols import numbered
from symgeom.algebra.quantity import Index, Notation
from symgeom.algebra.tensors import Tensor, contract, symmetric
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.inference.jets import jet_covariance, multi_factorial, multi_indices
from symgeom.inference.moments import covariance, expectations
from symgeom.inference.reading import with_density
from symgeom.inference.results import inverse_metric, joined
from symgeom.inference.statistics import statistics_around
from symgeom.models.model import Model
from symgeom.models.products import Product
from symgeom.progress import tracked

_EFRON = Notation("efron_curvature_squared", "Squared statistical curvature", r"\gamma_{\mathrm{Efron}}^{2}")
_SQUARED = Notation("embedding_curvature_squared", "Squared embedding curvature", "(H^{2})", "__", symmetric(0, 1))

_HIGHEST_ORDER = 6


@dataclass(frozen=True)
class Normals:
    """The random variables H_I, for the multi-indices I of one length; each is orthogonal to those of lower order."""

    inner: Callable[[Index, Index], Element]
    direction: Callable[[Index], Derived]
    source: Derived


@remembered
def normals(model: Model, alpha: Expr, order: int) -> Normals:
    if _is_full(model) and (alpha == 1 or len(statistics_around(model)) == model.dimension):
        zero = Derived(Tensor.of(model._field, S.Zero))
        return Normals(lambda *_: model._field.zero, lambda _: zero, inverse_metric(model))
    indices = multi_indices(model.dimension, 1, order + 1)
    count = len(multi_indices(model.dimension, 1, order))
    if alpha == 1:
        gram = jet_covariance(model, order + 1)
        return _orthogonalised(model, indices, count, gram, lambda n: model._law.log_derivative(indices[n]))
    return _orthogonalised(model, indices, count, *_within_envelope(model, alpha, indices))


def _is_full(model: Model) -> bool:
    return not isinstance(model, Product) and model._law.full_exponential is not None


def _regression(gram: Rows, count: int) -> tuple[list[int], Rows]:
    """Independent ones among the first `count` variables, and the weight of each in the projection of every column."""
    echelon = row_reduce(gram[:count], count)
    return echelon.pivots, echelon.rows[: len(echelon.pivots)]


def _orthogonalised(
    model: Model, indices: list[Index], count: int, gram: Derived, function: Callable[[int], Expr]
) -> Normals:
    """Each of the variables less its mean and its projection on the first `count`."""
    source = joined(gram.tensor, gram, inverse_metric(model))
    pivots, weights = _regression(gram.tensor.rows(), count)

    def residual(pair: Index) -> Element:
        i, j = pair
        return gram.tensor[pair] - model._field.dot(
            (gram.tensor[i, p], w[j]) for p, w in zip(pivots, weights, strict=True)
        )

    rest = Tensor(model._field, gram.tensor.shape, residual, symmetric(0, 1))

    def direction(index: Index) -> Derived:
        n, whole = indices.index(index), model._law.whole
        used = {n: whole.one} | {p: -whole(w[n]) for p, w in zip(pivots, weights, strict=True) if w[n]}
        higher = [function(m) for m in used if m >= model.dimension]
        levels = expectations(model, higher, patient=model.metric().is_closed_form)
        centres = [whole(level) for level in levels.tensor.entries()]
        value = whole.dot((weight, whole(function(m))) for m, weight in used.items())
        value -= whole.dot(zip((weight for m, weight in used.items() if m >= model.dimension), centres, strict=True))
        return joined(Tensor.of(whole, value), levels)

    return Normals(lambda i, j: rest[indices.index(i), indices.index(j)], direction, source)


def _within_envelope(model: Model, alpha: Expr, indices: list[Index]) -> tuple[Derived, Callable[[int], Expr]]:
    """The scores, and ℓ_ab + (1 - α)/2 ℓ_a ℓ_b projected on the statistics of the family around the model."""
    law, size = model._law, model.dimension
    jets = [model._law.log_derivative(index) for index in indices]
    turns = [
        jet + (1 - alpha) / 2 * jets[i[0]] * jets[i[1]] for jet, i in zip(jets[size:], indices[size:], strict=True)
    ]
    if law.exponential:
        basis = statistics_around(model)
        spread = covariance(model, basis)
    else:
        basis, spread = jets, jet_covariance(model, 2)
    mixed = covariance(model, basis, [*jets[:size], *turns], patient=model.metric().is_closed_form)
    rows = [own + more for own, more in zip(spread.tensor.rows(), mixed.tensor.rows(), strict=True)]
    pivots, weights = _regression(rows, len(basis))

    def inner(pair: Index) -> Element:
        i, j = pair
        return model._field.dot((mixed.tensor[p, i], w[len(basis) + j]) for p, w in zip(pivots, weights, strict=True))

    def function(n: int) -> Expr:
        terms = (w[len(basis) + n].expr * basis[p] for p, w in zip(pivots, weights, strict=True))
        return jets[n] if n < size else sympy.Add(*terms)

    return joined(Tensor(model._field, (len(indices),) * 2, inner, symmetric(0, 1)), spread, mixed), function


def read_order(order: Any) -> int:
    if not isinstance(order, Integral) or not 1 <= int(order) <= _HIGHEST_ORDER:
        raise InputError(f"the order is a whole number from 1 to {_HIGHEST_ORDER}, not {order}")
    return int(order)


def _normals(model: Model, alpha: Any, order: Any) -> Normals:
    value = with_density(model)._read_alpha(alpha)
    if read_order(order) > 1 and value != 1:
        raise InputError("curvatures of higher order belong to the exponential connection, α = 1")
    return normals(model, value, int(order))


def squared_curvature(model: Model, alpha: Any = 1, order: Any = 1) -> Derived:
    found, inverse, size = _normals(model, alpha, order), model._inverse(), model.dimension
    tails = list(product(range(size), repeat=int(order)))

    def component(pair: Index) -> Element:
        a, b = pair
        weights = (
            (c, d, model._field.product(inverse[cd] for cd in zip(c, d, strict=True))) for c in tails for d in tails
        )
        return model._field.dot(
            (weight, found.inner(tuple(sorted((a, *c))), tuple(sorted((b, *d))))) for c, d, weight in weights if weight
        )

    return joined(model._symmetric(2, component), found.source)


def curvature_directions(model: Model, alpha: Any = 1, order: Any = 1) -> Derived:
    found, whole = _normals(model, alpha, order), model._law.whole
    parts = {index: found.direction(index) for index in multi_indices(model.dimension, order + 1, order + 1)}
    shape, symmetries = (model.dimension,) * (order + 1), symmetric(*range(order + 1))
    tensor = Tensor(whole, shape, lambda index: whole(parts[index].tensor[()]), symmetries)
    return joined(tensor, found.source, *parts.values())


@tracked
def embedding_curvature(model: Model, alpha: Any = 1, order: int = 1) -> Formula:
    """The normal part of ∇_a ∂_b as a random variable, (4.55); of order p, with p + 1 indices, (4.56).

    The space around a table is that of all laws on its cells, around a curved exponential family its full family, and
    around any other model the local family (4.81). The variables are the last arguments.
    """
    found = curvature_directions(model, alpha, order)
    kind = Notation("embedding_curvature", "Embedding curvature", "H", "_" * (order + 1), found.tensor.symmetries)
    arguments = model.coordinates + model.constants + model.variables
    return found.formula(kind, arguments, model.coordinates, alpha=model._read_alpha(alpha))


@tracked
def embedding_curvature_squared(model: Model, alpha: Any = 1, order: int = 1) -> Formula:
    """⟨H_ac, H_bd⟩ g^cd (4.53), with more indices contracted alike for a higher order."""
    return with_density(model)._formula(_SQUARED, squared_curvature(model, alpha, order))


@tracked
def efron_curvature_squared(model: Model) -> Formula:
    """γ² of (4.77); with several parameters, the trace of (4.53).

    >>> efron_curvature_squared(Model("1/(pi (1 + (x - m)^2))", ["x"], ["m"])).expr
    5/2
    """
    squared = squared_curvature(model)
    return model._formula(_EFRON, joined(contract("ab,ab->", model._inverse(), squared.tensor), squared))


def _local_statistics(model: Model, order: Any) -> tuple[list[Index], list[int], Rows]:
    """The derivatives of log p; the independent ones; and the weight of each of those in every derivative."""
    law = with_density(model)._law
    model._metric()
    if model.region.where or law.cut is not sympy.true:
        raise InputError("the local family needs domains that are given without `where`")
    indices = multi_indices(model.dimension, 1, read_order(order))
    rows, pivots, _ = row_reduce(law.values([S.One, *map(law.log_derivative, indices)]), len(indices) + 1)
    return indices, [pivot - 1 for pivot in pivots[1:]], [row[1:] for row in rows[1 : len(pivots)]]


@tracked
def local_exponential_family(model: Model, order: int = 2) -> Model:
    """(4.81), with independent derivatives of log p up to this order as statistics, and the parameters as constants."""
    (indices, independent, _), law = _local_statistics(model, order), model._law
    statistics = [law.log_derivative(indices[n]) for n in independent]
    return Model.from_statistics(statistics, dict(law.support), law.log_density, dict(model.region.domains), model.name)


@tracked
def osculating_family(model: Model, order: int = 2) -> Model:
    """The curved family (4.82) in the local one, in the steps `delta_1, ...` from where it touches the model."""
    (indices, _, weights), local = _local_statistics(model, order), local_exponential_family(model, order)
    steps = numbered(("delta", "d"), model.dimension, list(local._law.region.domains))
    terms = [sympy.Mul(*(steps[i] for i in index)) / multi_factorial(index) for index in indices]
    theta = [sympy.Add(*(weight.expr * term for weight, term in zip(row, terms, strict=True))) for row in weights]
    return local._restricted(local._read_embedding(theta, steps, None, ()))
