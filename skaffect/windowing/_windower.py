"""Windows inside a Pipeline."""

from dataclasses import field
from typing import Any, ClassVar

import pandas as pd

from .._frame.columns import is_timed
from .._frame.grid import GRID_CONSTRAINTS, check_grid, take_pieces, window_grid
from .._steps.definition import estimator, parameter
from ..base import FrameStep, StepTags


@estimator
class Windower(FrameStep):
    """Cut each row into windows, without copying samples.

    The output's index gains ``start`` and ``row``, the position in the input, by which
    `WindowClassifier`, `WindowRegressor` and `WindowPooling` come back to one answer per row.
    A row shorter than a window yields one short window. Ordinary columns are repeated.

    Each window starts at the sample nearest its time, whatever the rate, and all of a
    column's full windows have the same number of samples.

    Parameters
    ----------
    length : float
        Seconds in a window.
    step : float, optional
        Seconds from one window to the next; by default `length`.
    trim : float or (float, float), default=0
        Seconds to leave out at each row's start and end.
    last : float, optional
        Use only this many seconds before the (trimmed) end.
    until : {"shortest", "longest"}, default="shortest"
        Which column ends a row whose columns differ in duration. Empty cells do not count.
    rate : float, optional
        Samples per second, for plain arrays only. The result is a frame all the same.
    kind : str, default="other"
        What a plain array holds.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect import signal_frame
    >>> from skaffect.windowing import Windower
    >>> X = signal_frame({"eda": [np.ones(400), np.ones(80)]}, rates=4, subject=["ann", "bo"])
    >>> Windower(length=60, step=30).fit_transform(X)
                                                eda
    subject recording start row
    ann     0         0.0   0    <eda 60 s at 4 Hz>
                      30.0  0    <eda 60 s at 4 Hz>
    bo      1         0.0   1    <eda 20 s at 4 Hz>
    """

    length: float = field(kw_only=False)
    step: float | None = field(default=None, kw_only=False)
    trim: float | tuple[float, float] = 0
    last: float | None = None
    until: str = "shortest"
    rate: float | None = None
    kind: str = parameter("other", str)

    step_tags = StepTags(changes_rows=True)
    _parameter_constraints: ClassVar = GRID_CONSTRAINTS
    _wanted = "a signal or beats column"

    def _accepts(self, dtype: Any) -> bool:
        return is_timed(dtype)

    def _array_kind(self) -> str:
        return self.kind

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        check_grid(self.dtypes_, self.length, self.trim)

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        windows, _ = window_grid(frame, self.length, self.step, self.trim, self.last, self.until)
        return take_pieces(frame, windows, with_rows=True)
