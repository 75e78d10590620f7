import pickle
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
import tsfresh
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from tsfresh.feature_extraction import ComprehensiveFCParameters, feature_calculators

from benchmarks.ecg_beats import read_signal
from skaffect import Beats, signal_frame
from skaffect.features import TsfreshFeatures
from skaffect.windowing import Windower

SOME = {
    "mean": None,
    "variance": None,
    "skewness": None,
    "length": None,
    "count_above": [{"t": 0}],
    "large_standard_deviation": [{"r": 0.22}],
    "fft_coefficient": [{"coeff": k, "attr": "real"} for k in range(4)],
}


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def frame(rows):
    return signal_frame({"x": list(rows)}, 4)


def extracted(rows, settings):
    long = pd.concat(pd.DataFrame({"id": i, "x": x}) for i, x in enumerate(rows))
    table = tsfresh.extract_features(
        long, settings, column_id="id", n_jobs=0, disable_progressbar=True
    )
    return table.rename(columns=lambda name: "x" + name[2:]).replace([np.inf, -np.inf], np.nan)


def assert_same(found, expected):
    assert found.columns.tolist() == expected.columns.tolist()
    for name in found:
        assert_allclose(found[name], expected[name], rtol=1e-9, atol=1e-12, err_msg=name)


@pytest.mark.parametrize(
    ("preset", "width"), [("minimal", 10), ("efficient", 777), ("comprehensive", 783)]
)
def test_presets_equal_extract_features(preset, width):
    rows = [noise(300), np.round(noise(60).cumsum())]
    found = TsfreshFeatures(preset).fit_transform(frame(rows))
    settings = getattr(tsfresh.feature_extraction, f"{preset.capitalize()}FCParameters")()
    assert found.shape == (2, width)
    assert_same(found, extracted(rows, settings))


def test_real_windows_equal_extract_features(real_data):
    folder = real_data("stress-predict") / "Raw_data/S02"
    rows = [np.loadtxt(folder / f"{name}.csv", skiprows=2)[2000:2240] for name in ("EDA", "TEMP")]
    rows.append(read_signal(real_data("mitdb") / "115")[:720])
    settings = ComprehensiveFCParameters()
    assert_same(TsfreshFeatures(settings).fit_transform(frame(rows)), extracted(rows, settings))


@given(
    seed=st.integers(0, 2**32 - 1),
    n=st.integers(10, 200),
    step=st.sampled_from([1e-9, 0.1, 1, 3]),
    gain=st.sampled_from([1e-9, 0.01, 1, 1e9]),
    walk=st.booleans(),
    order=st.integers(2, 8),
    share=st.integers(0, 96).map(lambda k: k / 97),
)
def test_shortcuts_equal_the_calculators(seed, n, step, gain, walk, order, share):
    x = noise(n, seed=seed)
    x = np.round((x.cumsum() if walk else x) / step) * step * gain
    assume(np.ptp(x) > 0)
    settings = {
        "approximate_entropy": [{"m": order - 1, "r": share}],
        "permutation_entropy": [{"tau": 1 + seed % 3, "dimension": order}],
        "sample_entropy": None,
    }
    assert_same(TsfreshFeatures(settings).fit_transform(frame([x])), extracted([x], settings))


@pytest.fixture(scope="module")
def everything():
    return TsfreshFeatures("comprehensive").fit_transform(frame(noise(1, 120)))


@given(data=st.data())
def test_a_feature_does_not_depend_on_which_others_are_asked_for(everything, data):
    names = data.draw(st.lists(st.sampled_from(list(everything)), max_size=12, unique=True))
    names = list(dict.fromkeys([*names, "x_partial_autocorrelation__lag_0"]))
    found = TsfreshFeatures("comprehensive", features=names).fit_transform(frame(noise(1, 120)))
    assert_same(found, everything[names])


def test_beats_and_plain_arrays():
    intervals = np.round(800 + 30 * noise(50))
    beats = Beats(np.cumsum([0, *intervals]) / 1000, np.ones(50, bool))
    found = TsfreshFeatures(SOME).fit_transform(signal_frame({}, {}, beats={"x": [beats, None]}))
    assert_same(found[:1], extracted([intervals], SOME))
    assert found[1:].isna().all(axis=None)
    plain = TsfreshFeatures(SOME, rate=4).fit_transform(noise(3, 2, 40))
    assert_allclose(plain[:, 10:], extracted(noise(3, 2, 40)[:, 1], SOME))


