"""Rows that stay in the main memory, and go to the device one batch at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import starmap
from math import ceil
from typing import Any

import torch
from skorch.dataset import Dataset
from torch import Tensor


@dataclass
class Batch:
    """A module's arguments, and the weight of each answer."""

    inputs: list[Tensor]
    weights: Tensor

    def __len__(self) -> int:
        return len(self.weights)


Augmentation = Callable[[Batch, Tensor], tuple[Batch, Tensor]]


@dataclass(eq=False, repr=False)
class Examples(Dataset):
    """Some `rows` of shared tensors. Indexing by positions gives a whole batch, on the `device`."""

    inputs: list[Tensor]
    targets: Tensor
    weights: Tensor
    rows: Tensor
    device: torch.device

    def _inputs_of(self, rows: Tensor) -> list[Tensor]:
        return [x[rows] for x in self.inputs]

    def _answers_of(self, rows: Tensor) -> Tensor:
        """Return the positions of the targets that go with `rows`."""
        return rows

    @property
    def X(self) -> Any:
        """With `y`, what skorch's scoring callbacks predict from."""
        return self

    @property
    def y(self) -> Tensor:
        return self.targets[self._answers_of(self.rows)]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, positions: Any) -> tuple[Batch, Tensor]:
        rows = self.rows[positions].reshape(-1)
        answers = self._answers_of(rows)
        parts = *self._inputs_of(rows), self.weights[answers], self.targets[answers]
        *inputs, weights, targets = (part.to(self.device) for part in parts)
        return Batch(inputs, weights), targets


@dataclass
class Batches:
    """An epoch in batches of nearly one size, so that none is too small to normalise over."""

    examples: Examples
    batch_size: int
    shuffle: bool = False
    augment: Augmentation | None = None

    def __len__(self) -> int:
        return ceil(len(self.examples) / self.batch_size)

    def __iter__(self) -> Iterator[tuple[Batch, Tensor]]:
        order = (torch.randperm if self.shuffle else torch.arange)(len(self.examples))
        batches = (self.examples[part] for part in order.tensor_split(len(self)))
        return batches if self.augment is None else starmap(self.augment, batches)
