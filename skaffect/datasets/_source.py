"""What a published data set must tell, and how that becomes the Bunch that loaders return."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import Bunch
from tqdm import tqdm

from ..io._cells import Cells, frame_of_cells
from ..io._channels import Channels, select_channels
from ..io._folder import PathLike, read_text
from ..io._table import Table
from ..windowing import cut
from ._labels import TARGET_NAMES

Subjects = str | Iterable[str] | None


class Segment(NamedTuple):
    """A labelled stretch of a recording, in half-open seconds."""

    start: float
    end: float
    label: int
    condition: str  # distinct within a subject
    self_report: float = np.nan


class Recording(NamedTuple):
    """One uncut recording."""

    name: str
    cells: Cells
    segments: list[Segment]


class Source(ABC):
    """A user's copy of a published data set. Subjects go by the publisher's names here."""

    name: ClassVar[str]
    description: ClassVar[str]
    layout: ClassVar[str]  # what the folder holds, for error messages
    published_subjects: ClassVar[Sequence[str]]
    dtypes: ClassVar[Mapping[str, Any]]
    kinds: ClassVar[Mapping[str, str]]
    default_channels: ClassVar[Sequence[str]]
    has_self_reports: ClassVar[bool] = False
    # Reasons by subject, for those who cannot be loaded and those who must be asked for.
    unlabelled: ClassVar[Mapping[str, str]] = {}
    left_out_by_default: ClassVar[Mapping[str, str]] = {}

    def __init__(self, path: PathLike) -> None:
        self.folder = Path(path).expanduser()
        self._issues: list[tuple[str | None, str]] = []

    @abstractmethod
    def has(self, subject: str) -> bool:
        """Return whether the folder holds any of this subject's files."""

    @abstractmethod
    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        """Read one subject."""

    def subject_table(self) -> pd.DataFrame:
        """Return what the publisher says about each subject."""
        return pd.DataFrame()

    def note(self, subject: str | None, issue: str) -> None:
        """Record what was mended or is missing, for one subject or for all."""
        self._issues.append((subject and self._prefixed(subject), issue))

    def optional_table(
        self, file_name: str, text: Mapping[str, str], numbers: Mapping[str, str]
    ) -> pd.DataFrame:
        """Read a table with a row per subject, if it is there.

        `text` and `numbers` map our names for its columns to the publisher's.
        """
        try:
            table = Table(read_text(self.folder / file_name), [*text.values(), *numbers.values()])
        except FileNotFoundError:
            self.note(None, f"{file_name} is not in the folder, so its values are missing.")
            return pd.DataFrame(columns=[*text, *numbers], dtype=float)
        subjects = table.keep_rows_of(self.published_subjects)
        if not subjects:
            first = self.published_subjects[0]
            raise table.file.error(2, f"expected rows for subjects such as {first}, found none.")
        words = {ours: [w.lower() for w in table.text(theirs)] for ours, theirs in text.items()}
        values = {ours: table.numbers(theirs) for ours, theirs in numbers.items()}
        return pd.DataFrame(words | values, index=subjects).replace(["", "-"], np.nan)

    def _prefixed(self, subject: str) -> str:
        return f"{self.name}/{subject}"

    def _choose(self, subjects: Subjects) -> tuple[list[str], dict[str, str]]:
        """Return the subjects to read, and why others are left out unasked."""
        absent = {s: "Not in the folder." for s in self.published_subjects if not self.has(s)}
        if len(absent) == len(self.published_subjects):
            found = sorted(path.name for path in self.folder.glob("*"))[:6]
            raise FileNotFoundError(
                f"Expected the publisher's {self.name} folder, with {self.layout}; "
                f"{self.folder} {f'holds {found}' if self.folder.is_dir() else 'is no folder'}."
            )
        unavailable = absent | dict(self.unlabelled)
        available = [s for s in self.published_subjects if s not in unavailable]
        if subjects is None:
            excluded = dict(self.left_out_by_default) | unavailable
            chosen = [s for s in available if s not in excluded]
        else:
            excluded, asked = {}, self._published_names(subjects)
            if refused := {s: unavailable[s] for s in asked if s in unavailable}:
                raise ValueError(f"Expected subjects among {available}, got {refused}.")
            chosen = [s for s in available if s in asked]
        if not chosen:
            raise ValueError(f"Expected at least one subject to load; name some of {available}.")
        return chosen, excluded

    def _published_names(self, subjects: str | Iterable[str]) -> list[str]:
        known = self.published_subjects
        spellings = {name.lower(): s for s in known for name in (s, self._prefixed(s))}
        is_one = isinstance(subjects, str) or not isinstance(subjects, Iterable)
        asked = [subjects] if is_one else list(subjects)
        if strays := [name for name in asked if str(name).lower() not in spellings]:
            raise ValueError(f"Expected subjects among {list(known)}, got {strays}.")
        return [spellings[str(name).lower()] for name in asked]

    def load(
        self, subjects: Subjects, channels: Channels, return_X_y: bool, progress: bool | None
    ) -> Any:
        """Read the chosen subjects and cut them into their labelled segments."""
        names = select_channels(channels, self.kinds, self.default_channels)
        chosen, excluded = self._choose(subjects)
        hide = None if progress is None else not progress
        read = [
            (self._prefixed(subject), recording)
            for subject in tqdm(chosen, self.name, unit="subject", leave=False, disable=hide)
            for recording in self.recordings(subject, names)
        ]
        recordings = frame_of_cells(
            [recording.cells for _, recording in read],
            {name: self.dtypes[name] for name in names},
            subject=[subject for subject, _ in read],
            recording=[recording.name for _, recording in read],
        )
        segments = pd.DataFrame(
            [(subject, r.name, *segment) for subject, r in read for segment in r.segments],
            columns=["subject", "recording", *Segment._fields],
        ).drop(columns=[] if self.has_self_reports else "self_report")
        data, target = cut(recordings, segments, name="condition")
        if return_X_y:
            return data, target
        index = pd.Index(map(self._prefixed, chosen), name="subject")
        return Bunch(
            data=data,
            target=target,
            target_names=np.array(TARGET_NAMES),
            segments=segments,
            recordings=recordings,
            subjects=self.subject_table().reindex(chosen).set_axis(index),
            excluded={self._prefixed(subject): excluded[subject] for subject in sorted(excluded)},
            known_issues=pd.DataFrame(
                dict.fromkeys(self._issues).keys(), None, ["subject", "issue"]
            ),
            DESCR=self.description,
        )
