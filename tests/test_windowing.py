import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skaffect import signal_frame
from skaffect.windowing import Trimmer, Windower, cut, make_windows


def clocks(seconds, rates=(4,), **index):
    """Return a frame whose samples are their own times."""
    signals = {f"at{r}": [np.arange(round(s * r)) / r for s in seconds] for r in rates}
    return signal_frame(signals, {f"at{r}": r for r in rates}, **index)


def starts(X):
    return X.index.get_level_values("start").tolist()


def table(*lines, columns=("start", "end", "label")):
    return pd.DataFrame(lines, columns=list(columns))


@given(st.integers(1, 40), st.floats(0.3, 50), st.sampled_from([4.00408, 15.5, 64, 100 / 3]))
def test_every_rate_stays_aligned_and_nothing_is_copied(length, step, rate):
    X = clocks([3000], (4, rate))
    windows = Windower(length, step).fit_transform(X)
    shortest = min(X[name].iloc[0].duration for name in X)
    assert len(windows) == int((shortest - length + 1e-7) / step) + 1
    for name in X:
        column = windows[name].array
        assert set(column.lengths) == {round(length * column.rate)}
        error = np.abs(column.buffer[column.starts] - starts(windows)) * column.rate
        assert error[:-1].max() <= 0.5 + 1e-6
        assert error[-1] <= 1 + 1e-6
        assert np.shares_memory(windows[name].iloc[-1], X[name].iloc[0])


def test_short_empty_and_missing_rows_yield_one_window():
    X = signal_frame({"eda": [np.ones(480), np.ones(8), [], None]}, 4).assign(age=[1, 2, 3, 4])
    windows = Windower(60).fit_transform(X)
    assert windows.index.names == ["subject", "recording", "start", "row"]
    assert windows.index.get_level_values("row").tolist() == [0, 0, 1, 2, 3]
    assert windows["eda"].array.lengths.tolist() == [240, 240, 8, 0, 0]
    assert windows["eda"].isna().tolist() == [False] * 4 + [True]
    assert windows["age"].tolist() == [1, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"trim": 15}, [15, 35, 55]),
        ({"trim": (45, 0)}, [45, 65]),
        ({"last": 40, "trim": 5}, [55, 75]),
    ],
)
def test_trim_and_last(settings, expected):
    windows = Windower(20, **settings).fit_transform(clocks([100]))
    assert starts(windows) == [cell[0] for cell in windows["at4"]] == expected


def test_columns_of_unequal_duration():
    X = signal_frame({"a": [np.ones(400)] * 2, "b": [np.ones(200), None]}, 4)
    with pytest.warns(UserWarning, match="1 of 2 rows one column ends up to 50 s before"):
        assert starts(Windower(40).fit_transform(X)) == [0, 0, 40]
    windows = Windower(40, until="longest").fit_transform(X)
    assert windows["b"].array.lengths.tolist() == [160, 40, 0, 0]


def test_absurd_grids_are_refused():
    with pytest.raises(ValueError, match="at most 50,000,000 windows"):
        Windower(1, 1e-9).fit_transform(clocks([100]))
    with pytest.raises(ValueError, match="at least one sample"):
        Windower(0.01).fit(clocks([100]))


def test_make_windows_repeats_labels_and_reports_the_loss():
    X = clocks([120, 30, 60, 10], subject=list("aabb"))
    with pytest.warns(UserWarning, match="2 of 4 rows.*calm: 0 of 1"):
        windows, y = make_windows(X, pd.Series(["calm", "fear", "fear", "fear"]), 60, 30)
    assert windows.index.names == ["subject", "recording", "start"]
    assert y.tolist() == ["calm"] * 3 + ["fear"]
    with pytest.raises(ValueError, match="all 4 are shorter"):
        make_windows(X, [0, 1, 0, 1], 600)
    with pytest.raises(ValueError, match="one label per row"):
        make_windows(X, [0, 1], 10)


def test_several_targets_follow_their_rows():
    ratings = pd.DataFrame({"arousal": [1, 2], "valence": [3, 4]})
    windows, y = make_windows(clocks([20, 10]), ratings, 10)
    assert y.index.equals(windows.index)
    assert y.to_numpy().tolist() == [[1, 3], [1, 3], [2, 4]]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {0: 1, 10: 1, 20: 3, 40: 5}),
        ({"rule": "purity"}, {0: 1, 20: 3}),
        ({"rule": "purity", "min_purity": 0.7}, {0: 1, 10: 1, 20: 3}),
        ({"rule": "last"}, {0: 1, 10: 3, 20: 3, 40: 5}),
        ({"rule": "mean"}, {0: 1, 10: 1.6, 20: 3, 40: 5}),
    ],
)
def test_rules_for_tables_and_signals(settings, expected):
    X = clocks([50])
    segments = table((44, 99, 5), (0, 8, 1), (8, 17, 1), (17, 33, 3))
    trace = np.repeat([1, 3, np.nan, 5], np.array([17, 16, 11, 6]) * 10)
    column = signal_frame({"y": trace}, 10)["y"]
    for frame, y in [(X, segments), (X, column), (X.assign(y=column.array), "y")]:
        windows, labels = make_windows(frame, y, 10, **settings)
        assert dict(zip(starts(windows), labels, strict=True)) == pytest.approx(expected)
        assert windows.columns.tolist() == ["at4"]


