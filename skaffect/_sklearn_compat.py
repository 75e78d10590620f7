"""The only place that imports scikit-learn's private API."""

from sklearn.utils._param_validation import HasMethods, Interval, StrOptions, validate_params

__all__ = ["HasMethods", "Interval", "StrOptions", "validate_params"]
