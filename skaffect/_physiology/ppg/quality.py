"""Which chains of beats are real, and which of their intervals the signal supports."""

import numpy as np

from ..._dsp.jit import Array, kernel
from .track import likeness

# Evidence that makes a chain certain; noise stays well below it.
_CERTAIN = 15.0
# A chain with at least this much may borrow the rest from others, at this weight...
_PLAUSIBLE, _BORROWED_WEIGHT = 2.0, 0.5
# ...that lie within this many seconds, and within these ratios of its interval and steepness.
_BORROW_REACH, _INTERVAL_RATIO, _SIZE_RATIO = 30.0, 1.15, 2.0

# A trusted interval joins pulses of at least this likeness (a correlation of 0.6)...
_LEAST_LIKENESS = 0.7
# ...and at most this far below the mean of so many intervals on each side.
_LIKENESS_DROP, _LIKENESS_REACH = 1.1, 10

# A jump of one step of the converter has a steepness near 9 steps a second. Pulses need more.
_LEAST_STEPS_PER_SECOND = 25.0
# Relative differences below this are rounding errors.
_ROUNDING = 1e-14
# A gap within this many seconds of a beat shifts its time.
_UPSTROKE_REACH = 0.06


@kernel
def interval_likeness(slope: Array, beats: Array, sizes: Array, linked: Array) -> Array:
    """Return the likeness across each interval, over exactly its cycle; NaN between chains.

    The tracker's longer view of a fast pulse takes in the next one, and so favours a steady
    rhythm. Trust must not, or it would discard real variability.
    """
    alike = np.empty(beats.size)
    for i in range(beats.size):
        alike[i] = np.nan
        if linked[i]:
            cycle = beats[i] - beats[i - 1]
            alike[i] = likeness(slope, beats[i - 1], beats[i], cycle, sizes[i] / sizes[i - 1])
    return alike


@kernel
def _is_good(alike: Array, i: int) -> bool:
    total, count = 0.0, 0
    for k in range(max(i - _LIKENESS_REACH, 0), min(i + _LIKENESS_REACH + 1, alike.size)):
        if alike[k] > _LEAST_LIKENESS:
            total += alike[k]
            count += 1
    return alike[i] > _LEAST_LIKENESS and alike[i] > total / count - _LIKENESS_DROP


@kernel
def _is_certain(times: Array, sizes: Array, evidence: Array, start: int, stop: int) -> bool:
    """Say whether a chain, alone or with like ones nearby, has more evidence than noise gets."""
    total = size = 0.0
    for i in range(start, stop):
        total += evidence[i]
        size += sizes[i] / (stop - start)
    if not _PLAUSIBLE < total < _CERTAIN:
        return total >= _CERTAIN
    interval = (times[stop - 1] - times[start]) / (stop - start - 1)
    i = start
    while i > 0 and times[start] - times[i] < _BORROW_REACH:
        i -= 1
    while i + 1 < times.size and times[i + 1] - times[stop - 1] < _BORROW_REACH:
        i += 1
        if (
            not start <= i < stop
            and 1 / _INTERVAL_RATIO < (times[i] - times[i - 1]) / interval < _INTERVAL_RATIO
            and 1 / _SIZE_RATIO < sizes[i] / size < _SIZE_RATIO
        ):
            total += _BORROWED_WEIGHT * evidence[i]
    return total >= _CERTAIN


@kernel
def _is_resolved(x: Array, steepness: float) -> bool:
    """Say whether samples are fine enough for pulses this steep to be more than flicker.

    Any second difference that is not zero is at least one step of the converter.
    """
    for i in range(x.size - 2):
        bend = abs((x[i + 2] - x[i + 1]) - (x[i + 1] - x[i]))
        if _ROUNDING * (abs(x[i]) + abs(x[i + 2])) < bend < steepness / _LEAST_STEPS_PER_SECOND:
            return True
    return False


@kernel
def select_beats(
    x: Array, rate: float, times: Array, sizes: Array, evidence: Array, alike: Array
) -> tuple[Array, Array]:
    """Return the beats of real chains, from first to last good interval, and which are good."""
    kept, trusted = np.empty(times.size), np.empty(times.size, np.bool_)
    count = stop = 0
    while stop < times.size:
        start = stop
        stop += 1
        while stop < times.size and not np.isnan(alike[stop]):
            stop += 1
        samples = x[int(times[start] * rate) : int(times[stop - 1] * rate)]
        if not _is_certain(times, sizes, evidence, start, stop):
            continue
        if not _is_resolved(samples, sizes[(start + stop) // 2]):
            continue
        end = begin = count
        for i in range(start + 1, stop):
            good = _is_good(alike, i)
            if good and end == begin:
                kept[end], trusted[end] = times[i - 1], False
                end += 1
            if end > begin:
                kept[end], trusted[end] = times[i], good
                end += 1
            count = end if good else count
    return kept[:count], trusted[:count]


def discount_gaps(x: Array, rate: float, times: Array, trusted: Array) -> tuple[Array, Array]:
    """Drop the beats that lie in a gap of `x`, and distrust the intervals that touch one."""
    missing = np.flatnonzero(~np.isfinite(x)) / rate

    def any_missing(starts: Array, stops: Array) -> Array:
        return np.searchsorted(missing, starts) < np.searchsorted(missing, stops)

    clear = ~any_missing(times[:-1] - _UPSTROKE_REACH, times[1:] + _UPSTROKE_REACH)
    present = ~any_missing(times - 0.5 / rate, times + 0.5 / rate)
    trusted = trusted.copy()
    trusted[1:] &= clear
    return times[present], trusted[present]
