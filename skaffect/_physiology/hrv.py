"""Heart-rate variability from plain arrays. Intervals are in ms and times in seconds."""

import numpy as np

from .._dsp.jit import Array, kernel
from .._dsp.statistics import QUARTILES, extremes, moments, quantiles

# The features that each function returns, in its order and with their units.
RATE = {"mean_nn": "ms", "median_nn": "ms", "mean_hr": "bpm"}
SPREAD = {
    **{"sdnn": "ms", "cvnn": "1", "min_nn": "ms", "max_nn": "ms"},
    **{"range_nn": "ms", "iqr_nn": "ms", "sd_hr": "bpm"},
}
PAIRS = {
    **{"rmssd": "ms", "sdsd": "ms", "cvsd": "1"},
    **{"nn50": "count", "pnn50": "%", "nn20": "count", "pnn20": "%"},
    **{"sd1": "ms", "sd2": "ms", "sd1_sd2": "1", "ellipse_area": "ms²", "csi": "1", "cvi": "1"},
    **{"porta_index": "%", "guzik_index": "%"},
}
GEOMETRIC = {"triangular_index": "1", "tinn": "ms", "stress_index": "%/s²"}
LONG_TERM = {"sdann": "ms", "sdnn_index": "ms"}

TACHOGRAM_RATE = 4.0
_HISTOGRAM_BIN_MS = 1000 / 128
_STRESS_BIN_MS = 50.0
_LONG_TERM_SEGMENT_S = 300.0
_LONGEST_CURVED_GAP = 3.5  # in intervals: one ectopic beat leaves 3


@kernel
def normal_intervals(times: Array, ends_normal: Array) -> tuple[Array, Array, Array]:
    """Return the normal intervals, when each ends, and whether it follows the one before."""
    intervals, ends = np.empty(times.size), np.empty(times.size)
    follows = np.empty(times.size, np.bool_)
    n = 0
    for i in range(1, times.size):
        if ends_normal[i]:
            # Whole nanoseconds, so that rounding in the times decides no bin and no threshold.
            intervals[n] = np.rint((times[i] - times[i - 1]) * 1e9) / 1e6
            ends[n], follows[n] = times[i], i > 1 and ends_normal[i - 1]
            n += 1
    return intervals[:n], ends[:n], follows[:n]


@kernel
def _mean_and_sd(x: Array) -> tuple[float, float]:
    """Return the mean and the sample standard deviation, over n - 1."""
    mean, std = moments(x)[:2]
    return mean, std * np.sqrt(x.size / (x.size - 1))


@kernel
def rate_measures(intervals: Array) -> tuple[float, ...]:
    mean = moments(intervals)[0]
    return mean, quantiles(intervals, QUARTILES)[1], 60_000 / mean


@kernel
def spread_measures(intervals: Array) -> tuple[float, ...]:
    mean, sd = _mean_and_sd(intervals)
    rates = np.empty(intervals.size)
    for i in range(intervals.size):
        rates[i] = 60_000 / intervals[i]
    first, _, third = quantiles(intervals, QUARTILES)
    low, high = extremes(intervals)
    return sd, sd / mean, low, high, high - low, third - first, _mean_and_sd(rates)[1]


@kernel
def pair_measures(intervals: Array, follows: Array) -> tuple[float, ...]:
    """Return `PAIRS`, from the pairs of intervals that share a beat."""
    differences, sums = np.empty(intervals.size), np.empty(intervals.size)
    n = over_50 = over_20 = shorter = longer = 0
    squares = lengthening = shortening = 0.0
    for i in range(1, intervals.size):
        if follows[i]:
            change = intervals[i] - intervals[i - 1]
            differences[n], sums[n] = change, intervals[i] + intervals[i - 1]
            n += 1
            squares += change * change
            over_50 += abs(change) > 50 + 1e-7
            over_20 += abs(change) > 20 + 1e-7
            shorter += change < 0
            longer += change > 0
            lengthening += max(change, 0.0)
            shortening -= min(change, 0.0)
    rmssd, sdsd = np.sqrt(squares / n), _mean_and_sd(differences[:n])[1]
    sd1, sd2 = sdsd / np.sqrt(2), _mean_and_sd(sums[:n])[1] / np.sqrt(2)
    return (
        *(rmssd, sdsd, rmssd / moments(intervals)[0]),
        *(float(over_50), 100 * over_50 / (n + 1), float(over_20), 100 * over_20 / (n + 1)),
        *(sd1, sd2, sd1 / sd2, np.pi * sd1 * sd2, sd2 / sd1, np.log10(16 * sd1 * sd2)),
        *(100 * shorter / (shorter + longer), 100 * lengthening / (lengthening + shortening)),
    )


