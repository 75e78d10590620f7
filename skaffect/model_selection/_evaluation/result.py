"""What `evaluate` returns."""

import textwrap
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..._dsp.jit import Array
from ..._frame.folds import Split

_WIDTH = 100


@dataclass(repr=False, eq=False)
class Evaluation:
    """The predictions, scores, comparisons and audit that `evaluate` made, as tidy tables.

    Attributes
    ----------
    task : {"classification", "regression"}
    classes : ndarray or None
    pos_label : label or None
        The class that ``f1``, ``sensitivity`` and their kin score; None if they average over all.
    metric : str
        The main metric, which is the first.
    greater_is_better : dict
        For each metric.
    protocol : str
        How the rows were split.
    models, baselines : list of str
    predictions : DataFrame
        A row for each answer of the `models`: ``model, fold, position, subject, recording, start,
        y_true, y_pred``, and ``proba_<class>`` where there are probabilities. ``position`` is the
        row in X. With several targets, this and the two tables of scores also have ``target``.
    subject_scores : DataFrame
        ``model, metric, subject, score, n``, for baselines too. An undefined score is NaN.
    scores : DataFrame
        ``model, metric``; the score of all predictions, ``pooled``, between ``pooled_low`` and
        ``pooled_high``; and ``subject_mean``, between ``subject_low`` and ``subject_high``, over
        the ``n_subjects`` for whom it is defined.
    confidence : float
        Of those intervals, which come from resampling subjects.
    comparisons : DataFrame
        Wilcoxon's signed-rank test over subjects for each pair of models: ``metric, model_a,
        model_b``, the mean ``difference`` a - b, ``statistic, p_value, p_holm, n_subjects``.
    against_baselines : DataFrame
        The same for each model and baseline.
    ranks : DataFrame
        ``metric, model, mean_rank`` over the subjects that all models have a score for; 1 is best.
    friedman : DataFrame
        ``metric, statistic, p_value, n_subjects``. The test needs three models.
    audit : DataFrame
        ``check, model, status, value, detail``. The status is ``"ok"``, ``"warning"``, ``"leak"``
        or ``"not checked"``; the model is missing where a check concerns all.
    estimators : dict or None
        Each model's fitted clones, one per fold, with ``return_estimator=True``.
    splits : list of (train, test)
    """

    task: str
    classes: Array | None
    metric: str
    greater_is_better: dict[str, bool]
    protocol: str
    models: list[str]
    baselines: list[str]
    predictions: pd.DataFrame
    subject_scores: pd.DataFrame
    scores: pd.DataFrame
    comparisons: pd.DataFrame
    ranks: pd.DataFrame
    friedman: pd.DataFrame
    audit: pd.DataFrame
    estimators: dict[str, list[Any]] | None
    splits: list[Split]
    against_baselines: pd.DataFrame | None = None
    confidence: float = 0.95
    pos_label: Any = None

    def __repr__(self) -> str:
        main = self.scores[self.scores["metric"] == self.metric]
        table = main.filter(["model", "target"]).assign(
            pooled=_intervals(main, "pooled", "pooled"),
            per_subject=_intervals(main, "subject_mean", "subject"),
            subjects=main["n_subjects"],
        )
        positive = "" if self.pos_label is None else f"; the positive class is {self.pos_label!r}"
        lines = [
            f"Evaluation: {self.protocol}, {len(self.splits)} fold(s){positive}",
            f"{self.metric}, with {self.confidence * 100:g}% intervals over subjects:",
            table.rename(columns={"per_subject": "mean of subjects"}).to_string(index=False),
        ]
        pairs = self.comparisons[self.comparisons["metric"] == self.metric]
        if len(pairs):
            shown = pairs[["model_a", "model_b", "difference", "p_holm"]]
            lines += ["Wilcoxon tests:", shown.to_string(index=False, float_format="{:.3g}".format)]
        counts = self.audit["status"].value_counts()
        lines.append(f"Audit: {', '.join(f'{n} {s}' for s, n in counts.items()) or 'not run'}")
        for status in "leak", "warning":
            for row in self.audit[self.audit["status"] == status].itertuples():
                whose = "" if pd.isna(row.model) else f" ({row.model})"
                text = f"{status}: {row.check}{whose}. {row.detail}"
                lines += textwrap.wrap(text, _WIDTH, initial_indent="  ", subsequent_indent="    ")
        return "\n".join(lines)


def _intervals(scores: pd.DataFrame, centre: str, prefix: str) -> list[str]:
    values = scores[[centre, f"{prefix}_low", f"{prefix}_high"]].to_numpy()
    return [f"{x:.3f}" + ("" if pd.isna(a) else f" [{a:.3f}, {b:.3f}]") for x, a, b in values]
