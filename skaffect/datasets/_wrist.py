"""What the data sets recorded with an Empatica E4 have in common."""

from collections.abc import Sequence

from .._formats import e4
from .._formats.cells import Cells
from ._source import Source


class WristSource(Source):
    """A data set of E4 sessions."""

    dtypes = e4.DTYPES
    kinds = e4.KINDS
    default_channels = ("bvp", "eda", "temp")  # movement would give the task away


def read_session(session: e4.Session, channels: Sequence[str]) -> tuple[Cells, float]:
    """Return the channels and the duration, which is the EDA's whatever the channels."""
    cells = session.read({*channels, "eda"})
    return cells, cells["eda"].duration
