"""The self-supervised encoder of Montero Quispe et al. (2022), doi:10.3390/s22239102."""

import warnings
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import partial
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import torch
from skorch.history import History
from torch import nn

from ..._constraints import COUNT, NOT_NEGATIVE, POSITIVE, Interval, Rows, StrOptions
from ..._dsp.jit import Array
from ..._frame.columns import has_signals
from ..._frame.rows import count_rows
from ..._steps.augmenter_lists import AUGMENTERS, ORIGINAL
from ..._steps.definition import estimator, parameter
from ..._torch.augmenting import BatchAugmenter
from ..._torch.devices import find_device
from ..._torch.examples import Augmentation, Examples
from ..._torch.network import Model, as_tensor
from ..._torch.parameters import LOCAL, Augmenters
from ..._torch.trainer import Trainer
from ...augmentation import pretext_tasks
from ...base import StepTags
from .._architectures.trunk import SHORTEST, Penalised, TaskHeads, start_whitened, trunk
from .._branches import BranchNetwork, Channel
from . import files, settings
from .checkpoint import Checkpoint, run_name
from .columns import as_known, counterparts, joined
from .pretext import PretextBatches, task_scores, task_weights
from .subjects import subjects_in, warn_if_seen

DROPOUT = Interval(Real, 0, 1, closed="left")
_SHAPING = "filter_multiplier", "units", "standardize"  # the parameters that the weights depend on
_SPECTRUM_ROWS = 64
_LAYOUT = "channels_", "n_features_in_", "feature_names_in_", "_shape"


