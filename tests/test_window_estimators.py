import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, LeaveOneGroupOut
from sklearn.multiclass import OutputCodeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skaffect import signal_frame, subjects
from skaffect.features import StatisticalFeatures
from skaffect.windowing import (
    WindowClassifier,
    Windower,
    WindowPooling,
    WindowRegressor,
    cut,
    predict_windows,
)

# Each number is one window. The index repeats, so only positions tell the rows apart.
LEVELS = [[0, 1, 0], [9, 8], [5, 4, 5, 4], [1], [8, 9, 0, 9, 9], [4, 5]]
X = signal_frame(
    {"x": [np.repeat(row, 4) for row in LEVELS]}, 4, subject=list("aaabbb"), recording="same"
)
Y = np.array(["low", "high", "mid"] * 2)


def pipeline(*steps):
    return make_pipeline(Windower(1), StatisticalFeatures("mean"), *steps)


def test_probabilities_are_averaged_by_row():
    model = pipeline(WindowClassifier(LogisticRegression())).fit(X, Y)
    inner = LogisticRegression().fit(
        np.concatenate(LEVELS)[:, None], np.repeat(Y, list(map(len, LEVELS)))
    )
    expected = [inner.predict_proba(np.c_[row]).mean(axis=0) for row in LEVELS]
    assert_allclose(model.predict_proba(X), expected)
    assert model.predict(X[::-1]).tolist() == Y[::-1].tolist()
    course = predict_windows(model, X[4:5])
    assert course.tolist() == ["high", "high", "low", "high", "high"]
    assert course.index.get_level_values("start").tolist() == [0, 1, 2, 3, 4]
    assert predict_windows(model, X, "predict_proba").columns.tolist() == ["high", "low", "mid"]


@pytest.mark.parametrize(
    "inner",
    [
        SVC(),
        SVC(decision_function_shape="ovo"),
        OutputCodeClassifier(SVC(), code_size=9, random_state=0),
    ],
)
@pytest.mark.parametrize("y", [Y, Y == "high"])
def test_estimators_without_probabilities(inner, y):
    model = pipeline(WindowClassifier(inner)).fit(X, y)
    assert not hasattr(model, "predict_proba")
    assert model.predict(X).tolist() == y.tolist()


def test_a_short_recording_gets_an_answer():
    model = make_pipeline(Windower(3), StatisticalFeatures("mean"), WindowClassifier(SVC()))
    assert model.fit(X, Y).predict(X[3:4]).tolist() == ["low"]


def test_regressor_with_several_targets():
    y = np.c_[[np.mean(row) for row in LEVELS], np.ones(6)]
    model = pipeline(WindowRegressor(LinearRegression())).fit(X, y)
    per_window = predict_windows(model, X)
    assert_allclose(model.predict(X), per_window.groupby("row").mean())
    assert per_window.shape == (17, 2)


def test_weights_reach_the_last_step_of_an_inner_pipeline():
    weights, y = (1, 0, 0, 2, 0, 0), np.arange(6)
    model = pipeline(WindowRegressor(make_pipeline(StandardScaler(), DummyRegressor())))
    assert_allclose(model.fit(X, y, windowregressor__sample_weight=weights).predict(X), 6 / 5)
    with pytest.raises(ValueError, match="one weight per label"):
        model.fit(X, y, windowregressor__sample_weight=np.ones(17))
    with sklearn.config_context(enable_metadata_routing=True):
        model = pipeline(WindowRegressor(DummyRegressor()).set_fit_request(sample_weight=True))
        assert_allclose(model.fit(X, y, sample_weight=weights).predict(X), 6 / 5)


def test_groups_reach_an_inner_search():
    search = GridSearchCV(SVC(), {"C": [1, 2]}, cv=LeaveOneGroupOut())
    model = pipeline(WindowClassifier(search)).fit(X, Y, windowclassifier__groups=subjects(X))
    assert model[-1].estimator_.n_splits_ == 2


@pytest.mark.parametrize("last", [WindowClassifier(DummyClassifier()), WindowPooling()])
def test_rows_must_cover_the_labels(last):
    with pytest.raises(ValueError, match="set_output"):
        pipeline(StandardScaler(), last).fit(X, Y)
    with pytest.raises(ValueError, match="rows 0 to 5"):
        last.fit(pipeline().fit_transform(X)[3:], Y)
    pipeline(StandardScaler().set_output(transform="pandas"), last).fit(X, Y)


def test_pooling_returns_the_rows():
    result = pipeline(WindowPooling(["mean", "std", "last"])).fit_transform(X, Y)
    assert result.index.equals(X.index)
    assert result.columns.tolist() == ["x_mean_mean", "x_mean_std", "x_mean_last"]
    assert_allclose(result, [[np.mean(row), np.std(row), row[-1]] for row in LEVELS])
    alone = pd.DataFrame({"a": [1.0, np.nan]}, index=["same", "same"])
    assert WindowPooling().fit_transform(alone).equals(alone)
    with pytest.raises(ValueError, match="feature step"):
        WindowPooling().fit(X)


def test_pooled_segments_keep_their_start():
    segments, _ = cut(X[2:3], pd.DataFrame({"start": [0, 2], "end": [2, 4], "label": [0, 1]}))
    assert pipeline(WindowPooling()).fit_transform(segments).index.equals(segments.index)


def test_an_inner_threshold_is_respected():
    inner = FixedThresholdClassifier(DummyClassifier(), threshold=0.01)
    assert pipeline(WindowClassifier(inner)).fit(X, Y == "low").predict(X).all()
