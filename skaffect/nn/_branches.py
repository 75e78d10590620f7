"""The base of the networks that read raw signals, with one branch for each channel."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd
import torch
from sklearn.utils import Tags
from torch import Tensor, nn

from .._constraints import NAMES, POSITIVE, validate_parameter_constraints
from .._dsp.jit import Array
from .._frame.columns import (
    KnownKinds,
    check_same_columns,
    check_stated_rate,
    frame_dtypes,
    is_signal,
    is_timed,
    select_columns,
)
from .._frame.plausible import refuse_codes
from .._frame.timing import row_timing
from .._steps.definition import component, parameter
from .._torch.augmenting import BatchAugmenter
from .._torch.devices import first_layers_in_float32, in_float32
from .._torch.layers import Standardize
from .._torch.network import Network, penalty_of
from ..base import Augmenter
from ._inputs import bridge_gaps, read_columns, read_numbers
from ._layers import cpu_kernels

Value = TypeVar("Value")
PerChannel: TypeAlias = Value | Sequence[Value] | Mapping[Any, Value]
MULTIPLIERS = [0.5, 1, 2]


class Channel(NamedTuple):
    """An input of a network. `rate` is None for a plain array that came without one."""

    name: Any
    kind: str | None
    rate: float | None
    n_samples: int


def per_channel(*allowed: Any) -> list[Any]:
    """Return the constraints of a parameter that may differ between channels."""
    return [Mapping, list, tuple, *allowed]


def times(count: int, multiplier: float) -> int:
    """Return a number of filters or taps, truncated as the authors do, but at least 1."""
    return max(int(count * multiplier), 1)


class Branches(nn.Module):
    """Gives each scaled channel, as (batch, time, 1), to its branch, and joins the results."""

    def __init__(self, scalers: list[Standardize], branches: list[nn.Module], head: nn.Module):
        super().__init__()
        self.scalers, self.branches = nn.ModuleList(scalers), nn.ModuleList(branches)
        self.head = in_float32(head)
        for branch in branches:
            first_layers_in_float32(branch, n_channels=1)

    def forward(self, *channels: Tensor) -> Tensor:
        parts = zip(self.scalers, self.branches, channels, strict=True)
        outputs = [branch(scale(x).unsqueeze(2)).flatten(1) for scale, branch, x in parts]
        return self.head(torch.cat(outputs, -1))

    def penalty(self) -> Tensor | None:
        return penalty_of(self.head)


@component
class BranchNetwork(Network):
    """A network on a signal frame, or on an array of shape (rows, [channels,] samples).

    Parameters
    ----------
    columns : str or list of str, optional
        Names or kinds of the signal columns to read; by default all. Each gets a branch, at its
        own rate. Gaps are bridged, and a missing cell counts as the channel's mean.
    rate : float, optional
        Samples per second, for plain arrays only.
    toom_cook : bool, default=True
        Compute convolutions on a CPU by Toom and Cook's method, which needs fewer multiplications.
        False uses torch's own convolution, whose results differ only by rounding.

    Attributes
    ----------
    channels_ : list
        The name, kind, rate and n_samples of each branch's input.
    """

    columns: str | Sequence[str] | Callable[[Any], bool] | None = parameter(None, *NAMES, callable)
    rate: float | None = parameter(None, POSITIVE, None)
    toom_cook: bool = parameter(True, "boolean")

    # Each parameter that may differ between channels, and the others, with their search spaces.
    _channel_space: ClassVar[dict[str, Any]] = {}
    _shared_space: ClassVar[dict[str, Any]] = {}

    def _branch(self, channel: Channel, **settings: Any) -> tuple[nn.Module, int]:
        """Return a channel's layers, and how many values they give."""
        raise NotImplementedError

    def _head(self, width: int) -> tuple[nn.Module, int]:
        """Return the hidden layers after the merge, and their width."""
        return nn.Identity(), width

    def _computing(self) -> AbstractContextManager[None]:
        return cpu_kernels(self.toom_cook)

    def _require(self, channel: Channel, shortest: int) -> None:
        if channel.n_samples < shortest:
            raise ValueError(
                f"{type(self).__name__} expected at least {shortest} samples in a row of "
                f"{channel.name!r}, got {channel.n_samples}. Use longer windows, raise the "
                "channel's rate with Resampler, or leave it out with columns=."
            )

    def _read(self, X: Any, reset: bool) -> list[Array]:
        X = X.to_frame() if isinstance(X, pd.Series) and is_timed(X.dtype) else X
        dtypes = frame_dtypes(X) if isinstance(X, pd.DataFrame) else {}
        has_signals = any(map(is_timed, dtypes.values()))
        if reset:
            self._dtypes = dtypes if has_signals else None
        if self._dtypes is None:
            return self._read_array(X, reset)
        step = type(self).__name__
        if not isinstance(X, pd.DataFrame):
            raise ValueError(
                f"{step} was fitted on a signal frame, got a plain {type(X).__name__}. Build X "
                "with signal_frame or from_array."
            )
        if reset:
            self.n_features_in_ = len(dtypes)
            self.feature_names_in_ = np.array(list(dtypes), object)
            self.channels_ = self._channels_of(X, dtypes)
            self._row_timing = row_timing(X, dtypes)
        check_same_columns(self._dtypes, dtypes, [c.name for c in self.channels_], step)
        return read_columns(X, {c.name: c.n_samples for c in self.channels_}, step)

    def _channels_of(self, X: pd.DataFrame, dtypes: dict[Any, Any]) -> list[Channel]:
        step, channels = type(self).__name__, []
        signals = [name for name, dtype in dtypes.items() if is_signal(dtype)]
        for name in select_columns(dtypes, self.columns, signals, step, "a signal column"):
            dtype, length = dtypes[name], int(X[name].array.lengths.max(initial=0))
            check_stated_rate(self.rate, name, dtype, step)
            if isinstance(self.columns, KnownKinds):
                refuse_codes(name, X[name].array.samples(), step)
            if not length:
                raise ValueError(f"{step} expected samples in {name!r}, but no row has any.")
            channels.append(Channel(name, dtype.signal_kind, dtype.rate, length))
        return channels

    def _read_array(self, X: Any, reset: bool) -> list[Array]:
        step, array = type(self).__name__, read_numbers(self, X, reset, allow_nd=True)
        shape = array.shape[1:]
        if reset and (len(shape) > 2 or 0 in shape or self.columns is not None):
            raise ValueError(
                f"{step} expected an array of shape (rows, [channels,] samples) and no columns=; "
                f"got {array.shape} and columns={self.columns!r}. from_array names the channels."
            )
        if reset:
            self._shape, n_channels = shape, shape[0] if len(shape) == 2 else 1
            self.channels_ = [Channel(k, None, self.rate, shape[-1]) for k in range(n_channels)]
        if shape != self._shape:
            raise ValueError(f"{step} was fitted on rows of shape {self._shape}, got {shape}.")
        bridge_gaps(array.reshape(-1, shape[-1]))
        return list(array.reshape(len(array), -1, shape[-1]).transpose(1, 0, 2))

    def _batch_augmenter(self, augmenter: Augmenter, inputs: list[Array]) -> BatchAugmenter:
        names = [channel.name for channel in self.channels_]
        if augmenter.columns is not None:
            step, wanted = type(augmenter).__name__, "a signal column that the network reads"
            names = select_columns(self._dtypes or {}, augmenter.columns, names, step, wanted)
        rates = {k: c.rate for k, c in enumerate(self.channels_) if c.name in names}
        return BatchAugmenter(augmenter, rates)

    def _of_each_channel(self, parameter: str) -> list[Any]:
        """Return a parameter's value for each channel; a name in a dict overrides a kind."""
        step, given, channels = type(self).__name__, getattr(self, parameter), self.channels_
        names = [channel.name for channel in channels]
        if isinstance(given, Mapping):
            if unknown := set(given) - {*names, *(channel.kind for channel in channels)}:
                raise ValueError(
                    f"{step} expected names or kinds of {names} in {parameter}, got {unknown}."
                )
            default = getattr(type(self), parameter, None)
            values = [given.get(c.name, given.get(c.kind, default)) for c in channels]
        else:
            values = list(given) if isinstance(given, list | tuple) else [given] * len(channels)
        if len(values) != len(channels):
            raise ValueError(f"{step} expected one {parameter} for each of {names}, got {given!r}.")
        allowed = {parameter: self._parameter_constraints[parameter][len(per_channel()) :]}
        for value in values:
            validate_parameter_constraints(allowed, {parameter: value}, step)
        return values

    def _body(self, inputs: list[Array], training: Array) -> tuple[nn.Module, int]:
        settings = {name: self._of_each_channel(name) for name in self._channel_space}
        built = [
            self._branch(channel, **{name: values[k] for name, values in settings.items()})
            for k, channel in enumerate(self.channels_)
        ]
        scalers = [Standardize(x[training], None, self.standardize) for x in inputs]
        head, width = self._head(sum(width for _, width in built))
        return Branches(scalers, [branch for branch, _ in built], head), width

    def _search_space(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the paper's space: the part that all channels share, and the part for each."""
        optimiser = {
            "lr": [1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2],
            "decay": [0.0, 1e-5, 1e-4, 1e-3],
            "plateau_factor": [0.5, 0.2, 0.1],
            "plateau_patience": [5, 10],
        }
        searched = {name: list(values) for name, values in self._channel_space.items() if values}
        return {**optimiser, **self._shared_space}, searched

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
