import neurokit2 as nk
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skaffect import signal_frame
from skaffect._physiology.eda_convex import _model, deconvolve
from skaffect.features import EDAFeatures
from skaffect.io import read_e4
from skaffect.preprocessing import Butterworth, EDADecomposer, Resampler
from skaffect.windowing import make_windows

METHODS = ["highpass", "median", "wavelet", "convex"]
E4_STEP = 0.00128
RISE_S = np.log(2 / 0.7) / (1 / 0.7 - 1 / 2)


def response(t):
    def shape(t):
        return np.exp(-t / 2) - np.exp(-t / 0.7)

    return shape(np.maximum(t, 0)) / shape(RISE_S)


def planted(rate, responses, seconds=60, drift=0.0):
    t = np.arange(int(seconds * rate)) / rate
    tonic = 3 + drift * t
    return tonic, tonic + sum(size * response(t - onset) for onset, size in responses.items())


def features(x, rate=4, **settings):
    return EDAFeatures(**settings).fit_transform(signal_frame({"eda": x}, rate)).iloc[0]


def parts(x, rate, method):
    result = EDADecomposer(method).fit_transform(signal_frame({"eda": x}, rate))
    return np.asarray(result["eda_tonic"].iloc[0]), np.asarray(result["eda_phasic"].iloc[0])


@pytest.mark.parametrize("rate", [4, 4.00408, 256])
@pytest.mark.parametrize(
    ("method", "error"), [("highpass", 0.06), ("median", 0.04), ("wavelet", 0.06), ("convex", 0.01)]
)
def test_parts_sum_to_the_signal_and_follow_the_true_level(method, error, rate):
    true_tonic, x = planted(rate, {20: 0.5, 55: 0.3, 90: 0.4}, 120, drift=0.004)
    tonic, phasic = parts(x, rate, method)
    assert_allclose(tonic + phasic, x)
    assert np.abs(tonic - true_tonic).mean() < error
    assert abs(phasic.argmax() / rate - 20 - RISE_S) < 0.3


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_has_no_phasic_part_and_a_gap_stays(method):
    x = np.full(240, 2.1)
    x[100:104] = np.nan
    tonic, phasic = parts(x, 4, method)
    assert_allclose(tonic, x)
    assert_allclose(phasic, 0 * x, atol=1e-12)


def test_convex_solver_reaches_the_optimum_of_a_general_one():
    cvxopt = pytest.importorskip("cvxopt")
    y = planted(4, {10: 0.5, 13: 0.3, 40: 0.4})[1] + np.random.default_rng(0).normal(0, 0.01, 240)
    y = (y - y.mean()) / y.std()
    columns, weights, drive, at_knot = _model(240, 4.0)
    design, A = np.zeros((2, 240, columns.max() + 1))
    np.put_along_axis(design, columns, weights, axis=1)
    np.put_along_axis(A, columns[:, :3], drive, axis=1)
    ridge = np.full(design.shape[1], 1e-8)
    ridge[at_knot], ridge[:2] = 1e-2 * 4 / 25, 16e-2 * 4 / 25
    problem = design.T @ design + np.diag(ridge), 8e-4 * A.sum(0) - design.T @ y, -A, np.zeros(240)
    options = {"show_progress": False, "reltol": 1e-11, "abstol": 1e-11}
    solution = np.ravel(cvxopt.solvers.qp(*map(cvxopt.matrix, problem), options=options)["x"])
    tonic, phasic, found_drive = deconvolve(y, 4.0)
    assert_allclose(tonic + phasic, design @ solution, atol=1e-3)
    assert_allclose(found_drive, A @ solution, atol=0.02)


def test_convex_agrees_with_neurokit_on_a_real_recording(real_data):
    folder = real_data("stress-predict") / "Raw_data" / "S05"
    x = np.asarray(read_e4(folder)["eda"].iloc[0])[2400:3600]
    reference = nk.eda_phasic((x - x.mean()) / x.std(), 4, method="cvxeda")["EDA_Tonic"]
    tonic = (parts(x, 4, "convex")[0] - x.mean()) / x.std()
    assert np.corrcoef(tonic, reference)[0, 1] > 0.98


