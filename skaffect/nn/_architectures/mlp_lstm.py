"""The multilayer perceptron under an LSTM."""

from typing import Any

from torch import nn

from ..._steps.definition import component, estimator
from ..._torch.tasks import Classifier, Regressor
from .._branches import Channel
from .._layers import OverHalves
from .mlp import Perceptron


@component
class _MLPLSTM(Perceptron):
    """Both halves of each channel pass the layers of the MLP, and an LSTM of as many units reads
    those two steps (Dzieżyc et al., 2020).

    Unlike in the authors' code, the number of samples may be odd.
    """

    def _branch(self, channel: Channel, **settings: Any) -> tuple[nn.Module, int]:
        units = int(settings["units"])
        layers = self._dense_layers((channel.n_samples + 1) // 2, units)
        return OverHalves(layers, units, units), units


@estimator
class MLPLSTMClassifier(_MLPLSTM, Classifier):
    """Classify windows of raw signals by dense layers and an LSTM."""


@estimator
class MLPLSTMRegressor(_MLPLSTM, Regressor):
    """Predict numbers from windows of raw signals by dense layers and an LSTM."""
