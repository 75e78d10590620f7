"""Gaussian smoothing, which never rings."""

from functools import lru_cache

import numpy as np

from .fir import convolve
from .jit import Array


@lru_cache(maxsize=64)
def _gaussian(sigma: float) -> Array:
    reach = int(np.ceil(3 * sigma))
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return taps / taps.sum()


def smoothed(x: Array, sigma: float) -> Array:
    """Return finite `x` after a Gaussian whose standard deviation is `sigma` samples."""
    smooth = np.empty(len(x))
    convolve(x, smooth, _gaussian(max(sigma, 0.01)), centred=True)
    return smooth
