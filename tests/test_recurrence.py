"""Recurrence measures and embeddings against definitions, pyunicorn and NeuroKit2."""

import tracemalloc

import matplotlib
import neurokit2 as nk
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.integrate import odeint
from sklearn.metrics import mutual_info_score

from benchmarks._nonlinear_peers import pyunicorn_measures
from skaffect import signal_frame
from skaffect.features import (
    EntropyFeatures,
    FractalFeatures,
    RecurrenceFeatures,
    false_neighbours,
    mutual_information,
    recurrence_plot,
)
from skaffect.plotting import RecurrenceDisplay

from . import _naive as naive
from ._naive import measure

RNG = np.random.default_rng(0)
WAVE = np.sin(np.arange(3000) * np.pi / 20) + RNG.normal(0, 0.3, 3000)


@st.composite
def plots(draw):
    x = draw(naive.series(30, 200))
    threshold = draw(st.sampled_from(["diameter", "rate", "std", None]))
    return x, {
        "dimension": draw(st.integers(1, 4)),
        "delay": draw(st.integers(1, 5)),
        "threshold": threshold or np.ptp(x) / 5,
        "fraction": draw(st.sampled_from([0.003, 0.1, 0.5, 1.0])),
        "norm": draw(st.sampled_from(list(naive.METRICS))),
        "theiler": draw(st.sampled_from([0, 1, 2, 7, 64, 65] if len(x) > 150 else [0, 1, 2, 7])),
    }


