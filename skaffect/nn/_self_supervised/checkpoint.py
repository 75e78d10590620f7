"""A training run's whole state, written after each epoch and taken up again."""

from pathlib import Path
from typing import Any

import torch
from skorch.callbacks import Callback, EarlyStopping
from skorch.history import History
from torch import Tensor

from .._training.callbacks import Progress, Schedule
from . import files

_COUNTERS = {
    Schedule: ("n_batches_", "n_misses_", "best_", "cut_"),
    EarlyStopping: ("misses_", "dynamic_threshold_", "best_epoch_"),
}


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
        torch.set_rng_state(tensors["generator"])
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
        state: dict[str, Any] = {"history": [{**epoch, "batches": []} for epoch in net.history]}
        for callback in self.others:
            if names := _COUNTERS.get(type(callback)):
                state[type(callback).__name__] = {name: getattr(callback, name) for name in names}
            if type(callback) is EarlyStopping:
                groups["best"] = callback.best_model_weights_ or {}
        tensors = {f"{group}/{name}": x for group, own in groups.items() for name, x in own.items()}
        files.write(self.path, "checkpoint", {**tensors, "generator": torch.get_rng_state()}, state)
