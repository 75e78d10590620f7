"""Find the channels that an encoder knows in other data, which may name them otherwise."""

from typing import Any

import numpy as np
import pandas as pd

from ..._frame.columns import (
    Dtypes,
    check_same_columns,
    describe,
    frame_dtypes,
    has_signals,
    is_signal,
    kind_of,
    select_columns,
)

_STEP = "SelfSupervisedEncoder"


def counterparts(known: Dtypes, given: Dtypes) -> list[Any]:
    """Return for each `known` column the `given` one of its name, or the only one of its kind."""
    names: list[Any] = []
    for name, dtype in known.items():
        alike = [other for other in given if kind_of(given[other]) == kind_of(dtype)]
        found = [name] if name in alike else [n for n in alike if n not in (*known, *names)]
        if len(found) != 1:
            raise ValueError(
                f"{_STEP} expected the column {name!r}, or one other of the kind "
                f"{kind_of(dtype)!r}; X has {describe(given)}. Select or rename columns."
            )
        names += found
    check_same_columns(
        known, {k: given[n] for k, n in zip(known, names, strict=True)}, [*known], _STEP
    )
    return names


def as_known(known: Dtypes, X: pd.DataFrame) -> pd.DataFrame:
    """Return the counterparts of the `known` columns, under those names."""
    return X[counterparts(known, frame_dtypes(X))].set_axis(list(known), axis=1)


def joined(frames: Any, columns: Any) -> Any:
    """Return a list of frames as one, in the columns that `columns` means in the first."""
    if not isinstance(frames, list | tuple) or not frames:
        return frames
    if not all(map(has_signals, frames)):
        if getattr(frames[0], "ndim", 0) > 1:
            raise ValueError(
                f"{_STEP} expected a list of signal frames, got one of arrays. Join data sets with "
                "np.concatenate, or a row's channels with np.stack."
            )
        return frames
    dtypes = frame_dtypes(frames[0])
    signals = [name for name, dtype in dtypes.items() if is_signal(dtype)]
    known = {
        n: dtypes[n] for n in select_columns(dtypes, columns, signals, _STEP, "a signal column")
    }
    levels = [list(frame.index.names) for frame in frames]
    if any(names != levels[0] for names in levels):
        raise ValueError(f"{_STEP} expected data sets with the same index levels, got {levels}.")
    frames = [as_known(known, frame) for frame in frames]
    lengths = [[int(X[name].array.lengths.max(initial=0)) for name in known] for X in frames]
    if np.ptp(lengths, axis=0).max() > 1:
        raise ValueError(
            f"{_STEP} expected windows of one length in all data sets, got {lengths} samples."
        )
    return pd.concat(frames)
