"""Heads for labels on the trunk of a self-supervised encoder."""

from copy import deepcopy
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from torch import nn

from ..._constraints import COUNT, NOT_NEGATIVE, POSITIVE, StrOptions
from ..._dsp.jit import Array
from ..._steps.definition import component, estimator, parameter
from ..._torch.devices import in_float32
from ..._torch.examples import Examples
from ..._torch.layers import Dense, Standardize
from ..._torch.network import Model
from ..._torch.parameters import refuse_changes
from ..._torch.tasks import Classifier, Regressor
from .._architectures.trunk import Penalised, hidden_layers
from .._branches import BranchNetwork, Channel
from .encoder import DROPOUT, SelfSupervisedEncoder
from .subjects import subjects_in, warn_if_seen

# An encoder that leaves these at their defaults takes them from the network that it serves.
_SHARED = "cuda_graphs", "device", "precision", "progress", "toom_cook"


@component
class _Transfer(BranchNetwork):
    """Two hidden layers of 512 ReLUs read the features of a `SelfSupervisedEncoder`. Unlike in the
    paper, a pretrained trunk's features are standardised over the training rows.

    Parameters
    ----------
    encoder : SelfSupervisedEncoder or path, optional
        A fitted or saved one keeps its weights through ``clone``, and is never changed. It must not
        have seen the test subjects. An unfitted one, which is the default, is pretrained in ``fit``
        on all rows of X, even those of weight 0; so is a fitted one with ``warm_start=True``.
        It takes this network's `device`, `precision`, `cuda_graphs`, `toom_cook` and `progress`
        where it leaves its own at the default.
    trunk : {"frozen", "finetune", "scratch"}, default="frozen"
        Keep the encoder's weights, train them on with the head, or train its architecture from
        random weights, which is the paper's supervised baseline. Without `augment`, a frozen trunk
        reads each window once.
    finetune_factor : float, default=0.1
        A fine-tuned trunk's learning rate, as a share of the head's.
    units : int, default=512
    depth : int, default=2
        The number of hidden layers.
    dropout : float, default=0
        After each of those.
    l2 : float, default=1e-4
        Times half the sum of the squared weights that learn.

    Attributes
    ----------
    encoder_ : SelfSupervisedEncoder
        With the trunk as it is after ``fit``.
    """

    encoder: SelfSupervisedEncoder | FrozenEstimator | str | PathLike[str] | None = parameter(
        None, SelfSupervisedEncoder, FrozenEstimator, str, PathLike, None, kw_only=False
    )
    trunk: Literal["frozen", "finetune", "scratch"] = parameter(
        "frozen", StrOptions({"frozen", "finetune", "scratch"})
    )
    finetune_factor: float = parameter(0.1, POSITIVE)
    units: int = parameter(512, COUNT)
    depth: int = parameter(2, COUNT)
    dropout: float = parameter(0.0, DROPOUT)
    l2: float = parameter(1e-4, NOT_NEGATIVE)
    max_epochs: int = 250

    _is_wide = True

    def set_params(self, **params: Any) -> Self:
        """Set parameters, but not those of an encoder that will not be trained again."""
        encoder = params.get("encoder", self.encoder)
        if not hasattr(encoder, "set_params") and any(k.startswith("encoder__") for k in params):
            raise ValueError(
                f"Expected encoder=SelfSupervisedEncoder() to set {list(params)} on, got "
                f"{encoder!r}."
            )
        if isinstance(encoder, SelfSupervisedEncoder) and encoder._pretrained() is not None:
            others = dict(params)
            is_warm = others.pop("encoder__warm_start", encoder.warm_start)
            if not is_warm and params.get("trunk", self.trunk) != "scratch":
                refuse_changes(
                    encoder, "encoder", others, "Pass an unfitted one, or warm_start=True."
                )
        return super().set_params(**params)

    def _read(self, X: Any, reset: bool) -> list[Array]:
        if reset:
            self.encoder_ = self._given_encoder()
        else:
            warn_if_seen(X, self._unlabelled_subjects)
        return super()._read(X, reset)

    def _given_encoder(self) -> SelfSupervisedEncoder:
        """Return an unfitted copy of the encoder, which inherits its weights if it has any."""
        given = SelfSupervisedEncoder() if self.encoder is None else self.encoder
        if isinstance(given, str | PathLike):
            given = SelfSupervisedEncoder.load(given, warm_start=False)
        if isinstance(given, FrozenEstimator):
            inner = given.estimator
            if not isinstance(inner, SelfSupervisedEncoder) or not inner._pretrained():
                raise TypeError(f"Expected a fitted SelfSupervisedEncoder, got {given!r}.")
            return clone(inner).set_params(warm_start=False)
        encoder = clone(given)
        for name in _SHARED:
            if getattr(encoder, name) == getattr(SelfSupervisedEncoder, name):
                setattr(encoder, name, getattr(self, name))
        return encoder

    def _channels_of(self, X: pd.DataFrame, dtypes: dict[Any, Any]) -> list[Channel]:
        channels, source = super()._channels_of(X, dtypes), self.encoder_._pretrained()
        if source is not None:
            return source._own_among(channels, dtypes)
        if self.encoder_.columns is None:
            return channels
        return self.encoder_._channels_of(
            X, {channel.name: dtypes[channel.name] for channel in channels}
        )

    def _prepare(self, X: Any, groups: Any, used: Array) -> None:
        encoder, source = self.encoder_, self.encoder_._pretrained()
        if source is not None and self.trunk != "scratch" and not encoder.warm_start:
            source._check_reads(self.channels_)
            rates = [channel.rate for channel in source.channels_]
            source._read_as(self)
            pairs = zip(self.channels_, rates, strict=True)
            source.channels_ = [c._replace(rate=c.rate or rate) for c, rate in pairs]
            self.encoder_ = source._adopt(deepcopy(source.module_), source.history)
        elif self.trunk == "scratch":
            encoder._validate_params()
            encoder._read_as(self)
            encoder._inherited, encoder.subjects_ = None, set()
        else:
            names = self._dtypes and [channel.name for channel in self.channels_]
            seed = self.random_state if encoder.random_state is None else encoder.random_state
            encoder.set_params(columns=names, rate=self.rate or encoder.rate, random_state=seed)
            encoder.fit(X, groups=groups)
        labelled = subjects_in(X, used)
        self._unlabelled_subjects = self.encoder_.subjects_ - labelled
        if self.trunk != "frozen":
            self.encoder_.subjects_ = self.encoder_.subjects_ | labelled
            self.encoder_.scores_ = None

    def _module(self, inputs: list[Array], training: Array, n_outputs: int) -> Model:
        encoder = self.encoder_
        if self.trunk == "scratch":
            encoder.set_params(standardize=self.standardize)
            encoder._adopt(encoder._module(inputs, training, encoder._targets(None)[1]))
        trunk, width = encoder.module_.body, encoder.module_.output.in_features
        trunk.requires_grad_(self.trunk != "frozen")
        hidden = hidden_layers(width, [self.units] * self.depth, self.dropout)
        return Penalised(_OnTrunk(trunk, hidden), Dense(self.units, n_outputs), float(self.l2))

    def _rate_factors(self) -> dict[str, float]:
        return {"body.trunk.*": self.finetune_factor} if self.trunk == "finetune" else {}

    def _train(self, module: Any, training: Examples, held_out: Examples, augment: Any) -> Any:
        trunk = module.body.trunk.to(training.device)
        if self.trunk != "scratch":
            features = self._as_features(trunk, training)
            if self.standardize:
                module.body.scaler = _scaler(features.inputs[0].numpy())
            if self.trunk == "frozen" and augment is None:
                training, held_out = features, self._as_features(trunk, held_out)
                module.body.trunk = nn.Identity()
        net = super()._train(module, training, held_out, augment)
        module.body.trunk = trunk.requires_grad_(True)
        return net

    def _as_features(self, trunk: nn.Module, examples: Examples) -> Examples:
        if not len(examples):
            return examples
        features, rows = self._infer(trunk, self._in_large_batches(examples)), examples.rows
        answers = examples.targets[rows], examples.weights[rows]
        return Examples([features], *answers, torch.arange(len(rows)), examples.device)


def _scaler(features: Array) -> Standardize:
    scaler, spreads = Standardize(features, 0, enabled=True), features.std(0)
    if spreads.any():  # a filter that hardly fires in training must not drown the rest when it does
        scaler.scale = torch.from_numpy(np.maximum(spreads, spreads.mean() / 4))
    return scaler


class _OnTrunk(nn.Module):
    def __init__(self, trunk: nn.Module, hidden: nn.Module) -> None:
        super().__init__()
        self.trunk, self.scaler, self.hidden = trunk, nn.Identity(), in_float32(hidden)

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.hidden(self.scaler(self.trunk(*inputs)))


@estimator
class TransferClassifier(_Transfer, Classifier):
    """Classify windows of raw signals by a head on a self-supervised trunk."""


@estimator
class TransferRegressor(_Transfer, Regressor):
    """Predict numbers from windows of raw signals by a head on a self-supervised trunk."""
