"""Scores of predicted traces, pooled or for each recording."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, check_consistent_length

from .._compat import BaseScorer
from .._constraints import Rows
from .._dsp.jit import Array
from .._frame.index import level, rows_by_code
from .._frame.pairing import check_order
from .._frame.sequences import recording_groups

Measure = Callable[[Array, Array, Array], Array]


def _centred(x: Array, weights: Array) -> Array:
    shifted = x - x[0]  # so that a constant gives exactly 0
    return shifted - weights @ shifted


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.full(len(above), np.nan), where=below > 0)


def _rmse(truth: Array, found: Array, weights: Array) -> Array:
    return np.sqrt(weights @ (truth - found) ** 2)


def _pcc(truth: Array, found: Array, weights: Array) -> Array:
    a, b = _centred(truth, weights), _centred(found, weights)
    return _ratio(weights @ (a * b), np.sqrt(weights @ a**2) * np.sqrt(weights @ b**2)).clip(-1, 1)


def _ccc(truth: Array, found: Array, weights: Array) -> Array:
    a, b = _centred(truth, weights), _centred(found, weights)
    return _ratio(2 * weights @ (a * b), weights @ (a**2 + b**2) + (weights @ (truth - found)) ** 2)


def _score(
    measure: Measure, y_true: Any, y_pred: Any, groups: Any, sample_weight: Any, average: bool
) -> Any:
    check_consistent_length(y_true, y_pred, groups, sample_weight)
    check_order(y_true, y_pred=y_pred, groups=groups, sample_weight=sample_weight)
    truth, found = (
        check_array(y, dtype=float, ensure_2d=False, input_name=name).reshape(len(y), -1)
        for name, y in (("y_true", y_true), ("y_pred", y_pred))
    )
    if truth.shape != found.shape:
        raise ValueError(
            f"Expected the {truth.shape[1]} target(s) of y_true in y_pred, got {found.shape[1]}."
        )
    weights = np.ones(len(truth)) if sample_weight is None else np.asarray(sample_weight, float)
    codes = (
        np.zeros(len(truth), int)
        if groups is None
        else pd.Index(groups).factorize(use_na_sentinel=False)[0]
    )
    parts = [rows[weights[rows] > 0] for rows in rows_by_code(codes)]
    scores = [
        measure(truth[rows], found[rows], weights[rows] / weights[rows].sum())
        for rows in parts
        if len(rows)
    ]
    if groups is not None:  # or a model that goes flat on the hard groups would gain by it
        varies = [np.ptp(truth[rows], axis=0) > 0 for rows in parts if len(rows)]
        scores = list(np.where(varies, np.nan_to_num(scores), scores))
    each = pd.DataFrame(scores).mean().to_numpy()
    return float(each.mean()) if average else each


def rmse_score(
    y_true: Rows,
    y_pred: Rows,
    *,
    groups: Rows | None = None,
    sample_weight: Rows | None = None,
    average: bool = True,
) -> Any:
    """Return the root mean squared error. The parameters are those of `ccc_score`."""
    return _score(_rmse, y_true, y_pred, groups, sample_weight, average)


def pcc_score(
    y_true: Rows,
    y_pred: Rows,
    *,
    groups: Rows | None = None,
    sample_weight: Rows | None = None,
    average: bool = True,
) -> Any:
    """Return Pearson's correlation. The parameters are those of `ccc_score`.

    It is NaN for a constant, but among `groups` a constant prediction counts as 0.
    """
    return _score(_pcc, y_true, y_pred, groups, sample_weight, average)


def ccc_score(
    y_true: Rows,
    y_pred: Rows,
    *,
    groups: Rows | None = None,
    sample_weight: Rows | None = None,
    average: bool = True,
) -> Any:
    """Return Lin's concordance correlation, which a wrong level or scale lowers too.

    It is 0 for a constant prediction, and NaN where both are one and the same constant.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, targets)
    groups : array-like, optional
        Score each group, such as a recording, and take the mean of those that are defined. By
        default the rows are pooled, and differences between people then count as signal.
    sample_weight : array-like, optional
    average : bool, default=True
        Return the mean over the targets, instead of an array.

    Examples
    --------
    >>> from skaffect.metrics import ccc_score
    >>> round(ccc_score([1, 2, 3], [2, 3, 4]), 3)
    0.571
    """
    return _score(_ccc, y_true, y_pred, groups, sample_weight, average)


class _TraceScorer(BaseScorer):
    """The score of this name for ``scoring=``; the RMSE is negated, so that greater is better.

    With ``per_recording`` in `regression_scorers`, the recordings come from the index of X.
    """

    def __init__(self, score: Callable[..., float], per_recording: bool = False) -> None:
        super().__init__(score, -1 if score is rmse_score else 1, {}, "predict")
        self.per_recording = per_recording

    def _score(self, call: Any, estimator: Any, X: Any, y_true: Any, **params: Any) -> float:
        check_order(X, y=y_true)
        if self.per_recording:
            level(X, "recording")  # raise where it was lost
            params["groups"] = recording_groups(X)
        return self._sign * self._score_func(
            y_true, call(estimator, "predict", X, pos_label=None), **params
        )


rmse_scorer, pcc_scorer, ccc_scorer = map(_TraceScorer, (rmse_score, pcc_score, ccc_score))


def regression_scorers(per_recording: bool = False) -> dict[str, Any]:
    """Return the scorers ``neg_rmse``, ``pcc`` and ``ccc``, for ``scoring=``.

    The error is negated, so that more is better. With `per_recording`, each is the mean of the
    recordings' own scores.
    """
    scores = {"neg_rmse": rmse_score, "pcc": pcc_score, "ccc": ccc_score}
    return {name: _TraceScorer(score, per_recording) for name, score in scores.items()}
