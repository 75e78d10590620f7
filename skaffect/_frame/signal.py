"""Signal columns: one recording or window of evenly spaced samples in each cell."""

import re
from collections.abc import Iterator, Sequence
from mmap import mmap
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionDtype, register_extension_dtype

from .._dsp.jit import Array, read_only
from .arithmetic import ArithmeticArray
from .arrow import signals_from_arrow, signals_to_arrow
from .kinds import ARBITRARY_UNIT, KINDS, needs_conversion, to_standard_unit, usual_spelling
from .ragged import MISSING, Cell, starts_of

MAX_RATE = 1e6


def check_rate(rate: Any, name: str = "rate") -> float:
    """Return `rate` as a float, or raise if it is not a sampling rate."""
    if isinstance(rate, bool) or not isinstance(rate, Real) or not 0 < float(rate) <= MAX_RATE:
        raise ValueError(
            f"Expected {name} in Hz, above 0 and at most {MAX_RATE:,.0f}; got {rate!r}."
        )
    return float(rate)


def as_samples(values: Any) -> Array:
    """Return `values` as floats: float32 and float64 as they are, other numbers as float64."""
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    samples = np.asarray(values)
    if samples.dtype in (np.float32, np.float64):
        return samples
    if samples.dtype.kind not in "biufO":
        raise TypeError(f"Expected samples that are real numbers, got {samples.dtype} values.")
    return np.where(pd.isna(samples), np.nan, samples).astype(float)


def is_frozen(array: Array) -> bool:
    """Return whether no array can write to this one's memory, as in a file mapped for reading."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return isinstance(owner, mmap | bytes) and memoryview(owner).readonly


def own_samples(values: Any) -> Array:
    """Return what `as_samples` does, in memory that a later change to `values` cannot reach."""
    given = np.asanyarray(values)
    samples = as_samples(given)
    return (
        samples.copy() if np.may_share_memory(samples, given) and not is_frozen(given) else samples
    )


def as_row(values: Any, what: str) -> Array:
    """Return one cell's `values` as a vector of floats."""
    row = as_samples(values)
    if row.ndim != 1:
        raise ValueError(
            f"Expected one 1-D array of {what} per recording, got shape {row.shape}. "
            "Give each channel a column of its own."
        )
    return row


def sample_spans(offsets: Any, durations: Any, rate: float, available: Any) -> tuple[Any, Any]:
    """Return each piece's first sample and length, in a row that has `available` samples."""
    first = np.rint(np.minimum(offsets * rate, available)).astype(np.int64)
    length = np.rint(np.minimum(durations * rate, available)).astype(np.int64)
    # Two roundings can push a piece that fits one sample past the end.
    fits = (offsets + durations) * rate <= available + 1e-3
    return np.where(fits, np.minimum(first, available - length), first), length


class Signal(Cell):
    """One cell of a signal column. ``np.asarray(cell)`` is a read-only view of its samples.

    Parameters
    ----------
    samples : array of shape (n_samples,)
    dtype : SignalDtype
        Its rate, kind and unit.
    copy : bool, default=True
        With False the cell is a view of `samples`, and later changes to them reach it.
    """

    __slots__ = ()

    def __init__(self, samples: Array, dtype: "SignalDtype", copy: bool = True) -> None:
        self._values, self.dtype = read_only(own_samples(samples) if copy else samples), dtype

    def __reduce__(self) -> tuple[Any, ...]:
        return Signal, (self._values, self.dtype, False)

    @property
    def rate(self) -> float:
        """Samples per second."""
        return self.dtype.rate

    @property
    def kind(self) -> str:
        """What was measured, such as ``"ecg"``."""
        return self.dtype.signal_kind

    @property
    def unit(self) -> str | None:
        """The samples' unit, where known."""
        return self.dtype.unit

    @property
    def duration(self) -> float:
        """Length in seconds."""
        return len(self) / self.rate

    def __repr__(self) -> str:
        return f"<{self.kind} {self.duration:.6g} s at {self.rate:g} Hz>"


