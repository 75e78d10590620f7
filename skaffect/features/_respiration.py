"""Rate, depth and timing of breathing."""

from typing import Any, ClassVar

import numpy as np

from .._constraints import FRACTION
from .._dsp.jit import Array, kernel
from .._dsp.statistics import moments
from .._steps.features import MIN_COVERAGE, FeatureStep, Group, covered
from .._steps.sources import Row, Source
from .._steps.tags import StepTags
from ._breaths import LOWEST_RATE, find_breaths

_LEAST_FILLED = 0.4  # of a row by whole breaths; a step or a sigh fills less
_NAMES = (
    *("rate", "interval", "interval_sd", "interval_rmssd", "amplitude", "amplitude_cv"),
    *("inspiration_time", "expiration_time", "ie_ratio", "ventilation"),
)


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


class RespirationFeatures(FeatureStep):
    """Rate, depth and timing of the whole breaths in a row, up to about 55 a minute.

    ``rate`` is per minute, times are in seconds, and ``amplitude`` is in the signal's unit. The
    signal must rise on inhaling, as a belt's does, or inspiration and expiration change places.

    Parameters
    ----------
    features : list of str, optional
        Compute only these, among ``rate interval interval_sd interval_rmssd amplitude
        amplitude_cv inspiration_time expiration_time ie_ratio ventilation``.
    min_coverage : float, default=0.75
        The share of a row's samples that must be present, or its features are NaN.
    columns : str or list of str, optional
        Names of the columns to read; by default all respiration, from 3 Hz.
    remainder : {"drop", "passthrough"}, default="drop"
        What becomes of the other columns.
    rate : float, optional
        Samples per second, for plain arrays only.
    n_jobs : int, optional
        Threads that share the rows.
    """

    step_tags = StepTags()
    _parameter_constraints: ClassVar = {
        **FeatureStep._parameter_constraints,
        "min_coverage": [FRACTION],
    }
    _wanted = "a respiration column"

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

    def _takes(self, source: Source) -> bool:
        return source.kind == "resp"

    def _array_kind(self) -> str:
        return "resp"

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

        return [Group(_NAMES, compute)]
