"""From the intervals between beats, and their time stamps, to the beats."""

import re
import warnings
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter, minimum_filter1d

from .._dsp.intervals import flag_intervals
from .._dsp.jit import Array
from .._frame.beats import Beats
from .headers import INTERVALS, name_and_unit
from .layout import find_layout, headless_layout
from .recording import Content, Marker, kind_of_label, markers_of
from .table import Table
from .text import open_text
from .times import find_time, seconds_of, times_in
from .wide import measured_columns, subject_in, wide_content

_SAME_BEAT_S = 0.02  # an E4's beats lie on a 64 Hz grid, and times may have been rounded
_EXACT_S = 0.002  # by which stamps and intervals in whole ms differ
_SURELY_LOST_S = 5.0  # by which stamps fall behind for good, however they jitter
_LONGEST_BATCH_S = 60.0
_TICKS_PER_MS = 1.024  # in which chest straps send their intervals
_MOST_ALIKE = 5  # beats in a row with one interval, beyond which a held value has gone stale


def beats_of_intervals(ends: Array, lengths: Array, duration: float = 0) -> Beats:
    """Return the beats at both ends of each interval; what lies between intervals is not normal."""
    begins = ends - lengths
    skipped = begins - np.concatenate([[-np.inf], ends[:-1]])
    opens_run = (skipped > _SAME_BEAT_S) & (begins >= 0)
    times = np.concatenate([ends, begins[opens_run]])
    is_measured = opens_run | (np.abs(skipped) <= _SAME_BEAT_S)
    ends_normal = np.concatenate([is_measured, np.zeros(opens_run.sum(), bool)])
    order = np.argsort(times)
    return Beats(times[order], ends_normal[order][1:], times.max(initial=duration))


def judged_beats(ends: Array, lengths: Array, is_good: Any = True, duration: float = 0) -> Beats:
    """Return those beats with the intervals judged by the rhythm, and by the device's `is_good`."""
    beats = beats_of_intervals(ends, lengths, duration)
    times = np.asarray(beats)
    is_trusted = np.append(False, beats.normal) & ~np.isin(
        times, ends[~np.broadcast_to(is_good, ends.shape)]
    )
    return Beats(times, flag_intervals(times, is_trusted)[1:], beats.duration)


def in_seconds(intervals: pd.Series, unit: str | None = None) -> Array:
    """Return intervals that are in s or ms as seconds."""
    numbers = pd.to_numeric(intervals, errors="coerce").to_numpy(float)
    if not (is_interval := numbers > 0).all():
        at = intervals.index[is_interval.argmin()]
        raise ValueError(
            f"expected intervals above 0, got {intervals[at]} at line {at}. A lost one moves all "
            "later beats."
        )
    usual = np.median(numbers)
    # A device's own file may be all artefacts, but not a thousand times too short.
    if not (usual > 3 if unit else _is_usual(usual)):
        raise ValueError(
            f"expected intervals in {unit or 's or ms'}, without separators of thousands; their "
            f"median is {usual:g}."
        )
    return numbers / (1000 if usual > 3 else 1)


def _is_usual(interval: float) -> bool:
    return 0.2 < interval < 3 or 200 < interval < 3000


def _overrun(stamps: Array, lengths: Array) -> bool:
    """Return whether some of the intervals add up to more time than their stamps allow."""
    lag = stamps - lengths.cumsum()
    batch = min(np.diff(stamps).max(initial=0), _LONGEST_BATCH_S)
    return (np.maximum.accumulate(lag) - lag).max() > batch + _SURELY_LOST_S + np.ptp(stamps) / 100


def _exact_ends(stamps: Array, lengths: Array) -> Array | None:
    """Return when each interval ended, if the stamps are the beats at either end of them."""
    for ends in stamps, stamps + lengths:
        skipped = np.diff(ends) - lengths[1:]
        is_exact = 3 * np.count_nonzero(np.abs(skipped) < _EXACT_S) >= len(skipped)
        is_in_order = (np.diff(ends) > 0).all()
        if is_exact and is_in_order and (skipped < -_SAME_BEAT_S).sum() <= len(ends) / 100:
            return ends
    return None