@estimator
class SelfSupervisedEncoder(BranchNetwork):
    """Learn 128 features of a window without labels, by telling it from altered versions of itself.

    The trunk has two convolutions each of 32 x 32, 64 x 16 and 128 x 8, with ReLUs, max-pooling
    between the pairs, and the maximum over time. One head for each task, and one for the original,
    learns to pick out its version. Each channel has a trunk and heads of its own, and so gives 128
    features. `batch_size` counts windows, before their versions are made.

    Other data may name a channel otherwise, if it is the only one of its kind.

    Parameters
    ----------
    tasks : list or dict, optional
        Augmenters, as in `skaffect.augmentation.PretextSampler`; by default the paper's six.
    task_weights : list or dict, optional
        Of each head's loss, the original's first, or by name. By default 0.195, but 0.0125 for
        `Negate` and `TimeFlip`, which are easy.
    l2 : float, default=1e-4
        Times half the sum of the squared weights.
    filter_multiplier : float, default=1
        Scales the number of all filters, and so of the features.
    units : int, default=128
        In each of a head's two hidden layers.
    dropout : float, default=0
        After each of those.
    init : {"whitened", "glorot"}, default="whitened"
        ``"whitened"`` fits the first layer's random filters to the training rows' spectrum, and
        learns sooner. ``"glorot"`` is the authors'.
    checkpoint : path, optional
        A folder for the state after each epoch. A ``fit`` on the same rows with the same settings,
        `max_epochs` aside, goes on from there. Other rows, as in another fold, get another file.
    warm_start : bool, default=False
        Let ``fit`` go on from the weights that the encoder has, which a clone inherits.

    Attributes
    ----------
    task_names_ : list of str
    scores_ : DataFrame or None
        What `pretext_scores` gives for the held-out rows, which also chose the epoch.
    subjects_ : set
        Whose windows it has seen. They are not saved to a file.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect.nn import SelfSupervisedEncoder
    >>> windows = np.random.default_rng(0).normal(size=(8, 64))
    >>> SelfSupervisedEncoder(max_epochs=1).fit(windows).transform(windows).shape
    (8, 128)
    """

    step_tags = StepTags(learns=True)
    tasks: Augmenters | None = parameter(None, *AUGMENTERS, None)
    task_weights: Sequence[float] | Array | Mapping[str, float] | None = parameter(
        None, Mapping, "array-like", None
    )
    l2: float = parameter(1e-4, NOT_NEGATIVE)
    filter_multiplier: float = parameter(1, POSITIVE)
    units: int = parameter(128, COUNT)
    dropout: float = parameter(0.0, DROPOUT)
    init: Literal["whitened", "glorot"] = parameter("whitened", StrOptions({"whitened", "glorot"}))
    checkpoint: str | PathLike[str] | None = parameter(None, str, PathLike, None)
    warm_start: bool = parameter(False, "boolean")
    batch_size: int = 8
    lr: float = 3e-4

    _is_wide = True
    _inherited = None  # the fitted encoder that this is a clone of
    _start = None  # the fitted encoder that the fit under way goes on from
    _origin = None  # of the weights: "fit", "file", or "step" for fit_transform

    def __sklearn_clone__(self) -> Self:
        unfitted = super().__sklearn_clone__()
        if (source := self._pretrained()) is not None:
            unfitted._inherited = source
        return unfitted

    def _pretrained(self) -> Any:
        """Return a copy, sharing the weights, of the fitted encoder that this is or stands for."""
        source = self if "net_" in vars(self) else self._inherited
        if source is None:
            return None
        copy = object.__new__(type(self))
        copy.__dict__.update(vars(source))
        return copy

    def fit(self, X: Rows, y: Rows | None = None, groups: Rows | None = None) -> Self:  # type: ignore[override]
        """Pretrain on the windows `X`, or on a list of frames of them. `y` is not used.

        Parameters
        ----------
        X : DataFrame, list of DataFrames, or array
        y : None
        groups : array-like, optional
            What to hold out for validation, instead of the subjects in the index.
        """
        self._validate_params()
        X = joined(X, self.columns)
        if self._inherited is not None or self._origin == "file":
            self._warn_of_lost_weights()
        self._start = self._pretrained() if self.warm_start else None
        before = dict(vars(self))
        try:
            super().fit(X, np.zeros(count_rows(X)), groups=groups)
        except BaseException:
            self.__dict__ = before  # pretrained weights outlast a failed or interrupted fit
            raise
        finally:
            self._start = None
        self._inherited, self._origin = None, "fit"
        return self

    def fit_transform(self, X: Rows, y: Rows | None = None, groups: Rows | None = None) -> Any:
        """Pretrain on `X`, and return its features."""
        if self._origin == "fit":
            self._warn_of_lost_weights()
        self.fit(X, groups=groups)._origin = "step"
        return self.transform(X)

    def _warn_of_lost_weights(self) -> None:
        """Those that a Pipeline gave its step are no loss: each of its fits gives new ones."""
        if not self.warm_start and self._pretrained()._origin != "step":
            warnings.warn(
                "This encoder is pretrained, but fit starts it again from random weights. To keep "
                "them, wrap it in sklearn.frozen.FrozenEstimator, give it to TransferClassifier, "
                "or set warm_start=True.",
                stacklevel=3,
            )

    def _forward(self, X: Any, embed: bool = False) -> tuple[Array, Any]:
        X = joined(X, self.columns)
        warn_if_seen(X, vars(self).get("_earlier_subjects", set()))
        return super()._forward(X, embed)

    def _channels_of(self, X: pd.DataFrame, dtypes: dict[Any, Any]) -> list[Channel]:
        channels = super()._channels_of(X, dtypes)
        return channels if self._start is None else self._start._own_among(channels, dtypes)

    def _own_among(self, channels: list[Channel], dtypes: dict[Any, Any]) -> list[Channel]:
        """Return those of a frame's `channels` that this fitted encoder reads, in its order."""
        if self._dtypes is None:
            return channels
        by_name = {channel.name: channel for channel in channels}
        return [by_name[n] for n in counterparts(self._dtypes, {n: dtypes[n] for n in by_name})]

    def _check_reads(self, channels: list[Channel]) -> None:
        """Raise unless this fitted encoder suits `channels`, either of which may be an array's."""
        own, given = ([channel.rate for channel in some] for some in (self.channels_, channels))
        if len(own) != len(given) or any(
            a and b and a != b for a, b in zip(own, given, strict=True)
        ):
            raise ValueError(
                f"The encoder was pretrained on {len(own)} channel(s) at {own} Hz, but got "
                f"{len(given)} at {given} Hz. Choose with columns=, and use Resampler."
            )

    def _read(self, X: Any, reset: bool) -> list[Array]:
        X = X.to_frame() if isinstance(X, pd.Series) else X
        if not reset and self._dtypes is not None and has_signals(X):
            X = as_known(self._dtypes, X)
        inputs = super()._read(X, reset)
        if reset:
            self._read_as(self)
        return inputs

    def _read_as(self, network: BranchNetwork) -> None:
        """Expect the channels that `network` has just read, and no other columns."""
        self.__dict__.update(
            {name: vars(network)[name] for name in _LAYOUT if name in vars(network)}
        )
        dtypes = network._dtypes
        self._dtypes = dtypes and {channel.name: dtypes[channel.name] for channel in self.channels_}
        for channel in self.channels_:
            network._require(channel, SHORTEST)

    def _targets(self, y: Any) -> tuple[Array, int]:
        tasks = pretext_tasks(self.tasks)
        if named := [name for name, task in tasks.items() if task.columns is not None]:
            raise ValueError(f"Expected tasks for all channels, but {named} have columns=.")
        task_weights(tasks, self.task_weights)
        self.task_names_ = [ORIGINAL, *tasks]
        return y, len(self.task_names_)

    def _split_seed(self, rng: np.random.RandomState) -> int:
        # A run that is taken up again must hold out the same subjects.
        is_fixed = self.checkpoint is None or isinstance(self.random_state, Integral)
        return super()._split_seed(rng) if is_fixed else 0

    def _prepare(self, X: Any, groups: Any, used: Array) -> None:
        self.subjects_, self._earlier_subjects = subjects_in(X), set()
        if self._start is not None:
            self._start._check_reads(self.channels_)
            self._earlier_subjects = self._start.subjects_ - self.subjects_
            self.subjects_ |= self._start.subjects_

    def _branch(self, channel: Channel, **settings: Any) -> tuple[nn.Module, int]:
        return trunk(self.filter_multiplier)

    def _module(self, inputs: list[Array], training: Array, n_outputs: int) -> Model:
        body, width = self._body(inputs, training)
        heads = TaskHeads(len(inputs), width // len(inputs), n_outputs, self.units, self.dropout)
        module = Penalised(body, heads, float(self.l2))
        if self._start is not None:
            old = self._start.module_
            if old.output.in_features != width:
                raise ValueError(
                    "Expected the filter_multiplier of the pretraining, for warm_start."
                )
            module.body = deepcopy(old.body)
            if (self._start.task_names_, old.output.units) == (self.task_names_, self.units):
                heads.load_state_dict(old.output.state_dict())
        elif self.init == "whitened" and not heads.weights[0].is_meta:
            some = training[:: len(training) // _SPECTRUM_ROWS + 1]
            start_whitened(body, heads, [torch.from_numpy(x[some]) for x in inputs])
        self._built_with = {
            name: getattr(self, name) for name in ("tasks", "task_weights", *_SHAPING)
        }
        self._built_with["standardize"] = module.get_submodule("body.scalers.0").enabled
        return module

    def _trainer(self, **settings: Any) -> Any:
        weights = task_weights(pretext_tasks(self.tasks), self.task_weights)
        # The trainer takes the mean over the heads, where the paper takes the sum.
        weight = torch.tensor(np.tile(weights * len(weights), len(self.channels_))).float()
        return Trainer(criterion=nn.BCEWithLogitsLoss, criterion__weight=weight, **settings)

    def _pretext_augmenters(self) -> list[BatchAugmenter]:
        return [self._batch_augmenter(task, []) for task in pretext_tasks(self.tasks).values()]

    def _iterators(self, augment: Augmentation | None) -> tuple[Any, Any]:
        batches = partial(PretextBatches, tasks=self._pretext_augmenters())
        return partial(batches, shuffle=True, augment=augment), batches

    def _callbacks(self, training: Examples, held_out: Examples) -> list[Any]:
        callbacks = super()._callbacks(training, held_out)
        if self.checkpoint is None:
            return callbacks
        params = self.get_params(deep=False)
        same = {k: params[k] for k in params if k not in (*LOCAL, "max_epochs")}
        start = () if self._start is None else self._start.module_.parameters()
        name = run_name(same, [*training.inputs, training.rows, held_out.rows, *start])
        path = Path(self.checkpoint, f"{name}.safetensors").expanduser()
        return [*callbacks, Checkpoint(path, callbacks)]

    def _train(self, module: Model, training: Examples, held_out: Examples, augment: Any) -> Any:
        net = super()._train(module, training, held_out, augment)
        self.scores_ = self._scores(module, held_out) if len(held_out) else None
        return net

    def _scores(self, module: Model, examples: Examples) -> pd.DataFrame:
        batches = PretextBatches(examples, self.batch_size, tasks=self._pretext_augmenters())
        n_heads = len(self.task_names_)
        logits = self._infer(module, batches).view(len(examples), n_heads, -1, n_heads)
        is_present = torch.stack([x[examples.rows, 0].isfinite() for x in examples.inputs], 1)
        return task_scores(logits.transpose(1, 2)[is_present], self.task_names_)

    def pretext_scores(self, X: Rows) -> pd.DataFrame:
        """Return each head's ``accuracy`` and ``f1`` on all versions of the windows `X`.

        Channels are pooled. With seven heads, one that never fires has an accuracy of 0.857.
        """
        module, device = self.module_, find_device(self.device, strict=False)
        if (names := [ORIGINAL, *pretext_tasks(self.tasks)]) != self.task_names_:
            raise ValueError(f"Expected the tasks of the fit, {self.task_names_}; got {names}.")
        X = joined(X, self.columns)
        inputs = self._read(X, reset=False)
        if not self._answered(X, inputs)[1].any():
            raise ValueError("Expected a row with data to score, got none.")
        rows = torch.arange(len(inputs[0]))
        examples = Examples(list(map(as_tensor, inputs)), rows, rows, rows, device)
        return self._scores(module.to(device).eval(), examples)

    def score(self, X: Rows, y: Rows | None = None) -> float:
        """Return the mean F1 of the heads."""
        return float(self.pretext_scores(X)["f1"].mean())

    def _adopt(self, module: Model, history: Any = ()) -> Self:
        """Count as fitted, with a `module` that was not trained here."""
        self.net_ = self._net(module.eval(), next(module.parameters()).device).initialize()
        self.net_.history = History(history)
        return self

    def save(self, path: str | PathLike[str]) -> None:
        """Write the weights and settings to one safetensors file, which holds no code."""
        files.write(path, "encoder", self.module_.state_dict(), settings.describe(self))

    @classmethod
    def load(cls, path: str | PathLike[str], **params: Any) -> Self:
        """Return the fitted encoder that `save` wrote, on the CPU, with `params` changed.

        A file has only the names of your own augmenters. To score or to train on, pass ``tasks=``.
        """
        if fixed := params.keys() & _SHAPING:
            raise ValueError(
                f"Expected no {sorted(fixed)} in load, since the saved weights fix them."
            )
        weights, description = files.read(path, "encoder")
        try:
            encoder = cls(**settings.from_json(description["params"]))
            settings.restore(encoder, weights, description)
        except (KeyError, TypeError, RuntimeError) as error:
            raise ValueError(
                f"The weights in {str(path)!r} do not fit its settings: {error}"
            ) from error
        return encoder.set_params(**params)
