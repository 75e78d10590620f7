"""The slow part of skin conductance, by four methods, and the samples that are not skin's."""

from typing import Any

import numpy as np

from .._dsp.gaps import bridged, count_missing
from .._dsp.iir import butterworth, filter_in_place
from .._dsp.jit import Array, kernel
from .._dsp.statistics import block_means, moments
from .._frame.kinds import UNKNOWN_UNIT, has_physical_unit
from .._frame.plausible import unit_error
from .._frame.signal import SignalDtype
from .eda_convex import deconvolve

MEDIAN_WINDOW_S = 8.0
PARTS = ("tonic", "phasic")
LOWEST_RATE = 1.0
DEFAULT_CUTOFF = 0.05
_WORKING_RATE = 4.0  # the tonic part needs no more
_NO_CONTACT_US = 0.0005  # half a step of the Empatica E4
_SETTLING_S = 1.5


@kernel
def without_dropouts(x: Array, rate: float) -> Array:
    """Return a copy, in µS, with NaN where contact is lost and while the sensor recovers.

    A sensor reads zero at start-up and off the skin, then ramps up to the true level.
    """
    kept = x.copy()
    total = magnitude = 0.0
    for value in x:
        if np.isfinite(value):
            total += value
            magnitude += abs(value)
    if total < 0.8 * magnitude:  # high-passed or centred: zero means nothing here
        return kept
    settled_at, ramping = 0, False
    for i in range(x.size):
        ramping = x[i] < _NO_CONTACT_US or (ramping and x[i] >= x[i - 1] + 0.1 / rate)
        if ramping:
            settled_at = i + 1 + int(_SETTLING_S * rate)
        if i < settled_at:
            kept[i] = np.nan
    return kept


def lowpass_tonic(x: Array, rate: float, cutoff: float) -> Array:
    tonic = x.copy()
    filter_in_place(butterworth(rate, None, cutoff), tonic, True, int(rate / cutoff))
    return tonic


def median_tonic(x: Array, rate: float, window: float) -> Array:
    from scipy.ndimage import median_filter

    return median_filter(x, min(round(window * rate / 2), len(x) - 1) * 2 + 1, mode="nearest")


def wavelet_tonic(x: Array, rate: float, cutoff: float) -> Array:
    import pywt

    # An approximation holds what lies below rate / 2 ** (depth + 1).
    depth = max(round(np.log2(rate / cutoff)) - 1, 1)
    approximation, lengths = x - x[0], []
    for _ in range(depth):
        lengths.append(len(approximation))
        approximation, _ = pywt.dwt(approximation, "db4", "symmetric")
    for length in reversed(lengths):
        approximation = pywt.idwt(approximation, None, "db4", "symmetric")[:length]
    return approximation + x[0]


def convex_tonic(x: Array, rate: float, _: float) -> Array:
    mean, std = moments(x)[:2]
    return mean + std * deconvolve((x - mean) / std, rate)[0] if std > 0 else x.copy()


METHODS = {
    "highpass": lowpass_tonic,
    "median": median_tonic,
    "wavelet": wavelet_tonic,
    "convex": convex_tonic,
}


def tonic_part(x: Array, rate: float, method: str, setting: float) -> Array:
    """Return the tonic part, bridged across gaps; NaN for less than a second of samples."""
    if len(x) - count_missing(x) < max(rate, 2):
        return np.full(len(x), np.nan)
    x, size = bridged(x), int(rate / _WORKING_RATE)
    if size < 2:
        return METHODS[method](x, rate, setting)
    tonic = METHODS[method](block_means(x, size), rate / size, setting)
    return _stretch_blocks(tonic, size, len(x))


@kernel
def _stretch_blocks(means: Array, size: int, length: int) -> Array:
    """Return the line through the centres of the blocks, at every sample."""
    line = np.empty(length)
    for i in range(length):
        position = (i - (size - 1) / 2) / size
        block = min(max(int(position), 0), means.size - 2)
        line[i] = means[block] + (means[block + 1] - means[block]) * (position - block)
    return line


def check_eda(name: Any, dtype: SignalDtype) -> None:
    """Raise if a column is too slow to show a response, or in a unit that nobody has stated."""
    if dtype.unit == UNKNOWN_UNIT:
        came = "its values look like counts or ohms"
        raise unit_error(name, "eda", came, " of signal_frame or from_array")
    if dtype.rate < LOWEST_RATE:
        raise ValueError(
            f"Expected EDA at {LOWEST_RATE:g} Hz or more, but {name!r} is at {dtype.rate:g} Hz. "
            "Check the rate, or describe the column with StatisticalFeatures."
        )


def on_skin(x: Array, dtype: SignalDtype) -> Array:
    """Return a row in standard units with its dropouts as gaps, where the unit can tell them."""
    return without_dropouts(x, dtype.rate) if has_physical_unit("eda", dtype.unit) else x.copy()
