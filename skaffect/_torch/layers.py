"""The layers at the two ends of a network: the scaling of its input, and dense layers."""

import numpy as np
import torch
from torch import Tensor, nn

from .._dsp.jit import Array

_FARTHEST = 1e4  # standard deviations, beyond which a value could overflow a layer


def initialize(layer: nn.Linear | nn.Conv1d) -> None:
    """Draw Glorot-uniform weights, and zero the biases."""
    nn.init.xavier_uniform_(layer.weight)
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)


class Dense(nn.Linear):
    def reset_parameters(self) -> None:
        initialize(self)


class Standardize(nn.Module):
    """Scale by the mean and SD of `values` over `axis`, or not at all; NaN becomes the mean."""

    centre: Tensor
    scale: Tensor

    def __init__(self, values: Array, axis: int | None, enabled: bool) -> None:
        super().__init__()
        known = ~np.isnan(values)
        where = True if known.all() else known | ~known.any(axis, keepdims=True)
        centre = np.nan_to_num(values.mean(axis, float, where=where))
        scale = np.nan_to_num(values.std(axis, float, where=where))
        scale = np.where(scale > 1e-7 * np.abs(centre) + 1e-30, scale, 1)
        self.enabled = enabled
        self.register_buffer("centre", torch.tensor(centre, dtype=torch.float32))
        self.register_buffer("scale", torch.tensor(scale, dtype=torch.float32))

    def forward(self, x: Tensor) -> Tensor:
        if not self.enabled:
            return torch.where(x.isnan(), self.centre, x)
        return (x - self.centre).div_(self.scale).nan_to_num_(0).clamp_(-_FARTHEST, _FARTHEST)
