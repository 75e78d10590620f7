"""The splitter that trains on some data sets and tests on another."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._frame.columns import frame_dtypes, is_timed
from .._frame.folds import Split, group_codes
from .._frame.index import subjects
from .._steps.definition import component
from ._split import Splitter


@component
class LeaveOneDatasetOut(Splitter):
    """Test on each data set in turn, in sorted order, and train on the others.

    A row's data set is what precedes the slash in its subject's name, as the loaders write it:
    ``wesad/S2``. Join their frames with ``pd.concat``, once channels have the same names and rates.

    Parameters
    ----------
    train : str or list of str, optional
        The data sets to train on; by default all but the one being tested.
    test : str or list of str, optional
        The data sets to test on; by default all that are not named in `train`.

    Examples
    --------
    >>> from skaffect import from_array
    >>> from skaffect.model_selection import LeaveOneDatasetOut
    >>> X = from_array([[0.0]] * 3, 4, "eda", subject=["lab/S1", "lab/S2", "field/S1"])
    >>> list(LeaveOneDatasetOut(train="lab").split(X))
    [(array([0, 1]), array([2]))]
    """

    train: str | Sequence[str] | None = None
    test: str | Sequence[str] | None = None

    def _splits(self, X: Any, y: Any, groups: Any) -> list[Split]:
        sets = _dataset_names(X, groups)
        present = sorted(sets.unique())
        train, test = (_chosen(names, present) for names in (self.train, self.test))
        tested = test or [name for name in present if name not in train]
        splits = [(sets.isin(train or present) & (sets != name), sets == name) for name in tested]
        if not splits or not all(is_train.any() for is_train, _ in splits):
            raise ValueError(
                f"{self!r} expected one data set to train on and another to test on, but X holds "
                f"{present}. Join two with pd.concat, and name each on one side only."
            )
        for name, (is_train, is_test) in zip(tested, splits, strict=True):
            _check_channels(X, is_train, is_test, name)
        return [(np.flatnonzero(a), np.flatnonzero(b)) for a, b in splits]


def _dataset_names(X: Any, groups: Any) -> pd.Index:
    group_codes(X, groups)  # for its checks
    names = pd.Index(subjects(X) if groups is None else np.asarray(groups)).astype(str)
    if not (is_prefixed := names.str.contains("/")).all():
        raise ValueError(
            f"Expected subjects named like 'wesad/S2', got {names[~is_prefixed][0]!r}. Prefix "
            """them: X.rename(index=lambda name: f"mine/{name}", level="subject")."""
        )
    return names.str.replace(r"(?s)/.*", "", regex=True)


def _chosen(names: Any, present: list[str]) -> list[str]:
    names = [] if names is None else [names] if isinstance(names, str) else list(names)
    if unknown := [name for name in names if name not in present]:
        raise ValueError(f"Expected data sets among {present}, got {unknown}.")
    return sorted(set(names))


def _check_channels(X: Any, is_train: Array, is_test: Array, name: str) -> None:
    """Raise if a channel is on one side only: pd.concat leaves it empty on the other, silently."""
    dtypes = frame_dtypes(X) if isinstance(X, pd.DataFrame) else {}
    filled = {n: ~X[n].array.isna() for n, dtype in dtypes.items() if is_timed(dtype)}
    train, test = ([n for n in filled if filled[n][side].any()] for side in (is_train, is_test))
    if train != test:
        raise ValueError(
            f"Expected the same channels on both sides, but {name!r} has {test} and its training "
            f"data have {train}. Before pd.concat, give a sensor one name with "
            "X.rename(columns=...), and keep the shared columns with join='inner'."
        )
