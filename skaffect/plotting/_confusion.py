"""Which classes are taken for which."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
from sklearn.metrics import ConfusionMatrixDisplay, confusion_matrix
from sklearn.utils.multiclass import unique_labels

from .._constraints import Rows
from .._dsp.jit import Array
from .._frame.pairing import check_order
from ..model_selection import Evaluation
from ._base import INK, Canvas, Display, choose
from ._results import predictions_of, rows_of
from ._text import short_labels

_MOST_WRITTEN = 12  # classes, for which the cells have room for numbers
_MOST_NAMED = 40


class ConfusionDisplay(Display):
    """A confusion matrix, shaded by the share of each true class so that rare classes show.

    Parameters
    ----------
    counts : int array of shape (n_classes, n_classes)
        A row for each true class.
    classes : array of shape (n_classes,)

    Attributes
    ----------
    matrix_ : sklearn.metrics.ConfusionMatrixDisplay
        With the image ``im_`` and the cells' ``text_``.
    ax_, figure_
        What `plot` drew on.

    Examples
    --------
    >>> from skaffect.plotting import ConfusionDisplay
    >>> ConfusionDisplay.from_predictions(["calm", "calm", "fear"], ["calm", "fear", "fear"]).counts
    array([[1, 1],
           [0, 1]])
    """

    def __init__(self, counts: Array, classes: Rows) -> None:
        self.counts = counts
        self.classes = classes

    @classmethod
    def from_predictions(
        cls, y_true: Rows, y_pred: Rows, *, classes: Rows | None = None, ax: Canvas = None
    ) -> Self:
        """Draw the counts of these labels, in the order of `classes`, or else sorted."""
        check_order(y_true, y_pred=y_pred)
        classes = unique_labels(y_true, y_pred) if classes is None else classes
        return cls(confusion_matrix(y_true, y_pred, labels=classes), classes).plot(ax)

    @classmethod
    def from_evaluation(
        cls,
        evaluation: Evaluation,
        *,
        model: Hashable = None,
        subject: Hashable = None,
        ax: Canvas = None,
    ) -> Self:
        """Draw one model (by default the first), over all subjects or for one."""
        rows = predictions_of(evaluation, model)
        if evaluation.classes is None:
            raise ValueError("Expected the evaluation of a classifier, got that of a regressor.")
        if subject is not None:
            rows = rows_of(rows, subject=choose(subject, rows["subject"].unique(), "subject"))
        return cls.from_predictions(
            rows["y_true"], rows["y_pred"], classes=evaluation.classes, ax=ax
        )

    def _size(self) -> tuple[float, float]:
        names = 0.07 * max(map(len, short_labels(self.classes, 18)))
        side = min(1.7 + 0.4 * len(self.classes), 7)
        return side + 1.5 + names, side + 0.7 + 0.6 * names * self._slanted()

    def _slanted(self) -> bool:
        return len(self.classes) * max(map(len, short_labels(self.classes, 18))) > 24

    def _draw(self, *axes: Any) -> None:
        (ax,), counts = axes, np.asarray(self.counts)
        shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        labels = short_labels(self.classes, 18)
        self.matrix_ = ConfusionMatrixDisplay(shares, display_labels=labels).plot(
            ax=ax,
            cmap="Blues",
            colorbar=False,
            include_values=len(counts) <= _MOST_WRITTEN,
            im_kw={"vmin": 0, "vmax": 100},
            text_kw={"fontsize": "medium" if len(counts) <= 5 else "x-small"},
        )
        if self.matrix_.text_ is not None:
            for cell, text in np.ndenumerate(self.matrix_.text_):
                share = f"\n{shares[cell]:.0f}%" if counts[cell[0]].any() else ""
                text.set(
                    text=f"{counts[cell]:,}{share}", color="white" if shares[cell] > 60 else INK
                )
        if len(counts) > _MOST_NAMED:
            ax.set(xticks=[], yticks=[])
        elif self._slanted():
            ax.set_xticks(
                range(len(labels)), labels, rotation=40, ha="right", rotation_mode="anchor"
            )
        ax.spines[:].set_visible(True)
        bar = ax.inset_axes([1.04, 0, 0.05, 1])
        self.figure_.colorbar(self.matrix_.im_, cax=bar, label="Share of the true class (%)")
        ax.set(xlabel="Predicted class", ylabel="True class")
