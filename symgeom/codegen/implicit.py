"""Helpers that invert the gradient of a convex function by Newton's method."""

from collections.abc import Sequence
from functools import partial

from sympy import Expr

from symgeom.algebra.implicit import GradientEquations, ImplicitRoot
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.codegen.lowering import Lowered, lower
from symgeom.codegen.numpy_target import inner_function
from symgeom.codegen.opaque import Helper, after_their_arguments
from symgeom.codegen.rendering import render


def root_helpers(nodes: Sequence[Expr], quantity: Quantity) -> list[Helper]:
    """One for each system at each list of arguments."""
    found: list[Helper] = []
    for node in {(node.system, node.args): node for node in nodes if isinstance(node, ImplicitRoot)}.values():
        system, n = node.system, len(node.system.unknowns)
        jet = lower(_jet(system))
        arguments = (*node.args[:n], *map(node.there, system.box), *node.args[n:])
        runtime = (*(module for helper in jet.helpers for module in helper.runtime), "newton")
        roots = tuple(system.solution(node.args).values())
        found.append(Helper(roots, arguments, partial(_source, system, jet), runtime, bounds_domain=True))
    return after_their_arguments(found, quantity)


def _jet(system: GradientEquations) -> Quantity:
    return Quantity.written(
        Notation("jet", "Jet", "j", "_"), system.jet, system.unknowns + system.constants, system.region
    )


def _source(system: GradientEquations, jet: Lowered, name: str) -> str:
    evaluator, kernels, definition = inner_function(jet, f"{name.lstrip('_')}_jet")
    parts = {"name": name, "jet": evaluator, "kernels": kernels, "definition": definition, "starts": system.starts}
    return render("implicit.py.jinja", "helper", **parts)
