"""RECOLA: conversations, rated continuously by six observers."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .._files import PathLike
from .._formats.cells import Cells
from .._formats.channels import Channels
from .._formats.layout import Layout
from .._formats.table import Table
from .._formats.text import BEGINNING, open_text
from .._frame.kinds import ARBITRARY_UNIT
from .._frame.signal import SignalDtype
from ..labels import align_ratings
from ._files import read_timed
from ._source import Recording, Segment, Source, Subjects, trace_table
from ._subject_tables import numbered_table

_RATE, _FRAME_RATE = 1000, 25
_RATERS = ("FM1", "FM2", "FM3", "FF1", "FF2", "FF3")
_DIMENSIONS = ("arousal", "valence")
_IDS = "16 17 19 21 23 25 26 28 30 34 37 39 41 42 43 45 46 48 56 58 62 64 65"
_VIDEO_PREFIX, _N_VIDEO_FEATURES = "VIDEO_40_LLD_", 40
_NOT_A_FEATURE = "Face_detection_probability"

_DESCR = """\
RECOLA: five minutes of a video call by each of 23 people, 18 of them with ECG and EDA at 1000 Hz.
The publishers' six raters traced arousal and valence from -1 to 1, every 40 ms.

Cite: Ringeval et al. 2013, Introducing the RECOLA Multimodal Corpus of Remote Collaborative and
Affective Interactions, IEEE Automatic Face and Gesture Recognition.
Licence: the publishers' end-user agreement."""


class _Recola(Source):
    name = scale = "recola"
    description = _DESCR
    layout = "RECOLA-Biosignals-recordings/P16.csv and so on, and RECOLA-Annotation"
    published_subjects = tuple(f"P{number}" for number in _IDS.split())
    dtypes: ClassVar = {kind: SignalDtype(_RATE, kind, ARBITRARY_UNIT) for kind in ("ecg", "eda")}
    target_names = ("conversation",)
    trace_rate = _FRAME_RATE
    why_absent: ClassVar = dict.fromkeys(
        ["P17", "P43", "P48", "P58", "P62"], "Not in the folder; reported to have no biosignals."
    )
    module, suffix = "RECOLA-Biosignals-recordings", ".csv"

    def has(self, subject: str) -> bool:
        return bool(self.files.find(subject + self.suffix, self.module))

    def rated(self, subject: str, cells: Cells, duration: float) -> Recording:
        """Return the recording with each rater's traces."""
        traces = {}
        for dimension in _DIMENSIONS:
            path = self.files.require(f"{subject}.csv", f"emotional_behaviour/{dimension}")
            raters = read_timed(path, "time", _RATERS, _FRAME_RATE)
            traces[dimension] = self.trace_on_scale(subject, dimension, raters)
            if abs((seconds := len(traces[dimension]) / _FRAME_RATE) - duration) > 2:
                self.note(subject, f"{dimension} is rated for {seconds:g} s of {duration:g} s.")
        return Recording("session", cells, [Segment(0, duration, 0, "session")], traces)

    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        self.note(None, "The units of ecg and eda are unknown, so they are as stored.")
        path = self.files.require(subject + self.suffix, self.module)
        signals = read_timed(path, "time", channels, _RATE)
        cells = self.checked_cells(subject, "session", dict(signals.items()))
        yield self.rated(subject, cells, len(signals) / _RATE)

    def subject_table(self) -> pd.DataFrame:
        return numbered_table(self, "recola_user_info.csv", "User", {"group": "Group_id"}, {})


