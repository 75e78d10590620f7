"""ASCERTAIN, from its raw MATLAB files and self-reports."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._files import PathLike
from .._formats.channels import Channels
from .._frame.kinds import ARBITRARY_UNIT
from .._frame.signal import SignalDtype
from ._files import laid_out, read_matlab, shaped
from ._labels import QUADRANTS
from ._source import Recording, Source, Subjects

_CLIPS = 36
_RATINGS = ("arousal", "valence", "engagement", "liking", "familiarity")  # as stored
_RATES = {"ECG": 256, "GSR": 128, "EEG": 128}
_TRAITS = ("extraversion", "agreeableness", "conscientiousness", "emotional_stability", "openness")
_LAST_WITH_SLOW_EEG = 36
_SHORTEST_CLIP_S = 50
# Each column's file, kind and position there. The ECG is last, with or without acceleration.
_COLUMNS = {
    "ecg_right": ("ECG", "ecg", -2),
    "ecg_left": ("ECG", "ecg", -1),
    "eda": ("GSR", "eda", 4),
    **{f"acc_{axis}": ("GSR", "acc", 1 + i) for i, axis in enumerate("xyz")},
    **{f"eeg_{row + 1}": ("EEG", "eeg", row) for row in range(8)},
}
_CAVEATS = {
    "ECG": "The publishers grade 142 ECG trials as missing, mostly of P02, P08, P18, P19, P23 and "
    "P24. Their Data_Quality_Evaluation.xlsx is not read.",
    "GSR": "eda and acc are as stored, in an undocumented unit: eda may be resistance or undecoded "
    "sensor words. The publishers grade 50 trials as missing.",
    "EEG": "What the eight rows hold is unconfirmed; probably only eeg_1 is raw EEG. Each 32 Hz "
    "sample of P01 to P36 is repeated four times; the others' 128 Hz is approximate.",
}
_NINTH_ROW = (
    "The EEG has nine rows. The first eight are returned; that they are the same eight as other "
    "people's is unconfirmed."
)

_DESCR = """\
ASCERTAIN: 58 people watched 36 film clips, with ECG, skin response and single-electrode EEG. The
ratings and personality scores are the participants' own.

Cite: Subramanian et al. 2018, ASCERTAIN: Emotion and Personality Recognition Using Commercial
Sensors, IEEE Transactions on Affective Computing.
Licence: the publishers' end-user agreement."""


class _Ascertain(Source):
    name = scale = "ascertain"
    description = _DESCR
    layout = "ECGData/Movie_P01/ECG_Clip1.mat and so on, and Dt_SelfReports.mat"
    published_subjects = tuple(f"P{number:02d}" for number in range(1, 59))
    dtypes: ClassVar = {
        name: SignalDtype(_RATES[stream], kind, ARBITRARY_UNIT)
        for name, (stream, kind, _) in _COLUMNS.items()
    }
    target_names = QUADRANTS

    def _path(self, subject: str, stream: str, clip: int) -> Path | None:
        return self.files.find(f"{stream}_Clip{clip}.mat", f"Movie_{subject}")

    def has(self, subject: str) -> bool:
        return any(self._path(subject, s, clip) for clip in range(1, _CLIPS + 1) for s in _RATES)

    @cached_property
    def _ratings(self) -> Array:
        """They are in the clips' order, like the files: Dt_Order_Movie.mat must not be applied."""
        with laid_out(path := self.files.require("Dt_SelfReports.mat"), "Ratings"):
            shape = len(_RATINGS), len(self.published_subjects), _CLIPS
            return shaped(read_matlab(path)["Ratings"], path, "Ratings", *shape)

    def _samples(self, subject: str, stream: str, clip: int) -> Array:
        """Return a file's columns, with no rows if it is absent."""
        if not (path := self._path(subject, stream, clip)):
            return np.empty((0, 8))
        content = read_matlab(path)
        with laid_out(path, f"the {stream} samples"):
            if stream == "EEG":
                x = content["ThsEEG" if "ThsEEG" in content else "ThisEEG"]
                is_slow = int(subject[1:]) <= _LAST_WITH_SLOW_EEG
                if np.ndim(x) == 2 and len(x) == 9:  # as for P35 and P36
                    self.note(subject, _NINTH_ROW)
                    x = x[:8]
                return shaped(x, path, "the EEG", 8, None).T.repeat(4 if is_slow else 1, axis=0)
            x = content[f"Data_{stream}"]
        width = 5 if stream == "GSR" else 3 if np.shape(x)[1:] == (3,) else 6
        x = shaped(x, path, f"Data_{stream}", None, width)
        seconds = len(x) / _RATES[stream]
        if len(x) and seconds < _SHORTEST_CLIP_S:
            self.note(
                subject, f"{path.name} lasts {seconds:.3g} s, less than any clip. It is kept."
            )
        if len(x) and abs((span := (x[-1, 0] - x[0, 0]) / 1000) - seconds) > 0.1 + 0.02 * seconds:
            self.note(
                subject, f"{path.name} has {seconds:.4g} s of samples, timed over {span:.4g} s."
            )
        return x

    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        streams = dict.fromkeys(_COLUMNS[channel][0] for channel in channels)
        for stream in streams:
            self.note(None, _CAVEATS[stream])
        for clip, values in enumerate(self._ratings[:, int(subject[1:]) - 1].T, 1):
            read = {stream: self._samples(subject, stream, clip) for stream in streams}
            samples = {c: read[_COLUMNS[c][0]][:, _COLUMNS[c][2]] for c in channels}
            ratings = dict(zip(_RATINGS, values, strict=True))
            yield self.trial(subject, f"clip_{clip:02d}", samples, ratings)

    def subject_table(self) -> pd.DataFrame:
        if not (path := self.optional_file("Dt_Personality.mat")):
            return pd.DataFrame(columns=_TRAITS, dtype=float)
        with laid_out(path, "Personality"):
            shape = len(self.published_subjects), len(_TRAITS)
            scores = shaped(read_matlab(path)["Personality"], path, "Personality", *shape)
        return pd.DataFrame(scores, self.published_subjects, _TRAITS)


def load_ascertain(
    path: PathLike,
    *,
    subjects: Subjects = None,
    channels: Channels = None,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Load your copy of ASCERTAIN (Subramanian et al. 2018): 58 people who watched film clips.

    Each has the rows ``clip_01`` to ``clip_36``. A channel whose file is absent is a missing cell.

    Parameters
    ----------
    path : path
        A folder with both the raw archive and ``ASCERTAIN_Features`` unpacked in it.
    subjects : str or list of str, optional
        Such as ``"P01"`` or ``"ascertain/P01"``; by default all in the folder.
    channels : str or list of str, optional
        Names or kinds. By default ``ecg_right``, ``ecg_left`` and ``eda``, whose unit is unknown.
        ``"acc"`` gives the skin sensor's axes, and ``"eeg"`` the headset's eight rows.
    return_X_y, progress
        As in `load_stress_predict`.

    Returns
    -------
    study : Bunch
        As from `load_stress_predict`. ``target`` is the quadrant of arousal and valence, cut at the
        middle of the scale, which is high. ``ratings`` has five dimensions, on the scales in
        ``SCALES``. ``subjects`` has the five personality scores.
    """
    return _Ascertain(path).load(subjects, channels, return_X_y, progress)
