"""The Stress-Predict data set."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .._dsp.jit import Array
from .._files import PathLike
from .._formats.channels import Channels
from .._formats.e4 import Session
from .._formats.folder import read_text
from .._formats.table import Table
from ._labels import CALM, STRESS
from ._source import Recording, Segment, Subjects
from ._wrist import WristSource, read_session

_LABEL_FILE = "Processed_data/Improved_All_Combined_hr_rsp_binary.csv"
_PROTOCOL = {
    "baseline": CALM,
    "stroop": STRESS,
    "rest1": CALM,
    "interview": STRESS,
    "rest2": CALM,
    "hyperventilation": STRESS,
    "rest3": CALM,
}
_MOST_UNLABELLED_S = 15  # the labels follow HR.csv, which starts 10 s late
_ENDS_NOTE = (
    "The first and last labels are extended by a few seconds, to the ends of the EDA. "
    "The row rest3 stops where its shortest channel does."
)

_DESCR = """\
Stress-Predict: 35 people wore an Empatica E4 through a Stroop test, an interview and a
hyperventilation task (stress), with rest before and after each (calm).

The labels are the publishers', from their table at 1 Hz. The tasks come in a fixed order, so
elapsed time gives the label away.

Cite: Iqbal et al. 2022, doi:10.3390/s22218135.
Source: https://github.com/italha-d/Stress-Predict-Dataset
Licence: MIT."""


class _StressPredict(WristSource):
    name = "stress-predict"
    description = _DESCR
    layout = f"Raw_data/S02/EDA.csv and so on, and {_LABEL_FILE}"
    published_subjects = tuple(f"S{number:02d}" for number in range(1, 36))
    unlabelled: ClassVar = {"S01": "The publishers' table has no labels for this subject."}

    def has(self, subject: str) -> bool:
        return (self.folder / "Raw_data" / subject).is_dir()

    @cached_property
    def _labels(self) -> tuple[Array, Array, Array]:
        """Each labelled second's participant, Unix time and label, in order of time."""
        columns = ("Participant", "Time(sec)", "Label")
        if not (self.folder / _LABEL_FILE).parent.is_dir():
            raise FileNotFoundError(f"Expected the labels in {self.folder / _LABEL_FILE}.")
        table = Table.with_columns(read_text(self.folder / _LABEL_FILE), columns)
        participants, times, labels = table.numbers(columns)
        is_whole = np.isfinite(participants + times) & np.isin(labels, (CALM, STRESS))
        table.require(is_whole, "a participant, a time and the label 0 or 1")
        order = np.argsort(times, kind="stable")
        return participants[order], times[order], labels[order]

    def _boundaries(self, subject: str, start: float, duration: float) -> list[float]:
        """Return the seconds at which the conditions start, and the last one's end."""
        participants, times, labels = self._labels
        own = participants == int(subject[1:])
        seconds, labels = times[own] - start, labels[own]
        firsts = np.flatnonzero(np.diff(labels, prepend=np.nan))
        if labels[firsts].tolist() != list(_PROTOCOL.values()):
            problem = f"{len(firsts)} runs of labels, not rest and stress in turn 7 times"
        elif max(abs(seconds[0]), abs(seconds[-1] - duration)) > _MOST_UNLABELLED_S:
            problem = f"labels from {seconds[0]:g} to {seconds[-1]:g} s of {duration:g} s recorded"
        elif (steps := np.diff(seconds)).max() > 1:
            problem = f"no labels for a while after {seconds[steps.argmax()]:g} s"
        else:
            return [0.0, *seconds[firsts[1:]], duration]
        raise ValueError(
            f"Expected a label for each second of {subject} in {self.folder / _LABEL_FILE}, got "
            f"{problem}. It or the session is cut short or edited; use the publisher's files."
        )

    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        session = Session(self.folder / "Raw_data" / subject)
        cells, duration = read_session(session, channels)
        times = self._boundaries(subject, session.start, duration)
        self.note(None, _ENDS_NOTE)
        segments = [
            Segment(times[i], times[i + 1], label, condition)
            for i, (condition, label) in enumerate(_PROTOCOL.items())
        ]
        yield Recording("session", cells, segments)


def load_stress_predict(
    path: PathLike,
    *,
    subjects: Subjects = None,
    channels: Channels = None,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Load Stress-Predict (Iqbal et al. 2022): 34 labelled people, on an Empatica E4.

    Each has the rows ``baseline``, ``stroop``, ``rest1``, ``interview``, ``rest2``,
    ``hyperventilation`` and ``rest3``.

    Parameters
    ----------
    path : path
        The publisher's folder, with ``Raw_data`` and ``Processed_data``.
    subjects : str or list of str, optional
        Such as ``"S02"`` or ``"stress-predict/S02"``. By default all but S01, who has no labels.
    channels : str or list of str, optional
        Names or kinds, as in `skaffect.io.read_e4`. By default ``bvp``, ``eda`` and ``temp``:
        the accelerometer would recognise the task's movements, and not the stress.
    return_X_y : bool, default=False
        Return ``(data, target)`` alone.
    progress : bool, optional
        Whether to show a progress bar; by default only in a terminal.

    Returns
    -------
    study : Bunch
        - ``data``: one row per labelled segment, indexed by subject and condition.
        - ``target``, ``target_names``: 0 for calm and 1 for stress.
        - ``ratings``: self-reports, indexed like ``data``; this data set has none.
        - ``recordings``: the uncut sessions.
        - ``segments``: where each row of ``data`` lies in them, as `cut` takes it.
        - ``subjects``: a table of what the publisher says about each.
        - ``excluded``: a dict of the subjects left out unasked, with the reasons.
        - ``known_issues``: a table of what was mended or is missing.
        - ``DESCR``: with the citation and the licence.
    """
    return _StressPredict(path).load(subjects, channels, return_X_y, progress)
