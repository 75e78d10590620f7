"""Decision fusion, with what scikit-learn's voting lacks: absent members, and several targets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import Bunch, Tags, check_array, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from .._compat import BaseComposition, safe_indexing
from .._constraints import Rows, StrOptions
from .._dsp.jit import Array
from .._frame.columns import frame_dtypes, select_columns
from .._frame.folds import Folds, default_folds
from .._frame.pairing import OrderedClassifier, OrderedRegressor, check_order
from .._frame.rows import row_numbers
from .._steps.definition import component, estimator, parameter
from ..base import StepTags
from ..model_selection import group_parameters


def _weighted_mean(answers: Array, weights: Array, fallback: Array) -> Array:
    """Return the mean over the members, which are the first axis, that do not answer NaN."""
    # A member without weight still answers where it is the only one.
    shares = (weights.reshape(len(answers), 1, -1) + 1e-300) * ~np.isnan(answers)
    totals = shares.sum(axis=0)
    means = (shares / np.where(totals > 0, totals, 1) * np.nan_to_num(answers)).sum(axis=0)
    return np.where(totals > 0, means, fallback)


def _best_weights(answers: Array, truth: Array) -> Array:
    def error(logits: Array) -> float:
        misses = _weighted_mean(answers, softmax(logits), truth) - truth
        return np.mean(misses**2) / (truth.var() or 1)

    return softmax(minimize(error, np.zeros(len(answers)), bounds=[(-8, 8)] * len(answers)).x)


@component
class _Fusion(BaseComposition):
    """What both kinds of fusion share.

    Parameters
    ----------
    estimators : list of (name, estimator)
    columns : dict, optional
        For each name, the columns that it reads: names or kinds, positions in an array, or a
        function of X such as ``make_column_selector(pattern="^ecg")``. By default it reads all. A
        member is absent from a row in which all its columns are missing.
    weights : list or "learned", optional
        By default equal. Learned ones give the least squared error out of fold.
    cv : int or splitter, optional
        For learning the weights. By default five folds by ``groups``, else by subject.

    Attributes
    ----------
    named_estimators_ : Bunch
    weights_ : ndarray of shape (members,) or (members, targets)
        They sum to 1 over the members.
    """

    estimators: list[tuple[str, BaseEstimator | str]] = field(kw_only=False)
    columns: Mapping[str, str | Rows | Callable[[Any], Rows]] | None = parameter(
        None, Mapping, None
    )
    weights: Sequence[float] | str | None = parameter(
        None, "array-like", StrOptions({"learned"}), None
    )
    cv: Folds = parameter(None, "cv_object")
    _parameter_constraints: ClassVar = {"estimators": [list]}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, with those of the members under their names."""
        return self._get_params("estimators", deep=deep)

    def set_params(self, **params: object) -> Self:
        """Set parameters. A member is replaced by its name, or left out by ``"drop"``."""
        return self._set_params("estimators", **params)

    def _encode(self, y: Any) -> tuple[Array, Array]:
        """Return `y` for the members, and as the matrix that their answers should come near."""
        raise NotImplementedError

    def _answer(self, member: Any, X: Any) -> Array:
        raise NotImplementedError

    def _table(self, X: Any, reset: bool) -> Any:
        if row_numbers(X) is not None:
            raise ValueError(
                f"{type(self).__name__} expected one row per label, got the windows of a Windower. "
                "Put it inside WindowClassifier or WindowRegressor, or a Windower in each member."
            )
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")

    def _positions(self, X: Any, name: str) -> Array:
        given = (self.columns or {}).get(name)
        chosen = given(X) if callable(given) else given
        if chosen is None or not isinstance(X, pd.DataFrame):
            return np.arange(X.shape[1])[slice(None) if chosen is None else chosen].ravel()
        member, dtypes = f"The member {name!r}", frame_dtypes(X)
        return X.columns.get_indexer(
            select_columns(dtypes, chosen, list(dtypes), member, "a column")
        )

    def _own(self, X: Any, name: str) -> tuple[Any, Array]:
        """Return a member's columns in the rows that it is present in, and those rows."""
        own = safe_indexing(X, self._columns[name], axis=1)
        rows = np.flatnonzero(~np.asarray(pd.isna(own)).all(axis=1))
        return safe_indexing(own, rows), rows

    def _fitted(self, X: Any, y: Array, groups: Any) -> dict[str, Any]:
        """Return the members that are present in `X`, each fitted on its rows."""
        fitted = {}
        for name in self._columns:
            member, (own, rows) = clone(dict(self.estimators)[name]), self._own(X, name)
            if len(rows):
                given = {}
                if groups is not None:
                    given = dict.fromkeys(group_parameters(member), groups[rows])
                fitted[name] = member.fit(own, y[rows], **given)
        return fitted

    def _answers(self, members: Mapping[str, Any], X: Any) -> Array:
        answers = np.full((len(self._columns), len(X), len(self._mean)), np.nan)
        for k, name in enumerate(self._columns):
            own, rows = self._own(X, name)
            if name in members and len(rows):
                answers[k, rows] = self._answer(members[name], own)
        return answers

    def fit(self, X: Rows, y: Rows, groups: Rows | None = None) -> Self:
        """Fit each member on its columns where it has any, and with `groups` if it takes them."""
        self._validate_params()
        step, names = type(self).__name__, [name for name, _ in self.estimators]
        self._validate_names(names)
        kept = [name for name, member in self.estimators if member != "drop"]
        if not kept or not set(self.columns or ()) <= set(names):
            raise ValueError(
                f"{step} expected members, and columns= by their names; got {kept} and "
                f"{list(self.columns or ())}."
            )
        if y is None:
            raise ValueError(f"{step} requires y to be passed, but the target y is None.")
        check_order(X, y=y, groups=groups)
        X, (y, truth) = self._table(X, reset=True), self._encode(y)
        groups = None if groups is None else np.asarray(groups)
        check_consistent_length(X, y, groups)
        self._columns = {name: self._positions(X, name) for name in kept}
        self._mean = truth.mean(axis=0)
        if isinstance(self.weights, str):
            self.weights_ = self._learned(self._out_of_fold(X, y, groups), truth)
        else:
            self.weights_ = self._given_weights(np.isin(names, kept))
        members = self._fitted(X, y, groups)
        if absent := [name for name in kept if name not in members]:
            raise ValueError(
                f'{step} expected data for {absent}, but no row has any. Set them to "drop".'
            )
        self.named_estimators_ = Bunch(**members)
        return self

    def _given_weights(self, is_kept: Array) -> Array:
        weights = np.ones(len(is_kept)) if self.weights is None else np.array(self.weights, float)
        if (
            weights.shape != is_kept.shape
            or not weights.min() >= 0 < weights[is_kept].sum() < np.inf
        ):
            raise ValueError(
                f"Expected {len(is_kept)} weights of 0 or more, not all 0; got {self.weights!r}."
            )
        return weights[is_kept] / weights[is_kept].sum()

    def _out_of_fold(self, X: Any, y: Array, groups: Any) -> Array:
        cv, folds = check_cv(self.cv, y, classifier=is_classifier(self)), None
        if self.cv is None or isinstance(self.cv, int):
            folds = default_folds(X, y if is_classifier(self) else None, groups, cv.n_splits)
        if folds == [] or (folds is None and self.cv is None):
            raise ValueError(
                f"{type(self).__name__} expected several subjects or recordings in the index of X, "
                "to learn its weights on. Pass groups= to fit, or cv=."
            )
        answers = np.full((len(self._columns), len(X), len(self._mean)), np.nan)
        for train, test in folds or cv.split(X, y, groups):
            members = self._fitted(
                safe_indexing(X, train), y[train], None if groups is None else groups[train]
            )
            answers[:, test] = self._answers(members, safe_indexing(X, test))
        return answers

    def _learned(self, answers: Array, truth: Array) -> Array:
        return _best_weights(answers, truth)

    def _fused(self, X: Any) -> Array:
        check_is_fitted(self, "named_estimators_")
        answers = self._answers(self.named_estimators_, self._table(X, reset=False))
        return _weighted_mean(answers, self.weights_, self._mean)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        members = (member for _, member in self.estimators if member != "drop")
        tags.input_tags.allow_nan = all(get_tags(member).input_tags.allow_nan for member in members)
        return tags


