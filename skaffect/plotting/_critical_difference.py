"""Models' mean ranks, and which of them the data cannot tell apart."""

from dataclasses import field
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from .._steps.definition import component
from ..model_selection import Evaluation
from ._base import BLUE, GREY, INK, Canvas, Display, add_legend, dots
from ._results import rows_of, scope_of
from ._text import metric_title, short_label, short_labels

_NAME_ROW = 2  # in heights of a clique's row
_UNIT = 0.12  # inches of that height


def find_cliques(alike: Any) -> list[list[int]]:
    """Return groups whose members are all `alike`, none of which could take another.

    Every such pair is in one. Listing all such groups could take exponential time.
    """
    cliques: list[list[int]] = []
    covered = np.zeros_like(alike)
    for first, second in combinations(range(len(alike)), 2):
        if alike[first, second] and not covered[first, second]:
            members = [first, second]
            for other in range(len(alike)):
                if other not in members and alike[other, members].all():
                    members.append(other)
            covered[np.ix_(members, members)] = True
            cliques.append(sorted(members))
    return sorted(cliques)


@component
class CriticalDifferenceDisplay(Display):
    """A critical-difference diagram: models on an axis of mean rank, the best on the left.

    A bar joins models of which no two differ significantly. Its dots mark its members, since
    paired tests can tell a model from one neighbour and not from the next.

    Parameters
    ----------
    ranks : Series
        Each model's mean rank.
    cliques : list of lists
        The models on each bar.
    metric : str, default="score"
    alpha : float, default=0.05

    Attributes
    ----------
    points_, bars_, labels_, ax_, figure_
        What `plot` drew.
    """

    ranks: pd.Series = field(kw_only=False)
    cliques: list[Any] = field(kw_only=False)
    metric: str = "score"
    alpha: float = 0.05

    @classmethod
    def from_evaluation(
        cls,
        evaluation: Evaluation,
        *,
        metric: str | None = None,
        alpha: float = 0.05,
        ax: Canvas = None,
    ) -> Self:
        """Draw ranks over subjects. Two models differ if Wilcoxon's `p_holm` is under `alpha`.

        Several targets are averaged, as in the evaluation's `ranks`.
        """
        if not 0 < alpha < 1:
            raise ValueError(f"Expected alpha between 0 and 1, got {alpha!r}.")
        scope = scope_of(evaluation, metric, None)
        ranks = rows_of(evaluation.ranks, **scope).set_index("model")["mean_rank"].dropna()
        if len(ranks) < 2:
            raise ValueError(
                f"Expected ranks of at least two models, got {len(ranks)}. Evaluate several "
                "models, with a score that is defined for single subjects."
            )
        ranks = ranks.sort_values(kind="stable")
        tests = rows_of(evaluation.comparisons, **scope)
        tests = tests[tests["p_holm"] < alpha]
        a, b = (ranks.index.get_indexer(tests[column]) for column in ("model_a", "model_b"))
        alike, ranked = np.ones((len(ranks), len(ranks)), bool), (a >= 0) & (b >= 0)
        alike[a[ranked], b[ranked]] = alike[b[ranked], a[ranked]] = False
        cliques = [ranks.index[members].tolist() for members in find_cliques(alike)]
        return cls(ranks, cliques, metric=scope["metric"], alpha=alpha).plot(ax)

    def _depth(self) -> float:
        return len(self.cliques) + _NAME_ROW * ((len(self.ranks) + 1) // 2) + 1.5

    def _heights(self) -> list[float]:
        return [_UNIT * self._depth() + 0.4]

    def _draw(self, *axes: Any) -> None:
        from matplotlib.ticker import MaxNLocator

        (ax,), ranks = axes, self.ranks.sort_values(kind="stable")
        n = len(ranks)
        first, last = int(np.ceil(ranks.min()) - 1) or 1, min(int(ranks.max()) + 1, n)
        left, right = first - 0.04 * (last - first), last + 0.04 * (last - first)
        self.points_ = dots(ax, ranks.to_numpy(), np.zeros(n), color=INK, clip_on=False)
        self.bars_ = [
            ax.plot(
                ranks.loc[members].to_numpy(), [row] * len(members), "o-", color=BLUE, lw=2.5, ms=5
            )[0]
            for row, members in enumerate(self.cliques, 1)
        ]
        self.labels_ = []
        for i, (rank, name) in enumerate(zip(ranks, short_labels(ranks.index, 18), strict=True)):
            is_left = i < n / 2
            depth = len(self.cliques) + _NAME_ROW * (1 + (i if is_left else n - 1 - i))
            edge = left if is_left else right
            ax.plot([rank, rank, edge], [0, depth, depth], color=GREY, linewidth=0.8, zorder=1)
            text = f"{name} ({rank:.2f})" if is_left else f"({rank:.2f}) {name}"
            place = {"xytext": (-3 if is_left else 3, 0), "textcoords": "offset points"}
            style = {"ha": "right" if is_left else "left", "va": "center", "fontsize": "small"}
            self.labels_.append(ax.annotate(text, (edge, depth), **place, **style))
        ax.set(xlim=(left, right), ylim=(self._depth(), 0), yticks=[])
        ax.spines[:].set_visible(False)
        ax.spines["top"].set(visible=True, bounds=(first, last))
        ax.xaxis.set(ticks_position="top", label_position="top")
        ticks = np.array(MaxNLocator(8, integer=True).tick_values(first, last))
        ax.set_xticks(ticks[(ticks >= first) & (ticks <= last)])
        ax.set_xlabel(f"{short_label(metric_title(self.metric), 30)}: mean rank (1 is best)")
        if self.bars_:
            add_legend(
                ax, [(self.bars_[0], f"not told apart (Wilcoxon-Holm, p ≥ {self.alpha:g})")], 60
            )
            ax.get_legend().set_loc("upper center")
            ax.get_legend().set_bbox_to_anchor((0.5, 0))
