"""Skin conductance responses, from trough to peak."""

import numpy as np

from .._dsp.gaps import bridged
from .._dsp.jit import Array, kernel
from .._dsp.smoothing import smoothed
from .._dsp.statistics import vertex

SUMMARY = {
    **{"scr_count": "count", "scr_rate": "1/min"},
    **dict.fromkeys(["scr_amplitude", "scr_amplitude_max", "scr_amplitude_sum"], "@"),
    **{"scr_rise_time": "s", "scr_recovery_time": "s"},
}
_LONGEST_RISE_S = 8.0
# Shares of a rise's steepest slope: below them it is drift, before the onset or after the peak.
_ONSET_SLOPE, _PEAK_SLOPE = 0.1, 0.05
_ONSET_LEVEL = 0.1  # of the amplitude: the trough itself is smeared by the smoothing
_LONGEST_BRIDGED_S = 0.5
_DRIFT_S = 5.0


@kernel
def _crossing(x: Array, first: int, last: int, level: float) -> float:
    """Return where, between samples, `x` crosses `level` from `first` on; NaN if not by `last`."""
    for i in range(first, last):
        if (x[i] < level) != (x[i + 1] < level):
            return i + (level - x[i]) / (x[i + 1] - x[i])
    return np.nan


@kernel
def _longest_gap(x: Array) -> int:
    longest = run = 0
    for value in x:
        run = 0 if np.isfinite(value) else run + 1
        longest = max(longest, run)
    return longest


@kernel
def _drift(smooth: Array, trough: int, peak: int, rate: float) -> float:
    """Return the rise per sample that goes on both before and after a rise; a response has none."""
    reach = int(_DRIFT_S * rate)
    first, last = max(trough - reach, 0), min(peak + reach, smooth.size - 1)
    before = (smooth[trough] - smooth[first]) / (trough - first)
    return max(min(before, (smooth[last] - smooth[peak]) / (last - peak)), 0.0)


@kernel
def _trough_to_peak(x: Array, smooth: Array, rate: float, threshold: float) -> Array:
    n = smooth.size
    found = np.empty((n // 2 + 1, 4))
    count, last_peak, half_level = 0, 0, 0.0
    i = 0
    while i < n - 1:
        begin = steepest = i
        while i < n - 1 and smooth[i + 1] > smooth[i]:
            if smooth[i + 1] - smooth[i] > smooth[steepest + 1] - smooth[steepest]:
                steepest = i
            i += 1
        end, i = i, i + 1
        slope = smooth[steepest + 1] - smooth[steepest]
        trough, peak = steepest, steepest + 1
        while trough > begin and smooth[trough] - smooth[trough - 1] > _ONSET_SLOPE * slope:
            trough -= 1
        while peak < end and smooth[peak + 1] - smooth[peak] > _PEAK_SLOPE * slope:
            peak += 1
        amplitude = smooth[peak] - smooth[trough]
        if amplitude < threshold or peak - trough > _LONGEST_RISE_S * rate:
            continue
        if trough == 0 or peak == n - 1:  # under way at the start, or unfinished at the end
            continue
        if (
            _longest_gap(x[max(trough - int(rate), 0) : peak + int(rate) + 1])
            > _LONGEST_BRIDGED_S * rate
        ):
            continue
        if amplitude - _drift(smooth, trough, peak, rate) * (peak - trough) < threshold:
            continue
        if count:
            found[count - 1, 3] = _crossing(smooth, last_peak, trough, half_level) / rate
        onset = _crossing(smooth, trough, peak, smooth[trough] + _ONSET_LEVEL * amplitude)
        found[count, 0], found[count, 1] = onset / rate, vertex(smooth, peak)[0] / rate
        found[count, 2] = amplitude
        count, last_peak, half_level = count + 1, peak, smooth[peak] - amplitude / 2
    if count:
        found[count - 1, 3] = _crossing(smooth, last_peak, n - 1, half_level) / rate
    return found[:count]


def find_responses(x: Array, rate: float, threshold: float, smoothing: float) -> Array:
    """Return each response's onset, peak, amplitude and half recovery; times are in seconds.

    The smoothing is Gaussian, because any ringing would pass for small responses. A recovery
    that the next response or the row's end cuts short is NaN.
    """
    return _trough_to_peak(x, smoothed(bridged(x), smoothing * rate), rate, threshold)


@kernel
def summarise_responses(responses: Array, minutes: float) -> tuple[float, ...]:
    """Return `SUMMARY`. Without responses, counts and sums are 0 and all else is NaN."""
    count = len(responses)
    total = largest = rise = recovery = 0.0
    recovered = 0
    for i in range(count):
        total, largest = total + responses[i, 2], max(largest, responses[i, 2])
        rise += responses[i, 1] - responses[i, 0]
        if np.isfinite(responses[i, 3]):
            recovery, recovered = recovery + responses[i, 3] - responses[i, 1], recovered + 1
    amplitudes = total / count, largest if count else np.nan, total
    return float(count), count / minutes, *amplitudes, rise / count, recovery / recovered
