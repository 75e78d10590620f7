import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import signal, stats

from skaffect import signal_frame
from skaffect._steps import sources as _sources
from skaffect.datasets import make_affect_study
from skaffect.features import (
    BandPower,
    EDAFeatures,
    HRVFeatures,
    PhysioFeatures,
    RespirationFeatures,
    SignalQuality,
    StatisticalFeatures,
)
from skaffect.preprocessing import BeatDetector, EDADecomposer
from skaffect.windowing import make_windows

RNG = np.random.default_rng(0)


def of(step, name, x, rate, **frame):
    result = step.fit_transform(signal_frame({name: x}, rate, **frame))
    return result.iloc[0].rename(lambda column: column.removeprefix(f"{name}_"))


@pytest.fixture(scope="module")
def study():
    return make_affect_study(2, duration=60, random_state=0).data


@given(st.integers(0, 999), st.integers(8, 500), st.sampled_from([1e-9, 1, 1e9]))
def test_statistics_equal_numpy_and_scipy(seed, n, gain):
    gapped = np.random.default_rng(seed).gamma(2, gain, n)
    gapped[seed % n] = np.nan
    t, x = np.flatnonzero(~np.isnan(gapped)) / 4, gapped[~np.isnan(gapped)]
    expected = [
        *(x.mean(), x.std(), x.min(), x.max(), np.ptp(x), np.sqrt(np.mean(x**2))),
        *(stats.skew(x), stats.kurtosis(x), *np.quantile(x, [0.5, 0.25, 0.75]), stats.iqr(x)),
        *(np.polyfit(t, x, 1)[0], np.corrcoef(t, x)[0, 1], 4 * np.nanmean(np.abs(np.diff(gapped)))),
    ]
    assert_allclose(of(StatisticalFeatures(), "x", gapped, 4), expected, rtol=1e-7)


def test_temperature_is_in_celsius():
    assert of(PhysioFeatures(), "skt", [95, 95], 4, units="°F")["mean"] == pytest.approx(35)


def test_band_power_of_sinusoids():
    t = np.arange(2560) / 128
    x = 2 * np.sin(2 * np.pi * 10 * t) + np.sin(2 * np.pi * 20 * t) + 50
    result = of(BandPower(), "eeg", x, 128)
    assert_allclose(result[["alpha_power", "beta_power", "total_power"]], [2, 0.5, 2.5], rtol=0.01)
    assert_allclose(result[["alpha_relative", "mean_frequency"]], [0.8, 12], rtol=0.01)
    assert result["peak_frequency"] == pytest.approx(10, abs=0.3)
    assert result["median_frequency"] == pytest.approx(10, abs=0.3)


def test_band_power_equals_scipy_welch():
    x = signal.lfilter([1], [1, -0.7], RNG.normal(size=1024 * 80))
    hz, density = signal.welch(x, 1024, nperseg=1024, detrend="linear")
    result = of(BandPower("emg"), "emg", x, 1024)
    assert result["mid_power"] == pytest.approx(np.trapezoid(density[50:151], hz[50:151]))


def test_presets_fit_the_rate_unless_they_are_asked_for():
    x = RNG.normal(size=640)
    assert "gamma_power" not in of(BandPower(), "eeg", x, 64)
    with pytest.raises(ValueError, match="Nyquist"):
        of(BandPower("eeg"), "eeg", x, 64)


@pytest.mark.parametrize("rate", [4, 32, 700])
@pytest.mark.parametrize("per_minute", [6, 15, 40])
def test_breathing_as_a_sinusoid(rate, per_minute):
    t = np.arange(60 * rate) / rate
    x = 9 + np.sin(2 * np.pi * per_minute / 60 * t) + RNG.normal(0, 0.02, len(t))
    result = of(RespirationFeatures(), "resp", x, rate)
    assert result["rate"] == pytest.approx(per_minute, rel=0.02)
    assert_allclose(result[["amplitude", "ie_ratio"]], [2, 1], rtol=0.1)


def test_inspiration_is_the_rise():
    phase = np.arange(3200) / 32 % 5
    x = -np.cos(np.pi * np.where(phase < 2, phase / 2, 1 + (phase - 2) / 3))
    result = of(RespirationFeatures(), "resp", x, 32)
    assert_allclose(result[["inspiration_time", "expiration_time"]], [2, 3], atol=0.15)


@pytest.mark.parametrize("rate", [4, 125])
def test_noise_has_no_breaths(rate):
    assert of(RespirationFeatures(), "resp", RNG.normal(size=60 * rate), rate).isna().all()


