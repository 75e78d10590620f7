"""Each feature's unit, against how it scales, against the manual, and on its way to an export."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skaffect import io, signal_frame
from skaffect.datasets import make_affect_study
from skaffect.features import (
    BandPower,
    Cached,
    EDAFeatures,
    EntropyFeatures,
    EventRelatedFeatures,
    FearFeatures,
    FractalFeatures,
    FunctionFeatures,
    HRVFeatures,
    NoldsFeatures,
    PhysioFeatures,
    RecurrenceFeatures,
    StatisticalFeatures,
)
from skaffect.preprocessing import Butterworth, SubjectScaler
from skaffect.windowing import Windower, WindowPooling

X = make_affect_study(1, duration=60, artefacts=0, random_state=0).data
SERIES_STEPS = [EntropyFeatures(), FractalFeatures(), NoldsFeatures(), RecurrenceFeatures()]


def power_of(base, unit):
    """Return the power of `base` in a unit such as ``µS²``, ``1/s`` or ``µS s/min``."""
    total = 0
    for divides, name, squared in re.findall(r"(/?)([^ /²]+)(²?)", unit):
        total += (name == base) * (-1 if divides else 1) * (2 if squared else 1)
    return total


def assert_scales(step, before, after, factor_of, but=()):
    first, second = step.fit_transform(before), step.fit_transform(after)
    assert "" not in step.units_.values()
    assert first.notna().any().mean() > 0.8
    expected = first * pd.Series({name: factor_of(unit) for name, unit in step.units_.items()})
    is_right = np.isclose(second, expected, rtol=1e-3, atol=1e-9, equal_nan=True).all(axis=0)
    assert [name for name in first.columns[~is_right] if not name.endswith(but)] == []


def in_volts(names, gain=1.0):
    rng, signals = np.random.default_rng(0), {}
    for name in names:
        # Rounded samples tie, and a gain's own rounding would pick other neighbours among them.
        x = np.asarray(X[name].iloc[1], float)
        signals[name] = [gain * (x + 1e-4 * x.std() * rng.normal(size=len(x)))]
    rates = {name: X[name].dtype.rate for name in names}
    return signal_frame(signals, rates, units=dict.fromkeys(names, "V"))


@pytest.mark.parametrize(
    ("step", "names"),
    [
        (PhysioFeatures(dynamics=True, quality=True), ["ecg", "ppg", "resp"]),
        (BandPower({"low": (0.5, 2)}), ["ppg"]),
        (FearFeatures(), ["ppg"]),
        *((step, ["resp"]) for step in [StatisticalFeatures(), *SERIES_STEPS]),
    ],
)
def test_a_gain_scales_each_feature_by_the_power_in_its_unit(step, names):
    assert_scales(step, in_volts(names), in_volts(names, 10), lambda u: 10 ** power_of("V", u))


def test_a_gain_scales_the_skins_features():
    # The threshold is low enough to decide on no response.
    time = np.arange(480) / 4
    eda = 3 + 0.3 * np.maximum(np.sin(time / 2), 0) ** 4
    before, after = (signal_frame({"eda": [gain * eda]}, 4) for gain in (1, 10))
    assert_scales(EDAFeatures(), before, after, lambda unit: 10 ** power_of("µS", unit))


def test_a_slower_clock_scales_each_feature_by_the_time_in_its_unit():
    def factor_of(unit):
        rates = power_of("Hz", unit) + power_of("bpm", unit)
        return 2.0 ** (sum(power_of(time, unit) for time in ("ms", "s", "min")) - rates)

    noise = np.random.default_rng(0).normal(size=200)
    fast, slow = (signal_frame({"x": [noise]}, rate, units={"x": "V"}) for rate in (8, 4))
    assert_scales(StatisticalFeatures(), fast, slow, factor_of)
    times = np.cumsum(0.6 + 0.01 * noise)
    fast, slow = (signal_frame({}, {}, beats={"x": k * times}) for k in (1, 2))
    # These have bins, bands or thresholds of a fixed size, or are a logarithm.
    fixed = "50", "20", "_power", "lf_hf", "_nu", "_peak", "tinn", "triangular_index", "cvi"
    assert_scales(HRVFeatures(), fast, slow, factor_of, but=(*fixed, "stress_index"))


def test_the_manuals_tables_state_the_same_units():
    frame = in_volts(["ecg", "ppg", "resp"]).assign(eda=X["eda"].array[:1])
    steps = PhysioFeatures(dynamics=True), EventRelatedFeatures(before=5), *SERIES_STEPS
    actual = {}
    for step in steps:
        for name, unit in step.fit(frame).units_.items():
            actual.setdefault(name.split("_", 1)[1], set()).add(unit.replace("V", "the signal's"))
    checked, has_units = 0, False
    for page in "features.md", "nonlinear.md":
        for line in (Path(__file__).parents[1] / "docs" / page).read_text("utf-8").splitlines():
            cells = [cell.strip() for cell in line.split("|")[1:-1]]
            has_units = bool(cells) and (has_units or cells[1] == "Unit")
            if has_units and cells[0].startswith("`"):
                for names, unit in zip(cells[0].split(";"), cells[1].split(";"), strict=True):
                    for name in re.findall(r"`(\w+)`", names):
                        assert (unit.strip() or "1") in actual[name], name
                        checked += 1
    assert checked > 140


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("eda", "kOhm", ["µS", "µS²"]),
        ("eda", "counts", ["counts", "counts²"]),
        ("ecg", None, ["a.u.", "a.u.²"]),
        ("speed", "m/s", ["m/s", "(m/s)²"]),
    ],
)
def test_the_signals_own_unit_is_filled_in(name, given, expected):
    frame = signal_frame({name: [np.arange(1.0, 9)]}, 4, units=given and {name: given})
    step = FunctionFeatures(lambda x, rate: (x.std(), x.var()), names={"sd": "@", "var": "@²"})
    assert list(step.fit(frame).units_.values()) == expected


def test_a_band_may_not_hide_the_total():
    with pytest.raises(ValueError, match="no band named 'total'"):
        BandPower({"total": (1, 2)}, columns="ppg").fit(X)


@pytest.fixture
def exported(tmp_path):
    def units_of(features, **options):
        table = io.export_features(features, tmp_path / "a.csv", X, **options)
        return table.set_index("column")["unit"][list(features)].to_dict()

    return units_of


def heart(**options):
    return HRVFeatures(["rmssd", "total_power"], columns="ppg", **options)


def skin(**options):
    return EDAFeatures(["mean", "slope"], **options)


HEART = {"ppg_rmssd": "ms", "ppg_total_power": "ms²"}
SKIN = {"eda_mean": "µS", "eda_slope": "µS/s"}


def test_one_name_has_the_unit_of_the_step_that_made_it(exported):
    assert exported(heart().fit_transform(X)) == HEART
    power = BandPower({"low": (1, 2)}, features="total_power").fit_transform(in_volts(["ppg"]))
    assert exported(power) == {"ppg_total_power": "V²"}


@pytest.mark.parametrize("wrap", [lambda step: step, Cached, lambda step: Cached(Cached(step))])
def test_units_pass_through_pipelines_and_the_cache(exported, wrap):
    frame = X[["ppg", "eda"]].assign(age=30.0)
    steps = Butterworth(0.5, columns="ppg"), heart(remainder="passthrough")
    last = skin(remainder="passthrough")
    for model in wrap(make_pipeline(*steps, last)), make_pipeline(*steps, wrap(last)):
        for _ in "computed", "remembered":
            assert exported(model.fit_transform(frame)) == HEART | SKIN | {"age": ""}


def test_units_survive_selection_joining_and_storage(exported, tmp_path):
    both = pd.concat([heart().fit_transform(X), skin().fit_transform(X)], axis=1)
    assert exported(both) == HEART | SKIN
    assert exported(both.iloc[[3, 0], [0, 3]]) == {"ppg_rmssd": "ms", "eda_slope": "µS/s"}
    assert exported(pickle.loads(pickle.dumps(both))) == HEART | SKIN
    assert exported(pd.concat([skin().fit_transform(X[k : k + 1]) for k in range(3)])) == SKIN
    union = make_union(heart(), skin(), verbose_feature_names_out=False)
    assert exported(union.set_output(transform="pandas").fit_transform(X)) == HEART | SKIN
    both.to_parquet(tmp_path / "a.parquet")
    loaded = pd.read_parquet(tmp_path / "a.parquet")
    assert exported(loaded, units=skin().fit(X).units_) == dict.fromkeys(HEART, "") | SKIN
    renamed = dict.fromkeys(SKIN, "own")
    assert exported(both, units=pd.Series(renamed)) == HEART | renamed
    with pytest.raises(ValueError, match="units of the features' columns"):
        exported(both, units={"misspelt": "ms"})


def test_pooling_keeps_units(exported):
    model = make_pipeline(Windower(20), skin(), WindowPooling(["mean", "std"]))
    expected = {f"{name}_{of}": unit for name, unit in SKIN.items() for of in ("mean", "std")}
    assert exported(model.fit_transform(X)) == expected
    model.steps.insert(2, ("log", FunctionTransformer(np.exp)))
    assert set(exported(model.fit_transform(X)).values()) == {""}


@pytest.mark.parametrize(
    "change",
    [
        StandardScaler().set_output(transform="pandas"),
        PCA(2).set_output(transform="pandas"),
        SubjectScaler(),
        FunctionTransformer(np.log1p),
        FunctionTransformer(lambda table: table * 2),
        FunctionTransformer(lambda table: (table - table.mean()) / table.std()),
    ],
)
def test_changed_values_have_no_unit(exported, change):
    assert set(exported(make_pipeline(heart(), change).fit_transform(X)).values()) == {""}


def test_only_the_changed_column_loses_its_unit(exported):
    features = heart().fit_transform(X)
    features.iloc[0, 0] /= 1000
    assert exported(features) == HEART | {"ppg_rmssd": ""}
    cached = Cached(make_pipeline(heart(), FunctionTransformer(np.log1p)))
    assert set(exported(cached.fit_transform(X)).values()) == {""}


def test_rows_in_different_units_have_none(exported):
    volts = in_volts(["ppg"])
    millivolts = signal_frame({"ppg": [np.arange(9.0)]}, 4, units={"ppg": "mV"})
    tables = [StatisticalFeatures("std").fit_transform(frame) for frame in (volts, millivolts)]
    assert exported(pd.concat(tables)) == {"ppg_std": ""}
    assert exported(tables[0]) == {"ppg_std": "V"}
