"""Conformal changes of a dual structure, and what keeps one from being flat after such a change.

The obstacles are the Gauss and Codazzi equations of the immersions (8.47) and (8.70). They take both connections to be
free of torsion, and the Ricci tensors to be symmetric.
"""

from collections.abc import Iterator, Sequence

from sympy import Rational, Symbol

from symgeom.algebra.fractions import Element
from symgeom.algebra.tensors import Tensor, contract
from symgeom.geometry import tensors
from symgeom.geometry.decision import Obstacle


def changed_skewness(skewness: Tensor, metric: Tensor, phi: Element, psi: Element, at: Sequence[Symbol]) -> Tensor:
    """That of exp(φ + ψ) g with the connection ∇_X Y - ⟨X, Y⟩ grad φ + dψ(X) Y + dψ(Y) X, over exp(φ + ψ)."""
    slope = Tensor.of(metric.field, phi - psi).gradient(at)
    return (skewness + tensors.cyclic(contract("i,jk->ijk", slope, metric))).having(skewness.symmetries)


def changed_christoffel(christoffel: Tensor, metric: Tensor, gradient: Tensor, slope: Tensor) -> Tensor:
    """Of that connection, from grad φ and dψ."""
    projective = contract("ki,j->kij", Tensor.identity(metric.field, metric.shape[0]), slope)
    change = projective + contract("kji->kij", projective) - contract("k,ij->kij", gradient, metric)
    return (christoffel + change).having(christoffel.symmetries)


def _codazzi(form: Tensor, christoffel: Tensor, at: Sequence[Symbol]) -> Tensor:
    """∇_i A_jk - ∇_j A_ik."""
    return tensors.alternated(tensors.covariant_derivative(form, "__", christoffel, at))


def projective(christoffel: Tensor, riemann: Tensor, at: Sequence[Symbol]) -> Iterator[Obstacle]:
    if len(at) > 1:
        a = tensors.ricci(riemann) * Rational(1, len(at) - 1)
        yield "the projective curvature", riemann - tensors.wedge(a, Tensor.identity(a.field, len(at)))
        if len(at) == 2:  # with more dimensions it follows from Bianchi's identity
            yield "the projective Cotton tensor", _codazzi(a, christoffel, at)


def conformal_projective(
    metric: Tensor, inverse: Tensor, sides: Sequence[tuple[Tensor, Tensor]], at: Sequence[Symbol]
) -> Iterator[Obstacle]:
    """`sides` has the Christoffel symbols and the curvature of ∇, then of ∇*. There are three dimensions or more.

    The curvature must be A(Y, Z)X + ⟨Y, Z⟩BX - (X ↔ Y), where dA = μ ∧ g under ∇ and dB = -μ ∧ g under ∇*.
    """
    n, (gammas, riemanns) = len(at), zip(*sides, strict=True)
    ricci = [*map(tensors.ricci, riemanns)]
    trace = metric * (contract("kj,kj->", inverse, ricci[0])[()] * Rational(1, 2 * (n - 1) * (n - 2)))
    a, b = ((own * (n - 1) + other) * Rational(1, n * (n - 2)) - trace for own, other in (ricci, ricci[::-1]))
    model = tensors.wedge(a, Tensor.identity(a.field, n)) + tensors.wedge(metric, contract("lk,ki->li", inverse, b))
    yield "the conformal-projective curvature", (riemanns[0] - model).having(riemanns[0].symmetries)
    da, db = _codazzi(a, gammas[0], at), _codazzi(b, gammas[1], at)
    mu = contract("ijk,jk->i", da, inverse) * Rational(1, n - 1)
    gauge = tensors.alternated(contract("i,jk->ijk", mu, metric))
    yield "the Cotton tensor", da - gauge
    yield "the dual Cotton tensor", db + gauge