@register_extension_dtype
class SignalDtype(ExtensionDtype):
    """The type of a signal column.

    Parameters
    ----------
    rate : float
        Samples per second; may be fractional.
    kind : str, default="other"
        One of ``ecg ppg eda temp resp emg eog eeg acc other``. It is kept as `signal_kind`,
        because pandas reserves a dtype's ``kind`` for NumPy's one-letter codes.
    unit : str, optional
        By default µS for EDA, °C for temperature and g for acceleration.
    """

    type = Signal
    na_value = pd.NA
    _metadata = ("rate", "signal_kind", "unit")

    def __init__(self, rate: float, kind: str = "other", unit: str | None = None) -> None:
        if str(kind).lower() not in KINDS:
            raise ValueError(f"Expected a kind among {', '.join(KINDS)}; got {kind!r}.")
        if not isinstance(unit, str | None):
            raise TypeError(f"Expected a unit as a string, got {unit!r}.")
        self.rate = check_rate(rate)
        self.signal_kind = kind.lower()
        self.unit = usual_spelling(self.signal_kind, unit)

    @property
    def name(self) -> str:
        unit = f", {self.unit}" if self.unit else ""
        return f"signal[{self.signal_kind}, {repr(self.rate).removesuffix('.0')} Hz{unit}]"

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return SignalDtype, (self.rate, self.signal_kind, self.unit)

    def _with_unit(self, unit: str | None) -> "SignalDtype":
        return SignalDtype(self.rate, self.signal_kind, unit)

    def matches(self, other: object) -> bool:
        """Return whether `other` is this dtype, but for a unit that one of them leaves unstated."""
        return (
            isinstance(other, SignalDtype)
            and (self.rate, self.signal_kind) == (other.rate, other.signal_kind)
            and len({self.unit, other.unit} - {None}) < 2
        )

    def _get_common_dtype(self, dtypes: list[Any]) -> Any:
        stated = next((dtype for dtype in dtypes if getattr(dtype, "unit", None)), self)
        return stated if self.matches(stated) and all(map(stated.matches, dtypes)) else None

    @classmethod
    def construct_array_type(cls) -> Any:
        return SignalArray

    def __from_arrow__(self, values: Any) -> Any:
        return signals_from_arrow(self, values)

    @classmethod
    def construct_from_string(cls, string: str) -> Self:
        if not isinstance(string, str):
            raise TypeError(f"'construct_from_string' expects a string, got {type(string)}")
        match = re.fullmatch(r"signal\[(\w+), (\S+) Hz(?:, (.+))?\]", string)
        if not match:
            raise TypeError(f"Cannot construct a '{cls.__name__}' from '{string}'")
        return cls(float(match[2]), match[1], match[3])


class SignalArray(ArithmeticArray):
    """The values of a signal column, as ``X[name].array`` gives them."""

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> Self:
        if isinstance(scalars, cls) and (own := scalars.dtype) != dtype:
            # Any unit may be given up, but none is exchanged for another without converting.
            unitless = own._with_unit(ARBITRARY_UNIT)
            if own.matches(dtype) or dtype == unitless:
                return cls(scalars.buffer, scalars._rows.copy(), dtype)
        return super()._from_sequence(scalars, dtype=dtype, copy=copy)

    @classmethod
    def _from_cells(cls, cells: Sequence[Any], dtype: SignalDtype) -> Self:
        rows = [None if cell is None else as_row(cell, "samples") for cell in cells]
        lengths = np.array([MISSING if row is None else len(row) for row in rows], np.int64)
        filled = [row for row in rows if row is not None and len(row)]
        buffer = np.concatenate(filled) if filled else np.empty(0)
        return cls(buffer, cls.row_table(start=starts_of(lengths), length=lengths), dtype)

    def __arrow_array__(self, type: Any = None) -> Any:
        return signals_to_arrow(self)

    def _cell(self, row: Any) -> Signal:
        samples = self.buffer[row["start"] : row["start"] + row["length"]]
        return Signal(samples, self.dtype, copy=False)

    @property
    def rate(self) -> float:
        """Samples per second."""
        return self.dtype.rate

    @property
    def durations(self) -> Array:
        return self.lengths / self.rate

    def cut(self, rows: Array, offsets: Array, durations: Array) -> Self:
        available = self.lengths[rows]
        first, length = sample_spans(offsets, durations, self.rate, available)
        length = np.where(self.isna()[rows], MISSING, np.minimum(length, available - first))
        table = self.row_table(start=self.starts[rows] + first, length=length)
        return self._over(self.buffer, table)

    def samples(self) -> list[Array]:
        """Return a read-only view of each row's samples; an empty one for a missing cell."""
        buffer = self.buffer
        return [buffer[start:end] for start, end in self._spans()]

    def standard_samples(self) -> Iterator[Array]:
        """Yield each row as read-only float64 in its kind's standard unit, one at a time."""
        kind, unit = self.dtype.signal_kind, self.dtype.unit
        convert = needs_conversion(kind, unit)
        if not convert and self.buffer.dtype == np.float64:
            yield from self.samples()
            return
        for row in self.samples():
            row = np.asarray(row, float)
            yield read_only(to_standard_unit(row, kind, unit) if convert else row)

    def allocate(
        self, dtype: SignalDtype | None = None, lengths: Array | None = None
    ) -> tuple[Self, list[Array]]:
        """Return a new column with these rows, and a writable view of each to fill it through."""
        lengths = np.where(self.isna(), MISSING, self.lengths if lengths is None else lengths)
        buffer = np.empty(np.maximum(lengths, 0).sum(), self.buffer.dtype)
        table = self.row_table(start=starts_of(lengths), length=lengths)
        column = type(self)(buffer, table, dtype or self.dtype)
        return column, [buffer[start:end] for start, end in column._spans()]
