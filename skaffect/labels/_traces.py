"""Raters' continuous traces as one target for each frame or window."""

import re
import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.utils import Tags, check_array, get_tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from .._compat import check_method_params, safe_indexing
from .._constraints import FINITE, NOT_NEGATIVE, HasMethods, Rows, validate_params
from .._dsp.jit import Array
from .._frame.index import level, rows_by_code
from .._frame.pairing import OrderedRegressor, check_order
from .._frame.sequences import (
    nearest,
    recording_groups,
    recordings_without,
    same_recordings,
    usual_step,
)
from ..base import StepTags

_LONGEST_GAP_S = 1.0  # or two usual steps, that a trace is drawn across
_KEYS = "subject", "recording", "time"
_NO_RATER = re.compile(r"frame.*|index|unnamed.*|id|row|timestamp|end|trial|session")
_DIMENSIONS = {"arousal", "valence", "dominance"}


def _values_at(times: Array, values: Array, wanted: Array) -> Array:
    """Return `values` interpolated at the `wanted` times; NaN beyond the ends, and in a gap."""
    order = np.argsort(times, kind="stable")
    order = order[~np.isnan(values[order])]
    if not len(order):
        return np.full(len(wanted), np.nan)
    times, values = times[order], values[order]
    edges = np.pad(times, 1, constant_values=(-np.inf, np.inf))
    after = np.searchsorted(times, wanted)
    is_bridged = edges[after + 1] - edges[after] <= max(_LONGEST_GAP_S, 2.1 * usual_step([times]))
    is_exact = np.abs(times[nearest(times, wanted)] - wanted) < 1e-6
    return np.where(is_bridged | is_exact, np.interp(wanted, times, values), np.nan)


def _mean_trace(ratings: pd.DataFrame, chosen: Any) -> pd.Series:
    """Return the raters' mean, indexed by the time and by what the table has of the other keys."""

    def key(name: Any) -> Any:
        spelled = str(name).strip().lower().replace("start", "time")
        return spelled if spelled in _KEYS else name

    table = ratings.reset_index([name for name in ratings.index.names if key(name) in _KEYS])
    table = table.rename(columns=key)
    raters = (
        table.drop(columns=list(_KEYS), errors="ignore") if chosen is None else table[list(chosen)]
    )
    words = {str(name).strip().lower() for name in raters}
    if chosen is None and (any(map(_NO_RATER.fullmatch, words)) or len(words & _DIMENSIONS) > 1):
        raise ValueError(
            f"Expected a column for each rater of one target, got {list(raters)}. Name the raters "
            "with raters=, or pass a dict with a table for each target."
        )
    table = table[[*(name for name in _KEYS if name in table), *raters]]
    if (
        list(table).count("time") != 1
        or raters.empty
        or not all(map(pd.api.types.is_any_real_numeric_dtype, [*raters.dtypes, table["time"]]))
    ):
        raise ValueError(
            "Expected ratings as numbers: a column 'time' in seconds and one for each rater, with "
            f"'subject' and 'recording' if there are several. Got "
            f"{table.dtypes.astype(str).to_dict()}."
        )
    trace = (
        table.dropna(subset="time")
        .set_index([key for key in _KEYS if key in table])
        .astype(float)
        .mean(axis=1)
    )
    if trace.index.has_duplicates:
        raise ValueError(
            f"Expected one row of ratings for each time, but "
            f"{trace.index[trace.index.duplicated()][0]} repeats. Name each 'subject' and "
            "'recording', and give each rater a column."
        )
    return trace


def _aligned(X: pd.DataFrame, trace: pd.Series, wanted: Array) -> Array:
    times, values, y = level(trace, "time").astype(float), trace.to_numpy(), np.full(len(X), np.nan)
    for own, theirs in same_recordings(X, trace):
        y[own] = _values_at(times[theirs], values[theirs], wanted[own])
    return y