def test_breathing_rate_matches_annotated_breaths(real_data):
    errors = []
    for path in sorted(real_data("bidmc").glob("*_Signals.csv")):
        x = pd.read_csv(path, skipinitialspace=True, usecols=["RESP"])["RESP"]
        marks = pd.read_csv(str(path).replace("Signals", "Breaths"), skipinitialspace=True)
        breaths = marks.iloc[:, 0].dropna().to_numpy() / 125
        windows, _ = make_windows(signal_frame({"resp": x}, 125), None, 60)
        for minute, found in enumerate(
            RespirationFeatures("rate").fit_transform(windows).to_numpy()
        ):
            errors.append(found[0] - 60 / np.diff(breaths[breaths // 60 == minute]).mean())
    assert len(errors) == 112
    assert np.mean(np.abs(errors) < 1) > 0.9


def test_quality_finds_planted_faults(study):
    x = RNG.normal(size=2000)
    x[:200], x[300:700], x[800:900] = np.nan, 0.5, 9
    result = of(SignalQuality(), "eeg", x, 200)
    assert result.to_dict() == {
        "missing_fraction": 0.1,
        "flat_fraction": 0.2,
        "clipped_fraction": 0.05,
        "quality": 0.65,
    }
    assert of(SignalQuality(), "ecg", RNG.normal(size=5120), 256)["quality"] == 0
    assert SignalQuality("quality").fit_transform(study).median().min() > 0.9


def test_quality_finds_periods_off_the_wrist():
    worn = np.arange(400) < 300
    signals = {"eda": np.where(worn, RNG.uniform(1, 2, 400), 0), "temp": np.where(worn, 33, 22)}
    result = SignalQuality("off_wrist_fraction").fit_transform(signal_frame(signals, 4))
    assert result.to_numpy().tolist() == [[0.25, 0.25]]


def test_physio_features_are_those_of_each_kind(study):
    result = PhysioFeatures().fit_transform(study)
    for step in (HRVFeatures(), EDAFeatures(), RespirationFeatures()):
        own = step.fit_transform(study)
        assert result[own.columns].equals(own)
    assert result[["ppg_pulse_amplitude", "temp_slope"]].notna().all(axis=None)
    prepared = EDADecomposer().fit_transform(BeatDetector().fit_transform(study))
    pd.testing.assert_frame_equal(PhysioFeatures().fit_transform(prepared), result)


def test_physio_features_cover_every_other_kind():
    x = np.sin(2 * np.pi * 2 * np.arange(2560) / 128)
    X = signal_frame(dict.fromkeys(["acc_x", "eeg", "emg", "eog", "dial"], x), 128)
    result = PhysioFeatures(quality=True).fit_transform(X).iloc[0]
    assert result["acc_x_peak_frequency"] == 2
    powers = result[["acc_x_movement_power", "eeg_delta_power"]]
    assert_allclose(powers, 0.5, rtol=0.03)
    assert_allclose(
        result[["emg_std", "eog_std", "dial_rms", "dial_quality"]] ** 2, [0.5, 0.5, 0.5, 1]
    )


def test_only_selected_features_are_computed(study, monkeypatch):
    everything = PhysioFeatures().fit_transform(study)
    chosen = PhysioFeatures(["scr_count", "ppg_rmssd", "mean_nn"]).fit_transform(study)
    assert chosen.equals(everything[["ecg_mean_nn", "ppg_rmssd", "ppg_mean_nn", "eda_scr_count"]])
    monkeypatch.setattr(_sources, "_detected_beats", lambda row: pytest.fail("detected beats"))
    PhysioFeatures(["scr_count"]).fit_transform(study)
    with pytest.raises(ValueError, match="Did you mean 'rmssd'"):
        PhysioFeatures(["RMSD"]).fit(study)


def test_nested_settings_and_remainder(study):
    step = PhysioFeatures(eda=EDAFeatures(["scr_count"]), columns="eda", remainder="passthrough")
    X = study[["eda"]].assign(age=30)
    result = step.set_params(eda__threshold=99).fit_transform(X)
    assert (
        result.columns.tolist() == step.get_feature_names_out().tolist() == ["eda_scr_count", "age"]
    )
    assert result.drop_duplicates().to_numpy().tolist() == [[0, 30]]


@pytest.mark.parametrize(
    ("step", "name"), [(HRVFeatures(kind="ppg"), "ppg"), (EDAFeatures(), "eda")]
)
def test_plain_arrays_give_the_same_numbers(study, step, name):
    expected = step.fit_transform(study[[name]])
    result = step.set_params(rate=study[name].dtype.rate).fit_transform(
        np.stack(study[name].tolist())
    )
    assert_allclose(result, expected)
    assert step.get_feature_names_out().tolist() == expected.columns.tolist()


def test_a_gap_takes_no_band_power():
    x = 2 * np.sin(2 * np.pi * 10 * np.arange(2560) / 128)
    x[900:1500] = x[2000] = np.nan
    assert of(BandPower(), "eeg", x, 128)["alpha_power"] == pytest.approx(2, rel=0.02)


def test_a_step_is_no_breathing():
    assert of(RespirationFeatures(), "resp", np.arange(1920) > 900, 32).isna().all()


def test_nested_settings_start_from_the_defaults(study):
    step = PhysioFeatures("scr_count").set_params(eda__threshold=99)
    assert not step.fit_transform(study).any(axis=None)
