"""Scores for each subject and for all, with intervals from resampling subjects."""

from typing import Any

import numpy as np
import pandas as pd

from ..._dsp.jit import Array
from .measures import Metric
from .predictions import Rows, Tested
from .sums import ratio


class Bootstrap:
    """Percentile intervals. All models and metrics get the same resamples."""

    def __init__(self, n_subjects: int, n_resamples: int, confidence: float, seed: int) -> None:
        n_resamples *= n_subjects > 1  # one person says nothing of how people vary
        chances = np.full(n_subjects, 1 / n_subjects)
        drawn = np.random.default_rng(seed).multinomial(n_subjects, chances, n_resamples)
        # How often each subject counts: first once each, and then in each resample.
        self.weights = np.vstack([np.ones(n_subjects), drawn])
        self._tails = (1 - confidence) / 2, (1 + confidence) / 2

    def _estimate(self, values: Array) -> list[float]:
        defined = values[1:][np.isfinite(values[1:])]
        return [values[0], *(np.quantile(defined, self._tails) if len(defined) else [np.nan] * 2)]

    def score(self, metric: Metric, rows: Rows) -> tuple[Array, dict[str, Any]]:
        """Return each subject's score, and a row of the table of scores."""
        each, pooled = metric.score(rows, self.weights)
        is_defined = np.isfinite(each)
        own = self.weights[:, is_defined]
        means = ratio(own @ each[is_defined], own.sum(axis=1))[: None if own.shape[1] > 1 else 1]
        names = "pooled pooled_low pooled_high subject_mean subject_low subject_high n_subjects"
        values = *self._estimate(pooled), *self._estimate(means), own.shape[1]
        return np.where(is_defined, each, np.nan), dict(zip(names.split(), values, strict=True))


def score_tables(
    answers: dict[str, list[Rows]], metrics: dict[str, Metric], tested: Tested, draws: Bootstrap
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the subjects' scores, and their summary."""
    by_subject, summary = [], []
    who, sizes = tested.subject_names, np.bincount(tested.subjects)
    for model, targets in answers.items():
        for name, metric in metrics.items():
            for target, rows in zip(tested.task.targets, targets, strict=True):
                key = {"model": model, "metric": name}
                key |= {"target": target} if len(targets) > 1 else {}
                each, row = draws.score(metric, rows)
                summary.append(key | row)
                by_subject += [
                    key | {"subject": subject, "score": score, "n": n}
                    for subject, score, n in zip(who, each, sizes, strict=True)
                ]
    return pd.DataFrame(by_subject), pd.DataFrame(summary)
