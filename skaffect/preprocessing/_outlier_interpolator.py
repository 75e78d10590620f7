"""Replacing outliers by straight lines."""

from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import validate_data

from .._constraints import POSITIVE, Columns, Interval
from .._dsp.jit import Array
from .._dsp.statistics import quantiles
from .._frame.columns import Dtypes, is_signal, with_columns
from .._frame.index import has_level, level
from .._frame.sequences import in_time_order, recording_numbers, window_times
from .._steps.definition import estimator, parameter
from ..base import FrameStep, StepTags
from ._pooled import number_table, select_poolable

# For normal values, these factors turn the median and the mean absolute deviation into the SD.
_MEDIAN_TO_SD, _MEAN_TO_SD = 1.4826022185056018, np.sqrt(np.pi / 2)
_FEWEST_VALUES = 3


def _median(x: Array) -> float:
    return quantiles(x, (0.5,))[0]


def without_outliers(values: Array, times: Array, threshold: float, window: int | None) -> Array:
    """Return a copy with each outlier on the line between its neighbours. Gaps stay."""
    from scipy.ndimage import median_filter

    result, known = values.copy(), np.flatnonzero(np.isfinite(values))
    result[np.isinf(values)] = np.nan
    if len(known) < _FEWEST_VALUES:
        return result
    x = values[known]
    is_local = window is not None and window < len(x)
    deviations = np.abs(x - (median_filter(x, window, mode="mirror") if is_local else _median(x)))
    spread = _MEDIAN_TO_SD * _median(deviations) or _MEAN_TO_SD * deviations.mean()
    if is_local:  # a value is often its own moving median, which makes the spread look small
        spread = max(spread, _MEDIAN_TO_SD * _median(np.abs(np.diff(x))) / np.sqrt(2))
    outlying = deviations > threshold * spread
    if not outlying.all():
        kept, replaced = known[~outlying], known[outlying]
        result[replaced] = np.interp(times[replaced], times[kept], values[kept])
    return result


@estimator
class OutlierInterpolator(FrameStep):
    """Replace outliers by linear interpolation; on features, it reads a recording's other windows.

    An outlier lies over `threshold` robust standard deviations (from the median absolute
    deviation, or the mean one where that is 0) from the median of its series. At an end it takes
    the nearest kept value. Gaps stay gaps.

    A series is one row of a signal column, or a number column over the windows of one recording in
    time order: those of one ``row``, or else of one subject and recording. Rows with no ``start``
    stand alone if the index names their recordings. Any other table or array is one series per
    column.

    Parameters
    ----------
    threshold : float, default=3
    window : int, optional
        Compare with the moving median of this many values instead, so that a lasting change is no
        outlier. Set it where the condition changes within a recording.
    columns : str or list of str, optional
        Names or kinds of the columns to change. By default every signal column, and in a frame
        without any every number column.

    Examples
    --------
    >>> from skaffect.preprocessing import OutlierInterpolator
    >>> OutlierInterpolator().fit_transform([[60], [62], [180], [66], [63]]).ravel()
    array([60., 62., 64., 66., 63.])
    """

    threshold: float = parameter(3, POSITIVE, kw_only=False)
    window: int | None = parameter(None, Interval(Integral, 3, None, closed="left"), None)
    columns: Columns = None

    step_tags = StepTags(reads_other_rows="recording")

    def _as_frame(self, X: Any, reset: bool) -> tuple[pd.DataFrame, dict[Any, Any], int | None]:
        if isinstance(X, pd.DataFrame | pd.Series):
            return super()._as_frame(X, reset)
        table = validate_data(self, X, reset=reset, dtype=float, ensure_all_finite=False)
        frame = pd.DataFrame(table, columns=[f"x{k}" for k in range(table.shape[1])])
        return frame, frame.dtypes.to_dict(), 2

    def _to_array(self, result: pd.DataFrame, ndim: int) -> Array:
        return result.to_numpy(copy=True)

    def _select(self, dtypes: Dtypes) -> list[Any]:
        return select_poolable(dtypes, self.columns, type(self).__name__)

    def _series(self, frame: pd.DataFrame) -> Array:
        if has_level(frame, "row"):
            return level(frame, "row")
        if not has_level(frame, "recording"):
            return np.zeros(len(frame), int)
        if has_level(frame, "start"):
            return recording_numbers(frame, type(self).__name__)
        return np.arange(len(frame))

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        changed: dict[Any, Any] = {}
        numbers = [name for name in self.columns_ if not is_signal(self.dtypes_[name])]
        for name in (name for name in self.columns_ if name not in numbers):
            changed[name], outputs = frame[name].array.allocate()
            for x, out in zip(frame[name].array.samples(), outputs, strict=True):
                out[:] = without_outliers(x, np.arange(len(x)), self.threshold, self.window)
        if numbers:
            table = number_table(frame, numbers)
            times = window_times(frame, len(frame))
            order, firsts = in_time_order(frame, self._series(frame))
            for rows in (order[a:b] for a, b in pairwise(firsts) if b - a >= _FEWEST_VALUES):
                for column in table.T:
                    column[rows] = without_outliers(
                        column[rows], times[rows], self.threshold, self.window
                    )
            changed |= zip(numbers, table.T, strict=True)
        return with_columns(frame, changed)
