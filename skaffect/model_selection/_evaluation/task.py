"""The checked arguments of an evaluation: models, labels, subjects and splits."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from sklearn.base import is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, indexable
from sklearn.utils.multiclass import check_classification_targets

from ..._dsp.jit import Array
from ..._frame.columns import frame_dtypes, is_signal
from ..._frame.folds import Split, group_codes
from ..._frame.index import has_level, level, subjects
from ..._frame.pairing import check_order
from ..._frame.rows import count_rows
from ..._frame.sequences import recording_groups
from .._datasets import LeaveOneDatasetOut
from .._split import LeaveOneSubjectOut, SubjectKFold
from .._within import WithinSubjectKFold
from .routing import ignores_groups


@dataclass
class Task:
    """The data and its splits. `truth` holds positions in `classes`, or a column per target."""

    X: Any
    y: Array
    truth: Array
    classes: Array | None
    targets: list[Any]
    groups: Array | None  # None where subjects are unknown; all rows then count as one
    subject_codes: Array
    subject_names: Array
    scored: Array
    splits: list[Split]
    protocol: str

    def index_level(self, name: str) -> Array:
        """Return a level of the index of X; NaN where there is none."""
        return level(self.X, name) if has_level(self.X, name) else np.full(len(self.y), np.nan)

    def people(self) -> Array | None:
        """Return the index's subjects, whom steps go by whatever the groups; else the groups."""
        names = self.index_level("subject")
        return self.groups if pd.isna(names).any() else names

    def person_codes(self) -> Array:
        people = self.people()
        return self.subject_codes if people is None else pd.factorize(people)[0]

    def recording_codes(self) -> Array:
        """Return a number for each recording, also where only `groups` tell whose it is."""
        within = recording_groups(self.X)
        return pd.factorize(self.person_codes() * (within.max() + 1) + within)[0]

    def scored_splits(self) -> list[Split]:
        return [(train, test[self.scored[test]]) for train, test in self.splits]


def _short_name(model: Any) -> str:
    if isinstance(model, Pipeline):
        return _short_name(model.steps[-1][1])
    inner = getattr(model, "estimator", None)
    own = type(model).__name__
    return f"{own}({_short_name(inner)})" if hasattr(inner, "fit") else own


def name_models(estimators: Any) -> dict[str, Any]:
    """Return the estimators by name, or raise unless all classify or all regress."""
    if not isinstance(estimators, Mapping):
        given = list(estimators) if isinstance(estimators, list | tuple) else [estimators]
        names, estimators = [_short_name(model) for model in given], {}
        totals = Counter(names)
        for i, (name, model) in enumerate(zip(names, given, strict=True)):
            number = f" {names[: i + 1].count(name)}" if totals[name] > 1 else ""
            estimators[name + number] = model
    if not estimators:
        raise ValueError("Expected at least one estimator, got none.")
    for name, model in estimators.items():
        is_instance = hasattr(model, "__sklearn_tags__") and not isinstance(model, type)
        if not (is_instance and (is_classifier(model) or is_regressor(model))):
            raise TypeError(
                "Expected a classifier, a regressor or a Pipeline that ends in one; or a list or "
                f"dict of such. {name!r} is {model!r}."
            )
    if len(set(map(is_classifier, estimators.values()))) > 1:
        raise ValueError("Expected classifiers or regressors, got both. Evaluate them apart.")
    return dict(estimators)


def _labels(y: Any, n_rows: int, classifies: bool) -> tuple[Array, Array, Array | None]:
    """Return `y` for the estimators, the truth for the metrics, and the classes."""
    if is_signal(getattr(y, "dtype", None)) or (y := np.asarray(y)).shape[:1] != (n_rows,):
        came = "a signal" if is_signal(y.dtype) else f"the shape {y.shape}"
        raise ValueError(
            f"Expected one label per row of X, {n_rows}; got {came}. make_windows gives each "
            "window a label."
        )
    if missing := np.count_nonzero(pd.isna(y)):
        raise ValueError(f"Expected a label for every row, but {missing} are missing. Drop those.")
    y = y.ravel() if y.size == n_rows else y
    if not classifies:
        y = check_array(y, dtype=float, ensure_2d=False, input_name="y")
        return y, y.reshape(n_rows, -1), None
    if y.ndim > 1:
        raise ValueError(f"Expected one class per row, got {y.shape[1]}. Evaluate each apart.")
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"Expected at least two classes in y, got only {classes.tolist()}.")
    return y, codes, classes


