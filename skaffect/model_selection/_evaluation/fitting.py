"""Fit models on each split, anywhere that joblib reaches, and collect their answers."""

from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import effective_n_jobs, parallel_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from ..._dsp.jit import Array
from ..._frame.folds import Split
from ..._steps.tree import walk
from .._seeds import with_seeds
from .contents import Contents, contents, missing_features
from .head import split_off_stateless_steps, take_rows
from .routing import group_parameters
from .task import Task

_UNRANKED = -1e300  # the decision value of a class that a fold was not trained on


class Answers(NamedTuple):
    """Predictions like `Task.truth`; probabilities and decision values have a column per class."""

    predicted: Array
    proba: Array | None = None
    decision: Array | None = None


class Fold(NamedTuple):
    """What comes back from fitting one model on one split."""

    answers: Answers
    contents: Contents
    missing: Array | None
    estimator: Any


class _Job(NamedTuple):
    name: str
    number: int
    split: Split
    classes: Array | None
    is_windowed: bool
    group_parameters: list[str]
    is_inspected: bool  # the audit looks closely at one fold of each model
    keeps_estimator: bool
    is_parallel: bool


def _class_positions(labels: Any, classes: Array) -> Array:
    positions = pd.Index(classes).get_indexer(np.ravel(labels))
    if (positions < 0).any():
        stranger = np.ravel(labels)[positions.argmin()]
        raise ValueError(f"Expected answers among the classes {classes.tolist()}, got {stranger}.")
    return positions


def _by_class(values: Any, model: Any, classes: Array, absent: float) -> Array:
    """Return a column for every class, also for those that the training rows lacked."""
    table = np.full((len(values), len(classes)), absent)
    table[:, _class_positions(model.classes_, classes)] = values
    return table


def _answer(model: Any, X: Any, n_rows: int, classes: Array | None) -> Answers:
    while type(model) is Pipeline:  # so that the steps run once for both kinds of answer
        for _, step in model.steps[:-1]:
            X = step.transform(X) if hasattr(step, "transform") else X
        model = model.steps[-1][1]
    predicted = np.asarray(model.predict(X))
    if len(predicted) != n_rows:
        raise ValueError(
            f"Expected an answer for each of the {n_rows} test rows, got {len(predicted)}. After a "
            "Windower, end the Pipeline in WindowClassifier or WindowRegressor."
        )
    if classes is None:
        if not np.isfinite(predicted).all():
            raise ValueError("Expected finite predictions, got NaN or infinity.")
        return Answers(predicted.reshape(n_rows, -1).astype(float))
    codes = _class_positions(predicted, classes)
    if hasattr(model, "predict_proba"):
        return Answers(codes, _by_class(model.predict_proba(X), model, classes, 0.0))
    by_pair = any(getattr(part, "decision_function_shape", "") == "ovo" for part in walk(model))
    if not hasattr(model, "decision_function") or (by_pair and len(model.classes_) > 2):
        return Answers(codes)
    values = np.asarray(model.decision_function(X))
    values = np.column_stack([-values, values]) if values.ndim == 1 else values
    return Answers(codes, None, _by_class(values, model, classes, _UNRANKED))


# The large arguments stand alone, since Dask then sends each to its workers only once.
def _fit_fold(job: _Job, model: Any, X: Any, y: Array, groups: Any) -> tuple[str, int, Fold]:
    train, test = job.split
    try:
        params = {} if groups is None else dict.fromkeys(job.group_parameters, groups[train])
        model = clone(model)
        # Dask would send out each tree of a forest as a task, and add up their votes in any order.
        with parallel_config("threading", n_jobs=1) if job.is_parallel else nullcontext():
            model.fit(take_rows(X, train, job.is_windowed), y[train], **params)
            tested = take_rows(X, test, job.is_windowed)
            answers = _answer(model, tested, len(test), job.classes)
            found = contents(model, tested if job.is_inspected else None)
            missing = missing_features(model, X, len(y)) if job.is_inspected else None
    except Exception as error:
        error.add_note(f"This happened to the model {job.name!r} in fold {job.number}.")
        raise
    kept = model if job.keeps_estimator else None
    return job.name, job.number, Fold(answers, found, missing, kept)


def fit_models(
    models: dict[str, Any],
    task: Task,
    *,
    seed: int,
    audit: bool,
    keep: bool,
    n_jobs: int | None,
    progress: bool | None,
) -> dict[str, list[Fold]]:
    """Return each model's folds, in the order of the splits."""
    hide, total = None if progress is None else not progress, len(models) * len(task.splits)
    with tqdm(desc="evaluate", total=total, unit="fit", leave=False, disable=hide) as bar:
        done: dict[Any, Any] = {}
        cut = {
            name: split_off_stateless_steps(with_seeds(m, seed), task.X, done)
            for name, m in models.items()
        }
        done.clear()
        calls, is_parallel = [], effective_n_jobs(n_jobs) > 1
        largest = int(np.argmax([len(test) for _, test in task.splits]))
        for name, model in models.items():
            routes = group_parameters(model)
            _, X, is_windowed, rest = cut[name]
            for k, split in enumerate(task.splits):
                inspects = audit and k == largest
                job = _Job(
                    name, k, split, task.classes, is_windowed, routes, inspects, keep, is_parallel
                )
                calls.append(delayed(_fit_fold)(job, rest, X, task.y, task.groups))
        folds = {}
        for name, k, fold in Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(calls):
            whole = cut[name].rejoin(fold.estimator) if keep else None
            folds[name, k] = fold._replace(estimator=whole)
            bar.update()
    return {name: [folds[name, k] for k in range(len(task.splits))] for name in models}
