"""One person's predictions over time."""

from collections.abc import Hashable
from dataclasses import field
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd

from .._constraints import Rows
from .._dsp.jit import Array
from .._frame.index import has_level, level
from .._frame.pairing import check_order
from .._steps.definition import component
from ..model_selection import Evaluation
from ._base import BLUE, GREY, INK, Canvas, Display, add_legend, choose, colour, dots, marker
from ._results import predictions_of, rows_of, scope_of
from ._text import short_label, short_labels

_PROBABILITY = "proba_"
_MOST_NAMED = 12  # recordings
_NAME_SHARE = 0.03  # of the axis, which a recording's name covers
_MOST_MARKED = 200  # windows
_MOST_BLOCKS = 40  # more would spill over their neighbours
_TRUTH = "#BBBBBB"


def _one_person(table: pd.DataFrame, subject: Any, recording: Any) -> tuple[pd.DataFrame, Any]:
    if subject is not None or table["subject"].notna().any():
        subject = choose(subject, table["subject"].dropna().unique().tolist(), "subject")
        table = rows_of(table, subject=subject)
    if recording is not None:
        known = table["recording"].unique().tolist()
        table = rows_of(table, recording=choose(recording, known, "recording"))
    return table.reset_index(drop=True), subject


def _timeline(table: pd.DataFrame) -> tuple[Array, Array, list[tuple[Any, float, float]]]:
    """Return each point's row and time, with row -1 at each break, and each recording's span."""
    timed = table["start"].notna().all()
    recordings = table.reset_index(drop=True).groupby("recording", sort=False, dropna=False)
    rows, times, spans = [], [], []
    clock = 0.0
    for name, own in recordings:
        own = own.sort_values("start", kind="stable")
        starts = own["start"].to_numpy(float) if timed else np.arange(len(own), dtype=float)
        steps = np.diff(starts)
        step = np.median(steps[steps > 0]) if steps.any() else 1.0
        if recordings.ngroups > 1:
            starts = starts - starts[0] + clock
        breaks = [*(np.flatnonzero(steps > 1.5 * step) + 1), len(own)]
        rows.append(np.insert(own.index.to_numpy(), breaks, -1))
        times.append(np.insert(starts, breaks, np.nan))
        clock = starts[-1] + step
        spans.append((name, starts[0] - step / 2, clock - step / 2))
    return np.concatenate(rows), np.concatenate(times), spans


