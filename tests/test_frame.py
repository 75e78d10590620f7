import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skaffect import Beats, SignalDtype, from_array, signal_frame, subjects
from skaffect.features import StatisticalFeatures
from skaffect.windowing import Windower


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    ecg = [rng.normal(size=n) for n in (25_600, 51_200, 2_560)]
    eda = [np.ones(400), None, np.ones(40)]
    return signal_frame({"ecg": ecg, "eda": eda}, {"ecg": 256, "eda": 4}, subject=list("aab"))


@pytest.mark.parametrize(
    ("name", "kind"),
    {
        "chest_ECG": "ecg",
        "ECG2": "ecg",
        "chestEcg": "ecg",
        "eCg": "ecg",
        "GSR": "eda",
        "wrist-bvp": "ppg",
        "skt": "temp",
        "acc_x": "acc",
        "EEG Fp1": "eeg",
        "Respiration": "resp",
        "attempts": "other",
        "pedal": "other",
        "response": "other",
    }.items(),
)
def test_kind_comes_from_the_words_of_the_name(name, kind):
    assert signal_frame({name: np.ones(3)}, 4)[name].iloc[0].kind == kind


def test_dtype_holds_rate_kind_and_unit():
    X = signal_frame(
        {"a": [[1]], "gsr": [[1]]}, 4.00408, kinds={"a": "temp"}, units={"gsr": "kOhm"}
    )
    assert X.dtypes.tolist() == [
        SignalDtype(4.00408, "temp", "°C"),
        SignalDtype(4.00408, "eda", "kOhm"),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rates": None}, "the rate of 'ecg'"),
        ({"rates": 0}, "above 0"),
        ({"rates": np.nan}, "above 0"),
        ({"rates": {"ekg": 4}}, "the rate of 'ecg'"),
        ({"kinds": {"ekg": "ecg"}}, "kinds names"),
        ({"beats": {"rr": [[800, 1600, 2400], [1]]}}, "Divide ms"),
        ({"kinds": "heart"}, "Expected a kind"),
        ({"subject": ["a"]}, "one subject per recording"),
        ({"signals": {"ecg": [[1]], "eda": [[1], [2]]}}, "same number of recordings"),
        ({"signals": {"ecg": [np.ones((2, 3))]}}, "1-D array"),
        ({"signals": {"ecg_or_eda": [[1]]}}, "several kinds"),
        ({"signals": {"ecg": [["a"]]}}, "real numbers"),
        ({"signals": {"ecg": [[1j]]}}, "real numbers"),
        ({"signals": np.ones(3)}, "as a dict"),
        ({"beats": {"rr": [[800, 790], [1]]}}, "increasing"),
    ],
)
def test_wrong_calls_say_what_was_expected(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        signal_frame(**{"signals": {"ecg": [[1.0], [2.0]]}, "rates": 4, **arguments})


def test_cells_are_read_only_and_independent_of_the_input():
    x = np.arange(5.0)
    cell = np.asarray(signal_frame({"ecg": [x]}, 4)["ecg"].iloc[0])
    x[0] = 9
    assert cell[0] == 0
    with pytest.raises(ValueError, match="read-only"):
        cell[0] = 1


def test_masked_and_nullable_values_become_gaps():
    rows = [np.ma.array([1, 2], mask=[0, 1]), pd.Series([1, None], dtype="Int64"), [1, None]]
    for cell in signal_frame({"x": rows}, 4)["x"]:
        assert_array_equal(cell, [1, np.nan])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_from_array_wraps_a_memory_map_without_copying(tmp_path, dtype):
    np.save(tmp_path / "x.npy", np.arange(24, dtype=dtype).reshape(3, 2, 4))
    array = np.load(tmp_path / "x.npy", mmap_mode="r")
    X = from_array(array, 4, ["eda", "temp"], subject=np.array([1, 1, 2]))
    assert np.shares_memory(X["temp"].iloc[2], array)
    assert_array_equal(X["temp"].iloc[2], array[2, 1])
    assert_array_equal(subjects(X), [1, 1, 2])
    with pytest.raises(ValueError, match="transpose"):
        from_array(array.transpose(0, 2, 1), 4, ["eda", "temp"])


def test_subjects_must_be_known(X):
    assert type(subjects(X)) is np.ndarray
    with pytest.raises(ValueError, match="subject="):
        subjects(signal_frame({"ecg": [[1]]}, 4))
    with pytest.raises(ValueError, match="set_output"):
        subjects(X.reset_index(drop=True))


def test_repr_summarises_each_cell(X):
    assert "<ecg 200 s at 256 Hz>" in repr(X)
    assert "<NA>" in repr(X)
    assert "signal[eda, 4 Hz, µS]" in repr(X.dtypes)


def test_only_referenced_samples_are_pickled(X):
    assert len(pickle.dumps(X.iloc[[2]])) < 2_560 * 8 + 4_000
    assert len(pickle.dumps(X["ecg"].iloc[2])) < 2_560 * 8 + 1_000
    windows = Windower(10, 1).fit_transform(X[["ecg"]])
    assert len(pickle.dumps(windows)) < 1.05 * len(pickle.dumps(X))
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(windows)), windows)


