"""Which upstrokes of a pulse wave are heartbeats. Positions and intervals are in samples.

Evidence is a rough log-likelihood ratio of "these are successive pulses" against "this is noise".
"""

import numpy as np

from ..._dsp.intervals import LONGEST_INTERVAL, SHORTEST_INTERVAL
from ..._dsp.jit import Array, kernel, vector_kernel

# An upstroke is where the slope stays above this fraction of its peak.
_UPSTROKE_LEVEL = 0.3

# Two pulses are compared over one cycle, of which this part lies before the upstroke.
_LEAD = 0.35
# Bounds on that cycle in seconds. In a shorter one, any two ripples of noise look alike.
_SHORTEST_CYCLE, _LONGEST_CYCLE = 0.75, 1.5
# Likeness is Fisher's z of the correlation, less this much per relative change of steepness.
_SIZE_WEIGHT = 0.4
_HIGHEST_CORRELATION = 0.99

# Evidence per unit of likeness above that which noise and pulses reach equally often.
_LIKENESS_GAIN, _NEUTRAL_LIKENESS = 4.0, 0.75
# Evidence for an interval equal to the last, its fall per relative change, and its floor,
# which lets clear pulses be followed through any arrhythmia.
_STEADY_BONUS, _CHANGE_COST, _IRREGULAR_COST = 1.5, 12.0, 2.0
# Passing over an upstroke is free up to this steepness relative to the beats, as for a dicrotic
# wave. Passing over an equal one costs more than the best likeness gains.
_FREE_SKIP, _SKIP_COST = 0.6, 24.0
_CHAIN_COST = 3.0

# Links that would hardly pay are not tried: across this ratio of steepness, over an upstroke of
# this relative steepness, or beyond this many to one upstroke.
_LARGEST_SIZE_RATIO, _STEEPEST_SKIP, _MOST_LINKS = 4.0, 0.95, 7


