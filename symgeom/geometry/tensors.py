"""Connections and curvature from a metric and a skewness tensor, as index formulas.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from collections.abc import Sequence
from functools import cache
from operator import neg

from sympy import S, Symbol

from symgeom.algebra.fractions import Element
from symgeom.algebra.matrices import transposed
from symgeom.algebra.quantity import Index, Symmetry
from symgeom.algebra.tensors import Tensor, contract, symmetric

LETTERS = "abcdefgh"  # for the axes of a tensor of any rank


def levi_civita(metric: Tensor, coordinates: Sequence[Symbol]) -> Tensor:
    """Γ_{ij,k} = (∂_i g_jk + ∂_j g_ik - ∂_k g_ij)/2."""
    dg = metric.gradient(coordinates)
    return ((contract("jki->ijk", dg) + contract("ikj->ijk", dg) - dg) * S.Half).having(symmetric(0, 1))


def alpha_connection(mean: Tensor, skewness: Tensor, alpha: Element) -> Tensor:
    """Γ^(α) = Γ^(0) - αT/2."""
    return (mean - skewness * (alpha / 2)).having(mean.symmetries)


def decomposed(connection: Tensor, metric: Tensor, coordinates: Sequence[Symbol]) -> tuple[Tensor, Tensor | None]:
    """T and K in Γ = Γ^(Levi-Civita) + K - T/2, by (3.2); K is None if neither Γ nor its dual has torsion."""
    skewness = contract("jki->ijk", metric.gradient(coordinates)) - connection - contract("ikj->ijk", connection)
    skewness = skewness.having(symmetric(1, 2))
    if all(alternated(part).is_zero for part in (connection, skewness)):
        return skewness.having(symmetric(0, 1, 2)), None
    return skewness, (connection + skewness * S.Half - levi_civita(metric, coordinates)).having((Symmetry(1, 2, -1),))


def raised(connection: Tensor, inverse_metric: Tensor) -> Tensor:
    """Γ^k_{ij} = g^{kl} Γ_{ij,l}."""
    return contract("kl,ijl->kij", inverse_metric, connection).having(symmetric(1, 2) if connection.symmetries else ())


def riemann(christoffel: Tensor, coordinates: Sequence[Symbol]) -> Tensor:
    """R^l_{kij} = ∂_i Γ^l_{jk} + Γ^l_{im} Γ^m_{jk} - (i ↔ j)."""
    field, axes, rates = christoffel.field, range(len(coordinates)), christoffel.gradient(coordinates)
    minus = christoffel.map(neg)

    @cache
    def row(gamma: Tensor, top: int, i: int) -> list[tuple[int, Element]]:
        return [(m, gamma[top, i, m]) for m in axes if gamma[top, i, m]]

    def component(index: Index) -> Element:  # one sum, so that it is cancelled once
        top, k, i, j = index
        terms = [(rates[top, j, k, i], field.one), (-rates[top, i, k, j], field.one)]
        terms += [(factor, christoffel[m, j, k]) for m, factor in row(christoffel, top, i)]
        terms += [(factor, christoffel[m, i, k]) for m, factor in row(minus, top, j)]
        return field.dot(terms)

    return Tensor(field, (len(axes),) * 4, component, (Symmetry(2, 3, -1),))


def ricci(riemann: Tensor) -> Tensor:
    """R^i_{kij} at [k, j]."""
    return contract("ikij->kj", riemann)


def bend(christoffel: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """Γ^k_{ij} X^i Y^j."""
    return contract("kij,ij->k", christoffel, contract("i,j->ij", first, second))


def rate(vector: Tensor, symbols: Sequence[Symbol], direction: Tensor) -> Tensor:
    """X^i ∂_i Y^k, for the direction X."""
    return contract("ki,i->k", vector.gradient(symbols), direction)


def inner(metric: Tensor, first: Tensor, second: Tensor) -> Element:
    """g_ij X^i Y^j."""
    return contract("i,i->", first, along(second, 0, metric))[()]


def along(tensor: Tensor, axis: int, matrix: Tensor) -> Tensor:
    """The matrix applied to one axis."""
    letters = LETTERS[: len(tensor.shape)]
    return contract(f"{letters[axis]}z,{letters.replace(letters[axis], 'z')}->{letters}", matrix, tensor)


def covariant_derivative(tensor: Tensor, indices: str, christoffel: Tensor, coordinates: Sequence[Symbol]) -> Tensor:
    """∇_i of a tensor whose axes are marked "^" or "_", with i as the first axis."""
    letters = LETTERS[: len(indices)]
    result = contract(f"{letters}i->i{letters}", tensor.gradient(coordinates))
    for letter, mark in zip(letters, indices, strict=True):
        gamma = f"{letter}iz" if mark == "^" else f"zi{letter}"
        term = contract(f"{letters.replace(letter, 'z')},{gamma}->i{letters}", tensor, christoffel)
        result = result + term if mark == "^" else result - term
    return result


def relative_hessian(slope: Tensor, christoffel: Tensor, coordinates: Sequence[Symbol]) -> Tensor:
    """∇∇u/u, from the slope d log u."""
    return covariant_derivative(slope, "_", christoffel, coordinates) + contract("i,j->ij", slope, slope)


def alternated(tensor: Tensor) -> Tensor:
    """A_{ij...} - A_{ji...}."""
    letters = LETTERS[: len(tensor.shape)]
    return (tensor - contract(f"ba{letters[2:]}->{letters}", tensor)).having((Symmetry(0, 1, -1),))


def cyclic(tensor: Tensor) -> Tensor:
    """A_ijk + A_jki + A_kij."""
    return tensor + contract("jki->ijk", tensor) + contract("kij->ijk", tensor)


def exterior(form: Tensor, coordinates: Sequence[Symbol]) -> Tensor:
    """∂_i ω_j - ∂_j ω_i."""
    return alternated(contract("ji->ij", form.gradient(coordinates)))


def wedge(form: Tensor, operator: Tensor) -> Tensor:
    """A(Y, Z) BX - A(X, Z) BY, laid out as a curvature tensor."""
    half = contract("li,jk->lkij", operator, form)
    return (half - contract("lkji->lkij", half)).having((Symmetry(2, 3, -1),))


def pulled_back(tensor: Tensor, jacobian: Tensor) -> Tensor:
    """A tensor with lower indices in new coordinates; jacobian[i, a] is ∂old_i/∂new_a."""
    result = tensor
    for axis in range(len(tensor.shape)):
        result = along(result, axis, transposed(jacobian))
    return result.having(tensor.symmetries)
