"""The NumPy target: kernels that run in any of three arithmetics, and the evaluator that chooses among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from symgeom.algebra.quantity import Quantity
from symgeom.codegen.accuracy import with_errors
from symgeom.codegen.complexes import as_pairs, is_complex
from symgeom.codegen.documentation import describe, wrapped
from symgeom.codegen.embedding import defined_names, embedded
from symgeom.codegen.graph import LEAVES, OPERATORS, Node, reachable
from symgeom.codegen.lowering import Lowered, lower
from symgeom.codegen.names import argument_names, claim, defaults_of, module_names, unused
from symgeom.codegen.printer import PythonPrinter
from symgeom.codegen.rendering import finished, render
from symgeom.codegen.schedule import schedule
from symgeom.numerics.double_double import DoubleDouble

RUNTIME = (
    "polygamma",
    "multiprecision",
    "double",
    "double_double",
    "near_pairs",
    "resolution",
    "limits",
    "refinement",
    "evaluation",
)
_SUMMARIES = {
    "domain": "Whether the point is in the domain, and whether the formula holds there",
    "direct": "Whether they are accurate, and the distinct components",
    "careful": "The same with less overflow and cancellation",
    "errors": "For mpmath: each component, and a bound on its error in epsilons",
    "step": "Whether the two points are equal, and their distance over that to the boundary",
    "near": "For close points: whether it is accurate, and the second derivative at t",
}
_BLOCK = 16000  # points; larger blocks leave the cache, and the allocator maps fresh pages for each
_COSTLY = 20  # times as many operations take longer than double-double does
_MOST_LIVE_NUMBERS = 2**20


@dataclass(frozen=True)
class _Kernel:
    name: str
    summary: str
    parameters: Sequence[str]
    statements: Sequence[str]
    outputs: Sequence[str]
    operations: int
    variables: int


def module(quantities: Sequence[Quantity], title: str) -> tuple[str, list[str]]:
    """The source, and the name of each quantity's function in it."""
    return assembled(quantities, title, "NumPy", RUNTIME, variant)


def assembled(
    quantities: Sequence[Quantity], title: str, library: str, modules: Sequence[str], build: Callable[..., Any]
) -> tuple[str, list[str]]:
    """The same for a target that adds runtime `modules`, and to what `variant` gives."""
    names, arguments, taken = module_names(quantities, defined_names(modules))
    runtime = dict.fromkeys(modules)
    functions = []
    for quantity, name, own in zip(quantities, names, arguments, strict=True):
        real = as_pairs(quantity) if is_complex(quantity) else quantity
        variants = {name: lower(real)}
        if quantity.defaults:
            variants[f"{name}_by_default"] = lower(real.at(real.defaults))
        runtime |= {part: None for lowered in variants.values() for h in lowered.helpers for part in h.runtime}
        functions.append(
            {
                "name": name,
                "arguments": own,
                "defaults": defaults_of(quantity, own),
                "docstring": describe(quantity, name, own),
                "is_complex": real is not quantity,
                "variants": [build(lowered, stem, own, taken) for stem, lowered in variants.items()],
                "dispatcher": claim(f"_{name}_at_any", taken) if quantity.defaults else None,
            }
        )
    parts = {part: render("numpy.py.jinja", part, functions=functions) for part in ("public", "kernels", "evaluators")}
    support = embedded(parts["kernels"] + parts["evaluators"], list(runtime))
    head = {"title": wrapped(title), "library": library, "names": sorted(names)}
    text = render("numpy.py.jinja", "module", **head, runtime=support, **parts)
    return finished(text, *arguments), names


def inner_function(lowered: Lowered, stem: str) -> tuple[str, str, str]:
    """For a helper that evaluates a formula itself: the name of an evaluator, its kernels, and its assignment."""
    arguments = argument_names(lowered.quantity.arguments)
    inner = variant(lowered, stem, arguments, set(arguments))
    functions = [{"variants": [inner], "dispatcher": None}]
    kernels, assignment = (render("numpy.py.jinja", part, functions=functions) for part in ("kernels", "evaluators"))
    return inner["name"], kernels, assignment


def variant(lowered: Lowered, stem: str, arguments: Sequence[str], taken: set[str]) -> dict[str, Any]:
    """What the template needs for one evaluator."""
    own = arguments[: len(lowered.quantity.arguments)]
    helpers = [claim(f"_{stem}_helper_{i}", taken) for i, _ in enumerate(lowered.helpers, 1)]

    def kernel(role: str, outputs: Sequence[Node]) -> _Kernel:
        plan = schedule(outputs)
        parameters = [*own, unused("t", own)] if role == "near" else own
        printer = PythonPrinter(plan, parameters, helpers)
        operations = sum(node.operation not in (*LEAVES, "rough") for node in reachable(outputs))
        name, variables = claim(f"_{stem}_{role}", taken), len(set(plan.variables.values()))
        return _Kernel(
            name,
            _SUMMARIES[role],
            [printer.arithmetic, *parameters],
            printer.statements(),
            printer.outputs(),
            operations,
            variables,
        )

    forms = {"direct": lowered.direct, "careful": None if lowered.careful is lowered.direct else lowered.careful}
    outputs: dict[str, Sequence[Node]] = {"domain": (lowered.inside, lowered.valid)}
    outputs |= {role: (form.accurate, *form.values) for role, form in forms.items() if form}
    if lowered.near:
        curvature, reach, equal = lowered.near.values
        outputs |= {"step": (equal, reach), "near": (lowered.near.accurate, curvature)}
    kernels = {role: kernel(role, nodes) for role, nodes in outputs.items()}
    functions = {node.operation for node in reachable(chain(*outputs.values()))} - OPERATORS
    live = max(kernel.variables for kernel in kernels.values()) + len(lowered.layout)
    if lowered.careful.accurate.operation != "true":
        kernels["errors"] = kernel("errors", with_errors(lowered.direct.values))
    return {
        "name": claim(f"_{stem}", taken),
        "helpers": [helper.source(name).strip() for helper, name in zip(lowered.helpers, helpers, strict=True)],
        "kernels": kernels,
        # Without functions there are no error bounds either, so nothing cancels.
        "extended": bool(functions) and all(hasattr(DoubleDouble, function) for function in functions),
        "costly": "careful" in kernels and kernels["careful"].operations > _COSTLY * kernels["direct"].operations,
        "layout": np.reshape(lowered.layout, lowered.quantity.shape).tolist(),
        "block": min(_BLOCK, max(256, _MOST_LIVE_NUMBERS // live)),
        "otherwise": float(lowered.quantity.otherwise),
        "anchors": lowered.anchors,
        "wrapper": "",
    }