def test_bad_rows_are_nan_and_quiet_and_leave_the_filters_alone():
    x = noise(80)
    rows = [None, x[:0], x[:9], np.full(80, 3.3), np.where(np.arange(80) < 30, np.nan, x)]
    rows += [np.r_[x[:9], np.inf, x[9:]], x, x[:10], np.arange(80) == 3, np.arange(80), x * 1e90]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        filters, errors = list(warnings.filters), np.geterr()
        step = TsfreshFeatures("comprehensive", n_jobs=2)
        result = step.fit_transform(frame(r if r is None else r * 1.0 for r in rows))
        assert (warnings.filters, np.geterr()) == (filters, errors)
    assert caught == []
    assert result[:5].isna().all(axis=None)
    assert_array_equal(result.iloc[5], result.iloc[6])
    assert not np.isinf(result).any(axis=None)
    assert (result[5:].notna().mean(axis=1) > 0.4).all()


@pytest.mark.parametrize(
    ("name", "setting", "fewest"),
    [
        ("ar_coefficient", {"coeff": 10, "k": 10}, 22),
        ("c3", {"lag": 6}, 13),
        ("time_reversal_asymmetry_statistic", {"lag": 6}, 13),
        ("approximate_entropy", {"m": 10, "r": 0.2}, 12),
    ],
)
def test_no_stand_in_for_a_short_row(name, setting, fewest):
    rows = [noise(fewest - 2), noise(fewest - 1), noise(fewest)]
    found = TsfreshFeatures({name: [setting]}).fit_transform(frame(rows)).iloc[:, 0]
    expected = extracted(rows, {name: [setting]}).iloc[:, 0]
    assert expected[0] == 0 != expected[2]
    assert_allclose(found, [np.nan, np.nan, expected[2]])


def test_own_calculators_and_those_that_fail_on_a_row():
    def hundredth(x):
        x -= 1
        return x[99]

    found = TsfreshFeatures({hundredth: None, "mean": None}).fit_transform(
        frame([np.arange(50.0), np.arange(100.0)])
    )
    assert found.columns.tolist() == ["x_hundredth", "x_mean"]
    assert_array_equal(found, [[np.nan, 24.5], [98, 49.5]])


LEVELS = np.arange(90) % 3
SHIFTED = noise(90, 40) + 0.5 * LEVELS[:, None]


@pytest.mark.parametrize(
    "y",
    [LEVELS == 2, LEVELS, np.array(["low", "mid", "high"])[LEVELS], LEVELS + noise(90, seed=1) / 3],
    ids=["binary", "multiclass", "strings", "regression"],
)
def test_selection_equals_tsfresh(y):
    table = extracted(SHIFTED, SOME)
    target = pd.Series(y, dtype=float if y.dtype == float else object)
    expected = tsfresh.select_features(table, target, n_jobs=0)
    step = TsfreshFeatures(SOME, select=True)
    found = step.fit_transform(frame(SHIFTED), pd.Series(y, index=np.arange(90)[::-1]))
    assert {"x_mean"} < set(found) == set(expected) < set(table)
    assert_same(found, table[step.get_feature_names_out()])
    assert pickle.loads(pickle.dumps(step)).transform(frame(SHIFTED)).equals(found)
    assert step.relevance_.query("relevant").index.tolist() == found.columns.tolist()
    assert_array_equal(step.set_params(rate=4).fit_transform(SHIFTED, y), found)


