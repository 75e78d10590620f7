"""What follows any QRS detector: drop noise, time the R peaks, and judge the intervals."""

import numpy as np

from ..._dsp.jit import Array, kernel
from ..._dsp.statistics import QUARTILES, quantiles
from .gate import is_heartbeat
from .peak import r_peaks
from .rhythm import REFRACTORY_S
from .series import running_median, usual_intervals
from .template import match
from .trace import FLOOR_S, PAD, Trace, floors

# A beat's mismatch is 1 less its correlation with the template.
_HARMLESS_MISMATCH = 0.06
_MISMATCH_RATIO = 4.0  # times its neighbours' mismatch, which measures the noise
_GREATEST_MISMATCH = 0.3
_GREATEST_USUAL_MISMATCH = 0.12  # beyond this, the stretch may be nothing but artefact
_GREATEST_HEIGHT_RATIO = 2.0
_NEIGHBOURS = 5  # on either side
_LONGEST_INTERVAL_S = 3.0
_ROOM_FOR_A_BEAT = 1.5  # an interval this many times the usual one may hide a beat
_QUIET = 0.33  # of a beat's envelope: below this, the signal holds nothing that could mask one
_DEAD_S = 0.2  # a live signal is not constant for this long

# Medians over a piece, set on the MIT-BIH electrode-motion record. Heights are logarithms.
_MOTION_LIKENESS, _MOTION_CONTRAST, _MOTION_SPREAD = 0.93, 2.65, 0.14


def review(trace: Trace, beats: Array, template: Array, polarity: int) -> tuple[Array, Array, int]:
    """Return the times of the real beats, the trust in their intervals, and their polarity.

    `polarity` is that of the piece before: 1, -1, or 0 if there was none.
    """
    aligned, likeness = match(trace.shape, trace.rate, beats, template)
    peaks, own_polarity = r_peaks(trace, beats, aligned, likeness, template, polarity)
    real = is_heartbeat(trace, beats, likeness)
    sound = _sound_beats(trace.height, beats, likeness)
    if _may_be_motion(trace, beats, likeness):
        sound[:] = False
    intact = _intact_intervals(trace.slope, trace.height, trace.missing, trace.rate, beats)
    times, trusted = _collect(trace.missing, trace.rate, trace.factor, peaks, real, sound, intact)
    return times, trusted, own_polarity if times.size else polarity


def _may_be_motion(trace: Trace, beats: Array, likeness: Array) -> bool:
    """Return whether the beats are as unlike, uneven and faint as the bumps of a moving electrode.

    A very noisy ECG can look the same, so its beats are kept, and only lose their trust.
    """
    if not quantiles(likeness, QUARTILES)[1] < _MOTION_LIKENESS:
        return False
    heights = trace.height[beats]
    contrast = heights - floors(trace.background, trace.rate, beats, -FLOOR_S, FLOOR_S)
    is_faint = np.count_nonzero(contrast < _MOTION_CONTRAST) > beats.size / 2
    return bool(is_faint and np.median(np.abs(heights - np.median(heights))) > _MOTION_SPREAD)


@kernel
def _sound_beats(height: Array, beats: Array, likeness: Array) -> Array:
    """Return which beats have the shape and the height of their neighbours."""
    heights, better = np.empty(beats.size), np.empty(beats.size)
    for i in range(beats.size):
        heights[i] = height[beats[i]]
        better[i] = 1 - max(likeness[i], likeness[i - 1])  # in bigeminy, the normal beat's
    usual_height = running_median(heights, int(_NEIGHBOURS))
    usual_mismatch = running_median(better, int(_NEIGHBOURS))
    sound = np.empty(beats.size, np.bool_)
    for i in range(beats.size):
        allowed = min(_HARMLESS_MISMATCH + _MISMATCH_RATIO * usual_mismatch[i], _GREATEST_MISMATCH)
        sound[i] = (
            1 - likeness[i] < allowed
            and usual_mismatch[i] < _GREATEST_USUAL_MISMATCH
            and abs(heights[i] - usual_height[i]) < np.log(_GREATEST_HEIGHT_RATIO)
        )
    return sound


@kernel
def _intact_intervals(
    slope: Array, height: Array, missing: Array, rate: float, beats: Array
) -> Array:
    """Return whether the signal leaves no place for a hidden beat before each beat."""
    usual = usual_intervals(beats)
    intact = np.zeros(beats.size, np.bool_)
    for i in range(1, beats.size):
        start, stop = beats[i - 1], beats[i]
        spoiled = stop - start > _LONGEST_INTERVAL_S * rate
        for k in range(start, stop + 1):
            spoiled |= missing[np.uint64(k)]
        if stop - start > _ROOM_FOR_A_BEAT * usual[i - 1]:
            loud = max(height[start], height[stop]) + np.log(_QUIET)
            clear = int(REFRACTORY_S * rate)
            still = 0
            for k in range(start + clear, stop - clear):
                still = still + 1 if slope[k] == 0 else 0
                spoiled |= still > _DEAD_S * rate or height[k] > loud
        intact[i] = not spoiled
    return intact


@kernel
def _collect(
    missing: Array, rate: float, factor: int, peaks: Array, real: Array, sound: Array, intact: Array
) -> tuple[Array, Array]:
    """Keep the real beats whose peaks were recorded; trust the intact, sound intervals."""
    times, trusted = np.empty(peaks.size), np.empty(peaks.size, np.bool_)
    count, latest, sound_before = 0, -np.inf, False
    for i in range(peaks.size):
        time = peaks[i] / (rate * factor)
        before = PAD + int(np.floor((peaks[i] + 0.5) / factor))
        recorded = not (missing[before] and missing[before + 1])
        keep = real[i] and recorded and time >= max(latest + REFRACTORY_S / 2, 0.0)
        if keep:
            times[count], trusted[count] = time, sound_before and sound[i] and intact[i]
            count, latest = count + 1, time
        sound_before = keep and sound[i]
    return times[:count], trusted[:count]
