"""Whether a conformal change makes a manifold dually flat, and which one does: Amari and Nagaoka, (8.64) and (8.71)."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from sympy import Expr, Rational

from symgeom.algebra.fractions import Element
from symgeom.algebra.tensors import Tensor, contract
from symgeom.geometry import conformal, tensors
from symgeom.geometry.decision import Decision
from symgeom.geometry.volumes import Volumes


class ConformalFlatness(Volumes):
    def is_conformally_flat(self, alpha: Any = 0, *, connection: Any = 1) -> Decision:
        """Whether the metric with `connection`, an α-connection and by default ∇, is locally α-conformally flat (8.64).

        The test is complete for α = ±1, and for α = 0 without skewness. Otherwise it may be undecided.
        """
        alpha, beta = self._read_alpha(alpha), self._read_alpha(connection)
        claim = f"{alpha}-conformally flat"
        if alpha in (1, -1):
            projective = -alpha * beta
            gamma, riemann = self._christoffel(projective), self._riemann(projective)
            obstacles = conformal.projective(gamma, riemann, self.coordinates)
            return self._decide(claim, chain(self._twists(beta, -beta), self._curl(beta), obstacles), beta)
        wider = replace(self.is_conformally_projectively_flat(connection=beta), claim=claim)
        riemannian = alpha == 0 and (beta == 0 or self._skewness().tensor.is_zero)
        if wider.status == "refuted" or riemannian or self.is_flat(beta).status == "proved":
            return wider
        if wider.status == "proved" and _exists(self._conformal_exponents(alpha, beta)):
            return wider
        return Decision(claim, "undecided", "no obstacle is found, and no complete test is known for this α")

    def is_conformally_projectively_flat(self, *, connection: Any = 1) -> Decision:
        """Whether (8.71) holds locally. The test is complete except in two dimensions."""
        beta, g, claim = self._read_alpha(connection), self._metric().tensor, "conformally-projectively flat"
        first = chain(self._twists(beta, -beta), self._curl(beta))
        if self.dimension > 2:
            sides = [(self._christoffel(a), self._riemann(a)) for a in (beta, -beta)]
            obstacles = conformal.conformal_projective(g, self._inverse(), sides, self.coordinates)
            return self._decide(claim, chain(first, obstacles), beta)
        found = self._decide(claim, first, beta)
        if found.status != "proved" or beta == 0:  # every surface has isothermal coordinates
            return found
        trace = contract("i,jk->ijk", self._tchebychev(), g) * Rational(1, self.dimension + 2)
        if (self._skewness().tensor - tensors.cyclic(trace)).is_zero or any(
            self.is_conformally_flat(alpha, connection=beta).status == "proved" for alpha in (1, -1)
        ):
            return found
        if _exists(self._projective_exponents(beta)):
            return found
        return Decision(claim, "undecided", "no obstacle is found, and no complete test is known in two dimensions")

    def _conformal_exponents(self, alpha: Expr, beta: Expr) -> Iterator[Element]:
        """Each φ whose α-conformal change leaves the β-connection without curvature."""
        a, b = (self._field((1 + sign * alpha) / 2) for sign in (1, -1))
        return self._solving_exponents(beta, lambda slope: [self._changed_connection(beta, slope * a, slope * b)[1]])

    def _projective_exponents(self, beta: Expr) -> Iterator[Element]:
        """Each ψ whose change alone makes it 1-conformally flat. For the dual connection, φ and ψ change places."""

        def gaps(slope: Tensor) -> Iterator[Tensor]:
            return (
                gap
                for _, gap in conformal.projective(*self._changed_connection(-beta, slope, slope * 0), self.coordinates)
            )

        return self._solving_exponents(beta, gaps)

    def _changed_connection(self, beta: Expr, phi: Tensor, psi: Tensor) -> tuple[Tensor, Tensor]:
        """The Christoffel symbols and the curvature after a conformal-projective change, from dφ and dψ."""
        gradient = tensors.along(phi, 0, self._inverse())
        christoffel = conformal.changed_christoffel(self._christoffel(beta), self._metric().tensor, gradient, psi)
        return christoffel, tensors.riemann(christoffel, self.coordinates)

    def _solving_exponents(self, beta: Expr, gaps: Callable[[Tensor], Iterable[Tensor]]) -> Iterator[Element]:
        """φ + ψ shows in the factors of the metric, and φ - ψ in the potential of the Tchebychev form."""
        from symgeom.geometry.powers import logs_of_bases, solving_sums

        field, at = self._field, self.coordinates

        def solves(exponent: Element) -> bool:
            finite = all(prime.sign or prime.atoms_with(*at) for prime, _ in exponent.denominator)
            return finite and all(gap.is_zero for gap in gaps(Tensor.of(field, exponent).gradient(at)))

        if solves(field.zero):
            yield field.zero
        logs = logs_of_bases(self._metric().tensor, self._christoffel(beta), at)
        if beta != 0:
            logs += [term for _, term in self._tchebychev_potential().summands()]
        yield from (exponent for exponent in solving_sums(logs, gaps, at) if exponent and solves(exponent))


def _exists(exponents: Iterator[Element]) -> bool:
    return next(exponents, None) is not None
