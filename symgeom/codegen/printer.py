"""A schedule as Python statements that take their functions from an arithmetic."""

from collections.abc import Sequence
from typing import Any

from symgeom.codegen.graph import Node, is_double
from symgeom.codegen.names import unused
from symgeom.codegen.schedule import Schedule

ATOM = 7  # the precedence of what never needs brackets
_OPERATORS = {
    "lt": ("<", 1),
    "le": ("<=", 1),
    "eq": ("==", 1),
    "ne": ("!=", 1),
    "or": ("|", 2),
    "and": ("&", 3),
    "add": ("+", 4),
    "sub": ("-", 4),
    "mul": ("*", 5),
    "div": ("/", 5),
}


class PythonPrinter:
    """A target that spells an operation differently overrides `call`, `number` or `constant`."""

    def __init__(self, schedule: Schedule, arguments: Sequence[str], helpers: Sequence[str]) -> None:
        self.schedule, self.arguments, self.helpers = schedule, arguments, helpers
        self.arithmetic = unused("m", arguments)

    def statements(self) -> list[str]:
        lines = []
        for group in self.schedule.statements:
            node, targets = group[0], ", ".join(map(self.variable, group))
            if node.operation.endswith("polygammas"):
                orders = tuple(member.detail for member in group)
                lines.append(f"[{targets}] = {self.call(node.operation, self.text(node.operands[0]), repr(orders))}")
            else:
                lines.append(f"{targets} = {self._definition(node)[0]}")
        return lines

    def outputs(self) -> list[str]:
        return list(map(self.text, self.schedule.outputs))

    def variable(self, node: Node) -> str:
        return unused(f"t{self.schedule.variables[node]}", self.arguments)

    def call(self, function: str, *arguments: str) -> str:
        return f"{self.arithmetic}.{function}({', '.join(arguments)})"

    def number(self, numerator: int, denominator: int) -> str:
        """One that no double holds."""
        return self.call("ratio", str(numerator), str(denominator))

    def constant(self, name: str) -> str:
        return f"{self.arithmetic}.{name}"

    def text(self, node: Node, binding: int = 0) -> str:
        """In brackets unless it binds at least this tightly."""
        text, precedence = (self.variable(node), ATOM) if node in self.schedule.variables else self._definition(node)
        return text if precedence >= binding else f"({text})"

    def _definition(self, node: Node) -> tuple[str, int]:
        operands = node.operands
        detail: Any = node.detail
        if node.operation in _OPERATORS:
            symbol, precedence = _OPERATORS[node.operation]
            if precedence == 1 and operands[0].value is not None:
                symbol, operands = symbol.replace("<", ">"), operands[::-1]
            return f"{self.text(operands[0], precedence)} {symbol} {self.text(operands[1], precedence + 1)}", precedence
        match node.operation:
            case "argument":
                return self.arguments[detail], ATOM
            case "number":
                return repr(float(detail)) if is_double(detail) else self.number(*detail.as_integer_ratio()), 6
            case "constant":
                return self.constant(detail), ATOM
            case "true" | "false":
                return node.operation.title(), ATOM
            case "neg":
                return f"-{self.text(operands[0], ATOM)}", 6
            case "not":  # `~` is wrong for Python's own booleans
                return f"{self.text(operands[0], ATOM)} ^ True", 0
            case "item":
                return f"{self.text(operands[0], ATOM)}[{detail}]", ATOM
            case "opaque":
                return self.call("opaque", self.helpers[detail], *map(self.text, operands)), ATOM
            case "mpmath":
                orders = [f"orders={detail[1]}"] if detail[1] else []
                return self.call("mpmath", f'"{detail[0]}"', *map(self.text, operands), *orders), ATOM
        return self.call(node.operation, *map(self.text, operands)), ATOM


class FloatPrinter(PythonPrinter):
    """For a target that has no more digits than a double."""

    def number(self, numerator: int, denominator: int) -> str:
        return repr(numerator / denominator)
