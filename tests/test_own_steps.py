"""Users' own steps: declared ones are believed, and undeclared ones are tried, never trusted."""

import argparse
import os
import subprocess
import sys
import threading
import types
from dataclasses import dataclass
from functools import lru_cache, update_wrapper
from os import getenv

import antropy
import neurokit2 as nk
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, TransformerMixin, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, PowerTransformer

from benchmarks._estimators import ESTIMATORS, instance
from skaffect import signal_frame
from skaffect.base import FeatureStep, FrameStep, StepTags, check_step, get_step_tags
from skaffect.datasets import make_affect_study
from skaffect.features import Cached, FunctionFeatures, HRVFeatures, StatisticalFeatures
from skaffect.model_selection import evaluate
from skaffect.preprocessing import FunctionFilter, SubjectScaler
from skaffect.streaming import StreamPredictor
from skaffect.windowing import make_windows

RECORDINGS, LABELS = make_affect_study(
    3, duration=60, channels=["ecg", "eda"], artefacts=0, random_state=0, return_X_y=True
)
X, Y = make_windows(RECORDINGS, LABELS, 20)
SETTING = 1


def stats():
    return StatisticalFeatures(["mean", "std"], columns="eda")


def by_person(table):
    return table - table.groupby(level="subject").transform("mean")


class Plain(TransformerMixin, BaseEstimator):
    def __init__(self, change=by_person):
        self.change = change

    def fit(self, X, y=None):
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X):
        return self.change(X)


class Declared(Plain):
    step_tags = StepTags(reads_other_rows=True)


class Pooling(StatisticalFeatures):
    def transform(self, X):
        return by_person(super().transform(X))

    def fit_transform(self, X, y=None):
        return self.fit(X).transform(X)


class Learning(StatisticalFeatures):
    def _fit(self, frame, y):
        super()._fit(frame, y)
        self._largest = super()._transform(frame).max()

    def _transform(self, frame):
        return super()._transform(frame) / self._largest


class PoolingPipeline(Pipeline):
    def transform(self, X):
        return by_person(super().transform(X))


class Ranking(LogisticRegression):
    def predict_proba(self, X):
        share = pd.Series(self.decision_function(X)).rank(pct=True).to_numpy()
        return np.column_stack([1 - share, share])


READERS = {
    "undeclared": lambda: [stats(), Plain()],
    "declared": lambda: [stats(), Declared()],
    "a function": lambda: [
        stats(),
        FunctionTransformer(lambda x: x.clip(upper=x.median(), axis=1)),
    ],
    "far neighbours": lambda: [stats(), Plain(lambda x: x - x.shift(8).fillna(0))],
    "a subclass": lambda: [Pooling(columns="eda")],
    "a Pipeline's subclass": lambda: [PoolingPipeline([("stats", stats())])],
    "in a union": lambda: [make_union(stats(), make_pipeline(stats(), Plain()))],
    "of features that noise lacks": lambda: [HRVFeatures("rmssd"), Plain(), SimpleImputer()],
}


def scaling_check(model):
    audit = evaluate(model, X, Y, n_resamples=0, scoring="accuracy").audit
    return audit.set_index("check").loc["scaling on test rows"]


@pytest.mark.parametrize("steps", READERS.values(), ids=READERS)
def test_a_step_that_reads_other_rows_is_found_everywhere(steps):
    model = make_pipeline(*steps(), LogisticRegression())
    assert scaling_check(model)["status"] == "warning"
    with pytest.raises(ValueError, match="reads other rows"):
        StreamPredictor(model.fit(X, Y))
    with pytest.raises(ValueError, match=r"reads other rows|learns"):
        Cached(make_pipeline(*steps())).fit(X)


def test_a_last_step_or_a_member_that_reads_other_rows_is_found():
    vote = VotingClassifier([("own", make_pipeline(Plain(), LogisticRegression()))], voting="soft")
    for last in Ranking(), vote:
        model = make_pipeline(stats(), last)
        assert scaling_check(model)["status"] == "warning"
        with pytest.raises(ValueError, match="reads other rows"):
            StreamPredictor(model.fit(X, Y))


