"""AMIGOS, from its preprocessed MATLAB files."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .._files import PathLike
from .._formats.channels import Channels
from .._frame.signal import SignalDtype
from ._files import cell_list, laid_out, read_matlab, shaped
from ._labels import EMOTIV_ELECTRODES, QUADRANTS
from ._source import Recording, Source, Subjects, conductance, eeg_dtypes
from ._subject_tables import numbered_table

_RATE = 128
_BEFORE_STIMULUS_S = 5
_VIDEOS = {"all": slice(None), "short": slice(16), "long": slice(16, None)}
_EMOTIONS = ("neutral", "disgust", "happiness", "surprise", "anger", "fear", "sadness")
_RATINGS = ("arousal", "valence", "dominance", "liking", "familiarity", *_EMOTIONS)  # as stored
_WITH_INVALID_TRIALS = ("P09", "P12", "P21", "P22", "P23", "P24", "P33")

_DESCR = """\
AMIGOS: 40 people watched 16 short videos, and most also 4 long ones, with ECG, skin response and
EEG, preprocessed to 128 Hz. The ratings are the participants' own.

Cite: Miranda-Correa et al. 2021, AMIGOS: A Dataset for Affect, Personality and Mood Research on
Individuals and Groups, IEEE Transactions on Affective Computing.
Licence: the publishers' end-user agreement."""


class _Amigos(Source):
    name = scale = "amigos"
    description = _DESCR
    layout = "Data_Preprocessed_P01.mat and so on"
    published_subjects = tuple(f"P{number:02d}" for number in range(1, 41))
    dtypes: ClassVar = {  # in the order of the file's columns
        **eeg_dtypes(EMOTIV_ELECTRODES, _RATE, None),
        **dict.fromkeys(["ecg_right", "ecg_left"], SignalDtype(_RATE, "ecg")),
        "eda": SignalDtype(_RATE, "eda"),
    }
    target_names = QUADRANTS
    other_ratings = _EMOTIONS

    def __init__(self, path: PathLike, videos: str) -> None:
        if videos not in _VIDEOS:
            raise ValueError(f"Expected videos among {list(_VIDEOS)}, got {videos!r}.")
        super().__init__(path)
        self._videos = _VIDEOS[videos]

    def has(self, subject: str) -> bool:
        return bool(self.files.find(f"Data_Preprocessed_{subject}.mat"))

    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        if subject in _WITH_INVALID_TRIALS:
            self.note(
                subject, "Some trials are known to be invalid; many studies drop this person."
            )
        if "eda" in channels:
            self.note(None, "eda is converted from ohms, a unit that only one source confirms.")
        content = read_matlab(path := self.files.require(f"Data_Preprocessed_{subject}.mat"))
        with laid_out(path, "joined_data, labels_selfassessment and VideoIDs for each video"):
            signals, labels, videos = (
                cell_list(content[key])
                for key in ("joined_data", "labels_selfassessment", "VideoIDs")
            )
            for i in range(len(signals))[self._videos]:
                name = f"video_{videos[i]}".replace("'", "") if np.size(videos[i]) else f"cell_{i}"
                x = shaped(signals[i], path, name, None, len(self.dtypes))
                columns = dict(zip(self.dtypes, x.T, strict=True))
                columns["eda"] = conductance(columns["eda"])
                ratings = {}
                if np.size(labels[i]):
                    values = shaped(labels[i], path, f"the ratings of {name}", len(_RATINGS))
                    ratings = dict(zip(_RATINGS, values, strict=True))
                samples = {channel: columns[channel] for channel in channels}
                yield self.trial(subject, name, samples, ratings, _BEFORE_STIMULUS_S)

    def subject_table(self) -> pd.DataFrame:
        name = "Participant_Questionnaires.xlsx"
        return numbered_table(self, name, "UserID", {"gender": "Gender"}, {"age": "Age"})


def load_amigos(
    path: PathLike,
    *,
    subjects: Subjects = None,
    channels: Channels = None,
    videos: str = "all",
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Load your copy of AMIGOS (Miranda-Correa et al. 2021): 40 people who watched videos.

    Each has a row for each rated video, such as ``video_10``, without the 5 s before it.

    Parameters
    ----------
    path : path
        A folder with ``Data_Preprocessed_P01.mat`` and so on at any depth.
    subjects : str or list of str, optional
        Such as ``"P01"`` or ``"amigos/P01"``; by default all in the folder.
    channels : str or list of str, optional
        Names or kinds. By default ``ecg_right``, ``ecg_left`` and ``eda``; ``"eeg"`` gives 14 more.
    videos : {"all", "short", "long"}, default="all"
        The 16 short videos, the 4 long ones, or both.
    return_X_y, progress
        As in `load_stress_predict`.

    Returns
    -------
    study : Bunch
        As from `load_stress_predict`. ``target`` is the quadrant of arousal and valence, cut at the
        middle of the scale, which is high. ``ratings`` has five dimensions from 1 to 9, and seven
        emotions as 0 or 1.
    """
    return _Amigos(path, videos).load(subjects, channels, return_X_y, progress)
