"""The steps inside stock scikit-learn and imbalanced-learn tools."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from numpy.testing import assert_allclose
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, StackingClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneGroupOut,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import make_pipeline, make_union

from skaffect import signal_frame, subjects
from skaffect.datasets import load_eegmat, make_affect_study
from skaffect.features import EDAFeatures, HRVFeatures, PhysioFeatures, StatisticalFeatures
from skaffect.model_selection import LeaveOneSubjectOut, SubjectKFold
from skaffect.preprocessing import BeatDetector, Butterworth, SubjectScaler
from skaffect.windowing import WindowClassifier, Windower, make_windows

X, Y = make_affect_study(5, duration=120, channels=["ecg", "eda"], random_state=0, return_X_y=True)


def forest():
    return RandomForestClassifier(15, random_state=0)


def pipeline(features=None, classifier=None, **options):
    return make_pipeline(
        Butterworth(highpass=0.5, columns="ecg"),
        BeatDetector(),
        Windower(length=60, step=30),
        features or PhysioFeatures(),
        WindowClassifier(classifier or forest()),
        **options,
    )


def accuracy(model, X=X, y=Y, **options):
    options = {"cv": LeaveOneSubjectOut(), "error_score": "raise", **options}
    return cross_validate(model, X, y, **options)["test_score"]


def test_left_out_subjects_with_any_splitter_cache_or_workers(tmp_path):
    scores = accuracy(pipeline())
    assert scores.mean() > 0.7
    assert_allclose(accuracy(pipeline(), groups=subjects(X), cv=LeaveOneGroupOut()), scores)
    assert_allclose(accuracy(pipeline(memory=str(tmp_path)), n_jobs=2), scores)
    with sklearn.config_context(enable_metadata_routing=True):
        assert_allclose(accuracy(pipeline(), params={"groups": subjects(X)}), scores)
        assert_allclose(accuracy(pipeline()), scores)


def test_nested_search_on_real_recordings(real_data):
    X, y = load_eegmat(real_data("eegmat-ecg"), return_X_y=True, progress=False)
    grid = {"windower__length": [20, 60]}
    search = GridSearchCV(pipeline(), grid, cv=SubjectKFold(3), error_score="raise")
    assert accuracy(search, X, y, cv=SubjectKFold(3)).mean() > 0.55


def test_shuffled_labels_score_at_chance():
    X, _ = make_affect_study(20, duration=90, channels=["ecg"], random_state=1, return_X_y=True)
    y = np.random.default_rng(0).permutation(np.arange(len(X)) % 2)
    assert accuracy(pipeline(), X, y, cv=SubjectKFold(4)).mean() < 0.65


@pytest.mark.parametrize(
    "features",
    [
        make_union(HRVFeatures(), EDAFeatures()),
        make_column_transformer((HRVFeatures(), ["ecg_beats"]), (StatisticalFeatures(), "eda")),
        make_pipeline(
            make_column_transformer(
                (Butterworth(lowpass=1), ["eda"]),
                remainder="passthrough",
                verbose_feature_names_out=False,
            ),
            PhysioFeatures(),
            SubjectScaler(),
        ),
    ],
)
def test_unions_keep_the_index_when_told_to(features):
    model = pipeline(features).set_output(transform="pandas")
    assert model.fit(X, Y).score(X, Y) > 0.9


def test_a_lost_index_is_explained():
    with pytest.raises(ValueError, match='set_output\\(transform="pandas"\\)'):
        pipeline(make_union(HRVFeatures(), EDAFeatures())).fit(X, Y)


@pytest.mark.parametrize(
    "model",
    [
        VotingClassifier([("a", pipeline()), ("b", pipeline(HRVFeatures()))], voting="soft"),
        StackingClassifier([("a", pipeline())], LogisticRegression(), cv=SubjectKFold(2)),
        CalibratedClassifierCV(pipeline(), cv=SubjectKFold(2)),
    ],
)
def test_meta_estimators(model):
    labels = np.array(["calm", "stress"])[Y]
    assert model.fit(X, labels).score(X, labels) > 0.7


def test_samplers_inside_and_before():
    imputer = SimpleImputer(keep_empty_features=True)
    inside = pipeline(classifier=make_sampling_pipeline(imputer, SMOTE(random_state=0), forest()))
    assert len(inside.fit(X[1:], Y[1:]).predict(X)) == len(X)
    windows, y = make_windows(X[1:], Y[1:], 60)
    before = make_sampling_pipeline(PhysioFeatures(), RandomUnderSampler(random_state=0), forest())
    assert len(cross_val_predict(before, windows, y, cv=SubjectKFold(2))) == len(windows)


@pytest.mark.filterwarnings("ignore:In .* rows one column ends")
def test_permutation_importance_with_unequal_durations():
    rng = np.random.default_rng(0)
    y, sizes = np.arange(12) % 2, rng.integers(40, 400, 12)
    signals = {"temp": [np.full(n, 30.0 + c) for n, c in zip(sizes, y, strict=True)]}
    X = signal_frame({**signals, "dial": [np.ones(n) for n in sizes]}, 4)
    model = make_pipeline(Windower(10), PhysioFeatures(), WindowClassifier(forest())).fit(X, y)
    importance = permutation_importance(model, X, y, random_state=0).importances_mean
    assert importance[0] > 0.2
    assert importance[1] == 0


def test_features_do_not_depend_on_time_or_place():
    windows, _ = make_windows(X, Y, 60, 30)
    moved = signal_frame({name: windows[name][::-1] for name in X}, {"ecg": 256, "eda": 4})
    result, expected = (PhysioFeatures().fit_transform(frame) for frame in (moved, windows))
    pd.testing.assert_frame_equal(result[::-1].set_axis(expected.index), expected, check_exact=True)
