"""A table with a column for each channel, and maybe one of times, as a recording."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._frame.kinds import has_physical_unit
from .._frame.signal import check_rate
from ._grid import Clock, clock_of
from ._recording import (
    UNIT,
    Content,
    Marker,
    by_name,
    holds_markers,
    kind_of_label,
    markers_of,
    signal,
    tidy_name,
)

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "d": 86400.0}
_SPELLINGS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec msecs millis millisecond milliseconds",
    "us": "us µs μs usec microseconds",
    "ns": "ns nanos nanoseconds",
    "min": "min mins minute minutes",
    "h": "h hours",
    "d": "days",
}
_TIME = re.compile(
    r"(.*_)?(time(stamps?)?(sync)?|date(time)?|clock|elapsed)(_.*)?"
    r"|t(_[mun]?s)?|ts|sec(onds)?|ms|min|(daq|js|unix)time"
)
_COUNTER = re.compile(r"index|sample(_(n|no|number|index))?|n|nseq|row|unnamed(_\d+)?")
_WHOSE = re.compile(r"(subject|participant|recording|session|trial)(_?id)?|id")
_BRACKETED = re.compile(r"(.+?)\s*(?:\[(.+)\]|\((.+)\))")
_LAST_WORD = re.compile(r"(.+?)(?:\s*/\s*|[ _])([^ _]+)")


def name_and_unit(header: Any) -> tuple[str, str | None]:
    """A unit stands in square brackets, or is known to be one: ``EDA (left)`` has none."""
    text = str(header).strip()
    if (match := _BRACKETED.fullmatch(text)) and (match[2] or UNIT.fullmatch(match[3])):
        return match[1], match[2] or match[3]
    match = _LAST_WORD.fullmatch(text)
    if (
        match
        and len(match[2]) + (kind_of_label(match[1]) == "temp") > 1
        and has_physical_unit(kind_of_label(match[1]), match[2])
    ):
        return match[1], match[2]
    return text, None


def _words(header: Any) -> str:
    return tidy_name(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name_and_unit(header)[0]))


def _is_time(header: Any) -> bool:
    return any(map(_TIME.fullmatch, (_words(header), tidy_name(name_and_unit(header)[0]))))


def find_time(table: pd.DataFrame, time: Any) -> Any:
    """Return the column of times that `time` names, or else the only one; None if there is none."""
    names = {header: tidy_name(name_and_unit(header)[0]) for header in table}
    if time is None:
        found = [h for h in names if _is_time(h) or table[h].dtype.kind in "mM"]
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
        if re.fullmatch(r"\d+:\d\d", first):
            raise ValueError(f"{first!r} could be hours or minutes. Write times as H:MM:SS.")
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
    unit = name_and_unit(header)[1]
    words = [unit.lower()] if unit else _words(header).split("_")
    for key, spellings in _SPELLINGS.items():
        if set(words) & set(spellings.split()):
            return SECONDS[key]
    for seconds in 1.0, 1e-3, 1e-6, 1e-9:  # since 1970
        if 5e8 < values[0] * seconds < 5e9:
            return seconds
    step = np.ptp(values) / max(len(values) - 1, 1)
    if rate is not None and step:  # which may also show that they count samples
        return min([1 / rate, *SECONDS.values()], key=lambda unit: abs(np.log(unit * step * rate)))
    is_excel_date = 2e4 < values[0] < 8e4 and step < 1e-4
    if unit or is_excel_date or step >= 0.9:
        raise ValueError(
            f"the times in {header!r} rise by {step:.4g}, in a unit that cannot be told. Pass "
            f"rate=, or a time_unit= among {list(SECONDS)}."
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
            f"expected a time in each row, but {column.name!r} has {column.iloc[at]} at "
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


def check_one_recording(table: pd.DataFrame) -> list[Any]:
    """Return the columns that say whose the rows are, or raise if they tell several apart."""
    found = [header for header in table if _WHOSE.fullmatch(tidy_name(header))]
    if mixed := [header for header in found if table[header].nunique() > 1]:
        raise ValueError(
            f"expected one recording, but {mixed[0]!r} has several values. Use from_wide, and name "
            "such columns as subject= and recording=."
        )
    return found


def _clock(table: pd.DataFrame, rate: Any, time: Any, time_unit: str | None) -> Clock | None:
    """Return the clock of the times, or else of a counter of samples if that jumps."""
    if time is not None:
        return clock_of_rows(seconds_of(table[time], time_unit, rate)[1], table.index, rate)
    if rate is None:
        raise ValueError(
            f"expected a column of times or rate=, in Hz; the columns are {list(table)}."
        )
    for header in table:
        if _COUNTER.fullmatch(tidy_name(header)) and table[header].dtype.kind in "fi":
            steps = np.diff(table[header])
            if (steps > 0).all() and (steps != 1).any():
                return _clock(table, rate, header, time_unit)
    return None


def _channel(header: Any, x: Array, rate: float) -> tuple[str, Any]:
    """A column that is filled only in every so many rows has a lower rate."""
    name, unit = name_and_unit(header)
    if np.isnan(x[:2]).any():
        known = np.flatnonzero(~np.isnan(x))
        steps = np.diff(known)
        if len(known) > 2 and steps.min() > 1 and np.median(steps) < 1.5 * steps.min():
            clock = clock_of(known / rate)
            x, rate = clock.place([x[known]], 0)[0], clock.rate
    return name, signal(name, x, rate, unit)


def wide_content(
    table: pd.DataFrame, rate: Any = None, time: Any = None, time_unit: str | None = None
) -> Content:
    """Columns of numbers are signals. Those of words, or named like labels, give the markers."""
    rate, time, whose = (
        None if rate is None else check_rate(rate),
        find_time(table, time),
        check_one_recording(table),
    )
    clock, labelled, columns = _clock(table, rate, time, time_unit), [], {}
    for header, column in table.items():
        if header in (time, *whose) or _COUNTER.fullmatch(tidy_name(header)) or _is_time(header):
            continue
        numbers = column.to_numpy(float, na_value=np.nan) if column.dtype.kind in "fiub" else None
        if numbers is None or holds_markers(header, numbers):
            labelled.append(column)
        else:
            columns[header] = numbers
    samples = list(columns.values())
    if clock is not None:
        samples, rate = clock.place(samples), clock.rate
    markers: list[Marker] = []
    for column in labelled:
        times = (
            np.arange(len(table)) / rate
            if clock is None
            else (clock.times - clock.times[0]).round(9)
        )
        markers += markers_of(column.name, column, times, rate)
    names = [
        table[h].iloc[:1].tolist()[0] for h in whose if tidy_name(h).startswith(("sub", "part"))
    ]
    cells = by_name(_channel(*pair, rate) for pair in zip(columns, samples, strict=True))
    return Content(cells, markers, names[0] if names else None)
