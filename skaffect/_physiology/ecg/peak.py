"""Time the R peak of each complex, between samples."""

from functools import lru_cache

import numpy as np

from ..._dsp.jit import Array, kernel, vector_kernel
from .template import CENTRE, half_complex
from .trace import SMOOTHING_S, Trace, sample_of

_NO_POLARITY = 0
_FIRST_WINS = 0.6  # R comes before S, so the earlier deflection wins at this share of the later
_LOYALTY = 1.5  # favours the polarity of the piece before, so that a close call is made once
_FITS_TEMPLATE = 0.6  # least correlation
_STEP_S = 0.004  # spacing of the three points of the parabola
_PARABOLAS = 3  # at most: one that is off centre overshoots
_LARGEST_MOVE_S = 0.008


def r_peaks(
    trace: Trace, beats: Array, aligned: Array, likeness: Array, template: Array, polarity: int
) -> tuple[Array, int]:
    """Return the R peaks in original samples, and the sign of the typical one."""
    peaks, signs, polarity = _rough_peaks(
        trace.shape, trace.rate, trace.factor, beats, aligned, likeness, template, polarity
    )
    rate = trace.rate * trace.factor
    _polish(trace.samples, rate, _bell(rate), peaks, signs)
    return peaks, polarity


@lru_cache(maxsize=64)
def _bell(rate: float) -> Array:
    reach = int(3 * SMOOTHING_S * rate + 0.5)
    return np.exp(-0.5 * (np.arange(-reach, reach + 1) / (SMOOTHING_S * rate)) ** 2)


@kernel
def _main_deflection(slope: Array, centre: int, half: int, favoured: int) -> tuple[float, int]:
    """Return the offset from `centre` and the sign of a complex's main peak or trough."""
    drift = 0.0
    for k in range(-half, half + 1):
        drift += slope[centre + k]
    wave = top = bottom = top_at = bottom_at = 0.0
    for k in range(-half, half):
        now, after = slope[centre + k], slope[centre + k + 1]
        wave += now
        height = wave - drift * (k + half + 1) / (2 * half + 1)
        if now > 0 >= after and height > top:
            top, top_at = height, k + now / (now - after)
        if now < 0 <= after and -height > bottom:
            bottom, bottom_at = -height, k + now / (now - after)
    top *= (_FIRST_WINS if top_at > bottom_at else 1 / _FIRST_WINS) * _LOYALTY**favoured
    return (top_at, 1) if top > bottom else (bottom_at, -1)


@kernel
def _rough_peaks(
    shape: Array,
    rate: float,
    factor: int,
    beats: Array,
    aligned: Array,
    likeness: Array,
    template: Array,
    polarity: int,
) -> tuple[Array, Array, int]:
    """Carry the template's peak over to the beats that fit it; give the others their own."""
    half = half_complex(rate)
    offset, polarity = _main_deflection(template, int(CENTRE), half, polarity)
    peaks, signs = np.empty(beats.size), np.empty(beats.size)
    for i in range(beats.size):
        position, sign = aligned[i] + offset, polarity
        if likeness[i] < _FITS_TEMPLATE:
            own_offset, sign = _main_deflection(shape, beats[i], half, int(_NO_POLARITY))
            position = beats[i] + own_offset
        peaks[i], signs[i] = sample_of(position, factor), sign
    return peaks, signs, polarity


@vector_kernel
def _polish(x: Array, rate: float, bell: Array, peaks: Array, signs: Array) -> None:
    """Move each peak a little, to the vertex of a parabola through the smoothed samples."""
    step, most = max(int(_STEP_S * rate + 0.5), 1), _LARGEST_MOVE_S * rate
    for i in range(peaks.size):
        rough = peaks[i]
        for _ in range(_PARABOLAS):
            centre = int(peaks[i] + 0.5)
            first = centre - bell.size // 2
            if first < step or first + bell.size + step > x.size:
                break
            left = right = 0.0
            for k in range(bell.size):
                middle = np.float64(x[np.uint64(first + k)])
                left += bell[k] * (middle - x[np.uint64(first + k - step)])
                right += bell[k] * (middle - x[np.uint64(first + k + step)])
            if not 0 < signs[i] * (left + right) < np.inf:
                break
            shift = 0.5 * step * (left - right) / (left + right)
            peaks[i] = max(rough - most, min(centre + shift, rough + most))
            if abs(shift) <= step / 2:
                break
