"""One-sided power spectral densities, and the power in their bands."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .jit import Array, kernel, vector_kernel

_BATCH = 1 << 16  # samples transformed at a time
_FEWEST_FFT_POINTS = 256  # short segments are padded, so that bins fall near band edges
_LOMB_OVERSAMPLING = 4


class Spectrum(NamedTuple):
    """Power per Hz, at 0, `spacing`, 2 `spacing` Hz and so on."""

    density: Array
    spacing: float


@lru_cache(maxsize=32)
def _hann(size: int) -> Array:
    """Return the periodic Hann window, with unit energy."""
    window = np.hanning(size + 1)[:-1]
    return window / np.sqrt(window @ window)


@vector_kernel
def _tapered(x: Array, window: Array, hop: float, first: int, count: int, size: int) -> Array:
    """Return segments with their straight line removed, windowed and padded to `size`."""
    n = window.size
    segments = np.zeros((count, size))
    for s in range(count):
        piece = x[int((first + s) * hop + 0.5) :]
        mean = slope = 0.0
        for i in range(n):
            mean += piece[i] - piece[0]
            slope += (piece[i] - piece[0]) * (i - (n - 1) / 2)
        mean /= n
        slope /= n * (n * n - 1.0) / 12
        for i in range(n):
            segments[s, i] = (piece[i] - piece[0] - mean - slope * (i - (n - 1) / 2)) * window[i]
    return segments


@kernel
def _add_power(transforms: Array, weight: float, density: Array) -> None:
    for s in range(transforms.shape[0]):
        for k in range(density.size):
            density[k] += weight * (transforms[s, k].real ** 2 + transforms[s, k].imag ** 2)


def welch(x: Array, rate: float, segment: float) -> Spectrum:
    """Average the periodograms of Hann segments of `segment` seconds, or of all of finite `x`.

    Segments overlap by half or a little more, so that they reach the last sample.
    """
    n = max(int(min(segment * rate + 0.5, len(x))), 2)
    n_hops = -(-2 * (len(x) - n) // n)
    hop = (len(x) - n) / max(n_hops, 1)
    size = max(1 << (n - 1).bit_length(), _FEWEST_FFT_POINTS)
    density = np.zeros(size // 2 + 1)
    batch = max(_BATCH // size, 1)
    for first in range(0, n_hops + 1, batch):
        segments = _tapered(x, _hann(n), hop, first, min(batch, n_hops + 1 - first), size)
        _add_power(np.fft.rfft(segments), 2 / (rate * (n_hops + 1)), density)
    return Spectrum(density, rate / size)


@vector_kernel
def _add_lomb(times: Array, values: Array, spacing: float, power: Array) -> None:
    """Add the Lomb-Scargle periodogram, turning each sample's phase on from bin to bin."""
    n = times.size
    turn_cos, turn_sin, centred = np.empty(n), np.empty(n), np.empty(n)
    cos, sin = np.ones(n), np.zeros(n)
    mean = values.mean()
    for i in range(n):
        angle = 2 * np.pi * spacing * (times[i] - times[0])
        turn_cos[i], turn_sin[i], centred[i] = np.cos(angle), np.sin(angle), values[i] - mean
    for k in range(1, power.size):
        yc = ys = cc = cs = 0.0
        for i in range(n):
            c = cos[i] * turn_cos[i] - sin[i] * turn_sin[i]
            s = sin[i] * turn_cos[i] + cos[i] * turn_sin[i]
            cos[i], sin[i] = c, s
            yc += centred[i] * c
            ys += centred[i] * s
            cc += c * c
            cs += c * s
        determinant = cc * (n - cc) - cs * cs
        if determinant > 1e-9 * n * n:
            power[k] += ((n - cc) * yc * yc - 2 * cs * yc * ys + cc * ys * ys) / determinant / 2


def lomb_scargle(
    times: Array, values: Array, period: float, highest: float, segment: float
) -> Spectrum:
    """Average Lomb-Scargle periodograms, up to `highest` Hz, over segments like `welch`'s.

    `period` is the usual seconds between samples, which turns a periodogram into a density.
    """
    span = times[-1] - times[0]
    segment = min(segment, span)
    spacing = 1 / (_LOMB_OVERSAMPLING * segment)
    power = np.zeros(int(highest / spacing) + 2)
    n_hops = int(np.ceil(2 * (span - segment) / segment))
    used = 0
    for hop in range(n_hops + 1):
        begin = times[0] + hop * (span - segment) / max(n_hops, 1)
        first, end = times.searchsorted((begin, begin + segment + 1e-6))
        if end - first > 2:
            _add_lomb(times[first:end], values[first:end], spacing, power)
            used += 1
    return Spectrum(power * (2 * period / used if used else np.nan), spacing)


@kernel
def band_powers(density: Array, spacing: float, edges: Array) -> tuple[Array, Array]:
    """Return the power between each pair of `edges`, and the frequency of its highest bin.

    A bin counts by the share of its width that lies in the band, so adjacent bands add up.
    """
    powers, peaks = np.zeros(len(edges)), np.full(len(edges), np.nan)
    for band in range(len(edges)):
        low, high = edges[band, 0] / spacing, edges[band, 1] / spacing
        highest = 0.0
        for k in range(int(low + 0.5), min(int(high + 1.5), density.size)):
            powers[band] += density[k] * max(min(k + 0.5, high) - max(k - 0.5, low), 0) * spacing
            if low <= k <= high and density[k] > highest:
                highest, peaks[band] = density[k], k * spacing
    return powers, peaks


@kernel
def centre_frequencies(density: Array, spacing: float) -> tuple[float, float, float]:
    """Return the peak, mean and median frequency."""
    total = moment = 0.0
    peak = 0
    for k in range(density.size):
        total += density[k]
        moment += k * density[k]
        peak = k if density[k] > density[peak] else peak
    below = 0.0
    for k in range(density.size):
        if total > 0 and below + density[k] >= total / 2:
            median = max(k - 0.5 + (total / 2 - below) / density[k], 0)
            return peak * spacing, moment / total * spacing, median * spacing
        below += density[k]
    return np.nan, np.nan, np.nan
