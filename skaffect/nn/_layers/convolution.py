"""The convolution that every architecture uses."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..._torch.layers import initialize
from .memory import may_tile
from .tiled import tiled_convolution


def as_image(x: Tensor) -> Tensor:
    """Return a view as a channels-last image of one line, for which torch's kernels are fastest."""
    return x.unsqueeze(1).permute(0, 3, 1, 2)


def from_image(image: Tensor) -> Tensor:
    return image.squeeze(2).transpose(1, 2)


def same_padding(size: int) -> tuple[int, int]:
    return (size - 1) // 2, size // 2


def convolve(x: Tensor, weight: Tensor, bias: Tensor | None, padding: tuple[int, int]) -> Tensor:
    """Convolve over time, with `padding` zeros at the two ends."""
    if may_tile(x):
        return tiled_convolution(x, weight, bias, padding)
    if x.is_cuda and x.shape[2] == 1:
        # By default cuDNN may round the samples to 11 bits (TF32); a matrix product does not.
        pieces = functional.pad(x[..., 0], padding).unfold(1, weight.shape[2], 1)
        return functional.linear(pieces, weight[:, 0], bias)
    left, right = padding
    # Padding both ends alike copies nothing, and gives outputs too many at the start.
    y = functional.conv2d(as_image(x), weight.unsqueeze(2), bias, padding=(0, right))
    return from_image(y)[:, right - left :]


class Conv(nn.Conv1d):
    """A convolution over time. With `same`, an even kernel's extra zero goes on the right."""

    def __init__(
        self, n_in: int, n_out: int, size: int, same: bool = True, bias: bool = True
    ) -> None:
        super().__init__(n_in, n_out, size, bias=bias)
        self.zeros = same_padding(size) if same else (0, 0)

    def reset_parameters(self) -> None:
        initialize(self)

    def forward(self, x: Tensor) -> Tensor:
        return convolve(x, self.weight, self.bias, self.zeros)


class RectifiedConv(Conv):
    """A convolution and a ReLU, which on the CPU share their passes over the memory."""

    def forward(self, x: Tensor) -> Tensor:
        if may_tile(x):
            return tiled_convolution(x, self.weight, self.bias, self.zeros, relu=True)
        return super().forward(x).relu()


def side_by_side(layers: Any, x: Tensor) -> list[Tensor]:
    """Return the outputs of convolutions without biases, the widest first, for concatenation.

    Tiles cost the same for any kernel up to the widest, so on the CPU the layers share them.
    """
    if not may_tile(x):
        return [layer(x) for layer in layers]
    left, right = layers[0].zeros
    kernels = [functional.pad(c.weight, (left - c.zeros[0], right - c.zeros[1])) for c in layers]
    return [convolve(x, torch.cat(kernels), None, (left, right))]
