"""JAX as the arithmetic of generated kernels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.scipy import special

from symgeom.numerics.differentiable import Differentiable, Program, evaluate


class Jax(Differentiable):
    """It works in the widest float that is enabled."""

    library, special = jnp, special

    def __init__(self, *arguments: Any, differentiates: bool) -> None:
        self.differentiates = differentiates
        self.dtype, self.widest = jnp.result_type(float, *arguments), jnp.result_type(float)
        if not jnp.issubdtype(self.dtype, jnp.floating):
            raise TypeError(f"arguments must be real numbers, not {self.dtype}")
        self.epsilon = float(jnp.finfo(self.widest).eps) / 2
        self.point = [self.number(x) for x in arguments]

    def number(self, x: Any) -> Any:
        return jnp.asarray(x, self.widest)

    def truth(self, x: Any) -> Any:
        return jnp.asarray(x)

    def constant(self, x: Any) -> Any:
        return jax.lax.stop_gradient(x)

    def result(self, x: Any) -> Any:
        return x.astype(self.dtype)

    def if_any(self, wanted: Any, function: Callable[[], Any], otherwise: Any) -> Any:
        return jax.lax.cond(_anywhere(wanted), function, lambda: otherwise)


def _anywhere(mask: Any) -> Any:
    """With one answer for a whole vmap, which would otherwise take both sides of every branch."""
    test = jax.custom_batching.custom_vmap(lambda mask: mask.any())
    test.def_vmap(lambda size, batched, masks: (_anywhere(masks), False))
    return test(mask)


def in_jax(program: Program) -> Callable[..., Any]:
    def run(differentiates: bool, *arguments: Any) -> Any:
        return evaluate(program, Jax(*arguments, differentiates=differentiates))

    function = jax.custom_jvp(partial(run, False))  # so that only derivatives pay for the gates
    function.defjvp(partial(jax.jvp, partial(run, True)))
    jitted = jax.jit(function)
    return lambda *arguments: jitted(*(float(x) if isinstance(x, int | float) else jnp.asarray(x) for x in arguments))
