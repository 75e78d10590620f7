"""Bad rows give NaN, wrong calls a clear error, and neither disturbs another row."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags

from benchmarks._estimators import ESTIMATORS, instance
from skaffect import signal_frame
from skaffect._steps.augmenter import Augmenter
from skaffect._steps.base import FrameStep
from skaffect._steps.features import FeatureStep
from skaffect.datasets import make_affect_study
from skaffect.features import (
    BandPower,
    Cached,
    Deltas,
    EDAFeatures,
    HRVFeatures,
    PhysioFeatures,
    RespirationFeatures,
    SignalQuality,
    StatisticalFeatures,
)
from skaffect.preprocessing import (
    BeatDetector,
    EDADecomposer,
    OutlierInterpolator,
    SubjectScaler,
    Winsorizer,
)
from skaffect.recipes import stress_pipeline
from skaffect.vision import ActionUnitSelector
from skaffect.vision._base import ImageStep
from skaffect.windowing import Trimmer, WindowClassifier, Windower, WindowPooling, WindowRegressor

GOOD = make_affect_study(1, duration=60, artefacts=0, random_state=0).data[:2]
RATES = {name: dtype.rate for name, dtype in GOOD.dtypes.items()}


def blank(x, first, last, value=np.nan):
    return np.where(
        (first <= np.arange(len(x)) / len(x)) & (np.arange(len(x)) / len(x) < last), value, x
    )


SPOIL = {
    "missing": lambda x: None,
    "empty": lambda x: x[:0],
    "all_nan": lambda x: x * np.nan,
    "one_sample": lambda x: x[:1],
    "long_gap": lambda x: blank(x, 0.02, 0.96),
    "flat": lambda x: np.full(len(x), 3.3),
    "zero": np.zeros_like,
    "three_samples": lambda x: x[:3],
    "one_beat": lambda x: x[: len(x) // 60],
    "too_short": lambda x: x[: len(x) // 20],
    "short_gap": lambda x: blank(x, 0.5, 0.52),
    "infinite": lambda x: blank(x, 0.5, 0.51, np.inf),
    "clipped": lambda x: np.clip(x, *np.quantile(x, [0.02, 0.98])),
    "inverted": lambda x: -x,
    "huge": lambda x: x * 1e9,
    "tiny": lambda x: x * 1e-9,
}
NO_FEATURES = ["missing", "empty", "all_nan", "one_sample", "long_gap"]


def frame(rows, rates=RATES, units=None):
    signals = {
        name: [change(np.asarray(GOOD[name].iloc[i])) for i, change in rows.values()]
        for name in GOOD
    }
    return signal_frame(signals, rates, subject=list(rows), units=units)


ROWS = {"first": (0, np.copy), **{name: (0, f) for name, f in SPOIL.items()}, "last": (1, np.copy)}
BAD = frame(ROWS)

NOT_ON_SIGNALS = WindowPooling, Deltas, ImageStep, ActionUnitSelector
STEPS = [
    *(
        instance(c)
        for c in ESTIMATORS
        if issubclass(c, FrameStep | Cached) and not issubclass(c, NOT_ON_SIGNALS)
    ),
    *(EDADecomposer(method) for method in ("median", "wavelet", "convex")),
    *(SubjectScaler(method) for method in ("minmax", "robust", "ratio")),
    BeatDetector("pan_tompkins"),
    HRVFeatures(spectrum="lomb"),
    Winsorizer(scope="subject"),
    Winsorizer(scope="fit"),
]
FEATURE_STEPS = [step for step in STEPS if isinstance(step, FeatureStep)]


def is_random(step):
    return get_tags(step).non_deterministic


def of_subject(result, name):
    rows = result.xs(name, level="subject")
    return rows.reset_index(drop=True)


@pytest.mark.parametrize("step", STEPS, ids=repr)
def test_each_row_gives_what_it_gives_alone(step):
    before = pickle.dumps(BAD)
    fitted = clone(step).fit(BAD)
    if isinstance(step, SubjectScaler):
        fitted.set_params(trust_names=True)  # each row is its own subject's
    result = fitted.transform(BAD)
    assert pickle.dumps(BAD) == before
    assert result.columns.tolist() == fitted.get_feature_names_out().tolist()
    assert isinstance(step, Windower | Trimmer) or result.index.equals(BAD.index)
    for name, row in ROWS.items():
        alone = fitted.transform(frame({name: row}))
        assert is_random(step) or of_subject(result, name).equals(of_subject(alone, name)), name
    for name, dtype in result.dtypes.items():
        if not result[name].equals(BAD.get(name)) and not isinstance(step, Windower | Trimmer):
            values = np.hstack(result[name].dropna().tolist() or [0])
            assert not np.isinf(values).any(), (name, dtype)
    assert fitted.transform(BAD[:0]).columns.equals(result.columns)


@pytest.mark.parametrize("step", [s for s in STEPS if "n_jobs" in s.get_params()], ids=repr)
def test_threads_change_nothing(step):
    assert (
        clone(step).set_params(n_jobs=2).fit_transform(BAD).equals(clone(step).fit_transform(BAD))
    )


@pytest.mark.parametrize("step", FEATURE_STEPS, ids=repr)
def test_rows_without_enough_samples_have_no_features(step):
    result = clone(step).fit_transform(BAD).droplevel("recording")
    assert (result.dtypes == np.float64).all()
    if isinstance(step, SignalQuality):
        assert result.loc[["missing", "empty", "all_nan", "long_gap"], "ecg_quality"].max() < 0.1
    else:
        assert result.loc[NO_FEATURES].isna().all(axis=None)
        # An event need not bring a response, which then has no times.
        assert result.loc["first"].notna().mean() > (0.6 if hasattr(step, "before") else 0.9)


def test_nothing_is_made_up_for_flat_or_short_rows():
    for step in (HRVFeatures(), RespirationFeatures(), instance(BandPower)):
        result = step.fit_transform(BAD).droplevel("recording")
        assert result.loc[["flat", "zero", "three_samples"]].isna().all(axis=None)
    hrv = HRVFeatures().fit_transform(BAD).droplevel("recording")
    assert hrv.loc["one_beat"].isna().all()
    assert hrv.loc["too_short", ["ecg_rmssd", "ppg_sdnn", "ecg_hf_power"]].isna().all()


@pytest.mark.parametrize("name", ["short_gap", "infinite", "clipped", "inverted", "huge", "tiny"])
def test_heart_rate_survives_what_leaves_the_beats_visible(name):
    result = HRVFeatures("mean_hr").fit_transform(BAD).droplevel("recording")
    np.testing.assert_allclose(result.loc[name], result.loc["first"], rtol=0.01)


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
@pytest.mark.parametrize("step", [s for s in STEPS if not is_random(s)], ids=repr)
def test_integer_and_float32_samples(step, dtype):
    def result(dtype):
        X = frame({"a": (0, lambda x: np.round(x * 100).astype(dtype))}, units={"eda": "µS"})
        return clone(step).fit_transform(X)

    expected, found = result(np.float64), result(dtype)
    for name in expected:
        wanted = np.hstack(expected[name].tolist())
        tolerance = 1e-3 * np.max(np.abs(np.nan_to_num(wanted)))
        np.testing.assert_allclose(np.hstack(found[name].tolist()), wanted, atol=tolerance)


@pytest.mark.parametrize("step", STEPS, ids=repr)
def test_wrong_calls(step):
    fitted = clone(step).fit(GOOD)
    with pytest.raises(ValueError, match=r"was fitted with .* Hz.*Resampler"):
        fitted.transform(frame({"a": (0, np.copy)}, {name: 2 * hz for name, hz in RATES.items()}))
    with pytest.raises(ValueError, match=r"lacks \['eda'\]"):
        fitted.transform(GOOD.drop(columns="eda"))
    if not isinstance(step, OutlierInterpolator | Augmenter):  # which need no rate
        with pytest.raises(ValueError, match="signal_frame or from_array"):
            clone(step).fit(np.ones((2, 100)))
    with pytest.raises(ValueError, match="at least one row"):
        clone(step).fit(GOOD[:0])
    with pytest.raises(ValueError, match=r"expected .* but X has 'site'"):
        clone(step).fit(pd.DataFrame({"site": ["x", "y"]}, GOOD.index))
    if is_random(step):
        fitted.set_params(random_state=0)
    assert fitted.transform(GOOD.iloc[:, ::-1]).equals(fitted.transform(GOOD))


@pytest.mark.parametrize(
    "step", [BeatDetector(), HRVFeatures(), EDADecomposer(), EDAFeatures(), RespirationFeatures()]
)
def test_wrong_kind_or_rate(step):
    with pytest.raises(ValueError, match=r"but X has 'temp' .* kinds="):
        step.fit(GOOD[["temp"]])
    with pytest.raises(ValueError, match=r"Hz or more, but .* is at 0\.5 Hz"):
        step.fit(frame({"a": (0, np.copy)}, 0.5))
    with pytest.raises(ValueError, match="leave rate= out"):
        clone(step).set_params(rate=999).fit(GOOD)


def test_every_row_gets_an_answer_with_string_labels():
    y = np.resize(["calm", "stress"], len(BAD))
    forest = RandomForestClassifier(5, random_state=0)
    for model in (
        make_pipeline(Windower(20), PhysioFeatures(), WindowClassifier(forest)),
        make_pipeline(Windower(20), PhysioFeatures(), WindowPooling(), forest),
        stress_pipeline(),
    ):
        answers = model.fit(BAD, y).predict(BAD)
        assert len(answers) == len(BAD)
        assert set(answers) <= {"calm", "stress"}
    regressor = WindowRegressor(RandomForestRegressor(5, random_state=0))
    model = make_pipeline(Windower(20), StatisticalFeatures(), regressor).fit(
        BAD, np.arange(len(BAD))
    )
    assert np.isfinite(model.predict(BAD)).sum() == len(BAD)


def test_many_rows_on_threads_keep_their_order():
    X = signal_frame({"x": np.arange(2000.0).reshape(500, 4)}, 4)
    result = StatisticalFeatures("min", n_jobs=2).fit_transform(X)
    assert result["x_min"].tolist() == list(range(0, 2000, 4))
