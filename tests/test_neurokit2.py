"""What docs/neurokit2.md calls equal is equal, and what it says of the differences holds."""

import re
from pathlib import Path

import neurokit2 as nk
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skaffect import Beats, signal_frame
from skaffect.datasets import make_affect_study
from skaffect.features import EntropyFeatures, FractalFeatures, HRVFeatures, PhysioFeatures
from skaffect.preprocessing import BeatDetector, Butterworth, EDADecomposer

PAGE = (Path(__file__).parents[1] / "docs/neurokit2.md").read_text("utf-8")
SERIES_STEPS = EntropyFeatures(), FractalFeatures()


def features(X, *steps):
    row = pd.concat([step.fit_transform(X).iloc[0] for step in steps])
    return row.rename(lambda name: name.removeprefix("x_"))


def samples(X, column):
    return np.asarray(X[column].iloc[0])


@pytest.fixture(scope="module")
def X():
    return make_affect_study(1, duration=300, artefacts=0, random_state=0).data[:1]


@pytest.fixture(scope="module")
def heart(X):
    """Return our features of some beats, and their samples at a rate that puts none on an edge."""
    peaks = np.round(997 * samples(BeatDetector().fit_transform(X), "ecg_beats")).astype(int)
    beats = signal_frame({}, {}, beats={"x": [Beats(peaks / 997, np.ones(len(peaks) - 1, bool))]})
    return features(beats, HRVFeatures(), *SERIES_STEPS), peaks


def test_the_table_of_equal_features(heart):
    ours, peaks = heart
    theirs = {**nk.hrv_time(peaks, 997).iloc[0], **nk.hrv_nonlinear(peaks, 997).iloc[0]}
    rows = PAGE.split("these are equal:\n\n")[1].split("\n\n")[0].splitlines()[2:]
    assert rows
    for row in rows:
        their_names, our_names = (re.findall(r"`(\w+)`", cell) for cell in row.split("|")[1:3])
        assert_allclose(ours[our_names], [theirs[n] for n in their_names], rtol=1e-6, err_msg=row)


def test_band_powers_are_those_without_normalising(heart):
    ours, peaks = heart
    theirs = nk.hrv_frequency(peaks, 997, normalize=False).iloc[0]
    assert_allclose(ours[["lf_power", "hf_power"]], theirs[["HRV_LF", "HRV_HF"]], rtol=0.2)
    assert nk.hrv_frequency(peaks, 997)["HRV_LF"].item() < 1 < ours["lf_power"]


def test_measures_of_a_series(X):
    x = samples(X, "ecg")[:600]
    theirs = {
        "sample_entropy": nk.entropy_sample(x),
        "approximate_entropy": nk.entropy_approximate(x),
        "permutation_entropy": nk.entropy_permutation(x, corrected=False),
        "fuzzy_entropy": nk.entropy_fuzzy(x, tolerance=0.2 * x.std()),
        "higuchi_dimension": nk.fractal_higuchi(x, k_max=10),
        "correlation_dimension": nk.fractal_correlation(x, radius="nolds"),
    }
    ours = features(signal_frame({"x": [x]}, 256), *SERIES_STEPS)
    assert_allclose(ours[list(theirs)], [value for value, _ in theirs.values()], rtol=1e-3)


def test_filter(X):
    ours = Butterworth(highpass=0.5, lowpass=30, order=2, columns="ecg").fit_transform(X)
    theirs = nk.signal_filter(samples(X, "ecg"), 256, 0.5, 30)
    assert_allclose(samples(ours, "ecg"), theirs, atol=1e-9)


@pytest.mark.parametrize(
    ("step", "method"),
    [(EDADecomposer(), "highpass"), (EDADecomposer("median", window=4), "smoothmedian")],
)
def test_tonic_part(X, step, method):
    theirs = nk.eda_phasic(samples(X, "eda"), 4, method=method)["EDA_Tonic"]
    assert_allclose(samples(step.fit_transform(X), "eda_tonic")[240:-240], theirs[240:-240], 1e-6)


def test_breaths_are_in_seconds(X):
    theirs = nk.rsp_intervalrelated(nk.rsp_process(samples(X, "resp"), 32)[0], 32).iloc[0]
    ours = PhysioFeatures(columns="resp").fit_transform(X).iloc[0]
    assert_allclose(
        ours[["resp_rate", "resp_amplitude", "resp_interval"]] * [1, 1, 1000],
        theirs[["RSP_Rate_Mean", "RAV_Mean", "RRV_MeanBB"]].astype(float),
        rtol=0.02,
    )
