"""The QRS detector of Pan and Tompkins (1985)."""

from .._dsp.jit import Array
from ._qrs import detect_qrs


def pan_tompkins(x: Array, rate: float) -> tuple[Array, Array]:
    """Stand in for the 1985 method with the default detector."""
    return detect_qrs(x, rate)
