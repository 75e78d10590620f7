"""Convex deconvolution of skin conductance, with the model of cvxEDA.

Greco et al. (2016), doi:10.1109/TBME.2015.2474131. The signal is a phasic part ``M q``, a
cubic spline ``B l``, a line ``C d`` and noise, and the nerve's drive ``A q`` is sparse:

    minimise |M q + B l + C d - y|^2 / 2 + alpha sum(A q) + gamma |l|^2 / 2,   A q >= 0

Each spline weight is ordered after the last sample that it touches. Newton's equations then
have a narrow outline, and an interior-point method takes time linear in the length.
"""

import numpy as np

from .._dsp import skyline
from .._dsp.jit import Array, kernel

_SLOW_DECAY_S, _FAST_DECAY_S = 2.0, 0.7
_KNOT_SPACING_S = 10.0
_SPARSITY, _STIFFNESS = 8e-4, 1e-2  # alpha and gamma, for a standardised signal at 25 Hz
_PAPER_RATE = 25.0
_MOST_STEPS, _TOLERANCE = 60, 1e-9


@kernel
def _multiply(columns: Array, weights: Array, x: Array) -> Array:
    """Multiply by a sparse matrix, whose row ``i`` has ``weights[i]`` at ``columns[i]``."""
    result = np.empty(columns.shape[0])
    for i in range(result.size):
        total = 0.0
        for k in range(columns.shape[1]):
            total += weights[i, k] * x[columns[i, k]]
        result[i] = total
    return result


@kernel
def _add_transposed(columns: Array, weights: Array, y: Array, out: Array) -> None:
    for i in range(y.size):
        for k in range(columns.shape[1]):
            out[columns[i, k]] += weights[i, k] * y[i]


@kernel
def _add_gram(columns: Array, weights: Array, scale: Array, values: Array, offset: Array) -> None:
    """Add ``W' diag(scale) W`` to a skyline matrix."""
    for i in range(scale.size):
        for a in range(columns.shape[1]):
            for b in range(a + 1):
                row, column = max(columns[i, a], columns[i, b]), min(columns[i, a], columns[i, b])
                values[offset[row] + column] += scale[i] * weights[i, a] * weights[i, b]


@kernel
def _longest_step(x: Array, change: Array) -> float:
    """Return the largest step, up to 1, that keeps `x` positive."""
    step = 1.0
    for i in range(x.size):
        if x[i] + step * change[i] < 0.005 * x[i]:
            step = -0.995 * x[i] / change[i]
    return step


def _model(n: int, rate: float) -> tuple[Array, Array, Array, Array]:
    """Return ``[M B C]`` as columns and weights, the weights of A, and where the knots are."""
    spacing = max(round(_KNOT_SPACING_S * rate), 1)
    samples = np.arange(n)
    n_knots = (n - 1) // spacing + 4
    # Two unknowns come before the first sample: a response may be under way by then.
    last_touched = np.minimum((np.arange(n_knots) + 1) * spacing - 1, n - 1) + 2.5
    order = np.argsort(np.concatenate([np.arange(n + 2), last_touched, [n + 3] * 2]), kind="stable")
    position = np.argsort(order)
    at_q, at_knot, at_line = np.split(position, [n + 2, n + 2 + n_knots])
    knot, u = samples // spacing, samples % spacing / spacing
    columns = np.column_stack(
        [at_q[2:], at_q[1:-1], at_q[:-2], *(at_knot[knot + k] for k in range(4))]
        + [np.full(n, at) for at in at_line]
    )
    ones = np.ones(n)
    cubic = [(1 - u) ** 3, 3 * u**3 - 6 * u**2 + 4, 3 * (u + u**2 - u**3) + 1, u**3]
    weights = np.column_stack([ones, 2 * ones, ones, *(b / 4 for b in cubic), ones, samples / n])
    # The bilinear transform of a response that is a difference of two exponentials.
    slow, fast = 1 / (_SLOW_DECAY_S * rate), 1 / (_FAST_DECAY_S * rate)
    drive = np.convolve([slow + 2, slow - 2], [fast + 2, fast - 2]) * rate / (fast - slow)
    return columns, weights, np.tile(drive, (n, 1)), at_knot


def deconvolve(y: Array, rate: float) -> tuple[Array, Array, Array]:
    """Return the tonic part, the phasic part and the drive of a standardised, finite signal."""
    n = len(y)
    columns, weights, drive_weights, at_knot = _model(n, rate)
    q_columns = columns[:, :3].copy()
    size = n + 4 + len(at_knot)
    first = np.arange(size)
    np.minimum.at(first, columns, columns.min(axis=1, keepdims=True))
    offset, stored = skyline.layout(first)

    # The data and sparsity terms are sums over samples; the spline's is not.
    ridge = np.full(size, 1e-8)
    ridge[at_knot] = _STIFFNESS * rate / _PAPER_RATE
    # The state before the first sample is no freer than the spline, or it would mimic it.
    ridge[q_columns[0, 1:]] = 16 * ridge[at_knot[0]]
    curvature = np.zeros(stored)
    curvature[offset + np.arange(size)] = ridge
    _add_gram(columns, weights, np.ones(n), curvature, offset)

    x, slack, price = np.zeros(size), np.ones(n), np.ones(n)
    for _ in range(_MOST_STEPS):
        gap = slack @ price / n
        shortfall = _multiply(q_columns, drive_weights, x) - slack
        if gap < _TOLERANCE and np.abs(shortfall).max() < 1e-6:
            break
        descent = -ridge * x
        _add_transposed(columns, weights, y - _multiply(columns, weights, x), descent)
        factor = curvature.copy()
        _add_gram(q_columns, drive_weights, price / slack, factor, offset)
        skyline.factorize(factor, first, offset)

        # Mehrotra's method: aim at the optimum, then correct towards the central path.
        aim = np.zeros(n)
        for is_correction in (False, True):
            change = descent.copy()
            pull = (aim - price * shortfall) / slack - _SPARSITY
            _add_transposed(q_columns, drive_weights, pull, change)
            skyline.solve(factor, first, offset, change)
            slack_change = _multiply(q_columns, drive_weights, change) + shortfall
            price_change = (aim - price * slack_change) / slack - price
            step = min(_longest_step(slack, slack_change), _longest_step(price, price_change))
            if not is_correction:
                reached = (slack + step * slack_change) @ (price + step * price_change) / n
                aim = gap * (reached / gap) ** 3 - slack_change * price_change
        x += step * change
        slack += step * slack_change
        price += step * price_change

    phasic = _multiply(q_columns, weights[:, :3].copy(), x)
    return _multiply(columns, weights, x) - phasic, phasic, slack
