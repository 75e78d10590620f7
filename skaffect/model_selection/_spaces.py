"""Search spaces: the ready ones, and drawing a candidate from any."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from ..windowing import WindowClassifier

if TYPE_CHECKING:
    from optuna import Trial

Space = Mapping[str, Any] | list[Mapping[str, Any]] | Callable[["Trial"], dict[str, Any]]


def search_space(estimator: BaseEstimator, channels: Sequence[str] | None = None) -> dict[str, Any]:
    """Return the ready search space for a model's final classifier, as a dict to edit.

    ================== =========================================================================
    SVC                ``C`` 0.01 to 1000 and ``gamma`` 0.0001 to 1, for standardised features
    KNN                ``n_neighbors`` 1 to 25, ``weights``, and Manhattan or Euclidean distance
    AdaBoost, RUSBoost ``n_estimators`` 10 to 200, ``learning_rate`` 0.01 to 1, and ``max_depth``
                       1 to 6 where a tree is given
    the ten networks   those of Dzieżyc et al. (2020): the optimiser, and the layers' sizes
    ================== =========================================================================

    Parameters
    ----------
    estimator : estimator
        One of those, or Pipelines and WindowClassifiers that end in one.
    channels : list, optional
        Names or kinds of a network's channels, to size each one's layers apart, as that paper does.

    Returns
    -------
    dict
        From the names that ``estimator.set_params`` takes to Optuna distributions and lists, or
        to dicts of those, from which a dict is drawn.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.svm import SVC
    >>> from skaffect.model_selection import search_space
    >>> list(search_space(make_pipeline(SVC())))
    ['svc__C', 'svc__gamma']
    """
    from optuna.distributions import FloatDistribution, IntDistribution
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import SVC

    space: dict[str, Any]
    if isinstance(estimator, Pipeline | WindowClassifier):
        is_pipeline = isinstance(estimator, Pipeline)
        step, inner = estimator.steps[-1] if is_pipeline else ("estimator", estimator.estimator)
        space = {
            f"{step}__{name}": values for name, values in search_space(inner, channels).items()
        }
    elif hasattr(estimator, "_search_space"):
        space, each = estimator._search_space()
        for name, values in each.items():
            space[name] = values if channels is None else dict.fromkeys(channels, values)
    elif isinstance(estimator, SVC):
        space = {"C": FloatDistribution(1e-2, 1e3, log=True)}
        if estimator.kernel in ("rbf", "poly", "sigmoid"):
            space["gamma"] = FloatDistribution(1e-4, 1, log=True)
    elif isinstance(estimator, KNeighborsClassifier):
        space = {
            "n_neighbors": IntDistribution(1, 25, log=True),
            "weights": ["uniform", "distance"],
            "p": [1, 2],
        }
    elif isinstance(estimator, AdaBoostClassifier):  # RUSBoostClassifier is one
        space = {
            "n_estimators": IntDistribution(10, 200, log=True),
            "learning_rate": FloatDistribution(1e-2, 1, log=True),
        }
        if hasattr(estimator.estimator, "max_depth"):
            space["estimator__max_depth"] = IntDistribution(1, 6)
    else:
        raise ValueError(
            "Expected a model that ends in SVC, KNeighborsClassifier, AdaBoostClassifier, "
            "RUSBoostClassifier or an end-to-end network, which have ready spaces; got "
            f"{type(estimator).__name__}. Pass space=, a dict of Optuna distributions or lists."
        )
    return space


def draw_candidate(trial: "Trial", space: Any) -> dict[str, Any]:
    """Return the parameters that `trial` picks from `space`."""
    prefix = ""
    if callable(space):
        candidate = space(trial)
        if not isinstance(candidate, Mapping):
            raise TypeError(f"Expected space(trial) to return a dict, got {candidate!r}.")
        return dict(candidate)
    if isinstance(space, list) and space and all(isinstance(one, Mapping) for one in space):
        branch = trial.suggest_categorical("space", range(len(space)))
        # Optuna ties a name to one distribution, which may differ between branches.
        space, prefix = space[branch], f"{branch}:"
    elif not (isinstance(space, Mapping) and space):
        raise ValueError(
            f"Expected space as a dict of parameters, a list of dicts or a function; got {space!r}."
        )
    return {name: _draw(trial, prefix + name, values) for name, values in space.items()}


def _draw(trial: "Trial", name: str, values: Any) -> Any:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    if isinstance(values, Mapping) and values:
        return {key: _draw(trial, f"{name}[{key}]", own) for key, own in values.items()}
    if isinstance(values, FloatDistribution):
        return trial.suggest_float(name, values.low, values.high, step=values.step, log=values.log)
    if isinstance(values, IntDistribution):
        return trial.suggest_int(name, values.low, values.high, step=values.step, log=values.log)
    if isinstance(values, CategoricalDistribution):
        values = values.choices
    elif isinstance(values, np.ndarray):
        values = values.tolist()
    if isinstance(values, str) or not isinstance(values, Sequence) or not values:
        raise ValueError(
            f"Expected an Optuna distribution or a list of choices for {name!r}, got {values!r}. "
            "For a range, use optuna.distributions.FloatDistribution(low, high)."
        )
    # Optuna stores only plain values, and takes 1, 1.0 and True for the same one.
    is_plain = all(isinstance(value, str | int | float | None) for value in values)
    if is_plain and len(set(values)) == len(values):
        return trial.suggest_categorical(name, values)
    return values[trial.suggest_categorical(name, range(len(values)))]
