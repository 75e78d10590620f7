"""The only place that calls what torch does not document. Nothing private of skorch is called.

Each name is looked up when it is called, so that one which torch renames breaks no import.
"""

import torch
from torch import Tensor


def relu_backward(grad: Tensor, rectified: Tensor, out: Tensor) -> None:
    torch.ops.aten.threshold_backward(grad, rectified, 0, grad_input=out)


def update_statistics(x: Tensor, mean: Tensor, var: Tensor, momentum: float) -> tuple[Tensor, ...]:
    """Move the running `mean` and `var`, and return the mean and variance of each column of `x`."""
    return torch.batch_norm_update_stats(x, mean, var, momentum)


def norm_gradients(grad: Tensor, x: Tensor, weight: Tensor, mean: Tensor, per_sd: Tensor) -> Tensor:
    """Return the gradients of a batch normalisation's weight and bias, as two rows."""
    found = torch.ops.aten.native_batch_norm_backward(
        grad, x, weight, None, None, mean, per_sd, True, 0.0, [False, True, True]
    )
    return torch.stack(found[1:])
