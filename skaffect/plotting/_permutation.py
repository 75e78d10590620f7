"""How much a fitted model's score falls when a feature, or all of a sensor, is shuffled."""

import re
from collections.abc import Mapping
from copy import copy
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from .._compat import safe_indexing
from .._dsp.jit import Array
from .._frame.columns import with_columns
from .._frame.index import has_level, level, rows_by_code
from .._frame.kinds import kind_of_name
from .._frame.ragged import RaggedArray
from .._frame.rows import without_rows
from ..windowing import WindowClassifier, WindowRegressor
from ._rows import sources_of

Groups = dict[Any, list[Any]]


def _is_raw(model: Any, X: Any) -> bool:
    """Say whether `X` still has signals, beats or images. For an array, a step's rate tells."""
    if isinstance(X, pd.DataFrame):
        return any(isinstance(column.array, RaggedArray) for _, column in X.items())
    while isinstance(model := getattr(model, "best_estimator_", model), Pipeline):
        model = model[0]
    is_matrix = isinstance(X, np.ndarray) and X.ndim == 2
    return not is_matrix or getattr(model, "rate", None) is not None


def _as_table(array: Array, step: Any, index: Any) -> pd.DataFrame:
    try:
        names = step.get_feature_names_out()
    except AttributeError:  # which is how scikit-learn says that a step, or a part, has no names
        names = [f"x{i}" for i in range(array.shape[1])]
    return pd.DataFrame(array, index, names)


def _split_at_features(model: Any, X: Any) -> tuple[Any, pd.DataFrame | None, bool]:
    """Apply a model's first steps until `X` is a table.

    Return the rest of the model, the table or None, and whether the rest takes it as an array.
    """
    step = index = None
    while _is_raw(model, X):
        model = getattr(model, "best_estimator_", model)
        if isinstance(model, WindowClassifier | WindowRegressor):
            return _split_within(model, X)
        if not isinstance(model, Pipeline):
            return model, None, False
        if len(model) == 1:
            model = model[0]
            continue
        step, model = model[0], model[1:]
        if hasattr(step, "transform"):  # not "passthrough", nor a sampler
            index = X.index if isinstance(X, pd.DataFrame) else index
            X = step.transform(X)
    if isinstance(X, pd.DataFrame):
        return model, X, False
    return model, _as_table(X, step, index), True


def _split_within(model: Any, X: Any) -> tuple[Any, pd.DataFrame | None, bool]:
    """Do as `_split_at_features` inside an estimator of windows, which needs their index."""
    rest, table, as_array = _split_at_features(model.estimator_, without_rows(X))
    if table is None or as_array:
        return model, None, False
    shortened = copy(model)
    shortened.estimator_ = rest
    return shortened, table.set_axis(X.index), False


def _sensor_name(prefix: str) -> str:
    """Join an accelerometer's axes."""
    return re.sub(r"(?i)(acc[a-z]*?)[_ ]?[xyz]$", r"\1", prefix)


def sensors_of(X: pd.DataFrame) -> Groups:
    """Return each sensor's columns: a signal with its beats and parts, or its features."""
    owner = {
        column: _sensor_name(source.prefix)
        for source in sources_of(X, attach_parts=True)
        for column in source.columns
    }
    groups: Groups = {}
    for column in X:
        if column not in owner:
            words = str(column).split("_")
            ends = (i for i, word in enumerate(words, 1) if kind_of_name(word.lower()) != "other")
            end = next(ends, None)
            owner[column] = column if end is None else _sensor_name("_".join(words[:end]))
        groups.setdefault(owner[column], []).append(column)
    return groups


def _features_by_sensor(features: Any, sensors: Groups, X: pd.DataFrame) -> Groups | None:
    """Return each sensor's features; None unless every name tells which column it came from."""
    stems = {column: str(column).removesuffix("_beats") for column in X}
    groups: Groups = {name: [] for name in sensors}
    for feature in features:
        name = str(feature).rpartition("__")[2] + "_"  # ColumnTransformer adds its own prefix
        fitting = [stem for stem in stems.values() if name.startswith(f"{stem}_")]
        if not fitting:
            return None
        stem = max(fitting, key=len)
        for sensor, columns in sensors.items():
            if any(stems[column] == stem for column in columns):
                groups[sensor].append(feature)
    return groups


