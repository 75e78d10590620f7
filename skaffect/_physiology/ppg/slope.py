"""From a pulse wave to its band-limited slope, and which way up it is."""

from functools import lru_cache

import numpy as np

from ..._dsp.jit import Array, kernel, vector_kernel

# The slope is taken at between one and two times this rate, in Hz.
_LOWEST_WORKING_RATE = 48.0
# The smoothing filter's half-gain frequency in Hz, and its reach either way in seconds.
_CUTOFF = 5.0
_SMOOTHING_REACH = 0.2
# The baseline's slope is the change between the means of this many seconds before and after.
_BASELINE_REACH = 0.7
# Samples filtered at a time: they stay in the cache, and running sums start afresh.
_BLOCK = 1024
# Each stretch of this many seconds, a whole cycle of the slowest pulse, votes on polarity.
VOTE_SPAN = 2.0
# Narrow peaks settle the vote for a symmetric pulse. They weigh little, as band-passing devices
# give narrow troughs.
_NARROW_PEAK_WEIGHT = 0.2
# Below this fraction of the mean loudness, a quieter stretch gains no more weight.
_QUIET = 0.25


@lru_cache(maxsize=64)
def _design(rate: float) -> tuple[int, int, float, Array]:
    """Return the factors to go up and down by, the rate then, and half of the slope filter."""
    up = int(np.ceil(_LOWEST_WORKING_RATE / rate))
    down = max(int(rate / _LOWEST_WORKING_RATE), 1)
    working_rate = rate * up / down
    lags = np.arange(1, int(_SMOOTHING_REACH * working_rate) + 1) / working_rate

    def lowpass(t: Array) -> Array:
        return np.sinc(2 * _CUTOFF * t) * np.cos(np.pi / 2 * t / _SMOOTHING_REACH) ** 2

    taps = lowpass(lags - 1e-6) - lowpass(lags + 1e-6)
    return up, down, working_rate, taps / (2 * taps @ lags)


@vector_kernel
def _resample(x: Array, up: int, down: int, pad: int) -> Array:
    """Average blocks of `down` samples or interpolate `up` to a sample, and pad both ends."""
    n = (x.size // down - 1) * up + 1
    padded = np.empty(n + 2 * pad)
    wave = padded[pad:]
    if down > 1:
        for i in range(n):
            total = 0.0
            for k in range(down):
                total += x[np.uint64(i * down + k)]
            wave[i] = total / down
    elif up > 1:
        last = x.size - 1
        for i in range(n):
            k, t = i // up, i % up / up
            a, b, c, d = x[max(k - 1, 0)], x[k], x[min(k + 1, last)], x[min(k + 2, last)]
            bend = (2 - t) * ((a - b) + (c - b)) + (1 + t) * ((b - c) + (d - c))
            wave[i] = b + t * (c - b) - t * (1 - t) * bend / 6  # the cubic through all four
    else:
        for i in range(n):
            wave[i] = x[i]
    # Mirrored ends add no false slope to the baseline.
    for k in range(1, pad + 1):
        padded[pad - k] = wave[min(k, n - 1)]
        wave[n - 1 + k] = wave[max(n - 1 - k, 0)]
    return padded


@kernel
def _differentiate(padded: Array, taps: Array, pad: int, rate: float) -> Array:
    """Return the smoothed slope less the baseline's, which is taken over `pad` samples each way.

    Both filters are finite, so an artefact of any size leaves no ringing behind.
    """
    slope = np.empty(padded.size - 2 * pad)
    per_second = rate / (pad * (pad + 1))
    for first in range(0, slope.size, _BLOCK):
        block, past = slope[first : first + _BLOCK], padded[first:]
        present, future = past[pad:], past[2 * pad :]
        change = 0.0
        for k in range(1, pad + 1):
            change += present[k] - past[pad - k]
        block[0] = -per_second * change
        for i in range(1, block.size):
            change += (future[i] - present[i]) - (present[i - 1] - past[i - 1])
            block[i] = -per_second * change
        for k in range(taps.size):
            tap, later, earlier = taps[k], past[pad + k + 1 :], past[pad - k - 1 :]
            for i in range(block.size):
                block[i] += tap * (later[i] - earlier[i])
    return slope


def pulse_slope(x: Array, rate: float) -> tuple[Array, Array, float, float]:
    """Return finite samples at the working rate, their slope, that rate, and its start in s."""
    up, down, working_rate, taps = _design(rate)
    pad = int(_BASELINE_REACH * working_rate)
    padded = _resample(x, up, down, pad)
    slope = _differentiate(padded, taps, pad, working_rate)
    return padded[pad:-pad], slope, working_rate, (down - 1) / 2 / rate


@vector_kernel
def _spread_and_skewness(x: Array) -> tuple[float, float]:
    mean = second = third = 0.0
    for i in range(x.size):
        mean += x[i]
    mean /= x.size
    for i in range(x.size):
        deviation = x[i] - mean
        second += deviation * deviation
        third += deviation * deviation * deviation
    spread = np.sqrt(second / x.size)
    return spread, third / second / spread


@kernel
def polarity_votes(wave: Array, slope: Array, rate: float) -> tuple[Array, float]:
    """Return a vote from -1 (upside down) to 1 for each `VOTE_SPAN`, and their weighted sum.

    Pulses rise faster than they fall. Loud stretches are mostly movement, and weigh less.
    """
    span = VOTE_SPAN * rate
    n = int(slope.size / span) + 1
    votes, loudness = np.empty(n), np.empty(n)
    quiet = 0.0
    for k in range(n):
        stop = min(int((k + 1) * span), slope.size)
        start = max(stop - int(span), 0)
        loudness[k], vote = _spread_and_skewness(slope[start:stop])
        vote += _NARROW_PEAK_WEIGHT * _spread_and_skewness(wave[start:stop])[1]
        if not abs(vote) < np.inf:  # flat, or so large that it overflows
            loudness[k] = vote = 0.0
        votes[k] = min(max(vote, -1.0), 1.0)
        quiet += _QUIET * loudness[k] / n
    total = 0.0
    for k in range(n):
        total += votes[k] / max(loudness[k], quiet)
    return votes, total
