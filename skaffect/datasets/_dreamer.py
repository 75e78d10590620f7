"""DREAMER: ECG and EEG during film clips."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._files import PathLike
from .._formats.channels import Channels
from .._frame.signal import SignalDtype
from ._files import cell_list, laid_out, number_in, read_matlab, shaped
from ._labels import EMOTIV_ELECTRODES, QUADRANTS
from ._source import Recording, Source, Subjects, eeg_dtypes

_STREAMS = {  # each in the order of the file's columns
    "ECG": dict.fromkeys(["ecg_1", "ecg_2"], SignalDtype(256, "ecg")),
    "EEG": eeg_dtypes(EMOTIV_ELECTRODES, 128, None),
}
_SCORES = {"valence": "ScoreValence", "arousal": "ScoreArousal", "dominance": "ScoreDominance"}

_DESCR = """\
DREAMER: 23 people watched 18 film clips, each after a neutral one, with ECG at 256 Hz and EEG at
128 Hz. The ratings are the participants' own.

Cite: Katsigiannis and Ramzan 2018, DREAMER: A Database for Emotion Recognition Through EEG and ECG
Signals From Wireless Low-cost Off-the-Shelf Devices, IEEE J. Biomedical and Health Informatics.
Licence: the publishers' end-user agreement."""


class _Dreamer(Source):
    name = scale = "dreamer"
    description = _DESCR
    layout = "DREAMER.mat"
    published_subjects = tuple(f"S{number:02d}" for number in range(1, 24))
    dtypes: ClassVar = _STREAMS["ECG"] | _STREAMS["EEG"]
    target_names = QUADRANTS

    @cached_property
    def _path(self) -> Path | None:
        return self.folder if self.folder.is_file() else self.files.find(self.layout)

    @cached_property
    def _people(self) -> dict[str, Any]:
        if self._path is None:
            return {}
        with laid_out(self._path, "the struct DREAMER"):
            content = read_matlab(self._path)["DREAMER"]
            rates = [content[f"{stream}_SamplingRate"] for stream in _STREAMS]
            electrodes = cell_list(content["EEG_Electrodes"])
            if rates != [256, 128] or electrodes != EMOTIV_ELECTRODES:
                raise ValueError(
                    f"Expected 256 and 128 Hz and {EMOTIV_ELECTRODES} in {self._path}, got "
                    f"{rates} and {electrodes}. Use the publisher's file."
                )
            return dict(zip(self.published_subjects, cell_list(content["Data"]), strict=False))

    def has(self, subject: str) -> bool:
        return subject in self._people

    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        path, person = self._path or self.folder, self._people[subject]
        if "ecg_1" in channels or "ecg_2" in channels:
            self.note(None, "The ECG's unit is unconfirmed, and so is which lead each column is.")
        with laid_out(path, f"the signals and scores of each clip of {subject}"):
            # One file holds everybody, so let go of each person's arrays as they are copied.
            streams = {stream: person.pop(stream) for stream in _STREAMS}

            def samples(part: str, clip: int) -> dict[str, Array]:
                columns: dict[str, Array] = {}
                for stream, names in _STREAMS.items():
                    x = cell_list(streams[stream][part])[clip]
                    x = shaped(x, path, f"{subject}'s {stream}", None, len(names))
                    columns.update(zip(names, x.T, strict=True))
                return {channel: columns[channel] for channel in channels}

            for clip in range(len(cell_list(streams["ECG"]["stimuli"]))):
                name, before = f"clip_{clip + 1:02d}", f"baseline_{clip + 1:02d}"
                cells = self.checked_cells(subject, before, samples("baseline", clip))
                yield Recording(before, cells, [])
                ratings = {ours: np.ravel(person[theirs])[clip] for ours, theirs in _SCORES.items()}
                yield self.trial(subject, name, samples("stimuli", clip), ratings)

    def subject_table(self) -> pd.DataFrame:
        rows = [
            (number_in(person.get("Age")), str(person.get("Gender", "")).lower())
            for person in self._people.values()
        ]
        return pd.DataFrame(rows, list(self._people), ["age", "gender"]).astype({"age": float})


def load_dreamer(
    path: PathLike,
    *,
    subjects: Subjects = None,
    channels: Channels = None,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Load your copy of DREAMER (Katsigiannis and Ramzan 2018): 23 people who watched film clips.

    Each has the rows ``clip_01`` to ``clip_18``. The neutral clip before each is in ``recordings``,
    as ``baseline_01`` and so on. One file holds everybody, and is read whole.

    Parameters
    ----------
    path : path
        ``DREAMER.mat``, or a folder with it.
    subjects : str or list of str, optional
        Such as ``"S01"`` or ``"dreamer/S01"``; by default all in the folder.
    channels : str or list of str, optional
        Names or kinds. By default ``ecg_1`` and ``ecg_2``; ``"eeg"`` gives 14 more.
    return_X_y, progress
        As in `load_stress_predict`.

    Returns
    -------
    study : Bunch
        As from `load_stress_predict`. ``target`` is the quadrant of arousal and valence, cut at the
        middle of the scale, which is high. ``ratings`` has valence, arousal and dominance, from 1
        to 5.
    """
    return _Dreamer(path).load(subjects, channels, return_X_y, progress)
