"""Signal and number columns alike, for steps that pool the values of several rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from .._dsp.gaps import finite
from .._dsp.jit import Array
from .._frame.columns import Dtypes, is_signal, select_columns
from .._frame.signal import SignalArray, SignalDtype


def is_poolable(dtype: Any) -> bool:
    """Return whether a column holds signals or numbers."""
    return is_signal(dtype) or (is_numeric_dtype(dtype) and not is_bool_dtype(dtype))


def select_poolable(dtypes: Dtypes, columns: Any, step: str) -> list[Any]:
    """Return the `columns`; by default the signals, and in a frame without any the numbers."""
    only_signals = columns is None and any(map(is_signal, dtypes.values()))
    accepts = is_signal if only_signals else is_poolable
    accepted = [name for name, dtype in dtypes.items() if accepts(dtype)]
    return select_columns(dtypes, columns, accepted, step, "signals or numbers")


def pool(column: SignalArray, rows: Any) -> Array:
    """Return the finite samples of `rows` in one array."""
    samples = column[rows].samples()
    return finite(samples[0] if len(samples) == 1 else np.concatenate([np.empty(0), *samples]))


def number_table(frame: pd.DataFrame, names: list[Any]) -> Array:
    """Return number columns as a new matrix of floats, with NaN for all that is not finite."""
    table = frame[names].to_numpy(float, copy=True, na_value=np.nan)
    table[np.isinf(table)] = np.nan
    return table


def map_rows(
    column: SignalArray,
    function: Callable[[Array, float, float, Array], Any],
    pairs: Array,
    dtype: SignalDtype | None = None,
) -> SignalArray:
    """Return the column that ``function(x, *pair, out)`` fills, with one pair for each row."""
    result, outputs = column.allocate(dtype)
    for x, (first, second), out in zip(column.samples(), pairs.tolist(), outputs, strict=True):
        function(x, first, second, out)
    return result
