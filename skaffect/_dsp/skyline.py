"""Cholesky solver for symmetric matrices whose rows are zero left of a known column.

Row ``i`` is stored from column ``first[i]`` to the diagonal: entry ``(i, j)`` is at
``values[offset[i] + j]``. The factor fills nothing outside that outline.
"""

import numpy as np

from .jit import Array, kernel, vector_kernel


def layout(first: Array) -> tuple[Array, int]:
    """Return `offset` and the number of stored values."""
    ends = np.cumsum(np.arange(len(first)) - first + 1)
    return ends - 1 - np.arange(len(first)), int(ends[-1])


@vector_kernel
def factorize(values: Array, first: Array, offset: Array) -> None:
    """Overwrite a positive definite matrix with its lower factor, the diagonal inverted."""
    for i in range(first.size):
        for j in range(first[i], i + 1):
            total = values[offset[i] + j]
            for k in range(max(first[i], first[j]), j):
                total -= values[np.uint64(offset[i] + k)] * values[np.uint64(offset[j] + k)]
            if j < i:
                values[offset[i] + j] = total * values[offset[j] + j]
            else:
                # A pivot lost to rounding pins its unknown, as interior-point codes do.
                values[offset[i] + i] = 1 / np.sqrt(total) if total > 0 else 0.0


@kernel
def solve(factor: Array, first: Array, offset: Array, x: Array) -> None:
    """Overwrite the right-hand side `x` with the solution."""
    for i in range(first.size):
        total = x[i]
        for k in range(first[i], i):
            total -= factor[np.uint64(offset[i] + k)] * x[np.uint64(k)]
        x[i] = total * factor[offset[i] + i]
    for i in range(first.size - 1, -1, -1):
        x[i] *= factor[offset[i] + i]
        for k in range(first[i], i):
            x[np.uint64(k)] -= factor[np.uint64(offset[i] + k)] * x[i]
