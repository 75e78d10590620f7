"""WESAD: stress and amusement, on a chest strap and a wristband."""

import re
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .._files import PathLike
from .._formats.channels import Channels
from .._formats.folder import read_text
from .._formats.layout import delimiter_of, split
from .._formats.numbers import number
from .._formats.pickles import read_pickle
from .._formats.recording import naming
from .._frame.signal import SignalDtype
from ._files import laid_out, shaped
from ._source import Recording, Segment, Source, Subjects, named_apart, runs

_LABEL_RATE = 700
# Each column's device, key, position under that key and type.
_COLUMNS = {
    "chest_ecg": ("chest", "ECG", 0, SignalDtype(700, "ecg", "mV")),
    "chest_emg": ("chest", "EMG", 0, SignalDtype(700, "emg", "mV")),
    "chest_eda": ("chest", "EDA", 0, SignalDtype(700, "eda")),
    "chest_temp": ("chest", "Temp", 0, SignalDtype(700, "temp")),
    "chest_resp": ("chest", "Resp", 0, SignalDtype(700, "resp", "%")),
    "wrist_bvp": ("wrist", "BVP", 0, SignalDtype(64, "ppg")),
    "wrist_eda": ("wrist", "EDA", 0, SignalDtype(4, "eda")),
    "wrist_temp": ("wrist", "TEMP", 0, SignalDtype(4, "temp")),
    **{
        f"{device}_acc_{axis}": (device, "ACC", position, SignalDtype(rate, "acc"))
        for device, rate in [("chest", 700), ("wrist", 32)]
        for position, axis in enumerate("xyz")
    },
}
_CONDITIONS = {1: "baseline", 2: "stress", 3: "amusement", 4: "meditation"}
_ASKED_AFTER = {
    "base": "baseline",
    "tsst": "stress",
    "fun": "amusement",
    "medi 1": "meditation",  # the number names the exercise, and S14 did the second one first
    "medi 2": "meditation",
}
_README = {
    "age": "age",
    "height": "height_cm",
    "weight": "weight_kg",
    "gender": "gender",
    "dominant": "dominant_hand",
}

_DESCR = """\
WESAD: 15 people wore a RespiBAN on the chest and an Empatica E4 through a baseline, the Trier
Social Stress Test, funny videos and two meditations. Labels and ratings are the publishers'.

Cite: Schmidt et al. 2018, Introducing WESAD, a Multimodal Dataset for Wearable Stress and Affect
Detection, ICMI.
Licence: the publishers' terms, which come with your copy."""


