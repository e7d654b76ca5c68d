"""The Numba target: NumPy's module, with each formula's first pass compiled into one vectorised loop."""

from collections.abc import Sequence
from typing import Any

from symgeom.algebra.quantity import Quantity
from symgeom.codegen import numpy_target
from symgeom.codegen.elementary import written_out
from symgeom.codegen.embedding import defined_names
from symgeom.codegen.graph import OPERATORS, Node, arguments_in, reachable
from symgeom.codegen.lowering import Lowered
from symgeom.codegen.magnitudes import Magnitudes
from symgeom.codegen.names import claim, unused
from symgeom.codegen.printer import FloatPrinter
from symgeom.codegen.rendering import render
from symgeom.codegen.schedule import schedule
from symgeom.numerics.double import Double

RUNTIME = (*numpy_target.RUNTIME, "vector_math", "fused")
_IN_MATH = "sqrt sin cos tan asin acos atan atan2 asinh acosh atanh erf erfc"
_CALLS = {
    **{name: f"vector_{name}({{}})" for name in ("log", "log1p", "exp", "expm1", "power", "sinh", "cosh", "tanh")},
    **{name: f"math.{name}({{}})" for name in _IN_MATH.split()},
    **{name: f"np.{name}({{}})" for name in ("maximum", "minimum", "sign", "floor")},
    "abs": "abs({})",
    "size": "abs({})",
    "rough": "({})",
    "where": "select({})",
}
_MOST_OPERATIONS = 8000  # LLVM would take minutes over more


class _Printer(FloatPrinter):
    def call(self, function: str, *arguments: str) -> str:
        return _CALLS[function].format(", ".join(arguments))

    def constant(self, name: str) -> str:
        return f"math.{name}" if name in ("inf", "nan", "pi") else repr(float(getattr(Double, name)))


def module(quantities: Sequence[Quantity], title: str) -> tuple[str, list[str]]:
    """The source, and the name of each quantity's function in it."""
    return numpy_target.assembled(quantities, title, "Numba", RUNTIME, _variant)


def _variant(lowered: Lowered, stem: str, arguments: Sequence[str], taken: set[str]) -> dict[str, Any]:
    """A formula with an integral, or a function that only SciPy or mpmath has, keeps NumPy's evaluator."""
    variant = numpy_target.variant(lowered, stem, arguments, taken)
    count, valid, magnitudes = len(lowered.quantity.arguments), lowered.valid, Magnitudes(lowered.valid.graph)
    reserved = defined_names(RUNTIME) | {"table", "n", "i", "sure", "abs", "range"}
    names: list[str] = []
    for name in (*arguments[:count], "t"):
        names.append(unused(name, {*reserved, *names}))
    kernels = {}
    for role, form in {"direct": lowered.direct, "near": lowered.near}.items():
        if form is None:
            continue
        values = [*form.values[:-1], form.values[-1] & valid] if role == "near" else form.values
        outputs = written_out([valid & form.accurate & magnitudes.in_range([valid, form.values[0], *values]), *values])
        nodes = reachable(outputs)
        if not count or len(nodes) > _MOST_OPERATIONS or not all(map(_is_compiled, nodes)):
            return variant
        printer, read = _Printer(schedule(outputs), names, ()), arguments_in(outputs)
        kernels[role] = {
            "name": claim(f"_{stem}_fused_{role}", taken),
            "inputs": {row: name for row, name in enumerate(names) if row in read},
            "statements": printer.statements(),
            "outputs": dict(enumerate(printer.outputs(), count + 1)),
        }
    variant["helpers"].append(render("numba.py.jinja", "kernels", kernels=kernels))
    return variant | {"wrapper": render("numba.py.jinja", "evaluator", name=variant["name"], kernels=kernels)}


def _is_compiled(node: Node) -> bool:
    return node.operation in _CALLS or node.operation in OPERATORS