def _positions(rows: Any, n_rows: int) -> Array:
    rows = np.asarray(rows)
    rows = np.flatnonzero(rows) if rows.dtype == bool and rows.shape == (n_rows,) else rows
    is_positions = rows.ndim == 1 and rows.size and rows.dtype.kind in "iu"
    if not (is_positions and rows.min() >= 0 and rows.max() < n_rows):
        raise ValueError(
            f"Expected both sides of each split to hold some positions from 0 to {n_rows - 1}, or "
            f"to be a mask of the rows; got {rows!r}."
        )
    return rows


def _protocol(cv: Any) -> str:
    if isinstance(cv, LeaveOneSubjectOut):
        return "leave one subject out"
    if isinstance(cv, SubjectKFold):
        return f"subject {cv.n_splits}-fold"
    if isinstance(cv, WithinSubjectKFold):
        return f"within-subject {cv.n_splits}-fold, by {cv.hold_out}"
    if isinstance(cv, LeaveOneDatasetOut):
        return "across data sets"
    return type(cv).__name__ if hasattr(cv, "split") else "given splits"


def _splits(cv: Any, X: Any, y: Array, groups: Array | None) -> tuple[list[Split], str]:
    if isinstance(cv, Integral | None):
        if groups is None:
            raise ValueError(
                "Expected subjects, to test on people who were not trained on; X has none in its "
                "index. Pass groups=, or build X with signal_frame(..., subject=)."
            )
        cv = LeaveOneSubjectOut() if cv is None else SubjectKFold(int(cv))
    pairs = cv.split(X, y, None if ignores_groups(cv) else groups) if hasattr(cv, "split") else cv
    pairs = list(pairs)
    if not all(is_list_like(pair) and len(pair) == 2 for pair in pairs):
        raise ValueError("Expected cv to yield pairs of training and test rows: [(train, test)].")
    splits = [(_positions(train, len(y)), _positions(test, len(y))) for train, test in pairs]
    if not splits:
        raise ValueError("Expected cv to yield splits, got none. A generator runs only once.")
    return splits, _protocol(cv)


def make_task(X: Any, y: Any, cv: Any, groups: Any, scored: Any, classifies: bool) -> Task:
    """Check the data, and split it."""
    (X,) = indexable(X)
    n_rows = count_rows(X)
    if isinstance(X, pd.DataFrame):
        frame_dtypes(X)  # which tells how to mend a column of two rates
    check_order(X, y=y, groups=groups, scored=scored)
    labels, truth, classes = _labels(y, n_rows, classifies)
    targets = list(y.columns if hasattr(y, "columns") else range(truth.size // n_rows))

    if groups is not None:
        if (groups := np.asarray(groups)).ndim != 1:
            raise ValueError(f"Expected one group per row, {n_rows}; got the shape {groups.shape}.")
    elif has_level(X, "subject") and not pd.isna(level(X, "subject")).all():
        groups = subjects(X)
    if groups is None:
        codes, names = np.zeros(n_rows, int), np.array(["unknown"])
    else:
        codes = group_codes(X, groups)
        names = groups[np.unique(codes, return_index=True)[1]]

    splits, protocol = _splits(cv, X, labels, groups)
    scored = np.ones(n_rows, bool) if scored is None else np.asarray(scored)
    if scored.dtype != bool or scored.shape != (n_rows,):
        raise ValueError(
            f"Expected scored as {n_rows} booleans, one per row of X; got {scored.dtype} values of "
            f"the shape {scored.shape}."
        )
    if not any(scored[test].any() for _, test in splits):
        raise ValueError("Expected some test rows to score, but scored is False for all of them.")
    return Task(X, labels, truth, classes, targets, groups, codes, names, scored, splits, protocol)
