"""A narrow convolution and the pooling after it, as one layer."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..._dsp.jit import Array
from . import narrow
from .convolution import Conv
from .memory import empty, is_plain_cpu
from .pooling import AveragePool, MaxPool

_MOST_INPUTS = 128  # to an output, beyond which Toom and Cook's method saves more
_WORK_PER_THREAD = 3e7  # multiply-adds


def _flat(x: Tensor) -> Array:
    return x.detach().flatten(1).contiguous().numpy()


def _widened(matrix: Tensor) -> Tensor:
    return functional.pad(matrix, (0, -matrix.shape[-1] % narrow.LANES)).contiguous()


def _on_threads(work: Callable[[slice], None], n_rows: int, multiply_adds: int) -> None:
    n_threads = min(torch.get_num_threads(), n_rows, int(multiply_adds / _WORK_PER_THREAD))
    if n_threads < 2:
        return work(slice(None))
    shares = [
        slice(k * n_rows // n_threads, (k + 1) * n_rows // n_threads) for k in range(n_threads)
    ]
    with ThreadPoolExecutor(n_threads - 1) as pool:
        others = pool.map(work, shares[1:])
        work(shares[0])
        list(others)


class _ConvolveAndPool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, pool: int, learns: bool) -> Any:
        n_out, n_in, size = weight.shape
        n_pools = (x.shape[1] - size + 1) // pool
        matrix = _widened(weight.permute(2, 1, 0).flatten(0, 1)).numpy()
        shape = narrow.padded(n_pools * pool), matrix.shape[1]
        y, sums = empty(len(x), n_pools, n_out), empty(len(x) if learns else 0, *shape)
        rows_in, rows_out, biases = _flat(x), _flat(y), bias.detach().numpy()

        def work(rows: slice) -> None:
            kept = sums[rows] if learns else empty(1, *shape)
            narrow.forward(rows_in[rows], n_in, matrix, biases, pool, kept.numpy(), rows_out[rows])

        ctx.pool, ctx.multiply_adds = pool, len(x) * shape[0] * matrix.size
        _on_threads(work, len(x), ctx.multiply_adds)
        ctx.save_for_backward(x, weight, sums)
        return y

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        (x, weight, sums), wants_dx = ctx.saved_tensors, ctx.needs_input_grad[0]
        n_out, n_in, size = weight.shape
        flipped = _widened(_widened(weight.flip(2).permute(2, 1, 0)).mT.flatten(0, 1)).numpy()
        dx = empty(len(x), x.shape[1] * wants_dx, n_in)
        each = empty(len(x), narrow.padded(size * n_in) + 1, sums.shape[2])
        rows_in, arrays = _flat(x), (sums.numpy(), _flat(grads[0]), _flat(dx), each.numpy())

        def work(rows: slice) -> None:
            narrow.backward(
                rows_in[rows], n_in, flipped, n_out, ctx.pool, *(a[rows] for a in arrays)
            )

        _on_threads(work, len(x), ctx.multiply_adds)
        total = each.sum(0)[:, :n_out]
        d_weight = total[: size * n_in].view(size, n_in, n_out).permute(2, 1, 0)
        return dx if wants_dx else None, d_weight, total[-1], None, None


class PooledConv(Conv):
    """An unpadded convolution, and the maximum of 2 steps; or, if `mean`, the mean ReLU of 3."""

    def __init__(self, n_in: int, n_out: int, size: int, mean: bool = False) -> None:
        super().__init__(n_in, n_out, size, same=False)
        self.steps = 3 if mean else 2
        self.pool = nn.Sequential(nn.ReLU(), AveragePool(3)) if mean else MaxPool(2)

    def forward(self, x: Tensor) -> Tensor:
        if not is_plain_cpu(x) or self.weight[0].numel() > _MOST_INPUTS:
            return self.pool(super().forward(x))
        return _ConvolveAndPool.apply(
            x, self.weight, self.bias, self.steps, torch.is_grad_enabled()
        )
