"""Recurrence quantification, from the places where one row of the plot differs from the last."""

import numpy as np

from .._dsp.jit import Array, kernel
from .._dsp.simd import lowest_one
from .._dsp.statistics import fit_line, moments
from .entropy import shannon
from .fractal import log_slope
from .plot_rows import ALL, NONE, ONE, Space, embed, fill_row, new_row
from .thresholds import diameter, limit_for_rate, plain, reduced

MEASURES = {
    "recurrence_rate": "1",
    "determinism": "1",
    "mean_diagonal": "sample",
    "longest_diagonal": "sample",
    "diagonal_entropy": "nat",
    "laminarity": "1",
    "trapping_time": "sample",
    "longest_vertical": "sample",
    "vertical_entropy": "nat",
    "mean_white": "sample",
    "longest_white": "sample",
    "white_entropy": "nat",
    "divergence": "1/sample",
    "determinism_ratio": "1",
    "laminarity_ratio": "1",
    "recurrence_trend": "1/sample",
    "recurrence_decay": "1",
    "recurrence_threshold": "@",
}
_N_MEASURES = len(MEASURES)  # a kernel cannot read a dict
RULES = ("absolute", "diameter", "rate", "std")
FEWEST_STATES = 5
_LAST = np.uint64(63)


@kernel
def find_limit(x: Array, space: Space, rule: int, value: float, theiler: int) -> float:
    """Return the reduced distance under which states recur, by one of `RULES`."""
    if rule == 2:
        return reduced(plain(limit_for_rate(space, value, theiler), space.norm), space.norm)
    unit = diameter(space) if rule == 1 else moments(x)[1] if rule == 3 else 1.0
    return reduced(value * unit, space.norm)


@kernel
def _count_lines(space: Space, limit: float, theiler: int) -> tuple[Array, Array, Array]:
    """Count the upper half's diagonal lines and the whole plot's vertical ones, by length.

    Column 0 of the counts is for black lines, and 1 for white. The third result is the number of
    points on each diagonal. Only the upper half is visited: a column's lower part is the mirror
    image of a row's right part.
    """
    n = space.n
    diagonals, verticals = np.zeros((n + 1, 2), np.int64), np.zeros((n + 1, 2), np.int64)
    diagonal_start, column_start = np.zeros(n + 1, np.uint64), np.zeros(n + 1, np.uint64)
    points, row, above = np.zeros(n + 1, np.uint64), new_row(space), new_row(space)
    end = np.uint64(n)
    for line in range(n - theiler + 1):
        i, first = np.uint64(line), np.uint64(line + theiler)
        row, above = above, row
        fill_row(space, line, line + theiler, limit, row)
        first_word, place = first >> np.uint64(6), first & _LAST
        first_bit = row[first_word] >> place & ONE
        carried = above[first_word - ONE] >> _LAST if line and not place else NONE
        row_start = first
        inside, left = ALL << place, NONE
        for word in range(first_word, (end >> np.uint64(6)) + ONE):
            bits, before, base = row[word], above[word], word << np.uint64(6)
            changes = bits ^ (before << ONE | carried)
            while changes:
                bit = lowest_one(changes)
                changes &= changes - ONE
                lag, starts = base + bit - i, bits >> bit & ONE
                length = i - diagonal_start[lag]
                diagonal_start[lag] = i
                diagonals[length, starts] += 1
                points[lag] += length & (starts - ONE)
            changes = (bits ^ before) & inside
            while changes:
                bit = lowest_one(changes)
                changes &= changes - ONE
                verticals[i - column_start[base + bit], bits >> bit & ONE] += 1
                column_start[base + bit] = i
            if word == first_word and not theiler:
                row_start = column_start[i]
            changes = (bits ^ (bits << ONE | left)) & (inside << ONE if word == first_word else ALL)
            while changes:
                bit = lowest_one(changes)
                changes &= changes - ONE
                verticals[base + bit - row_start, bits >> bit & ONE] += 1
                row_start = base + bit
            carried, left, inside = before >> _LAST, bits >> _LAST, ALL
        if first < end:
            verticals[end - row_start, 1] += 1  # a black one has ended at the bit after the last
            if theiler:
                verticals[i + ONE - column_start[first], ONE - first_bit] += 1
    if points[0]:
        diagonals[n, 0] -= 1
    return diagonals, verticals, points


@kernel
def _line_measures(counts: Array, shortest: int) -> tuple[float, float, float, float]:
    """Return the share of points in long enough lines, their mean, the longest, their entropy."""
    long_enough = np.zeros(counts.size)
    points = in_lines = lines = longest = 0.0
    for length in range(1, counts.size):
        if counts[length]:
            points, longest = points + length * counts[length], length
            if length >= shortest:
                long_enough[length] = counts[length]
                in_lines, lines = in_lines + length * counts[length], lines + counts[length]
    return in_lines / points, in_lines / lines, longest, shannon(long_enough)


@kernel
def recurrence_measures(
    x: Array,
    dimension: int,
    delay: int,
    norm: int,
    rule: int,
    value: float,
    theiler: int,
    shortest: tuple[int, int, int],
    with_decay: bool,
) -> Array:
    """Return `MEASURES`. `shortest` is for diagonal, vertical and white lines."""
    measures, first = np.full(_N_MEASURES, np.nan), max(theiler, 1)
    if x.size - (dimension - 1) * delay - first + 1 < FEWEST_STATES:
        return measures
    space = embed(x, dimension, delay, norm)
    n, limit = space.n, find_limit(x, space, rule, value, theiler)
    diagonals, verticals, points = _count_lines(space, limit, theiler)
    lags, shares, recurrent = np.empty(n - first), np.empty(n - first), float(points[0])
    for k in range(lags.size):
        lags[k], shares[k] = first + k, points[first + k] / (n - first - k)
        recurrent += 2.0 * points[first + k]
    rate = recurrent / ((n - first) * (n - first + 1.0) + (0 if theiler else n))
    diagonal = _line_measures(diagonals[:, 0], shortest[0])
    vertical = _line_measures(verticals[:, 0], shortest[1])
    white = _line_measures(verticals[:, 1], shortest[2])[1:]
    ratios = 1 / diagonal[2], diagonal[0] / rate, vertical[0] / diagonal[0]
    # The last tenth of the diagonals are too short to give a steady share.
    trend = fit_line(shares[: shares.size - n // 10])[0]
    decay = log_slope(lags, shares) if with_decay else np.nan
    for k, measure in enumerate((rate, *diagonal, *vertical, *white, *ratios, trend, decay)):
        measures[k] = measure
    measures[-1] = plain(limit, norm)
    return measures
