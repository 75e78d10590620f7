import neurokit2 as nk
import numpy as np
import pytest
import wfdb
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.signal import lombscargle

from benchmarks.ecg_beats import read_signal
from skaffect import Beats, signal_frame
from skaffect._dsp.spectrum import lomb_scargle
from skaffect.datasets import make_affect_study
from skaffect.features import HRVFeatures
from skaffect.preprocessing import BeatDetector, Resampler


def hrv(beats, **settings):
    result = HRVFeatures(**settings).fit_transform(signal_frame({}, {}, beats={"x": [beats]}))
    return result.iloc[0].rename(lambda name: name.removeprefix("x_"))


def from_intervals(ms, normal=None):
    return Beats(np.cumsum([0, *ms]) / 1000, np.ones(len(ms), bool) if normal is None else normal)


def modulated(hz, seconds, amplitude=0.05):
    times = [0.0]
    while times[-1] < seconds:
        times.append(times[-1] + 0.8 + amplitude * np.sin(2 * np.pi * hz * times[-1]))
    return np.array(times)


@pytest.mark.parametrize("spectrum", ["welch", "lomb"])
@pytest.mark.parametrize("seconds", [60, 300, 2000])
@pytest.mark.parametrize(("hz", "band", "other"), [(0.1, "lf", "hf"), (0.25, "hf", "lf")])
def test_a_50_ms_sinusoid_has_1250_square_ms(spectrum, seconds, hz, band, other):
    result = hrv(modulated(hz, seconds), spectrum=spectrum)
    assert result[f"{band}_power"] == pytest.approx(1250, rel=0.06)
    assert result[f"{other}_power"] < 40
    assert result[f"{band}_peak"] == pytest.approx(hz, abs=0.01)
    assert result[f"{band}_nu"] > 96
    assert result["sdnn"] == pytest.approx(50 / np.sqrt(2), rel=0.02)


@pytest.mark.parametrize("spectrum", ["welch", "lomb"])
def test_ectopic_beats_leave_the_spectrum_alone(spectrum):
    times = modulated(0.1, 300)
    times[20::60] -= 0.3
    assert hrv(times, spectrum=spectrum)["lf_power"] == pytest.approx(1250, rel=0.06)


def test_lomb_scargle_equals_scipy():
    rng = np.random.default_rng(0)
    times, values = np.cumsum(rng.uniform(0.6, 1, 80)), rng.normal(size=80)
    density, spacing = lomb_scargle(times, values, 0.5, 0.4, 300)
    angular = 2 * np.pi * spacing * np.arange(1, len(density))
    assert_allclose(density[1:], lombscargle(times, values - values.mean(), angular))


def test_bands_can_be_set_and_need_enough_seconds():
    bands = {"lf": (0.04, 0.08), "mf": (0.08, 0.15)}
    result = hrv(modulated(0.11, 300), bands=bands)
    assert result["lf_power"] < 5 < 1200 < result["mf_power"] < 1300
    powers = ["vlf_power", "lf_power", "hf_power", "lf_hf"]
    assert hrv(modulated(0.25, 20))[powers].isna().tolist() == [True, True, False, True]
    with pytest.raises(ValueError, match="low < high"):
        hrv(modulated(0.1, 60), bands={"lf": (0.15, 0.04)})


def test_agreement_with_neurokit_on_annotated_beats(real_data):
    annotation = wfdb.read_annotations(real_data("mitdb") / "115.atr")
    peaks = annotation.sample[np.array(annotation.symbol) == "N"][:800]
    reference = {
        **nk.hrv_time(peaks, 360).iloc[0],
        **nk.hrv_nonlinear(peaks, 360).iloc[0],
    }
    result = hrv(Beats(peaks / 360, np.ones(799, bool)))
    names = "MeanNN MedianNN SDNN CVNN MinNN MaxNN IQRNN RMSSD SDSD CVSD pNN20"
    ours = "mean_nn median_nn sdnn cvnn min_nn max_nn iqr_nn rmssd sdsd cvsd pnn20"
    names += " SD1 SD2 SD1SD2 S CSI CVI PI GI"
    ours += " sd1 sd2 sd1_sd2 ellipse_area csi cvi porta_index guzik_index"
    assert_allclose(result[ours.split()], [reference[f"HRV_{n}"] for n in names.split()], rtol=1e-6)
    # At 360 Hz some intervals lie on a bin's edge, where rounding decides.
    assert result["triangular_index"] == pytest.approx(reference["HRV_HTI"], rel=0.05)
    # Counted in samples, because many differences are 50 ms exactly.
    assert result["nn50"] == np.sum(np.abs(np.diff(peaks, 2)) > 18)
    assert result["pnn50"] == pytest.approx(100 * result["nn50"] / 799)


@given(st.lists(st.tuples(st.integers(400, 1400), st.integers(0, 9)), min_size=30, max_size=90))
def test_differences_never_span_a_rejected_beat(drawn):
    ms, luck = np.array(drawn).T
    normal = (luck != 9) | (np.arange(len(ms)) < len(ms) / 2)
    result = hrv(from_intervals(ms, normal), min_coverage=0)
    differences = np.diff(ms)[normal[1:] & normal[:-1]]
    assert result["rmssd"] == pytest.approx(np.sqrt(np.mean(differences**2)))
    assert result["nn50"] == np.sum(np.abs(differences) > 50)
    assert result["sdnn"] == pytest.approx(ms[normal].std(ddof=1))


