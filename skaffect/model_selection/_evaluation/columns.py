"""The search for a column of X that gives the label away by itself."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionDtype

from ..._dsp.jit import Array
from ..._frame.columns import has_timed_columns, is_signal, is_timed, kind_of
from .leaks import Finding
from .shortcuts import Shortcuts, as_numbers
from .task import Task

_CHECK = "single columns"
_NEARLY_PERFECT = 0.97
_BINS, _SCREENED_ROWS = 32, 1000
_MOST_TRIED = 5  # of the columns that the screening ranks highest


def _is_plain(dtype: Any) -> bool:
    """Return whether a column holds numbers, times, words or categories, and no cells."""
    is_pandas = type(dtype).__module__.startswith("pandas")
    return is_pandas or not isinstance(dtype, ExtensionDtype)


def _ranks(column: pd.Series) -> Array:
    is_ordered = column.dtype.kind in "biufmM"
    codes = pd.factorize(column if is_ordered else column.astype(str), sort=True)[0]
    return np.where(codes < 0, np.nan, codes)[:, None]


def _explained(table: Array, targets: Array) -> float:
    """Return the largest share of a target's variance that the bins of one column explain."""
    shares = [0.0]
    for values in table.T:
        ranks = np.unique(values, return_inverse=True)[1]
        bins = ranks * _BINS // (ranks.max() + 1)
        sums = np.array([np.bincount(bins, target) for target in targets.T])
        between = (sums**2 / np.bincount(bins).clip(1)).sum(axis=1)
        shares += (between / (targets**2).sum(axis=0).clip(1e-300)).tolist()
    return max(shares)


def _candidates(task: Task, X: pd.DataFrame) -> Iterator[tuple[Any, Array, bool]]:
    """Yield each column's name, its values as a table, and whether it may be physiology."""
    has_signals = has_timed_columns(X)
    for name, column in X.items():
        if is_signal(column.dtype):
            table, is_known = as_numbers(name, column, len(X)), kind_of(column.dtype) != "other"
        elif _is_plain(column.dtype) and not is_timed(column.dtype):
            table, is_known = _ranks(column), not has_signals and column.dtype.kind in "biuf"
        else:
            continue
        if not (is_known and is_signal(column.dtype)):
            # A clock differs between people, but scaling each person makes it alike.
            within = pd.Series(table[:, 0]).groupby(task.subject_codes).rank(pct=True)
            table = np.column_stack([table, within])
        yield name, table, is_known


def telling_columns(task: Task, shortcuts: Shortcuts) -> Finding:
    """Return the columns from which a tree reads the label.

    Physiology is expected to tell much, so it counts only if it tells nearly everything.
    """
    X = task.X
    if not isinstance(X, pd.DataFrame | pd.Series) and getattr(X, "ndim", 0) != 2:
        return Finding(_CHECK, None, "not checked", np.nan, "X is not a table of columns.")
    X = pd.DataFrame(X.toarray() if hasattr(X, "toarray") else X)
    rows = np.random.default_rng(0).permutation(len(X))[:_SCREENED_ROWS]
    targets = task.truth if task.classes is None else np.eye(len(task.classes))[task.truth]
    targets = targets[rows] - targets[rows].mean(axis=0)
    screened = [(_explained(c[1][rows], targets), c) for c in _candidates(task, X)]
    screened.sort(key=lambda pair: -pair[0])

    found = {}
    for is_known in False, True:
        tried = [
            (share, c) for share, c in screened if c[2] == is_known and share >= 0.5 * is_known
        ]
        for share, (name, table, _) in tried[:_MOST_TRIED]:
            finding = shortcuts.check(_CHECK, table, str(name))
            # A flag for one of several classes cannot tell the others apart.
            is_flag = share >= _NEARLY_PERFECT**4 and len(np.unique(table[:, 0])) == 2
            is_telling = is_flag or not is_known or finding.value >= _NEARLY_PERFECT
            if finding.status == "warning" and is_telling:
                found[name] = finding.value
    if not found:
        return Finding(_CHECK, None, "ok", np.nan, "No column gives the label away alone.")
    listed = ", ".join(f"{name!r} ({score:.3f})" for name, score in found.items())
    detail = (
        f"A small tree reads the label from each of these columns alone: {listed}. If one holds "
        "labels, ratings or a clock, drop it from X, or make sure that no model reads it."
    )
    return Finding(_CHECK, None, "warning", max(found.values()), detail)