@estimator
class FusionRegressor(OrderedRegressor, _Fusion):
    """Average regressors that each read their own columns, over those present in a row.

    A row without any gets the training mean. For one target and no missing modality, this equals
    ``VotingRegressor`` over Pipelines that begin with a ``ColumnTransformer``.
    """

    step_tags = StepTags(learns=True)

    def _encode(self, y: Any) -> tuple[Array, Array]:
        y = check_array(y, dtype=float, ensure_2d=False, input_name="y")
        self._target_shape = y.shape[1:]
        return y, y.reshape(len(y), -1)

    def _answer(self, member: Any, X: Any) -> Array:
        return np.asarray(member.predict(X)).reshape(len(X), -1)

    def _learned(self, answers: Array, truth: Array) -> Array:
        weights = [_best_weights(answers[..., [k]], truth[:, [k]]) for k in range(truth.shape[1])]
        return np.transpose(weights).reshape(-1, *self._target_shape)

    def predict(self, X: Rows) -> Array:
        """Return the weighted mean of the members that are present in each row."""
        fused = self._fused(X)
        return fused.reshape(len(fused), *self._target_shape)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


@estimator
class FusionClassifier(OrderedClassifier, _Fusion):
    """Average the probabilities of classifiers that each read their own columns.

    Only those that are present in a row count, and a row without any gets the classes' shares in
    training. A member without probabilities gives its class all of its vote.

    Attributes
    ----------
    classes_ : ndarray
    """

    step_tags = StepTags(learns=True)

    def _encode(self, y: Any) -> tuple[Array, Array]:
        y = check_array(column_or_1d(y, warn=True), dtype=None, ensure_2d=False, input_name="y")
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        return y, (y[:, None] == self.classes_).astype(float)

    def _answer(self, member: Any, X: Any) -> Array:
        if not hasattr(member, "predict_proba"):
            return np.asarray(member.predict(X))[:, None] == self.classes_
        return member.predict_proba(X) @ (member.classes_[:, None] == self.classes_)

    def predict_proba(self, X: Rows) -> Array:
        """Return the weighted mean of the probabilities of the members that are present."""
        return self._fused(X)

    def predict(self, X: Rows) -> Array:
        """Return the most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
