import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.preprocessing import minmax_scale, robust_scale, scale

from skaffect import signal_frame
from skaffect.preprocessing import LogCompressor, SubjectScaler, Winsorizer
from skaffect.windowing import make_windows

RNG = np.random.default_rng(0)
INDEX = pd.MultiIndex.from_arrays(
    [list("ab") * 6, ["rest"] * 6 + ["task"] * 6], names=["subject", "recording"]
)
FEATURES = pd.DataFrame(RNG.normal(10, 2, (12, 2)), INDEX, ["hr", "scl"])
SAMPLES = RNG.normal(10, 2, (4, 100)) * [[1], [2], [3], [4]]
SIGNALS = signal_frame({"eda": SAMPLES}, 4, subject=list("abab"), recording=[0, 0, 1, 1])
REFERENCES = {
    "zscore": scale,
    "minmax": minmax_scale,
    "robust": robust_scale,
    "subtract": lambda x: x - x.mean(axis=0),
    "ratio": lambda x: x / x.mean(axis=0),
}


@pytest.mark.parametrize("method", REFERENCES)
def test_each_subject_is_scaled_by_their_own_rows(method):
    features = SubjectScaler(method).fit_transform(FEATURES)
    assert_allclose(features[1::2], REFERENCES[method](FEATURES[1::2].to_numpy()), atol=1e-12)
    signals = SubjectScaler(method).fit_transform(SIGNALS)["eda"]
    expected = REFERENCES[method](SAMPLES[1::2].ravel())
    assert_allclose(np.concatenate(signals.tolist()[1::2]), expected, atol=1e-12)


def test_baseline_is_the_only_reference():
    result = SubjectScaler(baseline="rest").fit_transform(FEATURES)
    rest = FEATURES[0:6:2]
    assert_allclose(result[::2], (FEATURES[::2] - rest.mean()) / rest.std(ddof=0))
    with pytest.raises(ValueError, match="from the recording 'calm' for the subject 'a', got 0"):
        SubjectScaler(baseline="calm").fit(FEATURES)


def test_an_unseen_subject_needs_rows_or_calibration():
    expected = scale(FEATURES[1::2])
    scaler = SubjectScaler().fit(FEATURES[::2])
    assert_allclose(scaler.transform(FEATURES[1::2]), expected)
    with pytest.raises(ValueError, match="calibrate"):
        scaler.transform(FEATURES[1:2])
    assert_allclose(scaler.calibrate(FEATURES[1::2]).transform(FEATURES[1:2]), expected[:1])
    assert_allclose(scaler.transform(FEATURES[:1]), scale(FEATURES[::2])[:1])


def test_one_signal_window_is_too_few_but_one_recording_is_not():
    assert_allclose(SubjectScaler().fit_transform(SIGNALS[:1])["eda"].iloc[0], scale(SAMPLES[0]))
    windows, _ = make_windows(SIGNALS, None, 5)
    with pytest.raises(ValueError, match="at least 2"):
        SubjectScaler().fit(windows[:5]).transform(windows[5:6])
    with pytest.raises(ValueError, match="at least 2"):
        SubjectScaler().fit(SIGNALS[::2]).transform(SIGNALS[1:2])
    longer = signal_frame({"eda": SAMPLES.ravel()}, 4, subject="c")
    result = SubjectScaler().fit(SIGNALS).transform(longer)
    assert_allclose(result["eda"].iloc[0], scale(SAMPLES.ravel()))


def test_gaps_are_skipped_and_a_lone_value_is_not_made_zero():
    X = FEATURES.copy()
    X.iloc[2::2, 0] = np.nan
    X.iloc[1, 1] = np.inf
    result = SubjectScaler().fit_transform(X)
    assert result["hr"][::2].isna().all()
    assert_allclose(result["scl"][1::2], [np.nan, *scale(FEATURES["scl"][3::2])])


def test_traits_and_text_pass_through():
    X = SIGNALS.assign(age=[20, 30, 20, 30], site=list("xyxy"), mood=[1, 2, 3, 6])
    result = SubjectScaler().fit_transform(X)
    assert result[["age", "site"]].equals(X[["age", "site"]])
    assert result["mood"].tolist() == [-1, -1, 1, 1]
    assert result["eda"].iloc[0].unit == "a.u."


@pytest.mark.parametrize("step", [SubjectScaler(), Winsorizer(scope="subject")])
def test_subjects_are_needed(step):
    with pytest.raises(ValueError, match="subject="):
        step.fit(signal_frame({"eda": SAMPLES}, 4))
    with pytest.raises(ValueError, match="set_output"):
        step.fit(FEATURES.to_numpy())


@pytest.mark.parametrize(
    ("scope", "reference"), [("row", SAMPLES[3]), ("subject", SAMPLES[1::2]), ("fit", SAMPLES[:2])]
)
def test_winsorizer_limits(scope, reference):
    result = Winsorizer(0.1, 0.8, scope=scope).fit(SIGNALS[:2]).transform(SIGNALS)
    assert_allclose(result["eda"].iloc[3], np.clip(SAMPLES[3], *np.quantile(reference, [0.1, 0.8])))


def test_winsorizer_on_features_keeps_gaps():
    X = FEATURES.copy()
    X.iloc[0, 0] = np.nan
    expected = X.clip(X.quantile(0.2), X.quantile(0.8), axis=1)
    pd.testing.assert_frame_equal(Winsorizer(0.2, 0.8, scope="fit").fit_transform(X), expected)
    with pytest.raises(ValueError, match="lower below upper"):
        Winsorizer(0.03, 0.03).fit(SIGNALS)


def test_log_compressor_turns_factors_into_differences_in_any_unit():
    X = pd.DataFrame({"power": [0, 1, 1, 1, 100, 1000, -1000, np.nan, 1], "absent": np.nan})
    result = LogCompressor().fit_transform(X)
    pd.testing.assert_frame_equal(LogCompressor().fit_transform(X * 1e-6), result)
    assert result.isna().equals(X.isna())
    power = result["power"]
    assert_allclose(
        [power[0], power[5] - power[4], power[5] + power[6]], [0, np.log(10), 0], atol=1e-4
    )


@given(
    st.lists(st.floats(-1e300, 1e300) | st.integers(0, 3), min_size=1, max_size=300),
    st.floats(0, 0.49),
    st.floats(0.5, 1),
)
def test_limits_are_numpys_quantiles_on_ties_and_any_scale(values, lower, upper):
    result = Winsorizer(lower, upper, rate=4).fit_transform([values])[0]
    expected = np.clip(values, *np.quantile(np.array(values, float), [lower, upper]))
    assert_allclose(result, expected, atol=1e-12 * np.abs(values).max())
