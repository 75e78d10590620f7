"""The skorch nets that do the training."""

from typing import Any

import skorch
import torch
from torch import Tensor

from .capture import CapturedPass
from .devices import mixed_precision
from .examples import Batch, Examples


class _Interrupted(BaseException):
    """Carries a user's Ctrl-C past skorch, which would return a half-trained net as fitted."""


class Trainer(skorch.NeuralNet):
    """A net with weighted rows, a penalty from its module, mixed precision and CUDA graphs."""

    _captured: CapturedPass | None = None
    _callback_stopped = False

    def __init__(self, *args: Any, precision: str, capture: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.precision, self.capture = precision, capture

    def infer(self, x: Batch, **fit_params: Any) -> Tensor:
        with mixed_precision(x.weights.device, self.precision):
            return self.module_(*x.inputs)

    def get_loss(
        self, y_pred: Tensor, y_true: Tensor, X: Any = None, training: bool = False
    ) -> Any:
        losses = self.criterion_(y_pred, y_true)
        loss = ((losses.mean(1) if losses.ndim == 2 else losses) * X.weights).mean()
        penalty = self.module_.penalty() if training else None
        return loss if penalty is None else loss + penalty

    def loss_and_outputs(self, batch: Batch, y: Tensor) -> tuple[Tensor, Tensor]:
        y_pred = self.infer(batch)
        return self.get_loss(y_pred, y, batch, training=True), y_pred

    def train_step_single(self, batch: Any, **fit_params: Any) -> dict[str, Tensor]:
        if not self.capture:
            return super().train_step_single(batch, **fit_params)
        self.module_.train()
        groups = self.optimizer_.param_groups
        learned = [p for group in groups for p in group["params"] if p.requires_grad]
        # A callback may freeze or thaw layers between two batches.
        if not self._captured or list(map(id, learned)) != list(map(id, self._captured.parameters)):
            self._captured = CapturedPass(self.loss_and_outputs, learned)
        return dict(zip(("loss", "y_pred"), self._captured(*batch), strict=True))

    def notify(self, method_name: str, **cb_kwargs: Any) -> None:
        try:
            super().notify(method_name, **cb_kwargs)
        except KeyboardInterrupt:
            self._callback_stopped = True
            raise

    def fit_loop(self, *args: Any, **kwargs: Any) -> Any:
        self._callback_stopped = False
        try:
            with torch.enable_grad():
                return super().fit_loop(*args, **kwargs)
        except KeyboardInterrupt as error:
            if self._callback_stopped:
                raise
            raise _Interrupted from error
        finally:
            self._captured = None

    def partial_fit(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().partial_fit(*args, **kwargs)
        except _Interrupted:
            raise KeyboardInterrupt from None

    def get_dataset(self, X: Any, y: Any = None) -> Examples:
        if not isinstance(X, Examples):
            raise TypeError("The skorch net cannot read X. Call the estimator that holds it.")
        return X

    # The estimator saves all tensors in one go, wherever they are held. The split holds signals.

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_captured": None, "train_split": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)


class ClassifierTrainer(Trainer, skorch.NeuralNetClassifier):
    pass


class RegressorTrainer(Trainer, skorch.NeuralNetRegressor):
    pass
