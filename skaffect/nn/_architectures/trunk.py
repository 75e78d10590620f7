"""The network of Sarkar and Etemad, as Montero Quispe et al. (2022) describe it."""

from collections.abc import Iterable
from math import log
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..._torch.layers import Dense
from ..._torch.network import Model
from .._branches import times
from .._layers import Conv, MaxPool, PeakConv, RectifiedConv

SHORTEST = 22  # samples
_RELU_GAIN = 2**0.5
_WEAKEST = 1e-3  # of the mean power; what is weaker is not raised any further


def trunk(multiplier: float) -> tuple[nn.Module, int]:
    """Return three blocks of two convolutions with the maximum over time, and their width."""
    first, second, third = (times(filters, multiplier) for filters in (32, 64, 128))
    layers = nn.Sequential(
        *(RectifiedConv(1, first, 32), RectifiedConv(first, first, 32), MaxPool(8, 2)),
        *(RectifiedConv(first, second, 16), RectifiedConv(second, second, 16), MaxPool(8, 2)),
        *(RectifiedConv(second, third, 8), PeakConv(third, third, 8), nn.ReLU()),
    )
    return layers, third


def hidden_layers(n_in: int, widths: Iterable[int], dropout: float) -> nn.Sequential:
    layers = nn.Sequential()
    for width in widths:
        layers.extend([Dense(n_in, width), nn.ReLU(), nn.Dropout(dropout)])
        n_in = width
    return layers


class TaskHeads(nn.Module):
    """For each channel and task, two hidden layers and a logit, all in one product per layer."""

    def __init__(self, n_channels: int, width: int, n_tasks: int, units: int, dropout: float):
        super().__init__()
        self.in_features, self.out_features = n_channels * width, n_channels * n_tasks
        self.units = units
        self.dropout = nn.Dropout(dropout)
        self.weights, self.biases = nn.ParameterList(), nn.ParameterList()
        for n_in, n_out in (width, units), (units, units), (units, 1):
            bound = (6 / (n_in + n_out)) ** 0.5  # Glorot's
            self.weights.append(
                torch.empty(n_channels, n_tasks, n_in, n_out).uniform_(-bound, bound)
            )
            self.biases.append(torch.zeros(n_channels, n_tasks, 1, n_out))

    def forward(self, features: Tensor) -> Tensor:
        """Return logits of shape (rows, channels * tasks)."""
        x = features.unflatten(1, (len(self.weights[0]), 1, -1)).permute(1, 2, 0, 3)
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = (self.dropout(x.relu()) if layer else x) @ weight + bias
        return x.reshape(self.out_features, -1).T


@torch.no_grad()
def start_whitened(body: Any, heads: TaskHeads, channels: list[Tensor]) -> None:
    """Rescale Glorot's weights, so that some rows of `channels` pass the layers at every frequency.

    Nearly all of a body signal's power is at low frequencies, and what tells its versions apart
    is at high ones. From plain random filters, gradient descent is slow to find that.
    """
    for scale, branch, rows in zip(body.scalers, body.branches, channels, strict=True):
        first, *others = (layer.weight for layer in branch.modules() if isinstance(layer, Conv))
        taps = first.shape[2]
        rows = functional.pad(scale(rows), (0, max(taps - rows.shape[1], 0)))
        pieces = rows.double().unfold(1, taps, taps // 4).flatten(0, 1)
        powers, shapes = torch.linalg.eigh(pieces.T @ pieces / len(pieces))
        if powers.any():
            gains = (powers + _WEAKEST * powers.mean()) ** -0.5
            first.copy_(first.double() @ (shapes * gains) @ shapes.T)
        for weight in others:
            weight.mul_(_RELU_GAIN)
    for weight in heads.weights:
        weight.mul_(_RELU_GAIN)
    # A head starts out near the share of rows that are its version.
    heads.weights[-1].mul_(0.1)
    heads.biases[-1].fill_(-log(heads.biases[-1].shape[1] - 1))


class Penalised(Model):
    """Adds `l2` times half the sum of the squares of the weights that learn, without the biases."""

    def __init__(self, body: nn.Module, output: nn.Module, l2: float) -> None:
        super().__init__(body, output)
        self.l2 = l2

    def penalty(self) -> Tensor:
        learned = [
            p for name, p in self.named_parameters() if p.requires_grad and "bias" not in name
        ]
        return sum(weight.square().sum() for weight in learned) * (self.l2 / 2)  # type: ignore[return-value]
