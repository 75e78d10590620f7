"""What each channel has delivered, kept for as long as a window needs it.

Times are seconds from the stream's start. A chunk is first only held, without a copy, and windows
read it where it lies. `Channel.keep` then copies what later windows need, so a push that fails
before that has changed nothing. Dropouts take no memory.
"""

from array import array
from collections.abc import Iterator
from math import ceil, inf
from typing import Any

import numpy as np

from .._dsp.intervals import LONGEST_INTERVAL, flag_intervals
from .._dsp.jit import Array
from .._frame.beats import BeatsArray, BeatsDtype
from .._frame.grid import SLACK_S
from .._frame.ragged import RaggedArray
from .._frame.signal import SignalArray, SignalDtype, sample_spans
from ._chunks import as_numbers

_LEAP_S = 5.0  # a stamp that skips more than this may be wrong, which the next one shows
_SAME_STAMP_S = 1.0  # by which one stamp differs between channels, each rounding it to a sample
_FEW_BEATS = 10  # so few may lie far apart without being in the wrong unit


class Channel:
    """One column of the stream.

    Attributes
    ----------
    reached : float
        The time up to which it has delivered, with the chunk that is held.
    """

    def __init__(self, name: Any) -> None:
        self.name = name
        self.reached = self._kept_until = 0.0
        self._held: Any = None
        # From when to when the latest stamp leapt, if it did; with the held chunk and without.
        self._leap = self._kept_leap = (0.0, 0.0)

    def refutes_leap(self, chunk: Any, time: float | None, jitter: float) -> float | None:
        """Return when this chunk begins, if that is in the time that the last stamp leapt over."""
        before, after = self._leap
        if after - before <= _LEAP_S or (time := self._stated_time(chunk, time)) is None:
            return None
        slack = max(jitter, _SAME_STAMP_S)
        return time if before - slack <= time < after - slack else None

    def shares_leap(self, other: "Channel") -> bool:
        """Return whether the same stamp made both leap."""
        before, after = self._leap
        return after - before > _LEAP_S and abs(after - other._leap[1]) <= _SAME_STAMP_S

    def take_back_leap(self, time: float, jitter: float) -> float:
        """Undo the last stamp's leap, so as to go on at `time`, and return where it began."""
        before = self._leap[0]
        self.reached = self._kept_until = self._rewind(before, time, jitter)
        self._leap = self._kept_leap = (0.0, 0.0)
        return before

    def _stated_time(self, chunk: Any, time: float | None) -> float | None:
        return time

    def _rewind(self, before: float, time: float, jitter: float) -> float:
        """Remove what a leap from `before` has put beyond `time`, and return the new end."""
        raise NotImplementedError

    def hold(self, chunk: Any, time: float | None, jitter: float) -> float | None:
        """Check a chunk and hold it. Return when it begins, or None if it says nothing."""
        raise NotImplementedError

    def is_late(self, offset: float, length: float) -> bool:
        """Return whether the held chunk has data for the time before this window's end."""
        raise NotImplementedError

    def covers(self, offset: float, length: float) -> bool:
        """Return whether nothing more can come for this window."""
        return self.reached >= offset + length - SLACK_S

    def next_data(self, time: float) -> float:
        """Return a time up to which there is no data from `time` on; infinity if none follows."""
        raise NotImplementedError

    def cut(self, offset: float, length: float) -> tuple[RaggedArray, float]:
        """Return a column with this window as its one row, and the share of it that has data."""
        raise NotImplementedError

    def cut_covering(self, offset: float, length: float) -> tuple[RaggedArray, float]:
        """Return what `cut` does, but never less than `length` through rounding."""
        return self.cut(offset, length)

    def keep(self, since: float) -> None:
        """Take in the held chunk, and forget what lies before `since`."""
        self._held, self._kept_until, self._kept_leap = None, self.reached, self._leap

    def drop_held(self) -> None:
        self._held, self.reached, self._leap = None, self._kept_until, self._kept_leap


