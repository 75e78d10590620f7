"""Exponents of how a series' roughness grows with scale."""

import numpy as np

from .._dsp.jit import Array, kernel, vector_kernel
from .._dsp.statistics import moments

_LONGEST_SHORT_SERIES = 70  # a tenth of which leaves too few box sizes


@kernel
def log_slope(scales: Array, values: Array) -> float:
    """Return the least-squares slope of log value on log scale, over the positive values."""
    count = sum_s = sum_v = sum_ss = sum_sv = 0.0
    for k in range(values.size):
        if values[k] > 0:
            s, v = np.log(scales[k] / scales[0]), np.log(values[k])
            count, sum_s, sum_v = count + 1, sum_s + s, sum_v + v
            sum_ss, sum_sv = sum_ss + s * s, sum_sv + s * v
    if count < 2:
        return np.nan
    return (count * sum_sv - sum_s * sum_v) / (count * sum_ss - sum_s * sum_s)


@vector_kernel
def _fluctuation(walk: Array, size: int) -> float:
    """Return the RMS distance of `walk` from a line fitted in each whole box of `size`."""
    boxes, middle = walk.size // size, (size - 1) / 2
    per_step, per_sample, per_spread = 1 / (size - 1), 1 / size, 12 / (size * (size * size - 1.0))
    residual = 0.0
    for b in range(boxes):
        box = walk[b * size : (b + 1) * size]
        # Less the chord, so that a steep and smooth walk loses no digits in the sums.
        chord = (box[-1] - box[0]) * per_step
        total = tilt = squares = 0.0
        for t in range(size):
            value = (box[t] - box[0]) - chord * t
            total += value
            tilt += value * (t - middle)
            squares += value * value
        residual += squares - total * total * per_sample - tilt * tilt * per_spread
    return np.sqrt(max(residual, 0.0) / (boxes * size))


@kernel
def detrended_fluctuation(x: Array, sizes: Array) -> float:
    """Return the DFA exponent over boxes of these rising `sizes`, which must fit into `x`."""
    mean, sd = moments(x)[:2]
    walk, position = np.empty(x.size), 0.0
    for i in range(x.size):
        position += x[i] - mean
        walk[i] = position
    fluctuations = np.empty(sizes.size)
    for k in range(sizes.size):
        found = _fluctuation(walk, int(sizes[k]))
        fluctuations[k] = found if found > 1e-11 * sd else 0.0  # steps can fit the boxes exactly
    return log_slope(sizes, fluctuations)


@kernel
def overall_fluctuation(x: Array) -> float:
    """Return the DFA exponent over boxes from 4 samples to a tenth of `x`, in steps of 20%."""
    if x.size <= _LONGEST_SHORT_SERIES:
        return detrended_fluctuation(x, np.arange(4.0, 10.0))
    sizes, count = np.full(int(np.log(0.1 * x.size / 4) / np.log(1.2)) + 1, 4.0), 1
    for step in range(sizes.size):
        size = np.floor(4 * 1.2**step)
        if size > sizes[count - 1]:
            sizes[count] = size
            count += 1
    return detrended_fluctuation(x, sizes[:count])


@vector_kernel
def _path_length(x: Array, later: Array) -> float:
    total = 0.0
    for i in range(later.size):
        total += abs(later[i] - x[i])
    return total


@kernel
def higuchi_dimension(x: Array, k_max: int) -> float:
    """Return Higuchi's fractal dimension from steps of 1 to `k_max` samples."""
    if x.size < 2 * k_max:
        return np.nan
    lengths = np.empty(k_max)
    for k in range(1, k_max + 1):
        # Of the k interleaved curves, the first `longer` have one step more than the others.
        steps, longer = divmod(x.size - k, k)
        of_longer = 0.0
        for start in range(longer):
            for i in range(np.uint64(start), np.uint64(x.size - k), np.uint64(k)):
                of_longer += abs(x[i + np.uint64(k)] - x[i])
        others = _path_length(x, x[k:]) - of_longer
        lengths[k - 1] = (of_longer / (steps + 1) + others / steps) / k**3
    return -log_slope(np.arange(1.0, k_max + 1), lengths) if lengths.min() > 0 else np.nan
