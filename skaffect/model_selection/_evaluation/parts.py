"""The features that a model makes of signals."""

from typing import Any

import numpy as np
import pandas as pd

from ..._dsp.jit import Array
from ..._frame.columns import is_timed
from ..._frame.rows import mean_by_row, row_numbers
from ..._steps.tree import in_line


def has_timed_columns(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and any(map(is_timed, X.dtypes))


def missing_features(model: Any, X: Any, n_rows: int) -> Array | None:
    """Return the share of each row's windows that lack each feature; None if there are none."""
    try:
        table = X
        for step in in_line(model)[:-1]:
            table = step.transform(table) if has_timed_columns(table) else table
    except ValueError:  # over rows that no split uses, which must not end the evaluation
        return None
    if has_timed_columns(table) or not isinstance(table, pd.DataFrame | np.ndarray):
        return None
    missing, rows = np.asarray(pd.isna(table)).reshape(len(table), -1), row_numbers(table)
    if rows is not None and len(missing) != n_rows:
        missing = mean_by_row(missing, rows)
    return missing if len(missing) == n_rows else None
