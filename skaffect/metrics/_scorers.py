"""The scores as scikit-learn scorers, which take their classes from the model."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer

from .._compat import BaseScorer
from .._frame.pairing import check_order
from ._classification import auc_score, f1_score, gmean_score, sensitivity_score, specificity_score


class _ClassScorer(BaseScorer):
    """The score of this name for ``scoring=``; NaN where the test rows leave it undefined.

    Of two classes that are numbers, the greater is the positive one. Where they are words, F1,
    sensitivity and specificity need ``classification_scorers(pos_label=)``.
    """

    # As a subclass it shares one call of predict with the other scorers, which spares a
    # Pipeline from computing the test rows' features for each.

    def __init__(self, score: Callable[..., float], pos_label: Any = None) -> None:
        method = ("decision_function", "predict_proba") if score is auc_score else "predict"
        super().__init__(score, 1, {} if pos_label is None else {"pos_label": pos_label}, method)

    def _score(self, call: Any, estimator: Any, X: Any, y_true: Any, **params: Any) -> float:
        if not hasattr(estimator, "classes_"):
            raise TypeError(
                f"{self!r} expected a fitted classifier, but {type(estimator).__name__} has no "
                "classes_."
            )
        check_order(X, y=y_true)
        if self._response_method == "predict":
            response = call(estimator, "predict", X, pos_label=None)
        elif hasattr(estimator, "decision_function"):
            shapes = (v for k, v in estimator.get_params().items() if k.endswith("function_shape"))
            if len(estimator.classes_) > 2 and "ovo" in shapes:
                raise ValueError(
                    'The AUC needs a score for each class: set decision_function_shape="ovr".'
                )
            response = np.asarray(estimator.decision_function(X))
            if response.ndim == 1:
                response = np.column_stack([-response, response])
        else:
            response = estimator.predict_proba(X)
        params = {"labels": estimator.classes_, **self._kwargs, **params}
        return self._score_func(y_true, response, **params)


auc_scorer = _ClassScorer(auc_score)
f1_scorer = _ClassScorer(f1_score)
gmean_scorer = _ClassScorer(gmean_score)
sensitivity_scorer = _ClassScorer(sensitivity_score)
specificity_scorer = _ClassScorer(specificity_score)


def classification_scorers(pos_label: Hashable = None) -> dict[str, Any]:
    """Return scorers of accuracy, AUC, G-mean, F1, sensitivity and specificity, for ``scoring=``.

    A score that the test rows leave undefined is NaN. `summarize_scores` and `TPESearchCV` leave
    such folds out; for scikit-learn's searches, wrap the splitter in `ScorableFolds`.

    Parameters
    ----------
    pos_label : label, optional
        The class to score against all others. By default it is the greater of two numbers. Two
        classes that are words need it for F1, sensitivity and specificity. With more classes,
        each score is by default the mean over them.

    Examples
    --------
    >>> from skaffect.metrics import classification_scorers
    >>> list(classification_scorers(pos_label="fear"))
    ['accuracy', 'auc', 'gmean', 'f1', 'sensitivity', 'specificity']
    """
    scores: dict[str, Callable[..., float]] = {
        "auc": auc_score,
        "gmean": gmean_score,
        "f1": f1_score,
        "sensitivity": sensitivity_score,
        "specificity": specificity_score,
    }
    scorers = {name: _ClassScorer(score, pos_label) for name, score in scores.items()}
    return {"accuracy": get_scorer("accuracy"), **scorers}
