"""Beats of a pulse wave (photoplethysmogram)."""

import numpy as np

from .._dsp.gaps import bridged
from .._dsp.jit import Array, kernel, vector_kernel
from ._pulse_slope import upright_slope
from ._pulse_track import find_upstrokes, track_beats


@vector_kernel
def _correlation(a: Array, b: Array) -> float:
    sa = sb = aa = bb = ab = 0.0
    for i in range(a.size):
        sa += a[i]
        sb += b[i]
        aa += a[i] * a[i]
        bb += b[i] * b[i]
        ab += a[i] * b[i]
    n = a.size
    return (n * ab - sa * sb) / np.sqrt((n * aa - sa * sa) * (n * bb - sb * sb))


@kernel
def _likeness(slope: Array, beats: Array) -> Array:
    likeness = np.zeros(beats.size)
    for i in range(1, beats.size):
        a, b = beats[i - 1], beats[i]
        before, after = min(int(0.3 * (b - a)), a), min(int(0.6 * (b - a)), slope.size - b)
        likeness[i] = _correlation(slope[a - before : a + after], slope[b - before : b + after])
    return likeness


@kernel
def _centres(slope: Array, beats: Array) -> Array:
    centres = np.empty(beats.size)
    for i in range(beats.size):
        peak = beats[i]
        floor = 0.5 * slope[peak]
        mass = moment = 0.0
        k = peak
        while k > 0 and slope[k - 1] > floor:
            k -= 1
        while k < slope.size and slope[k] > floor:
            weight = (slope[k] - floor) ** 2
            mass += weight
            moment += weight * (k - peak)
            k += 1
        centres[i] = peak + moment / mass
    return centres


def detect_pulses(x: Array, rate: float) -> tuple[Array, Array]:
    """Find the heartbeats in a pulse wave, and say which intervals the signal supports."""
    if x.size < rate:
        return np.empty(0), np.empty(0, bool)
    slope, working_rate, start = upright_slope(bridged(x), rate)
    beats = track_beats(slope, working_rate, *find_upstrokes(slope, working_rate))
    trusted = _likeness(slope, beats) > 0.8
    if trusted.sum() < 0.2 * trusted.size:
        return np.empty(0), np.empty(0, bool)
    return start + _centres(slope, beats) / working_rate, trusted
