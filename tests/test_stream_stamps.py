"""A stream outlives one wild stamp, and still takes a true pause."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from skaffect import signal_frame
from skaffect.features import HRVFeatures, StatisticalFeatures
from skaffect.streaming import StreamPredictor
from skaffect.windowing import make_windows

RNG = np.random.default_rng(0)
SIGNALS = {"eda": RNG.uniform(1, 2, 2400), "temp": RNG.uniform(30, 34, 2400)}
BEATS = RNG.uniform(0.75, 0.85, 750).cumsum()


@pytest.fixture(scope="module")
def model():
    X = make_windows(signal_frame(SIGNALS, 4), None, 60, 30)[0]
    steps = StatisticalFeatures("mean"), SimpleImputer(), LinearRegression()
    return make_pipeline(*steps).fit(X, np.arange(len(X)))


def answers(model, stamps, size=5, apart=False):
    """Return the answers for chunks of `size` seconds, and the pushes that were refused."""
    stream, tables, refused = StreamPredictor(model), [], 0
    for k, stamp in enumerate(stamps):
        chunks = {name: x[4 * size * k :][: 4 * size] for name, x in SIGNALS.items()}
        for part in [{name: x} for name, x in chunks.items()] if apart else [chunks]:
            try:
                tables.append(stream.push(part, times=stamp))
            except ValueError:
                refused += 1
    return pd.concat(tables, ignore_index=True), refused


@pytest.mark.parametrize("at", [0, 1, 11, 30])
@pytest.mark.parametrize("wild", [400, 150_000, 1.7e9])
def test_one_stamp_in_the_future_changes_no_answer(model, at, wild):
    stamps = np.arange(0.0, 600, 5)
    expected = answers(model, stamps)[0]
    stamps[at] = wild
    with pytest.warns(UserWarning, match="taken to be wrong"):
        found, refused = answers(model, stamps)
    assert (len(expected), refused) == (19, 0)
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize(
    ("size", "at", "wild"), [(5, 30, 0.15), (5, 30, 180), (5, 30, 1e5), (60, 0, 1e5), (60, 2, 1e5)]
)
def test_the_stream_goes_on_after_any_one_wrong_stamp(model, size, at, wild, apart):
    stamps = np.arange(0.0, 600, size)
    expected = answers(model, stamps, size)[0].set_index("start")
    stamps[at] = wild
    with warnings.catch_warnings(action="ignore"):
        found, refused = answers(model, stamps, size, apart)
    assert refused == (1 + apart) * (wild < 1)
    assert found["start"].is_unique
    later = slice(size * (at + 1) + 30, 600)
    pd.testing.assert_frame_equal(
        found.set_index("start").sort_index().loc[later], expected.loc[later]
    )


def test_a_true_pause_loses_nothing(model):
    stamps = np.r_[0:300:5, 9000:9300:5]
    found, refused = answers(model, stamps)
    assert refused == 0
    assert found["start"].tolist() == [*range(0, 300, 30), *range(8970, 9270, 30)]
    assert found["present"].tolist() == [1] * 9 + [0.5, 0.5] + [1] * 9


@pytest.mark.parametrize("wrong", ["stamp", "chunk", "beat"])
def test_beats_go_on_after_one_wrong_time(wrong):
    X = make_windows(signal_frame({}, 1, beats={"rr": BEATS}), None, 60, 30)[0]
    model = make_pipeline(HRVFeatures("rmssd"), DummyRegressor()).fit(X, np.arange(len(X)))
    stream, tables = StreamPredictor(model), []
    with pytest.warns(UserWarning, match="taken to be wrong"):
        for k, beats in enumerate(BEATS.reshape(-1, 5)):
            scale = {"chunk": 1000, "beat": [1, 1, 1, 1, 1000]}.get(wrong, 1) if k == 30 else 1
            stamp = 1e5 if (k, wrong) == (30, "stamp") else None
            tables.append(stream.push({"rr": beats * np.array(scale)}, stamp))
    found = pd.concat(tables).query("start < 600")
    assert found["start"].tolist() == X.index.get_level_values("start").tolist()
    assert (found.query("start >= 150")["present"] > 0.99).all()