class SignalChannel(Channel):
    """Evenly spaced samples, stored as unbroken runs."""

    def __init__(self, name: Any, dtype: SignalDtype) -> None:
        super().__init__(name)
        self.dtype, self.rate = dtype, dtype.rate
        self._runs: list[tuple[int, array[float]]] = []  # each with the number of its first sample
        self._is_single = True  # float32 stays float32, as it does offline

    def _position(self) -> int:
        return round(self.reached * self.rate)

    def hold(self, chunk: Any, time: float | None, jitter: float) -> float | None:
        values, first = as_numbers(chunk, self.name, self.dtype), self._position()
        if values.ndim > 1:
            raise ValueError(
                f"Expected the chunk of {self.name!r} as one run of samples, got the shape "
                f"{values.shape}. Give each channel a chunk of its own."
            )
        if time is None and not values.size:
            return None
        if time is not None and abs(time - self.reached) > jitter:
            if round(time * self.rate) < first:
                raise ValueError(
                    f"Expected the next chunk of {self.name!r} no earlier than the end of the "
                    f"last, but it is stamped {self.reached - time:g} s before. A stamp is the "
                    "time of a chunk's first sample; if stamps are imprecise, raise jitter."
                )
            first = round(time * self.rate)
        if time is not None:
            self._leap = self.reached, first / self.rate
        self._held = first, values.reshape(-1)
        self.reached = (first + values.size) / self.rate
        return first / self.rate

    def _rewind(self, before: float, time: float, jitter: float) -> float:
        end = round(before * self.rate)
        if self._runs and self._runs[-1][0] > end:
            run = self._runs.pop()[1]
            # Samples that fill the time up to the new stamp can only belong there.
            if abs((end + len(run)) / self.rate - time) <= max(jitter, 0.5 / self.rate):
                self._runs.append((end, run))
                end += len(run)
        return end / self.rate

    def _span(self, offset: float, length: float) -> tuple[int, int]:
        is_over = self.reached >= offset + length - SLACK_S
        first, size = sample_spans(offset, length, self.rate, self._position() if is_over else inf)
        return int(first), int(size)

    def _nominal_end(self, offset: float, length: float) -> int:
        return round(offset * self.rate) + round(length * self.rate)

    def is_late(self, offset: float, length: float) -> bool:
        first, values = self._held
        return len(values) > 0 and first < self._nominal_end(offset, length)

    def covers(self, offset: float, length: float) -> bool:
        has_samples = self._position() >= self._nominal_end(offset, length)
        return has_samples and super().covers(offset, length)

    def _pieces(self) -> Iterator[tuple[int, Any]]:
        yield from self._runs
        if self._held is not None and len(self._held[1]):
            yield self._held

    def _stays_single(self) -> bool:
        is_empty = self._held is None or not len(self._held[1])
        return self._is_single and (is_empty or self._held[1].dtype == np.float32)

    def next_data(self, time: float) -> float:
        later = (at for at, values in self._pieces() if at + len(values) >= time * self.rate)
        return next(later, inf) / self.rate

    def cut(self, offset: float, length: float) -> tuple[RaggedArray, float]:
        return self._cut(*self._span(offset, length))

    def cut_covering(self, offset: float, length: float) -> tuple[RaggedArray, float]:
        return self._cut(round(offset * self.rate), ceil((length - SLACK_S) * self.rate))

    def _cut(self, first: int, size: int) -> tuple[RaggedArray, float]:
        samples = np.full(size, np.nan, np.float32 if self._stays_single() else np.float64)
        for at, values in self._pieces():
            low, high = max(at, first), min(at + len(values), first + size)
            if low < high:
                samples[low - first : high - first] = values[low - at : high - at]
        column = SignalArray(samples, SignalArray.row_table(length=[size]), self.dtype)
        return column, np.count_nonzero(np.isfinite(samples)) / size

    def keep(self, since: float) -> None:
        oldest, runs = int(since * self.rate) - 1, self._runs
        while runs and runs[0][0] < oldest:
            at, run = runs.pop(0)
            if at + len(run) > oldest:
                runs.insert(0, (oldest, run[oldest - at :]))
        if self._held is not None:
            first, values = self._held
            if first < oldest:
                first, values = oldest, values[oldest - first :]
            if len(values):
                if not runs or runs[-1][0] + len(runs[-1][1]) != first:
                    runs.append((first, array("d")))
                runs[-1][1].frombytes(values.astype(float, copy=False).tobytes())
            self._is_single = self._stays_single()
        super().keep(since)


