"""A table with a column for each channel, and maybe one of times, as a recording."""

import re
import unicodedata
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._frame.kinds import UNKNOWN_UNIT
from .._frame.signal import check_rate
from .grid import MOST_WANDER_S, Clock, clock_of
from .headers import holds_numbers, is_time_name, name_and_unit
from .numbers import numbers
from .recording import (
    Content,
    Marker,
    by_name,
    holds_markers,
    kind_of_label,
    markers_of,
    signal,
    tidy_name,
)
from .times import SECONDS, find_time, seconds_of, times_in

_LONGEST_TICK_S = 0.02  # that of Windows is 15.6 ms
_COUNTER = re.compile(r"index|(sample|beat)(_(n|no|number|index))?|n|nseq|row|unnamed(_\d+)?")
_WHOSE = re.compile(r"(subject|participant|recording|session|trial)(_?id)?|id")


def clock_of_rows(
    seconds: Array, index: pd.Index, rate: float | None, nominal: float | None = None
) -> Clock:
    if (back := seconds[1:] < seconds[:-1]).any():
        raise ValueError(
            f"expected rising times, but they fall at {index[back.argmax() + 1]}. Sort the rows or "
            "split the recordings; if the clocks were changed, give the times their timezone=."
        )
    return clock_of(_without_ticks(seconds), rate, nominal)


def _without_ticks(seconds: Array) -> Array:
    """Straighten the stamps of a computer whose clock ticks a little more slowly than rows come.

    It gives now one row and now two the same time, whereas doubled rows repeat theirs evenly.
    """
    if not (is_repeat := seconds[1:] == seconds[:-1]).any():
        return seconds
    steps, counts = np.diff(seconds), np.diff(np.flatnonzero(~is_repeat))
    if len(counts) < 20 or counts.mean() > 3 or np.bincount(counts).max() > 0.8 * len(counts):
        return seconds
    if (tick := np.median(steps[~is_repeat])) > _LONGEST_TICK_S:
        return seconds
    parts = np.split(seconds, np.flatnonzero(steps > 4 * tick) + 1)
    step = sum(map(np.ptp, parts)) / (len(seconds) - len(parts))
    straight = np.concatenate([part[0] + step * np.arange(len(part)) for part in parts])
    is_near = np.ptp(seconds - straight) < 2 * MOST_WANDER_S
    return straight if is_near and (np.diff(straight) > 0).all() else seconds


def check_one_recording(table: pd.DataFrame) -> list[Any]:
    """Return the columns that say whose the rows are, or raise if they tell several apart."""
    found = [header for header in table if _WHOSE.fullmatch(tidy_name(header))]
    if mixed := [header for header in found if table[header].nunique() > 1]:
        raise ValueError(
            f"expected one recording, but {mixed[0]!r} has several values. Use from_wide, and name "
            "such columns as subject= and recording=."
        )
    return found


def subject_in(table: pd.DataFrame) -> Any:
    """Return the subject that a table of one recording names, if it does."""
    whose = [h for h in check_one_recording(table) if tidy_name(h).startswith(("sub", "part"))]
    return table[whose[0]].iloc[:1].tolist()[0] if whose else None


def _is_counter(column: pd.Series) -> bool:
    """A column is a counter by its name and by its values: ``sample`` may hold the samples."""
    if not (_COUNTER.fullmatch(tidy_name(column.name)) and column.dtype.kind in "fiu"):
        return False
    steps = np.diff(column.to_numpy(float, na_value=np.nan))
    return (steps > 0).all() or np.mean(steps == 1) > 0.5


def _is_second_clock(column: pd.Series, span: float) -> bool:
    """Return whether a column that is named like times runs with those of the rows."""
    if column.dtype.kind in "mM" or not is_time_name(column.name):
        return column.dtype.kind in "mM"
    if column.dtype.kind not in "fiu":
        return bool(
            re.search(
                r"\d[:./ -](\d|[A-Za-z]{3}\W+\d)|^$", "".join(map(str, column.dropna().iloc[:1]))
            )
        )
    own = column.dropna()
    # With one or two small values it is a label or a setting, such as time_pressure.
    may_run = own.is_monotonic_increasing and not (own.max() < 1e4 and own.nunique() < 3)
    if not may_run or name_and_unit(column.name)[0] != "T":
        return may_run
    rise = own.max() - own.min()
    return any(abs(rise * unit - span) <= 0.02 * span for unit in SECONDS.values())


