"""Summaries of finite values. Each is NaN where there are too few values to define it."""

import numpy as np

from .jit import Array, kernel, vector_kernel

QUARTILES = (0.25, 0.5, 0.75)
_MOST_BINS = 2048


@kernel
def insert_sorted(ordered: Array, count: int, value: float) -> None:
    """Put `value` in its place among the first `count` values of `ordered`."""
    while count > 0 and ordered[count - 1] > value:
        ordered[count] = ordered[count - 1]
        count -= 1
    ordered[count] = value


@vector_kernel
def extremes(x: Array) -> tuple[float, float]:
    """Return the least and the greatest value."""
    if x.size == 0:
        return np.nan, np.nan
    low = high = np.float64(x[0])
    for i in range(x.size):
        low = x[i] if x[i] < low else low
        high = x[i] if x[i] > high else high
    return low, high


@vector_kernel
def moments(x: Array) -> tuple[float, float, float, float, float, float]:
    """Return mean, standard deviation (over n), minimum, maximum, skewness and excess kurtosis."""
    low, high = extremes(x)
    if not low < high:
        return low, high - low, low, high, np.nan, np.nan
    total = 0.0
    for i in range(x.size):
        total += x[i]
    mean = total / x.size
    unit = 1 / (high - low)  # keeps the fourth powers in range at any gain
    second = third = fourth = 0.0
    for i in range(x.size):
        deviation = (x[i] - mean) * unit
        square = deviation * deviation
        second += square
        third += square * deviation
        fourth += square * square
    variance = second / x.size
    skewness = third / x.size / variance**1.5
    kurtosis = fourth / x.size / variance**2 - 3
    return mean, np.sqrt(variance) * (high - low), low, high, skewness, kurtosis


@vector_kernel
def fit_line(x: Array) -> tuple[float, float]:
    """Return the least-squares change per sample, and the correlation with time. Skips gaps."""
    count = sum_t = sum_tt = sum_x = sum_xx = sum_tx = 0.0
    offset = 0.0
    for i in range(x.size):
        if abs(x[i]) < np.inf:
            offset = x[i]
            break
    for i in range(x.size):
        present = abs(x[i]) < np.inf
        t = i - x.size / 2 if present else 0.0
        value = x[i] - offset if present else 0.0
        count += present
        sum_t += t
        sum_tt += t * t
        sum_x += value
        sum_xx += value * value
        sum_tx += t * value
    if count < 2:
        return np.nan, np.nan
    joint, of_time = count * sum_tx - sum_t * sum_x, count * sum_tt - sum_t * sum_t
    return joint / of_time, joint / np.sqrt(of_time * (count * sum_xx - sum_x * sum_x))


@kernel
def _binned(x: Array, low: float, high: float) -> tuple[Array, Array]:
    """Return each value's bin among equal ones from `low` to `high`, and the bins' counts."""
    counts = np.zeros(min(x.size + 1, _MOST_BINS), np.int64)
    bins = np.empty(x.size, np.uint16)
    for i in range(x.size):
        share = (x[i] - low) / (high - low)
        bins[i] = (share if share < 1 else 1.0) * (counts.size - 1)
    for i in range(x.size):
        counts[bins[i]] += 1
    return bins, counts


@kernel
def _bin_of_rank(x: Array, bins: Array, counts: Array, rank: int) -> tuple[Array, int]:
    """Return the values in the bin that holds `rank`, and that rank among them."""
    wanted = 0
    while rank >= counts[wanted]:
        rank -= counts[wanted]
        wanted += 1
    members, found = np.empty(counts[wanted]), 0
    for i in range(x.size):
        if bins[i] == wanted:
            members[found] = x[i]
            found += 1
    return members, rank


@kernel
def quantiles(x: Array, levels: tuple[float, ...]) -> Array:
    """Return quantiles, interpolated as by ``np.quantile``.

    Ever finer histograms close in on each rank, which takes no sort and no copy of `x`.
    """
    low, high = extremes(x)
    result = np.full(len(levels), low)
    if not low < high:
        return result
    bins, counts = _binned(x, low, high)
    for k, level in enumerate(levels):
        position = level * (x.size - 1)
        for rank in range(int(position), int(np.ceil(position)) + 1):
            members, inner = _bin_of_rank(x, bins, counts, rank)
            low, high = extremes(members)
            while low < high:
                finer, finer_counts = _binned(members, low, high)
                members, inner = _bin_of_rank(members, finer, finer_counts, inner)
                low, high = extremes(members)
            result[k] = low if rank <= position else low - (low - result[k]) * (rank - position)
    return result


@vector_kernel
def block_means(x: Array, size: int) -> Array:
    """Return the mean of each whole block of `size` samples; NaN for a block with a gap."""
    means = np.empty(x.size // size)
    for b in range(means.size):
        block = x[b * size : (b + 1) * size]
        total = 0.0
        for i in range(size):
            total += block[i] - block[0]  # a constant stays exact
        means[b] = block[0] + total / size
    return means


@kernel
def vertex(x: Array, i: int) -> tuple[float, float]:
    """Return the position and value of the extreme at `i`, by a parabola through its neighbours."""
    bend, tilt = x[i - 1] - 2 * x[i] + x[i + 1], (x[i + 1] - x[i - 1]) / 2
    shift = -tilt / bend if abs(tilt) < abs(bend) else 0.0
    return i + shift, x[i] + tilt * shift / 2
