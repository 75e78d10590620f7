"""SWELL-KW: office work under time pressure and interruptions."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from .._files import PathLike
from .._formats.channels import Channels
from .._formats.folder import read_text
from .._formats.poly5 import poly5_content, poly5_start
from .._formats.table import Table
from .._frame.kinds import ARBITRARY_UNIT
from .._frame.signal import SignalDtype
from ._files import number_in, read_columns
from ._source import Recording, Segment, Source, Subjects, named_apart

_FILE = re.compile(r"pp(\d+)_.*[_-]c([123])(_cont)?\.s00")  # the dates in these names have typos
_POSITIONS = {"ecg": 7, "eda": 6}  # the channels' stored names are unconfirmed
_CONDITIONS = {"N": "neutral", "T": "time_pressure", "I": "interruptions", "R": "relaxation"}
_TIME_PRESSURE_FIRST = (1, 3, 5, 7, 9, 11, 13, 15, 17, 20, 22, 24)
_LONGEST_BLOCK_S = 3600
_MINUTES_FILE = "D - Physiology features (HR_HRV_SCL - final).csv"
_RATINGS_FILE = "Behavioral-features - per minute.xlsx"
_RATINGS = {  # _rc is recoded; the questionnaire's plain columns may run the other way
    "valence": "Valence_rc",
    "arousal": "Arousal_rc",
    "dominance": "Dominance",
    "stress": "Stress",
    "mental_effort": "MentalEffort",
    "mental_demand": "MentalDemand",
    "physical_demand": "PhysicalDemand",
    "temporal_demand": "TemporalDemand",
    "effort": "Effort",
    "performance": "Performance_rc",
    "frustration": "Frustration",
    "nasa_tlx": "NasaTLX",
}
_DOUBTED_BLOCKS = {3: "1", 4: "12", 8: "123", 10: "2", 11: "13", 15: "23", 16: "2", 20: "12"}
_DOUBTED_BLOCKS |= {22: "23", 24: "3", 25: "23"}

_DESCR = """\
SWELL-KW: 25 people did office work in three blocks: neutral, under time pressure and with
interruptions, each after a relaxation. ECG and uncalibrated skin conductance at 2048 Hz. The
conditions are the publishers', and the ratings the participants' own. Neutral always comes first.

Cite: Koldijk et al. 2014, The SWELL Knowledge Work Dataset for Stress and User Modeling Research,
ICMI; data at doi:10.17026/dans-x55-69zp.
Licence: the archive's terms."""


def _strays(seconds: pd.Series, letters: pd.Series) -> pd.Series:
    """Return which of a block's minutes stand apart from their condition, or precede its turn."""
    is_stray = pd.Series(False, seconds.index)
    for _, own in seconds.groupby(letters):
        is_joined = own.isin(own + 60) | own.isin(own - 60)
        if is_joined.any():
            is_far = (own - own.quantile(0.5, interpolation="higher")).abs() > _LONGEST_BLOCK_S
            is_stray[own.index] = ~is_joined | is_far
    is_rest = letters == "R"
    return is_stray | (~is_rest & (seconds <= seconds[is_rest & ~is_stray].max()))


