"""Summary statistics of any signal."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._dsp.jit import Array, kernel, vector_kernel
from .._dsp.statistics import QUARTILES, fit_line, moments, quantiles
from .._steps.definition import estimator
from .._steps.features import Covered, Group, covered
from .._steps.sources import Row, Source
from ..base import FeatureStep, StepTags


@kernel
def _moment_features(values: Array) -> tuple[float, ...]:
    mean, std, low, high, skewness, kurtosis = moments(values)
    if values.size < 4:
        skewness = kurtosis = np.nan
    return mean, std, low, high, high - low, np.hypot(mean, std), skewness, kurtosis


def _quartiles(values: Array) -> tuple[float, ...]:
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

    def group(units: dict[str, str], compute: Callable[[Array, Array, float], Any]) -> Group:
        return Group(
            {prefix + name: unit for name, unit in units.items()},
            lambda row: (found := row.shared(read)) and compute(*found),
        )

    sizes = dict.fromkeys(["mean", "std", "min", "max", "range", "rms"], "@")
    changes = {"slope": "@/s", "trend": "1", "mean_abs_slope": "@/s"}
    return [
        group(sizes | {"skewness": "1", "kurtosis": "1"}, lambda x, v, rate: _moment_features(v)),
        group(dict.fromkeys(["median", "q1", "q3", "iqr"], "@"), lambda x, v, _: _quartiles(v)),
        group(changes, lambda x, values, rate: _change_features(x, rate)),
    ]


@estimator
class StatisticalFeatures(FeatureStep):
    """Moments, extremes, quartiles and slopes of any signal, in its standard unit.

    Gaps are left out. ``std`` divides by n, ``kurtosis`` is 0 for a normal distribution, and
    slopes are per second. ``trend`` is the correlation with time, which no gain changes.

    Parameters
    ----------
    features : list of str, optional
        Compute only these, among ``mean std min max range rms skewness kurtosis median q1 q3
        iqr slope trend mean_abs_slope``.

    Examples
    --------
    >>> from skaffect.features import StatisticalFeatures
    >>> StatisticalFeatures(["mean", "slope"], rate=4).fit_transform([[1, 2, 3, 4, 5]])
    array([[3., 4.]])
    """

    step_tags = StepTags()

    def _groups(self, source: Source) -> list[Group]:
        return statistic_groups(lambda row: covered(row.samples, row.dtype.rate, self.min_coverage))