def interval_ends(stamps: Array, lengths: Array) -> Array:
    """Return when each interval ended, on the clock of the stamps.

    Stamps that are not exact only tell when the intervals arrived. Those then follow each other,
    but for where the stamps fall behind for good.
    """
    if (ends := _exact_ends(stamps, lengths)) is not None:
        return ends
    if _overrun(stamps, lengths):
        raise ValueError(
            "expected a row for each beat in order, but the intervals add up to "
            f"{lengths.sum():.0f} s where their stamps rise by {stamps[-1] - stamps[0]:.0f} s. "
            "Sort the rows, or use read_table for a series that was resampled."
        )
    total, usual = lengths.cumsum(), np.median(lengths)
    lasts = np.flatnonzero(np.diff(stamps, append=np.inf) > usual / 4)  # of each batch
    lag = (stamps - total)[lasts]
    if 1 < len(lasts) < len(stamps):  # the last batch may be stamped before it is full
        lag[-1] = max(lag[-2], lag[-1] - np.median(np.diff(stamps[lasts])))
    # Where most beats are skipped, only the falls of the lag show the jitter.
    changes = np.append(np.diff(lag), 0)
    jitter = 3.5 * min(np.median(np.abs(changes)), -np.median(changes[changes <= 0]))
    rounding = float(not (np.diff(stamps).round(3) % 1).any())  # to whole seconds
    least = min(max(usual / 2, jitter, rounding), _SURELY_LOST_S)
    # The median passes over single wrong stamps, and the least of what follows over a stall.
    levels = median_filter(lag, 15, mode="nearest")
    levels = minimum_filter1d(levels, 60, mode="nearest", origin=-30)
    # Near the end too few stamps follow to show that they catch up, so it takes more than a delay.
    bounds = np.full(len(lag), least)
    bounds[-30:] = min(least + np.quantile(lag - levels, 0.99), _SURELY_LOST_S)
    offsets = [levels[:7].min()]
    for level, bound in zip(levels.tolist(), bounds.tolist(), strict=True):
        offsets.append(level if level - offsets[-1] > bound else offsets[-1])
    return total + np.repeat(offsets[1:], np.diff(lasts, prepend=-1))


def _unheld(stamps: Array, lengths: Array) -> tuple[Array, Array, Array]:
    """Return the stamps, lengths and quality of intervals that were repeated until the next."""
    firsts = np.flatnonzero(np.diff(lengths, prepend=0))
    values, held = lengths[firsts], stamps[np.append(firsts[1:], 0) - 1] - stamps[firsts]
    # Equal intervals in a row show as one long hold. A value is held during its own interval or
    # during the next.
    counts = np.ceil(held / np.maximum(values, np.roll(values, -1)) - 1e-6).astype(int)
    counts = counts.clip(1, np.diff(firsts, append=len(stamps)))
    places = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts) + 1
    lengths = values.repeat(counts)
    return (
        stamps[firsts].repeat(counts) + places * lengths,
        lengths,
        (counts <= _MOST_ALIKE).repeat(counts),
    )


def _refuse_held(lengths: Array) -> None:
    """Raise if hardly any interval stands alone, which not even a pacemaker's would do."""
    counts = np.diff(np.flatnonzero(np.diff(lengths, prepend=0)))
    if len(counts) > 20 and np.mean(counts == 1) < 0.05:
        raise ValueError(
            "expected a row for each beat, but nearly every interval is repeated, as if it were "
            "held until the next. Add a column of times, or pass rate= to read it as a signal."
        )


def _beat_times_among(table: pd.DataFrame, intervals: pd.Series) -> Any:
    """Return the column that mostly rises by the intervals, in s or ms, whatever it is called."""
    values = pd.to_numeric(intervals, errors="coerce")
    for header, column in table.items():
        for factor, shift in product((1, 1e3, 1e-3), (0, 1)) if column.dtype.kind in "fi" else ():
            if (column.diff() * factor / values.shift(shift)).between(0.997, 1.003).mean() > 0.5:
                return header
    return None


def _usual_value(column: pd.Series) -> float:
    values = pd.to_numeric(column, errors="coerce")
    return values[values > 0].median()


