"""Augmenters on batches, wherever those are held."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .._steps.augmenter import Augmenter, Draws
from .examples import Batch
from .layers import Standardize


class TorchDraws(Draws):
    """Draws from the device's generator, or with a `seed` from one of their own."""

    xp = torch

    def __init__(self, device: torch.device, seed: int | None = None) -> None:
        self.device = device
        self.generator = None if seed is None else torch.Generator(device).manual_seed(seed)

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self.device)

    def normal_like(self, x: Any) -> Tensor:
        return torch.randn(x.shape, generator=self.generator, device=self.device)


@dataclass
class BatchAugmenter:
    """An augmenter, and the position and rate of each input that it applies to."""

    augmenter: Augmenter
    rates: dict[int, float | None]

    def __call__(self, inputs: list[Tensor], draws: Draws) -> list[Tensor]:
        altered = list(inputs)
        for k, rate in self.rates.items():
            rows = inputs[k].flatten(0, -2)
            if k == min(self.rates):
                keys = draws.uniform(len(rows), self.augmenter._n_keys())
            altered[k] = self.augmenter._alter(rows, rate, keys, draws).reshape(inputs[k].shape)
        return altered


@dataclass
class TableAugmenter(BatchAugmenter):
    """Alters features in their standard deviations, since a row mixes units."""

    scaler: Standardize

    def __call__(self, inputs: list[Tensor], draws: Draws) -> list[Tensor]:
        scaler = self.scaler.to(draws.device)
        altered, *others = super().__call__([scaler(inputs[0]), *inputs[1:]], draws)
        return [altered * scaler.scale + scaler.centre, *others]


@dataclass
class RandomAugmentation:
    """Leaves each row of a batch as it is, or gives it to one augmenter, with equal chances."""

    augmenters: list[BatchAugmenter]

    def __call__(self, batch: Batch, y: Tensor) -> tuple[Batch, Tensor]:
        choices = torch.randint(1 + len(self.augmenters), (len(batch.inputs[0]),))
        for number, augmenter in enumerate(self.augmenters):
            rows = (choices == number).nonzero().ravel().to(y.device)
            if len(rows):
                altered = augmenter([x[rows] for x in batch.inputs], TorchDraws(y.device))
                for k in augmenter.rates:
                    batch.inputs[k][rows] = altered[k]  # a batch is a copy
        return batch, y
