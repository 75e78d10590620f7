"""Ways to turn a tile of a convolution into matrix products, and the choice between them.

A tile of `span` samples gives `step` outputs. Toom and Cook's method evaluates the kernel and the
tile as polynomials at `span` points, and needs about one product per point instead of one per
output and tap: 2 to 8 times fewer here. Beyond eight points only the roots of unity keep
float32's accuracy, and a conjugate pair of them costs three products.
"""

from functools import cache
from math import ceil
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

_REAL_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)  # and infinity
_SPANS = (6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
_DIRECT_STEPS = (1, 2, 4, 8, 16, 32)
# Measured costs, in multiply-adds of a large matrix product.
_PER_TRANSFORMED, _PER_COPIED, _PER_WEIGHT, _NARROWNESS = 24, 12, 60, 8


class Scheme(NamedTuple):
    """The matrices of a method. A direct one has no `read` and `write`, and a banded kernel."""

    step: int
    span: int
    taps: Tensor  # (products, kernel size); if direct, (span * step, kernel size)
    read: Tensor | None = None  # (products, span)
    write: Tensor | None = None  # (step, products)

    def spread(self, weight: Tensor) -> Tensor:
        """Return the matrices that take the place of a weight of shape (out, in, kernel size)."""
        n_out, n_in, size = weight.shape
        spread = self.taps @ weight.permute(2, 1, 0).reshape(size, -1)
        if self.read is not None:
            return spread.view(-1, n_in, n_out)
        banded = spread.view(self.span, self.step, n_in, n_out).transpose(1, 2)
        return banded.reshape(1, self.span * n_in, self.step * n_out)


def _evaluations(span: int, degree: int) -> np.ndarray:
    """Return the real combinations of a polynomial's `degree` coefficients that are multiplied."""
    powers = np.arange(degree)
    real = _REAL_POINTS[: span - 1] if span <= len(_REAL_POINTS) + 1 else _REAL_POINTS[:3]
    rows = [powers == degree - 1, *(float(point) ** powers for point in real)]
    for k in range(1, (span - len(rows)) // 2 + 1):
        values = np.exp(2j * np.pi * k * powers / (span - 2))
        rows += [values.real, values.imag, values.real + values.imag]
    table = np.array(rows, float)
    return table / np.abs(table).max(axis=1, keepdims=True)


def _as_weights(*matrices: np.ndarray) -> list[Tensor]:
    # They outlast the call, and an inference tensor could not be used in a later training.
    with torch.inference_mode(False):
        return [torch.tensor(np.ascontiguousarray(m), dtype=torch.float32) for m in matrices]


def _band(step: int, size: int) -> np.ndarray:
    """Return whether each tap joins each input to each output, by (input, output, tap)."""
    return np.equal.outer(np.arange(step + size - 1), np.add.outer(range(step), range(size)))


@cache
def direct(step: int, size: int) -> Scheme:
    return Scheme(step, step + size - 1, *_as_weights(_band(step, size).reshape(-1, size)))


@cache
def toom_cook(span: int, size: int) -> Scheme:
    step = span - size + 1
    taps, write = _evaluations(span, size), _evaluations(span, step).T
    products = (write[:, None] * taps.T).reshape(step * size, -1)
    read = np.linalg.lstsq(products, _band(step, size).reshape(span, -1).T.astype(float))[0]
    return Scheme(step, span, *_as_weights(taps, read, write))


def tiles_per_row(length: int, step: int, size: int) -> int:
    """Return the tiles of a row with `length` outputs, with those that keep the next row apart."""
    return ceil(length / step) + ceil((size - 1) / step)


@cache
def cheapest(rows: int, length: int, n_in: int, n_out: int, size: int) -> Scheme:
    """Return the scheme that should be fastest for `rows` of `length` outputs."""

    def product(inner: int, outer: int) -> float:
        return (inner + _NARROWNESS) * (outer + _NARROWNESS)

    def direct_cost(step: int) -> float:
        inner, outer = (step + size - 1) * n_in, step * n_out
        per_tile = product(inner, outer) + _PER_COPIED * inner
        return rows * tiles_per_row(length, step, size) * per_tile + _PER_WEIGHT * inner * outer

    def toom_cook_cost(span: int) -> float:
        step, products = span - size + 1, span if span <= 8 else 3 * span // 2 - 2
        transforms = n_in * (_PER_TRANSFORMED + span) + n_out * (_PER_TRANSFORMED + step)
        per_product = rows * tiles_per_row(length, step, size) * (product(n_in, n_out) + transforms)
        return products * (per_product + (_PER_WEIGHT + size) * n_in * n_out)

    costs = [(direct_cost(step), direct, step) for step in _DIRECT_STEPS]
    costs += [(toom_cook_cost(span), toom_cook, span) for span in _SPANS if span > size > 1]
    _, make, setting = min(costs, key=lambda candidate: candidate[0])
    return make(setting, size)
