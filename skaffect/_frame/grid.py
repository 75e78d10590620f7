"""Where windows lie in their rows, and frames of such pieces."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._constraints import NOT_NEGATIVE, POSITIVE, StrOptions
from .._dsp.jit import Array
from .columns import describe, frame_dtypes, is_signal, is_timed
from .index import has_level
from .ragged import RaggedArray, starts_of

MAX_WINDOWS = 50_000_000
SLACK_S = 1e-7  # for rounding in sums of seconds; under any sample period
_USUAL_UNEVENNESS_S = 10.0  # a device's channels stop within this of each other

GRID_CONSTRAINTS = {
    "length": [POSITIVE],
    "step": [POSITIVE, None],
    "trim": [NOT_NEGATIVE, tuple, list],
    "last": [POSITIVE, None],
    "until": [StrOptions({"shortest", "longest"})],
}


class Pieces(NamedTuple):
    """Stretches of time: the position of each one's row, and seconds within it."""

    rows: Array
    offsets: Array
    durations: Array

    def where(self, keep: Array) -> "Pieces":
        return Pieces(*(values[keep] for values in self))


def timed_columns(X: Any) -> dict[Any, RaggedArray]:
    """Return the signal and beats columns, or raise if there are none."""
    if not isinstance(X, pd.DataFrame):
        raise TypeError(
            f"Expected a DataFrame, got a {type(X).__name__}. "
            "Build X with signal_frame or from_array."
        )
    dtypes = frame_dtypes(X)
    columns = {name: X[name].array for name, dtype in dtypes.items() if is_timed(dtype)}
    if not columns:
        raise ValueError(
            f"Expected a signal or beats column to cut, but X has {describe(dtypes)}. "
            "Cut windows before the feature step."
        )
    return columns


def row_durations(columns: dict[Any, RaggedArray]) -> tuple[Array, Array]:
    """Return each row's shortest and longest column in seconds. Empty cells do not count."""
    durations = np.array([column.durations for column in columns.values()])
    longest = durations.max(axis=0)
    return np.where(durations > 0, durations, longest).min(axis=0), longest


def row_starts(X: pd.DataFrame) -> Array:
    """Return each row's seconds from its recording's beginning."""
    if has_level(X, "start"):
        return X.index.get_level_values("start").to_numpy(float)
    return np.zeros(len(X))


def check_grid(dtypes: dict[Any, Any], length: float, trim: Any) -> tuple[float, float]:
    """Return the seconds to trim from each end, or raise if the settings make no windows."""
    ends = np.ravel(trim).astype(float)
    if len(ends) not in (1, 2) or not (ends >= 0).all():
        raise ValueError(f"Expected trim as seconds, or as a pair (start, end); got {trim!r}.")
    for name, dtype in dtypes.items():
        if is_signal(dtype) and round(length * dtype.rate) < 1:
            raise ValueError(
                f"Expected windows of at least one sample, but length={length:g} s holds none of "
                f"{name!r} at {dtype.rate:g} Hz. Lengths are in seconds."
            )
    return ends[0], ends[-1]


def count_windows(seconds: Any, length: float, step: float) -> Any:
    """Return how many windows fit into `seconds`; less than 1 if none does."""
    return np.floor((seconds - length + SLACK_S) / step) + 1


def window_grid(
    X: pd.DataFrame, length: float, step: float | None, trim: Any, last: float | None, until: str
) -> tuple[Pieces, Array]:
    """Return every window, and which rows are too short and so have one short window."""
    columns = timed_columns(X)
    head, tail = check_grid({name: c.dtype for name, c in columns.items()}, length, trim)
    step = length if step is None else step
    shortest, longest = row_durations(columns)

    def fit_into(durations: Array) -> tuple[Array, Array, Array]:
        ends = np.maximum(durations - tail, 0)
        begins = np.minimum(np.maximum(head, ends - (last or np.inf)), ends)
        return begins, ends, count_windows(ends - begins, length, step)

    begins, ends, counts = fit_into(shortest if until == "shortest" else longest)
    costly = (longest - shortest >= _USUAL_UNEVENNESS_S) & (counts < fit_into(longest)[2])
    if costly.any():
        warnings.warn(
            f"In {costly.sum()} of {len(X)} rows one column ends up to "
            f"{(longest - shortest).max():g} s before another, and windows stop there. To keep "
            'the rest, with short or empty cells, pass until="longest".',
            stacklevel=3,
        )
    is_short = counts < 1
    counts[is_short] = 1
    if counts.sum() > MAX_WINDOWS:
        raise ValueError(
            f"Expected at most {MAX_WINDOWS:,} windows, but step={step:g} s makes "
            f"{counts.sum():,.0f}. Steps are in seconds; raise it, or pass fewer rows at a time."
        )
    counts = counts.astype(np.int64)
    rows = np.repeat(np.arange(len(X)), counts)
    # Each start is a product, not a running sum, so no error builds up.
    offsets = begins[rows] + (np.arange(len(rows)) - starts_of(counts)[rows]) * float(step)
    return Pieces(rows, offsets, np.where(is_short, ends - begins, length)[rows]), is_short


def take_pieces(X: pd.DataFrame, pieces: Pieces, with_rows: bool = False) -> pd.DataFrame:
    """Return a frame with one row per piece, which shares its samples with `X`."""
    index = X.index
    if not isinstance(index, pd.MultiIndex):
        index = pd.MultiIndex.from_arrays([index], names=[index.name or "recording"])
    kept = [i for i, name in enumerate(index.names) if name not in ("start", "row")]
    names = [index.names[i] for i in kept]
    levels = [index.levels[i] for i in kept]
    codes = [index.codes[i][pieces.rows] for i in kept]
    added = {"start": np.round(row_starts(X)[pieces.rows] + pieces.offsets, 9)}
    if with_rows:
        added["row"] = pieces.rows
    for name, values in added.items():
        level_codes, level_values = pd.factorize(values, sort=True)
        names, levels, codes = [*names, name], [*levels, level_values], [*codes, level_codes]
    columns = {
        name: column.array.cut(*pieces)
        if is_timed(column.dtype)
        else column.array.take(pieces.rows)
        for name, column in X.items()
    }
    index = pd.MultiIndex(levels, codes, names=names, verify_integrity=False)
    return pd.DataFrame(columns, index=index, copy=False)