@settings(max_examples=250)
@given(plots(), st.tuples(*[st.integers(1, 4)] * 3))
def test_plot_and_measures_follow_their_definitions(case, shortest):
    x, params = case
    plot, threshold = naive.recurrence_plot(x, **params)
    lines = dict(zip(["min_diagonal", "min_vertical", "min_white"], shortest, strict=True))
    found = measure(RecurrenceFeatures(**params, **lines), x)
    assert found["recurrence_threshold"] == pytest.approx(threshold, rel=1e-12)
    ours = recurrence_plot(x, **params)
    # A threshold that is one of the distances falls on either side of it by rounding.
    differing = np.count_nonzero(ours != (plot == 1))
    assert differing <= (2 if x[0] % 1 and params["threshold"] != "std" else 0)
    expected = pd.Series(naive.recurrence_measures(np.where(plot < 0, -1, ours), shortest))
    pd.testing.assert_series_equal(found[expected.index], expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("levels", [2, 7, 10**9])
@pytest.mark.parametrize("fraction", [0.002, 0.05, 0.6, 0.999])
def test_a_fixed_rate_over_more_distances_than_are_kept(levels, fraction):
    x = np.round(WAVE[:1500] * levels / 4)
    params = {"dimension": 2, "delay": 3, "threshold": "rate", "fraction": fraction, "theiler": 0}
    _, threshold = naive.recurrence_plot(x, norm="manhattan", **params)
    found = measure(RecurrenceFeatures(norm="manhattan", **params), x)
    assert found["recurrence_threshold"] == threshold


@pytest.mark.parametrize("norm", list(naive.METRICS))
def test_real_windows_match_pyunicorn(real_window, norm):
    x, params = real_window, {"dimension": 3, "delay": 8, "norm": norm}
    for ours, theirs in [
        ({"threshold": x.std() / 3}, {"threshold": x.std() / 3}),
        ({"threshold": "rate", "fraction": 0.05}, {"recurrence_rate": 0.05}),
    ]:
        expected = pd.Series(pyunicorn_measures(x, dim=3, tau=8, metric=norm, **theirs))
        found = measure(RecurrenceFeatures(**params, **ours), x)
        pd.testing.assert_series_equal(found[expected.index], expected, rtol=1e-7)


def test_neurokit_conventions_are_those_of_theiler_1():
    expected = nk.complexity_rqa(WAVE[:300], dimension=3, delay=2, tolerance=0.7)[0].iloc[0]
    found = measure(RecurrenceFeatures(dimension=3, delay=2, threshold=0.7, theiler=1), WAVE[:300])
    ours = "recurrence_rate recurrence_decay determinism determinism_ratio mean_diagonal divergence"
    theirs = "RecurrenceRate DiagRec Determinism DeteRec L Divergence"
    np.testing.assert_allclose(found[ours.split()], expected[theirs.split()], rtol=1e-9)


def test_a_periodic_series_in_closed_form():
    found = measure(RecurrenceFeatures(dimension=2, delay=1, threshold=0.5), np.arange(101.0) % 10)
    assert found[["recurrence_rate", "determinism", "laminarity"]].tolist() == [0.1, 1, 0]
    assert found[["longest_diagonal", "mean_diagonal", "longest_white"]].tolist() == [90, 50, 9]
    assert found["diagonal_entropy"] == pytest.approx(np.log(9))
    assert np.isnan(found[["trapping_time", "laminarity_ratio"]]).tolist() == [True, False]


@given(naive.series(ties=False))
def test_mutual_information_matches_scikit_learn(x):
    count = int(np.clip(np.sqrt(len(x) / 5), 2, 16))
    bins = np.digitize(x, np.histogram_bin_edges(x, count)[1:-1])
    expected = [mutual_info_score(bins[:-k], bins[k:]) for k in range(1, 6)]
    np.testing.assert_allclose(mutual_information(x, 5), expected, atol=1e-12)


@given(naive.series(40, 600, ties=False), st.integers(1, 4), st.integers(0, 5))
def test_false_neighbours_follow_their_definition(x, delay, theiler):
    assume(len(np.unique(x)) == len(x))
    expected = [naive.false_share(x, m, delay, theiler) for m in range(1, 6)]
    np.testing.assert_allclose(false_neighbours(x, delay, 5, theiler=theiler), expected)


def test_known_systems_get_their_embedding():
    def lorenz(p, _):
        return 10 * (p[1] - p[0]), p[0] * (28 - p[2]) - p[1], p[0] * p[1] - 8 / 3 * p[2]

    x = odeint(lorenz, [1, 1, 1], np.arange(0, 110, 0.01))[1000:, 0]
    found = measure(RecurrenceFeatures(["embedding_delay", "embedding_dimension"]), x)
    assert 14 <= found["embedding_delay"] <= 20  # 0.16 to 0.17 in the literature
    assert found["embedding_dimension"] == 3


def test_fit_learns_one_embedding_per_column_from_its_good_rows():
    slow = np.sin(np.arange(3000) * np.pi / 40) + RNG.normal(0, 0.3, 3000)
    X = signal_frame({"a": [WAVE, np.ones(99), WAVE, slow], "b": [slow, None, slow, WAVE]}, 100)
    step = RecurrenceFeatures(dimension="fit", delay="fit").fit(X)
    assert step.delay_ == pytest.approx({"a": 10, "b": 20}, rel=0.2)
    fixed = RecurrenceFeatures(dimension=step.dimension_["a"], delay=step.delay_["a"], columns="a")
    expected = fixed.fit_transform(X)
    assert step.transform(X)[expected.columns].equals(expected)
    with pytest.raises(ValueError, match="a row of 'a' to learn the embedding from"):
        step.fit(X[1:2])


def test_intervals_are_a_series_like_any_other():
    intervals = np.round(800 + 30 * WAVE[:200])
    beats = signal_frame({}, {}, beats={"rr": np.cumsum([0, *intervals]) / 1000})
    for step in RecurrenceFeatures(threshold=20.5), EntropyFeatures(), FractalFeatures():
        expected = measure(step, intervals).add_prefix("rr_")
        found = step.fit_transform(beats).iloc[0][expected.index]
        np.testing.assert_allclose(found, expected)
    assert np.array_equal(recurrence_plot(beats["rr"].iloc[0]), recurrence_plot(intervals))


def test_gaps_are_cut_out():
    spoiled = np.insert(WAVE, 1000, [np.nan] * 50)
    assert measure(EntropyFeatures(), spoiled).equals(measure(EntropyFeatures(), WAVE))


@pytest.mark.parametrize("step", [RecurrenceFeatures, EntropyFeatures, FractalFeatures])
def test_long_rows_are_refused(step):
    with pytest.raises(ValueError, match=r"at most 100,000; 'x' has one of 9,000,000.*Resampler"):
        measure(step(), np.resize(WAVE, 9_000_000))


def test_linear_measures_take_any_length():
    assert measure(FractalFeatures("dfa"), RNG.normal(size=200_000))["dfa"] == pytest.approx(
        0.5, 0.1
    )


@pytest.mark.parametrize(
    "step", [RecurrenceFeatures(threshold="rate"), EntropyFeatures(), FractalFeatures()]
)
def test_memory_is_linear(step):
    x = np.sin(np.arange(20_000) / 50) + RNG.normal(0, 0.01, 20_000)
    measure(step, x[:500])
    tracemalloc.start()  # which sees Numba's arrays too
    measure(step, x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert x.nbytes < peak < len(x) ** 2 / 8 / 5  # a fifth of a matrix of bits


@pytest.mark.parametrize(
    ("x", "params", "message"),
    [
        (np.ones(50), {}, "samples that vary"),
        (np.append(WAVE, np.nan), {}, "1 are missing"),
        (WAVE[:20], {"dimension": 5, "delay": 5}, "too few for dimension=5"),
        (np.resize(WAVE, 40_000), {}, "Resampler"),
        (WAVE, {"threshold": "10%"}, "'threshold' parameter"),
    ],
)
def test_a_plot_of_bad_input_says_why(x, params, message):
    with pytest.raises(ValueError, match=message):
        recurrence_plot(x, **params)


def test_the_display_shows_the_plot_in_seconds():
    matplotlib.use("agg")
    cell = signal_frame({"x": WAVE}, 100)["x"].iloc[0]
    display = RecurrenceDisplay.from_signal(cell, dimension=1, delay=1)
    assert display.image_.get_extent() == [0, 30, 0, 30]
    assert display.image_.get_array().mean() == pytest.approx(display.matrix.mean())
    image = display.image_.get_array()  # two samples to a pixel, so the period is 20
    assert np.diag(image, 20).mean() > 3 * np.diag(image, 10).mean()
