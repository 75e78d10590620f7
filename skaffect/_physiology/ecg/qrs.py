"""The default QRS detector: the likeliest path through the peaks of an envelope."""

from typing import NamedTuple

import numpy as np

from ..._dsp.jit import Array, kernel
from .pieces import detect_in_pieces
from .rhythm import HOPELESS, best_path
from .series import running_median
from .template import match, typical_complex
from .trace import FLOOR_S, PAD, Trace, floors, in_lower_band, local_maxima

# Heights, levels, floors and contrasts are natural logarithms, so 0.7 is a factor of two.
_BLOCK_S = 0.5  # the level of the beats is followed in steps of this length
_BRIDGE_BLOCKS = 2  # on either side: spans the interval between beats at 30 bpm
_LEVEL_BLOCKS = 15  # on either side: outlasts a pause or an artefact of 7 s
_DEEPEST_FLOOR = 4.0  # below the level, or P waves would stand out in a noise-free signal
_CLEAR_TRACE = 3.0  # where the level is this far above the floor, no other band is tried

# Near a tall peak the level is at least that peak's, which keeps its P and T waves out.
_SHADOW_BEFORE_S, _SHADOW_AFTER_S = 0.35, 0.5
_LEEWAY = 0.2  # how far from the level an ordinary beat lies

# Scores are log odds. The weights were set on half of 24 MIT-BIH records, clean and noisy.
_LEVEL_WEIGHT = 2.2
_FIRST_LEVEL_WEIGHT = 4.2  # before the shape and the rhythm are known
_CONTRAST_WEIGHT = 2.5
_EVEN_CONTRAST = 1.08
_LIKENESS_WEIGHT = 1.5
_EVEN_LIKENESS = 0.5
_COPY_LIKENESS, _COPY_CONTRAST = 0.95, 2.5  # such a peak is a beat however small it is

_HEIGHT, _LEVEL, _FLOOR, _SHADOW = range(4)  # the columns of a table of peaks


class _Candidates(NamedTuple):
    at: Array  # positions in the trace
    peaks: Array
    clarity: float  # the mean height of the level above the floor


def detect_qrs(x: Array, rate: float) -> tuple[Array, Array]:
    """Find the heartbeats in one lead of an ECG.

    Either polarity and any gain or offset give the same beats, from 30 to 220 a minute.
    Gaps, flat lines and stretches of plain noise give none.

    Parameters
    ----------
    x : ndarray of shape (n_samples,)
        Contiguous float32 or float64 samples. NaN and infinity are gaps.
    rate : float
        Samples per second, 100 or more.

    Returns
    -------
    times : ndarray of shape (n_beats,)
        Seconds from the first sample to each R peak, increasing and finer than a sample.
        Where the Q or S wave dwarfs the R wave, that wave is timed throughout.
    trusted : ndarray of shape (n_beats,)
        Whether the signal supports the interval that ends at each beat: it holds no gap or
        dead stretch, and both beats have the usual shape and height. The first is False.
        A premature beat of normal shape is trusted.

    Notes
    -----
    A recording is taken in overlapping pieces of up to 90 s, each in five steps.

    1. The signal is decimated to between 100 and 200 Hz, and a complex wavelet gives the
       envelope of its QRS band. In a noisy piece a lower band is used if it is clearer.
    2. Each peak of the envelope is scored by its height against two references: the level
       of the beats around it, and the floor between them. Neither is a running estimate,
       so nothing has to recover after an artefact.
    3. The best-scoring peaks give a template and an expected interval. Likeness to the
       template is added to the scores, and dynamic programming finds the sequence of peaks
       with the greatest total, less a bounded cost for each early or late beat. Rhythm
       thus settles the doubtful peaks, and cannot overrule a clear one.
    4. Stretches whose beats stand out no more than the peaks of noise do are dropped.
    5. Beats are aligned with the template, so that all are timed at the same wave, and
       that wave's peak is interpolated in the original samples.

    Examples
    --------
    >>> t = np.arange(1000) / 250
    >>> x = sum(np.exp(-0.5 * ((t - beat) / 0.01) ** 2) for beat in (0.5, 1.401, 2.35, 3.2))
    >>> times, trusted = detect_qrs(x, 250.0)
    >>> times.round(3), trusted
    (array([0.5  , 1.401, 2.35 , 3.2  ]), array([False,  True,  True,  True]))
    """
    return detect_in_pieces(x, rate, _find_beats)


