"""Windows as sequences in time."""

from typing import Any

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .index import has_level, level, rows_by_code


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


def recording_groups(X: Any) -> Array:
    """Return one number for each pair of subject and recording; without those levels, 0 for all."""
    levels = [name for name in ("subject", "recording") if has_level(X, name)]
    if not levels:
        return np.zeros(len(X), int)
    return X.groupby(level=levels, sort=False, dropna=False).ngroup().to_numpy()


def nearest(times: Array, wanted: Array) -> Array:
    """Return the position in `times` that is nearest to each of `wanted`; of two, the earlier."""
    order = np.argsort(times, kind="stable")
    halfway = (times[order][1:] + times[order][:-1]) / 2
    return order[np.searchsorted(halfway, wanted - 1e-9)]


def same_recordings(X: Any, other: Any) -> list[tuple[Array, Array]]:
    """Return the positions in both of each recording, by those levels that `other` has."""
    levels = [name for name in ("subject", "recording") if has_level(other, name)]
    names = {
        name: np.concatenate([level(x, name).astype(object) for x in (X, other)]) for name in levels
    }
    codes = np.zeros(len(X) + len(other), int)
    for values in names.values():
        codes = codes * len(codes) + pd.factorize(values, use_na_sentinel=False)[0]
    pairs = [(rows[rows < len(X)], rows[rows >= len(X)] - len(X)) for rows in rows_by_code(codes)]
    pairs, recordings = [pair for pair in pairs if all(map(len, pair))], recording_groups(X)
    if mixed := [X.index[own[0]][:2] for own, _ in pairs if np.ptp(recordings[own])]:
        raise ValueError(
            f"Expected 'subject' and 'recording' in the other table, to tell {mixed[0]} from the "
            "other recordings of X."
        )
    return pairs


def recordings_without(X: Any, marked: Array) -> list[Any]:
    """Return the subject and name of each recording that has no `marked` row, if some have one."""
    groups = rows_by_code(recording_groups(X)) if marked.any() else []
    return [X.index[rows[0]][:2] for rows in groups if not marked[rows].any()]


def usual_step(recordings: list[Array]) -> float:
    """Return the median time from one row to the next, or 0."""
    steps = np.concatenate([[], *(np.diff(np.unique(times)) for times in recordings)])
    return float(np.median(steps)) if len(steps) else 0.0
