"""The features of Miranda et al. (2021), doi:10.3390/s21051587, Table 1."""

from dataclasses import field
from typing import Any

import numpy as np

from .._constraints import COUNT
from .._dsp.jit import Array
from .._dsp.spectrum import band_powers, welch
from .._nonlinear.correlation import correlation_dimension
from .._nonlinear.fractal import overall_fluctuation
from .._physiology.eda import MEDIAN_WINDOW_S, on_skin, tonic_part
from .._steps.bands import check_nyquist, spectrum_of
from .._steps.definition import estimator, parameter
from .._steps.features import MIN_COVERAGE, Group, covered
from .._steps.intervals import interval_spectrum, normal_of
from .._steps.sources import Row, Source
from ..base import FeatureStep, StepTags
from ._band_power import resolved_powers
from ._eda import EDAFeatures
from ._embedding import Embedder
from ._entropy import EntropyFeatures
from ._fractal import FractalFeatures
from ._hrv import HRVFeatures
from ._recurrence import RecurrenceFeatures
from ._series import MAX_LENGTH, intervals_of, samples_of
from ._statistical import StatisticalFeatures

_HEART_BANDS = [(0, 0.1), (0.1, 0.2), (0.2, 0.3), (0.3, 0.4)]
_TEMPERATURE_BANDS = _HEART_BANDS[:2]
_INTERVAL_BANDS = np.array([(0, 0.08), (0.08, 0.15), (0.15, 0.5)])
_SKIN_BANDS = {"tonic": (0, 0.05), "phasic": (0.05, 1.5)}
_RECURRENCE = [
    *("recurrence_rate", "determinism", "laminarity"),
    *("longest_diagonal", "diagonal_entropy", "trapping_time"),
]
_INTERVAL_COVERAGE = 0.5
_SEGMENT_S = 300.0
_EMBEDDER = Embedder("auto", "auto", min_coverage=MIN_COVERAGE)  # as RecurrenceFeatures has


def _signal_powers(bands: list[tuple[float, float]], source: Source) -> Group:
    named = {f"{low:g}_{high:g}hz_power": (low, high) for low, high in bands}
    edges = check_nyquist(named, source, "FearFeatures")

    def compute(row: Row) -> Any:
        spectrum = spectrum_of(covered(row.samples, row.dtype.rate, MIN_COVERAGE), _SEGMENT_S)
        return spectrum and resolved_powers(spectrum, edges, len(row.samples) / row.dtype.rate)

    return Group(dict.fromkeys(named, "@²"), compute)


def _interval_powers(row: Row) -> Any:
    if intervals_of(row, _INTERVAL_COVERAGE) is None:
        return None
    normal = row.shared(normal_of)
    spectrum = interval_spectrum(normal, "welch", _INTERVAL_BANDS.max(), _SEGMENT_S)
    low, middle, high = resolved_powers(spectrum, _INTERVAL_BANDS, normal.duration)
    return low, middle, high, middle / (low + middle + high), low / high


def _interval_fluctuation(row: Row) -> Any:
    intervals = intervals_of(row, _INTERVAL_COVERAGE)
    return None if intervals is None else overall_fluctuation(intervals)


def _skin_powers(edges: Array, row: Row) -> Any:
    x, rate = on_skin(row.samples, row.dtype), row.dtype.rate
    if samples_of(x, MIN_COVERAGE) is None or len(x) < 0.99 * rate / edges[0, 1]:
        return None
    parts = row.parts
    if not parts:
        phasic = x - tonic_part(x, rate, "median", MEDIAN_WINDOW_S)
        parts = (x - phasic, rate), (phasic, rate)
    if not all(covered(part, hz, MIN_COVERAGE) for part, hz in parts):
        return None
    tonic, phasic = (
        band_powers(*welch(part, hz, _SEGMENT_S), edges)[0][band]
        for band, (part, hz) in enumerate(parts)
    )
    return tonic, phasic, tonic / (tonic + phasic)


