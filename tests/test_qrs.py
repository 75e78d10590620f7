"""The QRS detectors, against annotated recordings and ECG with known beat times."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

from benchmarks.ecg_beats import RATE, at_zero_decibels, count_errors, read_beats, read_signal
from skaffect._physiology.ecg.pan_tompkins import pan_tompkins
from skaffect._physiology.ecg.qrs import detect_qrs
from skaffect._physiology.ecg.series import running_median


def read_only(x):
    x = np.array(x)
    x.flags.writeable = False
    return x


def default(x, rate):
    return detect_qrs(read_only(x), float(rate))


@pytest.fixture(params=[detect_qrs, pan_tompkins], scope="module")
def detect(request):
    return lambda x, rate: request.param(read_only(x), float(rate))


def waves_at(beats, rate, seconds, *, s_wave=0.2, t_wave=0.3, pace=1.0):
    """Return a sum of Gaussian P, Q, R, S and T waves, with R at each beat."""
    t = np.arange(int(seconds * rate)) / rate
    waves = [
        (0.15, -0.17 * pace, 0.025 * pace),
        (-0.1, -0.025, 0.01),
        (1.0, 0.0, 0.01),
        (-s_wave, 0.028, 0.01),
        (t_wave, 0.28 * pace, 0.045 * pace),
    ]
    x = np.zeros(t.size)
    for beat in beats:
        near = slice(*t.searchsorted((beat - 0.5, beat + 0.7)))
        for height, delay, width in waves:
            x[near] += height * np.exp(-0.5 * ((t[near] - beat - delay) / width) ** 2)
    return x


def ecg(rate=256, seconds=60, bpm=70, noise=0.01, **shape):
    """Return a synthetic ECG and its beat times."""
    rng = np.random.default_rng(0)
    intervals = 60 / bpm * rng.normal(1, 0.04, int(seconds * bpm / 50) + 2)
    beats = 0.3 + np.r_[0, intervals.cumsum()]
    beats = beats[beats < seconds - 0.1]
    x = waves_at(beats, rate, seconds, pace=min(1, (60 / bpm) ** 0.5), **shape)
    return x + noise * rng.normal(size=x.size), beats


def noise(kind, size, rate, rng):
    t, white = np.arange(size) / rate, rng.normal(size=size)
    if kind == "pink":
        spectrum = np.fft.rfft(white)
        pink = np.fft.irfft(spectrum / np.sqrt(1 + np.arange(spectrum.size)), size)
        return pink / pink.std()
    if isinstance(kind, tuple):
        return signal.sosfilt(signal.butter(4, kind, "bandpass", fs=rate, output="sos"), white)
    return {
        "white": white,
        "brown": white.cumsum(),
        "flat": np.full(size, 0.1),
        "missing": np.full(size, np.nan),
        "ramp": 0.3 * t,
        "hum": np.sin(2 * np.pi * 49.9 * t + 1) + 0.01 * white,
        "sinusoid": np.sin(2 * np.pi * 1.2 * t + 1),
        "sparse flicker": 1.0 * (rng.random(size) < 1 / rate),
        "dense flicker": np.round(0.3 * white),
        "step": 1.0 * (t > t[-1] / 2),
        "noisy step": (t > t[-1] / 2) + 0.02 * white,
    }[kind]


def assert_well_formed(times, trusted, duration):
    assert times.dtype == np.float64 and trusted.dtype == np.bool_
    assert times.shape == trusted.shape == (times.size,)
    assert np.all(np.diff(times) > 0) and np.all((times >= 0) & (times < duration))
    assert not trusted[:1].any()


@pytest.mark.parametrize("rate", [100, 128, 199.5, 250, 500, 700.3, 2048, 8000])
def test_r_peaks_are_timed_between_samples(detect, rate):
    x, beats = ecg(rate, seconds=30)
    times, trusted = detect(x, rate)
    assert_allclose(times, beats, atol=0.002)
    assert np.std(times - beats) < 0.0004
    assert trusted[1:].all()


@pytest.mark.parametrize("bpm", [30, 45, 120, 180, 220])
@pytest.mark.parametrize("level", [0.0, 0.03])
def test_any_heart_rate(detect, bpm, level):
    x, beats = ecg(bpm=bpm, noise=level)
    times, trusted = detect(x, 256)
    assert_allclose(times, beats, atol=0.003)
    assert trusted[1:].all()


@pytest.mark.parametrize("s_wave", [0.8, 1.0, 1.3, 1.6, 1.9, 3.0])
def test_biphasic_complexes_are_timed_at_one_wave(detect, s_wave):
    x, beats = ecg(100, seconds=400, noise=0.03, s_wave=s_wave)
    assert np.ptp(detect(x, 100)[0] - beats) < 0.006


def test_tall_t_waves_are_not_beats():
    x, beats = ecg(t_wave=1.5)
    assert_allclose(default(x, 256)[0], beats, atol=0.003)


def test_pauses_and_blocked_p_waves_are_not_filled():
    beats = np.r_[np.arange(1, 15, 0.8), np.arange(20, 30, 0.8), np.arange(31.2, 40, 0.8)]
    t = np.arange(40 * 256) / 256
    x = waves_at(beats, 256, 40) + 0.15 * np.exp(-0.5 * ((t - 30.23) / 0.025) ** 2)
    x += 0.005 * np.random.default_rng(0).normal(size=x.size)
    assert_allclose(default(x, 256)[0], beats, atol=0.003)


def test_huge_wide_beats_hide_no_normal_ones_and_are_not_trusted():
    normal = np.arange(0.5, 59, 1.6)
    wide = normal[10:] + 0.55
    t = np.arange(60 * 256) / 256
    x = waves_at(normal, 256, 60) - 4 * np.exp(-0.5 * ((t[:, None] - wide) / 0.03) ** 2).sum(1)
    times, trusted = default(x, 256)
    assert_allclose(times, np.sort(np.r_[normal, wide]), atol=0.005)
    assert trusted[1:11].all() and not trusted[11:].any()


@pytest.mark.parametrize("rate", [100, 256, 1000])
def test_ideal_pulses(detect, rate):
    at = (np.tile([0.7, 0.95], 20).cumsum() * rate).astype(int)
    x = np.zeros(at[-1] + rate // 2)
    x[at] = 1
    x[at[19] + rate // 4 : at[25] - rate // 4] = np.nan
    assert_allclose(detect(x, rate)[0], np.r_[at[:20], at[25:]] / rate, atol=0.001)


def test_neurokit_simulation(detect):
    nk = pytest.importorskip("neurokit2")
    x = nk.ecg_simulate(duration=20, sampling_rate=250, heart_rate=75, random_state=0)
    peaks = signal.find_peaks(x, height=0.7 * x.max(), distance=100)[0] / 250
    times = detect(x, 250)[0]
    assert_allclose(times[abs(times - 10) < 9.9], peaks[abs(peaks - 10) < 9.9], atol=0.004)


@pytest.mark.parametrize(("gain", "offset"), [(-1, 0), (1e-6, 0), (-1e6, 3e7), (1e-3, 1e3)])
def test_gain_polarity_and_offset_do_not_matter(detect, gain, offset):
    x, _ = ecg(noise=0.1, s_wave=1.0)
    times, trusted = detect(x, 256)
    other_times, other_trusted = detect(gain * x + offset, 256)
    assert_allclose(other_times, times, atol=1e-6, rtol=0)
    assert_array_equal(other_trusted, trusted)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x, t: x.astype(np.float32),
        lambda x, t: np.round(20 * x) + 2048,
        lambda x, t: np.minimum(x, 0.4),
        lambda x, t: x + 0.5 * np.sin(2 * np.pi * 50 * t),
        lambda x, t: x + 5 * np.sin(2 * np.pi * 0.3 * t),
    ],
    ids=["float32", "coarse", "clipped", "hum", "wander"],
)
def test_ordinary_faults(detect, spoil):
    x, beats = ecg()
    times, trusted = detect(spoil(x, np.arange(x.size) / 256), 256)
    assert_allclose(times, beats, atol=0.004)
    assert trusted[1:].all()


NOISES = ["white", "pink", "brown", (0.5, 5), (5, 15), (0.5, 40), (20, 45), "flat", "missing"]
NOISES += ["ramp", "hum", "sinusoid", "sparse flicker", "dense flicker", "step", "noisy step"]


@pytest.mark.parametrize("kind", NOISES, ids=str)
def test_no_beats_without_a_heart(detect, kind):
    rng = np.random.default_rng(0)
    for rate in (100, 256, 500):
        for seconds in (0.5, 2, 10, 60, 200):
            assert detect(noise(kind, int(seconds * rate), rate, rng), rate)[0].size == 0


@pytest.mark.parametrize("kind", ["white", "pink", "hum", "flat", "missing", "dense flicker"])
@pytest.mark.parametrize("size", [0.01, 0.2, 5])
def test_lead_off(detect, kind, size):
    x, beats = ecg()
    x[20 * 256 : 35 * 256] = size * noise(kind, 15 * 256, 256, np.random.default_rng(0))
    times, trusted = detect(x, 256)
    assert not np.any((times > 20.1) & (times < 34.9))
    clear = beats[(beats < 19.5) | (beats > 35.5)]
    assert abs(times - clear[:, None]).min(axis=1).max() < 0.003
    assert not trusted[times.searchsorted(30)]


@pytest.mark.parametrize("gain", [0.01, 0.2, 5, 100])
def test_change_of_gain(gain):
    x, beats = ecg()
    x[int((beats[30] + 0.55) * 256) :] *= gain
    assert_allclose(default(x, 256)[0], beats, atol=0.003)


def test_huge_artefact_costs_only_its_neighbours(detect):
    x, beats = ecg()
    x[30 * 256 : 30 * 256 + 50] += 1e4 * np.random.default_rng(0).normal(size=50)
    times, trusted = detect(x, 256)
    assert_allclose(times[abs(times - 30) > 0.8], beats[abs(beats - 30) > 0.8], atol=0.003)
    assert not trusted[times.searchsorted(30.1)]


def test_dropout_that_hides_a_beat_is_not_trusted(detect):
    x, beats = ecg()
    x[int((beats[20] - 0.3) * 256) : int((beats[20] + 0.45) * 256)] = 0
    times, trusted = detect(x, 256)
    assert_allclose(times, np.delete(beats, 20), atol=0.003)
    assert_array_equal(np.flatnonzero(~trusted), [0, 20])


@given(at=st.integers(300, 4800), value=st.sampled_from([np.nan, np.inf, -np.inf]))
def test_one_missing_sample(detect, at, value):
    x, beats = ecg(seconds=20)
    x[at] = value
    times, trusted = detect(x, 256)
    assert abs(times[:, None] - beats).min(axis=1).max() < 0.005
    far = beats[abs(beats - at / 256) > 0.05]
    assert abs(times - far[:, None]).min(axis=1).max() < 0.003
    assert 1 <= np.sum(~trusted[1:]) <= 2


@given(start=st.integers(0, 5000), seconds=st.sampled_from([2, 10]))
def test_excerpts_keep_their_beats_and_gain_none(detect, start, seconds):
    x, beats = ecg(seconds=30)
    beats = beats - start / 256
    times, trusted = detect(x[start : start + seconds * 256], 256)
    assert_well_formed(times, trusted, seconds)
    assert abs(times[:, None] - beats).min(axis=1).max() < 0.01
    inside = beats[(beats > 0.04) & (beats < seconds - 0.04)]
    assert abs(times - inside[:, None]).min(axis=1).max() < 0.003


def test_seams_between_pieces_do_not_show(detect):
    # With a beat every second, one lies on each seam.
    beats = np.arange(1.0, 425.0)
    times, trusted = detect(waves_at(beats, 128, 425), 128)
    assert_allclose(times, beats, atol=0.002)
    assert trusted[1:].all()


@given(
    values=arrays(np.float64, st.integers(0, 60), elements=st.floats()),
    repeat=st.integers(1, 60),
    rate=st.floats(100, 2048),
)
def test_any_input_gives_well_formed_output(detect, values, repeat, rate):
    for x in (np.repeat(values, repeat), np.tile(values, repeat)):
        assert_well_formed(*detect(x, rate), x.size / rate)


@given(arrays(np.float64, st.integers(0, 40), elements=st.integers(-5, 5)), st.integers(1, 8))
def test_running_median(values, reach):
    windows = [np.sort(values[max(i - reach, 0) : i + reach + 1]) for i in range(values.size)]
    assert_array_equal(running_median(values, reach), [w[w.size // 2] for w in windows])


def test_threads_agree(detect):
    x, _ = ecg(seconds=200, noise=0.2)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: detect(x, 256)[0], range(8)))
    for times in results:
        assert_array_equal(times, results[0])


def test_memory_is_a_small_part_of_a_long_recording():
    x = np.tile(ecg()[0], 120)
    x[::100_000] = np.nan
    x.flags.writeable = False
    detect_qrs(x[:10_000], 256.0)
    tracemalloc.start()
    detect_qrs(x, 256.0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.2 * x.nbytes


@pytest.fixture(scope="module")
def mitdb(real_data):
    paths = [header.with_suffix("") for header in sorted(real_data("mitdb").glob("*.hea"))]
    return {path.name: (read_signal(path), *read_beats(path)) for path in paths}


@pytest.mark.parametrize(
    ("detector", "most_clean", "most_noisy"), [(detect_qrs, 300, 2800), (pan_tompkins, 600, 9000)]
)
def test_mitdb_errors(real_data, mitdb, detector, most_clean, most_noisy):
    motion = read_signal(real_data("nstdb") / "em")
    clean = noisy = 0
    for x, beats, _ in mitdb.values():
        clean += count_errors(detector(read_only(x), RATE)[0], beats)
        noisy += count_errors(detector(read_only(at_zero_decibels(x, motion)), RATE)[0], beats)
    assert clean <= most_clean and noisy <= most_noisy


def test_mitdb_trust_follows_the_annotations(mitdb):
    x, beats, symbols = mitdb["119"]
    times, trusted = default(x, RATE)
    normal = symbols[np.minimum(beats.searchsorted(times - 0.1), beats.size - 1)] == "N"
    between_normal = normal[1:] & normal[:-1]
    assert trusted[1:][between_normal].mean() > 0.98
    assert trusted[1:][~between_normal].mean() < 0.02


def test_channel_without_ecg_has_no_beats(real_data):
    edfio = pytest.importorskip("edfio")
    x = edfio.read_edf(real_data("eegmat-ecg") / "Subject02_1.edf").signals[0].data
    assert default(x, 500)[0].size == 0


@pytest.mark.parametrize("rate", [100, 128, 1000])
def test_real_intervals_do_not_depend_on_the_rate(mitdb, rate):
    x = mitdb["115"][0][: 300 * 360]
    resampled = signal.resample_poly(x, rate, 360, padtype="line")
    difference = default(resampled, rate)[0] - default(x, RATE)[0]
    assert abs(difference).max() < 0.002 and np.std(np.diff(difference)) < 0.0005
