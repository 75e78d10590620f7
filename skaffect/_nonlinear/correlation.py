"""Grassberger and Procaccia's correlation dimension."""

import numpy as np

from .._dsp.jit import Array, kernel
from .._dsp.simd import as_word, larger, reinterpret, smaller, store
from .._dsp.sorting import sort_order
from .._dsp.statistics import moments
from .fractal import log_slope
from .tree import DEEPEST, LEAF, build_tree, to_box, to_state

RADII = 0.1 * 1.03 ** np.arange(55)  # in SDs, up to a half
# Floats that share their exponent and five more bits are a cell, which is at most 1/32 wide and
# so holds at most one squared radius.
_CELL_SHIFT = np.uint64(47)
_FEWEST_PAIRS = 3  # within the greatest radius
_COPIES = 4  # of the counters, so that equal distances do not wait on one


@kernel
def _pairs_within(x: Array, n: int, dimension: int, delay: int, limits: Array) -> Array:
    """Return the number of pairs of states whose squared distance is at most each limit."""
    states, _, first, last, child, _, low, high = build_tree(
        x, sort_order(x)[0], n, dimension, delay
    )
    least, most = limits[0], np.nextafter(limits[-1], np.inf)
    limit_bits = limits.view(np.uint64)
    offset = limit_bits[0] >> _CELL_SHIFT
    edges = np.full(int((limit_bits[-1] >> _CELL_SHIFT) - offset) + 2, ~np.uint64(0))
    for bits in limit_bits:
        edges[(bits >> _CELL_SHIFT) - offset] = bits
    counts = np.zeros((2 * edges.size, _COPIES), np.int64)
    distances, pending = np.empty(LEAF * LEAF, np.uint64), np.empty(DEEPEST, np.intp)
    for leaf in range(0, n, LEAF):
        pending[0], waiting = 0, 1
        while waiting:
            waiting -= 1
            node = pending[waiting]
            if last[node] <= leaf or not as_word(to_box(states, leaf, low, high, node) < most):
                continue
            if child[node]:
                pending[waiting], pending[waiting + 1] = child[node], child[node] + 1
                waiting += 2
                continue
            filled = 0
            for other in range(first[node], last[node]):
                distance = smaller(larger(to_state(states, leaf, other), least), most)
                store(distances, filled, reinterpret(distance))
                filled += min(other - leaf, LEAF) * (as_word(distance < most) != 0)
            for k in range(filled):
                cell = (distances[k] >> _CELL_SHIFT) - offset
                counts[cell + cell + np.uint64(distances[k] > edges[cell]), k % _COPIES] += 1
    within, total, counted = np.empty(limits.size), 0, 0
    for k, bits in enumerate(limit_bits):
        while counted <= 2 * int((bits >> _CELL_SHIFT) - offset):
            total += counts[counted].sum()
            counted += 1
        within[k] = total
    return within


@kernel
def correlation_dimension(x: Array, dimension: int, delay: int, theiler: int) -> float:
    """Return the slope of log pairs on log radius, without pairs under `theiler` samples apart."""
    n = x.size - (dimension - 1) * delay
    if n < 2:
        return np.nan
    radii = RADII * (moments(x)[1] * np.sqrt(x.size / (x.size - 1)))
    limits = radii * radii
    pairs = _pairs_within(x, n, dimension, delay, limits)
    too_close = np.zeros(limits.size + 1)
    for lag in range(1, min(theiler, n)):
        for i in range(n - lag):
            distance = 0.0
            for at in range(i, i + dimension * delay, delay):
                distance += (x[at + lag] - x[at]) * (x[at + lag] - x[at])
            too_close[np.searchsorted(limits, distance)] += 1
    removed = -n / 2 if theiler == 0 else 0.0
    for k in range(limits.size):
        removed += too_close[k]
        pairs[k] -= removed
    return (
        log_slope(radii, pairs)
        if pairs[-1] >= _FEWEST_PAIRS + (n / 2 if theiler == 0 else 0)
        else np.nan
    )
