"""Traces, their scores, and fusion by time and by decision."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

from skaffect import signal_frame, subjects
from skaffect.ensemble import (
    FusionClassifier,
    FusionRegressor,
    TunedEnsembleRegressor,
    join_by_time,
)
from skaffect.features import StatisticalFeatures
from skaffect.labels import DelayedRegressor, align_ratings
from skaffect.metrics import ccc_score, ccc_scorer, pcc_score, regression_scorers, rmse_score
from skaffect.model_selection import SubjectKFold

RNG = np.random.default_rng(0)


def table(names, times, **columns):
    index = pd.MultiIndex.from_product(
        [names, ["talk"], times], names=["subject", "recording", "start"]
    )
    return pd.DataFrame(columns, index)


Y = RNG.normal(size=600)
X = table(
    list("abcdef"),
    np.arange(100) / 10,
    face=Y + RNG.normal(0, 0.3, 600),
    ecg_hr=Y + RNG.normal(0, 0.6, 600),
)
COLUMNS = {"face": "face", "body": make_column_selector("^ecg")}


@given(st.integers(0, 999), st.floats(-3, 3), st.floats(0.1, 5))
def test_scores_against_their_definitions(seed, shift, scale):
    rng = np.random.default_rng(seed)
    truth, weights = rng.normal(size=(30, 2)), rng.integers(3, size=30)
    found = shift + scale * truth + rng.normal(size=(30, 2))
    r = pearsonr(truth, found).statistic
    # Lin's accuracy factor, from the ratio of the scales and the shift.
    v, u = (
        truth.std(0) / found.std(0),
        (truth - found).mean(0) / np.sqrt(truth.std(0) * found.std(0)),
    )
    np.testing.assert_allclose(pcc_score(truth, found, average=False), r)
    np.testing.assert_allclose(ccc_score(truth, found, average=False), r * 2 / (v + 1 / v + u**2))
    assert rmse_score(truth, found) == pytest.approx(root_mean_squared_error(truth, found))
    repeated = truth.repeat(weights, 0), found.repeat(weights, 0)
    assert ccc_score(truth, found, sample_weight=weights) == pytest.approx(ccc_score(*repeated))


def test_constant_traces_and_scores_per_recording():
    assert (ccc_score([1, 2, 4], [0.1] * 3), np.isnan(pcc_score([1, 2, 4], [0.1] * 3))) == (0, True)
    truth, found, groups = [0, 1, 10, 11, 5, 5], [1, 0, 11, 10, 5, 5], list("aabbcc")
    assert ccc_score(truth, found) > 0.95
    assert ccc_score(truth, found, groups=groups) == -1
    assert pcc_score(truth, [0, 1, 3, 3, 1, 2], groups=groups) == 0.5
    with pytest.raises(ValueError, match="target"):
        ccc_score(np.ones((3, 2)), np.ones(3))
    model = Ridge().fit(X, y := Y + np.arange(6).repeat(100))
    each = [
        rmse_score(own, model.predict(rows))
        for (_, rows), own in zip(X.groupby("subject"), y.reshape(6, -1), strict=True)
    ]
    assert regression_scorers(per_recording=True)["neg_rmse"](model, X, y) == pytest.approx(
        -np.mean(each)
    )
    scores = cross_validate(Ridge(), X, Y, cv=SubjectKFold(3), scoring=regression_scorers())
    assert (scores["test_pcc"] >= scores["test_ccc"]).all()
    assert scores["test_ccc"].min() > 0.9


def test_ratings_are_averaged_and_joined_by_time_and_name():
    times = np.arange(251) * 0.04
    ratings = table(
        ["b", "a"], times, FM1=np.tile(times, 2), FF1=np.tile(times, 2) + np.repeat([20, 2], 251)
    )
    ratings = (
        ratings.reset_index().rename(columns={"start": "Time "}).sample(frac=1, random_state=0)
    )
    frames = table(["a", "b", "unrated"], np.arange(300) / 30, smile=0.0)
    with pytest.warns(UserWarning, match="unrated"):
        kept, y = align_ratings(
            frames, {"arousal": ratings, "valence": ratings.drop(columns="FF1")}, delay=1.5
        )
    starts = kept.index.get_level_values("start")
    assert (starts.min(), starts.max(), y.index.equals(kept.index)) == (2, 8.5, True)
    np.testing.assert_allclose(y["valence"], starts + 1.5)
    np.testing.assert_allclose(y["arousal"] - y["valence"], np.where(subjects(kept) == "a", 1, 10))


def test_gaps_in_ratings_and_wrong_tables():
    ratings = pd.DataFrame(
        {"time": [0, 0.1, 0.2, 0.3, 0.4, 9], "a": [1, 1, np.nan, 1, 1, 5], "b": 3}
    )
    assert align_ratings(table(["a"], [0.1, 0.2, 4, 9, 9.1], x=0), ratings, skip=0)[1].tolist() == [
        2,
        3,
        4,
    ]
    for frames, wrong, message in [
        (X, ratings, "other recordings of X"),
        (X[:100], ratings.assign(note="calm"), "as numbers"),
        (X[:100], ratings.assign(Frame=range(6)), "raters="),
        (X[:100], ratings.set_axis(["time", "arousal", "valence"], axis=1), "for each target"),
        (X[:100], pd.concat([ratings] * 2), "repeats"),
        (X[:100], ratings.assign(subject="z"), "got none"),
    ]:
        with pytest.raises(ValueError, match=message):
            align_ratings(frames, wrong)


def test_a_search_finds_the_raters_delay():
    lagging = X["face"].groupby("subject").shift(7).fillna(0)
    order = np.random.default_rng(1).permutation(600)
    grid = {"delay": [0, 0.3, 0.7, 1.2]}
    search = GridSearchCV(DelayedRegressor(Ridge()), grid, scoring=ccc_scorer, cv=SubjectKFold(3))
    assert search.fit(X.iloc[order], lagging.iloc[order]).best_params_ == {"delay": 0.7}
    np.testing.assert_allclose(search.predict(X)[107:200], lagging[107:200], atol=0.03)


def test_joining_by_time_stays_within_recordings_and_leaves_gaps():
    frames = table(["a", "b", "c"], [4.0, 11.0, 31.0, 44.0], smile=0.0).iloc[::-1]
    windows = table(["b", "a"], [0.0, 10.0, 20.0, 40.0], pulse=np.arange(8)).iloc[1:]
    with pytest.warns(UserWarning, match="'c'"):
        joined = join_by_time(frames, windows, shift=4)
    assert joined.index.equals(frames.index)
    np.testing.assert_array_equal(
        joined["pulse"][::-1], [4, 5, np.nan, 7, np.nan, 1, np.nan, 3, *[np.nan] * 4]
    )
    for other, message in (frames, "both have"), (table(["z"], [4.0], pulse=1), "same subject"):
        with pytest.raises(ValueError, match=message):
            join_by_time(frames, other)


def on(column, model):
    return make_pipeline(make_column_transformer(("passthrough", [column])), model)


@pytest.mark.parametrize("weights", [None, [3, 1]])
def test_complete_rows_get_what_scikit_learns_voting_gives(weights):
    def both(model):
        return [("face", model), ("body", model)], [
            ("a", on("face", model)),
            ("b", on("ecg_hr", model)),
        ]

    ours, theirs = both(Ridge())
    np.testing.assert_allclose(
        FusionRegressor(ours, columns=COLUMNS, weights=weights).fit(X, Y).predict(X),
        VotingRegressor(theirs, weights=weights).fit(X, Y).predict(X),
    )
    (ours, theirs), classes = (
        both(LogisticRegression()),
        np.array(list("lmh"))[np.digitize(Y, [-1, 1])],
    )
    np.testing.assert_allclose(
        FusionClassifier(ours, columns=COLUMNS, weights=weights).fit(X, classes).predict_proba(X),
        VotingClassifier(theirs, voting="soft", weights=weights).fit(X, classes).predict_proba(X),
    )


def test_a_missing_modality_leaves_the_answer_to_the_others():
    holed = X.assign(
        face=X["face"].mask(np.arange(600) % 3 == 0),
        ecg_hr=X["ecg_hr"].mask(np.arange(600) % 5 == 0),
    )
    model = FusionRegressor([("face", Ridge()), ("body", Ridge())], columns=COLUMNS, weights=[1, 0])
    found = model.fit(holed, Y).predict(holed)
    assert found[0] == pytest.approx(Y.mean())
    for row, name, column in (3, "body", "ecg_hr"), (5, "face", "face"), (1, "face", "face"):
        assert found[row] == pytest.approx(model.named_estimators_[name].predict(X[[column]])[row])
    signals = signal_frame({"eda": [None if k % 4 == 0 else [y, y] for k, y in enumerate(Y)]}, 4)
    members = [
        ("skin", make_pipeline(StatisticalFeatures("mean"), LinearSVC())),
        ("face", LogisticRegression()),
    ]
    mixed = signals.assign(face=X["face"].to_numpy())
    model = FusionClassifier(members, columns={"skin": "eda", "face": "face"}).fit(mixed, Y > 0)
    assert model.score(mixed, Y > 0) > 0.95


def test_weights_are_learned_out_of_fold_for_each_target():
    """A tree that memorises noise would get all of the weight in sample."""
    noise, other = np.random.default_rng(1).normal(size=(2, 600))
    wide = X.assign(noise=noise, other=other)
    members = [
        ("face", LinearRegression()),
        ("body", LinearRegression()),
        ("tree", DecisionTreeRegressor(random_state=0)),
    ]
    columns = {"face": "face", "body": ["ecg_hr", "other"], "tree": "noise"}
    model = FusionRegressor(members, columns=columns, weights="learned").fit(wide, np.c_[Y, other])
    np.testing.assert_allclose(model.weights_, [[0.85, 0], [0.15, 1], [0, 0]], atol=0.08)
    assert model.set_params(tree="drop", face__fit_intercept=False).fit(wide, Y).weights_.shape == (
        2,
    )
    with pytest.raises(ValueError, match="groups= to fit"):
        model.fit(wide.reset_index(drop=True), Y)
    with pytest.raises(ValueError, match="by their names"):
        model.set_params(columns={"fase": "face"}).fit(wide, Y)


def test_groups_reach_the_splits_within():
    tuned = TunedEnsembleRegressor(1, max_learners=10)
    fusion = FusionRegressor([("a", tuned), ("b", make_pipeline(tuned)), ("c", Ridge())])
    model = DelayedRegressor(fusion, 0.2).fit(X, Y, groups=np.arange(600) // 300)
    a, b, _ = model.estimator_.named_estimators_.values()
    assert (a.searches_[0].n_splits_, b[0].searches_[0].n_splits_) == (2, 2)
    assert model.predict(X[:0]).shape == (0,)


def test_the_tuned_ensemble_searches_both_kinds_on_five_subject_folds():
    holed, y = X.assign(empty=np.nan, ecg_hr=X["ecg_hr"].mask(Y > 1)), np.c_[Y, np.abs(Y)]
    model = TunedEnsembleRegressor(6, max_learners=15, random_state=0).fit(holed[:500], y[:500])
    assert ccc_score(y[500:], model.predict(holed[500:]), average=False).min() > 0.6
    tried = {type(params["trees"]).__name__ for params in model.searches_[0].cv_results_["params"]}
    assert (len(tried), model.searches_[1].n_splits_) == (2, 5)
    with pytest.raises(ValueError, match="groups="):
        model.fit(X.to_numpy(), Y)