def test_a_hard_vote_hides_its_members():
    vote = VotingClassifier([("own", make_pipeline(Plain(), LogisticRegression()))])
    assert scaling_check(make_pipeline(stats(), vote))["status"] == "not checked"
    with pytest.raises(ValueError, match="step_tags"):
        StreamPredictor(make_pipeline(stats(), vote).fit(X, Y))


def test_stock_steps_need_not_take_made_up_windows():
    steps = MinMaxScaler((1, 2)), PowerTransformer("box-cox"), DummyClassifier(strategy="uniform")
    rows = X.assign(eda=FunctionFilter(lambda x, rate: x + 50).fit_transform(X)["eda"])
    stream = StreamPredictor(make_pipeline(stats(), *steps).fit(rows, Y))
    assert len(stream.push({"eda": rows["eda"].iloc[0]})) == 1


def test_tags_on_an_instance_count_and_those_of_a_users_base_class_may_not():
    class Changed(Boasting):
        def helper(self):
            pass

    step = Plain()
    step.step_tags = StepTags(learns=True)
    assert (get_step_tags(step), get_step_tags(Changed())) == (StepTags(learns=True), None)


def test_a_feature_that_remembers_an_earlier_row_is_not_cached():
    class SinceFirst(FeatureStep):
        units = {"rise": "@"}  # noqa: RUF012

        def _compute(self, samples, rate):
            return samples.mean() - vars(self).setdefault("first_", samples.mean())

    with pytest.raises(ValueError, match="reads other rows"):
        Cached(SinceFirst()).fit(X)
    with pytest.raises(AssertionError, match="reads other rows"):
        check_step(SinceFirst(), X)


def test_the_cache_notices_a_default_and_a_wrappers_setting():
    class Scaled:
        def __init__(self, function, gain):
            update_wrapper(self, function)
            self.gain = gain

        def __call__(self, x, rate):
            return self.gain * self.__wrapped__(x)

    assert [cached_value(Scaled(len, gain)) for gain in (1, 2)] == [80, 160]
    settings = {}
    for expected in 1, 2:
        assert cached_value(lambda x, rate: settings.setdefault("gain", 1)) == expected
        settings["gain"] = 2


def test_an_undeclared_step_that_treats_rows_alone_is_let_through():
    model = make_pipeline(stats(), Plain(np.sqrt), LogisticRegression())
    assert scaling_check(model)["status"] == "ok"
    live = StreamPredictor(model.fit(X, Y)).push({"eda": RECORDINGS["eda"].iloc[0]})
    assert_allclose(live["proba_1"], model.predict_proba(X[:3])[:, 1])


def test_what_trying_cannot_settle_is_not_checked():
    noisy = Plain(lambda x: x + np.random.default_rng().normal(size=x.shape))
    model = make_pipeline(stats(), noisy, LogisticRegression())
    assert scaling_check(model)["status"] == "not checked"
    with pytest.raises(ValueError, match="draws at random"):
        StreamPredictor(model.fit(X, Y))


def test_a_subclass_that_learns_is_neither_cached_nor_computed_once():
    assert get_step_tags(Learning()) is None
    with pytest.raises(ValueError, match="Learning learns"):
        Cached(Learning("mean")).fit(X)
    model = make_pipeline(Learning("mean", columns="eda"), LogisticRegression())
    (folds,) = evaluate(model, X, Y, audit=False, return_estimator=True).estimators.values()
    assert len({fold[0]._largest.item() for fold in folds}) == 2


@pytest.mark.parametrize("cls", ESTIMATORS)
def test_all_our_steps_are_declared(cls):
    step = instance(cls)
    if cls.__name__ != "TPESearchCV" and (
        hasattr(step, "transform") or is_classifier(step) or is_regressor(step)
    ):
        assert get_step_tags(step) is not None


@pytest.mark.parametrize(
    "cls", [c for c in ESTIMATORS if issubclass(c, FrameStep) and "vision" not in c.__module__]
)
def test_our_steps_pass_the_check(cls):
    takes_table = cls.__name__ in ("Deltas", "WindowPooling")
    step = instance(cls)
    rows = X[:6] if cls.__name__ in ("BeatDetector", "HRVFeatures") else X[["eda"]][:6]
    if cls.__name__ == "RespirationFeatures":
        rows = signal_frame({"resp": list(map(np.asarray, rows["eda"]))}, 4)
    check_step(step, stats().fit_transform(rows) if takes_table else rows)


