"""The ``row`` level, which ties windows to the rows that they were cut from."""

from typing import Any

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .columns import has_signals
from .index import KEEP_THE_INDEX, WINDOWED, has_level, level


def row_numbers(X: Any) -> Array | None:
    """Return the row that each window came from; None if each stands alone."""
    return level(X, "row") if has_level(X, "row") else None


def count_rows(values: Any) -> int:
    return values.shape[0] if hasattr(values, "shape") else len(np.asarray(values))


def check_rows_cover(X: Any, y: Any, step: str) -> None:
    """Raise unless every label has a window, and every window a label."""
    rows, n_labels = row_numbers(X), count_rows(y)
    if rows is None:
        if count_rows(X) != n_labels:
            raise ValueError(
                f"{step} got {count_rows(X)} windows and {n_labels} labels, and no 'row' level in "
                f"the index to match them by. {KEEP_THE_INDEX} Scalers, imputers and samplers "
                "belong inside WindowClassifier or WindowRegressor."
            )
    elif not np.array_equal(present := np.unique(rows), np.arange(n_labels)):
        raise ValueError(
            f"{step} expected windows from each of the rows 0 to {n_labels - 1}, one per label; "
            f"got windows from {len(present)} rows. Keep one Windower in the Pipeline and y per "
            "recording, or use make_windows for a label per window."
        )


def mean_by_row(values: Array, rows: Array) -> Array:
    """Return the mean of `values` over each row's windows, in the rows' order."""
    _, codes, counts = np.unique(rows, return_inverse=True, return_counts=True)
    totals = np.zeros((len(counts), *values.shape[1:]))
    np.add.at(totals, codes, values)
    return (totals.T / counts).T


def without_rows(X: Any) -> Any:
    """Return `X` as windows that each stand alone."""
    if not has_level(X, "row"):
        return X
    X = X.droplevel("row") if X.index.nlevels > 1 else X.set_axis(pd.RangeIndex(len(X)))
    if has_signals(X):
        X.attrs[WINDOWED] = True
    return X
