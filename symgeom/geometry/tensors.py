"""Connections and curvature from a metric and a skewness tensor, as index formulas.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from collections.abc import Sequence

from sympy import S, Symbol

from symgeom.algebra.fractions import Element
from symgeom.algebra.quantity import Symmetry
from symgeom.algebra.tensors import Tensor, contract, symmetric


def levi_civita(metric: Tensor, coordinates: Sequence[Symbol]) -> Tensor:
    """Γ_{ij,k} = (∂_i g_jk + ∂_j g_ik - ∂_k g_ij)/2."""
    dg = metric.gradient(coordinates)
    return ((contract("jki->ijk", dg) + contract("ikj->ijk", dg) - dg) * S.Half).having(symmetric(0, 1))


def alpha_connection(mean: Tensor, skewness: Tensor, alpha: Element) -> Tensor:
    """Γ^(α) = Γ^(0) - αT/2."""
    return (mean - skewness * (alpha / 2)).having(mean.symmetries)


def raised(connection: Tensor, inverse_metric: Tensor) -> Tensor:
    """Γ^k_{ij} = g^{kl} Γ_{ij,l}."""
    return contract("kl,ijl->kij", inverse_metric, connection).having(symmetric(1, 2) if connection.symmetries else ())


def riemann(christoffel: Tensor, coordinates: Sequence[Symbol]) -> Tensor:
    """R^l_{kij} = ∂_i Γ^l_{jk} + Γ^l_{im} Γ^m_{jk} - (i ↔ j)."""
    half = contract("ljki->lkij", christoffel.gradient(coordinates)) + contract(
        "lim,mjk->lkij", christoffel, christoffel
    )
    return (half - contract("lkji->lkij", half)).having((Symmetry(2, 3, -1),))


def pulled_back(tensor: Tensor, jacobian: Tensor) -> Tensor:
    """A tensor with lower indices in new coordinates; jacobian[i, a] is ∂old_i/∂new_a."""
    others = "jklmn"[: len(tensor.shape) - 1]
    result = tensor
    for _ in tensor.shape:
        result = contract(f"ia,i{others}->{others}a", jacobian, result)
    return result.having(tensor.symmetries)
