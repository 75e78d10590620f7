"""The tables that OpenFace writes for a video."""

import re
from collections.abc import Hashable
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from .._formats.layout import find_layout
from .._formats.table import Table
from .._formats.text import open_text
from .._frame.index import make_index, with_starts
from .._frame.signal import check_rate

_KEYS = "frame", "timestamp", "success"
_NAMES = r"frame|face_id|timestamp|confidence|success|(gaze|eye_lmk|pose|[xyzXYZp])_\w+|AU\d+_[rc]"


def _usual_spelling(name: str) -> str:
    """Return OpenFace's own name. A landmark's case tells pixels from millimetres, and stays."""
    words = re.sub(r"[\s-]+", "_", name)
    if re.fullmatch(r"(eye_lmk_)?[xyz]_\d+", words, re.IGNORECASE):
        return words
    return re.sub(r"^au(?=\d)|(?<=^pose_)[tr](?=[xyz]$)", lambda m: m[0].upper(), words.lower())


def read_openface(
    path: str | PathLike[str],
    subject: Hashable = None,
    recording: Hashable = None,
    *,
    rate: float | None = None,
    face: int | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Return OpenFace's measures, one row for each frame. Where it lost the face they are NaN.

    Parameters
    ----------
    path : str or path
        The CSV file of ``FeatureExtraction`` or ``FaceLandmarkVidMulti``.
    subject : label, optional
    recording : label, optional
        By default the file's name without its extension, as for the video that it came from.
    rate : float, optional
        Frames per second, to take the times from the frames' numbers instead of the time stamps.
    face : int, optional
        The ``face_id`` to read, if the file has several.
    encoding : str, optional
        That of the file's text, if it is not UTF-8.

    Returns
    -------
    DataFrame
        Indexed by ``(subject, recording, start)``, without the columns that count and time frames,
        or any that are not OpenFace's.
    """
    path = Path(path)
    file = open_text(path, encoding)
    layout = find_layout(file, columns=_KEYS)
    header, names = layout.last, pd.Index(map(_usual_spelling, layout.names))
    used = np.flatnonzero(names.str.fullmatch(_NAMES)).tolist()
    if (repeated := names[used].duplicated()).any():
        raise file.error(
            header.number,
            f"expected distinct names, but {names[used][repeated][0]!r} repeats. Keep their case.",
        )
    # Names that differ only in their case would count as repeats, so the columns go by number.
    rows = Table(file, layout._replace(names=[name and str(k) for k, name in enumerate(names)]))
    table = pd.DataFrame(
        np.transpose(rows.numbers(list(map(str, used)))), columns=names[used], copy=False
    )
    if table.empty:
        raise file.error(header.number + 1, "expected a row for each frame, got none.")
    faces = table.get("face_id", pd.Series(0, table.index))
    if faces.nunique() > 1 if face is None else face not in faces.to_numpy():
        raise file.error(
            header.number + 1,
            f"expected the rows of one face, got the face_id {faces.unique().tolist()}. "
            "Choose one with face=.",
        )
    table = table if face is None else table[faces == face]
    starts = table["timestamp"] if rate is None else (table["frame"] - 1) / check_rate(rate)
    if len(unusable := starts[starts.isna() | starts.duplicated()]):
        raise ValueError(
            f"{path}: expected a time for each frame, but {unusable.iloc[0]} "
            "repeats or is no time. For a sequence of images, pass rate=."
        )
    measures = table.drop(columns=[*_KEYS, "face_id"], errors="ignore")
    values = np.where(table[["success"]] == 0, np.nan, measures)
    index = make_index(len(table), subject, path.stem if recording is None else recording)
    return pd.DataFrame(values, with_starts(index, starts.to_numpy()), measures.columns, copy=False)
