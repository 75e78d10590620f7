"""Frequency-selective filters."""

from collections.abc import Sequence
from functools import lru_cache, partial
from numbers import Integral
from typing import Any

import numpy as np

from .._constraints import POSITIVE, Interval
from .._dsp.fir import convolve
from .._dsp.gaps import across_gaps
from .._dsp.iir import butterworth, filter_in_place
from .._dsp.jit import Array
from .._frame.signal import SignalDtype
from .._steps.base import RowFunction
from .._steps.definition import component, estimator, parameter
from ..base import SignalStep, StepTags

MAX_TAPS = 2_000_001
# A Hamming window of n taps has a transition band this many times rate / n wide.
_HAMMING_TRANSITION = 3.3


@component
class _Filter(SignalStep):
    """A gap is bridged for the filter and opened again afterwards, so it never grows."""

    highpass: float | None = parameter(None, POSITIVE, None, kw_only=False)
    lowpass: float | None = parameter(None, POSITIVE, None, kw_only=False)
    notch: float | Sequence[float] | None = parameter(None, POSITIVE, "array-like", None)
    zero_phase: bool = parameter(True, "boolean")
    notch_width: float = parameter(2.0, POSITIVE)

    step_tags = StepTags()

    def _design(self, rate: float, notches: tuple[float, ...]) -> RowFunction:
        raise NotImplementedError

    def _row_function(self, name: Any, dtype: SignalDtype) -> RowFunction:
        step = type(self).__name__
        notches = () if self.notch is None else tuple(map(float, np.ravel(self.notch)))
        cutoffs = [("highpass", self.highpass), ("lowpass", self.lowpass)]
        given = [(what, hz) for what, hz in cutoffs if hz is not None]
        if not given and not notches:
            raise ValueError(f"{step} expected at least one of highpass, lowpass and notch.")
        if len(given) == 2 and given[0][1] >= given[1][1]:
            raise ValueError(
                f"{step} expected highpass below lowpass, got {given[0][1]:g} and "
                f"{given[1][1]:g} Hz. Swap them, or use notch= to remove a band."
            )
        for hz in notches:
            if hz <= self.notch_width / 2:
                raise ValueError(f"{step} expected notch above notch_width / 2, got {hz:g} Hz.")
            given.append((f"the upper edge of notch={hz:g}", hz + self.notch_width / 2))
        for what, hz in given:
            if not hz < dtype.rate / 2:
                raise ValueError(
                    f"{step} expected {what} below {dtype.rate / 2:g} Hz, the Nyquist frequency of "
                    f"{name!r} at {dtype.rate:g} Hz; got {hz:g} Hz. Lower it, or leave that column "
                    "out with columns=."
                )
        return partial(across_gaps, self._design(dtype.rate, notches))


@estimator
class Butterworth(_Filter):
    """Butterworth high-, low- or band-pass filter, with optional notches.

    Parameters
    ----------
    highpass, lowpass : float, optional
        Cut-off frequencies in Hz.
    notch : float or list of float, optional
        Frequencies to remove, such as 50 or ``[60, 120]``, each by a second-order notch.
    order : int, default=4
        Order of each edge, in one direction.
    zero_phase : bool, default=True
        Filter forwards and backwards, as ``scipy.signal.sosfiltfilt`` does: no delay, and
        -6 dB at a cut-off. Otherwise the filter is causal and starts settled on the first sample.
    notch_width : float, default=2.0
        A notch's width in Hz, at -3 dB in one direction.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect.preprocessing import Butterworth
    >>> hum = np.sin(2 * np.pi * 50 * np.arange(2560) / 256)
    >>> clean = Butterworth(notch=50, rate=256).fit_transform([hum])
    >>> bool(np.abs(clean[0, 500:-500]).max() < 1e-3)
    True
    """

    order: int = parameter(4, Interval(Integral, 1, 20, closed="both"))

    def _design(self, rate: float, notches: tuple[float, ...]) -> RowFunction:
        from scipy.signal import iirnotch

        sections = [np.hstack(iirnotch(hz, hz / self.notch_width, rate)) for hz in notches]
        if self.highpass or self.lowpass:
            sections.append(butterworth(rate, self.highpass, self.lowpass, self.order))
        sos = np.vstack(sections)
        pad = 3 * (2 * len(sos) + 1 - min(np.sum(sos[:, 2] == 0), np.sum(sos[:, 5] == 0)))

        def run(x: Array, out: Array) -> None:
            out[:] = x
            filter_in_place(sos, out, bool(self.zero_phase), pad)

        return run


@lru_cache(maxsize=64)
def _lowpass_taps(cutoff: float, transition: float, rate: float, n_taps: int | None) -> Array:
    from scipy.signal import firwin

    n_taps = n_taps or int(_HAMMING_TRANSITION * rate / transition) // 2 * 2 + 1
    if n_taps > MAX_TAPS:
        raise ValueError(
            f"FIRFilter allows {MAX_TAPS:,} taps, but an edge at {cutoff:g} Hz needs {n_taps:,} at "
            f"{rate:g} Hz. Use Butterworth, or lower the rate with Resampler first."
        )
    return firwin(n_taps, cutoff, fs=rate)


def _complement(taps: Array) -> Array:
    """Return the filter that passes what `taps` removes."""
    rest = -taps
    rest[len(taps) // 2] += 1
    return rest


@estimator
class FIRFilter(_Filter):
    """Linear-phase filter: a cascade of Hamming-windowed high-pass, low-pass and notch stages.

    Parameters
    ----------
    highpass, lowpass : float, optional
        Cut-off frequencies (-6 dB) in Hz.
    notch : float or list of float, optional
        Frequencies to remove.
    n_taps : int, optional
        Length of each stage, odd. By default it gives a transition band as wide as the
        cut-off frequency up to 2 Hz, and a quarter of it from 8 Hz.
    zero_phase : bool, default=True
        Take the delay out, mirroring each row at its ends. Otherwise the filter is causal,
        starts settled on the first sample, and delays the signal by half its length.
    notch_width : float, default=2.0
        A notch's width in Hz, at -6 dB.
    """

    n_taps: int | None = parameter(None, Interval(Integral, 3, MAX_TAPS, closed="both"), None)

    def _design(self, rate: float, notches: tuple[float, ...]) -> RowFunction:
        from scipy.signal import convolve as cascade

        if self.n_taps is not None and self.n_taps % 2 == 0:
            raise ValueError(
                f"FIRFilter expected an odd n_taps, which centres the filter; got {self.n_taps}."
            )

        def below(hz: float, transition: float | None = None) -> Array:
            transition = transition or min(max(hz / 4, 2), hz, rate - 2 * hz)
            return _lowpass_taps(hz, transition, rate, self.n_taps)

        half = self.notch_width / 2
        stages = [_complement(below(hz + half, half) - below(hz - half, half)) for hz in notches]
        if self.highpass:
            stages.append(_complement(below(self.highpass)))
        if self.lowpass:
            stages.append(below(self.lowpass))
        taps = stages.pop()
        for stage in stages:
            taps = cascade(taps, stage)
        return partial(convolve, taps=taps, centred=bool(self.zero_phase))
