"""Lowering for a variable given as anchor + offset, so that what vanishes at the anchor keeps all its digits."""

import math
from collections.abc import Mapping, Sequence
from functools import cache

import sympy
from sympy import Add, Basic, Expr, Symbol

from symgeom.algebra.domains import Domain, Interval
from symgeom.algebra.integrals import landmarks
from symgeom.algebra.integrals.programs import Operand, Step
from symgeom.algebra.integrals.scaled_steps import Lowering, Scaled
from symgeom.algebra.kinks import singular, triggers

_SMOOTH = (sympy.exp, sympy.log, sympy.sin, sympy.cos)


class AnchoredLowering(Lowering):
    """A sum is its value at the anchor of its innermost variable, plus a change that is found without cancellation."""

    def __init__(self, roots: Sequence[Expr], support: Mapping[Symbol, Domain], scipy_is_cheap: bool) -> None:
        super().__init__(roots, support, scipy_is_cheap)
        self.positions = {x: [Step(self, name) for name in ("anchor", "offset", "log_offset")] for x in support}
        self._continuous = {x for x, domain in support.items() if isinstance(domain, Interval)}
        ends = [end for x in self._continuous for end in (support[x].lower, support[x].upper)]  # type: ignore[union-attr]
        nodes = self.nodes + landmarks.moving_parts(ends, support)
        self._critical = set(landmarks.vanishing_factors([*singular(nodes), *triggers(nodes)]))
        if any(node.has(sympy.sin, sympy.cos) for node in self._critical):  # sin x must vanish where 1 + cos x does
            self._critical |= {node for node in nodes if isinstance(node, sympy.sin | sympy.cos)}
        self._expansion = cache(self._expand)

    def _scaled(self, expr: Basic) -> Scaled:
        if affine := self._affine(expr):
            at_anchor, slope, (_, offset, _) = affine
            return at_anchor + slope * offset, 0.0
        if expr not in self._critical or self.last(expr) < 0:
            return super()._scaled(expr)
        x = self.variables[self.last(expr)]
        parts = self._parts(expr, x) if expr.is_Add else ()
        m, e = self.add([self.scaled(part) for part in parts]) if parts and parts[0].is_Add else super()._scaled(expr)
        if x not in self._continuous or not self._can_expand(expr, x):
            return m, e
        at_anchor, change = self._expansion(expr, x, self.positions[x][1])
        near = self.own(
            "near_a_zero", at_anchor, self._magnitude(expr, x) if expr.is_Add else 1.0, change, m * self.exp(e)
        )
        return self.numpy("where", near, change * self.exp(-e), m), e

    def _logarithm(self, expr: Expr) -> Operand:
        if not (affine := self._affine(expr)):
            return super()._logarithm(expr)
        at_anchor, slope, (_, offset, log_offset) = affine
        logarithm = self.own("log_of_affine", at_anchor, slope, offset, log_offset)
        if expr.is_Add and expr.args[0] == 1:
            return self.own("log_near_one", self.value(Add._from_args(expr.args[1:])), logarithm)
        return self.own("log_near_one", (at_anchor - 1.0) + slope * offset, logarithm)

    def _affine(self, expr: Basic) -> tuple[Operand, Operand, list[Step]] | None:
        """Of a variable, or a sum affine in its innermost one: the value at the anchor, the slope and the position."""
        if not (expr.is_Add or expr.is_Symbol) or self.last(expr) < 0:
            return None
        x = self.variables[self.last(expr)]
        if not landmarks.is_affine(expr, x):
            return None
        at_anchor, slope = self._expansion(expr, x, 1.0)
        if expr in self._critical and expr.is_Add:
            magnitude = self._magnitude(expr, x) + abs(slope * self.positions[x][0])
            at_anchor = self.own("unless_rounding", at_anchor, magnitude)
        return at_anchor, slope, self.positions[x]

    def _parts(self, expr: Expr, x: Symbol) -> list[Expr]:
        """The terms, with those free of x as one: 1 - w - x must see the same 1 - w as the bound of x does."""
        moving = [term for term in expr.args if self._moves(term, x)]
        return [Add._from_args([term for term in expr.args if term not in moving]), *moving]

    def _moves(self, expr: Expr, x: Symbol) -> bool:
        return self.last(expr) == self.variables.index(x)

    def _magnitude(self, expr: Expr, x: Symbol) -> Operand:
        step = 1.0 if landmarks.is_affine(expr, x) else self.positions[x][1]
        return sum((abs(self._expansion(part, x, step)[0]) for part in self._parts(expr, x)), 0.0)

    def _can_expand(self, expr: Expr, x: Symbol) -> bool:
        if expr.is_Symbol or not self._moves(expr, x):
            return True
        known = expr.is_Add or expr.is_Mul or isinstance(expr, _SMOOTH) or (expr.is_Pow and expr.exp.is_Rational)
        return known and all(self._can_expand(argument, x) for argument in expr.args)

    def _expand(self, expr: Expr, x: Symbol, step: Operand) -> tuple[Operand, Operand]:
        """The value at the anchor of x, and the change when x moves on by `step`."""
        if not self._moves(expr, x):
            return self.value(expr), 0.0
        if expr.is_Symbol:
            return self.positions[x][0], step
        if expr.is_Add:
            values, changes = zip(*(self._expansion(part, x, step) for part in self._parts(expr, x)), strict=True)
            return sum(values, 0.0), sum(changes, 0.0)
        u, du = self._expansion(expr.args[0], x, step)
        if expr.is_Mul:
            for v, dv in (self._expansion(factor, x, step) for factor in expr.args[1:]):
                u, du = u * v, du * v if dv == 0 else du * v + (u + du) * dv
            return u, du
        if isinstance(expr, sympy.exp):
            return self.exp(u), self.exp(u) * self.numpy("expm1", du)
        if isinstance(expr, sympy.sin | sympy.cos):
            chord = self.numpy("sin", du * 0.5) * 2.0
            sine, cosine = (self.own("unless_rounding", self.numpy(name, u), abs(u)) for name in ("sin", "cos"))
            half = self.numpy("cos", du * 0.5)
            if isinstance(expr, sympy.sin):
                return sine, chord * (cosine * half - sine * chord * 0.5)
            return cosine, -chord * (sine * half + cosine * chord * 0.5)
        log_ratio = self.numpy("log1p", du / u)
        if isinstance(expr, sympy.log):
            return self.log(u), log_ratio
        value = self.power(u, p := float(expr.exp))
        if math.isclose(p, 2):
            return value, du * (u * 2.0 + du)
        change = value * self.numpy("expm1", log_ratio * p)
        return value, self.numpy("where", self.call("<", abs(du), abs(u)), change, self.power(u + du, p) - value)
