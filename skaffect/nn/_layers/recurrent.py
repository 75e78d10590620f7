"""The LSTM that reads a window as a sequence of its two halves."""

import torch
from torch import Tensor, nn

from ..._torch.layers import Dense


class OverHalves(nn.Module):
    """Apply `layers` to each half of a window, and return an LSTM's state after both.

    The cell is Keras 2.2's, with hard sigmoids and one bias, which torch's is not. The halves of
    an odd number of samples share the middle one.
    """

    def __init__(self, layers: nn.Module, n_in: int, units: int) -> None:
        super().__init__()
        self.layers, self.units = layers, units
        # The gates are input, forget, output and then the candidate.
        self.entering = Dense(n_in, 4 * units)
        self.recurrent = Dense(units, 4 * units, bias=False)
        nn.init.ones_(self.entering.bias[units : 2 * units])
        nn.init.orthogonal_(self.recurrent.weight)

    def _step(self, drive: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        gates, candidate = drive.split(3 * self.units, 1)
        let_in, keep, let_out = (0.2 * gates + 0.5).clamp(0, 1).chunk(3, 1)
        cell = keep * cell + let_in * candidate.tanh()
        return let_out * cell.tanh(), cell

    def forward(self, x: Tensor) -> Tensor:
        half = (x.shape[1] + 1) // 2
        first, second = self.entering(self.layers(torch.cat([x[:, :half], x[:, -half:]]))).chunk(2)
        state, cell = self._step(first, first.new_zeros(()))
        return self._step(second + self.recurrent(state), cell)[0]
