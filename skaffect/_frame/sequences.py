"""Windows as sequences in time."""

from typing import Any

import numpy as np

from .._dsp.jit import Array
from .index import has_level, level


def recording_numbers(X: Any, step: str) -> Array:
    """Return one number for each pair of subject and recording, in the order that they come."""
    level(X, "start"), level(X, "recording")  # raise where they were lost
    if X.index.has_duplicates:
        raise ValueError(
            f"{step} expected one window for each subject, recording and start, but "
            f"{X.index[X.index.duplicated()][0]} repeats. Give the recordings names of their own."
        )
    others = [name for name in X.index.names if name != "start"]
    return X.groupby(level=others, sort=False, dropna=False).ngroup().to_numpy()


def window_times(X: Any, n_rows: int) -> Array:
    """Return each window's start, or its position where the index has none."""
    return level(X, "start") if has_level(X, "start") else np.arange(n_rows)


def in_time_order(X: Any, sequences: Array) -> tuple[Array, Array]:
    """Return the windows' positions by sequence and then time, and where each sequence begins.

    The second array ends with the number of windows.
    """
    order = np.lexsort((window_times(X, len(sequences)), sequences))
    return order, np.append(np.unique(sequences[order], return_index=True)[1], len(order))
