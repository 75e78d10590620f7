"""Convolution and resampling, block by block so that extra memory stays constant."""

from fractions import Fraction
from functools import lru_cache

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from .jit import Array, kernel, vector_kernel

_BLOCK = 1 << 15
_MOST_DIRECT_TAPS = 200  # above this the FFT is faster

# The resampling kernel is flat to 0.38 of the lower rate and 65 dB down from 0.5 of it.
_SINC_HALF_WIDTH = 18
_KAISER_BETA = 6.5
_ANTI_ALIAS_CUTOFF = 0.44
_PHASES_PER_SAMPLE = 8192


@kernel
def _stretch(x: Array, first: int, count: int, mirror: bool, offset: float) -> Array:
    """Return ``x[first:first + count] - offset``, continued past both ends.

    `offset` is the first sample. With `mirror` the continuation is the odd reflection, which
    keeps level and slope.
    """
    last = x.size - 1
    stretch = np.empty(count)
    lead = min(max(-first, 0), count)
    inner = x[first + lead : max(first + count, 0)]
    target = stretch[lead:]
    for k in range(lead):
        stretch[k] = offset - x[min(-first - k, last)] if mirror else 0.0
    for k in range(inner.size):
        target[k] = inner[k] - offset
    for k in range(lead + inner.size, count):
        stretch[k] = 2.0 * x[last] - x[max(2 * last - first - k, 0)] - offset
    return stretch


@kernel
def _slide(stretch: Array, taps: Array) -> Array:
    """Return the 'valid' convolution, four taps at a time over pieces that stay in cache."""
    result = np.zeros(stretch.size - taps.size + 1)
    for first in range(0, result.size, 512):
        piece = result[first : first + 512]
        for k in range(0, taps.size - 3, 4):
            d, c, b, a = taps[taps.size - 4 - k : taps.size - k]
            source = stretch[first + k :]
            for i in range(piece.size):
                piece[i] += (
                    a * source[i] + b * source[i + 1] + c * source[i + 2] + d * source[i + 3]
                )
        for k in range(taps.size - taps.size % 4, taps.size):
            tap, source = taps[taps.size - 1 - k], stretch[first + k :]
            for i in range(piece.size):
                piece[i] += tap * source[i]
    return result


@lru_cache(maxsize=16)
def _spectrum(taps: bytes, size: int) -> Array:
    return np.fft.rfft(np.frombuffer(taps), size)


def _overlap_save(stretch: Array, taps: Array) -> Array:
    """Return the 'valid' convolution by several short FFTs, which SciPy runs side by side."""
    history = len(taps) - 1
    count = len(stretch) - history
    n_pieces = -(-count // (3 * history))
    n_pieces += n_pieces % 2 if n_pieces > 1 else 0
    size = next_fast_len(-(-count // n_pieces) + history, real=True)
    padded = np.zeros(n_pieces * (size - history) + history)
    padded[: len(stretch)] = stretch
    spectra = rfft(np.ndarray((n_pieces, size), float, padded, strides=(8 * (size - history), 8)))
    spectra *= _spectrum(taps.tobytes(), size)
    return irfft(spectra, size, overwrite_x=True)[:, history:].ravel()[:count]


def convolve(x: Array, out: Array, taps: Array, centred: bool) -> None:
    """Filter finite `x` into `out`, which may be `x`. Centring takes out the delay."""
    history = len(taps) - 1
    lookahead = history // 2 if centred else 0
    offset = float(x[0])
    block = max(_BLOCK, 4 * history)

    def read(first: int) -> Array:
        count = min(block, len(x) - first)
        return _stretch(x, first + lookahead - history, count + history, centred, offset)

    upcoming = read(0)
    for first in range(0, len(x), block):
        stretch, count = upcoming, len(upcoming) - history
        if first + block < len(x):
            upcoming = read(first + block)  # before this block overwrites its history
        change = (_slide if len(taps) <= _MOST_DIRECT_TAPS else _overlap_save)(stretch, taps)
        np.add(change, offset * taps.sum(), out=out[first : first + count])


@lru_cache(maxsize=32)
def _sinc_phases(step: float) -> Array:
    """Return a low-pass kernel for each position between two input samples, both included.

    A ratio of small integers gets its exact positions; any other, the nearest of many.
    """
    from scipy.special import i0

    scale = max(step, 1.0)
    most = max(1, int(_PHASES_PER_SAMPLE / scale))
    fraction = Fraction(step).limit_denominator(most)
    n_phases = fraction.denominator if abs(fraction - step) < 1e-13 * step else most
    half_width = int(np.ceil(_SINC_HALF_WIDTH * scale))
    lags = np.arange(1 - half_width, half_width + 1) - np.linspace(0, 1, n_phases + 1)[:, None]
    cutoff = _ANTI_ALIAS_CUTOFF / step if step > 1 else 0.5
    window = i0(_KAISER_BETA * np.sqrt(np.maximum(1 - (lags / half_width) ** 2, 0)))
    phases = np.sinc(2 * cutoff * lags) * window
    return phases / phases.sum(axis=1, keepdims=True)


@vector_kernel
def _interpolate(x: Array, out: Array, step: float, phases: Array) -> None:
    n_phases, width = phases.shape[0] - 1, phases.shape[1]
    offset = np.float64(x[0])
    block = max(int(max(_BLOCK, 4 * width) / max(step, 1.0)), 1)
    for begin in range(0, out.size, block):
        end = min(begin + block, out.size)
        base = int(begin * step)
        stretch = _stretch(
            x, base + 1 - width // 2, int(end * step) - base + width + 1, True, offset
        )
        for i in range(begin, end):
            position = i * step
            whole = int(position)
            phase = np.uint64(int((position - whole) * n_phases + 0.5))
            first = np.uint64(max(whole - base, 0))
            total = 0.0
            for k in range(np.uint64(width)):
                total += phases[phase, k] * stretch[first + k]
            out[i] = total + offset


def resample(x: Array, out: Array, step: float) -> None:
    """Fill `out` with the band-limited value of finite `x` at every `step` samples."""
    _interpolate(x, out, step, _sinc_phases(step))
