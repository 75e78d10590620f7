"""Seeds for the parts of a model that have none."""

from typing import Any

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from .._steps.tree import walk


def _is_a_clone(part: Any) -> bool:
    """Return False for frozen parts and fitted backbones, which are the user's own objects."""
    return not (isinstance(part, FrozenEstimator) or hasattr(part, "net_"))


def with_seeds(model: Any, seed: int) -> Any:
    """Return a clone in which every ``random_state`` of None is a number, a splitter's too."""
    model = clone(model)
    # Each part gets its own seed, or two alike in one ensemble would be copies.
    for part in filter(_is_a_clone, walk(model, _is_a_clone)):
        is_in_order = hasattr(part, "split") and not getattr(part, "shuffle", True)
        if getattr(part, "random_state", 0) is None and not is_in_order:
            part.random_state, seed = seed, seed + 1  # set_params would refuse it for an encoder
    return model
