"""An evaluation as one HTML file."""

import os
from collections.abc import Iterator, Mapping
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.metrics import PredictionErrorDisplay

from .._files import replacing
from .._ratings import dimension_name
from ..model_selection import Evaluation
from . import _report_tables as tables
from ._affect_plane import AXES, ArousalValenceDisplay
from ._base import BLUE, WIDTH, Display
from ._confusion import ConfusionDisplay
from ._critical_difference import CriticalDifferenceDisplay
from ._html import Html, figure, page, tag
from ._results import check_evaluation, predictions_of, rows_of, targets_of
from ._subject_scores import SubjectScoresDisplay
from ._text import metric_title
from ._time_course import TimeCourseDisplay
from ._training import TrainingCurveDisplay, histories_of

_MOST_MODELS_TOGETHER = 4  # on one subject's row
_MOST_MODELS_IN_DETAIL = 12
_MOST_TARGETS_DRAWN = 6
_MOST_OPEN_ROWS = 15
_MOST_POINTS = 2000
_FEWEST_FOR_INTERVALS = 10  # subjects


class _Errors(Display):
    """scikit-learn's picture of the truth against a regressor's predictions."""

    _width = 0.75 * WIDTH

    def __init__(self, rows: Any) -> None:
        self.rows = rows

    def _draw(self, *axes: Any) -> None:
        from matplotlib.ticker import AutoLocator

        PredictionErrorDisplay.from_predictions(
            self.rows["y_true"].to_numpy(),
            self.rows["y_pred"].to_numpy(),
            kind="actual_vs_predicted",
            subsample=_MOST_POINTS,
            random_state=0,
            ax=axes[0],
            scatter_kwargs={"color": BLUE, "s": 12, "alpha": 0.5, "lw": 0, "rasterized": True},
        )
        for axis in axes[0].xaxis, axes[0].yaxis:
            axis.set_major_locator(AutoLocator())  # round numbers


def _of(target: Any) -> str:
    return "" if target is None else f" of {target}"


def _folded(summary: str, *content: Html) -> Html:
    return tag("details", tag("summary", summary), *content)


def _scores(evaluation: Any, n_subjects: int) -> Iterator[Html]:
    yield tag("h2", "Scores")
    note = (
        "A pooled score takes all predictions together. A subject's own score counts where it is "
        f"defined. Brackets hold {100 * evaluation.confidence:g}% intervals, from resampling "
        "subjects."
    )
    if evaluation.pos_label is not None:
        note += f" The positive class, as for F1 and sensitivity, is {evaluation.pos_label}."
    if 1 < n_subjects < _FEWEST_FOR_INTERVALS:
        note += f" With only {n_subjects} subjects, such intervals are too narrow."
    yield tag("p", note, style="note")
    for metric, greater in evaluation.greater_is_better.items():
        for i, target in enumerate(targets_of(evaluation)):
            heading = (
                f"{metric_title(metric)}{_of(target)}{'' if greater else ' (lower is better)'}"
            )
            scores = tables.score_table(evaluation, metric, target)
            if metric != evaluation.metric:
                yield _folded(heading, scores)
                continue
            yield tag("h3", heading)
            yield scores
            draw = partial(SubjectScoresDisplay.from_evaluation, evaluation, target=target)
            if i < _MOST_TARGETS_DRAWN:
                by = "subject" if len(evaluation.models) <= _MOST_MODELS_TOGETHER else "model"
                yield figure(partial(draw, by=by), f"{heading}, for each subject and pooled.")
            yield _folded(f"{heading} for each subject", tables.subject_table(evaluation, target))


def _comparisons(evaluation: Any, n_subjects: int) -> Iterator[Html]:
    yield tag("h2", "Comparisons")
    yield from tables.comparison_notes(evaluation, n_subjects)
    if rows_of(evaluation.ranks, metric=evaluation.metric)["mean_rank"].count() > 2:
        yield figure(
            partial(CriticalDifferenceDisplay.from_evaluation, evaluation, alpha=tables.ALPHA),
            "Mean ranks over subjects. A bar joins models that the tests do not tell apart.",
        )
    for heading, tests in (
        ("Between models", evaluation.comparisons),
        ("Against the baselines", evaluation.against_baselines),
    ):
        if tests is not None and len(tests := rows_of(tests, metric=evaluation.metric)):
            table = tables.comparison_table(tests)
            is_long = len(tests) > _MOST_OPEN_ROWS
            yield _folded(heading, table) if is_long else tag("div", tag("h3", heading), table)


