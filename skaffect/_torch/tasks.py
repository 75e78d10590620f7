"""Classes or numbers as a network's answers."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from torch import nn

from .._constraints import Rows, StrOptions
from .._dsp.jit import Array
from .._frame.pairing import OrderedClassifier, OrderedRegressor
from .._steps.definition import component, parameter
from .._steps.tags import StepTags
from .network import Network
from .trainer import ClassifierTrainer, RegressorTrainer


@component
class Classifier(OrderedClassifier, Network):
    """A softmax output, trained by cross-entropy.

    Parameters
    ----------
    class_weight : dict or "balanced", optional
        Weighs the training and the validation loss, times any ``sample_weight``.

    Attributes
    ----------
    classes_ : ndarray
    """

    step_tags = StepTags(learns=True)
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = parameter(
        None, Mapping, StrOptions({"balanced"}), None
    )

    def _targets(self, y: Any) -> tuple[Array, int]:
        y = column_or_1d(y, warn=True)
        check_array(y, dtype=None, ensure_2d=False, input_name="y")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(
                f"{type(self).__name__} expected two or more classes, got one class: {y[0]!r}."
            )
        return codes, len(self.classes_)

    def _class_weights(self, targets: Array) -> Array:
        labels = self.classes_[targets]
        return compute_class_weight(self.class_weight, classes=self.classes_, y=labels)[targets]

    def _trainer(self, **settings: Any) -> Any:
        codes = np.arange(len(self.classes_))
        return ClassifierTrainer(criterion=nn.CrossEntropyLoss, classes=codes, **settings)

    def predict_proba(self, X: Rows) -> Array:
        """Return the probability of each of `classes_`."""
        logits, _ = self._forward(X)
        return softmax(logits, axis=1)

    def predict(self, X: Rows) -> Array:
        """Return the most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


@component
class Regressor(OrderedRegressor, Network):
    """A linear output for each of one or more targets, trained by squared error in their SDs."""

    step_tags = StepTags(learns=True)

    def _targets(self, y: Any) -> tuple[Array, int]:
        y = check_array(y, dtype=float, ensure_2d=False, input_name="y")
        self._target_shape, self._target_scaler = y.shape[1:], StandardScaler()
        self._target_scaler.set_output(transform="default")
        targets = self._target_scaler.fit_transform(y.reshape(len(y), -1))
        return targets, targets.shape[1]

    def _trainer(self, **settings: Any) -> Any:
        return RegressorTrainer(criterion=nn.MSELoss, **settings)

    def _in_units(self, outputs: Array) -> Array:
        values = outputs * self._target_scaler.scale_ + self._target_scaler.mean_
        return values.reshape(len(values), *self._target_shape)

    def predict(self, X: Rows) -> Array:
        """Return the targets, in the shape and units of the training ones."""
        return self._in_units(self._forward(X)[0])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
