"""From frames and arrays to the matrices that networks read."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.utils.validation import validate_data

from .._dsp.gaps import fill_gaps
from .._dsp.jit import Array
from .._frame.columns import describe, frame_dtypes, is_timed
from .._frame.index import WINDOWED, has_level
from .._frame.signal import SignalArray

# The least share of the network's length in a row, and in a Windower's window of a short row.
_LEAST_ROW, _LEAST_WINDOW = 0.5, 0.25
_BLOCK = 2**20  # values that are copied at a time


def as_float32(values: Any) -> Array:
    """Return a copy, in which all that float32 cannot hold is NaN."""
    with np.errstate(over="ignore"):
        copy = np.array(values, np.float32, order="C")
    copy[np.isinf(copy)] = np.nan
    return copy


def read_numbers(estimator: Any, X: Any, reset: bool, allow_nd: bool = False) -> Array:
    """Return an array or a table of numbers as float32."""
    if isinstance(X, pd.DataFrame) and any(map(is_timed, X.dtypes)):
        raise ValueError(
            f"{type(estimator).__name__} expected numbers, but X has {describe(frame_dtypes(X))}. "
            "Put a feature step before it."
        )
    options = {"dtype": (np.float32, np.float64), "ensure_all_finite": False, "allow_nd": allow_nd}
    return as_float32(validate_data(estimator, X, reset=reset, **options))


def bridge_gaps(rows: Array) -> Array:
    """Draw straight lines across each row's gaps, in place. A row of only NaN stays so."""
    for i in np.flatnonzero(~np.isfinite(rows).all(axis=1)):
        rows[i, np.isinf(rows[i])] = np.nan
        fill_gaps(rows[i], rows.shape[1], True)
    return rows


def _wrong_length(X: pd.DataFrame, name: Any, length: int, step: str) -> ValueError:
    rate, lengths = X[name].array.rate, X[name].array.lengths
    return ValueError(
        f"{step} expected rows of one length, {length:,} samples ({length / rate:g} s), in "
        f"{name!r}; got {lengths[lengths > 0].min():,} to {lengths.max():,}. Cut them with "
        "make_windows or Windower, to the length that the network is trained on."
    )


def read_columns(X: pd.DataFrame, lengths: dict[Any, int], step: str) -> list[Array]:
    """Return signal columns as rows of these `lengths`, or raise if X was cut to others.

    A sample of rounding is allowed, and so is the odd short row, such as a Windower makes.
    """
    is_windowed = has_level(X, "row") or WINDOWED in X.attrs
    shares = np.array([X[name].array.lengths / length for name, length in lengths.items()])
    fullest = shares.max(axis=0)
    is_stub = (fullest > 0) & (fullest < (_LEAST_WINDOW if is_windowed else _LEAST_ROW))
    if is_stub.any() and (not is_windowed or fullest.max() < _LEAST_WINDOW):
        name = list(lengths)[shares[:, is_stub.argmax()].argmax()]
        raise _wrong_length(X, name, lengths[name], step)
    for name, length in lengths.items():
        found = X[name].array.lengths
        short = (found > 0) & (found < length - 1)
        are_cut_alike = len(X) > 1 and not np.ptp(found)
        if is_windowed and not are_cut_alike and has_level(X, "start") and X.index.nlevels > 1:
            short[short] = X.index[short].droplevel("start").duplicated(keep=False)
        if found.max(initial=0) > length + 1 or 2 * short.sum() >= max(np.count_nonzero(found), 1):
            raise _wrong_length(X, name, length, step)
    columns = [_read_column(X, name, length) for name, length in lengths.items()]
    for rows in columns:
        rows[is_stub] = np.nan  # mirroring so little would make up a signal
    return columns


def _read_column(X: pd.DataFrame, name: Any, length: int) -> Array:
    """Return a signal column as rows of `length`, without gaps. Short ones are mirrored."""
    column: SignalArray = X[name].array
    rows, lengths = np.empty((len(X), length), np.float32), column.lengths
    whole = np.flatnonzero(lengths >= length)
    with np.errstate(over="ignore"):
        for block in filter(len, np.array_split(whole, len(whole) * length // _BLOCK + 1)):
            rows[block] = sliding_window_view(column.buffer, length)[column.starts[block]]
        short = np.flatnonzero(lengths < length)
        for i, x in zip(short, column[short].samples(), strict=True):
            rows[i] = np.pad(x, (0, length - len(x)), "symmetric") if len(x) else np.nan
    return bridge_gaps(rows)