@kernel
def _histogram(intervals: Array, origin: float, width: float) -> tuple[Array, int]:
    """Return the counts in bins from `origin`, and the fullest bin."""
    counts = np.zeros(int((extremes(intervals)[1] - origin) / width) + 1)
    for value in intervals:
        counts[int((value - origin) / width)] += 1
    return counts, int(counts.argmax())


@kernel
def _triangle_side(counts: Array, mode: int, direction: np.int64) -> int:
    """Return the bins from the mode to the foot of the least-squares side of a triangle."""
    reach = counts.size - mode if direction > 0 else mode + 1
    # With the first k bins under a side of that width, the error follows from three sums.
    best, least, total, moment, squares = 1, np.inf, 0.0, 0.0, 0.0
    for width in range(1, reach + 1):
        count = counts[mode + direction * (width - 1)]
        total, moment = total + count, moment + count * (width - 1)
        squares += width * width
        error = counts[mode] * squares / width**2 - 2 * (total - moment / width)
        if error < least:
            best, least = width, error
    return best


@kernel
def geometric_measures(intervals: Array) -> tuple[float, ...]:
    low, high = extremes(intervals)
    counts, mode = _histogram(intervals, low, _HISTOGRAM_BIN_MS)
    base = _triangle_side(counts, mode, np.int64(-1)) + _triangle_side(counts, mode, np.int64(1))
    origin = np.floor(low / _STRESS_BIN_MS) * _STRESS_BIN_MS
    wide, wide_mode = _histogram(intervals, origin, _STRESS_BIN_MS)
    mode_s = (origin + (wide_mode + 0.5) * _STRESS_BIN_MS) / 1000
    range_s = (high - low) / 1000
    stress = 100 * wide[wide_mode] / intervals.size / (2 * mode_s * range_s)
    return intervals.size / counts[mode], base * _HISTOGRAM_BIN_MS, stress


def long_term_measures(
    intervals: Array, ends: Array, duration: float, min_coverage: float
) -> tuple[float, float] | None:
    """Return `LONG_TERM`, over the whole five-minute segments that are covered; it takes two."""
    n_segments = int(duration / _LONG_TERM_SEGMENT_S + 1e-3)
    if n_segments < 2:
        return None
    borders = ends.searchsorted(np.arange(1, n_segments + 1) * _LONG_TERM_SEGMENT_S)
    least_ms = min_coverage * _LONG_TERM_SEGMENT_S * 1000
    segments = [s for s in np.split(intervals, borders)[:-1] if len(s) > 1 and s.sum() >= least_ms]
    if len(segments) < 2:
        return None
    means, sds = np.transpose([_mean_and_sd(segment) for segment in segments])
    return means.std(ddof=1), sds.mean()


@kernel
def tachogram(intervals: Array, ends: Array) -> Array:
    """Return the intervals at `TACHOGRAM_RATE`, by a natural cubic spline.

    Straight lines would lose a third of the power at 0.25 Hz. A long gap, across which a
    spline swings, is NaN.
    """
    n = intervals.size
    curvature, upper = np.zeros(n), np.zeros(n)
    for i in range(1, n - 1):
        before, after = ends[i] - ends[i - 1], ends[i + 1] - ends[i]
        bend = (intervals[i + 1] - intervals[i]) / after - (
            intervals[i] - intervals[i - 1]
        ) / before
        pivot = 2 * (before + after) - before * upper[i - 1]
        upper[i], curvature[i] = after / pivot, (6 * bend - before * curvature[i - 1]) / pivot
    for i in range(n - 2, 0, -1):
        curvature[i] -= upper[i] * curvature[i + 1]

    series = np.empty(int((ends[-1] - ends[0]) * TACHOGRAM_RATE + 1e-6) + 1)
    i = 0
    for k in range(series.size):
        time = ends[0] + k / TACHOGRAM_RATE
        while i < n - 2 and ends[i + 1] < time:
            i += 1
        width = ends[i + 1] - ends[i]
        b = (time - ends[i]) / width
        a = 1 - b
        series[k] = intervals[i] + b * (intervals[i + 1] - intervals[i])
        series[k] += ((a**3 - a) * curvature[i] + (b**3 - b) * curvature[i + 1]) * width**2 / 6
        if width * 1000 > _LONGEST_CURVED_GAP * intervals[i + 1]:
            series[k] = np.nan
    return series
