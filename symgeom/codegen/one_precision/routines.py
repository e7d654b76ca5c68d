"""The functions of a generated module, in operations that every one of these targets has."""

import inspect
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from symgeom.codegen.graph import CONDITIONS, LEAVES, Graph, Node, reachable
from symgeom.codegen.names import claim
from symgeom.codegen.one_precision.gating import gated
from symgeom.codegen.one_precision.tracing import Tracer
from symgeom.errors import CodeGenerationError
from symgeom.numerics import series
from symgeom.numerics.polygamma import reflected_polygammas

_IN_LIBRARY = (
    "sqrt power exp expm1 log log1p sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf erfc"
)
FUNCTIONS = (*_IN_LIBRARY.split(), "abs", "sign", "floor", "maximum", "minimum")
ELEMENTARY = (*LEAVES, *CONDITIONS, *FUNCTIONS, "add", "sub", "mul", "div", "neg", "where")
_POLYGAMMAS = {"polygammas": series.polygammas, "signed_polygammas": reflected_polygammas}
_OF_ONE_ARGUMENT = ("erfcx", "dawson", "scaled_ei", "ei")
_BESSEL = {"scaled_besseli": "a constant", "scaled_besselk": "an integer or half an integer"}
_IN_SYMPY = {"hurwitz": "zeta", "lambert_w": "LambertW", "ellipk": "elliptic_k", "ellipe": "elliptic_e"}
_IN_SYMPY |= {"si": "Si", "ci": "Ci"}


@dataclass(frozen=True, eq=False)
class Routine:
    """A "routine" node has one as its detail. If it has several outputs, "item" nodes pick them."""

    name: str
    summary: str
    parameters: Sequence[str]
    outputs: Sequence[Node]

    def __call__(self, m: Tracer, *arguments: Any) -> list[Any]:
        call = m.call("routine", *arguments, detail=self)
        return [m.call("item", call, detail=i) for i in range(len(self.outputs))] if self.outputs[1:] else [call]


class Library:
    """Collects routines, each after those that it calls, and the tables of their series."""

    def __init__(self, target: str, taken: set[str], *, prefix: str, differentiable: bool) -> None:
        self.target, self.taken, self.prefix, self.differentiable = target, taken, prefix, differentiable
        self.routines: list[Routine] = []
        self.tables: dict[Hashable, str] = {}
        self._traced: dict[Hashable, Routine] = {}

    def claim(self, stem: str) -> str:
        return claim(self.prefix + stem, self.taken)

    def add(
        self, stem: str, summary: str, parameters: Sequence[str], tests: Sequence[Node], values: Sequence[Node] = ()
    ) -> Routine:
        """Its outputs are the `tests` as they are, and then the `values`, with gates into their branches."""
        outputs = self._translated([*tests, *values])
        if self.differentiable:
            outputs[len(tests) :] = gated(outputs[len(tests) :])
        self.routines.append(Routine(self.claim(stem), summary, parameters, outputs))
        return self.routines[-1]

    def rule(self, function: Callable[..., Any]) -> Routine:
        """A function of numbers, which is never differentiated."""
        if function not in self._traced:
            m, parameters = Tracer(), [*inspect.signature(function).parameters][1:]
            outputs = m.nodes(function(m, *m.arguments(len(parameters))))
            self._traced[function] = self.add(function.__name__, _summary(function), parameters, outputs)
        return self._traced[function]

    def _special(self, stem: str, function: Callable[..., Any], **fixed: Any) -> Routine:
        if stem not in self._traced:
            m = Tracer()
            values = m.nodes(function(m, x=m.arguments(1)[0], **fixed))
            summary = _summary(function) + "".join(f" Here {name} = {value}." for name, value in fixed.items())
            self._traced[stem] = self.add(stem, summary, ["x"], (), values)
        return self._traced[stem]

    def _translated(self, outputs: Sequence[Node]) -> list[Node]:
        """In a new graph, where special functions are calls of routines."""
        graph, nodes = Graph(), reachable(outputs)
        orders: dict[Hashable, list[Any]] = {}
        for node in nodes:
            if node.operation in _POLYGAMMAS:
                orders.setdefault((node.operation, node.operands), []).append(node.detail)
        new: dict[Node, Node] = {}
        for node in nodes:
            operation, operands = node.operation, [new[operand] for operand in node.operands]
            if node.value is not None:
                new[node] = graph.number(node.value)
            elif operation == "rough":
                new[node] = operands[0]
            elif operation == "polynomial":
                if node.detail not in self.tables:
                    self.tables[node.detail] = self.claim(f"series_{len(self.tables) + 1}")
                new[node] = graph.call(operation, *operands, detail=(self.tables[node.detail], node.detail))
            elif operation in (*ELEMENTARY, "size", "routine", "item"):
                new[node] = graph.call("abs" if operation == "size" else operation, *operands, detail=node.detail)
            else:
                together = sorted(orders.get((operation, node.operands), ()))
                new[node] = graph.call("routine", operands[-1], detail=self._routine_for(node, together))
                if together[1:]:
                    new[node] = graph.call("item", new[node], detail=together.index(node.detail))
        return [new[node] for node in outputs]

    def _routine_for(self, node: Node, orders: Sequence[int]) -> Routine:
        operation, order = node.operation, node.operands[0].value
        if operation in _POLYGAMMAS:
            stem = "_".join([operation, *("log" if n < 0 else str(n) for n in orders)])
            return self._special(stem, _POLYGAMMAS[operation], orders=orders)
        if operation in _OF_ONE_ARGUMENT:
            return self._special(operation, getattr(series, operation))
        if operation not in _BESSEL:
            name = node.detail[0] if isinstance(node.detail, tuple) else operation
            raise refusal(self.target, repr(_IN_SYMPY.get(name, name)))
        if order is None or abs(order) > series.LARGEST_BESSEL_ORDER or ("k" in operation and order % Fraction(1, 2)):
            limit = f"{_BESSEL[operation]} of size up to {series.LARGEST_BESSEL_ORDER}"
            raise refusal(self.target, f"{operation.removeprefix('scaled_')!r} unless its order is {limit}")
        stem = f"{operation}_{order}".replace("-", "minus_").replace("/", "_over_")
        return self._special(stem, getattr(series, operation), order=float(order))


def refusal(target: str, what: str) -> CodeGenerationError:
    return CodeGenerationError(f"the {target} target cannot express {what}; the numpy target can")


def _summary(function: Callable[..., Any]) -> str:
    return (function.__doc__ or "").replace("The same", "Polygamma functions").partition("\n")[0]
