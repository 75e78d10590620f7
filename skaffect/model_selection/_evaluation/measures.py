"""From ``scoring=`` to metrics that score each subject, and each resample of subjects."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names, log_loss, make_scorer
from sklearn.utils.metaestimators import available_if

from ..._classes import require_positive, scored_classes
from ..._compat import BaseScorer
from ..._dsp.jit import Array
from ..._frame.index import rows_by_code
from .predictions import Rows
from .sums import TRACE_SCORES, Moments, class_counts, class_scores, moments, weighted_auc

_OF_CLASSES = "balanced_accuracy", "accuracy", "f1", "gmean", "sensitivity", "specificity", "auc"
_OF_TRACES = "ccc", "pcc", "rmse"
# What a function wants of a model, by the name of its second parameter.
_RESPONSES = {
    "y_score": ("decision_function", "predict_proba"),
    "y_proba": "predict_proba",
    "y_prob": "predict_proba",
}


class Metric(NamedTuple):
    """`score` gives each subject's score, and the pooled one for each row of subjects' weights."""

    score: Callable[[Rows, Array], tuple[Array, Array]]
    greater_is_better: bool = True


def _from_counts(name: str, n: int, scored: list[int], rows: Rows, weights: Array) -> Any:
    counts = class_counts(rows, n)
    pooled = np.tensordot(weights, counts, 1)
    return class_scores(name, counts, scored), class_scores(name, pooled, scored)


def _from_moments(name: str, rows: Rows, weights: Array) -> Any:
    sums = moments(rows)
    return TRACE_SCORES[name](Moments(sums)), TRACE_SCORES[name](Moments(weights @ sums))


def _auc(scored: list[int], rows: Rows, weights: Array) -> Any:
    values = rows.proba if rows.decision is None else rows.decision
    if values is None:
        return np.full(weights.shape[1], np.nan), np.full(len(weights), np.nan)

    def area(own: Any, subjects: Array, weights: Array) -> Array:
        areas = [
            weighted_auc(rows.truth[own] == k, values[own, k], subjects, weights) for k in scored
        ]
        return np.mean(areas, axis=0)

    each = [area(own, 0 * own, np.ones((1, 1))) for own in rows_by_code(rows.subjects)]
    return np.concatenate(each), area(slice(None), rows.subjects, weights)


def _by_calls(call: Callable[[Rows], float], rows: Rows, weights: Array) -> Any:
    def score(chosen: Array) -> float:
        return float(call(rows.take(chosen)))

    everything = np.arange(len(rows.truth))
    pooled = [score(np.repeat(everything, times[rows.subjects])) for times in weights.astype(int)]
    return np.array([score(own) for own in rows_by_code(rows.subjects)]), np.array(pooled)


class _Replay(BaseEstimator):
    """Gives a scorer the answers that a model gave earlier, which it takes as X."""

    def predict(self, rows: Rows) -> Array:
        return rows.predicted


class _RegressorReplay(RegressorMixin, _Replay):
    pass


class _ClassifierReplay(ClassifierMixin, _Replay):
    def __init__(self, classes: Array, has_proba: bool, has_decision: bool) -> None:
        self.classes = self.classes_ = classes
        self.has_proba, self.has_decision = has_proba, has_decision

    def predict(self, rows: Rows) -> Array:
        return self.classes[rows.predicted]

    @available_if(lambda self: self.has_proba)
    def predict_proba(self, rows: Rows) -> Any:
        return rows.proba

    @available_if(lambda self: self.has_decision)
    def decision_function(self, rows: Any) -> Array:
        return rows.decision[:, 1] if len(self.classes) == 2 else rows.decision


def _call(function: Any, classes: Array | None, rows: Rows) -> float:
    """Return what a scorer, or a function of the truth and the predictions, makes of `rows`."""
    if classes is None:
        truth, model = rows.truth, _RegressorReplay()
    else:
        truth = classes[rows.truth]
        model = _ClassifierReplay(classes, rows.proba is not None, rows.decision is not None)
    arguments: tuple[Any, ...] = truth, model.predict(rows)
    if isinstance(function, BaseScorer):
        if not any(hasattr(model, name) for name in np.ravel(function._response_method)):
            return np.nan
        arguments = model, rows, truth
    if classes is None or (n_present := np.count_nonzero(np.bincount(rows.truth))) == len(classes):
        return function(*arguments)
    # Where a class is absent, an undefined score raises, or warns and makes up a value.
    action: Any = "error" if n_present == 1 else "ignore"
    with warnings.catch_warnings(action=action), suppress(ValueError, Warning):
        return function(*arguments)
    return np.nan


def _stock_scorer(name: str, classes: Array | None, scored: list[int]) -> Any:
    """Return scikit-learn's scorer, with the positive class of the other metrics."""
    scorer = get_scorer(name)  # a copy
    takes_class = "pos_label" in signature(scorer._score_func).parameters
    if takes_class and classes is not None and len(classes) == 2:
        if "pos_label" not in scorer._kwargs and "brier" not in name:  # which is alike for both
            require_positive(classes[scored].tolist(), name)
        scorer._kwargs.setdefault("pos_label", classes[scored[-1]])
    return scorer


