"""The index, which says whose data a row is."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from .._dsp.jit import Array

ALREADY_CUT = "already_cut"  # among the attrs of a frame whose rows are all labelled time
EVENT_ONSET = "event_onset"  # the column of an epoch's seconds before its event
UNMARKED = "unmarked"  # among the attrs of a table of markers, the recordings that have none
KEEP_THE_INDEX = (
    "Stock transformers, ColumnTransformer and FeatureUnion drop the index unless "
    'set_output(transform="pandas") is set on them, and oversamplers reset it.'
)


# Among a frame's attrs: its rows were cut by a Windower, which gives a short row one short window.
WINDOWED = "skaffect_windowed"


def make_index(n_rows: int, subject: Any, recording: Any) -> pd.MultiIndex:
    """Return a ``(subject, recording)`` index; each part is one value, one per row or None."""
    given = {"subject": subject, "recording": range(n_rows) if recording is None else recording}
    levels, codes = [], []
    for name, values in given.items():
        is_one = not is_list_like(values)
        if not is_one and len(values) != n_rows:
            raise ValueError(f"Expected one {name} per recording, {n_rows}; got {len(values)}.")
        names = pd.Index([values] if is_one else values, tupleize_cols=False)
        is_lone = len(names) == 1 and not pd.isna(names[0])  # which needs no sorting
        own_codes, names = (np.zeros(1, np.int8), names) if is_lone else names.factorize(sort=True)
        levels.append(names)
        codes.append(np.repeat(own_codes, n_rows) if is_one else own_codes)
    # MultiIndex.from_arrays would take longer than filtering a minute of ECG.
    return pd.MultiIndex(levels, codes, names=list(given), verify_integrity=False)


def with_starts(index: pd.MultiIndex, starts: Array) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(index.to_frame(index=False).assign(start=starts))


def has_level(X: Any, name: str) -> bool:
    """Return whether `X` is a pandas object whose index has the level `name`."""
    return isinstance(X, pd.DataFrame | pd.Series) and name in X.index.names


def level(X: Any, name: str) -> Array:
    """Return one level of the index of `X`, or raise if it was lost on the way."""
    if not has_level(X, name):
        came = (
            f"one with the levels {list(X.index.names)}"
            if isinstance(X, pd.DataFrame | pd.Series)
            else f"a plain {type(X).__name__}"
        )
        raise ValueError(
            f"Expected a DataFrame whose index has a {name!r} level, got {came}. Build X with "
            f"signal_frame or from_array. {KEEP_THE_INDEX}"
        )
    return X.index.get_level_values(name).to_numpy(copy=True)


def subjects(X: pd.DataFrame | pd.Series) -> Array:
    """Return each row's subject, as a NumPy array to pass as ``groups``.

    Raises
    ------
    ValueError
        If the index was lost, or a row's subject is unknown.

    Examples
    --------
    >>> from skaffect import signal_frame, subjects
    >>> subjects(signal_frame({"eda": [[2.0, 2.1], [5.0, 5.2]]}, rates=4, subject=[7, 9]))
    array([7, 9])
    """
    names = level(X, "subject")
    unknown = np.count_nonzero(pd.isna(names))
    if unknown:
        raise ValueError(
            f"Expected a subject for every row, but {unknown} of {len(names)} have none. "
            "Pass subject= to signal_frame, from_array or the reader."
        )
    return names


def rows_by_code(codes: Array) -> list[Array]:
    """Return the positions of each code's rows, in the codes' order."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def subject_rows(X: pd.DataFrame) -> dict[Any, Array]:
    """Return the positions of each subject's rows."""
    codes, names = pd.factorize(subjects(X))
    return dict(zip(names.tolist(), rows_by_code(codes), strict=False))
