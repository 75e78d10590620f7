"""The features of `PhysioFeatures(dynamics=True)`, on signals whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx
from scipy.stats import entropy

from skaffect import signal_frame
from skaffect.datasets import make_affect_study
from skaffect.features import PhysioFeatures
from skaffect.features._dynamics.heart import HEART_FEATURES
from skaffect.features._dynamics.pulse import PULSE_FEATURES
from skaffect.features._dynamics.skin import SKIN_FEATURES

NAMES = {"ecg": HEART_FEATURES, "ppg": PULSE_FEATURES, "eda": SKIN_FEATURES}
SIMULATED = make_affect_study(1, duration=60, random_state=0).data.iloc[0]


def dynamics(kind, x, rate):
    step = PhysioFeatures(NAMES[kind], dynamics=True)
    row = step.fit_transform(signal_frame({kind: [x]}, rate)).iloc[0]
    return row.rename(lambda name: name.removeprefix(f"{kind}_"))


def clock(rate, seconds=60):
    return np.arange(round(seconds * rate)) / rate


def bump(t, centre, width):
    return np.exp(-0.5 * ((t - centre) / width) ** 2)


def gain(hertz, sigma):
    """Of a Gaussian filter."""
    return np.exp(-2 * (np.pi * hertz * sigma) ** 2)


@pytest.mark.parametrize("rate", [128, 250, 700])
@pytest.mark.parametrize("gain", [1, -300])
def test_an_ecg_with_known_waves_and_breathing(rate, gain):
    t, x, beat = clock(rate), 0, 0.5
    while beat < 60:
        breath = np.sin(2 * np.pi * 0.25 * beat)
        x += (1 + 0.1 * breath) * bump(t, beat, 0.016)
        x += 0.3 * bump(t, beat + 0.26, 0.04) + 0.12 * bump(t, beat - 0.16, 0.02)
        beat += 0.8 * (1 + 0.03 * breath)
    found = dynamics("ecg", gain * x, rate)
    assert found["breath_rate"] == approx(15, abs=0.3)
    assert found["breath_depth"] == approx(0.75 * 10 / np.sqrt(2), rel=0.05)
    assert found["breath_coupling"] > 0.95
    assert found["breath_gain"] == approx(0.3, rel=0.15)
    assert found["rt_interval"] == approx(260, abs=5)
    assert found["rt_fraction"] == approx(0.26 / 0.8, abs=0.01)
    assert_allclose(found[["t_wave", "p_wave", "st_level"]], [0.3, 0.12, 0], atol=0.015)


def beating(bpm, rt, height=lambda beat: 1, t_wave=lambda beat: 0.1):
    t, beats = clock(250), np.arange(0.5, 60, 60 / bpm)
    waves = (
        height(at) * bump(t, at, 0.016)
        + t_wave(at) * bump(t, at + rt, 0.03)
        + 0.12 * bump(t, at - 0.16, 0.02)
        for at in beats
    )
    return sum(waves), beats


@pytest.mark.parametrize("bpm", [60, 110, 130])
def test_the_next_p_wave_is_not_the_t_wave(bpm):
    assert dynamics("ecg", beating(bpm, 0.2)[0], 250)["rt_interval"] == approx(200, abs=3)


def test_a_flank_is_no_t_peak():
    found = dynamics("ecg", beating(42, 0.43)[0], 250)
    assert found[["t_wave", "rt_interval", "p_wave"]].isna().tolist() == [True, True, False]


def test_two_rates_of_breathing_and_alternating_t_waves():
    def height(at):
        return 1 + 0.1 * np.sin(2 * np.pi * 0.2 * at) + 0.07 * np.sin(2 * np.pi * 0.3 * at)

    x, _ = beating(120, 0.2, height, lambda at: 0.3 + 0.05 * np.cos(2 * np.pi * at))
    found = dynamics("ecg", x, 250)
    hertz = np.array([0.2, 0.3])
    # The band-pass, and straight lines between beats that are 0.5 s apart.
    kept = (gain(hertz, 0.25) - gain(hertz, 1.5)) * np.sinc(0.5 * hertz) ** 2
    powers = (kept * [0.1, 0.07]) ** 2
    assert found["breath_rate"] == approx(np.average(60 * hertz, weights=powers**3), abs=0.3)
    assert found["breath_rate_mean"] == approx(np.average(60 * hertz, weights=powers), abs=0.3)
    assert found["t_wave_spread"] == approx(0.1, abs=0.01)


@pytest.mark.parametrize("lost", [0, np.nan])
def test_beats_without_samples_do_not_count(lost):
    x, beats = beating(75, 0.2, lambda at: 1 + 0.1 * np.sin(2 * np.pi * 0.25 * at))
    rows = [np.where(clock(250) < kept, x, lost) for kept in (60, 42, 18, 0)]
    X = signal_frame({"ecg": rows}, 250, beats={"ecg_beats": [beats] * 4})
    found = PhysioFeatures(["breath_depth", "rt_interval"], dynamics=True).fit_transform(X)
    assert_allclose(found.iloc[1], found.iloc[0], rtol=0.03)
    assert found[2:].isna().all(axis=None)


def test_muscle_noise_is_that_which_was_added():
    t = clock(250)
    x = bump(t % 1, 0.5, 0.016) + np.random.default_rng(0).normal(0, 0.01, len(t))
    found = dynamics("ecg", x, 250)
    assert_allclose(found[["noise", "muscle_noise"]], [0.01, 0.01 * np.sqrt(2)], rtol=0.06)


@pytest.mark.parametrize("rate", [25, 64, 125.5, 1000])
def test_a_modulated_sine_wave(rate):
    t = clock(rate)
    found = dynamics("ppg", np.exp(0.2 * np.sin(0.2 * np.pi * t)) * np.sin(3 * np.pi * t), rate)
    assert_allclose(found[["wave_rate", "wave_mobility"]], [90, 1.5], rtol=0.02)
    assert found["wave_share_6"] > 0.9
    assert found["envelope_mayer_relative"] > 0.95
    assert found["envelope_spread"] == approx(0.2 / np.sqrt(2), rel=0.1)
    assert found["wave_kurtosis"] == approx(-1.5, abs=0.1)
    assert found["envelope_burst_fraction"] == 0


def test_a_pulse_that_grows_by_two_percent_a_second():
    t = clock(64, 120)
    found = dynamics("ppg", np.exp(0.02 * t) * np.sin(3 * np.pi * t), 64)
    expected = {"slope": 2, "step_median": 0.04, "step_mean": 0.04, "dip": 0.96, "surge": 0.96}
    assert_allclose(found[[f"envelope_{name}" for name in expected]], [*expected.values()], 0.03)
    # A Hann window puts a sine on three bins, with powers as 1 to 4 to 1.
    assert found["wave_entropy"] == approx(entropy([1, 4, 1], base=2), abs=0.02)


def test_a_pulse_that_is_stronger_for_a_fifth_of_the_time():
    t = clock(64, 300)
    found = dynamics("ppg", (1 + (t > 240)) * np.sin(3 * np.pi * t), 64)
    assert found["envelope_skewness"] == approx((1 - 2 * 0.2) / np.sqrt(0.2 * 0.8), abs=0.03)
    assert_allclose(found[["envelope_dip", "envelope_surge"]], [0, np.log(2)], atol=0.01)


def test_a_stall_of_the_pulse_is_a_gap():
    t = clock(64)
    stalled, lost = (np.where(t < 20, value, np.sin(3 * np.pi * t)) for value in (5, np.nan))
    pd.testing.assert_series_equal(dynamics("ppg", stalled, 64), dynamics("ppg", lost, 64))
    assert dynamics("ppg", 1.0 * (t == 30), 64).isna().all()


def test_a_burst_of_movement_leaves_the_medians():
    t = clock(64)
    pulse = np.sin(2 * np.pi * 1.15 * t)
    found = dynamics("ppg", pulse + 20 * np.sin(2 * np.pi * 3.5 * t) * (abs(t - 30) < 5), 64)
    assert found["envelope_burst_fraction"] == approx(12.5 / 60, abs=0.03)
    assert found["wave_rate"] == approx(69, abs=1)
    kept = ["envelope_p50", "wave_share_5", "wave_mobility"]
    assert_allclose(found[kept], dynamics("ppg", pulse, 64)[kept], rtol=0.03)


@given(st.floats(1e-4, 1e4), st.sampled_from([-1, 1]), st.floats(-100, 100))
def test_the_pulse_does_not_depend_on_gain_polarity_or_offset(gain, sign, offset):
    cell = SIMULATED["ppg"]
    plain = dynamics("ppg", np.asarray(cell), cell.rate)
    plain["envelope_min":"envelope_max"] *= gain
    changed = dynamics("ppg", sign * gain * (np.asarray(cell) + offset), cell.rate)
    assert_allclose(changed, plain, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("rate", [4, 15.5, 700])
@pytest.mark.parametrize("level", [0.3, 10])
def test_a_conductance_that_grows_by_one_percent_a_second(rate, level):
    found = dynamics("eda", level * np.exp(0.01 * clock(rate)) - 0.02, rate)
    assert_allclose(found.filter(regex="change_p(25|50|75)"), 1, rtol=1e-3)
    assert (found.filter(like="change_up") == 1).all()
    assert (found.filter(like="scr_rate") == 0).all()


def test_ripples_and_skewness_of_two_harmonics():
    phase = 2 * np.pi * 0.051 * clock(4, 2000)
    sine = dynamics("eda", 3 * np.exp(0.01 * np.sin(phase)) - 0.02, 4)
    skewed = dynamics("eda", 3 * np.exp(0.01 * (np.sin(phase) + np.sin(2 * phase))) - 0.02, 4)
    for name, finer, sigma in ("fast", 0, 0.25), ("mid", 0.25, 1), ("slow", 1, 3):
        share = (gain(0.051, finer) - gain(0.051, sigma)) / np.sqrt(2)  # the median of |sin|
        assert_allclose(sine.filter(like=f"{name}_ripple"), [0.03 * share, share], rtol=0.04)
        a, b = gain(0.051, sigma), 2 * gain(0.102, sigma)  # of the slope's two cosines
        expected = 0.75 * a * a * b / ((a * a + b * b) / 2) ** 1.5
        assert skewed[f"{name}_change_skewness"] == approx(expected, abs=0.02)


def test_times_that_the_rate_cannot_resolve():
    found = dynamics("eda", np.random.default_rng(0).normal(2, 0.01, 60), 1)
    assert list(found.index[found.isna()]) == [
        *("fast_ripple", "fast_ripple_share", "change_memory_250ms", "change_memory_500ms")
    ]


def test_responses_are_counted_by_size():
    t = clock(4)
    sizes = {10: 0.003, 20: 0.01, 30: 0.05, 40: 0.5, 50: 0.5}
    found = dynamics("eda", 2 + sum(size * bump(t, at, 1.2) for at, size in sizes.items()), 4)
    assert found.filter(like="scr_rate").tolist() == [5, 4, 3, 2]


def test_the_slope_of_white_noise_remembers_one_sample():
    found = dynamics("eda", np.random.default_rng(0).normal(2, 0.01, 4000), 4)
    assert_allclose(found.filter(like="memory"), [-0.5, 0, 0], atol=0.06)


@pytest.mark.parametrize("kind", ["ppg", "eda"])
def test_a_gap_leaves_the_longer_side(kind):
    x, rate = np.array(SIMULATED[kind]), SIMULATED[kind].rate
    x[: round(20 * rate)] = np.nan
    pd.testing.assert_series_equal(
        dynamics(kind, x, rate), dynamics(kind, x[round(20 * rate) :], rate)
    )


@pytest.mark.parametrize("kind", NAMES)
def test_rows_that_support_nothing(kind):
    x, rate = np.array(SIMULATED[kind]), SIMULATED[kind].rate
    assert np.isfinite(dynamics(kind, x, rate)).all()
    assert np.isfinite(dynamics(kind, x[: round(16 * rate)].astype("float32"), rate)).all()
    mostly_gap = np.where(np.arange(len(x)) < 0.6 * len(x), np.nan, x)
    for bad in x[:0], x[: round(15 * rate)], np.ones_like(x), x * np.nan, mostly_gap:
        assert dynamics(kind, bad, rate).isna().all()
