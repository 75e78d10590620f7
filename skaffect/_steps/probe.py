"""Finding out what an undeclared step does, by trying it."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import is_classifier, is_regressor

from .._compat import safe_indexing
from .._frame.columns import is_timed
from .._frame.rows import count_rows
from .fingerprint import Fingerprint, settings_of
from .tags import StepTags, get_step_tags
from .tree import estimators

_MOST_ROWS = 32  # that are tried apart from the others
_ROUNDING = 1e-5  # of a column's largest value; float32 sums differ with the size of a batch


def needs_probing(step: Any) -> bool:
    """Return whether a part of `step` leaves open what it does."""
    tags = map(get_step_tags, estimators(step))
    return any(own is None or own.draws_at_random is None for own in tags)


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


def draws_at_random(act: Callable[[Any], Any], X: Any) -> bool:
    """Return whether two calls on the same rows differ."""
    return not _are_alike(_as_table(act(X)), _as_table(act(X)))


def observe(act: Callable[[Any], Any], X: Any) -> StepTags:
    """Return how `act` treats the rows of `X`: are they alike together, apart and once more?"""
    n_rows = count_rows(X)
    gappy: Any = np.flatnonzero(X.isna().any(axis=1))[:1] if isinstance(X, pd.DataFrame) else []
    parts = [[0], [n_rows - 1], gappy, np.arange(n_rows)[1::2][:_MOST_ROWS]]
    with warnings.catch_warnings(action="ignore"):
        together = _as_table(result := act(X))
        has_indexes = isinstance(result, pd.DataFrame) and isinstance(X, pd.DataFrame)
        is_numbered = isinstance(together.index, pd.RangeIndex)
        if len(together) != n_rows or (
            has_indexes and not (is_numbered or result.index.equals(X.index))
        ):
            return StepTags(changes_rows=True)
        for rows in filter(len, parts):
            try:
                if _are_alike(together.iloc[rows], _as_table(act(safe_indexing(X, rows)))):
                    continue
            except Exception:  # it worked on all rows, so it misses the others
                pass
            is_random = draws_at_random(act, X)
            return StepTags(draws_at_random=is_random, reads_other_rows=not is_random)
    return StepTags()
