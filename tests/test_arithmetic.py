"""Arithmetic on signal columns, against plain NumPy and against known units."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skaffect import from_array, signal_frame
from skaffect.features import EDAFeatures, StatisticalFeatures
from skaffect.preprocessing import Resampler
from skaffect.windowing import Windower

UNARY = [np.negative, np.abs, np.sqrt, np.log, np.exp, np.reciprocal, np.tanh, np.sign]
BINARY = [np.add, np.subtract, np.multiply, np.divide, np.power, np.hypot, np.fmax, np.arctan2]
numbers = st.floats(-1e3, 1e3) | st.sampled_from([0.0, np.nan])
rows = st.none() | st.lists(numbers | st.just(np.inf), max_size=5).map(np.array)


def with_gaps(ufunc, *operands):
    with np.errstate(all="ignore"):
        result = ufunc(*operands)
    is_known = np.isfinite(np.broadcast_arrays(result, *operands)).all(axis=0)
    return np.where(is_known, result, np.nan)


def assert_rows(column, expected):
    assert column.isna().tolist() == [row is None for row in expected]
    for cell, row in zip(column, expected, strict=True):
        if row is not None:
            assert_allclose(np.asarray(cell), row, rtol=1e-12)


def described(column):
    return column.dtype.signal_kind, column.dtype.unit


def one(name, values, unit=None):
    return signal_frame({name: np.array(values, float)}, 4, units=unit)[name]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(rows, rows, numbers), min_size=1, max_size=4),
    st.sampled_from(UNARY),
    st.sampled_from(BINARY),
)
def test_each_row_is_what_numpy_gives(table, unary, binary):
    a, b, n = map(list, zip(*table, strict=True))
    X = signal_frame({"a": a, "b": b}, 4).assign(n=n)
    before = X.a.array.buffer.copy()

    def pair(x, y):
        length = max(len(x), len(y))
        return with_gaps(binary, *(np.append(v, [np.nan] * (length - len(v))) for v in (x, y)))

    assert_rows(unary(X.a), [None if x is None else with_gaps(unary, x) for x in a])
    assert_rows(binary(2, X.a), [None if x is None else with_gaps(binary, 2.0, x) for x in a])
    assert_rows(
        binary(X.a, X.n), [None if x is None else with_gaps(binary, x, k) for x, _, k in table]
    )
    assert_rows(
        binary(X.a, X.b), [None if x is None or y is None else pair(x, y) for x, y, _ in table]
    )
    assert_array_equal(X.a.array.buffer, before)
    assert binary(X.a[:0], X.b[:0]).dtype == binary(X.a, X.b).dtype


def test_overlapping_windows_share_the_result_unless_each_has_its_own_number():
    f3, f4 = np.random.default_rng(0).normal(size=(2, 40))
    X = Windower(4, 1).fit_transform(signal_frame({"f3": f3, "f4": f4}, 4))
    spans = [slice(4 * i, 4 * i + 16) for i in range(7)]
    assert_rows(X.f4 - X.f3, [(f4 - f3)[span] for span in spans])
    assert described(X.f4 - X.f3) == ("eeg", None)
    assert len((X.f4 - X.f3).array.buffer) == 40
    assert_rows(X.f4 - np.arange(7), [f4[span] - i for i, span in enumerate(spans)])
    assert_rows(
        X.f4 - X.f3.array[::-1], [f4[a] - f3[b] for a, b in zip(spans, spans[::-1], strict=True)]
    )


def test_whole_frames_and_float32():
    array = np.random.default_rng(0).uniform(1, 2, (3, 2, 8)).astype(np.float32)
    X = from_array(array, 4, ["ecg", "eda"])
    for result, expected in [
        (2 * X - X / 4, 1.75 * array),
        (abs(-X), array),
        (np.log(X), np.log(array)),
        (X.mul([1, 2, 3], axis=0), array * [[[1]], [[2]], [[3]]]),
        (X - pd.Series({"ecg": 1, "eda": 2}), array - [[1], [2]]),
        (X[["ecg"]].sub(X.ecg, axis=0), 0 * array[:, :1]),
    ]:
        assert result.index.equals(X.index)
        for k, name in enumerate(result):
            assert result[name].array.buffer.dtype == np.float32
            assert_allclose(result[name].array.samples(), expected[:, k], rtol=1e-6)


@pytest.mark.parametrize("dtype", [float, "Float64", "Int64", object])
def test_numbers_by_row_are_aligned_and_may_come_first(dtype):
    X = signal_frame({"eda": [[3.0, 4.0], [5.0]]}, 4, subject=["ann", "bo"])
    baseline = pd.Series([1, None], X.index, dtype)
    assert_rows(X.eda - baseline[::-1], [[2, 3], [np.nan]])
    assert_rows(baseline - X.eda, [[-2, -3], [np.nan]])
    assert described(X.eda - baseline) == ("eda", "µS")


@pytest.mark.parametrize(
    ("units", "gains", "unit"),
    [
        (["g", "g"], [1, 1], "g"),
        (["m/s²", "m/s²"], [1, 1], "m/s²"),
        (["a.u.", "a.u."], [1, 1], "a.u."),
    ],
)
def test_the_magnitude_of_acceleration_is_acceleration(units, gains, unit):
    x, y = (one("acc", [v * g], u) for v, g, u in zip([3, 4], gains, units, strict=True))
    for magnitude in np.sqrt(x**2 + y**2), np.hypot(x, y), (x * x + np.square(y)) ** 0.5:
        assert described(magnitude) == ("acc", unit)
        assert_rows(magnitude, [[5]])


def test_axes_in_two_units_are_converted_or_refused():
    x, y = one("acc", [3 * 9.80665], "m/s^2"), one("acc", [4000], "mg")
    assert described(np.hypot(x, y)) == ("acc", "g")
    assert_rows(np.hypot(x, y), [[5]])
    with pytest.raises(ValueError, match="one unit"):
        x**2 + y**2


@pytest.mark.parametrize(
    ("a", "b", "difference", "expected"),
    [
        (("eda", [3000], "nS"), ("eda", [1], "uS"), 2, ("eda", "µS")),
        (("eda", [3000], "nS"), ("eda", [1000], "nS"), 2000, ("eda", "nS")),
        (("eda", [250], "kOhm"), ("eda", [1000], "kOhm"), 3, ("eda", "µS")),
        (("eda", [3000], "nS"), ("tonic", [1], "µS"), 2, ("other", "µS")),
        (("temp", [95], "°F"), ("temp", [30], None), 5, ("temp", "°C")),
        (("temp", [95], "°F"), ("temp", [86], "°F"), 5, ("temp", "°C")),
        (("eeg", [300], "µV"), ("eog", [0.1], "mV"), 200, ("other", "µV")),
        (("ecg", [3], None), ("ecg", [1], "mV"), 2, ("ecg", "mV")),
    ],
)
def test_units_are_converted(a, b, difference, expected):
    result = one(*a) - one(*b)
    assert_rows(result, [[difference]])
    assert described(result) == expected


def test_a_difference_of_fahrenheit_is_not_converted_as_a_level():
    change = (one("temp", [95] * 8, "°F") - 94).to_frame()
    assert StatisticalFeatures(features=["mean"]).fit_transform(change).iloc[0, 0] == 1


@pytest.mark.parametrize(
    ("function", "unit"),
    [
        (lambda x: x**2, "µS^2"),
        (lambda x: x / x, "1"),
        (lambda x: 1 / x, "µS^-1"),
        (lambda x: np.sqrt(x), "µS^1/2"),
        (lambda x: np.log(x), "log(µS)"),
        (lambda x: 2**x, "power(µS)"),
        (lambda x: x * one("acc", [1] * 80), "g·µS"),
    ],
)
def test_other_quantities_do_not_pass_for_the_signal(function, unit):
    eda = one("eda", np.linspace(2, 3, 80))
    result = function(eda)
    assert described(result) == ("other", unit)
    assert pd.api.types.pandas_dtype(str(result.dtype)) == result.dtype
    with pytest.raises(ValueError, match="EDAFeatures expected"):
        EDAFeatures().fit(result.to_frame("eda"))
    with pytest.raises(ValueError, match="one unit"):
        eda + result


def test_refusals_name_a_remedy_that_works():
    X = signal_frame(
        {"eda": np.ones(8), "temp": np.ones(8), "gsr": np.ones(16)},
        {"eda": 4, "temp": 4, "gsr": 8},
        beats={"rr": [0.5, 1.5]},
    )
    with pytest.raises(ValueError, match=r"Resampler\(8\)"):
        X.eda - X.gsr
    same = Resampler(8).fit_transform(X)
    assert_allclose(same.eda.sub(same.gsr).iloc[0], np.zeros(16), atol=1e-12)
    with pytest.raises(ValueError, match=r"signal\[eda, 4 Hz, a.u.\]"):
        X.eda + X.temp
    total = X.eda.astype("signal[eda, 4 Hz, a.u.]") + X.temp.astype("signal[temp, 4 Hz, a.u.]")
    assert described(total) == ("other", "a.u.")
    for call in lambda: X.rr + 1, lambda: np.sqrt(X.rr), lambda: X.eda * X.rr, lambda: -X:
        with pytest.raises(TypeError, match="got beats"):
            call()
    for other in "3", 1j, pd.Timedelta(1):
        with pytest.raises(TypeError, match="real numbers"):
            X.eda + other
    with pytest.raises(ValueError, match="each of the 1 rows"):
        X.eda.array + np.ones(8)
    for call in np.isnan, np.add.accumulate, np.modf:
        with pytest.raises(TypeError, match="FunctionFilter"):
            call(X.eda)
