"""The bidirectional LSTM of Lee and Yoo (2020), over each recording's windows."""

import warnings
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from .._constraints import COUNT, StrOptions
from .._dsp.jit import Array
from .._frame.index import has_level
from .._frame.rows import check_rows_cover, count_rows, row_numbers
from .._frame.sequences import in_time_order, recording_numbers
from .._steps.definition import component, estimator, parameter
from .._torch.devices import in_float32
from .._torch.examples import Examples
from .._torch.layers import Standardize
from .._torch.network import Network
from .._torch.tasks import Classifier, Regressor
from ..base import StepTags
from ._inputs import read_numbers


class _Sequences(Examples):
    """Each example is a whole sequence. `inputs` are the table, and what `in_time_order` gives."""

    def _windows(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Return the positions of each sequence's windows, and which of those are not padding."""
        _, order, firsts = self.inputs
        lengths = firsts[rows + 1] - firsts[rows]
        steps = torch.arange(int(lengths.max()))
        is_real = steps < lengths[:, None]
        return order[firsts[rows, None] + steps * is_real], is_real

    def _inputs_of(self, rows: Tensor) -> list[Tensor]:
        windows, is_real = self._windows(rows)
        return [self.inputs[0][windows], is_real]


class _LabelledWindows(_Sequences):
    def _answers_of(self, rows: Tensor) -> Tensor:
        windows, is_real = self._windows(rows)
        return windows[is_real]


class _Bidirectional(nn.Module):
    """Two LSTMs on padded rows, which on a CPU are much faster than one on packed rows."""

    def __init__(self, scaler: Standardize, n_in: int, units: int, per_window: bool) -> None:
        super().__init__()
        self.scaler, self.per_window = scaler, per_window
        self.ahead, self.back = (nn.LSTM(n_in, units, batch_first=True) for _ in range(2))
        for lstm in self.ahead, self.back:
            nn.init.ones_(lstm.get_parameter("bias_ih_l0")[units : 2 * units])  # forget little

    def forward(self, x: Tensor, is_real: Tensor) -> Tensor:
        x, lengths = self.scaler(x), is_real.sum(1, keepdim=True)
        steps = torch.arange(x.shape[1], device=x.device)
        mirror = torch.where(is_real, lengths - 1 - steps, steps).unsqueeze(2)
        backwards = self.back(x.take_along_dim(mirror, 1))[0].take_along_dim(mirror, 1)
        states = torch.cat([self.ahead(x)[0], backwards], 2)
        if self.per_window:
            return states[is_real]
        return (states * is_real[..., None]).sum(1) / lengths


@component
class _SequenceLSTM(Network):
    """A bidirectional LSTM reads a table of windows' features, in the order of their ``start``.
    Sequences may have any lengths. NaN counts as the column's mean. Since batches differ in shape,
    `cuda_graphs` has no effect, and the LSTM always computes in float32.

    Parameters
    ----------
    labels : {"recording", "window"}, default="recording"
        Whether ``y`` and the answers are one per sequence, from the mean of its states, or one per
        window, in the order of X.
    sequences : {"row", "recording"}, default="row"
        What ties windows together: the index level ``row`` that `Windower` adds, without which each
        stands alone; or, for those of `make_windows`, their subject and recording.
    units : int, default=20
        In each direction.
    """

    step_tags = StepTags(learns=True, reads_other_rows="recording")
    labels: Literal["recording", "window"] = parameter(
        "recording", StrOptions({"recording", "window"})
    )
    sequences: Literal["row", "recording"] = parameter("row", StrOptions({"row", "recording"}))
    units: int = parameter(20, COUNT)
    batch_size: int = 5
    lr: float = 0.01

    _can_capture = False

    def _read(self, X: Any, reset: bool) -> list[Array]:
        table, name = read_numbers(self, X, reset), type(self).__name__
        numbers = recording_numbers(X, name) if self.sequences == "recording" else row_numbers(X)
        if numbers is None and reset and has_level(X, "start"):
            warnings.warn(
                f"{name} got windows without the level 'row', so each is a sequence of one. For "
                'those of make_windows, pass sequences="recording".',
                stacklevel=3,
            )
        return [table, *in_time_order(X, np.arange(len(table)) if numbers is None else numbers)]

    def _check_labels(self, X: Any, y: Any, n_answers: int) -> None:
        name, n_labels = type(self).__name__, count_rows(y)
        if self.labels == "recording" and self.sequences == "row" and n_labels != count_rows(X):
            check_rows_cover(X, y, name)
        if n_labels != n_answers:
            raise ValueError(
                f"{name}(labels={self.labels!r}) expected one label for each of {n_answers} "
                f'{self.labels}s, got {n_labels}. labels= is "recording" or "window".'
            )

    def _answered(self, X: Any, inputs: list[Array]) -> tuple[Any, Array]:
        table, order, firsts = inputs
        _, has_data = super()._answered(X, [table])
        if self.labels == "window":
            return X, has_data
        heads = X.iloc[order[firsts[:-1]]] if isinstance(X, pd.DataFrame) else table
        if isinstance(heads, pd.DataFrame) and has_level(X, "recording"):
            heads = heads.droplevel([name for name in ("start", "row") if has_level(X, name)])
        return heads, np.logical_or.reduceat(has_data[order], firsts[:-1])

    def _examples(self, *parts: Any) -> Examples:
        if self.labels == "recording":
            return _Sequences(*parts)
        inputs, y, weights, rows, device = parts
        _, order, firsts = inputs
        sequences = torch.searchsorted(firsts, order.argsort()[rows], right=True).unique() - 1
        # A sequence may hold windows of the other side of the split, which must not count.
        own = torch.zeros_like(weights).index_copy(0, rows, weights[rows])
        return _LabelledWindows(inputs, y, own, sequences, device)

    def _in_order(self, outputs: Array, inputs: list[Array]) -> Array:
        return outputs[inputs[1].argsort()] if self.labels == "window" else outputs

    def _body(self, inputs: list[Array], training: Array) -> tuple[nn.Module, int]:
        (table, order, firsts), per_window = inputs, self.labels == "window"
        if not per_window:
            training = order[np.isin(np.arange(len(firsts) - 1), training).repeat(np.diff(firsts))]
        scaler = Standardize(table[training], 0, self.standardize)
        body = _Bidirectional(scaler, table.shape[1], int(self.units), per_window)
        return in_float32(body), 2 * self.units


@estimator
class SequenceLSTMClassifier(_SequenceLSTM, Classifier):
    """Classify recordings or their windows from all those windows: this step reads other rows."""


@estimator
class SequenceLSTMRegressor(_SequenceLSTM, Regressor):
    """Predict numbers for recordings or their windows: this step reads other rows."""
