"""The deep belief network, a baseline of Lee and Yoo (2020)."""

import torch
from sklearn.neural_network import BernoulliRBM
from torch import nn

from .._constraints import COUNT
from .._dsp.jit import Array
from .._steps.definition import estimator, parameter
from .._torch.layers import Standardize
from .._torch.tasks import Classifier
from ._table import Stacked, TableNetwork, sigmoid_layer


@estimator
class DeepBeliefClassifier(Stacked, Classifier, TableNetwork):
    """Classify features by a stack of restricted Boltzmann machines, fine-tuned under a softmax.

    The machines are scikit-learn's, and take probabilities: the standardised features pass a
    sigmoid first. NaN counts as the column's mean.

    Parameters
    ----------
    pretrain_epochs : int, default=20
        Of each machine.
    """

    pretrain_epochs: int = parameter(20, COUNT)
    batch_size: int = 64

    def _body(self, inputs: list[Array], training: Array) -> tuple[nn.Module, int]:
        table = inputs[0][training]
        layers = nn.Sequential(Standardize(table, 0, self.standardize), nn.Sigmoid())
        for width in self._widths():
            seed = int(torch.randint(2**31, ()))
            machine = BernoulliRBM(width, n_iter=self.pretrain_epochs, random_state=seed)
            with torch.no_grad():
                machine.fit(layers(torch.from_numpy(table)).numpy())
            layers.append(sigmoid_layer(machine.components_, machine.intercept_hidden_))
        return layers, width
