"""PyTorch as the arithmetic of generated kernels."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import torch

from symgeom.numerics.differentiable import Differentiable, Program, evaluate

_BLOCK = 2**15  # points for each thread, so that what a kernel holds stays in the cache


class Torch(Differentiable):
    """It works in float64, on every device that has it."""

    library, special = torch, torch.special

    def __init__(self, *arguments: Any) -> None:
        tensors = [torch.as_tensor(x) for x in arguments if hasattr(x, "shape") and not isinstance(x, float)]
        if any(x.is_complex() for x in tensors):
            raise TypeError("arguments must be real numbers, not complex ones")
        floats = [x.dtype for x in tensors if x.is_floating_point()]
        self.dtype = reduce(torch.promote_types, floats or [torch.get_default_dtype()])
        devices = [x.device for x in tensors] or [torch.empty(0).device]
        self.device = next((device for device in devices if device.type != "cpu"), devices[0])
        self.widest = torch.float32 if self.device.type == "mps" else torch.float64
        self.epsilon = torch.finfo(self.widest).eps / 2
        self.point = [self.number(x) for x in arguments]
        self.is_traced = torch.compiler.is_compiling() or torch.jit.is_tracing() or not all(map(_is_plain, self.point))
        self.differentiates = self.is_traced or any(map(_has_derivative, self.point))

    def number(self, x: Any) -> Any:
        if isinstance(x, torch.Tensor):
            return x.to(self.device, self.widest)
        return torch.tensor(x, dtype=self.widest, device=self.device)

    def truth(self, x: Any) -> Any:
        return x if isinstance(x, torch.Tensor) else torch.tensor(x, device=self.device)

    def constant(self, x: Any) -> Any:
        return x.detach()

    def result(self, x: Any) -> Any:
        return x.to(self.dtype)

    def if_any(self, wanted: Any, function: Callable[[], Any], otherwise: Any) -> Any:
        return function() if self.is_traced or wanted.any() else otherwise

    def where_wanted(self, wanted: Any, function: Callable[..., Any], arrays: Sequence[Any], otherwise: Any) -> Any:
        """Those points alone, where their number may vary."""
        if self.is_traced or not wanted.any():
            return super().where_wanted(wanted, function, arrays, otherwise)
        found = function(*(x.broadcast_to(wanted.shape)[wanted] for x in (wanted, *arrays)))
        return [old.masked_scatter(wanted, new) for old, new in zip(otherwise, found, strict=True)]


def _is_plain(x: Any) -> bool:
    """Whether its values can be read: no transform of `torch.func` wraps it, and it has some."""
    return type(x) is torch.Tensor and torch.func.debug_unwrap(x) is x and not x.is_meta


def _has_derivative(x: Any) -> bool:
    return x.requires_grad or torch.autograd.forward_ad.unpack_dual(x).tangent is not None


def in_torch(program: Program) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        m = Torch(*arguments)
        if m.is_traced or m.device.type != "cpu":
            return evaluate(program, m)
        batch, block = torch.broadcast_shapes((), *(x.shape for x in m.point)), _BLOCK * torch.get_num_threads()
        if batch.numel() <= block:
            return evaluate(program, m)
        columns = (x.broadcast_to(batch).reshape(-1).split(block) for x in m.point)
        blocks = [evaluate(program, Torch(*point)) for point in zip(*columns, strict=True)]
        return m.result(torch.cat(blocks).reshape((*batch, *program.shape)))

    return run