def _in_one_spelling(labels: pd.Series) -> pd.Series:
    """Give words that differ only in case, a closing period or how an accent is coded one spelling.

    It is the commonest. Codes of one or two letters, such as keys, keep their case.
    """
    usual: dict[str, str] = {}
    spellings = {}
    for label in labels.value_counts().index:
        word = unicodedata.normalize("NFKC", label).removesuffix(".")
        key = word.casefold() if len(word) > 2 else label
        spellings[label] = usual.setdefault(key, unicodedata.normalize("NFC", label))
    return labels if list(spellings) == list(spellings.values()) else labels.map(spellings)


def _cell_error(header: Any, row: Any, cause: str) -> ValueError:
    return ValueError(f"{header!r} at {row}: {cause}")


def measured_columns(
    table: pd.DataFrame, time: Any, span: float
) -> tuple[dict[Any, Array], list[pd.Series]]:
    """Return the columns of samples and of labels. The others name, count or time the rows."""
    samples, labels, skipped = {}, [], (time, *check_one_recording(table))
    for header, column in table.items():
        if header in skipped or _is_counter(column) or _is_second_clock(column, span):
            continue
        if column.dtype.kind not in "fiub" and holds_numbers(header, text := column.astype("str")):
            column = numbers(text, partial(_cell_error, header))
        if column.dtype.kind not in "fiub":
            labels.append(_in_one_spelling(column) if column.dtype == "str" else column)
        elif holds_markers(header, values := column.to_numpy(float, na_value=np.nan)):
            labels.append(column)
        else:
            samples[header] = values
    return samples, labels


def _clock(
    table: pd.DataFrame, rate: Any, time: Any, time_unit: str | None, timezone: str | None
) -> Clock | None:
    """Return the clock of the times, or else of a counter of samples if that jumps."""
    if time is not None:
        seconds = seconds_of(times_in(table, time), time_unit, rate, timezone)[1]
        return clock_of_rows(seconds, table.index, rate)
    if rate is None:
        raise ValueError(
            f"expected a column of times or rate=, in Hz; the columns are {list(table)}."
        )
    for header, column in table.items():
        if _is_counter(column) and ((steps := np.diff(column)) > 0).all() and (steps != 1).any():
            return _clock(table, rate, header, time_unit, None)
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
    if not unit and kind_of_label(name) == "eda" and 1e-8 < np.fmin.reduce(x) < 1e-4:
        unit = UNKNOWN_UNIT if np.fmax.reduce(x) < 1e-4 else None  # as skin in siemens would be
    return name, signal(name, x, rate, unit)


def wide_content(
    table: pd.DataFrame,
    rate: Any = None,
    time: Any = None,
    time_unit: str | None = None,
    timezone: str | None = None,
) -> Content:
    """Columns of numbers are signals. Those of words, or named like labels, give the markers."""
    rate = None if rate is None else check_rate(rate)
    time, subject = find_time(table, time), subject_in(table)
    clock = _clock(table, rate, time, time_unit, timezone)
    span = len(table) / rate if clock is None else clock.times[-1] - clock.times[0]
    columns, labels = measured_columns(table, time, span)
    samples = list(columns.values())
    if clock is not None:
        samples, rate = clock.place(samples), clock.rate
    markers: list[Marker] = []
    for column in labels:
        times = (clock.times - clock.times[0]).round(9) if clock else np.arange(len(table)) / rate
        markers += markers_of(column.name, column, times, rate)
    cells = by_name(_channel(*pair, rate) for pair in zip(columns, samples, strict=True))
    return Content(cells, markers, subject)
