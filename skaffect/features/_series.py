"""The base class of steps that read a signal's samples and a heart's intervals alike."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from .._constraints import COUNT
from .._dsp.jit import Array, kernel, read_only
from .._dsp.statistics import extremes
from .._frame.columns import Dtypes, is_beats, is_signal
from .._nonlinear.templates import FEWEST_VALUES
from .._steps.definition import component, parameter
from .._steps.features import Group, covered
from .._steps.intervals import normal_of
from .._steps.sources import Row, Source
from ..base import FeatureStep, StepTags

MAX_LENGTH = 100_000  # samples, by default, for measures that compare all pairs of them


@kernel
def varies(x: Array) -> bool:
    """Return whether `x` changes by more than rounding, and by less than squares can hold."""
    low, high = extremes(x)
    return max(1e-13 * max(-low, high), 1e-100) < high - low < 1e100


def usable(values: Array) -> Array | None:
    """Return finite `values` in the one form that kernels take; None if few or flat."""
    if len(values) < FEWEST_VALUES:
        return None
    series = read_only(np.ascontiguousarray(values, float))
    return series if varies(series) else None


def samples_of(x: Array, min_coverage: float) -> Array | None:
    """Return a row's samples with the gaps cut out, or None if they support no measure."""
    found = covered(x, 0, min_coverage)
    return found and usable(found[1])


def intervals_of(row: Row, min_coverage: float) -> Array | None:
    """Return a row's normal intervals in ms, or None if they support no measure."""
    normal = row.shared(normal_of)
    return usable(normal.intervals) if normal.coverage >= min_coverage else None


def series_of(row: Row, min_coverage: float) -> Array | None:
    """Return the samples of a signal's row, and the intervals of a row that has only beats."""
    if row.samples is None:
        return intervals_of(row, min_coverage)
    return samples_of(row.samples, min_coverage)


@component
class SeriesStep(FeatureStep):
    """A step whose measures take any series: a signal's samples, or normal intervals in ms.

    Every column stands for itself, so ``ecg`` and ``ecg_beats`` each give their own features.

    Parameters
    ----------
    min_coverage : float, default=0.75
        The share of a row that samples or normal intervals must fill, or its features are NaN.
        Gaps are cut out.
    max_length : int, default=100_000
        Rows with more samples are refused by the measures that compare all pairs of them.
    """

    max_length: int = parameter(MAX_LENGTH, COUNT)

    step_tags: ClassVar[Any] = StepTags()
    _kinds = (*FeatureStep._kinds, "beats")
    _wanted = "a signal or beats column"

    def _find_sources(self, dtypes: Dtypes) -> dict[Any, Source]:
        return {
            name: Source(str(name), dtype, name)
            if is_signal(dtype)
            else Source(str(name), None, beats=name)
            for name, dtype in dtypes.items()
            if is_signal(dtype) or is_beats(dtype)
        }

    def _series(self, row: Row) -> Array | None:
        return series_of(row, self.min_coverage)

    def _group(
        self, units: Mapping[str, str], measure: Callable[[Array], Any], quadratic: bool = False
    ) -> Group:
        """Return the features that `measure` finds in a row's series, where it has one."""

        def compute(row: Row) -> Any:
            series = row.shared(self._series)
            return None if series is None else measure(series)

        return Group(units, compute, quadratic)
