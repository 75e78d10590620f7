"""Measures that withstand gaps and movement, for the dynamics of every kind of signal."""

import numpy as np

from ..._dsp.gaps import count_missing, fill_gaps
from ..._dsp.jit import Array, kernel
from ..._dsp.spectrum import Spectrum
from ..._dsp.statistics import block_means, extremes, quantiles

SHORTEST_S = 16.0
_LONGEST_BRIDGED_S = 0.25


def longest_stretch(x: Array, rate: float, working_rate: float) -> tuple[Array, float] | None:
    """Return the longest part without a gap, near `working_rate`, and its rate.

    None if that part is flat, too short, or less than half of the row.
    """
    needed = max(SHORTEST_S * rate, len(x) / 2)
    if count_missing(x):
        x = x.copy()
        fill_gaps(x, int(_LONGEST_BRIDGED_S * rate), False)
        gaps = np.flatnonzero(np.r_[True, ~np.isfinite(x), True])
        widest = np.diff(gaps).argmax()
        x = x[gaps[widest] : gaps[widest + 1] - 1]
    if len(x) < needed:
        return None
    size = max(int(rate / working_rate + 0.01), 1)
    means = block_means(x, size)
    low, high = extremes(means)
    return (means, rate / size) if low < high else None


@kernel
def column_medians(table: Array) -> Array:
    """Return each column's median, over its finite values."""
    medians, values = np.empty(table.shape[1]), np.empty(table.shape[0])
    for column in range(medians.size):
        count = 0
        for row in range(values.size):
            values[count] = table[row, column]
            count += abs(values[count]) < np.inf
        medians[column] = quantiles(values[:count], (0.5,))[0]
    return medians


def peak_centre(spectrum: Spectrum, band: tuple[float, float], sharpness: int) -> float:
    """Return a band's mean frequency, weighted by power to the `sharpness`.

    Unlike the highest bin, it does not jump between rival peaks.
    """
    density, spacing = spectrum
    first, stop = (int(edge / spacing) + 1 for edge in band)
    weights = (density[first:stop] / density[first:stop].max()) ** sharpness
    return spacing * (weights @ np.arange(first, stop)) / weights.sum()
