"""Thresholds of a recurrence plot that follow from its states, as reduced distances."""

import numpy as np

from .._dsp.jit import Array, kernel
from .._dsp.simd import count_ones, larger, load, lowest_one, repeated, store
from .._dsp.sorting import sort_order
from .._dsp.statistics import extremes
from .plot_rows import (
    EUCLIDEAN,
    HALF,
    ONE,
    WORD,
    Space,
    add_step,
    as_index,
    fill_row,
    half_distances,
    new_row,
)

_MARGIN = 4.0  # standard errors on each side of a quantile that is read from a sample


@kernel
def reduced(distance: float, norm: int) -> float:
    """Return the limit that reduced distances are under when distances are under `distance`."""
    if norm != EUCLIDEAN or not 1e-150 < distance < 1e150:
        return distance if norm != EUCLIDEAN else distance * distance
    limit = distance * distance
    while np.sqrt(limit) >= distance:
        limit = np.nextafter(limit, 0.0)
    return np.nextafter(limit, np.inf)


@kernel
def plain(distance: float, norm: int) -> float:
    return np.sqrt(distance) if norm == EUCLIDEAN else distance


@kernel
def _distances_from(space: Space, i: int) -> Array:
    distances = np.empty(space.n + WORD)
    for first in range(0, space.n, HALF):
        found = half_distances(space.x, i, first, space.dimension, space.delay, space.norm)
        store(distances, first, found)
    return distances[: space.n]


@kernel
def diameter(space: Space) -> float:
    """Return the greatest distance between two states."""
    x, n, dimension, delay, norm = space[:5]
    one_end = _distances_from(space, int(np.argmax(_distances_from(space, n // 2))))
    other_end = _distances_from(space, int(np.argmax(one_end)))
    longest = extremes(other_end)[1]
    # Only states that are far from a central one can be farther apart than those two.
    centre = 0
    for i in range(n):
        if max(one_end[i], other_end[i]) < max(one_end[centre], other_end[centre]):
            centre = i
    radii = _distances_from(space, centre)
    span = plain(longest, norm) * (1 - 1e-9)
    # One of such a pair lies beyond half their distance, and those come first.
    half, needed = reduced(span / 2, norm), max(span - plain(extremes(radii)[1], norm), 0.0)
    outer, count, n_far = np.empty((dimension, n + WORD)), 0, 0
    for low, high in (half, np.inf), (reduced(needed * (1 - 1e-9), norm), half):
        n_far = count
        for i in range(n):
            if low <= radii[i] < high:
                for axis in range(dimension):
                    outer[axis, count] = x[i + axis * delay]
                count += 1
    for axis in range(dimension):
        outer[axis, count : count + WORD] = x[axis * delay]
    farthest = repeated(longest, HALF)
    for i in range(n_far):
        for j in range(i + 1, count, HALF):
            total = repeated(0.0, HALF)
            for axis in range(dimension):
                total = add_step(
                    total, load(outer, axis * (n + WORD) + j, HALF) - outer[axis, i], norm
                )
            farthest = larger(farthest, total)
    store(outer, 0, farthest)
    return plain(extremes(outer[0, :HALF])[1], norm)


@kernel
def _survey(space: Space, first: int, low: float, high: float) -> tuple[int, int, Array]:
    """Count the pairs `first` or more apart that are under `low`, and from there to under `high`.

    The latter come too: all where they are few, and otherwise a sample from all over the plot.
    """
    x, n, dimension, delay, norm = space[:5]
    under_low, under_high, distances = new_row(space), new_row(space), np.empty(WORD)
    sample = np.empty(8 * n + 4096)
    below = between = kept = 0
    stride = 1
    for i in range(n - first):
        fill_row(space, i, i + first, low, under_low)
        fill_row(space, i, i + first, high, under_high)
        for word in range((i + first) >> 6, (n >> 6) + 1):
            below += as_index(count_ones(under_low[word]))
            bits = under_high[word] & ~under_low[word]
            seen, between = between, between + as_index(count_ones(bits))
            if kept * stride < between:
                for at in 0, HALF:
                    found = half_distances(x, i, word * WORD + at, dimension, delay, norm)
                    store(distances, at, found)
            while kept * stride < between:
                for _ in range(kept * stride - seen):
                    bits &= bits - ONE
                seen, sample[kept] = kept * stride, distances[lowest_one(bits)]
                kept += 1
                if kept == sample.size:
                    kept, stride = kept // 2, stride * 2
                    for k in range(kept):
                        sample[k] = sample[2 * k]
    return below, between, sample[:kept]


@kernel
def limit_for_rate(space: Space, rate: float, theiler: int) -> float:
    """Return the distance at `rate` of the way through the sorted cells of the plot.

    Each pass narrows a bracket around it, so that the distances are never all in memory.
    """
    first = max(theiler, 1)
    rows, on_diagonal = space.n - first, space.n if theiler == 0 else 0
    rank = (int(rate * (rows * (rows + 1) + on_diagonal - 1)) - on_diagonal) // 2
    if rank < 0:
        return 0.0
    floor = low = 0.0
    ceiling = high = np.inf
    while True:
        below, between, sample = _survey(space, first, low, high)
        if rank < below:
            low, high, ceiling = floor, low, low
        elif rank >= below + between:
            low, high, floor = high, ceiling, high
        else:
            floor, ceiling, sample = low, high, sort_order(sample)[1]
            if sample.size == between or high == np.nextafter(low, np.inf):
                return sample[min(rank - below, sample.size - 1)]
            share = (rank - below) / between
            middle = int(share * sample.size)
            margin = int(_MARGIN * np.sqrt(sample.size * share * (1 - share))) + 8
            low = sample[max(middle - margin, 0)]
            high = np.nextafter(sample[min(middle + margin, sample.size - 1)], np.inf)
            if low == floor and high == ceiling:  # ties
                low, high = sample[middle], np.nextafter(sample[middle], np.inf)
