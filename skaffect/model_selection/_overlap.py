"""Which rows of a recording share a stretch of time."""

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._frame.columns import is_signal, is_timed
from .._frame.grid import SLACK_S, row_starts


def row_spans(X: pd.DataFrame, window_length: float | None) -> tuple[Array, Array]:
    """Return the seconds of its recording at which each row begins and ends."""
    starts = row_starts(X)
    columns = [column.array for _, column in pd.DataFrame(X).items() if is_timed(column.dtype)]
    if not columns and window_length is None:
        raise ValueError(
            "Expected a signal or beats column, to tell which windows overlap, but X has only "
            "features. Pass window_length=, in seconds."
        )
    if not np.isfinite(starts).all():
        raise ValueError("Expected a start for every window, but some in the index are missing.")
    begins, ends = starts, starts + (window_length or 0)
    for column in columns:
        margin: Array | float = 0.0
        if is_signal(column.dtype):
            # A window that starts between two samples was moved to one, maybe into its neighbour.
            position = starts * column.dtype.rate
            margin = (np.abs(position - np.rint(position)) > 1e-4) / column.dtype.rate
        begins = np.minimum(begins, starts - margin)
        ends = np.maximum(ends, starts + column.durations + margin)
    return begins, ends


def overlaps_test(begins: Array, ends: Array, is_test: Array, gap: float) -> Array:
    """Return which rows of one recording overlap a test row, or come within `gap` seconds."""
    order = np.argsort(begins[is_test])
    # Rows differ in length, so of those that began earlier, any may reach furthest.
    reach = np.append(-np.inf, np.maximum.accumulate(ends[is_test][order]))
    n_earlier = np.searchsorted(begins[is_test][order], ends + gap - SLACK_S)
    return reach[n_earlier] > begins - gap + SLACK_S
