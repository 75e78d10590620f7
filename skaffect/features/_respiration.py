"""Rate, depth and timing of breathing."""

from typing import Any

import numpy as np

from .._dsp.jit import Array, kernel
from .._dsp.statistics import moments
from .._steps.definition import estimator
from .._steps.features import Group, covered
from .._steps.sources import Row, Source
from ..base import FeatureStep, StepTags
from ._breaths import LOWEST_RATE, find_breaths

_LEAST_FILLED = 0.4  # of a row by whole breaths; a step or a sigh fills less
_UNITS = {
    **{"rate": "1/min", "interval": "s", "interval_sd": "s", "interval_rmssd": "s"},
    **{"amplitude": "@", "amplitude_cv": "1"},
    **{"inspiration_time": "s", "expiration_time": "s", "ie_ratio": "1", "ventilation": "@/min"},
}


@kernel
def _summarise(breaths: Array) -> tuple[float, ...]:
    n = len(breaths)
    lengths, depths = np.empty(n), np.empty(n)
    inspiration = squares = 0.0
    pairs = 0
    for i in range(n):
        lengths[i], depths[i] = breaths[i, 2] - breaths[i, 0], breaths[i, 3]
        inspiration += (breaths[i, 1] - breaths[i, 0]) / n
        if i and breaths[i, 0] == breaths[i - 1, 2]:
            squares, pairs = squares + (lengths[i] - lengths[i - 1]) ** 2, pairs + 1
    (length, length_std), (depth, depth_std) = moments(lengths)[:2], moments(depths)[:2]
    unbiased = np.sqrt(n / (n - 1)) if n > 1 else np.nan
    expiration = length - inspiration
    return (
        *(60 / length, length, length_std * unbiased, np.sqrt(squares / pairs)),
        *(depth, depth_std * unbiased / depth),
        *(inspiration, expiration, inspiration / expiration, depth * 60 / length),
    )


@estimator
class RespirationFeatures(FeatureStep):
    """Rate, depth and timing of the whole breaths in a row, up to about 55 a minute.

    ``rate`` is per minute, times are in seconds, and ``amplitude`` is in the signal's unit. The
    signal must rise on inhaling, as a belt's does, or inspiration and expiration change places.

    Parameters
    ----------
    features : list of str, optional
        Compute only these, among ``rate interval interval_sd interval_rmssd amplitude
        amplitude_cv inspiration_time expiration_time ie_ratio ventilation``.
    columns : str or list of str, optional
        Names of the columns to read; by default all respiration, from 3 Hz.
    """

    step_tags = StepTags()
    _kinds = ("resp",)
    _wanted = "a respiration column"

    def _groups(self, source: Source) -> list[Group]:
        if source.dtype.rate < LOWEST_RATE:
            raise ValueError(
                f"Expected a respiration waveform at {LOWEST_RATE:g} Hz or more, but "
                f"{source.signal!r} is at {source.dtype.rate:g} Hz. If it holds breaths per "
                "minute, give it the kind 'other'."
            )

        def compute(row: Row) -> Any:
            if not covered(row.samples, row.dtype.rate, self.min_coverage):
                return None
            breaths = find_breaths(row.samples, row.dtype.rate)
            seconds = (breaths[:, 2] - breaths[:, 0]).sum()
            filled = seconds * row.dtype.rate >= _LEAST_FILLED * len(row.samples)
            return _summarise(breaths) if filled else None

        return [Group(_UNITS, compute)]
