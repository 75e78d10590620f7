"""Tell stretches of heartbeats from peaks that a detector found in noise."""

import numpy as np

from ..._dsp.jit import Array, kernel
from .template import half_complex
from .trace import PAD, Trace, floors, sample_of

# Evidence is in units of contrast: the log of a peak's height over the floor beside it.
_NOISE_CONTRAST = 1.65  # peaks chosen from Gaussian noise reach about 1.3
_MOST_CONTRAST = 3.4
_SIDE_S = (0.1, 1.1)  # the floor is taken this far before and after a beat
_FLANK_S = 0.14  # from the centre of a complex
_FLANK_LEEWAY = 0.4  # how far the quieter flank may lie above the floor
_LIKENESS_WEIGHT = 0.3  # of the log of a beat's mismatch with the template, 1 - likeness
_CLOSEST, _NOISE_MISMATCH, _FARTHEST = 0.02, 0.22, 0.3
_FEW_BEATS = 8.0  # with this many, likeness counts half

_BALANCED, _ONE_SIDED = 0.35, 0.08  # a complex's weaker slope, up or down, over its stronger
_SHARP = 0.45  # a complex's envelope over its steepest slope
_EDGE_S = 0.05  # a beat this near a gap or an end is cut off
_EDGE_LIKENESS = 0.75  # the least that such a beat needs
_EDGE_EVIDENCE = 0.3  # and the most that it counts for

_FLICKER_VALUES = 3
_STRAY_PULSE = 1.0  # a peak this little below a pulse is another
_STEADY = 1.6  # greatest ratio between neighbouring intervals of a steady rhythm
_STEADY_BEATS, _STEADY_SHARE = 4, 0.7

_SWITCH_COST = 0.7  # to start or to end a stretch of heartbeats
_SILENCE_S = 2.5  # without a beat, which also ends a stretch
_LEAST_EVIDENCE = 1.7  # for a whole stretch
_CLEAR_EVIDENCE = 0.25  # for its first and last beats


def is_heartbeat(trace: Trace, beats: Array, likeness: Array) -> Array:
    """Return which of the detected beats are real."""
    rate, background, (near, far) = trace.rate, trace.background, _SIDE_S
    # The louder side, or noise that borders on a quiet stretch would stand out against it.
    before = floors(background, rate, beats, -far, -near)
    floor = np.fmax(before, floors(background, rate, beats, near, far))
    evidence = _evidence(trace.shape, trace.height, trace.missing, rate, beats, floor, likeness)
    _doubt_flicker(trace.samples, trace.factor, trace.height, rate, beats, evidence)
    real = _best_stretches(evidence)
    _trim_stretches(evidence, beats, rate, trace.height.size, real)
    return real


@kernel
def _evidence(
    shape: Array,
    height: Array,
    missing: Array,
    rate: float,
    beats: Array,
    floor: Array,
    likeness: Array,
) -> Array:
    """Return the evidence that each beat is real, or NaN where it certainly is not."""
    half, edge, apart = half_complex(rate), int(_EDGE_S * rate), int(_FLANK_S * rate)
    evidence = np.empty(beats.size)
    # A few beats resemble their own mean whatever they are.
    weight = _LIKENESS_WEIGHT * beats.size / (beats.size + _FEW_BEATS)
    for i in range(beats.size):
        rise = fall = 0.0
        for k in range(beats[i] - half, beats[i] + half + 1):
            rise, fall = max(rise, shape[np.uint64(k)]), max(fall, -shape[np.uint64(k)])
        cut = False
        for k in range(beats[i] - edge, beats[i] + edge + 1):
            cut |= missing[np.uint64(k)]
        # The jump into or out of a dead stretch is held to the same standard.
        dead_before = shape[beats[i] - apart] == shape[beats[i] - 2 * apart] == 0
        dead_after = shape[beats[i] + apart] == shape[beats[i] + 2 * apart] == 0
        unlike_edge = (cut or dead_before != dead_after) and likeness[i] < _EDGE_LIKENESS
        # A step does not come back, and a slow wave only leaks into the QRS band.
        balance = min(rise, fall) / max(rise, fall)
        sharpness = np.exp(height[beats[i]]) / max(rise, fall)
        # Narrow-band noise swells and fades slowly, where a complex has a quiet flank.
        is_spotless = likeness[i] > 1 - _CLOSEST and height[beats[i]] - floor[i] > _MOST_CONTRAST
        reach = 2 * apart if is_spotless else apart  # a very wide complex is its own near flank
        flank = min(height[beats[i] - reach], height[beats[i] + reach]) - _FLANK_LEEWAY
        contrast = min(height[beats[i]] - max(floor[i], flank), _MOST_CONTRAST)
        contrast += np.log(min(balance / _BALANCED, 1.0) * min(sharpness / _SHARP, 1.0))
        mismatch = max(_CLOSEST, min(1 - likeness[i], _FARTHEST)) / _NOISE_MISMATCH
        evidence[i] = max(contrast, 0.0) - _NOISE_CONTRAST - weight * np.log(mismatch)
        if cut:  # the filters ring where a signal is cut off
            evidence[i] = min(evidence[i], _EDGE_EVIDENCE)
        if np.isnan(floor[i]) or not balance > _ONE_SIDED or unlike_edge:
            evidence[i] = np.nan
    return evidence


