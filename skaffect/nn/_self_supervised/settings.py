"""An encoder's parameters as JSON, and back."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ...augmentation._lists import PAPER_TASKS, named_augmenters
from .._parameters import LOCAL

_BY_NAME = {task.__name__: task for task in PAPER_TASKS}


@dataclass
class Unsaved:
    """Stands for a user's own augmenter, whose code a file does not hold."""

    name: str

    def __call__(self, rows: Any) -> Any:
        raise ValueError(
            f"Expected the code of the augmenter {self.name!r}, which a file does not hold. "
            "Pass it again, as in load(path, tasks=...)."
        )


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | Real | Mapping | list | tuple | None) or hasattr(
        value, "__array__"
    )


def _described(augmenter: Any) -> dict[str, Any] | None:
    if type(augmenter) not in PAPER_TASKS:
        return None
    params = {name: value for name, value in augmenter.get_params().items() if _is_plain(value)}
    return {"class": type(augmenter).__name__, "params": params}


def to_json(params: dict[str, Any]) -> dict[str, Any]:
    settings = {k: value for k, value in params.items() if k not in LOCAL and _is_plain(value)}
    for key in "tasks", "augment":
        if params[key] is not None:
            settings[key] = {
                name: _described(a) for name, a in named_augmenters(params[key]).items()
            }
    return settings


def from_json(settings: dict[str, Any]) -> dict[str, Any]:
    params = dict(settings)
    for key in "tasks", "augment":
        if settings[key] is not None:
            params[key] = {
                name: _BY_NAME[own["class"]](**own["params"]) if own else Unsaved(name)
                for name, own in settings[key].items()
            }
    return params
