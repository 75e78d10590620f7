"""A table with a column for each channel, and maybe one of times, as a recording."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._frame.signal import check_rate
from ._grid import Clock, clock_of
from ._recording import Content, Marker, by_name, is_marker_name, runs, signal, tidy_name

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
_SPELLINGS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec millis millisecond milliseconds",
    "us": "us µs μs usec microseconds",
    "ns": "ns nanos nanoseconds",
    "min": "min minutes",
}
_TIME = re.compile(
    r"(.*_)?(time(stamps?)?(sync)?|date(time)?|clock|elapsed)(_.*)?"
    r"|t|ts|sec(onds)?|ms|(daq|js|unix)time"
)
_COUNTER = re.compile(r"index|sample(_(n|no|number|index))?|n|nseq|row|unnamed_\d+")
_WHOSE = re.compile(r"(subject|participant|recording|session|trial)(_?id)?|id")
_NAME_AND_UNIT = re.compile(r"(.+?)\s*[\[(]([^\s\d][^\s]*|deg \w)[\])]")


def name_and_unit(header: Any) -> tuple[str, str | None]:
    match = _NAME_AND_UNIT.fullmatch(str(header).strip())
    return (match[1], match[2]) if match else (str(header).strip(), None)


def find_time(table: pd.DataFrame, time: Any) -> Any:
    """Return the column of times that `time` names, or else the only one; None if there is none."""
    names = {header: tidy_name(name_and_unit(header)[0]) for header in table}
    if time is None:
        found = [
            h for h, name in names.items() if _TIME.fullmatch(name) or table[h].dtype.kind in "mM"
        ]
    else:
        found = [h for h, name in names.items() if tidy_name(time) in (name, tidy_name(h))]
    if len(found) > 1 or (time is not None and not found):
        raise ValueError(
            f"expected one column of times, got {found or list(table)}. Choose with time=."
        )
    return found[0] if found else None


def _dates(column: pd.Series) -> pd.Series:
    """Return text as dates or durations. Day and month must be in an order that can be told."""
    if re.fullmatch(r"\d+:\d\d(:\d\d)?([.,]\d*)?", first := column.iloc[0]):
        text = column.str.replace(",", ".")
        spans = pd.to_timedelta(text if first.count(":") == 2 else "0:" + text, errors="coerce")
        return spans + pd.to_timedelta((spans.diff() < -pd.Timedelta(hours=12)).cumsum(), "D")
    with warnings.catch_warnings(action="ignore"):
        if re.match(r"\d{4}", first):
            return pd.to_datetime(
                column.str.replace(",", "."), format="ISO8601", utc=True, errors="coerce"
            )
        # The wrong order gives no dates, or a month's jump at midnight. On one day either will do.
        readings = [
            pd.to_datetime(column, format="mixed", dayfirst=day, utc=True, errors="coerce")
            for day in (True, False)
        ]
    return min(readings, key=lambda dates: (dates.isna().sum(), dates.max() - dates.min()))


def _unit_of_numbers(header: Any, values: Array, rate: float | None) -> float:
    name, unit = name_and_unit(header)
    words = [unit.lower()] if unit else tidy_name(name).split("_")
    for key, spellings in _SPELLINGS.items():
        if set(words) & set(spellings.split()):
            return SECONDS[key]
    for seconds in 1, 1e-3, 1e-6, 1e-9:  # since 1970
        if 5e8 < values[0] * seconds < 5e9:
            return seconds
    step = np.ptp(values) / max(len(values) - 1, 1)
    if rate is not None and step:  # which may also show that they count samples
        return min([1 / rate, *SECONDS.values()], key=lambda unit: abs(np.log(unit * step * rate)))
    if step >= 0.9:
        raise ValueError(
            f"the times in {header!r} rise by {step:.4g}, which could be seconds, milliseconds or "
            'samples. Pass time_unit="s" or "ms", or rate=.'
        )
    return 1.0


def seconds_of(
    column: pd.Series, unit: str | None = None, rate: float | None = None
) -> tuple[float, Array]:
    """Return the first of a column of times in seconds, and the seconds from it to each."""
    if unit is not None and unit not in SECONDS:
        raise ValueError(f"expected a time_unit among {list(SECONDS)}, got {unit!r}.")
    values = column
    if column.dtype.kind not in "fiumM" and not column.hasnans:
        values = _dates(column.astype("str"))
    if values.hasnans:
        at = values.isna().argmax()
        raise ValueError(
            f"expected a time in each row, but {column.name!r} has {column.iloc[at]!r} at "
            f"{column.index[at]}."
        )
    if values.dtype.kind in "mM":
        first = values.iloc[0]
        seconds = (values - first).dt.total_seconds().to_numpy()
        return first.timestamp() if values.dtype.kind == "M" else first.total_seconds(), seconds
    numbers = values.to_numpy()
    scale = _unit_of_numbers(column.name, numbers, rate) if unit is None else SECONDS[unit]
    return float(numbers[0] * scale), (numbers - numbers[0]) * scale


def clock_of_rows(
    seconds: Array, index: pd.Index, rate: float | None, nominal: float | None = None
) -> Clock:
    if (back := np.diff(seconds) < 0).any():
        raise ValueError(
            f"expected rising times, but they fall at {index[back.argmax() + 1]}. Sort the rows, "
            "or split the recordings."
        )
    return clock_of(seconds, rate, nominal)


def wide_content(
    table: pd.DataFrame, rate: Any = None, time: Any = None, time_unit: str | None = None
) -> Content:
    """Columns of numbers are signals. Those of words, or named like labels, give the markers."""
    rate, time = None if rate is None else check_rate(rate), find_time(table, time)
    if time is not None:
        clock = clock_of_rows(seconds_of(table[time], time_unit, rate)[1], table.index, rate)
    elif rate is None:
        raise ValueError(
            f"expected a column of times or rate=, in Hz; the columns are {list(table)}."
        )
    labelled, columns = [], []
    for header, column in table.items():
        name, unit = name_and_unit(header)
        if _WHOSE.fullmatch(tidy_name(name)):
            if column.nunique() > 1:
                raise ValueError(
                    f"expected one recording, but {header!r} has several values. Use from_wide, "
                    "which splits a table by subject= and recording=."
                )
        elif (
            header == time
            or _COUNTER.fullmatch(tidy_name(name))
            or _TIME.fullmatch(tidy_name(name))
        ):
            continue
        elif column.dtype.kind not in "fiub" or is_marker_name(name):
            labelled.append(column)
        else:
            columns.append((name, unit, column.to_numpy(float, na_value=np.nan)))
    samples = [x for *_, x in columns]
    if time is not None:
        samples, rate = clock.place(samples), clock.rate
    markers: list[Marker] = []
    for column in labelled:
        times = (
            np.arange(len(table)) / rate
            if time is None
            else (clock.times - clock.times[0]).round(9)
        )
        # In a column of labels 0 is a class like any other; in one of events it is their absence.
        idle = () if re.search("label|condition", str(column.name).lower()) else (0, -1)
        markers += runs(column, times, times[-1] + 1 / rate, idle)
    cells = (
        (name, signal(name, x, rate, unit))
        for (name, unit, _), x in zip(columns, samples, strict=True)
    )
    return Content(by_name(cells), markers)
