"""Random and fixed changes to signals, for more training data and for pretext tasks."""

from ._augmenters import AddNoise, Negate, Permute, Scale, TimeFlip, TimeWarp
from ._samplers import Augment, PretextSampler, pretext_tasks

__all__ = [
    "AddNoise",
    "Augment",
    "Negate",
    "Permute",
    "PretextSampler",
    "Scale",
    "TimeFlip",
    "TimeWarp",
    "pretext_tasks",
]
