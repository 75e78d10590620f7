"""Dropping the ends of recordings."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from .._constraints import NOT_NEGATIVE
from .._frame.columns import is_timed
from .._frame.grid import Pieces, row_durations, take_pieces, timed_columns
from .._frame.index import ALREADY_CUT, has_level, level
from .._steps.definition import estimator, parameter
from ..base import FrameStep, StepTags


@estimator
class Trimmer(FrameStep):
    """Drop seconds from the start and the end of each row, without copying samples.

    The index gains ``start``, so that windows and labels keep the recording's clock. A row that
    is too short becomes empty, with a warning; if all are, that is an error.

    Parameters
    ----------
    start, end : float, default=0
        Seconds to drop. The end is that of the row's shortest column.
    uncut_only : bool, default=False
        Drop nothing from rows that are already cut to their stimulus or task. That is so where
        ``X.attrs["already_cut"]`` is true, as in the ``data`` of a published set.
    rate : float, optional
        Samples per second, for plain arrays only. The result is a frame all the same.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect import signal_frame
    >>> from skaffect.windowing import Trimmer
    >>> Trimmer(30, 30).fit_transform(signal_frame({"eda": np.ones(480)}, 4, subject="ann"))
                                            eda
    subject recording start
    ann     0         30.0   <eda 60 s at 4 Hz>
    """

    start: float = parameter(0, NOT_NEGATIVE, kw_only=False)
    end: float = parameter(0, NOT_NEGATIVE, kw_only=False)
    uncut_only: bool = parameter(False, "boolean")
    rate: float | None = None

    step_tags = StepTags(changes_rows=True)
    _wanted = "a signal or beats column"

    def _accepts(self, dtype: Any) -> bool:
        return is_timed(dtype)

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        shortest, longest = row_durations(timed_columns(frame))
        is_spared = self.uncut_only and frame.attrs.get(ALREADY_CUT)
        start, end = (0, 0) if is_spared else (self.start, self.end)
        kept = np.maximum((shortest if end else longest) - start - end, 0)
        if emptied := np.count_nonzero((kept == 0) & (longest > 0) & (start + end > 0)):
            problem = (
                f"Trimmer leaves nothing of {emptied} of {len(frame)} rows, which last no more "
                f"than the {start + end:g} s that it drops. Trim less."
            )
            if not kept.any():
                raise ValueError(problem)
            warnings.warn(problem, stacklevel=2)
        pieces = Pieces(np.arange(len(frame)), np.full(len(frame), float(start)), kept)
        trimmed = take_pieces(frame, pieces)
        if has_level(frame, "row"):
            return trimmed.set_index(pd.Index(level(frame, "row"), name="row"), append=True)
        return trimmed
