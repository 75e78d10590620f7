"""Kernels for a convolution with few channels and the pooling after it, one row at a time.

Matrix libraries and torch's elementwise kernels are slow on a handful of channels. Here the
filters are padded to whole vectors, and a row stays in the cache from its samples to its pools.
"""

import numpy as np

from ..._dsp.jit import Array, kernel
from ..._dsp.simd import larger, load, repeated, store, where

LANES = 8
_ZERO = np.float32(0)


@kernel
def padded(count: int) -> int:
    return -(-count // LANES) * LANES


@kernel
def _multiply(a: Array, stride: int, step: int, b: Array, out: Array) -> None:
    """Set ``out[i] = sum(a[i * stride + j * step] * b[j] for j)``, for whole vectors of `out`."""
    width, s = b.shape[1], np.uint64(stride)
    for i in range(0, len(out), 8):
        for k in range(0, width, LANES):
            t0 = t1 = t2 = t3 = t4 = t5 = t6 = t7 = repeated(_ZERO, LANES)
            for j in range(len(b)):
                w, at = load(b, j * width + k, LANES), np.uint64(i * stride + j * step)
                half = at + s + s + s + s
                t0, t1, t2 = t0 + w * a[at], t1 + w * a[at + s], t2 + w * a[at + s + s]
                t3, t4, t5 = t3 + w * a[at + s + s + s], t4 + w * a[half], t5 + w * a[half + s]
                t6, t7 = t6 + w * a[half + s + s], t7 + w * a[half + s + s + s]
            for row, total in enumerate((t0, t1, t2, t3, t4, t5, t6, t7)):
                store(out, (i + row) * width + k, total)


@kernel
def _copy(source: Array, target: Array) -> None:
    for i in range(min(source.size, target.size)):
        target[i] = source[i]


@kernel
def _repack(source: Array, old: int, target: Array, new: int, n_steps: int) -> None:
    """Copy steps of `old` values to steps of `new`, by vectors that may overshoot in both."""
    for t in range(n_steps):
        for k in range(0, min(old, new), LANES):
            store(target, t * new + k, load(source, t * old + k, LANES))


@kernel
def forward(
    x: Array, n_in: int, weight: Array, bias: Array, pool: int, sums: Array, y: Array
) -> None:
    """Fill `y`, and `sums` with what was pooled: 2 steps to their maximum, 3 to their mean ReLU.

    `x` and `y` are flat rows, and `weight` is (taps * inputs, padded filters).
    """
    width, n_out = weight.shape[1], bias.size
    n_pools = y.shape[1] // n_out
    samples = np.zeros(sums.shape[1] * n_in + len(weight), np.float32)
    pools, biases = np.empty(y.shape[1] + LANES, np.float32), np.zeros(width, np.float32)
    _copy(bias, biases)
    for row in range(len(x)):
        z = sums[row % len(sums)]
        _copy(x[row], samples)
        _multiply(samples, n_in, 1, weight, z)
        for t in range(n_pools):
            for k in range(0, width, LANES):
                offset, total = load(biases, k, LANES), repeated(_ZERO, LANES)
                for at in range(t * pool * width + k, (t + 1) * pool * width, width):
                    store(z, at, load(z, at, LANES) + offset)
                    total = total + larger(load(z, at, LANES), _ZERO)
                at = t * pool * width + k
                highest = larger(load(z, at, LANES), load(z, at + width, LANES))
                store(pools, t * n_out + k, highest if pool == 2 else total * np.float32(1 / pool))
        _copy(pools, y[row])


@kernel
def backward(
    x: Array,
    n_in: int,
    flipped: Array,
    n_out: int,
    pool: int,
    sums: Array,
    grad: Array,
    dx: Array,
    d_weights: Array,
) -> None:
    """Fill `dx` unless it has no columns, and each row's gradient of the weights and then biases.

    `flipped` is (reversed taps * padded filters, padded inputs).
    """
    width, length, n_pools = sums.shape[2], x.shape[1] // n_in, grad.shape[1] // n_out
    size = len(flipped) // width
    samples = np.zeros(x.shape[1] + LANES, np.float32)
    outer = np.zeros(grad.shape[1] + LANES, np.float32)
    around = np.zeros((padded(length) + size, width), np.float32)  # zeros before and after
    dz = around[size - 1 : size - 1 + n_pools * pool]
    wide, packed = np.empty((padded(length), flipped.shape[1]), np.float32), samples.copy()
    for row in range(len(x)):
        z = sums[row]
        _copy(x[row], samples)
        _copy(grad[row], outer)
        for k in range(0, width, LANES):
            total = repeated(_ZERO, LANES)
            is_filter = load(np.arange(width).astype(np.float32), k, LANES) < np.float32(n_out)
            for t in range(n_pools):
                g, first = (
                    where(is_filter, load(outer, t * n_out + k, LANES), _ZERO),
                    t * pool * width + k,
                )
                if pool == 2:
                    late = where(load(z, first + width, LANES) > load(z, first, LANES), g, _ZERO)
                    store(dz, first, g - late)
                    store(dz, first + width, late)
                    total = total + g
                    continue
                for at in range(first, first + pool * width, width):
                    share = where(load(z, at, LANES) > _ZERO, g * np.float32(1 / pool), _ZERO)
                    store(dz, at, share)
                    total = total + share
            store(d_weights[row, -1], k, total)
        _multiply(samples, 1, n_in, dz, d_weights[row, :-1])
        if dx.shape[1]:
            _multiply(around.reshape(-1), width, 1, flipped, wide)
            _repack(wide, wide.shape[1], packed, n_in, length)
            _copy(packed, dx[row])
