"""What the factored characteristic polynomial tells of an operator whose eigenvalues are real."""

from collections.abc import Iterator
from typing import NamedTuple

import sympy
from sympy import S

from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.memory import Immutable, remembered
from symgeom.algebra.spectral import PolynomialRoot
from symgeom.errors import DerivationError
from symgeom.quantum import polynomials
from symgeom.quantum.operators import Operator
from symgeom.quantum.polynomials import Polynomial, evaluated, multiplied, reciprocal


class Eigenspace(NamedTuple):
    """Or several together, whose eigenvalues have no closed form: then `value` is an operator that has them."""

    value: Element | Operator
    projector: Operator


class Subspace(NamedTuple):
    """An invariant subspace, and a polynomial that vanishes on it."""

    polynomial: Polynomial
    projector: Operator


class Spectrum(Immutable):
    """Ranks and multiplicities are those at a generic point."""

    def __init__(self, operator: Operator) -> None:
        self.operator, self.field = operator, operator.field

    @remembered
    def _blocks(self) -> list[tuple[Operator, list[tuple[Polynomial, int]]]]:
        return [
            (unit, polynomials.factors(polynomials.characteristic(unit @ self.operator, unit)))
            for unit in self.operator.blocks()
        ]

    def factors(self) -> list[tuple[Polynomial, int]]:
        return [factor for _, factors in self._blocks() for factor in factors]

    def rank(self) -> int:
        return sum((len(factor) - 1) * power for factor, power in self.factors() if factor[0])

    def degree(self) -> int:
        """At least the number of distinct eigenvalues."""
        return sum(len(factor) - 1 for factor in {tuple(factor) for factor, _ in self.factors()})

    def margins(self) -> list[Element]:
        """What is positive just where the eigenvalues are, but for those that are always 0: by Descartes' rule."""
        factors = (factor for factor, _ in self.factors() if factor[0])
        return [c * (-1) ** k for factor in factors for k, c in enumerate(reversed(factor)) if k]

    def _projector(self, polynomial: Polynomial, others: list[Polynomial], unit: Operator) -> Operator:
        if not others:
            return unit
        rest = multiplied(self.field.one, others)
        if (inverse := reciprocal(rest, polynomial)) is None:
            raise DerivationError("two eigenvalues are equal by an identity that is not known; write them alike")
        return evaluated(inverse, self.operator, evaluated(rest, self.operator, unit))

    @remembered
    def kernel(self) -> Operator:
        """The projector on it."""
        total = self.operator * 0
        for unit, factors in self._blocks():
            for zero in (factor for factor, _ in factors if not factor[0]):
                total += self._projector(zero, [factor for factor, _ in factors if factor[0]], unit)
        return total

    @remembered
    def support(self) -> Operator:
        return (self.kernel() * -1).shifted(self.field.one)

    @remembered
    def _supports(self) -> list[Subspace]:
        return [
            Subspace(multiplied(self.field.one, nonzero), unit @ self.support())
            for unit, factors in self._blocks()
            if (nonzero := [factor for factor, _ in factors if factor[0]])
        ]

    @remembered
    def inverse(self) -> Operator:
        """On the support, by Cayley and Hamilton."""
        parts = [evaluated(q[1:], self.operator, unit) for q, unit in self._supports()]
        return Operator.combination((-1 / q[0] for q, _ in self._supports()), parts)

    def lyapunov(self, right: Operator) -> Operator:
        """The X with AX + XA = C for this positive A and a Hermitian C, which is 0 from kernel to kernel.

        If q(A) = 0 on the left, then X q(-A) = -Σ q_k Σ_j A^j C (-A)^(k-1-j), so only a polynomial is inverted.
        """
        terms = [self.inverse() @ right @ self.kernel()] if self.kernel() else []
        for a, first in enumerate(self._supports()):
            for b, second in enumerate(self._supports()[a:], a):
                block = first.projector @ right @ second.projector
                for factor in self._resolvents(a, b) if block else ():
                    terms.append(block @ factor * (S.Half if a == b else 1))
                    block = self.operator @ block
        half = Operator.sum(terms) if terms else right * 0
        return half + half.adjoint()

    @remembered
    def _resolvents(self, a: int, b: int) -> list[Operator]:
        """What follows A^j C in `lyapunov`, from one part of the support to another."""
        (q, _), (modulus, unit) = self._supports()[a], self._supports()[b]
        inverse = reciprocal([-c * (-1) ** k for k, c in enumerate(q)], modulus)
        assert inverse is not None  # no two positive eigenvalues are opposite
        return polynomials.horner(q[1:], self.operator * -1, evaluated(inverse, self.operator, unit))[::-1]

    @property
    def is_explicit(self) -> bool:
        return all(len(factor) <= 3 for factor, _ in self.factors())

    @remembered
    def eigenspaces(self) -> list[Eigenspace]:
        """One for each distinct eigenvalue. Those of a factor of degree 3 or more are `PolynomialRoot`s."""
        found: list[Eigenspace] = []
        for value, projector in self._eigenspaces_by_block():
            same = next((k for k, other in enumerate(found) if seems_zero(value - other.value)), None)
            if same is None:
                found.append(Eigenspace(value, projector))
            else:
                found[same] = Eigenspace(found[same].value, found[same].projector + projector)
        return found

    def projectors(self) -> list[Operator]:
        return [space.projector for space in self.eigenspaces()]

    def _eigenspaces_by_block(self) -> Iterator[tuple[Element, Operator]]:
        for unit, factors in self._blocks():
            for factor, _ in factors:
                projector = self._projector(factor, [other for other, _ in factors if other is not factor], unit)
                roots = _roots(factor)
                for root in roots:
                    rest, slope = polynomials.deflated(factor, root)
                    yield root, evaluated(rest, self.operator, projector) * (1 / slope) if roots[1:] else projector

    def sum_of_roots(self) -> Element:
        """Σ √λ, where no eigenvalue is negative."""
        field = self.field

        def of(factor: Polynomial) -> Element:
            if len(factor) == 3:  # one root fewer is nested than in the eigenvalues
                return field.sqrt(2 * field.sqrt(factor[0]) - factor[1])
            return field.sum(field.sqrt(root) for root in _roots(factor))

        return field.sum(of(factor) * power for factor, power in self.factors())


@remembered
def spectrum_of(operator: Operator) -> Spectrum:
    """A state is checked and then used with one factorisation."""
    return Spectrum(operator)


def _roots(polynomial: Polynomial) -> list[Element]:
    """The distinct ones, of an irreducible monic polynomial."""
    field, degree = polynomial[0].field, len(polynomial) - 1
    if degree > 2:
        return [field.call(PolynomialRoot, k + 1, *polynomial[:-1]) for k in range(degree)]
    mean = -polynomial[-2] / degree
    if degree == 1 or seems_zero(square := mean**2 - polynomial[0]):
        return [mean]
    radius = _either_root(square)
    return [mean - radius, mean + radius]


def _either_root(square: Element) -> Element:
    """A square root of either sign, so that no absolute value is needed."""
    field = square.field
    whole = field.one
    for sine in (atom for atom in square.atoms if isinstance(atom, sympy.sin)):  # the normal form hides cos²
        odd = [prime for prime, power in square.factors()[1] if power % 2]
        if all(field(sine) + one in odd for one in (1, -1)):
            whole *= field(sympy.cos(*sine.args))
    whole *= field.product(prime ** int(power / 2) for prime, power in (square / whole**2).factors()[1])
    return whole * field.sqrt(square / whole**2)
