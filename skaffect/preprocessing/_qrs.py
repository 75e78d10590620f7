"""The default QRS detector."""

import numpy as np

from .._dsp.gaps import bridged
from .._dsp.jit import Array


def detect_qrs(x: Array, rate: float) -> tuple[Array, Array]:
    """Return R-peak times in seconds, and whether the interval ending at each is trusted."""
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import find_peaks

    nothing = np.empty(0), np.empty(0, np.bool_)
    finite = np.isfinite(x)
    if finite.sum() < 0.3 * rate:
        return nothing
    filled = bridged(x).astype(np.float64)
    filled -= filled[0]
    band = gaussian_filter1d(filled, 0.008 * rate) - gaussian_filter1d(filled, 0.016 * rate)
    height = np.abs(band)
    least = max(0.4 * np.quantile(height, 0.99), 8 * np.median(height), 1e-30)
    peaks = find_peaks(height, height=least, distance=0.25 * rate)[0]
    if not peaks.size:
        return nothing
    left, top, right = height[peaks - 1], height[peaks], height[peaks + 1]
    times = (peaks + 0.5 * (left - right) / (left - 2 * top + right - 1e-300)) / rate
    return times, np.r_[False, np.diff(np.cumsum(~finite)[peaks]) == 0]
