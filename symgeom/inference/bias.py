"""The bias of the maximum likelihood estimator, and two ways to remove it.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from sympy import S, Symbol

from symgeom.algebra.new_symbols import accented
from symgeom.algebra.quantity import Notation
from symgeom.algebra.tensors import Tensor, contract
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.inference.reading import manifold, with_density
from symgeom.inference.results import joined, off_the_edges, with_size
from symgeom.models.model import Model
from symgeom.progress import tracked

_MLE_BIAS = Notation("mle_bias", "Bias of the MLE, times the sample size", "b", "^")
_CORRECTED = Notation("bias_corrected", "Bias-corrected estimator", "", "^")
_ADJUSTMENT = Notation("firth_adjustment", "Firth's adjustment of the score", "A", "_")
_ADJUSTED = Notation("firth_score", "Firth's adjusted score", r"\tilde{\ell}", "_")


def _adjustment(model: StatisticalManifold) -> Derived:
    """g^cd Γ^(m)_{cd,a}/2."""
    if not manifold(model)._has_likelihood or model._contorsion():
        raise InputError("this is no family of distributions, and so has no likelihood")
    trace = contract("cd,cda->a", model._inverse(), model._connection(S.NegativeOne))
    return model._depending(trace * S.Half, S.NegativeOne)


def _first_order_bias(model: StatisticalManifold) -> Derived:
    adjustment = _adjustment(model)
    return joined(contract("ab,b->a", model._inverse(), adjustment.tensor) * -1, adjustment)


@tracked
def mle_bias(model: StatisticalManifold) -> Formula:
    """N times the bias, as N grows: -g^cd Γ^(m)a_cd/2, which is -C/2 of (4.42).

    >>> from symgeom.families import Normal
    >>> mle_bias(Normal()).expr
    [0, -3*sigma/4]
    """
    bias, labels = _first_order_bias(model), model.coordinates
    determinant = model._elimination().determinant
    return off_the_edges(model, bias.formula(_MLE_BIAS, labels + model.constants, labels, determinant=determinant))


def corrected(model: StatisticalManifold, parameters: tuple[Symbol, ...], bias: Derived) -> Formula:
    size, field = with_size(model, model.region)
    found = joined(Tensor.of(field, parameters) - bias.tensor.map(field, field) * (1 / size), bias)
    arguments = (*model.coordinates, *model.constants, size)
    return off_the_edges(model, found.formula(_CORRECTED, arguments, accented(parameters, "tilde")))


@tracked
def bias_corrected(model: StatisticalManifold) -> Formula:
    """u - b(u)/N (4.43): put in the maximum likelihood estimate for the parameters. N is the last argument."""
    return corrected(model, manifold(model).coordinates, _first_order_bias(model))


@tracked
def firth_adjustment(model: StatisticalManifold) -> Formula:
    """-g_ab b^b. Added to the score of the whole sample, it gives equations whose root has no bias of order 1/N."""
    return manifold(model)._formula(_ADJUSTMENT, _adjustment(model))


@tracked
def firth_score(model: Model) -> Formula:
    """One observation's share of those equations: its score, plus the adjustment over N.

    The last arguments are the variables and N.
    """
    law, adjustment = with_density(model)._law, _adjustment(model)
    size, field = with_size(model, law.region)
    score = Tensor.of(field, law.scores) + adjustment.tensor.map(field, field) * (1 / size)
    arguments = (*model.coordinates, *model.constants, *law.variables, size)
    return joined(score, adjustment).formula(_ADJUSTED, arguments, model.coordinates)
