"""The fully convolutional network."""

from typing import Any

from torch import nn

from ..._steps.definition import component, estimator
from ..._torch.tasks import Classifier, Regressor
from .._branches import Channel
from .._layers import BatchNorm, Conv, MeanOverTime
from .scaled import Scaled


@component
class _FCN(Scaled):
    """Each channel passes convolutions of 128 x 8, 256 x 5 and 128 x 3, each with batch
    normalisation and a ReLU, and is averaged over time (Dzieżyc et al., 2020).

    Unlike in the authors' code, normalisation's running statistics move by 0.1, not 0.01.
    """

    _is_wide = True

    def _branch(self, channel: Channel, **settings: Any) -> tuple[nn.Module, int]:
        layers = nn.Sequential()
        for n_in, width, size in self._convolutions([(128, 8), (256, 5), (128, 3)], settings):
            layers += nn.Sequential(Conv(n_in, width, size), BatchNorm(width, relu=True))
        return layers.append(MeanOverTime()), width


@estimator
class FCNClassifier(_FCN, Classifier):
    """Classify windows of raw signals by a fully convolutional network."""


@estimator
class FCNRegressor(_FCN, Regressor):
    """Predict numbers from windows of raw signals by a fully convolutional network."""
