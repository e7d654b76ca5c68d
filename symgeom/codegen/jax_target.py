"""The JAX target."""

from collections.abc import Sequence

from symgeom.algebra.quantity import Quantity
from symgeom.codegen.one_precision import python


def module(quantities: Sequence[Quantity], title: str) -> tuple[str, list[str]]:
    """The source, and the name of each quantity's function in it."""
    return python.module(quantities, title, "jax", "JAX")
