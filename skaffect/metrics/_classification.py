"""Scores of one test set. Whether one is defined depends on the truth, not on the predictions."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import unique_labels

from .._classes import require_positive, scored_classes
from .._constraints import Rows
from .._dsp.jit import Array
from .._frame.pairing import check_order


def _truth(y_true: Any, response: Any, sample_weight: Any) -> tuple[Array, Array]:
    check_consistent_length(y_true, response, sample_weight)
    check_order(y_true, y_pred=response, sample_weight=sample_weight)
    y_true = column_or_1d(y_true)
    weights = np.ones(len(y_true)) if sample_weight is None else np.asarray(sample_weight, float)
    return y_true, weights


def _from_counts(
    formula: Callable[[float, float, float, float], float],
    y_true: Any,
    y_pred: Any,
    pos_label: Any,
    labels: Any,
    sample_weight: Any,
) -> float:
    """Average ``formula(tn, fp, fn, tp)`` over the scored classes, each against the rest."""
    y_true, weights = _truth(y_true, y_pred, sample_weight)
    y_pred = column_or_1d(y_pred)
    scored = scored_classes(pos_label, labels, y_true, y_pred)
    require_positive(scored, "F1, sensitivity and specificity")
    scores = [
        formula(*np.bincount(2 * (y_true == name) + (y_pred == name), weights, minlength=4))
        for name in scored
    ]
    return float(np.mean(scores)) if scores else np.nan


def sensitivity_score(
    y_true: Rows,
    y_pred: Rows,
    *,
    pos_label: Hashable = None,
    labels: Rows | None = None,
    sample_weight: Rows | None = None,
) -> float:
    """Return the share of positive rows that were found; NaN if there are none.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
    pos_label : label, optional
        The class to score against all others. By default it is the greater of two numbers; two
        classes that are words need it. With more classes, the score is by default the mean over
        all of them, and NaN if `y_true` lacks one.
    labels : array-like, optional
        Every class, such as a model's ``classes_``. By default those that occur, sorted. If a
        single one occurs, the classes are taken to be 0 and 1 where it is either; for any
        other, the positive class is unknown and the score is NaN.
    sample_weight : array-like of shape (n_rows,), optional

    Examples
    --------
    >>> from skaffect.metrics import sensitivity_score
    >>> sensitivity_score([1, 1, 0], [1, 0, 0]), sensitivity_score([0, 0], [1, 0])
    (0.5, nan)
    """

    def formula(tn: float, fp: float, fn: float, tp: float) -> float:
        return tp / (tp + fn) if tp + fn else np.nan

    return _from_counts(formula, y_true, y_pred, pos_label, labels, sample_weight)


def specificity_score(
    y_true: Rows,
    y_pred: Rows,
    *,
    pos_label: Hashable = None,
    labels: Rows | None = None,
    sample_weight: Rows | None = None,
) -> float:
    """Return the share of negative rows that raised no alarm; NaN if there are none.

    The parameters are those of `sensitivity_score`.

    Examples
    --------
    >>> from skaffect.metrics import specificity_score
    >>> specificity_score(["calm", "calm"], ["calm", "fear"], pos_label="fear")
    0.5
    """

    def formula(tn: float, fp: float, fn: float, tp: float) -> float:
        return tn / (tn + fp) if tn + fp else np.nan

    return _from_counts(formula, y_true, y_pred, pos_label, labels, sample_weight)


def f1_score(
    y_true: Rows,
    y_pred: Rows,
    *,
    pos_label: Hashable = None,
    labels: Rows | None = None,
    sample_weight: Rows | None = None,
) -> float:
    """Return the harmonic mean of precision and sensitivity; NaN without positive rows.

    Without positive rows, scikit-learn's F1 is 0 after a false alarm and undefined otherwise, so
    such a subject would count only when the model errs. The parameters are those of
    `sensitivity_score`.

    Examples
    --------
    >>> from skaffect.metrics import f1_score
    >>> f1_score([1, 1, 0], [1, 1, 1]), f1_score([0, 0], [1, 0])
    (0.8, nan)
    """

    def formula(tn: float, fp: float, fn: float, tp: float) -> float:
        return 2 * tp / (2 * tp + fp + fn) if tp + fn else np.nan

    return _from_counts(formula, y_true, y_pred, pos_label, labels, sample_weight)


def gmean_score(
    y_true: Rows,
    y_pred: Rows,
    *,
    pos_label: Hashable = None,
    labels: Rows | None = None,
    sample_weight: Rows | None = None,
) -> float:
    """Return the geometric mean of the classes' recalls; NaN if `y_true` lacks a class.

    For two classes that is the root of sensitivity times specificity. The value is
    imbalanced-learn's, and the parameters are those of `sensitivity_score`.

    Examples
    --------
    >>> from skaffect.metrics import gmean_score
    >>> gmean_score([0, 0, 0, 0, 1], [0, 1, 1, 1, 1]), gmean_score([0, 0], [0, 0])
    (0.5, nan)
    """
    from imblearn.metrics import geometric_mean_score  # which imports all of imbalanced-learn

    y_true, weights = _truth(y_true, y_pred, sample_weight)
    y_pred = column_or_1d(y_pred)
    classes = scored_classes(pos_label, labels, y_true, y_pred)
    if len(classes) == 1:
        y_true, y_pred, classes = y_true == classes[0], y_pred == classes[0], [False, True]
    if not classes or not all(weights[y_true == name].any() for name in classes):
        return np.nan
    return float(geometric_mean_score(y_true, y_pred, labels=classes, sample_weight=weights))


def auc_score(
    y_true: Rows,
    y_score: Rows,
    *,
    pos_label: Hashable = None,
    labels: Rows | None = None,
    sample_weight: Rows | None = None,
) -> float:
    """Return the area under the ROC curve; NaN if `y_true` lacks a class.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
    y_score : array-like of shape (n_rows,) or (n_rows, n_classes)
        Probabilities or decision values: of the positive class, or of each class in `labels`.
    pos_label, labels, sample_weight
        As in `sensitivity_score`.

    Examples
    --------
    >>> from skaffect.metrics import auc_score
    >>> auc_score([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9]), auc_score([1, 1], [0.4, 0.9])
    (0.75, nan)
    """
    y_true, weights = _truth(y_true, y_score, sample_weight)
    y_score = np.asarray(y_score, float)
    classes = scored_classes(pos_label, labels, y_true)
    masks = [y_true == name for name in classes]
    if not masks or not all(weights[mask].any() and weights[~mask].any() for mask in masks):
        return np.nan
    if y_score.ndim == 1:
        require_positive(classes, "the AUC of one column of scores")
    if y_score.ndim == 1 and len(classes) == 1:
        return float(roc_auc_score(masks[0], y_score, sample_weight=weights))
    names = np.asarray(unique_labels(y_true) if labels is None else labels).tolist()
    if y_score.shape[1:] != (len(names),):
        raise ValueError(
            f"Expected a column of scores for each of the classes {names}, got the shape "
            f"{y_score.shape}. List the columns' classes in labels=, or pass the scores of "
            "pos_label alone."
        )
    columns = dict(zip(names, y_score.T, strict=True))
    unranked = np.zeros(len(y_true))  # for a class that the model never saw
    areas = [
        roc_auc_score(mask, columns.get(name, unranked), sample_weight=weights)
        for name, mask in zip(classes, masks, strict=True)
    ]
    return float(np.mean(areas))
