import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

from skaffect import signal_frame
from skaffect.preprocessing import Butterworth, FIRFilter, GainControl, GapFiller, Resampler

NOISE = np.random.default_rng(0).normal(5, 1, (2, 70_000))


def tone(hz, rate, seconds=40):
    return np.sin(2 * np.pi * hz * np.arange(int(seconds * rate)) / rate)


def middle(x):
    return x[len(x) // 4 : -len(x) // 4]


def gain(step, hz, rate=256):
    x = tone(hz, rate)
    return middle(step.set_params(rate=rate).fit_transform([x])[0]).std() / middle(x).std()


@given(
    st.sampled_from([(0.5, None), (None, 30), (1, 40)]), st.integers(1, 6), st.integers(60, 5000)
)
def test_butterworth_equals_scipy(band, order, n):
    edges = [hz for hz in band if hz]
    kind = "bandpass" if len(edges) == 2 else "highpass" if band[0] else "lowpass"
    sos, x = signal.butter(order, np.squeeze(edges), kind, fs=256, output="sos"), NOISE[0, :n]
    step = Butterworth(*band, order=order, rate=256)
    assert_allclose(step.fit_transform([x])[0], signal.sosfiltfilt(sos, x), atol=1e-8)
    causal = signal.sosfilt(sos, x, zi=signal.sosfilt_zi(sos) * x[0])[0]
    assert_allclose(step.set_params(zero_phase=False).fit_transform([x])[0], causal, atol=1e-8)


@pytest.mark.parametrize("n_taps", [31, 301])
@pytest.mark.parametrize("n", [400, 70_000])
def test_fir_equals_plain_convolution(n_taps, n):
    taps, x = signal.firwin(n_taps, 20, fs=256), NOISE[0, :n]
    step = FIRFilter(lowpass=20, n_taps=n_taps, rate=256)
    mirrored = np.pad(x, n_taps // 2, "reflect", reflect_type="odd")
    assert_allclose(step.fit_transform([x])[0], np.convolve(mirrored, taps, "valid"))
    causal = signal.lfilter(taps, 1, x - x[0]) + x[0]
    assert_allclose(step.set_params(zero_phase=False).fit_transform([x])[0], causal)


@pytest.mark.parametrize("cls", [Butterworth, FIRFilter])
def test_frequency_response(cls):
    step = cls(1, 80, notch=[50, 60])
    assert_allclose([gain(step, hz) for hz in (5, 20)], 1, atol=0.01)
    assert_allclose([gain(step, hz) for hz in (1, 80)], 0.5, atol=0.02)
    assert_allclose([gain(step, hz) for hz in (0.2, 50, 60, 120)], 0, atol=0.01)


@pytest.mark.parametrize("cls", [Butterworth, FIRFilter])
def test_causal_output_ignores_the_future(cls):
    step = cls(1, 40, zero_phase=False, rate=256)
    assert_allclose(
        step.fit_transform(NOISE[:, :900]), step.fit_transform(NOISE)[:, :900], atol=1e-12
    )


@pytest.mark.parametrize("step", [Butterworth(0.5, 30), FIRFilter(0.5, 30), GainControl()])
def test_a_gap_does_not_spread(step):
    clean = tone(2, 256) + 3
    gapped = clean.copy()
    gapped[[0, 3000, 7000]] = np.nan, np.nan, np.inf
    expected, result = step.set_params(rate=256).fit_transform([clean, gapped])
    assert np.flatnonzero(~np.isfinite(result)).tolist() == [0, 3000, 7000]
    assert np.nanmax(np.abs(middle(result - expected))) < 1e-3


@pytest.mark.parametrize("step", [Butterworth(0.5), FIRFilter(None, 9), Resampler(100.1)])
def test_a_flat_line_stays_exactly_flat(step):
    assert np.ptp(step.set_params(rate=256).fit_transform(np.full((1, 999), 3.3))) == 0


@pytest.mark.parametrize("cls", [Butterworth, FIRFilter])
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lowpass": 10}, "below 2 Hz, the Nyquist frequency of 'eda'"),
        ({"notch": 50}, "Nyquist"),
        ({}, "at least one of"),
        ({"highpass": 1, "lowpass": 0.5}, "highpass below lowpass"),
        ({"lowpass": 1, "columns": "ppg"}, "name or kind 'ppg'"),
    ],
)
def test_wrong_settings(cls, settings, message):
    with pytest.raises(ValueError, match=message):
        cls(**settings).fit(signal_frame({"ecg": NOISE, "eda": NOISE}, {"ecg": 256, "eda": 4}))


