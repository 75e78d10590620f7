"""Power in frequency bands."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._constraints import POSITIVE, StrOptions
from .._dsp.jit import Array
from .._dsp.spectrum import Spectrum, band_powers, centre_frequencies
from .._frame.columns import kind_of
from .._steps.bands import (
    PRESETS,
    bands_for,
    check_nyquist,
    default_segment,
    power_units,
    spectrum_of,
)
from .._steps.definition import estimator, parameter
from .._steps.features import Group, Names, covered
from .._steps.sources import Row, Source
from ..base import FeatureStep, StepTags


def resolved_powers(spectrum: Spectrum, edges: Array, seconds: float) -> Array:
    """Return the power in each band; NaN for one narrower than `seconds` can resolve."""
    powers = band_powers(*spectrum, edges)[0]
    powers[(edges[:, 1] - edges[:, 0]) * seconds < 0.99] = np.nan
    return powers


@estimator
class BandPower(FeatureStep):
    """Power in frequency bands by Welch's method, and the spectrum's centre.

    Each band gives ``<band>_power``, in the signal's unit squared, and ``<band>_relative``, its
    share of ``total_power``. ``peak_frequency``, ``mean_frequency`` and ``median_frequency`` are
    in Hz. Each segment's straight line is removed first. A flat row gives NaN, and so does a
    band narrower than 1 / the row's seconds.

    Parameters
    ----------
    bands : {"eeg", "emg"} or dict, optional
        A preset, or ``{name: (low, high)}`` in Hz for every signal column. ``"eeg"`` is delta
        (0.5-4), theta (4-8), alpha (8-13), beta (13-30) and gamma (30-45); ``"emg"`` is low
        (10-50), mid (50-150) and high (150-250). A preset goes to the columns of its kind or,
        without any, of the kind ``other``. By default EEG and EMG columns get those bands of
        their preset that fit their rate.
    segment : float, optional
        Seconds in each periodogram. By default 8 / the narrowest band's width, at least 1 s.
    rate : float, optional
        Samples per second, for plain arrays only; without `bands` they are taken for EEG.
    """

    bands: str | Mapping[str, tuple[float, float]] | None = parameter(
        None, StrOptions(set(PRESETS)), Mapping, None, kw_only=False
    )
    features: Names = None
    segment: float | None = parameter(None, POSITIVE, None)

    step_tags = StepTags()
    _wanted = "an EEG or EMG column (or, with bands=, any signal)"

    def _array_kind(self) -> str:
        return "other" if isinstance(self.bands, Mapping) else self.bands or "eeg"

    def _takes(self, source: Source) -> bool:
        if self.bands is None:
            return source.kind in PRESETS
        if isinstance(self.bands, str) and self.columns is None:
            kinds = {kind_of(dtype) for dtype in self.dtypes_.values()}
            return source.kind == (self.bands if self.bands in kinds else "other")
        return source.signal is not None

    def _groups(self, source: Source) -> list[Group]:
        bands = bands_for(self.bands, source)
        edges = check_nyquist(bands, source, "BandPower")
        segment = self.segment or default_segment(edges)
        edges = np.vstack([edges, (0, source.dtype.rate / 2)])

        def compute(row: Row) -> Any:
            found = covered(row.samples, row.dtype.rate, self.min_coverage)
            if (spectrum := spectrum_of(found, segment)) is None:
                return None
            powers = resolved_powers(
                spectrum, edges, min(len(row.samples) / row.dtype.rate, segment)
            )
            if len(bands) and np.isnan(powers[:-1]).all():
                return None
            return *powers, *(powers[:-1] / powers[-1]), *centre_frequencies(*spectrum)

        units = power_units(bands, "@²", "BandPower") | {f"{name}_relative": "1" for name in bands}
        units |= {f"{name}_frequency": "Hz" for name in ("peak", "mean", "median")}
        return [Group(units, compute)]
