"""Base classes that own validation and containers, so that a step supplies only its work."""

import warnings
from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._constraints import NAMES, POSITIVE, Columns, Rows
from .._dsp.gaps import across_gaps
from .._dsp.jit import Array
from .._frame.columns import (
    Dtypes,
    array_of,
    check_same_columns,
    check_stated_rate,
    frame_dtypes,
    is_signal,
    is_timed,
    select_columns,
    with_columns,
)
from .._frame.construct import array_columns, detached
from .._frame.index import KEEP_THE_INDEX, make_index
from .._frame.pairing import check_order
from .._frame.signal import SignalArray, SignalDtype
from .._frame.threads import map_chunks
from .._frame.timing import row_timing
from .definition import component
from .tags import StepTags, get_step_tags


class FrameStep(TransformerMixin, BaseEstimator):
    """The base of a step that takes a whole frame, and returns one with the same index.

    A subclass defines ``_transform(frame)``, and ``_fit(frame, y)`` if it learns or has parameters
    to check. It says what it does in `step_tags`. This class checks the input against that of
    ``fit``, and chooses `columns_` by the parameter ``columns``, among those whose dtype
    ``_accepts(dtype)``: by default the signals. With a parameter ``rate``, the step also takes
    plain arrays.

    Attributes
    ----------
    columns_ : list
        The columns that the step reads.
    dtypes_ : dict
        The dtype of every column seen in ``fit``.

    Examples
    --------
    >>> from skaffect import signal_frame
    >>> from skaffect.base import FrameStep, StepTags
    >>> class Durations(FrameStep):
    ...     step_tags = StepTags()
    ...     def _transform(self, frame):
    ...         return frame[self.columns_].map(lambda cell: cell.duration)
    >>> Durations().fit_transform(signal_frame({"eda": [2.0] * 6}, 4))["eda"].tolist()
    [1.5]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "columns": [*NAMES, callable],
        "rate": [POSITIVE, None],
        "n_jobs": [Integral, None],
    }
    _wanted: ClassVar[str] = "a signal column"

    def _accepts(self, dtype: Any) -> bool:
        return is_signal(dtype)

    def _array_kind(self) -> str:
        """Return the kind of signal that a plain array is taken for."""
        return "other"

    def _array_rate(self) -> float | None:
        """Return the rate that a plain array is taken for; None refuses arrays."""
        return getattr(self, "rate", None)

    def _needs_frame(self) -> bool:
        """Return False if a dict of columns can stand in for a plain array's frame.

        Building and taking apart a frame costs more than filtering a minute of ECG.
        """
        return True

    def _select(self, dtypes: Dtypes) -> list[Any]:
        columns = getattr(self, "columns", None)
        accepted = [name for name, dtype in dtypes.items() if self._accepts(dtype)]
        return select_columns(dtypes, columns, accepted, type(self).__name__, self._wanted)

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        """Check the parameters against `columns_`, and learn what there is to learn."""

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        raise NotImplementedError

    def _to_array(self, result: pd.DataFrame, ndim: int) -> Any:
        """Return `result` in the form that goes with a plain array of `ndim` axes."""
        return result

    def _names_added(self) -> list[Any]:
        """Return the columns that the step makes, which replace any of the same name."""
        return []

    def _names_out(self) -> list[Any]:
        return list(dict.fromkeys([*self.dtypes_, *self._names_added()]))

    def fit(self, X: Rows, y: Rows | None = None) -> Self:
        """Check the parameters against the columns of `X`, and return the fitted step."""
        self._fit_frame(X, y)
        return self

    def transform(self, X: Rows) -> Any:
        """Apply the step to `X`, which must have the columns and rates seen in ``fit``."""
        return self._apply(X, *self._as_fitted_frame(X))

    def fit_transform(self, X: Rows, y: Rows | None = None) -> Any:
        """Fit the step to `X` and apply it."""
        return self._apply(X, self._fit_frame(X, y), self._array_ndim)

    def _fit_frame(self, X: Any, y: Any) -> pd.DataFrame:
        self._validate_params()
        check_order(X, y=y)
        frame, self.dtypes_, self._array_ndim = self._as_frame(X, reset=True)
        if len(frame) == 0:
            raise ValueError(f"{type(self).__name__} expected at least one row, got none.")
        self.columns_ = self._select(self.dtypes_)
        rate = getattr(self, "rate", None)
        for name in self.columns_:
            check_stated_rate(rate, name, self.dtypes_[name], type(self).__name__)
        self._row_timing = None if self._array_ndim else row_timing(frame, self.dtypes_)
        self._fit(frame, y)
        return frame

    def _apply(self, X: Any, frame: pd.DataFrame, ndim: int | None) -> Any:
        return self._restore(X, self._transform(frame), ndim)

    def _restore(self, X: Any, result: pd.DataFrame, ndim: int | None) -> Any:
        """Return `result` in the container that goes with the input `X`."""
        if ndim is None:
            return result
        converted = self._to_array(result, ndim)
        if isinstance(converted, pd.DataFrame):
            return detached(converted, X)
        if isinstance(X, pd.DataFrame) and isinstance(converted, np.ndarray):
            return pd.DataFrame(converted, X.index, self.get_feature_names_out())
        return converted

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Return the names of the output's columns. `input_features` is not needed."""
        check_is_fitted(self, "columns_")
        return np.array(self._names_out(), dtype=object)

    def _as_fitted_frame(self, X: Any) -> tuple[pd.DataFrame, int | None]:
        check_is_fitted(self, "columns_")
        frame, dtypes, ndim = self._as_frame(X, reset=False)
        check_same_columns(self.dtypes_, dtypes, self.columns_, type(self).__name__)
        if list(dtypes) != (names := list(self.dtypes_)):
            frame = {n: frame[n] for n in names} if isinstance(frame, dict) else frame[names]
        return frame, ndim

    def _as_frame(self, X: Any, reset: bool) -> tuple[pd.DataFrame, dict[Any, Any], int | None]:
        """Return `X` as a frame, its dtypes, and its number of axes if it was a plain array."""
        rate = self._array_rate()
        if isinstance(X, pd.Series) and is_timed(X.dtype):
            X = X.to_frame()  # what ColumnTransformer passes for a single name
        if isinstance(X, pd.DataFrame):
            dtypes = frame_dtypes(X)
            if rate is None or any(map(is_timed, dtypes.values())):
                if reset:
                    self.n_features_in_ = len(dtypes)
                    self.feature_names_in_ = np.array(list(dtypes), dtype=object)
                return X, dtypes, None
        if rate is None:
            option = ", or pass rate= with an array of samples" if "rate" in vars(self) else ""
            raise ValueError(
                f"{type(self).__name__} expected a DataFrame, got a plain {type(X).__name__}. "
                f"Build X with signal_frame or from_array{option}. {KEEP_THE_INDEX}"
            )
        array = validate_data(
            self,
            X,
            reset=reset,
            dtype=(np.float64, np.float32),
            allow_nd=True,
            ensure_all_finite=False,
        )
        kind = self._array_kind()
        stem = "x" if kind == "other" else kind
        channels = [stem] if array.ndim == 2 else [f"{stem}{i}" for i in range(array.shape[1])]
        columns = array_columns(array, rate, channels, kind)
        dtypes = {name: column.dtype for name, column in columns.items()}
        if not self._needs_frame():
            return columns, dtypes, array.ndim
        index = X.index if isinstance(X, pd.DataFrame) else make_index(len(array), None, None)
        return pd.DataFrame(columns, index, copy=False), dtypes, array.ndim

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = bool((own := get_step_tags(self)) and own.draws_at_random)
        tags.input_tags.allow_nan = True
        tags.input_tags.three_d_array = "rate" in vars(self)
        return tags


