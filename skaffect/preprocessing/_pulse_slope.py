"""From a pulse wave to its smoothed slope, the right way up."""

from functools import lru_cache

import numpy as np

from .._dsp.jit import Array, kernel, vector_kernel

# The slope is taken at between one and two times this rate, in Hz.
_LOWEST_WORKING_RATE = 48.0
# The filter's half-gain frequency in Hz, and how far it reaches either way in seconds.
_CUTOFF = 7.0
_REACH = 0.14
# Each stretch of this many seconds, a whole cycle of the slowest pulse, votes on polarity.
_VOTE_SPAN = 2.0


@lru_cache(maxsize=64)
def _design(rate: float) -> tuple[int, int, Array]:
    """Return the factors to go up and down by, and one half of the differentiator's taps."""
    up = int(np.ceil(_LOWEST_WORKING_RATE / rate))
    down = max(int(rate / _LOWEST_WORKING_RATE), 1)
    working_rate = rate * up / down
    lags = np.arange(1, int(_REACH * working_rate) + 1) / working_rate

    def lowpass(t: Array) -> Array:
        return np.sinc(2 * _CUTOFF * t) * np.cos(np.pi / 2 * t / _REACH) ** 2

    taps = lowpass(lags - 1e-6) - lowpass(lags + 1e-6)
    return up, down, taps / (2 * taps @ lags)


@vector_kernel
def _resample(x: Array, up: int, down: int, pad: int) -> Array:
    """Average blocks of `down` samples or interpolate `up` to a sample, and pad both ends."""
    n = (x.size // down - 1) * up + 1
    y = np.empty(n + 2 * pad)
    body = y[pad:]
    if down > 1:
        for i in range(n):
            total = 0.0
            for k in range(down):
                total += x[np.uint64(i * down + k)]
            body[i] = total / down
    elif up > 1:
        last = x.size - 1
        for i in range(n):
            k, t = i // up, i % up / up
            a, b, c, d = x[max(k - 1, 0)], x[k], x[min(k + 1, last)], x[min(k + 2, last)]
            bend = (2 - t) * ((a - b) + (c - b)) + (1 + t) * ((b - c) + (d - c))
            body[i] = b + t * (c - b) - t * (1 - t) * bend / 6
    else:
        for i in range(n):
            body[i] = x[i]
    for k in range(1, pad + 1):
        y[pad - k] = 2 * body[0] - body[min(k, n - 1)]
        body[n - 1 + k] = 2 * body[n - 1] - body[max(n - 1 - k, 0)]
    return y


@vector_kernel
def _differentiate(padded: Array, taps: Array) -> Array:
    """Apply the antisymmetric filter whose later half is `taps`."""
    pad = taps.size
    slope = np.empty(padded.size - 2 * pad)
    for first in range(0, slope.size, 1024):  # in blocks that stay in the cache
        block = slope[first : first + 1024]
        for i in range(block.size):
            block[i] = 0.0
        for k in range(pad):
            tap, later, earlier = (
                taps[k],
                padded[first + pad + k + 1 :],
                padded[first + pad - k - 1 :],
            )
            for i in range(block.size):
                block[i] += tap * (later[i] - earlier[i])
    return slope


@vector_kernel
def _skewness(x: Array) -> float:
    mean = 0.0
    for i in range(x.size):
        mean += x[i]
    mean /= x.size
    second = third = 0.0
    for i in range(x.size):
        deviation = x[i] - mean
        second += deviation * deviation
        third += deviation * deviation * deviation
    return third / second * np.sqrt(x.size / second)


@kernel
def _turn_upright(slope: Array, wave: Array, span: int) -> None:
    votes = 0.0
    for first in range(0, slope.size, span):
        first = max(min(first, slope.size - span), 0)
        vote = _skewness(slope[first : first + span]) + 0.2 * _skewness(wave[first : first + span])
        if abs(vote) < np.inf:
            votes += min(max(vote, -1.0), 1.0)
    if votes < 0:
        for i in range(slope.size):
            slope[i] = -slope[i]


def upright_slope(x: Array, rate: float) -> tuple[Array, float, float]:
    """Return the slope of finite samples, its rate, and the time of its first sample."""
    up, down, taps = _design(rate)
    working_rate = rate * up / down
    padded = _resample(x, up, down, taps.size)
    slope = _differentiate(padded, taps)
    _turn_upright(slope, padded[taps.size : -taps.size], int(_VOTE_SPAN * working_rate))
    return slope, working_rate, (down - 1) / 2 / rate
