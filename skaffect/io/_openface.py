"""The tables that OpenFace writes for a video."""

import io
import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._frame.index import make_index, with_starts
from .._frame.signal import check_rate
from ._delimited import read_bytes
from ._table import find_header
from ._text import Line, TextFile, split

_KEYS = "frame", "timestamp", "success"
_NAMES = r"frame|face_id|timestamp|confidence|success|(gaze|eye_lmk|pose|[xyzXYZp])_\w+|AU\d+_[rc]"


def _usual_spelling(name: str) -> str:
    """Return OpenFace's own name. A landmark's case tells pixels from millimetres, and stays."""
    words = re.sub(r"[\s-]+", "_", name)
    if re.fullmatch(r"(eye_lmk_)?[xyz]_\d+", words, re.IGNORECASE):
        return words
    return re.sub(r"^au(?=\d)|(?<=^pose_)[tr](?=[xyz]$)", lambda m: m[0].upper(), words.lower())


def _numbers(file: TextFile, header: Line, delimiter: str, used: list[int], width: int) -> Array:
    """Return the `used` columns. What pandas cannot read whole is read cell by cell."""
    try:
        body = io.BytesIO(file.data[header.end :])
        values = pd.read_csv(
            body, sep=delimiter, header=None, dtype=float, skipinitialspace=True
        ).to_numpy()
        if values.shape[1] == width and np.isfinite(values).all():
            return values[:, used]
    except ValueError:
        pass
    rows = []
    for line in file.lines(header):
        if any(cells := split(line.text, delimiter)):
            if len(cells) <= used[-1] or any(cells[width:]):
                raise file.error(
                    line.number,
                    f"expected {width} cells as in the header, got {len(cells)}. The file is cut "
                    "short, or has a delimiter within a cell.",
                )
            rows.append([file.number(cells[k], line.number) for k in used])
    return np.array(rows).reshape(-1, len(used))


def read_openface(
    path: str | PathLike[str],
    subject: Any = None,
    recording: Any = None,
    *,
    rate: float | None = None,
    face: int | None = None,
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

    Returns
    -------
    DataFrame
        Indexed by ``(subject, recording, start)``, without the columns that count and time frames,
        or any that are not OpenFace's.
    """
    path = Path(path)
    file = read_bytes(path)
    header, delimiter, _ = find_header(file, _KEYS)
    names = pd.Index([_usual_spelling(cell) for cell in split(header.text, delimiter)])
    used = np.flatnonzero(names.str.fullmatch(_NAMES)).tolist()
    if (repeated := names[used].duplicated()).any():
        raise file.error(
            header.number,
            f"expected distinct names, but {names[used][repeated][0]!r} repeats. Keep their case.",
        )
    table = pd.DataFrame(_numbers(file, header, delimiter, used, len(names)), columns=names[used])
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
