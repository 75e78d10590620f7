"""The small network of Zhao et al."""

from typing import Any

from torch import nn

from ..._steps.definition import component, estimator
from ..._torch.tasks import Classifier, Regressor
from .._branches import Channel
from .._layers import AveragePool, RectifiedConv
from .scaled import Narrow


@component
class _TimeCNN(Narrow):
    """Each channel passes unpadded convolutions of 6 x 7 and 12 x 7, each with a ReLU and a mean
    over 3 steps (Time-CNN in Dzieżyc et al., 2020). A row needs 33 samples.
    """

    def _branch(self, channel: Channel, **settings: Any) -> tuple[nn.Module, int]:
        chain = self._convolutions([(6, 7), (12, 7)], settings)
        layers = nn.Sequential()
        for shape in chain:
            layers.extend([RectifiedConv(*shape, same=False), AveragePool(3)])
        return layers, self._pooled_twice(channel, chain, 3)


@estimator
class TimeCNNClassifier(_TimeCNN, Classifier):
    """Classify windows of raw signals by two small convolutions."""


@estimator
class TimeCNNRegressor(_TimeCNN, Regressor):
    """Predict numbers from windows of raw signals by two small convolutions."""
