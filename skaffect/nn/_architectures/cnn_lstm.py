"""Convolutions under an LSTM."""

from typing import Any, ClassVar

from torch import nn

from ..._constraints import COUNT
from ..._steps.definition import component, estimator, parameter
from ..._torch.layers import Dense
from ..._torch.tasks import Classifier, Regressor
from .._branches import Channel, PerChannel, per_channel
from .._layers import Conv, MaxPool, OverHalves
from .scaled import Narrow


@component
class _CNNLSTM(Narrow):
    """Both halves of each channel pass unpadded convolutions of 32 x 2 and 64 x 4, each with a
    maximum over 2 steps, and a dense layer, all without activations. An LSTM reads those two steps
    (Dzieżyc et al., 2020). `kernel_multiplier` is 0.5 by default, as there.

    Unlike in the authors' code, the number of samples may be odd.

    Parameters
    ----------
    units : int, list or dict, default=64
        Of the dense layer and the LSTM.
    """

    kernel_multiplier: PerChannel[float] = 0.5
    units: PerChannel[int] = parameter(64, *per_channel(COUNT))

    _channel_space: ClassVar = {**Narrow._channel_space, "units": [32, 64, 128]}
    _is_wide = True

    def _branch(self, channel: Channel, **settings: Any) -> tuple[nn.Module, int]:
        chain, units = self._convolutions([(32, 2), (64, 4)], settings), int(settings["units"])
        layers = nn.Sequential()
        for shape in chain:
            layers.extend([Conv(*shape, same=False), MaxPool(2)])
        layers.extend([nn.Flatten(), Dense(self._pooled_twice(channel, chain, 2, 2), units)])
        return OverHalves(layers, units, units), units


@estimator
class CNNLSTMClassifier(_CNNLSTM, Classifier):
    """Classify windows of raw signals by convolutions and an LSTM."""


@estimator
class CNNLSTMRegressor(_CNNLSTM, Regressor):
    """Predict numbers from windows of raw signals by convolutions and an LSTM."""
