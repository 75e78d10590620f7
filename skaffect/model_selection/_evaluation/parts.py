"""The parts of a model, and the features that they make."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.pipeline import Pipeline

from ..._dsp.jit import Array
from ..._frame.columns import is_timed
from ..._frame.rows import mean_by_row, row_numbers


def has_timed_columns(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and any(map(is_timed, X.dtypes))


def transformers(pipeline: Pipeline) -> list[Any]:
    """Return the steps that ``predict`` applies before the last."""
    return [step for _, step in pipeline.steps[:-1] if hasattr(step, "transform")]


def _first_table(model: Any, X: Any) -> Any:
    """Return what `X` has become once the model has turned its signals into numbers."""
    if not has_timed_columns(X):
        return X
    if isinstance(model, Pipeline):
        for step in transformers(model):
            X = _first_table(step, X)
        return _first_table(model.steps[-1][1], X)
    if hasattr(model, "predict") and (is_classifier(model) or is_regressor(model)):
        inner = getattr(model, "best_estimator_", getattr(model, "estimator_", None))
        return X if inner is None else _first_table(inner, X)
    return model.transform(X) if hasattr(model, "transform") else X


def missing_features(model: Any, X: Any, n_rows: int) -> Array | None:
    """Return the share of each row's windows that lack each feature; None if there are none."""
    try:
        table = _first_table(model, X)
    except ValueError:  # over rows that no split uses, which must not end the evaluation
        return None
    if has_timed_columns(table) or not isinstance(table, pd.DataFrame | np.ndarray):
        return None
    missing, rows = np.asarray(pd.isna(table)).reshape(len(table), -1), row_numbers(table)
    if rows is not None and len(missing) != n_rows:
        missing = mean_by_row(missing, rows)
    return missing if len(missing) == n_rows else None
