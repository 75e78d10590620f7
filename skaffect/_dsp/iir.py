"""Recursive filters, in place and with constant extra memory."""

from functools import lru_cache

import numpy as np

from .jit import Array, kernel

_BLOCK = 2048
_IDENTITY = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0)


@lru_cache(maxsize=256)
def butterworth(
    rate: float, highpass: float | None, lowpass: float | None, order: int = 2
) -> Array:
    """Return the second-order sections of a Butterworth filter. Do not write to them."""
    from scipy.signal import butter  # half a second to import

    if highpass is not None and lowpass is not None:
        return butter(order, (highpass, lowpass), "bandpass", fs=rate, output="sos")
    if highpass is not None:
        return butter(order, highpass, "highpass", fs=rate, output="sos")
    return butter(order, lowpass, "lowpass", fs=rate, output="sos")


@kernel
def _section(sos: Array, k: int) -> tuple[float, float, float, float, float, float]:
    if k >= sos.shape[0]:
        return _IDENTITY
    return sos[k, 0], sos[k, 1], sos[k, 2], sos[k, 3], sos[k, 4], sos[k, 5]


@kernel
def _settled_state(sos: Array, level: float) -> Array:
    """Return the last two values before and after each section, under a constant input."""
    state = np.empty((sos.shape[0] + 2, 2))
    for k in range(state.shape[0]):
        state[k, 0] = state[k, 1] = level
        b0, b1, b2, a0, a1, a2 = _section(sos, k)
        level *= (b0 + b1 + b2) / (a0 + a1 + a2)
    return state


@kernel
def _run(sos: Array, state: Array, x: Array, direction: np.int64) -> None:
    """Filter `x` forwards (1) or backwards (-1), carrying `state` on.

    Two sections at a time fit in registers, and direct form I has one multiply-add
    between an output and the next, where the usual transposed form has two.
    """
    for done in range(0, x.size, _BLOCK):
        count = min(_BLOCK, x.size - done)
        first = done if direction > 0 else x.size - 1 - done
        x1, x2 = state[0, 0], state[0, 1]
        for k in range(0, sos.shape[0], 2):
            b0, b1, b2, _, a1, a2 = _section(sos, k)
            d0, d1, d2, _, c1, c2 = _section(sos, k + 1)
            u1, u2 = state[k + 1, 0], state[k + 1, 1]
            y1, y2 = state[k + 2, 0], state[k + 2, 1]
            next_x1, next_x2 = y1, y2
            for step in range(count):
                i = np.uint64(first + step * direction)
                x0 = np.float64(x[i])
                u0 = b0 * x0 + b1 * x1 + b2 * x2 - a2 * u2 - a1 * u1
                y0 = d0 * u0 + d1 * u1 + d2 * u2 - c2 * y2 - c1 * y1
                x[i] = y0
                x1, x2, u1, u2, y1, y2 = x0, x1, u0, u1, y0, y1
            state[k, 0], state[k, 1] = x1, x2
            state[k + 1, 0], state[k + 1, 1] = u1, u2
            state[k + 2, 0], state[k + 2, 1] = y1, y2
            x1, x2 = next_x1, next_x2
        # A flat stretch decays into denormal numbers, which many processors are slow at.
        for k in range(state.shape[0]):
            if abs(state[k, 0]) + abs(state[k, 1]) < 1e-200:
                state[k, 0] = state[k, 1] = 0.0


@kernel
def filter_in_place(sos: Array, x: Array, zero_phase: bool, pad: int) -> None:
    """Filter finite samples, starting from the steady state of the first.

    With `zero_phase`, this is ``scipy.signal.sosfiltfilt(sos, x, padlen=pad)``, except that
    the padding shrinks to fit a short `x`.
    """
    n = x.size
    if n == 0:
        return
    # Filtering the change from the first sample keeps a flat line exactly flat.
    offset = np.float64(x[0])
    for i in range(n):
        x[i] -= offset
    gain = _settled_state(sos, 1.0)[-1, 0]
    pad = min(pad, n - 1) if zero_phase else 0
    head, tail = np.empty(pad, x.dtype), np.empty(pad, x.dtype)
    for k in range(pad):
        head[k] = -x[pad - k]
        tail[k] = 2 * x[n - 1] - x[n - 2 - k]
    forwards, backwards = np.int64(1), np.int64(-1)  # a literal would get its own compilation
    state = _settled_state(sos, np.float64(head[0]) if pad else 0.0)
    _run(sos, state, head, forwards)
    _run(sos, state, x, forwards)
    if zero_phase:
        _run(sos, state, tail, forwards)
        state = _settled_state(sos, np.float64(tail[-1] if pad else x[-1]))
        _run(sos, state, tail, backwards)
        _run(sos, state, x, backwards)
        gain *= gain
    for i in range(n):
        x[i] += gain * offset
