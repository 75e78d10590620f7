"""Quicker ways to the values of the slowest calculators."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..._dsp.jit import Array, read_only
from ..._extras import import_extra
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


def _change_quantiles(x: Array, ql: float, qh: float, isabs: bool, f_agg: str) -> float:
    low, high = np.quantile(x, [ql, qh])
    inside = (low <= x) & (x <= high)
    changes = np.diff(x)[inside[1:] & inside[:-1]]
    if ql >= qh or not len(changes):
        return 0.0
    return getattr(np, f_agg)(np.abs(changes) if isabs else changes)


def _lempel_ziv_complexity(x: Array, bins: int) -> float:
    symbols = np.linspace(x.min(), x.max(), bins + 1)[1:].searchsorted(x)
    phrases: dict[tuple[int, int], int] = {}  # each by the number of its stem, and its last symbol
    stem = 0
    for symbol in symbols.tolist():
        key = stem, symbol
        if not (stem := phrases.get(key, 0)):
            phrases[key] = len(phrases) + 1
    return len(phrases) / len(x)


def _permutation_entropy(x: Array, tau: int, dimension: int) -> float:
    patterns = sliding_window_view(x, dimension)[::tau].argsort()
    as_bytes = np.ascontiguousarray(patterns, np.min_scalar_type(dimension))
    _, counts = np.unique(as_bytes.view(f"V{as_bytes[0].nbytes}"), return_counts=True)
    return -np.sum(counts / len(patterns) * np.log(counts / len(patterns)))


def _dickey_fuller_lag(x: Array) -> int | None:
    """Return the lag with the least AIC, from one factorisation; None if it is near singular."""
    most = min(int(np.ceil(12 * (len(x) / 100) ** 0.25)), len(x) // 2 - 2)
    changes = sliding_window_view(np.diff(x), most + 1)[:, ::-1]
    design = np.column_stack([np.ones(len(changes)), x[most:-1], changes[:, 1:], changes[:, 0]])
    factor = np.asarray(np.linalg.qr(design, mode="r"))
    pivots = np.abs(np.diag(factor))
    if len(design) < design.shape[1] or pivots.min() < 1e-9 * np.abs(factor).max():
        return None
    residuals = np.cumsum(factor[:1:-1, -1] ** 2)[::-1]
    return int(np.argmin(len(design) * np.log(residuals) + 2 * np.arange(most + 1)))


def _augmented_dickey_fuller(x: Array, param: list[Any]) -> list[tuple[str, float]]:
    by_aic = all(setting.get("autolag", "AIC") == "AIC" for setting in param)
    if not by_aic or (lag := _dickey_fuller_lag(x)) is None:
        return import_extra(CALCULATORS, "series").augmented_dickey_fuller(x, param)
    test = import_extra("statsmodels.tsa.stattools", "series").adfuller(x, maxlag=lag, autolag=None)
    found = {"teststat": test[0], "pvalue": test[1], "usedlag": lag}
    return [(f'attr_"{s["attr"]}"__autolag_"AIC"', found.get(s["attr"], np.nan)) for s in param]


_SHORTCUTS: dict[str, Callable[..., Any]] = {
    "approximate_entropy": _approximate_entropy,
    "augmented_dickey_fuller": _augmented_dickey_fuller,
    "change_quantiles": _change_quantiles,
    "lempel_ziv_complexity": _lempel_ziv_complexity,
    "permutation_entropy": _permutation_entropy,
    "sample_entropy": _sample_entropy,
}


def quickest(function: Any) -> Any:
    own = function.__module__ == CALCULATORS
    return _SHORTCUTS.get(function.__name__, function) if own else function
