"""The delay and the dimension of an embedding, by mutual information and false neighbours."""

import numpy as np

from .._dsp.jit import Array, kernel
from .._dsp.simd import as_word, load, magnitude, repeated, store, where
from .._dsp.sorting import sort_order
from .._dsp.statistics import extremes, moments
from .entropy import shannon
from .tree import DEEPEST, LEAF, Tree, build_tree, to_box, to_state

_MOST_BINS = 16
_PER_CELL = 5  # values, on average, in each cell of the joint histogram
# Kennel, Brown and Abarbanel's two tests: growth of the distance, and its size in SDs.
_FALSE_GROWTH, _FALSE_SIZE = 10.0, 2.0
_FEW_FALSE = 0.01
_JITTER = 0.01  # of the information at a delay of 1


@kernel
def _bins(x: Array) -> Array:
    count = min(max(int(np.sqrt(x.size / _PER_CELL)), 2), _MOST_BINS)
    low, high = extremes(x)
    bins = np.empty(x.size, np.uint8)
    for i in range(x.size):
        bins[i] = min((x[i] - low) / (high - low) * count, count - 1)
    return bins


@kernel
def _information(bins: Array, delay: int) -> float:
    later = bins[delay:]
    # Four histograms in turn: a smooth signal would otherwise wait on one counter.
    counts = np.zeros((4, _MOST_BINS * _MOST_BINS), np.uint32)
    for i in range(later.size):
        counts[i & 3, np.uint8(bins[i] * _MOST_BINS + later[i])] += 1
    joint, margins = np.empty(counts.shape[1]), np.zeros((2, _MOST_BINS))
    for cell in range(joint.size):
        joint[cell] = counts[0, cell] + counts[1, cell] + counts[2, cell] + counts[3, cell]
        margins[0, cell // _MOST_BINS] += joint[cell]
        margins[1, cell % _MOST_BINS] += joint[cell]
    return shannon(margins[0]) + shannon(margins[1]) - shannon(joint)


@kernel
def information_by_delay(x: Array, max_delay: int) -> Array:
    """Return the mutual information, in nats, of `x` and itself 1 to `max_delay` samples on."""
    bins, information = _bins(x), np.empty(max_delay)
    for k in range(max_delay):
        information[k] = _information(bins, k + 1)
    return information


@kernel
def choose_delay(x: Array, max_delay: int) -> int:
    """Return the first minimum of mutual information, at most `max_delay` and a tenth of `x`.

    One after which the curve soon falls clearly lower is only jitter.
    """
    bins, best, least, jitter = _bins(x), 0, np.inf, 0.0
    for delay in range(1, min(max_delay, x.size // 10) + 1):
        information = _information(bins, delay)
        jitter = _JITTER * information if delay == 1 else jitter
        if information < least - (0.0 if delay == best + 1 else jitter):
            best, least = delay, information
        elif delay > best + best // 4:
            break
    return max(best, 1)


@kernel
def _nearest(tree: Tree, theiler: int) -> tuple[Array, Array]:
    """Return the squared distance to each state's nearest distinct one, and when that starts."""
    states, times, first, last, child, axis, low, high = tree
    distances, partners = np.empty(times.size), np.empty(times.size)
    pending = np.empty(DEEPEST, np.intp)
    for leaf in range(0, times.size, LEAF):
        own_times = load(times, leaf, LEAF)
        best, partner = repeated(np.inf, LEAF), own_times
        pending[0], waiting = 0, 1
        while waiting:
            waiting -= 1
            node = pending[waiting]
            if not as_word(to_box(states, leaf, low, high, node) < best):
                continue
            left = child[node]
            if left:
                right_first = states[axis[node], leaf] > high[left, axis[node]]
                pending[waiting], pending[waiting + 1] = left + 1 - right_first, left + right_first
                waiting += 2
                continue
            for other in range(np.uint64(first[node]), np.uint64(last[node])):
                distance = to_state(states, leaf, other)
                apart = magnitude(own_times - times[other]) > theiler - 0.5
                nearer = (distance < best) & (distance > 0.0) & apart
                best, partner = where(nearer, distance, best), where(nearer, times[other], partner)
        store(distances, leaf, best)
        store(partners, leaf, partner)
    return distances, partners


@kernel
def _false_share(x: Array, order: Array, dimension: int, delay: int, theiler: int) -> float:
    n = x.size - dimension * delay
    if n < 2:
        return np.nan
    tree = build_tree(x, order, n, dimension, delay)
    distances, partners = _nearest(tree, theiler)
    following, too_far = x[dimension * delay :], (_FALSE_SIZE * moments(x)[1]) ** 2
    false = found = 0
    for k in range(n):
        if distances[k] < np.inf:
            added = (following[int(tree.times[k])] - following[int(partners[k])]) ** 2
            false += (added > _FALSE_GROWTH**2 * distances[k]) | (distances[k] + added > too_far)
            found += 1
    return false / found


@kernel
def false_by_dimension(x: Array, max_dimension: int, delay: int, theiler: int) -> Array:
    """Return the share of false nearest neighbours in 1 to `max_dimension` dimensions."""
    order, shares = sort_order(x)[0], np.empty(max_dimension)
    for k in range(max_dimension):
        shares[k] = _false_share(x, order, k + 1, delay, theiler)
    return shares


@kernel
def choose_dimension(x: Array, max_dimension: int, delay: int) -> int:
    """Return the first dimension with few false neighbours, or after which they fall no more.

    A state spans at most half of `x`, and a neighbour starts more than `delay` samples away.
    """
    order, highest = sort_order(x)[0], max(min(max_dimension, x.size // (2 * delay)), 1)
    before = np.inf
    for dimension in range(1, highest + 1):
        share = _false_share(x, order, dimension, delay, delay + 1)
        if not share < before:
            return max(dimension - 1, 1)
        if share < _FEW_FALSE:
            return dimension
        before = share
    return highest
