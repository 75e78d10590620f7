"""From the cells that readers make to a frame."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._frame.beats import Beats
from .._frame.index import make_index
from .._frame.signal import Signal, SignalArray

# One recording's channels by name.
Cells = dict[str, Signal | Beats]


def _column(cells: list[Any], dtype: Any) -> Any:
    if len(cells) == 1 and isinstance(cells[0], Signal):  # nothing to join, so nothing to copy
        samples = np.ascontiguousarray(cells[0])
        return SignalArray(samples, SignalArray.row_table(start=[0], length=[len(samples)]), dtype)
    return dtype.construct_array_type()._from_sequence(cells, dtype=dtype)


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
        columns[name] = _column([row.get(name) for row in rows], next(iter(found), usual))
    return pd.DataFrame(columns, index=index, copy=False)
