"""Polar's HRM files, and those of its Sensor Logger."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .headers import INTERVALS, name_and_unit
from .intervals import in_seconds, interval_ends, judged_beats
from .layout import Layout, find_layout, key_of
from .recording import Content, Marker, by_name, cut_short, naming, signal, tidy_name
from .table import Table
from .text import open_text
from .times import seconds_of
from .wide import clock_of_rows

_RR_MODE = "238"  # as an HRM file's interval between samples


def _hrm_content(path: Path, encoding: str | None) -> Content:
    file = open_text(path, encoding)
    header = next((line for line in file.lines() if line.text.strip() == "[HRData]"), None)
    text = file.data[: header.end if header else 0].decode()
    if not (header and (interval := re.search(r"\bInterval=(\d+)", text))):
        raise cut_short(path, "a Polar HRM file", "it has no Interval or no [HRData]")
    width = next(file.lines(header), header).text.count("\t") + 1
    values = Table(file, Layout("\t", ["hr", *"abcdefgh"[: width - 1]], header)).frame(["hr"])["hr"]
    laps = re.search(r"\[IntTimes\](.*?)(\[|$)", text, re.DOTALL)
    ends = pd.to_timedelta(re.findall(r"^\d+:\d\d:[\d.]+", laps[1] if laps else "", re.MULTILINE))
    edges = [0.0, *ends.total_seconds()]
    markers = [(edges[k], edges[k + 1], f"lap {k + 1}") for k in range(len(ends))]
    if interval[1] == _RR_MODE:
        lengths = in_seconds(values, "ms")
        return Content({"rr": judged_beats(lengths.cumsum(), lengths)}, markers)
    return Content(
        {"hr": signal("hr", values.where(values > 0), 1 / int(interval[1]), "bpm")}, markers
    )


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
        is_rate = (unit or "").lower() == "bpm"
        cells.append(
            (name, signal(name, np.where(x > 0, x, np.nan) if is_rate else x, clock.rate, unit))
        )
    return cells


def is_logged(path: Path) -> bool:
    """Return whether a file in a folder is the Sensor Logger's, without decoding any other."""
    with path.open("rb") as file:
        return bool(re.search(rb"(?i)phone.?timestamp", file.read(2**10).replace(b"\0", b"")))


def polar_content(path: Path, timezone: str | None = None, encoding: str | None = None) -> Content:
    """An HRM file, a file of the Sensor Logger, or a folder of those, on one clock."""
    if path.suffix.lower() == ".hrm":
        return _hrm_content(path, encoding)
    paths = sorted(filter(is_logged, path.glob("*.txt"))) if path.is_dir() else [path]
    streams = []
    for own in paths:
        file = open_text(own, encoding)
        table = Table(file, find_layout(file, columns=["Phone timestamp"])).frame()
        stamps = table.pop(next(h for h in table if key_of(h) == "phonetimestamp"))
        with naming(own):
            header = next(filter(INTERVALS.search, table), None)
            has_own_clock = not header and any(name.lower().startswith("sensor") for name in table)
            first, seconds = seconds_of(
                stamps.iloc[: 1 if has_own_clock else None], timezone=timezone
            )
            lengths = in_seconds(table[header], "ms") if header else np.zeros(1)
            seconds = interval_ends(seconds, lengths) if header else seconds
            lead = lengths[0] - seconds[0]  # the first interval begins before its stamp
            streams.append(
                (own, table, header, lengths, first - lead, seconds - seconds[0] + lengths[0])
            )
    start = min((first for *_, first, _ in streams), default=0)
    cells: list[tuple[str, Any]] = []
    markers: list[Marker] = []
    for own, table, header, lengths, first, seconds in streams:
        times = round(first - start, 6) + seconds
        with naming(own):
            if header:
                is_good = np.asarray(table.rename(columns=key_of).get("blocker", 0) == 0)
                cells.append((tidy_name(header)[:2], judged_beats(times, lengths, is_good)))
            elif marker := next((h for h in table if "marker" in h.lower()), None):
                markers += zip(times, times, table[marker], strict=True)
            else:
                cells += _logged_signals(table, times)
    return Content(by_name(cells), markers)
