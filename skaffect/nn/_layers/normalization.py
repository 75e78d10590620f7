"""Normalisation over a batch, and over one example."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..._compat import batch_norm_backward, batch_norm_update_stats, threshold_backward
from .memory import chunks, empty, is_large

EPSILON = 1e-3
_MOMENTUM = 0.1
_ASKED = [False, True, True]  # the gradients of the input, the weight and the bias


def _affine(
    x: Tensor, gain: Tensor, offset: Tensor, shortcut: Tensor | None, relu: bool, y: Tensor
) -> Tensor:
    for rows in chunks(x):
        part = torch.addcmul(offset, x[rows], gain, out=y[rows])
        if shortcut is not None:
            part.add_(shortcut[rows])
        if relu:
            part.relu_()
    return y


class _Normalize(torch.autograd.Function):
    """Training's normalisation, shortcut and ReLU, with one new tensor each way."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, shortcut: Tensor | None, layer: Any
    ) -> Tensor:
        mean, variance = batch_norm_update_stats(
            x.flatten(0, -2), layer.running_mean, layer.running_var, _MOMENTUM
        )
        per_sd = (variance + EPSILON).rsqrt()
        gain = weight * per_sd
        y = _affine(x, gain, bias - mean * gain, shortcut, layer.relu, empty(*x.shape))
        ctx.save_for_backward(x, weight, mean, per_sd, y if layer.relu else None)
        return y

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        (x, weight, mean, per_sd, y), (outer,) = ctx.saved_tensors, grads
        grad, sums = empty(*x.shape), weight.new_zeros(2, len(weight))
        for rows in chunks(x):
            if y is None:
                grad[rows] = outer[rows]
            else:
                threshold_backward(outer[rows], y[rows], 0, grad_input=grad[rows])
            tables = grad[rows].flatten(0, -2), x[rows].flatten(0, -2)
            found = batch_norm_backward(
                *tables, weight, None, None, mean, per_sd, True, 0.0, _ASKED
            )
            sums += torch.stack(found[1:])
        gain, (along, level) = weight * per_sd, sums * (len(weight) / x.numel())
        slope = -gain * per_sd * along
        offset = -gain * level - slope * mean
        has_shortcut = ctx.needs_input_grad[3]
        dx = empty(*x.shape) if has_shortcut else grad
        for rows in chunks(x):
            torch.addcmul(offset, grad[rows], gain, out=dx[rows]).addcmul_(x[rows], slope)
        return dx, *sums, grad if has_shortcut else None, None


class BatchNorm(nn.Module):
    """Normalise the last axis, add a shortcut if there is one, and optionally apply a ReLU.

    The running statistics move by a tenth per batch, and are corrected for starting at zero. At
    Keras' hundredth they would need hundreds of batches to be of use for validation. With `relu`,
    the input must be this layer's alone: prediction overwrites it.
    """

    running_mean: Tensor
    running_var: Tensor
    n_batches: Tensor

    def __init__(self, width: int, relu: bool = False) -> None:
        super().__init__()
        self.relu = relu
        self.weight, self.bias = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))
        self.register_buffer("running_mean", torch.zeros(width))
        self.register_buffer("running_var", torch.zeros(width))
        self.register_buffer("n_batches", torch.zeros(()))

    def _statistics(self) -> tuple[Tensor, Tensor]:
        seen = 1 - (1 - _MOMENTUM) ** self.n_batches
        return (
            torch.where(seen > 0, self.running_mean / seen, 0),
            torch.where(seen > 0, self.running_var / seen, 1),
        )

    def forward(self, x: Tensor, shortcut: Tensor | None = None) -> Tensor:
        learns = self.training and x.numel() > x.shape[-1]
        if learns:
            self.n_batches += 1
            mean, variance = self.running_mean, self.running_var
        else:
            mean, variance = self._statistics()
        if is_large(x) and learns and x.shape[-1] > 1:
            return _Normalize.apply(x, self.weight, self.bias, shortcut, self)
        if is_large(x) and not (learns or torch.is_grad_enabled()):
            gain = self.weight * (variance + EPSILON).rsqrt()
            out = x if self.relu else empty(*x.shape)
            return _affine(x, gain, self.bias - mean * gain, shortcut, self.relu, out)
        y = functional.batch_norm(
            x.flatten(0, -2), mean, variance, self.weight, self.bias, learns, _MOMENTUM, EPSILON
        ).view(x.shape)
        y = y if shortcut is None else y + shortcut
        return y.relu() if self.relu else y


class ExampleNorm(nn.Module):
    """Standardise each example over time and channels together, with one gain and one offset."""

    def __init__(self) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.ones(())), nn.Parameter(torch.zeros(()))

    def forward(self, x: Tensor) -> Tensor:
        centred = x - x.mean((1, 2), keepdim=True)
        # Unlike that of a square root, the norm's gradient is finite for a flat example.
        size = torch.linalg.vector_norm(centred, dim=(1, 2), keepdim=True, dtype=self.weight.dtype)
        gain = self.weight / (size / x[0].numel() ** 0.5 + EPSILON)
        return torch.addcmul(self.bias.to(x.dtype), centred, gain.to(x.dtype))
