"""Score one candidate, and gather all candidates' scores into ``cv_results_``."""

from traceback import format_exc
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from .._compat import fit_and_score, parameter_columns
from .._dsp.jit import Array


class Outcome(NamedTuple):
    """A candidate, and for each fold its scores and times, or its error."""

    params: dict[str, Any]
    folds: list[dict[str, Any]]

    @property
    def error(self) -> str | None:
        return next((fold["error"] for fold in self.folds if "error" in fold), None)

    def values(self, key: str) -> list[float]:
        return [fold.get(key, np.nan) for fold in self.folds]


def score_fold(model: Any, X: Any, y: Any, reraise: bool, **settings: Any) -> dict[str, Any]:
    """Return times and ``test_<metric>`` scores, or an ``error``: unlike NaN, that is a failure."""
    try:
        result = fit_and_score(
            model, X, y, parameters=None, return_times=True, error_score="raise", **settings
        )
    except Exception:
        if reraise:
            raise
        return {"error": format_exc()}
    fold = {name: result[name] for name in ("fit_time", "score_time")}
    for side in ("test", "train"):
        scores = result.get(f"{side}_scores", {})
        named = scores if isinstance(scores, dict) else {"score": scores}
        fold |= {f"{side}_{metric}": score for metric, score in named.items()}
    return fold


def metric_names(outcomes: list[Outcome]) -> list[str]:
    keys = dict.fromkeys(key for outcome in outcomes for fold in outcome.folds for key in fold)
    return [key.removeprefix("test_") for key in keys if key.startswith("test_")]


def mean_scores(outcomes: list[Outcome], key: str, error_score: Any) -> tuple[Array, Array]:
    """Return each candidate's mean and deviation, over the folds where any has a score.

    All are judged on the same folds, so none gains by being undefined on a hard one.
    """
    scores = np.array([outcome.values(key) for outcome in outcomes], float)
    scores = scores[:, ~np.isnan(scores).all(axis=0)]
    if not scores.size:
        scores = np.full((len(outcomes), 1), np.nan)
    with np.errstate(invalid="ignore"):  # infinite scores
        mean, std = scores.mean(axis=1), scores.std(axis=1)
    for position, outcome in enumerate(outcomes):
        if outcome.error:
            mean[position], std[position] = error_score, np.nan
    return mean, std


def search_results(outcomes: list[Outcome], with_train: bool, error_score: Any) -> dict[str, Any]:
    """Return the table that scikit-learn's searches call ``cv_results_``."""
    results: dict[str, Any] = {}
    for key in ("fit_time", "score_time"):
        results[f"mean_{key}"], results[f"std_{key}"] = mean_scores(outcomes, key, np.nan)
    candidates = [outcome.params for outcome in outcomes]
    results |= dict(parameter_columns(candidates), params=candidates)
    for metric in metric_names(outcomes):
        for side in ["test", "train"] if with_train else ["test"]:
            key = f"{side}_{metric}"
            for k, scores in enumerate(np.transpose([one.values(key) for one in outcomes])):
                results[f"split{k}_{key}"] = scores
            results[f"mean_{key}"], results[f"std_{key}"] = mean_scores(outcomes, key, error_score)
            if side == "test":
                results[f"rank_{key}"] = _ranks(results[f"mean_{key}"])
    return results


def _ranks(means: Array) -> Array:
    """Return 1 for the highest mean; NaN ties for last."""
    ranks = rankdata(-means, method="min", nan_policy="omit")
    return np.where(np.isnan(means), np.count_nonzero(~np.isnan(means)) + 1, ranks).astype(np.int32)
