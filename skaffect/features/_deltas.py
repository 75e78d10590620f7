"""The change of features from one frame or window to the next."""

from dataclasses import field
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from .._constraints import Columns
from .._frame.columns import with_table
from .._frame.sequences import in_time_order, recording_groups, window_times
from .._steps.definition import estimator
from ..base import FrameStep, StepTags


@estimator
class Deltas(FrameStep):
    """Add each column's change per second since the row before: this step reads other rows.

    Rows follow their ``start`` within each recording, whose first gets NaN. Without that level they
    count as one second apart. The new columns are ``<column>_delta``.

    Parameters
    ----------
    columns : str or list of str, optional
        By default every column of numbers.

    Examples
    --------
    >>> import pandas as pd
    >>> from skaffect.features import Deltas
    >>> X = pd.DataFrame({"smile": [1.0, 2.0, 0.0]}, pd.Index([0, 0.5, 1], name="start"))
    >>> Deltas().fit_transform(X)["smile_delta"].tolist()
    [nan, 2.0, -4.0]
    """

    columns: Columns = field(default=None, kw_only=False)

    step_tags = StepTags(reads_other_rows="recording")
    _wanted: ClassVar = "a column of numbers"

    def _accepts(self, dtype: Any) -> bool:
        return is_any_real_numeric_dtype(dtype)

    def _names_added(self) -> list[Any]:
        return [f"{name}_delta" for name in self.columns_]

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        recordings = recording_groups(frame)
        order, _ = in_time_order(frame, recordings)
        values = frame[self.columns_].to_numpy(float, na_value=np.nan)[order]
        seconds = np.diff(window_times(frame, len(frame))[order]).astype(float)
        seconds[np.diff(recordings[order]) != 0] = np.nan
        if (seconds == 0).any():
            raise ValueError(
                "Deltas expected one row for each subject, recording and start, but "
                f"{frame.index[order[np.argmax(seconds == 0)]]} repeats."
            )
        values[np.isinf(values)] = np.nan
        deltas = np.full(values.shape, np.nan)
        deltas[order[1:]] = np.diff(values, axis=0) / seconds[:, None]
        return with_table(frame, pd.DataFrame(deltas, frame.index, self._names_added()))
