"""Dense layers and dropout."""

from typing import Any

import torch
from torch import Tensor, nn

from .memory import empty, is_large

_LEVELS = 2**16


def initialize(layer: nn.Linear | nn.Conv1d) -> None:
    """Draw Glorot-uniform weights, and zero the biases."""
    nn.init.xavier_uniform_(layer.weight)
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)


class _Linear(torch.autograd.Function):
    """A linear map whose gradients go into recycled memory."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        # With few rows, the product is faster with the weights on the left.
        return torch.addmm(bias[:, None], weight, x.T).T.contiguous()

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        (x, weight), (grad,) = ctx.saved_tensors, grads
        dx = torch.mm(grad, weight, out=empty(*x.shape)) if ctx.needs_input_grad[0] else None
        return dx, torch.mm(grad.T, x, out=empty(*weight.shape)), grad.sum(0)


class Dense(nn.Linear):
    def reset_parameters(self) -> None:
        initialize(self)

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim == 2 and self.bias is not None and is_large(self.weight):
            return _Linear.apply(x, self.weight, self.bias)
        return super().forward(x)


class Dropout(nn.Dropout):
    """On a CPU, where torch draws a float for each value, four values share one integer."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and x.is_cpu):
            return super().forward(x)
        words = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.int16)[: x.numel()].view(x.shape)
        # 0 or 1, without the comparison to bool, which is not vectorised.
        kept = draws.float().sub_(round((self.p - 0.5) * _LEVELS) - 1).clamp_(0, 1)
        return x * kept.div_(1 - self.p).to(x.dtype)
