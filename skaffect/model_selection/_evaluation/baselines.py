"""The answers of models that see nothing but each fold's training labels."""

import numpy as np

from ..._dsp.jit import Array
from .predictions import Rows, Tested

_GOLDEN = (5**0.5 - 1) / 2  # any run of its multiples covers 0 to 1 evenly


def _even_guesses(shares: Array, truth: Array, subjects: Array) -> Array:
    """Return a guess per row, such that each subject's rows of a class get about their shares."""
    points = np.argsort(np.lexsort((subjects, truth))) * _GOLDEN % 1
    return np.count_nonzero(points[:, None] >= shares.cumsum(axis=1)[:, :-1], axis=1)


def baseline_rows(tested: Tested) -> dict[str, list[Rows]]:
    """Return each baseline's predictions for each target."""
    task, subjects = tested.task, tested.subjects
    truth, trained = task.truth[tested.positions], (task.truth[rows] for rows, _ in task.splits)
    if task.classes is None:
        means = np.array([own.mean(axis=0) for own in trained])[tested.folds]
        pairs = zip(truth.T, means.T, strict=True)
        return {"mean": [Rows(own, mean, None, None, subjects) for own, mean in pairs]}
    n = len(task.classes)
    shares = np.array([np.bincount(own, minlength=n) / len(own) for own in trained])[tested.folds]
    guesses, commonest = _even_guesses(shares, truth, subjects), shares.argmax(axis=1)
    # Equal decision values rank no row above another, as the folds' differing shares would.
    unranked = np.zeros_like(shares)
    return {
        "chance": [Rows(truth, guesses, shares, unranked, subjects, guessed=shares)],
        "majority": [Rows(truth, commonest, np.eye(n)[commonest], unranked, subjects)],
    }
