"""The path from data to a fitted net and back, which every supervised network takes."""

import logging
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from math import ceil
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from skorch.callbacks import EarlyStopping
from skorch.helper import predefined_split
from torch import Tensor, nn

from .._compat import check_sample_weight
from .._constraints import Rows
from .._dsp.jit import Array
from .._frame.folds import validation_rows
from .._frame.pairing import check_order
from .._frame.rows import count_rows
from .._steps.augmenter import Augmenter
from .._steps.augmenter_lists import named_augmenters
from .._steps.definition import component
from .augmenting import BatchAugmenter, RandomAugmentation, TableAugmenter
from .callbacks import Progress, RefuseDivergence, Schedule
from .devices import find_device, in_float32, mixed_precision, seeded
from .examples import Augmentation, Batches, Examples
from .layers import Dense, Standardize
from .parameters import Training

_log = logging.getLogger("skaffect.nn").info


def penalty_of(module: nn.Module) -> Tensor | None:
    penalty: Any = getattr(module, "penalty", None)
    return penalty and penalty()


class Model(nn.Module):
    """A body that gives embeddings, and the output layer."""

    def __init__(self, body: nn.Module, output: Any) -> None:
        super().__init__()
        self.body, self.output = body, in_float32(output)

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.output(self.body(*inputs))

    def penalty(self) -> Tensor | None:
        """Return what the body adds to the training loss of the batch that has just passed."""
        return penalty_of(self.body)


