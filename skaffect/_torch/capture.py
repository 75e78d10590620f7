"""Replaying the forward and backward pass as one CUDA graph, instead of kernel by kernel."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from .examples import Batch

_WARM_UPS = 2  # in which cuDNN and the allocator make their choices


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    arguments: list[Tensor]
    results: tuple[Tensor, ...]


class CapturedPass:
    """Sets the gradients of `parameters` for a batch, with one graph for each size of batch.

    The optimiser stays outside, so that any schedule and any callback on gradients still work.
    """

    def __init__(
        self, forward: Callable[[Batch, Tensor], tuple[Tensor, Tensor]], parameters: list[Tensor]
    ) -> None:
        self.forward, self.parameters = forward, parameters
        self.graphs: dict[int, _Graph] = {}
        self.calls: Counter[int] = Counter()
        self.stream = torch.cuda.Stream(parameters[0].device)
        # The graphs take turns, and each one's results are used up before the next runs.
        self.pool = torch.cuda.graph_pool_handle()

    def _run(self, arguments: list[Tensor]) -> tuple[Tensor, ...]:
        *inputs, weights, y = arguments
        loss, y_pred = self.forward(Batch(inputs, weights), y)
        grads = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        # The fused optimiser needs a gradient laid out like its parameter.
        pairs = zip(self.parameters, grads, strict=True)
        alike = (g if g.stride() == p.stride() else torch.empty_like(p).copy_(g) for p, g in pairs)
        return loss.detach(), y_pred.detach(), *alike

    def _warm_up(self, arguments: list[Tensor]) -> tuple[Tensor, ...]:
        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream):
            results = self._run(arguments)
        torch.cuda.synchronize()
        return results

    def _replay(self, size: int, arguments: list[Tensor]) -> tuple[Tensor, ...]:
        if size not in self.graphs:
            graph, fixed = torch.cuda.CUDAGraph(), [tensor.clone() for tensor in arguments]
            with torch.cuda.graph(graph, self.pool, self.stream, capture_error_mode="thread_local"):
                self.graphs[size] = _Graph(graph, fixed, self._run(fixed))
        graph, fixed, results = self.graphs[size]
        for place, tensor in zip(fixed, arguments, strict=True):
            place.copy_(tensor)
        graph.replay()
        return results

    def __call__(self, batch: Batch, y: Tensor) -> tuple[Tensor, Tensor]:
        size, arguments = len(batch), [*batch.inputs, batch.weights, y]
        self.calls[size] += 1
        with torch.cuda.device(y.device):
            is_warm = self.calls[size] > _WARM_UPS
            results = self._replay(size, arguments) if is_warm else self._warm_up(arguments)
        loss, y_pred, *grads = results
        for parameter, grad in zip(self.parameters, grads, strict=True):
            parameter.grad = grad
        return loss.clone(), y_pred.clone()
