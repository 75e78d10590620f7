"""Lyapunov exponents per sample: Rosenstein's largest (1993) and Eckmann's spectrum (1986).

Both follow each state's nearest neighbours, which a k-d tree finds in linear memory.
"""

import numpy as np

from .._dsp.jit import Array, kernel
from .._dsp.simd import as_word, larger, load, magnitude, repeated, store
from .._dsp.sorting import sort_order
from .._dsp.statistics import fit_line
from .tree import DEEPEST, LEAF, Tree, build_tree

_SCANNED = 8 * LEAF  # states, which are quicker to compare than to divide further
_TIE = 1 + 1e-13  # distances within this ratio may swap places with the order of their sums
_SPARE_STATES = 20  # an automatic delay stops growing where it would leave fewer
_ROUNDING = 16 * np.finfo(float).eps
_COLLAPSE = 1e-9  # a direction that shrinks this much in one step was mapped to zero


@kernel
def _time_spans(tree: Tree) -> Array:
    """Return the earliest and the latest time in each node."""
    spans = np.empty((tree.child.size - 1, 2))
    for node in range(len(spans)):
        earliest, latest = np.inf, -np.inf
        for k in range(tree.first[node], tree.last[node]):
            earliest, latest = min(earliest, tree.times[k]), max(latest, tree.times[k])
        spans[node, 0], spans[node, 1] = earliest, latest
    return spans


@kernel
def _search(
    tree: Tree,
    spans: Array,
    query: Array,
    time: int,
    theiler: int,
    euclidean: np.bool_,
    best: Array,
    found: Array,
) -> int:
    """Find the ``best.size`` nearest states over `theiler` samples away, and those that tie.

    Puts the least distances (squared Euclidean, or Chebyshev) in `best`, and rows of time and
    distance in `found`; returns their number. Of copies of the query, later ones may be missing.
    `euclidean` is NumPy's bool, as Numba would compile for each of Python's apart.
    """
    states, times, first, last, child, _, low, high = tree
    distances, nodes, gaps = np.empty(LEAF), np.empty(DEEPEST, np.intp), np.empty(DEEPEST)
    for k in range(best.size):
        best[k] = np.inf
    reach, earliest_copy, count = np.inf, np.inf, 0
    nodes[0], gaps[0], pending = 0, 0.0, 1
    while pending:
        pending -= 1
        node = nodes[pending]
        earliest, latest = spans[node, 0], spans[node, 1]
        if gaps[pending] > reach or (time - theiler <= earliest and latest <= time + theiler):
            continue
        if reach == 0 and earliest > earliest_copy:
            continue
        if last[node] - first[node] > _SCANNED:
            for box in range(child[node], child[node] + 2):
                gap = 0.0
                for axis in range(query.size):
                    out = max(low[box, axis] - query[axis], query[axis] - high[box, axis], 0.0)
                    gap = gap + out * out if euclidean else max(gap, out)
                nodes[pending], gaps[pending] = box, gap
                pending += 1
            a, b = pending - 2, pending - 1
            if gaps[a] <= gaps[b]:  # the nearer child comes first, as it narrows the reach most
                nodes[a], nodes[b], gaps[a], gaps[b] = nodes[b], nodes[a], gaps[b], gaps[a]
            continue
        for leaf in range(first[node], last[node], LEAF):
            lanes = repeated(0.0, LEAF)
            for axis in range(query.size):
                step = load(states, axis * times.size + leaf, LEAF) - query[axis]
                lanes = lanes + step * step if euclidean else larger(lanes, magnitude(step))
            if as_word(lanes > reach) == 2**LEAF - 1:
                continue
            store(distances, 0, lanes)
            for lane in range(min(LEAF, last[node] - leaf)):
                distance, other = distances[lane], times[leaf + lane]
                if distance > reach or abs(other - time) <= theiler:
                    continue
                found[count, 0], found[count, 1] = other, distance
                count += 1
                earliest_copy = min(earliest_copy, other) if distance == 0 else earliest_copy
                for k in range(best.size):
                    best[k], distance = min(best[k], distance), max(best[k], distance)
                reach = best[-1] * _TIE if euclidean else best[-1]
    kept = 0
    for k in range(count):
        if found[k, 1] <= reach:
            found[kept, 0], found[kept, 1] = found[k, 0], found[k, 1]
            kept += 1
    return kept


