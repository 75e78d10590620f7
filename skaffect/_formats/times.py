"""A table's column of times, as seconds: numbers in any unit, dates, or times of day."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .headers import is_time_name, name_and_unit, words_of
from .recording import tidy_name

DAY = 86400.0
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "d": DAY}
_SPELLINGS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec msecs millis millisecond milliseconds",
    "us": "us µs μs usec microseconds",
    "ns": "ns nanos nanoseconds",
    "min": "min mins minute minutes",
    "h": "h hours",
    "d": "days",
}
_HAS_DATE = re.compile(r"\d[./-]\d\d?[./-]\d|[A-Za-z]{3}.*\d{4}|\d-[A-Za-z]{3}-\d|^\d{8}")
_HAS_ZONE = re.compile(r":\d\d[.,\d]* ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)$")
_EXCEL_1970, _MATLAB_1970 = 25569, 719529  # days
_CHANGING_MONTHS = 3, 4, 9, 10, 11


def _rises(column: pd.Series) -> bool:
    """Return whether a column could be a clock, as dates and mostly rising numbers can."""
    if column.dtype.kind not in "fiu":
        return not re.fullmatch(r"\D*\d?\D*", str(column.iloc[0]))
    steps = np.diff(column.to_numpy(float, na_value=np.nan)[:10_000])
    return len(steps) < 2 or bool(10 * np.sum(steps < 0) + 1 < np.sum(steps > 0))


def _holds_days(column: pd.Series) -> bool:
    """Return whether a column is named as the date, and has no time of day."""
    return bool({"date", "day"} & set(words_of(column.name).split("_"))) and not any(
        re.search(r":\d*[1-9]|[1-9]\d?:|^\d+\.\d*[1-9]\d*$", str(column.iloc[k]))
        for k in (0, len(column) // 2, -1)
    )


def find_time(table: pd.DataFrame, time: Any) -> Any:
    """Return the column of times that `time` names, or else the only one; None if there is none."""
    names = {header: name_and_unit(header)[0] for header in table}
    if time is not None:
        found = [h for h in names if h == time] or [
            h for h, name in names.items() if tidy_name(time) in (tidy_name(name), tidy_name(h))
        ]
    else:
        found = [h for h in names if is_time_name(h) or table[h].dtype.kind in "mM"]
        # A capital T is as often a temperature.
        found = [h for h in found if names[h] != "T" or (len(found) == 1 and _rises(table[h]))]
        if len(found) > 1:
            found = [h for h in found if _rises(table[h]) and not _holds_days(table[h])] or found
        elif not found:
            found = [h for h in names if re.search(r"\d:\d\d:\d\d", str(table[h].iloc[0]))]
    if len(found) > 1 or (time is not None and not found):
        raise ValueError(
            f"expected one column of times, got {found or list(table)}. Choose with time=."
        )
    return found[0] if found else None


def times_in(table: pd.DataFrame, time: Any) -> pd.Series:
    """Return the column `time`, with the dates of another column if it has only times of day."""
    column = table[time]
    dated = (table[h].dropna() for h in table if h != time and _holds_days(table[h]))
    # One date says nothing that the times do not, and may be that of the export.
    days = next(
        (own for own in dated if own.nunique() > 1 and _HAS_DATE.search(str(own.iloc[0]))), None
    )
    if days is None or days.dtype.kind in "fiu" or not re.match(r"\d\d?:", str(column.iloc[0])):
        return column
    days = table[days.name].ffill().astype("str").str.replace(r"[ T]00:00:00$", "", regex=True)
    return (days + " " + column.astype("str")).rename(time)


def _dates(column: pd.Series) -> pd.Series:
    """Return text as dates or durations. Day and month must be in an order that can be told."""
    if re.search(r"\d:\d\d:\d\d:\d{3}$", column.iloc[0]):  # milliseconds after a third colon
        column = column.str.replace(r":(\d{3})$", r".\1", regex=True)
    if re.fullmatch(r"(\d+ days? )?\d+:\d\d(:\d\d)?([.,]\d*)?", first := column.iloc[0]):
        if re.fullmatch(r"\d+:\d\d", first):
            raise ValueError(f"{first!r} could be hours or minutes. Write times as H:MM:SS.")
        text = column.str.replace(",", ".")
        return pd.to_timedelta(text if first.count(":") == 2 else "0:" + text, errors="coerce")
    with warnings.catch_warnings(action="ignore"):
        if re.match(r"\d{4}", first) and not first.upper().endswith(("AM", "PM")):
            text = column.str.replace(",", ".") if "," in first + column.iloc[-1] else column
            dates = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
            if not dates.hasnans:
                return dates
        # The wrong order gives no dates, or a month's jump at midnight. On one day either will do.
        readings = [
            pd.to_datetime(column, format="mixed", dayfirst=day, utc=True, errors="coerce")
            for day in (False, True)
        ]
    return min(readings, key=lambda dates: (dates.isna().sum(), dates.max() - dates.min()))


def usual_step(values: Array) -> float:
    """Return the rise from row to row, whatever the gaps and however the stamps are rounded."""
    lag = max(min(len(values) // 4, 64), 1)
    some = slice(None, None, len(values) // 1000 + 1)
    rises = values[lag:][some] - values[:-lag][some]
    return (len(rises) and np.median(rises) / lag) or np.ptp(values) / max(len(values) - 1, 1)


def _unit_of_numbers(header: Any, values: Array, rate: float | None, counts: bool) -> float:
    unit = name_and_unit(header)[1]
    words = [unit.lower()] if unit else words_of(header).split("_")
    for key, spellings in _SPELLINGS.items():
        if set(words) & set(spellings.split()):
            return SECONDS[key]
    for seconds in 1.0, 1e-3, 1e-6, 1e-9:  # since 1970
        if 5e8 < values[0] * seconds < 5e9:
            return seconds
    step = abs(usual_step(values))
    if rate is not None and step:
        if counts and np.quantile(np.diff(values[:1000]), [0, 0.5]).tolist() == [1, 1]:
            return 1 / rate
        units = [1 / rate] * counts + list(SECONDS.values())
        return min(units, key=lambda unit: abs(np.log(unit * step * rate)))
    per_unit = round(1 / step) if 1e-7 < step < 1e-3 and not unit and values[0] < 2e4 else 1
    if per_unit % 1000 == 0 and per_unit % 27:  # 100 kHz is a round rate, and 1.157 Hz is not
        return 1.0
    # Spreadsheets and MATLAB count days. As seconds, the steps would give a rate of no sensor.
    is_date = 2e4 < values[0] < 8e4 or 7e5 < values[0] < 8e5
    is_days = is_date or (values[0] > 0.01 and values.max() < 1)
    usual = np.array([2, 3, 4, 5, 6, 10, 15, 20] + [30, 60, 120, 300] * bool(is_days))
    is_usual = 0 < step < 2e-5 or np.abs(step * DAY - usual).min() < 0.01
    if not unit and (is_date or values[0] < 2e4) and is_usual:
        return DAY
    if unit or (is_days and 0 < step < 1e-4) or step >= 0.9:
        raise ValueError(
            f"the times in {header!r} rise by {step:.4g}, in a unit that cannot be told. Pass "
            f"rate=, or a time_unit= among {list(SECONDS)}."
        )
    return 1.0


def _as_they_passed(first: float, seconds: Array, is_dated: bool, index: pd.Index) -> Array:
    """Return the seconds of a clock on the wall without midnight and changes of summer time.

    The clock has changed if the times go on as before but for one hour, at a full hour of night.
    """
    steps = np.diff(seconds)
    jumps = np.flatnonzero(np.abs(steps) > 3000)
    if not len(jumps):
        return seconds
    usual = np.delete(steps, jumps)
    most = 2 * np.quantile(usual[usual > 0], 0.9) if (usual > 0).any() else 0
    shifts = np.zeros(len(seconds))
    for k in jumps:
        if not is_dated and steps[k] < -DAY / 2:
            shifts[k + 1] = DAY
        step, before = steps[k] + shifts[k + 1], first + seconds[k]
        hour = (before // 3600 + 1) * 3600
        rest, date = step - np.sign(step) * 3600, pd.Timestamp(hour, unit="s")
        may_change = not is_dated or (date.month in _CHANGING_MONTHS and date.weekday() > 2)
        if may_change and date.hour <= 4 and hour - before - 1e-3 <= rest <= most:
            shifts[k + 1] += rest - step
        elif is_dated and most and 3600 < step < 2 * DAY and _passes_a_change(before, step):
            raise ValueError(
                f"the times jump at {index[k + 1]}, in a night in which clocks may have changed by "
                'an hour. Give the times their zone, as with timezone="Europe/Berlin" or "UTC".'
            )
    return seconds + shifts.cumsum()


def _passes_a_change(start: float, length: float) -> bool:
    """Return whether a gap holds 02:00 of a Sunday on which Europe, America or Australia change."""
    nights = pd.to_datetime(
        np.arange(-((7200 - start) // DAY) * DAY + 7200, start + length + 1, DAY), unit="s"
    )
    weeks = (3, 8), (3, 25), (4, 1), (10, 1), (10, 25), (11, 1)
    return any(
        night.weekday() == 6 and night.month == month and 0 <= night.day - day < 7
        for night in nights
        for month, day in weeks
    )


def seconds_of(
    column: pd.Series,
    unit: str | None = None,
    rate: float | None = None,
    timezone: str | None = None,
    *,
    may_count: bool = True,
) -> tuple[float, Array]:
    """Return the first of a column of times in seconds, and the seconds from it to each.

    `rate`, the rows to a second, tells the unit of numbers, which `may_count` the rows.
    """
    if unit is not None and unit not in SECONDS:
        raise ValueError(f"expected a time_unit among {list(SECONDS)}, got {unit!r}.")
    values, text = column, str(column.iloc[0])
    if column.dtype.kind not in "fiumM" and not column.hasnans:
        values = _dates(column.astype("str"))
    if values.hasnans:
        at = values.isna().argmax()
        raise ValueError(
            f"expected a time in each row, but {column.name!r} has {column.iloc[at]} at "
            f"{column.index[at]}."
        )
    if values.dtype.kind in "mM":
        is_dated = values.dtype.kind == "M" and bool(_HAS_DATE.search(text))
        is_local = not _HAS_ZONE.search(text)
        if timezone and is_dated and is_local:
            values, is_local = _in_zone(values, timezone), False
        start = values.iloc[0]
        seconds = (values - start).dt.total_seconds().to_numpy()
        first = start.timestamp() if values.dtype.kind == "M" else start.total_seconds()
        if is_local and (is_dated or first % DAY > 0):  # else they count from the start
            seconds = _as_they_passed(first, seconds, is_dated, column.index)
        return first, seconds
    numbers = values.to_numpy()
    scale = SECONDS[unit] if unit else _unit_of_numbers(column.name, numbers, rate, may_count)
    first, seconds = float(numbers[0] * scale), (numbers - numbers[0]) * scale
    if scale == DAY and numbers[0] > 2e4:  # a spreadsheet's dates, which it shows to the ms
        first -= DAY * (_MATLAB_1970 if numbers[0] > 7e5 else _EXCEL_1970)
        dates = pd.Timestamp(round(first, 3), unit="s") + pd.to_timedelta(seconds, "s")
        return seconds_of(pd.Series(dates, column.index), timezone=timezone)
    if scale == DAY and first:
        seconds = _as_they_passed(first, seconds, False, column.index)
    return first, seconds


def _in_zone(dates: pd.Series, timezone: str) -> pd.Series:
    """Return local dates in their zone. An hour that comes twice is summer time until it falls."""
    naive = dates.dt.tz_localize(None)
    has_fallen = (naive.diff() < -pd.Timedelta(minutes=1)).groupby(naive.dt.date).cummax()
    try:
        return naive.dt.tz_localize(timezone, ambiguous=~has_fallen.to_numpy())
    except KeyError as error:
        raise ValueError(
            f'expected a timezone such as "Europe/Berlin", got {timezone!r}.'
        ) from error
