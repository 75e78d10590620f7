"""Deal groups of rows into folds, and the folds that skaffect makes when it is given none."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator

from .._dsp.jit import Array
from .index import has_level, level, subjects
from .pairing import check_order
from .rows import count_rows

Split = tuple[Array, Array]
Folds = int | BaseCrossValidator | Iterable[Split] | None


def group_codes(X: Any, groups: Any) -> Array:
    """Return each row's group as an integer, in the sorted order of the names."""
    check_order(X, groups=groups)
    codes, _ = pd.factorize(subjects(X) if groups is None else np.asarray(groups), sort=True)
    if (codes < 0).any():
        raise ValueError(f"Expected a group for every row, but {(codes < 0).sum()} have none.")
    if X is not None and len(codes) != count_rows(X):
        raise ValueError(f"Expected one group per row, {count_rows(X)}; got {len(codes)}.")
    return codes


def recording_codes(X: Any) -> Array:
    """Return each row's recording as an integer, which other subjects may have too."""
    # Unnamed recordings count as one, which cannot leak.
    return pd.factorize(level(X, "recording"), use_na_sentinel=False)[0]


def class_codes(y: Any) -> Array | None:
    """Return each row's class as an integer; None unless `y` is one class per row."""
    values = np.asarray(y)
    if values.ndim == 0 or values.size != len(values):
        return None
    if values.dtype.kind == "f" and (values != np.round(values)).any():
        return None
    return pd.factorize(values.ravel(), use_na_sentinel=False)[0]


def deal_groups(
    groups: Array, classes: Array | None, n_splits: int, rng: np.random.Generator | None = None
) -> Array:
    """Return each row's fold, with whole groups dealt out in turn, class by class.

    Unlike with StratifiedGroupKFold, no fold is empty and no class is too rare.
    """
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    strata = np.zeros(len(sizes), int)
    if classes is not None:
        # A group of several classes stands for its rarest, which most needs spreading.
        commonness = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
        strata += len(commonness)
        np.minimum.at(strata, groups, commonness[classes])
    order = np.lexsort((-sizes if rng is None else rng.permutation(len(sizes)), strata))
    return np.argsort(order)[groups] % n_splits


def has_one_class(classes: Array | None, rows: Array) -> bool:
    return classes is not None and len(np.unique(classes[rows])) < 2


def default_groups(X: Any, groups: Any) -> Array | None:
    """Return codes of `groups`, else of subjects, else of recordings where there is one subject.

    Every split that an estimator makes for itself keeps these together. Returns None for data
    that does not say whose it is.
    """
    codes = None if groups is None else group_codes(X, groups)
    if has_level(X, "subject") and (codes is None or not codes.any()):
        codes = group_codes(X, None)
        if not codes.any() and has_level(X, "recording"):
            codes = recording_codes(X)
    return codes


def validation_rows(
    X: Any, classes: Array | None, groups: Any, usable: Array, fraction: float, seed: int
) -> Array:
    """Return the `usable` rows of a `fraction` of the default groups, rounded up.

    Groups that bring the held-out rows a new class go first, and every class stays in training.
    """
    is_unknown = groups is None and has_level(X, "subject") and pd.isna(level(X, "subject")).all()
    codes = None if is_unknown or not fraction else default_groups(X, groups)
    if codes is None:
        return np.empty(0, int)
    classes = np.zeros(len(codes), int) if classes is None else classes
    holds = np.zeros((codes.max() + 1, classes.max() + 1), bool)
    holds[codes[usable], classes[usable]] = True
    candidates = np.random.default_rng(seed).permutation(np.flatnonzero(holds.any(axis=1)))
    wanted, spare = np.ceil(fraction * len(candidates) - 1e-9), holds.sum(axis=0) - 1
    chosen: set[int] = set()
    lacking = spare >= 0
    for needs_new_class in True, False:
        for group in candidates:
            own = holds[group]
            is_free = group not in chosen and (spare[own] > 0).all()
            if len(chosen) < wanted and is_free and (lacking[own].any() or not needs_new_class):
                chosen.add(group)
                spare, lacking = spare - own, lacking & ~own
    return np.flatnonzero(np.isin(codes, list(chosen)) & usable)


def default_folds(
    X: Any, y: Any = None, groups: Any = None, n_splits: int = 5
) -> list[Split] | None:
    """Return folds of the `default_groups`; fewer where there are fewer groups.

    Give `y` only for a classifier: the folds are then stratified, and those that would train on
    one class are left out.

    Returns None for data that does not say whose it is, and no folds for a single recording.
    """
    codes = default_groups(X, groups)
    if codes is None:
        return None
    n_splits, classes = min(n_splits, codes.max(initial=0) + 1), class_codes(y)
    if n_splits < 2:
        return []
    folds = deal_groups(codes, classes, n_splits)
    splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(n_splits)]
    return [(train, test) for train, test in splits if not has_one_class(classes, train)]
