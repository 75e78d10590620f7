"""Scores as functions of sums over rows, so that resampling subjects is one matrix product.

A formula takes sums whose first axis runs over subjects or resamples. Each equals its namesake in
`skaffect.metrics` or scikit-learn, and is NaN where that is undefined.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from ..._dsp.jit import Array
from .predictions import Rows

_ROUNDING = 1e-12  # a variance below this share of the mean square is that of a constant
_BLOCK = 2**20  # numbers held at once


def ratio(above: Array, below: Array) -> Array:
    return above / np.where(below > 0, below, np.nan)


def class_counts(rows: Rows, n_classes: int) -> Array:
    """Return each subject's hits, true rows and predicted rows of each class.

    For guesses, these are the expected numbers.
    """
    first, size = rows.subjects * n_classes, (rows.subjects.max() + 1) * n_classes
    true, predicted = first + rows.truth, first + rows.predicted
    hits, weights = true == predicted, None
    if rows.guessed is not None:
        hits, weights = rows.guessed[np.arange(len(true)), rows.truth], rows.guessed.ravel()
        predicted = np.add.outer(first, np.arange(n_classes)).ravel()
    counts = [
        np.bincount(x, w, size) for x, w in ((true, hits), (true, None), (predicted, weights))
    ]
    return np.stack([x.reshape(-1, n_classes) for x in counts], axis=1).astype(float)


def class_scores(name: str, counts: Array, scored: list[int]) -> Array:
    """Return a score from `class_counts`. Those of one class are averaged over the `scored`."""
    hits, true, predicted = np.moveaxis(counts, 1, 0)
    total = true.sum(axis=1, keepdims=True)
    recall = ratio(hits, true)
    specificity = ratio(total - true - predicted + hits, total - true)
    if name == "accuracy":
        return hits.sum(axis=1) / total[:, 0]
    if name == "balanced_accuracy":
        n_present = np.count_nonzero(true, axis=1)
        return ratio(np.nansum(recall, axis=1), n_present * (n_present > 1))
    if name == "gmean":
        if len(scored) == 1:
            return np.sqrt(recall * specificity)[:, scored[0]]
        return np.prod(recall ** (1 / len(scored)), axis=1)
    f1 = ratio(2 * hits, (true + predicted) * (true > 0))
    each = {"sensitivity": recall, "specificity": specificity, "f1": f1}[name]
    return each[:, scored].mean(axis=1)


def moments(rows: Rows) -> Array:
    """Return each subject's sums of the terms that `TRACE_SCORES` need."""
    a, b = rows.truth - rows.truth.mean(), rows.predicted - rows.predicted.mean()
    error = rows.predicted - rows.truth
    terms = None, a, b, a * a, b * b, a * b, error, error**2, np.abs(error)
    return np.column_stack([np.bincount(rows.subjects, term) for term in terms])


class Moments:
    """Variances, covariance and errors, from `moments`."""

    def __init__(self, sums: Array) -> None:
        a, b, aa, bb, ab, self.bias, self.squared, self.absolute = sums.T[1:] / sums.T[0]
        self.true, self.predicted = (
            np.where(square - mean**2 > _ROUNDING * square, square - mean**2, 0)
            for mean, square in ((a, aa), (b, bb))
        )
        self.shared = np.where((self.true > 0) & (self.predicted > 0), ab - a * b, 0)


TRACE_SCORES: dict[str, Callable[[Moments], Array]] = {
    "ccc": lambda m: ratio(2 * m.shared, m.true + m.predicted + m.bias**2),
    "pcc": lambda m: ratio(m.shared, np.sqrt(m.true * m.predicted)).clip(-1, 1),
    "rmse": lambda m: np.sqrt(m.squared),
    "mae": lambda m: m.absolute,
    "r2": lambda m: 1 - ratio(m.squared, m.true),
}


def weighted_auc(is_positive: Array, values: Array, subjects: Array, weights: Array) -> Array:
    """Return the area under the ROC curve for each row of subjects' `weights`."""
    levels, rank = np.unique(values, return_inverse=True)
    positives, negatives = (
        csr_array((np.ones(m.sum()), (rank[m], subjects[m])), (len(levels), weights.shape[1]))
        for m in (is_positive, ~is_positive)
    )
    areas, step = [], max(_BLOCK // len(levels), 1)
    for block in np.split(weights, range(step, len(weights), step)):
        up, down = positives @ block.T, negatives @ block.T
        beaten = np.cumsum(down, axis=0) - down / 2
        areas.append(ratio(np.einsum("ij,ij->j", up, beaten), up.sum(axis=0) * down.sum(axis=0)))
    return np.concatenate(areas)