@kernel
def _distance(x: Array, i: int, j: int, delay: int, squares: Array) -> float:
    """Return the Euclidean distance, summed in NumPy's order.

    Quantised signals have many neighbours that tie but for rounding, so the order picks one.
    """
    for axis in range(squares.size):
        squares[axis] = (x[i + axis * delay] - x[j + axis * delay]) ** 2
    total, whole, s = 0.0, squares.size // 8 * 8, squares
    if whole:
        for axis in range(8, whole):
            s[axis % 8] += s[axis]
        total = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]))
    for axis in range(whole, squares.size):
        total += s[axis]
    return np.sqrt(total)


@kernel
def _divergence(x: Array, tree: Tree, count: int, delay: int, theiler: int, steps: int) -> Array:
    """Return the mean log distance of nearest neighbours at each step, where it is not zero."""
    dimension, spans = len(tree.states), _time_spans(tree)
    query, squares = np.empty(dimension), np.empty(dimension)
    best, found = np.empty(1), np.empty((count, 2))
    totals, counts, logs = np.zeros(steps), np.zeros(steps), np.empty(steps)
    previous = -2
    for i in range(count):
        for axis in range(dimension):
            query[axis] = x[i + axis * delay]
        nearest, least = count, np.inf
        for k in range(_search(tree, spans, query, i, theiler, np.bool_(True), best, found)):
            j = int(found[k, 0])
            distance = _distance(x, i, j, delay, squares)
            if distance < least or (distance == least and j < nearest):
                nearest, least = j, distance
        for step in range(steps):
            if nearest == previous + 1 and step + 1 < steps:  # the same pair, one sample on
                logs[step] = logs[step + 1]
            else:
                logs[step] = np.log(_distance(x, i + step, nearest + step, delay, squares))
            if logs[step] > -np.inf:
                totals[step] += logs[step]
                counts[step] += 1
        previous = nearest
    for step in range(steps):
        totals[step] /= counts[step]
    return totals


