"""The residual network."""

from typing import Any, ClassVar

from torch import nn

from ..._constraints import COUNT, POSITIVE
from ..._steps.definition import component, estimator, parameter
from ..._torch.tasks import Classifier, Regressor
from .._branches import MULTIPLIERS, BranchNetwork, Channel, PerChannel, per_channel, times
from .._layers import MeanOverTime
from .residual import Residual


@component
class _ResNet(BranchNetwork):
    """Each channel passes residual blocks with kernels of 8, 5 and 3, and is averaged over time
    (Dzieżyc et al., 2020).

    Unlike in the authors' code, normalisation's running statistics move by 0.1, not 0.01, and the
    search tries the paper's kernel multipliers, not 1, 2 and 4.

    Parameters
    ----------
    filters : int, list or dict, default=64
        Of the first block; the others have twice as many.
    kernel_multiplier : float, list or dict, default=1
        One value for all channels, a list in their order, or a dict by name or kind.
    depth : int, default=3
        Blocks.
    toom_cook : bool, default=False
        Compute convolutions on a CPU by Toom and Cook's method, which is faster on some CPUs.
    """

    filters: PerChannel[int] = parameter(64, *per_channel(COUNT))
    kernel_multiplier: PerChannel[float] = parameter(1, *per_channel(POSITIVE))
    depth: int = parameter(3, COUNT)
    toom_cook: bool = False

    _channel_space: ClassVar = {"filters": [32, 64, 128], "kernel_multiplier": MULTIPLIERS}
    _shared_space: ClassVar = {"depth": [2, 3, 4]}
    _is_wide = True

    def _branch(self, channel: Channel, **settings: Any) -> tuple[nn.Module, int]:
        sizes = [times(size, settings["kernel_multiplier"]) for size in (8, 5, 3)]
        layers, n_in = nn.Sequential(), 1
        for block in range(self.depth):
            width = int(settings["filters"]) * (2 if block else 1)
            layers.append(Residual(n_in, width, sizes, n_in != width or block < self.depth - 1))
            n_in = width
        return layers.append(MeanOverTime()), n_in


@estimator
class ResNetClassifier(_ResNet, Classifier):
    """Classify windows of raw signals by a residual network."""


@estimator
class ResNetRegressor(_ResNet, Regressor):
    """Predict numbers from windows of raw signals by a residual network."""
