"""The nonlinear measures written from their definitions, with whole distance matrices."""

from collections import Counter
from itertools import groupby

import numpy as np
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import entropy

from skaffect import signal_frame

METRICS = {"euclidean": "euclidean", "manhattan": "cityblock", "supremum": "chebyshev"}


@st.composite
def series(draw, shortest=12, longest=300, ties=True):
    """Draw noise, a walk, a wave or spikes, maybe quantised, at a length near a word's edge too."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    edges = [n for n in (63, 64, 65, 128, 129, 497, 498, 499, 994) if shortest <= n <= longest]
    n = draw(st.integers(shortest, longest) | st.sampled_from([shortest, *edges]))
    x = rng.normal(size=n)
    shapes = [x, x.cumsum(), np.sin(np.arange(n) / 9) + x / 50, x**5, x.cumsum().cumsum()]
    x = draw(st.sampled_from(range(len(shapes))).map(shapes.__getitem__))
    if ties and draw(st.booleans()):
        return np.round((x - x.min()) / np.ptp(x) * draw(st.sampled_from([1, 5, 100])))
    return x * draw(st.sampled_from([1e-6, 1, 1e6]))


def states(x, dimension, delay=1):
    n = len(x) - (dimension - 1) * delay
    return np.column_stack([x[k * delay : k * delay + n] for k in range(dimension)])


def lags(n):
    return np.abs(np.subtract.outer(np.arange(n), np.arange(n)))


def chebyshev(points):
    return cdist(points, points, "chebyshev")


def sample_entropy(x, order, radius):
    n = len(x) - order
    shorter, longer = (
        (chebyshev(states(x, m)[:n]) <= radius).sum() - n for m in (order, order + 1)
    )
    return np.log(shorter / longer) if longer else np.nan


def approximate_entropy(x, order, radius):
    phi = [np.log((chebyshev(states(x, m)) <= radius).mean(0)).mean() for m in (order, order + 1)]
    return phi[0] - phi[1]


def fuzzy_entropy(x, order, tolerance, power):
    n, sums = len(x) - order, []
    for m in (order, order + 1):
        shapes = states(x / x.std(), m)[:n]
        distances = chebyshev(shapes - shapes.mean(1, keepdims=True))[lags(n) > 0]
        sums.append(np.exp(-(distances**power) / tolerance).sum())
    return np.log(sums[0] / sums[1])


def permutation_entropy(x, order, delay):
    patterns = Counter(map(tuple, states(x, order, delay).argsort(kind="stable")))
    return entropy(list(patterns.values()), base=2)


def detrended_fluctuation(x, sizes):
    walk, fluctuations = np.cumsum(x - x.mean()), []
    for size in sizes:
        boxes = walk[: len(x) // size * size].reshape(-1, size).T
        design = np.vander(np.arange(size), 2)
        residuals = boxes - design @ np.linalg.lstsq(design, boxes)[0]
        fluctuations.append(np.sqrt(np.mean(residuals**2)))
    return np.polyfit(np.log(sizes), np.log(fluctuations), 1)[0]


def higuchi_dimension(x, k_max):
    steps = np.arange(1, k_max + 1)
    lengths = [np.mean([np.abs(np.diff(x[m::k])).mean() for m in range(k)]) / k**2 for k in steps]
    return -np.polyfit(np.log(steps), np.log(lengths), 1)[0]


def correlation_dimension(x, dimension, delay, theiler):
    points = states(x, dimension, delay)
    distances, apart = cdist(points, points), lags(len(points))
    radii = 0.1 * x.std(ddof=1) * 1.03 ** np.arange(55)
    pairs = np.searchsorted(np.sort(distances[apart >= theiler]), radii, "right")
    if (pairs > 0).sum() < 2 or (distances[apart >= max(theiler, 1)] <= radii[-1]).sum() < 2 * 3:
        return np.nan
    return np.polyfit(np.log(radii[pairs > 0]), np.log(pairs[pairs > 0]), 1)[0]


def false_share(x, dimension, delay, theiler):
    points = states(x, dimension + 1, delay)
    distances = cdist(points[:, :-1], points[:, :-1])
    distances[(lags(len(points)) < theiler) | (distances == 0)] = np.inf
    near, added = distances.min(1), np.abs(points[:, -1] - points[distances.argmin(1), -1])
    return ((added > 10 * near) | (np.hypot(near, added) > 2 * x.std()))[near < np.inf].mean()


def recurrence_plot(x, dimension, delay, threshold, fraction, norm, theiler):
    """Return 1 where states recur, 0 where not and -1 in the Theiler window; and the threshold."""
    points = states(x, dimension, delay)
    distances, counted = cdist(points, points, METRICS[norm]), lags(len(points)) >= theiler
    if threshold == "rate":
        threshold = np.sort(distances[counted])[int(fraction * (counted.sum() - 1))]
    elif isinstance(threshold, str):
        threshold = fraction * (distances.max() if threshold == "diameter" else x.std())
    return np.where(counted, distances < threshold, -1), threshold


def _lines(sequences, colour, shortest):
    runs = (len(list(run)) for cells in sequences for key, run in groupby(cells) if key == colour)
    lengths = np.fromiter(runs, int)
    long = lengths[lengths >= shortest]
    share = long.sum() / lengths.sum() if len(lengths) else np.nan
    if not len(long):
        return share, np.nan, lengths.max(initial=0), np.nan
    return share, long.mean(), lengths.max(), entropy(np.bincount(long))


def recurrence_measures(plot, shortest):
    diagonals = [np.diag(plot, lag).tolist() for lag in range(1, len(plot))]
    names = (
        "determinism mean_diagonal longest_diagonal diagonal_entropy laminarity trapping_time "
        "longest_vertical vertical_entropy mean_white longest_white white_entropy"
    )
    values = (
        *_lines(diagonals, 1, shortest[0]),
        *_lines(plot.T.tolist(), 1, shortest[1]),
        *_lines(plot.T.tolist(), 0, shortest[2])[1:],
    )
    shares = [np.mean(cells) for cells in diagonals[: len(diagonals) - len(plot) // 10]]
    shares = [share for share in shares if share >= 0]
    return {
        "recurrence_rate": plot[plot >= 0].mean(),
        "recurrence_trend": np.polyfit(np.arange(len(shares)), shares, 1)[0],
        **dict(zip(names.split(), values, strict=True)),
    }


def measure(step, x):
    """Return a step's features of one series, by their bare names."""
    row = step.fit_transform(signal_frame({"x": [x]}, 100)).iloc[0]
    return row.rename(lambda name: name.removeprefix("x_")).rename(None)
