"""Run a QRS detector over a recording of any length, a piece at a time."""

from collections.abc import Callable

import numpy as np

from ..._dsp.jit import Array
from .review import review
from .rhythm import REFRACTORY_S
from .trace import Trace, make_trace

Finder = Callable[[Trace], tuple[Trace, Array, Array]]

_PIECE_S = 90.0  # at most: stays in the processor's cache, and lets the template adapt
_MARGIN_S = 8.0  # context on either side of a piece
_SHORTEST_S = 0.4  # too short to tell a beat from its background
_SAME_BEAT_S = 0.005  # two pieces that time one beat this closely agree on its R peak


def detect_in_pieces(x: Array, rate: float, find: Finder) -> tuple[Array, Array]:
    """Return beat times and trust.

    `find` takes a trace, and returns the one it used, its beats and their template.
    """
    if x.size < _SHORTEST_S * rate:
        return np.empty(0), np.empty(0, np.bool_)
    pieces = int(x.size / (_PIECE_S * rate)) + 1
    if pieces == 1:
        return _detect(x, float(rate), find, 0)[:2]
    margin = int(_MARGIN_S * rate)
    all_times, all_trusted = [], []
    latest, polarity = -np.inf, 0
    for piece in range(pieces):
        start, stop = piece * x.size // pieces, (piece + 1) * x.size // pieces
        offset = max(start - margin, 0)
        times, trusted, polarity = _detect(x[offset : stop + margin], float(rate), find, polarity)
        times += offset / rate
        # Two pieces may put one beat on different sides of the seam: take it exactly once.
        earliest = max(start / rate - REFRACTORY_S, latest + REFRACTORY_S / 2)
        first, last = times.searchsorted((earliest, stop / rate))
        if first < last:
            trusted[first] &= first > 0 and abs(times[first - 1] - latest) < _SAME_BEAT_S
            latest = times[last - 1]
        all_times.append(times[first:last])
        all_trusted.append(trusted[first:last])
    return np.concatenate(all_times), np.concatenate(all_trusted)


def _detect(x: Array, rate: float, find: Finder, polarity: int) -> tuple[Array, Array, int]:
    return review(*find(make_trace(x, rate)), polarity)
