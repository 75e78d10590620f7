"""Gaps: runs of samples that are NaN or infinite."""

from collections.abc import Callable

import numpy as np

from .jit import Array, kernel, read_only, vector_kernel


@vector_kernel
def count_missing(x: Array) -> int:
    """Return the number of samples that are not finite."""
    missing = 0
    for i in range(x.size):
        missing += not abs(x[i]) < np.inf
    return missing


def finite(values: Array) -> Array:
    """Return `values` without gaps; the array itself where it has none."""
    return values[np.isfinite(values)] if count_missing(values) else values


@kernel
def fill_gaps(x: Array, longest: int, hold_ends: bool) -> None:
    """Draw a straight line, in place, across each gap of at most `longest` samples.

    A gap at either end has one neighbour only, which is repeated if `hold_ends`.
    """
    before = -1
    for after in range(x.size + 1):
        if after < x.size and not np.isfinite(x[after]):
            continue
        width = after - before - 1
        has_left, has_right = before >= 0, after < x.size
        anchored = (has_left and has_right) or (hold_ends and (has_left or has_right))
        if 0 < width <= longest and anchored:
            left = x[before] if has_left else x[after]
            right = x[after] if has_right else left
            for k in range(1, width + 1):
                x[before + k] = left + (right - left) * k / (width + 1)
        before = after


def bridged(x: Array) -> Array:
    """Return `x` with every gap bridged; `x` itself where it has none. All-NaN stays so."""
    if not count_missing(x):
        return x
    filled = x.copy()
    fill_gaps(filled, filled.size, True)
    # The same flags as the input, so that no kernel is compiled a second time.
    filled.flags.writeable = x.flags.writeable
    return filled


@kernel
def restore_gaps(x: Array, out: Array, step: float) -> None:
    """Set to NaN each ``out[i]`` whose nearest input sample, at ``i * step``, is missing."""
    for i in range(out.size):
        if not np.isfinite(x[min(int(i * step + 0.5), x.size - 1)]):
            out[i] = np.nan


def across_gaps(
    function: Callable[[Array, Array], None], x: Array, out: Array, step: float = 1.0
) -> None:
    """Call ``function(x, out)`` with the gaps of `x` bridged, then open them again in `out`.

    Where the rate stays, `out` holds the bridged samples, so `function` must work in place too.
    """
    if not count_missing(x):
        return function(x, out)
    whole = out if step == 1 else np.empty_like(x)
    whole[:] = x
    fill_gaps(whole, len(x), True)
    function(read_only(whole), out)
    restore_gaps(x, out, step)
