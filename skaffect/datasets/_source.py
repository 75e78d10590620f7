"""What a published data set must tell, and how that becomes the Bunch that loaders return."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import Bunch
from tqdm import tqdm

from .._dsp.jit import Array
from .._files import PathLike
from .._formats.cells import Cells, frame_of_cells
from .._formats.channels import Channels, select_channels
from .._frame.index import ALREADY_CUT
from .._frame.kinds import to_standard_unit
from .._frame.signal import Signal, SignalDtype, as_samples
from ..labels import SCALES, quadrants
from ..windowing import cut
from ._files import Files
from ._labels import QUADRANTS, TARGET_NAMES

Subjects = str | Iterable[str] | None


class Segment(NamedTuple):
    """A labelled stretch of a recording, in half-open seconds."""

    start: float
    end: float
    label: int
    condition: str  # distinct within a subject
    ratings: Mapping[str, float] = {}
    stimulus: str | None = None  # where the condition does not name it


class Recording(NamedTuple):
    """One uncut recording."""

    name: str
    cells: Cells
    segments: list[Segment]
    # By dimension, a column for each rater and a row for each sample from the recording's start.
    traces: Mapping[str, pd.DataFrame] = {}


def runs(codes: Array) -> list[tuple[int, int, Any]]:
    """Return the half-open positions and the value of each run of equal codes."""
    edges = [*np.flatnonzero(np.diff(codes, prepend=np.nan)), len(codes)]
    return [(first, end, codes[first]) for first, end in pairwise(edges)]


def named_apart(segments: Iterable[Segment]) -> list[Segment]:
    """Return the segments with ``_2``, ``_3`` and so on after a condition that recurs."""
    seen, result = Counter[str](), []
    for segment in segments:
        seen[name := segment.condition] += 1
        result.append(
            segment._replace(condition=f"{name}_{seen[name]}" if seen[name] > 1 else name)
        )
    return result


def conductance(ohms: Array) -> Array:
    """Return µS. A resistance that is not positive becomes a gap."""
    return to_standard_unit(as_samples(ohms), "eda", "ohm")


def eeg_dtypes(electrodes: Iterable[str], rate: float, unit: str | None) -> dict[str, SignalDtype]:
    """Return a column such as ``eeg_fp1`` for each electrode."""
    return {f"eeg_{name.lower()}": SignalDtype(rate, "eeg", unit) for name in electrodes}


class Source(ABC):
    """A user's copy of a published data set. Subjects go by the publisher's names here."""

    name: ClassVar[str]
    description: ClassVar[str]
    layout: ClassVar[str]  # what the folder holds, for error messages
    published_subjects: ClassVar[Sequence[str]]
    dtypes: ClassVar[Mapping[str, Any]]
    kinds: ClassVar[Mapping[str, str]]  # by default those of the dtypes
    default_channels: ClassVar[Sequence[str]]  # by default all but EEG and accelerometers
    target_names: ClassVar[Sequence[str]] = TARGET_NAMES
    rest_name: ClassVar[str | None] = None  # one more class, whose rows must be asked for
    scale: ClassVar[str] = ""  # its key in SCALES
    other_ratings: ClassVar[Sequence[str]] = ()  # those that SCALES does not list
    trace_rate: ClassVar[float | None] = None  # where ratings are continuous
    has_self_reports: ClassVar[bool] = False  # the rating "stress" is also in the segments
    # Reasons by subject, for those who cannot be loaded and those who must be asked for.
    unlabelled: ClassVar[Mapping[str, str]] = {}
    left_out_by_default: ClassVar[Mapping[str, str]] = {}
    why_absent: ClassVar[Mapping[str, str]] = {}  # for those whom a complete copy may lack

    def __init_subclass__(cls) -> None:
        if not hasattr(cls, "kinds"):
            cls.kinds = {name: dtype.signal_kind for name, dtype in cls.dtypes.items()}
        if not hasattr(cls, "default_channels"):
            cls.default_channels = [
                n for n, kind in cls.kinds.items() if kind not in ("eeg", "acc")
            ]

    def __init__(self, path: PathLike, rest: bool = False) -> None:
        self.folder = Path(path).expanduser()
        self.classes = [*self.target_names, *([self.rest_name] if rest else [])]
        self._issues: list[tuple[str | None, str]] = []

    @cached_property
    def files(self) -> Files:
        """Every file below the folder."""
        return Files(self.folder)

    @abstractmethod
    def has(self, subject: str) -> bool:
        """Return whether the folder holds any of this subject's files."""

    @abstractmethod
    def recordings(self, subject: str, channels: Sequence[str]) -> Iterator[Recording]:
        """Read one subject."""

    def subject_table(self) -> pd.DataFrame:
        """Return what the publisher says about each subject."""
        return pd.DataFrame()

    def finish(self, read: list[Recording]) -> None:
        """Change the cells in place, where that depends on all subjects."""
        return

    def note(self, subject: str | None, issue: str) -> None:
        """Record what was mended or is missing, for one subject or for all."""
        self._issues.append((subject and self.prefixed(subject), issue))

    def optional_file(self, name: str, subject: str | None = None) -> Path | None:
        """Return a file that a copy may lack, and record it if so."""
        if not (path := self.files.find(name)):
            self.note(subject, f"{name} is not in the folder, so its values are missing.")
        return path

    def checked_cells(self, subject: str, recording: str, samples: Mapping[str, Any]) -> Cells:
        """Return copies, which pin no file's array, and record the channels that are unusable."""
        cells: Cells = {}
        faults: dict[str, list[str]] = {}
        for name, values in samples.items():
            x = as_samples(values).copy()
            if len(x):
                cells[name] = Signal(x, self.dtypes[name], copy=False)
            if (is_gap := ~np.isfinite(x)).all():
                faults.setdefault("no valid samples", []).append(name)
            elif is_gap.any():
                faults.setdefault("gaps", []).append(name)
            elif x.min() == x.max():
                faults.setdefault("a flat line", []).append(name)
        for fault, names in faults.items():
            self.note(subject, f"{recording} has {fault} in {', '.join(names)}.")
        return cells

    def on_scale(self, subject: str, name: str, ratings: Mapping[str, float]) -> dict[str, float]:
        """Return the ratings but for those that are missing or off their scale, which it notes."""
        ends = SCALES[self.scale]
        bad = {
            key: float(value)
            for key, value in ratings.items()
            if key in ends and not ends[key][0] <= value <= ends[key][1]
        }
        if bad:
            self.note(subject, f"{name} has ratings that are missing or off the scale: {bad}.")
        return {key: value for key, value in ratings.items() if key not in bad}

    def trace_on_scale(self, subject: str, dimension: str, raters: pd.DataFrame) -> pd.DataFrame:
        """Return the traces with NaN for values off their scale, and record all gaps."""
        low, high = SCALES[self.scale][dimension]
        is_valid = (low <= raters) & (raters <= high)
        if count := (~is_valid).to_numpy().sum():
            self.note(subject, f"{dimension} has values missing or off the scale: {count}.")
        return raters.where(is_valid)

    def trial(
        self,
        subject: str,
        name: str,
        samples: Mapping[str, Any],
        ratings: Mapping[str, float],
        start: float = 0,
        end: float = np.inf,
    ) -> Recording:
        """Return a recording of one stimulus, labelled with the quadrant of its ratings."""
        cells = self.checked_cells(subject, name, samples)
        ratings = self.on_scale(subject, name, ratings)
        end = min(end, max((cell.duration for cell in cells.values()), default=0))
        if end > start and {"arousal", "valence"} <= set(ratings):
            quadrant = quadrants({key: [value] for key, value in ratings.items()}, self.scale)[0]
            segment = Segment(start, end, QUADRANTS.index(quadrant), name, ratings)
            return Recording(name, cells, [segment])
        lacks = "arousal or valence" if end > start else "samples during the stimulus"
        self.note(subject, f"{name} has no {lacks}, so it has no row in data.")
        return Recording(name, cells, [])

    def prefixed(self, subject: str) -> str:
        """Return the name that a subject has in the frames."""
        return f"{self.name}/{subject}"

    def choose(self, subjects: Subjects) -> tuple[list[str], dict[str, str]]:
        """Return the subjects to read, and why others are left out unasked."""
        absent = {
            subject: self.why_absent.get(subject, "Not in the folder.")
            for subject in self.published_subjects
            if not self.has(subject)
        }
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
            excluded, asked = {}, self.published_names(subjects)
            if refused := {s: unavailable[s] for s in asked if s in unavailable}:
                raise ValueError(f"Expected subjects among {available}, got {refused}.")
            chosen = [s for s in available if s in asked]
        if not chosen:
            raise ValueError(f"Expected at least one subject to load; name some of {available}.")
        return chosen, excluded

    def published_names(self, subjects: str | Iterable[str]) -> list[str]:
        """Return the publisher's spelling of each subject."""
        known = self.published_subjects
        spellings = {name.lower(): s for s in known for name in (s, self.prefixed(s))}
        is_one = isinstance(subjects, str) or not isinstance(subjects, Iterable)
        asked = [subjects] if is_one else list(subjects)
        if strays := [name for name in asked if str(name).lower() not in spellings]:
            raise ValueError(f"Expected subjects among {list(known)}, got {strays}.")
        return [spellings[str(name).lower()] for name in asked]

    def progress(self, chosen: Sequence[str], progress: bool | None) -> Iterable[str]:
        """Return the subjects behind a progress bar, by default only in a terminal."""
        hide = None if progress is None else not progress
        return tqdm(chosen, self.name, unit="subject", leave=False, disable=hide)

    def bunch(self, chosen: Sequence[str], excluded: Mapping[str, str], **keys: Any) -> Bunch:
        """Return `keys` with what is known about the subjects and the data set."""
        index = pd.Index(map(self.prefixed, chosen), name="subject")
        return Bunch(
            **keys,
            subjects=self.subject_table().reindex(chosen).set_axis(index),
            excluded={self.prefixed(subject): excluded[subject] for subject in sorted(excluded)},
            known_issues=pd.DataFrame(
                dict.fromkeys(self._issues).keys(), None, ["subject", "issue"]
            ),
            DESCR=self.description,
        )

    def load(
        self,
        subjects: Subjects,
        channels: Channels,
        return_X_y: bool,
        progress: bool | None,
        trace: str | None = None,
    ) -> Any:
        """Read the chosen subjects and cut them into their labelled segments.

        The target is each segment's label, or else the continuous rating named by `trace`.
        """
        names = select_channels(channels, self.kinds, self.default_channels)
        chosen, excluded = self.choose(subjects)
        read = [
            (self.prefixed(subject), r)
            for subject in self.progress(chosen, progress)
            for r in self.recordings(subject, names)
            if r.cells
        ]
        self.finish([r for _, r in read])
        for _, r in read:
            r.segments[:] = [s for s in r.segments if s.label < len(self.classes)]
        segments = pd.DataFrame(
            [(subject, r.name, *segment) for subject, r in read for segment in r.segments],
            columns=["subject", "recording", *Segment._fields],
        ).dropna(axis=1, how="all")
        if segments.empty:
            raise ValueError(
                f"Expected a labelled recording of {names} in {self.folder}, found none. "
                + " ".join(f"{who or self.name}: {issue}" for who, issue in self._issues[-3:])
            )
        reports = segments.pop("ratings").tolist()
        recordings = _frame(read, [r.cells for _, r in read], {n: self.dtypes[n] for n in names})
        is_used = [bool(r.segments) for _, r in read]
        data, target = cut(recordings[is_used], segments, name="condition")

        dimensions, more = [*SCALES.get(self.scale, ()), *self.other_ratings], {}
        if rate := self.trace_rate:
            dtype = SignalDtype(rate)
            means: list[Cells] = [
                {d: Signal(r.traces[d].mean(axis=1).to_numpy(), dtype) for d in dimensions}
                for _, r in read
            ]
            whole = _frame(read, means, dict.fromkeys(dimensions, dtype))
            ratings = cut(whole[is_used], segments, name="condition")[0]
            more["traces"] = {d: trace_table(read, d, rate) for d in dimensions}
        else:
            index = pd.MultiIndex.from_frame(segments[["subject", "condition"]])
            ratings = pd.DataFrame(reports, index, dimensions, dtype=float)
        if self.has_self_reports:
            segments["self_report"] = ratings["stress"].to_numpy()
        ratings = ratings.reindex(data.index)
        data.attrs[ALREADY_CUT] = True
        y = target if trace is None else ratings[trace]
        if return_X_y:
            return data, y
        return self.bunch(
            chosen,
            excluded,
            data=data,
            target=y,
            target_names=np.array(self.classes if trace is None else [trace]),
            ratings=ratings,
            segments=segments,
            recordings=recordings,
            **more,
        )


def _frame(
    read: Sequence[tuple[str, Recording]], rows: Sequence[Cells], dtypes: Mapping[str, Any]
) -> pd.DataFrame:
    """Return the frame and empty `rows`, a column at a time so that only one is held twice."""
    subjects, recordings = [subject for subject, _ in read], [r.name for _, r in read]
    columns = [
        frame_of_cells(
            [{name: row.pop(name)} if name in row else {} for row in rows],
            {name: dtype},
            subjects,
            recordings,
        )
        for name, dtype in dtypes.items()
    ]
    return pd.DataFrame(
        {c.columns[0]: c.iloc[:, 0].array for c in columns}, columns[0].index, copy=False
    )


def trace_table(read: Iterable[tuple[str, Recording]], dimension: str, rate: float) -> pd.DataFrame:
    """Return each rater's trace as `align_ratings` takes it, timed from each segment's start."""
    parts = {}
    for subject, recording in read:
        raters = recording.traces[dimension]
        times = np.arange(len(raters)) / rate
        for start, end, _, condition, *_ in recording.segments:
            inside = (start <= times) & (times < end)
            parts[subject, condition] = raters[inside].set_axis(times[inside] - start)
    return pd.concat(parts, names=["subject", "recording", "time"]).reset_index()
