"""Breaths in a respiration signal."""

import numpy as np

from .._dsp.gaps import bridged, count_missing
from .._dsp.iir import butterworth, filter_in_place
from .._dsp.jit import Array, kernel
from .._dsp.statistics import block_means, moments, quantiles, vertex

LOWEST_RATE = 3.0
_WORKING_RATE = 12.0
_BAND_HZ = (0.05, 1.0)
_LEAST_SWING = 0.3  # of the usual depth; less is a ripple within a breath
_LEAST_CONTRAST = 8.0  # power per Hz inside the band over that above it; white noise has 1
_LONGEST_BREATH_S = 20.0
_LONGEST_BRIDGED_S = 0.5


@kernel
def _turning_points(x: Array, swing: float) -> Array:
    """Return troughs and peaks in turn, from a trough, that lie at least `swing` apart."""
    points = np.empty(x.size, np.int64)
    count, low, high, direction = 0, 0, 0, 0
    for i in range(x.size):
        low, high = i if x[i] < x[low] else low, i if x[i] > x[high] else high
        if direction <= 0 and x[i] - x[low] > swing:
            if low > 0:  # the row's first sample is not known to be a trough
                points[count] = low
                count += 1
            direction, high = 1, i
        elif direction >= 0 and x[high] - x[i] > swing:
            if count:
                points[count] = high
                count += 1
            direction, low = -1, i
    return points[:count]


@kernel
def _cycles(raw: Array, smooth: Array, points: Array, rate: float) -> Array:
    breaths = np.empty((points.size // 2, 4))
    count = 0
    for k in range(0, points.size - 2, 2):
        begin, peak, end = points[k], points[k + 1], points[k + 2]
        too_long = end - begin > _LONGEST_BREATH_S * rate
        if too_long or count_missing(raw[begin : end + 1]) > _LONGEST_BRIDGED_S * rate:
            continue
        start, top, stop = vertex(smooth, begin), vertex(smooth, peak), vertex(smooth, end)
        breaths[count, 0], breaths[count, 1] = start[0] / rate, top[0] / rate
        breaths[count, 2], breaths[count, 3] = stop[0] / rate, top[1] - (start[1] + stop[1]) / 2
        count += 1
    return breaths[:count]


def find_breaths(x: Array, rate: float) -> Array:
    """Return each whole breath's start, peak and end in seconds, and its depth.

    The signal is taken to rise on inhaling. Noise and flat lines have no breaths.
    """
    size = max(int(rate / _WORKING_RATE), 1)
    raw, rate = block_means(x, size), rate / size
    if len(raw) - count_missing(raw) < 2 * rate:
        return np.empty((0, 4))
    whole = bridged(raw)
    smooth = whole.copy()
    filter_in_place(butterworth(rate, None, _BAND_HZ[1], 4), smooth, True, int(2 * rate))
    noise_density = moments(whole - smooth)[1] ** 2 / (rate / 2 - _BAND_HZ[1])
    # Drift is measured against the mean, not the end samples, which lie anywhere in a breath.
    margin = np.full(int(rate / _BAND_HZ[0]), 0.0)
    ends = int(rate / _BAND_HZ[0] / 2)
    padded = np.concatenate([margin + smooth[:ends].mean(), smooth, margin + smooth[-ends:].mean()])
    filter_in_place(butterworth(rate, _BAND_HZ[0], None), padded, True, 0)
    smooth = padded[len(margin) : -len(margin)]
    low, high = quantiles(smooth, (0.1, 0.9))
    std, least, greatest = moments(smooth)[1:4]
    if moments(whole)[1] == 0 or std**2 / _BAND_HZ[1] <= _LEAST_CONTRAST * noise_density:
        return np.empty((0, 4))
    swing = _LEAST_SWING * max(high - low, (greatest - least) / 20)
    breaths = _cycles(raw, smooth, _turning_points(smooth, swing), rate)
    breaths[:, :3] += (size - 1) / (2 * size * rate)
    return breaths
