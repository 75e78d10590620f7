"""Networks of sigmoid layers on a table of features."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import torch
from torch import nn

from .._dsp.jit import Array
from .._steps.definition import component, parameter
from .._torch.devices import in_float32
from .._torch.layers import Dense
from .._torch.network import Model, Network
from .._torch.parameters import Training
from ._inputs import read_numbers


@component
class Stacked(Training):
    """Layers that are pretrained one at a time.

    Parameters
    ----------
    units : list of int, default=(16, 8)
        Of each hidden layer.
    """

    units: Sequence[int] = parameter((16, 8), list, tuple)
    lr: float = 0.01

    def _widths(self) -> list[int]:
        if not self.units or not all(isinstance(n, int | np.integer) and n > 0 for n in self.units):
            raise ValueError(
                f"{type(self).__name__} expected units as positive integers, such as (16, 8); got "
                f"{self.units!r}."
            )
        return list(map(int, self.units))

    def _settings_for(self, other: Any) -> dict[str, Any]:
        """Return this estimator's parameters that the class `other` has too."""
        own = {field.name for field in fields(self)}
        return {f.name: getattr(self, f.name) for f in fields(other) if f.name in own}


class TableNetwork(Network):
    def _read(self, X: Any, reset: bool) -> list[Array]:
        return [read_numbers(self, X, reset)]

    def _module(self, inputs: list[Array], training: Array, n_outputs: int) -> Model:
        module = super()._module(inputs, training, n_outputs)
        in_float32(module.body)  # so few weights gain nothing from bfloat16
        return module


def sigmoid_layer(weight: Array, bias: Array) -> nn.Module:
    layer = Dense(weight.shape[1], weight.shape[0])
    layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return nn.Sequential(layer, nn.Sigmoid())