def test_selection_skips_what_is_missing_and_passes_columns_through():
    X = frame([None, np.zeros(40), *SHIFTED[2:]]).assign(site="a")
    y = [None if i == 5 else "abc"[level] for i, level in enumerate(LEVELS)]
    settings = {**SOME, "autocorrelation": [{"lag": 50}]}
    step = TsfreshFeatures(settings, select=True, remainder="passthrough")
    found = step.fit_transform(X, y)
    rest = np.delete(np.arange(90), [0, 1, 5])
    clean = TsfreshFeatures(settings, select=True).fit(X.iloc[rest], LEVELS[rest])
    pd.testing.assert_frame_equal(step.relevance_, clean.relevance_)
    assert found.columns.tolist() == [*clean.get_feature_names_out(), "site"]
    assert found["x_mean"].isna().tolist() == [True] * 2 + [False] * 88


def test_only_selected_features_are_computed_and_each_once():
    calls = []

    def moment(x, order):
        calls.append(order)
        return np.mean(x**order)

    step = TsfreshFeatures({moment: [{"order": 0}, {"order": 1}]}, select=True)
    step.fit_transform(frame(SHIFTED), LEVELS)
    assert calls.count(1) == 1 + 90
    calls.clear()
    step.transform(frame(SHIFTED[:4]))
    assert calls == [1] * 4


def test_the_best_feature_stays_when_none_is_relevant():
    step = TsfreshFeatures(SOME, select=True)
    with pytest.warns(UserWarning, match="no relevant feature at fdr_level=0.05"):
        found = step.fit_transform(frame(noise(90, 40)), LEVELS)
    assert found.columns.tolist() == [step.relevance_["p_value"].idxmin()]
    with pytest.warns(UserWarning, match="keeps only 'x_length'"):
        step.set_params(settings={"length": None}).fit(frame(SHIFTED), LEVELS)


def test_selection_inside_cross_validation():
    step = TsfreshFeatures("minimal", select=True)
    model = make_pipeline(step, LogisticRegression(max_iter=1000))
    assert cross_val_score(model, frame(SHIFTED), LEVELS, cv=3).mean() > 0.75
    assert step.step_tags.learns
    assert not TsfreshFeatures().step_tags.learns


@pytest.mark.parametrize(
    ("y", "task", "message"),
    [
        (None, "auto", "requires y"),
        (LEVELS[:9], "auto", r"each of 90 rows; got y of shape \(9,\)"),
        (np.ones(90), "auto", "two or more classes"),
        (LEVELS.astype(str), "regression", "expected numbers"),
    ],
)
def test_wrong_labels(y, task, message):
    with pytest.raises(ValueError, match=message):
        TsfreshFeatures("minimal", select=True, task=task).fit(frame(SHIFTED), y)


def test_selection_after_a_windower_says_what_to_do():
    model = make_pipeline(Windower(5), TsfreshFeatures("minimal", select=True))
    with pytest.raises(ValueError, match="Windower makes more rows than labels: use make_windows"):
        model.fit(frame(SHIFTED), LEVELS)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"meen": None}, "Did you mean 'mean'"),
        ({"quantile": None}, "settings that quantile takes"),
        ({"quantile": [{"q": 2}]}, "with {'q': 2} it raised"),
        ({"approximate_entropy": [{"m": 40, "r": 0.2}]}, "from 1 to 32"),
        ({"quantile": 0.5}, "list of dicts"),
        ({"fft_coefficient": [{"coeff": 1}]}, "KeyError"),
        ({"linear_trend_timewise": [{"attr": "slope"}]}, "no time index"),
        ("comprehensive", "at most 20,000.*Resampler"),
    ],
)
def test_wrong_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        TsfreshFeatures(settings).fit_transform(frame(noise(1, 20_001)))


def test_long_rows_pass_without_the_quadratic_calculators():
    step = TsfreshFeatures("comprehensive", features="length")
    assert step.fit_transform(frame(noise(1, 20_001))).iloc[0, 0] == 20_001


def test_missing_packages_are_named(monkeypatch):
    monkeypatch.setattr(feature_calculators.matrix_profile, "dependency_available", False)
    with pytest.raises(ImportError, match="matrix_profile needs an optional package"):
        TsfreshFeatures({"matrix_profile": [{"feature": "min"}]}).fit(frame(SHIFTED))
    monkeypatch.setitem(sys.modules, "tsfresh", None)
    with pytest.raises(ImportError, match=r"skaffect\[series\]"):
        TsfreshFeatures({"mean": None}).fit(frame(SHIFTED))
