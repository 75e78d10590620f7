"""Maxima over time on the CPU, whose gradients touch only the places where they were found."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..._dsp.jit import Array, kernel
from .convolution import Conv
from .memory import empty, is_plain_cpu


@kernel
def _find(x: Array, size: int, stride: int, highest: Array, places: Array) -> None:
    """Fill in each pool's maximum, and the first step of `x` that has it."""
    for row in range(len(x)):
        for pool in range(highest.shape[1]):
            best, place, first = highest[row, pool], places[row, pool], pool * stride
            for c in range(best.size):
                best[c], place[c] = x[row, first, c], first
            for t in range(first + 1, first + size):
                step, now = x[row, t], np.int32(t)
                for c in range(best.size):
                    value, before, then = step[c], best[c], place[c]
                    place[c] = now if value > before else then
                    best[c] = value if value > before else before


@kernel
def _scatter(grad: Array, places: Array, dx: Array) -> None:
    for row in range(len(dx)):
        own = dx[row]
        own[:] = 0
        for pool in range(grad.shape[1]):
            for c in range(grad.shape[2]):
                own[np.uint32(places[row, pool, c]), c] += grad[row, pool, c]


def _maxima(x: Tensor, size: int, stride: int) -> tuple[Tensor, Array]:
    shape = len(x), (x.shape[1] - size) // stride + 1, x.shape[2]
    highest, places = empty(*shape), empty(*shape).numpy().view(np.int32)
    _find(x.detach().contiguous().numpy(), size, stride, highest.numpy(), places)
    return highest, places


class _SlidingMaximum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, size: int, stride: int) -> Tensor:
        highest, places = _maxima(x, size, stride)
        ctx.shape = x.shape
        ctx.save_for_backward(torch.from_numpy(places))
        return highest

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        dx = empty(*ctx.shape)
        _scatter(grads[0].contiguous().numpy(), ctx.saved_tensors[0].numpy(), dx.numpy())
        return dx, None, None


def sliding_maximum(x: Tensor, size: int, stride: int) -> Tensor:
    return _SlidingMaximum.apply(x, size, stride)


@kernel
def _back_from_peaks(
    x: Array, weight: Array, left: int, grad: Array, places: Array, dx: Array, d_weight: Array
) -> None:
    """Fill `dx`, and add to `d_weight`, which like `weight` is (filters, taps, inputs)."""
    for row in range(len(x)):
        dx[row] = 0
        for k in range(len(weight)):
            share, first = grad[row, k], places[row, k] - left
            if share == 0:
                continue
            for t in range(max(first, 0), min(first + weight.shape[1], x.shape[1])):
                step, d_step = x[row, t], dx[row, t]
                tap, d_tap = weight[k, t - first], d_weight[k, t - first]
                for c in range(step.size):
                    d_step[c] += share * tap[c]
                    d_tap[c] += share * step[c]


class _Peaks(torch.autograd.Function):
    """Each filter's gradient comes from one step, so the way back needs no convolution."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, layer: Conv) -> Tensor:
        outputs = Conv.forward(layer, x)
        highest, places = _maxima(outputs, outputs.shape[1], 1)
        ctx.left = layer.zeros[0]
        ctx.save_for_backward(x, weight, torch.from_numpy(places[:, 0]))
        return highest[:, 0].clone()

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        x, weight, places = ctx.saved_tensors
        x, taps, grad = (t.detach().contiguous().numpy() for t in (x, weight.mT, grads[0]))
        dx, d_taps = empty(*x.shape), np.zeros_like(taps)
        _back_from_peaks(x, taps, ctx.left, grad, places.numpy(), dx.numpy(), d_taps)
        return dx, torch.from_numpy(d_taps).mT.contiguous(), grads[0].sum(0), None


class PeakConv(Conv):
    """A convolution, and each filter's maximum over all time."""

    def forward(self, x: Tensor) -> Tensor:
        if is_plain_cpu(x):
            return _Peaks.apply(x, self.weight, self.bias, self)
        return super().forward(x).max(1).values
