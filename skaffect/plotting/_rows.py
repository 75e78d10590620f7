"""One row of a frame, as the feature steps read it."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._frame.beats import BeatsArray
from .._frame.columns import frame_dtypes, is_timed
from .._frame.construct import signal_frame
from .._frame.kinds import STANDARD_UNITS, has_physical_unit
from .._frame.signal import check_rate
from .._steps.sources import Row, Source, beats_of, check_beats, find_sources, iterate_rows
from ..features import HRVFeatures


def sources_of(frame: pd.DataFrame, attach_parts: bool = False) -> list[Source]:
    return list(dict.fromkeys(find_sources(frame_dtypes(frame), attach_parts).values()))


def first_row(frame: pd.DataFrame, source: Source) -> Row:
    arrays = {name: frame[name].array for name in source.columns}
    return next(iterate_rows(source, arrays, slice(1)))


def with_beats(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Return a frame of one row with the beats of `source`, so that they are detected once."""
    check_beats(source)
    beats = BeatsArray.from_rows([beats_of(first_row(frame, source))], [False])
    return frame.assign(**{f"{source.prefix}_beats": beats}) if source.beats is None else frame


def cell_frame(x: Any, rate: float | None = None) -> pd.DataFrame:
    """Return a cell, or an array at `rate`, as a frame of one row and the column ``x``."""
    if isinstance(x, pd.DataFrame) or (isinstance(x, pd.Series) and is_timed(x.dtype)):
        raise TypeError('Expected one cell, such as X["ecg"].iloc[0]; got a whole frame or column.')
    if is_timed(getattr(x, "dtype", None)):
        if rate not in (None, getattr(x, "rate", None)):
            raise ValueError(f"Got rate={rate} with {x!r}. A cell knows its rate: leave rate= out.")
        return pd.DataFrame({"x": pd.array([x], dtype=x.dtype)})
    return signal_frame({"x": [x]}, check_rate(rate))


def beats_frame(x: Any) -> pd.DataFrame:
    """Return the beats of an ECG, PPG or beats cell as a frame of one row and the column ``x``."""
    if isinstance(x, np.ndarray | list | tuple) or x is pd.NA:
        raise TypeError(
            f'Expected an ECG, PPG or beats cell, such as X["ecg"].iloc[0]; got a '
            f"{type(x).__name__}. Build X with signal_frame, which also takes beats=."
        )
    frame = cell_frame(x)
    (source,) = sources_of(frame)
    if not source.has_beats:
        raise ValueError(f"Expected an ECG, PPG or beats cell, got {x!r}.")
    return pd.DataFrame({"x": with_beats(frame, source).iloc[:, -1]})


def standard_unit(dtype: Any) -> str | None:
    """Return the unit in which feature steps read a column."""
    kind = dtype.signal_kind
    return STANDARD_UNITS[kind] if has_physical_unit(kind, dtype.unit) else dtype.unit


def hrv_features(frame: Any, hrv: HRVFeatures | None, names: list[str]) -> list[float]:
    """Return these features of a frame's one row, with the settings of `hrv`."""
    step = clone(hrv or HRVFeatures()).set_params(features=names, columns=None)
    return step.fit_transform(frame).iloc[0].tolist()
