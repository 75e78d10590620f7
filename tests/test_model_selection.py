import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_validate

from skaffect import from_array, signal_frame, subjects
from skaffect.model_selection import LeaveOneSubjectOut, SubjectKFold, WithinSubjectKFold
from skaffect.windowing import Windower, cut, make_windows

SPLITTERS = [
    LeaveOneSubjectOut(),
    SubjectKFold(3),
    SubjectKFold(3, shuffle=True, random_state=0),
    SubjectKFold(3, stratify=True),
]


def frame(names):
    return from_array(np.zeros((len(names), 1)), 4, "eda", subject=names)


@pytest.mark.parametrize("cv", SPLITTERS, ids=repr)
@given(st.lists(st.sampled_from("abcdefg"), max_size=30))
def test_every_row_is_tested_once_and_no_subject_leaks(cv, extra):
    names = np.array([*"cbacba", *extra])
    X, y = frame(names), np.arange(len(names)) % 2
    folds = list(cv.split(X, y))
    assert len(folds) == cv.get_n_splits(X)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(X)))
    for (train, test), (_, by_groups) in zip(folds, cv.split(y, y, names), strict=True):
        assert len(test) and len(train) + len(test) == len(X)
        assert not set(names[train]) & set(names[test])
        assert test.tolist() == by_groups.tolist()


def test_folds_are_those_of_leave_one_group_out():
    names = list("cabbac")
    ours, stock = (
        LeaveOneSubjectOut().split(frame(names)),
        LeaveOneGroupOut().split(names, None, names),
    )
    assert [test.tolist() for _, test in ours] == [test.tolist() for _, test in stock]


def test_stratified_folds_share_out_a_rare_class():
    names = np.repeat(np.arange(9), 2)
    y = names % 3 == 0
    assert [y[test].sum() for _, test in SubjectKFold(3, stratify=True).split(frame(names), y)] == [
        2
    ] * 3


@pytest.mark.parametrize("cv", SPLITTERS, ids=repr)
@pytest.mark.parametrize(
    ("X", "message"),
    [
        (frame([None] * 4), "subject="),
        (np.zeros((4, 1)), "'subject' level"),
        (frame(["a"] * 4), "subjects, got 1"),
    ],
)
def test_unknown_or_too_few_subjects(cv, X, message):
    with pytest.raises(ValueError, match=message):
        cv.split(X, [0, 1, 0, 1])


def trials(labels, n_windows=3):
    """Return features of windows 10 s apart, from each subject's string of trial labels."""
    rows = [
        (subject, trial, 10.0 * k, int(label))
        for subject, own in labels.items()
        for trial, label in enumerate(own)
        for k in range(n_windows)
    ]
    y = pd.DataFrame(rows, columns=["subject", "recording", "start", "y"])
    y = y.set_index(["subject", "recording", "start"])["y"]
    return y.astype(float).to_frame("feature"), y.to_numpy()


