"""The convolutional encoder with attention."""

from typing import Any

from torch import Tensor, nn

from ..._steps.definition import component, estimator
from ..._torch.devices import in_float32
from ..._torch.layers import Dense
from ..._torch.tasks import Classifier, Regressor
from .._branches import Channel
from .._layers import Conv, ExampleNorm, MaxPool, row_by_row
from .scaled import Scaled


class _PReLU(nn.PReLU):
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.flatten(0, 1)).view(x.shape)


class _Attention(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        values, scores = x.chunk(2, 2)
        return values * scores.softmax(2)


class _Stage(nn.Module):
    """A convolution, and the many light layers after it."""

    def __init__(self, n_in: int, width: int, size: int, *last: nn.Module) -> None:
        super().__init__()
        self.convolution = Conv(n_in, width, size)
        self.rest = nn.Sequential(ExampleNorm(), _PReLU(width, init=0), nn.Dropout(0.2), *last)

    def forward(self, x: Tensor) -> Tensor:
        return row_by_row(self.rest, self.convolution(x))


@component
class _Encoder(Scaled):
    """Each channel passes convolutions of 128 x 5, 256 x 11 and 512 x 21, each normalised per
    example. Half of the last filters then weigh the other half, by a softmax across filters, and a
    dense layer of 256 sigmoids is kept at every time step (Dzieżyc et al., 2020).

    As in the authors' code, and unlike in the original Encoder, nothing is summed over time.
    """

    _is_wide = True

    def _branch(self, channel: Channel, **settings: Any) -> tuple[nn.Module, int]:
        self._require(channel, 4)
        first, second, (n_in, _, size) = self._convolutions(
            [(128, 5), (256, 11), (512, 21)], settings
        )
        # These sigmoids differ from 0.5 by less than a step of bfloat16, until they are normalised.
        dense = in_float32(Dense(n_in, n_in))
        layers = nn.Sequential(
            _Stage(*first, MaxPool(2)),
            _Stage(*second, MaxPool(2)),
            _Stage(n_in, 2 * n_in, size, _Attention(), dense, nn.Sigmoid(), ExampleNorm()),
        )
        return layers, channel.n_samples // 4 * n_in


@estimator
class EncoderClassifier(_Encoder, Classifier):
    """Classify windows of raw signals by a convolutional encoder with attention."""


@estimator
class EncoderRegressor(_Encoder, Regressor):
    """Predict numbers from windows of raw signals by a convolutional encoder with attention."""
