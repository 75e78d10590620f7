"""Pooling over time."""

from torch import Tensor, nn
from torch.nn import functional

from .convolution import as_image, from_image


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


class MaxOverTime(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        # On a CPU, pooling is several times as fast as Tensor.max.
        return functional.max_pool2d(as_image(x), (1, x.shape[1])).flatten(1)


class MeanOverTime(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        # A sum's gradient is a view, where a mean's is a new tensor. Half precision would overflow.
        return x.sum(1) / x.shape[1] if x.is_cpu else x.mean(1)