@given(
    rate=st.sampled_from([1, 2.5, 4, 7.3]),
    length=st.sampled_from([3, 5, 6.1]),
    step=st.sampled_from([1.5, 2.5, 3, 5, 6.1]),
    settings=st.sampled_from(
        [{}, {"hold_out": "blocks"}, {"hold_out": "blocks", "stratify": True}]
    ),
    route=st.sampled_from(["windows", "windower", "segments"]),
    seed=st.integers(0, 1000),
)
def test_no_sample_is_on_both_sides(rate, length, step, settings, route, seed):
    rng = np.random.default_rng(seed)
    # Each sample's value is its own serial number.
    signals = np.arange(6 * int(120 * rate), dtype=float).reshape(6, -1)
    X = signal_frame({"eda": list(signals)}, rate, subject=[*"aaabbb"], recording=[0, 1, 2] * 2)
    if route == "segments":  # they overlap, and the long one is kept whole beside the windows
        parts = cut(X, pd.DataFrame({"start": [0, 40.3, 2], "end": [60, 115, 16], "label": 0}))[0]
        X = pd.concat([make_windows(parts, None, length, step)[0], parts.iloc[-6:]])
    elif route == "windower":
        X = Windower(length, step).fit_transform(X)
    else:
        X = make_windows(X, None, length, step)[0]
    X = X.iloc[rng.permutation([*range(len(X)), *rng.integers(len(X), size=10)])]
    y, names = X.index.get_level_values("start") % 50 < 25, subjects(X)
    cells = [np.asarray(cell) for cell in X["eda"]]

    cv = WithinSubjectKFold(3, one_class="keep", **settings)
    splits = list(cv.split(X, y))
    assert len(splits) == cv.get_n_splits(X, y) == 6
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(X)))
    for (train, test), subject in zip(splits, cv.split_subjects(X, y), strict=True):
        assert set(names[train]) == set(names[test]) == {subject}
        sides = [np.concatenate([cells[row] for row in side]) for side in (train, test)]
        assert not np.intersect1d(*sides).size
        if not settings:
            assert not np.intersect1d(*(side // signals.shape[1] for side in sides)).size


@pytest.mark.parametrize(
    ("settings", "train"),
    [
        ({"window_length": 10}, [0, 1, 2, 6, 7, 8]),
        ({"window_length": 20}, [0, 1, 7, 8]),
        ({"window_length": 20, "gap": 1}, [0, 8]),
    ],
)
def test_blocks_purge_no_more_than_they_must(settings, train):
    X, _ = trials({"ann": "0"}, 9)
    middle = list(WithinSubjectKFold(3, hold_out="blocks", **settings).split(X))[1]
    assert [side.tolist() for side in middle] == [train, [3, 4, 5]]


def test_stratified_blocks_test_on_each_condition_of_one_recording():
    X, y = trials({"ann": "0"}, 12)[0], np.repeat([0, 1], 6)
    cv = WithinSubjectKFold(3, hold_out="blocks", stratify=True, window_length=10)
    assert next(cv.split(X, y))[1].tolist() == [0, 1, 6, 7]


def test_recordings_are_stratified_and_shuffled():
    X, y = trials({"ann": "10000" * 4 + "1"})
    seen = set()
    for seed in (None, 0, 0, 1):
        cv = WithinSubjectKFold(shuffle=seed is not None, random_state=seed)
        tests = [test for _, test in cv.split(X, y)]
        assert [y[test].sum() for test in tests] == [3] * 5
        assert sorted(map(len, tests)) == [12, 12, 12, 12, 15]
        seen.add(tuple(tests[0]))
    assert len(seen) == 3
    assert WithinSubjectKFold().get_n_splits(X, np.linspace(0, 1, len(X))) == 5


def test_splits_that_would_train_on_one_class():
    X, y = trials({"cy": "000", "bo": "100", "ann": "1100"})
    cv = WithinSubjectKFold(3)
    with pytest.warns(UserWarning, match=r"4 of 9 splits.*'bo', 'cy'") as caught:
        scores = cross_validate(LogisticRegression(C=100), X, y, cv=cv, error_score="raise")
    assert len(caught) == 1 and scores["test_score"].tolist() == [1] * 5
    assert cv.split_subjects(X, y).tolist() == ["ann"] * 3 + ["bo"] * 2
    assert WithinSubjectKFold(3, one_class="keep").get_n_splits(X, y) == 9
    with pytest.raises(ValueError, match="'bo', 'cy'"):
        WithinSubjectKFold(3, one_class="raise").split(X, y)


def test_within_subject_search_nests_without_groups():
    X, y = trials({"ann": "01" * 4, "bo": "01" * 4})
    search = GridSearchCV(LogisticRegression(), {"C": [10]}, cv=WithinSubjectKFold(3))
    scores = cross_validate(search, X, y, cv=WithinSubjectKFold(4), error_score="raise")
    assert scores["test_score"].tolist() == [1] * 8


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({"n_splits": 5}, None, "5 recordings of each subject, but 'ann' has 4"),
        ({"hold_out": "blocks"}, None, "window_length="),
        ({"hold_out": "blocks", "window_length": 60}, None, "all of 'ann' overlap"),
        ({"hold_out": "blocks", "window_length": 1, "n_splits": 13}, None, "13 windows"),
        ({"hold_out": "blocks"}, lambda X: X.droplevel("start"), "'start' level"),
        ({}, lambda X: X.to_numpy(), "'recording' level"),
        ({}, lambda X: X.iloc[1:], "one label per row"),
        ({"shuffle": True}, None, "random_state"),
        ({"n_splits": 1}, None, "n_splits"),
        ({"hold_out": "windows"}, None, "hold_out"),
    ],
)
def test_within_subject_refusals(settings, change, message):
    X, y = trials({"ann": "0101"})
    with pytest.raises(ValueError, match=message):
        WithinSubjectKFold(**{"n_splits": 3, **settings}).split(change(X) if change else X, y)
