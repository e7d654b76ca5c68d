"""Differentiation under the integral sign where bounds and jumps move with the parameter."""

from collections.abc import Mapping
from itertools import product

import sympy
from sympy import Add, Basic, Expr, S, Symbol
from sympy.core.relational import Relational

from symgeom.algebra.calculus import derivative
from symgeom.algebra.domains import Domain, Interval
from symgeom.algebra.landmarks import roots, subtrees, switches, vanishing_factors


class Flow:
    """The variables drift with the parameter at velocities v that keep them within their bounds.

    Then d/dθ ∫ F = ∫ (DF + F div v) + the jumps, where D = ∂/∂θ + v·∇. This is Leibniz's rule with its boundary terms
    moved inside, so that nothing is evaluated on an edge, where a density may be zero or infinite.
    """

    def __init__(self, integrand: Expr, support: Mapping[Symbol, Domain], parameter: Symbol) -> None:
        self._integrand, self._support = integrand, support
        self._velocities = {parameter: S.One}
        self._intervals = {x: domain for x, domain in support.items() if isinstance(domain, Interval)}
        nodes = subtrees([integrand], support)
        self._switches = {node: list(switches([node])) for node in nodes}
        for x, domain in self._intervals.items():
            self._velocities[x] = self._velocity(x, domain)
        self.divergence = Add(*(derivative(self._velocities[x], x) for x in self._intervals))

    def rate(self, expr: Expr) -> Expr:
        """D expr."""
        return Add(*(velocity * derivative(expr, x) for x, velocity in self._velocities.items() if velocity != 0))

    def jumps(self) -> list[tuple[Expr, Symbol, Expr]] | None:
        """For each jump that moves against the flow: a term, and the variable and the place that it belongs to.

        None if some jump cannot be located, or the integrand has no value beside it.
        """
        steps: dict[tuple[Symbol, Expr], list[tuple[Basic, Expr]]] = {}
        for node, (switch, *_) in ((node, found) for node, found in self._switches.items() if found):
            x = self._innermost(switch)
            if isinstance(node, Relational | sympy.sign | sympy.Heaviside) and x in self._intervals:
                found = self._zeros(switch, x)
                if not found and self.rate(switch) != 0:
                    return None
                for root in found:
                    steps.setdefault((x, root), []).append((node, derivative(switch, x).xreplace({x: root})))
        terms = []
        for (x, root), nodes in steps.items():
            speed = self.rate(root) - self._velocities[x].xreplace({x: root})
            if speed == 0:
                continue
            left, right = (self._integrand.xreplace({n: _beside(n, s * slope) for n, slope in nodes}) for s in (-1, 1))
            term = (left - right).xreplace({x: root}) * speed
            if term.has(sympy.nan, sympy.zoo):
                return None
            terms.append((sympy.Piecewise((term, sympy.And(*self._intervals[x].bounds(root))), (0, True)), x, root))
        return (
            None
            if any(isinstance(node, sympy.floor | sympy.ceiling) and self._drifts(node) for node in self._switches)
            else terms
        )

    def _drifts(self, node: Expr) -> bool:
        return self._innermost(node) in self._intervals and self.rate(node.args[0]) != 0

    def _innermost(self, expr: Expr) -> Symbol | None:
        return next((x for x in reversed(list(self._support)) if expr.has_free(x)), None)

    def _zeros(self, switch: Expr, x: Symbol) -> list[Expr]:
        return [root for factor in vanishing_factors([switch]) if factor.has_free(x) for root in roots(factor, x)]

    def _velocity(self, x: Symbol, domain: Interval) -> Expr:
        if (domain.lower, domain.upper) == (-sympy.oo, sympy.oo):  # nothing binds it, so it can follow a lone kink
            own = (switch for found in self._switches.values() for switch in found if self._innermost(switch) == x)
            kinks = {root for switch in own for root in self._zeros(switch, x)}
            return self.rate(kinks.pop()) if len(kinks) == 1 else S.Zero
        cases = product(_branches(domain.lower), _branches(domain.upper))
        return sympy.Piecewise(*((self._between(x, a, b), when & also) for (a, when), (b, also) in cases))

    def _between(self, x: Symbol, lower: Expr, upper: Expr) -> Expr:
        if lower.is_infinite or upper.is_infinite:
            return self.rate(upper if lower.is_infinite else lower)
        return self.rate(lower) + (self.rate(upper) - self.rate(lower)) * (x - lower) / (upper - lower)


def _branches(bound: Expr) -> tuple[tuple[Expr, Basic], ...]:
    folded = sympy.piecewise_fold(S(bound))
    return folded.args if isinstance(folded, sympy.Piecewise) else ((folded, sympy.true),)


def _beside(node: Basic, direction: Expr) -> Basic:
    """The value of a relation or a step just off its switch, which has the sign of `direction` there."""
    return node.func(direction, 0) if isinstance(node, Relational) else node.func(direction, *node.args[1:])
