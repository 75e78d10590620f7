"""Cached gives the step's own result, computes each row once, and leaves nothing behind."""

import os
import pickle
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import skaffect
from skaffect import from_array, signal_frame
from skaffect.base import StepTags
from skaffect.datasets import make_affect_study
from skaffect.features import (
    Cached,
    EntropyFeatures,
    HRVFeatures,
    PhysioFeatures,
    RecurrenceFeatures,
    StatisticalFeatures,
    TsfreshFeatures,
)
from skaffect.model_selection import LeaveOneSubjectOut
from skaffect.preprocessing import (
    BeatDetector,
    Butterworth,
    EDADecomposer,
    Resampler,
    SubjectScaler,
    Winsorizer,
)
from skaffect.windowing import Windower, WindowPooling

X, Y = make_affect_study(4, duration=30, channels=["ecg", "eda"], random_state=0, return_X_y=True)
OFFSET = 0


class Counting(StatisticalFeatures):
    """Writes a byte to the file `log` for each row that it computes, in whichever process."""

    step_tags = StepTags()

    def __init__(self, features=None, *, log=None, n_jobs=None):
        super().__init__(features, n_jobs=n_jobs)
        self.log = log

    def transform(self, X):
        with open(self.log, "ab") as file:
            file.write(b"." * len(X))
        time.sleep(0.005 * len(X))
        return super().transform(X)


