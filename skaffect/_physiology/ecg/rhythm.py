"""Choose, among scored peaks, the sequence that makes the best rhythm."""

import numpy as np

from ..._dsp.jit import Array, kernel
from .series import usual_intervals
from .trace import PAD

REFRACTORY_S = 0.2
HOPELESS = -2.5  # no rhythm makes a beat of a peak that scores less

# Costs are in log odds, like scores.
_EARLY_COST = 4.5  # for each expected interval by which a beat is early
_LATE_COST = 2.7  # or late
_MOST_COST = 7.0  # about the score of one clear beat
_CROWDED_S = 0.36  # an interval this short may end at a T wave, unless the rhythm is that fast
_CROWDED_SHARE = 0.7  # of the expected interval
_CROWDED_COST = 2.0  # at the end of the refractory period


@kernel
def best_path(at: Array, scores: Array, rate: float, guide: Array) -> Array:
    """Return the positions with the greatest total score, less the cost of their intervals.

    `guide` is an earlier guess at the beats, which sets the expected interval. Without
    one, only crowding costs anything.
    """
    usual = usual_intervals(guide)
    guided = usual.size > 0
    most_cost = _MOST_COST if guided else 0.0
    crowded_slope = _CROWDED_COST / ((_CROWDED_S - REFRACTORY_S) * rate)
    total, previous = np.empty(at.size), np.empty(at.size, np.int64)
    # Beyond a horizon all intervals cost the same, so only the best such start is kept.
    near, far_total, far_best = 0, 0.0, -1
    last, last_total, k = -1, -np.inf, 0
    for i in range(at.size):
        total[i] = -np.inf
        if scores[i] < HOPELESS:
            continue
        crowded = horizon = expected = _CROWDED_S * rate
        if guided:
            while k < usual.size - 1 and guide[k + 1] < at[i]:
                k += 1
            expected = usual[k]
            crowded = min(crowded, _CROWDED_SHARE * expected)
            horizon = expected * (1 + _MOST_COST / _LATE_COST)
        while at[i] - at[near] > horizon:
            if total[near] > far_total:
                far_total, far_best = total[near], near
            near += 1
        per_sample = guided / expected
        best, before = far_total - most_cost, far_best
        if far_best < 0:  # the first beat is late only if another should have come before it
            best = -min(_LATE_COST * max((at[i] - PAD - expected) * per_sample, 0.0), most_cost)
        for j in range(near, i):
            interval = at[i] - at[j]
            if interval < REFRACTORY_S * rate:
                break
            late = (interval - expected) * per_sample
            cost = max(_LATE_COST * late, -_EARLY_COST * late)
            # Of two peaks that score alike, neither is the other's T wave.
            cost += min(crowded_slope * max(crowded - interval, 0.0), abs(scores[i] - scores[j]))
            if total[j] - cost > best:
                best, before = total[j] - cost, j
        total[i], previous[i] = best + scores[i], before
        # A path may end anywhere, at the cost of the silence that it leaves.
        silence = max((at[-1] - at[i] - expected) * per_sample, 0.0)
        closed = total[i] - min(_LATE_COST * silence, most_cost)
        if closed > last_total and total[i] > -most_cost:
            last, last_total = i, closed
    beats = np.empty(at.size, np.int64)
    first = at.size
    while last >= 0:
        first -= 1
        beats[first] = at[last]
        last = previous[last]
    return beats[first:]
