"""The fear system, from trials to scores."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from scipy import ndimage, signal, stats
from sklearn.model_selection import cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline

from benchmarks._nonlinear_data import recordings
from skaffect import signal_frame, subjects
from skaffect.datasets import load_stress_predict, make_affect_study
from skaffect.features import FearFeatures
from skaffect.model_selection import LeaveOneSubjectOut, WithinSubjectKFold
from skaffect.recipes import fear_pipeline, fear_preprocessing
from skaffect.windowing import Trimmer, WindowClassifier, Windower, make_windows

STUDY = make_affect_study(4, n_recordings=6, duration=120, artefacts=0, random_state=0)
CLEAN = fear_preprocessing().fit_transform(STUDY.data)
X, Y = make_windows(CLEAN, STUDY.target, length=20, step=10)


def test_a_trial_gives_the_papers_five_windows_on_its_own_clock():
    assert X.index.get_level_values("start").tolist() == [30, 40, 50, 60, 70] * len(STUDY.data)
    assert max(np.abs(cell).max() for cell in X["ecg"]) == pytest.approx(1)


@pytest.mark.parametrize("rates", [None, 256])
def test_all_49_features_are_finite_on_clean_windows(rates):
    raw = make_affect_study(3, duration=100, rates=rates, artefacts=0, random_state=1).data
    for trials in raw, fear_preprocessing().fit_transform(raw):
        found = FearFeatures().fit_transform(make_windows(trials, None, 20)[0])
        assert found.columns.str.split("_").str[0].value_counts().to_dict() == {
            "ecg": 25,
            "eda": 18,
            "temp": 6,
        }
        assert found.columns[found.isna().any()].tolist() == []


def test_real_ecg_gives_finite_features(real_data):
    real_data("eegmat-ecg")
    trials = fear_preprocessing().fit_transform(recordings("eegmat-ecg")[0].iloc[[0, 2, 6, 8]])
    found = FearFeatures().fit_transform(make_windows(trials, None, 20)[0])
    assert len(found) >= 20
    assert np.isfinite(found).all(axis=None)


@pytest.mark.parametrize(("band", "hz"), [("lf", 0.04), ("mf", 0.115), ("hf", 0.3)])
def test_a_rhythm_of_the_heart_lands_in_its_band(band, hz):
    times = [0.5]
    while times[-1] < 119:
        times.append(times[-1] + 0.8 + 0.04 * np.sin(2 * np.pi * hz * times[-1]))
    frame = signal_frame({"ecg": np.zeros(120 * 256)}, 256, beats={"ecg_beats": times})
    found = FearFeatures().fit_transform(frame).iloc[0]
    assert found[f"ecg_nn_{band}_power"] == pytest.approx(40**2 / 2, rel=0.1)
    assert found["ecg_nn_mf_ratio"] == pytest.approx(float(band == "mf"), abs=0.02)


def test_slow_signals_in_closed_form():
    t = np.arange(20 * 32) / 32
    temp = 33 + 0.1 * np.sin(2 * np.pi * 0.15 * t) + 0.01 * signal.sawtooth(t * 9)
    eda = 5 + 0.2 * np.sin(2 * np.pi * 0.55 * t)
    phasic = eda - ndimage.median_filter(eda, 8 * 32 + 1, mode="nearest")
    frame = signal_frame({"temp": [temp, temp], "eda": [eda, 5 - t / 100]}, 32)
    found = FearFeatures().fit_transform(frame)
    assert found["temp_kurtosis"].iloc[0] == pytest.approx(stats.kurtosis(temp))
    assert found["temp_0.1_0.2hz_power"].iloc[0] == pytest.approx(0.1**2 / 2, rel=0.2)
    assert found["eda_phasic_power"].iloc[0] == pytest.approx(np.var(phasic[160:480]), rel=0.2)
    assert found["eda_tonic_power_ratio"].iloc[0] < 0.05
    assert found.filter(like="scr").iloc[1].tolist() == [0, 0, 0]


@pytest.mark.filterwarnings("error:FearFeatures leaves out")  # it reads the tonic and phasic parts
def test_a_dead_sensor_gives_nan_through_the_filters():
    flat = signal_frame({name: np.full(120 * 256, 3.3) for name in ("ecg", "eda")}, 256)
    found = FearFeatures().fit_transform(fear_preprocessing().fit_transform(flat))
    assert found.filter(regex="ecg|dfa|power|determinism|dimension").isna().all(axis=None)


@pytest.mark.parametrize("classifier", ["svm", "knn", "ensemble"])
def test_both_evaluations_learn(classifier):
    across = cross_val_score(fear_pipeline(classifier), X, Y, cv=LeaveOneSubjectOut())
    own = fear_pipeline(classifier, per_subject=False)
    within = cross_val_score(own, X, Y, cv=WithinSubjectKFold(3), error_score="raise")
    assert min(across.mean(), within.mean()) > 0.65


def test_the_parts_join_into_one_pipeline_on_trials():
    model = make_pipeline(fear_preprocessing(), Windower(20, 10), WindowClassifier(fear_pipeline()))
    labels = np.where(STUDY.target, "fear", "other")
    answers = model.fit(STUDY.data[:18], labels[:18]).predict(STUDY.data[18:])
    assert (answers == labels[18:]).mean() > 0.6


class WatchedSMOTE(SMOTE):
    def fit_resample(self, X, y):
        self.given_ = len(X)
        return super().fit_resample(X, y)


def test_samplers_touch_training_folds_only():
    keep = (Y == 0) | (X.index.get_level_values("start") < 50)
    rare, labels = X[keep], Y[keep]
    model = fear_pipeline("knn", sampler=WatchedSMOTE(random_state=0))
    options = {"cv": LeaveOneSubjectOut(), "return_estimator": True, "return_indices": True}
    result = cross_validate(model, rare, labels, **options)
    for fitted, train, test in zip(result["estimator"], *result["indices"].values(), strict=True):
        assert fitted["sample"].given_ == len(train)
        assert fitted["classify"].n_samples_fit_ == 2 * np.count_nonzero(labels[train] == 0)
        assert len(fitted.predict(rare.iloc[test])) == len(test)
        assert not set(subjects(rare)[train]) & set(subjects(rare)[test])
    result = cross_validate(fear_pipeline("ensemble"), rare, labels, **options)
    for fitted, train in zip(result["estimator"], result["indices"]["train"], strict=True):
        drawn = fitted["classify"].samplers_[0].sample_indices_
        assert np.bincount(labels[train][drawn]).tolist() == [labels[train].sum()] * 2


def test_labels_over_time_stay_aligned_after_trimming():
    clock = np.arange(480) / 4
    frame = signal_frame({"eda": clock, "rating": clock}, 4, subject="ann")
    trimmed = Trimmer(30, 30).fit_transform(frame)
    for rows, trace in [
        (trimmed, "rating"),
        (trimmed[["eda"]], trimmed["rating"]),
        (trimmed[["eda"]], frame["rating"]),
    ]:
        windows, labels = make_windows(rows, trace, 20, rule="mean")
        np.testing.assert_allclose(labels, [np.mean(cell) for cell in windows["eda"]])
    table = pd.DataFrame({"start": [0, 50], "end": [50, 120], "label": ["a", "b"]})
    assert make_windows(trimmed, table, 20)[1].tolist() == ["a", "b", "b"]


def test_trimming_windows_keeps_their_rows():
    windows = Windower(60).fit_transform(STUDY.data[:2])
    index = Trimmer(5).fit_transform(windows).index
    assert index.droplevel(["subject", "recording"]).tolist() == [(5, 0), (65, 0), (5, 1), (65, 1)]


def test_an_unknown_classifier_is_named():
    with pytest.raises(ValueError, match=r"among \['svm', 'knn', 'ensemble'\], got 'forest'"):
        fear_pipeline("forest")


def test_trials_that_trimming_would_empty_are_reported():
    trials = signal_frame({"eda": [np.ones(240), np.ones(400)]}, 4)
    with pytest.warns(UserWarning, match="nothing of 1 of 2 rows"):
        fear_preprocessing().fit_transform(trials)
    with pytest.raises(ValueError, match="nothing of 1 of 1 rows"):
        fear_preprocessing().fit_transform(trials[:1])


def test_real_wrist_eda_gives_finite_nonlinear_features(real_data):
    trials, y = load_stress_predict(real_data("stress-predict"), return_X_y=True, progress=False)
    X, _ = make_windows(fear_preprocessing().fit_transform(trials[["eda"]][:70]), y[:70], 20)
    assert np.isfinite(FearFeatures().fit_transform(X)).all(axis=None)


def test_every_column_of_a_kind_is_preprocessed():
    skin = np.linspace(2, 3, 400)
    clean = fear_preprocessing().fit_transform(signal_frame({"eda": skin, "chest_eda": skin}, 4))
    assert {"eda_tonic", "chest_eda_tonic"} <= set(clean)