def _plan(model: Any, X: Any, by: Any) -> tuple[Any, pd.DataFrame, bool, Groups]:
    """Return what `_split_at_features` does, for the place to shuffle, and the groups there."""
    rest, table, as_array = _split_at_features(model, np.asarray(X) if isinstance(X, list) else X)
    if by == "feature":
        if table is None:
            raise ValueError(
                f"Expected a model that makes a table of features, but {type(rest).__name__} reads "
                'the signals themselves. Pass by="sensor".'
            )
        return rest, table, as_array, {name: [name] for name in table}
    if not isinstance(X, pd.DataFrame):
        raise TypeError(
            f"Expected a DataFrame, whose columns name the sensors; got a {type(X).__name__}. "
            'Build X with from_array, or pass by="feature".'
        )
    if isinstance(by, Mapping):
        sensors = {name: [own] if isinstance(own, str) else list(own) for name, own in by.items()}
        if not sensors or {c for columns in sensors.values() for c in columns} - set(X):
            raise ValueError(f"Expected groups of the columns {list(X)}, got {by!r}.")
    else:
        sensors = sensors_of(X)
    # Shuffling features spares computing them again. If their names do not tell, signals move.
    if table is not None and table is not X and (groups := _features_by_sensor(table, sensors, X)):
        return rest, table, as_array, groups
    return model, X, False, sensors


class _OnScoredRows(BaseEstimator):
    """For a scorer: a model that is given all of `X`, and answers for the `scored` rows."""

    def __init__(self, model: Any, X: Any, scored: Array) -> None:
        self.model = model
        self.X = X
        self.scored = scored

    def __getattr__(self, name: str) -> Any:
        if name not in ("classes_", "predict", "predict_proba", "decision_function"):
            raise AttributeError(name)
        own = getattr(self.model, name)
        return wraps(own)(lambda _: np.asarray(own(self.X))[self.scored]) if callable(own) else own

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.model)


def _blocks(X: Any, scored: Array, within_subject: bool) -> list[Array]:
    """Return the rows that are shuffled together. Unscored ones, such as a baseline, stay put."""
    rows = np.flatnonzero(scored)
    if within_subject and has_level(X, "subject"):
        return [rows[own] for own in rows_by_code(pd.factorize(level(X, "subject")[rows])[0])]
    return [rows]


def labels_vary(X: Any, y: Any, scored: Array, within_subject: bool) -> bool:
    """Say whether a shuffle can move a row to another label at all."""
    labels, blocks = np.asarray(y), _blocks(X, scored, within_subject) if scored.any() else []
    return any((labels[rows] != labels[rows[:1]]).any() for rows in blocks)


def score_drops(
    model: Any,
    X: Any,
    y: Any,
    scored: Array,
    scorer: Any,
    by: Any,
    within_subject: bool,
    n_repeats: int,
    seed: int,
) -> pd.DataFrame:
    """Return the fall in score, with a row for each repeat and a column for each group."""
    rest, table, as_array, groups = _plan(model, X, by)
    is_cut = has_level(table, "row") and not has_level(X, "row")  # into windows, by the model
    moves = scored[level(table, "row")] if is_cut else scored
    blocks, rng = _blocks(table, moves, within_subject), np.random.default_rng(seed)

    def score(frame: pd.DataFrame) -> float:
        given = frame.to_numpy() if as_array else frame
        if scored.all():
            return float(scorer(rest, given, y))
        own_X, own_y = (safe_indexing(rows, scored) for rows in (X, y))
        return float(scorer(_OnScoredRows(rest, given, scored), own_X, own_y))

    reference = score(table)
    drops = np.full((n_repeats, len(groups)), np.nan)
    for repeat in range(n_repeats if np.isfinite(reference) else 0):
        order = np.arange(len(table))
        for rows in blocks:
            order[rows] = rng.permutation(rows)
        for i, columns in enumerate(groups.values()):
            moved = {name: table[name].array.take(order) for name in columns}
            drops[repeat, i] = reference - score(with_columns(table, moved))
    return pd.DataFrame(drops, columns=list(groups))
