"""The check of whether the same samples are on both sides of a split.

Each way of sharing them becomes a span per row on some axis, such that rows share samples where
their spans overlap. A span of NaN overlaps none.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..._dsp.gaps import finite
from ..._dsp.jit import Array
from ..._frame.columns import has_timed_columns, is_signal, is_timed
from ..._frame.index import has_level
from ..._steps.fingerprint import row_keys
from .._overlap import overlaps_test, row_spans
from .leaks import Finding
from .task import Task

Spans = tuple[Array, Array]

_FEWEST_VALUES = 8  # rows with fewer distinct values, such as flat ones, are equal by chance
_SLACK_S = 1e-4


def _by_code(codes: Array) -> Spans:
    return codes + 0.25, codes + 0.75


def _in_buffers(X: Any) -> Iterator[Spans]:
    """Windows that were cut from one recording share its buffer, whatever they are called."""
    for _, column in X.items() if isinstance(X, pd.DataFrame) else ():
        if is_signal(column.dtype):
            starts = np.where(column.array.lengths > 0, column.array.starts, np.nan)
            yield starts + 0.25, starts + column.array.lengths - 0.25


def _in_time(X: pd.DataFrame, recordings: Array, window_length: float | None) -> Spans:
    """Return the rows' seconds, with the recordings laid end to end."""
    begins, ends = row_spans(X, window_length)
    # row_spans errs on the wide side by a sample, and windows that only touch share nothing.
    slack = max([_SLACK_S, *(1 / dtype.rate for dtype in X.dtypes if is_signal(dtype))])
    slack = np.minimum(slack + _SLACK_S, (ends - begins) / 4)
    offsets = recordings * (ends.max() - begins.min() + 1)
    return offsets + begins + slack, offsets + ends - slack


def _copies(X: Any) -> Iterator[Spans]:
    """Yield spans that equal rows share."""
    if has_timed_columns(X):
        table = X.loc[:, list(map(is_timed, X.dtypes))]
    elif isinstance(X, pd.DataFrame):
        table = X.select_dtypes("number").astype(float)
    elif isinstance(X, np.ndarray) and X.dtype.kind == "f":
        table = pd.DataFrame(X.reshape(len(X), -1), dtype=float)
    else:
        return

    def values(row: int) -> Array:
        return np.hstack([np.empty(0), *(np.asarray(c) for c in table.iloc[row] if c is not pd.NA)])

    codes = pd.factorize(np.array(row_keys(table), object))[0]
    _, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    is_telling = counts > 1
    is_telling[is_telling] = [
        len(np.unique(finite(values(row)))) >= _FEWEST_VALUES for row in firsts[is_telling]
    ]
    yield _by_code(np.where(is_telling[codes], codes, np.nan))


def _sharing_rows(task: Task, axes: list[Spans]) -> Array:
    """Return which rows, when they were scored, overlapped a training row."""
    shares = np.zeros(len(task.y), bool)
    for begins, ends in axes:
        has_span = ~np.isnan(begins)
        for train, test in task.scored_splits():
            train, test = train[has_span[train]], test[has_span[test]]
            rows = np.append(train, test)
            is_training = np.arange(len(rows)) < len(train)
            shares[test] |= overlaps_test(begins[rows], ends[rows], is_training, 0)[len(train) :]
    return shares


def shared_samples(task: Task, window_length: float | None) -> Finding:
    check, X = "shared samples", task.X
    axes = [_by_code(np.arange(len(task.y))), *_in_buffers(X), *_copies(X)]
    is_placed = has_level(X, "start") and not pd.isna(task.index_level("start")).any()
    if is_timed := is_placed and (has_timed_columns(X) or window_length is not None):
        axes.append(_in_time(X, task.recording_codes(), window_length))
    if n_rows := _sharing_rows(task, axes).sum():
        detail = (
            f"{n_rows} scored rows overlap a training row or are copies of one. Split by subject "
            "or with WithinSubjectKFold, and check that no recording is there under two names."
        )
        return Finding(check, None, "leak", n_rows, detail)
    if not (is_timed or has_timed_columns(X)):
        sources = task.recording_codes() if has_level(X, "recording") else task.subject_codes
        if _sharing_rows(task, [_by_code(sources)]).any():
            detail = (
                "No row is a copy of a training row, but whether windows overlap is known only "
                "from a 'start' level in the index and window_length=."
            )
            return Finding(check, None, "not checked", np.nan, detail)
    return Finding(check, None, "ok", 0, "No scored row overlaps or copies a training row.")
