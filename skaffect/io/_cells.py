"""From the cells that readers make to a frame."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._frame.beats import Beats
from .._frame.index import make_index
from .._frame.signal import Signal

# One recording's channels by name.
Cells = dict[str, Signal | Beats]


def padded(signal: Signal, before: int = 0, after: int = 0) -> Signal:
    """Return `signal` with so many NaN at its ends."""
    if before <= 0 and after <= 0:
        return signal
    ends = max(before, 0), max(after, 0)
    return Signal(np.pad(np.asarray(signal), ends, constant_values=np.nan), signal.dtype)


def frame_of_cells(
    rows: Sequence[Cells], dtypes: Mapping[str, Any], subject: Any, recording: Any
) -> pd.DataFrame:
    """Return a frame with the columns of `dtypes`, whose values serve where no row has a cell."""
    index = make_index(len(rows), subject, recording)
    columns = {}
    for name, usual in dtypes.items():
        found = {row[name].dtype: position for position, row in enumerate(rows) if name in row}
        if len(found) > 1:
            cases = " and ".join(f"{dtype} in {index[at]}" for dtype, at in found.items())
            raise ValueError(f"Expected one rate and unit for {name!r}, got {cases}.")
        dtype = next(iter(found), usual)
        cells = [row.get(name) for row in rows]
        columns[name] = dtype.construct_array_type()._from_sequence(cells, dtype=dtype)
    return pd.DataFrame(columns, index=index, copy=False)