@kernel
def _is_steady(height: Array, rate: float, beats: Array, i: int) -> bool:
    """Return whether the intervals on either side of beat `i` are alike, and hold no pulse."""
    ratio = (beats[i + 1] - beats[i]) / (beats[i] - beats[i - 1])
    steady, flank = 1 / _STEADY < ratio < _STEADY, int(_FLANK_S * rate)
    for k in range(beats[i - 1] + flank, beats[i + 1] - flank):
        steady &= abs(k - beats[i]) < flank or height[k] < height[beats[i]] - _STRAY_PULSE
    return steady


@kernel
def _doubt_flicker(
    x: Array, factor: int, height: Array, rate: float, beats: Array, evidence: Array
) -> None:
    """Count complexes of very few distinct values as noise, unless they keep a steady rhythm.

    Nothing else tells a converter's flickering last bit from a train of ideal pulses.
    """
    half = half_complex(rate) * factor
    seen, coarse = np.empty(_FLICKER_VALUES + 1), np.empty(beats.size, np.bool_)
    steady = 0
    for i in range(beats.size):
        centre = int(sample_of(float(beats[i]), factor))
        distinct = changes = 0
        for k in range(max(centre - half, 1), min(centre + half, x.size)):
            new = True
            for j in range(distinct):
                new &= seen[j] != x[k]
            seen[distinct] = x[k]
            distinct += new
            changes += x[k] != x[k - 1]
            if distinct > _FLICKER_VALUES:
                break
        coarse[i] = distinct <= _FLICKER_VALUES
        one_pulse = coarse[i] and changes <= distinct + 1
        if one_pulse and 0 < i < beats.size - 1:
            steady += _is_steady(height, rate, beats, i)
    if steady < max(_STEADY_BEATS, _STEADY_SHARE * (beats.size - 2)):
        for i in range(beats.size):
            evidence[i] = -_NOISE_CONTRAST if coarse[i] else evidence[i]


@kernel
def _best_stretches(evidence: Array) -> Array:
    """Return the stretches whose evidence outweighs the cost of switching (Viterbi)."""
    # How far the best path that ends in heartbeats leads the best that ends in noise.
    lead = np.empty(evidence.size)
    ahead = 0.0
    for i in range(evidence.size):
        ahead = max(-_SWITCH_COST, min(ahead, _SWITCH_COST))
        ahead += 0.0 if np.isnan(evidence[i]) else evidence[i]
        lead[i] = ahead
    real = np.empty(evidence.size, np.bool_)
    inside = ahead > 0
    for i in range(evidence.size - 1, -1, -1):
        inside = lead[i] > (-_SWITCH_COST if inside else _SWITCH_COST)
        real[i] = inside
    return real


@kernel
def _trim_stretches(evidence: Array, beats: Array, rate: float, size: int, real: Array) -> None:
    """Drop the weak stretches, and the unclear beats that border on noise or on silence."""
    silence = _SILENCE_S * rate
    start = 0
    while start < real.size:
        stop = start + 1
        while stop < real.size and real[stop] == real[start]:
            if beats[stop] - beats[stop - 1] > silence:
                break
            stop += 1
        total, first, last = 0.0, stop, -1
        for i in range(start, stop):
            total += 0.0 if np.isnan(evidence[i]) else evidence[i]
            if evidence[i] > _CLEAR_EVIDENCE:
                first, last = min(first, i), i
        if start == 0 and beats[0] - PAD < silence:
            first = start
        if stop == real.size and size - PAD - beats[-1] < silence:
            last = stop
        for i in range(start, stop):
            real[i] &= total > _LEAST_EVIDENCE and first <= i <= last and not np.isnan(evidence[i])
        start = stop
