"""The pulse wave's strength, rhythm and form, which are there even where no beat can be found."""

from itertools import pairwise

import numpy as np

from ..._dsp.jit import Array, kernel
from ..._dsp.smoothing import smoothed
from ..._dsp.spectrum import Spectrum, band_powers, welch
from ..._dsp.statistics import block_means, fit_line, moments, quantiles
from .._quality import FLAT_S
from .common import column_medians, longest_stretch, peak_centre

LOWEST_RATE, _WORKING_RATE, _ENVELOPE_RATE = 25.0, 32.0, 4.0
_BAND_SIGMAS_S = 0.03, 0.3  # two Gaussians, whose difference passes about 0.6 to 4.5 Hz
_ENVELOPE_SIGMA_S, _STEP_S, _PIECE_S, _SPECTRUM_S = 0.5, 2.0, 4.0, 8.0
_FAINTEST = 1e-3  # of the wave's RMS, so that the envelope has a logarithm
_MODULATION = {
    "slow": (0, 0.05),
    "mayer": (0.05, 0.15),
    "breath": (0.15, 0.35),
    "fast": (0.35, 0.6),
}
_MODULATION_EDGES = np.array(list(_MODULATION.values()))
_HEART_BAND = 0.75, 2.6
_SHARE_EDGES = np.array(list(pairwise((0, 0.3, 0.5, 0.7, 1, 1.3, 1.7, 2.2, 3, 4, 6, 9, 12.5))))

PULSE_FEATURES = {
    **{f"envelope_{name}": "@" for name in ("min", "p10", "p50", "p90", "max")},
    **{f"envelope_{name}": "1" for name in ("dip", "surge", "spread", "skewness")},
    "envelope_slope": "%/s",
    **{f"envelope_{name}": "1" for name in ("step_median", "step_mean", "burst_fraction")},
    **{f"envelope_{band}{form}": "1" for form in ("", "_relative") for band in _MODULATION},
    "wave_rate": "bpm",
    **{f"wave_share_{k + 1}": "1" for k in range(len(_SHARE_EDGES))},
    "wave_entropy": "bit",
    **{f"wave_{of}{name}": "1" for of in ("", "slope_") for name in ("skewness", "kurtosis")},
    "wave_mobility": "Hz",
}


def _strength(logarithm: Array, rate: float) -> list[float]:
    """Describe the logarithm of the envelope."""
    levels = quantiles(logarithm, (0.0, 0.1, 0.5, 0.9, 1.0))
    _, spread, _, _, skewness, _ = moments(logarithm)
    lag = round(_STEP_S * rate)
    steps = np.abs(logarithm[lag:] - logarithm[:-lag])
    powers = band_powers(*welch(logarithm, rate, 64), _MODULATION_EDGES)[0]
    return [
        *np.exp(levels),
        *(levels[2] - levels[1], levels[3] - levels[2], spread, skewness),
        100 * rate * fit_line(logarithm)[0],
        *(quantiles(steps, (0.5,))[0], steps.mean()),
        np.count_nonzero(logarithm > levels[1] + np.log(2)) / len(logarithm),
        *powers,
        *powers / powers.sum(),
    ]


def _heart_rate(levelled: Array, rate: float) -> float:
    density, spacing = welch(levelled, rate, _SPECTRUM_S)
    tilted = density * np.arange(len(density))  # movement's power falls with frequency
    return 60 * peak_centre(Spectrum(tilted, spacing), _HEART_BAND, 3)


@kernel
def _shares(powers: Array, spacing: float, edges: Array) -> Array:
    """Return each spectrum's shares by band, then its entropy."""
    table = np.empty((len(powers), len(edges) + 1))
    for row in range(len(powers)):
        bands = band_powers(powers[row], spacing, edges)[0]
        total, entropy = bands.sum(), 0.0
        for k in range(bands.size):
            table[row, k] = bands[k] / total
        for power in powers[row, : int(edges[-1, 1] / spacing)]:
            share = power * spacing / total
            entropy -= 0.0 if share == 0 else share * np.log2(share)
        table[row, -1] = entropy
    return table


def _typical_spectrum(x: Array, rate: float) -> Array:
    size = round(_SPECTRUM_S * rate)
    pieces = np.lib.stride_tricks.sliding_window_view(x, size)[:: size // 2]
    transforms = np.fft.rfft((pieces - pieces.mean(axis=1, keepdims=True)) * np.hanning(size))
    powers = transforms.real**2 + transforms.imag**2
    return column_medians(_shares(powers, rate / size, _SHARE_EDGES))


@kernel
def _forms(wave: Array, rate: float) -> Array:
    size = int(_PIECE_S * rate)
    table, slopes = np.empty((wave.size // size, 5)), np.empty(size - 1)
    for row in range(len(table)):
        piece = wave[row * size : (row + 1) * size]
        for i in range(size - 1):
            slopes[i] = piece[i + 1] - piece[i]
        _, spread, _, _, table[row, 0], table[row, 1] = moments(piece)
        _, slope_spread, _, _, table[row, 2], table[row, 3] = moments(slopes)
        table[row, 4] = slope_spread * rate / (2 * np.pi * spread)
    return table


@kernel
def _without_stalls(x: Array, shortest: int) -> Array:
    """Return a copy with a gap for each run of at least `shortest` equal samples."""
    result, first = x.copy(), 0
    for i in range(1, x.size + 1):
        if i == x.size or x[i] != x[first]:
            if i - first >= shortest:
                result[first:i] = np.nan
            first = i
    return result


def pulse_dynamics(x: Array, rate: float) -> Array | None:
    """Return `PULSE_FEATURES`. Medians over a few seconds at a time keep movement out."""
    x = _without_stalls(x, round(FLAT_S["ppg"] * rate))
    if (found := longest_stretch(x, rate, _WORKING_RATE)) is None:
        return None
    x, rate = found
    wave = smoothed(x, _BAND_SIGMAS_S[0] * rate) - smoothed(x, _BAND_SIGMAS_S[1] * rate)
    size = round(rate / _ENVELOPE_RATE)
    power = smoothed(block_means(wave * wave, size), _ENVELOPE_SIGMA_S * rate / size)
    envelope = np.sqrt(np.maximum(power, _FAINTEST**2 * power.mean()))
    levelled = wave[: size * len(envelope)] / envelope.repeat(size)
    form = column_medians(_forms(wave, rate))
    if form[2] < 0:  # sensors differ in polarity: turn the steeper edges upwards
        form[[0, 2]] *= -1
    strength = _strength(np.log(envelope), rate / size)
    return np.concatenate(
        [strength, [_heart_rate(levelled, rate)], _typical_spectrum(x, rate), form]
    )
