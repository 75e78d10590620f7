"""The choice of a beat detector."""

from collections.abc import Callable
from typing import Any

from .._dsp.intervals import flag_intervals
from .._dsp.jit import Array
from .._frame.beats import BeatsRow
from .._frame.signal import SignalDtype
from .ecg.pan_tompkins import pan_tompkins
from .ecg.qrs import detect_qrs
from .ppg.pulses import detect_pulses

LOWEST_RATES = {"ecg": 100.0, "ppg": 25.0}
ECG_METHODS = {"default": detect_qrs, "pan_tompkins": pan_tompkins}


def beat_finder(
    name: Any, dtype: SignalDtype, ecg_method: str = "default"
) -> Callable[[Array], BeatsRow]:
    """Return the function from one row of this column to its beats, or raise if it is too slow."""
    kind, rate = dtype.signal_kind, dtype.rate
    # A device's true rate can lie a little under its nominal one.
    if rate < 0.98 * LOWEST_RATES[kind]:
        raise ValueError(
            f"Beat detection expected {kind.upper()} at {LOWEST_RATES[kind]:g} Hz or more, but "
            f"{name!r} is at {rate:g} Hz. Check the rate, and detect beats before any Resampler."
        )

    detect = ECG_METHODS[ecg_method] if kind == "ecg" else detect_pulses

    def find(x: Array) -> BeatsRow:
        times, trusted = detect(x, rate)
        return times, flag_intervals(times, trusted), len(x) / rate

    return find
