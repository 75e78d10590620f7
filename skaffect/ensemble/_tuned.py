"""The optimisable ensemble of Joudeh et al. (2024), doi:10.3390/s24134398."""

from dataclasses import field
from numbers import Integral
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from .._constraints import Interval, Rows, Scoring, Seed
from .._dsp.jit import Array
from .._frame.folds import Folds
from .._frame.pairing import OrderedRegressor, check_order
from .._steps.definition import estimator, parameter
from ..base import StepTags
from ..model_selection import TPESearchCV

_FEWEST_LEARNERS = 10
_OF_THE_SEARCH = "n_trials", "scoring", "cv", "n_jobs", "random_state"


@estimator
class TunedEnsembleRegressor(OrderedRegressor, BaseEstimator):
    """Boosted or bagged trees, whichever a Bayesian search on subject-wise folds finds best.

    It searches the number of trees, the leaf size (1 to 200 rows), the share of features for each
    split (2% to all), and for boosting the learning rate (0.01 to 1). The models are scikit-learn's
    ``HistGradientBoostingRegressor`` and ``RandomForestRegressor``. NaN counts as the column's mean
    in the fold. Each target has a search of its own.

    Parameters
    ----------
    n_trials : int, default=30
    max_learners : int, default=500
        The most trees; the fewest are 10.
    scoring : str or callable, default="neg_root_mean_squared_error"
    cv, n_jobs, random_state
        As in `skaffect.model_selection.TPESearchCV`: by default five folds by ``groups``, else by
        subject. Rows that do not say whose they are need `cv`.

    Attributes
    ----------
    searches_ : list of TPESearchCV
        The fitted search of each target.
    """

    n_trials: int = field(default=30, kw_only=False)
    max_learners: int = parameter(500, Interval(Integral, _FEWEST_LEARNERS, None, closed="left"))
    scoring: Scoring = "neg_root_mean_squared_error"
    cv: Folds = None
    n_jobs: int | None = None
    random_state: Seed = None

    step_tags = StepTags(learns=True)
    _parameter_constraints: ClassVar = {
        **{name: TPESearchCV._parameter_constraints[name] for name in _OF_THE_SEARCH}
    }

    def _search(self) -> TPESearchCV:
        from optuna.distributions import FloatDistribution, IntDistribution

        learners = IntDistribution(_FEWEST_LEARNERS, self.max_learners, log=True)
        trees = {
            "trees__min_samples_leaf": IntDistribution(1, 200, log=True),
            "trees__max_features": FloatDistribution(0.02, 1, log=True),
        }
        boosting = {
            "trees": [HistGradientBoostingRegressor(early_stopping=False)],  # whose split is random
            "trees__max_iter": learners,
            "trees__learning_rate": FloatDistribution(0.01, 1, log=True),
        }
        bagging = {"trees": [RandomForestRegressor()], "trees__n_estimators": learners}
        steps = [
            ("impute", SimpleImputer(keep_empty_features=True)),
            ("trees", RandomForestRegressor()),
        ]
        shared = {name: getattr(self, name) for name in _OF_THE_SEARCH}
        return TPESearchCV(
            Pipeline(steps), [boosting | trees, bagging | trees], error_score="raise", **shared
        )

    def fit(self, X: Rows, y: Rows, groups: Rows | None = None) -> Self:
        """Search for each column of `y`, and fit the best ensemble on all rows."""
        self._validate_params()
        check_order(X, y=y, groups=groups)
        validate_data(self, X, y, multi_output=True, ensure_all_finite="allow-nan")
        y = check_array(y, dtype=float, ensure_2d=False, input_name="y")
        given = {} if groups is None else {"groups": groups}
        self.searches_ = [self._search().fit(X, own, **given) for own in y.reshape(len(y), -1).T]
        self._target_shape = y.shape[1:]
        return self

    def predict(self, X: Rows) -> Array:
        """Return the targets, in the shape of the training ones."""
        check_is_fitted(self, "searches_")
        answers = np.column_stack([search.predict(X) for search in self.searches_])
        return answers.reshape(len(answers), *self._target_shape)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.multi_output = True
        return tags
