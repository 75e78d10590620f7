"""Automatic gain control."""

from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from .._constraints import POSITIVE, Interval
from .._dsp.gaps import across_gaps
from .._dsp.jit import Array, kernel
from .._frame.kinds import ARBITRARY_UNIT
from .._frame.signal import SignalDtype
from .._steps.base import RowFunction
from .._steps.definition import estimator, parameter
from ..base import SignalStep, StepTags


@kernel
def control_gain(x: Array, out: Array, block: int, max_gain: float) -> None:
    """Divide finite `x` by its envelope, a line through the peaks of neighbouring blocks."""
    n_blocks = (x.size + block - 1) // block
    peaks = np.zeros(n_blocks + 1)  # at the blocks' borders, so the line never dips below a peak
    for b in range(n_blocks):
        peak = 0.0
        for value in x[b * block : (b + 1) * block]:
            peak = max(peak, abs(value))
        peaks[b], peaks[b + 1] = max(peaks[b], peak), peak
    floor = max(peaks.mean() / max_gain, 1e-300)
    for b in range(n_blocks):
        left, right = max(peaks[b], floor), max(peaks[b + 1], floor)
        source, target = x[b * block : (b + 1) * block], out[b * block :]
        for i in range(source.size):
            target[i] = min(max(source[i] / (left + (right - left) * i / block), -1.0), 1.0)


@estimator
class GainControl(SignalStep):
    """Divide a signal by its running peak, so that it stays within ±1 and its peaks reach 1.

    An offset counts as amplitude, so high-pass the signal first. The unit becomes arbitrary.

    Parameters
    ----------
    window : float, default=2.0
        Seconds around each point over which the peak is taken; longer than one heartbeat.
    max_gain : float, default=10.0
        The most that a quiet stretch is amplified, relative to the row's mean peak.
    """

    window: float = parameter(2.0, POSITIVE, kw_only=False)
    max_gain: float = parameter(10.0, Interval(Real, 1, None, closed="left"))

    step_tags = StepTags()

    def _output_dtype(self, name: Any, dtype: SignalDtype) -> SignalDtype:
        return dtype._with_unit(ARBITRARY_UNIT)

    def _row_function(self, name: Any, dtype: SignalDtype) -> RowFunction:
        block = max(round(self.window * dtype.rate / 2), 1)
        return partial(
            across_gaps, partial(control_gain, block=block, max_gain=self.max_gain * 1.0)
        )
