"""Which sensors and features a model relies on."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import field
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.metrics import check_scoring
from sklearn.utils import check_consistent_length, check_random_state, check_scalar
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted
from tqdm.auto import tqdm

from .. import metrics
from .._compat import safe_indexing
from .._constraints import Rows, Scoring, Seed
from .._frame.index import has_level, level
from .._frame.pairing import check_order
from .._steps.definition import component
from ..model_selection import Evaluation
from ._base import BLUE, GREY, INK, Canvas, Display, add_legend, dots
from ._permutation import labels_vary, score_drops
from ._results import fitted_of
from ._text import metric_title, short_label, short_labels

_QUIET_SECONDS = 2


def _measure(
    folds: list[tuple[Any, Any, Any, Any]],
    by: Any,
    scoring: Any,
    within_subject: bool,
    n_repeats: int,
    random_state: Any,
    n_jobs: int | None,
) -> tuple[list[pd.DataFrame], str]:
    """Return the drops of each (model, X, y, scored) whose labels vary, and the metric's name."""
    if not isinstance(by, Mapping) and by not in ("sensor", "feature"):
        raise ValueError(f'Expected by as "sensor", "feature" or a dict of columns; got {by!r}.')
    check_scalar(n_repeats, "n_repeats", Integral, min_val=1, max_val=10_000)
    model = folds[0][0]
    if scoring is None:
        scoring = "balanced_accuracy" if is_classifier(model) else "ccc"
    scorer = check_scoring(model, getattr(metrics, f"{scoring}_scorer", scoring))
    folds = [fold for fold in folds if labels_vary(*fold[1:], within_subject)]
    if not folds:
        raise ValueError(
            "Expected labels that vary among the rows that are shuffled together, but they never "
            "do. Pass within_subject=False, and hold out several subjects at once."
        )
    seeds = check_random_state(random_state).randint(2**31 - 1, size=len(folds))
    results = Parallel(n_jobs, return_as="generator")(
        delayed(score_drops)(*fold, scorer, by, within_subject, n_repeats, seed)
        for fold, seed in zip(folds, seeds, strict=True)
    )
    quiet: Any = {"disable": None, "delay": _QUIET_SECONDS, "leave": False}
    drops = list(tqdm(results, "Importance", len(folds), unit="fold", **quiet))
    return drops, scoring.removeprefix("neg_") if isinstance(scoring, str) else "score"


