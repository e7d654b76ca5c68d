"""The C target: one C99 file that needs only the standard library, and its header."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from sympy import Symbol

from symgeom.algebra.quantity import Quantity
from symgeom.codegen.documentation import describe, wrapped
from symgeom.codegen.graph import arguments_in, reachable
from symgeom.codegen.names import argument_names, defaults_of
from symgeom.codegen.one_precision.c_library import CFunction
from symgeom.codegen.one_precision.c_printer import RESERVED, CPrinter, commented, identifiers, result_type
from symgeom.codegen.one_precision.program import program
from symgeom.codegen.one_precision.routines import Library, Routine
from symgeom.codegen.rendering import render
from symgeom.codegen.schedule import schedule

_TAKES = "Arguments:"
_RETURNS = "Writes {size} to `out` for each point, in row-major order: NaN outside the domain."


def module(quantities: Sequence[Quantity], title: str) -> tuple[str, list[str]]:
    """The source, and the name of each quantity's single-point function in it."""
    functions = _declared(quantities, title)
    taken = {*RESERVED, *(name for f in functions for name in (f["name"], f["batch"], *f["arguments"]))}
    library = Library("c", taken, prefix="", differentiable=False)
    for quantity, function in zip(quantities, functions, strict=True):
        function["program"] = own = program(quantity, function["stem"], function["arguments"], library)
        function["driver"] = library.claim(f"{function['stem']}_components")
        function["attempts"] = [library.claim(f"try_{remedy.sample.name}") for remedy in own.remedies]
    outputs = [routine.outputs for routine in library.routines]
    text = render(
        "c.c.jinja",
        "source",
        title=_comment(wrapped(title)),
        functions=functions,
        routines=list(map(_printed, library.routines)),
        tables=library.tables,
        sizes=sorted({len(nodes) for nodes in outputs} - {1}),
        operations={node.operation for nodes in outputs for node in reachable(nodes)},
    )
    return text + "\n", [function["name"] for function in functions]


def header(quantities: Sequence[Quantity], title: str = "") -> str:
    """The declarations of the module with these quantities and this title, for C and C++."""
    functions = _declared(quantities, title)
    guard = "_".join([*(function["name"] for function in functions[:1]), str(len(functions)), "H"]).upper()
    return render("c.c.jinja", "header", title=_comment(wrapped(title)), functions=functions, guard=guard) + "\n"


def load(text: str, name: str, quantity: Quantity) -> Callable[..., Any]:
    arguments = argument_names(quantity.arguments)
    return CFunction(text, name, arguments, defaults_of(quantity, arguments), quantity.shape)


def _declared(quantities: Sequence[Quantity], title: str) -> list[dict[str, Any]]:
    """C has one name space for all that is linked, so public names start with the title."""
    (prefix,) = identifiers(argument_names([Symbol(title.lower()[:32] or "symgeom")]))
    stems = identifiers(argument_names([Symbol(quantity.notation.name) for quantity in quantities]))
    functions = []
    for quantity, stem in zip(quantities, stems, strict=True):
        name, size = f"{prefix.rstrip('_')}_{stem}", math.prod(quantity.shape)
        own = identifiers([f"{x}_" if x == name else x for x in argument_names(quantity.arguments)])
        returns = _RETURNS.format(size=f"{size} doubles of shape {quantity.shape}" if quantity.shape else "one double")
        comment = _comment(describe(quantity, stem, own, takes=_TAKES, returns=returns))
        functions.append(
            {"name": name, "batch": f"{name}_batch", "stem": stem, "arguments": own, "comment": comment, "size": size}
        )
    return functions


def _comment(lines: Sequence[str]) -> list[str]:
    return list(map(commented, lines))


def _printed(routine: Routine) -> dict[str, Any]:
    printer = CPrinter(schedule(routine.outputs), routine.parameters)
    read = arguments_in(routine.outputs)
    return {
        "name": routine.name,
        "summary": _comment(wrapped(routine.summary)),
        "type": result_type(routine.outputs),
        "parameters": routine.parameters,
        "unread": [name for position, name in enumerate(routine.parameters) if position not in read],
        "statements": printer.statements(),
        "outputs": printer.outputs(),
    }
