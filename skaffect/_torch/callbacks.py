"""The callbacks that skorch lacks."""

from math import isfinite
from typing import Any

from skorch.callbacks import Callback
from tqdm.auto import tqdm

_QUIET_SECONDS = 2


class Schedule(Callback):
    """Keras' decay of the rate, 1 / (1 + decay * batches), and its cuts on plateaus of the loss.

    Both multiply the rate during a step only, so that they combine with any other scheduler.
    """

    _LEAST_GAIN = 1e-4

    def __init__(self, decay: float, factor: float, patience: int | None, monitor: str) -> None:
        self.decay, self.factor, self.patience, self.monitor = decay, factor, patience, monitor

    def initialize(self) -> "Schedule":
        self.n_batches_, self.n_misses_, self.best_, self.cut_ = 0, 0, float("inf"), 1.0
        return self

    def _multiplier(self) -> float:
        return self.cut_ / (1 + self.decay * self.n_batches_)

    def on_batch_begin(self, net: Any, training: bool = False, **kwargs: Any) -> None:
        if training:
            groups = net.optimizer_.param_groups
            self.rates_ = [group["lr"] for group in groups]
            for group in groups:
                group["lr"] = group["lr"] * self._multiplier()
            if "lr" not in net.history[-1]:
                net.history.record("lr", groups[-1]["lr"])

    def on_batch_end(self, net: Any, training: bool = False, **kwargs: Any) -> None:
        if training:
            for group, rate in zip(net.optimizer_.param_groups, self.rates_, strict=True):
                group["lr"] = rate
            self.n_batches_ += 1

    def on_epoch_end(self, net: Any, **kwargs: Any) -> None:
        loss = net.history[-1, self.monitor]
        self.n_misses_ += 1
        if loss < self.best_ - self._LEAST_GAIN:
            self.best_, self.n_misses_ = loss, 0
        elif self.n_misses_ == self.patience:
            self.cut_ *= self.factor
            self.n_misses_ = 0


class RefuseDivergence(Callback):
    def on_batch_end(self, net: Any, training: bool = False, **kwargs: Any) -> None:
        loss = net.history[-1]["batches"][-1]["train_loss" if training else "valid_loss"]
        if not isfinite(loss):
            raise FloatingPointError(
                f"Expected a finite loss, got {loss} in epoch {len(net.history)}. Lower lr, or "
                "leave standardize on."
            )


class Progress(Callback):
    """One bar for the whole fit. If `automatic`, only in a terminal or notebook, once it lasts."""

    def __init__(self, name: str, n_batches: int, automatic: bool) -> None:
        self.name, self.n_batches, self.automatic = name, n_batches, automatic

    def on_train_begin(self, net: Any, **kwargs: Any) -> None:
        quiet = {"disable": None, "delay": _QUIET_SECONDS, "leave": False} if self.automatic else {}
        self.bar_ = tqdm(total=self.n_batches, desc=self.name, unit="batch", **quiet)

    def on_batch_end(self, net: Any, training: bool = False, **kwargs: Any) -> None:
        if training:
            self.bar_.update()

    def on_epoch_end(self, net: Any, **kwargs: Any) -> None:
        last = net.history[-1]
        shown = {name: last[name] for name in ("epoch", "train_loss", "valid_loss") if name in last}
        self.bar_.set_postfix(shown, refresh=False)

    def on_train_end(self, net: Any, **kwargs: Any) -> None:
        self.bar_.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "bar_"}
