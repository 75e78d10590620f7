"""Pooling over time."""

from torch import Tensor, nn
from torch.nn import functional

from .convolution import as_image, from_image
from .maxima import sliding_maximum
from .memory import is_large


class _Pool(nn.Module):
    def __init__(self, size: int, stride: int | None = None, padding: int = 0) -> None:
        super().__init__()
        self.window = (1, size), (1, stride or size), (0, padding)


class MaxPool(_Pool):
    def forward(self, x: Tensor) -> Tensor:
        (_, size), (_, stride), (_, padding) = self.window
        if is_large(x) and not padding:
            return sliding_maximum(x, size, stride)
        return from_image(functional.max_pool2d(as_image(x), *self.window))


class AveragePool(_Pool):
    def forward(self, x: Tensor) -> Tensor:
        return from_image(functional.avg_pool2d(as_image(x), *self.window))


class MeanOverTime(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        # A sum's gradient is a view, where a mean's is a new tensor. Half precision would overflow.
        return x.sum(1) / x.shape[1] if x.is_cpu else x.mean(1)
