"""PhysioNet's EEG During Mental Arithmetic Tasks."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from .._files import PathLike
from .._formats.cells import Cells
from .._formats.channels import Channels
from .._formats.edf import edf_content
from .._frame.signal import SignalDtype
from ._files import require_signals
from ._labels import CALM, STRESS
from ._source import Recording, Segment, Source, Subjects
from ._subject_tables import optional_table

_RATE = 500
_ELECTRODES = "Fp1 Fp2 F3 F4 F7 F8 T3 T4 C3 C4 T5 T6 P3 P4 O1 O2 Fz Cz Pz A2-A1"
_EEG_LABELS = {f"eeg_{e.lower().replace('-', '_')}": f"EEG {e}" for e in _ELECTRODES.split()}
_EDF_LABELS = {"ecg": "ECG ECG", **_EEG_LABELS}
_CONDITIONS = {"baseline": (1, CALM), "arithmetic": (2, STRESS)}  # file number and label
_WITHOUT_ECG = ("Subject02_1", "Subject13_1", "Subject20_2", "Subject35_2")

_DESCR = """\
EEG During Mental Arithmetic Tasks (eegmat): ECG and EEG of 36 people at 500 Hz, for about three
minutes at rest (calm) and one minute of serial subtraction (stress). Already band-passed.

The labels are the publishers': file _1 is rest and file _2 is arithmetic.

Cite: Zyma et al. 2019, PhysioNet.
Source: https://physionet.org/content/eegmat/
Licence: Open Data Commons Attribution (ODC-By) 1.0."""


class _Eegmat(Source):
    name = "eegmat"
    description = _DESCR
    layout = "Subject00_1.edf, Subject00_2.edf and so on"
    published_subjects = tuple(f"Subject{number:02d}" for number in range(36))
    dtypes: ClassVar = {
        "ecg": SignalDtype(_RATE, "ecg", "mV"),
        **dict.fromkeys(_EEG_LABELS, SignalDtype(_RATE, "eeg", "uV")),
    }

    def _path(self, subject: str, number: int) -> Path:
        return self.folder / f"{subject}_{number}.edf"

    def has(self, subject: str) -> bool:
        return any(self._path(subject, number).is_file() for number, _ in _CONDITIONS.values())

    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        self.note(None, "The last second of each file is flat padding. It is kept.")
        for condition, (number, label) in _CONDITIONS.items():
            if not (path := self._path(subject, number)).is_file():
                self.note(subject, f"{path.name} is not in the folder, so {condition} is missing.")
                continue
            if path.stem in _WITHOUT_ECG and "ecg" in channels:
                self.note(
                    subject, f"The ECG channel of {path.name} shows no heartbeats. It is kept."
                )
            signals = edf_content(path, [_EDF_LABELS[c] for c in channels]).cells
            require_signals(signals, (_EDF_LABELS[name] for name in channels), path)
            cells: Cells = {name: signals[_EDF_LABELS[name]] for name in channels}
            duration = cells[channels[0]].duration
            yield Recording(condition, cells, [Segment(0.0, duration, label, condition)])

    def subject_table(self) -> pd.DataFrame:
        numbers = {
            "age": "Age",
            "recording_year": "Recording year",
            "subtractions": "Number of subtractions",
            "count_quality": "Count quality",
        }
        return optional_table(self, "subject-info.csv", {"gender": "Gender"}, numbers)


def load_eegmat(
    path: PathLike,
    *,
    subjects: Subjects = None,
    channels: Channels = None,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Load eegmat (Zyma et al. 2019): ECG and EEG of 36 people. Needs ``skaffect[io]``.

    Each has the rows ``baseline`` and ``arithmetic``.

    Parameters
    ----------
    path : path
        The publisher's folder, with ``Subject00_1.edf`` and so on.
    subjects : str or list of str, optional
        Such as ``"Subject00"`` or ``"eegmat/Subject00"``; by default all.
    channels : str or list of str, optional
        By default ``ecg``. ``"eeg"`` stands for all of ``eeg_fp1``, ``eeg_cz`` and so on.
    return_X_y, progress
        As in `load_stress_predict`.

    Returns
    -------
    study : Bunch
        As from `load_stress_predict`.
    """
    return _Eegmat(path).load(subjects, channels, return_X_y, progress)
