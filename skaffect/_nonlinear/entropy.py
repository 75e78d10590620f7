"""Shannon, permutation, spectral and fuzzy entropy."""

from math import factorial
from typing import Any

import numpy as np
from scipy.fft import rfft

from .._dsp.jit import Array, kernel
from .._dsp.simd import add_lanes, larger, load, magnitude, reinterpret, repeated, smaller, where
from .._dsp.statistics import moments

_LANES = 32
_LANE_NUMBERS = np.arange(float(_LANES))
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in a float's lowest bits
_SERIES = tuple(np.log(2) ** k / factorial(k) for k in range(11, -1, -1))  # of 2 ** x


@kernel
def shannon(weights: Array) -> float:
    """Return the entropy, in nats, of counts or other weights; NaN if all are zero."""
    total = weighted = 0.0
    for weight in weights:
        if weight > 0:
            total += weight
            weighted += weight * np.log(np.float64(weight))
    return max(np.log(total) - weighted / total, 0.0) if total else np.nan


@kernel
def permutation_entropy(x: Array, order: int, delay: int) -> float:
    """Return the entropy of ordinal patterns in bits. Of equal samples, the earlier is lower."""
    n = x.size - (order - 1) * delay
    if n < 2:
        return np.nan
    codes, patterns = np.zeros(n, np.uint32), 1
    for later in range(1, order):
        patterns *= later
        for earlier in range(later):
            first, second = x[earlier * delay :], x[later * delay :]
            for i in range(n):
                codes[i] += patterns if first[i] > second[i] else 0
    counts = np.zeros(patterns * order)
    for code in codes:
        counts[code] += 1
    return shannon(counts) / np.log(2)


def spectral_entropy(x: Array) -> float:
    """Return the entropy, in bits, of the one-sided periodogram of `x` less its mean."""
    spectrum = rfft(x - x.mean())
    power = np.square(spectrum.real) + np.square(spectrum.imag)
    if len(x) % 2 == 0:
        power[-1] /= 2  # the Nyquist bin has no mirror image
    power = power[power > 0] / power.sum()
    return float(-power @ np.log2(power))


@kernel
def _halved(times: Any) -> Any:
    """Return 2 ** -times for a vector that is not negative, to about 1e-14."""
    exponent = smaller(times, 1000.0) * -1.0
    rounded = exponent + _ROUNDER
    rest, value = exponent - (rounded - _ROUNDER), repeated(0.0, _LANES)
    for coefficient in _SERIES:
        value = value * rest + coefficient
    return reinterpret(reinterpret(value) + (reinterpret(rounded) << 52))


@kernel
def _similarity(x: Array, n: int, length: int, gain: float, power: int) -> float:
    """Sum 2 ** -(gain * distance) ** power over the pairs of the first `n` centred stretches."""
    shapes = np.zeros((length, n + _LANES))
    for i in range(n):
        mean = 0.0
        for k in range(length):
            mean += (x[i + k] - x[i]) / length
        for k in range(length):
            shapes[k, i] = (x[i + k] - x[i] - mean) * gain
    lane, total = load(_LANE_NUMBERS, 0, _LANES), repeated(0.0, _LANES)
    for i in range(n):
        for j in range(i + 1, n, _LANES):
            distance = repeated(0.0, _LANES)
            for k in range(length):
                others = load(shapes, k * (n + _LANES) + j, _LANES)
                distance = larger(distance, magnitude(others - shapes[k, i]))
            raised = distance
            for _ in range(power - 1):
                raised = raised * distance
            total = total + where(lane < n - j, _halved(raised), 0.0)
    return add_lanes(total)


@kernel
def fuzzy_entropy(x: Array, order: int, tolerance: float, power: int) -> float:
    """Return Chen's fuzzy entropy, with similarity ``exp(-(distance / SD)**power / tolerance)``."""
    n = x.size - order
    if n < 2:
        return np.nan
    gain = (tolerance * np.log(2)) ** (-1 / power) / moments(x)[1]
    longer = _similarity(x, n, order + 1, gain, power)
    return np.log(_similarity(x, n, order, gain, power) / longer) if longer > 1e-280 else np.nan
