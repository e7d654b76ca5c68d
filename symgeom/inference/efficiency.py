"""What the maximum likelihood estimator loses at second order.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from sympy import S

from symgeom.algebra.fractions import Element
from symgeom.algebra.matrices import sandwich
from symgeom.algebra.quantity import Index, Notation
from symgeom.algebra.tensors import Tensor, contract, symmetric
from symgeom.formula import Derived, Formula
from symgeom.inference.curvature import curvature_directions, normals, read_order, squared_curvature
from symgeom.inference.jets import multi_factorial, multi_indices
from symgeom.inference.reading import with_density
from symgeom.inference.results import joined, off_the_edges
from symgeom.inference.statistics import averaged
from symgeom.models.model import Model
from symgeom.progress import tracked

SECOND_ORDER = Notation("second_order_mse", "Second-order error of the corrected estimator", "K", "^^", symmetric(0, 1))
LOSS = Notation("information_loss", "Information loss", r"\Delta g", "__", symmetric(0, 1))
TERMS = tuple(
    Notation(name, title, symbol, "^^", symmetric(0, 1))
    for name, title, symbol in (
        ("parametrisation_term", "Squared mixture connection", r"(\Gamma_M^{2})"),
        ("model_term", "Squared exponential curvature of the model", "(H_M^{2})"),
        ("estimator_term", "Squared mixture curvature of the estimator", "(H_A^{2})"),
    )
)
_ANCILLARY = Notation("ancillary_statistic", "Expected less observed information", r"\hat{r}", "__", symmetric(0, 1))
_CONDITIONAL = Notation("conditional_covariance", "Conditional covariance, times N", "V", "^^", symmetric(0, 1))


class Terms(NamedTuple):
    """K = parametrisation + 2 model + estimator (4.45)."""

    parametrisation: Formula  # (4.46)
    model: Formula  # (4.47)
    estimator: Formula  # (4.48)


def squared_form(form: Tensor, spread: Tensor) -> Tensor:
    """form^a_ij form^b_kl spread^ik spread^jl: half the covariance of two quadratic forms in a normal vector."""
    half = contract("aij,jk->aik", form, spread)
    return contract("aik,bki->ab", half, half).having(symmetric(0, 1))


def common_terms(model: Model) -> tuple[Derived, Derived]:
    """The two terms of (4.45) that no choice of estimator changes."""
    bending, inverse = squared_curvature(model), model._inverse()
    turning = model._depending(squared_form(model._christoffel(S.NegativeOne), inverse), S.NegativeOne)
    return turning, joined(sandwich(inverse, bending.tensor), bending)


@tracked
def second_order_mse(model: Model) -> Formula:
    """K of (4.45): the bias-corrected MLE has the mean square error g^ab/N + K^ab/(2N²), up to N⁻³.

    >>> from symgeom.families import Normal
    >>> second_order_mse(Normal())[1, 1]
    5*sigma**2/4
    """
    turning, bending = common_terms(model)
    error = joined(turning.tensor + bending.tensor * 2, turning, bending)
    return off_the_edges(model, model._formula(SECOND_ORDER, error))


@tracked
def information_loss(model: Model, order: int = 1) -> Formula:
    """The Fisher information that N observations have and their MLE has not, as N grows (4.52).

    With the curvature statistics below this order p kept as well, N^(p - 1) times what is still lost (4.59).
    """
    found, field = normals(with_density(model), S.One, read_order(order)), model._field
    inverse, tails = model._inverse(), multi_indices(model.dimension, order, order)

    @cache
    def moment(index: Index) -> Element:
        """Of the estimate's error, which is normal."""
        rest = index[1:]
        pairings = ((inverse[index[0], j], moment(rest[:n] + rest[n + 1 :])) for n, j in enumerate(rest))
        return field.dot(pairings) if index else field.one

    def component(pair: Index) -> Element:
        """The score's unknown part is Σ r_aI error^I/I!."""
        a, b = pair
        return field.dot(
            (moment(tuple(sorted(i + j))) / (multi_factorial(i) * multi_factorial(j)), inner)
            for i in tails
            for j in tails
            if (inner := found.inner(tuple(sorted((a, *i))), tuple(sorted((b, *j)))))
        )

    return off_the_edges(model, model._formula(LOSS, joined(model._symmetric(2, component), found.source)))


@tracked
def ancillary_statistic(model: Model, order: int = 1) -> Formula:
    """r̂ of (4.57); of order p, (4.58) with p + 1 indices. Put in the maximum likelihood estimate for the parameters."""
    r = curvature_directions(model, 1, order)
    higher = replace(_ANCILLARY, title="Curvature statistic", indices="_" * (order + 1), symmetries=r.tensor.symmetries)
    return averaged(model, _ANCILLARY if order == 1 else higher, r)


@tracked
def conditional_covariance(model: Model) -> Formula:
    """N times the covariance of the MLE given r̂: g^ab + r̂^ab (4.60). Put in the estimate for the parameters."""
    r = curvature_directions(model)
    inverse = model._inverse().map(r.tensor.field, r.tensor.field)
    return averaged(model, _CONDITIONAL, joined(inverse + sandwich(inverse, r.tensor), r))