class Careless(FrameStep):
    step_tags = StepTags()

    def _transform(self, frame):
        return pd.DataFrame({"x": [1 / np.ptp(cell).item() for cell in frame["eda"]]}, frame.index)


class Boasting(Plain):
    step_tags = StepTags()


class BoastingLearner(Learning):
    step_tags = StepTags()


@pytest.mark.parametrize(
    ("step", "rows", "message"),
    [
        (Plain(), "table", "no step_tags.*reads other rows"),
        (Boasting(), "table", "reads other rows, but"),
        (Boasting(np.asarray), "table", "DataFrame with the index"),
        (Boasting(lambda x: x.__imul__(2)), "table", "changes its input"),
        (BoastingLearner(), "signals", "learns, but"),
        (Careless(), "signals", "ZeroDivisionError.* is flat"),
    ],
)
def test_the_check_names_each_broken_rule(step, rows, message):
    with pytest.raises(AssertionError, match=message):
        check_step(step, stats().fit_transform(X) if rows == "table" else X)


@dataclass
class Settings:
    value: int = 1


class Config:
    value = 1


MODULE = types.ModuleType("config")
HOLDERS = {
    "namespace": types.SimpleNamespace(value=1),
    "arguments": argparse.Namespace(value=1),
    "dataclass": Settings(),
    "class": Config,
    "module": MODULE,
}


def cached_value(function):
    return (
        Cached(FunctionFeatures(function, "value", columns="eda")).fit_transform(X[:2]).iloc[0, 0]
    )


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("is_nested", [False, True])
def test_the_cache_notices_a_setting_wherever_it_is_kept(holder, is_nested):
    nest = {"all": [holder]}

    def helper():
        return nest["all"][0].value if is_nested else holder.value

    for holder.value in 2, 3:
        assert cached_value(lambda x, rate: helper()) == holder.value


def test_the_cache_notices_the_environment_and_wrapped_code(monkeypatch):
    wrapped = lru_cache(0)(lambda: SETTING)
    for value in 2, 3:
        monkeypatch.setenv("OWN_SETTING", str(value))
        monkeypatch.setitem(globals(), "SETTING", value)
        assert cached_value(lambda x, rate: float(os.environ["OWN_SETTING"])) == value
        assert cached_value(lambda x, rate: float(getenv("OWN_SETTING"))) == value
        assert cached_value(lambda x, rate: wrapped()) == value


def test_a_count_of_calls_is_no_setting_but_its_neighbour_is():
    state, lock = {"calls": 0, "gain": 1}, threading.Lock()

    def count(x, rate):
        with lock:
            state["calls"] += 1
        return state["gain"]

    assert cached_value(count) == 1
    calls = state["calls"]
    assert (cached_value(count), state["calls"]) == (1, calls)
    state["gain"] = 5
    assert cached_value(count) == 5


def test_the_cache_refuses_what_it_cannot_read_or_repeat():
    numbers = (k for k in range(99))
    with pytest.raises(ValueError, match="uses a generator"):
        cached_value(lambda x, rate: next(numbers))
    with pytest.raises(ValueError, match="draws at random"):
        cached_value(lambda x, rate: np.random.default_rng().random())


def test_other_libraries_functions_plug_in():
    def entropies(x, rate):
        return {"sample": antropy.sample_entropy(x), "permutation": antropy.perm_entropy(x)}

    clean = FunctionFilter(nk.ecg_clean, columns="ecg")
    features = FunctionFeatures(entropies, ["permutation"], columns="ecg")
    expected = [antropy.perm_entropy(nk.ecg_clean(np.array(x), 256)) for x in X["ecg"][:3]]
    for wrap in (lambda step: step), Cached:
        found = wrap(make_pipeline(clean, features)).fit_transform(X[:3])
        assert_allclose(found["ecg_permutation"], expected)
    model = make_pipeline(Cached(clean), features, LogisticRegression()).fit(X[:12], Y[:12])
    live = StreamPredictor(model).push({"ecg": RECORDINGS["ecg"].iloc[0]})
    assert_allclose(live["proba_1"], model.predict_proba(X[:3])[:, 1])


