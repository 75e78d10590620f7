"""The typical QRS complex of a trace, and how well other complexes match it."""

import numpy as np

from ..._dsp.jit import Array, kernel, vector_kernel
from .trace import TINY

WIDTH = 32  # samples in a template: a constant, so that products with it unroll
CENTRE = WIDTH // 2

_HALF_COMPLEX_S = 0.13  # or as much of it as fits in a template
_LARGEST_SHIFT_S = 0.05
_LAGS = 16  # shifts tried: a constant too
_ROUNDING = 1e-4  # what is left of a steady slope below this share of its energy is rounding
_SEEDS = 5  # complexes tried as the typical one
_VOTERS = 16  # complexes that each is compared with
_SAME_KIND = 0.7  # least correlation between complexes of one kind


@kernel
def half_complex(rate: float) -> int:
    """Return the samples on either side of a complex's centre that belong to it."""
    return min(int(_HALF_COMPLEX_S * rate + 0.5), CENTRE - 1)


@vector_kernel
def _mean_and_length(shape: Array, centre: int, half: int) -> tuple[float, float]:
    """Return the mean of a complex, which is the baseline's slope, and the rest's length."""
    total = energy = np.float32(0.0)
    for k in range(WIDTH):
        value = shape[np.uint64(centre - CENTRE + k)] * np.float32(abs(k - CENTRE) <= half)
        total += value
        energy += value * value
    mean = float(total) / (2 * half + 1)
    return mean, np.sqrt(max(energy - total * mean, _ROUNDING * energy) + TINY)


@vector_kernel
def match(shape: Array, rate: float, at: Array, template: Array) -> tuple[Array, Array]:
    """Return where the template fits best near each position, and the correlation there."""
    middle = _LAGS // 2
    reach, half = min(int(_LARGEST_SHIFT_S * rate + 0.5), middle - 2), half_complex(rate)
    aligned, likeness = np.empty(at.size), np.empty(at.size)
    products = np.empty((at.size, _LAGS), np.float32)
    for i in range(at.size):
        start = at[i] - middle - CENTRE
        for lag in range(_LAGS):
            product = np.float32(0.0)
            for k in range(WIDTH):
                product += shape[np.uint64(start + lag + k)] * template[k]
            products[i, lag] = product
    for i in range(at.size):
        best, top = middle, products[i, middle]
        for lag in range(middle - reach, middle + reach + 1):
            best = lag if products[i, lag] > top else best
            top = max(top, products[i, lag])
        left, right = top - products[i, best - 1], top - products[i, best + 1]
        shift = 0.5 * (left - right) / (left + right) if left > 0 and right >= 0 else 0.0
        centre = at[i] + best - middle
        aligned[i] = centre + shift
        _, length = _mean_and_length(shape, centre, half)
        likeness[i] = (top + 0.25 * (left - right) * shift) / length
    return aligned, likeness


@kernel
def _add_complex(template: Array, shape: Array, centre: int, half: int) -> None:
    """Add a complex at unit length, so that a huge one counts no more than the others."""
    mean, length = _mean_and_length(shape, centre, half)
    for k in range(CENTRE - half, CENTRE + half + 1):
        template[np.uint64(k)] += (shape[np.uint64(centre - CENTRE + k)] - mean) / length


@kernel
def typical_complex(shape: Array, rate: float, beats: Array) -> Array:
    """Return the mean of the commonest kind of complex, with unit length.

    Votes are weighted by narrowness, so that the normal beats win in bigeminy.
    """
    half = half_complex(rate)
    voters = np.empty(min(beats.size, _VOTERS), np.int64)
    for i in range(voters.size):
        voters[i] = beats[i * beats.size // voters.size]
    template = np.zeros(WIDTH, np.float32)
    most = 0.0
    seeds = min(voters.size, _SEEDS)
    for s in range(seeds):
        seed, mean = np.zeros(WIDTH, np.float32), np.zeros(WIDTH, np.float32)
        _add_complex(seed, shape, voters[(2 * s + 1) * voters.size // (2 * seeds)], half)
        aligned, likeness = match(shape, rate, voters, seed)
        for i in range(voters.size):
            if likeness[i] > _SAME_KIND:
                _add_complex(mean, shape, int(aligned[i] + 0.5), half)
        votes = 0.0
        for k in range(1, WIDTH):
            votes += (mean[k] - mean[k - 1]) ** 2
        if votes > most:
            most = votes
            template = mean
    unit = np.zeros(WIDTH, np.float32)
    _add_complex(unit, template, int(CENTRE), half)
    return unit
