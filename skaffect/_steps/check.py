"""The check that users run on their own steps."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from .._compat import safe_indexing
from .._constraints import Rows
from .._frame.columns import is_signal
from .._frame.signal import SignalArray
from .fingerprint import row_keys
from .probe import afresh, fitted_state, observe
from .tags import get_step_tags


def _with_bad_rows(X: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield `X` with one thing after another wrong with its first row."""
    spoilers: dict[str, Any] = {
        "is missing": lambda x: None,
        "has three samples": lambda x: x[:3],
        "is flat": np.ones_like,
        "is all NaN": lambda x: x * np.nan,
        "has a gap": lambda x: np.where(abs(np.linspace(-1, 1, len(x))) < 0.1, np.nan, x),
    }
    for fault, spoil in spoilers.items():
        spoiled = X.copy()
        for name in (name for name, dtype in X.dtypes.items() if is_signal(dtype)):
            cells = [spoil(X[name].array.samples()[0]), *X[name].array[1:]]
            spoiled[name] = SignalArray._from_sequence(cells, dtype=X[name].dtype)
        yield fault, spoiled


def _faults(step: Any, X: pd.DataFrame, y: Any) -> Iterator[str]:
    def contents() -> list[bytes]:
        return row_keys(X, repr(list(X)).encode())

    before, fitted = contents(), clone(step).fit(X, y)
    result = deepcopy(fitted).transform(X)
    if contents() != before:
        yield "changes its input; work on a copy"
    found, declared = observe(afresh(fitted, type(step).transform), X), get_step_tags(step)
    habits = found.habits()
    rows = np.arange(max(len(X) // 2, 2))
    on_fewer = clone(step).fit(X.iloc[rows], None if y is None else safe_indexing(y, rows))
    habits += ["learns"] * (fitted_state(on_fewer) != fitted_state(clone(step).fit(X, y)))
    if declared is None:
        yield f"has no step_tags of its own; it was seen to do this: {habits or 'nothing special'}"
    elif hidden := [habit for habit in dict.fromkeys(habits) if habit not in declared.habits()]:
        yield f"{' and '.join(hidden)}, but its step_tags do not say so"
    may_cut = found.changes_rows or (declared and declared.changes_rows)
    if not isinstance(result, pd.DataFrame) or not (may_cut or result.index.equals(X.index)):
        yield "does not return a DataFrame with the index of X"
        return
    for fault, spoiled in _with_bad_rows(X):
        try:
            other = fitted.transform(spoiled)
        except Exception as error:
            yield f"raises {error!r} if a row {fault}; give NaN for that row"
            continue
        if list(other) != list(result):
            yield f"gives other columns if a row {fault}"
        if np.isinf(other.select_dtypes("number").to_numpy(float, na_value=np.nan)).any():
            yield f"gives infinity if a row {fault}; give NaN"


def check_step(step: BaseEstimator, X: pd.DataFrame, y: Rows | None = None) -> None:
    """Raise an AssertionError that lists each rule which a transformer breaks on `X`.

    A step must do no more than its `StepTags` declare, leave its input as it is, and return a
    DataFrame with its index. A row that is missing, short, flat or has gaps must give no error, no
    infinity and no other columns.

    Parameters
    ----------
    step : transformer
    X : DataFrame
        What the step takes: at least four rows that differ, with several of one subject.
    y : array-like, optional

    Examples
    --------
    >>> from skaffect.base import check_step
    >>> from skaffect.datasets import make_affect_study
    >>> from skaffect.preprocessing import GapFiller
    >>> check_step(GapFiller(), make_affect_study(2, duration=20, random_state=0).data)
    """
    if not isinstance(X, pd.DataFrame) or len(X) < 4:
        raise ValueError("Expected X as a DataFrame of at least four rows, to try the step on.")
    if faults := list(_faults(step, X, y)):
        raise AssertionError(
            "\n- It ".join([f"{type(step).__name__} breaks these rules:", *faults])
        )
