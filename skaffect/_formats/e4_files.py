"""The three kinds of file in an Empatica E4 session: samples, intervals and tags."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from .._dsp.jit import Array
from .e4_times import is_title, mentions_time, unix_time
from .layout import Layout, headless_layout, split
from .numbers import number
from .table import Table
from .text import BEGINNING, MOST_TITLE_LINES, Line, TextFile

_HIGHEST_RATE = 10_000
_TAIL_BYTES = 4096  # hundreds of lines, whose decimals do not agree by chance


class Start(NamedTuple):
    """A file's first time, and the layout of what follows its line."""

    time: float
    layout: Layout


def _filled_rows(file: TextFile, layout: Layout) -> Iterator[tuple[Line, list[str]]]:
    """Yield the filled cells of each line below the layout's last that has some."""
    for line in file.lines(layout.last):
        if cells := list(filter(None, split(line.text, layout.delimiter))):
            yield line, cells


def read_start(file: TextFile, width: int) -> Start:
    """Return the start time, which is the first thing in a file after any title."""
    names = list("xyz"[:width])
    layout = headless_layout(file, names) or Layout(",", names, BEGINNING)
    for line, cells in islice(_filled_rows(file, layout), MOST_TITLE_LINES):
        if not is_title(cells[0]):
            return Start(unix_time(file, cells[0], line.number), layout._replace(last=line))
    came = repr(next(file.lines()).text[:40]) if file.data.strip() else "an empty file"
    raise file.error(1, f"expected the start time, got {came}. Export the session again.")


def _read_rate(file: TextFile, layout: Layout, usual: float) -> tuple[float, Line]:
    for line, cells in _filled_rows(file, layout):
        try:
            (rate,) = set(map(number, cells))
        except ValueError:
            rate = np.nan
        is_usual = abs(rate / usual - 1) < 0.01
        # Where the line was deleted, the first sample stands in its place.
        if not (is_usual or (rate.is_integer() and 0 < rate <= _HIGHEST_RATE)):
            raise file.error(
                line.number,
                f"expected the rate in Hz, {usual:g} on an E4; got {line.text[:40]!r}. "
                "If that is a sample, put the rate's line back.",
            )
        if not is_usual:
            cause = f"the rate is {rate:g} Hz, where an E4 has {usual:g}. Check it is no sample."
            warnings.warn(str(file.error(line.number, cause)), stacklevel=2)
        return rate, line
    raise file.error(layout.last.number + 1, "expected the rate, but the file is cut short here.")


def _check_last_line(file: TextFile) -> None:
    """Raise if the file stops within a number: it has fewer decimals than all just before it."""
    if file.data.endswith((b"\n", b"\r")):
        return
    *before, last = file.data[-_TAIL_BYTES:].splitlines()[1:] or [b""]
    decimals = [len(re.sub(rb"^.*\.|^[^.]*$", b"", text)) for text in (*before, last)]
    is_short = len(before) > 2 and len(set(decimals[:-1])) == 1 and decimals[-1] < decimals[0]
    if last == b"-" or (is_short and re.search(rb"[\d.]$", last)):
        raise file.error(
            len(file.data.splitlines()),
            f"the file is cut short within a number, {last.decode()!r}. Copy it again, or delete "
            "that line.",
        )


def _table(file: TextFile, layout: Layout, width: int) -> tuple[Table, list[Array]]:
    _check_last_line(file)
    table = Table(file, layout)
    table.require(np.full(len(table.lines), len(table.names) == width), f"{width} cells in a row")
    return table, table.numbers("xyz"[:width])


def read_samples(file: TextFile, width: int, usual_rate: float) -> tuple[float, float, list[Array]]:
    """Return a file's start time, its rate, and its samples as `width` columns."""
    time, layout = read_start(file, width)
    rate, rate_line = _read_rate(file, layout, usual_rate)
    table, columns = _table(file, layout._replace(last=rate_line), width)
    is_late = len(table.lines) and table.lines[0] > rate_line.number + 1
    if table.empty_rows or is_late:
        raise file.error(
            rate_line.number + 1 if is_late else min(table.empty_rows),
            "an empty line among the samples could be a lost sample or nothing, which moves all "
            "later times. Write NaN there for a lost sample, or delete the line.",
        )
    return time, rate, columns


def read_intervals(file: TextFile) -> tuple[float | None, Array, Array]:
    """Return the start time, if any, then each interval's end and length in seconds."""
    if not re.search(rb"\w", file.data):
        return None, np.empty(0), np.empty(0)
    time, layout = read_start(file, 2)
    table, (ends, lengths) = _table(file, layout, 2)
    before = np.append(0, ends[:-1])
    if not (is_next := (ends > before) & (lengths > 0)).all():
        raise file.error(
            table.lines[at := is_next.argmin()],
            f"expected a time after {before[at]:g} s and an interval above 0, got {ends[at]:g} and "
            f"{lengths[at]:g}. Sort the lines and remove repeats, or leave out 'ibi'.",
        )
    return time, ends, lengths


def read_tags(file: TextFile) -> Array:
    """Return the Unix time of each button press."""
    if not re.search(rb"\d", file.data):
        return np.empty(0)
    time, layout = read_start(file, 1)
    # No rate follows to confirm the first tag, so a spoiled one could pass for a title.
    for line in islice(file.lines(), layout.last.number - 1):
        if line.number == layout.last.number - 1 and mentions_time(line.text):
            raise file.error(
                line.number,
                f"{line.text[:40]!r} is a title or a tag. Delete it, or keep only its time.",
            )
    rows = _filled_rows(file, layout)
    return np.array([time, *(unix_time(file, cells[0], line.number) for line, cells in rows)])
