"""Tests of whether models differ, with the subject as the unit."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ..._dsp.jit import Array

_DIGITS = 12  # scores that differ only by rounding are ties
_MOST_ENUMERATED = 13  # up to here SciPy tries every choice of signs too, but takes seconds
_PAIR_COLUMNS = "metric model_a model_b difference statistic p_value p_holm n_subjects"


def by_metric(subject_scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return for each metric a table of subjects by models, with the mean over the targets."""
    return {
        metric: own.groupby(["subject", "model"], sort=False)["score"].mean(skipna=False).unstack()
        for metric, own in subject_scores.groupby("metric", sort=False)
    }


def _rounded(values: Array, size: float) -> Array:
    return np.round(values / (size or 1), _DIGITS)


def holm(p_values: Array) -> Array:
    """Return p-values adjusted by Holm's method. A NaN stays, and does not count as a test."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def signed_rank_test(differences: Array) -> tuple[float, float]:
    """Return what ``scipy.stats.wilcoxon`` does; NaN for one subject, and p = 1 if all tie."""
    if len(differences) < 2:
        return np.nan, np.nan
    if len(differences) > _MOST_ENUMERATED and differences.any():
        return tuple(stats.wilcoxon(differences))
    differences = differences[differences != 0]
    ranks = stats.rankdata(np.abs(differences))
    statistic = min(ranks[differences > 0].sum(), ranks[differences < 0].sum())
    sums = np.zeros(1)  # of the positive ranks, for every choice of signs
    for rank in ranks:
        sums = np.append(sums, sums + rank)
    return statistic, min(2 * float(np.mean(sums <= statistic)), 1)


def _wilcoxon(a: pd.Series, b: pd.Series) -> dict[str, Any]:
    differences = (a - b).dropna()
    signed = _rounded(differences.to_numpy(), a.abs().max() + b.abs().max())
    statistic, p_value = signed_rank_test(signed)
    return {
        "difference": differences.mean(),
        "statistic": statistic,
        "p_value": p_value,
        "n_subjects": len(signed),
    }


def compare_pairs(tables: dict[str, pd.DataFrame], pairs: Iterable[Any]) -> pd.DataFrame:
    """Return two-sided signed-rank tests, adjusted within each metric."""
    rows = [
        {"metric": metric, "model_a": a, "model_b": b, **_wilcoxon(table[a], table[b])}
        for a, b in pairs
        for metric, table in tables.items()
    ]
    rows.sort(key=lambda row: list(tables).index(row["metric"]))
    result = pd.DataFrame(rows, columns=_PAIR_COLUMNS.split())
    result = result.astype(dict.fromkeys(result.columns[3:-1], float) | {"n_subjects": int})
    result["p_holm"] = result.groupby("metric")["p_value"].transform(lambda p: holm(p.to_numpy()))
    return result


def rank_models(
    tables: dict[str, pd.DataFrame], models: list[str], greater_is_better: dict[str, bool]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return mean ranks and Friedman's test, over the subjects whom every model has a score for."""
    means, tests = [], []
    for metric, table in tables.items():
        scores = table[models].dropna().to_numpy()
        scores = _rounded(scores, np.abs(scores).max(initial=0))
        ranks = pd.DataFrame(scores).rank(axis=1, ascending=not greater_is_better[metric])
        means += [(metric, *pair) for pair in zip(models, ranks.mean(), strict=True)]
        result = np.nan, np.nan
        if len(models) > 2 and len(scores) > 1:
            result = (
                stats.friedmanchisquare(*scores.T) if np.ptp(scores, axis=1).any() else (0.0, 1.0)
            )
        tests.append((metric, *result, len(scores)))
    return (
        pd.DataFrame(means, columns=["metric", "model", "mean_rank"]),
        pd.DataFrame(tests, columns=["metric", "statistic", "p_value", "n_subjects"]),
    )
