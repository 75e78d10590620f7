"""Which steps may be cached, what they read and what they give."""

from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline

from ..._frame.base import FrameStep, with_columns
from ..._frame.columns import frame_dtypes, is_timed

_NOT_LEARNED = {"n_features_in_", "feature_names_in_"}


class Layout(NamedTuple):
    """The columns that a step reads, those it computes, and all of its output."""

    read: list[Any]
    computed: dict[Any, Any]
    names: list[Any]
    reads_index: bool


def _refuse(step: Any, reason: str) -> NoReturn:
    raise ValueError(
        "Cached expected a step whose result for a row depends on that row alone, but "
        f"{type(step).__name__} {reason}. Put it after Cached(...) in the Pipeline, or before."
    )


def _leaves(step: Any) -> Iterator[Any]:
    if isinstance(step, Pipeline):
        parts = step.steps
    elif isinstance(step, FeatureUnion):
        parts = step.transformer_list
    elif isinstance(step, ColumnTransformer):
        parts = getattr(step, "transformers_", [*step.transformers, ("", step.remainder)])
    else:
        if not isinstance(step, str | None):
            yield step
        return
    for part in parts:
        yield from _leaves(part[1])


def check_settings(step: Any) -> None:
    """Raise if the parameters of `step` show that it cannot be cached."""
    for leaf in _leaves(step):
        if isinstance(leaf, FrameStep) and (reason := leaf._why_not_cacheable()):
            _refuse(leaf, reason)
        if "random_state" in leaf.get_params(deep=False):
            _refuse(leaf, "draws at random")


def _learned(leaf: Any) -> set[str]:
    """Return the attributes that fitting has filled, but for flags and the input's columns."""
    fresh = vars(clone(leaf))
    filled = (name for name, value in vars(leaf).items() if not isinstance(value, bool | None))
    return {name for name in filled if fresh.get(name) is None} - _NOT_LEARNED


def fit_idly(step: Any, X: pd.DataFrame) -> Any:
    """Return a fitted clone, without the work on `X` that the parts of a Pipeline would do."""
    leaves = list(_leaves(step))
    if leaves == [step]:
        fitted = clone(step).fit(X)
    elif all(isinstance(leaf, FrameStep) for leaf in leaves) and isinstance(X, pd.DataFrame):
        blank = {
            name: X[name].array.take([-1], allow_fill=True)
            for name, dtype in frame_dtypes(X).items()
            if is_timed(dtype)
        }
        fitted = clone(step).fit(with_columns(X[:1], blank))
    else:
        fitted = clone(step).fit(X[:2])
    for leaf in _leaves(fitted):
        if not isinstance(leaf, FrameStep) and (learned := _learned(leaf)):
            _refuse(leaf, f"learns {', '.join(sorted(learned))}")
    return fitted


def transform(step: Any, X: pd.DataFrame) -> pd.DataFrame:
    """Return the step's result as a frame, with a row for each of `X`."""
    result = step.transform(X)
    if len(result) != len(X):
        _refuse(step, "changes the rows")
    if isinstance(result, pd.DataFrame):
        return result
    if np.ndim(result) != 2:
        raise ValueError(
            f"Cached expected a table from {type(step).__name__}, got the shape {np.shape(result)}."
        )
    try:
        names = step.get_feature_names_out()
    except AttributeError:
        names = [f"x{i}" for i in range(np.shape(result)[1])]
    return pd.DataFrame(result, X.index, names).infer_objects()


def _probe(step: Any, X: pd.DataFrame) -> pd.DataFrame:
    """Return a few rows' result, or raise if the first, last or a gappy one differs alone."""
    gappy = np.flatnonzero(X.isna().any(axis=1))[:1]
    rows = np.union1d(np.arange(min(len(X), 3)), gappy)
    together = transform(step, X.iloc[rows])
    for row in {rows[0], rows[-1], *gappy}:
        expected, alone = together[rows == row], transform(step, X.iloc[[row]])
        try:
            pd.testing.assert_frame_equal(expected, alone, check_dtype=False, rtol=1e-9, atol=0)
        except AssertionError:
            _refuse(step, "reads other rows or draws at random")
    return together


def find_layout(step: Any, X: pd.DataFrame) -> Layout:
    """Return the layout of a fitted step. One from another library is tried on a few rows."""
    leaves = list(_leaves(step))
    is_own = all(isinstance(leaf, FrameStep) for leaf in leaves)
    in_line = [part for _, part in step.steps] if isinstance(step, Pipeline) else [step]
    if is_own and leaves == in_line:
        dtypes = frame_dtypes(transform(step, X[:0]))
        used = {name for leaf in leaves for name in leaf.columns_}
        read = [name for name in X if name in used]
        added = {name for leaf in leaves for name in leaf._names_added()}
        computed = {
            n: dtype for n, dtype in dtypes.items() if n in used or n in added or n not in X
        }
    else:
        read = list(X)
        dtypes = computed = frame_dtypes(transform(step, X[:0]) if is_own else _probe(step, X))
    for name, dtype in computed.items():
        if not (is_timed(dtype) or is_numeric_dtype(dtype)):
            _refuse(step, f"gives {name!r} as {dtype}, and only numbers and signals are kept")
    return Layout(read, computed, list(dtypes), not is_own)
