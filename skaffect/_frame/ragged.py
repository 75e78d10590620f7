"""The pandas extension array under both signal and beats columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import total_ordering
from hashlib import blake2b
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype, no_default
from pandas.api.indexers import check_array_indexer
from pandas.api.types import is_integer, is_list_like, is_scalar, pandas_dtype

from .._dsp.jit import Array, read_only

MISSING = -1  # as a row's length


def starts_of(lengths: Array) -> Array:
    """Return where rows of these lengths start when laid end to end."""
    sizes = np.maximum(lengths, 0)
    return np.cumsum(sizes) - sizes


@total_ordering
class Cell:
    """One row of a column: a read-only array that pandas treats as a scalar."""

    __slots__ = ("_values", "dtype")
    _values: Array
    dtype: Any

    def _identity(self) -> tuple[Any, ...]:
        # Adding 0.0 gives -0.0 and 0.0 the same bytes.
        values = np.where(np.isnan(self._values), np.nan, self._values).astype(float) + 0.0
        return str(self.dtype), blake2b(values.data).hexdigest()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._values, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, key: Any) -> Any:
        return self._values[key]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Cell):
            return NotImplemented
        return self._identity() == other._identity()

    def __lt__(self, other: object) -> bool:
        # Any fixed order will do: pandas sorts keys when it groups, counts and merges.
        if not isinstance(other, Cell):
            return NotImplemented
        return self._values.tolist() < other._values.tolist()

    def __hash__(self) -> int:
        return hash(self._identity())


@dataclass
class _Store:
    """Holds a buffer, so that an array and its views all see what an assignment appends."""

    buffer: Array


class RaggedArray(ExtensionArray):
    """Rows of any length, as one read-only buffer and a table of starts and lengths.

    The buffer is never written to, so selections, copies and windows all share it.
    """

    row_fields: ClassVar[np.dtype] = np.dtype([("start", np.int64), ("length", np.int64)])

    def __init__(self, buffer: Array, rows: Array, dtype: ExtensionDtype) -> None:
        self._store = _Store(read_only(buffer))
        self._rows = rows
        self._dtype = dtype

    def _cell(self, row: Any) -> Cell:
        raise NotImplementedError

    @classmethod
    def _from_cells(cls, cells: Sequence[Any], dtype: Any) -> Self:
        """Build a column from cells of `dtype`, with None for a missing one."""
        raise NotImplementedError

    @classmethod
    def row_table(cls, **fields: Any) -> Array:
        rows = np.zeros(len(fields["length"]), cls.row_fields)
        for name, values in fields.items():
            rows[name] = values
        return rows

    @property
    def dtype(self) -> Any:
        return self._dtype

    @property
    def buffer(self) -> Array:
        """The flat storage, which may hold more than these rows."""
        return self._store.buffer

    @property
    def starts(self) -> Array:
        """Each row's first position in `buffer`."""
        return read_only(self._rows["start"])

    @property
    def lengths(self) -> Array:
        """Each row's number of values; 0 for a missing cell."""
        return np.maximum(self._rows["length"], 0)

    @property
    def durations(self) -> Array:
        """Each row's seconds; 0 for a missing cell."""
        raise NotImplementedError

    def cut(self, rows: Array, offsets: Array, durations: Array) -> Self:
        """Return `durations` seconds from `offsets` seconds into `rows`, without copying.

        A piece is shorter where its row ends first.
        """
        raise NotImplementedError

    def _spans(self) -> Iterator[tuple[int, int]]:
        return zip(self.starts.tolist(), (self.starts + self.lengths).tolist(), strict=True)

    def _referenced(self) -> tuple[Array, Array, Array]:
        """Return the disjoint stretches of the buffer in use, and each row's start among them."""
        used = np.flatnonzero(self.lengths)
        used = used[np.argsort(self.starts[used], kind="stable")]
        starts = self.starts[used]
        reach = np.maximum.accumulate(starts + self.lengths[used])
        opens = starts > np.append(-1, reach)[:-1]
        firsts, ends = starts[opens], reach[np.roll(opens, -1)]
        packed = np.zeros(len(self), np.int64)
        packed[used] = starts + (starts_of(ends - firsts) - firsts)[np.cumsum(opens) - 1]
        return firsts, ends, packed

    def compact(self) -> Self:
        """Return the same rows over only the values that they refer to, overlaps kept once."""
        firsts, ends, packed = self._referenced()
        pieces = [self.buffer[first:end] for first, end in zip(firsts, ends, strict=True)]
        buffer = pieces[0] if len(pieces) == 1 else np.concatenate([self.buffer[:0], *pieces])
        rows = self._rows.copy()
        rows["start"] = packed
        return type(self)(buffer, rows, self.dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        compact = self.compact()
        return type(self), (compact.buffer, compact._rows, self.dtype)

    # What follows is pandas' interface.

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> Self:
        dtype = None if dtype is None else pandas_dtype(dtype)
        if isinstance(scalars, cls) and dtype in (None, scalars.dtype):
            return scalars.copy() if copy else scalars
        cells = [None if is_scalar(cell) and pd.isna(cell) else cell for cell in scalars]
        if dtype is None:
            dtype = next((cell.dtype for cell in cells if isinstance(cell, Cell)), None)
        if dtype is None:
            raise TypeError(f"{cls.__name__} needs a dtype; signal_frame makes one.")
        for cell in cells:
            if isinstance(cell, Cell) and cell.dtype != dtype:
                raise TypeError(f"Expected cells of {dtype}, got one of {cell.dtype}.")
        return cls._from_cells(cells, dtype)

    @classmethod
    def _from_scalars(cls, scalars: Any, *, dtype: Any) -> Self:
        # pandas tries this on the results of apply and combine: plain arrays have no rate.
        if not all(isinstance(cell, Cell) or cell is pd.NA for cell in scalars):
            raise TypeError(f"Expected cells of {dtype}.")
        return cls._from_sequence(scalars, dtype=dtype)

    @classmethod
    def _from_factorized(cls, values: Array, original: Self) -> Self:
        return cls._from_sequence(values, dtype=original.dtype)

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence[Self]) -> Self:
        first = to_concat[0]
        rows = np.concatenate([part._rows for part in to_concat])
        buffers = [part.buffer for part in to_concat if part.lengths.any()] or [first.buffer]
        if all(buffer is buffers[0] for buffer in buffers):
            return first._over(buffers[0], rows)
        parts = [part.compact() for part in to_concat]
        offsets = starts_of(np.array([len(part.buffer) for part in parts]))
        rows["start"] = np.concatenate(
            [part.starts + offset for part, offset in zip(parts, offsets, strict=True)]
        )
        buffer = np.concatenate([part.buffer for part in parts if len(part.buffer)])
        return cls(buffer, rows, first.dtype)

    def _over(self, buffer: Array, rows: Array) -> Self:
        """Return other rows over the very same buffer object, which concatenation looks for."""
        array = object.__new__(type(self))
        array._store, array._rows, array._dtype = _Store(buffer), rows, self._dtype
        return array

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            key = _only_axis(key)
        if is_integer(key):
            row = self._rows[key]
            return pd.NA if row["length"] == MISSING else self._cell(row)
        if isinstance(key, slice) or key is Ellipsis:
            view = self._over(self.buffer, self._rows[key])
            view._store, view._readonly = self._store, self._readonly
            return view
        if not is_list_like(key):
            raise IndexError(
                "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) "
                "and integer or boolean arrays are valid indices"
            )
        return self._over(self.buffer, self._rows[check_array_indexer(self, key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        if self._readonly:
            raise ValueError("Cannot modify read-only array")
        key = check_array_indexer(self, _only_axis(key) if isinstance(key, tuple) else key)
        one_cell = not is_list_like(value) or (is_integer(key) and _holds_numbers(value))
        if is_integer(key) and not one_cell:
            raise ValueError("setting an array element with a sequence.")
        new = self._from_sequence([value] if one_cell else value, dtype=self.dtype)
        appended = new.buffer is not self.buffer and new.lengths.any()
        if appended:
            new = new.compact()
            new._rows["start"] += len(self.buffer)
        self._rows[key] = new._rows[0] if one_cell else new._rows
        if appended:
            self._store.buffer = read_only(np.concatenate([self.buffer, new.buffer]))

    def __eq__(self, other: Any) -> Any:
        if isinstance(other, pd.Series | pd.Index | pd.DataFrame):
            return NotImplemented
        others = other if is_list_like(other) else [other] * len(self)
        pairs = zip(self, others, strict=True)
        return np.array([isinstance(b, Cell) and a is not pd.NA and a == b for a, b in pairs], bool)

    def __ne__(self, other: Any) -> Any:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else ~equal

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("A column's cells cannot be viewed as one array; a copy is needed.")
        if dtype is not None and np.dtype(dtype).kind in "US":
            return np.array([str(cell) for cell in self], dtype=dtype)
        if dtype is not None and np.dtype(dtype).kind != "O":
            raise TypeError(
                f"Expected a column of numbers, got {self.dtype}, whose cells are whole "
                "recordings. Put a feature step such as PhysioFeatures before this one, or use "
                "np.asarray(cell) for one row's values."
            )
        return np.fromiter(self, dtype=object, count=len(self))

    def to_numpy(self, dtype: Any = None, copy: bool = False, na_value: Any = no_default) -> Array:
        # The result is always new, so it stays writable even where the column is not.
        return ExtensionArray.to_numpy(self.copy(), dtype, copy, na_value)

    def shift(self, periods: int = 1, fill_value: Any = None) -> Self:
        source = np.arange(len(self)) - periods
        source[(source < 0) | (source >= len(self))] = -1
        return self.take(source, allow_fill=True, fill_value=fill_value)

    @property
    def nbytes(self) -> int:
        firsts, ends, _ = self._referenced()
        return int((ends - firsts).sum()) * self.buffer[:1].nbytes + self._rows.nbytes

    def isna(self) -> Array:
        return self._rows["length"] == MISSING

    def copy(self) -> Self:
        return self._over(self.buffer, self._rows.copy())

    def take(self, indices: Any, *, allow_fill: bool = False, fill_value: Any = None) -> Self:
        positions = pd.api.extensions.take(
            np.arange(len(self)), indices, allow_fill=allow_fill, fill_value=-1
        )
        absent = positions < 0
        if not absent.any():
            return self._over(self.buffer, self._rows[positions])
        taken = self._over(self.buffer, np.append(self._rows, self.row_table(length=[MISSING])))
        taken = taken[positions]
        taken[absent] = fill_value
        return taken

    def _hash_pandas_object(self, *, encoding: str, hash_key: str, categorize: bool) -> Array:
        # By default pandas would hash each cell's repr, which many cells share.
        keys = np.array([str(cell if cell is pd.NA else cell._identity()) for cell in self], object)
        return pd.util.hash_array(keys, encoding, hash_key, categorize)

    def _formatter(self, boxed: bool = False) -> Callable[[Any], str]:
        return str


def _only_axis(key: tuple[Any, ...]) -> Any:
    """Return the one indexer in ``array[..., key]`` and its like, which pandas uses."""
    given = [part for part in key if part is not Ellipsis]
    if len(given) != 1 or len(key) > 2:
        raise IndexError("too many indices for array.")
    return given[0]


def _holds_numbers(values: Any) -> bool:
    return not isinstance(values, RaggedArray) and all(map(pd.api.types.is_number, values))
