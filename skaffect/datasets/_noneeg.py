"""PhysioNet's Non-EEG Dataset for Assessment of Neurological Status."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import pandas as pd

from .._files import PathLike
from .._formats.channels import Channels
from .._formats.wfdb import wfdb_content
from .._frame.kinds import ARBITRARY_UNIT
from .._frame.signal import SignalDtype
from ._files import laid_out
from ._source import Recording, Segment, Source, Subjects
from ._subject_tables import numbered_table

_COLUMNS = {  # each one's record, name there and type
    "eda": ("AccTempEDA", "EDA", SignalDtype(8, "eda", ARBITRARY_UNIT)),
    "temp": ("AccTempEDA", "temp", SignalDtype(8, "temp")),
    "hr": ("SpO2HR", "hr", SignalDtype(1, "other", "bpm")),
    "spo2": ("SpO2HR", "SpO2", SignalDtype(1, "other", "%")),
    **{f"acc_{a}": ("AccTempEDA", f"a{a}", SignalDtype(8, "acc", ARBITRARY_UNIT)) for a in "xyz"},
}
_STATES = ("Relax", "PhysicalStress", "CognitiveStress", "EmotionalStress")
_PROTOCOL = {
    "baseline": 0,
    "physical": 1,
    "relax_2": 0,
    "emotional_brief": 3,
    "cognitive": 2,
    "relax_3": 0,
    "emotional": 3,
    "relax_4": 0,
}

_DESCR = """\
The Non-EEG Dataset for Assessment of Neurological Status: 20 people relaxed, and were stressed
physically, cognitively and emotionally. EDA, temperature and acceleration at 8 Hz; heart rate and
SpO2 at 1 Hz.

The labels are the publishers'. The stages come in a fixed order, so elapsed time gives the label
away.

Cite: Birjandtalab et al. 2016, PhysioNet.
Source: https://physionet.org/content/noneeg/1.0.0/
Licence: Open Data Commons Attribution (ODC-By) 1.0."""


class _Noneeg(Source):
    name = "noneeg"
    description = _DESCR
    layout = "Subject1_AccTempEDA.hea, Subject1_SpO2HR.hea and so on"
    published_subjects = tuple(f"Subject{number}" for number in range(1, 21))
    dtypes: ClassVar = {name: column[-1] for name, column in _COLUMNS.items()}
    target_names = ("relax", "physical", "cognitive", "emotional")

    def has(self, subject: str) -> bool:
        return bool(self.files.find(f"{subject}_AccTempEDA.hea"))

    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        records = {
            "AccTempEDA": wfdb_content(path := self.files.require(f"{subject}_AccTempEDA.hea"))
        }
        if {"hr", "spo2"} & set(channels):
            records["SpO2HR"] = wfdb_content(self.files.require(f"{subject}_SpO2HR.hea"))
            self.note(
                None, "hr and spo2 outlast the rest by 6 s, and are taken to start with them."
            )
        markers = records["AccTempEDA"].markers
        if (stages := [m[2] for m in markers]) != [_STATES[n] for n in _PROTOCOL.values()]:
            raise ValueError(
                f"Expected the 8 stages of the protocol in {path.with_suffix('.atr')}, got "
                f"{stages}. It is absent, cut short or edited; use the publisher's file."
            )
        with laid_out(path, "the publisher's channels"):
            samples = {c: records[_COLUMNS[c][0]].cells[_COLUMNS[c][1]] for c in channels}
            times = [*(m[0] for m in markers), records["AccTempEDA"].cells["EDA"].duration]
        segments = [
            Segment(times[i], times[i + 1], label, condition)
            for i, (condition, label) in enumerate(_PROTOCOL.items())
        ]
        yield Recording("session", self.checked_cells(subject, "session", samples), segments)

    def subject_table(self) -> pd.DataFrame:
        numbers = {"age": "age", "height_cm": "height/cm", "weight_kg": "weight/kg"}
        return numbered_table(self, "subjectinfo.csv", "subject", {"gender": "gender"}, numbers)


def load_noneeg(
    path: PathLike,
    *,
    subjects: Subjects = None,
    channels: Channels = None,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Load PhysioNet's noneeg (Birjandtalab et al. 2016): 20 people. Needs ``skaffect[io]``.

    Each has the rows ``baseline``, ``physical``, ``relax_2``, ``emotional_brief`` (40 s),
    ``cognitive``, ``relax_3``, ``emotional`` and ``relax_4``.

    Parameters
    ----------
    path : path
        The publisher's folder, with ``Subject1_AccTempEDA.hea`` and so on.
    subjects : str or list of str, optional
        Such as ``"Subject1"`` or ``"noneeg/Subject1"``; by default all in the folder.
    channels : str or list of str, optional
        Names or kinds. By default ``eda``, whose unit is arbitrary, ``temp``, ``hr`` and ``spo2``;
        ``"acc"`` gives three more.
    return_X_y, progress
        As in `load_stress_predict`.

    Returns
    -------
    study : Bunch
        As from `load_stress_predict`. ``target`` is 0 for relax, and 1 to 3 for physical, cognitive
        and emotional stress.
    """
    return _Noneeg(path).load(subjects, channels, return_X_y, progress)
