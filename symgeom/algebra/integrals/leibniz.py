"""Differentiation under the integral sign where bounds and jumps move with the parameter."""

from collections.abc import Iterable, Mapping
from itertools import product

import sympy
from sympy import Add, Basic, Expr, Mul, S, Symbol
from sympy.core.relational import Relational

from symgeom.algebra.calculus import derivative
from symgeom.algebra.domains import Domain, Interval
from symgeom.algebra.integrals.landmarks import moving_parts, roots, vanishing_factors
from symgeom.algebra.kinks import stair_counts, triggers


class Flow:
    """The variables drift with the parameter at velocities v that keep them within their bounds.

    Then d/dθ ∫ F = ∫ (DF + F div v) + the jumps, where D = ∂/∂θ + v·∇. This is Leibniz's rule with its boundary terms
    moved inside, so that nothing is evaluated on an edge, where a density may be zero or infinite. With `follow_jumps`
    the same goes for the edges of pieces, at the price of a formula that is singular where two of them meet.
    """

    def __init__(self, integrand: Expr, support: Mapping[Symbol, Domain], parameter: Symbol, follow_jumps: bool):
        self._integrand, self._support = integrand, support
        self._intervals = {x: domain for x, domain in support.items() if isinstance(domain, Interval)}
        self._nodes = moving_parts([integrand], support) if self._intervals else []  # a sum has no jumps to follow
        self._steps = [node for node in self._nodes if isinstance(node, Relational | sympy.sign | sympy.Heaviside)]
        self._velocities = {parameter: S.One}
        self._crossing: set[Symbol] = set()  # the variables that do not follow their jumps
        for x, domain in self._intervals.items():
            self._velocities[x] = self._velocity(x, domain, follow_jumps)
        self.divergence = Add(*(derivative(self._velocities[x], x) for x in self._intervals))

    def rate(self, expr: Expr) -> Expr:
        """D expr."""
        return Add(*(velocity * derivative(expr, x) for x, velocity in self._velocities.items() if velocity != 0))

    def jumps(self) -> list[tuple[Expr, Symbol, Expr]] | None:
        """For each jump that moves against the flow: a term, and the variable and the place that it belongs to.

        None if some jump cannot be located, or the integrand has no value beside it.
        """
        lost = list(stair_counts(self._nodes))
        places: dict[tuple[Symbol, Expr], list[tuple[Basic, Expr]]] = {}
        for node in self._steps:
            for switch in triggers([node]):
                x = self._innermost(switch)
                found = self._zeros([switch], x)
                lost += [] if found else [switch]
                for root in found if x in self._crossing else ():
                    places.setdefault((x, root), []).append((node, derivative(switch, x).xreplace({x: root})))
        if any(self._innermost(switch) in self._intervals and self.rate(switch) != 0 for switch in lost):
            return None
        terms = []
        for (x, root), nodes in places.items():
            speed = self.rate(root) - self._velocities[x].xreplace({x: root})
            if speed == 0:
                continue
            left, right = (self._integrand.xreplace({n: _beside(n, s * slope) for n, slope in nodes}) for s in (-1, 1))
            term = (left - right).xreplace({x: root}) * speed
            if term.has(sympy.nan, sympy.zoo):
                return None
            terms.append((sympy.Piecewise((term, sympy.And(*self._intervals[x].bounds(root))), (0, True)), x, root))
        return terms

    def _innermost(self, expr: Expr) -> Symbol | None:
        return next((x for x in reversed(list(self._support)) if expr.has_free(x)), None)

    def _zeros(self, exprs: Iterable[Expr], x: Symbol | None) -> list[Expr]:
        own = (factor for factor in vanishing_factors(exprs) if x in self._intervals and self._innermost(factor) == x)
        return list(dict.fromkeys(root for factor in own for root in roots(factor, x)))

    def _velocity(self, x: Symbol, domain: Interval, follow_jumps: bool) -> Expr:
        """A lone kink on the whole line is always followed: the flow is then a shift, and |x - m|^b stays as it is."""
        kinks = self._zeros(triggers(self._steps if follow_jumps else self._nodes), x)
        cases = []
        for (lower, when), (upper, also) in product(_branches(domain.lower), _branches(domain.upper)):
            bounds = [bound for bound in (lower, upper) if not bound.is_infinite]
            pins = list(dict.fromkeys(bounds + kinks))
            # Towards infinity a velocity must grow no faster than x, or mass could leave there.
            if len(pins) > 1 and not (follow_jumps and 2 in (len(pins), len(bounds))):
                self._crossing.add(x)
                pins = bounds
            cases.append((self._interpolated(x, pins), when & also))
        return sympy.Piecewise(*cases)

    def _interpolated(self, x: Symbol, pins: list[Expr]) -> Expr:
        """The polynomial velocity that moves with each of these places."""
        base = self.rate(pins[0]) if pins else S.Zero
        shapes = ((pin, Mul(*((x - other) / (pin - other) for other in pins if other != pin))) for pin in pins[1:])
        return base + Add(*((self.rate(pin) - base) * shape for pin, shape in shapes))


def _branches(bound: Expr) -> tuple[tuple[Expr, Basic], ...]:
    folded = sympy.piecewise_fold(S(bound))
    return folded.args if isinstance(folded, sympy.Piecewise) else ((folded, sympy.true),)


def _beside(node: Basic, direction: Expr) -> Basic:
    """The value of a relation or a step just off its switch, which has the sign of `direction` there."""
    return node.func(direction, 0) if isinstance(node, Relational) else node.func(direction, *node.args[1:])
