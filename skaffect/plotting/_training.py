"""Networks' losses over the epochs."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator

from .._steps.tree import walk
from ..model_selection import Evaluation
from ._base import BLUE, ORANGE, Canvas, Display, add_legend, dots
from ._results import fitted_of
from ._text import metric_title, short_label

_PARTS = {"train": (BLUE, "-", "training"), "valid": (ORANGE, "--", "validation")}


def _networks(estimator: Any) -> list[Any]:
    """Return the trained networks inside an estimator, each history once."""
    by_history: dict[int, Any] = {}
    for part in walk(estimator):
        if isinstance(history := getattr(part, "history", None), list) and history:
            by_history.setdefault(id(history), part)
    return list(by_history.values())


def histories_of(estimators: list[Any]) -> pd.DataFrame:
    """Return a row for each fold, network and epoch; none if there is no trained network."""
    rows = []
    for fold, estimator in enumerate(estimators):
        counts: Counter[str] = Counter()
        for network in _networks(estimator):
            kind = type(network).__name__
            counts[kind] += 1
            name = kind if counts[kind] == 1 else f"{kind} {counts[kind]}"
            for number, epoch in enumerate(network.history, 1):
                values = {key: value for key, value in epoch.items() if key != "batches"}
                rows.append({"network": name, "fold": fold, **values, "epoch": number})
    return pd.DataFrame(rows)


class TrainingCurveDisplay(Display):
    """Training and validation loss by epoch: a panel for each network, and lines for each fold.

    A dot marks each fold's lowest validation loss.

    Parameters
    ----------
    history : DataFrame
        With the columns ``network``, ``fold``, ``epoch``, and ``train_<key>`` or ``valid_<key>``.
    key : str, default="loss"
        What to draw, such as ``"acc"`` where a callback records ``valid_acc``.

    Attributes
    ----------
    lines_ : dict
        By ``(network, fold, "train" or "valid")``.
    axes_, ax_, figure_
        The panels, the first of them, and their figure.
    """

    _shares_x = False

    def __init__(self, history: pd.DataFrame, *, key: str = "loss") -> None:
        self.history = history
        self.key = key

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator | Sequence[BaseEstimator],
        *,
        key: str = "loss",
        ax: Canvas = None,
    ) -> Self:
        """Draw every skorch history in a fitted estimator, or in a list with one for each fold.

        Networks are found inside Pipelines, searches, ensembles and other meta-estimators.
        """
        folds = list(estimator) if isinstance(estimator, list | tuple) else [estimator]
        history = histories_of(folds)
        if history.empty:
            raise ValueError(
                "Expected a fitted network, or an estimator with one inside; got "
                f"{[type(fold).__name__ for fold in folds[:1]]}, with no history. Fit it first."
            )
        if not {f"{part}_{key}" for part in _PARTS} & set(history):
            known = {c[6:] for c in history.select_dtypes(float) if c[:6] in ("train_", "valid_")}
            raise ValueError(f"Expected a key among {sorted(known)}, got {key!r}.")
        return cls(history, key=key).plot(ax)

    @classmethod
    def from_evaluation(
        cls, evaluation: Evaluation, *, model: Hashable = None, key: str = "loss", ax: Canvas = None
    ) -> Self:
        """Draw one model's folds, from an evaluation with ``return_estimator=True``."""
        return cls.from_estimator(fitted_of(evaluation, model), key=key, ax=ax)

    def _heights(self) -> list[float]:
        return [2.8] * self.history["network"].nunique()

    def _draw(self, *axes: Any) -> None:
        from matplotlib.ticker import MaxNLocator

        self.lines_ = {}
        networks = self.history.groupby("network", sort=False)
        for ax, (network, own) in zip(axes, networks, strict=True):
            n_folds, entries = own["fold"].nunique(), {}
            weight = {"linewidth": 1.5} if n_folds == 1 else {"linewidth": 0.9, "alpha": 0.7}
            for fold, epochs in own.groupby("fold"):
                for part, (shade, dashes, label) in _PARTS.items():
                    values = epochs.set_index("epoch").get(f"{part}_{self.key}")
                    if values is None or values.isna().all():
                        continue
                    lone = "." if len(values) == 1 else ""
                    (line,) = ax.plot(values, color=shade, linestyle=dashes, marker=lone, **weight)
                    self.lines_[network, fold, part] = entries[label] = line
                    if (part, self.key) == ("valid", "loss"):
                        entries["lowest"] = dots(ax, [values.idxmin()], [values.min()], color=shade)
            add_legend(ax, [(artist, label) for label, artist in entries.items()])
            ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            folds = f", {n_folds} folds" * (n_folds > 1)
            ax.set_xlabel(f"Epoch of {short_label(network, 40)}{folds}")
            ax.set_ylabel(short_label(metric_title(self.key)))
