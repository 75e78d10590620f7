"""Frequency bands, and the spectrum of a row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._dsp.jit import Array
from .._dsp.spectrum import Spectrum, welch
from .features import Covered
from .sources import Source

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


def band_edges(bands: Mapping[str, Any], step: str) -> Array:
    """Return the bands as rows of (low, high), or raise if one is not such a pair."""
    for name, band in bands.items():
        if np.shape(band) != (2,) or not 0 <= band[0] < band[1] < np.inf:
            raise ValueError(
                f"{step} expected the band {name!r} as (low, high) in Hz, with 0 <= low < high; "
                f"got {band!r}."
            )
    return np.array(list(bands.values()), float).reshape(-1, 2)


def power_units(bands: Mapping[str, Any], unit: str, step: str) -> dict[str, str]:
    """Return the features of each band's power and of the total power, all in `unit`."""
    if "total" in bands:
        raise ValueError(
            f"{step} gives total_power itself, so it expected no band named 'total'. Rename it."
        )
    return {f"{name}_power": unit for name in [*bands, "total"]}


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