def test_hashes_depend_on_content_alone(X):
    row, alone = X["ecg"].array[2:], signal_frame({"ecg": X["ecg"].iloc[2]}, 256)["ecg"].array
    assert joblib.hash(row) == joblib.hash(alone)
    windows = Windower(10).fit_transform(X[["ecg"]])["ecg"]
    assert pd.util.hash_pandas_object(windows, index=False).is_unique


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 10)), max_size=8))
def test_any_selection_of_overlapping_rows_survives_pickling_and_concat(spans):
    whole = signal_frame({"x": np.arange(40.0)}, 1)["x"].array
    offsets, lengths = np.array(spans, float).reshape(-1, 2).T
    column = pd.Series(whole.cut(np.zeros(len(spans), int), offsets, lengths))
    copy = pickle.loads(pickle.dumps(column))
    assert len(copy.array.buffer) == len({i for a, n in spans for i in range(a, a + n)})
    for cell, (first, length) in zip(pd.concat([copy, column]), spans * 2, strict=True):
        assert_array_equal(cell, np.arange(first, first + length))


def test_concat_shares_a_common_buffer_and_fills_absent_columns(X):
    folds = pd.concat([X.iloc[2:], X.iloc[:1]])
    assert np.shares_memory(folds["ecg"].iloc[0], X["ecg"].iloc[2])
    joined = pd.concat([X, signal_frame({"ecg": np.ones(9, np.float32)}, 256, subject="c")])
    assert joined.dtypes.equals(X.dtypes)
    assert joined["eda"].isna().tolist() == [False, True, False, True]


def test_concat_of_different_rates_is_caught_by_the_next_step(X):
    mixed = pd.concat([X, signal_frame({"ecg": np.ones(9)}, 500)])
    with pytest.raises(ValueError, match=r"Resampler before pd\.concat"):
        StatisticalFeatures().fit(mixed)


def test_assignment_leaves_other_frames_alone(X):
    changed = X.copy()
    changed.iloc[0, 0] = X["ecg"].iloc[2]
    changed["eda"].array[1] = [1, 2]
    assert [len(changed["ecg"].iloc[0]), len(changed["eda"].iloc[1])] == [2_560, 2]
    assert len(X["ecg"].iloc[0]) == 25_600
    assert X["eda"].iloc[1] is pd.NA


def test_beats_keep_their_flags_and_are_timed_from_each_window():
    beats = Beats(np.arange(0.5, 20), normal=np.arange(19) != 12, duration=20)
    windows = Windower(10).fit_transform(signal_frame({}, {}, beats={"rr": [beats]}))["rr"]
    assert_allclose(windows.iloc[1], np.arange(0.5, 10))
    assert_allclose(windows.iloc[1].intervals, 1000)
    assert np.flatnonzero(~windows.iloc[1].normal).tolist() == [2]
    assert pickle.loads(pickle.dumps(windows)).iloc[1] == windows.iloc[1] != windows.iloc[0]


def test_spellings_of_a_unit_and_an_unstated_one_match():
    assert (
        SignalDtype(4, "eda", "uS")
        == SignalDtype(4, "eda", "microsiemens")
        == SignalDtype(4, "eda")
    )
    plain, mv, volts = (signal_frame({"ecg": [1, 2]}, 4, units=unit) for unit in (None, "mV", "V"))
    assert pd.concat([plain, mv])["ecg"].dtype == mv["ecg"].dtype
    step = StatisticalFeatures("mean").fit(mv)
    assert step.transform(plain).iloc[0, 0] == 1.5
    with pytest.raises(ValueError, match="was fitted with"):
        step.transform(volts)


def test_plain_beat_times_last_as_long_as_the_signals_beside_them():
    X = signal_frame({"eda": np.ones(480)}, 4, beats={"rr": np.arange(0.3, 119, 0.8)})
    assert len(Windower(60).fit_transform(X)) == 2