@given(st.integers(0, 999), st.integers(1, 30), st.integers(1, 12))
def test_rules_agree_with_counting_samples(seed, length, step):
    rng = np.random.default_rng(seed)
    traces = [np.repeat(rng.integers(0, 3, 20), rng.integers(2, 9, 20)) for _ in range(2)]
    X = signal_frame({"x": traces, "y": traces}, 1)
    for rule in ("majority", "mean", "last"):
        windows, y = make_windows(X, "y", length, step, rule=rule)
        cells = np.stack(windows["x"].tolist())
        if rule == "majority":
            most = np.max([(cells == label).sum(axis=1) for label in range(3)], axis=0)
            assert_array_equal((cells == y[:, None]).sum(axis=1), most)
        else:
            assert_allclose(y, cells.mean(axis=1) if rule == "mean" else cells[:, -1])


def test_a_rating_trace_is_averaged_by_default():
    X = clocks([20])
    assert_allclose(make_windows(X, X["at4"], 10)[1], [4.875, 14.875])


@pytest.mark.parametrize("per_second", [4, 64, 1000])
@pytest.mark.parametrize("call", [cut, lambda X, segments: make_windows(X, segments, 10)])
def test_segments_in_another_unit_are_refused(per_second, call):
    segments = table((0, 50 * per_second, "calm"), (50 * per_second, 100 * per_second, "stress"))
    with pytest.raises(ValueError, match="beyond the recording"):
        call(clocks([100]), segments)
    with pytest.raises(ValueError, match="beyond the recording"):
        call(Trimmer(1, 1).fit_transform(clocks([100])), segments)


def test_one_device_that_stopped_early_does_not_block_a_study():
    lines = [(who, *span, "x") for who in "ab" for span in ((0, 100), (100, 400), (400, 600))]
    segments = table(*lines, columns=("subject", "start", "end", "label"))
    with pytest.warns(UserWarning, match="cut short|in no row"):
        assert len(cut(clocks([600, 200], subject=["a", "b"]), segments)[0]) == 5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("end", [105, np.inf])
def test_a_segment_may_ask_for_the_rest_of_its_recording(end):
    assert cut(clocks([100]), table((40, end, "x")))[0]["at4"].iloc[0].duration == 60


def test_cut_follows_the_table_and_keeps_the_clock():
    X = clocks([100, 100], (4, 64), subject=["a", "b"], recording="day")
    columns = ("Subject", "recording", "start ", "END", "label", "task")
    lines = [("b", "day", 10, 30.5, "x", "rest"), [None] * 6, ("a", "day", 80, 999, "y", "sums")]
    segments = table(*lines, columns=columns)
    with pytest.warns(UserWarning, match="1 segment.* runs 899 s beyond the recording"):
        pieces, y = cut(X, segments)
    assert pieces.index.tolist() == [("b", "day", 10), ("a", "day", 80)]
    assert y.tolist() == ["x", "y"]
    assert_array_equal(pieces["at4"].iloc[0], np.arange(10, 30.5, 0.25))
    assert np.shares_memory(pieces["at64"].iloc[1], X["at64"].iloc[0])
    windows, labels = make_windows(pieces, segments, 10)
    assert starts(windows) == [cell[0] for cell in windows["at64"]] == [10, 20, 80, 90]
    assert labels.tolist() == list("xxyy")
    assert cut(X, segments.replace(999, 100), name="task")[0].index.tolist() == [
        ("b", "rest"),
        ("a", "sums"),
    ]


def test_nothing_is_left_out_silently():
    X = clocks([100, 100], subject=["a", "b"])
    segments = table(("a", 0, 9, 1), ("B", 0, 9, 1), columns=("subject", "start", "end", "label"))
    with pytest.warns(UserWarning) as caught:
        cut(X, segments)
    assert "1 of 2 segments lie in no row" in str(caught[0].message)
    assert "1 of 2 rows of X have no segment" in str(caught[1].message)


@pytest.mark.parametrize(
    ("segments", "message"),
    [
        (table((0, 9, 1), columns=("start", "stop", "label")), "Rename them"),
        (table((9, 0, 1)), "end after it starts"),
        (table(("0:10", 20, 1)), "in seconds, but the segment at 0 has '0:10'"),
        (table((pd.Timestamp(2020, 1, 1), 20, 1)), "got dates"),
        (table((1e9, 2e9, 1)), "lie in no row"),
        (table((0, 50, 1), (40, 90, 2)), "overlaps"),
        (table((0, 50, "x")).assign(subject="a"), "a recording column"),
        (table((0, 2, 1)), "No window"),
    ],
)
def test_wrong_tables(segments, message):
    with pytest.raises(ValueError, match=message):
        make_windows(clocks([100, 100], subject="a"), segments, 10)


def test_subjects_in_a_table_are_never_overlooked():
    X = clocks([100, 100], subject=["a", "b"])
    segments = table((0, 50, 1), (50, 100, 2)).assign(subject=["a", "b"])
    for given_table in (segments.set_index("subject"), segments.to_dict("records")):
        assert (
            make_windows(X, given_table, 50)[1].tolist()
            == cut(X, given_table)[1].tolist()
            == [1, 2]
        )
    for name in ("who", "Participant"):
        with pytest.raises(ValueError, match="looks like one"):
            cut(X, segments.rename(columns={"subject": name}))
    with pytest.warns(UserWarning, match="1 of 2 rows of X have no labelled window"):
        make_windows(X, segments[:1], 50)


def test_labels_over_time_need_a_rate():
    with pytest.raises(ValueError, match="Give them their rate"):
        make_windows(clocks([20, 20]), np.zeros((2, 80)), 10, rule="mean")
    with pytest.raises(ValueError, match="Give them their rate"):
        make_windows(clocks([20, 10]), [np.zeros(80), np.zeros(40)], 10)


@pytest.mark.parametrize(("long", "short"), [(120, 61), (60, 1)])
def test_a_column_that_costs_windows_is_reported(long, short):
    X = signal_frame({"a": np.ones(long), "b": np.ones(short)}, 1)
    with pytest.warns(UserWarning, match="59 s before another"):
        Windower(60, 10).fit_transform(X)