def test_columns_take_names_or_kinds_and_the_rest_passes():
    X = signal_frame({"chest_ecg": NOISE, "ecg2": NOISE, "eda": NOISE}, 256).assign(age=[30, 40])
    for columns, changed in [("ECG", ["chest_ecg", "ecg2"]), (["ecg2", "eda"], ["ecg2", "eda"])]:
        result = Butterworth(1, columns=columns).fit_transform(X)
        assert [name for name in X if not result[name].equals(X[name])] == changed


def test_arrays_keep_their_shape_and_wide_frames_their_labels():
    step = Butterworth(1, rate=256)
    cube = NOISE[:, :600].reshape(2, 3, 200)
    assert_array_equal(step.fit_transform(cube)[:, 1], step.fit_transform(cube[:, 1]))
    wide = pd.DataFrame(NOISE[:, :3], index=["p", "q"], columns=list("abc"))
    assert step.fit_transform(wide).loc["q", "c"] == step.fit_transform(NOISE[:, :3])[1, 2]


RATES = st.sampled_from([4, 4.00408, 25, 64, 100 * np.pi, 256, 700])


@given(RATES, RATES, st.floats(0.02, 0.36))
def test_resampling_keeps_a_tone_in_place(old, new, share):
    hz = share * min(old, new)
    result = Resampler(new, rate=old).fit_transform([tone(hz, old)])[0]
    assert len(result) == np.ceil(int(40 * old) * new / old - 1e-6)
    assert_allclose(middle(result), middle(tone(hz, new, 41)[: len(result)]), atol=2e-3)


@given(st.sampled_from([4, 8, 50.3, 64, 100]), st.floats(0.505, 1.25))
def test_resampling_does_not_alias(new, share):
    assert gain(Resampler(new), share * new) < 1e-3


def test_resampling_is_seamless_over_long_rows():
    result = Resampler(256, rate=700).fit_transform([tone(3, 700, 200)])[0]
    assert_allclose(result[50:-50], tone(3, 256, 200)[50:-50], atol=1e-3)


def test_a_rate_per_column_and_gaps_in_place():
    x = np.ones(640)
    x[128:256] = np.nan
    X = signal_frame({"bvp": x, "ear_ppg": x, "eda": x}, 64)
    result = Resampler({"ear_ppg": 16, "ppg": 8}).fit_transform(X)
    assert [dtype.rate for dtype in result.dtypes] == [8, 16, 64]
    assert_array_equal(np.flatnonzero(np.isnan(result["bvp"].iloc[0])), np.arange(16, 32))
    with pytest.raises(ValueError, match="factor of at most"):
        Resampler(1e-4).fit(X)


def test_gap_filler_bridges_short_gaps_only():
    nan = np.nan
    x = [[nan, 1, nan, nan, 4, nan, nan, nan, 8, nan]]
    assert_array_equal(
        GapFiller(0.5, rate=4).fit_transform(x), [[1, 1, 2, 3, 4, nan, nan, nan, 8, 8]]
    )
    assert np.isnan(GapFiller(9, ends=False, rate=4).fit_transform(x)).sum() == 2


def test_gain_control_levels_a_changing_amplitude():
    x = tone(2, 256) * np.linspace(1, 6, 10_240)
    result = GainControl(rate=256).fit_transform([x, 1e6 * x, 0 * x])
    peaks = result[0].reshape(40, -1).max(axis=1)
    assert 0.8 < peaks.min() <= peaks.max() <= 1
    assert_allclose(result[1], result[0], atol=1e-12)
    assert not result[2].any()


@pytest.mark.parametrize("step", [Butterworth(1), FIRFilter(1), FIRFilter(None, 40), GainControl()])
def test_a_long_gapped_row_is_filtered_as_if_bridged(step):
    gapped = NOISE.copy()
    gapped[:, 32_000:33_000] = np.nan
    expected = step.set_params(rate=256).fit_transform(GapFiller(9, rate=256).fit_transform(gapped))
    assert_allclose(step.fit_transform(gapped), expected + 0 * gapped, atol=1e-9)
