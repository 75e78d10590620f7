"""The Hurst exponent, by the rescaled range."""

import math
from functools import lru_cache

import numpy as np

from .._dsp.jit import Array, kernel, read_only
from .fractal import log_slope

_FEWEST_VALUES = 32  # the default blocks of a shorter series hold under four values
_N_SIZES = 15


@kernel
def _rescaled_range(x: Array, size: int) -> float:
    """Return the mean R/S of the whole blocks of `size` values that are not flat."""
    total = count = 0.0
    for start in range(0, x.size - size + 1, size):
        block = x[start : start + size]
        mean = 0.0
        for i in range(size):
            mean += block[i] - block[0]  # a constant stays exact
        mean /= size
        walk = low = high = squares = 0.0
        for i in range(size):
            deviation = block[i] - block[0] - mean
            walk += deviation
            squares += deviation * deviation
            low, high = min(low, walk), max(high, walk)
        if squares > 0:
            total += (high - low) / np.sqrt(squares / (size - 1))
            count += 1
    return total / count


def _range_of_noise(size: int) -> float:
    """Return the R/S expected of white noise (Anis and Lloyd, with Peters' amendments)."""
    if size > 340:
        scale = math.sqrt(2 / (math.pi * size))
    else:
        scale = math.exp(math.lgamma((size - 1) / 2) - math.lgamma(size / 2)) / math.sqrt(math.pi)
    return (1 - 0.5 / size) * scale * np.sqrt(size / np.arange(1, size) - 1).sum()


@lru_cache(maxsize=256)
def _blocks(length: int, wanted: tuple[int, ...] | None) -> tuple[Array, Array]:
    """Return the block sizes for a series of `length`, and the R/S of white noise at each."""
    middle = length ** (3 / 8 + np.arange(_N_SIZES) / (4 * _N_SIZES))
    sizes = np.unique(np.round(middle) if wanted is None else wanted).astype(np.int64)
    sizes = sizes[sizes <= length]
    return read_only(sizes), read_only(np.array([_range_of_noise(n) for n in sizes.tolist()]))


def hurst(x: Array, sizes: tuple[int, ...] | None = None, corrected: bool = True) -> float:
    """Return the slope of log R/S over the log of the block size; NaN without two sizes.

    The default `sizes` span the middle quarter of the logarithmic scale from 1 to ``len(x)``.
    If `corrected`, the slope is taken relative to that of white noise, which is given 0.5.
    """
    if len(x) < _FEWEST_VALUES:
        return np.nan
    blocks, of_noise = _blocks(len(x), sizes)
    ranges = np.array([_rescaled_range(x, size) for size in blocks.tolist()])
    slope = log_slope(blocks, ranges / of_noise if corrected else ranges)
    return slope + 0.5 if corrected else slope
