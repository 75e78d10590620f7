"""How well the label follows from things that are not physiology, under the same splits."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context

from ..._dsp.jit import Array
from ..._frame.columns import has_timed_columns, is_signal, is_timed, kind_of
from ..._frame.grid import row_durations, row_starts, timed_columns
from ..._frame.index import has_level
from .fitting import Answers
from .leaks import Finding
from .measures import find_metrics
from .predictions import Rows, Tested
from .scores import Bootstrap
from .task import Task

_MOST_ROWS = 5000  # to train a tree on; more would only cost time
_MARGIN = 0.05  # above the baselines, for a warning
_TREE = {"min_weight_fraction_leaf": 0.02, "min_samples_leaf": 2, "max_depth": 6, "random_state": 0}


def elapsed_time(task: Task, window_length: float | None) -> Array | None:
    """Return each row's seconds into its subject's session: their recordings, in X's order."""
    X = task.X
    if not (has_level(X, "start") or has_level(X, "recording")):
        return None
    starts, recordings = np.nan_to_num(row_starts(X)), task.recording_codes()
    lengths = row_durations(timed_columns(X))[0] if has_timed_columns(X) else window_length or 1.0
    rows = pd.DataFrame({"subject": task.person_codes(), "end": starts + lengths})
    each = rows.groupby(recordings, sort=False).agg({"subject": "first", "end": "max"})
    offsets = each.groupby("subject")["end"].cumsum() - each["end"]
    return (offsets.loc[recordings].to_numpy() + starts)[:, None]


def as_numbers(name: str, values: Any, n_rows: int) -> Array:
    """Return a confound as a table: a signal by its level and spread, a category by indicators."""
    from ...features import StatisticalFeatures

    if np.ndim(values) not in (1, 2) or len(values) != n_rows:
        raise ValueError(
            f"Expected the confound {name!r} to have a value or a row for each of the {n_rows} "
            f"rows of X, got the shape {np.shape(values)}. Cut it into the same windows as X."
        )
    table = pd.DataFrame(values).reset_index(drop=True)
    signals = [column for column, dtype in table.dtypes.items() if is_signal(dtype)]
    pieces = [pd.get_dummies(table.drop(columns=signals))] if len(signals) < table.shape[1] else []
    if signals:
        pieces.append(StatisticalFeatures(features=["mean", "std"]).fit_transform(table[signals]))
    numbers = pd.concat(pieces, axis=1).to_numpy(float, na_value=np.nan)
    return np.where(np.isinf(numbers), np.nan, numbers)


def movement(X: Any) -> Array | None:
    dtypes = X.dtypes.items() if isinstance(X, pd.DataFrame) else ()
    names = [name for name, dtype in dtypes if kind_of(dtype) == "acc"]
    return as_numbers("movement", X[names], len(X)) if names else None


def missing_values(X: Any) -> Array | None:
    """Return the share of each cell that is missing."""
    if isinstance(X, np.ndarray):
        return pd.isna(X).reshape(*X.shape[:2], -1).mean(axis=-1).reshape(len(X), -1)
    if not isinstance(X, pd.DataFrame):
        return None
    shares = X.isna().to_numpy(float, copy=True)
    for i, dtype in enumerate(X.dtypes):
        if is_signal(dtype):
            cells = X.iloc[:, i].array.samples()
            shares[:, i] = [np.count_nonzero(x != x) / len(x) if len(x) else 1 for x in cells]
        elif is_timed(dtype):
            shares[:, i] = X.iloc[:, i].array.lengths == 0
    return shares


class Shortcuts:
    """Scores a small tree on one confound at a time, by balanced accuracy or CCC."""

    def __init__(self, tested: Tested, baselines: list[list[Rows]], draws: Bootstrap) -> None:
        self._tested, self._task, self._draws = tested, tested.task, draws
        self._name, self._metric = next(iter(find_metrics(None, tested.task.classes).items()))
        self._known: dict[bytes, tuple[float, float, float]] = {}
        classes = tested.task.classes
        chance = 0 if classes is None else 1 / len(np.unique(baselines[0][0].truth))
        # Within subjects, the training labels alone can tell much.
        self._floors = [
            np.nanmax([chance, *(draws.score(self._metric, r)[1]["pooled"] for r in target)])
            for target in zip(*baselines, strict=True)
        ]

    def _answers(self, table: Array, train: Array, test: Array) -> Answers:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        truth = self._task.truth
        if len(train) > _MOST_ROWS:
            train = np.random.default_rng(0).choice(train, _MOST_ROWS, replace=False)
        if self._task.classes is not None:
            weights = 1 / np.bincount(truth[train])[truth[train]]
            tree = DecisionTreeClassifier(**_TREE).fit(table[train], truth[train], weights)
            return Answers(tree.predict(table[test]))
        trees = (DecisionTreeRegressor(**_TREE).fit(table[train], own) for own in truth[train].T)
        return Answers(np.column_stack([tree.predict(table[test]) for tree in trees]))

    def _score(self, table: Array) -> tuple[float, float, float]:
        """Return the score, its lower bound and the baselines', for the best predicted target."""
        with config_context(skip_parameter_validation=True):
            folds = [self._answers(table, train, test) for train, test in self._task.splits]
        scores = [self._draws.score(self._metric, rows)[1] for rows in self._tested.rows(folds)]
        each = [
            (s["pooled"], s["pooled_low"], f) for s, f in zip(scores, self._floors, strict=True)
        ]
        return max(each, key=lambda found: np.nan_to_num(found[0] - found[2], nan=-np.inf))

    def check(self, check: str, table: Array | None, what: str, model: Any = None) -> Finding:
        """Return how well `table` predicts the label. `what` names it, or says why it is None."""
        if table is None:
            return Finding(check, model, "not checked", np.nan, what)
        # Trees round to float32, in which clock times are alike; their ranks are not.
        ranks = pd.DataFrame(table).rank(method="dense")
        table = ranks.loc[:, ranks.nunique(dropna=False) > 1].to_numpy(np.float32)
        if not table.size:
            return Finding(check, model, "ok", np.nan, f"All rows are alike in {what}.")
        if (key := table.tobytes()) not in self._known:  # models often share their features
            self._known[key] = self._score(table)
        score, low, floor = self._known[key]
        if np.isnan(score):
            return Finding(check, model, "not checked", np.nan, "All scored rows have one label.")
        detail = f"From {what} alone, {self._name} is {score:.3f}, against {floor:.3f} by chance."
        if score < floor + _MARGIN or low <= floor:
            return Finding(check, model, "ok", score, detail)
        detail += " A model may owe its score to this rather than to physiology."
        return Finding(check, model, "warning", score, detail)

    def of_data(self, given: Mapping[str, Array], window_length: float | None) -> Iterator[Finding]:
        task = self._task
        own = {
            "elapsed time": (
                lambda: elapsed_time(task, window_length),
                "elapsed time (each subject's recordings end to end, in the order of X)",
            ),
            "movement": (lambda: movement(task.X), "the level and spread of acceleration"),
            "missing values": (lambda: missing_values(task.X), "the gaps in X"),
        }
        for name in own | dict.fromkeys(given):
            if name in given:
                yield self.check(name, given[name], f"the given {name}")
            elif (table := own[name][0]()) is not None:
                yield self.check(name, table, own[name][1])
            else:
                yield self.check(
                    name, None, f'X does not show it; pass confounds={{"{name}": ...}}.'
                )

    def of_features(self, model: str, missing: Array | None) -> Finding:
        what = (
            "The model gives no table of features for the signal columns of X."
            if missing is None
            else "the gaps in the features"
        )
        return self.check("missing features", missing, what, model)