@given(
    st.sampled_from([4, 8, 15.5, 256]),
    st.lists(st.floats(0.03, 3), min_size=1, max_size=3),
    st.floats(0, 1),
)
def test_planted_responses_are_measured(rate, sizes, delay):
    result = features(planted(rate, {5 + delay + 17 * i: s for i, s in enumerate(sizes)})[1], rate)
    assert result["eda_scr_count"] == len(sizes)
    assert result["eda_scr_amplitude"] == pytest.approx(np.mean(sizes), rel=0.06)
    assert result["eda_scr_rise_time"] == pytest.approx(RISE_S, abs=0.3)
    t = np.arange(RISE_S, 9, 0.001)
    recovery = t[np.argmax(response(t) < 0.5)] - RISE_S
    assert result["eda_scr_recovery_time"] == pytest.approx(recovery, abs=0.2)


def test_the_threshold_is_absolute():
    x = planted(4, {10: 0.007, 25: 0.014, 40: 2.0})[1]
    assert [features(x, threshold=t)["eda_scr_count"] for t in (0.005, 0.01, 0.05)] == [3, 2, 1]


@pytest.mark.parametrize("drift", [-0.004, 0, 0.0005, 0.002])
def test_drift_and_quantisation_noise_are_no_responses(drift):
    noise = np.random.default_rng(0).normal(0, E4_STEP, 240)
    for responses in ({}, {20: 0.1, 40: 0.1}):
        x = np.round((planted(4, responses, drift=drift)[1] + noise) / E4_STEP) * E4_STEP
        assert features(x)["eda_scr_count"] == len(responses)


def test_a_constant_minute():
    result = features(np.full(240, 0.3))
    assert result[["eda_scr_count", "eda_scr_amplitude_sum", "eda_phasic_std"]].tolist() == [
        0,
        0,
        0,
    ]
    assert result["eda_tonic_mean"] == pytest.approx(0.3)
    assert result[["eda_scr_amplitude", "eda_scr_rise_time"]].isna().all()
    assert features(np.zeros(240)).isna().all()


@pytest.mark.parametrize("before", [None, Butterworth(lowpass=1), Resampler(16), EDADecomposer()])
@pytest.mark.parametrize("level", [0.05, 0.9, 20])
def test_the_start_up_ramp_is_no_response(level, before):
    x = np.minimum(np.arange(240) * 0.5, level)
    x[2] *= 1.2
    X = signal_frame({"eda": x}, 4)
    result = EDAFeatures().fit_transform(before.fit_transform(X) if before else X).iloc[0]
    assert result["eda_scr_count"] == 0
    assert result["eda_tonic_mean"] == pytest.approx(level, rel=0.01)


def test_real_start_up_ramps_are_left_out(real_data):
    folders = sorted((real_data("stress-predict") / "Raw_data").glob("S*"))[:12]
    for folder in folders:
        X, _ = make_windows(read_e4(folder, channels="eda"), None, 15)
        result = EDAFeatures().fit_transform(X[:1]).iloc[0]
        assert result["eda_min"] >= np.asarray(X["eda"].iloc[0])[8:].min()
        assert result["eda_scr_amplitude_sum"] < 0.2 * result["eda_mean"]


def test_one_missing_sample_loses_no_response():
    x = planted(4, {20: 0.5, 40: 0.5})[1]
    x[82] = np.nan
    assert features(x)["eda_scr_count"] == 2


@pytest.mark.parametrize(
    ("unit", "convert"),
    [("S", lambda x: x / 1e6), ("nS", lambda x: x * 1e3), ("kΩ", lambda x: 1e3 / x)],
)
def test_units_are_converted(unit, convert):
    x = planted(4, {20: 0.5})[1]
    result = EDAFeatures().fit_transform(signal_frame({"eda": convert(x)}, 4, units=unit))
    assert_allclose(result.iloc[0], features(x), atol=1e-9)


def test_an_earlier_decomposition_is_used():
    x = planted(4, {20: 0.5})[1]
    X = EDADecomposer("median").fit_transform(signal_frame({"eda": x}, 4))
    result = EDAFeatures().fit_transform(X).iloc[0]
    assert result.index.equals(features(x).index)
    assert (
        result["eda_phasic_max"]
        == np.max(parts(x, 4, "median")[1])
        != features(x)["eda_phasic_max"]
    )


def test_band_power_of_a_sinusoid():
    result = features(3 + 0.2 * np.sin(2 * np.pi * 0.15 * np.arange(480) / 4))
    assert_allclose(result[["eda_sympathetic_power", "eda_fast_power"]], 0.02, rtol=0.01)
    assert result["eda_slow_power"] < 1e-4
    assert result["eda_phasic_zero_crossings"] == pytest.approx(18, abs=1)
