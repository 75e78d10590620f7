"""The stacked sparse autoencoder of Lee and Yoo (2020), doi:10.3390/s20020573."""

from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from .._constraints import NOT_NEGATIVE, Interval, Rows
from .._dsp.jit import Array
from .._frame.pairing import check_order
from .._steps.definition import component, estimator, parameter
from .._torch.layers import Dense, Standardize
from .._torch.network import Model
from .._torch.tasks import Classifier, Regressor
from ..base import StepTags
from ._inputs import read_numbers
from ._table import Stacked, TableNetwork


@component
class _Sparse(Stacked):
    """Each layer of sigmoid units learns to rebuild its input, and hands its code to the next. The
    loss is the mean squared error, an L2 term and a sparsity term. NaN counts as the column's mean.

    Unlike in the paper, a layer's input is standardised and its decoder linear, so that features of
    any scale are rebuilt.

    Parameters
    ----------
    l2 : float, default=1e-4
        Times half the sum of the squared weights.
    sparsity : float, default=0.01
        Times the units' summed Kullback-Leibler divergence from `activation`.
    activation : float, default=0.2
        The mean output that each unit is drawn to.
    """

    l2: float = parameter(1e-4, NOT_NEGATIVE)
    sparsity: float = parameter(0.01, NOT_NEGATIVE)
    activation: float = parameter(0.2, Interval(Real, 0, 1, closed="neither"))
    batch_size: int = 128
    lr: float = 0.02


class _SparseModel(Model):
    def __init__(self, model: Model, l2: float, sparsity: float, activation: float) -> None:
        super().__init__(model.body, model.output)
        self.terms = float(l2), float(sparsity), float(activation)
        self.mean_code: Tensor | None = None

    def forward(self, *inputs: Tensor) -> Tensor:
        code = self.body(*inputs)
        self.mean_code = code.mean(0).clamp(1e-6, 1 - 1e-6) if self.training else None
        return self.output(code)

    def penalty(self) -> Any:
        (l2, sparsity, wanted), found, self.mean_code = self.terms, self.mean_code, None
        assert found is not None
        divergence = (
            wanted * (wanted / found).log() + (1 - wanted) * ((1 - wanted) / (1 - found)).log()
        )
        squares = sum(p.square().sum() for p in self.parameters() if p.ndim == 2)
        return l2 / 2 * squares + sparsity * divergence.sum()


@estimator
class Layer(_Sparse, Regressor, TableNetwork):
    """One autoencoder: a regressor whose targets are its inputs."""

    def _body(self, inputs: list[Array], training: Array) -> tuple[nn.Module, int]:
        (table,), (width,) = inputs, self.units
        scaler = Standardize(table[training], 0, self.standardize)
        return nn.Sequential(scaler, Dense(table.shape[1], width), nn.Sigmoid()), width

    def _module(self, inputs: list[Array], training: Array, n_outputs: int) -> Model:
        module = super()._module(inputs, training, n_outputs)
        return _SparseModel(module, self.l2, self.sparsity, self.activation)

    def decode(self, code: Array) -> Array:
        weight, bias = (p.detach().cpu().numpy() for p in self.module_.output.parameters())
        return self._in_units(code @ weight.T + bias)


def _like(values: Array, X: Any, columns: Any = None) -> Any:
    return pd.DataFrame(values, X.index, columns) if isinstance(X, pd.DataFrame) else values


@estimator
class StackedAutoencoder(_Sparse):
    """Compress a table of features by autoencoders that are trained one after the other.

    By default no subject is held out, as so few weights can hardly overfit, and the rate is cut
    after 20 epochs.

    Attributes
    ----------
    layers_ : list
        Each layer's fitted network, with its ``module_`` and ``history``.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect.nn import StackedAutoencoder
    >>> X = np.random.default_rng(0).normal(size=(100, 16))
    >>> StackedAutoencoder(max_epochs=2).fit_transform(X).shape
    (100, 8)
    """

    step_tags = StepTags(learns=True)
    max_epochs: int = 200
    plateau_patience: int | None = 20
    validation_fraction: float = 0.0

    def fit(self, X: Rows, y: Rows | None = None, groups: Rows | None = None) -> Self:
        """Train each layer on the code of the one before. `y` is not used."""
        self._validate_params()
        check_order(X, y=y, groups=groups)
        table = read_numbers(self, X, reset=True)
        means = Standardize(table, 0, enabled=False)
        self.__dict__.pop("layers_", None)
        layers, code = [], _like(means(torch.from_numpy(table)).numpy(), X)
        for width in self._widths():
            layer = Layer(**{**self._settings_for(Layer), "units": (width,)})
            layers.append(layer.set_output(transform="default").fit(code, code, groups=groups))
            code = _like(np.asarray(layer.transform(code)), X)
        self.layers_ = layers
        return self

    def transform(self, X: Rows) -> Any:
        """Return the last layer's code, between 0 and 1."""
        check_is_fitted(self, "layers_")
        code = read_numbers(self, X, reset=False)
        for layer in self.layers_:
            code = layer.transform(code)
        return _like(code, X, self.get_feature_names_out())

    def inverse_transform(self, X: Rows) -> Any:
        """Return the features that the code `X` stands for."""
        width, values = len(self.get_feature_names_out()), check_array(X)
        if values.shape[1] != width:
            raise ValueError(f"Expected a code of {width} columns, got {values.shape[1]}.")
        for layer in reversed(self.layers_):
            values = layer.decode(values)
        return _like(values, X, getattr(self, "feature_names_in_", None))

    def get_feature_names_out(self, input_features: Rows | None = None) -> Array:
        """Return the names of the code's columns."""
        check_is_fitted(self, "layers_")
        return np.array([f"code_{k}" for k in range(self.layers_[-1].units[0])], object)


@estimator
class AutoencoderClassifier(_Sparse, Classifier, TableNetwork):
    """Classify features by a softmax on a stacked autoencoder, and fine-tune both together."""

    def _body(self, inputs: list[Array], training: Array) -> tuple[nn.Module, int]:
        settings = self._settings_for(StackedAutoencoder)
        settings["callbacks"] = None
        stack = StackedAutoencoder(**settings).fit(inputs[0][training])
        return nn.Sequential(*(layer.module_.body for layer in stack.layers_)), self._widths()[-1]