@component
class TimeCourseDisplay(Display):
    """One subject's predictions and the truth, window by window.

    Several recordings are laid end to end. A line breaks where windows are missing.

    Parameters
    ----------
    table : DataFrame
        With ``recording`` and ``start``, and any of ``y_true``, ``y_pred`` and ``proba_<class>``.
    classes : array, optional
        None for numbers.
    subject : label, optional
    name : str, default="Value"
        What the numbers are.

    Attributes
    ----------
    lines_ : dict
        By the table's column.
    axes_, ax_, figure_
        The panels, the first of them, and their figure.
    """

    table: pd.DataFrame = field(kw_only=False)
    classes: Rows | None = None
    subject: Hashable = None
    name: Hashable = "Value"

    @classmethod
    def from_evaluation(
        cls,
        evaluation: Evaluation,
        *,
        subject: Hashable = None,
        recording: Hashable = None,
        model: Hashable = None,
        target: Hashable = None,
        ax: Canvas = None,
    ) -> Self:
        """Draw one `subject`, `model` and `target` (by default the first of each)."""
        target = scope_of(evaluation, None, target)["target"]
        rows = rows_of(predictions_of(evaluation, model), target=target)
        # A splitter that repeats predicts a row more than once: the first time counts.
        rows = rows.sort_values("position", kind="stable").drop_duplicates("position")
        table, subject = _one_person(rows, subject, recording)
        name = "Value" if target is None else target
        return cls(table, classes=evaluation.classes, subject=subject, name=name).plot(ax)

    @classmethod
    def from_windows(
        cls,
        predictions: pd.Series | pd.DataFrame,
        y: Rows | None = None,
        *,
        subject: Hashable = None,
        recording: Hashable = None,
        ax: Canvas = None,
    ) -> Self:
        """Draw what `skaffect.windowing.predict_windows` returns.

        Parameters
        ----------
        predictions : Series or DataFrame
            Indexed by window: classes, floats, or a column of probabilities for each class.
        y : array-like, optional
            The truth for each row that was given to the Pipeline; for each window, if the index
            has no ``row`` level.
        subject, recording : label, optional
            By default all recordings of the first subject.
        ax : Axes, list of Axes or Figure, optional
        """
        table = pd.DataFrame({"start": level(predictions, "start")})
        for name in ("subject", "recording"):
            table[name] = level(predictions, name) if has_level(predictions, name) else None
        if y is not None:
            check_order(predictions, y=y)
            by_row = has_level(predictions, "row")
            places = level(predictions, "row") if by_row else np.arange(len(table))
            n = places.max(initial=-1) + 1
            if np.ndim(y) != 1 or len(y) < n or (len(y) > n and not by_row):
                raise ValueError(f"Expected y as {n} labels in a vector, got shape {np.shape(y)}.")
            table["y_true"] = np.asarray(y)[places]
        if isinstance(predictions, pd.DataFrame):
            classes, values = predictions.columns, predictions.to_numpy(float)
            if (values < 0).any() or (np.abs(values.sum(axis=1) - 1) > 1e-3).any():
                raise ValueError(
                    "Expected a DataFrame to hold probabilities, which sum to 1 in each row. "
                    "Pass other values one column at a time."
                )
            table[[f"{_PROBABILITY}{name}" for name in classes]] = values
        else:
            table["y_pred"], classes = predictions.to_numpy(), None
            if predictions.dtype.kind != "f":
                classes = np.unique(table["y_pred"])
            elif y is not None and table["y_true"].dtype.kind not in "biuf":
                raise ValueError("Expected y as numbers, like the predictions. Leave y out.")
        if classes is not None and y is not None:
            classes = pd.Index(classes).union(table["y_true"].dropna().unique())
        table, subject = _one_person(table, subject, recording)
        return cls(table, classes=classes, subject=subject).plot(ax)

    def _probabilities(self) -> dict[Any, str]:
        """Return the column of each class to draw; of two, the last says it all."""
        columns = {c: f"{_PROBABILITY}{c}" for c in ([] if self.classes is None else self.classes)}
        known = [
            (name, column)
            for name, column in columns.items()
            if column in self.table and self.table[column].notna().any()
        ]
        return dict(known[-1:] if len(columns) == 2 else known)

    def _heights(self) -> list[float]:
        if self.classes is None:
            return [3.0]
        has_labels = "y_true" in self.table or "y_pred" in self.table
        labels = [min(0.8 + 0.22 * len(self.classes), 8)] * has_labels
        return [2.2] * bool(self._probabilities()) + labels

    def _size(self) -> tuple[float, float]:
        return self._width, sum(self._heights()) + 1.2 + 0.18 * len(self._probabilities())

    def _draw(self, *axes: Any) -> None:
        rows, times, spans = _timeline(self.table)
        points = self.table.reset_index(drop=True).reindex(rows)
        size = 4 if len(self.table) <= _MOST_MARKED else 1.5
        self.lines_: dict[str, Any] = {}
        if probabilities := self._probabilities():
            for i, column in enumerate(probabilities.values()):
                style = {"color": colour(i), "marker": marker(i), "markersize": size - 1}
                (self.lines_[column],) = axes[0].plot(times, points[column], linewidth=1, **style)
            # A bare "1" would not say what it is.
            entries = [(self.lines_[c], f"class {name}") for name, c in probabilities.items()]
            add_legend(axes[0], entries)
            axes[0].set(ylabel="Probability", ylim=(-0.04, 1.04))
        if "y_true" in points or "y_pred" in points:
            self._draw_labels(axes[-1], times, points, size)
        self._draw_recordings(axes, spans)

    def _draw_labels(self, ax: Any, times: Array, points: pd.DataFrame, size: float) -> None:
        values = {name: points[name] for name in ("y_true", "y_pred") if name in points}
        if self.classes is None:
            styles = {
                "y_true": {"color": GREY, "linewidth": 2, "marker": "s", "markersize": size - 1},
                "y_pred": {"color": BLUE, "linewidth": 1, "marker": "o", "markersize": size - 1},
            }
            ax.set_ylabel(short_label(self.name))
        else:
            codes = {name: code for code, name in enumerate(self.classes)}
            values = {name: labels.map(codes) for name, labels in values.items()}
            block = {"marker": "s"} if len(times) <= _MOST_BLOCKS else {"marker": "|", "mew": 3}
            styles = {
                "y_true": {"color": _TRUTH, "linestyle": "", "markersize": 9, **block},
                "y_pred": {"color": INK, "linestyle": "", "marker": "o", "markersize": size - 0.5},
            }
            ax.set_yticks(range(len(codes)), short_labels(codes, 16))
            ax.set(ylabel="Class", ylim=(-0.6, len(codes) - 0.4))
        for name, series in values.items():
            self.lines_[name] = dots(ax, times, series.to_numpy(float))
            self.lines_[name].set(**{"linestyle": "-", **styles[name]})
        titles = {"y_true": "true", "y_pred": "predicted"}
        add_legend(ax, [(self.lines_[name], titles[name]) for name in values])

    def _draw_recordings(self, axes: Any, spans: list[tuple[Any, float, float]]) -> None:
        names, begins, ends = zip(*spans, strict=True)
        label = "Window's start (s)" if self.table["start"].notna().all() else "Row"
        whose = [] if self.subject is None else [f"subject {short_label(self.subject)}"]
        if len(spans) > 1:
            label += ", recordings end to end"
        elif not pd.isna(names[0]):
            whose.append(f"recording {short_label(names[0], 16)}")
        bottom = axes[-1]
        if 1 < len(spans) <= _MOST_NAMED:
            for ax, begin in product(axes, begins[1:]):
                ax.axvline(begin, color=_TRUTH, linewidth=0.7, zorder=0)
            centres = np.add(begins, ends) / 2
            clear = np.diff(centres, prepend=-np.inf) > _NAME_SHARE * (ends[-1] - begins[0])
            labels = np.array(short_labels(names, 16), object)
            # Upright names, since a short recording leaves no room for a level one.
            bottom = bottom.secondary_xaxis(0)
            bottom.set_xticks(centres[clear], labels[clear], fontsize="small", rotation=90)
            bottom.tick_params(length=0, pad=22)
        bottom.set_xlabel(f"{label}\n{', '.join(whose)}" if whose else label)
