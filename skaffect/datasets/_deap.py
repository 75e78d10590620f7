"""DEAP, from its preprocessed Python or MATLAB files."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._files import PathLike
from .._formats.channels import Channels
from .._formats.pickles import read_pickle
from .._frame.kinds import ARBITRARY_UNIT
from .._frame.signal import Signal, SignalDtype
from ._files import laid_out, number_in, read_columns, read_matlab, shaped
from ._labels import GENEVA_ELECTRODES, QUADRANTS
from ._source import Recording, Source, Subjects, conductance, eeg_dtypes

_RATE = 128
_BEFORE_STIMULUS_S = 3
_RATINGS = ("valence", "arousal", "dominance", "liking")  # as stored
_SKIN_CELSIUS = (15, 45)

_DESCR = """\
DEAP: 32 people watched 40 one-minute music videos, with EEG and peripheral signals but no ECG,
preprocessed to 128 Hz. The ratings are the participants' own.

Cite: Koelstra et al. 2012, DEAP: A Database for Emotion Analysis Using Physiological Signals, IEEE
Transactions on Affective Computing.
Licence: the publishers' end-user agreement."""


class _Deap(Source):
    name = scale = "deap"
    description = _DESCR
    layout = "data_preprocessed_python/s01.dat and so on, or s01.mat"
    published_subjects = tuple(f"s{number:02d}" for number in range(1, 33))
    dtypes: ClassVar = {  # in the order of the file's channels
        **eeg_dtypes(GENEVA_ELECTRODES, _RATE, None),
        **dict.fromkeys(["eog_horizontal", "eog_vertical"], SignalDtype(_RATE, "eog")),
        **dict.fromkeys(["emg_zygomaticus", "emg_trapezius"], SignalDtype(_RATE, "emg")),
        **{
            kind: SignalDtype(_RATE, kind, ARBITRARY_UNIT)
            for kind in ("eda", "resp", "ppg", "temp")
        },
    }
    target_names = QUADRANTS

    def _path(self, subject: str) -> Path | None:
        return self.files.find(f"{subject}.dat") or self.files.find(f"{subject}.mat")

    def has(self, subject: str) -> bool:
        return bool(self._path(subject))

    @cached_property
    def _table(self) -> pd.DataFrame:
        columns = ["Participant_id", "Experiment_id", "Valence", "Arousal", "Familiarity"]
        path = self.optional_file("participant_ratings.csv")
        table = read_columns(path, columns) if path else pd.DataFrame(columns=columns)
        return table.sort_values("Experiment_id")

    def _familiarity(self, subject: str, labels: Array) -> Array | None:
        """Return it if the publisher's table confirms that the trials are in the videos' order."""
        own = self._table[self._table["Participant_id"] == number_in(subject)]
        theirs = own[["Valence", "Arousal"]].to_numpy(float)
        if len(own) == len(labels) and np.allclose(theirs, labels[:, :2], atol=0.011):
            return own["Familiarity"].to_numpy()
        self.note(
            subject if len(self._table) else None,
            "participant_ratings.csv does not confirm that a trial's number is its video's, so "
            "familiarity is missing. The other ratings are stored with the signals.",
        )
        return None

    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        path = self._path(subject) or self.folder
        content = (read_matlab if path.suffix.lower() == ".mat" else read_pickle)(path)
        with laid_out(path, "data and labels"):
            trials = shaped(content["data"], path, "data", None, len(self.dtypes), None)
            labels = shaped(content["labels"], path, "labels", len(trials), len(_RATINGS))
        familiarity = self._familiarity(subject, labels)
        for i, trial in enumerate(trials):
            columns = dict(zip(self.dtypes, trial, strict=True))
            ratings = dict(zip(_RATINGS, labels[i], strict=True))
            if familiarity is not None and not np.isnan(familiarity[i]):
                ratings["familiarity"] = familiarity[i]
            samples = {channel: columns[channel] for channel in channels}
            yield self.trial(subject, f"trial_{i + 1:02d}", samples, ratings, _BEFORE_STIMULUS_S)
        if familiarity is not None and np.isnan(familiarity).any():
            self.note(subject, "Some familiarity ratings are missing.")

    def finish(self, read: list[Recording]) -> None:
        """Give eda and temp their units, unless the samples show that a baseline was subtracted."""
        for name, (low, high) in {"eda": (0, np.inf), "temp": _SKIN_CELSIUS}.items():
            rows = [(r.cells, np.asarray(r.cells[name])) for r in read if name in r.cells]
            is_level = not any(((x <= low) | (x > high)).any() for _, x in rows)
            dtype = SignalDtype(_RATE, name) if is_level else self.dtypes[name]
            for cells, x in rows:
                if name == "eda":
                    x = conductance(x) if is_level else -x
                cells[name] = Signal(x, dtype)
            if not is_level:
                change = " It is negated, so that responses rise." if name == "eda" else ""
                self.note(
                    None,
                    f"{name} has values that no skin has, as if a baseline had been subtracted, "
                    f"so its unit is arbitrary.{change}",
                )


def load_deap(
    path: PathLike,
    *,
    subjects: Subjects = None,
    channels: Channels = None,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Load your copy of DEAP (Koelstra et al. 2012): 32 people who watched music videos.

    Each has the rows ``trial_01`` to ``trial_40``, without the 3 s before the video. ``eda`` is in
    µS only if every resistance that is read is positive; else it is the negated resistance.

    Parameters
    ----------
    path : path
        A folder with ``s01.dat`` or ``s01.mat`` and so on at any depth.
    subjects : str or list of str, optional
        Such as ``"s01"`` or ``"deap/s01"``; by default all in the folder.
    channels : str or list of str, optional
        Names or kinds. By default two EOG and two EMG columns, ``eda``, ``resp``, ``ppg`` and
        ``temp``; ``"eeg"`` gives 32 more.
    return_X_y, progress
        As in `load_stress_predict`.

    Returns
    -------
    study : Bunch
        As from `load_stress_predict`. ``target`` is the quadrant of arousal and valence, cut at the
        middle of the scale, which is high. ``ratings`` has four dimensions from 1 to 9, and
        familiarity where ``participant_ratings.csv`` is in the folder.
    """
    return _Deap(path).load(subjects, channels, return_X_y, progress)
