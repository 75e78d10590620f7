import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from skaffect._dsp.intervals import flag_intervals
from skaffect._physiology.ppg.pulses import detect_pulses
from skaffect.features._pulse_shape import PULSE_SHAPE_FEATURES, pulse_shape

nk = pytest.importorskip("neurokit2")
ppg_beats = pytest.importorskip("benchmarks.ppg_beats")
simulate = ppg_beats.simulate

RATE = 64.0


def bell(t, centre, width):
    return np.exp(-0.5 * ((t - centre) / width) ** 2)


SHAPES = {
    "sinusoid": lambda phase: -np.cos(2 * np.pi * phase),
    "one bell": lambda phase: bell(phase, 0.4, 0.08),
    "dicrotic": lambda phase: bell(phase, 0.25, 0.06) + 0.6 * bell(phase, 0.6, 0.08),
    "gamma": lambda phase: phase**2 * np.exp(-phase / 0.08),
}


def train(shape, bpm, rate=RATE, seconds=60):
    return SHAPES[shape](np.arange(int(seconds * rate)) / rate * bpm / 60 % 1)


def coloured(exponent, n, rng):
    spectrum = np.fft.rfft(rng.standard_normal(n))
    x = np.fft.irfft(spectrum / np.arange(1, spectrum.size + 1) ** (exponent / 2), n)
    return (x - x.mean()) / x.std()


def outside(times, start, stop):
    return times[(times < start) | (times > stop)]


def shape_of(x, rate=RATE):
    times, trusted = detect_pulses(x, rate)
    values = pulse_shape(x, rate, times, flag_intervals(times, trusted))
    return dict(zip(PULSE_SHAPE_FEATURES, values, strict=True))


@pytest.fixture(scope="module")
def ppg():
    x = simulate(RATE, 70, 40)[0]
    x.flags.writeable = False
    return x


@pytest.mark.parametrize("rate", [25.0, 64.0, 199.7])
@pytest.mark.parametrize("bpm", [30, 72, 130, 220])
@pytest.mark.parametrize("shape", SHAPES)
def test_one_beat_per_cycle_either_way_up(shape, bpm, rate):
    x = train(shape, bpm, rate)
    times, trusted = detect_pulses(x, rate)
    assert bpm - 2 <= times.size <= bpm
    assert trusted[1:].mean() > 0.95 and not trusted[0]
    np.testing.assert_allclose(np.diff(times)[1:-1], 60 / bpm, atol=0.25 / min(rate, RATE))
    np.testing.assert_allclose(detect_pulses(7 - 3 * x, rate)[0], times, atol=1e-6)


@pytest.mark.parametrize("rate", [25.0, 64.0, 125.0, 2048.0])
def test_the_beat_is_at_the_steepest_upstroke(rate):
    t = np.arange(int(20 * rate)) / rate
    phase = 2 * np.pi * 1.1 * t
    times, _ = detect_pulses(np.sin(phase) + 0.3 * np.sin(2 * phase), rate)
    np.testing.assert_allclose(times[1:-1], np.round(times[1:-1] * 1.1) / 1.1, atol=0.001)


