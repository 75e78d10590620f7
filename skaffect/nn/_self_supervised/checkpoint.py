"""A training run's whole state, written after each epoch and taken up again."""

from collections.abc import Mapping
from numbers import Number
from pathlib import Path
from typing import Any

import torch
import xxhash
from sklearn.base import BaseEstimator
from skorch.callbacks import Callback, EarlyStopping
from skorch.history import History
from torch import Tensor

from ..._steps.fingerprint import Fingerprint
from ..._torch.callbacks import Progress, Schedule
from . import files

_COUNTERS = {
    Schedule: ("n_batches_", "n_misses_", "best_", "cut_"),
    EarlyStopping: ("misses_", "dynamic_threshold_", "best_epoch_"),
}


def _described(value: Any) -> Any:
    """Return a setting as the file names of format 1 spell it; users' code by its fingerprint."""
    if isinstance(value, Mapping | list | tuple):
        return [
            _described(part) for part in (value.items() if isinstance(value, Mapping) else value)
        ]
    if type(value).__module__.startswith(("skaffect.", "sklearn.")) and isinstance(
        value, BaseEstimator
    ):
        return _described([type(value).__name__, value.get_params(deep=False)])
    return repr(value) if isinstance(value, str | Number | None) else Fingerprint(value).digest()


def run_name(params: dict[str, Any], tensors: list[Tensor]) -> str:
    """Return a name that only a run with these parameters and data has."""
    key = xxhash.xxh3_128(repr((_described(params), [x.shape for x in tensors])).encode())
    for tensor in tensors:
        key.update(tensor.detach().cpu().numpy().data)
    return key.hexdigest()


def _random_states(device: torch.device) -> dict[str, Tensor]:
    """Return the states of the generators that the training draws from, by the type of device."""
    states = {"cpu": torch.get_rng_state()}
    if device.type != "cpu":
        states[device.type] = torch.get_device_module(device).get_rng_state(device)
    return states


def _restore_random_states(states: dict[str, Tensor], device: torch.device) -> None:
    torch.set_rng_state(states["cpu"])
    if device.type != "cpu" and device.type in states:  # the run may have begun on another type
        torch.get_device_module(device).set_rng_state(states[device.type], device)


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    start = f"{prefix}/"
    return {name.removeprefix(start): x for name, x in tensors.items() if name.startswith(start)}


class Checkpoint(Callback):
    """Comes after the callbacks whose counters it keeps. A run further than asked is left alone."""

    def __init__(self, path: Path, others: list[Callback]) -> None:
        self.path, self.others = path, others

    def on_train_begin(self, net: Any, **kwargs: Any) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.writes_ = True
        if self.path.exists():
            tensors, state = files.read(self.path, "checkpoint")
            self.writes_ = len(state["history"]) <= net.max_epochs
            if self.writes_:
                self._restore(net, tensors, state)

    def _restore(self, net: Any, tensors: dict[str, Tensor], state: dict[str, Any]) -> None:
        net.module_.load_state_dict(_under("weights", tensors))
        saved = net.optimizer_.state_dict()
        saved["state"] = {
            k: _under(f"adam/{k}", tensors) for k in saved["param_groups"][0]["params"]
        }
        net.optimizer_.load_state_dict(saved)
        _restore_random_states(_under("generator", tensors), torch.device(net.device))
        net.history = History(state["history"])
        for callback in self.others:
            vars(callback).update(state.get(type(callback).__name__, {}))
            if type(callback) is EarlyStopping:
                callback.best_model_weights_ = _under("best", tensors) or None
            if isinstance(callback, Progress):
                callback.bar_.update(state["Schedule"]["n_batches_"])
        net.max_epochs -= len(net.history)

    def on_epoch_end(self, net: Any, **kwargs: Any) -> None:
        if not self.writes_:
            return
        groups = {"weights": net.module_.state_dict()}
        groups |= {f"adam/{k}": own for k, own in net.optimizer_.state_dict()["state"].items()}
        groups["generator"] = _random_states(torch.device(net.device))
        state: dict[str, Any] = {"history": [{**epoch, "batches": []} for epoch in net.history]}
        for callback in self.others:
            if names := _COUNTERS.get(type(callback)):
                state[type(callback).__name__] = {name: getattr(callback, name) for name in names}
            if type(callback) is EarlyStopping:
                groups["best"] = callback.best_model_weights_ or {}
        tensors = {f"{group}/{name}": x for group, own in groups.items() for name, x in own.items()}
        files.write(self.path, "checkpoint", tensors, state)
