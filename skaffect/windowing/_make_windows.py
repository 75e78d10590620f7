"""Windows before a Pipeline, each with its own label."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from .._constraints import FRACTION, Rows, StrOptions, validate_params
from .._dsp.jit import Array
from .._frame.columns import is_signal
from .._frame.grid import (
    GRID_CONSTRAINTS,
    Pieces,
    row_durations,
    row_starts,
    take_pieces,
    timed_columns,
    window_grid,
)
from .._frame.index import has_level
from .._frame.pairing import check_order
from ._labels import Timeline, label_windows, signal_timeline, table_timeline
from ._segments import is_segment_table, report_unused_rows

_MOST_CLASSES = 20  # beyond this, labels are not listed one by one


@validate_params(
    {
        **GRID_CONSTRAINTS,
        "rule": [StrOptions({"majority", "purity", "mean", "last"}), None],
        "min_purity": [FRACTION],
    },
    prefer_skip_nested_validation=True,
)
def make_windows(
    X: pd.DataFrame,
    y: Rows | None,
    length: float,
    step: float | None = None,
    *,
    rule: str | None = None,
    min_purity: float = 1.0,
    trim: float | tuple[float, float] = 0,
    last: float | None = None,
    until: str = "shortest",
) -> tuple[pd.DataFrame, Any]:
    """Cut rows into windows with one label each, without copying samples.

    Rows shorter than a window are dropped, with a warning that gives the loss per class.

    Parameters
    ----------
    X : DataFrame
    y : array-like, DataFrame, signal column, str or None
        One label (or row of targets) per row of `X`; a table of segments, as `cut` takes it;
        a continuous signal, as a column made by `signal_frame`, or as the name of one in `X`,
        which the windows then leave out; or None.
    length, step, trim, last, until
        As in `Windower`.
    rule : {"majority", "purity", "mean", "last"}, optional
        How labels over time become one: the label that lasts longest, if no less than the
        unlabelled time; that label, if it fills `min_purity` of the window; their mean over
        time, if half is labelled; or the label at the window's end. A window without one is
        left out. The default is ``"majority"``, or ``"mean"`` for a signal with fractions.
    min_purity : float, default=1.0
        For ``rule="purity"``.

    Returns
    -------
    X : DataFrame
        Indexed by ``(subject, recording, start)``.
    y : ndarray
        A DataFrame with that index if `y` was one with a row per row of `X`.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from skaffect import signal_frame
    >>> from skaffect.windowing import make_windows
    >>> X = signal_frame({"eda": np.ones(960)}, rates=4, subject="ann")
    >>> table = pd.DataFrame({"start": [0, 100], "end": [100, 240], "label": ["calm", "stress"]})
    >>> make_windows(X, table, length=60, rule="purity")[1].tolist()
    ['calm', 'stress', 'stress']
    """
    if isinstance(y, str):
        if not is_signal(getattr(X.get(y), "dtype", None)):
            raise ValueError(f"Expected y={y!r} to name a signal column, but X has {list(X)}.")
        X, y = X.drop(columns=y), X[y]
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1 and is_signal(y.dtypes.iloc[0]):
        y = y.iloc[:, 0]
    if not is_segment_table(y):
        check_order(X, y=y)
    windows, is_short = window_grid(X, length, step, trim, last, until)
    windows = windows.where(~is_short[windows.rows])

    timeline = None
    if is_segment_table(y):
        timeline = table_timeline(X, y)
    elif y is not None and len(y) != len(X):
        raise ValueError(
            f"Expected one label per row of X, {len(X)}; got {len(y)}. Give labels over time as "
            "a table of segments or as a signal column."
        )
    elif is_signal(getattr(y, "dtype", None)):
        trace = pd.Series(y).array
        if has_level(y, "recording") and not has_level(y, "start"):
            # A trace that outlasts its row by the row's start is that of the untrimmed recording.
            starts, shortest = row_starts(X), row_durations(timed_columns(X))[0]
            trimmed = np.where(trace.durations >= starts + shortest - 1 / trace.rate, starts, 0)
            trace = trace.cut(np.arange(len(X)), trimmed, trace.durations)
        timeline = signal_timeline(trace)
        if (timeline.labels % 1).any():
            rule = rule or "mean"
        elif rule != "mean":
            timeline = Timeline(timeline.pieces, timeline.labels.astype(np.int64))

    if timeline is not None:
        lost = timeline.labels[is_short[timeline.pieces.rows]]
        _report_short_rows(is_short, length, lost, timeline.labels)
        labels, keep = label_windows(windows, timeline, rule or "majority", min_purity)
        if not keep.any():
            raise ValueError(
                f"No window of {length:g} s has a label by the rule {rule or 'majority'!r}. "
                "Use a shorter length or another rule."
            )
        used = np.append(windows.rows[keep], np.flatnonzero(is_short))
        report_unused_rows(X, used, "labelled window")
        return take_pieces(X, windows.where(keep)), labels
    arrays = isinstance(y, list | tuple | pd.Series) and len({np.size(row) for row in y}) > 1
    if rule is not None or arrays:
        raise ValueError(
            "Expected labels over time, which a rule needs, as a table of segments or as a signal "
            'column; got plain values. Give them their rate: signal_frame({"y": y}, rate)["y"].'
        )
    return _with_row_labels(X, y, windows, is_short, length)


def _with_row_labels(
    X: pd.DataFrame, y: Any, windows: Pieces, is_short: Array, length: float
) -> tuple[pd.DataFrame, Any]:
    labels = np.empty((len(X), 0)) if y is None else np.asarray(y)
    _report_short_rows(is_short, length, labels[is_short], labels)
    result = take_pieces(X, windows)
    if isinstance(y, pd.DataFrame):
        return result, y.iloc[windows.rows].set_axis(result.index)
    return result, None if y is None else labels[windows.rows]


def _report_short_rows(is_short: Array, length: float, lost: Array, labels: Array) -> None:
    if is_short.all():
        raise ValueError(
            f"Expected a row of at least length={length:g} s (after trimming), but all "
            f"{len(is_short)} are shorter. Lengths are in seconds; use a shorter one."
        )
    if not is_short.any():
        return
    message = f"Dropped {is_short.sum()} of {len(is_short)} rows shorter than {length:g} s"
    if labels.ndim == 1 and len(totals := pd.Series(labels).value_counts()) <= _MOST_CLASSES:
        counts = pd.Series(lost).value_counts()
        losses = [f"{name}: {counts.get(name, 0)} of {total}" for name, total in totals.items()]
        message += f" (by class, {'; '.join(losses)})"
    warnings.warn(f"{message}. A shorter length keeps more.", stacklevel=4)