def on_row(function: Callable[..., Any], x: Array, rate: float, name: Any, failed: Any) -> Any:
    """Return what users' code makes of a row without gaps, or `failed` if it cannot cope."""
    if np.isnan(x[0]):
        return failed
    try:
        with np.errstate(all="ignore"):
            return function(np.array(x, float), rate)
    except (ArithmeticError, AssertionError, IndexError, RuntimeError, ValueError) as error:
        if isinstance(error, NotImplementedError):
            raise
        warnings.warn(
            f"A row of {name!r} gives NaN, since its function raised {error!r}.", stacklevel=2
        )
        return failed


# Reads one row's samples and fills the output row.
RowFunction = Callable[[Array, Array], None]


@component
class SignalStep(FrameStep):
    """The base of a step that changes the samples of each row, and passes other columns through.

    A subclass defines ``_filter(samples, rate)``, which returns as many samples. It gets rows as
    `skaffect.preprocessing.FunctionFilter`'s function does.

    Parameters
    ----------
    columns : str or list of str, optional
        Names or kinds of the columns to change; by default every signal column.
    rate : float, optional
        Samples per second, for plain arrays only.
    n_jobs : int, optional
        Threads that share the rows.

    Examples
    --------
    >>> from skaffect.base import SignalStep
    >>> class Rectifier(SignalStep):
    ...     def _filter(self, samples, rate):
    ...         return abs(samples)
    >>> Rectifier(rate=4).fit_transform([[1, -2, 3]])
    array([[1., 2., 3.]])
    """

    columns: Columns = None
    rate: float | None = None
    n_jobs: int | None = None

    step_tags: ClassVar[Any] = StepTags(draws_at_random=None)

    def _filter(self, samples: Array, rate: float) -> ArrayLike:
        raise NotImplementedError

    def _row_function(self, name: Any, dtype: SignalDtype) -> RowFunction:
        """Return the work for one row of this column, or raise if the parameters do not suit it."""

        def apply(x: Array, out: Array) -> None:
            result = on_row(self._filter, x, dtype.rate, name, failed=np.full(len(x), np.nan))
            if np.shape(result) != x.shape:
                raise ValueError(
                    f"{type(self).__name__} expected {len(x)} samples back for a row of {name!r}, "
                    f"got the shape {np.shape(result)}. To change the rate, use Resampler."
                )
            out[:] = result
            out[np.isinf(out)] = np.nan

        return partial(across_gaps, apply)

    def _needs_frame(self) -> bool:
        return False

    def _output_dtype(self, name: Any, dtype: SignalDtype) -> SignalDtype:
        return dtype

    def _output_lengths(self, name: Any, dtype: SignalDtype, lengths: Array) -> Array:
        return lengths

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        for name in self.columns_:
            self._row_function(name, self.dtypes_[name])

    def _transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        changed = {
            name: self._transform_column(name, array_of(frame, name)) for name in self.columns_
        }
        return with_columns(frame, changed)

    def _transform_column(self, name: Any, column: SignalArray) -> SignalArray:
        function = self._row_function(name, column.dtype)
        result, outputs = column.allocate(
            self._output_dtype(name, column.dtype),
            self._output_lengths(name, column.dtype, column.lengths),
        )
        inputs = column.samples()

        def work(rows: slice) -> None:
            for x, out in zip(inputs[rows], outputs[rows], strict=True):
                if len(x):
                    function(x, out)

        map_chunks(work, len(column), getattr(self, "n_jobs", None))
        return result

    def _to_array(self, result: pd.DataFrame, ndim: int) -> Array:
        columns = {name: array_of(result, name) for name in result}
        channels = [
            # An unchanged column's buffer is the whole input.
            column.buffer.reshape(len(column), -1)
            if name in self.columns_
            else np.stack(column.samples())
            for name, column in columns.items()
        ]
        if ndim == 3:
            return np.stack(channels, axis=1)
        # The column was made for this call alone, so its buffer can be handed over.
        channels[0].flags.writeable = True
        return channels[0]

    def _names_out(self) -> list[Any]:
        if self._array_ndim != 2:
            return super()._names_out()
        ((name, dtype),) = self.dtypes_.items()
        (length,) = self._output_lengths(name, dtype, np.array([self.n_features_in_]))
        if length == self.n_features_in_ and hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [f"x{i}" for i in range(length)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
