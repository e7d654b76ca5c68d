"""The affine coordinates and the potentials of a dually flat manifold that is given in any coordinates."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from sympy import Symbol, cos, exp, sin

from symgeom.algebra import matrices
from symgeom.algebra.ansatz import ancestors, log_of_size, poles, products, relations
from symgeom.algebra.antiderivatives import potential_of
from symgeom.algebra.fractions import Element
from symgeom.algebra.linear import rank
from symgeom.algebra.quantity import Notation
from symgeom.algebra.tensors import Tensor, contract, symmetric
from symgeom.errors import DerivationError
from symgeom.formula import Formula
from symgeom.geometry import tensors
from symgeom.geometry.powers import power_solutions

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


def dual_charts(
    metric: Tensor, sides: Sequence[Tensor], known: Sequence[Element | None], hints: list[Element], at: Sequence[Symbol]
) -> list[Tensor]:
    """θ, η, ψ and φ. `sides` has the Christoffel symbols of ∇ and ∇*: either one's chart gives the other's.

    `known` has ψ and φ up to affine terms, or None.
    """
    field = metric.field
    for guesses in _affine_candidates(metric, sides, hints, at):
        for side, christoffel in enumerate(sides):
            if found := solutions([field.one, *guesses], christoffel, metric * 0, at):
                own = Tensor.of(field, found[1:])
                other = _dual(own, metric, known[side], guesses, at)
                theta, eta = (other, own) if side else (own, other)
                pairing = contract("a,a->", theta, eta)[()]
                if (given := known[side]) is None:
                    psi = potential_of(contract("a,ai->i", eta, theta.gradient(at)).entries(), at, [pairing])
                else:
                    psi = pairing - given if side else given
                return [theta, eta, Tensor.of(field, psi), Tensor.of(field, pairing - psi)]
    raise DerivationError("the connection is flat, but no closed form is found for its affine coordinates")


def _affine_candidates(
    metric: Tensor, sides: Sequence[Tensor], hints: list[Element], at: Sequence[Symbol]
) -> Iterator[list[Element]]:
    field = metric.field
    plain = [*hints, *map(field, at)]
    yield plain
    for side in sides:
        for i, x in enumerate(at):
            if not side[i, i, i].atoms_with(*at[:i], *at[i + 1 :]):  # θ″ = Γθ′
                plain.append(potential_of([field.exp(potential_of([side[i, i, i]], [x]))], [x]))
        yield plain
    plain += [u for side in sides for u in power_solutions(metric, side, metric * 0, at)]
    yield plain
    yield from candidates(metric, sides, [*hints, *map(field, at)], plain, at)


def candidates(
    metric: Tensor, sides: Sequence[Tensor], plain: list[Element], kept: list[Element], at: Sequence[Symbol]
) -> Iterator[list[Element]]:
    """Ever longer lists: `kept`, and products of the `plain` functions and those in the metric and the connections."""
    field = metric.field
    entries = [entry for tensor in (metric, *sides) for entry in tensor.entries()]
    below = poles(entries, at)
    atoms = dict.fromkeys(atom for entry in entries for atom in entry.atoms_with(*at))
    older = [field(parent) for atom in atoms for parent in ancestors(atom)]
    pieces = list(dict.fromkeys([*plain, *map(field, atoms), *(1 / prime for prime in below)]))
    logs = [*map(log_of_size, below)]
    absent = [x for x in at if not any(entry.atoms_with(x) for entry in metric.entries())]
    waves = [field(f) for x in absent for f in (cos(x), sin(x), exp(x), exp(-x))]  # of an angle or a log-scale
    if waves:
        radial = [piece for piece in pieces if not piece.atoms_with(*absent)]
        yield [*kept, *radial, *waves, *(wave * piece for wave in waves for piece in radial)]
    for factors, degree in ((pieces, 1), (pieces, 2), ([*logs, *pieces], 2), (pieces, 3), (pieces, 4)):
        yield list(dict.fromkeys([*islice(products(factors, degree), _CANDIDATES), *older, *logs, *kept]))


def solutions(guesses: list[Element], christoffel: Tensor, form: Tensor, at: Sequence[Symbol]) -> list[Element] | None:
    """All n + 1 independent solutions of ∇∇u + form · u = 0, if they are combinations of the guesses."""
    field = christoffel.field

    def gap(u: Element) -> list[Element]:
        hessian = tensors.covariant_derivative(Tensor.of(field, u).gradient(at), "_", christoffel, at)
        whole = (hessian + form * u).having(symmetric(0, 1))
        return [whole[index] for index in whole.indices()]

    found: list[Element] = []
    for weights in relations([*map(gap, guesses)], at):
        wider = [*found, field.dot((weight, guesses[i]) for i, weight in weights.items())]
        if rank(jets(wider, at)) == len(wider):
            found = wider
        if len(found) > len(at):
            return found
    return None


def jets(functions: list[Element], at: Sequence[Symbol]) -> list[list[Element]]:
    """A row for each: its value and its gradient."""
    return [[u, *(u.diff(x) for x in at)] for u in functions]


def _dual(theta: Tensor, metric: Tensor, psi: Element | None, guesses: list[Element], at: Sequence[Symbol]) -> Tensor:
    """η_a = ∂ψ/∂θ^a, and dη_a = ⟨∂/∂θ^a, ·⟩."""
    field, inverse = theta.field, matrices.inverse(theta.gradient(at))
    if psi is not None:
        return contract("ia,i->a", inverse, Tensor.of(field, psi).gradient(at))
    return Tensor.of(field, [potential_of(row, at, guesses) for row in contract("ia,ij->aj", inverse, metric).rows()])


def orthonormal(theta: Tensor, inverse_metric: Tensor, at: Sequence[Symbol]) -> Tensor:
    """Euclidean coordinates from affine ones, by Gram and Schmidt."""
    field, found = theta.field, list[Element]()

    def inner(first: Element, second: Element) -> Element:
        return tensors.inner(inverse_metric, *(Tensor.of(field, u).gradient(at) for u in (first, second)))

    for u in theta.entries():
        rest = u - field.dot((inner(u, earlier), earlier) for earlier in found)
        found.append(rest / field.sqrt(inner(rest, rest)))
    return Tensor.of(field, found)
