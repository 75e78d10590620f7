"""The way by which ``groups`` reach the splits that an estimator makes for itself."""

from numbers import Real
from typing import Any

from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from ..._compat import BaseSearchCV
from ...windowing import WindowClassifier, Windower, WindowPooling, WindowRegressor
from .._scorable import ScorableFolds
from .._search import TPESearchCV


def ignores_groups(cv: Any) -> bool:
    """Return whether `cv` is no splitter, or a stock one that would warn about groups."""
    if not hasattr(cv, "split"):
        return True
    return type(cv).__module__.startswith("sklearn.") and not get_routing_for_object(cv).consumes(
        "split", ["groups"]
    )


def splits_by_row(part: Any) -> bool:
    """Return whether a fitted estimator has split its training rows, whoever they came from."""
    own = vars(part)
    cv = own["cv"].cv if isinstance(own.get("cv"), ScorableFolds) else own.get("cv", "none")
    if hasattr(cv, "split") and not isinstance(cv, str):
        return ignores_groups(cv)
    if type(part).__module__.startswith("skaffect."):  # whose own splits are by subject
        return False
    stops_early = own.get("do_early_stopping_", own.get("early_stopping")) is True
    is_boosting = "subsample" in own and own.get("n_iter_no_change") is not None
    return (
        isinstance(cv, Real | None) or stops_early or is_boosting or own.get("probability") is True
    )


def group_parameters(model: BaseEstimator) -> list[str]:
    """Return the parameters of the `model`'s ``fit`` that take one group per row.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.svm import SVC
    >>> from skaffect.model_selection import TPESearchCV, group_parameters
    >>> group_parameters(make_pipeline(TPESearchCV(SVC())))
    ['tpesearchcv__groups']
    """
    from sklearn.feature_selection import RFECV

    if get_config()["enable_metadata_routing"]:
        return list(get_routing_for_object(model).consumes("fit", ["groups"]))
    if isinstance(model, Pipeline):
        return _of_steps(model)
    if isinstance(model, WindowClassifier | WindowRegressor):
        return group_parameters(model.estimator)
    if isinstance(model, TPESearchCV) and not hasattr(model.cv, "split"):
        return ["groups"]
    if isinstance(model, BaseSearchCV | RFECV):
        return [] if ignores_groups(model.cv) else ["groups"]
    return ["groups"] if has_fit_parameter(model, "groups") else []


def _of_steps(pipeline: Pipeline) -> list[str]:
    names, are_windows = [], False
    for name, step in pipeline.steps:
        # Where the rows have changed, one group per row no longer fits, and the index must serve.
        if hasattr(step, "fit_resample"):
            break
        if not are_windows or isinstance(step, WindowClassifier | WindowRegressor):
            names += [f"{name}__{inner}" for inner in group_parameters(step)]
        for part in [p for _, p in step.steps] if isinstance(step, Pipeline) else [step]:
            if isinstance(part, Windower | WindowPooling):
                are_windows = isinstance(part, Windower)
    return names