def _zero_for_none(step: FeatureStep, source: Source) -> Group:
    """Return a step's one group, with 0 for the mean of no responses or lines."""
    (group,) = step._chosen_groups(source)

    def compute(row: Row) -> Any:
        found = group.compute(row)
        return None if found is None or np.isnan(found[0]) else np.where(np.isnan(found), 0, found)

    return group._replace(compute=compute)


def _correlation(row: Row) -> Any:
    if (embedded := row.shared(_EMBEDDER)) is None:
        return None
    x, highest, delay = embedded
    slopes = (correlation_dimension(x, dimension, delay, 1) for dimension in range(highest, 0, -1))
    return next(filter(np.isfinite, slopes), None)


def _nonlinear(source: Source) -> list[Group]:
    return [
        *FractalFeatures(["dfa"])._chosen_groups(source),
        _zero_for_none(RecurrenceFeatures(_RECURRENCE), source),
        Group({"correlation_dimension": "1"}, _correlation, quadratic=True),
    ]


@estimator
class FearFeatures(FeatureStep):
    """The 49 features with which Miranda et al. (2021) recognise fear in 20 s windows.

    There are 25 of the ECG, 18 of EDA and 6 of temperature. The paper counts 48, but its table
    lists seven time-domain features of EDA under a count of six. ``docs/fear.md`` has the list,
    and the choices that the paper leaves open. Where X has no ECG, a PPG stands in.

    So that every feature is finite on a clean window, three rules differ from the other steps.
    Without responses or lines, their measures are 0. Where too few states lie close, the
    correlation dimension takes a lower embedding. And a band of the intervals needs only
    1 / its width in seconds, which makes it a rough estimate.

    Parameters
    ----------
    max_length : int, default=100_000
        Rows with more samples are refused by the measures that compare all pairs of them.
    columns : str or list of str, optional
        Names or kinds of the columns to read; by default all ECG, EDA and temperature.

    Examples
    --------
    >>> from skaffect.datasets import make_affect_study
    >>> from skaffect.features import FearFeatures
    >>> X = make_affect_study(1, duration=20, artefacts=0, random_state=0).data
    >>> FearFeatures().fit_transform(X).shape
    (4, 49)
    """

    max_length: int = parameter(MAX_LENGTH, COUNT)
    min_coverage: float = field(init=False)
    rate: None = field(init=False)

    step_tags = StepTags()
    _kinds = ("ecg", "ppg", "eda", "temp")
    _wanted = "an ECG, PPG, EDA or temperature column"
    _attaches_parts = _wants_one_heart = _is_whole_system = True

    def _groups(self, source: Source) -> list[Group]:
        if source.kind == "temp":
            moments = StatisticalFeatures(["mean", "std", "skewness", "kurtosis"])
            return [*moments._chosen_groups(source), _signal_powers(_TEMPERATURE_BANDS, source)]
        if source.kind == "eda":
            highest = min(_SKIN_BANDS["phasic"][1], source.dtype.rate / 2)
            edges = np.minimum(list(_SKIN_BANDS.values()), highest)
            return [
                _zero_for_none(
                    EDAFeatures(["scr_count", "scr_amplitude", "scr_rise_time"]), source
                ),
                *EDAFeatures(["mean", "std", "q1", "q3"])._chosen_groups(source),
                Group(
                    {"tonic_power": "@²", "phasic_power": "@²", "tonic_power_ratio": "1"},
                    lambda row: _skin_powers(edges, row),
                ),
                *_nonlinear(source),
            ]
        powers = {f"nn_{band}_power": "ms²" for band in ("lf", "mf", "hf")}
        multiscale = EntropyFeatures([f"multiscale_entropy_{k}" for k in range(1, 6)])
        return [
            *HRVFeatures(["mean_nn", "sdnn"])._chosen_groups(source),
            _signal_powers(_HEART_BANDS, source),
            Group(powers | {"nn_mf_ratio": "1", "nn_lf_hf": "1"}, _interval_powers),
            *multiscale._chosen_groups(source),
            Group({"nn_dfa": "1"}, _interval_fluctuation),
            *_nonlinear(source),
        ]
