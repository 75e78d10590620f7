"""Quicker ways to the values of the entropies, which are tsfresh's slowest calculators."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..._dsp.jit import Array, read_only
from ..._nonlinear.templates import MAX_ORDER, approximate_entropy, count_matches

CALCULATORS = "tsfresh.feature_extraction.feature_calculators"


def _approximate_entropy(x: Array, m: int, r: float) -> float:
    if not 1 <= m <= MAX_ORDER:
        raise ValueError(f"m must be from 1 to {MAX_ORDER}")
    return abs(approximate_entropy(read_only(x), int(m), float(r)))


def _sample_entropy(x: Array) -> float:
    """Count, as tsfresh does, the last pair of samples too, though it has no third."""
    counts = count_matches(x, 2, 0.2 * x.std(), np.True_)
    pairs, triples = (int(each.sum()) - np.count_nonzero(each) for each in counts)
    return np.log(np.divide(pairs, triples))


def _permutation_entropy(x: Array, tau: int, dimension: int) -> float:
    patterns = sliding_window_view(x, dimension)[::tau].argsort()
    as_bytes = np.ascontiguousarray(patterns, np.min_scalar_type(dimension))
    _, counts = np.unique(as_bytes.view(f"V{as_bytes[0].nbytes}"), return_counts=True)
    return -np.sum(counts / len(patterns) * np.log(counts / len(patterns)))


_SHORTCUTS: dict[str, Callable[..., Any]] = {
    "approximate_entropy": _approximate_entropy,
    "permutation_entropy": _permutation_entropy,
    "sample_entropy": _sample_entropy,
}


def quickest(function: Any) -> Any:
    own = function.__module__ == CALCULATORS
    return _SHORTCUTS.get(function.__name__, function) if own else function