@pytest.mark.parametrize("rate", [25, 64, 500])
@pytest.mark.parametrize("bpm", [55, 90])
@pytest.mark.parametrize("rmssd", [20, 50, 80])
def test_variability_comes_out_right(rate, bpm, rmssd):
    x, onsets = simulate(rate, bpm, rmssd)
    intervals = np.diff(onsets[onsets // 60 == 0])
    heart_rate, found = ppg_beats.ours(x, rate)[0]
    assert heart_rate == pytest.approx(60 / intervals.mean(), abs=0.3)
    assert found == pytest.approx(1000 * np.sqrt(np.mean(np.diff(intervals) ** 2)), abs=4)


@pytest.mark.parametrize("bpm", [45, 70, 120])
def test_neurokit_simulation(bpm):
    x = nk.ppg_simulate(60, 100, bpm, random_state=0)
    assert ppg_beats.ours(x, 100)[0, 0] == pytest.approx(bpm, rel=0.02)


def test_an_irregular_rhythm_is_followed():
    onsets = np.cumsum(np.random.default_rng(0).uniform(0.55, 1.2, 60))
    age = np.maximum(np.arange(int((onsets[-1] + 1) * RATE))[:, None] / RATE - onsets, 0)
    times, _ = detect_pulses(SHAPES["gamma"](age).sum(axis=1), RATE)
    np.testing.assert_allclose(np.diff(times), np.diff(onsets), atol=0.005)


@pytest.mark.parametrize("bpm", [40, 75, 150])
def test_ten_seconds_are_enough(bpm):
    _, trusted = detect_pulses(simulate(RATE, bpm, 20, seconds=10)[0], RATE)
    assert trusted.sum() >= bpm // 6 - 2


@given(st.floats(-9, 9), st.sampled_from([-1, 1]), st.floats(-1e5, 1e5))
def test_gain_and_offset_do_not_matter(ppg, decades, sign, offset):
    times, trusted = detect_pulses(sign * 10**decades * (ppg + offset), RATE)
    expected_times, expected_trust = detect_pulses(ppg, RATE)
    np.testing.assert_allclose(times, expected_times, atol=1e-6)
    np.testing.assert_array_equal(trusted, expected_trust)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x, t: np.minimum(x, 0.8),
        lambda x, t: x + 10 * np.sin(2 * np.pi * 0.2 * t),
        lambda x, t: x + 0.5 * np.sin(2 * np.pi * 50 * t),
        lambda x, t: np.round(12 * x),
        lambda x, t: x * np.exp(t / 10),
    ],
    ids=["clipping", "wander", "hum", "coarse steps", "growing gain"],
)
def test_beats_survive(ppg, spoil):
    times, _ = detect_pulses(spoil(ppg, np.arange(ppg.size) / RATE), RATE)
    expected, _ = detect_pulses(ppg, RATE)
    assert abs(times.size - expected.size) <= 1
    assert ppg_beats.distance_to_nearest(expected[1:-1], times).max() < 0.03


NO_PULSE = {
    "flat": lambda n, rng: np.full(n, 3.3),
    "missing": lambda n, rng: np.full(n, np.nan),
    "white": lambda n, rng: coloured(0, n, rng),
    "pink": lambda n, rng: coloured(1, n, rng),
    "brown": lambda n, rng: coloured(2, n, rng),
    "flicker": lambda n, rng: 0.5 + 0.001 * rng.integers(-1, 2, n),
    "rare flicker": lambda n, rng: 0.5 + 0.001 * (rng.random(n) < 0.02),
    "step": lambda n, rng: 1.0 * (np.arange(n) > rng.integers(n)),
    "ramp": lambda n, rng: np.arange(n) * rng.random(),
    "staircase": lambda n, rng: np.round(np.arange(n) * rng.uniform(0.01, 0.04)),
}


@pytest.mark.parametrize("rate", [25.0, 64.0, 256.0])
@pytest.mark.parametrize("kind", NO_PULSE)
def test_no_beats_without_a_pulse(kind, rate):
    rng = np.random.default_rng(0)
    for seconds in [10, 60] * 10 + [600]:
        assert detect_pulses(NO_PULSE[kind](int(seconds * rate), rng), rate)[0].size == 0


@pytest.mark.parametrize("kind", ["flat", "missing", "white", "pink", "brown", "flicker"])
@pytest.mark.parametrize("size", [0.3, 1000])
def test_a_dead_stretch_costs_only_itself(ppg, kind, size):
    x = ppg.copy()
    x[20 * 64 : 40 * 64] = size * NO_PULSE[kind](20 * 64, np.random.default_rng(0))
    times, trusted = detect_pulses(x, RATE)
    assert not ((times > 20.3) & (times < 39.7)).any()
    assert not trusted[np.searchsorted(times, 30)]
    expected = outside(detect_pulses(ppg, RATE)[0], 18.7, 41.3)
    np.testing.assert_allclose(outside(times, 18.7, 41.3), expected, atol=1e-6)


