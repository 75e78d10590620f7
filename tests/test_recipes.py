import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from skaffect import subjects
from skaffect.datasets import load_eegmat, make_affect_study
from skaffect.model_selection import SubjectKFold
from skaffect.recipes import stress_pipeline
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
    assert left_out_score(stress_pipeline(per_subject=True), X, y) > 0.9


def test_an_answer_depends_on_its_window_alone():
    model = pickle.loads(pickle.dumps(stress_pipeline().fit(X[~NEW], Y[~NEW])))
    anonymous = X[NEW].reset_index(drop=True)
    alone = [model.predict_proba(anonymous.iloc[[i]])[0] for i in range(5)]
    assert_allclose(alone, model.predict_proba(X[NEW])[:5])


def test_a_new_wearer_is_calibrated_once():
    model = stress_pipeline(per_subject=True).fit(X[~NEW], Y[~NEW])
    together = model.predict_proba(X[NEW])
    with pytest.raises(ValueError, match="calibrate"):
        model.predict(X[NEW][:1])
    model["per_subject"].calibrate(model[:2].transform(X[NEW]))
    assert_allclose(model.predict_proba(X[NEW][:1]), together[:1])


@pytest.mark.parametrize("per_subject", [False, True])
def test_it_answers_per_recording_inside_a_window_classifier(per_subject):
    model = make_pipeline(Windower(60, 30), WindowClassifier(stress_pipeline(per_subject)))
    assert left_out_score(model, RECORDINGS, np.array(["calm", "stress"])[LABELS]) > 0.7
