"""Signal and beats columns as Arrow arrays, through which pandas also writes and reads Parquet."""

from typing import Any

import numpy as np

from .._extras import import_extra
from .ragged import MISSING


def _chunks(values: Any) -> list[Any]:
    return getattr(values, "chunks", [values])


def signals_to_arrow(column: Any) -> Any:
    """Return a list of floats for each row. Rows that lie end to end are not copied."""
    pa, ends = import_extra("pyarrow", "io"), np.append(0, column.lengths.cumsum())
    shifts = (column.starts - ends[:-1])[column.lengths > 0]
    if len(shifts) and not np.ptp(shifts):
        values = column.buffer[shifts[0] :][: ends[-1]]
    else:
        values = np.concatenate([column.buffer[:0], *column.samples()])
    return pa.LargeListArray.from_arrays(ends, pa.array(values), mask=pa.array(column.isna()))


def signals_from_arrow(dtype: Any, values: Any, memory: Any = None) -> Any:
    """Return the column. If the chunks lie in the Arrow buffer `memory`, it reads them there."""
    cls, number = dtype.construct_array_type(), np.dtype(values.type.value_type.to_pandas_dtype())
    whole = (
        None if memory is None else np.frombuffer(memory, number, memory.size // number.itemsize)
    )
    parts = [cls(np.empty(0, number), cls.row_table(length=[]), dtype)]
    for chunk in filter(len, _chunks(values)):
        samples, edges = chunk.values.to_numpy(zero_copy_only=False), chunk.offsets.to_numpy()
        lengths = np.where(chunk.is_null().to_numpy(zero_copy_only=False), MISSING, np.diff(edges))
        if whole is not None and np.may_share_memory(whole, samples):
            edges = edges + (samples.ctypes.data - whole.ctypes.data) // number.itemsize
            samples = whole
        parts.append(parts[0]._over(samples, cls.row_table(start=edges[:-1], length=lengths)))
    joined = cls._concat_same_type(parts)
    return cls(joined.buffer, joined._rows, dtype)


def beats_to_arrow(column: Any) -> Any:
    pa = import_extra("pyarrow", "io")
    fields = {
        "times": pa.large_list(pa.float64()),
        "normal": pa.large_list(pa.bool_()),
        "duration": pa.float64(),
    }
    rows = [
        {"times": t, "normal": normal[1:], "duration": end} for t, normal, end in column.beats()
    ]
    return pa.array(rows, pa.struct(fields), mask=column.isna())


def beats_from_arrow(dtype: Any, values: Any) -> Any:
    rows = [row for chunk in _chunks(values) for row in chunk.to_pylist()]
    return dtype.construct_array_type()._from_cells(
        [row and dtype.type(**row) for row in rows], dtype
    )
