"""InceptionTime."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from ..._constraints import COUNT
from ..._steps.definition import component, estimator, parameter
from ..._torch.tasks import Classifier, Regressor
from .._branches import BranchNetwork, Channel, PerChannel, per_channel, times
from .._layers import BatchNorm, Conv, MaxPool, MeanOverTime, row_by_row
from .._layers.convolution import side_by_side

_BOTTLENECK = 32
_GROUP = 3  # modules under one shortcut


class _Inception(nn.Module):
    def __init__(self, n_in: int, filters: int, size: int) -> None:
        super().__init__()
        narrow = _BOTTLENECK if n_in > 1 else 1
        self.bottleneck = Conv(n_in, narrow, 1, bias=False) if n_in > 1 else nn.Identity()
        self.paths = nn.ModuleList(
            Conv(narrow, filters, times(size, share), bias=False) for share in (1, 0.5, 0.25)
        )
        self.pooled = nn.Sequential(MaxPool(3, 1, 1), Conv(n_in, filters, 1, bias=False))
        self.join = BatchNorm(4 * filters, relu=True)

    def forward(self, x: Tensor) -> Tensor:
        paths = side_by_side(self.paths, self.bottleneck(x))
        return self.join(torch.cat([*paths, row_by_row(self.pooled, x)], -1))


class _Group(nn.Module):
    def __init__(self, modules: list[nn.Module], n_in: int, width: int) -> None:
        super().__init__()
        self.main = nn.Sequential(*modules)
        self.shortcut, self.join = Conv(n_in, width, 1, bias=False), BatchNorm(width, relu=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.join(self.shortcut(x), self.main(x))


@component
class _InceptionTime(BranchNetwork):
    """Each channel passes inception modules, with a shortcut around every three, and is averaged
    over time (Dzieżyc et al., 2020). A module has three convolutions after a bottleneck, and a
    pooled path.

    Unlike in the authors' code, `filters` is used rather than overwritten by `kernel_size`, and
    normalisation's running statistics move by 0.1, not 0.01.

    Parameters
    ----------
    filters : int, list or dict, default=32
        Of each of a module's four paths.
    kernel_size : int, list or dict, default=40
        The widest kernel; the others are a half and a quarter of it.
        One value for all channels, a list in their order, or a dict by name or kind.
    depth : int, default=6
        Modules.
    """

    filters: PerChannel[int] = parameter(32, *per_channel(COUNT))
    kernel_size: PerChannel[int] = parameter(40, *per_channel(COUNT))
    depth: int = parameter(6, COUNT)

    _channel_space: ClassVar = {"filters": [16, 32, 64], "kernel_size": [21, 41, 81]}
    _shared_space: ClassVar = {"depth": [5, 6, 7]}
    _is_wide = True

    def _branch(self, channel: Channel, **settings: Any) -> tuple[nn.Module, int]:
        filters, layers = int(settings["filters"]), nn.Sequential()
        width = 4 * filters
        for first in range(0, self.depth, _GROUP):
            modules: list[nn.Module] = [
                _Inception(width if k else 1, filters, settings["kernel_size"])
                for k in range(first, min(first + _GROUP, self.depth))
            ]
            is_whole = len(modules) == _GROUP
            layers.extend([_Group(modules, width if first else 1, width)] if is_whole else modules)
        return layers.append(MeanOverTime()), width


@estimator
class InceptionTimeClassifier(_InceptionTime, Classifier):
    """Classify windows of raw signals by one InceptionTime network."""


@estimator
class InceptionTimeRegressor(_InceptionTime, Regressor):
    """Predict numbers from windows of raw signals by one InceptionTime network."""