@pytest.mark.parametrize("missing", [np.nan, np.inf])
def test_one_missing_sample_costs_its_interval(ppg, missing):
    expected, _ = detect_pulses(ppg, RATE)
    for sample in range(1900, 1960):
        x = ppg.copy()
        x[sample] = missing
        times, trusted = detect_pulses(x, RATE)
        assert times.size >= expected.size - 1
        assert ppg_beats.distance_to_nearest(times, expected).max() < 0.003
        assert not trusted[np.searchsorted(times, sample / RATE)]
        assert trusted.sum() >= expected.size - 3


@given(
    arrays(float, st.integers(0, 300)),
    st.integers(0, 1500),
    st.integers(0, 1500),
    st.sampled_from([25.0, 47.9, 64.0, 96.0, 300.5]),
)
def test_any_samples_give_a_valid_answer(ppg, junk, before, after, rate):
    x = np.r_[ppg[:before], junk, ppg[ppg.size - after :]]
    times, trusted = detect_pulses(x, rate)
    assert (times.dtype, trusted.dtype, times.shape) == (float, bool, trusted.shape)
    assert (np.diff(times) > 0).all() and (times >= 0).all() and (times < x.size / rate).all()
    assert not trusted[:1].any()
    assert not np.isinf(pulse_shape(x, rate, times, trusted)).any()


def test_finger_pulses_agree_with_the_ecg(real_data):
    pulses, references = zip(*ppg_beats.bidmc_records(real_data("bidmc")), strict=True)
    answers, reference = np.vstack([ppg_beats.ours(x, 125) for x in pulses]), np.vstack(references)
    (bpm, ms), share = ppg_beats.error_and_share(answers, reference)
    assert bpm < 0.15 and ms < 7 and share == 1


@pytest.mark.parametrize("subject", ["S05", "S16", "S30"])
def test_wrist_intervals_agree_with_the_device(real_data, subject):
    ((x, ends, intervals),) = ppg_beats.wrist_records(
        real_data("stress-predict") / "Raw_data" / subject
    )
    times, trusted = detect_pulses(x, RATE)
    np.testing.assert_array_equal(detect_pulses(-x, RATE)[0], times)
    # The device marks the foot, just before the upstroke.
    nearest = np.clip(np.searchsorted(times, ends - 0.1), 1, times.size - 1)
    shared = flag_intervals(times, trusted)[nearest] & (times[nearest] - ends < 0.3)
    assert shared.mean() > 0.7
    assert np.median(np.abs(np.diff(times)[nearest - 1] - intervals)[shared]) < 0.02


def test_shape_of_a_triangle():
    x = 3 * np.interp(np.arange(10_000) / 500 % 0.8, [0, 0.2, 0.8], [0, 1, 0])
    expected = [3, 0, 160, 400, 0.2, 0.5, 5, 0]
    assert list(shape_of(x, 500.0).values()) == pytest.approx(expected, rel=0.01, abs=0.01)


def test_shape_of_a_sinusoid_at_a_low_rate():
    rise = 1000 * np.arcsin(0.8) / np.pi
    expected = [2, 0, rise, 500, rise / 1000, 0.5, np.pi, 0]
    assert list(shape_of(train("sinusoid", 60)).values()) == pytest.approx(expected, 0.01, 0.01)


def test_amplitude_variation():
    heights = np.random.default_rng(0).uniform(0.8, 1.2, 60)
    found = shape_of(train("one bell", 60) * np.repeat(heights, 64))
    assert found["pulse_amplitude_cv"] == pytest.approx(heights.std() / heights.mean(), rel=0.05)
    assert found["pulse_skewness"] > 1


def test_only_amplitude_depends_on_gain(ppg):
    expected = shape_of(ppg)
    expected["pulse_amplitude"] *= 4
    assert shape_of(100 - 4 * ppg) == pytest.approx(expected)


def test_shape_needs_three_whole_pulses(ppg):
    times, _ = detect_pulses(ppg, RATE)
    normal = np.isin(np.arange(times.size), [5, 6, 7])
    assert np.isfinite(pulse_shape(ppg, RATE, times, normal)).all()
    x = ppg.copy()
    x[int(times[5] * RATE) + 10] = np.nan
    assert np.isnan(pulse_shape(x, RATE, times, normal)).all()
    assert np.isnan(pulse_shape(np.ones(ppg.size), RATE, times, normal)).all()
    assert np.isnan(pulse_shape(ppg[:100], RATE, times, normal)).all()
