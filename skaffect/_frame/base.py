"""Base classes that own validation and containers, so that a step supplies only its work."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._dsp.jit import Array
from .._sklearn_compat import Interval
from .columns import (
    Dtypes,
    array_of,
    check_same_columns,
    check_stated_rate,
    frame_dtypes,
    is_signal,
    is_timed,
    select_columns,
)
from .construct import array_columns, detached
from .index import KEEP_THE_INDEX, make_index
from .pairing import check_order
from .signal import SignalArray, SignalDtype
from .threads import map_chunks
from .timing import row_timing

POSITIVE = Interval(Real, 0, None, closed="neither")
NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
FINITE = Interval(Real, None, None, closed="neither")
FRACTION = Interval(Real, 0, 1, closed="both")
COUNT = Interval(Integral, 1, None, closed="left")
NAMES = [str, "array-like", None]


class FrameStep(TransformerMixin, BaseEstimator):
    """A transformer on frames, which also takes plain arrays if it has a `rate` parameter.

    Attributes
    ----------
    columns_ : list
        The columns that the step reads.
    dtypes_ : dict
        The dtype of every column seen in ``fit``.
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

    def _why_not_cacheable(self) -> str | None:
        """Return what a row's result depends on besides the row and the parameters, if anything."""
        return None

    def _to_array(self, result: pd.DataFrame, ndim: int) -> Any:
        """Return `result` in the form that goes with a plain array of `ndim` axes."""
        return result

    def _names_added(self) -> list[Any]:
        """Return the columns that the step makes, which replace any of the same name."""
        return []

    def _names_out(self) -> list[Any]:
        return list(dict.fromkeys([*self.dtypes_, *self._names_added()]))

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters against the columns of `X`, and return the fitted step."""
        self._fit_frame(X, y)
        return self

    def transform(self, X: Any) -> Any:
        """Apply the step to `X`, which must have the columns and rates seen in ``fit``."""
        return self._apply(X, *self._as_fitted_frame(X))

    def fit_transform(self, X: Any, y: Any = None) -> Any:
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

    def get_feature_names_out(self, input_features: Any = None) -> Array:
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
            option = ", or pass rate= with an array of samples" if hasattr(self, "rate") else ""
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
        tags.input_tags.allow_nan = True
        tags.input_tags.three_d_array = hasattr(self, "rate")
        return tags


def with_columns(frame: pd.DataFrame, columns: dict[Any, Any]) -> pd.DataFrame:
    """Return `frame` with `columns` replaced or added at the end."""
    if isinstance(frame, dict):
        return frame | columns
    names = frame.columns.tolist()
    is_plain = not frame.attrs and frame.columns.names == [None]
    if is_plain and all(name in columns or is_timed(array_of(frame, name).dtype) for name in names):
        # Quicker than inserting. A copy of cells shares their samples.
        kept = {name: None if name in columns else array_of(frame, name).copy() for name in names}
        return pd.DataFrame(kept | columns, frame.index, copy=False)
    result = frame.copy(deep=False)
    for name, values in columns.items():
        result[name] = values
    return result


def with_table(frame: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Return what `with_columns` does, for a table of the same index and of many columns."""
    joined = pd.concat([frame.drop(columns=table.columns, errors="ignore"), table], axis=1)
    return joined[list(dict.fromkeys([*frame, *table]))]


# Reads one row's samples and fills the output row.
RowFunction = Callable[[Array, Array], None]


class SignalStep(FrameStep):
    """A step that changes the samples of signal columns and passes other columns through."""

    def _row_function(self, name: Any, dtype: SignalDtype) -> RowFunction:
        """Return the work for one row of this column, or raise if the parameters do not suit it."""
        raise NotImplementedError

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
