"""Running statistics of short series, such as one value for each beat."""

import numpy as np

from ..._dsp.jit import Array, kernel
from ..._dsp.statistics import insert_sorted

_RHYTHM_BEATS = 10  # on either side


@kernel
def running_median(values: Array, reach: int) -> Array:
    """Return the median of the values within `reach` of each; the upper one of two."""
    medians, window = np.empty(values.size), np.empty(2 * reach + 2)
    held = 0
    for i in range(values.size + reach):
        if i < values.size:
            insert_sorted(window, held, values[i])
            held += 1
        if i > 2 * reach:
            held -= 1
            leaving = values[i - 2 * reach - 1]
            for k in range(held):
                window[k] = window[k] if window[k] < leaving else window[k + 1]
        if i >= reach:
            medians[i - reach] = window[held // 2]
    return medians


@kernel
def usual_intervals(beats: Array) -> Array:
    """Return the running median of the intervals between beats."""
    intervals = np.empty(max(beats.size - 1, 0))
    for k in range(intervals.size):
        intervals[k] = beats[k + 1] - beats[k]
    # Without int(), Numba would compile the callee once more for this very value.
    return running_median(intervals, int(_RHYTHM_BEATS))