def _find_beats(trace: Trace) -> tuple[Trace, Array, Array]:
    candidates = _candidates(trace)
    if candidates.clarity < _CLEAR_TRACE:
        lower = in_lower_band(trace)
        lower_candidates = _candidates(lower)
        if lower_candidates.clarity > candidates.clarity:
            trace, candidates = lower, lower_candidates
    at, peaks, _ = candidates
    scores = _scores(peaks, _FIRST_LEVEL_WEIGHT, np.zeros(at.size))
    beats = best_path(at, scores, trace.rate, at[:0])
    template = typical_complex(trace.shape, trace.rate, beats)
    _, likeness = match(trace.shape, trace.rate, at, template)
    scores = _scores(peaks, _LEVEL_WEIGHT, likeness)
    guide = beats
    beats = best_path(at, scores, trace.rate, guide)
    if beats.size != guide.size:  # the expected intervals came from a poor guess
        beats = best_path(at, scores, trace.rate, beats)
    return trace, beats, template


def _candidates(trace: Trace) -> _Candidates:
    at = local_maxima(trace.height)
    floor = floors(trace.background, trace.rate, at, -FLOOR_S, FLOOR_S)
    level = _beat_levels(trace.height, trace.rate, at)
    return _Candidates(*_shortlist(trace.height, trace.rate, at, level, floor))


@kernel
def _beat_levels(height: Array, rate: float, at: Array) -> Array:
    """Return the usual height of the beats around each peak.

    The dips between beats are closed and a median is taken. Both keep a step in gain sharp.
    """
    blocks_per_sample = 1 / (_BLOCK_S * rate)
    blocks = int((height.size - 2 * PAD) * blocks_per_sample) + 1
    tallest, spread = np.empty(blocks), np.empty(blocks)
    for k in range(blocks):
        tallest[k] = spread[k] = height[0]  # that of a flat line
    for i in range(at.size):
        k = int((at[i] - PAD) * blocks_per_sample)
        tallest[k] = max(tallest[k], height[at[i]])
    for k in range(blocks):
        for near in range(k - _BRIDGE_BLOCKS, k + _BRIDGE_BLOCKS + 1):
            spread[k] = max(spread[k], tallest[max(0, min(near, blocks - 1))])
    for k in range(blocks):
        tallest[k] = spread[k]
        for near in range(k - _BRIDGE_BLOCKS, k + _BRIDGE_BLOCKS + 1):
            tallest[k] = min(tallest[k], spread[max(0, min(near, blocks - 1))])
    usual = running_median(tallest, int(_LEVEL_BLOCKS))
    levels = np.empty(at.size)
    for i in range(at.size):
        levels[i] = usual[int((at[i] - PAD) * blocks_per_sample)]
    return levels


@kernel
def _score(
    height: float, level: float, floor: float, shadow: float, likeness: float, level_weight: float
) -> float:
    """Return the log odds that a peak is a beat. `shadow` is the tallest peak near it."""
    is_copy = (likeness > _COPY_LIKENESS) & (height - floor > _COPY_CONTRAST)
    level = min(level, height + _LEEWAY if is_copy else np.inf)  # as in a brief drop in gain
    level = max(level, shadow - _LEEWAY)
    contrast = height - max(floor, level - _DEEPEST_FLOOR)
    return (
        level_weight * (height - level)
        + _CONTRAST_WEIGHT * (contrast - _EVEN_CONTRAST)
        + _LIKENESS_WEIGHT * max(likeness - _EVEN_LIKENESS, 0.0)
    )


@kernel
def _scores(peaks: Array, level_weight: float, likeness: Array) -> Array:
    scores = np.empty(likeness.size)
    for i in range(scores.size):
        height, level, floor = peaks[i, _HEIGHT], peaks[i, _LEVEL], peaks[i, _FLOOR]
        scores[i] = _score(height, level, floor, peaks[i, _SHADOW], likeness[i], level_weight)
    return scores


@kernel
def _shortlist(
    height: Array, rate: float, at: Array, level: Array, floor: Array
) -> tuple[Array, Array, float]:
    """Tabulate the peaks that could be beats if they had the right shape."""
    kept, peaks = np.empty(at.size, np.int64), np.empty((at.size, 4))
    count, clarity = 0, 0.0
    for i in range(at.size):
        if np.isnan(floor[i]):
            continue
        clarity += min(level[i] - floor[i], _DEEPEST_FLOOR)
        own = np.float64(height[np.uint64(at[i])])
        if _score(own, level[i], floor[i], own, 1.0, _LEVEL_WEIGHT) <= HOPELESS:
            continue
        kept[count] = at[i]
        peaks[count, _HEIGHT] = peaks[count, _SHADOW] = own
        peaks[count, _LEVEL], peaks[count, _FLOOR] = level[i], floor[i]
        count += 1
    for i in range(count):
        for later in range(i + 1, count):
            apart = kept[later] - kept[i]
            if apart > _SHADOW_AFTER_S * rate:
                break
            peaks[later, _SHADOW] = max(peaks[later, _SHADOW], peaks[i, _HEIGHT])
            if apart < _SHADOW_BEFORE_S * rate:
                peaks[i, _SHADOW] = max(peaks[i, _SHADOW], peaks[later, _HEIGHT])
    return kept[:count], peaks[:count], clarity / at.size
