import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import LeaveOneGroupOut

from skaffect import from_array
from skaffect.model_selection import LeaveOneSubjectOut, SubjectKFold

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
