"""The spectro-temporal residual network."""

from math import ceil, log2
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..._constraints import COUNT, POSITIVE
from ..._steps.definition import component, estimator, parameter
from ..._torch.layers import Dense
from ..._torch.tasks import Classifier, Regressor
from .._branches import MULTIPLIERS, BranchNetwork, Channel, PerChannel, per_channel, times
from .._layers import AveragePool, BatchNorm
from .residual import Residual

_POOLED_BLOCKS = 4
_L2 = 1e-3


def frame_length(rate: float) -> int:
    """Return the power of two nearest 4 s; up to 32 Hz the next one above, as the authors have."""
    return max(2 ** (ceil if rate <= 32 else round)(log2(4 * rate)), 8)


def _pooled(length: int) -> int:
    return (length - 1) // 2


class Spectrogram(nn.Module):
    """Decibels below each example's maximum, down to -80, as (batch, frames, bins)."""

    window: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("window", torch.hann_window(size))

    def forward(self, x: Tensor) -> Tensor:
        size, length = len(self.window), x.shape[1]
        hop = size // 2
        zeros = (ceil(length / hop) - 1) * hop + size - length
        frames = functional.pad(x[..., 0], (zeros // 2, zeros - zeros // 2)).unfold(1, size, hop)
        spectrum = torch.fft.rfft(frames * self.window)
        decibels = 10 * (spectrum.real.square() + spectrum.imag.square()).clamp(1e-10).log10()
        return (decibels - decibels.amax((1, 2), keepdim=True)).clamp(-80)


class _Branch(nn.Module):
    def __init__(self, widths: list[int], sizes: list[int], frame: int) -> None:
        super().__init__()
        self.spectrogram, self.spectral_norm = Spectrogram(frame), BatchNorm(1)
        self.time = nn.Sequential()
        for k, (n_in, width) in enumerate(zip([1, *widths], widths, strict=False)):
            block = Residual(n_in, width, sizes)
            if k == 0:
                block.main.insert(0, BatchNorm(1))
            self.time.extend([block, AveragePool(3, 2)] if k < _POOLED_BLOCKS else [block])
        self.time.append(BatchNorm(widths[-1]))

    def forward(self, x: Tensor) -> Tensor:
        image = self.spectral_norm(self.spectrogram(x).unsqueeze(3)).squeeze(3)
        return torch.cat(
            [functional.avg_pool2d(image, 3, 2).flatten(1), self.time(x).flatten(1)], 1
        )


class _Head(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(
            *(nn.Dropout(0.25), Dense(width, 16), nn.ReLU(), BatchNorm(16)),
            *(nn.Dropout(0.25), Dense(16, 32), nn.ReLU(), nn.Dropout(0.25)),
        )

    def penalty(self) -> Any:
        return _L2 * sum(layer.weight.square().sum() for layer in self if isinstance(layer, Dense))


@component
class _StresNet(BranchNetwork):
    """Each channel has a time branch of residual blocks, and a spectrogram of frames of about 4 s.
    Dense layers of 16 and 32 units follow the merge (Dzieżyc et al., 2020). A row needs more than
    one frame and 31 samples, and a plain array needs `rate`.

    Unlike in the authors' code, any rate will do; `filters` sets the widths, rather than
    `kernel_multiplier`; every shortcut has its convolution; normalisation's running statistics
    move by 0.1, not 0.01; and the validation loss has no weight penalty.

    Parameters
    ----------
    filters : int, list or dict, default=64
        Of the third and later blocks; the first two have a quarter and a half as many.
    kernel_multiplier : float, list or dict, default=1
        Scales the kernels of 12, 12 and 9.
        One value for all channels, a list in their order, or a dict by name or kind.
    depth : int, default=4
        Blocks.
    toom_cook : bool, default=False
        Compute convolutions on a CPU by Toom and Cook's method. With so few filters, that can be
        slower than torch's own convolution.
    """

    filters: PerChannel[int] = parameter(64, *per_channel(COUNT))
    kernel_multiplier: PerChannel[float] = parameter(1, *per_channel(POSITIVE))
    depth: int = parameter(4, COUNT)
    toom_cook: bool = False

    _channel_space: ClassVar = {"filters": [32, 64, 128], "kernel_multiplier": MULTIPLIERS}
    _shared_space: ClassVar = {"depth": [5, 6, 7]}
    _is_wide = True

    def _branch(self, channel: Channel, **settings: Any) -> tuple[nn.Module, int]:
        if channel.rate is None:
            raise ValueError(
                f"{type(self).__name__} expected rate= with a plain array, to size its spectrogram."
            )
        frame, n_pools = frame_length(channel.rate), min(self.depth, _POOLED_BLOCKS)
        self._require(channel, max(frame + 1, 2 ** (n_pools + 1) - 1))
        widths = [times(settings["filters"], min(2**k / 4, 1)) for k in range(self.depth)]
        sizes = [times(size, settings["kernel_multiplier"]) for size in (12, 12, 9)]
        steps = channel.n_samples
        n_spectral = _pooled(ceil(steps / (frame // 2))) * _pooled(frame // 2 + 1)
        for _ in range(n_pools):
            steps = _pooled(steps)
        return _Branch(widths, sizes, frame), n_spectral + steps * widths[-1]

    def _head(self, width: int) -> tuple[nn.Module, int]:
        return _Head(width), 32


@estimator
class StresNetClassifier(_StresNet, Classifier):
    """Classify windows of raw signals by residual blocks and spectrograms."""


@estimator
class StresNetRegressor(_StresNet, Regressor):
    """Predict numbers from windows of raw signals by residual blocks and spectrograms."""
