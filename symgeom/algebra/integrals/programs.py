"""Straight-line programs on arrays: built once from a SymPy tree, then run here or printed as source."""

import importlib
import operator
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "negative": operator.neg,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class Step:
    """An input, or an operator or a function (by its full dotted name) applied to steps and floats."""

    __slots__ = ("arguments", "operation", "tape")

    def __init__(self, tape: "Tape", operation: str, arguments: tuple["Operand", ...] = ()) -> None:
        self.tape, self.operation, self.arguments = tape, operation, arguments

    def __add__(self, other: "Operand") -> "Operand":
        if other.operation == "negative" if isinstance(other, Step) else other < 0:
            return self - (-other)
        return self if other == 0 else self.tape.call("+", self, other)

    def __sub__(self, other: "Operand") -> "Operand":
        return self if other == 0 else 0.0 if other is self else self.tape.call("-", self, other)

    def __rsub__(self, other: float) -> "Operand":
        return -self if other == 0 else self.tape.call("-", other, self)

    def __mul__(self, other: "Operand") -> "Operand":
        if other == 1 or other == -1:
            return self if other == 1 else -self
        return 0.0 if other == 0 else self.tape.call("*", self, other)

    def __truediv__(self, other: "Operand") -> "Operand":
        return self if other == 1 else self.tape.call("/", self, other)

    def __rtruediv__(self, other: float) -> "Operand":
        return self.tape.call("/", other, self)

    def __neg__(self) -> "Operand":
        return self.arguments[0] if self.operation == "negative" else self.tape.call("negative", self)

    def __abs__(self) -> "Operand":
        return self.tape.call("numpy.abs", self)

    __radd__ = __add__
    __rmul__ = __mul__


Operand = Step | float


class Tape:
    """Makes steps, each distinct one once."""

    def __init__(self) -> None:
        self._steps: dict[tuple[Any, ...], Step] = {}

    def call(self, operation: str, *arguments: Operand) -> Step:
        key = (operation, *arguments)
        if key not in self._steps:
            self._steps[key] = Step(self, operation, arguments)
        return self._steps[key]


class Program:
    """The steps that lead from some inputs to some outputs, as a function."""

    def __init__(self, inputs: Sequence[Step], outputs: Sequence[Operand]) -> None:
        self.inputs, self.outputs = inputs, outputs
        slots: dict[Operand, int] = {step: i for i, step in enumerate(inputs)}
        stack = list(reversed(outputs))
        while stack:
            top = stack[-1]
            waiting = [a for a in top.arguments if a not in slots] if isinstance(top, Step) else []
            if waiting and top not in slots:
                stack += reversed(waiting)
            else:
                slots.setdefault(stack.pop(), len(slots))
        later = list(slots)[len(inputs) :]
        self.steps = [step for step in later if isinstance(step, Step)]
        self._start = [None if isinstance(operand, Step) else operand for operand in later]
        self._results = [slots[output] for output in outputs]
        needed, self._code = set(self._results), []
        for step in reversed(self.steps):
            reads = [slots[argument] for argument in step.arguments]
            self._code.append((slots[step], function_named(step.operation), reads, set(reads) - needed))
            needed.update(reads)
        self._code.reverse()

    def __call__(self, *inputs: Any) -> list[Any]:
        values = [*inputs, *self._start]
        for slot, function, reads, last_reads in self._code:
            values[slot] = function(*[values[i] for i in reads])
            for i in last_reads:  # so that arrays are reused while they are in cache
                values[i] = None
        return [values[i] for i in self._results]


@cache
def function_named(operation: str) -> Callable[..., Any]:
    if operation in OPERATORS:
        return OPERATORS[operation]
    module, name = operation.rsplit(".", 1)
    return getattr(importlib.import_module(module), name)
