"""Large activations on a CPU.

The system hands out a large new tensor page by page, which takes ten times as long as filling it.
So large results go into recycled arrays of NumPy's, which also asks for huge pages, and all that
lies between them is computed a few rows at a time.
"""

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import prod
from typing import Any

import numpy as np
import torch
from torch import Tensor

CHUNK = 2**20  # values that stay in the cache
_ALIGNMENT = 16  # values; MKL rounds the same way only for equally aligned arrays
_SMALLEST_BLOCK = 2**16
_free_blocks: ContextVar[list[np.ndarray] | None] = ContextVar("free_blocks", default=None)
_toom_cook = ContextVar("toom_cook", default=True)


def is_plain_cpu(x: Tensor) -> bool:
    """Return whether `x` is computed on in float32, on the CPU."""
    return x.is_cpu and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")


def is_large(x: Tensor) -> bool:
    return x.numel() >= CHUNK // 4 and is_plain_cpu(x)


def may_tile(x: Tensor) -> bool:
    return _toom_cook.get() and is_plain_cpu(x)


@contextmanager
def cpu_kernels(toom_cook: bool) -> Iterator[None]:
    """Let `empty` reuse dead tensors' memory in the block, and allow tiled convolutions or not."""
    blocks, tiling = _free_blocks.set([]), _toom_cook.set(toom_cook)
    try:
        yield
    finally:
        _free_blocks.reset(blocks)
        _toom_cook.reset(tiling)


def empty(*shape: int) -> Tensor:
    """Return an uninitialised float32 tensor."""
    size, free = prod(shape), _free_blocks.get()
    if size < _SMALLEST_BLOCK or free is None:
        return torch.empty(shape, dtype=torch.float32)
    fitting = [(len(block), k) for k, block in enumerate(free) if size <= len(block) <= 2 * size]
    if fitting:
        block = free.pop(min(fitting)[1])
    else:
        block = np.empty(size + size // 16 + _ALIGNMENT, np.float32)  # batches differ by a row
        block = block[-(block.ctypes.data // block.itemsize) % _ALIGNMENT :]
    lent = block[:size].reshape(shape)
    weakref.finalize(lent, free.append, block)
    return torch.from_numpy(lent)


def chunks(x: Tensor) -> Iterator[slice]:
    """Yield slices of the rows of `x` that fit into the cache."""
    size = max(CHUNK // x[0].numel(), 1)
    return (slice(first, first + size) for first in range(0, len(x), size))


class _RowByRow(torch.autograd.Function):
    """Keeps only the input, and computes each chunk again on the way back."""

    @staticmethod
    def forward(ctx: Any, function: Callable[[Tensor], Tensor], x: Tensor, *weights: Tensor) -> Any:
        ctx.function, ctx.weights, ctx.draws = function, weights, torch.get_rng_state()
        ctx.save_for_backward(x)
        out = None
        for rows in chunks(x):
            result = function(x[rows])
            out = empty(len(x), *result.shape[1:]) if out is None else out
            out[rows] = result
        return out

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        (x,) = ctx.saved_tensors
        dx, totals = empty(*x.shape), [torch.zeros_like(weight) for weight in ctx.weights]
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.set_rng_state(ctx.draws)
            for rows in chunks(x):
                part = x[rows].detach().requires_grad_()
                dx[rows], *found = torch.autograd.grad(
                    ctx.function(part), [part, *ctx.weights], grads[0][rows]
                )
                totals = [total + one for total, one in zip(totals, found, strict=True)]
        return None, dx, *totals


def row_by_row(module: torch.nn.Module, x: Tensor) -> Tensor:
    """Return ``module(x)``, for a cheap module that treats each row alone."""
    if not is_large(x) or x.numel() < 4 * CHUNK:
        return module(x)
    return _RowByRow.apply(module, x, *(p for p in module.parameters() if p.requires_grad))
