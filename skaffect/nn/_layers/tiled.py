"""Convolution on the CPU as matrix products over tiles, a few rows at a time."""

from math import ceil, prod
from typing import Any

import torch
from torch import Tensor

from ..._compat import threshold_backward
from .memory import CHUNK, empty
from .schemes import Scheme, cheapest, tiles_per_row

_FEWEST_TILES = 192  # in a chunk, which must repay reading all the weights


class _Tiling:
    """Lays chunks of padded rows end to end, and cuts them into overlapping tiles."""

    def __init__(self, x: Tensor, spread: Tensor, scheme: Scheme, left: int, length: int) -> None:
        self.scheme, self.length = scheme, length
        self.inside = slice(left, left + x.shape[1])
        per_row = tiles_per_row(length, scheme.step, scheme.span - scheme.step + 1)
        self.width = per_row * scheme.step
        values = len(spread) * sum(spread.shape[1:])
        most = ceil(max(2 * CHUNK // values, _FEWEST_TILES) / per_row)
        size = ceil(len(x) / ceil(len(x) / most))
        self.chunks = [slice(first, first + size) for first in range(0, len(x), size)]
        self._scratch: dict[str, Tensor] = {}

    def scratch(self, name: str, *shape: int, zeroed: bool = False) -> Tensor:
        """Return the same memory for every chunk; the first is the largest."""
        if name not in self._scratch:
            new = empty(prod(shape))
            self._scratch[name] = new.zero_() if zeroed else new
        return self._scratch[name][: prod(shape)].view(shape)

    def product(self, name: str, a: Tensor, b: Tensor) -> Tensor:
        out = self.scratch(name, len(b), a.shape[-2], b.shape[2])
        return torch.bmm(a.expand(len(b), -1, -1), b, out=out)

    def read(self, x: Tensor) -> Tensor:
        """Return what the weights multiply, by (product, tile, channel)."""
        (step, span, _, read, _), (rows, _, n_in) = self.scheme, x.shape
        if span == 1:
            return x.reshape(1, -1, n_in)
        padded = self.scratch("padded", rows * self.width + span, n_in, zeroed=True)
        padded[:-span].view(rows, self.width, n_in)[:, self.inside] = x
        shape = (rows * self.width // step, span, n_in)
        tiles = padded.as_strided(shape, (step * n_in, n_in, 1))
        if read is None:
            return self.scratch("read", *shape).copy_(tiles).view(1, len(tiles), -1)
        return self.product("read", read, tiles).transpose(0, 1)

    def write(self, products: Tensor, n_out: int) -> Tensor:
        """Return the outputs, by (row, time, channel)."""
        if self.scheme.write is not None:
            products = self.product("written", self.scheme.write, products.transpose(0, 1))
        return products.view(-1, self.width, n_out)[:, : self.length]

    def pad_gradient(self, grad: Tensor, rectified: Tensor | None) -> Tensor:
        """Return the gradient in whole tiles, back through the ReLU that gave `rectified`."""
        padded = self.scratch("grad", len(grad), self.width, grad.shape[2], zeroed=True)
        inside = padded[:, : self.length]
        if rectified is None:
            inside.copy_(grad)
        else:
            threshold_backward(grad, rectified, 0, grad_input=inside)
        return padded

    def write_backward(self, padded: Tensor) -> Tensor:
        (step, _, _, _, write), n_out = self.scheme, padded.shape[2]
        if write is None:
            return padded.view(1, -1, step * n_out)
        return self.product("unwritten", write.T, padded.view(-1, step, n_out)).transpose(0, 1)

    def read_backward(self, grad: Tensor, n_in: int) -> Tensor:
        step, span, _, read, _ = self.scheme
        tiles = grad if read is None else self.product("unread", read.T, grad.transpose(0, 1))
        tiles = tiles.view(-1, span, n_in)
        # In place: the ends of the tiles are added to the starts of those that follow.
        for shift in range(1, ceil(span / step)):
            ends = tiles[:-shift, shift * step : (shift + 1) * step]
            tiles[shift:, : ends.shape[1]] += ends
        joined = self.scratch("joined", len(tiles), step, n_in).copy_(tiles[:, :step])
        return joined.view(-1, self.width, n_in)[:, self.inside]


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, spread: Tensor, bias: Tensor, relu: bool, *layout: Any) -> Any:
        ctx.layout, tiling = layout, _Tiling(x, spread, *layout)
        y = empty(len(x), tiling.length, len(bias))
        for rows in tiling.chunks:
            products = tiling.product("products", tiling.read(x[rows]), spread)
            torch.add(tiling.write(products, len(bias)), bias, out=y[rows])
            if relu:
                y[rows].relu_()
        ctx.save_for_backward(x, spread, y if relu else None)
        return y

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        (x, spread, y), (grad,) = ctx.saved_tensors, grads
        tiling = _Tiling(x, spread, *ctx.layout)
        dx = empty(*x.shape) if ctx.needs_input_grad[0] else None
        d_spread, d_bias = empty(*spread.shape).zero_(), grad.new_zeros(grad.shape[2])
        for rows in tiling.chunks:
            padded = tiling.pad_gradient(grad[rows], None if y is None else y[rows])
            d_products = tiling.write_backward(padded)
            d_spread.baddbmm_(tiling.read(x[rows]).transpose(1, 2), d_products)
            if ctx.needs_input_grad[2]:
                d_bias += padded.sum(1).sum(0)
            if dx is not None:
                d_read = tiling.product("products", d_products, spread.transpose(1, 2))
                dx[rows] = tiling.read_backward(d_read, x.shape[2])
        return dx, d_spread, d_bias, None, *(None for _ in ctx.layout)


def tiled_convolution(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    padding: tuple[int, int],
    scheme: Scheme | None = None,
    relu: bool = False,
) -> Tensor:
    """Return what ``conv1d`` does, with channels last and `padding` zeros at the two ends."""
    n_out, n_in, size = weight.shape
    length = x.shape[1] + sum(padding) - size + 1
    scheme = scheme or cheapest(len(x), length, n_in, n_out, size)
    bias = weight.new_zeros(n_out) if bias is None else bias
    return _Convolve.apply(x, scheme.spread(weight), bias, relu, scheme, padding[0], length)
