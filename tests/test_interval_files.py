"""Files of intervals between beats, whose stamps are exact, late, or on a grid."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skaffect import io

RR = (0.8 + 0.05 * np.sin(np.arange(600)) + np.random.default_rng(0).normal(0, 0.01, 600)).round(3)
ENDS = RR.cumsum()
KEPT = np.r_[0:100, 105:300, 340:600]


def read(table, title="", name="a.csv", **params):
    with tempfile.TemporaryDirectory() as folder:
        path, table = Path(folder, name), pd.DataFrame(table)
        if name.endswith("xlsx"):
            table.to_excel(path, index=False)
        else:
            path.write_text(title + table.to_csv(index=False))
        return io.read(path, **params)


def beats_of(table, **params):
    return read(table, **params)["rr"].iloc[0]


def measured(beats):
    return beats.intervals[beats.normal] / 1000


@given(
    st.sets(st.integers(1, 598), max_size=150),
    st.sampled_from([1, 1000, 1 / 60]),
    st.booleans(),
)
def test_exact_stamps_are_the_beats_and_skipped_stretches_are_not_normal(lost, unit, at_start):
    kept = np.delete(np.arange(600), list(lost))
    stamps = ((ENDS - at_start * RR) * unit).round(7)
    beats = beats_of({"time": stamps[kept], "RR": RR[kept]})
    np.testing.assert_allclose(beats[1:][beats.normal], ENDS[kept], atol=1e-4)
    np.testing.assert_allclose(measured(beats), RR[kept], atol=1e-4)


LATE = {
    "batches of 5 s": np.ceil(ENDS / 5) * 5,
    "batches of 10 beats": ENDS[9::10].repeat(10) + np.arange(600) * 1e-6,
    "batches of 14 s": np.ceil(ENDS / 14) * 14,
    "whole seconds": np.floor(ENDS),
    "tenths": ENDS.round(1),
    "jitter": ENDS + np.random.default_rng(1).uniform(0, 0.3, 600),
    "one stall": np.where((ENDS > 200) & (ENDS < 204), 204, ENDS),
    "a slow clock": ENDS * 0.9999 + np.random.default_rng(1).uniform(0, 0.05, 600),
}


@pytest.mark.parametrize("stamps", LATE.values(), ids=LATE)
def test_inexact_stamps_change_no_interval_and_show_what_is_lost(stamps):
    beats = beats_of({"time": stamps, "IBI": 1000 * RR})
    np.testing.assert_allclose(beats, np.append(0, ENDS), atol=1e-6)
    beats = beats_of({"time": stamps[KEPT], "IBI": 1000 * RR[KEPT]})
    np.testing.assert_allclose(measured(beats), RR[KEPT], atol=1e-6)
    assert beats.duration == pytest.approx(ENDS[-1], abs=1)


@pytest.mark.parametrize("rate", [2, 4, 50])
@pytest.mark.parametrize("delay", [0, 1])
def test_an_interval_that_is_held_on_a_grid_counts_once(rate, delay):
    rr = RR.copy()
    rr[50] = rr[49]
    grid = np.arange(rr[0] * delay, rr.sum() - 0.01, 1 / rate)
    held = rr[np.searchsorted(rr.cumsum(), grid, "right") - delay]
    X = read({"time": grid, "IBI": held, "HR": 60 / held})
    found = measured(X["rr"].iloc[0])
    assert len(found) >= 598
    np.testing.assert_allclose(found[-598:], rr[2 - delay : 600 - delay], atol=1e-6)
    assert X["rr"].iloc[0].duration == pytest.approx(X["hr"].iloc[0].duration, abs=1)


def test_a_grid_that_is_slower_than_the_heart_or_mostly_empty_keeps_the_span():
    grid = np.arange(480.0)
    beats = beats_of({"time": grid, "RR": RR[np.searchsorted(ENDS, grid)]})
    assert beats.duration == pytest.approx(480, abs=1.5)
    assert measured(beats).mean() == pytest.approx(RR.mean(), abs=0.01)
    sparse = np.full(4810, np.nan)
    sparse[(10 * ENDS).round().astype(int)] = RR
    np.testing.assert_allclose(
        measured(beats_of({"time": np.arange(4810) / 10, "RR": sparse}))[-599:], RR[1:]
    )


@pytest.mark.parametrize("order", ["resampled", "reversed"])
def test_rows_that_are_not_beats_in_order_are_refused(order):
    grid = np.arange(1900) / 4
    table = {"time_s": grid, "RR": np.interp(grid, ENDS, RR)}
    with pytest.raises(ValueError, match="a row for each beat in order"):
        read(table if order == "resampled" else {"time_s": ENDS[::-1], "RR": RR[::-1]})


@pytest.mark.parametrize(
    "params", [{}, {"title": "Study 4\nSubject,12\n\n"}, {"name": "a.xlsx"}], ids=str
)
def test_a_title_and_labels_leave_the_beats_as_they_are(params):
    labels = np.where(np.arange(600) < 200, "rest", "task")
    table = {"breathing": labels, "RR (ms)": 1000 * RR, "time": ENDS.round(3)}
    X, markers = read(table, return_markers=True, **params)
    np.testing.assert_allclose(X["rr"].iloc[0], np.append(0, ENDS), atol=1e-6)
    assert markers["label"].tolist() == ["rest", "task"]
    np.testing.assert_allclose(markers[["start", "end"]], [[0, ENDS[199]], ENDS[[199, -1]]])


def test_other_columns_are_announced_and_a_rate_of_breathing_is_no_interval():
    with pytest.warns(UserWarning, match=r"Left out the columns \['stress'\]"):
        assert len(beats_of({"beat": range(600), "RR": RR, "stress": 1})) == 601
    X = read({"time_s": range(9), "HR": 70, "RR": 15})
    assert [str(dtype) for dtype in X.dtypes] == ["signal[other, 1 Hz]"] * 2


def test_polars_columns_in_any_order(real_data, tmp_path):
    path = real_data("devices") / "polar" / "sensor-logger" / "Polar_Sense_PPI.txt"
    table = pd.read_csv(path, sep=";")
    table.iloc[:, ::-1].to_csv(tmp_path / path.name, sep=";", index=False)
    X = io.read(path)
    assert io.read(tmp_path / path.name).equals(X)
    np.testing.assert_allclose(X["pp"].iloc[0].intervals, table.iloc[:, 1])


@pytest.mark.parametrize(
    "stamps", [{"onset": ENDS - RR}, {"R_peak": 1000 * ENDS}, {"beat": ENDS + 60}]
)
@pytest.mark.parametrize("name", ["RR", "Inter-beat interval", "HeartPeriod"])
def test_the_beats_times_are_found_under_any_name(stamps, name):
    beats = beats_of(pd.DataFrame(stamps | {name: RR}).iloc[KEPT])
    np.testing.assert_allclose(beats[1:][beats.normal], ENDS[KEPT], atol=1e-6)


@pytest.mark.parametrize("rows", [np.r_[:300, 297:600], np.sort(np.r_[:600, 50:600:50])])
def test_rows_that_were_written_twice_count_once(rows):
    beats = beats_of({"time": ENDS[rows], "RR": RR[rows]})
    np.testing.assert_allclose(beats[1:], ENDS, atol=1e-6)


def test_exact_stamps_show_intervals_in_bluetooths_ticks():
    beats = beats_of({"time": ENDS, "RR": (1024 * RR).round()})
    np.testing.assert_allclose(beats[1:], ENDS, atol=1e-3)


def test_held_intervals_without_times_are_refused_and_a_paced_heart_is_not():
    with pytest.raises(ValueError, match=r"held.*column of times"):
        read({"RR": RR[np.searchsorted(ENDS, np.arange(0, 400, 0.25))]})
    paced = np.diff((np.arange(601) * 0.857 * 128).round()) / 128
    np.testing.assert_allclose(beats_of({"RR": paced}).intervals, 1000 * paced)


@pytest.mark.parametrize("jitter", [0, 0.05])
@pytest.mark.parametrize(
    "kept",
    [np.r_[:600:2], np.r_[:600:3], np.r_[0, 1 + np.flatnonzero(np.sin(np.r_[:599] ** 2) > 0.6)]],
)
def test_beats_keep_their_times_where_most_are_skipped(kept, jitter):
    stamps = ENDS + np.random.default_rng(2).uniform(0, jitter, 600)
    beats = beats_of({"time": stamps[kept], "RR": RR[kept]})
    np.testing.assert_allclose(beats[1:][beats.normal], ENDS[kept], atol=jitter + 1e-6)


@pytest.mark.parametrize("period", [0.998, 2.003])
@pytest.mark.parametrize("pace", [0.65, 0.8, 1.1, 1.2, 1.3, 1.45])
def test_the_last_packets_delay_is_no_lost_beat(period, pace):
    for count in range(580, 600, 3):
        rr = (RR[:count] * pace).round(3)
        beats = beats_of({"time": np.ceil(rr.cumsum() / period) * period, "RR": rr})
        np.testing.assert_allclose(beats[1:], rr.cumsum(), atol=1e-6)