def test_low_coverage_gives_nan_before_the_rate_does():
    ms = np.tile([780, 820], 40)
    third = hrv(from_intervals(ms, np.arange(80) < 28))
    assert third.dropna().index.tolist() == ["mean_nn", "median_nn", "mean_hr"]
    assert hrv(from_intervals(ms, np.arange(80) < 4)).isna().all()


def test_geometric_measures_of_a_triangle():
    width = 1000 / 128
    counts = [1, 2, 3, 4, 5, 6, 4, 2]  # its feet are 6 bins left and 3 bins right of the mode
    ms = np.repeat(800 + width * (np.arange(8) + 0.01 * np.arange(8)), counts)
    result = hrv(from_intervals(ms))
    assert result["triangular_index"] == 27 / 6
    assert result["tinn"] == 9 * width
    share_in_mode = 100 * np.mean(ms < 850)
    assert result["stress_index"] == pytest.approx(share_in_mode / (2 * 0.825 * np.ptp(ms) / 1000))


def test_long_term_measures():
    ms = np.concatenate([np.tile([740, 760], 200), np.tile([970, 1030], 150), [1000]])
    result = hrv(from_intervals(ms))
    assert result["sdann"] == pytest.approx(np.std([750, 1000], ddof=1), rel=0.01)
    assert result["sdnn_index"] == pytest.approx(20, rel=0.15)
    assert np.isnan(hrv(from_intervals(ms[:500]))["sdann"])


@pytest.mark.parametrize("kind", ["ecg", "ppg"])
def test_signals_give_the_variability_of_the_true_beats(kind):
    study = make_affect_study(2, artefacts=0, random_state=0)
    X = study.data[[kind]]
    step = HRVFeatures(["mean_nn", "sdnn", "rmssd"])
    result = step.fit_transform(X)
    assert_allclose(result, step.fit_transform(study.beats.to_frame()), rtol=0.08)

    detected = BeatDetector().fit_transform(X)
    for frame in (Resampler(8).fit_transform(detected), detected.drop(columns=kind)):
        assert step.set_params(columns=kind).fit_transform(frame).equals(result)


@pytest.mark.parametrize("spectrum", ["welch", "lomb"])
@pytest.mark.parametrize("gap", [6, 12, 24])
@pytest.mark.parametrize(("hz", "band", "other"), [(0.1, "lf", "hf"), (0.25, "hf", "lf")])
def test_a_gap_moves_no_power(spectrum, gap, hz, band, other):
    times = modulated(hz, 60)
    result = hrv(times[np.abs(times - 30) > gap / 2], spectrum=spectrum)
    assert result[f"{band}_power"] == pytest.approx(1250, rel=0.2)
    assert result[f"{other}_power"] < 200


def test_a_band_needs_beats_over_its_seconds():
    result = hrv(Beats(modulated(0.1, 35), duration=60))
    assert result[["lf_power", "hf_power"]].isna().tolist() == [True, False]


@pytest.mark.parametrize("swing", [20, 50])
def test_alternating_intervals(swing):
    result = hrv(np.cumsum([0, *[800 - swing, 800 + swing] * 40]) / 1000)
    assert_allclose(result[["mean_nn", "rmssd"]], [800, 2 * swing])


def test_half_of_an_alternating_rhythm_is_not_its_rate():
    assert hrv(from_intervals([700, 900] * 40, np.arange(80) % 2 == 0)).isna().all()
    assert not abs(hrv(np.cumsum([0.725, 0.875] * 100))["mean_nn"] - 800) > 10


@pytest.mark.parametrize("name", ["em", "ma", "bw"])
def test_recorded_noise_alone_has_next_to_no_heart_rate(real_data, name):
    minutes = read_signal(real_data("nstdb") / name)[:648_000].reshape(30, -1)
    result = HRVFeatures(["mean_hr", "rmssd"], rate=360).fit_transform(minutes)
    assert np.isfinite(result).any(axis=1).sum() <= 2


@pytest.mark.parametrize(("jitter", "early"), [(0.03, 0.16), (0.05, 0.2), (0.05, 0.24)])
def test_premature_beats_within_lively_variability(jitter, early):
    ratios = []
    for seed in range(30):
        times = np.cumsum(np.random.default_rng(seed).normal(0.8, jitter, 74))
        truth = 1000 * np.sqrt(np.mean(np.diff(times, 2) ** 2))
        times[[20, 50]] -= early
        ratios.append(hrv(times)["rmssd"] / truth)
    assert np.sum(np.abs(np.array(ratios) - 1) > 0.15) <= 2


@pytest.mark.parametrize("bpm", [40, 45])
def test_a_slow_ecg_with_very_wide_complexes(bpm):
    x = nk.ecg_simulate(60, sampling_rate=256, heart_rate=bpm, method="simple", random_state=0)
    assert HRVFeatures("mean_hr", rate=256).fit_transform([x])[0, 0] == pytest.approx(bpm, abs=1)
