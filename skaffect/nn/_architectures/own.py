"""Networks of users' own branches."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import field
from inspect import signature
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from ..._steps.definition import component, estimator
from ..._torch.tasks import Classifier, Regressor
from .._branches import BranchNetwork, Channel, PerChannel, per_channel


class _ChannelsFirst(nn.Module):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, x: Tensor) -> Tensor:
        return self.module(x.transpose(1, 2))


@component
class _Branch(BranchNetwork):
    """A branch takes a tensor of shape (batch, 1, samples). What it returns is flattened, joined
    with the other channels' and given to the output layer.

    Parameters
    ----------
    branch : torch.nn.Module, callable, list or dict
        A module, of which each channel trains a copy; or a class or function that returns one, and
        gets ``n_samples``, ``rate``, ``kind`` and ``name`` if it has parameters so called. One for
        all channels, a list in their order, or a dict by name or kind.
    """

    branch: PerChannel[Callable[..., Any]] = field(kw_only=False)

    _parameter_constraints: ClassVar = {"branch": per_channel(callable)}
    _channel_space: ClassVar = {"branch": None}

    def _branch(self, channel: Channel, **settings: Any) -> tuple[nn.Module, int]:
        given = settings["branch"]
        if isinstance(given, nn.Module):
            module = deepcopy(given).cpu()
        else:
            known = signature(given).parameters
            module = given(**{k: value for k, value in channel._asdict().items() if k in known})
        if not isinstance(module, nn.Module):
            raise TypeError(f"Expected branch to give a torch.nn.Module, got {module!r}.")
        branch = _ChannelsFirst(module)
        with torch.no_grad():
            output = branch.float().eval()(torch.zeros(2, channel.n_samples, 1).float())
        if not isinstance(output, Tensor) or output.ndim < 2 or len(output) != 2:
            raise TypeError(
                f"Expected {type(module).__name__} to return one tensor of shape (batch, ...), got "
                f"{getattr(output, 'shape', type(output).__name__)}."
            )
        return branch.train(), output[0].numel()


@estimator
class BranchClassifier(_Branch, Classifier):
    """Classify windows of raw signals by a module of your own for each channel."""


@estimator
class BranchRegressor(_Branch, Regressor):
    """Predict numbers from windows of raw signals by a module of your own for each channel."""
