"""The parameters that every network has, and how an estimator is saved."""

import io
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, Literal, TypeAlias

import cloudpickle
import numpy as np
import torch
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from skorch.callbacks import Callback

from .._constraints import COUNT, NOT_NEGATIVE, POSITIVE, Interval, StrOptions
from .._steps.augmenter_lists import AUGMENTERS
from .._steps.definition import component, parameter

Precision = Literal["auto", "float32", "bfloat16"]
_Augmenter: TypeAlias = BaseEstimator | Callable[[np.ndarray], np.ndarray]
Augmenters: TypeAlias = _Augmenter | Sequence[_Augmenter] | Mapping[str, _Augmenter]

# These belong to one machine or one data set, and not to the weights.
LOCAL = "callbacks", "checkpoint", "columns", "cuda_graphs", "device", "progress", "toom_cook"


def refuse_changes(fitted: Any, name: str, params: dict[str, Any], advice: str) -> None:
    """Raise if `params` would change how the part `name`, which is already `fitted`, is trained."""
    before = {
        f"{name}__{key}": value for key, value in fitted.get_params().items() if key not in LOCAL
    }
    if changed := [
        key for key in params if key in before and repr(params[key]) != repr(before[key])
    ]:
        raise ValueError(
            f"The {name} is already trained, so {changed} would change nothing. {advice}"
        )


class SavedByTorch(BaseEstimator):
    """Pickles a fitted network through torch, which puts its tensors on the CPU when loading."""

    def __getstate__(self) -> dict[str, Any]:
        if not {"net_", "network_"} & vars(self).keys():
            return super().__getstate__()
        saved = io.BytesIO()
        torch.save(super().__getstate__(), saved, cloudpickle)  # for branches from a notebook
        return {"saved": saved.getvalue()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "saved" in state:
            state = torch.load(io.BytesIO(state["saved"]), "cpu", weights_only=False)
        super().__setstate__(state)


@component
class Training(TransformerMixin, SavedByTorch):
    """The parameters of training.

    Parameters
    ----------
    max_epochs : int
    batch_size : int
        The most rows in a batch. An epoch is cut into batches of nearly one size.
    lr : float
        Adam's first learning rate.
    decay : float, default=0
        The rate is divided by ``1 + decay * batches so far``. This is not weight decay.
    plateau_factor : float, default=0.5
    plateau_patience : int or None, default=5
        The rate is multiplied by the factor after this many epochs in which the validation loss,
        or without one the training loss, has not fallen. None keeps the rate.
    patience : int or None, default=15
        Stop after this many epochs without a lower validation loss, and restore the best weights.
        None trains for `max_epochs`, and keeps the last weights.
    validation_fraction : float, default=0.2
        The share of subjects, rounded up, that is held out for the validation loss; of ``groups``
        if ``fit`` gets them; of recordings if there is one subject. Nothing is held out at 0, from
        data that does not say whose it is, or where that would take a class from training.
    standardize : bool, default=True
        Scale each input by its mean and standard deviation over the training rows.
    augment : augmenter or list of augmenters, optional
        As in `skaffect.augmentation.Augment`. In each epoch a training row stays as it is or passes
        through one of them, with equal chances and fresh draws. Other rows are never altered.
    callbacks : list of skorch callbacks, optional
        They see classes as 0, 1, ... and numeric targets standardised. As in skorch, these very
        objects are used, and keep their state.
    device : str or torch.device, default="auto"
        ``"auto"`` takes CUDA or MPS where there is one.
    precision : {"float32", "auto", "bfloat16"}, default="float32"
        ``"auto"`` mixes in bfloat16 on the CUDA cards that have it, which blurs small responses.
        The first layer, the head and the outputs are always in float32.
    cuda_graphs : bool, default=False
        On CUDA, record each training step once and replay it, which saves the cost of starting
        every kernel. A module of your own must then do the same work for every batch.
    progress : bool or "auto", default="auto"
        ``"auto"`` shows a bar in a terminal or notebook, once a fit has taken two seconds.
    random_state : int, RandomState or None, default=None
        Reproduces a run on the CPU. Another number of threads can change the rounding.
    """

    max_epochs: int = parameter(150, COUNT)
    batch_size: int = parameter(32, COUNT)
    lr: float = parameter(1e-3, POSITIVE)
    decay: float = parameter(0.0, NOT_NEGATIVE)
    plateau_factor: float = parameter(0.5, Interval(Real, 0, 1, closed="right"))
    plateau_patience: int | None = parameter(5, COUNT, None)
    patience: int | None = parameter(15, COUNT, None)
    validation_fraction: float = parameter(0.2, Interval(Real, 0, 1, closed="left"))
    standardize: bool = parameter(True, "boolean")
    augment: Augmenters | None = parameter(None, *AUGMENTERS, None)
    callbacks: list[Callback | tuple[str, Callback]] | None = parameter(None, list, None)
    device: str | torch.device = parameter("auto", str, torch.device)
    precision: Precision = parameter("float32", StrOptions({"auto", "float32", "bfloat16"}))
    cuda_graphs: bool = parameter(False, "boolean")
    progress: bool | Literal["auto"] = parameter("auto", "boolean", StrOptions({"auto"}))
    random_state: int | np.random.RandomState | None = parameter(None, "random_state")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
