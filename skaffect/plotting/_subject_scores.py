"""How a score varies between people."""

from collections.abc import Hashable, Sequence
from itertools import cycle
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from ..model_selection import Evaluation
from ._base import GREY, INK, PALE, Canvas, Display, add_legend, choose, colour, dots, marker
from ._results import rows_of, scope_of
from ._text import metric_title, short_label, short_labels

_MOST_NAMED = 50  # subjects
_ROW = 0.19  # inches


class SubjectScoresDisplay(Display):
    """Each subject's score, the pooled score with its interval, and the baselines such as chance.

    Parameters
    ----------
    scores : DataFrame
        A row for each subject and a column for each model; NaN where undefined.
    pooled : DataFrame
        A row for each model, with ``pooled``, ``pooled_low`` and ``pooled_high``.
    baselines : dict, optional
        The pooled score of each.
    metric : str, default="score"
    by : {"subject", "model"}, default="subject"
        What gets a row. Subjects are sorted by their mean score, and up to 50 are named.

    Attributes
    ----------
    points_, pooled_, intervals_ : dict
        By model.
    baselines_ : dict
        Each baseline's line.
    axes_, ax_, figure_
        What `plot` drew.
    """

    def __init__(
        self,
        scores: pd.DataFrame,
        pooled: pd.DataFrame,
        *,
        baselines: dict[str, float] | None = None,
        metric: str = "score",
        by: str = "subject",
    ) -> None:
        self.scores = scores
        self.pooled = pooled
        self.baselines = baselines or {}
        self.metric = metric
        self.by = choose(by, ["subject", "model"], "value of by")

    @classmethod
    def from_evaluation(
        cls,
        evaluation: Evaluation,
        *,
        metric: str | None = None,
        models: Hashable | Sequence[Hashable] = None,
        target: Hashable = None,
        by: str = "subject",
        ax: Canvas = None,
    ) -> Self:
        """Draw `models` (by default all) in one `metric` and `target` (by default the first)."""
        scope = scope_of(evaluation, metric, target)
        pooled = rows_of(evaluation.scores, **scope).set_index("model")
        asked: Any = (
            evaluation.models if models is None else models if is_list_like(models) else [models]
        )
        names = [choose(name, pooled.index, "model") for name in asked]
        if not names:
            raise ValueError(f"Expected at least one of the models {evaluation.models}, got none.")
        own = rows_of(evaluation.subject_scores, **scope)
        return cls(
            own.pivot(index="subject", columns="model", values="score")[names],
            pooled.loc[names, ["pooled", "pooled_low", "pooled_high"]],
            baselines=pooled.loc[evaluation.baselines, "pooled"].dropna().to_dict(),
            metric=scope["metric"],
            by=by,
        ).plot(ax)

    def _heights(self) -> list[float]:
        n_subjects, n_models = self.scores.shape
        if self.by == "model":
            return [0.45 * n_models + 0.4]
        rows = _ROW * n_subjects + 0.3 if n_subjects <= _MOST_NAMED else 3.5
        return [rows, 0.22 * n_models + 0.15]

    def _size(self) -> tuple[float, float]:
        legend = 0.1 * self.scores.shape[1] * (self.by == "subject")
        return self._width, sum(self._heights()) + 0.8 + legend

    def _draw(self, *axes: Any) -> None:
        self.points_: dict[Any, Any] = {}
        draw = self._draw_subjects if self.by == "subject" else self._draw_swarms
        entries = draw(axes[0])
        self._draw_pooled(axes[-1])
        if self.by == "model":
            entries.append((self.pooled_[self.scores.columns[0]], "pooled, with interval"))
        self.baselines_ = {}
        for (name, score), dashes in zip(self.baselines.items(), cycle(["--", ":", "-."])):
            for ax in axes:
                self.baselines_[name] = ax.axvline(score, color=GREY, linestyle=dashes, linewidth=1)
            entries.append((self.baselines_[name], "mean baseline" if name == "mean" else name))
        add_legend(axes[0], entries, 24)
        axes[-1].set_xlabel(short_label(metric_title(self.metric), 40))

    def _draw_subjects(self, ax: Any) -> list[tuple[Any, Any]]:
        order = np.argsort(self.scores.mean(axis=1).fillna(-np.inf).to_numpy(), kind="stable")
        scores = self.scores.iloc[order]
        rows, named = np.arange(len(scores)), len(scores) <= _MOST_NAMED
        for i, (model, values) in enumerate(scores.items()):
            # Hollow marks let equal scores show through each other.
            style = {
                "color": colour(i),
                "mfc": "none" if i else colour(i),
                "mew": 1.2 if named else 0.6,
            }
            size = (6 if i else 5) if named else 2.5
            self.points_[model] = dots(
                ax, values.to_numpy(), rows, marker(i), markersize=size, **style
            )
        if named:
            ax.set_yticks(rows, short_labels(scores.index), fontsize="small")
            ax.grid(axis="y", color=PALE, linewidth=0.5)
            for row in rows[scores.isna().all(axis=1)]:
                place = {"transform": ax.get_yaxis_transform(), "va": "center"}
                place["bbox"] = {"color": "white", "pad": 1}  # over the baselines
                ax.text(0.01, row, "undefined", color=GREY, fontsize="small", **place)
            ax.set_ylim(-0.7, len(rows) - 0.3)
        else:
            ax.set(yticks=[], ylabel=f"{len(rows):,} subjects, sorted")
        return [(artist, model) for model, artist in self.points_.items()]

    def _draw_swarms(self, ax: Any) -> list[tuple[Any, Any]]:
        n = len(self.scores)
        # Multiples of the golden ratio scatter evenly, and the same way every time.
        offsets = 0.6 * ((0.5 + np.arange(n) * (5**0.5 - 1) / 2) % 1 - 0.5)
        style: Any = {"markersize": 5 if n <= _MOST_NAMED else 2.5, "alpha": 0.55, "mew": 0}
        for i, (model, values) in enumerate(self.scores.items()):
            self.points_[model] = dots(ax, values.to_numpy(), i + offsets, color=colour(0), **style)
        return [(self.points_[self.scores.columns[0]], "subject")]

    def _draw_pooled(self, ax: Any) -> None:
        self.pooled_, self.intervals_ = {}, {}
        for i, (model, own) in enumerate(self.pooled.iterrows()):
            shade, shape = (colour(i), marker(i)) if self.by == "subject" else (INK, "D")
            ends = own[["pooled_low", "pooled_high"]].to_numpy(float)
            (self.intervals_[model],) = ax.plot(
                ends, [i, i], color=shade, marker="|", linewidth=1.8
            )
            self.pooled_[model] = dots(ax, [own["pooled"]], [i], shape, color=shade, markersize=6)
        n = len(self.pooled)
        if self.by == "model":
            ax.set_yticks(range(n), short_labels(self.pooled.index))
        else:
            ax.set_yticks([(n - 1) / 2], ["Pooled"])
        ax.set_ylim(n - 0.4, -0.6)
