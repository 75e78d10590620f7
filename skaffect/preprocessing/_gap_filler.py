"""Bridging of short gaps."""

from dataclasses import field
from typing import Any

from .._constraints import POSITIVE
from .._dsp.gaps import count_missing, fill_gaps
from .._dsp.jit import Array
from .._frame.signal import SignalDtype
from .._steps.base import RowFunction
from .._steps.definition import estimator, parameter
from ..base import SignalStep, StepTags


@estimator
class GapFiller(SignalStep):
    """Draw a straight line across each short gap, and leave long ones whole.

    Parameters
    ----------
    max_gap : float, default=1.0
        The longest gap to bridge, in seconds.
    ends : bool, default=True
        Also fill a short gap at a row's start or end, with the nearest sample.

    Examples
    --------
    >>> from numpy import nan
    >>> from skaffect.preprocessing import GapFiller
    >>> GapFiller(max_gap=0.25, rate=4).fit_transform([[1, nan, 3, nan, nan, 6]])
    array([[ 1.,  2.,  3., nan, nan,  6.]])
    """

    max_gap: float = parameter(1.0, POSITIVE, kw_only=False)
    ends: bool = parameter(True, "boolean")
    n_jobs: None = field(init=False)

    step_tags = StepTags()

    def _row_function(self, name: Any, dtype: SignalDtype) -> RowFunction:
        longest = self.max_gap * dtype.rate + 1e-6

        def fill(x: Array, out: Array) -> None:
            out[:] = x
            if count_missing(x):
                fill_gaps(out, int(min(longest, len(x))), bool(self.ends))

        return fill
