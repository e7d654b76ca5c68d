"""State-space systems with several outputs, whose spectrum is a matrix."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
from sympy import S, Symbol

from symgeom.algebra.derivation import Derivation
from symgeom.algebra.domains import Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.matrices import determinant, inverse, times
from symgeom.algebra.memory import remembered
from symgeom.algebra.precise import evaluator
from symgeom.algebra.sampling import Point, sample
from symgeom.algebra.tensors import Tensor
from symgeom.errors import DerivationError, InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry.coordinates import carried
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.models.divergences import KL
from symgeom.models.frame import Frame
from symgeom.models.scalar import Scalar
from symgeom.numerics.double import Array
from symgeom.systems import circle, stability
from symgeom.systems.harmonics import Z
from symgeom.systems.model import UNIT_ENTROPY
from symgeom.systems.notation import ENTROPY_RATE
from symgeom.systems.spectrum import RESIDUES

_NODES = np.exp(2j * np.pi * np.arange(2048) / 2048)[:, None, None]
_AGREEMENT = 1e-6

# A closed form, the function on the nodes whose mean it is, and the scale of its error.
Claim = tuple[Element, Array, float]


def transfer(a: Tensor, b: Tensor, c: Tensor) -> tuple[Element, Tensor]:
    """det(I - zA) and C (I - zA)⁻¹ B, where z is the lag."""
    pencil = Tensor.identity(a.field, a.shape[0]) - a * Z
    return determinant(pencil.rows()), times(c, inverse(pencil), b)


class VectorSystem(StatisticalManifold):
    """A `StateSpace` with as many inputs as outputs, on the part of its domain where it is stable and invertible.

    Its spectrum is the matrix S = HH*. The metric is half the mean of tr(S⁻¹ ∂_i S S⁻¹ ∂_j S), and the skewness is the
    mean of the like trace of three.
    """

    _own_results = ("entropy_rate", "kl")

    def __init__(self, h: Tensor, parameters: tuple[Symbol, ...], region: Region, name: str) -> None:
        zeros = determinant(h.rows())
        if not circle.at_zero(zeros):
            raise InputError("with several outputs, CB needs an inverse, so that each input acts at once")
        if (invertible := stability.without_zeros(region, zeros)) is None:
            raise InputError("the system is invertible nowhere: it has a zero outside the unit circle")
        field = Field(invertible)
        self._place(parameters, tuple(s for s in region.domains if s not in parameters), field, name)
        self._h = h.map(field, field)

    def entropy_rate(self) -> Formula:
        """The entropy of one vector observation, given the past."""
        entropy = _level(self._h) / 2 + self._h.shape[0] * UNIT_ENTROPY
        return self._formula(ENTROPY_RATE, Derived(Tensor.of(self._field, entropy)))

    def kl(self, other: "VectorSystem | None" = None) -> Formula:
        """The rate of KL(p‖q), with p in this family and q in `other`, by default the same.

        It is half the mean of tr R - log det R - size, for R = GG* with the causal G = H_q⁻¹ H_p.
        """
        other = self if other is None else other
        if not isinstance(other, VectorSystem) or other._h.shape != self._h.shape:
            raise InputError(f"expected another system with {self._h.shape[0]} outputs")
        frame, size = Frame.of(self, other), self._h.shape[0]
        p, q = (
            carried(system._h, names, frame.field) for system, names in zip((self, other), frame.names, strict=True)
        )
        energy = frame.field.sum(circle.inner(entry, entry) for entry in times(inverse(q), p).entries())
        value = (energy - size - _level(p) + _level(q)) / 2

        def claims(point: Point) -> Iterator[Claim]:
            ratio = np.linalg.solve(_on_nodes(q, point), _on_nodes(p, point))
            trace = (abs(ratio) ** 2).sum(axis=(1, 2))
            yield value, (trace - size) / 2 - np.linalg.slogdet(ratio)[1], trace.max() + size

        return frame.formula(KL, Scalar(value.expr, derivation=_checked(claims, frame.field.region)))

    @remembered
    def _metric(self) -> Derived:
        if not self.coordinates:
            raise InputError("a system with no parameters has no geometry")
        found = self._moments(2)
        return Derived(found.tensor * S.Half, derivation=found.derivation)

    @remembered
    def _skewness(self) -> Derived:
        return self._moments(3)

    def _moments(self, order: int) -> Derived:
        """S⁻¹ ∂S is similar to G + G*, where G = H⁻¹ ∂H is causal."""
        whitener = inverse(self._h)
        rates = [self._h.map(partial(Element.diff, symbol=x)) for x in self.coordinates]
        causal = [times(whitener, rate).rows() for rate in rates]
        tensor = self._symmetric(order, lambda index: circle.moment([causal[i] for i in index]))

        def claims(point: Point) -> Iterator[Claim]:
            h = _on_nodes(self._h, point)
            halves = (_on_nodes(rate, point) @ h.conj().mT for rate in rates)
            scores = [np.linalg.solve(h @ h.conj().mT, half + half.conj().mT) for half in halves]
            for index in combinations_with_replacement(range(self.dimension), order):
                first, *middle, last = (scores[i] for i in index)
                trace = np.einsum("nij,nji->n", first @ middle[0] if middle else first, last).real
                yield tensor[index], trace, np.prod([abs(scores[i]).max() for i in index])

        return Derived(tensor, derivation=_checked(claims, self.region))


def _level(h: Tensor) -> Element:
    """The mean of log det S."""
    return h.field.log(circle.at_zero(determinant(h.rows())) ** 2)


def _on_nodes(matrix: Tensor, point: Point) -> Array:
    value = evaluator(point, 40)

    def polynomial(part: Element) -> Array:
        return np.polyval([value(c.expr) for c in reversed(part.coefficients(Z))], _NODES)

    def entry(fraction: Element) -> Array:
        return polynomial(fraction.numerator) / polynomial(fraction.divisor)

    return np.block([list(map(entry, row)) for row in matrix.rows()])


def _checked(claims: Callable[[Point], Iterable[Claim]], region: Region) -> Derivation:
    """By the trapezoid rule, where that settles."""
    errors = [
        abs(value(closed.expr) - values.mean()) / scale
        for point, value in ((point, evaluator(point, 40)) for point in sample(region, 3))
        for closed, values, scale in claims(point)
        if abs(values.mean() - values[::2].mean()) < _AGREEMENT**2 * scale
    ]
    if not errors:
        return Derivation((RESIDUES,), checks=("inconclusive: quadrature did not settle",))
    if max(errors) > _AGREEMENT:
        raise DerivationError(f"quadrature refutes the closed form, which is off by {max(errors):.0e}")
    return Derivation((RESIDUES,), checks=(f"confirmed: quadrature, largest error {max(errors):.0e}",))
