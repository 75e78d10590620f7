"""The multi-channel deep convolutional network."""

from typing import Any

from torch import nn

from ..._steps.definition import component, estimator
from ..._torch.layers import Dense
from ..._torch.tasks import Classifier, Regressor
from .._branches import Channel
from .._layers import Conv, MaxPool
from .scaled import Narrow

_HIDDEN_UNITS = 732


@component
class _MCDCNN(Narrow):
    """Each channel passes two unpadded convolutions of 8 x 5, each with a ReLU and a maximum over
    2 steps. A dense layer of 732 units follows the merge (Dzieżyc et al., 2020). A row needs 16
    samples.
    """

    def _branch(self, channel: Channel, **settings: Any) -> tuple[nn.Module, int]:
        chain = self._convolutions([(8, 5), (8, 5)], settings)
        layers = nn.Sequential()
        for shape in chain:  # the ReLU commutes with the maximum, and has half the work after it
            layers.extend([Conv(*shape, same=False), MaxPool(2), nn.ReLU()])
        return layers, self._pooled_twice(channel, chain, 2)

    def _head(self, width: int) -> tuple[nn.Module, int]:
        return nn.Sequential(Dense(width, _HIDDEN_UNITS), nn.ReLU()), _HIDDEN_UNITS


@estimator
class MCDCNNClassifier(_MCDCNN, Classifier):
    """Classify windows of raw signals by small convolutions and a wide dense layer."""


@estimator
class MCDCNNRegressor(_MCDCNN, Regressor):
    """Predict numbers from windows of raw signals by small convolutions and a wide dense layer."""
