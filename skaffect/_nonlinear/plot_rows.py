"""The rows of a recurrence plot, one at a time, as 64 columns to a word.

Distances here are reduced: Euclidean ones are squared. A box around the states of each word
settles most words without any distance, because signals move little in 64 samples.
"""

from typing import Any, NamedTuple

import numpy as np

from .._dsp.jit import Array, kernel
from .._dsp.simd import (
    as_word,
    larger,
    load,
    lowest_one,
    magnitude,
    repeated,
    smaller,
    store,
    where,
)
from .._dsp.statistics import extremes

NORMS = ("euclidean", "manhattan", "supremum")
EUCLIDEAN, MANHATTAN = 0, 1
WORD = 64
HALF = 32  # a whole word of distances would spill from AVX2's registers
NONE, ONE, ALL = np.uint64(0), np.uint64(1), ~np.uint64(0)
as_index: Any = np.intp  # in a kernel, int() keeps a word unsigned, and sums with it become floats
_BOXES = 16  # tested at once


class Space(NamedTuple):
    """The `n` states of a delay embedding. Arrays are padded, so that vectors may overshoot."""

    x: Array
    n: int
    dimension: int
    delay: int
    norm: int
    low: Array  # by coordinate and word
    high: Array


@kernel
def embed(x: Array, dimension: int, delay: int, norm: int) -> Space:
    n = x.size - (dimension - 1) * delay
    padded = np.full(x.size + 2 * WORD, x[-1])
    for i in range(x.size):
        padded[i] = x[i]
    shape = (dimension, n // WORD + 1 + _BOXES)
    low, high = np.full(shape, np.inf), np.full(shape, np.inf)
    for axis in range(dimension):
        for word in range(n // WORD + 1):
            start = word * WORD + axis * delay
            low[axis, word], high[axis, word] = extremes(padded[start : start + WORD])
    return Space(padded, n, dimension, delay, norm, low, high)


@kernel
def new_row(space: Space) -> Array:
    return np.zeros(space.low.shape[1], np.uint64)


@kernel
def add_step(total: Any, step: Any, norm: int) -> Any:
    """Return reduced distances with one more coordinate."""
    if norm == EUCLIDEAN:
        return total + step * step
    return total + magnitude(step) if norm == MANHATTAN else larger(total, magnitude(step))


@kernel
def half_distances(x: Array, i: int, first: int, dimension: int, delay: int, norm: int) -> Any:
    """Return the distances from state `i` to half a word of states, from `first` on."""
    total = repeated(0.0, HALF)
    for axis in range(dimension):
        step = load(x, first + axis * delay, HALF) - x[np.uint64(i + axis * delay)]
        total = add_step(total, step, norm)
    return total


@kernel
def fill_row(space: Space, i: int, first: int, limit: float, row: Array) -> None:
    """Set the bits of the states from `first` on that are nearer than `limit` to state `i`.

    The words before that of `first` stay as they are.
    """
    x, n, dimension, delay, norm, low, high = space
    for start in range(first >> 6, (n >> 6) + 1, _BOXES):
        nearest = farthest = repeated(0.0, _BOXES)
        for axis in range(dimension):
            value, at = x[np.uint64(i + axis * delay)], axis * low.shape[1] + start
            above, below = load(low, at, _BOXES) - value, (load(high, at, _BOXES) - value) * -1.0
            nearest = add_step(nearest, larger(larger(above, below), 0.0), norm)
            farthest = add_step(farthest, smaller(above, below), norm)
        store(row, start, where(farthest < limit, ALL, NONE))
        unsettled = as_word(nearest < limit) & ~as_word(farthest < limit)
        while unsettled:
            word = start + as_index(lowest_one(unsettled))
            unsettled &= unsettled - ONE
            lower = as_word(half_distances(x, i, word * WORD, dimension, delay, norm) < limit)
            upper = as_word(
                half_distances(x, i, word * WORD + HALF, dimension, delay, norm) < limit
            )
            row[word] = lower | upper << np.uint64(HALF)
    row[first >> 6] &= ALL << np.uint64(first & 63)
    row[n >> 6] &= ~(ALL << np.uint64(n & 63))


@kernel
def fill_plot(space: Space, limit: float) -> Array:
    """Return all rows."""
    plot = np.zeros((space.n, space.low.shape[1]), np.uint64)
    for i in range(space.n):
        fill_row(space, i, i * 0, limit, plot[i])
    return plot
