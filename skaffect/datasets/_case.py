"""CASE: continuous self-ratings during videos."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import pandas as pd

from .._files import PathLike
from .._formats.channels import Channels
from .._frame.signal import SignalDtype
from ._files import read_timed
from ._source import Recording, Segment, Source, Subjects, named_apart, runs
from ._subject_tables import numbered_table

_RATE, _JOYSTICK_RATE = 1000, 20
_COLUMNS = {
    "ecg": ("ecg", SignalDtype(_RATE, "ecg", "mV")),
    "bvp": ("bvp", SignalDtype(_RATE, "ppg", "%")),
    "eda": ("gsr", SignalDtype(_RATE, "eda")),
    "resp": ("rsp", SignalDtype(_RATE, "resp", "%")),
    "temp": ("skt", SignalDtype(_RATE, "temp")),
    **{f"emg_{m}": (f"emg_{m}", SignalDtype(_RATE, "emg", "uV")) for m in ("zygo", "coru", "trap")},
}
_EMOTIONS = ("amusing", "boring", "relaxed", "scary")
_VIDEOS = {  # each one's label and name
    **{n + 1: (n // 2, f"{_EMOTIONS[n // 2]}_{n % 2 + 1}") for n in range(8)},
    10: (4, "baseline"),
    11: (4, "blue_screen"),
    12: (4, "closing"),
}

_DESCR = """\
CASE: 30 people watched eight videos, two each meant to be amusing, boring, relaxing and scary, and
rated their own valence and arousal with a joystick as they watched. Signals at 1000 Hz.

Cite: Sharma et al. 2019, A Dataset of Continuous Affect Annotations and Physiological Signals for
Emotion Analysis, Scientific Data.
Licence: the publishers' terms, which come with your copy."""


class _Case(Source):
    name = scale = "case"
    description = _DESCR
    layout = "data/interpolated/physiological/sub_1.csv, annotations/sub_1.csv and so on"
    published_subjects = tuple(f"sub_{number}" for number in range(1, 31))
    dtypes: ClassVar = {name: dtype for name, (_, dtype) in _COLUMNS.items()}
    target_names = _EMOTIONS
    rest_name = "rest"
    trace_rate = _JOYSTICK_RATE

    def has(self, subject: str) -> bool:
        return bool(self.files.find(f"{subject}.csv", "interpolated/physiological"))

    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        body, joystick = (
            self.files.require(f"{subject}.csv", f"interpolated/{folder}")
            for folder in ("physiological", "annotations")
        )
        columns = {name: _COLUMNS[name][0] for name in channels}
        signals = read_timed(body, "daqtime", [*columns.values(), "video"], _RATE, 1000)
        ratings = read_timed(joystick, "jstime", ["valence", "arousal"], _JOYSTICK_RATE, 1000)
        durations = len(signals) / _RATE, len(ratings) / _JOYSTICK_RATE
        if abs(durations[0] - durations[1]) > 5:
            raise ValueError(
                f"Expected {body} and {joystick} to last alike, got {durations} s. The shorter "
                "is cut short; fetch it again."
            )
        videos = runs(signals["video"].ffill().bfill().to_numpy())
        if strays := {video for *_, video in videos} - set(_VIDEOS):
            raise ValueError(
                f"Expected videos among {list(_VIDEOS)} in {body}, got {strays.pop()}."
            )
        segments = named_apart(Segment(a / _RATE, b / _RATE, *_VIDEOS[v]) for a, b, v in videos)
        cells = self.checked_cells(subject, "session", {n: signals[c] for n, c in columns.items()})
        traces = {d: self.trace_on_scale(subject, d, ratings[d].to_frame("self")) for d in ratings}
        yield Recording("session", cells, segments, traces)

    def subject_table(self) -> pd.DataFrame:
        # The name of the column of subjects is unconfirmed, so the first is tried.
        text = {"gender": "Sex", "age_group": "Age-Group"}
        return numbered_table(self, "participants.xlsx", None, text, {})


def load_case(
    path: PathLike,
    *,
    subjects: Subjects = None,
    channels: Channels = None,
    rest: bool = False,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Load your copy of CASE (Sharma et al. 2019): 30 people who rated videos as they watched.

    Each has the rows ``amusing_1``, ``amusing_2``, ``boring_1`` and so on, in the order shown.

    Parameters
    ----------
    path : path
        A folder with ``interpolated/physiological`` and ``interpolated/annotations`` at any depth.
    subjects : str or list of str, optional
        Such as ``"sub_1"`` or ``"case/sub_1"``; by default all in the folder.
    channels : str or list of str, optional
        Names or kinds. By default ``ecg``, ``bvp``, ``eda``, ``resp``, ``temp``, ``emg_zygo``,
        ``emg_coru`` and ``emg_trap``.
    rest : bool, default=False
        Also return the opening video (``baseline``), the blue screens and the last, as class 4.
    return_X_y, progress
        As in `load_stress_predict`.

    Returns
    -------
    study : Bunch
        As from `load_stress_predict`. ``target`` is 0 for amusing, 1 for boring, 2 for relaxed and
        3 for scary. ``ratings`` has valence and arousal as signal columns at 20 Hz, either of which
        `make_windows` takes as ``y``; ``traces`` has them as `align_ratings` takes them.
    """
    return _Case(path, rest).load(subjects, channels, return_X_y, progress)
