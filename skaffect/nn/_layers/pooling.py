"""Pooling over time."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .convolution import Conv, as_image, from_image
from .memory import is_plain_cpu


class _Pool(nn.Module):
    def __init__(self, size: int, stride: int | None = None, padding: int = 0) -> None:
        super().__init__()
        self.window = (1, size), (1, stride or size), (0, padding)


class MaxPool(_Pool):
    def forward(self, x: Tensor) -> Tensor:
        return from_image(functional.max_pool2d(as_image(x), *self.window))


class AveragePool(_Pool):
    def forward(self, x: Tensor) -> Tensor:
        return from_image(functional.avg_pool2d(as_image(x), *self.window))


class PeakConv(Conv):
    """A convolution, and each filter's maximum over all time."""

    bias: nn.Parameter

    def forward(self, x: Tensor) -> Tensor:
        if not is_plain_cpu(x):
            return super().forward(x).amax(1)
        with torch.no_grad():  # pooling is several times as fast as Tensor.max
            image = as_image(super().forward(x))
            peaks, places = functional.max_pool2d(image, (1, x.shape[1]), return_indices=True)
        if not torch.is_grad_enabled():
            return peaks.flatten(1)
        # Each maximum is computed again from its own steps, so the way back needs no convolution.
        padded = functional.pad(x, (0, 0, *self.zeros))
        firsts = places[..., 0] + padded.shape[1] * torch.arange(len(x)).view(-1, 1, 1)
        steps = functional.embedding(firsts + torch.arange(*self.kernel_size), padded.flatten(0, 1))
        return (steps * self.weight.mT).sum((2, 3)) + self.bias


class MeanOverTime(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        # A sum's gradient is a view, where a mean's is a new tensor. Half precision would overflow.
        return x.sum(1) / x.shape[1] if x.is_cpu else x.mean(1)
