"""Helpers that compute the integrals and sums of a formula by quadrature, all those of one density on one grid."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from sympy import Expr, Symbol

from symgeom.algebra.integrals.programs import OPERATORS, Operand, Program, Step
from symgeom.algebra.nodes import Node
from symgeom.algebra.quantity import Quantity
from symgeom.codegen.embedding import defined_names
from symgeom.codegen.names import argument_names, claim, unused
from symgeom.codegen.opaque import Helper, after_their_arguments
from symgeom.codegen.rendering import render
from symgeom.codegen.sensitivity import resolved
from symgeom.errors import CodeGenerationError

if TYPE_CHECKING:
    from symgeom.algebra.integrals.planning import Plan

RUNTIME = ("intervals", "trapezoid", "quadrature", "batches", "scaled")
_TEMPLATE = "integrals.py.jinja"
_PRECEDENCE = {"*": 2, "/": 2, "+": 1, "-": 1}  # comparisons have 0
_ATOM = 3
_LONGEST_INLINED = 24  # characters


def integral_helpers(nodes: Sequence[Expr], quantity: Quantity) -> list[Helper]:
    helpers = after_their_arguments(_quadratures(nodes), quantity)
    if quantity.pair and () in quantity.components:
        arguments = resolved(nodes, quantity)
        helpers.append(Helper(tuple(nodes), arguments, lambda name: render(_TEMPLATE, "resolved", name=name)))
    return helpers


def _quadratures(nodes: Sequence[Expr]) -> list[Helper]:
    from symgeom.algebra.integrals.planning import plan

    groups: dict[tuple[Expr, ...], list[Node]] = {}
    for node in nodes:
        groups.setdefault((node,) if node.parts[1] is None else (node.parts[1], *node.support.items()), []).append(node)
    helpers = []
    for group in groups.values():
        (factor, density), support = group[0].parts, group[0].support
        weight, factors = (factor, []) if density is None else (density, [node.parts[0] for node in group])
        try:
            found = plan(weight, factors, support, scipy_is_cheap=True)
        except NotImplementedError as error:
            raise CodeGenerationError(f"cannot generate code for an integral: {error}") from None
        helpers.append(Helper(tuple(group), found.parameters, partial(_source, found, list(support)), RUNTIME))
    return helpers


def _source(plan: "Plan", variables: Sequence[Symbol], name: str) -> str:
    integrand, taken = plan.integrand, defined_names(RUNTIME) | {"scipy"}
    symbols = [part if part.is_Symbol else Symbol("constant") for part in plan.parameters]
    wanted = [argument_names([symbol])[0] for symbol in symbols]
    wanted += [f"{x}_{part}" for x in argument_names(variables) for part in ("anchor", "offset", "log_offset")]
    names = [claim(stem, taken) for stem in wanted]
    programs = {f"{name}_ends_{i}": axis.ends for i, axis in enumerate(integrand.axes, 1)}
    axes = [(axis.kind, ends) for axis, ends in zip(integrand.axes, programs, strict=True)]
    programs |= {f"{name}_log_weight": integrand.log_weight, f"{name}_factors": integrand.factors}
    programs |= {f"{name}_switches": integrand.switches} if integrand.switches else {}
    functions = [_function(own, program, names, taken) for own, program in programs.items()]  # type: ignore[arg-type]
    return render(
        _TEMPLATE,
        "helper",
        name=name,
        functions=functions,
        axes=axes,
        integrals=integrand.integrals,
        guides=integrand.guides,
        switches=integrand.switches and f"{name}_switches",
    )


def _function(name: str, program: Program, inputs: Sequence[str], taken: set[str]) -> Mapping[str, object]:
    """A step that is short and used once is written where it is used; the order of operations is kept."""
    uses = Counter([*program.outputs, *(argument for step in program.steps for argument in step.arguments)])
    texts: dict[Operand, tuple[str, int]] = {s: (own, _ATOM) for s, own in zip(program.inputs, inputs, strict=False)}
    statements: list[str] = []

    def text(operand: Operand, least: int = 0) -> str:
        written, precedence = texts[operand] if isinstance(operand, Step) else (_literal(operand), _ATOM)
        return f"({written})" if precedence < least else written

    for step in program.steps:
        if step.operation == "negative":
            texts[step] = f"-{text(step.arguments[0], _ATOM)}", _ATOM
        elif step.operation in OPERATORS:
            (left, right), level = step.arguments, _PRECEDENCE.get(step.operation, 0)
            texts[step] = f"{text(left, max(level, 1))} {step.operation} {text(right, level + 1)}", level
        else:
            function = step.operation.replace("numpy.", "np.").removeprefix("symgeom.numerics.scaled.")
            texts[step] = f"{function}({', '.join(map(text, step.arguments))})", _ATOM
        if uses[step] > 1 or len(text(step)) > _LONGEST_INLINED:
            variable = unused(f"t{len(statements) + 1}", taken)
            statements.append(f"{variable} = {text(step)}")
            texts[step] = variable, _ATOM
    return {
        "name": name,
        "parameters": inputs[: len(program.inputs)],
        "needs_scipy": any(step.operation.startswith("scipy.") for step in program.steps),
        "statements": statements,
        "outputs": list(map(text, program.outputs)),
    }


def _literal(number: float) -> str:
    return repr(number) if math.isfinite(number) else repr(number).replace("inf", "np.inf").replace("nan", "np.nan")