class _Wesad(Source):
    name = scale = "wesad"
    description = _DESCR
    layout = "S2/S2.pkl and so on"
    published_subjects = tuple(f"S{number}" for number in range(2, 18) if number != 12)
    dtypes: ClassVar = {name: column[-1] for name, column in _COLUMNS.items()}
    target_names = ("baseline", "stress", "amusement")
    rest_name = "meditation"

    def has(self, subject: str) -> bool:
        return bool(self.files.find(f"{subject}.pkl"))

    def _ratings(self, subject: str) -> list[tuple[str, dict[str, float]]]:
        """Return each condition with the ratings given after it, in the order run."""
        if not (path := self.optional_file(f"{subject}_quest.csv", subject)):
            return []
        file, order, answers = read_text(path), [], []
        delimiter = delimiter_of(file)
        for line in file.lines():
            tag, *cells = split(line.text.lower(), delimiter)
            if tag == "# order":
                order = [_ASKED_AFTER[cell] for cell in cells if cell in _ASKED_AFTER]
            elif tag == "# dim":
                if len(cells) < 2 or any(cells[2:]):
                    raise file.error(line.number, f"expected valence and arousal, got {cells[:6]}.")
                with naming(path):
                    valence, arousal = map(number, cells[:2])
                answers.append({"valence": valence, "arousal": arousal})
        if not order or len(order) != len(answers):
            raise ValueError(
                f"Expected a '# DIM' row for each condition of '# ORDER' in {path}, got "
                f"{len(answers)} for {order}. It is cut short or edited; use the publisher's file."
            )
        return [(c, self.on_scale(subject, c, a)) for c, a in zip(order, answers, strict=True)]

    def _rated(self, subject: str, segments: list[Segment]) -> list[Segment]:
        """Give the n-th run of a condition the n-th ratings that were asked after it."""
        asked, rated = self._ratings(subject), dict[int, dict[str, float]]()
        for condition in dict.fromkeys(name for name, _ in asked):
            answers = [answer for name, answer in asked if name == condition]
            places = [k for k, s in enumerate(segments) if s.condition == condition]
            if len(answers) in (1, len(places)):
                rated |= dict(zip(places, cycle(answers)))
            else:
                self.note(
                    subject,
                    f"{condition} was rated {len(answers)} times, but the labels have "
                    f"{len(places)} runs of it, so its ratings are left out.",
                )
        return [s._replace(ratings=rated.get(k, {})) for k, s in enumerate(segments)]

    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        content, samples = read_pickle(path := self.files.require(f"{subject}.pkl")), {}
        with laid_out(path, "subject, label, and the chest and wrist signals"):
            if content["subject"] != subject:
                raise ValueError(f"Expected {subject} in {path}, got {content['subject']!r}.")
            codes = shaped(content["label"], path, "label", None)
            for name in channels:
                device, key, position, dtype = _COLUMNS[name]
                width = 3 if key == "ACC" else 1
                x = shaped(content["signal"][device][key], path, name, None, width)[:, position]
                if abs(len(x) / dtype.rate - len(codes) / _LABEL_RATE) > 1:
                    raise ValueError(
                        f"Expected {len(codes) / _LABEL_RATE:g} s of {name} in {path}, like its "
                        f"labels, got {len(x) / dtype.rate:g} s. Use the publisher's file."
                    )
                if name == "chest_temp":
                    x = np.where(x < -273, np.nan, x)  # drop-outs are stored as absolute zero
                samples[name] = x / 64 if name.startswith("wrist_acc") else x
        segments = [
            Segment(first / _LABEL_RATE, end / _LABEL_RATE, int(code) - 1, _CONDITIONS[code])
            for first, end, code in runs(codes)
            if code in _CONDITIONS
        ]
        segments = named_apart(self._rated(subject, segments))
        yield Recording("session", self.checked_cells(subject, "session", samples), segments)

    def subject_table(self) -> pd.DataFrame:
        rows = {}
        for subject in self.published_subjects:
            if path := self.files.find(f"{subject}_readme.txt"):
                text = path.read_text("latin1").lower()
                found = re.findall(rf"^({'|'.join(_README)})\b[^:\n]*: *(\S+)", text, re.MULTILINE)
                rows[subject] = {_README[word]: value for word, value in found}
        table = pd.DataFrame(list(rows.values()), list(rows), list(_README.values()))
        return table.assign(
            **{c: pd.to_numeric(table[c], errors="coerce") for c in table.columns[:3]}
        )


def load_wesad(
    path: PathLike,
    *,
    subjects: Subjects = None,
    channels: Channels = None,
    rest: bool = False,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Load your copy of WESAD (Schmidt et al. 2018): 15 people, on the chest and the wrist.

    Each has the rows ``baseline``, ``stress`` and ``amusement``, in the order run.

    Parameters
    ----------
    path : path
        A folder with ``S2/S2.pkl`` and so on at any depth.
    subjects : str or list of str, optional
        Such as ``"S2"`` or ``"wesad/S2"``; by default all in the folder.
    channels : str or list of str, optional
        Names or kinds. By default ``chest_ecg``, ``chest_emg``, ``chest_eda``, ``chest_temp``,
        ``chest_resp``, ``wrist_bvp``, ``wrist_eda`` and ``wrist_temp``. ``"acc"`` gives
        ``chest_acc_x`` and so on.
    rest : bool, default=False
        Also return ``meditation`` and ``meditation_2``, numbered in the order run, as class 3.
    return_X_y, progress
        As in `load_stress_predict`.

    Returns
    -------
    study : Bunch
        As from `load_stress_predict`. ``target`` is 0 for baseline, 1 for stress and 2 for
        amusement. ``ratings`` has valence and arousal, from 1 to 9.
    """
    return _Wesad(path, rest).load(subjects, channels, return_X_y, progress)
