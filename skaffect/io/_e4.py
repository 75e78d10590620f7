"""Empatica E4 sessions as frames."""

import warnings
from collections.abc import Hashable

import pandas as pd

from .._dsp.jit import Array
from .._files import PathLike
from .._formats.cells import frame_of_cells
from .._formats.channels import Channels, select_channels
from .._formats.e4 import DTYPES, KINDS, MOST_UNEVEN_S, Session


def read_e4(
    path: PathLike,
    *,
    subject: Hashable = None,
    recording: Hashable = None,
    channels: Channels = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read one session of an Empatica E4 wristband.

    Every column starts with the session's first sample; one that starts later begins with NaN.

    Parameters
    ----------
    path : path
        The session's folder or zip, with ``BVP.csv``, ``EDA.csv`` and so on.
    subject, recording : scalar, optional
        The row's index, as in `signal_frame`.
    channels : str or list of str, optional
        Names or kinds among ``bvp`` (kind ``ppg``), ``eda`` (µS), ``temp`` (°C), ``acc_x``,
        ``acc_y``, ``acc_z`` (kind ``acc``, g), ``hr`` (bpm) and ``ibi`` (a beats column, in
        which the stretches that the device skipped are not normal). Columns keep this order.
        By default, those of the first six whose files are there.
    encoding : str, optional
        That of the files' text, if it is not UTF-8.

    Returns
    -------
    X : DataFrame
        One row. Join sessions with ``pandas.concat``.

    Raises
    ------
    ValueError
        With the file, the line and the cause, if a file is damaged or ambiguous. An empty line
        among the samples is ambiguous: write NaN for a lost sample. Files above 512 MiB, and
        files that start more than ten minutes apart, are refused.

    See Also
    --------
    read_e4_tags : The button presses, on the same clock.
    """
    session = Session(path, encoding)
    names = select_channels(channels, KINDS, session.raw_channels() or ["hr"])
    dtypes = {name: DTYPES[name] for name in names}
    return frame_of_cells([session.read(names)], dtypes, subject, recording)


def read_e4_tags(path: PathLike, *, encoding: str | None = None) -> Array:
    """Read the button presses of an Empatica E4 session.

    Warns if some lie outside the session, which a wrong time zone causes.

    Parameters
    ----------
    path : path
        The session's folder or zip. The file is ``tags.csv``, or named like ``tags_S02.csv``.
    encoding : str, optional
        That of the files' text, if it is not UTF-8.

    Returns
    -------
    tags : ndarray of shape (n_tags,)
        Seconds from the first sample, in the file's order; possibly none.
    """
    session = Session(path, encoding)
    tags, duration = session.tags(), session.duration()
    if len(outside := tags[(tags < 0) | (tags > duration + MOST_UNEVEN_S)]):
        warnings.warn(
            f"{len(outside)} of {len(tags)} tags in {path} lie outside its {duration:g} s, such as "
            f"one at {outside[0]:g} s. Check their time zone.",
            stacklevel=2,
        )
    return tags
