"""The only place that imports the private API of scikit-learn, pandas, Numba and torch.

Each name is looked up when it is first imported. If a later release has lost a check of parameters,
that check is left out. Any other lost name raises an error where it is used.
"""

from pkgutil import resolve_name
from typing import Any

_PRIVATE = {
    "BaseComposition": "sklearn.utils.metaestimators:_BaseComposition",
    "BaseScorer": "sklearn.metrics._scorer:_BaseScorer",
    "BaseSearchCV": "sklearn.model_selection._search:BaseSearchCV",
    "check_method_params": "sklearn.utils.validation:_check_method_params",
    "check_sample_weight": "sklearn.utils.validation:_check_sample_weight",
    "fit_and_score": "sklearn.model_selection._validation:_fit_and_score",
    "parameter_columns": "sklearn.model_selection._search:_yield_masked_array_for_each_param",
    "safe_indexing": "sklearn.utils:_safe_indexing",
    "batch_norm_backward": "torch:ops.aten.native_batch_norm_backward",
    "batch_norm_update_stats": "torch:batch_norm_update_stats",
    "threshold_backward": "torch:ops.aten.threshold_backward",
    "get_or_insert_function": "numba.core.cgutils:get_or_insert_function",
}
# What stands in for the checks, which every module calls as it is imported.
_UNCHECKED = {
    **dict.fromkeys(["HasMethods", "Interval", "StrOptions"], lambda *args, **kwargs: object),
    "validate_parameter_constraints": lambda *args, **kwargs: None,
    "validate_params": lambda *args, **kwargs: lambda function: function,
}
_PRIVATE |= {name: f"sklearn.utils._param_validation:{name}" for name in _UNCHECKED}


def __getattr__(name: str) -> Any:
    if name not in _PRIVATE:
        raise AttributeError(name)
    try:
        return resolve_name(_PRIVATE[name])
    except (ImportError, AttributeError):
        if name in _UNCHECKED:
            return _UNCHECKED[name]

    def refuse(*args: Any, **kwargs: Any) -> None:
        raise ImportError(
            f"This needs {_PRIVATE[name]}, which the installed version lacks. Upgrade skaffect, "
            "or install an earlier version of that package."
        )

    return type(name, (), {"__new__": refuse})  # a class, since some are inherited from


def column_array(X: Any, position: int) -> Any:
    """Return a column's array, as ``X.iloc[:, position].array`` does in ten times as long."""
    quickly = getattr(X, "_get_column_array", None)
    return quickly(position) if quickly else X.iloc[:, position].array
