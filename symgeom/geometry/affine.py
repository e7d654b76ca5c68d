"""The affine coordinates and the potentials of a dually flat manifold that is given in any coordinates."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from sympy import Symbol, cos, exp, sin

from symgeom.algebra.fractions import Element
from symgeom.algebra.linear import invert, row_reduce
from symgeom.algebra.quantity import Notation
from symgeom.algebra.tensors import Tensor, contract, symmetric
from symgeom.errors import DerivationError
from symgeom.formula import Formula
from symgeom.geometry import tensors
from symgeom.geometry.ansatz import ancestors, log_of_size, poles, products, relations
from symgeom.geometry.antiderivatives import potential_of

_CANDIDATES = 200

NOTATIONS = (
    Notation("theta", "Affine coordinates", r"\theta", "^"),
    Notation("eta", "Dual affine coordinates", r"\eta", "_"),
    Notation("psi", "Potential", r"\psi"),
    Notation("phi", "Dual potential", r"\varphi"),
)


class AffineCoordinates(NamedTuple):
    """As functions of the manifold's own coordinates: dψ = η·dθ, dφ = θ·dη and ψ + φ = θ·η."""

    theta: Formula
    eta: Formula
    psi: Formula
    phi: Formula


def dual_charts(metric: Tensor, sides: Sequence[Tensor], hints: list[Element], at: Sequence[Symbol]) -> list[Tensor]:
    """θ, η, ψ and φ. `sides` has the Christoffel symbols of ∇ and ∇*: either one's chart gives the other's."""
    field = metric.field
    for candidates in _candidates(metric, sides, hints, at):
        for side, christoffel in enumerate(sides):
            if (found := _affine(candidates, christoffel, at)) is not None:
                theta, eta = (found, _dual(found, metric, at))[:: -1 if side else 1]
                psi = potential_of(contract("a,ai->i", eta, theta.gradient(at)).entries(), at)
                phi = contract("a,a->", theta, eta)[()] - psi
                return [theta, eta, Tensor.of(field, psi), Tensor.of(field, phi)]
    raise DerivationError("the connection is flat, but no closed form is found for its affine coordinates")


def _candidates(
    metric: Tensor, sides: Sequence[Tensor], hints: list[Element], at: Sequence[Symbol]
) -> Iterator[list[Element]]:
    field = metric.field
    plain = [*hints, *map(field, at)]
    yield plain
    if len(at) == 1:  # θ″ = Γθ′
        yield [potential_of([field.exp(potential_of(sides[0].entries(), at))], at)]
    absent = [x for x in at if not any(entry.atoms_with(x) for entry in metric.entries())]
    waves = [field(f) for x in absent for f in (cos(x), sin(x), exp(x), exp(-x))]  # of an angle or a log-scale
    if waves:
        yield [*plain, *waves, *(wave * field(x) for wave in waves for x in at if x not in absent)]
    entries = [entry for tensor in (metric, *sides) for entry in tensor.entries()]
    below = poles(entries, at)
    atoms = dict.fromkeys(atom for entry in entries for atom in entry.atoms_with(*at))
    older = [field(parent) for atom in atoms for parent in ancestors(atom)]
    pieces = list(dict.fromkeys([*plain, *map(field, atoms), *(1 / prime for prime in below)]))
    for degree in range(1, 5):
        yield list(dict.fromkeys([*islice(products(pieces, degree), _CANDIDATES), *older, *map(log_of_size, below)]))


def _affine(candidates: list[Element], christoffel: Tensor, at: Sequence[Symbol]) -> Tensor | None:
    """Independent combinations of the candidates whose Hessians vanish, if there are enough."""
    field = christoffel.field
    slopes = (Tensor.of(field, candidate).gradient(at) for candidate in candidates)
    hessians = (tensors.covariant_derivative(slope, "_", christoffel, at).having(symmetric(0, 1)) for slope in slopes)
    found: list[Element] = []
    for weights in relations([[hessian[i] for i in hessian.indices()] for hessian in hessians], at):
        wider = [*found, field.dot((weight, candidates[i]) for i, weight in weights.items())]
        if len(row_reduce(Tensor.of(field, wider).gradient(at).rows(), len(at)).pivots) == len(wider):
            found = wider
        if len(found) == len(at):
            return Tensor.of(field, found)
    return None


def _dual(theta: Tensor, metric: Tensor, at: Sequence[Symbol]) -> Tensor:
    """dη_a = ⟨∂/∂θ^a, ·⟩."""
    inverse = Tensor.of(theta.field, [row[len(at) :] for row in invert(theta.gradient(at).rows()).rows])
    return Tensor.of(theta.field, [potential_of(row, at) for row in contract("ia,ij->aj", inverse, metric).rows()])
