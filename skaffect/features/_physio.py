"""The right features for every column, by its kind."""

from dataclasses import field
from typing import Any, Self

import pandas as pd

from .._dsp.jit import read_only
from .._physiology.eda import on_skin
from .._steps.definition import estimator, parameter
from .._steps.features import Group
from .._steps.intervals import normal_of
from .._steps.sources import Row, Source, beats_of
from ..base import FeatureStep, StepTags
from ._band_power import BandPower
from ._dynamics import heart, pulse, skin
from ._eda import EDAFeatures
from ._hrv import HRVFeatures
from ._pulse_shape import PULSE_SHAPE_FEATURES, pulse_shape
from ._quality import SignalQuality
from ._respiration import RespirationFeatures
from ._statistical import StatisticalFeatures

_TEMPERATURE = ["mean", "std", "min", "max", "range", "slope", "trend"]
_OSCILLATION = ["std", "range", "iqr", "skewness", "kurtosis", "mean_abs_slope"]
# The pulse's spectrum still says something about the heart where movement hides single beats.
_PULSE_BANDS = {"drift": (0.1, 0.7), "low": (0.7, 1.4), "mid": (1.4, 2.5), "high": (2.5, 5.0)}
_PULSE_SPECTRUM = [
    *(f"{band}_relative" for band in _PULSE_BANDS),
    *(f"{centre}_frequency" for centre in ("peak", "mean", "median")),
]
_MOVEMENT_BANDS = {"movement": (0.3, 3.5)}


def _pulse_shape(row: Row) -> Any:
    times, ends_normal, _ = beats_of(row)
    inside = times.searchsorted(len(row.samples) / row.dtype.rate)
    return pulse_shape(row.samples, row.dtype.rate, read_only(times[:inside]), ends_normal[:inside])


def _dynamics(source: Source) -> list[Group]:
    def of_heart(row: Row) -> Any:
        normal = row.shared(normal_of)
        return heart.heart_dynamics(
            row.samples, row.dtype.rate, normal.ends, normal.intervals / 1000
        )

    def of_pulse(row: Row) -> Any:
        return pulse.pulse_dynamics(row.samples, row.dtype.rate)

    def of_skin(row: Row) -> Any:
        return skin.skin_dynamics(on_skin(row.samples, row.dtype), row.dtype.rate)

    if source.kind == "ecg" and source.dtype.rate >= heart.LOWEST_RATE:
        return [Group(heart.HEART_FEATURES, of_heart)]
    if source.kind == "ppg" and source.dtype.rate >= pulse.LOWEST_RATE:
        return [Group(pulse.PULSE_FEATURES, of_pulse)]
    return [Group(skin.SKIN_FEATURES, of_skin)] if source.kind == "eda" else []


@estimator
class PhysioFeatures(FeatureStep):
    """Apply the right features to every signal and beats column, by its kind.

    ==========  ==================================================================
    ecg, beats  `HRVFeatures`
    ppg         `HRVFeatures`, the pulse's spectrum and its shape
    eda         `EDAFeatures`
    resp        `RespirationFeatures`
    temp        level, spread and slope
    eeg, emg    spread, shape and `BandPower`
    acc         `StatisticalFeatures`; power at 0.3-3.5 Hz and the spectrum's centre
    eog, other  `StatisticalFeatures`
    ==========  ==================================================================

    Parameters
    ----------
    features : list of str, optional
        Compute only these: ``"rmssd"`` for every column that has it, ``"ecg_rmssd"`` for one.
    hrv, eda : HRVFeatures and EDAFeatures, optional
        To change their settings, or tune them as ``physiofeatures__eda__threshold``.
    quality : bool, default=False
        Add the features of `SignalQuality`.
    dynamics : bool, default=False
        Add features that mostly do not depend on a person's level: the ECG's breathing, waves and
        noise; the PPG's envelope and spectrum; and EDA's relative slopes. They need 16 s.

    Examples
    --------
    >>> from skaffect.datasets import make_affect_study
    >>> from skaffect.features import PhysioFeatures
    >>> X, y = make_affect_study(n_subjects=1, random_state=0, return_X_y=True)
    >>> PhysioFeatures(["rmssd", "scr_count"]).fit_transform(X).columns.tolist()
    ['ecg_rmssd', 'ppg_rmssd', 'eda_scr_count']
    """

    hrv: HRVFeatures | None = parameter(None, HRVFeatures, None)
    eda: EDAFeatures | None = parameter(None, EDAFeatures, None)
    quality: bool = parameter(False, "boolean")
    dynamics: bool = parameter(False, "boolean")
    min_coverage: float = field(init=False)
    rate: None = field(init=False)

    step_tags = StepTags()
    _kinds = (*FeatureStep._kinds, "beats")
    _wanted = "a signal or beats column"
    _attaches_parts = True

    def set_params(self, **params: Any) -> Self:
        """Set parameters; ``hrv__...`` and ``eda__...`` start from those steps' defaults."""
        for name, default in (("hrv", HRVFeatures), ("eda", EDAFeatures)):
            nested = any(key.startswith(f"{name}__") for key in params)
            if nested and params.get(name, getattr(self, name)) is None:
                params[name] = default()
        return super().set_params(**params)

    def _steps(self, source: Source) -> list[FeatureStep]:
        match source.kind:
            case "ppg" if source.dtype.rate >= 2 * _PULSE_BANDS["high"][1]:
                spectrum = BandPower(_PULSE_BANDS, features=_PULSE_SPECTRUM, segment=16)
                return [self.hrv or HRVFeatures(), spectrum]
            case "ecg" | "ppg" | "beats":
                return [self.hrv or HRVFeatures()]
            case "eda":
                return [self.eda or EDAFeatures()]
            case "resp":
                return [RespirationFeatures()]
            case "temp":
                return [StatisticalFeatures(_TEMPERATURE)]
            case "eeg" | "emg":
                return [StatisticalFeatures(_OSCILLATION), BandPower()]
            case "acc" if source.dtype.rate >= 2 * _MOVEMENT_BANDS["movement"][1]:
                return [StatisticalFeatures(), BandPower(_MOVEMENT_BANDS, segment=8)]
        return [StatisticalFeatures()]

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        for step in filter(None, (self.hrv, self.eda)):
            step._validate_params()
        super()._fit(frame, y)

    def _groups(self, source: Source) -> list[Group]:
        groups = [group for step in self._steps(source) for group in step._chosen_groups(source)]
        if source.kind == "ppg":
            groups.append(Group(PULSE_SHAPE_FEATURES, _pulse_shape))
        groups += _dynamics(source) if self.dynamics else []
        return groups + (SignalQuality()._groups(source) if self.quality else [])
