"""Dense layers that start as those of Keras do."""

from torch import nn


def initialize(layer: nn.Linear | nn.Conv1d) -> None:
    """Draw Glorot-uniform weights, and zero the biases."""
    nn.init.xavier_uniform_(layer.weight)
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)


class Dense(nn.Linear):
    def reset_parameters(self) -> None:
        initialize(self)
