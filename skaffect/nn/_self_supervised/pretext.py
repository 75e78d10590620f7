"""Batches that hold every version of their windows, and the scores of telling those apart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ..._dsp.jit import Array
from ..._steps.augmenter_lists import ORIGINAL
from ..._torch.augmenting import BatchAugmenter, TorchDraws
from ..._torch.examples import Batch, Batches
from ...augmentation import Negate, TimeFlip
from ...base import Augmenter

_WEIGHT, _EASY_WEIGHT = 0.195, 0.0125  # of Sarkar and Etemad


@dataclass
class PretextBatches(Batches):
    """Each window is followed by its versions. Unshuffled, these are the same in every epoch."""

    tasks: Sequence[BatchAugmenter] = ()

    def __iter__(self) -> Iterator[tuple[Batch, Tensor]]:
        device, n_versions = self.examples.device, 1 + len(self.tasks)
        draws = TorchDraws(device, None if self.shuffle else 0)
        for batch, _ in super().__iter__():
            versions = zip(batch.inputs, *(task(batch.inputs, draws) for task in self.tasks))  # noqa: B905
            inputs = [torch.stack(own, 1).flatten(0, 1) for own in versions]
            targets = torch.eye(n_versions, device=device).repeat(len(batch), len(inputs))
            yield Batch(inputs, batch.weights.repeat_interleave(n_versions)), targets


def task_weights(tasks: dict[str, Augmenter], given: Any) -> Array:
    """Return the weight of the original and of each task, from a list or a dict by name."""
    weights = {ORIGINAL: _WEIGHT}
    for name, task in tasks.items():
        weights[name] = _EASY_WEIGHT if isinstance(task, Negate | TimeFlip) else _WEIGHT
    is_named = given is None or isinstance(given, Mapping)
    values = np.array(list({**weights, **(given or {})}.values()) if is_named else given, float)
    if values.shape != (len(weights),) or not (values.min() >= 0 < values.sum() < np.inf):
        raise ValueError(
            f"Expected task_weights of 0 or more, not all 0, for {list(weights)}; got {given!r}."
        )
    return values


def task_scores(logits: Tensor, names: list[str]) -> pd.DataFrame:
    """Return each head's accuracy and F1, from logits of shape (windows, versions, heads)."""
    said = (logits > 0).sum(0).numpy()
    hits, false_alarms = said.diagonal(), said.sum(0) - said.diagonal()
    errors = false_alarms + len(logits) - hits
    scores = {
        "accuracy": 1 - errors / (len(logits) * len(names)),
        "f1": 2 * hits / (2 * hits + errors),
    }
    return pd.DataFrame(scores, pd.Index(names, name="task"))
