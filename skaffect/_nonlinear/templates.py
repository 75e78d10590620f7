"""Sample, multiscale and approximate entropy, which count the stretches that match.

The samples within the tolerance of one sample are a range of the sorted series. So for a block of
columns, a sample's matches are two rows of a table of bits, XORed; and a stretch matches where
such rows, each shifted by one more, all have a bit. No distance between stretches is computed.
"""

import numpy as np

from .._dsp.jit import Array, kernel
from .._dsp.simd import add_lanes, count_ones, load, repeated, store, where
from .._dsp.sorting import sort_order
from .._dsp.statistics import block_means, moments

MAX_ORDER = 32  # a word of 64 columns shares `order` of them with the word before
FEWEST_VALUES = 10
_WORDS = 8  # in a block
_BAND = 128  # rows that are skipped together where none matches a block
_LOW_HALF = np.uint64(2**32 - 1)


@kernel
def _range_ends(values: Array, radius: float) -> Array:
    """Return, for each of the rising `values`, how many lie at most `radius` above it."""
    padded = np.full(values.size + _WORDS, values[-1])
    padded[: values.size] = values
    ends, end = np.empty(padded.size, np.uint64), np.uint64(0)
    for k in range(0, values.size, _WORDS):
        own, highest = load(padded, k, _WORDS), padded[k + _WORDS - 1]
        counts = repeated(end, _WORDS)
        while end < values.size and values[end] - highest <= radius:
            counts = where(repeated(values[end], _WORDS) - own > radius, counts, counts + 1)
            end += np.uint64(1)
        store(ends, k, counts)
    return ends[: values.size]


@kernel
def _ranges(x: Array, radius: float) -> tuple[Array, Array, Array]:
    """Return each sample's rank, and the half-open range of ranks within `radius` of it."""
    order, values = sort_order(x)
    n, one = np.uint64(x.size), np.uint64(1)
    ends, passed = _range_ends(values, radius), np.zeros(n + one, np.uint32)
    for stop in ends:
        passed[stop] += 1
    rank, last = np.empty(n, np.uint32), np.zeros(n + one, np.uint32)
    first = np.zeros(n + one, np.uint32)
    start = 0
    for position in range(x.size):
        start += passed[position]
        i = order[position]
        rank[i], first[i], last[i] = position, start, ends[position]
    return rank, first, last


