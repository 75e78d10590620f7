"""Summary statistics of any signal."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from .._constraints import FRACTION
from .._dsp.jit import Array, kernel, vector_kernel
from .._dsp.statistics import QUARTILES, fit_line, moments, quantiles
from .._steps.features import MIN_COVERAGE, Covered, FeatureStep, Group, covered
from .._steps.sources import Row, Source
from .._steps.tags import StepTags


@kernel
def _moment_features(values: Array) -> tuple[float, ...]:
    mean, std, low, high, skewness, kurtosis = moments(values)
    if values.size < 4:
        skewness = kurtosis = np.nan
    return mean, std, low, high, high - low, np.hypot(mean, std), skewness, kurtosis


def _quartile_features(values: Array) -> tuple[float, ...]:
    first, median, third = quantiles(values, QUARTILES).tolist()
    return median, first, third, third - first


@vector_kernel
def _change_features(x: Array, rate: float) -> tuple[float, ...]:
    total, count = 0.0, 0
    for i in range(x.size - 1):
        change = abs(x[i + 1] - x[i])
        total += change if change < np.inf else 0.0
        count += change < np.inf
    slope, trend = fit_line(x)
    return slope * rate, trend, total / count * rate


def statistic_groups(read: Callable[[Row], Covered | None], prefix: str = "") -> list[Group]:
    """Return the statistics of the samples that `read` finds in a row."""

    def group(names: str, compute: Callable[[Array, Array, float], Any]) -> Group:
        return Group(
            tuple(prefix + name for name in names.split()),
            lambda row: (found := row.shared(read)) and compute(*found),
        )

    return [
        group("mean std min max range rms skewness kurtosis", lambda x, v, r: _moment_features(v)),
        group("median q1 q3 iqr", lambda x, values, rate: _quartile_features(values)),
        group("slope trend mean_abs_slope", lambda x, values, rate: _change_features(x, rate)),
    ]


class StatisticalFeatures(FeatureStep):
    """Moments, extremes, quartiles and slopes of any signal, in its standard unit.

    Gaps are left out. ``std`` divides by n, ``kurtosis`` is 0 for a normal distribution, and
    slopes are per second. ``trend`` is the correlation with time, which no gain changes.

    Parameters
    ----------
    features : list of str, optional
        Compute only these, among ``mean std min max range rms skewness kurtosis median q1 q3
        iqr slope trend mean_abs_slope``.
    min_coverage : float, default=0.75
        The share of a row's samples that must be present, or its features are NaN.
    columns : str or list of str, optional
        Names or kinds of the columns to read; by default every signal column.
    remainder : {"drop", "passthrough"}, default="drop"
        What becomes of the other columns.
    rate : float, optional
        Samples per second, for plain arrays only.
    n_jobs : int, optional
        Threads that share the rows.

    Examples
    --------
    >>> from skaffect.features import StatisticalFeatures
    >>> StatisticalFeatures(["mean", "slope"], rate=4).fit_transform([[1, 2, 3, 4, 5]])
    array([[3., 4.]])
    """

    step_tags = StepTags()
    _parameter_constraints: ClassVar = {
        **FeatureStep._parameter_constraints,
        "min_coverage": [FRACTION],
    }

    def __init__(
        self,
        features: Any = None,
        *,
        min_coverage: float = MIN_COVERAGE,
        columns: Any = None,
        remainder: str = "drop",
        rate: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.features = features
        self.min_coverage = min_coverage
        self.columns = columns
        self.remainder = remainder
        self.rate = rate
        self.n_jobs = n_jobs

    def _groups(self, source: Source) -> list[Group]:
        return statistic_groups(lambda row: covered(row.samples, row.dtype.rate, self.min_coverage))
