"""How skin conductance rises and falls, as a share of its own level."""

import numpy as np

from ..._dsp.jit import Array, kernel
from ..._dsp.smoothing import smoothed
from ..._dsp.statistics import moments, quantiles
from ..._physiology.responses import find_responses
from .common import longest_stretch

WORKING_RATE = 4.0
_FLOOR = 0.02  # µS, below which a share of the level is the converter's noise
_SCALES_S = {"fast": 0.25, "mid": 1.0, "slow": 3.0}
_LEVELS = 0.05, 0.25, 0.5, 0.75, 0.95
_OF_SLOPES = dict.fromkeys(["p5", "p25", "p50", "p75", "p95"], "%/s") | {"up": "1", "skewness": "1"}
_OF_RIPPLES = {"ripple": "@", "ripple_share": "%"}
_LAGS_S = 0.25, 0.5, 1.0
_FEWEST_SAMPLES = 0.75  # in a scale or a lag, below which the rate cannot resolve it
_THRESHOLDS = {"tiny": 0.002, "small": 0.005, "medium": 0.03, "large": 0.1}  # µS

SKIN_FEATURES = {
    **{f"{scale}_change_{name}": unit for scale in _SCALES_S for name, unit in _OF_SLOPES.items()},
    **{f"{scale}_{name}": unit for scale in _SCALES_S for name, unit in _OF_RIPPLES.items()},
    **{f"change_memory_{round(1000 * lag)}ms": "1" for lag in _LAGS_S},
    **{f"{size}_scr_rate": "1/min" for size in _THRESHOLDS},
}


@kernel
def _slope_measures(logarithm: Array, rate: float, out: Array) -> None:
    slopes, rising = np.empty(logarithm.size - 1), 0
    for i in range(slopes.size):
        slopes[i] = 100 * rate * (logarithm[i + 1] - logarithm[i])
        rising += slopes[i] > 1e-9
    for k, value in enumerate(quantiles(slopes, _LEVELS)):
        out[k] = value
    out[-2], out[-1] = rising / slopes.size, moments(slopes)[4]


def skin_dynamics(x: Array, rate: float) -> Array | None:
    """Return `SKIN_FEATURES` of a conductance; None if it goes below zero, as none can."""
    if (found := longest_stretch(x, rate, WORKING_RATE)) is None or found[0].min() < 0:
        return None
    x, rate = found
    logarithm, level = np.log(x + _FLOOR), x.mean() + _FLOOR
    slopes, ripples, finer = np.empty((len(_SCALES_S), len(_OF_SLOPES))), [], logarithm
    for seconds, out in zip(_SCALES_S.values(), slopes, strict=True):
        smooth = smoothed(logarithm, seconds * rate)
        _slope_measures(smooth, rate, out)
        is_resolved = seconds * rate >= _FEWEST_SAMPLES
        ripple = quantiles(np.abs(finer - smooth), (0.5,))[0] if is_resolved else np.nan
        ripples += [ripple * level, 100 * ripple]
        finer = smooth
    steps = np.diff(logarithm)
    steps -= steps.mean()
    lags = [round(lag * rate) * (lag * rate >= _FEWEST_SAMPLES) for lag in _LAGS_S]
    memory = [steps[lag:] @ steps[:-lag] / (steps @ steps) if lag else np.nan for lag in lags]
    amplitudes = find_responses(x, rate, _THRESHOLDS["tiny"], _SCALES_S["fast"])[:, 2]
    counts = (amplitudes[:, None] >= tuple(_THRESHOLDS.values())).sum(axis=0)
    return np.concatenate([slopes.ravel(), ripples, memory, counts * 60 * rate / len(x)])
