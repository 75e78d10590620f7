"""The front end of the QRS detectors: a piece of ECG, decimated and filtered."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..._dsp.gaps import bridged
from ..._dsp.jit import Array, kernel, vector_kernel

PAD = 64  # samples on either side of a trace, so that no window reaches outside it
FLOOR_S = 1.5  # on either side of a peak, over which its floor is taken
SMOOTHING_S = 0.008  # width (SD) of a Gaussian that keeps the R peak and 4% of 50 Hz hum

_LEAST_RATE_HZ = 100.0  # traces have 100 to 200 samples a second
_QRS_HZ = 15.5  # centre of the wavelet: above P and T waves and most electrode motion
_LOWER_HZ = 9.0  # below most muscle noise
_CYCLES = 0.36  # width (SD) of the wavelet, which makes its band about an octave wide
_REACH = 14  # samples on either side of a filter's centre: a constant, so that loops unroll
_UNROLLED = 6  # samples of a block that are summed without a loop
_FLOOR_STEP_S = 0.05  # the envelope is smooth, so its background is sampled this coarsely
_LEAST_BACKGROUND_S = 0.25  # with less signal than this, nothing can be said to stand out

_STEEPEST = np.float32(1e17)  # slopes are held to this, so that their squares fit in float32
_INFINITY = np.float32(np.inf)
TINY = np.float32(1e-37)  # added to squares, so that a flat line has a logarithm


class Trace(NamedTuple):
    """A piece of ECG. From `missing` to `height`, arrays are at `rate` and padded by `PAD`."""

    samples: Array  # at the original rate, with gaps bridged
    factor: int  # original samples per sample of the trace
    rate: float
    missing: Array  # true in gaps and in the padding
    slope: Array
    shape: Array  # the smoothed slope, on which complexes are compared
    height: Array  # natural logarithm of the envelope of the QRS band
    background: Array  # running totals, from which `floors` takes means


def make_trace(x: Array, rate: float) -> Trace:
    """Decimate and filter `x`. Working on slopes removes any offset before float32 is used."""
    factor = max(1, int(rate / _LEAST_RATE_HZ))
    slope = np.zeros(x.size // factor + 2 * PAD, np.float32)
    missing = np.ones(slope.size, np.bool_)
    inner = slice(PAD + 1, -PAD)  # the first block has none before it
    _decimate(x, factor, slope[inner])
    if _clear_gaps(slope[inner], missing[inner]):
        x = bridged(x)
        _decimate(x, factor, slope[inner])
        _clear_gaps(slope[inner], missing[inner].copy())
    rate /= factor
    return Trace(x, factor, rate, missing, slope, *_band(slope, missing, rate, _QRS_HZ))


def in_lower_band(trace: Trace) -> Trace:
    """Return the trace with the envelope of a band that muscle noise disturbs less."""
    shape, height, background = _band(trace.slope, trace.missing, trace.rate, _LOWER_HZ)
    return trace._replace(shape=shape, height=height, background=background)


def _band(slope: Array, missing: Array, rate: float, hertz: float) -> tuple[Array, Array, Array]:
    """Return the shape, height and background of a trace."""
    shape, height = np.empty_like(slope), np.empty_like(slope)
    _filter(slope, _taps(rate, hertz), shape, height)
    np.log(height, out=height)  # vectorised in NumPy, and not in a kernel
    height *= 0.5
    return shape, height, _background(height, missing, rate)


@kernel
def sample_of(position: float, factor: int) -> float:
    """Return the original sample at a position in a trace: slopes lie between two blocks."""
    return (position - PAD) * factor - 0.5


@lru_cache(maxsize=64)
def _taps(rate: float, hertz: float) -> Array:
    """Return the right halves of the smoothing filter and of a cosine and a sine wavelet."""
    t = np.arange(-_REACH, _REACH + 1) / rate
    smooth = np.exp(-0.5 * (t / SMOOTHING_S) ** 2)
    bell = np.exp(-0.5 * (t * hertz / _CYCLES) ** 2)
    wave = np.exp(2j * np.pi * hertz * t)
    wavelet = 2 * bell / bell.sum() * (wave - np.average(wave, weights=bell))
    taps = np.array([smooth / smooth.sum(), wavelet.real, wavelet.imag])[:, _REACH:]
    taps[:, 0] /= 2  # the centre is added to itself like any other pair
    taps[abs(taps) < 1e-9] = 0.0  # denormal numbers are slow
    return np.ascontiguousarray(taps, np.float32)


@kernel
def _decimate(x: Array, factor: int, slope: Array) -> None:
    """Write the differences between neighbouring sums of `factor` samples."""
    previous = 0.0
    for k in range(factor):
        previous += x[k]
    for i in range(slope.size):
        start = (i + 1) * factor
        total = np.float64(x[np.uint64(start)])
        for k in range(1, _UNROLLED):
            if k < factor:
                total += x[np.uint64(start + k)]
        for k in range(_UNROLLED, factor):
            total += x[np.uint64(start + k)]
        slope[i] = total - previous
        previous = total


@vector_kernel
def _clear_gaps(slope: Array, missing: Array) -> int:
    """Mark, zero and count the slopes that are not finite."""
    gaps = 0
    for i in range(slope.size):
        absent = not abs(slope[i]) < _INFINITY
        missing[i] = absent
        gaps += absent
        slope[i] = np.float32(0.0) if absent else max(-_STEEPEST, min(slope[i], _STEEPEST))
    return gaps


@vector_kernel
def _filter(slope: Array, taps: Array, shape: Array, power: Array) -> None:
    """Write the smoothed slope and the squared envelope. Every filter is even or odd."""
    for i in range(slope.size - 2 * _REACH):
        smooth = cosine = sine = np.float32(0.0)
        for k in range(_REACH + 1):
            before, after = slope[i + _REACH - k], slope[i + _REACH + k]
            smooth += taps[0, k] * (after + before)
            cosine += taps[1, k] * (after + before)
            sine += taps[2, k] * (after - before)
        shape[i + _REACH] = smooth
        power[i + _REACH] = cosine * cosine + sine * sine + TINY
    for i in range(_REACH):
        shape[i] = shape[-1 - i] = 0.0
        power[i] = power[-1 - i] = TINY


@kernel
def _background(height: Array, missing: Array, rate: float) -> Array:
    """Return running totals of the background's height, and of the points that count.

    Each point is the lower of two heights 0.15 s apart: both cannot lie on a complex, so
    the background does not rise with the heart rate.
    """
    step = int(_FLOOR_STEP_S * rate + 0.5)
    totals = np.zeros((height.size // step - 2, 2))
    total = count = 0.0
    for k in range(1, totals.shape[0] - 1):
        early, late = np.uint64((k - 1) * step), np.uint64((k + 2) * step)
        present = not (missing[early] | missing[late])
        total += present * min(height[early], height[late])
        count += present
        totals[k + 1, 0], totals[k + 1, 1] = total, count
    return totals


@kernel
def floors(background: Array, rate: float, at: Array, start_s: float, stop_s: float) -> Array:
    """Return the mean background between two offsets from each position; NaN if too little.

    A mean of logarithms follows the quiet stretches, and all but ignores a brief artefact.
    """
    points_per_sample = 1 / int(_FLOOR_STEP_S * rate + 0.5)
    least, end = _LEAST_BACKGROUND_S * rate * points_per_sample, background.shape[0] - 1
    means = np.empty(at.size)
    for i in range(at.size):
        first = max(int((at[i] + start_s * rate) * points_per_sample), 0)
        last = min(int((at[i] + stop_s * rate) * points_per_sample), end)
        count = background[last, 1] - background[first, 1]
        mean = (background[last, 0] - background[first, 0]) / count
        means[i] = mean if count >= least else np.nan
    return means


@vector_kernel
def local_maxima(values: Array) -> Array:
    """Return the positions of the peaks of an array of a trace, outside its padding."""
    # Two neighbours cannot both be peaks, so the slow second loop can take them in pairs.
    found = np.empty((values.size - 2 * PAD + 1) // 2, np.int64)
    for k in range(found.size):
        i = PAD + 2 * k
        first = (values[i] > values[i - 1]) & (values[i] >= values[i + 1])
        second = (values[i + 1] > values[i]) & (values[i + 1] >= values[i + 2])
        found[k] = first * i + second * (i + 1)
    count = 0
    for k in range(found.size):
        position = found[k]
        found[np.uint64(count)] = position
        count += position > 0
    return found[:count]
