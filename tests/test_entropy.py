"""Entropies and fractal measures against definitions, closed forms, antropy and nolds."""

from math import erf

import antropy
import neurokit2 as nk
import nolds
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skaffect import signal_frame
from skaffect._dsp.sorting import sort_order
from skaffect.features import EntropyFeatures, FractalFeatures

from . import _naive as naive
from ._naive import measure

NOISE = np.random.default_rng(0).normal(size=20_000)


def close(value, rel=1e-9):
    return pytest.approx(value, rel=rel, abs=1e-12, nan_ok=True)


@given(naive.series(12, 3000), st.sampled_from([0, 1e9, -1e15]))
def test_sorting_matches_numpy_beside_outliers(x, outlier):
    x = np.append(x, [outlier, outlier * 1e-3])
    order, values = sort_order(x)
    assert np.array_equal(order, np.argsort(x, kind="stable"))
    assert np.array_equal(values, np.sort(x))


@settings(max_examples=120)
@given(
    naive.series(40, 1100), st.sampled_from([1, 2, 2, 3, 5, 32]), st.sampled_from([0.05, 0.2, 1])
)
def test_template_entropies_follow_their_definitions(x, order, tolerance):
    names = ["sample_entropy", "approximate_entropy", "multiscale_entropy_3"]
    found = measure(EntropyFeatures(names, order=order, tolerance=tolerance), x)
    radius, coarse = tolerance * x.std(), x[: len(x) // 3 * 3].reshape(-1, 3).mean(1)
    assert found["sample_entropy"] == close(naive.sample_entropy(x, order, radius))
    assert found["approximate_entropy"] == close(naive.approximate_entropy(x, order, radius))
    if len(coarse) > order + 1:
        assert found["multiscale_entropy_3"] == close(naive.sample_entropy(coarse, order, radius))


@pytest.mark.parametrize("length", [1280, 1500])
@pytest.mark.parametrize("order", [1, 3])
def test_a_drifting_series_whose_distant_parts_never_match(length, order):
    x = np.random.default_rng(0).normal(0.2, 1, length).cumsum() % 150
    found = measure(EntropyFeatures(["sample_entropy", "approximate_entropy"], order=order), x)
    for name in found.index:
        assert found[name] == close(getattr(naive, name)(x, order, 0.2 * x.std()))


@given(naive.series(30), st.integers(1, 4), st.integers(1, 3))
def test_fuzzy_and_permutation_entropy_follow_their_definitions(x, order, k):
    step = EntropyFeatures(
        order=order, fuzzy_power=k, permutation_order=order + 1, permutation_delay=k
    )
    found = measure(step, x)
    assert found["fuzzy_entropy"] == close(naive.fuzzy_entropy(x, order, 0.2, k))
    assert found["permutation_entropy"] == close(naive.permutation_entropy(x, order + 1, k))


@settings(max_examples=80)
@given(naive.series(30, 700), st.integers(1, 5), st.integers(1, 4), st.integers(0, 6))
def test_correlation_dimension_follows_its_definition(x, dimension, delay, theiler):
    step = FractalFeatures(
        "correlation_dimension", dimension=dimension, delay=delay, theiler=theiler
    )
    assert measure(step, x).item() == close(
        naive.correlation_dimension(x, dimension, delay, theiler)
    )


@given(naive.series(130, 400, ties=False), st.integers(2, 12))
def test_fluctuation_and_higuchi_follow_their_definitions(x, k_max):
    intervals = np.round(800 + 20 * (x - x.mean()) / np.ptp(x), 6)
    X = signal_frame({}, {}, beats={"rr": np.cumsum([0, *intervals]) / 1000})
    found = FractalFeatures(k_max=k_max).fit_transform(X).iloc[0]
    for name, sizes in ("rr_dfa_alpha1", range(4, 17)), ("rr_dfa_alpha2", range(16, 65)):
        assert found[name] == close(naive.detrended_fluctuation(intervals, sizes), 1e-7)
    assert found["rr_higuchi_dimension"] == close(naive.higuchi_dimension(intervals, k_max))


@pytest.mark.parametrize("normalize", [False, True])
def test_real_windows_match_antropy(real_window, normalize):
    x = real_window
    found = measure(EntropyFeatures(normalize=normalize), x)
    assert found["sample_entropy"] == close(antropy.sample_entropy(x))
    assert found["approximate_entropy"] == close(antropy.app_entropy(x))
    assert found["permutation_entropy"] == close(antropy.perm_entropy(x, normalize=normalize))
    for part in x, x[1:]:
        found = measure(EntropyFeatures("spectral_entropy", normalize=normalize), part).item()
        assert found == close(antropy.spectral_entropy(part, 100, normalize=normalize))
    found = measure(FractalFeatures(), x)
    assert found["dfa"] == close(antropy.detrended_fluctuation(x), 1e-7)
    assert found["higuchi_dimension"] == close(antropy.higuchi_fd(x), 1e-7)


def test_real_windows_match_nolds_and_neurokit(real_window):
    x = real_window[:1000]
    found = measure(FractalFeatures(dimension=3, delay=4, theiler=0), x)
    assert found["correlation_dimension"] == close(nolds.corr_dim(x, 3, 4, fit="poly"))
    assert found["dfa"] == close(nolds.dfa(x, overlap=False, fit_exp="poly"), 1e-7)
    expected = nk.fractal_correlation(x, radius="nolds")[0]
    assert measure(FractalFeatures(), x)["correlation_dimension"] == close(expected)
    expected = nk.entropy_fuzzy(x, tolerance=0.2 * x.std())[0]
    assert measure(EntropyFeatures(), x)["fuzzy_entropy"] == close(expected)


def test_short_rows_use_the_boxes_of_nolds():
    expected = nolds.dfa(NOISE[:25], overlap=False, fit_exp="poly")
    assert measure(FractalFeatures("dfa"), NOISE[:25]).item() == close(expected)


def test_white_noise_in_closed_form():
    found = measure(EntropyFeatures(normalize=True), NOISE)
    for k in range(1, 6):  # the difference of two means of k samples has a variance of 2 / k
        assert found[f"multiscale_entropy_{k}"] == close(-np.log(erf(0.1 * k**0.5)), 0.02)
    assert found["permutation_entropy"] == close(1, 1e-3)
    assert measure(FractalFeatures(), NOISE).tolist() == close([0.5, 2, 2], 0.06)


def test_the_henon_map_has_its_known_dimension():
    x = [0.1, 0.1]
    for _ in range(5000):
        x.append(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2])
    assert measure(FractalFeatures(), x[100:])["correlation_dimension"] == close(1.21, 0.05)


def test_no_match_is_nan_not_infinity():
    assert np.isnan(measure(EntropyFeatures(tolerance=0.01), NOISE[:20])["sample_entropy"])


def test_exponents_need_two_of_their_largest_box():
    beats = [np.cumsum(0.8 + 0.01 * NOISE[:n]) for n in (20, 40, 140)]
    found = FractalFeatures().fit_transform(signal_frame({}, {}, beats={"rr": beats}))
    exponents = found[["rr_dfa", "rr_dfa_alpha1", "rr_dfa_alpha2"]]
    assert exponents.notna().sum(axis=1).tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="least < greatest"):
        measure(FractalFeatures(short=(16, 4)), NOISE)