def _with_response(function: Any) -> Any:
    """Return a scorer for a function that needs more than the labels; others as they are."""
    try:
        _, second = signature(function).bind(None, None).arguments
    except TypeError:
        raise TypeError(
            f"Expected a function of y_true and y_pred, got one of {signature(function)}. For one "
            "that needs probabilities, use sklearn.metrics.make_scorer."
        ) from None
    except ValueError:  # it takes *args
        return function
    method = _RESPONSES.get("y_proba" if function is log_loss else second)
    return function if method is None else make_scorer(function, response_method=method)


def _metric(given: Any, classes: Array | None, scored: list[int]) -> Metric:
    from ... import metrics

    own = list(TRACE_SCORES if classes is None else _OF_CLASSES)
    for name in (*_OF_CLASSES, *_OF_TRACES):
        given = name if given is getattr(metrics, f"{name}_score", name) else given
    for name in _OF_CLASSES:  # so that they too get the positive class
        given = name if given is getattr(metrics, f"{name}_scorer", name) else given
    if isinstance(given, str):
        if classes is not None and given in ("auc", "roc_auc"):
            return Metric(partial(_auc, scored))
        if classes is not None and given in own:
            if given in ("sensitivity", "specificity"):
                require_positive(classes[scored].tolist(), given)
            return Metric(partial(_from_counts, given, len(classes), scored))
        if given in own:
            return Metric(partial(_from_moments, given), given not in ("rmse", "mae"))
        if given in (*_OF_CLASSES, *TRACE_SCORES) or given not in get_scorer_names():
            raise ValueError(
                f"Expected scoring among {own}, another of scikit-learn's names, or a function of "
                f"y_true and y_pred; got {given!r}."
            )
        given = _stock_scorer(given, classes, scored)
    if not callable(given):
        raise TypeError(f"Expected a metric's name, or a function; got {given!r}.")
    is_loss = False  # scorers negate losses themselves
    if not isinstance(given, BaseScorer):
        is_loss = _name(given).endswith(("_error", "_loss"))  # scikit-learn's convention
        given = _with_response(given)
    return Metric(partial(_by_calls, partial(_call, given, classes)), not is_loss)


def _name(given: Any) -> str:
    if isinstance(given, str):
        return given
    if isinstance(given, BaseScorer):
        return "neg_" * (given._sign < 0) + _name(given._score_func)
    function = given.func if isinstance(given, partial) else given
    return getattr(function, "__name__", "score").strip("<>").removesuffix("_score")


def positive_class(classes: Array | None, pos_label: Any) -> Any:
    """Return the one class that is scored against the others; None if all are in turn."""
    scored = [] if classes is None else scored_classes(pos_label, classes)
    return scored[0] if len(scored) == 1 else None


def find_metrics(scoring: Any, classes: Array | None, pos_label: Any = None) -> dict[str, Metric]:
    """Return the metrics by name."""
    if scoring is None:
        scoring = _OF_TRACES if classes is None else ("balanced_accuracy", "accuracy", "f1", "auc")
    if not isinstance(scoring, Mapping):
        given = list(scoring) if isinstance(scoring, list | tuple) else [scoring]
        scoring = {_name(item): item for item in given}
        if len(scoring) < len(given):
            raise ValueError(f"Expected metrics of distinct names, got {given}. Pass a dict.")
    if not scoring:
        raise ValueError("Expected at least one metric in scoring, got none.")
    names = [] if classes is None else classes.tolist()
    positive = positive_class(classes, pos_label)
    scored = list(range(len(names))) if positive is None else [names.index(positive)]
    return {name: _metric(item, classes, scored) for name, item in scoring.items()}
