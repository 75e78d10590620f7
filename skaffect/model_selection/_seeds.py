"""Seeds for the parts of a model that have none."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator


def _unseeded(value: Any) -> Iterator[Any]:
    """Yield the estimators and splitters at any depth, a search's candidates among them."""
    if isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _unseeded(part)
    elif isinstance(value, type | FrozenEstimator) or hasattr(value, "net_"):
        return  # classes, frozen parts and fitted backbones are the user's own, not clones
    elif hasattr(value, "get_params"):
        for name, part in value.get_params(deep=False).items():
            yield from [value] if name == "random_state" and part is None else _unseeded(part)
    elif hasattr(value, "get_n_splits"):
        if getattr(value, "random_state", 0) is None and getattr(value, "shuffle", True):
            yield value
        yield from _unseeded(getattr(value, "cv", None))


def with_seeds(model: Any, seed: int) -> Any:
    """Return a clone in which every ``random_state`` of None is a number."""
    model = clone(model)
    # Each part gets its own seed, or two alike in one ensemble would be copies.
    for k, owner in enumerate(list(_unseeded(model))):
        owner.random_state = seed + k  # set_params would refuse it for a pretrained encoder
    return model
