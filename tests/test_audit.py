"""Each check of the audit fires where it should, and only there."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier, StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge, SGDClassifier
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneGroupOut
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from skaffect import signal_frame
from skaffect.datasets import load_stress_predict
from skaffect.features import StatisticalFeatures
from skaffect.model_selection import (
    LeakWarning,
    ScorableFolds,
    SubjectKFold,
    TPESearchCV,
    WithinSubjectKFold,
    evaluate,
)
from skaffect.model_selection._evaluation.contents import contents
from skaffect.model_selection._seeds import with_seeds
from skaffect.preprocessing import SubjectScaler, Winsorizer
from skaffect.windowing import WindowClassifier, Windower, make_windows

NAMES = ["rest", "a", "b", "c"]
SHUFFLED = KFold(3, shuffle=True, random_state=0)
BLOCKS = WithinSubjectKFold(2, hold_out="blocks")


def recordings(n_subjects=4, rate=4, change=None, in_order=False, column="eda"):
    """Return 40 s of noise for each of NAMES. Every other subject has the labels reversed."""
    rng = np.random.default_rng(0)
    y = np.concatenate([np.roll([0, 1, 0, 1], 0 if in_order else k) for k in range(n_subjects)])
    samples = rng.normal(size=(len(y), round(40 * rate)))
    if change:
        change(samples, y)
    who = np.repeat([f"S{k}" for k in range(n_subjects)], 4)
    return signal_frame({column: samples}, rate, subject=who, recording=NAMES * n_subjects), y


def windows(step=10, **settings):
    return make_windows(*recordings(**settings), length=10, step=step)


def features():
    return StatisticalFeatures(features=["mean", "std"])


def classifier():
    return make_pipeline(SimpleImputer(keep_empty_features=True), GaussianNB())


def audit(X, y, model=None, **settings):
    """Return the audit by check, having seen that each leak, and nothing else, gave a warning."""
    model = make_pipeline(features(), classifier()) if model is None else model
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LeakWarning)
        quick = {"cv": 2, "n_resamples": 100, "scoring": "mae" if y.ndim > 1 else "accuracy"}
        result = evaluate(model, X, y, **quick | settings)
    leaks = result.audit.query("status == 'leak'")["check"]
    warned = [w for w in caught if w.category is LeakWarning]
    assert [w.filename for w in warned] == [__file__] * len(leaks)
    assert all(f"leak: {check}" in repr(result) for check in leaks)
    return result.audit.set_index("check")


def test_a_clean_study_passes():
    found = audit(*windows(step=5), cv=None)
    assert found["status"].drop("movement").eq("ok").all()
    assert found["status"]["movement"] == "not checked"
    assert found["model"].isna().tolist() == [True] * 6 + [False] * 5


@pytest.mark.parametrize("name", ["stress", "resp"])
def test_a_label_that_was_read_as_a_signal(name):
    X, y = windows()
    X[name] = signal_frame({name: np.outer(y, np.ones(40))}, 4)[name].array
    found = audit(X, y).loc["single columns"]
    assert (found["status"], found["value"]) == ("warning", 1)
    assert f"'{name}' (1.000)" in found["detail"]
    assert "'eda'" not in found["detail"]


def test_a_clock_that_was_read_as_a_signal():
    X, _ = windows()
    ticks = np.arange(len(X) * 40).reshape(-1, 40) / 4 + 1.7e9
    X["epoch"] = signal_frame({"epoch": ticks}, 4)["epoch"].array
    assert "'epoch'" in audit(X, np.arange(len(X)) % 16 // 8)["detail"]["single columns"]


def test_a_clock_and_a_flag_for_one_class_in_a_table():
    who, k = np.divmod(np.arange(240), 30)
    table = pd.DataFrame({"epoch": 1.7e9 + 86400 * who + 60 * k, "stress": 1.0 * (k >= 20)})
    detail = audit(table, k // 10, GaussianNB(), groups=who)["detail"]["single columns"]
    assert "'epoch' (1.000), 'stress' (0.667)" in detail or "'stress' (0.667), 'epoch'" in detail


def test_a_label_among_many_features_but_not_a_good_feature():
    rng, y = np.random.default_rng(0), np.arange(400) % 5 == 0
    X = rng.normal(size=(400, 300)) + 2 * y[:, None]
    settings = {"model": GaussianNB(), "groups": np.arange(400) // 50}
    assert audit(X, y, **settings)["status"]["single columns"] == "ok"
    X[:, 123] = 6 * y + rng.integers(1, 4, 400)
    assert "123 (1.000)" in audit(X, y, **settings)["detail"]["single columns"]


def test_shared_subjects():
    X, y = windows()
    assert audit(X, y, cv=SHUFFLED).loc["shared subjects", "status":"value"].tolist() == ["leak", 4]
    assert audit(X, y, cv=WithinSubjectKFold(2))["status"]["shared subjects"] == "ok"
    by_recording = {"cv": LeaveOneGroupOut(), "groups": X.index.get_level_values("recording")}
    assert audit(X, y, **by_recording)["status"]["shared subjects"] == "leak"
    plain = features().fit_transform(X).to_numpy()
    found = audit(plain, y, classifier(), cv=SHUFFLED)["status"]
    assert found["shared subjects"] == found["shared samples"] == "not checked"


@pytest.mark.parametrize("rate", [4, 3.33])
def test_overlapping_windows(rate):
    touching, overlapping = windows(rate=rate), windows(step=5, rate=rate)
    assert audit(*touching, cv=SHUFFLED)["status"]["shared samples"] == "ok"
    assert audit(*overlapping, cv=BLOCKS)["status"]["shared samples"] == "ok"
    # Windows 1 and 3 overlap window 2, and 5 overlaps none; the copies have a buffer of their own.
    X, y = overlapping
    copied = X.assign(eda=pd.array(list(X["eda"]), X["eda"].dtype))
    split = [([2, 9, 10], [0, 1, 3, 5])]
    for frame in X, copied:
        found = audit(frame, y, cv=split).loc["shared samples"]
        assert (found["status"], found["value"]) == ("leak", 2)


def test_overlap_of_features_needs_the_window_length():
    X, y = windows(step=5)
    X = features().fit_transform(X)
    for settings, status in [
        ({"cv": SHUFFLED}, "not checked"),
        ({"cv": SHUFFLED, "window_length": 10}, "leak"),
        ({"cv": SHUFFLED, "window_length": 5}, "ok"),
        ({"cv": WithinSubjectKFold(2, hold_out="blocks", window_length=10)}, "ok"),
        ({"cv": 2}, "ok"),
        ({"cv": [(np.arange(30), [0])]}, "leak"),
    ]:
        assert audit(X, y, classifier(), **settings)["status"]["shared samples"] == status


def test_the_same_samples_under_two_names():
    def copy(samples, y):
        samples[4] = samples[0]

    def flatten(samples, y):
        samples[[0, 4]] = 0

    X, y = windows(change=copy)
    assert audit(X, y, cv=None)["value"]["shared samples"] == 8
    assert audit(*windows(change=flatten), cv=None)["status"]["shared samples"] == "ok"
    table = StatisticalFeatures().fit_transform(X)
    assert audit(table, y, classifier(), cv=None)["value"]["shared samples"] == 8

    X, y = recordings(2)
    twice = pd.concat([X, X[:4].rename(index={"S0": "twin"})])
    first, second = (
        make_windows(twice[rows], np.tile(y, 2)[:12][rows], 10, trim=trim)
        for rows, trim in ((slice(8), 0), (slice(8, None), 3))
    )
    found = audit(pd.concat([first[0], second[0]]), np.append(first[1], second[1]), cv=None)
    assert found["status"][["shared subjects", "shared samples"]].tolist() == ["ok", "leak"]


def test_recordings_of_the_same_name_are_told_apart_by_groups():
    X, y = windows(in_order=True)
    who = X.index.get_level_values("subject")
    found = audit(X.droplevel("subject"), y, groups=who)
    assert found["status"]["shared samples"] == "ok"
    assert found["value"]["elapsed time"] == 1


def scaled(**settings):
    return make_pipeline(features(), SubjectScaler(**settings), classifier())


@pytest.mark.parametrize(
    "model",
    [
        scaled(baseline="rest"),
        VotingClassifier([("only", scaled(baseline=["rest"]))]),
        GridSearchCV(scaled(), {"subjectscaler__baseline": ["rest"]}, cv=SubjectKFold(2)),
    ],
    ids=["step", "vote", "grid"],
)
def test_scored_baseline_rows(model):
    X, y = windows()
    found = audit(X, y, model)
    assert found.loc["baseline rows", "status":"value"].tolist() == ["leak", 16]
    assert found["status"]["scaling on test rows"] == "ok"


def test_baseline_rows_that_are_not_scored_or_not_the_reference():
    X, y = windows()
    scored = ~X.index.isin(["rest"], level="recording")
    assert audit(X, y, scaled(baseline="rest"), scored=scored)["status"]["baseline rows"] == "ok"
    result = evaluate(scaled(baseline="rest"), X, y, scored=scored, audit=False)
    assert result.predictions["position"].tolist() == np.flatnonzero(scored).tolist()
    known = scaled(baseline="rest", trust_names=True)
    assert audit(X, y, known, cv=BLOCKS)["status"]["baseline rows"] == "ok"


def test_scaler_that_reads_the_test_subject():
    X, y = windows()
    found = audit(X, y, scaled())["status"]
    assert (found["scaling on test rows"], found["baseline rows"]) == ("warning", "ok")
    for trusts, status in (True, "ok"), (False, "warning"):
        found = audit(X, y, scaled(trust_names=trusts), cv=BLOCKS)
        assert found["status"]["scaling on test rows"] == status
    clipped = make_pipeline(Winsorizer(scope="subject"), features(), classifier())
    assert audit(X, y, clipped)["status"]["scaling on test rows"] == "warning"


def test_inner_splits_and_frozen_parts():
    X, y = windows()
    X, bayes = features().fit_transform(X), GaussianNB()
    by_row = {
        "grid": GridSearchCV(bayes, {}, cv=2),
        "wrapped": make_pipeline(
            TPESearchCV(bayes, {"priors": [None]}, cv=ScorableFolds(SHUFFLED), n_trials=1)
        ),
        "stack": StackingClassifier([("only", bayes)], bayes, cv=2),
        "calibrated": CalibratedClassifierCV(bayes),
        "stopped": SGDClassifier(early_stopping=True),
        "boosted": GradientBoostingClassifier(n_estimators=2, n_iter_no_change=1),
    }
    others = {
        "by subject": CalibratedClassifierCV(bayes, cv=SubjectKFold(2)),
        "by group": GridSearchCV(bayes, {}, cv=LeaveOneGroupOut()),
        "own": TPESearchCV(bayes, {"priors": [None]}, n_trials=1),
        "unstopped": SGDClassifier(),
        "frozen": FrozenEstimator(GridSearchCV(bayes, {}, cv=2).fit(X, y)),
    }
    found = audit(X, y, by_row | others).set_index("model", append=True)["status"]
    assert found["inner splits"].to_dict() == dict.fromkeys(by_row, "warning") | dict.fromkeys(
        others, "ok"
    )
    assert found["pretraining"].tolist() == ["ok"] * 10 + ["not checked"]


def test_pretrained_encoders():
    from skaffect.nn import SelfSupervisedEncoder, TransferClassifier

    X, y = make_windows(*recordings(3, rate=16, column="ecg"), length=20)
    small = {"max_epochs": 1, "units": 2, "batch_size": 64, "progress": False}
    unfitted = SelfSupervisedEncoder(filter_multiplier=0.05, **small)
    encoder = SelfSupervisedEncoder(**unfitted.get_params()).fit(X[:16])
    on_first, on_last = (
        [(np.flatnonzero(~m), np.flatnonzero(m))] for m in np.eye(3, dtype=bool).repeat(8, 1)[::2]
    )
    frozen = make_pipeline(FrozenEstimator(encoder), GaussianNB())
    for model, cv, status in [
        (frozen, on_first, "leak"),
        (frozen, on_last, "ok"),
        (frozen, [(np.arange(4), np.arange(4, 8))], "warning"),
        (TransferClassifier(encoder, **small), on_first, "leak"),
        (TransferClassifier(unfitted, **small), on_first, "ok"),
    ]:
        assert audit(X, y, model, cv=cv)["status"]["pretraining"] == status


def test_a_fitted_backbone_does_not_pass_for_unseen():
    from skaffect.vision import CNNRegressor, DeepFeatures

    network = CNNRegressor()
    assert contents(DeepFeatures(network)).pretrained == []
    network.net_ = object()  # as after fit
    assert contents(with_seeds(DeepFeatures(network), 0)).pretrained == [set()]
    assert network.random_state is None


def test_elapsed_time():
    X, y = windows(in_order=True)
    found = audit(X, y).loc["elapsed time"]
    assert (found["status"], found["value"]) == ("warning", 1)
    assert audit(*recordings(8, in_order=True))["status"]["elapsed time"] == "warning"
    assert audit(*windows(), cv=None)["status"]["elapsed time"] == "ok"
    given = {"elapsed time": np.random.default_rng(0).random(len(y))}
    assert audit(X, y, confounds=given)["status"]["elapsed time"] == "ok"
    targets = np.column_stack([given["elapsed time"], np.arange(len(y)) % 16])
    found = audit(X, targets, make_pipeline(features(), Ridge())).loc["elapsed time"]
    assert found["status"] == "warning"
    assert found["value"] > 0.9


def test_elapsed_time_gives_stress_predict_away(real_data):
    X, y = load_stress_predict(real_data("stress-predict"), channels="temp", return_X_y=True)
    with warnings.catch_warnings(action="ignore"):
        X, y = make_windows(X, y, length=60, step=30)
    found = audit(X, y, cv=None)
    assert found["value"]["elapsed time"] == pytest.approx(0.86, abs=0.03)
    assert "leak" not in found["status"].tolist()


def test_movement_and_other_confounds():
    def shake(samples, y):
        samples[y == 1] *= 5

    X, y = windows()
    moving, still = windows(change=shake, column="acc_x")[0], windows(column="acc_x")[0]
    assert audit(pd.concat([X, moving], axis=1), y)["status"]["movement"] == "warning"
    assert audit(pd.concat([X, still], axis=1), y)["status"]["movement"] == "ok"
    given = {"movement": moving, "room": np.where(y, "lab", "home"), "still": still["acc_x"]}
    given["clock"] = 1.7e9 + y
    found = audit(X, y, confounds=given)["status"]
    assert found[list(given)].tolist() == ["warning", "warning", "ok", "warning"]


def test_missing_samples():
    def by_label(samples, y):
        samples[y == 1, ::20] = np.nan

    def by_subject(samples, y):
        samples[:4, ::20] = np.nan

    found = audit(*windows(change=by_label))["status"]
    assert (found["missing values"], found["missing features"]) == ("warning", "ok")
    assert audit(*windows(change=by_subject))["status"]["missing values"] == "ok"
    X, y = windows()
    plain = np.random.default_rng(0).random((len(y), 2))
    plain[y == 1, 0] = np.nan
    found = audit(plain, y, classifier(), groups=X.index.codes[0])
    assert found["status"]["missing values"] == "warning"


def test_missing_features_of_complete_samples():
    def flatten(samples, y):
        samples[y == 1] = 1  # which has no skewness

    step = StatisticalFeatures(features=["mean", "skewness"])
    plain = make_pipeline(step, classifier())
    on_recordings = make_pipeline(Windower(10), WindowClassifier(plain))
    search = GridSearchCV(plain, {}, cv=SubjectKFold(2))
    for make, model in (windows, plain), (windows, search), (recordings, on_recordings):
        found = audit(*make(change=flatten), model)
        assert found["status"]["missing values"] == "ok"
        assert found.loc["missing features", "status":"value"].tolist() == ["warning", 1]
