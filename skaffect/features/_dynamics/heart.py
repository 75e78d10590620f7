"""What an ECG shows besides its intervals: breathing, the form of a beat, and muscle noise."""

import numpy as np

from ..._dsp.gaps import count_missing, fill_gaps
from ..._dsp.jit import Array
from ..._dsp.smoothing import smoothed
from ..._dsp.spectrum import welch
from ..._dsp.statistics import QUARTILES, quantiles, vertex
from .common import SHORTEST_S, column_medians, peak_centre

LOWEST_RATE, _WORKING_RATE, _BREATH_RATE = 100.0, 250.0, 4.0
_FEWEST_BEATS, _LEAST_COVERAGE = 12, 0.5
# Seconds from the R peak. At high rates, the outer two shrink to these shares of the interval.
_BEFORE_S, _LEVEL_S, _QRS_S, _ST_S, _AFTER_S = 0.24, 0.1, 0.05, 0.1, 0.4
_BEFORE_SHARE, _AFTER_SHARE = 0.35, 0.7
_P_ONSET_S = 0.22  # before the next R peak, where the search for the T wave must end
_LONGEST_BRIDGED_S = 0.01
_BREATH_BAND = 0.12, 0.55
_BREATH_SIGMAS_S = 0.25, 1.5

HEART_FEATURES = {
    **{"breath_rate": "1/min", "breath_rate_mean": "1/min", "breath_depth": "%"},
    **{"breath_coupling": "1", "breath_gain": "1"},
    **{"t_wave": "1", "t_wave_spread": "1", "rt_interval": "ms", "rt_fraction": "1"},
    **{"p_wave": "1", "st_level": "1", "noise": "1", "muscle_noise": "1"},
}


def _breath_wave(times: Array, values: Array) -> Array:
    """Return one value a beat as a signal in the band of breathing, as a share of its mean."""
    grid = np.arange(times[0], times[-1], 1 / _BREATH_RATE)
    x = np.interp(grid, times, values / values.mean())
    fine, coarse = (smoothed(x, seconds * _BREATH_RATE) for seconds in _BREATH_SIGMAS_S)
    return fine - coarse


def _breathing(times: Array, heights: Array, intervals: Array) -> list[float]:
    """Each breath turns the heart against the electrodes, and so changes the QRS's height."""
    of_height, of_interval = _breath_wave(times, heights), _breath_wave(times, intervals)
    spectrum = welch(of_height, _BREATH_RATE, 32)
    depth, arrhythmia = (np.sqrt(x @ x / len(x)) for x in (of_height, of_interval))
    # The size of the complex correlation, so that a lag between the two does not count.
    a, b = np.fft.rfft([of_height, of_interval])
    coupling = abs(np.vdot(a, b)) / (np.linalg.norm(a) * np.linalg.norm(b))
    rates = (60 * peak_centre(spectrum, _BREATH_BAND, sharpness) for sharpness in (3, 1))
    return [*rates, 100 * depth, coupling, arrhythmia / depth]


def _t_peak(typical: Array, first: int, stop: int) -> int | None:
    """Return the place of the largest deflection, unless it is only a neighbouring wave's flank."""
    top = first + int(np.abs(typical[first:stop]).argmax())
    return top if first < top < stop - 1 else None


def heart_dynamics(x: Array, rate: float, times: Array, intervals: Array) -> list[float] | None:
    """Return `HEART_FEATURES`, from the beats at `times` that end normal `intervals`, in s."""
    if len(x) < SHORTEST_S * rate or len(intervals) < _FEWEST_BEATS:
        return None
    interval = quantiles(intervals, (0.5,))[0]
    stride = max(int(rate / _WORKING_RATE), 1)
    level, qrs, st, before, after, until_p = (
        round(seconds * rate / stride)
        for seconds in (
            *(_LEVEL_S, _QRS_S, _ST_S),
            np.clip(_BEFORE_SHARE * interval, _LEVEL_S, _BEFORE_S),
            np.clip(_AFTER_SHARE * interval, 1.5 * _ST_S, _AFTER_S),
            max(interval - _P_ONSET_S, 2 * _ST_S),
        )
    )
    peaks = np.rint(times * rate).astype(np.intp)
    inside = (peaks >= before * stride) & (peaks + after * stride < len(x))
    if count_missing(x):
        x = x.copy()
        fill_gaps(x, int(_LONGEST_BRIDGED_S * rate), False)
    beats = x[peaks[inside, None] + stride * np.arange(-before, after + 1)].astype(float)
    # Beats from a column of their own may fall where the ECG is missing or flat.
    heights = np.ptp(beats[:, before - qrs : before + qrs + 1], axis=1)
    is_seen = np.isfinite(beats).all(axis=1) & (heights > 0)
    covered = intervals.sum() - intervals[inside][~is_seen].sum()
    if np.count_nonzero(is_seen) < _FEWEST_BEATS or covered < _LEAST_COVERAGE * len(x) / rate:
        return None
    beats, heights, seen = beats[is_seen], heights[is_seen], np.flatnonzero(inside)[is_seen]
    beats -= beats[:, before - level : before - qrs].mean(axis=1, keepdims=True)
    typical = column_medians(beats)
    height = quantiles(heights, (0.5,))[0] * (1 if typical[before] >= 0 else -1)
    of_t_wave = [np.nan] * 4
    if (top := _t_peak(typical, before + st, before + min(after, until_p))) is not None:
        rt = (vertex(np.abs(typical), top)[0] - before) * stride / rate
        lower, _, upper = quantiles(beats[:, top].copy(), QUARTILES)
        of_t_wave = [typical[top] / height, (upper - lower) / abs(height), 1000 * rt, rt / interval]
    beats -= typical
    noises = (quantiles(rest.std(axis=1), (0.5,))[0] for rest in (beats, np.diff(beats)))
    return [
        *_breathing(times[seen], heights, intervals[seen]),
        *of_t_wave,
        *(np.ptp(typical[: before - qrs]) / abs(height), typical[before + st] / height),
        *(noise / abs(height) for noise in noises),
    ]