@kernel
def find_upstrokes(slope: Array) -> tuple[Array, Array]:
    """Return the position and the steepness of each upstroke that lies wholly in the signal.

    The position is the centroid of the slope's peak, which noise moves less than its maximum.
    """
    peaks = np.empty(slope.size // 2 + 1, np.int64)
    n, dip = 0, 0.0
    for i in range(1, slope.size - 1):
        height = slope[i]
        dip = min(dip, height)
        if (height > 0) & (height > slope[i - 1]) & (height >= slope[i + 1]):
            if n == 0 or not dip > _UPSTROKE_LEVEL * min(height, slope[peaks[n - 1]]):
                n += 1
            elif height <= slope[peaks[n - 1]]:
                continue
            peaks[n - 1], dip = i, height

    positions, steepness = np.empty(n), np.empty(n)
    count = 0
    for i in range(n):
        peak = start = stop = peaks[i]
        floor = _UPSTROKE_LEVEL * slope[peak]
        while start >= 0 and slope[start] > floor:
            start -= 1
        while stop < slope.size and slope[stop] > floor:
            stop += 1
        mass = moment = 0.0
        for k in range(start + 1, stop):
            weight = (slope[k] - floor) * (slope[k] - floor)
            mass += weight
            moment += weight * (k - peak)
        positions[count], steepness[count] = peak + moment / mass, slope[peak]
        count += start > 0 and stop < slope.size - 1 and start < positions[count] < stop
    return positions[:count], steepness[:count]


@kernel
def _relative_change(a: float, b: float) -> float:
    return 2 * abs(a - b) / (a + b)


@vector_kernel
def likeness(slope: Array, early: float, late: float, cycle: float, size_ratio: float) -> float:
    """Return how alike two pulses are in shape and size: about 0.4 in noise, 2.6 at best."""
    first = int(early + 0.5)
    second = min(first + int(late - early + 0.5), slope.size - 1)
    before = min(int(_LEAD * cycle), first)
    n = before + min(int((0.95 - _LEAD) * cycle), slope.size - second)
    a, b = slope[first - before :], slope[second - before :]
    sum_a = sum_b = aa = bb = ab = 0.0
    for i in range(n):
        sum_a += a[i]
        sum_b += b[i]
        aa += a[i] * a[i]
        bb += b[i] * b[i]
        ab += a[i] * b[i]
    r = (n * ab - sum_a * sum_b) / np.sqrt((n * aa - sum_a * sum_a) * (n * bb - sum_b * sum_b))
    r = min(r, _HIGHEST_CORRELATION) if r > 0 else 0.0
    return 0.5 * np.log((1 + r) / (1 - r)) - _SIZE_WEIGHT * _relative_change(size_ratio, 1.0)


@kernel
def _rhythm_evidence(interval: float, previous: float) -> float:
    return max(
        _STEADY_BONUS - _CHANGE_COST * _relative_change(interval, previous), -_IRREGULAR_COST
    )


@kernel
def track_beats(slope: Array, rate: float, positions: Array, steepness: Array) -> tuple[Array, ...]:
    """Find the chains of upstrokes with the most evidence in all, by dynamic programming.

    Returns each beat's position and steepness, the evidence it adds, and whether it is linked to
    the beat before or starts a chain.
    """
    n = positions.size
    # A state is an upstroke and the link that led to it. Upstroke i has the states from
    # first[i] to first[i + 1], the first of which starts a chain. State 0 is the empty path.
    capacity = n * (_MOST_LINKS + 1) + 1
    score, intervals = np.empty(capacity), np.empty(capacity)
    origin, upstroke = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    first = np.empty(n + 1, np.int64)
    score[0], first[0] = 0.0, 1
    best = settled = 0  # the best of the states before `settled`, which a new chain may follow
    for i in range(n + 1):
        while settled + 1 < first[i] and (
            i == n or positions[i] - positions[upstroke[settled + 1]] >= SHORTEST_INTERVAL * rate
        ):
            settled += 1
            best = settled if score[settled] > score[best] else best
        if i == n:
            break
        state = first[i]
        score[state], intervals[state] = score[best] - _CHAIN_COST, 0.0
        origin[state], upstroke[state] = best, i
        skipped = 0.0
        for j in range(i - 1, -1, -1):
            interval, ratio = positions[i] - positions[j], steepness[i] / steepness[j]
            if (
                interval > LONGEST_INTERVAL * rate
                or skipped > _STEEPEST_SKIP * steepness[i]
                or state - first[i] == _MOST_LINKS
            ):
                break
            skip = skipped / np.sqrt(steepness[i] * steepness[j])
            skipped = max(skipped, steepness[j])
            skip_cost = _SKIP_COST * max(skip - _FREE_SKIP, 0.0)
            if (
                interval < SHORTEST_INTERVAL * rate
                or not 1 / _LARGEST_SIZE_RATIO < ratio < _LARGEST_SIZE_RATIO
                or skip > _STEEPEST_SKIP
            ):
                continue
            source, top = first[j], score[first[j]]
            for previous in range(first[j] + 1, first[j + 1]):
                value = score[previous] + _rhythm_evidence(interval, intervals[previous])
                if value > top:
                    source, top = previous, value
            cycle = min(max(interval, _SHORTEST_CYCLE * rate), _LONGEST_CYCLE * rate)
            alike = likeness(slope, positions[j], positions[i], cycle, ratio)
            top += _LIKENESS_GAIN * (alike - _NEUTRAL_LIKENESS) - skip_cost
            if top + _STEADY_BONUS > score[first[i]]:  # else a new chain beats it, whatever follows
                state += 1
                score[state], intervals[state] = top, interval
                origin[state], upstroke[state] = source, i
        first[i + 1] = state + 1

    beats, sizes, evidence, linked = np.empty(n), np.empty(n), np.empty(n), np.empty(n, np.bool_)
    k = n
    while best > 0:
        k -= 1
        beats[k], sizes[k] = positions[upstroke[best]], steepness[upstroke[best]]
        evidence[k], linked[k] = score[best] - score[origin[best]], intervals[best] > 0
        best = origin[best]
    return beats[k:], sizes[k:], evidence[k:], linked[k:]