def _typical_subject(evaluation: Any, model: Any, target: Any) -> Any:
    """Return the subject with the median score, so that the example flatters nobody."""
    own = rows_of(evaluation.subject_scores, model=model, metric=evaluation.metric, target=target)
    own = own.sort_values("score", kind="stable")
    return own["subject"].iloc[max(own["score"].count() - 1, 0) // 2]


def _model_figures(evaluation: Any, model: Any) -> Iterator[Html]:
    rows, targets = predictions_of(evaluation, model), targets_of(evaluation)
    given = {"evaluation": evaluation, "model": model}
    if evaluation.classes is not None:
        draw = partial(ConfusionDisplay.from_evaluation, **given)
        yield figure(
            draw, "Confusion over all subjects: rows counted, and their share of the class."
        )
    for target in targets[:_MOST_TARGETS_DRAWN]:
        if evaluation.classes is None:
            own = rows_of(rows, target=target)
            drawn = f", for {_MOST_POINTS:,} rows drawn at random" * (len(own) > _MOST_POINTS)
            yield figure(_Errors(own).plot, f"Truth against predictions{_of(target)}{drawn}.")
        subject = _typical_subject(evaluation, model, target)
        if rows_of(rows, subject=subject)["start"].nunique() > 1:
            yield figure(
                partial(TimeCourseDisplay.from_evaluation, **given, subject=subject, target=target),
                f"Predictions{_of(target)} over time for the median subject, {subject}.",
            )
    if all(list(map(dimension_name, targets)).count(name) == 1 for name in AXES):
        plane = partial(ArousalValenceDisplay.from_evaluation, **given)
        yield figure(plane, "Ratings and predictions on the plane of valence and arousal.")
    if evaluation.estimators and not histories_of(evaluation.estimators[model][:1]).empty:
        yield figure(
            partial(TrainingCurveDisplay.from_evaluation, **given), "Training in each fold."
        )


def _models(evaluation: Any) -> Iterator[Html]:
    yield tag("h2", "Predictions")
    scores = rows_of(evaluation.scores, metric=evaluation.metric).groupby("model")["pooled"].mean()
    lower_first = not evaluation.greater_is_better[evaluation.metric]
    best_first = (
        scores.loc[evaluation.models].sort_values(ascending=lower_first, kind="stable").index
    )
    if len(best_first) > _MOST_MODELS_IN_DETAIL:
        yield tag(
            "p", f"Of the {_MOST_MODELS_IN_DETAIL} models with the best pooled score.", style="note"
        )
    for i, model in enumerate(best_first[:_MOST_MODELS_IN_DETAIL]):
        figures = _model_figures(evaluation, model)
        yield _folded(model, *figures) if i else tag("div", tag("h3", model), *figures)


def write_report(
    evaluation: Evaluation,
    path: str | os.PathLike[str],
    title: str = "Evaluation",
    *,
    displays: Mapping[str, Any] | None = None,
) -> Path:
    """Write an evaluation's audit, scores, comparisons and figures as one HTML file.

    The page has no scripts and loads nothing. Writing needs no screen, and opens no pyplot figure.

    Parameters
    ----------
    evaluation : Evaluation
        What `skaffect.model_selection.evaluate` returns.
    path : str or path
        A file that is there is replaced, once the new one is complete.
    title : str, default="Evaluation"
    displays : dict, optional
        More of this module's displays to include, by caption, such as an `ImportanceDisplay`.

    Returns
    -------
    Path
    """
    check_evaluation(evaluation)
    path, displays = Path(path).expanduser(), displays or {}
    if not isinstance(displays, Mapping) or not all(
        isinstance(d, Display) for d in displays.values()
    ):
        raise TypeError(f"Expected a dict from captions to skaffect's displays, got {displays!r}.")
    if path.is_dir():
        raise IsADirectoryError(
            f"Expected a file's name, such as {path / 'report.html'}; got a folder."
        )
    with replacing(path) as draft:
        n_subjects = evaluation.subject_scores["subject"].nunique()
        counts = (
            tables.counted(len(evaluation.models), "model"),
            tables.counted(n_subjects, "subject"),
            tables.counted(evaluation.predictions["position"].nunique(), "scored row"),
        )
        body = [
            tag("h1", title),
            tag(
                "p", f"{evaluation.task.capitalize()}, {evaluation.protocol}: {', '.join(counts)}."
            ),
            *tables.audit_section(evaluation),
            *_scores(evaluation, n_subjects),
            *_comparisons(evaluation, n_subjects),
            *_models(evaluation),
            *[tag("h2", "Further figures")] * bool(displays),
            *(figure(copy(display).plot, caption) for caption, display in displays.items()),
            *tables.protocol_section(evaluation),
        ]
        draft.write_text(page(title, body), encoding="utf-8")
    return path
