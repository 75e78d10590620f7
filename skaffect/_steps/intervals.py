"""A row's normal intervals between beats, and their spectrum."""

from typing import NamedTuple

import numpy as np

from .._dsp.gaps import count_missing
from .._dsp.jit import Array
from .._dsp.spectrum import Spectrum, lomb_scargle, welch
from .._physiology import hrv as measures
from .sources import Row, beats_of

BANDS = {"vlf": (0.0033, 0.04), "lf": (0.04, 0.15), "hf": (0.15, 0.4)}
_FEWEST_PAIRS = 0.25  # per interval
_MOST_WELCH_GAPS = 0.2  # beyond this share, the pieces left under the window smear the bands


class NormalIntervals(NamedTuple):
    """A row's normal intervals."""

    intervals: Array
    ends: Array
    follows: Array
    duration: float
    coverage: float
    pairs: int  # of adjacent intervals; 0 if too few to stand for the row


def normal_of(row: Row) -> NormalIntervals:
    times, ends_normal, duration = beats_of(row)
    intervals, ends, follows = measures.normal_intervals(times, ends_normal)
    coverage = intervals.sum() / (1000 * duration) if len(intervals) else 0.0
    pairs = int(np.count_nonzero(follows))
    if pairs < _FEWEST_PAIRS * len(intervals):
        pairs = 0
    return NormalIntervals(intervals, ends, follows, duration, coverage, pairs)


def interval_spectrum(nn: NormalIntervals, method: str, highest: float, segment: float) -> Spectrum:
    if method == "welch":
        series = measures.tachogram(nn.intervals, nn.ends)
        if count_missing(series) <= _MOST_WELCH_GAPS * len(series):
            return welch(series, measures.TACHOGRAM_RATE, segment)
    period = nn.intervals.mean() / 1000
    return lomb_scargle(nn.ends, nn.intervals, period, highest, segment)
