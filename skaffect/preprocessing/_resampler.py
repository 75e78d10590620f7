"""Change of sampling rate."""

from collections.abc import Callable, Mapping
from dataclasses import field
from functools import partial
from typing import Any, ClassVar

import numpy as np

from .._constraints import POSITIVE
from .._dsp.fir import resample
from .._dsp.gaps import across_gaps
from .._dsp.jit import Array
from .._frame.columns import Dtypes, is_signal, select_columns
from .._frame.signal import SignalDtype, check_rate
from .._steps.base import RowFunction
from .._steps.definition import estimator
from ..base import SignalStep, StepTags

MAX_RATIO = 100_000


@estimator
class Resampler(SignalStep):
    """Bring signals to another rate, by any ratio, without aliasing.

    The Kaiser-windowed sinc is flat up to 0.38 of the lower rate. When the rate falls, all
    that would alias is at least 60 dB down. A constant stays exactly constant, the first
    sample keeps its time, and a gap keeps its place and length.

    Parameters
    ----------
    target : float, dict or callable
        The new rate in Hz; one for each name or kind, as in ``{"ppg": 8, "eda": 4}``; or a
        function from a column's dtype to its new rate.
    columns : str or list of str, optional
        Names or kinds of the columns to change; by default all that `target` covers.
    rate : float, optional
        The input's samples per second, for plain arrays only.

    Attributes
    ----------
    rates_ : dict
        The new rate of each column.
    """

    target: float | Mapping[str, float] | Callable[[SignalDtype], float] = field(kw_only=False)

    step_tags = StepTags()
    _parameter_constraints: ClassVar = {"target": [POSITIVE, Mapping, callable]}

    def _select(self, dtypes: Dtypes) -> list[Any]:
        allowed = super()._select(dtypes)
        targets: Any = self.target
        if not isinstance(targets, Mapping):
            targets = {n: targets(dtypes[n]) if callable(targets) else targets for n in allowed}
        signals = [name for name, dtype in dtypes.items() if is_signal(dtype)]
        rates = {}
        for key in sorted(targets, key=lambda key: key in dtypes):  # a name overrides a kind
            for name in select_columns(dtypes, [key], signals, "Resampler", self._wanted):
                rates[name] = check_rate(targets[key], f"the target rate of {name!r}")
        self.rates_ = {name: rates[name] for name in allowed if name in rates}
        if allowed and not self.rates_:
            raise ValueError(f"Resampler expected a rate for one of {allowed}, got {targets}.")
        return list(self.rates_)

    def _output_dtype(self, name: Any, dtype: SignalDtype) -> SignalDtype:
        return SignalDtype(self.rates_[name], dtype.signal_kind, dtype.unit)

    def _output_lengths(self, name: Any, dtype: SignalDtype, lengths: Array) -> Array:
        return np.ceil(lengths * self.rates_[name] / dtype.rate - 1e-6).astype(np.int64)

    def _row_function(self, name: Any, dtype: SignalDtype) -> RowFunction:
        step = dtype.rate / self.rates_[name]
        if max(step, 1 / step) > MAX_RATIO:
            raise ValueError(
                f"Resampler changes a rate by a factor of at most {MAX_RATIO:,}, but {name!r} "
                f"would go from {dtype.rate:g} to {self.rates_[name]:g} Hz. Rates are in Hz."
            )
        if step == 1:
            return lambda x, out: np.copyto(out, x)
        return partial(across_gaps, partial(resample, step=step), step=step)