@component
class ImportanceDisplay(Display):
    """Permutation importance: how much worse the score gets when a sensor or feature is shuffled.

    A sensor's features are shuffled together, so they cannot stand in for each other. Single
    features can, and then each looks unimportant.

    Parameters
    ----------
    importances : DataFrame
        The fall in score, with a column for each sensor or feature, and a row for each `unit`.
    metric : str, default="score"
    unit : str, default="repeat"
    top : int, default=20
        How many to draw, from the highest mean down.

    Attributes
    ----------
    bars_, points_, ax_, figure_
        What `plot` drew: the means, and each row's value.
    """

    importances: pd.DataFrame = field(kw_only=False)
    metric: str = "score"
    unit: str = "repeat"
    top: int = 20

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        X: Rows,
        y: Rows,
        *,
        by: str | Mapping[str, Sequence[str]] = "sensor",
        scoring: Scoring = None,
        within_subject: bool = True,
        n_repeats: int = 5,
        top: int = 20,
        random_state: Seed = 0,
        ax: Canvas = None,
    ) -> Self:
        """Measure a fitted model on `X` and `y`, which should be of subjects that it has not seen.

        Parameters
        ----------
        estimator : fitted estimator
            A Pipeline's features are computed once, and shuffled where they first form a table.
            For a model that reads signals, such as a network, the signals are shuffled.
        X, y
            What ``estimator.score`` takes.
        by : {"sensor", "feature"} or dict, default="sensor"
            A sensor is a signal with its beats and parts, or an accelerometer's axes. A dict
            gives your own groups of the columns of `X`, as ``{"wrist": ["bvp", "eda"]}``.
        scoring : str or callable, optional
            A scorer, or the name of one of scikit-learn's or of `skaffect.metrics`, such as
            ``"gmean"``. By default balanced accuracy, or the CCC.
        within_subject : bool, default=True
            Shuffle among the rows of each subject in the index, so that no row mixes two people.
        n_repeats : int, default=5
        top : int, default=20
        random_state : int, RandomState or None, default=0
        ax : Axes or Figure, optional
        """
        check_is_fitted(estimator)
        check_order(X, y=y)
        check_consistent_length(X, y)
        check_scalar(top, "top", Integral, min_val=1)
        settings = by, scoring, within_subject, n_repeats, random_state
        (drops,), metric = _measure([(estimator, X, y, np.ones(len(y), bool))], *settings, None)
        return cls(drops, metric=metric, top=top).plot(ax)

    @classmethod
    def from_evaluation(
        cls,
        evaluation: Evaluation,
        X: Rows,
        y: Rows,
        *,
        model: Hashable = None,
        by: str | Mapping[str, Sequence[str]] = "sensor",
        scoring: Scoring = None,
        within_subject: bool = True,
        n_repeats: int = 5,
        top: int = 20,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        ax: Canvas = None,
    ) -> Self:
        """Measure each fold's `model` on that fold's test rows, `n_jobs` folds at a time.

        The evaluation needs ``return_estimator=True``, and `X` and `y` are what it was given.
        Rows that its ``scored=`` left out reach the model, but are neither shuffled nor scored.
        Folds with a single label are left out. The other parameters are as in `from_estimator`.
        """
        models = fitted_of(evaluation, model)
        check_consistent_length(X, y)
        check_scalar(top, "top", Integral, min_val=1)
        _check_same_data(evaluation, X, y)
        scored = np.isin(np.arange(len(y)), evaluation.predictions["position"])
        folds = [
            (fitted, safe_indexing(X, test), safe_indexing(y, test), scored[test])
            for fitted, (_, test) in zip(models, evaluation.splits, strict=True)
        ]
        drops, metric = _measure(
            folds, by, scoring, within_subject, n_repeats, random_state, n_jobs
        )
        means = pd.DataFrame([fold.mean() for fold in drops])
        return cls(means, metric=metric, unit="fold", top=top).plot(ax)

    def _heights(self) -> list[float]:
        return [0.26 * min(self.importances.shape[1], self.top) + 0.5]

    def _draw(self, *axes: Any) -> None:
        (ax,), means = axes, self.importances.mean().sort_values(ascending=False, kind="stable")
        shown = means.iloc[: self.top]
        rows, values = np.arange(len(shown)), self.importances[shown.index].to_numpy()
        self.bars_ = ax.barh(rows, shown, height=0.7, color=BLUE, alpha=0.6)
        heights = rows + np.linspace(-0.25, 0.25, len(values) + 2)[1:-1, None]
        self.points_ = dots(
            ax, values.ravel(), heights.ravel(), color=INK, markersize=2.5, alpha=0.6, mew=0
        )
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.set_yticks(rows, short_labels(shown.index, 28), fontsize="small")
        ax.set_ylim(len(rows) - 0.4, -0.6)
        among = f" ({len(shown)} of {len(means)} shown)" * (len(shown) < len(means))
        ax.set_xlabel(f"{short_label(metric_title(self.metric))}: loss when shuffled{among}")
        add_legend(ax, [(self.bars_, "mean"), (self.points_, f"each {self.unit}")])


def _check_same_data(evaluation: Any, X: Any, y: Any) -> None:
    """Raise if the rows have moved, as a model would then be scored on its training subjects."""
    rows = evaluation.predictions
    places = rows["position"].to_numpy()
    same = places.max() < len(X)
    if same and "target" not in rows:
        same = np.array_equal(np.ravel(y)[places], rows["y_true"])
    for name in ("subject", "recording", "start"):
        if same and has_level(X, name):
            now, then = pd.Index(level(X, name)[places]), pd.Index(rows[name].to_numpy())
            # Subjects of other names than the index's came from groups=.
            same = now.equals(then) or (name == "subject" and not then.isin(now).all())
    if not same:
        raise ValueError("Expected the X and y that evaluate was given, in the same order.")
