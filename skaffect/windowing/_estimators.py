"""Estimators that learn on windows and answer per row."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._constraints import HasMethods, Rows
from .._dsp.jit import Array
from .._frame.pairing import OrderedClassifier, OrderedRegressor, check_order
from .._frame.rows import check_rows_cover, count_rows, mean_by_row, row_numbers, without_rows
from ..base import StepTags


def _inner_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


def _weight_parameter(estimator: Any) -> str:
    """Return the name by which `estimator` takes weights; a Pipeline needs the step's."""
    if get_config()["enable_metadata_routing"]:
        return "sample_weight"
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):  # a search hands them on
        return _weight_parameter(estimator.estimator)
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    return "sample_weight"


class _WindowEstimator(MetaEstimatorMixin, BaseEstimator):
    _parameter_constraints: ClassVar = {"estimator": [HasMethods(["fit", "predict"])]}

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def fit(self, X: Rows, y: Rows, sample_weight: Rows | None = None, **fit_params: Any) -> Self:
        """Fit on the windows `X`, each with the label of its row.

        Parameters
        ----------
        X : DataFrame
            Windows, with the index level ``row``. Without it each stands alone.
        y : array-like
            One label per row given to the Pipeline.
        sample_weight : array-like, optional
            One weight per such row, which each of its windows gets.
        **fit_params
            For the estimator. Arrays with one value per row, such as ``groups``, are repeated.
        """
        self._validate_params()
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        if sample_weight is not None:
            fit_params[_weight_parameter(self.estimator)] = sample_weight
        check_order(X, y=y, **fit_params)
        rows = row_numbers(X)
        check_rows_cover(X, y, type(self).__name__)
        if rows is not None:
            for name, values in fit_params.items():
                per_row = is_list_like(values, allow_sets=False) and not isinstance(values, Mapping)
                if per_row and len(values) == count_rows(y):
                    fit_params[name] = np.asarray(values)[rows]
                elif per_row and name.endswith("sample_weight"):
                    raise ValueError(
                        f"Expected one weight per label, {count_rows(y)}; got {len(values)}."
                    )
            y = np.asarray(y)[rows]
            if is_classifier(self) and y.size > len(y):
                raise ValueError(
                    f"WindowClassifier expected one class per row, got {y.shape[1]} targets. "
                    "Fit one model for each."
                )
        self.estimator_ = clone(self.estimator).fit(without_rows(X), y, **fit_params)
        for name in ("classes_", "n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self

    def _per_window(self, X: Any, method: str) -> Array:
        check_is_fitted(self, "estimator_")
        return getattr(self.estimator_, method)(without_rows(X))

    def _per_row(self, X: Any, method: str) -> Array:
        values, rows = self._per_window(X, method), row_numbers(X)
        return values if rows is None else mean_by_row(np.asarray(values), rows)

    def predict_windows(self, X: Rows, method: str = "predict") -> pd.Series | pd.DataFrame:
        """Return the time course: the estimator's `method` for each window, with the index of `X`.

        For a whole Pipeline, use the function `predict_windows`.
        """
        values = self._per_window(X, method)
        index = X.index if isinstance(X, pd.DataFrame | pd.Series) else None
        if np.ndim(values) == 1:
            return pd.Series(values, index, name=method)
        return pd.DataFrame(values, index, None if method == "predict" else self.classes_)

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.input_tags.sparse = inner.input_tags.sparse
        return tags


class WindowClassifier(OrderedClassifier, _WindowEstimator):
    """Learn on windows and answer per row, by averaging over it: this step reads other rows.

    Windows are grouped by the index level ``row`` that `Windower` adds. Probabilities are
    averaged; for an estimator without them, decision values; failing those, or with a
    threshold of its own, votes.

    Parameters
    ----------
    estimator : classifier
        Scalers, imputers and samplers go inside it, as a Pipeline.

    Attributes
    ----------
    estimator_ : classifier
    classes_ : ndarray
    """

    step_tags = StepTags(learns=True, reads_other_rows="recording")

    def predict(self, X: Rows) -> Array:
        """Return one class per row."""
        check_is_fitted(self, "estimator_")
        rows = row_numbers(X)
        if rows is None:
            return self._per_window(X, "predict")
        if method := self._score_method():
            scores = self._per_row(X, method)
        else:
            scores = mean_by_row(self._per_window(X, "predict")[:, None] == self.classes_, rows)
        if scores.ndim == 1:
            return self.classes_[(scores > 0).astype(int)]
        return self.classes_[scores.argmax(axis=1)]

    def _score_method(self) -> str | None:
        """Return the method whose highest value is the estimator's own answer, if there is one."""
        last = self.estimator_
        while isinstance(last, Pipeline) or hasattr(last, "best_estimator_"):
            last = last[-1] if isinstance(last, Pipeline) else last.best_estimator_
        if isinstance(last, FixedThresholdClassifier | TunedThresholdClassifierCV):
            return None
        if hasattr(self, "predict_proba"):
            return "predict_proba"
        per_pair = getattr(last, "decision_function_shape", None) == "ovo"
        return "decision_function" if hasattr(self, "decision_function") and not per_pair else None

    @available_if(_inner_has("predict_proba"))
    def predict_proba(self, X: Rows) -> Array:
        """Return each row's class probabilities, the mean over its windows."""
        return self._per_row(X, "predict_proba")

    @available_if(_inner_has("decision_function"))
    def decision_function(self, X: Rows) -> Array:
        """Return each row's decision values, the mean over its windows."""
        return self._per_row(X, "decision_function")


class WindowRegressor(OrderedRegressor, _WindowEstimator):
    """Learn on windows and answer per row, by averaging over it: this step reads other rows.

    Windows are grouped by the index level ``row`` that `Windower` adds.

    Parameters
    ----------
    estimator : regressor
        Scalers and imputers go inside it, as a Pipeline.

    Attributes
    ----------
    estimator_ : regressor
    """

    step_tags = StepTags(learns=True, reads_other_rows="recording")

    def predict(self, X: Rows) -> Array:
        """Return each row's prediction, the mean over its windows."""
        return self._per_row(X, "predict")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags


def predict_windows(
    model: BaseEstimator, X: Rows, method: str = "predict"
) -> pd.Series | pd.DataFrame:
    """Return the time course behind a fitted model's answers, indexed by window.

    Parameters
    ----------
    model : Pipeline or fitted search over one
        It ends in a `WindowClassifier` or `WindowRegressor`.
    X : DataFrame
        What ``model.predict`` takes.
    method : str, default="predict"
        Or ``"predict_proba"`` or ``"decision_function"``.
    """
    if isinstance(model, Pipeline):
        return predict_windows(model[-1], model[:-1].transform(X) if len(model) > 1 else X, method)
    if hasattr(model, "best_estimator_"):
        return predict_windows(model.best_estimator_, X, method)
    if not hasattr(model, "predict_windows"):
        raise TypeError(
            "Expected a fitted model that ends in WindowClassifier or WindowRegressor, "
            f"got {type(model).__name__}."
        )
    return model.predict_windows(X, method)
