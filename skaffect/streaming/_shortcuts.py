"""One row through fitted steps, with the stock result but without most of the stock overhead.

scikit-learn takes milliseconds to check a DataFrame's columns one by one, and to hand a forest's
trees to joblib. So a row of floats travels as an array between steps that do not care, and a few
exact types are computed directly. Everything else gets its plain call.
"""

from collections.abc import Callable
from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    VotingClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import get_tags

from .._dsp.jit import Array
from ..preprocessing import LogCompressor
from ._calibration import WEARER, WearerScaler
from ._steps import in_line

_LARGEST = float(np.finfo(np.float32).max)  # beyond it, the stock calls have errors to raise
# The estimators of these modules turn a DataFrame into an array before they do anything else.
_BLIND_TO_NAMES = (
    "sklearn.decomposition.",
    "sklearn.discriminant_analysis",
    "sklearn.feature_selection.",
    "sklearn.impute.",
    "sklearn.linear_model.",
    "sklearn.naive_bayes",
    "sklearn.neighbors.",
    "sklearn.neural_network.",
    "sklearn.preprocessing._data",
    "sklearn.svm.",
)


class MissingFeatures(ValueError):
    """A step has refused a row with NaN in it."""


def _impute(step: SimpleImputer, x: Array) -> Array | None:
    fills = step.statistics_
    is_usual = step.missing_values is np.nan and not step.add_indicator and fills.dtype == float
    return np.where(np.isnan(x), fills, x) if is_usual and not np.isnan(fills).any() else None


def _standardise(step: StandardScaler, x: Array) -> Array:
    x = x - step.mean_ if step.with_mean else x
    return x / step.scale_ if step.with_std else x


def _clip(step: FunctionTransformer, x: Array) -> Array | None:
    bounds = step.kw_args or {}
    is_plain = step.func is np.clip and not step.validate and all(map(np.isscalar, bounds.values()))
    return np.clip(x, **bounds) if is_plain else None


def _two_chances(step: LogisticRegression, x: Array) -> Array | None:
    if len(step.classes_) > 2 or type(step.coef_) is not np.ndarray or np.isnan(x).any():
        return None
    second = expit(x @ step.coef_.T + step.intercept_)
    return np.hstack([1 - second, second])


def _scale_for_wearer(step: WearerScaler, x: Array) -> Array | None:
    centre, scale = step.statistics_[WEARER]
    return (x - centre) / scale if len(centre) == x.shape[1] else None


def _mean_of_trees(forest: Any, x: Array) -> Array | None:
    if forest.n_outputs_ > 1 or (np.isnan(x).any() and not get_tags(forest).input_tags.allow_nan):
        return None
    x = np.ascontiguousarray(x, np.float32)
    leaves = [tree.tree_.value[tree.tree_.apply(x)[0]] for tree in forest.estimators_]
    # A running sum adds in the forest's own order, which a plain sum need not.
    mean = np.cumsum(leaves, axis=0)[-1] / len(leaves)
    return mean if hasattr(forest, "classes_") else mean[:, 0]


_DIRECT: dict[tuple[type, str], Callable[[Any, Array], Array | None]] = {
    (LogCompressor, "transform"): LogCompressor._compress,
    (SimpleImputer, "transform"): _impute,
    (StandardScaler, "transform"): _standardise,
    (FunctionTransformer, "transform"): _clip,
    (LogisticRegression, "predict_proba"): _two_chances,
    (WearerScaler, "transform"): _scale_for_wearer,
    (ExtraTreesClassifier, "predict_proba"): _mean_of_trees,
    (RandomForestClassifier, "predict_proba"): _mean_of_trees,
    (ExtraTreesRegressor, "predict"): _mean_of_trees,
    (RandomForestRegressor, "predict"): _mean_of_trees,
}


def _floats(X: Any) -> Array | None:
    """Return `X` as an array of float64, if it is a table of nothing else."""
    X = X.to_numpy() if isinstance(X, pd.DataFrame) else X
    return X if type(X) is np.ndarray and X.dtype == float and X.ndim == 2 else None


def _shortcut(step: Any, method: str, X: Any) -> Any:
    """Return the result as an array, or None if there is no short way to it."""
    direct = _DIRECT.get((type(step), method))
    is_blind = type(step).__module__.startswith(_BLIND_TO_NAMES)
    if not (direct or is_blind) or (x := _floats(X)) is None or (np.abs(x) > _LARGEST).any():
        return None
    result = direct(step, x) if direct else None
    if result is not None or not is_blind:
        return result
    nameless = copy(step)
    for name in "feature_names_in_", "_sklearn_output_config":
        vars(nameless).pop(name, None)
    result = getattr(nameless, method)(x.copy())
    return result.to_numpy() if isinstance(result, pd.DataFrame) else result


def _is_soft_vote(step: Any) -> bool:
    return type(step) is VotingClassifier and step.voting == "soft"


def _takes_arrays(step: Any) -> bool:
    """Return whether it is known what a step was fitted on, so that an array can be made that."""
    if _is_soft_vote(step):
        return all(_takes_arrays(in_line(member)[0]) for member in step.estimators_)
    is_known = type(step).__module__.startswith(("sklearn.", "skaffect."))
    return hasattr(step, "feature_names_in_") or (is_known and hasattr(step, "n_features_in_"))


def call(step: Any, method: str, X: Any, index: pd.Index, may_give_array: bool = True) -> Any:
    """Return ``step.method(X)`` for one row, which has this `index`."""
    if method == "predict_proba" and _is_soft_vote(step):
        members = map(in_line, step.estimators_)
        votes = [call(steps[-1], method, prepare(steps, X, index), index) for steps in members]
        weights = step.weights
        if weights is not None:
            weights = [w for (_, e), w in zip(step.estimators, weights, strict=True) if e != "drop"]
        return np.average(np.asarray(votes), axis=0, weights=weights)
    try:
        if may_give_array and (result := _shortcut(step, method, X)) is not None:
            return result
        if isinstance(X, np.ndarray) and hasattr(step, "feature_names_in_"):
            X = pd.DataFrame(X, index, step.feature_names_in_)
        # A step may write to its input, which the next member of a vote is yet to read.
        return getattr(step, method)(X.copy() if isinstance(X, np.ndarray) else X)
    except ValueError as error:
        if (x := _floats(X)) is not None and np.isnan(x).any():
            raise MissingFeatures(f"{type(step).__name__}: {str(error).splitlines()[0]}") from error
        raise


def prepare(steps: list[Any], X: Any, index: pd.Index) -> Any:
    """Return one row as all but the last of `steps` leave it."""
    for step, following in pairwise(steps):
        X = call(step, "transform", X, index, _takes_arrays(following))
    return X


def predicts_the_likeliest(step: Any) -> bool:
    """Return whether `predict` is sure to choose the class that `predict_proba` puts first."""
    is_forest = type(step) in (ExtraTreesClassifier, RandomForestClassifier)
    return is_forest or _is_soft_vote(step) or type(step).__module__.startswith("skaffect.nn.")