@validate_params(
    {
        "X": [pd.DataFrame],
        "ratings": [pd.DataFrame, Mapping],
        "skip": [NOT_NEGATIVE],
        "delay": [FINITE],
        "raters": [list, tuple, None],
    },
    prefer_skip_nested_validation=True,
)
def align_ratings(
    X: pd.DataFrame,
    ratings: pd.DataFrame | Mapping[str, pd.DataFrame],
    *,
    skip: float = 2,
    delay: float = 0,
    raters: Sequence[Hashable] | None = None,
) -> tuple[pd.DataFrame, Any]:
    """Return the rows of `X` that have a rating, and the raters' mean at each one's time.

    The mean is over those who rated at a time, and is interpolated across up to a second.

    Parameters
    ----------
    X : DataFrame
        Indexed by ``(subject, recording, start)``.
    ratings : DataFrame or dict of DataFrames
        With ``time`` in seconds, ``subject`` and ``recording`` as needed, and a column for each
        rater. A dict has such a table for each target, such as arousal and valence.
    skip : float, default=2
        Seconds to drop at the beginning of each recording.
    delay : float, default=0
        Seconds by which the raters lag: a row gets the rating from that much later. To search for
        it, leave it at 0 and use `DelayedRegressor`.
    raters : list, optional
        The columns to average; by default all others.

    Returns
    -------
    X : DataFrame
    y : Series, or DataFrame for a dict

    Examples
    --------
    >>> import pandas as pd
    >>> from skaffect.labels import align_ratings
    >>> X = pd.DataFrame({"smile": [0.1, 0.2, 0.3]}, pd.Index([1.0, 2.0, 2.5], name="start"))
    >>> ratings = pd.DataFrame({"time": [2, 3], "ann": [0.0, 1.0], "bo": [0.5, 0.5]})
    >>> align_ratings(X, ratings)[1].tolist()
    [0.25, 0.5]
    """
    starts = level(X, "start")
    tables = ratings if isinstance(ratings, Mapping) else {"rating": ratings}
    y = pd.DataFrame(
        {
            name: _aligned(X, _mean_trace(table, raters), starts + delay)
            for name, table in tables.items()
        },
        X.index,
    )
    is_kept = y.notna().all(axis=1).to_numpy() & (starts >= skip - 1e-6)
    if not is_kept.any():
        raise ValueError(
            f"Expected a rating for some row after skip={skip:g} s, got none. Check that the times "
            f"are in seconds, and that the names are those of X, such as {X.index[:1].tolist()}."
        )
    if lost := recordings_without(X, is_kept):
        warnings.warn(f"Dropped the recordings {lost}, which have no rated rows.", stacklevel=3)
    return X[is_kept], (y if isinstance(ratings, Mapping) else y["rating"])[is_kept]


class DelayedRegressor(MetaEstimatorMixin, OrderedRegressor, BaseEstimator):
    """Learn and predict ratings that lag behind the rows: this step reads other rows.

    Each row is fitted to the rating from `delay` later, and its answer is given that much later. So
    ``y`` stays as the raters made it, and the delay can be searched like any parameter. In a
    recording's first seconds, the first answer stands.

    Parameters
    ----------
    estimator : regressor
    delay : float, default=0
        In seconds. Any other than 0 needs the index level ``start``.

    Attributes
    ----------
    estimator_ : regressor
    """

    _parameter_constraints: ClassVar = {
        "estimator": [HasMethods(["fit", "predict"])],
        "delay": [FINITE],
    }

    def __init__(self, estimator: BaseEstimator, delay: float = 0) -> None:
        self.estimator = estimator
        self.delay = delay

    @property
    def step_tags(self) -> StepTags:
        """What the step does with these parameters."""
        return StepTags(learns=True, reads_other_rows="recording" if self.delay else False)

    def _moved(self, X: Any, values: Array, read: Any) -> Array:
        times, moved = level(X, "start"), np.c_[values].astype(float)
        for rows in rows_by_code(recording_groups(X)):
            rows = rows[np.argsort(times[rows], kind="stable")]
            moved[rows] = np.transpose([read(times[rows], own) for own in moved[rows].T])
        return moved.reshape(values.shape)

    def fit(self, X: Rows, y: Rows, **fit_params: object) -> Self:
        """Fit on the rows whose later rating is in `y`, with their `fit_params`, such as groups."""
        self._validate_params()
        check_order(X, y=y, **fit_params)
        if self.delay:
            y = check_array(y, dtype=float, ensure_2d=False, input_name="y")
            check_consistent_length(X, y)
            y = self._moved(X, y, lambda times, own: _values_at(times, own, times + self.delay))
            is_known = ~np.isnan(y.reshape(len(y), -1)).any(axis=1)
            if not is_known.any():
                raise ValueError(f"Expected recordings longer than delay={self.delay:g} s.")
            X, y = safe_indexing(X, is_known), y[is_known]
            fit_params = check_method_params(is_known, fit_params, np.flatnonzero(is_known))
        self.estimator_ = clone(self.estimator).fit(X, y, **fit_params)
        for name in "n_features_in_", "feature_names_in_":
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self

    def predict(self, X: Rows) -> Array:
        """Return for each row the answer to the rows from `delay` before it."""
        check_is_fitted(self, "estimator_")
        answers = np.asarray(self.estimator_.predict(X))
        if not self.delay or not len(answers):
            return answers
        return self._moved(X, answers, lambda times, own: np.interp(times - self.delay, times, own))

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags, tags.target_tags = inner.input_tags, inner.target_tags
        return tags
