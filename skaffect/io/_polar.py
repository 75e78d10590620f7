"""Intervals between beats as text, Polar's HRM files, and those of its Sensor Logger."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._frame.beats import Beats
from ._delimited import Layout, find_layout, read_bytes, read_cells, read_rows, without_empty_rows
from ._recording import Content, Marker, by_name, cut_short, signal, tidy_name
from ._tables import naming
from ._text import BEGINNING
from ._wide import clock_of_rows, find_time, name_and_unit, seconds_of

INTERVALS = re.compile(r"(?<![a-z])(rri?|ibi|nni?|ppi|pp.interval|r-r)(?![a-z])", re.IGNORECASE)
_RR_MODE = "238"  # as an HRM file's interval between samples
_LOST_S = 5.0  # by which stamps must jump to show a gap, and not a late packet


def _beats(intervals: Array, first: float = 0, is_measured: Any = True) -> Beats:
    """Return the beats of `intervals` in seconds, judged by the rhythm and by the device."""
    beats = Beats(first + np.append(0, intervals.cumsum()))
    return beats if is_measured is True else Beats(beats, beats.normal & is_measured)


def _in_seconds(intervals: pd.Series, unit: str | None = None) -> Array:
    numbers = pd.to_numeric(intervals, errors="coerce").to_numpy(float)
    if not (is_interval := (numbers > 0) & (numbers < np.inf)).all():
        at = intervals.index[is_interval.argmin()]
        raise ValueError(
            f"expected intervals above 0, got {intervals[at]} at line {at}. A lost one moves all "
            "later beats."
        )
    usual = np.median(numbers)
    per_second = 1000 if usual > 3 else 1
    # A device's own file may be all artefacts, but not a thousand times too short.
    if not (usual > 3 if unit else 0.2 < usual / per_second < 3):
        raise ValueError(
            f"expected intervals in {unit or 's or ms'}, without separators of thousands; their "
            f"median is {usual:g}."
        )
    return numbers / per_second


def rr_content(path: Path) -> Content:
    """One interval on each line, or a table with a column of them; in s or ms."""
    file = read_bytes(path)
    is_bare = re.match(rb"\W*\d+([.,]\d+)?\s*[\r\n]", file.data)
    layout = Layout(";", ["rr"], BEGINNING) if is_bare else find_layout(file)
    table = without_empty_rows(read_rows(file, layout))
    found = list(table) if table.shape[1] == 1 else list(filter(INTERVALS.search, table))
    with naming(path):
        if len(found) != 1:
            raise ValueError(
                f"expected one column of intervals, named like RR or IBI; got {list(table)}."
            )
        intervals, time = _in_seconds(table[found[0]]), find_time(table.drop(columns=found), None)
        if time is None:
            return Content({"rr": _beats(intervals)})
        ends = intervals[0] + seconds_of(table[time], rate=1 / np.median(intervals))[1]
        return Content({"rr": _stamped_beats(intervals, ends, np.ones(len(ends), bool))})


def _hrm_content(path: Path) -> Content:
    file = read_bytes(path)
    header = next((line for line in file.lines() if line.text.strip() == "[HRData]"), None)
    text = file.data[: header.end if header else 0].decode("latin-1")
    if not (header and (interval := re.search(r"^Interval=(\d+)", text, re.MULTILINE))):
        raise cut_short(path, "a Polar HRM file", "it has no Interval or no [HRData]")
    width = next(file.lines(header), header).text.count("\t") + 1
    values = read_rows(file, Layout("\t", ["hr", *"abcdefgh"[: width - 1]], header))["hr"].dropna()
    laps = re.search(r"\[IntTimes\](.*?)(\[|$)", text, re.DOTALL)
    ends = pd.to_timedelta(re.findall(r"^\d+:\d\d:[\d.]+", laps[1] if laps else "", re.MULTILINE))
    edges = [0.0, *ends.total_seconds()]
    markers = [(edges[k], edges[k + 1], f"lap {k + 1}") for k in range(len(ends))]
    with naming(path):
        if interval[1] == _RR_MODE:
            return Content({"rr": _beats(_in_seconds(values, "ms"))}, markers)
        return Content(
            {"hr": signal("hr", values.where(values > 0), 1 / int(interval[1]), "bpm")}, markers
        )


def _stamped_beats(intervals: Array, ends: Array, is_measured: Array) -> Beats:
    lost = np.append(0, np.diff(ends) - intervals[1:])
    gaps = np.flatnonzero(lost > _LOST_S)
    intervals, is_measured = (
        np.insert(intervals, gaps, lost[gaps]),
        np.insert(is_measured, gaps, False),
    )
    return _beats(intervals, max(ends[0] - intervals[0], 0), is_measured)


def _logged_signals(table: pd.DataFrame, seconds: Array) -> list[tuple[str, Any]]:
    """The sensor's clock spaces the samples, and the phone's places the first."""
    stamps = [header for header in table if "timestamp" in header.lower()]
    if own := [header for header in stamps if header.lower().startswith("sensor")]:
        seconds = seconds[0] + seconds_of(table[own[0]], "ns")[1]
    headers = [h for h in table.columns.drop(stamps) if table[h].dtype.kind in "fi"]
    clock = clock_of_rows(seconds, table.index, None, None if own else 1)
    columns = clock.place([table[h].to_numpy(float) for h in headers], min(clock.times[0], 0))
    cells = []
    for (name, unit), x in zip(map(name_and_unit, headers), columns, strict=True):
        sensor = {"mg": "acc", "dps": "gyro", "G": "mag"}.get(unit or "")
        name = f"{sensor} {name}" if sensor else re.sub("^channel", "ppg", name, flags=re.I)
        cells.append(
            (
                name,
                signal(name, np.where(x > 0, x, np.nan) if unit == "bpm" else x, clock.rate, unit),
            )
        )
    return cells


def is_logged(path: Path) -> bool:
    with path.open("rb") as file:
        return b"phone timestamp" in file.read(2**10).lower()


def polar_content(path: Path) -> Content:
    """An HRM file, a file of the Sensor Logger, or a folder of those, on one clock."""
    if path.suffix.lower() == ".hrm":
        return _hrm_content(path)
    paths = sorted(filter(is_logged, path.glob("*.txt"))) if path.is_dir() else [path]
    streams = []
    for own in paths:
        with naming(own):
            table = read_cells(own)
            if tidy_name(table.columns[0]) != "phone_timestamp":
                raise ValueError(
                    f"expected 'Phone timestamp' as the first column, got {list(table)}."
                )
            header = next(filter(INTERVALS.search, table), None)
            has_own_clock = any(name.lower().startswith("sensor") for name in table)
            first, seconds = seconds_of(table.iloc[: 1 if has_own_clock else None, 0])
            intervals = _in_seconds(table[header], "ms") if header else np.zeros(1)
            lead = intervals[0]  # a stamp ends its interval
            streams.append((own, table, header, intervals, first - lead, seconds + lead))
    start = min((first for *_, first, _ in streams), default=0)
    cells: list[tuple[str, Any]] = []
    markers: list[Marker] = []
    for own, table, header, intervals, first, seconds in streams:
        times = round(first - start, 6) + seconds
        with naming(own):
            if header:
                is_measured = np.asarray(table.get("blocker", np.zeros(len(table))) == 0)
                beats = _stamped_beats(intervals, times, is_measured)
                cells.append((tidy_name(header)[:2], beats))
            elif "marker" in table.columns[1].lower():
                markers += zip(times, times, table.iloc[:, 1], strict=True)
            else:
                cells += _logged_signals(table, times)
    return Content(by_name(cells), markers)
