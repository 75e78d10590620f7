"""One model's answers from all folds, for the metrics and as a table."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._dsp.jit import Array
from .fitting import Answers
from .task import Task


class Rows(NamedTuple):
    """The scored predictions of one target. Subjects are numbered among those who have any.

    `guessed` is for answers drawn at random: how likely each class is to be a row's answer.
    """

    truth: Array
    predicted: Array
    proba: Array | None
    decision: Array | None
    subjects: Array
    guessed: Array | None = None

    def take(self, rows: Array) -> "Rows":
        return Rows._make(None if values is None else values[rows] for values in self)


class Tested:
    """Which rows were scored, in the order of the folds. A row may be there several times."""

    def __init__(self, task: Task) -> None:
        self.task = task
        tests = [test for _, test in task.splits]
        positions = np.concatenate(tests)
        self._is_scored = task.scored[positions]
        self.positions = positions[self._is_scored]
        self.folds = np.repeat(np.arange(len(tests)), list(map(len, tests)))[self._is_scored]
        present, self.subjects = np.unique(task.subject_codes[self.positions], return_inverse=True)
        self.subject_names = task.subject_names[present]

    def rows(self, folds: list[Answers]) -> list[Rows]:
        """Return a model's predictions for each target."""
        predicted, proba, decision = (
            None if any(part is None for part in kind) else np.concatenate(kind)[self._is_scored]
            for kind in zip(*folds, strict=True)
        )
        assert predicted is not None
        truth = self.task.truth[self.positions]
        if self.task.classes is not None:
            return [Rows(truth, predicted, proba, decision, self.subjects)]
        pairs = zip(truth.T, predicted.T, strict=True)
        return [Rows(own, found, None, None, self.subjects) for own, found in pairs]

    def table(self, answers: dict[str, list[Rows]]) -> pd.DataFrame:
        """Return the table of predictions."""
        task, tables = self.task, []
        where = {
            "fold": self.folds,
            "position": self.positions,
            "subject": self.subject_names[self.subjects],
            **{name: task.index_level(name)[self.positions] for name in ("recording", "start")},
        }
        for model, each in answers.items():
            for target, rows in zip(task.targets, each, strict=True):
                columns: dict[str, Any] = {"model": model, **where}
                if len(each) > 1:
                    columns["target"] = [target] * len(rows.truth)
                for name, values in ("y_true", rows.truth), ("y_pred", rows.predicted):
                    columns[name] = values if task.classes is None else task.classes[values]
                if rows.proba is not None and task.classes is not None:
                    names = (f"proba_{name}" for name in task.classes)
                    columns |= dict(zip(names, rows.proba.T, strict=True))
                tables.append(pd.DataFrame(columns))
        return pd.concat(tables, ignore_index=True)
