"""Checks of whether a model knew its test subjects before it was scored on them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._dsp.jit import Array
from .contents import Contents
from .task import Task


class LeakWarning(UserWarning):
    """The audit of `evaluate` found that the scores do not stand for unseen data."""


class Finding(NamedTuple):
    """A row of the audit."""

    check: str
    model: Any
    status: str
    value: float
    detail: str


class _Sides(NamedTuple):
    """One split's subjects, its scored rows, and those whose subject was not trained on."""

    trained: set[Any]
    tested: set[Any]
    rows: Array
    new_rows: Array


def split_sides(task: Task) -> list[_Sides]:
    people = task.people()
    codes, names = pd.factorize(task.subject_codes if people is None else people)
    return [
        _Sides(
            set(names[np.unique(codes[train])].tolist()),
            set(names[np.unique(codes[test])].tolist()),
            test,
            test[~np.isin(codes[test], codes[train])],
        )
        for train, test in task.scored_splits()
    ]


def _some(names: set[Any]) -> str:
    return f"{len(names)} test subject(s), such as {min(names, key=str)!r}"


def shared_subjects(task: Task, sides: list[_Sides]) -> Finding:
    check = "shared subjects"
    if task.people() is None:
        return Finding(check, None, "not checked", np.nan, "Subjects are unknown; pass groups=.")
    shared = set().union(*(side.trained & side.tested for side in sides))
    if not shared:
        return Finding(check, None, "ok", 0, "No subject is on both sides of a split.")
    if all(len(side.trained | side.tested) == 1 for side in sides):
        detail = (
            "Each split trains and tests on one person, as a within-subject protocol does. The "
            "scores say nothing of new people."
        )
        return Finding(check, None, "ok", len(shared), detail)
    detail = (
        f"Training rows come from {_some(shared)}, so a model can score by recognising people. "
        "Use the default cv, SubjectKFold or WithinSubjectKFold."
    )
    return Finding(check, None, "leak", len(shared), detail)


def _baseline_rows(task: Task, sides: list[_Sides], model: str, folds: list[Contents]) -> Finding:
    recordings, both = pd.Index(task.index_level("recording")), np.zeros(len(task.y), bool)
    for side, fold in zip(sides, folds, strict=True):
        for _, tags in fold.readers:
            rows = side.new_rows if tags.remembers_subjects else side.rows
            both[rows] |= recordings[rows].isin(tags.baseline)
    if not both.any():
        return Finding("baseline rows", model, "ok", 0, "No scored row is a scaler's reference.")
    names = recordings[both].unique().tolist()
    detail = (
        f"{both.sum()} scored rows of {names} are also SubjectScaler's reference, which moves them "
        "to a known value whatever the person felt. Pass "
        f'scored=~X.index.isin({names}, level="recording").'
    )
    return Finding("baseline rows", model, "leak", both.sum(), detail)


def _scaling(sides: list[_Sides], model: str, folds: list[Contents]) -> Finding:
    check = "scaling on test rows"
    read: dict[Any, str] = {}
    for name, tags in dict.fromkeys(pair for fold in folds for pair in fold.readers):
        for side in () if tags.baseline else sides:
            new = side.tested - side.trained if tags.remembers_subjects else side.tested
            read |= dict.fromkeys(new, name)
    if read:
        detail = (
            f"{min(read.values())} reads the unlabelled test rows of {len(read)} subject(s). The "
            "scores hold only where a new person's rows come together, in a like mix of classes; "
            "report them apart."
        )
        return Finding(check, model, "warning", len(read), detail)
    if unknown := sorted({name for fold in folds for name in fold.unknown}):
        detail = f"Trying {unknown} did not show whether it reads other rows. Declare step_tags."
        return Finding(check, model, "not checked", np.nan, detail)
    return Finding(check, model, "ok", 0, "No step declares or was seen to pool test rows.")


def _pretraining(sides: list[_Sides], model: str, folds: list[Contents]) -> Finding:
    check = "pretraining"
    new: set[Any] = set()
    known: set[Any] = set()
    for side, fold in zip(sides, folds, strict=True):
        for seen in fold.pretrained:
            if seen - side.trained:  # so it was not trained on this fold alone
                new |= seen & side.tested - side.trained
                known |= seen & side.tested
    remedy = "Pass an unfitted encoder, or pretrain it on other people."
    if new:
        detail = f"An encoder was pretrained on {_some(new)}. {remedy}"
        return Finding(check, model, "leak", len(new), detail)
    if known:
        detail = f"An encoder may have seen the test rows of {_some(known)}. {remedy}"
        return Finding(check, model, "warning", len(known), detail)
    if not all(seen for fold in folds for seen in fold.pretrained):
        detail = (
            "A part that was fitted beforehand does not say on whom. Make sure of that yourself."
        )
        return Finding(check, model, "not checked", np.nan, detail)
    return Finding(check, model, "ok", 0, "No encoder was pretrained on a test subject.")


def _inner_splits(model: str, folds: list[Contents]) -> Finding:
    check = "inner splits"
    names = sorted(set().union(*(fold.row_splitters for fold in folds)))
    if not names:
        return Finding(check, model, "ok", 0, "No part is known to split its training set by row.")
    detail = (
        f"In {', '.join(names)}, one person or recording can be on both sides of an inner split. "
        "The test rows stay unseen, but what is tuned there favours recognising people. Give it "
        "cv=SubjectKFold() or WithinSubjectKFold(), or switch off early stopping or probability."
    )
    return Finding(check, model, "warning", len(names), detail)


def model_leaks(
    task: Task, sides: list[_Sides], model: str, folds: list[Contents]
) -> Iterator[Finding]:
    yield _baseline_rows(task, sides, model, folds)
    yield _scaling(sides, model, folds)
    yield _pretraining(sides, model, folds)
    yield _inner_splits(model, folds)
