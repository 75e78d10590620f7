import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from benchmarks._recognition_data import windows
from benchmarks.per_subject import in_batches
from skaffect import signal_frame, subjects
from skaffect.datasets import load_eegmat, make_affect_study
from skaffect.model_selection import SubjectKFold
from skaffect.recipes import end_to_end_pipeline, fear_pipeline, stress_pipeline
from skaffect.windowing import WindowClassifier, Windower, make_windows

RECORDINGS, LABELS = make_affect_study(6, random_state=0, return_X_y=True)
X, Y = make_windows(RECORDINGS, LABELS, 60, 30)
NEW = subjects(X) == subjects(X)[-1]


def left_out_score(model, X, y):
    return balanced_accuracy_score(y, cross_val_predict(model, X, y, cv=SubjectKFold(3)))


@pytest.mark.parametrize("channels", [["ecg"], ["ppg", "eda", "temp"], ["eda", "resp"]])
def test_it_learns_from_any_channels(channels):
    assert left_out_score(stress_pipeline(), X[channels], Y) > 0.6
    assert left_out_score(stress_pipeline(per_subject=True), X[channels], Y) > 0.8


def test_it_learns_from_real_recordings(real_data):
    X, y = make_windows(*load_eegmat(real_data("eegmat-ecg"), return_X_y=True), 60, 30)
    assert left_out_score(stress_pipeline(per_subject=True), X, y) > 0.88


def test_an_answer_depends_on_its_window_alone():
    model = pickle.loads(pickle.dumps(stress_pipeline().fit(X[~NEW], Y[~NEW])))
    anonymous = X[NEW].reset_index(drop=True)
    alone = [model.predict_proba(anonymous.iloc[[i]])[0] for i in range(5)]
    assert_allclose(alone, model.predict_proba(X[NEW])[:5])


def test_few_or_calm_windows_of_real_people(real_data):
    X, y = windows(real_data("stress-predict").name)
    new = pd.factorize(subjects(X))[0] % 3 == 0
    features = stress_pipeline()["features"].fit_transform(X)
    pooled, own = (stress_pipeline(p)[1:].fit(features[~new], y[~new]) for p in (False, True))
    features, y = features[new], y[new]
    floor = balanced_accuracy_score(y, pooled.predict(features))
    for size in 1, 2, 10:
        found = in_batches(own, features, np.arange(len(y)) // size)
        assert balanced_accuracy_score(y, found) > floor - 0.03
    assert own.predict(features[y == 0]).mean() < own.predict(features)[y == 0].mean() + 0.08


def with_signal(name, rows):
    extra = signal_frame({name: list(rows)}, 4)[name].array
    return X[["eda", "temp"]].assign(**{name: extra})


@pytest.mark.parametrize(
    "recipe",
    [
        stress_pipeline,
        partial(fear_pipeline, "svm"),
        partial(end_to_end_pipeline, "MLP", max_epochs=1),
    ],
)
def test_a_signal_of_unknown_kind_is_named_and_not_read(recipe):
    labelled, flipped = (with_signal("rating", np.outer(y, np.ones(240))) for y in (Y, 1 - Y))
    with pytest.warns(UserWarning, match=r"leaves out \['rating'\].*kinds="):
        model = recipe().fit(labelled[:40], Y[:40])
    assert (model.predict(labelled[40:50]) == model.predict(flipped[40:50])).all()
    with pytest.raises(ValueError, match="'rating'"):
        recipe().fit(labelled[["rating"]], Y)


def test_labels_under_the_name_of_a_signal_are_refused():
    with pytest.raises(ValueError, match=r"'resp_rating'.*steps between \[2.0, 7.0\]"):
        stress_pipeline().fit(with_signal("resp_rating", np.outer(2 + 5 * Y, np.ones(240))), Y)


def test_the_accelerometer_is_read_only_on_request():
    moving = with_signal("acc_x", np.outer(Y, np.sin(np.arange(240)))).assign(age=30)
    for columns, is_read in (None, False), (["eda", "acc"], True):
        names = stress_pipeline(columns=columns)[0].fit(moving).get_feature_names_out()
        assert any(name.startswith("acc_x") for name in names) == is_read
    model = stress_pipeline().set_params(features__step__remainder="passthrough").fit(moving, Y)
    assert model[0].get_feature_names_out()[-1] == "age"


def test_a_new_wearer_is_calibrated_once():
    model = stress_pipeline(per_subject=True).fit(X[~NEW], Y[~NEW])
    together = model.predict_proba(X[NEW])
    assert not np.allclose(model.predict_proba(X[NEW][:1]), together[:1])
    model["per_subject"].calibrate(model[:2].transform(X[NEW]))
    assert_allclose(model.predict_proba(X[NEW][:1]), together[:1])


@pytest.mark.parametrize("per_subject", [False, True])
def test_it_answers_per_recording_inside_a_window_classifier(per_subject):
    model = make_pipeline(Windower(60, 30), WindowClassifier(stress_pipeline(per_subject)))
    assert left_out_score(model, RECORDINGS, np.array(["calm", "stress"])[LABELS]) > 0.7
