"""The QRS detector of Pan and Tompkins (1985)."""

from functools import lru_cache

import numpy as np

from ..._dsp.jit import Array, kernel, vector_kernel
from .pieces import detect_in_pieces
from .rhythm import REFRACTORY_S
from .template import typical_complex
from .trace import PAD, Trace, local_maxima

_PAPER_RATE_HZ = 200.0
_FILTER_REACH_S = 0.12  # on either side of the centre; the paper's filters end within this
_INTEGRATION_S = 0.15
_LEARNING_S = 2.0
_T_WAVE_S = 0.36
_RELEARN_S = 2.5  # without a beat
_RELEARN_RATIO = 50.0  # of a peak to the signal level: the gain rose, or a lead came back on
_AVERAGED = 8  # intervals
_RR_LOW, _RR_HIGH, _RR_MISSED = 0.92, 1.16, 1.66  # times the average regular interval
_PEAK_WEIGHT, _SEARCH_BACK_WEIGHT = 0.125, 0.25  # of a new peak in a running estimate
_THRESHOLD = 0.25  # of the way from the noise level to the signal level

_INTEGRATED, _FILTERED, _SLOPE = range(3)  # the columns of a table of peaks
_SIGNAL, _NOISE = range(2)  # the rows of a table of levels


def pan_tompkins(x: Array, rate: float) -> tuple[Array, Array]:
    """Find the heartbeats in one lead of an ECG, by the method of Pan and Tompkins.

    The signal is band-passed, differentiated, squared and integrated over 150 ms. A peak is
    a beat if it passes an adaptive threshold in both the integrated and the band-passed
    signal. The thresholds are halved while the rhythm is irregular, and halved in a search
    back once 166% of the regular interval has passed without a beat. No beat follows another
    within 200 ms, nor within 360 ms with less than half its slope, which marks a T wave.

    Parameters
    ----------
    x : ndarray of shape (n_samples,)
        Contiguous float32 or float64 samples. NaN and infinity are gaps.
    rate : float
        Samples per second, 100 or more.

    Returns
    -------
    times, trusted : ndarray of shape (n_beats,)
        As from `detect_qrs`.

    Notes
    -----
    Departures from the paper:

    - The filters have the frequency response of the paper's at 200 Hz, but run without
      delay, on the signal decimated to between 100 and 200 Hz.
    - The band-passed signal is rectified, so that polarity does not matter.
    - The paper leaves a peak undefined. Here it is the highest point within 200 ms.
    - The thresholds are learnt from the first 2 s, which are then searched too. They are
      learnt again after 2.5 s without a beat, at a peak 50 times the signal level, and for
      each piece of a long recording.
    - Halving a threshold halves its height above the noise level. Halving all of it lets
      noise in, which makes the rhythm irregular and so keeps the threshold halved.
    - Eight irregular intervals in a row become the regular ones, or the average would
      never follow a sudden change in heart rate.
    - Beats in noise are dropped, and R peaks timed and judged, as in `detect_qrs`.

    References
    ----------
    Pan and Tompkins, "A real-time QRS detection algorithm", IEEE Transactions on Biomedical
    Engineering 32(3), 230-236, 1985.
    """
    return detect_in_pieces(x, rate, _find_beats)


def _find_beats(trace: Trace) -> tuple[Trace, Array, Array]:
    band_pass, derivative, window = _filters(trace.rate)
    filtered, slope = _convolve(trace.slope, band_pass), _convolve(trace.slope, derivative)
    integrated = _convolve(slope * slope, window)
    at, peaks = _peaks(
        integrated, filtered, slope, trace.height, trace.rate, local_maxima(integrated)
    )
    beats = at[_decide(at, peaks, trace.rate)]
    return trace, beats, typical_complex(trace.shape, trace.rate, beats)


@lru_cache(maxsize=64)
def _filters(rate: float) -> tuple[Array, Array, Array]:
    """Return the taps of the band-pass and its derivative, both for slopes, and the window."""
    hertz = np.fft.rfftfreq(512, 1 / rate)[1:]
    turn = np.pi * hertz / _PAPER_RATE_HZ
    low_pass = (np.sin(6 * turn) / (6 * np.sin(turn))) ** 2
    high_pass = 1 - np.sin(32 * turn) / (32 * np.sin(turn))
    band_pass = low_pass * high_pass / (2j * np.sin(np.pi * hertz / rate))  # undoes the slope
    derivative = band_pass * 1j * (2 * np.sin(2 * turn) + np.sin(4 * turn)) / 4
    reach = round(_FILTER_REACH_S * rate)
    lags = np.arange(-reach, reach + 1)
    width = _INTEGRATION_S * rate
    window = np.clip(width / 2 + 0.5 - abs(lags), 0, 1) / width
    return (
        np.fft.irfft(np.r_[0, band_pass])[-lags].astype(np.float32),
        np.fft.irfft(np.r_[0, derivative])[-lags].astype(np.float32),
        window[window > 0].astype(np.float32),
    )


