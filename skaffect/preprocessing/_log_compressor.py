"""A logarithm that also takes zero and negative values."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._constraints import POSITIVE, Rows
from .._dsp.statistics import quantiles
from .._frame.pairing import check_order
from ..base import StepTags


class LogCompressor(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Compress feature columns by ``arcsinh(x / scale)``: linear near zero, logarithmic beyond.

    Powers and amplitudes differ between people by factors. This step turns such factors into
    offsets, which a linear model or `SubjectScaler` can take out. NaN stays NaN.

    Parameters
    ----------
    knee : float, default=0.3
        A column's scale, as a share of the median size of its non-zero values in ``fit``.

    Attributes
    ----------
    scale_ : ndarray of shape (n_features,)
    """

    step_tags = StepTags(learns=True)
    _parameter_constraints: ClassVar = {"knee": [POSITIVE]}

    def __init__(self, knee: float = 0.3) -> None:
        self.knee = knee

    def fit(self, X: Rows, y: Rows | None = None) -> Self:
        """Learn each column's scale."""
        self._validate_params()
        check_order(X, y=y)
        sizes = np.abs(validate_data(self, X, dtype=float, ensure_all_finite="allow-nan")).T
        medians = np.concatenate([quantiles(column[column > 0], (0.5,)) for column in sizes])
        self.scale_ = self.knee * np.nan_to_num(medians, nan=1.0)
        return self

    def transform(self, X: Rows) -> Any:
        """Return the compressed values; a DataFrame keeps its index and columns."""
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
        values = np.arcsinh(values / self.scale_)
        return pd.DataFrame(values, X.index, X.columns) if isinstance(X, pd.DataFrame) else values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