@kernel
def _band_ranges(first: Array, last: Array) -> Array:
    """Return the range of ranks that any sample of each band of rows matches."""
    reach = np.empty((-(-first.size // _BAND), 2), np.uint32)
    for band in range(len(reach)):
        low, high = first[band * _BAND], last[band * _BAND]
        for i in range(np.uint64(band * _BAND), np.uint64(min((band + 1) * _BAND, first.size))):
            low, high = min(low, first[i]), max(high, last[i])
        reach[band, 0], reach[band, 1] = low, high
    return reach


@kernel
def _fill_table(rank: Array, column: int, order: int, below: Array, table: Array) -> None:
    """Make ``table[below[r]]`` the bits of the block's columns that rank under r."""
    stride = 64 - order
    own = rank[column : column + _WORDS * stride + order]
    highest, count = np.uint64(own.max() + 1), 0
    below[:highest] = 0
    for r in own:
        below[r + np.uint32(1)] = 1
    for r in range(np.uint64(own.min()), highest + np.uint64(1)):
        count += below[r]
        below[r] = count
    below[highest:] = count
    table[: count + 1] = 0
    for word in range(_WORDS):
        ranks = rank[column + word * stride : column + word * stride + 64]
        for bit in range(ranks.size):
            table[below[ranks[bit]] + np.uint32(1), word] = np.uint64(1) << np.uint64(bit)
    bits = load(table, 0, _WORDS)
    for row in range(1, count + 1):
        bits = bits | load(table, row * _WORDS, _WORDS)
        store(table, row * _WORDS, bits)


@kernel
def count_matches(x: Array, order: int, radius: float, each: np.bool_) -> tuple[Array, Array]:
    """Count the matches of stretches of `order` samples, and of one more, with themselves too.

    If `each`, counts are per stretch. Otherwise they are totals, which leave out the last of the
    shorter stretches and take half the work. Numba would compile for each Python bool apart.
    """
    rank, first, last = _ranges(x, radius)
    reach = _band_ranges(first, last)
    stride, n = 64 - order, x.size + int(each)  # the sample after the last matches nothing
    below, table = np.empty(x.size + 1, np.uint16), np.empty((64 * _WORDS + 1, _WORDS), np.uint64)
    present, runs = np.empty(_WORDS, np.uint64), np.empty((order, _WORDS), np.uint64)
    shorter, longer = np.zeros(n if each else 1, np.uint64), np.zeros(n if each else 1, np.uint64)
    for column in range(0, n - order, _WORDS * stride):
        _fill_table(rank, column, order, below, table)
        for word in range(_WORDS):
            width = min(n - column - word * stride, 64)
            present[word] = ~np.uint64(0) >> np.uint64(64 - width) if width > 0 else np.uint64(0)
        columns, runs[:] = load(present, 0, _WORDS), 0
        total, mirrored = repeated(np.uint64(0), _WORDS), column + _WORDS * stride + order
        top = 0 if each else column
        for band in range(top // _BAND, -(-n // _BAND)):
            start, stop = max(band * _BAND, top), min((band + 1) * _BAND, n)
            # In a slow signal most bands match nothing here, and their first row ends all runs.
            if below[reach[band, 0]] == below[reach[band, 1]]:
                stop = start + 1
            for i in range(np.uint64(start), np.uint64(stop)):
                row = load(table, below[last[i]] * _WORDS, _WORDS)
                run = row = row ^ load(table, below[first[i]] * _WORDS, _WORDS)
                before = row
                for length in range(order):
                    before = load(runs, length * _WORDS, _WORDS)
                    store(runs, length * _WORDS, run << 1)
                    run = before & row
                both = count_ones(before & columns) << 32 | count_ones(run)
                if each:
                    counts = add_lanes(both)
                    shorter[i] += counts >> np.uint64(32)
                    longer[i] += counts & _LOW_HALF
                else:
                    total = total + (both << (np.uint64(i >= mirrored)))
        shorter[0] += add_lanes(total >> 32)
        longer[0] += add_lanes(total & _LOW_HALF)
    return shorter, longer


@kernel
def multiscale_entropy(x: Array, order: int, tolerance: float, scales: int) -> Array:
    """Return sample entropy at scales 1 to `scales`, all within `tolerance` SDs of `x`."""
    radius = tolerance * moments(x)[1]
    entropies = np.full(scales, np.nan)
    for scale in range(1, scales + 1):
        coarse = x.copy() if scale == 1 else block_means(x, scale)
        if coarse.size < max(FEWEST_VALUES, order + 2):
            break
        shorter, longer = count_matches(coarse, order, radius, np.bool_(False))
        own = coarse.size - order
        if longer[0] > own:
            entropies[scale - 1] = np.log((shorter[0] - own) / (longer[0] - own))
    return entropies


@kernel
def approximate_entropy(x: Array, order: int, tolerance: float) -> float:
    """Return Pincus's approximate entropy, within `tolerance` SDs."""
    n = x.size - order
    if n < 2:
        return np.nan
    shorter, longer = count_matches(x.copy(), order, tolerance * moments(x)[1], np.bool_(True))
    of_shorter, of_longer = np.log(shorter[x.size]), 0.0
    for i in range(order, x.size):
        of_shorter += np.log(shorter[i])
        of_longer += np.log(longer[i])
    return (of_shorter / (n + 1) - np.log(n + 1)) - (of_longer / n - np.log(n))