def test_functions_never_meet_a_bad_row():
    ramp, nan = np.arange(8.0), np.nan
    rows = [
        ramp,
        np.where(ramp == 3, nan, ramp),
        np.where(ramp > 2, nan, ramp),
        ramp * nan,
        [],
        None,
    ]
    frame = signal_frame({"x": rows}, 2)

    def last(x, rate):
        assert np.isfinite(x).all()
        x += 1  # it is the function's own copy
        return x.sum() / rate

    found = FunctionFeatures(last).fit_transform(frame)["x_last"]
    assert_allclose(found, [18, 18, nan, nan, nan, nan])
    summed = FunctionFilter(lambda x, rate: x.cumsum()).fit_transform(frame)["x"]
    assert_allclose(summed.iloc[1], [0, 1, 3, nan, 10, 15, 21, 28])
    assert np.isnan(summed.iloc[3]).all()
    assert summed.isna().tolist() == frame["x"].isna().tolist()


def test_a_row_that_a_function_cannot_do_is_nan_but_a_bug_is_raised():
    frame = signal_frame({"x": [[1, 2, 3], [1, 2]]}, 1)
    with pytest.warns(UserWarning, match="IndexError"):
        assert_allclose(
            FunctionFeatures(lambda x, rate: x[2]).fit_transform(frame), [[3], [np.nan]]
        )
    for step, error, message in [
        (FunctionFeatures(lambda x: 1), TypeError, "argument"),
        (FunctionFeatures(lambda x, rate: {"a": 1}, ["b"]), ValueError, r"\['b'\].*\['a'\]"),
        (FunctionFeatures(lambda x, rate: x), ValueError, "a number for each"),
        (FunctionFilter(lambda x, rate: x[::2]), ValueError, "Resampler"),
    ]:
        with pytest.raises(error, match=message):
            step.fit_transform(frame)


def test_a_feature_set_of_ones_own_is_computed_once_for_all_folds():
    sizes = []

    class Peak(FeatureStep):
        units = {"height": "@"}  # noqa: RUF012

        def _compute(self, samples, rate):
            sizes.append(len(samples))
            return samples.max()

    evaluate(make_pipeline(Peak(columns="eda"), LogisticRegression()), X, Y, audit=False)
    assert len(X) <= len(sizes) < 1.5 * len(X)
    check_step(Peak(), X)


def test_live_use_changes_neither_the_model_nor_any_class():
    model = make_pipeline(Cached(stats()), SubjectScaler(), LogisticRegression()).fit(X, Y)
    StreamPredictor(model, calibration=RECORDINGS[:2])
    assert (type(model[1]), model[0].max_bytes) == (SubjectScaler, 2**30)


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_a_renamed_private_function_breaks_only_what_needs_it():
    result = run("""
import sklearn.model_selection._validation as module
import sklearn.compose, sklearn.ensemble, sklearn.impute, sklearn.neural_network, sklearn.frozen
checks = sklearn.utils._param_validation
options = checks.StrOptions
del module._fit_and_score, checks.StrOptions
import skaffect.recipes
checks.StrOptions = options  # which scikit-learn itself needs
from sklearn.svm import SVC
from skaffect.model_selection import TPESearchCV
print("imported")
TPESearchCV(SVC(), n_trials=1, cv=2, error_score="raise").fit([[0], [1]] * 4, [0, 1] * 4)
""")
    assert result.stdout == "imported\n"
    assert "Upgrade skaffect" in result.stderr


def test_it_runs_where_nothing_is_writable():
    result = run("""
import tempfile
def refuse(*args, **kwargs):
    raise PermissionError
tempfile.TemporaryFile = tempfile.mkdtemp = refuse  # by which Numba tries each folder
from skaffect import signal_frame
from skaffect.features import Cached
from skaffect.preprocessing import GapFiller
print(Cached(GapFiller()).fit_transform(signal_frame({"x": [1, float("nan"), 3]}, 4)).iloc[0, 0][1])
""")
    assert result.stdout == "2.0\n", result.stderr
