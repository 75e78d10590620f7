"""Which steps may be cached, what they read and what they give."""

from copy import deepcopy
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from sklearn.base import clone

from ..._frame.columns import frame_dtypes, is_timed, with_columns
from ..._steps.probe import afresh, fitted_state, observe, telling_rows, untrusted_parts
from ..._steps.tree import in_line, members
from ...base import FeatureStep, FrameStep, SignalStep, get_step_tags

_NOT_LEARNED = {"n_features_in_", "feature_names_in_"}
_BY_SIGNAL = SignalStep._transform, FeatureStep._transform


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


def _learned(part: Any) -> set[str]:
    """Return the attributes that fitting has filled, but for flags and the input's columns."""
    fresh = vars(clone(part))
    filled = (name for name, value in vars(part).items() if not isinstance(value, bool | None))
    return {name for name in filled if fresh.get(name) is None} - _NOT_LEARNED


def _is_known(part: Any) -> bool:
    """Return whether a step says what it does, and which columns it reads."""
    return isinstance(part, FrameStep) and get_step_tags(part) is not None


def fit_without_learning(step: Any, X: pd.DataFrame, y: Any) -> Any:
    """Return a fitted clone, or raise if `step` cannot be cached. Few rows are computed for it."""
    parts = members(step)
    for part in parts:
        if (tags := get_step_tags(part)) and tags.habits():
            _refuse(part, tags.habits()[0])
    is_single = len(parts) == 1 and parts[0] is step
    if all(map(_is_known, parts)) and is_single:
        return clone(step).fit(X)
    if all(map(_is_known, parts)):
        timed = (name for name, dtype in frame_dtypes(X).items() if is_timed(dtype))
        blank = {name: X[name].array.take([-1], allow_fill=True) for name in timed}
        return clone(step).fit(with_columns(X[:1], blank))
    # What a step keeps of some rows and not of others, it has learned.
    few, others = (
        clone(step).fit(X[rows], None if y is None else np.asarray(y)[rows])
        for rows in (slice(2), slice(None if is_single else -3, None))
    )
    for part, other in zip(members(few), members(others), strict=True):
        if get_step_tags(part) is None:
            learned = () if isinstance(part, FrameStep) else _learned(part)
            if learned or fitted_state(part) != fitted_state(other):
                _refuse(part, f"learns {', '.join(sorted(learned))}".strip())
    return others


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


def find_layout(step: Any, X: pd.DataFrame) -> Layout:
    """Return the layout of a fitted step. One that is undeclared is tried on a few rows."""
    parts, tried = members(step), X[:0]
    is_known = all(map(_is_known, parts))
    if not is_known or untrusted_parts(step):
        tried = telling_rows(X, step)
        if habits := observe(afresh(step, transform), tried).habits():
            _refuse(step, habits[0])
    dtypes = frame_dtypes(transform(deepcopy(step), X[:0] if is_known else tried[:3]))
    read, computed = list(X), dtypes
    is_plain = is_known and list(map(id, parts)) == list(map(id, in_line(step)))
    if is_plain:
        used = {name for part in parts for name in part.columns_}
        changed = used.union(*(part._names_added() for part in parts))
        computed = {n: dtype for n, dtype in dtypes.items() if n in changed or n not in X}
    # A step that is given the whole frame may read any of it.
    if by_signal := is_plain and all(type(part)._transform in _BY_SIGNAL for part in parts):
        read = [name for name in X if name in used]
    for name, dtype in computed.items():
        if not (is_timed(dtype) or is_numeric_dtype(dtype)):
            _refuse(step, f"gives {name!r} as {dtype}, and only numbers and signals are kept")
    return Layout(read, computed, list(dtypes), not by_signal)