class _Swell(Source):
    name = "swell"
    scale = "swell-kw"
    description = _DESCR
    layout = "pp1_18-9-2012_c1.S00 and so on"
    published_subjects = tuple(f"PP{number}" for number in range(1, 26))
    dtypes: ClassVar = {
        "ecg": SignalDtype(2048, "ecg", "uV"),
        "eda": SignalDtype(2048, "eda", ARBITRARY_UNIT),
    }
    target_names = ("neutral", "time_pressure", "interruptions")
    rest_name = "relaxation"
    other_ratings = tuple(_RATINGS)[3:]

    def _paths(self, subject: str) -> list[tuple[int, str, Path]]:
        """Return each file's block, its suffix if it continues one, and its path."""
        found = filter(None, map(_FILE.fullmatch, self.files.by_name))
        own = [match for match in found if int(match[1]) == number_in(subject)]
        return sorted((int(m[2]), m[3] or "", self.files.require(m[0])) for m in own)

    def has(self, subject: str) -> bool:
        return bool(self._paths(subject))

    @cached_property
    def _minutes(self) -> pd.DataFrame:
        columns = ["PP", "C", "Condition", "timestamp"]
        if not (path := self.optional_file(_MINUTES_FILE)):
            return pd.DataFrame(columns=columns).astype({"timestamp": "datetime64[s]"})
        table = Table.with_columns(read_text(path), columns)
        minutes = pd.DataFrame({name: [c.upper() for c in table.text(name)] for name in columns})
        stamps = minutes["timestamp"].str.ljust(18, "0")  # some have lost their trailing zeros
        times = pd.to_datetime(stamps, format="%Y%m%dT%H%M%S%f", errors="coerce")
        is_whole = times.notna() & minutes["Condition"].isin(_CONDITIONS)
        table.require(is_whole.to_numpy(), "N, T, I or R, and a time like 20120918T131600000")
        return minutes.assign(C=table.numbers(["C"])[0], timestamp=times)

    @cached_property
    def _ratings(self) -> dict[Any, dict[str, float]]:
        if not (path := self.optional_file(_RATINGS_FILE)):
            return {}
        table = read_columns(path, ["Blok", *_RATINGS.values()], ["PP"], sheet="SWELLdata")
        blocks = table.groupby([table["PP"].map(number_in), "Blok"])[list(_RATINGS.values())]
        return blocks.first().set_axis(list(_RATINGS), axis=1).to_dict("index")

    def _spans(self, subject: str, block: int, path: Path, duration: float) -> dict[str, Any]:
        """Return by condition the seconds of the file that the per-minute table covers."""
        own = self._minutes.query("PP == @subject and C == @block")
        seconds = (own["timestamp"] - poly5_start(path)).dt.total_seconds()
        is_stray = _strays(seconds, own["Condition"])
        for time in own["timestamp"][is_stray]:
            self.note(
                subject,
                f"The table's minute {time} does not fit the rest of block {block}, so it is "
                "left out.",
            )
        spans = {
            letter: (max(times.min(), 0), min(times.max() + 60, duration))
            for letter, times in seconds[~is_stray].groupby(own["Condition"])
        }
        return {letter: span for letter, span in spans.items() if span[0] < span[1]}

    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        number, paths, segments = int(subject[2:]), self._paths(subject), list[Segment]()
        order = "NTI" if number in _TIME_PRESSURE_FIRST else "NIT"
        for block in sorted({1, 2, 3} - {block for block, *_ in paths}):
            self.note(subject, f"Block {block} is not in the folder.")
        for block, suffix, path in paths:
            name, letter = f"block_{block}{suffix}", order[block - 1]
            if suffix or str(block) in _DOUBTED_BLOCKS.get(number, ""):
                self.note(
                    subject, f"Another project drops {name}, perhaps for its ECG. It is kept."
                )
            stored: list[Any] = list(poly5_content(path).cells.values())
            if (len(stored), stored[0].rate) != (8, 2048):
                raise ValueError(
                    f"Expected 8 channels at 2048 Hz in {path}, got {len(stored)} at "
                    f"{stored[0].rate:g} Hz. Use the publisher's file."
                )
            cells = self.checked_cells(subject, name, {c: stored[_POSITIONS[c]] for c in channels})
            duration = stored[0].duration
            del stored
            spans = self._spans(subject, block, path, duration)
            if spans.keys() - {letter, "R"}:
                raise ValueError(
                    f"Expected condition {letter} in block {block} of {subject}, but "
                    f"{_MINUTES_FILE} has {list(spans)}. Use the publisher's file."
                )
            if spans.keys() == {"R"}:
                if spans["R"][1] < duration:
                    spans[letter] = spans["R"][1], duration
                row = "its row is all that follows" if letter in spans else "it has no row of work"
                self.note(subject, f"The table has only relaxation in {name}, so {row}.")
            if spans:
                self.note(
                    None,
                    "Rows follow the per-minute table, by each file's own clock. "
                    "That the two clocks agree to the minute is unconfirmed.",
                )
            else:
                spans = {letter: (0, duration)}
                self.note(
                    subject,
                    f"No minute of the publishers' table lies in {name}, so its row is the whole "
                    "file, which may open with about 8 minutes of relaxation.",
                )
            ratings = self.on_scale(subject, name, self._ratings.get((number, block), {}))
            if self._ratings and not ratings:
                self.note(subject, f"{name} has no ratings.")
            segments += [
                Segment(
                    start, end, "NTIR".index(key), _CONDITIONS[key], {} if key == "R" else ratings
                )
                for key, (start, end) in sorted(spans.items(), key=lambda item: item[1])
            ]
            yield Recording(name, cells, named_apart(segments)[-len(spans) :])


def load_swell(
    path: PathLike,
    *,
    subjects: Subjects = None,
    channels: Channels = None,
    rest: bool = False,
    return_X_y: bool = False,
    progress: bool | None = None,
) -> Any:
    """Load your copy of SWELL-KW (Koldijk et al. 2014): 25 people at office work.

    Each has the rows ``neutral``, ``time_pressure`` and ``interruptions``, in the order run. The
    publishers' per-minute table says where the work begins; without it, a row is a whole file. The
    ratings need ``skaffect[io]``.

    Parameters
    ----------
    path : path
        The archive's root, or any folder with the ``.S00`` files at any depth.
    subjects : str or list of str, optional
        Such as ``"PP1"`` or ``"swell/PP1"``; by default all in the folder.
    channels : str or list of str, optional
        Names or kinds. By default ``ecg`` and ``eda``, whose unit is arbitrary.
    rest : bool, default=False
        Also return the relaxation before each block, as class 3.
    return_X_y, progress
        As in `load_stress_predict`.

    Returns
    -------
    study : Bunch
        As from `load_stress_predict`. ``target`` is 0 for neutral, 1 for time pressure and 2 for
        interruptions. ``ratings`` has valence, arousal and dominance from 1 to 9, stress and the
        task load.
    """
    return _Swell(path, rest).load(subjects, channels, return_X_y, progress)
