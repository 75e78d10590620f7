"""Which upstrokes of a pulse wave are heartbeats."""

import numpy as np

from .._dsp.intervals import LONGEST_INTERVAL, SHORTEST_INTERVAL
from .._dsp.jit import Array, kernel

_SCALE_REACH = 2.0
_WEAKEST = 0.15
_BREAK_EVEN = 0.45
_RHYTHM_COST = 2.0
_MOST_RHYTHM_COST = 0.4
_SIZE_COST = 0.6
_RESTART_COST = 1.0
_PREDECESSORS = 12


@kernel
def find_upstrokes(slope: Array, rate: float) -> tuple[Array, Array]:
    """Return the sample of each peak of the slope, and its height relative to those nearby."""
    peaks = np.empty(slope.size // 2 + 1, np.int64)
    n = 0
    for i in range(1, slope.size - 1):
        peaks[n] = i
        n += (slope[i] > max(slope[i - 1], 0.0)) & (slope[i] >= slope[i + 1])
    reach = _SCALE_REACH * rate
    kept, strength = np.empty(n, np.int64), np.empty(n)
    count = 0
    for i in range(n):
        height = before = after = slope[peaks[i]]
        k = i - 1
        while k >= 0 and peaks[i] - peaks[k] < reach:
            before = max(before, slope[peaks[k]])
            k -= 1
        k = i + 1
        while k < n and peaks[k] - peaks[i] < reach:
            after = max(after, slope[peaks[k]])
            k += 1
        if peaks[i] < reach:
            before = max(before, after)
        if peaks[i] + reach > slope.size:
            after = max(before, after)
        kept[count], strength[count] = peaks[i], height / min(before, after)
        count += strength[count] > _WEAKEST
    return kept[:count], strength[:count]


@kernel
def track_beats(slope: Array, rate: float, peaks: Array, strength: Array) -> Array:
    """Return the samples of the best sequence of upstrokes."""
    n = peaks.size
    # State (i, 0) starts a chain at upstroke i; state (i, k) came to it from upstroke i - k.
    width = _PREDECESSORS + 1
    score, origin = np.empty(n * width), np.empty(n * width, np.int64)
    interval = np.empty(n * width)
    last = np.empty(n, np.int64)
    best = np.empty(n, np.int64)
    closed, closed_score, closed_state = 0, 0.0, -1
    for i in range(n):
        while peaks[i] - peaks[closed] >= SHORTEST_INTERVAL * rate:
            if score[best[closed]] > closed_score:
                closed_state = best[closed]
                closed_score = score[closed_state]
            closed += 1
        reward = strength[i] - _BREAK_EVEN
        best[i] = last[i] = i * width
        score[i * width], origin[i * width] = closed_score + reward - _RESTART_COST, closed_state
        for j in range(closed - 1, max(closed - width, -1), -1):
            gap = peaks[i] - peaks[j]
            if gap > LONGEST_INTERVAL * rate:
                break
            top, source = score[j * width], j * width
            for state in range(j * width + 1, last[j] + 1):
                change = abs(gap - interval[state]) / (gap + interval[state])
                value = score[state] - min(_RHYTHM_COST * change, _MOST_RHYTHM_COST)
                if value > top:
                    top, source = value, state
            a, b = slope[peaks[i]], slope[peaks[j]]
            last[i] += 1
            state = last[i]
            score[state] = top + reward - _SIZE_COST * abs(a - b) / (a + b)
            origin[state], interval[state] = source, gap
            if score[state] > score[best[i]]:
                best[i] = state
    for i in range(closed, n):
        if score[best[i]] > closed_score:
            closed_state = best[i]
            closed_score = score[closed_state]
    beats = np.empty(n, np.int64)
    first = n
    while closed_state >= 0:
        first -= 1
        beats[first] = peaks[closed_state // width]
        closed_state = origin[closed_state]
    return beats[first:]