@component
class Network(Training):
    """A supervised network. A subclass says how to read X and y, and builds the body.

    Attributes
    ----------
    module_ : torch.nn.Module
    net_ : skorch.NeuralNet
        The net that did the training. Predict through the estimator, which reads X for it.
    history : skorch.history.History
        Each epoch's ``train_loss`` and ``lr``, and its ``valid_loss`` if rows were held out.
    validation_rows_ : ndarray
        The positions in ``y`` that were held out.
    """

    _can_capture: ClassVar[bool] = True  # a CUDA graph needs fixed shapes, and no reading of values
    _is_wide: ClassVar[bool] = False  # with dozens of values for each sample

    def _read(self, X: Any, reset: bool) -> list[Array]:
        """Return the body's arguments for all of `X`; a row without data is NaN in all."""
        raise NotImplementedError

    def _body(self, inputs: list[Array], training: Array) -> tuple[nn.Module, int]:
        """Return the layers before the output, and their width. `training` are positions in y."""
        raise NotImplementedError

    def _module(self, inputs: list[Array], training: Array, n_outputs: int) -> Model:
        body, width = self._body(inputs, training)
        return Model(body, Dense(width, n_outputs))

    def _batch_augmenter(self, augmenter: Augmenter, inputs: list[Array]) -> BatchAugmenter:
        """Return `augmenter` with the inputs that it applies to; here, a table's rows."""
        if augmenter._moves_samples or augmenter.columns is not None:
            raise ValueError(
                f"{type(self).__name__} reads a table of features, so it expected augmenters of "
                f"values, such as AddNoise, without columns=; got {augmenter!r}. To alter the "
                "signals, put Augment before the feature step."
            )
        return TableAugmenter(augmenter, {0: None}, Standardize(inputs[0], 0, enabled=True))

    def _prepare(self, X: Any, groups: Any, used: Array) -> None:
        """Do what must come before the training on the `used` rows, once the input is checked."""

    def _split_seed(self, rng: np.random.RandomState) -> int:
        return rng.randint(2**31)

    def _targets(self, y: Any) -> tuple[Array, int]:
        """Learn what `y` holds, and return it as the loss takes it, with the number of outputs."""
        raise NotImplementedError

    def _class_weights(self, targets: Array) -> Array | float:
        return 1.0

    def _trainer(self, **settings: Any) -> Any:
        raise NotImplementedError

    def _answered(self, X: Any, inputs: list[Array]) -> tuple[Any, Array]:
        """Return a row of `X` for each answer, for its index, and whether it has any data."""
        return X, ~np.all([np.isnan(x).all(axis=1) for x in inputs], axis=0)

    def _check_labels(self, X: Any, y: Any, n_answers: int) -> None:
        if count_rows(y) != n_answers:
            raise ValueError(
                f"{type(self).__name__} expected one label for each of {n_answers} rows, got "
                f"{count_rows(y)}. After a Windower, put it inside WindowClassifier or "
                "WindowRegressor."
            )

    def _examples(self, *parts: Any) -> Examples:
        """Return the examples that are made of the arguments of `Examples`."""
        return Examples(*parts)

    def _computing(self) -> AbstractContextManager[Any]:
        """Return the context in which the layers run."""
        return nullcontext()

    def fit(
        self, X: Rows, y: Rows, sample_weight: Rows | None = None, groups: Rows | None = None
    ) -> Self:
        """Train a new network.

        Parameters
        ----------
        X : DataFrame or array
        y : array-like
        sample_weight : array-like, optional
            Rows of weight 0, whose labels are not read, and rows without any data are left out.
        groups : array-like, optional
            What to hold out for validation, instead of the subjects in the index.
        """
        self._validate_params()
        # If this fit fails, the last must not answer in its classes.
        self.__dict__.pop("net_", None)
        name, device = type(self).__name__, find_device(self.device)
        if y is None:
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        inputs = self._read(X, reset=True)
        answered, has_data = self._answered(X, inputs)
        self._check_labels(X, y, len(has_data))
        check_order(answered, y=y, sample_weight=sample_weight, groups=groups)
        targets, weights, n_outputs = self._weighted_targets(y, sample_weight)
        weights, augment = weights * has_data, self._augmentation(inputs)
        if not weights.any():
            raise ValueError(f"{name} expected a row with data and a weight above zero, got none.")
        rng = check_random_state(self.random_state)
        classes = targets if hasattr(self, "classes_") else None
        self.validation_rows_ = held_out = validation_rows(
            answered, classes, groups, weights > 0, self.validation_fraction, self._split_seed(rng)
        )
        training = np.setdiff1d(np.flatnonzero(weights), held_out)
        for rows in filter(len, (training, held_out)):
            weights[rows] /= weights[rows].mean()
        self._prepare(X, groups, weights > 0)
        tensors, answers = list(map(as_tensor, inputs)), (as_tensor(targets), as_tensor(weights))
        with seeded(None if self.random_state is None else rng, device), self._computing():
            module = self._module(inputs, training, n_outputs)
            train, valid = (
                self._examples(tensors, *answers, as_tensor(rows), device)
                for rows in (training, held_out)
            )
            self.net_ = self._train(module, train, valid, augment)
        return self

    def _weighted_targets(self, y: Any, sample_weight: Any) -> tuple[Array, Array, int]:
        """Return the targets, each one's weight, and the number of outputs."""
        weights = np.zeros(count_rows(y))
        given = check_sample_weight(sample_weight, weights, dtype=float, ensure_non_negative=True)
        used = given > 0
        known, n_outputs = self._targets(y if used.all() else np.asarray(y)[used].tolist())
        targets = np.zeros((len(used), *known.shape[1:]), known.dtype)
        targets[used], weights[used] = known, given[used] * self._class_weights(known)
        return targets, weights, n_outputs

    def _augmentation(self, inputs: list[Array]) -> Augmentation | None:
        augmenters = named_augmenters(() if self.augment is None else self.augment).values()
        return (
            RandomAugmentation([self._batch_augmenter(a, inputs) for a in augmenters])
            if augmenters
            else None
        )

    def _callbacks(self, training: Examples, held_out: Examples) -> list[Any]:
        n_batches, validates = ceil(len(training) / self.batch_size), len(held_out) > 0
        monitor = "valid_loss" if validates else "train_loss"
        callbacks = [
            RefuseDivergence(),
            Schedule(float(self.decay), float(self.plateau_factor), self.plateau_patience, monitor),
            *(self.callbacks or ()),
        ]
        if self.progress:
            total = n_batches * self.max_epochs
            callbacks.append(Progress(type(self).__name__, total, self.progress == "auto"))
        if validates and self.patience:
            stopping = EarlyStopping(patience=self.patience, threshold=0, load_best=True, sink=_log)
            callbacks.append(stopping)
        return callbacks

    def _optimizer(self) -> Any:
        return partial(torch.optim.Adam, eps=1e-7, fused=True)

    def _rate_factors(self) -> dict[str, float]:
        """Return multiples of the learning rate, by patterns of the parameters' names."""
        return {}

    def _iterators(self, augment: Augmentation | None) -> tuple[Any, Any]:
        """Return what cuts the training examples into batches, and the held-out ones."""
        return partial(Batches, shuffle=True, augment=augment), Batches

    def _net(self, module: Model, device: torch.device, **settings: Any) -> Any:
        return self._trainer(
            module=module.float(),
            criterion__reduction="none",
            optimizer=self._optimizer(),
            optimizer__param_groups=[
                (pattern, {"lr": float(self.lr * factor)})
                for pattern, factor in self._rate_factors().items()
            ],
            lr=float(self.lr),
            max_epochs=self.max_epochs,
            batch_size=self.batch_size,
            device=str(device),
            precision=self.precision,
            capture=self.cuda_graphs and self._can_capture and device.type == "cuda",
            callbacks__print_log=None,
            **settings,
        )

    def _train(
        self, module: Model, training: Examples, held_out: Examples, augment: Augmentation | None
    ) -> Any:
        iterator_train, iterator_valid = self._iterators(augment)
        net = self._net(
            module,
            training.device,
            iterator_train=iterator_train,
            iterator_valid=iterator_valid,
            train_split=predefined_split(held_out) if len(held_out) else None,
            callbacks=self._callbacks(training, held_out),
        ).fit(training, None)
        # A fitted network holds nobody's signals, and its weights only once.
        net.train_split = None
        net.optimizer_.state.clear()
        module.eval().zero_grad()
        for _, callback in net.callbacks_:
            if isinstance(callback, EarlyStopping):
                callback.best_model_weights_ = None
        return net

    @property
    def module_(self) -> Model:
        check_is_fitted(self, "net_")
        return self.net_.module_

    @property
    def history(self) -> Any:
        check_is_fitted(self, "net_")
        return self.net_.history

    def _in_order(self, outputs: Array, inputs: list[Array]) -> Array:
        """Return the outputs of all batches in the order of the answers."""
        return outputs

    def _forward(self, X: Any, embed: bool = False) -> tuple[Array, Any]:
        """Return the outputs or the embeddings, and the rows of `X` that they stand for."""
        module, device = self.module_, find_device(self.device, strict=False)
        inputs = self._read(X, reset=False)
        answered, has_data = self._answered(X, inputs)
        width = module.output.in_features if embed else module.output.out_features
        if not len(has_data):
            return np.empty((0, width)), answered
        layers = module.to(device).eval().body if embed else module.to(device).eval()
        rows = torch.arange(len(has_data))
        examples = self._examples(list(map(as_tensor, inputs)), rows, rows, rows, device)
        outputs = self._infer(layers, self._in_large_batches(examples))
        return self._in_order(outputs.numpy().astype(float), inputs), answered

    def _in_large_batches(self, examples: Examples) -> Batches:
        # Larger batches share the cost of each call, unless their activations outgrow the cache.
        is_bounded = self._is_wide and examples.device.type == "cpu"
        return Batches(examples, self.batch_size * (1 if is_bounded else 4))

    @torch.no_grad()
    def _infer(self, layers: nn.Module, batches: Batches) -> Tensor:
        """Return the outputs on the CPU. The device holds only one batch at a time."""
        with self._computing(), mixed_precision(batches.examples.device, self.precision):
            return torch.cat([layers(*batch.inputs).cpu() for batch, _ in batches])

    def transform(self, X: Rows) -> Any:
        """Return the embeddings: what the output layer reads."""
        embeddings, answered = self._forward(X, embed=True)
        if not isinstance(answered, pd.DataFrame | pd.Series):
            return embeddings
        return pd.DataFrame(embeddings, answered.index, self.get_feature_names_out(), copy=False)

    def get_feature_names_out(self, input_features: Rows | None = None) -> Array:
        """Return the names of the embeddings' columns."""
        return np.array([f"embedding_{k}" for k in range(self.module_.output.in_features)], object)


def as_tensor(values: Array) -> Tensor:
    dtype = np.float32 if values.dtype.kind == "f" else np.int64
    return torch.from_numpy(np.require(values, dtype, ["C", "W"]))
