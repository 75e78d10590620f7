"""Seeds for the parts of a model that have none."""

from typing import Any

from sklearn.base import clone


def with_seeds(model: Any, seed: int) -> Any:
    """Return a clone in which every ``random_state`` of None is a number."""
    model = clone(model)
    params = model.get_params()
    paths = (name.rpartition("__") for name, value in params.items() if value is None)
    owners = [params.get(owner, model) for owner, _, name in paths if name == "random_state"]
    # Each part gets its own seed, or two alike in one ensemble would be copies.
    for k, owner in enumerate(owners):
        owner.random_state = seed + k  # set_params would refuse it for a pretrained encoder
    return model
