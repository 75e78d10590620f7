"""The stress sessions of PhysioNet's wearable-device-dataset."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from .._files import PathLike
from .._formats.cells import Cells
from .._formats.channels import Channels
from .._formats.e4 import Session
from .._frame.signal import Signal
from ._labels import CALM, STRESS
from ._source import Recording, Segment, Subjects
from ._subject_tables import optional_table
from ._wrist import WristSource, read_session


class _Protocol(NamedTuple):
    report_file: str
    n_tags: int
    first_tags: dict[str, int]  # a condition lasts until the next tag; 0 is the session's start


# By the first letter of a subject's name.
_PROTOCOLS = {
    "S": _Protocol(
        "Stress_Level_v1.csv",
        13,
        {
            "baseline": 1,
            "stroop": 3,
            "first_rest": 4,
            "tmct": 5,
            "second_rest": 6,
            "real_opinion": 7,
            "opposite_opinion": 9,
            "subtract": 11,
        },
    ),
    "f": _Protocol(
        "Stress_Level_v2.csv",
        9,
        {
            "baseline": 0,
            "tmct": 2,
            "first_rest": 3,
            "real_opinion": 4,
            "opposite_opinion": 6,
            "second_rest": 7,
            "subtract": 8,
        },
    ),
}
_CALM_CONDITIONS = ("baseline", "first_rest", "second_rest")

# From the publishers' data_constraints.txt.
_S02_DURATION_S = 1548
_INVALID_CHANNELS = {"S02": ("hr", "ibi"), "f07": ("bvp", "temp", "hr", "ibi")}
_ISSUES = {
    "S02": f"The files repeat themselves after {_S02_DURATION_S} s, and the copy is removed. "
    "In hr and ibi it cannot be told apart, so they are missing.",
    "f07": "The dock covered the PPG and temperature sensors, so only eda and acc are valid.",
    "f14": "The connection was lost: baseline is all of session_a, and baseline_2 opens session_b.",
}

_DESCR = """\
The stress sessions of PhysioNet's wearable-device-dataset: 36 people wore an Empatica E4 through
a Stroop test (S01 to S18 only), the Trier Mental Challenge Test, speaking for and against their
own opinion, and counting backwards (stress), with a baseline and two rests (calm).

The tags and the self-reports of stress, from 0 to 10, are the publishers'. Which tags bound which
task follows a third party's reading of their notebook, and fits the tags' spacing. The tasks
come in a fixed order, so elapsed time gives the label away.

Cite: Hongn et al. 2025, PhysioNet.
Source: https://physionet.org/content/wearable-device-dataset/
Licence: Open Data Commons Attribution (ODC-By) 1.0."""


def _shortened(cells: Cells, duration: float) -> Cells:
    return {
        name: Signal(np.asarray(cell)[: round(duration * cell.rate)], cell.dtype)
        for name, cell in cells.items()
        if isinstance(cell, Signal)
    }


class _WearableStress(WristSource):
    name = "wearable-stress"
    description = _DESCR
    layout = "Wearable_Dataset/STRESS/S01/EDA.csv and so on, and Stress_Level_v1.csv"
    published_subjects = tuple(f"{letter}{n:02d}" for letter in _PROTOCOLS for n in range(1, 19))
    has_self_reports = True
    other_ratings = ("stress",)
    left_out_by_default: ClassVar = {"f07": _ISSUES["f07"]}

    def _sessions(self, subject: str) -> dict[str, Path]:
        parts = ("_a", "_b") if subject == "f14" else ("",)
        root = self.folder / "Wearable_Dataset" / "STRESS"
        return {f"session{part}": root / f"{subject}{part}" for part in parts}

    def has(self, subject: str) -> bool:
        return any(path.is_dir() for path in self._sessions(subject).values())

    @cached_property
    def _reports(self) -> pd.DataFrame:
        return pd.concat(
            optional_table(self, p.report_file, {}, {name: name for name in p.first_tags})
            for p in _PROTOCOLS.values()
        )

    def _segment(self, subject: str, condition: str, start: float, end: float) -> Segment:
        label = CALM if condition in _CALM_CONDITIONS else STRESS
        report = self._reports[condition].get(subject, np.nan)
        if np.isnan(report):
            self.note(subject, "Some self-reports are missing.")
        return Segment(start, end, label, condition, {"stress": report})

    def _tagged(self, subject: str, session: Session, path: Path, duration: float) -> list[Segment]:
        protocol = _PROTOCOLS[subject[0]]
        times = np.concatenate([[0], session.tags()])
        last_used = max(protocol.first_tags.values()) + 1
        if len(times) - 1 != protocol.n_tags:
            problem = f"{len(times) - 1} tags"
        elif times[1] < 0 or (np.diff(times[1:]) <= 0).any() or times[last_used] > duration:
            problem = f"tags at {times[1:].tolist()} s"
        else:
            spans = {name: times[tag : tag + 2] for name, tag in protocol.first_tags.items()}
            return [self._segment(subject, name, *span) for name, span in spans.items()]
        raise ValueError(
            f"Expected {protocol.n_tags} tags in order within the {duration:g} s of {path}, got "
            f"{problem}. Use the publisher's files, or leave {subject} out of subjects=."
        )

    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        if subject in _ISSUES:
            self.note(subject, _ISSUES[subject])
        valid = [name for name in channels if name not in _INVALID_CHANNELS.get(subject, ())]
        if not valid:
            raise ValueError(
                f"Expected a channel that is valid for {subject}, got only {list(channels)}. "
                f"{_ISSUES[subject]} Add a channel such as 'eda', or leave {subject} out."
            )
        for name, path in self._sessions(subject).items():
            session = Session(path)
            cells, duration = read_session(session, valid)
            if subject == "S02":
                duration = min(duration, _S02_DURATION_S)
                cells = _shortened(cells, duration)
            if name == "session_a":
                segments = [self._segment(subject, "baseline", 0, duration)]
            else:
                segments = self._tagged(subject, session, path, duration)
            if name == "session_b":
                segments[0] = segments[0]._replace(condition="baseline_2")
            yield Recording(name, cells, segments)

    def subject_table(self) -> pd.DataFrame:
        active = "Does physical activity regularly?"
        return optional_table(
            self,
            "subject-info.csv",
            text={"gender": "Gender", "protocol": "Protocol", "physically_active": active},
            numbers={"age": "Age", "height_cm": "Height (cm)", "weight_kg": "Weight (kg)"},
        )


def load_wearable_stress(
    path: PathLike,
    *,
    subjects: Subjects = None,
    channels: Channels = None,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Load the stress sessions of Hongn et al. 2025: 36 people, on an Empatica E4.

    Each has the rows ``baseline``, ``tmct`` (mental arithmetic), ``first_rest``, ``second_rest``,
    ``real_opinion``, ``opposite_opinion`` and ``subtract``; S01 to S18 also have ``stroop``.

    Parameters
    ----------
    path : path
        The publisher's folder, with ``Wearable_Dataset`` and ``Stress_Level_v1.csv``.
    subjects : str or list of str, optional
        Such as ``"S01"`` or ``"wearable-stress/f14"``. By default all but f07, whose PPG and
        temperature are invalid; if asked for, they are missing cells.
    channels, return_X_y, progress
        As in `load_stress_predict`.

    Returns
    -------
    study : Bunch
        As from `load_stress_predict`. ``segments`` also has each ``self_report``, from 0 to 10.
    """
    return _WearableStress(path).load(subjects, channels, return_X_y, progress)
