"""The size and shape of the pulses in a photoplethysmogram."""

import numpy as np

from .._dsp.jit import Array, kernel, vector_kernel

PULSE_SHAPE_FEATURES = {
    "pulse_amplitude": "@",  # the height of the peak
    "pulse_amplitude_cv": "1",  # the SD of the heights over their mean
    "pulse_rise_time": "ms",  # from 10% to 90% of the height
    "pulse_width": "ms",  # at half the height
    "pulse_rise_fraction": "1",  # the rise time over the pulse's duration
    "pulse_area": "1",  # over height times duration: 0.5 for a triangle or a sinusoid
    "pulse_slope": "1/s",  # the steepest rise over the height
    "pulse_skewness": "1",  # of the pulse's samples: positive for a narrow peak
}
_AMPLITUDE, _AMPLITUDE_CV, _RISE_TIME, _WIDTH, _RISE_FRACTION, _AREA, _SLOPE, _SKEWNESS = range(8)
_N_FEATURES = len(PULSE_SHAPE_FEATURES)

_FEWEST_PULSES = 3
# The foot is sought within this part of a cycle before the upstroke.
_FOOT_REACH = 0.35
# Slopes are differences over twice this many seconds, so that noise does not grow with the rate.
_SLOPE_REACH = 0.016
# The rise is timed between these fractions of the height: a foot or a peak is too flat to time.
_RISE_FROM, _RISE_TO = 0.1, 0.9


@kernel
def _polarity(x: Array, rate: float, times: Array, normal: Array, lag: int) -> float:
    """Return 1 if the signal rises at most beats, else -1."""
    votes = 0
    for i in range(times.size):
        if normal[i] and lag <= times[i] * rate < x.size - lag - 1:
            k = int(times[i] * rate + 0.5)
            votes += (x[k + lag] > x[k - lag]) - (x[k + lag] < x[k - lag])
    return 1.0 if votes >= 0 else -1.0


@kernel
def _foot(x: Array, sign: float, upstroke: int, reach: int) -> int:
    """Return the lowest sample in the `reach` before an upstroke; of equals, the latest."""
    foot, lowest = upstroke, sign * x[upstroke]
    for k in range(upstroke - 1, upstroke - reach - 1, -1):
        value = sign * x[np.uint64(k)]
        foot = k if value < lowest else foot
        lowest = value if value < lowest else lowest
    return foot


@vector_kernel
def _level_pulse(cycle: Array, sign: float, pulse: Array) -> tuple[float, float]:
    """Write the cycle upright and above the line through its feet; return mean and skewness."""
    n = cycle.size - 1
    base, tilt = cycle[0], (cycle[n] - cycle[0]) / n
    for k in range(n + 1):
        pulse[k] = sign * (cycle[k] - base - tilt * k)
    first = second = third = 0.0
    for k in range(n + 1):
        value = pulse[k]
        first += value
        second += value * value
        third += value * value * value
    mean = first / n
    variance = second / n - mean * mean
    return mean, (third / n - mean * (3 * variance + mean * mean)) / (variance * np.sqrt(variance))


@kernel
def _crossing(pulse: Array, start: int, step: int, level: float) -> float:
    """Return where the pulse, followed from `start`, drops to `level`, as it does by either end."""
    k = start
    while pulse[k + step] > level:
        k += step
    return k + step * (pulse[k] - level) / (pulse[k] - pulse[k + step])


@kernel
def _measure(cycle: Array, sign: float, rate: float, lag: int, pulse: Array, out: Array) -> bool:
    """Write the features of one foot-to-foot cycle to `out`, and say whether it has any."""
    n = cycle.size - 1
    mean, skewness = _level_pulse(cycle, sign, pulse)
    pulse[0] = pulse[n] = 0.0  # exactly, so that every crossing is found
    peak, height = 0, 0.0
    for k in range(n):
        peak = k if pulse[k] > height else peak
        height = pulse[k] if pulse[k] > height else height
    if not (height > 0 and abs(skewness) < np.inf):
        return False
    steepest = 0.0
    for k in range(peak):
        steepest = max(steepest, pulse[min(k + 2 * lag, n)] - pulse[k])
    back, forth = -1, 1
    rise = _crossing(pulse, peak, back, _RISE_TO * height)
    rise -= _crossing(pulse, peak, back, _RISE_FROM * height)
    width = _crossing(pulse, peak, forth, height / 2) - _crossing(pulse, peak, back, height / 2)
    out[_AMPLITUDE], out[_AMPLITUDE_CV] = height, height * height  # the mean square gives the CV
    out[_RISE_TIME], out[_WIDTH] = 1000 * rise / rate, 1000 * width / rate
    out[_RISE_FRACTION], out[_AREA] = rise / n, mean / height
    out[_SLOPE], out[_SKEWNESS] = steepest * rate / (2 * lag * height), skewness
    return True


@kernel
def pulse_shape(x: Array, rate: float, times: Array, normal: Array) -> Array:
    """Return the features named in `PULSE_SHAPE_FEATURES`, the same for either polarity.

    A pulse runs from the foot before one upstroke to the foot before the next, and is measured
    above the straight line through the two. Each feature is a mean over the pulses that span a
    normal interval and hold no gap, and NaN where there are fewer than three.

    `times` are those of the upstrokes, in seconds from ``x[0]``, and `normal` says whether the
    interval that ends at each is normal.
    """
    if normal.size != times.size:
        raise ValueError("times and normal must have the same length")
    lag = max(int(_SLOPE_REACH * rate + 0.5), 1)
    sign = _polarity(x, rate, times, normal, lag)
    totals, one, pulse = np.empty(_N_FEATURES), np.empty(_N_FEATURES), np.empty(x.size)
    for k in range(_N_FEATURES):
        totals[k] = 0.0
    count = 0
    for i in range(1, times.size):
        early, late = times[i - 1] * rate, times[i] * rate
        reach = _FOOT_REACH * (late - early)
        if not (normal[i] and 1 <= reach <= early and late < x.size):
            continue
        start, end = _foot(x, sign, int(early), int(reach)), _foot(x, sign, int(late), int(reach))
        if _measure(x[start : end + 1], sign, rate, lag, pulse, one):
            count += 1
            for k in range(_N_FEATURES):
                totals[k] += one[k]
    for k in range(_N_FEATURES):
        totals[k] = totals[k] / count if count >= _FEWEST_PULSES else np.nan
    if count >= _FEWEST_PULSES:
        excess = max(totals[_AMPLITUDE_CV] / (totals[_AMPLITUDE] * totals[_AMPLITUDE]) - 1, 0.0)
        totals[_AMPLITUDE_CV] = np.sqrt(excess * count / (count - 1))
    return totals