class Peaks(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return np.array([[np.nanmax(cell) + OFFSET] for cell in X["eda"]])


class Centring(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self._mean = X.mean()
        return self

    def transform(self, X):
        return X - self._mean


@pytest.fixture
def counting(tmp_path):
    step = Counting(log=str(tmp_path / "log"))
    return step, lambda: os.path.getsize(step.log)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_search_computes_each_row_once_per_setting(counting, n_jobs):
    step, computed = counting
    model = make_pipeline(Cached(step), StandardScaler(), LogisticRegression())
    grid = {"cached__step__features": ["mean", "std"], "logisticregression__C": [0.1, 1, 10]}
    search = GridSearchCV(model, grid, cv=LeaveOneSubjectOut(), n_jobs=n_jobs).fit(X, Y)
    assert computed() == 2 * len(X)
    plain = make_pipeline(StatisticalFeatures("mean"), *model[1:]).set_params(
        logisticregression__C=1
    )
    expected = GridSearchCV(plain, {}, cv=LeaveOneSubjectOut()).fit(X, Y).best_score_
    assert search.cv_results_["mean_test_score"][1] == expected


@pytest.mark.parametrize(
    "step",
    [
        PhysioFeatures(remainder="passthrough"),
        HRVFeatures(remainder="passthrough"),
        BeatDetector("pan_tompkins"),
        EDADecomposer(),
        Resampler({"ecg": 100}),
        make_pipeline(Butterworth(1, columns="ecg"), BeatDetector(), EntropyFeatures()),
    ],
    ids=repr,
)
def test_the_result_is_the_steps_own_with_any_columns(step):
    frame = BeatDetector().fit_transform(X[:4]).assign(site=list("abab"), age=[20, 30, 40, 50])
    frame.iloc[1, 0] = frame.iloc[2, 2] = pd.NA
    for rows in frame, frame[::-1].assign(site="c", age=1), frame.iloc[[3, 3]]:
        pd.testing.assert_frame_equal(
            Cached(step).fit_transform(rows), clone(step).fit_transform(rows)
        )
    fitted = Cached(step).fit(frame)
    assert fitted.transform(frame[:0]).columns.tolist() == fitted.get_feature_names_out().tolist()


def test_unions_foreign_steps_and_arrays():
    parts = StatisticalFeatures("max"), HRVFeatures("rmssd")
    for step in make_union(*parts), make_column_transformer((parts[0], ["eda"])), Peaks():
        np.testing.assert_array_equal(Cached(step).fit_transform(X), clone(step).fit_transform(X))
    samples = np.random.default_rng(0).normal(size=(5, 2, 50)).astype(np.float32)
    for step in StatisticalFeatures(rate=10), Butterworth(1, rate=10):
        found, expected = Cached(step).fit_transform(samples), step.fit_transform(samples)
        np.testing.assert_array_equal(found, expected, strict=True)


@given(st.integers(0, 2), st.integers(0, 49), st.floats(1e-9, 1))
def test_any_changed_sample_is_noticed_in_place_too(row, place, change):
    samples = np.zeros((3, 1, 50))
    frame = from_array(samples, 10, ["x"], copy=False)
    cached = Cached(StatisticalFeatures("max")).fit(frame)
    assert cached.transform(frame)["x_max"].max() == 0
    samples[row, 0, place] = change
    assert cached.transform(frame)["x_max"].iloc[row] == change


def test_rates_units_flags_and_nested_parameters_are_noticed():
    ramp = np.arange(40.0)
    frames = [signal_frame({"eda": ramp}, hz, units=unit) for hz in (4, 8) for unit in ("uS", "nS")]
    assert (
        len({Cached(StatisticalFeatures("slope")).fit_transform(f).iloc[0, 0] for f in frames}) == 4
    )
    times = np.cumsum(np.tile([0.8, 0.9], 20))
    beats = [skaffect.Beats(times, np.arange(39) != k) for k in (3, 4)]
    found = Cached(HRVFeatures("mean_nn")).fit_transform(signal_frame({}, {}, beats={"rr": beats}))
    assert found["rr_mean_nn"].nunique() == 2
    cached = Cached(PhysioFeatures("scr_count"))
    assert cached.fit_transform(X).sum().item() > 0
    assert cached.set_params(step__eda__threshold=100).fit_transform(X).sum().item() == 0


def test_a_new_version_computes_again_and_more_threads_do_not(counting, monkeypatch, tmp_path):
    step, computed = counting
    Cached(step, tmp_path).fit_transform(X)
    Cached(clone(step).set_params(n_jobs=2), tmp_path).fit_transform(X.reset_index(drop=True))
    assert computed() == len(X)
    monkeypatch.setattr(skaffect, "__version__", "99")
    Cached(step, tmp_path).fit_transform(X)
    assert computed() == 2 * len(X)


def test_a_users_edited_code_is_noticed(monkeypatch):
    before = Cached(Peaks()).fit_transform(X)
    monkeypatch.setitem(globals(), "OFFSET", 1)
    assert Cached(Peaks()).fit_transform(X).equals(before + 1)
    first = lambda X: pd.DataFrame({"n": [len(x) for x in X["eda"]]}, X.index)  # noqa: E731
    second = lambda X: pd.DataFrame({"n": [-len(x) for x in X["eda"]]}, X.index)  # noqa: E731
    found = [Cached(FunctionTransformer(f)).fit_transform(X) for f in (first, second)]
    assert found[0].equals(-found[1])


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (SubjectScaler(), "reads other rows"),
        (Winsorizer(scope="subject"), "reads other rows"),
        (Winsorizer(scope="fit"), "learns"),
        (WindowPooling(), "reads other rows"),
        (Windower(10), "changes the rows"),
        (RecurrenceFeatures(delay="fit"), "learns"),
        (TsfreshFeatures(select=True), "learns"),
        (make_pipeline(StatisticalFeatures(), StandardScaler()), "StandardScaler learns"),
        (make_union(StatisticalFeatures(), SubjectScaler()), "reads other rows"),
        (make_pipeline(StatisticalFeatures(), PCA(1)), "PCA"),
        (make_pipeline(Peaks(), FunctionTransformer(lambda x: x - x.mean())), "reads other rows"),
        (
            make_pipeline(StatisticalFeatures(), FunctionTransformer(lambda x: x.diff(-1))),
            "other rows",
        ),
        (make_pipeline(Peaks(), Centring()), "learns _mean"),
        (FunctionTransformer(lambda X: np.random.default_rng().random((len(X), 1))), "at random"),
    ],
)
def test_steps_that_are_not_row_by_row_are_refused(step, reason):
    with pytest.raises(ValueError, match=f"Cached expected a step .* {reason}"):
        Cached(step).fit(X, Y)


