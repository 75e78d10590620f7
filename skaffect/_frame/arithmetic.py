"""Arithmetic and NumPy's ufuncs on the samples of signal columns."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .derived_units import result_unit
from .ragged import MISSING, Cell, RaggedArray, starts_of

_NUMBERS = {"floating", "integer", "mixed-integer-float", "boolean", "empty"}


def _operator(ufunc: np.ufunc, reflected: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        return operands[0].__array_ufunc__(ufunc, "__call__", *operands[:: -1 if reflected else 1])

    return method


class ArithmeticArray(RaggedArray):
    """A column whose operators and ufuncs work sample by sample. Beats refuse them."""

    __pandas_priority__ = 1001  # above pandas' nullable numbers, which then leave the work to it

    __add__, __radd__ = _operator(np.add), _operator(np.add, True)
    __sub__, __rsub__ = _operator(np.subtract), _operator(np.subtract, True)
    __mul__, __rmul__ = _operator(np.multiply), _operator(np.multiply, True)
    __truediv__, __rtruediv__ = _operator(np.divide), _operator(np.divide, True)
    __floordiv__, __rfloordiv__ = _operator(np.floor_divide), _operator(np.floor_divide, True)
    __mod__, __rmod__ = _operator(np.remainder), _operator(np.remainder, True)
    __pow__, __rpow__ = _operator(np.power), _operator(np.power, True)
    __neg__, __pos__, __abs__ = map(_operator, (np.negative, np.positive, np.absolute))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(x, pd.Series | pd.Index | pd.DataFrame) for x in inputs):
            return NotImplemented  # pandas aligns the rows, and calls again
        if ufunc in (np.equal, np.not_equal):  # these compare whole cells
            return super().__array_ufunc__(ufunc, method, *inputs, **options)
        gives_samples = "d" * ufunc.nin + "->d" in ufunc.types and not ufunc.signature
        if method != "__call__" or options or not gives_samples:
            raise TypeError(
                "Expected a function that gives one number for each sample, with no options; got "
                f"np.{ufunc.__name__}. For anything else, use FunctionFilter or FunctionFeatures."
            )
        with np.errstate(all="ignore"):
            return _apply(ufunc, [_operand(x, len(self)) for x in inputs])


def _operand(value: Any, n_rows: int) -> Any:
    """Return `value` as a signal column, as one float, or as one float for each row."""
    if isinstance(value, Cell):
        value = pd.array([value], value.dtype).repeat(n_rows)
    if not isinstance(value, RaggedArray):
        value = np.asarray(value)
        if (held := pd.api.types.infer_dtype(value.ravel())) not in _NUMBERS:
            raise TypeError(f"Expected a signal or real numbers in arithmetic, got {held} values.")
        value = np.where(pd.isna(value), np.nan, value).astype(float)
    elif value.dtype == "beats":
        raise TypeError(
            "Expected signals in arithmetic, got beats. Leave that column out, or use "
            "np.asarray(cell) for one row's beat times."
        )
    if value.shape not in ((), (n_rows,)):
        raise ValueError(
            f"Expected a signal, a number or one number for each of the {n_rows} rows; got the "
            f"shape {value.shape}. To make a signal of samples, use signal_frame."
        )
    return value


def _end_to_end(operand: Any, lengths: Array) -> Array:
    """Return an operand's values in rows of `lengths`. A row that ends sooner ends in a gap."""
    if isinstance(operand, np.ndarray):
        return np.repeat(operand, lengths) if operand.ndim else operand
    values = np.full(lengths.sum(), np.nan, operand.buffer.dtype)
    for start, length, row in zip(starts_of(lengths), lengths, operand.samples(), strict=True):
        values[start : start + min(length, len(row))] = row[:length]
    return values


def _apply(ufunc: np.ufunc, operands: list[Any]) -> RaggedArray:
    operands = [x.compact() if isinstance(x, RaggedArray) else x for x in operands]
    signals: list[Any] = [x for x in operands if isinstance(x, RaggedArray)]
    first, last = signals[0], signals[-1]
    if first.rate != last.rate:
        raise ValueError(
            f"Expected signals at one rate, got {first.dtype} and {last.dtype}. Bring them to the "
            f"same rate first, as with Resampler({max(first.rate, last.rate):g})."
        )
    described = [x.dtype if isinstance(x, RaggedArray) else x for x in operands]
    kind, unit, conversions = result_unit(ufunc, described)

    is_missing = first.isna() | last.isna()
    has_row_numbers = any(isinstance(x, np.ndarray) and x.ndim for x in operands)
    if np.array_equal(first._rows, last._rows) and not has_row_numbers:
        # Windows that overlap go on sharing their samples.
        starts, lengths = first.starts, first.lengths
        values = [x.buffer if isinstance(x, RaggedArray) else x for x in operands]
    else:
        lengths = np.where(is_missing, 0, np.maximum(first.lengths, last.lengths))
        starts, values = starts_of(lengths), [_end_to_end(x, lengths) for x in operands]

    result = ufunc(*(convert(x) for convert, x in zip(conversions, values, strict=True)))
    result = result.astype(np.result_type(first.buffer, last.buffer), copy=False)
    result[np.isinf(result)] = np.nan
    for operand, x in zip(operands, values, strict=True):  # 1 / inf and nan**0 would hide a gap
        result[~np.isfinite(x) if isinstance(operand, RaggedArray) else np.isnan(x)] = np.nan
    rows = first.row_table(start=starts, length=np.where(is_missing, MISSING, lengths))
    return type(first)(result, rows, type(first.dtype)(first.rate, kind, unit))
