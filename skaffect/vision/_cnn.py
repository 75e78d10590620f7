"""The fine-tuned image network of Joudeh et al. (2024), doi:10.3390/s24134398."""

import tempfile
from functools import partial
from numbers import Integral, Real
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import nn

from .._constraints import POSITIVE, Interval, Rows, StrOptions
from .._dsp.jit import Array
from .._frame.columns import frame_dtypes
from .._steps.definition import estimator, parameter
from .._torch.devices import find_device
from .._torch.examples import Examples
from .._torch.network import Model
from .._torch.tasks import Regressor
from .._torch.trainer import RegressorTrainer
from ..base import StepTags
from ._backbone import Backbone, embed
from ._base import as_frame, image_column
from ._images import ImageArray
from ._training import ConcordanceLoss, CropFile, Crops, Distort

SIZE = Interval(Integral, 32, 2048, closed="both")


@estimator
class CNNRegressor(Regressor):
    """Predict numbers from images, by fine-tuning a pretrained network under a new linear head.

    ``fit`` decodes each frame once, into a temporary file of at most ``3 * size**2`` bytes a frame.
    A missing image is not trained on, and gets the training mean.

    Parameters
    ----------
    backbone : str or path, default="mobilenet_v2"
        Or ``"resnet18"``, any other name of timm's, or a folder with such a model's ``config.json``
        and ``model.safetensors``. Named weights are downloaded from the Hugging Face hub, once.
    size : int, default=280
        Each image is stretched to a square of this many pixels.
    loss : {"mse", "ccc"}, default="mse"
        Or one minus each batch's concordance correlation, which wants larger batches.
    lr : float, default=1e-4
        The backbone's first learning rate, under SGD.
    head_factor : float, default=10
        The head's rate, as a multiple of that.
    momentum : float, default=0.9
    keep_statistics : bool, default=True
        Let batch normalisation keep its pretrained means and variances. Those of nine distorted
        images are too unsteady to learn from.
    augment : bool, default=True
        Distort the training images, anew in each epoch, as the next three say.
    flip : bool, default=True
        Mirror half of them.
    rotation : float, default=90
        The most degrees to turn them by, either way.
    zoom : float, default=2
        The most to enlarge them by.
    standardize : bool, default=True
        Scale the colours as in the backbone's pretraining.
    column : str, optional
        The image column, if there are several. Other columns are not read.
    """

    step_tags = StepTags(learns=True)
    backbone: str | PathLike[str] = parameter("mobilenet_v2", str, PathLike, kw_only=False)
    size: int = parameter(280, SIZE)
    loss: Literal["mse", "ccc"] = parameter("mse", StrOptions({"mse", "ccc"}))
    head_factor: float = parameter(10, POSITIVE)
    momentum: float = parameter(0.9, Interval(Real, 0, 1, closed="left"))
    keep_statistics: bool = parameter(True, "boolean")
    flip: bool = parameter(True, "boolean")
    rotation: float = parameter(90, Interval(Real, 0, 180, closed="both"))
    zoom: float = parameter(2, Interval(Real, 1, None, closed="left"))
    column: str | None = parameter(None, str, None)
    augment: bool | None = parameter(True, "boolean", None)
    lr: float = 1e-4
    batch_size: int = 9
    max_epochs: int = 30

    def fit(
        self, X: Rows, y: Rows, sample_weight: Rows | None = None, groups: Rows | None = None
    ) -> Self:
        """Train on the images of `X`, as every network does; `y` has one or several columns."""
        with tempfile.TemporaryFile() as self._file:
            try:
                return super().fit(X, y, sample_weight, groups)
            finally:
                for name in "_file", "_crops", "_backbone":
                    self.__dict__.pop(name, None)

    def _images(self, X: Any) -> ImageArray:
        frame = as_frame(X)
        return frame[image_column(frame_dtypes(frame), self.column, "CNNRegressor")].array

    def _read(self, X: Any, reset: bool) -> list[Array]:
        return [np.where(self._images(X).isna(), np.nan, 0)[:, None]]

    def _prepare(self, X: Any, groups: Any, used: Array) -> None:
        self._backbone = Backbone(self.backbone, self.size, self.standardize)
        self._backbone.keeps_statistics = self.keep_statistics
        self._crops = CropFile(self._images(X), self.size, self._file)

    def _body(self, inputs: list[Array], training: Array) -> tuple[nn.Module, int]:
        return self._backbone, self._backbone.width

    def _module(self, inputs: list[Array], training: Array, n_outputs: int) -> Model:
        module = super()._module(inputs, training, n_outputs)
        if self.loss == "mse":  # a random head's errors would shake the pretrained weights
            nn.init.zeros_(module.output.weight)
        return module

    def _examples(self, *parts: Any) -> Examples:
        examples = Crops(*parts)
        # Neighbouring frames are too alike for a held-out batch's concordance to mean anything.
        examples.rows = examples.rows[torch.randperm(len(examples))]
        examples.crops = self._crops
        return examples

    def _augmentation(self, inputs: list[Array]) -> Any:
        return Distort(self.flip, self.rotation, self.zoom) if self.augment else None

    def _optimizer(self) -> Any:
        return partial(torch.optim.SGD, momentum=float(self.momentum), foreach=True)

    def _rate_factors(self) -> dict[str, float]:
        return {"output.*": self.head_factor}

    def _trainer(self, **settings: Any) -> Any:
        criterion = ConcordanceLoss if self.loss == "ccc" else nn.MSELoss
        return RegressorTrainer(criterion=criterion, **settings)

    def _outputs(self, features: Array, images: ImageArray) -> Array:
        weight, bias = (p.detach().cpu().numpy() for p in self.module_.output.parameters())
        return np.where(images.isna()[:, None], 0, features @ weight.T + bias).astype(float)

    def _embed(self, images: ImageArray) -> Array:
        body: Any = self.module_.body
        return embed(body, images, find_device(self.device, strict=False), self.precision)

    def _forward(self, X: Any, embed: bool = False) -> tuple[Array, Any]:
        features = self._embed(images := self._images(X))
        return features.astype(float) if embed else self._outputs(features, images), X
