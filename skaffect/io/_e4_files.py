"""The three kinds of file in an Empatica E4 session: samples, intervals and tags."""

import re
import warnings
from array import array
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from .._dsp.jit import Array
from .._frame.beats import Beats
from ._plain_numbers import parse_plain_numbers
from ._text import DELIMITERS, MOST_TITLE_LINES, Line, TextFile, split
from ._times import is_title, mentions_time, unix_time

_HIGHEST_RATE = 10_000
_TAIL_BYTES = 4096  # hundreds of lines, whose decimals do not agree by chance
_SAME_BEAT_S = 0.02  # beats lie on a 64 Hz grid, and times may have been rounded


class Start(NamedTuple):
    """A file's first time, and the layout that its line reveals."""

    time: float
    line: Line
    delimiter: str
    margin: int  # empty cells on the left

    def rows(self, file: TextFile, after: Line) -> Iterator[tuple[Line, list[str]]]:
        """Yield the cells of each line that follows `after`, without the margin."""
        for line in file.lines(after):
            cells = split(line.text, self.delimiter)
            yield line, cells if any(cells[: self.margin]) else cells[self.margin :]

    def filled_rows(self, file: TextFile, after: Line) -> Iterator[tuple[Line, list[str]]]:
        """Yield those of `rows` that are not empty."""
        return (row for row in self.rows(file, after) if any(row[1]))


def _delimiter(text: str, width: int) -> str:
    # Within a single column a comma is a decimal mark, unless it borders on an empty cell.
    bare = text.strip()
    has_commas = width > 1 or bare.startswith(",") or bare.endswith(",")
    return next((d for d in DELIMITERS if d in text and (d != "," or has_commas)), ";")


def _find_start(file: TextFile, width: int) -> Start | None:
    for line in islice(file.lines(), MOST_TITLE_LINES):
        delimiter = _delimiter(line.text, width)
        cells = split(line.text, delimiter)
        margin = next((i for i, cell in enumerate(cells) if cell), 0)
        if not is_title(cells[margin]):
            return Start(unix_time(file, cells[margin], line.number), line, delimiter, margin)
    return None


def read_start(file: TextFile, width: int) -> Start:
    """Return the start time, which is the first thing in a file after any title."""
    if start := _find_start(file, width):
        return start
    came = repr(next(file.lines()).text[:40]) if file.data.strip() else "an empty file"
    raise file.error(1, f"expected the start time, got {came}. Export the session again.")


def _numbers(file: TextFile, line: Line, cells: list[str], width: int) -> list[float]:
    if len(cells) < width or any(cells[width:]):
        raise file.error(
            line.number,
            f"expected {width} value(s), got {line.text[:40]!r}. The file is cut short or damaged.",
        )
    return [file.number(cell, line.number) for cell in cells[:width]]


def _read_rate(file: TextFile, start: Start, width: int, usual: float) -> tuple[float, Line]:
    for line, cells in start.filled_rows(file, start.line):
        rate, *others = _numbers(file, line, cells, width)
        is_usual = abs(rate / usual - 1) < 0.01
        # Where the line was deleted, the first sample stands in its place.
        is_rate = is_usual or (rate.is_integer() and 0 < rate <= _HIGHEST_RATE)
        if not is_rate or any(other != rate for other in others):
            raise file.error(
                line.number,
                f"expected the rate in Hz, {usual:g} on an E4; got {line.text[:40]!r}. "
                "If that is a sample, put the rate's line back.",
            )
        if not is_usual:
            cause = f"the rate is {rate:g} Hz, where an E4 has {usual:g}. Check it is no sample."
            warnings.warn(str(file.error(line.number, cause)), stacklevel=2)
        return rate, line
    raise file.error(start.line.number + 1, "expected the rate, but the file is cut short here.")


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
            f"the file is cut short within a number, {last.decode(errors='replace')!r}. "
            "Copy it again, or delete that line.",
        )


def _read_any_samples(file: TextFile, start: Start, after: Line, width: int) -> Array:
    values, blank = array("d"), None
    for line, cells in start.rows(file, after):
        if not any(cells):
            blank = blank or line.number
        elif blank:
            raise file.error(
                blank,
                "an empty line among the samples could be a lost sample or nothing, which moves "
                "all later times. Write NaN there for a lost sample, or delete the line.",
            )
        else:
            values.extend(_numbers(file, line, cells, width))
    return np.array(values).reshape(-1, width).T


def read_samples(file: TextFile, width: int, usual_rate: float) -> tuple[float, float, Array]:
    """Return a file's start time, its rate, and its samples as `width` columns."""
    start = read_start(file, width)
    rate, rate_line = _read_rate(file, start, width, usual_rate)
    _check_last_line(file)
    columns = parse_plain_numbers(file.data, rate_line.end, width, start.delimiter)
    if columns is None:
        columns = _read_any_samples(file, start, rate_line, width)
    return start.time, rate, columns


def read_intervals(file: TextFile) -> tuple[float | None, Array, Array]:
    """Return the start time, if any, then each interval's end and length in seconds."""
    if not any(line.text.strip(DELIMITERS + ' "') for line in file.lines()):
        return None, np.empty(0), np.empty(0)
    start = read_start(file, 2)
    _check_last_line(file)
    rows, latest = [], 0.0
    for line, cells in start.filled_rows(file, start.line):
        end, length = _numbers(file, line, cells, 2)
        if not (end > latest and length > 0):
            raise file.error(
                line.number,
                f"expected a time after {latest:g} s and an interval above 0, got "
                f"{line.text[:40]!r}. Sort the lines and remove repeats, or leave out 'ibi'.",
            )
        rows.append((end, length))
        latest = end
    ends, lengths = np.reshape(rows, (-1, 2)).T
    return start.time, ends, lengths


def beats_of_intervals(ends: Array, lengths: Array, duration: float) -> Beats:
    """Return the beats at both ends of each interval; what lies between intervals is not normal."""
    begins = ends - lengths
    skipped = begins - np.concatenate([[-np.inf], ends[:-1]])
    opens_run = (skipped > _SAME_BEAT_S) & (begins >= 0)
    times = np.concatenate([ends, begins[opens_run]])
    is_measured = opens_run | (np.abs(skipped) <= _SAME_BEAT_S)
    ends_normal = np.concatenate([is_measured, np.zeros(opens_run.sum(), bool)])
    order = np.argsort(times)
    return Beats(times[order], ends_normal[order][1:], times.max(initial=duration))


def read_tags(file: TextFile) -> Array:
    """Return the Unix time of each button press."""
    if not re.search(rb"\d", file.data):
        return np.empty(0)
    start = read_start(file, 1)
    # No rate follows to confirm the first tag, so a spoiled one could pass for a title.
    for line in islice(file.lines(), start.line.number - 1):
        if line.number == start.line.number - 1 and mentions_time(line.text):
            raise file.error(
                line.number,
                f"{line.text[:40]!r} is a title or a tag. Delete it, or keep only its time.",
            )
    rows = start.filled_rows(file, start.line)
    return np.array([start.time, *(unix_time(file, cells[0], line.number) for line, cells in rows)])
