"""MAHNOB-HCI's emotion elicitation experiment."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar
from xml.etree import ElementTree

import numpy as np

from .._dsp.jit import Array
from .._files import PathLike
from .._formats.channels import Channels
from .._formats.edf import edf_content
from .._frame.signal import SignalDtype
from ._files import require_signals
from ._labels import GENEVA_ELECTRODES, QUADRANTS
from ._source import Recording, Source, Subjects, conductance, eeg_dtypes

_RATE = 256
_TRIALS = range(1, 21)
_MARGIN_S = 30  # about this much is recorded before and after each stimulus
_MOST_US = 1000  # far above any skin's conductance, and far below its resistance in ohms
_EEG = eeg_dtypes(GENEVA_ELECTRODES, _RATE, "uV")
_LABELS = {
    "ecg": ("EXG2", "EXG3"),  # a lead is the difference of two electrodes
    "eda": ("GSR1",),
    "resp": ("Resp",),
    "temp": ("Temp",),
    **{f"exg{n}": (f"EXG{n}",) for n in (1, 2, 3)},
    **{name: (label,) for name, label in zip(_EEG, GENEVA_ELECTRODES, strict=True)},
}
_RATINGS = {
    "valence": "feltVlnc",
    "arousal": "feltArsl",
    "dominance": "feltCtrl",
    "predictability": "feltPred",
    "emotion": "feltEmo",
}

_DESCR = """\
MAHNOB-HCI: 27 people watched up to 20 videos, with ECG, skin response, respiration, temperature
and EEG at 256 Hz. The ratings are the participants' own. The rating emotion is a code: 0 neutral,
1 anger, 2 disgust, 3 fear, 4 joy, 5 sadness, 6 surprise, 11 amusement, 12 anxiety.

Cite: Soleymani et al. 2012, A Multimodal Database for Affect Recognition and Implicit Tagging,
IEEE Transactions on Affective Computing.
Licence: the publishers' end-user agreement."""


class _Mahnob(Source):
    name = "mahnob"
    scale = "mahnob-hci"
    description = _DESCR
    layout = "Sessions/2/session.xml, its .bdf file and so on"
    published_subjects = tuple(f"P{number:02d}" for number in range(1, 31))
    unlabelled: ClassVar = dict.fromkeys(["P12", "P15", "P26"], "No rated trials were published.")
    dtypes: ClassVar = {
        "ecg": SignalDtype(_RATE, "ecg", "uV"),
        "eda": SignalDtype(_RATE, "eda"),
        "resp": SignalDtype(_RATE, "resp", "uV"),
        "temp": SignalDtype(_RATE, "temp"),
        **dict.fromkeys(["exg1", "exg2", "exg3"], SignalDtype(_RATE, "other", "uV")),
        **_EEG,
    }
    default_channels = ("ecg", "eda", "resp", "temp")
    target_names = QUADRANTS
    other_ratings = ("emotion",)

    @cached_property
    def _sessions(self) -> dict[str, dict[int, tuple[Path, dict[str, float], str]]]:
        """By subject and trial: the folder, the ratings, and the stimulus."""
        sessions: dict[str, dict[int, Any]] = {}
        for path in self.files.by_name["session.xml"]:
            try:
                root = ElementTree.fromstring(path.read_bytes())
                is_stimulus = (root.get("experimentType"), root.get("isStim")) == (
                    "emotion elicitation",
                    "1",
                )
                if not (is_stimulus or "feltArsl" in root.attrib):
                    continue
                subject = f"P{int(root.findall('subject')[0].attrib['id']):02d}"
                trial = int(root.attrib["cutNr"]) // 2
                ratings = {ours: float(root.get(key) or "nan") for ours, key in _RATINGS.items()}
            except (ElementTree.ParseError, LookupError, ValueError) as error:
                raise ValueError(
                    f"Expected a session with its subject and cutNr, but {path} is cut short or "
                    f"damaged ({error!r}). Fetch it again."
                ) from error
            session = path.parent, ratings, root.get("mediaFile", "")
            if (
                first := sessions.setdefault(subject, {}).setdefault(trial, session)
            ) is not session:
                raise ValueError(
                    f"Expected one copy of each session, got {first[0]} and {path.parent}."
                )
        return sessions

    def has(self, subject: str) -> bool:
        return subject in self._sessions

    def _stimulus(self, subject: str, name: str, status: Array) -> tuple[float, float]:
        rises = np.flatnonzero((status[1:] != 0) & (status[:-1] == 0)) + 1
        if len(rises) == 2:
            return rises[0] / _RATE, rises[1] / _RATE
        self.note(
            subject,
            f"{name} has {len(rises)} stimulus markers, not 2, so the stimulus is taken to lie "
            f"{_MARGIN_S} s from each end.",
        )
        return _MARGIN_S, len(status) / _RATE - _MARGIN_S

    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        labels = [*dict.fromkeys(label for name in channels for label in _LABELS[name]), "Status"]
        if absent := [trial for trial in _TRIALS if trial not in self._sessions[subject]]:
            self.note(subject, f"The trials {absent} are not in the folder.")
        for trial, (folder, ratings, video) in sorted(self._sessions[subject].items()):
            name, paths = f"trial_{trial:02d}", list(folder.glob("[!.]*.[bB][dD][fF]"))
            if len(paths) != 1:
                self.note(subject, f"{name} has {len(paths)} BDF files, not 1, so it has no row.")
                continue
            cells: dict[str, Any] = edf_content(paths[0], labels).cells
            require_signals(cells, labels, paths[0])
            if rates := {cell.rate for cell in cells.values()} - {_RATE}:
                raise ValueError(f"Expected {_RATE} Hz in {paths[0]}, got {rates}.")
            x = {label: np.asarray(cell) for label, cell in cells.items()}
            # The reader converts the ohms only if the header names them.
            if "eda" in channels and (
                cells["GSR1"].unit != "µS" or np.median(x["GSR1"]) > _MOST_US
            ):
                x["GSR1"] = conductance(x["GSR1"])
            samples = {c: np.subtract.reduce([x[label] for label in _LABELS[c]]) for c in channels}
            start, end = self._stimulus(subject, name, x["Status"])
            recording = self.trial(subject, name, samples, ratings, start, end)
            yield recording._replace(
                segments=[s._replace(stimulus=video) for s in recording.segments]
            )


def load_mahnob(
    path: PathLike,
    *,
    subjects: Subjects = None,
    channels: Channels = None,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Load your copy of MAHNOB-HCI (Soleymani et al. 2012): 27 people. Needs ``skaffect[io]``.

    Each has up to 20 rows, ``trial_01`` and so on, from the stimulus' first marker to its second.
    The 30 s on either side are in ``recordings``.

    Parameters
    ----------
    path : path
        A folder with ``Sessions`` at any depth.
    subjects : str or list of str, optional
        Such as ``"P01"`` or ``"mahnob/P01"``; by default all in the folder.
    channels : str or list of str, optional
        Names or kinds. By default ``ecg`` (EXG2 minus EXG3), ``eda``, ``resp`` and ``temp``.
        ``exg1`` to ``exg3`` are the single ECG electrodes, and ``"eeg"`` gives 32 more.
    return_X_y, progress
        As in `load_stress_predict`.

    Returns
    -------
    study : Bunch
        As from `load_stress_predict`. ``target`` is the quadrant of arousal and valence, cut at the
        middle of the scale, which is high. ``ratings`` has four dimensions from 1 to 9 and the code
        of the felt emotion. ``segments`` also names each ``stimulus``.
    """
    return _Mahnob(path).load(subjects, channels, return_X_y, progress)
