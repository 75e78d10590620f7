"""An image network's pooled features as a table."""

from os import PathLike
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import clone

from .._constraints import Rows
from .._steps.definition import estimator, parameter
from .._torch.devices import find_device
from .._torch.parameters import Precision, SavedByTorch, Training, refuse_changes
from ..base import StepTags
from ._backbone import Backbone, embed
from ._base import REMAINDER, ImageFeatures
from ._cnn import SIZE, CNNRegressor


@estimator
class DeepFeatures(ImageFeatures, SavedByTorch):
    """The pooled features of a pretrained or fine-tuned network: 1,280 for MobileNet-v2.

    The columns are ``<column>_deep_0`` and on, in float32. A missing image gives NaN.

    Parameters
    ----------
    backbone : str, path or CNNRegressor, default="mobilenet_v2"
        A name or folder, as in `CNNRegressor`, is used as it was pretrained. An unfitted regressor
        is fine-tuned in ``fit``, on that fit's rows and ``y``. A fitted one is used as it is, and
        survives ``clone``; it must not have seen the test subjects.
    size, device, precision
        As in `CNNRegressor`, which brings its own.
    predictions : bool, default=False
        Add a regressor's answers, as ``<column>_prediction_0`` and on, at no further cost.
    column : str, optional
        The image column, if there are several.
    remainder : {"drop", "passthrough"}, default="drop"
        For the columns of X, the images among them.

    Attributes
    ----------
    network_ : torch.nn.Module or CNNRegressor
    """

    step_tags = StepTags(learns=True)
    backbone: str | PathLike[str] | CNNRegressor = parameter(
        "mobilenet_v2", str, PathLike, CNNRegressor, kw_only=False
    )
    size: int = parameter(280, SIZE)
    device: str | torch.device = "auto"
    precision: Precision = "float32"
    predictions: bool = parameter(False, "boolean")
    column: str | None = None
    remainder: Literal["drop", "passthrough"] = parameter("drop", REMAINDER)

    _parameter_constraints: ClassVar = {
        **{name: Training._parameter_constraints[name] for name in ("device", "precision")}
    }

    def __sklearn_clone__(self) -> Self:
        unfitted = super().__sklearn_clone__()
        if hasattr(self.backbone, "net_"):
            unfitted.backbone = self.backbone
        return unfitted

    def set_params(self, **params: Any) -> Self:
        """Set parameters, but not those of a network that will not be trained again."""
        backbone = params.get("backbone", self.backbone)
        if hasattr(backbone, "net_"):
            refuse_changes(backbone, "backbone", params, "Pass an unfitted one.")
        return super().set_params(**params)

    def fit(self, X: Rows, y: Rows | None = None, groups: Rows | None = None) -> Self:
        """Load the network, or fine-tune it, with `groups` for its validation."""
        self._groups = groups
        try:
            return super().fit(X, y)
        finally:
            del self._groups

    def fit_transform(self, X: Rows, y: Rows | None = None, groups: Rows | None = None) -> Any:
        """Fit the step to `X` and apply it."""
        return self.fit(X, y, groups).transform(X)

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        network: Any = self.backbone
        if not isinstance(network, CNNRegressor):
            if self.predictions:
                raise ValueError("Expected a CNNRegressor as backbone, for predictions=True.")
            find_device(self.device)
            network = Backbone(network, self.size)
        elif not hasattr(network, "net_"):
            network = clone(network).set_params(column=self.columns_[0])
            network.fit(frame, y, groups=self._groups)
        self.network_ = network

    def _names_added(self) -> list[Any]:
        network, name = self.network_, self.columns_[0]
        if not isinstance(network, CNNRegressor):
            return [f"{name}_deep_{k}" for k in range(network.width)]
        head = network.module_.output
        answers = [f"{name}_prediction_{k}" for k in range(head.out_features) if self.predictions]
        return [f"{name}_deep_{k}" for k in range(head.in_features)] + answers

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        network, images = self.network_, self._images(frame)
        if not isinstance(network, CNNRegressor):
            device = find_device(self.device, strict=False)
            return self._with_features(frame, embed(network, images, device, self.precision))
        values = network._embed(images)
        if self.predictions:
            outputs = network._outputs(values, images)
            answers = network._in_units(outputs).reshape(outputs.shape)
            answers[images.isna()] = np.nan
            values = np.hstack([values, answers], dtype=np.float32)
        return self._with_features(frame, values)
