"""An integral that may be infinite."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import sympy
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from symgeom.algebra.derivation import Derivation
from symgeom.models.supports import positive_part


@dataclass(frozen=True)
class Scalar:
    """A value, which is infinite where its conditions fail."""

    value: Expr
    conditions: Boolean = sympy.true
    derivation: Derivation = Derivation()

    def __add__(self, other: "Scalar") -> "Scalar":
        return Scalar(self.value + other.value, self.conditions & other.conditions, self.derivation + other.derivation)

    def then(self, value: Expr) -> "Scalar":
        return replace(self, value=value)

    def logarithm(self, factor: Expr) -> "Scalar":
        """Times a factor. Densities with nothing in common are infinitely far apart."""
        conditions = self.conditions & positive_part(self.value)
        return Scalar(S.Zero if self.value == 0 else factor * sympy.log(self.value), conditions, self.derivation)


INFINITE = Scalar(S.Zero, sympy.false)


def weighted_sum(parts: Iterable[tuple[Scalar, Expr]]) -> Scalar:
    return sum((part.then(weight * part.value) for part, weight in parts), Scalar(S.Zero))


def weighted_product(parts: Sequence[tuple[Scalar, Expr]]) -> Scalar:
    """Each to the power of its weight."""
    return weighted_sum(parts).then(sympy.Mul(*(part.value**weight for part, weight in parts)))
