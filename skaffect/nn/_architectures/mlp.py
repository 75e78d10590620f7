"""The multilayer perceptron."""

from typing import Any, ClassVar

from torch import nn

from ..._constraints import COUNT
from ..._steps.definition import component, estimator, parameter
from ..._torch.layers import Dense
from ..._torch.tasks import Classifier, Regressor
from .._branches import BranchNetwork, Channel, PerChannel, per_channel


@component
class Perceptron(BranchNetwork):
    """The dense layers of the MLP and the MLP-LSTM.

    Parameters
    ----------
    units : int, list or dict, default=500
        One value for all channels, a list in their order, or a dict by name or kind.
    depth : int, default=3
        Hidden dense layers. The paper's depth counts the output layer too.
    """

    units: PerChannel[int] = parameter(500, *per_channel(COUNT))
    depth: int = parameter(3, COUNT)

    _channel_space: ClassVar = {"units": [250, 500, 1000]}
    _shared_space: ClassVar = {"depth": [2, 3, 4]}

    def _dense_layers(self, n_samples: int, units: int) -> nn.Module:
        layers = nn.Sequential(nn.Flatten(), nn.Dropout(0.1), Dense(n_samples, units), nn.ReLU())
        for _ in range(self.depth - 1):
            layers += nn.Sequential(nn.Dropout(0.2), Dense(units, units), nn.ReLU())
        return layers.append(nn.Dropout(0.3))


@component
class _MLP(Perceptron):
    """Each channel passes dense layers with ReLUs and dropout (Dzieżyc et al., 2020)."""

    def _branch(self, channel: Channel, **settings: Any) -> tuple[nn.Module, int]:
        units = int(settings["units"])
        return self._dense_layers(channel.n_samples, units), units


@estimator
class MLPClassifier(_MLP, Classifier):
    """Classify windows of raw signals by a multilayer perceptron."""


@estimator
class MLPRegressor(_MLP, Regressor):
    """Predict numbers from windows of raw signals by a multilayer perceptron."""
