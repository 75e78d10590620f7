"""Labels whose index names the rows in another order are refused, wherever they are given."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import is_classifier, is_regressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline

from benchmarks._estimators import ESTIMATORS, instance
from skaffect import metrics, model_selection, signal_frame
from skaffect._torch.network import Network
from skaffect.features import StatisticalFeatures
from skaffect.nn import SelfSupervisedEncoder
from skaffect.preprocessing import LogCompressor
from skaffect.recipes import stress_pipeline
from skaffect.windowing import Trimmer, WindowClassifier, Windower, make_windows

RNG = np.random.default_rng(0)
WHO, WHAT = np.repeat(["s/A", "s/B", "s/C", "s/D"], 2), ["rest", "task"] * 4
X = signal_frame({"eda": 2 + RNG.random((8, 160))}, 4, subject=WHO, recording=WHAT)
Y = pd.Series([0, 1] * 4, X.index)
FEATURES = StatisticalFeatures(["mean", "std"]).fit_transform(X)
SPELLINGS = {
    "as X": lambda y: y,
    "capitals": lambda y: y.rename_axis(["Subject", "Recording"]),
    "other words": lambda y: y.rename_axis(["participant", "session"]),
    "no names": lambda y: y.rename_axis([None, None]),
    "levels swapped": lambda y: y.swaplevel(),
    "no prefix": lambda y: y.rename(index=lambda name: name[2:].lower(), level="subject"),
    "a table": lambda y: y.to_frame("label"),
}


def refused():
    return pytest.raises(ValueError, match="in the order of X")


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
@given(order=st.permutations(range(8)), trims=st.booleans())
def test_any_other_order_is_refused_and_the_same_one_is_not(spell, order, trims):
    rows = Trimmer(5, 5).fit_transform(X) if trims else X
    y = spell(Y.iloc[order])
    assert np.ravel(make_windows(rows.iloc[order], y, 30)[1]).tolist() == np.ravel(y).tolist()
    if order != sorted(order):
        with refused():
            make_windows(rows, y, 30)


def test_one_level_is_enough():
    one_each = X[::2]
    y = pd.Series([0, 1, 0, 1], pd.Index(WHO[::2], name="id"))
    assert make_windows(one_each, y, 40)[1].tolist() == [0, 1, 0, 1]
    with refused():
        make_windows(one_each, y[::-1], 40)


@pytest.mark.parametrize(
    ("names", "spelled"),
    [
        (["a/S1", "a/S2", "b/S1", "b/S2"], ["a/S1", "a/S2", "b/S1", "b/S2"]),
        (["wesad/S01", "wesad/S02", "wesad/S03", "wesad/S04"], [1, 2, 3, 4]),
        ([1, 2, 3, 4], [1, 2, 3, 4]),
    ],
)
@pytest.mark.parametrize("level", ["subject", None])
def test_subjects_in_any_spelling(names, spelled, level):
    rows = signal_frame({"eda": np.ones((4, 40))}, 4, subject=names)
    y = pd.Series([0, 0, 1, 1], pd.Index(spelled, name=level))
    assert make_windows(rows, y, 10)[1].tolist() == [0, 0, 1, 1]
    with refused():
        make_windows(rows, y.iloc[[2, 3, 0, 1]], 10)


def test_plain_tables():
    table, y = FEATURES.reset_index(drop=True), Y.reset_index(drop=True)
    model = make_pipeline(LogCompressor(), LogisticRegression())
    with refused():
        model.fit(table, y[::-1])
    cross_validate(model, table.drop([2, 3]), y[:6], cv=3, error_score="raise")


def test_windows_are_told_apart_by_their_starts_even_if_trimmed():
    windows, labels = make_windows(X[:1], [0], 10)
    y, trimmed = pd.Series(labels, windows.index), Trimmer(1).fit_transform(windows)
    assert len(make_windows(trimmed, y, 5)[1]) == 4
    with refused():
        make_windows(trimmed, y[::-1], 5)


def test_row_numbers_left_from_another_table_name_nothing():
    numbered = signal_frame({"eda": np.ones((4, 40))}, 4, subject="a")
    trials = pd.MultiIndex.from_product([["a"], [1, 2, 3, 4]], names=["subject", "trial"])
    assert len(make_windows(numbered, pd.Series(0, trials), 10)[1]) == 4
    y = pd.Series([0, 0, 1, 1], [3, 1, 0, 2])
    assert make_windows(numbered, y, 10)[1].tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("cls", ESTIMATORS)
def test_every_estimator_refuses_in_fit(cls):
    if cls is SelfSupervisedEncoder or cls.__name__ in ("PretextSampler", "CNNRegressor"):
        pytest.skip("it ignores y, or shares the check of every network and needs images")
    reads_signals = issubclass(cls, Network) and "columns" in cls._parameter_constraints
    with refused():
        instance(cls).fit(X if reads_signals or cls.__name__ == "Augment" else FEATURES, Y[::-1])


@pytest.mark.parametrize("cls", [cls for cls in ESTIMATORS if cls.__name__ != "TPESearchCV"])
def test_every_predictor_refuses_in_score(cls):
    if is_classifier(model := instance(cls)) or is_regressor(model):
        with refused():
            model.score(FEATURES, Y[::-1])


def test_pipelines_scorers_and_splitters_refuse():
    steps = Windower(10), StatisticalFeatures(["mean"]), WindowClassifier(LogisticRegression())
    model, wrong = make_pipeline(*steps).fit(X, Y), Y[::-1]
    assert model.score(X, Y) == model.score(X, Y.to_numpy())
    for call in [
        lambda: model.score(X, wrong),
        lambda: model[-1].fit(model[:-1].transform(X), wrong),
        lambda: model.fit(X, Y, windowclassifier__sample_weight=wrong + 1),
        lambda: stress_pipeline().fit(X, wrong),
        lambda: cross_validate(model, X, wrong, cv=4, error_score="raise"),
        lambda: metrics.f1_scorer(model, X, wrong),
        lambda: metrics.ccc_scorer(model, X, wrong),
        lambda: metrics.f1_score(Y, wrong),
        lambda: metrics.ccc_score(Y, wrong),
        lambda: model_selection.LeaveOneSubjectOut().split(X, wrong),
        lambda: model_selection.SubjectKFold(2).split(X, Y, groups=wrong),
        lambda: model_selection.WithinSubjectKFold(2).split(X, wrong),
        lambda: model_selection.evaluate(model, X, Y, confounds={"room": wrong}),
    ]:
        with refused():
            call()
