"""The windows of a stream: when each is finished, and what it holds."""

import warnings
from collections.abc import Iterator, Mapping
from copy import copy
from math import ceil
from numbers import Real
from typing import Any, NamedTuple

import pandas as pd

from .._frame.columns import is_signal
from .._frame.grid import SLACK_S, count_windows
from ._channels import BeatsChannel, Channel, SignalChannel
from ._model import LiveModel

_LATEST_S = 1e12
_DOUBTED_PAUSE_S = 60.0
_LEAST_CALIBRATION_SHARE = 0.75


class Progress:
    """How far a stream has come. A push works on a copy, which stands only if all goes well."""

    def __init__(self, calibration: float | None) -> None:
        self.next = 0  # the first window that is still open
        self.newest = 0.0  # when the latest chunk began
        self.calibration = calibration  # the seconds that are yet to be calibrated on


class Window(NamedTuple):
    """A window's start, the share of it that has data, and the model's input for it."""

    offset: float
    present: float
    frame: pd.DataFrame


class Stream:
    """The channels, on one clock and one grid of windows. Times count from `start`."""

    def __init__(
        self, model: LiveModel, start: float, max_lag: float, jitter: float, calibration: Any
    ) -> None:
        self.model, self.start, self.max_lag, self.jitter = model, start, max_lag, jitter
        self.progress = Progress(calibration)
        self.channels: dict[Any, Channel] = {
            name: SignalChannel(name, dtype) if is_signal(dtype) else BeatsChannel(name, start)
            for name, dtype in model.channels.items()
        }

    def _offset(self, k: int) -> float:
        return self.model.first_start + k * self.model.step

    def _time(self, times: Any, name: Any) -> float | None:
        time = times.get(name) if isinstance(times, Mapping) else times
        if time is None:
            return None
        if not isinstance(time, Real) or not -self.jitter <= float(time) - self.start <= _LATEST_S:
            raise ValueError(
                f"Expected the time of the first sample of {name!r}, as one number of seconds "
                f"from start={self.start!r} to {_LATEST_S:g} s after it; got {time!r}."
            )
        return float(time) - self.start

    @property
    def reached(self) -> float:
        """The time up to which any channel has delivered."""
        return max(channel.reached for channel in self.channels.values())

    def take(self, chunks: Mapping[Any, Any], times: Any) -> Iterator[Window]:
        """Check the chunks and hold them, and return the windows that they finish."""
        self._take_back_leaps(chunks, times)
        before, newest = self.reached, self._hold(chunks, times)
        # A wrong stamp would close the open windows too early, so the next push has to confirm it.
        # A chunk with a window's worth of data, or with none, is sent for its answers now.
        is_brief = 0 < self.reached - newest < self.model.length
        if is_brief and newest - before > _DOUBTED_PAUSE_S:
            return iter(())
        return self.advance(newest, flush=False)

    def _take_back_leaps(self, chunks: Mapping[Any, Any], times: Any) -> None:
        """Return from the future, if these chunks show that a wrong stamp led there."""
        progress, model = self.progress, self.model
        for name, chunk in chunks.items():
            if (channel := self.channels.get(name)) is None:
                continue
            time = None if times is None else self._time(times, name)
            time = channel.refutes_leap(() if chunk is None else chunk, time, self.jitter)
            if time is None:
                continue
            misled = [other for other in self.channels.values() if other.shares_leap(channel)]
            since = min(other.take_back_leap(time, self.jitter) for other in misled)
            # If the leap closed windows, those that began before it have had their answers.
            unanswered = ceil((since - model.first_start - SLACK_S) / model.step)
            progress.next = min(progress.next, max(unanswered, 0))
            progress.newest = min(progress.newest, since)
            warnings.warn(  # without the time, since Python keeps every text that it has shown
                f"A chunk of {name!r} lies in the time that the one before it skipped. That one's "
                "time is taken to be wrong, and the stream goes on from here.",
                stacklevel=4,
            )

    def _hold(self, chunks: Mapping[Any, Any], times: Any) -> float:
        """Check the chunks and hold them, and return when the latest of all chunks began."""
        progress, newest = self.progress, self.progress.newest
        for name, chunk in chunks.items():
            if name not in self.model.timed:
                raise ValueError(
                    f"Expected chunks of {list(self.model.timed)}, got one of {name!r}. "
                    "Ordinary columns are given once, as constants=."
                )
            if (channel := self.channels.get(name)) is None:
                continue
            time = None if times is None else self._time(times, name)
            if (begins := channel.hold(() if chunk is None else chunk, time, self.jitter)) is None:
                continue
            newest = max(newest, begins)
            closed = self._offset(progress.next - 1), self.model.length
            if progress.next and channel.is_late(*closed):
                self._report_late(channel, begins, time is not None)
        return newest

    def _report_late(self, channel: Channel, begins: float, is_stamped: bool) -> None:
        closed = (
            f"windows that were closed without it, after max_lag={self.max_lag:g} s or by flush"
        )
        if not is_stamped and isinstance(channel, SignalChannel):
            raise ValueError(
                f"The chunk of {channel.name!r} begins at {round(self.start + begins, 3)} s, in "
                f"{closed}. If the channel dropped out, pass times= with the time at which it "
                "resumes; if it only lags, raise max_lag."
            )
        warnings.warn(  # without the time, since Python keeps every text that it has shown
            f"A chunk of {channel.name!r} begins in {closed}. Only later windows use it.",
            stacklevel=5,
        )

    def _given_up(self, newest: float, flush: bool) -> float:
        """Return the time up to which nobody waits for a channel any longer."""
        # Lag is measured from a chunk's beginning, so that a large chunk leaves nobody behind.
        return self.reached if flush else newest - self.max_lag

    def _is_finished(self, offset: float, length: float, given_up: float) -> bool:
        if given_up >= offset + length - SLACK_S:
            return True
        return all(channel.covers(offset, length) for channel in self.channels.values())

    def _after_gap(self, k: int, first_start: float, length: float, given_up: float) -> int:
        """Return the next stretch after the stretch `k` that may have data, or be open."""
        channels, step = self.channels.values(), self.model.step
        known = max(given_up, min(channel.reached for channel in channels))
        empty_until = min(known, *(c.next_data(first_start + k * step) for c in channels))
        return max(k + 1, int(count_windows(empty_until - first_start, length, step)) - 1)

    def advance(self, newest: float, flush: bool) -> Iterator[Window]:
        """Yield the finished windows that have data. Progress stands once all are taken."""
        given_up, model = self._given_up(newest, flush), self.model
        if not self._is_finished(self._offset(self.progress.next), model.length, given_up):
            self.progress.newest = newest
            return
        progress = copy(self.progress)
        progress.newest = newest
        self._calibrate(progress, given_up)
        while progress.calibration is None:
            if not self._is_finished(self._offset(progress.next), model.length, given_up):
                break
            if (window := self.window(progress.next)).present:
                yield window
                progress.next += 1
            else:
                progress.next = self._after_gap(
                    progress.next, model.first_start, model.length, given_up
                )
        self.progress = progress

    def window(self, k: int) -> Window:
        """Return the window `k` as far as it has come."""
        offset = self._offset(k)
        cuts = {name: c.cut(offset, self.model.length) for name, c in self.channels.items()}
        frame = self.model.frame({name: column for name, (column, _) in cuts.items()}, offset)
        return Window(offset, sum(share for _, share in cuts.values()) / len(cuts), frame)

    def recording(self, offset: float, seconds: float) -> tuple[pd.DataFrame, float]:
        """Return a stretch as a recording, and the share of it that the best channel has."""
        cuts = {name: c.cut_covering(offset, seconds) for name, c in self.channels.items()}
        frame = self.model.frame({name: column for name, (column, _) in cuts.items()}, 0.0)
        return frame.droplevel("start"), max(share for _, share in cuts.values())

    def _calibrate(self, progress: Progress, given_up: float) -> None:
        """Calibrate on the first stretch that has data enough, if that is over by now."""
        while (seconds := progress.calibration) is not None:
            offset = progress.next * self.model.step
            if not self._is_finished(offset, seconds, given_up):
                return
            X, share = self.recording(offset, seconds)
            if share >= _LEAST_CALIBRATION_SHARE and self.model.calibrate(X):
                progress.calibration = None
            else:
                progress.next = self._after_gap(progress.next, 0.0, seconds, given_up)

    def keep(self, names: Any) -> None:
        """Take in the chunks that these channels hold."""
        progress = self.progress
        since = self._offset(progress.next) - (
            self.model.first_start if progress.calibration else 0
        )
        for name in names:
            if name in self.channels:
                self.channels[name].keep(since)

    def drop_held(self) -> None:
        for channel in self.channels.values():
            channel.drop_held()
