"""The record of how a result was found."""

from dataclasses import dataclass

import sympy
from sympy import Expr, Symbol

from symgeom.algebra.domains import Integers, Interval
from symgeom.algebra.forms import compact
from symgeom.algebra.fractions import Element


@dataclass(frozen=True, eq=False)
class Moment:
    """A standard integral or sum over a variable u, or without one an expectation under the model."""

    integrand: Element
    value: Element
    over: tuple[Symbol, Interval | Integers] | None = None

    def sides(self) -> tuple[Expr, Expr]:
        integrand = compact(self.integrand)
        if self.over is None:
            return sympy.Function("E")(integrand), compact(self.value)
        (variable, domain), u = self.over, Symbol("u")
        total = sympy.Sum if isinstance(domain, Integers) else sympy.Integral
        return total(integrand.xreplace({variable: u}), (u, domain.lower, domain.upper)), compact(self.value)


@dataclass(frozen=True)
class Derivation:
    routes: tuple[str, ...] = ()
    substitutions: tuple[Expr, ...] = ()  # each an h(x), for u = h(x)
    checks: tuple[str, ...] = ()  # each begins with its verdict
    used: tuple[Moment, ...] = ()

    @property
    def moments(self) -> tuple[tuple[Expr, Expr], ...]:
        """The standard integrals that were used, each with its value: its finite part if it diverges alone."""
        return tuple(dict.fromkeys(moment.sides() for moment in self.used))

    def __add__(self, other: "Derivation") -> "Derivation":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Derivation(*(tuple(dict.fromkeys(own + more)) for own, more in pairs))

    def __repr__(self) -> str:
        substitutions = [f"u = {h}" for h in self.substitutions]
        parts = {"route": self.routes or ["exact algebra"], "substitution": substitutions, "check": self.checks}
        return "\n".join(f"{name}: {'; '.join(values)}" for name, values in parts.items() if values)


def by(route: str) -> Derivation:
    return Derivation((route,))


FOR_QUADRATURE = by("unevaluated, for quadrature")
