"""Finding out what an undeclared step does, by trying it."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.preprocessing import FunctionTransformer

from .._compat import safe_indexing
from .._frame.columns import is_timed
from .._frame.index import has_level, level
from .._frame.rows import count_rows
from .fingerprint import Fingerprint, settings_of
from .tags import StepTags, get_step_tags
from .tree import estimators, is_stock, members

TRIED_ROWS = 24
_ROUNDING = 1e-5  # of a column's largest value; float32 sums differ with the size of a batch


def untrusted_parts(step: Any) -> list[Any]:
    """Return the parts of `step` that may read other rows or draw at random, without saying so.

    scikit-learn's common checks hold its own estimators to neither, unless they run a function.
    """
    return [
        part
        for part in estimators(step)
        if ((tags := get_step_tags(part)) is None or tags.draws_at_random is None)
        and (isinstance(part, FunctionTransformer) or not is_stock(part, BaseEstimator))
    ]


def hides_its_parts(step: Any, act: Callable[[Any], Any]) -> bool:
    """Return whether trying `step` would tell too little about the untrusted parts within it."""
    gives_labels = act.__name__ == "predict" and is_classifier(step)
    tags = filter(None, map(get_step_tags, estimators(step)))
    has_inner = any(part is not step for part in untrusted_parts(step))
    return (gives_labels and has_inner) or any(own.reads_other_rows for own in tags)


def fitted_state(step: Any) -> bytes:
    """Return a digest of all that a fitted step holds."""
    return Fingerprint(settings_of(vars(step))).digest()


def finest_method(step: Any, is_last: bool) -> Callable[[Any], Any]:
    """Return the method by which a step acts in a model; of the last, the one that tells most."""
    predicts = is_last and (
        not hasattr(step, "transform") or is_classifier(step) or is_regressor(step)
    )
    names = ("predict_proba", "decision_function", "predict") if predicts else ("transform",)
    return next(getattr(step, name) for name in names if hasattr(step, name))


def _as_table(result: Any) -> pd.DataFrame:
    if isinstance(result, pd.DataFrame | pd.Series):
        return pd.DataFrame(result)
    values = result.toarray() if issparse(result) else np.asarray(result)
    return pd.DataFrame(values.reshape(len(values), -1)).infer_objects()


def _are_close(first: Any, second: Any) -> bool:
    if first.shape != second.shape:
        return False
    sizes = np.abs(np.nan_to_num(first, posinf=0, neginf=0)).max(axis=0, initial=0)
    slack = _ROUNDING * sizes + 1e-12 * sizes.max(initial=0)
    return bool(np.isclose(first, second, 0, slack, equal_nan=True).all())


def _are_alike(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    if first.shape != second.shape:
        return False
    numeric = np.array([dtype.kind in "biuf" for dtype in first.dtypes], bool)
    for k in np.flatnonzero(~numeric):
        own, other = first.iloc[:, k].array, second.iloc[:, k].array
        if is_timed(own.dtype):
            own, other = (
                [np.asarray(c) for c in cells if c is not pd.NA] for cells in (own, other)
            )
            if not _are_close(np.concatenate([[], *own]), np.concatenate([[], *other])):
                return False
        elif not own.equals(other):
            return False
    tables = (table.iloc[:, numeric].to_numpy(float, na_value=np.nan) for table in (first, second))
    return _are_close(*tables)


def observe(act: Callable[[Any], Any], X: Any) -> StepTags:
    """Return how `act` treats the rows of `X`: are they alike together, apart and once more?"""
    n_rows = count_rows(X)
    gappy: Any = np.flatnonzero(X.isna().any(axis=1))[:1] if isinstance(X, pd.DataFrame) else []
    parts = [[0], [n_rows - 1], gappy, np.arange(n_rows)[1::2][:TRIED_ROWS]]
    with warnings.catch_warnings(action="ignore"):
        if len(together := _as_table(act(X))) != n_rows:
            return StepTags(changes_rows=True)
        for rows in filter(len, parts):
            try:
                if _are_alike(together.iloc[rows], _as_table(act(safe_indexing(X, rows)))):
                    continue
            except Exception:  # it worked on all rows, so it misses the others
                pass
            is_random = not all(_are_alike(together, _as_table(act(X))) for _ in range(2))
            return StepTags(draws_at_random=is_random, reads_other_rows=not is_random)
    return StepTags()


def telling_rows(X: pd.DataFrame, step: Any) -> pd.DataFrame:
    """Return a few rows to try `step` on: the ends, one with a gap, and some of one person."""
    people = pd.factorize(level(X, "subject") if has_level(X, "subject") else np.zeros(len(X)))[0]
    alike = np.flatnonzero(people == np.bincount(people + 1).argmax() - 1)
    # A step that is given one row at a time needs no long run of them to show what it does.
    is_by_row = None not in map(get_step_tags, members(step))
    gappy = np.flatnonzero(X.isna().any(axis=1))[:1]
    return X.iloc[np.unique([0, len(X) - 1, *alike[: 4 if is_by_row else TRIED_ROWS], *gappy])]


def afresh(step: Any, act: Callable[[Any, Any], Any]) -> Callable[[Any], Any]:
    """Return `act` on a new copy of `step` each time, so that no call learns from another."""
    return lambda X: act(deepcopy(step), X)
