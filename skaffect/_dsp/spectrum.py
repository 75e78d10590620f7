"""One-sided power spectral densities, and the power in their bands."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.fft import next_fast_len

from .gaps import bridged, count_missing, fill_gaps
from .jit import Array, kernel, vector_kernel

_BATCH = 1 << 16  # samples transformed at a time
_FEWEST_FFT_POINTS = 256  # short segments are padded, so that bins fall near band edges
_GAPS_PER_SEGMENT = 128  # a gap is brief if this many would fit in a segment
_LOMB_OVERSAMPLING = 4


class Spectrum(NamedTuple):
    """Power per Hz, at 0, `spacing`, 2 `spacing` Hz and so on."""

    density: Array
    spacing: float


@lru_cache(maxsize=32)
def _hann(size: int) -> Array:
    """Return the periodic Hann window."""
    return np.hanning(size + 1)[:-1]


@kernel
def _gap_weights(x: Array, ramp: int) -> Array:
    """Return weights that are 0 in gaps and rise to 1 over `ramp` samples, to limit leakage."""
    weights = np.empty(x.size)
    distance = ramp
    for i in range(x.size):
        distance = min(distance + 1, ramp) if np.isfinite(x[i]) else 0
        weights[i] = distance / ramp
    for i in range(x.size - 2, -1, -1):
        weights[i] = min(weights[i], weights[i + 1] + 1 / ramp)
    return weights


@vector_kernel
def _taper(x: Array, weights: Array, window: Array, hop: float, first: int, out: Array) -> float:
    """Fill `out` with windowed segments less their straight line; return the windows' energy.

    `weights` has one value per sample, or none if all are 1.
    """
    n = window.size
    energy = 0.0
    for s in range(len(out)):
        begin = int((first + s) * hop + 0.5)
        piece, own, segment = x[begin:], weights[begin:], out[s]
        offset = piece[0]
        count = sum_t = sum_tt = sum_x = sum_tx = 0.0
        for i in range(n):
            weight, t, value = own[i] if own.size else 1.0, i - n / 2, piece[i] - offset
            count += weight
            sum_t += weight * t
            sum_tt += weight * t * t
            sum_x += weight * value
            sum_tx += weight * t * value
        if count < 2:
            continue
        slope = (count * sum_tx - sum_t * sum_x) / (count * sum_tt - sum_t * sum_t)
        level = (sum_x - slope * sum_t) / count
        for i in range(n):
            taper = window[i] * own[i] if own.size else window[i]
            segment[i] = (piece[i] - offset - level - slope * (i - n / 2)) * taper
        for i in range(n):
            energy += (window[i] * own[i] if own.size else window[i]) ** 2
    return energy


@kernel
def _add_power(transforms: Array, power: Array) -> None:
    for s in range(transforms.shape[0]):
        for k in range(power.size):
            power[k] += transforms[s, k].real ** 2 + transforms[s, k].imag ** 2


def welch(x: Array, rate: float, segment: float) -> Spectrum:
    """Average the periodograms of Hann segments of `segment` seconds, or of all of `x`.

    Segments overlap by half or a little more, so that they reach the last sample. A brief gap
    is bridged. A longer one is windowed out, as a line across it would move power downwards.
    """
    n = max(int(min(segment * rate + 0.5, len(x))), 2)
    weights = np.empty(0)
    if count_missing(x):
        x = x.copy()
        fill_gaps(x, n // _GAPS_PER_SEGMENT, False)
        x, weights = bridged(x), _gap_weights(x, max(2 * n // _GAPS_PER_SEGMENT, 1))
    n_hops = -(-2 * (len(x) - n) // n)
    hop = (len(x) - n) / max(n_hops, 1)
    size = 2 * next_fast_len(max(n + 1, _FEWEST_FFT_POINTS) // 2, real=True)
    power, energy = np.zeros(size // 2 + 1), 0.0
    batch = max(_BATCH // size, 1)
    for first in range(0, n_hops + 1, batch):
        segments = np.zeros((min(batch, n_hops + 1 - first), size))
        energy += _taper(x, weights, _hann(n), hop, first, segments)
        _add_power(np.fft.rfft(segments), power)
    power *= 2 / (rate * energy) if energy else np.nan
    return Spectrum(power, rate / size)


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
        for i in range(n):
            c, s = cos[i], sin[i]
            cos[i], sin[i] = c * turn_cos[i] - s * turn_sin[i], s * turn_cos[i] + c * turn_sin[i]
        yc = ys = cc = cs = 0.0
        for i in range(n):
            c, s = cos[i], sin[i]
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