@vector_kernel
def _convolve(x: Array, reversed_taps: Array) -> Array:
    out = np.zeros(x.size, np.float32)
    inner = out[reversed_taps.size // 2 :]
    for k in range(reversed_taps.size):
        tap = reversed_taps[k]
        for i in range(x.size - reversed_taps.size):
            inner[i] += tap * x[i + k]
    return out


@kernel
def _peaks(
    integrated: Array, filtered: Array, slope: Array, height: Array, rate: float, maxima: Array
) -> tuple[Array, Array]:
    """Return the centre of each complex or wave, and its height in the three signals.

    No two lie within the refractory period.
    """
    at, peaks = np.empty(maxima.size, np.int64), np.empty((maxima.size, 3))
    half, apart = int(_INTEGRATION_S * rate / 2), _INTEGRATION_S * rate
    count = 0
    for i in range(maxima.size):
        top, highest = maxima[i], True
        for step in (-1, 1):
            near = i + step
            while highest and 0 <= near < maxima.size and abs(maxima[near] - top) < apart:
                highest = integrated[maxima[near]] <= integrated[top]
                near += step
        if not highest:
            continue
        at[count], peaks[count, _INTEGRATED] = top, integrated[top]
        peaks[count, _FILTERED] = peaks[count, _SLOPE] = 0.0
        for k in range(max(top - half, PAD), min(top + half + 1, height.size - PAD)):
            peaks[count, _FILTERED] = max(peaks[count, _FILTERED], abs(filtered[k]))
            peaks[count, _SLOPE] = max(peaks[count, _SLOPE], abs(slope[k]))
            if height[k] > height[at[count]]:
                at[count] = k
        # A plateau of the integral blurs time, so only the centres show which are too close.
        if count == 0 or at[count] - at[count - 1] >= REFRACTORY_S * rate:
            count += 1
        elif integrated[top] > peaks[count - 1, _INTEGRATED]:
            at[count - 1] = at[count]
            for column in range(peaks.shape[1]):
                peaks[count - 1, column] = peaks[count, column]
    return at[:count], peaks[:count]


@kernel
def _learn(levels: Array, at: Array, peaks: Array, first: int, rate: float) -> None:
    """Set the levels from the peaks of the 2 s that start at peak `first`."""
    for column in (_INTEGRATED, _FILTERED):
        highest, lowest = 0.0, np.inf
        for i in range(first, at.size):
            if at[i] - at[first] > _LEARNING_S * rate:
                break
            highest, lowest = max(highest, peaks[i, column]), min(lowest, peaks[i, column])
        levels[_SIGNAL, column], levels[_NOISE, column] = highest, min(lowest, highest / 8)


@kernel
def _passes(levels: Array, peaks: Array, i: int, share: float) -> bool:
    """Return whether peak `i` exceeds the noise level by `share` of the margin, in both signals."""
    for column in (_INTEGRATED, _FILTERED):
        signal, noise = levels[_SIGNAL, column], levels[_NOISE, column]
        if peaks[i, column] <= noise + share * _THRESHOLD * (signal - noise):
            return False
    return True


@kernel
def _follow(level: Array, peaks: Array, i: int, weight: float) -> None:
    for column in (_INTEGRATED, _FILTERED):
        level[column] += weight * (peaks[i, column] - level[column])


@kernel
def _may_follow(at: Array, peaks: Array, last: int, i: int, rate: float) -> bool:
    """Return whether peak `i` is too late or too steep to be the T wave of beat `last`."""
    if last < 0 or at[i] - at[last] >= _T_WAVE_S * rate:
        return True
    return peaks[i, _SLOPE] >= peaks[last, _SLOPE] / 2


@kernel
def _push(latest: Array, interval: float) -> float:
    """Add an interval to the latest ones, of which 0 marks those unused; return their mean."""
    total, count = interval, 1
    for k in range(latest.size - 1):
        latest[k] = latest[k + 1]
        total, count = total + latest[k], count + (latest[k] > 0)
    latest[-1] = interval
    return total / count


@kernel
def _decide(at: Array, peaks: Array, rate: float) -> Array:
    """Return which peaks are beats."""
    is_beat = np.zeros(at.size, np.bool_)
    levels, recent, regular = np.zeros((2, 2)), np.zeros(_AVERAGED), np.zeros(_AVERAGED)
    average, irregular = np.inf, 0  # the regular interval, and the misfits to it in a row
    last = learnt = -1
    i = 0
    while i < at.size:
        since = max(last, learnt)
        if since < 0 or at[i] - at[since] > _RELEARN_S * rate:
            # Go back to just after the last beat; move on if that was tried already.
            i = learnt = last + 1 if learnt <= last else i
            _learn(levels, at, peaks, i, rate)
        elif peaks[i, _INTEGRATED] > _RELEARN_RATIO * levels[_SIGNAL, _INTEGRATED]:
            learnt = i
            _learn(levels, at, peaks, i, rate)
        share = 0.5 if irregular else 1.0
        beat, weight = -1, _SEARCH_BACK_WEIGHT
        if last >= 0 and at[i] - at[last] > _RR_MISSED * average:
            for j in range(max(last + 1, learnt), i):
                higher = beat < 0 or peaks[j, _INTEGRATED] > peaks[beat, _INTEGRATED]
                if higher and _passes(levels, peaks, j, share / 2):
                    beat = j if _may_follow(at, peaks, last, j, rate) else beat
        if beat < 0 and _passes(levels, peaks, i, share) and _may_follow(at, peaks, last, i, rate):
            beat, weight = i, _PEAK_WEIGHT
        if beat < 0:
            _follow(levels[_NOISE], peaks, i, _PEAK_WEIGHT)
            i += 1
            continue
        _follow(levels[_SIGNAL], peaks, beat, weight)
        if last >= 0:
            interval = float(at[beat] - at[last])
            recent_average = _push(recent, interval)
            irregular += 1
            if average == np.inf or _RR_LOW * average < interval < _RR_HIGH * average:
                average, irregular = _push(regular, interval), 0
            elif irregular == _AVERAGED:
                for k in range(_AVERAGED):
                    regular[k] = recent[k]
                average, irregular = recent_average, 0
        is_beat[beat], last, i = True, beat, beat + 1
    return is_beat
