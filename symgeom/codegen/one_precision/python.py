"""A module for a Python library that traces and differentiates arrays."""

from collections.abc import Sequence
from typing import Any

from symgeom.algebra.quantity import Quantity
from symgeom.codegen.documentation import describe, wrapped
from symgeom.codegen.embedding import defined_names, embedded
from symgeom.codegen.graph import Node
from symgeom.codegen.names import module_names
from symgeom.codegen.one_precision.program import program
from symgeom.codegen.one_precision.routines import Library, Routine
from symgeom.codegen.printer import ATOM, FloatPrinter, PythonPrinter
from symgeom.codegen.rendering import finished, render
from symgeom.codegen.schedule import schedule

_TEMPLATE = "differentiable.py.jinja"
_RETURNS = "Returns an array of {shape}, with their dtype and device: NaN outside the domain."


class RoutinePrinter(FloatPrinter):
    def call(self, function: str, *arguments: str) -> str:
        return super().call("pow" if function == "power" else function, *arguments)

    def _definition(self, node: Node) -> tuple[str, int]:
        detail: Any = node.detail
        text, precedence = super()._definition(node)
        if node.operation == "routine":
            text = f"{detail.name}({', '.join([self.arithmetic, *map(self.text, node.operands)])})"
        elif node.operation == "not":  # PyTorch cannot trace `^ True`
            text, precedence = self.call("negation", self.text(node.operands[0])), ATOM
        elif node.operation == "polynomial":
            text = self.call("polynomial", self.text(node.operands[0]), detail[0])
        return text, precedence


def module(quantities: Sequence[Quantity], title: str, target: str, product: str) -> tuple[str, list[str]]:
    """The source, and the name of each quantity's function in it."""
    runtime = ("differentiable", f"{target}_arithmetic")
    names, arguments, taken = module_names(quantities, defined_names(runtime) | {target})
    library = Library(target, taken, prefix="_", differentiable=True)
    functions = [
        {
            "name": name,
            "docstring": describe(quantity, name, own, returns=_RETURNS),
            "evaluator": library.claim(name),
            "program": program(quantity, name, own, library),
        }
        for quantity, name, own in zip(quantities, names, arguments, strict=True)
    ]
    evaluators = render(_TEMPLATE, "evaluators", functions=functions, target=target)
    kernels = render("standalone.py.jinja", "kernels", kernels=list(map(_printed, library.routines)))
    text = render(
        _TEMPLATE,
        "module",
        title=wrapped(title),
        product=product,
        functions=functions,
        kernels=kernels,
        tables=library.tables,
        runtime=embedded(kernels + evaluators, runtime),
        evaluators=evaluators,
    )
    return finished(text, *arguments), names


def _printed(routine: Routine) -> dict[str, Any]:
    return kernel(routine, RoutinePrinter(schedule(routine.outputs), routine.parameters, ()))


def kernel(routine: Routine, printer: PythonPrinter) -> dict[str, Any]:
    """For the template's macro `kernels`."""
    statements, outputs = printer.statements(), printer.outputs()
    if statements and len(outputs) == 1:  # the last statement is the result
        outputs = [statements.pop().partition(" = ")[2]]
    return {
        "name": routine.name,
        "summary": wrapped(routine.summary),
        "parameters": [printer.arithmetic, *routine.parameters],
        "statements": statements,
        "outputs": outputs,
    }
