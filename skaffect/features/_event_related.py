"""The skin's and the heart's response to an event."""

from dataclasses import field
from typing import Any

import numpy as np
import pandas as pd

from .._constraints import NOT_NEGATIVE, POSITIVE
from .._dsp.statistics import block_means
from .._frame.beats import BeatsRow
from .._frame.index import EVENT_ONSET
from .._physiology.eda import check_eda, on_skin
from .._physiology.responses import find_responses
from .._steps.definition import estimator, parameter
from .._steps.features import Group
from .._steps.sources import Row, Source, beats_of, check_beats
from ..base import FeatureStep, StepTags
from ._eda import WORKING_RATE

_SHORTEST_RISE_S = 3.0  # that must be left after the latest onset, for a response to reach its peak
_LEAD_S = 1.0  # before an onset, in which its trough is sought
_LEAST_COVERAGE = 0.5  # of a stretch, by normal intervals


def _heart_rate(beats: BeatsRow, start: float, end: float) -> float:
    """Return the mean over time in bpm, in which an interval counts by its part in the stretch."""
    times, ends_normal, _ = beats
    parts = np.diff(times.clip(start, end)) * ends_normal[1:]
    if not parts.sum() >= _LEAST_COVERAGE * (end - start) > 0:
        return np.nan
    return 60 * (parts / np.diff(times)).sum() / parts.sum()


@estimator
class EventRelatedFeatures(FeatureStep):
    """The skin conductance response and the change of heart rate, in the epochs of `make_epochs`.

    For EDA: ``scr_amplitude`` in µS of the first response that begins within `onset`, 0 if there is
    none; and its ``scr_latency`` and ``scr_rise_time`` in s, NaN if there is none. All are NaN for
    flat samples, or a gap from a second before `onset` on. For ECG, PPG and beats, in bpm:
    ``hr_before`` the event, ``hr_after`` it, and ``hr_change``.

    Parameters
    ----------
    onset : (float, float), default=(1, 4)
        Seconds after the event. An epoch must last 3 s longer.
    threshold, smoothing
        As in `EDAFeatures`.
    heart_window : float, default=6
        The seconds after the event that ``hr_after`` is the mean of.
    before : float, optional
        The seconds from a row's start to its event, for rows that `make_epochs` did not cut.
    rate : float, optional
        Samples per second, for plain arrays only, which are taken for EDA.
    """

    onset: tuple[float, float] = parameter((1, 4), tuple, list)
    threshold: float = parameter(0.01, POSITIVE)
    smoothing: float = parameter(0.25, NOT_NEGATIVE)
    heart_window: float = parameter(6, POSITIVE)
    before: float | None = parameter(None, NOT_NEGATIVE, None)
    min_coverage: float = field(init=False)

    _kinds = ("eda", "ecg", "ppg", "beats")
    _wanted = "an EDA, ECG, PPG or beats column"
    _attaches_parts = _wants_one_heart = True

    @property
    def step_tags(self) -> StepTags:
        """What the step does with these parameters."""
        return StepTags(learns=self.before is None)

    def _event_time(self, frame: pd.DataFrame, *known: Any) -> float:
        found = {*frame.get(EVENT_ONSET, ()), *known} - {None}
        if len(found) != 1:
            raise ValueError(
                "EventRelatedFeatures expected the event at one time in all rows, from make_epochs "
                f"or before=; got {sorted(found)}."
            )
        return float(found.pop())

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        if np.shape(self.onset) != (2,) or not 0 <= self.onset[0] < self.onset[1]:
            raise ValueError(f"Expected onset as (earliest, latest) seconds, got {self.onset!r}.")
        self.before_ = self._event_time(frame, self.before)
        super()._fit(frame, y)

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        self._event_time(frame, self.before_)
        return super()._transform(frame)

    def _response(self, row: Row) -> Any:
        x, rate = on_skin(row.samples, row.dtype), row.dtype.rate
        earliest, latest = np.add(self.before_, self.onset)
        judged = x[max(int((earliest - _LEAD_S) * rate), 0) :]
        if len(x) < (latest + _SHORTEST_RISE_S) * rate - 1 or not 0 < np.ptp(judged) < np.inf:
            return None
        size = max(int(rate / WORKING_RATE), 1)
        found = find_responses(
            block_means(x, size), rate / size, float(self.threshold), self.smoothing
        )
        found[:, :2] += (size - 1) / 2 / rate  # a block's time is its middle
        for onset, peak, amplitude, _ in found[(earliest <= found[:, 0]) & (found[:, 0] <= latest)]:
            return amplitude, onset - self.before_, peak - onset
        return 0, np.nan, np.nan

    def _heart(self, row: Row) -> Any:
        edges = 0, self.before_, self.before_ + self.heart_window
        before, after = (_heart_rate(beats_of(row), *edges[k : k + 2]) for k in (0, 1))
        after = after if beats_of(row)[2] > edges[2] - 0.5 else np.nan
        return before, after, after - before

    def _groups(self, source: Source) -> list[Group]:
        if source.kind == "eda":
            check_eda(source.signal, source.dtype)
            units = {"scr_amplitude": "@", "scr_latency": "s", "scr_rise_time": "s"}
            return [Group(units, self._response)]
        check_beats(source)
        return [Group({"hr_before": "bpm", "hr_after": "bpm", "hr_change": "bpm"}, self._heart)]