class BeatsChannel(Channel):
    """Beat times, each with whether the interval before it is normal; NaN where nobody said."""

    def __init__(self, name: Any, start: float) -> None:
        super().__init__(name)
        self._start, self._last = start, -inf
        self._beats = np.empty((2, 0))

    def hold(self, chunk: Any, time: float | None, jitter: float) -> float | None:
        beats = as_numbers(chunk, self.name, BeatsDtype())
        if beats.ndim < 2:
            beats = np.stack([beats.reshape(-1), np.full(beats.size, np.nan)])
        elif beats.ndim > 2 or len(beats) != 2 or not np.isin(beats[1], (0, 1)).all():
            raise ValueError(
                f"Expected the chunk of {self.name!r} as beat times, or as a pair of beat times "
                f"and true or false flags; got the shape {beats.shape}."
            )
        beats = beats - np.array([[self._start], [0.0]])
        times = beats[0]
        with np.errstate(invalid="ignore"):
            steps = np.diff(times, prepend=self._last)
        is_sparse = len(times) > _FEW_BEATS and np.median(steps) > 10 * LONGEST_INTERVAL
        if is_sparse or not ((steps > 0) & (times >= 0) & (times < inf)).all():
            raise ValueError(
                f"Expected the beats of {self.name!r} as times in seconds on the stream's clock, "
                f"each later than the last; got {times[:3] + self._start}. For intervals in ms, "
                "push their running sum divided by 1000."
            )
        if time is None and not len(times):
            return None
        self._held = beats
        known = np.maximum(np.sort([self.reached, time or 0.0, *times]), self.reached)
        widest = np.diff(known).argmax()
        self._leap, self.reached = (known[widest], known[widest + 1]), float(known[-1])
        return float(times[0]) if len(times) else time

    def _stated_time(self, chunk: Any, time: float | None) -> float | None:
        beats = as_numbers(chunk, self.name, BeatsDtype())
        return float(beats.flat[0]) - self._start if beats.size else time

    def _rewind(self, before: float, time: float, jitter: float) -> float:
        self._beats = self._beats[:, self._beats[0] <= before]
        self._last = self._beats[0].max(initial=-inf)
        return before

    def is_late(self, offset: float, length: float) -> bool:
        return bool((self._held[0, :1] < offset + length - SLACK_S).any())

    def _between(self, start: float, end: float) -> Iterator[Array]:
        for beats in (self._beats,) if self._held is None else (self._beats, self._held):
            yield beats[:, slice(*beats[0].searchsorted((start, end)))]

    def next_data(self, time: float) -> float:
        return next((float(beats[0, 0]) for beats in self._between(time, inf) if beats.size), inf)

    def cut(self, offset: float, length: float) -> tuple[RaggedArray, float]:
        times, flags = np.concatenate(list(self._between(offset, offset + length)), axis=1)
        times, normal = times - offset, flags != 0
        normal[:1] = False
        if np.isnan(flags[1:]).any():
            normal = flag_intervals(times, normal)
        intervals = np.diff(times, prepend=0.0, append=length)
        covered = intervals[intervals <= LONGEST_INTERVAL].sum() if len(times) > 1 else 0.0
        return BeatsArray.from_rows([(times, normal, length)], [False]), min(covered / length, 1.0)

    def keep(self, since: float) -> None:
        if self._held is not None and self._held.size:
            self._last = self._held[0, -1]
        self._beats = np.concatenate(list(self._between(since, inf)), axis=1)
        super().keep(since)
