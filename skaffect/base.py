"""The classes that every step stands on, skaffect's and yours; see ``docs/own-steps.md``."""

from ._steps.augmenter import Augmenter
from ._steps.base import FrameStep, SignalStep
from ._steps.check import check_step
from ._steps.features import FeatureStep
from ._steps.tags import StepTags, get_step_tags

__all__ = [
    "Augmenter",
    "FeatureStep",
    "FrameStep",
    "SignalStep",
    "StepTags",
    "check_step",
    "get_step_tags",
]
