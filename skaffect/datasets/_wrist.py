"""What the data sets recorded with an Empatica E4 have in common."""

import math
from collections.abc import Sequence

from .._frame.signal import Signal
from ..io import _e4
from ..io._cells import Cells, padded
from ._source import Source


class WristSource(Source):
    """A data set of E4 sessions."""

    dtypes = _e4.DTYPES
    kinds = _e4.KINDS
    default_channels = ("bvp", "eda", "temp")  # movement would give the task away

    def read_session(self, session: _e4.Session, channels: Sequence[str]) -> tuple[Cells, float]:
        """Return the channels and the duration, which is the EDA's whatever the channels."""
        cells = session.read(list(dict.fromkeys([*channels, "eda"])))
        duration = cells["eda"].duration
        for name, cell in cells.items():
            if isinstance(cell, Signal) and cell.duration < duration:
                cells[name] = padded(cell, after=math.ceil(duration * cell.rate) - len(cell))
                self.note(None, "Channels that end before the EDA are padded with NaN to its end.")
        return cells, duration
