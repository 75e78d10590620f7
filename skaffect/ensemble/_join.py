"""Feature fusion: tables of different rates side by side."""

import warnings

import numpy as np
import pandas as pd

from .._constraints import FINITE, NOT_NEGATIVE, validate_params
from .._frame.index import level
from .._frame.sequences import nearest, recordings_without, same_recordings, usual_step


@validate_params(
    {
        "X": [pd.DataFrame],
        "other": [pd.DataFrame],
        "shift": [FINITE],
        "tolerance": [NOT_NEGATIVE, None],
    },
    prefer_skip_nested_validation=True,
)
def join_by_time(
    X: pd.DataFrame, other: pd.DataFrame, *, shift: float = 0, tolerance: float | None = None
) -> pd.DataFrame:
    """Give each row of `X` the columns of the nearest row of `other` in the same recording.

    Both are indexed by ``(subject, recording, start)``, on one clock. A row without a partner gets
    missing values.

    Parameters
    ----------
    X, other : DataFrame
    shift : float, default=0
        Seconds to add to the times of `other`. A window's ``start`` is its beginning: shift by half
        its length for its middle, or by its length for its end.
    tolerance : float, optional
        The most seconds between partners; by default just over half of the usual step of `other`.

    Examples
    --------
    >>> import pandas as pd
    >>> from skaffect.ensemble import join_by_time
    >>> def table(times, **columns):
    ...     index = pd.MultiIndex.from_product([["ann"], ["talk"], times],
    ...                                        names=["subject", "recording", "start"])
    ...     return pd.DataFrame(columns, index)
    >>> frames, windows = table([4.0, 14.0, 40.0], smile=0.5), table([0.0, 10.0], pulse=[60, 70])
    >>> join_by_time(frames, windows, shift=5)["pulse"].tolist()
    [60.0, 70.0, nan]
    """
    if shared := X.columns.intersection(other.columns).tolist():
        raise ValueError(f"Expected other columns than those of X, but both have {shared[:8]}.")
    wanted, times = level(X, "start"), level(other, "start") + shift
    if other.index.has_duplicates:
        repeated = other.index[other.index.duplicated()][0]
        raise ValueError(f"Expected one row of other for each time, but {repeated} repeats.")
    pairs, partners = same_recordings(X, other), np.full(len(X), -1)
    if tolerance is None:
        tolerance = 0.55 * usual_step([times[theirs] for _, theirs in pairs])
    for own, theirs in pairs:
        found = theirs[nearest(times[theirs], wanted[own])]
        partners[own] = np.where(np.abs(times[found] - wanted[own]) <= tolerance + 1e-6, found, -1)
    if len(X) and partners.max() < 0:
        raise ValueError(
            f"Expected a row of other within {tolerance:g} s of one of X, in the same subject and "
            f"recording. X begins with {X.index[0]}, and other with {other.index[:1].tolist()}."
        )
    if alone := recordings_without(X, partners >= 0):
        warnings.warn(f"The recordings {alone} have no partners, so missing values.", stacklevel=3)
    return pd.concat([X, other.reset_index(drop=True).reindex(partners).set_axis(X.index)], axis=1)