def _mean_period(power: Array) -> int:
    """Return the inverse of the mean frequency in samples, up to a quarter of the series."""
    n = len(power)
    period = (2 * n - 1) * power[1:].sum() / (np.arange(n) * power).sum()
    return int(min(np.ceil(period), n // 4))


def _decay_time(power: Array, longest: int) -> int:
    """Return the first lag with an autocorrelation under 1 - 1/e, or else `longest`."""
    correlation = np.fft.irfft(power)
    below = np.flatnonzero(correlation[1:longest] < (1 - 1 / np.e) * correlation[0])
    return int(below[0]) + 1 if len(below) else longest


def largest_exponent(
    x: Array, dimension: int, delay: int | None, theiler: int | None, steps: int, center: bool
) -> float:
    """Return the slope of the neighbours' mean log distance over `steps`; NaN if `x` is short.

    A `delay` or `theiler` of None comes from the spectrum of `x`, less its mean if `center`.
    """
    if delay is None or theiler is None:
        power = np.abs(np.fft.rfft(x - x.mean() if center else x, 2 * len(x) - 1)) ** 2
        theiler = _mean_period(power) if theiler is None else theiler
        if delay is None:
            room = len(x) - steps - 2 * theiler - _SPARE_STATES - 1
            delay = _decay_time(power, max(room // max(dimension - 1, 1) + 1, 1))
    count = len(x) - (dimension - 1) * delay - steps + 1
    if count < 2 * theiler + 2:
        return np.nan
    tree = build_tree(x, sort_order(x)[0], count, dimension, delay)
    return fit_line(_divergence(x, tree, count, delay, theiler, steps))[0]


@kernel
def _least_squares(columns: Array, n: int, noise: float, basis: Array, solution: Array) -> None:
    """Fit the last of `columns` by the others, over `n` entries, with the least norm.

    Jacobi rotations make the columns orthogonal; those no longer than `noise` then count as zero.
    """
    size, floor = solution.size, noise * noise
    for p in range(size):
        solution[p] = 0.0
        for q in range(size):
            basis[p, q] = p == q
    for _ in range(30):
        settled = True
        for p in range(size):
            for q in range(p):
                pp = qq = pq = 0.0
                for k in range(n):
                    a, b = columns[p, k], columns[q, k]
                    pp, qq, pq = pp + a * a, qq + b * b, pq + a * b
                if min(pp, qq) <= floor or (pq / pp) * (pq / qq) < 1e-28:
                    continue
                settled = False
                ratio = (qq - pp) / (2 * pq)
                tan = np.copysign(1.0, ratio) / (abs(ratio) + np.sqrt(1 + ratio * ratio))
                cos = 1 / np.sqrt(1 + tan * tan)
                for k in range(n):
                    a, b = columns[p, k], columns[q, k]
                    columns[p, k], columns[q, k] = cos * (a - tan * b), cos * (b + tan * a)
                for k in range(size):
                    a, b = basis[p, k], basis[q, k]
                    basis[p, k], basis[q, k] = cos * (a - tan * b), cos * (b + tan * a)
        if settled:
            break
    for p in range(size):
        square = product = 0.0
        for k in range(n):
            square += columns[p, k] * columns[p, k]
            product += columns[p, k] * columns[size, k]
        for k in range(size if square > floor else 0):
            solution[k] += basis[p, k] * product / square


@kernel
def _advance(frame: Array, slopes: Array, image: Array) -> None:
    """Map the orthonormal columns of `frame` one step on, and make them orthonormal again.

    The map shifts the coordinates, and predicts the last by `slopes`. Givens rotations leave each
    column's stretch, up to its sign, on the diagonal of `image`.
    """
    size = slopes.size
    for column in range(size):
        predicted = 0.0
        for row in range(size):
            predicted += slopes[row] * frame[row, column]
            image[row - 1, column] = frame[row, column]
            frame[row, column] = row == column
        image[size - 1, column] = predicted
    for p in range(size):
        for q in range(p + 1, size):
            if abs(image[q, p]) < _ROUNDING:
                continue
            length = np.sqrt(image[p, p] ** 2 + image[q, p] ** 2)
            cos, sin = image[p, p] / length, image[q, p] / length
            for k in range(size):
                a, b = image[p, k], image[q, k]
                image[p, k], image[q, k] = cos * a + sin * b, cos * b - sin * a
                a, b = frame[k, p], frame[k, q]
                frame[k, p], frame[k, q] = cos * a + sin * b, cos * b - sin * a


@kernel
def _mean_stretches(
    x: Array, tree: Tree, count: int, delay: int, theiler: int, n_neighbors: int, frame: Array
) -> Array:
    """Return the mean log stretch of each column of `frame`, under maps fitted along the orbit."""
    size, dimension, spans = len(frame), len(tree.states), _time_spans(tree)
    query, best, found = np.empty(dimension), np.empty(n_neighbors), np.empty((count, 2))
    columns, slopes, work = np.empty((size + 1, count)), np.empty(size), np.empty((size, size))
    totals, counts = np.zeros(size), np.zeros(size)
    for i in range(count):
        scale = 0.0
        for axis in range(dimension):
            query[axis] = x[i + axis]
            scale = max(scale, abs(query[axis]))
        n = _search(tree, spans, query, i, theiler, np.bool_(False), best, found)
        for axis in range(size + 1):
            for k in range(n):
                columns[axis, k] = x[int(found[k, 0]) + axis * delay] - x[i + axis * delay]
        _least_squares(columns, n, _ROUNDING * (scale + best[-1]) * np.sqrt(n), work, slopes)
        _advance(frame, slopes, work)
        for axis in range(size):
            if abs(work[axis, axis]) > _COLLAPSE:
                totals[axis] += np.log(abs(work[axis, axis]))
                counts[axis] += 1
    for axis in range(size):
        totals[axis] /= counts[axis]
    return totals


def spectrum(x: Array, size: int, delay: int, n_neighbors: int | None, theiler: int) -> Array:
    """Return `size` exponents from linear maps on coordinates `delay` apart; NaN if `x` is short.

    Neighbours are the nearest by the maximum norm over all the samples that the coordinates span.
    """
    n_neighbors = min(2 * size, size + 4) if n_neighbors is None else n_neighbors
    count = len(x) - size * delay
    if count <= n_neighbors + 2 * theiler:
        return np.full(size, np.nan)
    tree = build_tree(x, sort_order(x)[0], count, (size - 1) * delay + 1, 1)
    return _mean_stretches(x, tree, count, delay, theiler, n_neighbors, np.eye(size)) / delay
