"""One call from pipelines and data to scores that can be published."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, product
from numbers import Integral, Real
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import check_random_state

from ..._constraints import POSITIVE, HasMethods, Interval, Rows, Scoring, Seed, validate_params
from ..._frame.columns import has_timed_columns
from ..._frame.folds import Folds
from ..._frame.pairing import check_order
from .baselines import baseline_rows
from .columns import telling_columns
from .comparisons import by_metric, compare_pairs, rank_models
from .fitting import Fold, fit_models
from .leaks import Finding, LeakWarning, model_leaks, shared_subjects, split_sides
from .measures import find_metrics, positive_class
from .predictions import Tested
from .result import Evaluation
from .samples import shared_samples
from .scores import Bootstrap, score_tables
from .shortcuts import Shortcuts, as_numbers
from .task import Task, make_task, name_models

_MOST_RESAMPLES = 100_000


@validate_params(
    {
        "cv": [Interval(Integral, 2, None, closed="left"), HasMethods("split"), Iterable, None],
        "audit": ["boolean"],
        "confounds": [Mapping, None],
        "window_length": [POSITIVE, None],
        "n_resamples": [Interval(Integral, 0, _MOST_RESAMPLES, closed="both")],
        "confidence": [Interval(Real, 0, 1, closed="neither")],
        "return_estimator": ["boolean"],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "progress": ["boolean", None],
    },
    prefer_skip_nested_validation=False,
)
def evaluate(
    estimators: BaseEstimator | Sequence[BaseEstimator] | Mapping[str, BaseEstimator],
    X: Rows,
    y: Rows,
    *,
    cv: Folds = None,
    groups: Rows | None = None,
    scoring: Scoring = None,
    pos_label: Hashable = None,
    scored: Rows | None = None,
    audit: bool = True,
    confounds: Mapping[str, Any] | None = None,
    window_length: float | None = None,
    n_resamples: int = 1000,
    confidence: float = 0.95,
    return_estimator: bool = False,
    n_jobs: int | None = None,
    random_state: Seed = 0,
    progress: bool | None = None,
) -> Evaluation:
    """Cross-validate models on unseen subjects, compare them, and audit the result for leaks.

    Parameters
    ----------
    estimators : estimator, list or dict
        Classifiers or regressors; a dict names them. A Pipeline's leading skaffect steps that
        learn nothing are computed once for all folds and models.
    X : DataFrame or array-like
        Windows, recordings or features.
    y : array-like
        One label per row, by position; for regressors, also a column per target.
    cv : int, splitter or list of (train, test), optional
        By default `LeaveOneSubjectOut`, and for a number `SubjectKFold`. See also
        `WithinSubjectKFold` and `LeaveOneDatasetOut`.
    groups : array-like, optional
        Each row's subject, instead of the index's. Searches and networks get them too.
    scoring : str, callable, list or dict, optional
        The first is the main metric. For classes: ``balanced_accuracy``, ``accuracy``, ``f1`` and
        ``auc`` (the default), ``gmean``, ``sensitivity``, ``specificity``. For regression: ``ccc``,
        ``pcc`` and ``rmse`` (the default), ``mae``, ``r2``. Also scikit-learn's other names and
        scorers, and functions of ``(y_true, y_pred)``, which are called for every resample and
        count as losses if their name ends in ``_error`` or ``_loss``. A function whose second
        parameter is ``y_score`` or ``y_proba`` gets those instead of the labels.
    pos_label : label, optional
        The class that the named metrics score against the others, by default the greater of two
        numbers. Without one, ``f1`` is the mean over all classes, and if there are two,
        ``sensitivity`` and ``specificity`` raise an error.
    scored : array-like of bool, optional
        The rows to score. Models get the others too, as a scaler's baseline must be given.
    audit : bool, default=True
        Look for leaks, each of which also gives a `LeakWarning`, and for shortcuts to the label.
    confounds : dict, optional
        More for the audit to predict the label from, by name: numbers, categories or signal
        columns, in the order of `X`. ``"movement"`` and ``"elapsed time"`` replace its own.
    window_length : float, optional
        Seconds in a window, by which the audit finds overlaps where `X` holds only features.
    n_resamples : int, default=1000
        Of the subjects, for the intervals; 0 leaves them out.
    confidence : float, default=0.95
    return_estimator : bool, default=False
        Keep the fitted models.
    n_jobs : int, optional
        Folds to fit at once, on joblib's current backend. It does not change the result.
    random_state : int, RandomState or None, default=0
        For the resamples, and those parts of the models that have no seed.
    progress : bool, optional
        Whether to show a progress bar; by default only in a terminal.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skaffect.model_selection import evaluate
    >>> X, y = load_iris(return_X_y=True)
    >>> result = evaluate(GaussianNB(), X, y, groups=[0, 1, 2] * 50, scoring="accuracy")
    >>> result.scores[["model", "n_subjects"]]
            model  n_subjects
    0  GaussianNB           3
    1      chance           3
    2    majority           3
    """
    if isinstance(cv, str | type):
        raise TypeError(f"Expected cv as a number, a splitter or a list of splits; got {cv!r}.")
    models = name_models(estimators)
    task = make_task(X, y, cv, groups, scored, all(map(is_classifier, models.values())))
    tested = Tested(task)
    baselines = baseline_rows(tested)
    if taken := set(models) & set(baselines):
        raise ValueError(f"Expected other names than the baselines' {sorted(taken)}. Rename them.")
    metrics = find_metrics(scoring, task.classes, pos_label)
    check_order(X, **{f"confounds[{name!r}]": v for name, v in (confounds or {}).items()})
    given = {name: as_numbers(name, v, len(task.y)) for name, v in (confounds or {}).items()}
    seed = int(check_random_state(random_state).randint(2**31 - 1))
    draws = Bootstrap(len(tested.subject_names), n_resamples, confidence, seed)
    # First, so that a metric which does not suit the labels fails before any model is fitted.
    of_baselines = score_tables(baselines, metrics, tested, draws)

    folds = fit_models(
        models,
        task,
        seed=seed,
        audit=audit,
        keep=return_estimator,
        n_jobs=n_jobs,
        progress=progress,
    )
    answers = {name: tested.rows([fold.answers for fold in own]) for name, own in folds.items()}
    both = zip(score_tables(answers, metrics, tested, draws), of_baselines, strict=True)
    subject_scores, scores = (pd.concat(pair, ignore_index=True) for pair in both)

    findings = []
    if audit:
        length = window_length or getattr(cv, "window_length", None)
        shortcuts = Shortcuts(tested, list(baselines.values()), draws)
        findings = list(_audit(task, folds, shortcuts, given, length))
    for leak in (finding for finding in findings if finding.status == "leak"):
        whose = "" if leak.model is None else f" in {leak.model!r}"
        warnings.warn(f"Leak of {leak.check}{whose}: {leak.detail}", LeakWarning, stacklevel=3)

    tables = by_metric(subject_scores)
    greater_is_better = {name: metric.greater_is_better for name, metric in metrics.items()}
    ranks, friedman = rank_models(tables, list(models), greater_is_better)
    fitted = {name: [fold.estimator for fold in own] for name, own in folds.items()}
    return Evaluation(
        task="regression" if task.classes is None else "classification",
        classes=task.classes,
        pos_label=positive_class(task.classes, pos_label),
        metric=next(iter(metrics)),
        greater_is_better=greater_is_better,
        protocol=task.protocol,
        models=list(models),
        baselines=list(baselines),
        predictions=tested.table(answers),
        subject_scores=subject_scores,
        scores=scores,
        comparisons=compare_pairs(tables, combinations(models, 2)),
        ranks=ranks,
        friedman=friedman,
        audit=pd.DataFrame(findings, columns=Finding._fields).astype({"value": float}),
        estimators=fitted if return_estimator else None,
        splits=task.splits,
        against_baselines=compare_pairs(tables, product(models, baselines)),
        confidence=confidence,
    )


def _audit(
    task: Task,
    folds: dict[str, list[Fold]],
    shortcuts: Shortcuts,
    confounds: Mapping[str, Any],
    window_length: float | None,
) -> Iterator[Finding]:
    sides = split_sides(task)
    yield shared_subjects(task, sides)
    yield shared_samples(task, window_length)
    yield from shortcuts.of_data(confounds, window_length)
    yield telling_columns(task, shortcuts)
    for model, own in folds.items():
        yield from model_leaks(task, sides, model, [fold.contents for fold in own])
        missing = next((fold.missing for fold in own if fold.missing is not None), None)
        yield shortcuts.of_features(model, missing if has_timed_columns(task.X) else None)
