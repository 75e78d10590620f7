"""Ratings and predictions on the plane of valence and arousal."""

from collections.abc import Hashable
from dataclasses import field
from typing import Any, Self

import numpy as np
import pandas as pd

from .._constraints import Ratings, Rows, Scale, Thresholds
from .._dsp.jit import Array
from .._ratings import dimension_name, find_dimension, level_edges, scale_ends
from .._steps.definition import component
from ..labels import quadrants
from ..model_selection import Evaluation
from ._base import BLUE, GREY, ORANGE, Canvas, Display, add_legend, dots
from ._results import predictions_of

AXES = ("valence", "arousal")
_MOST_LINKS = 200
_CORNERS = {"LALV": (0, 0), "LAHV": (1, 0), "HALV": (0, 1), "HAHV": (1, 1)}


def _points(ratings: Any) -> Array:
    if not hasattr(ratings, "keys") or isinstance(ratings, pd.Series):
        raise TypeError(
            f"Expected a DataFrame or dict with {list(AXES)}, got a {type(ratings).__name__}. "
            "Name the columns: pd.DataFrame(ratings, columns=[...])."
        )
    columns = [pd.Series(find_dimension(ratings, name)) for name in AXES]
    return np.column_stack([column.to_numpy(float, na_value=np.nan) for column in columns])


@component
class ArousalValenceDisplay(Display):
    """Ratings on the plane of valence (across) and arousal (up), and the quadrants' counts.

    Equal ratings share one circle, whose area grows with their number.

    Parameters
    ----------
    ratings : array of shape (n, 2)
        Valence and arousal.
    predicted : array of shape (n, 2), optional
    limits : array of shape (2, 2), optional
        The ends of the two scales.
    thresholds : (float, float), optional
        Where each dimension turns high.
    counts : dict, optional
        The ratings in each quadrant, by the names of `skaffect.labels.quadrants`.

    Attributes
    ----------
    ratings_, predicted_, ax_, figure_
        What `plot` drew.

    Examples
    --------
    >>> from skaffect.plotting import ArousalValenceDisplay
    >>> ratings = {"valence": [2, 3, 8], "arousal": [8, 7, 2]}
    >>> ArousalValenceDisplay.from_ratings(ratings, "deap").counts
    {'LALV': 0, 'LAHV': 1, 'HALV': 2, 'HAHV': 0}
    """

    ratings: Array = field(kw_only=False)
    predicted: Array | None = None
    limits: Rows | None = None
    thresholds: Rows | None = None
    counts: dict[str, int] | None = None

    _width, _height = 5.0, 4.5

    @classmethod
    def from_ratings(
        cls,
        ratings: Ratings,
        scale: Scale | None = None,
        *,
        predicted: Ratings | None = None,
        threshold: Thresholds = None,
        ties: str = "high",
        ax: Canvas = None,
    ) -> Self:
        """Draw a table with ``valence`` and ``arousal``, and `predicted`, a table like it.

        `scale`, `threshold` and `ties` are those of `skaffect.labels.quadrants`. Without a scale
        there are no quadrants. Rows with a missing rating are left out.
        """
        points, guesses = _points(ratings), None if predicted is None else _points(predicted)
        if guesses is not None and len(guesses) != len(points):
            raise ValueError(
                f"Expected one prediction per rating, {len(points)}; got {len(guesses)}."
            )
        if scale is None:
            if threshold is not None:
                raise ValueError("Expected scale= with threshold=, such as scale=(1, 9).")
            return cls(points, predicted=guesses).plot(ax)
        found = pd.Series(quadrants(ratings, scale, threshold=threshold, ties=ties, missing="keep"))
        limits = [scale_ends(scale, name) for name in AXES]
        return cls(
            points,
            predicted=guesses,
            limits=limits,
            thresholds=[
                level_edges(threshold, 2, *pair)[0] for pair in zip(limits, AXES, strict=True)
            ],
            counts={name: int((found == name).sum()) for name in _CORNERS},
        ).plot(ax)

    @classmethod
    def from_evaluation(
        cls,
        evaluation: Evaluation,
        scale: Scale | None = None,
        *,
        model: Hashable = None,
        ax: Canvas = None,
    ) -> Self:
        """Draw the truth and one model's predictions, where the targets include both dimensions."""
        rows = predictions_of(evaluation, model)
        targets = rows["target"].map(dimension_name) if "target" in rows else pd.Series([])
        if not set(AXES) <= set(targets):
            raise ValueError(
                f"Expected an evaluation of the targets {list(AXES)}, got {sorted(set(targets))}. "
                "Pass y to evaluate as a DataFrame with those columns."
            )
        true, predicted = (
            {name: rows[column][targets == name].to_numpy() for name in AXES}
            for column in ("y_true", "y_pred")
        )
        return cls.from_ratings(true, scale, predicted=predicted, ax=ax)

    def _draw(self, *axes: Any) -> None:
        (ax,), ratings = axes, np.asarray(self.ratings, float)
        places, n = np.unique(ratings[np.isfinite(ratings).all(axis=1)], axis=0, return_counts=True)
        many, most = len(places) > _MOST_LINKS, n.max(initial=1)
        areas = n * min(6 if many else 30, 400 / most)
        self.ratings_ = ax.scatter(
            *places.T, s=areas, color=BLUE, alpha=0.6, linewidths=0, rasterized=many
        )
        entries = [(self.ratings_, "rated" + f" (largest: {most:,})" * int(most > 1))]
        self.predicted_ = None
        if self.predicted is not None:
            predicted = np.asarray(self.predicted, float)
            size = 2 if len(predicted) > _MOST_LINKS else 5
            self.predicted_ = dots(
                ax, predicted[:, 0], predicted[:, 1], "^", color=ORANGE, markersize=size, mew=0
            )
            entries.append((self.predicted_, "predicted"))
            if len(predicted) <= _MOST_LINKS:
                links = np.stack([ratings, predicted, np.full_like(ratings, np.nan)], axis=1)
                ax.plot(*links.reshape(-1, 2).T, color=GREY, linewidth=0.4, zorder=0)
        if self.limits is not None:
            ax.update_datalim(np.transpose(self.limits))
        if self.thresholds is not None:
            ax.axvline(self.thresholds[0], color=GREY, linewidth=0.8, linestyle="--")
            ax.axhline(self.thresholds[1], color=GREY, linewidth=0.8, linestyle="--")
        ax.margins(0.12 if self.counts else 0.05)
        for name, count in (self.counts or {}).items():
            right, top = _CORNERS[name]
            ax.text(
                *(0.015 + 0.97 * np.array([right, top])),
                f"{name}: {count:,}",
                transform=ax.transAxes,
                ha=("left", "right")[right],
                va=("bottom", "top")[top],
                fontsize="small",
            )
        add_legend(ax, entries)
        ax.get_legend().legend_handles[0].set_sizes([30])
        ax.set(xlabel="Valence", ylabel="Arousal", box_aspect=1)