def test_filling_gaps_from_other_rows_is_refused():
    with pytest.raises(ValueError, match="reads other rows"):
        Cached(FunctionTransformer(lambda d: d.ffill())).fit(pd.DataFrame({"v": [1, 2, 3, np.nan]}))


def test_later_rows_need_not_be_integers_like_the_first():
    step = FunctionTransformer(lambda d: d.map(lambda v: max(0, v)))
    found = Cached(step).fit_transform(pd.DataFrame({"v": [-1, -2, -3, 0.8]}))
    assert found["v"].tolist() == [0, 0, 0, 0.8]


def test_changes_deep_in_cells_classes_lists_and_partials_are_noticed():
    gains = [1.0]

    class Summed(Peaks):
        scale = 1

        def transform(self, X):
            return np.array([[cell.sum() * gains[0] * self.scale] for cell in X["x"]])

    def summed(step, place=0):
        return (
            Cached(step).fit_transform(pd.DataFrame({"x": [np.eye(1, 2000, place)[0]]})).iloc[0, 0]
        )

    assert (summed(Summed(), 2000), summed(Summed(), 1000)) == (0, 1)
    gains[0] = 2.0
    assert summed(Summed(), 1000) == 2
    Summed.scale = 3
    assert summed(Summed(), 1000) == 6
    twins = lambda X, k: np.full((len(X), 1), k), lambda X, k: np.full((len(X), 1), -k)
    assert [summed(FunctionTransformer(partial(f, k=2))) for f in twins] == [2, -2]


def test_a_steps_own_log_is_no_setting():
    log = []

    class Tallied(StatisticalFeatures):
        n_rows, step_tags = 0, StepTags()

        def transform(self, X):
            Tallied.n_rows += len(X)
            log.append(len(X))
            return super().transform(X)

    for _ in range(3):
        Cached(Tallied()).fit_transform(X)
    assert Tallied.n_rows == sum(log) == len(X)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "skaffect-rows-1.sqlite").write_text(
        "no database, but long enough for a header" * 9
    )
    with pytest.raises(OSError, match=r"rows-1\.sqlite.*Delete it"):
        Cached(StatisticalFeatures(), tmp_path).fit_transform(X)


def test_the_size_is_bounded_and_recent_rows_stay(counting, tmp_path):
    def size():
        return sum(file.stat().st_size for file in (tmp_path / "cache").glob("*.sqlite"))

    frame = from_array(np.random.default_rng(0).normal(size=(6000, 1, 8)), 4, ["x"])
    found = Cached(StatisticalFeatures(), tmp_path / "cache", max_bytes=200_000).fit_transform(
        frame
    )
    assert found.equals(StatisticalFeatures().fit_transform(frame))
    assert 100_000 < size() < 250_000
    step, computed = counting
    for _ in range(2):
        Cached(step, tmp_path / "cache", max_bytes=200_000).fit_transform(X)
    assert computed() == len(X)
    assert Cached(Butterworth(1), tmp_path / "cache", max_bytes=1).fit_transform(X).shape == X.shape
    assert size() < 250_000


SCRIPT = """
import os, pickle, sys, tempfile
from skaffect import signal_frame
from skaffect.features import Cached, StatisticalFeatures
cached = Cached(StatisticalFeatures("max"))
cached.fit_transform(signal_frame({"x": [1.0, 2.0]}, 4))
assert os.listdir(tempfile.gettempdir())
sys.stdout.buffer.write(pickle.dumps(cached))
sys.stdout.flush()
"""


@pytest.mark.parametrize("ending", ["", "os._exit(0)"])
def test_nothing_outlasts_the_process_and_its_pickle_still_works(tmp_path, ending):
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    run = subprocess.run([sys.executable, "-c", SCRIPT + ending], env=env, capture_output=True)
    assert run.returncode == 0
    assert ending or not run.stderr
    assert pickle.loads(run.stdout).transform(signal_frame({"x": [1.0, 3.0]}, 4)).iloc[0, 0] == 3
    assert list(tmp_path.iterdir()) == []
