"""Power in frequency bands."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from .._dsp.jit import Array
from .._dsp.spectrum import Spectrum, band_powers, centre_frequencies, welch
from .._frame.base import FRACTION, POSITIVE
from .._frame.columns import kind_of
from .._sklearn_compat import StrOptions
from ._base import MIN_COVERAGE, Covered, FeatureStep, Group, band_edges, covered
from ._sources import Row, Source

PRESETS = {
    "eeg": {
        "delta": (0.5, 4.0),
        "theta": (4.0, 8.0),
        "alpha": (8.0, 13.0),
        "beta": (13.0, 30.0),
        "gamma": (30.0, 45.0),
    },
    "emg": {"low": (10.0, 50.0), "mid": (50.0, 150.0), "high": (150.0, 250.0)},
}
_FEWEST_SAMPLES = 8


def bands_for(bands: Any, source: Source) -> Mapping[str, Any]:
    """Return what ``bands=`` means for a signal: by default its kind's bands that fit its rate."""
    if bands is not None:
        return PRESETS[bands] if isinstance(bands, str) else bands
    preset = PRESETS.get(source.kind, {})
    return {name: band for name, band in preset.items() if band[1] <= source.dtype.rate / 2}


def default_segment(edges: Array) -> float:
    """Return the seconds that give the narrowest band eight bins."""
    return max(8 / np.min(np.diff(edges), initial=8), 1)


def spectrum_of(found: Covered | None, segment: float) -> Spectrum | None:
    """Return the spectrum of a row; None if it is flat or too short."""
    if found is None or len(found[1]) < _FEWEST_SAMPLES:
        return None
    spectrum = welch(found[0], found[2], segment)
    return spectrum if spectrum.density.any() else None


def resolved_powers(spectrum: Spectrum, edges: Array, seconds: float) -> Array:
    """Return the power in each band; NaN for one narrower than `seconds` can resolve."""
    powers = band_powers(*spectrum, edges)[0]
    powers[(edges[:, 1] - edges[:, 0]) * seconds < 0.99] = np.nan
    return powers


def check_nyquist(bands: Mapping[str, Any], source: Source, step: str) -> Array:
    """Return the bands' edges, or raise if the signal's rate does not reach one."""
    edges, nyquist = band_edges(bands, step), source.dtype.rate / 2
    for name, (_, high) in zip(bands, edges, strict=True):
        if high > nyquist:
            raise ValueError(
                f"{step} expected bands up to {nyquist:g} Hz, the Nyquist frequency of "
                f"{source.signal!r}; {name!r} reaches {high:g} Hz. Pass lower bands=, or leave "
                "that column out with columns=."
            )
    return edges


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
    features : list of str, optional
        Compute only these.
    segment : float, optional
        Seconds in each periodogram. By default 8 / the narrowest band's width, at least 1 s.
    min_coverage : float, default=0.75
        The share of a row's samples that must be present, or its features are NaN.
    columns : str or list of str, optional
        Names or kinds of the columns to read.
    remainder : {"drop", "passthrough"}, default="drop"
        What becomes of the other columns.
    rate : float, optional
        Samples per second, for plain arrays only; without `bands` they are taken for EEG.
    n_jobs : int, optional
        Threads that share the rows.
    """

    _parameter_constraints: ClassVar = {
        **FeatureStep._parameter_constraints,
        "bands": [StrOptions(set(PRESETS)), Mapping, None],
        "segment": [POSITIVE, None],
        "min_coverage": [FRACTION],
    }
    _wanted = "an EEG or EMG column (or, with bands=, any signal)"

    def __init__(
        self,
        bands: str | Mapping[str, tuple[float, float]] | None = None,
        *,
        features: Any = None,
        segment: float | None = None,
        min_coverage: float = MIN_COVERAGE,
        columns: Any = None,
        remainder: str = "drop",
        rate: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.bands = bands
        self.features = features
        self.segment = segment
        self.min_coverage = min_coverage
        self.columns = columns
        self.remainder = remainder
        self.rate = rate
        self.n_jobs = n_jobs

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

        names = (
            *(f"{name}_power" for name in [*bands, "total"]),
            *(f"{name}_relative" for name in bands),
            *(f"{name}_frequency" for name in ("peak", "mean", "median")),
        )
        return [Group(names, compute)]