class _RecolaVideo(_Recola):
    layout = "RECOLA-Video-features/P16.arff and so on, and RECOLA-Annotation"
    module, suffix = "RECOLA-Video-features", ".arff"
    why_absent: ClassVar = {}

    def frames(self, subject: str) -> pd.DataFrame:
        """Return the features by time. They are found by name, since their order is unconfirmed."""
        path = self.files.require(subject + self.suffix, self.module)
        file = open_text(path)
        file.data = re.sub(rb"(?m)^%.*", b"", file.data)  # comments, which may stand among the rows
        last = next((n for n in file.lines() if n.text.strip().lower() == "@data"), BEGINNING)
        header = file.data[: last.end].decode()
        names = re.findall(r"(?im)^@attribute\s+['\"]?([^\s'\"]+)", header)
        times = [name for name in names if "time" in name.lower()]
        features = {
            name: name.partition(_VIDEO_PREFIX)[2]
            for name in sorted(names)
            if _VIDEO_PREFIX in name and not name.endswith(_NOT_A_FEATURE)
        }
        if len(times) != 1 or not features:
            raise ValueError(
                f"Expected a time and numbers named {_VIDEO_PREFIX}... in {path}, got the "
                f"attributes {names[:6]}. It is cut short, or of another edition, such as AVEC's."
            )
        columns = [*times, *features]
        values = Table(file, Layout(",", names, last)).numbers(columns)
        table = pd.DataFrame(dict(zip(columns, values, strict=True)))
        if len(features) != _N_VIDEO_FEATURES:
            self.note(subject, f"{path.name} has {len(features)} of {_N_VIDEO_FEATURES} features.")
        if count := table.isna().any(axis=1).sum():
            self.note(subject, f"{path.name} has frames with missing features: {count}.")
        return table.set_index(times).rename(columns=features)


def load_recola(
    path: PathLike,
    *,
    subjects: Subjects = None,
    channels: Channels = None,
    target: str = "arousal",
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Load the ECG and EDA in your copy of RECOLA (Ringeval et al. 2013): 18 people.

    Each has one row, ``session``. For the faces of all 23, see `load_recola_video`.

    Parameters
    ----------
    path : path
        A folder with ``RECOLA-Biosignals-recordings`` and ``RECOLA-Annotation`` unpacked in it.
    subjects : str or list of str, optional
        Such as ``"P16"`` or ``"recola/P16"``; by default all in the folder.
    channels : str or list of str, optional
        Names or kinds. By default ``ecg`` and ``eda``, whose units are unknown.
    target : {"arousal", "valence"}, default="arousal"
    return_X_y, progress
        As in `load_stress_predict`.

    Returns
    -------
    study : Bunch
        As from `load_stress_predict`. ``ratings`` has the raters' mean valence and arousal as
        signal columns at 25 Hz, and ``target`` is one of them, which `make_windows` takes as ``y``.
        ``traces`` has each rater's, as `align_ratings` takes them.
    """
    if target not in _DIMENSIONS:
        raise ValueError(f"Expected a target among {list(_DIMENSIONS)}, got {target!r}.")
    return _Recola(path).load(subjects, channels, return_X_y, progress, trace=target)


def load_recola_video(
    path: PathLike,
    *,
    subjects: Subjects = None,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Load the publishers' 40 face features in your copy of RECOLA, with a row for each frame.

    Parameters
    ----------
    path : path
        A folder with ``RECOLA-Video-features`` and ``RECOLA-Annotation`` unpacked in it.
    subjects, return_X_y, progress
        As in `load_recola`.

    Returns
    -------
    study : Bunch
        ``data`` has the rated frames from 2 s on, indexed by ``(subject, recording, start)``.
        ``target`` and ``ratings`` have the raters' mean arousal and valence. ``traces``,
        ``subjects``, ``excluded``, ``known_issues`` and ``DESCR`` are as from `load_recola`.
    """
    source = _RecolaVideo(path)
    chosen, excluded = source.choose(subjects)
    frames, read = {}, []
    for subject in source.progress(chosen, progress):
        frames[source.prefixed(subject), "session"] = own = source.frames(subject)
        duration = own.index.max() + 1 / _FRAME_RATE
        read.append((source.prefixed(subject), source.rated(subject, {}, duration)))
    traces = {name: trace_table(read, name, _FRAME_RATE) for name in _DIMENSIONS}
    X, y = align_ratings(pd.concat(frames, names=["subject", "recording", "start"]), traces)
    if return_X_y:
        return X, y
    names = np.array(_DIMENSIONS)
    return source.bunch(
        chosen, excluded, data=X, target=y, target_names=names, ratings=y, traces=traces
    )
