"""Power over frequency, of the heart's rhythm or of a signal."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._dsp.jit import Array
from .._dsp.spectrum import Spectrum
from .._frame.beats import Beats
from .._frame.signal import Signal
from .._steps.bands import bands_for, check_nyquist, default_segment, spectrum_of
from .._steps.features import covered
from .._steps.intervals import BANDS, interval_spectrum, normal_of
from ..features import BandPower, HRVFeatures
from ._base import INK, Canvas, Display, add_legend, colour
from ._rows import beats_frame, cell_frame, first_row, hrv_features, sources_of, standard_unit
from ._text import printable, short_label

_SEGMENT_S, _SEGMENT_SAMPLES = 32.0, 512  # the least of each, where no band asks for a resolution
_DECADES = 9  # under the peak; what lies below is rounding


def _frequencies(spectrum: Spectrum) -> Array:
    return spectrum.spacing * np.arange(len(spectrum.density))


class SpectrumDisplay(Display):
    """A power spectral density, with its bands shaded and their powers in the legend.

    Parameters
    ----------
    frequencies, density : arrays of shape (n_bins,)
        In Hz, and in `unit` squared per Hz.
    bands : dict, optional
        ``{name: (low, high)}`` in Hz.
    powers : dict, optional
        Each band's power; NaN where the row is too short for it.
    unit : str, optional
    log : bool, default=False
        Whether the density's axis is logarithmic, and without bands the frequency's too.

    Attributes
    ----------
    line_, bands_, ax_, figure_
        What `plot` drew; `bands_` is a dict by name.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect.plotting import SpectrumDisplay
    >>> x = 2 * np.sin(2 * np.pi * 10 * np.arange(2000) / 100)
    >>> display = SpectrumDisplay.from_signal(x, rate=100, bands="eeg")
    >>> round(display.powers["alpha"], 2)
    2.0
    """

    def __init__(
        self,
        frequencies: Array,
        density: Array,
        *,
        bands: Mapping[str, Any] | None = None,
        powers: Mapping[str, float] | None = None,
        unit: str | None = None,
        log: bool = False,
    ) -> None:
        self.frequencies = frequencies
        self.density = density
        self.bands = bands or {}
        self.powers = powers or {}
        self.unit = unit
        self.log = log

    @classmethod
    def from_beats(
        cls, x: Signal | Beats | ArrayLike, *, hrv: HRVFeatures | None = None, ax: Canvas = None
    ) -> Self:
        """Draw the spectrum of the intervals of a beats, ECG or PPG cell, as `hrv` finds it."""
        frame, hrv = beats_frame(x), hrv or HRVFeatures()
        bands = {**BANDS, **(hrv.bands or {})}
        powers = hrv_features(frame, hrv, [f"{name}_power" for name in bands])
        nn = normal_of(first_row(frame, *sources_of(frame)))
        if np.isnan(powers).all():
            raise ValueError(
                f"Expected enough normal intervals for a spectrum, but they fill {nn.coverage:.0%} "
                f"of {x!r}. Take a longer or cleaner row, or lower min_coverage in hrv=."
            )
        highest = max(high for _, high in bands.values())
        spectrum = interval_spectrum(nn, hrv.spectrum, highest, hrv.segment)
        shown = slice(int(1.25 * highest / spectrum.spacing) + 2)
        return cls(
            _frequencies(spectrum)[shown],
            spectrum.density[shown],
            bands=bands,
            powers=dict(zip(bands, powers, strict=True)),
            unit="ms",
        ).plot(ax)

    @classmethod
    def from_signal(
        cls,
        x: Signal | Beats | ArrayLike,
        *,
        rate: float | None = None,
        bands: str | Mapping[str, tuple[float, float]] | None = None,
        segment: float | None = None,
        ax: Canvas = None,
    ) -> Self:
        """Draw Welch's spectrum of a signal cell, or of an array at `rate`.

        `bands` and `segment` are those of `BandPower`. EEG and EMG have their bands by default.
        """
        frame = cell_frame(x, rate)
        (source,) = sources_of(frame)
        if source.signal is None:
            raise TypeError(f"Expected a signal, got {x!r}. Use SpectrumDisplay.from_beats.")
        BandPower(bands, segment=segment)._validate_params()
        rate, bands = source.dtype.rate, bands_for(bands, source)
        edges = check_nyquist(bands, source, cls.__name__)
        if segment is None:
            segment = default_segment(edges) if bands else max(_SEGMENT_S, _SEGMENT_SAMPLES / rate)
        spectrum = spectrum_of(covered(first_row(frame, source).samples, rate, 0), segment)
        if spectrum is None:
            raise ValueError(
                "Expected a signal that varies; this one is flat, missing or too short."
            )
        features = BandPower(bands, segment=segment).fit_transform(frame).iloc[0]
        return cls(
            _frequencies(spectrum),
            spectrum.density,
            bands=bands,
            powers={name: float(features[f"x_{name}_power"]) for name in bands},
            unit=standard_unit(source.dtype),
            log=True,
        ).plot(ax)

    def _draw(self, *axes: Any) -> None:
        (ax,), frequencies, density = axes, np.asarray(self.frequencies), np.asarray(self.density)
        (self.line_,) = ax.plot(frequencies, density, color=INK, linewidth=1)
        unit = printable(self.unit or "")
        squared = f"{unit}²" if unit.isalpha() else f"({unit})²" if unit else ""
        if self.log:
            ax.set_yscale("log")
            ax.set_ylim(max(density.min() / 2, density.max() / 10**_DECADES), 2 * density.max())
        else:
            ax.set_ylim(bottom=0)
        self.bands_, entries = {}, []
        for i, (name, (low, high)) in enumerate(self.bands.items()):
            under = np.r_[low, frequencies[(frequencies > low) & (frequencies < high)], high]
            tops = np.interp(under, frequencies, density)
            self.bands_[name] = ax.fill_between(
                under, ax.get_ylim()[0], tops, color=colour(i), alpha=0.6, linewidth=0
            )
            power = self.powers.get(name, np.nan)
            digits = f"{power:,.0f}" if power >= 100 else f"{power:.3g}"
            amount = f"{digits} {squared}" if np.isfinite(power) else "no estimate"
            title = name.upper() if name in (*BANDS, "ulf") else name
            entries.append((self.bands_[name], f"{title}: {amount}".strip()))
        add_legend(ax, entries)
        label = f"Power density ({short_label(squared)}/Hz)" if unit else "Power density (per Hz)"
        reach = 2 * max((high for _, high in self.bands.values()), default=np.inf)
        ax.set(xlabel="Frequency (Hz)", ylabel=label, xlim=(0, min(frequencies[-1], reach)))
        if self.log and not self.bands:  # a slow rhythm would hide against the axis
            ax.set(xlim=frequencies[[1, -1]], xscale="log")
            ax.xaxis.set_major_formatter("{x:g}")
