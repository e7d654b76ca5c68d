"""The dually flat manifold of which a given one is a conformal change."""

from collections.abc import Iterator
from typing import NamedTuple

from sympy import Expr, S

from symgeom.algebra.quantity import Notation
from symgeom.algebra.tensors import Tensor
from symgeom.errors import DerivationError
from symgeom.formula import Formula
from symgeom.geometry.decision import Decision
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.geometry.related import Conformal

_EXPONENTS = (Notation("phi", "Conformal exponent", r"\varphi"), Notation("psi", "Projective exponent", r"\psi"))


class Flattening(NamedTuple):
    """`manifold` has the metric exp(φ + ψ) g. It is flat at α = +1, and (8.71) holds in its affine coordinates."""

    phi: Formula
    psi: Formula
    manifold: StatisticalManifold


def flattened(manifold: StatisticalManifold, alpha: Expr | None, beta: Expr) -> Flattening:
    """`beta` is the α of the connection."""
    if alpha is None:
        flat = manifold.is_conformally_projectively_flat(connection=beta)
    else:
        flat = manifold.is_conformally_flat(alpha, connection=beta)
    if flat.status == "refuted":
        raise DerivationError(f"this connection is not {flat.claim}, as {flat.reason}")
    if (exponents := next(_changes(manifold, alpha, beta), None)) is None:
        raise not_found("a change that makes it flat", flat)
    changed = Conformal(manifold, *exponents, beta)
    sources = (manifold._depending(Tensor.of(changed._field, exponent), beta) for exponent in exponents)
    phi, psi = map(changed._formula, _EXPONENTS, sources)
    return Flattening(phi, psi, changed)


def _changes(manifold: StatisticalManifold, alpha: Expr | None, beta: Expr) -> Iterator[tuple[Expr, Expr]]:
    if alpha is None:
        for psi in manifold._projective_exponents(beta):
            changed = Conformal(manifold, S.Zero, psi.expr, beta)
            yield from ((phi.expr, psi.expr) for phi in changed._conformal_exponents(S.One, S.One))
    else:
        for exponent in manifold._conformal_exponents(alpha, beta):
            yield exponent.expr * (1 + alpha) / 2, exponent.expr * (1 - alpha) / 2


def not_found(what: str, flat: Decision) -> DerivationError:
    known = "this connection is" if flat.status == "proved" else "it is undecided whether this connection is"
    return DerivationError(f"{known} {flat.claim}, and no closed form is found for {what}")
