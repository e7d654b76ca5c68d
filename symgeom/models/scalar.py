"""An integral that may be infinite, or have a formula for each of several cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy
from sympy import Eq, Expr, S
from sympy.logic.boolalg import Boolean

from symgeom.algebra.derivation import Derivation
from symgeom.algebra.field import Field
from symgeom.models.supports import positive_part


@dataclass(frozen=True)
class Scalar:
    """A value, which is infinite where its conditions fail."""

    value: Expr
    conditions: Boolean = sympy.true
    derivation: Derivation = Derivation()

    def __add__(self, other: "Scalar") -> "Scalar":
        return Scalar(self.value + other.value, self.conditions & other.conditions, self.derivation + other.derivation)

    @staticmethod
    def by_cases(cases: Sequence[tuple[Boolean, "Scalar"]]) -> "Scalar":
        """That of the first case that holds."""
        finite, earlier = [], sympy.false
        for case, found in cases:
            if found.conditions is not sympy.false:
                finite.append((found.value, case & ~earlier & found.conditions))
            earlier |= case
        if not finite:
            return INFINITE
        value = sympy.Piecewise(*finite[:-1], (finite[-1][0], True))
        derivation = sum((found.derivation for _, found in cases), Derivation())
        return Scalar(value, sympy.Or(*(case for _, case in finite)), derivation)

    def unless(self, case: Eq, found: "Scalar", field: Field) -> "Scalar":
        """With another value, and its conditions, where a symbol has a special one."""
        value = Field(field.region.assuming(self.conditions))(self.value).expr  # while the conditions give signs
        is_apart = self.conditions.xreplace({case.lhs: case.rhs}) is sympy.false
        conditions = (case & found.conditions) | (self.conditions if is_apart else self.conditions & ~case)
        cases = [] if found.conditions is sympy.false else [(found.value, case)]
        return Scalar(sympy.Piecewise(*cases, (value, True)), conditions, self.derivation + found.derivation)

    def then(self, value: Expr) -> "Scalar":
        return replace(self, value=value)

    def logarithm(self, factor: Expr) -> "Scalar":
        """Times a factor. Densities with nothing in common are infinitely far apart."""
        conditions = self.conditions & positive_part(self.value)
        return Scalar(S.Zero if self.value == 0 else factor * sympy.log(self.value), conditions, self.derivation)


INFINITE = Scalar(S.Zero, sympy.false)