def _interval_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns that are named like intervals; among several, those that could be some."""
    found = list(filter(INTERVALS.search, table))
    return [h for h in found if len(found) == 1 or _is_usual(_usual_value(table[h]))]


def holds_intervals(table: pd.DataFrame) -> bool:
    """Return whether a table has intervals, and no signal of the body beside them."""
    found = _interval_columns(table)
    others = table.drop(columns=found).select_dtypes("number")
    if not found or any(kind_of_label(*name_and_unit(h)) != "other" for h in others):
        return False
    return not 3 <= _usual_value(table[found[0]]) <= 200  # as a monitor's rate of breathing is


def rr_content(
    path: Path,
    time: str | None = None,
    time_unit: str | None = None,
    timezone: str | None = None,
    names: Any = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    channels: Any = None,
) -> Content:
    """One interval on each line, or a table with a column of them; in s or ms."""
    file = open_text(path, encoding, sheet)
    # Among bare intervals a comma is a decimal mark, and 1,117 is the same in s and in ms.
    is_bare = names is None and re.match(rb"\W*\d+([.,]\d+)?\W*[\r\n]", file.data)
    layout = (is_bare and headless_layout(file, ["rr"])) or find_layout(file, names=names)
    table = Table(file, layout, decimal).frame()
    found = list(table) if table.shape[1] == 1 else _interval_columns(table)
    if len(found) != 1:
        raise ValueError(
            f"expected one column of intervals, named like RR or IBI; got {list(table)}."
        )
    column, rest = table[found[0]], table.drop(columns=found)
    time = find_time(rest, time) or _beat_times_among(rest, column)
    if time is None or rest[time].nunique() < 2:
        _refuse_held(lengths := in_seconds(column))
        return _with_labels(rest, time, lengths.cumsum(), lengths, channels)
    # The stamps place the later beats, so a row need not have an interval.
    is_known = np.array(~(pd.to_numeric(column, errors="coerce") <= 0) & column.notna())
    lengths = in_seconds(column[is_known] if is_known.any() else column)
    beats_per_row = (np.count_nonzero(np.diff(lengths)) or len(lengths)) / len(table)
    rate = 1 / (np.median(lengths) * beats_per_row)
    seconds = seconds_of(times_in(rest, time), time_unit, rate, timezone, may_count=False)[1]
    stamps = seconds[is_known]
    # Exact stamps also show rows that were written twice, and intervals in Bluetooth's ticks.
    is_new = ~pd.DataFrame({"stamp": stamps, "length": lengths}).duplicated().to_numpy()
    for own in lengths[is_new], lengths[is_new] / _TICKS_PER_MS:
        if _exact_ends(stamps[is_new], own) is not None:
            is_known[is_known] = is_new
            stamps, lengths = stamps[is_new], own
            break
    is_good = np.ones(len(lengths), bool)
    if is_held := _overrun(stamps, lengths):
        stamps, lengths, is_good = _unheld(stamps, lengths)
    ends = interval_ends(stamps, lengths)
    step = np.median(np.diff(seconds))
    is_grid = np.mean(np.abs(np.diff(seconds) - step) < step / 2) > 0.9
    if not (is_held or (is_grid and is_known.mean() < 0.5)):
        return _with_labels(rest[is_known], time, ends - (ends[0] - lengths[0]), lengths, channels)
    # The rows are samples, whose other columns are read as in any table.
    is_inside = ends >= 0
    beats = judged_beats(
        ends[is_inside], lengths[is_inside], is_good[is_inside], seconds[-1] + step
    )
    others = (
        wide_content(rest, None, time, time_unit, timezone) if rest.shape[1] > 1 else Content({})
    )
    return others._replace(cells={"rr": beats, **others.cells})


def _with_labels(
    rest: pd.DataFrame, time: Any, ends: Array, lengths: Array, channels: Any
) -> Content:
    """Return the beats of a table with a row for each, and the markers of its other columns."""
    ends[0] = lengths[0]  # exactly, so that the first beat is at 0
    numbers, labels = measured_columns(rest, time, ends[-1])
    if numbers and channels is None:
        warnings.warn(
            f"Left out the columns {list(numbers)}, which have a value for each beat and so no "
            'rate. Name one like "label" to get it as markers, or pass channels="rr".',
            stacklevel=4,
        )
    markers: list[Marker] = []
    for column in labels:
        markers += markers_of(column.name, column, (ends - lengths).round(9), 1 / lengths[-1])
    return Content({"rr": judged_beats(ends, lengths)}, markers, subject_in(rest))
