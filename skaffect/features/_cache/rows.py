"""A frame's rows as bytes, and back. They hold floats only, so reading them runs no code."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..._dsp.jit import Array
from ..._frame.beats import Beats
from ..._frame.columns import Dtypes, is_beats, is_timed


def _pack_cell(cell: Any) -> Array:
    if cell is pd.NA:
        return np.empty(0)
    values = np.asarray(cell)
    if isinstance(cell, Beats):
        return np.concatenate([[cell.duration], values, cell.normal])
    return np.concatenate([[values.itemsize], values], dtype=float)


def _unpack_cell(packed: Array, dtype: Any) -> Any:
    if not len(packed):
        return None
    if is_beats(dtype):
        times, normal = np.split(packed[1:], [len(packed) // 2])
        return Beats(times, normal, packed[0])
    return packed[1:].astype(f"f{packed[0]:.0f}", copy=False)


def pack(frame: pd.DataFrame, dtypes: Dtypes) -> list[bytes]:
    """Return each row: its numbers, the length of each packed cell, and those cells."""
    timed = [name for name, dtype in dtypes.items() if is_timed(dtype)]
    numbers = frame[[name for name in dtypes if name not in timed]].to_numpy(float, na_value=np.nan)
    columns = [map(_pack_cell, frame[name].array) for name in timed]
    return [
        np.concatenate([row, list(map(len, cells)), *cells], dtype="<f8").tobytes()
        for row, *cells in zip(numbers, *columns, strict=True)
    ]


def unpack(rows: list[bytes], dtypes: Dtypes, index: pd.Index) -> pd.DataFrame:
    """Return the frame that `pack` was given."""
    timed = {name: dtype for name, dtype in dtypes.items() if is_timed(dtype)}
    plain = {name: dtype for name, dtype in dtypes.items() if name not in timed}
    heads = bytearray().join([row[: 8 * len(dtypes)] for row in rows] if timed else rows)
    table = np.frombuffer(heads, "<f8").reshape(len(rows), len(dtypes))
    frame = pd.DataFrame(table[:, : len(plain)], index, list(plain), copy=False)
    # A step of the user's may give integers in the rows that it was tried on, and not in others.
    for name in (name for name, dtype in plain.items() if dtype != np.float64):
        with suppress(TypeError, ValueError), np.errstate(all="ignore"):
            if (narrow := frame[name].astype(plain[name])).astype(float).equals(frame[name]):
                frame[name] = narrow
    if timed:
        ends = table[:, len(plain) :].astype(int).cumsum(axis=1)
        cells = [
            np.split(np.frombuffer(row, "<f8")[len(dtypes) :], own)
            for row, own in zip(rows, ends, strict=True)
        ]
        for k, (name, dtype) in enumerate(timed.items()):
            frame[name] = pd.array([_unpack_cell(row[k], dtype) for row in cells], dtype)
    return frame
