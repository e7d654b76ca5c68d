"""Running error analysis: nodes that tell, point by point, whether a value can be trusted.

Errors are first order and in units of the arithmetic's epsilon. Wherever signs and ranges show that nothing can
cancel, the analysis is done here and costs nothing at run time.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache

from symgeom.codegen.functions import apply
from symgeom.codegen.graph import NONNEGATIVE, SELECTING, Graph, Node, Operand, is_double

_NEGLIGIBLE = 8  # a relative error that counts as one rounding
_HARMLESS = 2048  # a relative error that needs no check in a final result
_LARGEST_EXPONENT = 745  # beyond it exp leaves the range, which is noticed anyway

_EXACT = ("argument", "sign", "floor")
_ROUNDED = ("constant", "item", "opaque")
_CONTRACTING = ("sqrt", "tanh", "atan", "asinh", "erf")  # they never magnify a relative error
_EXPONENTIAL = ("exp", "expm1", "sinh", "cosh")
_FAITHFUL = ("log", "log1p", "sin", "cos", "tan", "asin", "acos", "atan2", "acosh", "atanh")
_SINGULAR_AT_ZERO = ("div", "log", "polygammas", "ei", "scaled_ei", "scaled_besselk", "uppergamma", "hurwitz")
_STEEP = 0.25  # a lower power makes much of a base that is only rounding


class ErrorAnalysis:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._tolerance = graph.call("constant", detail="tolerance", within=NONNEGATIVE)
        self._epsilon = graph.call("constant", detail="epsilon", within=NONNEGATIVE)
        self._trusted: set[Node] = set()
        self.slack = cache(self._slack)
        self.bound = cache(self._bound)
        self.accurate = cache(self._accurate)
        self.regular = cache(self._regular)

    def trust(self, x: Node) -> None:
        """Takes `x` to be off by one rounding only, for a reason that the graph does not show."""
        self._trusted.add(x)

    def size(self, x: Node) -> Node:
        """|x| in the precision of error bounds."""
        if x.operation in ("neg", "abs"):
            return self.size(x.operands[0])
        if x.value is not None:
            return self.graph.number(abs(float(x.value)))
        return self.graph.call("rough" if x.sign > 0 else "size", x, within=NONNEGATIVE)

    def _accurate(self, x: Node) -> Node:
        """Whether the relative error is within the tolerance. Factors are checked singly, as they are often shared."""
        if self.slack(x) <= _HARMLESS:
            return self.graph.true
        if x.operation in ("neg", "abs", "mul", "div", *_CONTRACTING):
            return self.graph.all(map(self.accurate, x.operands))
        if x.operation == "where":
            return self._in_chosen_branch(self.accurate, x)
        if x.operation == "exp":
            (power,) = x.operands
            out_of_range = (self.graph.number(2 * _LARGEST_EXPONENT) < self.size(power)) & self.accurate(power)
            return ((self.bound(power) <= self._tolerance) & self.regular(power)) | out_of_range
        return (self.bound(x) <= self.size(x) * self._tolerance) & self.regular(x)

    def _in_chosen_branch(self, test: Callable[[Node], Node], x: Node) -> Node:
        condition, then, otherwise = x.operands
        if test(then) is test(otherwise):
            return test(then)
        return (condition & test(then)) | (self.graph.call("not", condition) & test(otherwise))

    def _regular(self, x: Node) -> Node:
        """Whether rounding hides no singularity on the way to x. Else bounds say nothing: 0/sin(π) would be exact."""
        if self.slack(x) < math.inf:
            return self.graph.true
        if x.operation == "where":
            return self._in_chosen_branch(self.regular, x)
        return self.graph.all([*map(self.regular, x.operands), self._avoids_singularity(x)])

    def _avoids_singularity(self, x: Node) -> Node:
        first, last = x.operands[0], x.operands[-1]
        match x.operation:
            case "power" if last.low < _STEEP:
                clear = self._is_clear(first, first)
                return clear if last.high < _STEEP else clear | (-last < -_STEEP)
            case "log1p":
                return self._is_clear(last, last + 1)
            case "atanh":
                return self._is_clear(last, apply("abs", last) - 1)
            case "tan":
                return self._is_clear(last, apply("cos", last))
            case "signed_polygammas":
                return self._is_clear(last, last - apply("minimum", apply("floor", last + 0.5), self.graph.number(0)))
        return self._is_clear(last, last) if x.operation in _SINGULAR_AT_ZERO else self.graph.true

    def _is_clear(self, x: Node, gap: Node) -> Node:
        """Whether the error of x is well below |gap|."""
        if not self.slack(x) or _least(gap) or (gap is x and self.slack(x) < math.inf):
            return self.graph.true
        return self.bound(x) * (self._epsilon * 64) <= self.size(gap)

    def _slack(self, x: Node) -> float:
        """A bound on the relative error at all points."""
        operation, operands = x.operation, x.operands[1:] if x.operation == "where" else x.operands
        if x.value is not None:
            return 0.0 if is_double(x.value) else 0.5
        if operation in _EXACT or operation in _ROUNDED or x in self._trusted:
            return 0.0 if operation in _EXACT else 0.5
        slacks = [self.slack(operand) for operand in operands]
        worst, last = max(slacks), operands[-1]
        if operation in SELECTING or (operation == "mul" and _is_power_of_two(operands[0])):
            return worst
        if operation in ("mul", "div"):
            return math.hypot(0.5, *([2 * worst] if operands[0] is last else slacks))
        if operation in ("add", "sub"):
            if not worst or operands[0].sign * last.sign == (1 if operation == "add" else -1):
                return math.hypot(0.5, worst)
            spread = sum(slack * _largest(operand) for slack, operand in zip(slacks, operands, strict=True) if slack)
            return 0.5 + spread / _least(x) if _least(x) else math.inf
        if (
            operation in _CONTRACTING
            or (operation == "log1p" and last.low > -0.5)
            or (operation, x.sign) == ("expm1", -1)
        ):
            return math.hypot(1, worst)
        if not worst and (operation in _EXPONENTIAL or operation in _FAITHFUL or operation == "power"):
            return 1.0
        if operation in _EXPONENTIAL and worst < math.inf:
            return 1 + worst * (1 + min(_largest(last), _LARGEST_EXPONENT))
        if operation == "log" and _least(x):
            return 1 + worst / _least(x)
        if operation == "power":
            return 1 + (slacks[0] and slacks[0] * _largest(last)) + slacks[1] * _LARGEST_EXPONENT
        if operation == "polygammas" and isinstance(x.detail, int) and x.detail > 0:
            return math.hypot(2, (x.detail + 1) * worst)
        return math.inf

    def _bound(self, x: Node) -> Node:
        """A bound on the absolute error, which is never below |x|."""
        operation, operands, size = x.operation, x.operands, self.size(x)
        if self.slack(x) <= _NEGLIGIBLE:
            return size
        first, last = operands[0], operands[-1]
        if operation in ("neg", "abs"):
            return self.bound(first)
        if operation == "maximum":
            bound = self._choice(self._exceeds(last, first), self.bound(last), self.bound(first) + self.bound(last))
            return self._choice(self._exceeds(first, last), self.bound(first), bound)
        if (
            operation == "sub" and 1 < len(_rivals(last)) <= 4 and first in (rivals := _rivals(last))
        ):  # exactly 0 where it is the largest
            leads = self.graph.all(self._exceeds(first, rival) for rival in rivals if rival is not first)
            return self._choice(leads, 0, self.bound(first) + self.bound(last))
        if operation in ("add", "sub", "minimum"):
            return self.bound(first) + self.bound(last)
        if operation == "where":
            return self._choice(first, self.bound(operands[1]), self.bound(last))
        if operation == "mul":
            clean, other = sorted(operands, key=self.slack)
            if self.slack(clean) <= _NEGLIGIBLE:
                return self.size(clean) * self.bound(other)
            # The second-order term counts when both factors have cancelled to nothing.
            reach = self.size(last) + self.bound(last) * self._epsilon
            return self.bound(first) * reach + self.size(first) * self.bound(last)
        if operation == "div":
            passed = (
                self.bound(first) if self.slack(last) <= _NEGLIGIBLE else self.bound(first) + size * self.bound(last)
            )
            return passed / self.size(last)
        if operation in _CONTRACTING or (operation == "polygammas" and x.sign):
            return size * self._relative(last)
        if operation in ("exp", "cosh"):
            return size * (self.bound(last) + 1)
        if operation in ("expm1", "sinh"):
            return size + self.size(x + 1 if operation == "expm1" else apply("cosh", last)) * self.bound(last)
        if operation in ("sin", "cos"):
            return size + self.bound(last)
        if operation == "power":
            from_base = self.size(last) * self._relative(first) if self.slack(first) else 0
            logarithm = self.size(apply("log", size + 1e-300))
            return size * (1 + from_base + (logarithm * self._relative(last) if self.slack(last) else 0))
        if operation == "log":
            return size + self._relative(last)
        if operation == "log1p":
            return size + self.bound(last) / self.size(last + 1)
        if operation == "polygammas":  # their terms are of this size, and cancel at the zeros
            return (size + (12 if x.detail else 3)) * self._relative(last)
        if operation == "scaled_besseli" and first.value is not None and first.value >= 0:
            return size * (self._relative(last) * (2 if first.value in (0, 1) else 16 + 2 * first.value))
        return self._by_differences(x)

    def _by_differences(self, x: Node) -> Node:
        return self.graph.sum([self._own_error(x), *(self._passed_on(x, i) for i in range(len(x.operands)))])

    def _choice(self, condition: Node, then: Operand, otherwise: Operand) -> Node:
        return self.graph.call("rough", self.graph.where(condition, then, otherwise), within=NONNEGATIVE)

    def _exceeds(self, x: Node, y: Node) -> Node:
        """Whether x is above y by more than their errors."""
        return (self.bound(x) + self.bound(y)) * self._epsilon * 16 < self.graph.call("rough", x - y)

    def _relative(self, x: Node) -> Node:
        if self.slack(x) <= _NEGLIGIBLE:
            return self.graph.number(max(1, round(self.slack(x))))
        return self.bound(x) / self.size(x)

    def _own_error(self, x: Node) -> Node:
        """What a library function loses on exact arguments."""
        size, first, last = self.size(x), self.size(x.operands[0]), self.size(x.operands[-1])
        match x.operation:
            case "signed_polygammas":  # the reflection's terms cancel between the poles
                order = x.detail if isinstance(x.detail, int) else 0
                peak = 0 if order > 0 and order % 2 else 24 if order < 0 else math.factorial(order) * 2 ** (order + 3)
                counts = self.graph.true if order <= 0 else x.operands[0] < 0
                return size + self._choice(counts, peak, 0)
            case "erfc":
                return size * (last * last + 4)
            case "scaled_besseli" | "scaled_besselk":
                return size * (first * 4 + 32)
            case "uppergamma" | "lowergamma":
                return size * (first * 8 + last + 32)
            case "ei" | "scaled_ei":  # it has a zero at 0.37
                return size * 32 + self._choice(-x.operands[0] < 0, 1, 0)
            case "dawson" | "erfcx" | "hurwitz" | "lambert_w":
                return size * 32
        return size

    def _passed_on(self, x: Node, position: int) -> Node:
        """The error that comes from one operand, by a difference quotient."""
        operand = x.operands[position]
        if not self.slack(operand):
            return self.graph.number(0)
        step = self._epsilon * 256
        moved = [*x.operands[:position], operand + operand * step, *x.operands[position + 1 :]]
        return self.size(apply(x.operation, *moved, detail=x.detail) - x) / step * self._relative(operand)


class FiniteErrors(ErrorAnalysis):
    """Slower, but it also bounds a function of what has cancelled to 0, which has no relative error."""

    def _avoids_singularity(self, x: Node) -> Node:
        if x.operation in _EXPONENTIAL:  # an error in the exponent could pass for underflow
            return self.bound(x.operands[0]) * self._epsilon < self.size(x.operands[0]) * 2**-20 + 1
        return super()._avoids_singularity(x)

    def _bound(self, x: Node) -> Node:
        if x.operation in (*_CONTRACTING, "power", "scaled_besseli") and self.slack(x) == math.inf:
            return self._by_differences(x)
        return super()._bound(x)

    def _passed_on(self, x: Node, position: int) -> Node:
        """The whole change from a step of many errors, taken away from the end of the function's domain."""
        operand = x.operands[position]
        if not self.slack(operand):
            return self.graph.number(0)
        step = self.bound(operand) * self._epsilon * (-32 if x.operation in ("asin", "acos", "atanh") else 32)
        moved = [*x.operands]
        moved[position] = operand + self.graph.where(operand < 0, -step, step)
        return self.size(self.graph.call(x.operation, *moved, detail=x.detail) - x) / self._epsilon


def with_errors(values: Sequence[Node]) -> list[Node]:
    """Each value, and then a bound on its error or NaN. Only that can show a 0, which never looks accurate."""
    graph = values[0].graph
    analysis, nan = FiniteErrors(graph), graph.call("constant", detail="nan")
    return [node for x in values for node in (x, graph.where(analysis.regular(x), analysis.bound(x), nan))]


def _rivals(x: Node) -> list[Node]:
    """What `x` is the largest of."""
    return [rival for operand in x.operands for rival in _rivals(operand)] if x.operation == "maximum" else [x]


def _largest(x: Node) -> float:
    return max(-x.low, x.high)


def _least(x: Node) -> float:
    return max(x.low, -x.high, 0.0)


def _is_power_of_two(x: Node) -> bool:
    return x.value is not None and (abs(x.value.numerator) * x.value.denominator).bit_count() == 1
