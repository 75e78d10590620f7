import subprocess
import sys
import warnings

import nolds
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.ecg_beats import read_signal
from skaffect import Beats, signal_frame
from skaffect.features import Cached, NoldsFeatures

SPECTRUM = [f"lyapunov_{k}" for k in range(1, 5)]
SEEDS = st.integers(0, 2**32 - 1)


def ours(x, features=None, **settings):
    return NoldsFeatures(features, rate=1, **settings).fit_transform([x])[0]


def theirs(function, x, **settings):
    """Return what nolds gives, or NaN where it finds the series too short."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return function(x, **settings)
        except ValueError:
            return np.nan


def all_of_nolds(x):
    largest, hurst = (theirs(f, x, fit="poly") for f in (nolds.lyap_r, nolds.hurst_rs))
    return np.r_[largest, nolds.lyap_e(x), hurst]


def noise(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def orbit(next_value, n):
    x = [0.1, 0.3]
    for _ in range(n + 100):
        x.append(next_value(x[-1], x[-2]))
    return np.array(x[-n:])


def wrist(real_data, name):
    return np.loadtxt(real_data("stress-predict") / f"Raw_data/S02/{name}.csv", skiprows=2)


@pytest.mark.parametrize("name", ["ECG", "EDA", "BVP"])
def test_real_windows_equal_nolds(real_data, name):
    x = read_signal(real_data("mitdb") / "115") if name == "ECG" else wrist(real_data, name)
    assert_allclose(ours(x[2000:3000]), all_of_nolds(x[2000:3000]), atol=1e-9)


def test_rounding_in_coarse_steps_is_not_taken_for_signal(real_data):
    x = wrist(real_data, "TEMP")[2000:3000]
    assert_allclose(ours(x, "lyapunov"), theirs(nolds.lyap_r, x, fit="poly"), atol=1e-12)
    assert_allclose(ours(x, "hurst"), ours(np.round(x * 100), "hurst"), atol=1e-9)
    assert np.abs(ours(x, SPECTRUM)).max() < 0.3


@given(
    seed=SEEDS,
    n=st.integers(10, 400),
    dimension=st.integers(1, 18),
    delay=st.none() | st.integers(1, 5),
    theiler=st.none() | st.integers(0, 30),
    steps=st.integers(2, 20),
    offset=st.sampled_from([0, 5]),
    decimals=st.sampled_from([0, 1, 12]),
)
def test_rosenstein_equals_nolds(seed, n, dimension, delay, theiler, steps, offset, decimals):
    x = np.round(np.convolve(noise(n + 3, seed), np.ones(4), "valid") + offset, decimals) * 0.1
    found = ours(
        x, "lyapunov", dimension=dimension, delay=delay, theiler=theiler, trajectory_length=steps
    )
    settings = {"emb_dim": dimension, "lag": delay, "min_tsep": theiler, "trajectory_len": steps}
    reference = theirs(nolds.lyap_r, x, fit="poly", debug_data=True, **settings)
    has_a_line = isinstance(reference, tuple) and len(reference[1][0]) > 1
    assert_allclose(found, reference[0] if has_a_line else np.nan, atol=1e-10)


@given(
    seed=SEEDS,
    n=st.integers(10, 250),
    size=st.integers(2, 5),
    delay=st.integers(1, 3),
    spare=st.none() | st.integers(1, 9),
    theiler=st.integers(0, 10),
)
def test_eckmann_equals_nolds(seed, n, size, delay, spare, theiler):
    x, fewest = noise(n, seed).cumsum(), spare and size + spare
    names = [f"lyapunov_{k + 1}" for k in range(size)]
    found = ours(
        x, names, n_exponents=size, spectrum_delay=delay, n_neighbors=fewest, theiler=theiler
    )
    settings = {"emb_dim": (size - 1) * delay + 1, "matrix_dim": size, "min_nb": fewest}
    assert_allclose(found, theirs(nolds.lyap_e, x, min_tsep=theiler, **settings), atol=1e-8)


@given(
    seed=SEEDS,
    n=st.integers(32, 30_000),
    sizes=st.none() | st.lists(st.integers(2, 32), min_size=2, unique=True),
    corrected=st.booleans(),
)
def test_hurst_equals_nolds(seed, n, sizes, corrected):
    x = noise(n, seed) + 0.05 * noise(n, seed + 1).cumsum()
    expected = nolds.hurst_rs(x, sizes, fit="poly", corrected=corrected)
    found = ours(x, "hurst", hurst_sizes=sizes, hurst_corrected=corrected)
    assert_allclose(found, expected, atol=1e-10)


def test_known_exponents():
    logistic = orbit(lambda x, _: 4 * x * (1 - x), 3000)
    found = ours(logistic, "lyapunov", dimension=2, delay=1, trajectory_length=5)
    assert_allclose(found, np.log(2), atol=0.01)
    henon = orbit(lambda x, before: 1 - 1.4 * x * x + 0.3 * before, 10_000)
    found = ours(henon, SPECTRUM[:2], n_exponents=2, spectrum_delay=1, n_neighbors=20)
    assert_allclose([found[0], found.sum()], [0.419, np.log(0.3)], rtol=0.08)
    assert abs(ours(np.sin(np.arange(3000) * 0.1), "lyapunov")) < 0.002
    assert_allclose(ours(noise(50_000), "hurst", max_length=10), 0.5, atol=0.03)
    assert_allclose(ours(noise(50_000).cumsum(), "hurst", hurst_corrected=False), 1, atol=0.03)


def test_a_linear_system_gives_its_own_rates():
    x = 0.99 ** np.arange(600) + (-0.98) ** np.arange(600)
    found = ours(x, SPECTRUM[:2], n_exponents=2, spectrum_delay=1)
    assert_allclose(found, np.log([0.99, 0.98]), atol=1e-3)


def test_center_frees_the_settings_from_the_offset():
    x = np.convolve(noise(600), np.ones(8), "valid")
    expected = theirs(nolds.lyap_r, x - x.mean(), fit="poly")
    assert_allclose(ours(x + 100, "lyapunov", center=True), expected, atol=1e-9)
    assert abs(ours(x + 100, "lyapunov") - expected) > 0.01


def test_beats_are_read_as_intervals_beside_signals():
    intervals = 800 + 30 * noise(300)
    beats = Beats(np.cumsum([0, *intervals]) / 1000, np.ones(300, bool))
    result = NoldsFeatures().fit_transform(
        signal_frame({"x": [noise(240)]}, 1, beats={"rr": [beats]})
    )
    assert result.columns[:6].tolist() == [f"x_{n}" for n in ["lyapunov", *SPECTRUM, "hurst"]]
    assert_allclose(result.iloc[0], np.r_[all_of_nolds(noise(240)), all_of_nolds(intervals)], 1e-6)


def test_bad_rows():
    x = noise(300)
    rows = [None, x[:0], x[:12], np.full(300, 3.3), np.where(np.arange(300) < 99, np.nan, x)]
    rows += [np.r_[x[:99], np.inf, np.nan, x[99:]], x * 1e90, x * 1e-90, x]
    result = NoldsFeatures(n_jobs=2).fit_transform(signal_frame({"x": rows}, 4)).to_numpy()
    assert np.isnan(result[:5]).all()
    assert_allclose(result[5:], np.tile(all_of_nolds(x), (4, 1)), atol=1e-9)


def test_exact_repeats_have_no_divergence_to_measure():
    assert np.isnan(ours(np.tile([0.0, 1, 3], 200), ["lyapunov", "lyapunov_4"])).all()


def test_needs_neither_nolds_nor_random_numbers():
    code = (
        "import sys, numpy as np; sys.modules['nolds'] = None;"
        "from skaffect.features import NoldsFeatures as F; np.random.seed(0);"
        "F('hurst', rate=1).fit_transform([np.sin(np.arange(99))]);"
        "sys.exit(np.random.rand() != np.random.RandomState(0).rand())"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
    assert_array_equal(ours(noise(500)), ours(noise(500)))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_length": 99}, "at most 99.*Resampler"),
        ({"n_neighbors": 3}, "at least n_exponents=4"),
        ({"hurst_sizes": [8, 8]}, "two or more different integers"),
        ({"hurst_sizes": [1, 8]}, "from 2 up"),
        ({"hurst_sizes": [2.5, 8]}, r"got \[2.5, 8\]"),
    ],
)
def test_wrong_calls(settings, message):
    with pytest.raises(ValueError, match=message):
        ours(noise(100), **settings)


OPTIONS = {
    "lyap_r": [{}, {"emb_dim": 3, "lag": 2, "min_tsep": 5}, {"fit_offset": 2, "tau": 0.5}],
    "lyap_e": [{}, {"emb_dim": 5, "matrix_dim": 3}],
    "sampen": [{}, {"tolerance": 0.5, "dist": nolds.rowwise_euclidean}],
    "corr_dim": [{"emb_dim": 2, "lag": 3}, {"emb_dim": 2, "rvals": [0.5, 1, 2]}],
    "hurst_rs": [{}, {"nvals": np.array([8, 16, 32]), "unbiased": False}],
    "dfa": [{}, {"order": 2, "overlap": False}],
    "mfhurst_b": [{}, {"qvals": [1, 2, 3]}],
    "mfhurst_dm": [{}, {"qvals": [1, 2], "max_dists": range(4, 8)}],
}


@pytest.mark.parametrize("name", OPTIONS)
def test_settings_reach_every_measure(name):
    x = noise(300).cumsum()
    fit = {"dfa": {"fit_exp": "poly"}, "sampen": {}, "lyap_e": {}}.get(name, {"fit": "poly"})
    expected = [np.ravel(theirs(getattr(nolds, name), x, **fit, **each)) for each in OPTIONS[name]]
    found = ours(x, settings={name: OPTIONS[name]})
    assert_allclose(found, np.concatenate(expected), atol=1e-9, equal_nan=False)


def test_settings_name_the_columns():
    settings = {"dfa": None, "lyap_r": {"tau": 2}, "mfhurst_dm": {"qvals": [1, 2]}}
    step = NoldsFeatures(settings=settings, rate=1).fit([noise(100)])
    parts = "1", "2", "sd_1", "sd_2"
    multifractal = {f"x_mfhurst_dm_{part}__qvals_1_2": "1" for part in parts}
    assert step.units_ == {"x_dfa": "1", "x_lyap_r__tau_2": ""} | multifractal
    assert ours(noise(100), "dfa", settings=settings).shape == (1,)


def test_ransac_is_repeatable_and_leaves_numpys_generator_alone():
    X = signal_frame({"x": [noise(200, seed).cumsum() for seed in range(4)]}, 1)
    step = NoldsFeatures(settings={"dfa": {"fit_exp": "RANSAC"}}, n_jobs=2)
    np.random.seed(7)  # noqa: NPY002
    found = step.fit_transform(X)
    assert np.random.rand() == np.random.RandomState(7).rand()  # noqa: NPY002
    assert_array_equal(Cached(step).fit_transform(X[::-1])[::-1], found)
    np.random.seed(0)  # noqa: NPY002
    assert found.iloc[2, 0] == theirs(nolds.dfa, np.asarray(X["x"].iloc[2]))


@pytest.mark.filterwarnings("error")
def test_settings_give_nan_for_bad_rows():
    rows = [[], [np.nan] * 50, [1.0] * 50, noise(5), noise(12)]
    settings = {name: options[0] for name, options in OPTIONS.items()} | {"dfa": {"nvals": [4, 20]}}
    found = NoldsFeatures(settings=settings).fit_transform(signal_frame({"x": rows}, 1))
    assert found[:4].isna().all(axis=None)
    assert found.filter(regex="lyap|dfa").isna().all(axis=None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"sample_entropy": None}}, "keys are among.*sampen"),
        ({"settings": {"dfa": {"debug_plot": True}}}, "without the options for debugging"),
        ({"settings": {"corr_dim": None}}, "emb_dim"),
        ({"settings": {"dfa": {"fit_exp": "ransack"}}}, "invalid fitting mode"),
        ({"settings": {"lyap_r": None}, "dimension": 3}, "either settings or dimension"),
        ({"settings": {"lyap_r": {"fit_offset": 1}}}, "at most 10,000"),
        ({"settings": {"sampen": None}, "max_length": 99}, "at most 99"),
    ],
)
def test_wrong_settings(options, message):
    with pytest.raises(ValueError, match=message):
        ours(noise(10_001), **options)


def test_settings_name_the_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "nolds", None)
    with pytest.raises(ImportError, match=r"skaffect\[series\]"):
        ours(noise(100), settings={"dfa": None})
