"""An encoder's parameters and channels as JSON, and back."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import torch

from ..._frame.signal import SignalDtype
from ..._steps.augmenter_lists import named_augmenters
from ..._torch.parameters import LOCAL
from ...augmentation import pretext_tasks
from .._branches import Channel

_BY_NAME = {type(task).__name__: type(task) for task in pretext_tasks().values()}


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
    is_array = hasattr(value, "__array__")
    return is_array or isinstance(value, str | Real | Mapping | list | tuple | None)


def _described(augmenter: Any) -> dict[str, Any] | None:
    if type(augmenter) not in _BY_NAME.values():
        return None
    params = {name: value for name, value in augmenter.get_params().items() if _is_plain(value)}
    return {"class": type(augmenter).__name__, "params": params}


def _to_json(params: dict[str, Any]) -> dict[str, Any]:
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


def describe(encoder: Any) -> dict[str, Any]:
    dtypes = encoder._dtypes
    return {
        "params": _to_json(encoder.get_params(deep=False) | encoder._built_with),
        "channels": [
            {**c._asdict(), "unit": dtypes[c.name].unit if dtypes else None}
            for c in encoder.channels_
        ],
        "array_shape": None if dtypes else encoder._shape,
        "scores": None if encoder.scores_ is None else encoder.scores_.to_dict("list"),
    }


def restore(encoder: Any, weights: dict[str, torch.Tensor], description: dict[str, Any]) -> None:
    encoder._validate_params()
    channels, shape = description["channels"], description["array_shape"]
    encoder.channels_ = [Channel(*(c[key] for key in Channel._fields)) for c in channels]
    encoder._shape = tuple(shape or ())
    encoder.n_features_in_ = shape[0] if shape else len(channels)
    dtypes = ((c["name"], SignalDtype(c["rate"], c["kind"], c["unit"])) for c in channels)
    encoder._dtypes = None if shape else dict(dtypes)
    _, n_heads = encoder._targets(None)
    with torch.device("meta"):  # so that the file's size bounds the memory
        module = encoder._module([np.zeros((1, 1))] * len(channels), np.zeros(1, int), n_heads)
    module.load_state_dict(weights, assign=True)
    scores, names = description["scores"], pd.Index(encoder.task_names_, name="task")
    encoder.scores_ = None if scores is None else pd.DataFrame(scores, names)
    encoder.subjects_, encoder._origin = set(), "file"
    encoder._adopt(module)
