"""Bayesian search as a scikit-learn search object."""

import logging
import threading
import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import field
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state, indexable
from sklearn.utils.metadata_routing import MethodMapping
from sklearn.utils.parallel import Parallel, delayed

from .._compat import BaseSearchCV
from .._constraints import Interval, Rows, Scoring, Seed
from .._frame.folds import Folds, Split, default_folds
from .._frame.pairing import check_order
from .._steps.definition import component, parameter
from ._seeds import with_seeds
from ._spaces import Space, draw_candidate, search_space
from ._split import SubjectKFold
from ._trials import Outcome, mean_scores, metric_names, score_fold, search_results

if TYPE_CHECKING:
    from optuna import Study

_LOG_LEVEL_LOCK = threading.Lock()


def _quiet_study(seed: int, n_startup_trials: int) -> "Study":
    """Create a study without Optuna's announcement of it; ask and tell log nothing."""
    import optuna

    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=n_startup_trials)
    logger = logging.getLogger("optuna")
    with _LOG_LEVEL_LOCK:
        before = logger.level
        logger.setLevel(logging.WARNING)
        try:
            return optuna.create_study(sampler=sampler, direction="maximize")
        finally:
            logger.setLevel(before)


@component
class TPESearchCV(BaseSearchCV):
    """Bayesian search by Optuna's tree-structured Parzen estimator, on subject-wise folds.

    It is used like ``GridSearchCV``. A fold on which the score is undefined, such as the G-mean
    of a subject with one class, is left out of every candidate's mean.

    Parameters
    ----------
    estimator : estimator
    space : dict, list of dicts or callable, optional
        A dict from parameter names to Optuna distributions, or to lists of any objects. For
        parameters that depend on others: a list of such dicts, of which each trial picks one, or
        a function from an Optuna trial to a dict of parameters. By default
        ``search_space(estimator)``.
    n_trials : int, default=30
    n_startup_trials : int, default=10
        How many of them are drawn at random, before scores steer the search.
    scoring : str, callable, list or dict, optional
        As in ``GridSearchCV``. Of several, the one that `refit` names is maximised, else the first.
    cv : int, splitter or iterable of splits, optional
        By default five folds, or as many as an integer says, by ``groups``, else by subject, else
        by recording where there is one subject; fewer if there are fewer of those. A classifier's
        are stratified, and any that would train on one class is left out. Data with neither
        subjects nor ``groups`` needs `cv`; an integer then means scikit-learn's folds of rows.
    refit : bool, str or callable, default=True
    n_jobs : int, optional
        Folds to fit at once. Trials run in turn, so the result does not depend on it.
    random_state : int or RandomState, optional
        Seeds the search, and each part of the estimator whose own ``random_state`` is None.
    error_score : float or "raise", default=nan
        The mean score of a candidate that fails on any fold. The search goes on, and warns once.
    return_train_score : bool, default=False
    verbose : int, default=0
        As in ``GridSearchCV``.

    Attributes
    ----------
    best_estimator_, best_params_, best_score_, best_index_, cv_results_, n_splits_, scorer_
        As in ``GridSearchCV``, with one row of results per trial.
    study_ : optuna.Study
        Failed trials are recorded as pruned, because the sampler then avoids their region.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> from skaffect.model_selection import TPESearchCV
    >>> X, y = load_iris(return_X_y=True)
    >>> search = TPESearchCV(SVC(), n_trials=5, random_state=0)
    >>> sorted(search.fit(X, y, groups=[0, 1, 2] * 50).best_params_), search.n_splits_
    (['C', 'gamma'], 3)
    """

    estimator: BaseEstimator = field(kw_only=False)
    space: Space | None = parameter(None, Mapping, list, callable, None, kw_only=False)
    n_trials: int = parameter(30, Interval(Integral, 1, None, closed="left"))
    n_startup_trials: int = parameter(10, Interval(Integral, 0, None, closed="left"))
    scoring: Scoring = None
    cv: Folds = None
    refit: bool | str | Callable[..., int] = True
    n_jobs: int | None = None
    random_state: Seed = parameter(None, "random_state")
    error_score: float | str = np.nan
    return_train_score: bool = False
    verbose: int = 0

    _parameter_constraints: ClassVar = {
        **{k: v for k, v in BaseSearchCV._parameter_constraints.items() if k != "pre_dispatch"}
    }

    # The inherited fit would not do: it ends the search at a candidate that fails on every fold,
    # and ranks all candidates alike once a fold's score is NaN.
    def fit(self, X: Rows, y: Rows | None = None, **params: object) -> Self:
        """Search, then fit the best candidate on all rows.

        Parameters
        ----------
        X, y
            What the estimator takes.
        **params
            ``groups`` goes to the splitter, and the rest to the estimator's ``fit``.
        """
        self._validate_params()
        scorer, _ = self._get_scorers()
        check_order(X, y=y, **params)
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(params)
        splits = self._splits(X, y, routed.splitter.split)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        settings = {
            "reraise": self.error_score == "raise",
            "scorer": scorer,
            "fit_params": routed.estimator.fit,
            "score_params": routed.scorer.score,
            "return_train_score": self.return_train_score,
            "verbose": self.verbose,
        }
        with Parallel(self.n_jobs) as parallel:

            def evaluate(candidate: dict[str, Any]) -> Outcome:
                model = self._configured(candidate, seed)
                jobs = (
                    delayed(score_fold)(clone(model), X, y, train=train, test=test, **settings)
                    for train, test in splits
                )
                return Outcome(candidate, parallel(jobs))

            study = _quiet_study(seed, self.n_startup_trials)
            outcomes = self._run_trials(study, evaluate)

        self._choose_best(outcomes)
        self.study_, self.n_splits_ = study, len(splits)
        self.scorer_ = getattr(scorer, "_scorers", scorer)
        if self.refit:
            began = time.perf_counter()
            self.best_estimator_ = self._configured(self.best_params_, seed)
            self.best_estimator_.fit(*((X,) if y is None else (X, y)), **routed.estimator.fit)
            self.refit_time_ = time.perf_counter() - began
            if hasattr(self.best_estimator_, "feature_names_in_"):
                self.feature_names_in_ = self.best_estimator_.feature_names_in_
        return self

    def get_metadata_routing(self) -> Any:
        """Return how metadata is routed; the default folds take ``groups``."""
        router = super().get_metadata_routing()
        if isinstance(self.cv, Integral | None):
            mapping = MethodMapping().add(caller="fit", callee="split")
            router.add(splitter=SubjectKFold(), method_mapping=mapping)
        return router

    def _splits(self, X: Any, y: Any, split_params: dict[str, Any]) -> list[Split]:
        """Return the folds, made once so that all trials share them."""
        classifies = is_classifier(self.estimator)
        with np.errstate(invalid="ignore"):  # it warns of an infinite label before refusing it
            cv = check_cv(self.cv, y, classifier=classifies)
        if not isinstance(self.cv, Integral | None):
            if splits := list(cv.split(X, y, **split_params)):
                return splits
            raise ValueError("Expected cv to yield splits, got none. A generator runs only once.")
        folds = default_folds(X, y if classifies else None, split_params.get("groups"), cv.n_splits)
        if folds is None and self.cv is None:
            raise ValueError(
                "TPESearchCV expected subjects in the index of X, to keep each on one side of its "
                f"folds; got a {type(X).__name__} without them. Pass groups= to fit, or cv=. If a "
                'transformer came before, call set_output(transform="pandas") on it.'
            )
        if folds == []:
            raise ValueError(
                "TPESearchCV expected two groups, subjects or recordings to make folds of, and for "
                "a classifier two classes left to train on. To search within one recording, pass "
                'cv=WithinSubjectKFold(hold_out="blocks").'
            )
        return folds or list(cv.split(X, y))

    def _configured(self, candidate: dict[str, Any], seed: int) -> Any:
        model = clone(self.estimator).set_params(**clone(candidate, safe=False))
        return model if self.random_state is None else with_seeds(model, seed)

    def _objective(self, outcomes: list[Outcome]) -> str:
        """Return the metric to maximise. A callable's are known only once it has run."""
        names = metric_names(outcomes)
        if names not in ([], ["score"]):
            self._check_refit_for_multimetric(names)
        if self.refit in names:
            return str(self.refit)
        return names[0] if names else "score"

    def _run_trials(self, study: "Study", evaluate: Callable[..., Outcome]) -> list[Outcome]:
        from optuna.trial import TrialState

        space = search_space(self.estimator) if self.space is None else self.space
        outcomes, seen = [], {}
        for _ in range(self.n_trials):
            trial = study.ask()
            candidate = draw_candidate(trial, space)
            # TPE returns to good points of a discrete space, which need not be fitted again.
            point = repr((trial.params, candidate))
            if point not in seen:
                seen[point] = evaluate(candidate)
            outcomes.append(seen[point])
            key = f"test_{self._objective(outcomes)}"
            score = mean_scores(outcomes, key, self.error_score)[0][-1]
            if np.isnan(score):
                study.tell(trial, state=TrialState.PRUNED)
            else:
                study.tell(trial, score)
        return outcomes

    def _choose_best(self, outcomes: list[Outcome]) -> None:
        if errors := [outcome.error for outcome in outcomes if outcome.error]:
            message = (
                f'{len(errors)} of {len(outcomes)} trials failed; error_score="raise" stops at the '
                f"first, which was:\n{errors[0]}"
            )
            if len(errors) == len(outcomes):
                raise ValueError(message)
            warnings.warn(message, FitFailedWarning, stacklevel=3)
        metric = self._objective(outcomes)
        if np.isnan(mean_scores(outcomes, f"test_{metric}", np.nan)[0]).all():
            raise ValueError(
                f"Expected a fold on which {metric!r} is defined, but it is NaN for every trial, "
                "so none is best. Use folds whose test rows hold every class, or a score such as "
                "accuracy that needs only one."
            )
        results = search_results(outcomes, self.return_train_score, self.error_score)
        self.cv_results_, self.multimetric_ = results, metric_names(outcomes) != ["score"]
        self.best_index_ = self._select_best_index(self.refit, metric, results)
        self.best_score_ = results[f"mean_test_{metric}"][self.best_index_]
        self.best_params_ = results["params"][self.best_index_]
