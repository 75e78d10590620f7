"""Sorting in about linear time."""

import numpy as np

from .jit import Array, kernel
from .statistics import extremes

_MOVES_PER_VALUE = 8  # by insertion, before a run of close values is sorted afresh


@kernel
def _radix_order(x: Array) -> tuple[Array, Array]:
    """Return the values' places on a fine grid, and the stable order of those."""
    digit = min(max(int(np.log2(x.size)) - 1, 4), 12)
    base = 1 << digit
    low, high = extremes(x)
    keys = np.empty(x.size, np.uint32)
    for i in range(x.size):
        keys[i] = (x[i] - low) / (high - low) * (base * base - 1)
    shift, mask = np.uint32(digit), np.uint32(base - 1)
    fine, coarse = np.zeros(base + 1, np.uint32), np.zeros(base + 1, np.uint32)
    for key in keys:
        fine[(key & mask) + np.uint32(1)] += 1
        coarse[(key >> shift) + np.uint32(1)] += 1
    for k in range(base):
        fine[k + 1] += fine[k]
        coarse[k + 1] += coarse[k]
    halfway, order = np.empty(x.size, np.uint32), np.empty(x.size, np.uint32)
    for i in range(x.size):
        place = fine[keys[i] & mask]
        fine[keys[i] & mask], halfway[place] = place + 1, i
    for j in halfway:
        place = coarse[keys[j] >> shift]
        coarse[keys[j] >> shift], order[place] = place + 1, j
    return keys, order


@kernel
def sort_order(x: Array) -> tuple[Array, Array]:
    """Return the stable order of finite values, and the values in that order."""
    values, order = x.copy(), np.arange(x.size).astype(np.uint32)
    pending = [(0, x.size)]
    while pending:
        first, last = pending.pop()
        run, names = values[first:last], order[first:last]
        low, high = extremes(run)
        if not low < high:
            continue
        keys, within = _radix_order(run)
        old_run, old_names = run.copy(), names.copy()
        for k in range(run.size):
            run[k], names[k] = old_run[within[k]], old_names[within[k]]
        k, spare = 1, _MOVES_PER_VALUE * run.size
        while k < run.size:
            if run[k] < run[k - 1] and spare > 0:
                value, name, place = run[k], names[k], k
                while place and run[place - 1] > value:
                    run[place], names[place] = run[place - 1], names[place - 1]
                    place -= 1
                run[place], names[place] = value, name
                spare -= k - place
            elif run[k] < run[k - 1]:  # an outlier has squeezed the rest into few places
                start, key = k, keys[within[k]]
                while start and keys[within[start - 1]] == key:
                    start -= 1
                while k + 1 < run.size and keys[within[k + 1]] == key:
                    k += 1
                pending.append((first + start, first + k + 1))
            k += 1
    return order, values
