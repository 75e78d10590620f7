"""Beats of a pulse wave (photoplethysmogram)."""

import numpy as np

from ..._dsp.gaps import bridged
from ..._dsp.jit import Array, read_only
from .quality import discount_gaps, interval_likeness, select_beats
from .slope import VOTE_SPAN, polarity_votes, pulse_slope
from .track import find_upstrokes, track_beats

# Seconds. Anything shorter holds too few pulses to tell them from noise.
_SHORTEST_SIGNAL = 1.0
# Seconds: 30 a minute, with some room. A slower rhythm at the wrist is repeated movement.
_SLOWEST_PULSE = 2.1
# The mean vote of the stretches with beats that overturns the vote of the whole signal.
_OVERTURNING_VOTE = -0.05


def detect_pulses(x: Array, rate: float) -> tuple[Array, Array]:
    """Find the heartbeats in a pulse wave, and say which intervals the signal supports.

    The wave's slope is taken between about 0.6 and 5 Hz, and turned so that its steeper edges
    rise. Every peak of it is a candidate. Dynamic programming then links candidates into chains,
    on the evidence that successive pulses are alike in shape and size, that their rhythm is
    steady, and that nothing as steep lies between them. Chains with no more evidence than noise
    gives are dropped, so noise and heavy movement have no beats. A beat's time is the centroid
    of its upstroke's slope, and depends on the samples within a second of it: the rhythm
    chooses beats, but never moves them.

    Polarity, gain and offset make no difference. Polarity is decided once for all of `x`.

    Parameters
    ----------
    x : ndarray of float, shape (n_samples,)
        The pulse wave. Samples that are not finite are gaps.
    rate : float
        Samples per second, from 25 upward.

    Returns
    -------
    times : ndarray of float64, shape (n_beats,)
        Seconds from ``x[0]``, strictly increasing.
    trusted : ndarray of bool, shape (n_beats,)
        Whether the interval that ends at each beat has no gap, and joins two pulses that are
        about as alike as those around them. False for the first beat.
    """
    if x.size < _SHORTEST_SIGNAL * rate:
        return np.empty(0), np.empty(0, bool)
    x = read_only(x.astype(float, copy=False))  # like a cell, so that kernels are compiled once
    filled = bridged(x)
    wave, slope, working_rate, start = pulse_slope(filled, rate)

    def detect(sign: float) -> tuple[Array, Array]:
        upright = slope if sign > 0 else -slope
        beats, sizes, evidence, linked = track_beats(
            upright, working_rate, *find_upstrokes(upright)
        )
        alike = interval_likeness(upright, beats, sizes, linked)
        return select_beats(x, rate, start + beats / working_rate, sizes, evidence, alike)

    votes, total = polarity_votes(wave, slope, working_rate)
    sign = 1.0 if total >= 0 else -1.0
    times, trusted = detect(sign)
    # Movement votes at random, and can outvote the pulses until they have been found.
    among_beats = votes.take((times / VOTE_SPAN).astype(np.intp), mode="clip")
    if sign * among_beats.sum() < _OVERTURNING_VOTE * times.size:
        times, trusted = detect(-sign)
    trusted[1:] &= np.diff(times) <= _SLOWEST_PULSE
    return (times, trusted) if filled is x else discount_gaps(x, rate, times, trusted)
