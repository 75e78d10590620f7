"""Which beat-to-beat intervals belong to the normal rhythm."""

import numpy as np

from .jit import Array, kernel
from .statistics import insert_sorted

# 30 to 220 beats a minute, with room for variability around either. Seconds.
SHORTEST_INTERVAL = 0.22
LONGEST_INTERVAL = 2.5

# Intervals on each side that give the local level, and the local variability.
_LEVEL_REACH = 5
_SPREAD_REACH = 20
# An interval may stray from the level by this many mean successive differences...
_SPREADS = 3.5
# ...kept between these fractions of the level. Sinus rhythm slows more abruptly than it quickens.
_LEAST_SHORTENING, _MOST_SHORTENING = 0.15, 0.3
_LEAST_LENGTHENING, _MOST_LENGTHENING = 0.2, 0.45
# One successive difference, and their mean, stay below these fractions in sinus rhythm.
_LARGEST_SINUS_CHANGE = 0.3
_LARGEST_SINUS_SPREAD = 0.2
# Seconds. In a slower rhythm a breath spans few beats, and the mean's limit grows in proportion.
_RESTING = 0.8
# The variability assumed before any is seen, as a fraction of the level, weighing one difference.
_PRIOR_SPREAD = 0.12
# The two pieces that an extra beat leaves add up to the level, within this fraction.
_SPLIT_TOLERANCE = 0.13
# A premature beat and its pause: the first interval's shortening and the jump to the second, as
# fractions of the level, and that jump in median successive differences.
_PAIR_SHORTENING, _PAIR_JUMP, _PAIR_SPREADS = 0.08, 0.3, 5.0


@kernel
def _agrees_with_most(intervals: Array, i: int) -> bool:
    """Say whether an interval is within the least tolerance of the level, without sorting."""
    longest = intervals[i] / (1 - _LEAST_SHORTENING)
    shortest = intervals[i] / (1 + _LEAST_LENGTHENING)
    others, above, below = -1, 0, 0
    for k in range(max(i - _LEVEL_REACH, 0), min(i + _LEVEL_REACH + 1, intervals.size)):
        other = intervals[np.uint64(k)]
        others += other > 0
        above += other > longest
        below += other < shortest
    return others == 0 or 2 * max(above, below) < others


@kernel
def _level(intervals: Array, i: int, ordered: Array) -> float:
    """Return the median of the usable intervals around one; `ordered` is scratch space."""
    count = 0
    for k in range(max(i - _LEVEL_REACH, 0), min(i + _LEVEL_REACH + 1, intervals.size)):
        if k != i and intervals[k] > 0:
            insert_sorted(ordered, count, intervals[k])
            count += 1
    return (ordered[(count - 1) // 2] + ordered[count // 2]) / 2


@kernel
def _spread(intervals: Array, i: int, level: float) -> float:
    """Return the mean successive difference around an interval, as a fraction of the level.

    Ectopic beats must not widen the tolerance that is to catch them. So their jumps count as
    zero, and a rhythm with more jumps than any sinus rhythm has counts as having no variability.
    """
    sinus, total, count = _PRIOR_SPREAD, 0.0, 1
    for k in range(max(i - _SPREAD_REACH, 1), min(i + _SPREAD_REACH + 1, intervals.size)):
        change = abs(intervals[k] - intervals[k - 1]) / level
        if change >= 0 and not i <= k <= i + 2:
            sinus += change if change < _LARGEST_SINUS_CHANGE else 0.0
            total += change
            count += 1
    return (
        sinus / count if total / count < _LARGEST_SINUS_SPREAD * max(level / _RESTING, 1) else 0.0
    )


@kernel
def _is_premature_pair(intervals: Array, i: int, ordered: Array) -> bool:
    """Say whether an interval and the next are short then long, by far more than their peers."""
    jump = intervals[i + 1] - intervals[i]
    if not jump > _PAIR_JUMP * intervals[i]:
        return False
    level = _level(intervals, i, ordered)
    if jump < _PAIR_JUMP * level or intervals[i + 1] < level:
        return False
    small = large = 0
    for k in range(max(i - _SPREAD_REACH, 1), min(i + _SPREAD_REACH + 1, intervals.size)):
        change = _PAIR_SPREADS * abs(intervals[k] - intervals[k - 1])
        small += change < jump
        large += change >= jump
    # Breathing ends a gradual quickening with a jump too; a premature beat comes out of the blue.
    before = intervals[i - 1] if intervals[i - 1] > 0 else level
    return small > large and intervals[i] < (1 - _PAIR_SHORTENING) * min(level, before)


@kernel
def flag_intervals(times: Array, trusted: Array) -> Array:
    """Say of each beat whether the interval that ends at it is a normal-to-normal one.

    Each interval is compared with the median of the ten around it, and with its neighbours. The
    tolerance follows the local variability, so a quiet rhythm shows a beat that is 15% early
    and a lively one keeps its swings. A long interval (a missed beat, a pause) is dropped alone.
    A short one ends at a premature or extra beat, and takes that beat's other interval with it.
    A short and a long one in a row also go together, where each alone would pass.
    Timing alone cannot show an ectopic beat that comes on time, or a long steady run of them.

    Parameters
    ----------
    times : ndarray of float, shape (n_beats,)
        Beat times in seconds, increasing.
    trusted : ndarray of bool, shape (n_beats,)
        Whether the signal supports the interval that ends at each beat.

    Returns
    -------
    normal : ndarray of bool, shape (n_beats,)
        A new array, False for the first beat.
    """
    n = times.size
    if trusted.size != n:
        raise ValueError("times and trusted must have the same length")
    normal = np.empty(n, np.bool_)
    intervals = np.empty(n)  # NaN where unusable, which fails every comparison
    for i in range(n):
        interval = times[i] - times[max(i - 1, 0)]
        normal[i] = trusted[i] and SHORTEST_INTERVAL <= interval <= LONGEST_INTERVAL
        intervals[i] = interval if normal[i] else np.nan

    ordered = np.empty(2 * _LEVEL_REACH)
    for i in range(1, n):
        if times[i] - times[i - 1] < SHORTEST_INTERVAL:
            # One of its two beats is false, and nothing says which.
            normal[i - 1] = normal[min(i + 1, n - 1)] = False
        if i + 1 < n and _is_premature_pair(intervals, i, ordered):
            normal[i] = normal[i + 1] = False
        if not intervals[i] > 0 or _agrees_with_most(intervals, i):
            continue
        level = _level(intervals, i, ordered)
        tolerance = _SPREADS * _spread(intervals, i, level)
        shortening = min(max(tolerance, _LEAST_SHORTENING), _MOST_SHORTENING)
        lengthening = min(max(tolerance, _LEAST_LENGTHENING), _MOST_LENGTHENING)
        # Breathing takes the rhythm far from its level too, but not for one interval alone.
        before = intervals[i - 1] if normal[i - 1] else level
        after = intervals[i + 1] if i + 1 < n and normal[i + 1] else level
        longest = max(level, before, after) * (1 + lengthening)
        shortest = min(level, before) * (1 - shortening)
        if intervals[i] > min(longest, level * (1 + _MOST_LENGTHENING)):
            normal[i] = False
        elif intervals[i] < max(shortest, level * (1 - _MOST_SHORTENING)):
            normal[i] = False
            # After an extra beat, two pieces add up to one interval and the next one is sound.
            if abs((intervals[i - 1] + intervals[i]) / level - 1) < _SPLIT_TOLERANCE:
                normal[i - 1] = False
            elif i + 1 < n:
                normal[i + 1] = False
    return normal
