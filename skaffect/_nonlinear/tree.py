"""A k-d tree over the states of a delay embedding, searched for a whole leaf at a time."""

from typing import Any, NamedTuple

import numpy as np

from .._dsp.jit import Array, kernel
from .._dsp.simd import larger, load, repeated, smaller

LEAF = 16  # states, one in each lane of a vector
DEEPEST = 64


class Tree(NamedTuple):
    """Node 0 is the root. A node holds the states from `first` to `last` in the tree's order."""

    states: Array  # a row per coordinate; the last state repeats to fill its leaf
    times: Array  # where in the series each state starts
    first: Array
    last: Array
    child: Array  # the first of two neighbouring nodes; 0 for a leaf
    axis: Array  # the coordinate that divides them
    low: Array  # a box per node
    high: Array


@kernel
def build_tree(x: Array, order: Array, n: int, dimension: int, delay: int) -> Tree:
    """Return the tree of the first `n` states. `order` sorts `x`, and so every coordinate."""
    by_axis = np.empty((dimension, n + 1), np.uint32)
    for axis in range(dimension):
        count = 0
        for position in order:
            by_axis[axis, count] = time = position - axis * delay
            count += 0 <= time < n
    leaves = -(-n // LEAF)
    first, last = np.zeros(2 * leaves, np.intp), np.full(2 * leaves, n)
    child, widest = np.zeros(2 * leaves, np.intp), np.zeros(2 * leaves, np.intp)
    low, high = np.empty((2 * leaves, dimension)), np.empty((2 * leaves, dimension))
    is_upper, upper, nodes = np.empty(n, np.uint8), np.empty(n + 1, np.uint32), 1
    for node in range(2 * leaves - 1):
        start, stop, split = first[node], last[node], 0
        for axis in range(dimension):
            low[node, axis] = x[by_axis[axis, start] + axis * delay]
            high[node, axis] = x[by_axis[axis, stop - 1] + axis * delay]
            if high[node, axis] - low[node, axis] > high[node, split] - low[node, split]:
                split = axis
        if stop - start <= LEAF:
            continue
        middle = start + (stop - start + LEAF) // (2 * LEAF) * LEAF
        child[node], widest[node] = nodes, split
        first[nodes], last[nodes], first[nodes + 1], last[nodes + 1] = start, middle, middle, stop
        nodes += 2
        for k in range(np.uint64(start), np.uint64(stop)):
            is_upper[by_axis[split, k]] = k >= middle
        for axis in range(dimension):
            if axis != split:
                lower, moved = np.uint64(start), np.uint64(0)
                for k in range(np.uint64(start), np.uint64(stop)):
                    member = by_axis[axis, k]
                    by_axis[axis, lower] = upper[moved] = member
                    moved += is_upper[member]
                    lower += np.uint64(1) - is_upper[member]
                for k in range(moved):
                    by_axis[axis, lower + k] = upper[k]
    states, times = np.empty((dimension, leaves * LEAF)), np.empty(leaves * LEAF)
    for k in range(times.size):
        times[k] = time = by_axis[0, min(k, n - 1)]
        for axis in range(dimension):
            states[axis, k] = x[time + axis * delay]
    return Tree(states, times, first, last, child, widest, low, high)


@kernel
def to_state(states: Array, leaf: int, other: int) -> Any:
    """Return the squared distances from the states of the leaf at `leaf` to one `other`."""
    total = repeated(0.0, LEAF)
    for axis in range(states.shape[0]):
        step = load(states, axis * states.shape[1] + leaf, LEAF) - states[axis, np.uint64(other)]
        total = total + step * step
    return total


@kernel
def to_box(states: Array, leaf: int, low: Array, high: Array, node: int) -> Any:
    """Return the least squared distances from the states of a leaf to the box of `node`."""
    total = repeated(0.0, LEAF)
    for axis in range(states.shape[0]):
        values = load(states, axis * states.shape[1] + leaf, LEAF)
        step = values - smaller(larger(values, low[node, axis]), high[node, axis])
        total = total + step * step
    return total
