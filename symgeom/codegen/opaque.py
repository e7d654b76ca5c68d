"""Nodes without a formula, such as integrals and implicit roots: a helper function in the module computes them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from sympy import Expr

from symgeom.algebra.quantity import Quantity
from symgeom.algebra.trees import subtrees


@dataclass(frozen=True)
class Helper:
    """A function of the module that gives the values of several `nodes` at once, as a sequence.

    It gets the values of `arguments` in float64, each a scalar or a block of points. Some points may be outside the
    domain: there, and wherever it fails, it gives NaN and raises nothing.
    """

    nodes: tuple[Expr, ...]
    arguments: tuple[Expr, ...]
    source: Callable[[str], str]  # its definition, from the name that it must have
    runtime: tuple[str, ...] = ()  # the modules of `symgeom.numerics` that the definition draws on, imports first
    bounds_domain: bool = False  # whether its NaN means that the point is outside, so that no limit is sought there


# For a class of nodes, what makes helpers for all those that a quantity holds.
COMPILERS: dict[type, Callable[[Sequence[Expr], Quantity], Sequence[Helper]]] = {}


def helpers(quantity: Quantity) -> Iterator[Helper]:
    """Helpers for the outermost opaque nodes. Translation refuses any node that is left without one."""
    found: dict[type, list[Expr]] = {}
    for node in subtrees(quantity.components.values(), closed=tuple(COMPILERS)):
        if kind := next((kind for kind in COMPILERS if isinstance(node, kind)), None):
            found.setdefault(kind, []).append(node)
    for kind, nodes in found.items():
        yield from COMPILERS[kind](nodes, quantity)


def after_their_arguments(found: Sequence[Helper], quantity: Quantity) -> list[Helper]:
    """Those for nodes within nodes, such as an unknown normaliser, come first."""
    arguments = dict.fromkeys(argument for helper in found for argument in helper.arguments)
    earlier = list(helpers(replace(quantity, components={(i,): x for i, x in enumerate(arguments)})))
    known = {node for helper in earlier for node in helper.nodes}
    return earlier + [helper for helper in found if not known.issuperset(helper.nodes)]
