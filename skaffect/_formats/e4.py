"""The channels and tags of an Empatica E4 session."""

import warnings
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from .._dsp.jit import Array
from .._files import PathLike
from .._frame.beats import Beats, BeatsDtype
from .._frame.columns import kind_of
from .._frame.signal import Signal, SignalDtype
from . import e4_files as files
from .cells import Cells
from .channels import Channels, select_channels
from .folder import Folder
from .intervals import beats_of_intervals
from .recording import Content

MAX_START_OFFSET_S = 600
MOST_UNEVEN_S = 60  # the files of a whole session end within seconds of each other


class _Stream(NamedTuple):
    """A file of evenly spaced samples."""

    pattern: str
    channels: tuple[str, ...]
    dtype: SignalDtype
    counts_per_unit: float = 1


_STREAMS = (
    _Stream("BVP.csv", ("bvp",), SignalDtype(64, "ppg")),
    _Stream("EDA.csv", ("eda",), SignalDtype(4, "eda")),
    _Stream("TEMP.csv", ("temp",), SignalDtype(4, "temp")),
    _Stream("ACC.csv", ("acc_x", "acc_y", "acc_z"), SignalDtype(32, "acc"), counts_per_unit=64),
    _Stream("HR.csv", ("hr",), SignalDtype(1, "other", "bpm")),
)
_INTERVALS, _TAGS = "IBI.csv", r"tags[^/\\]*\.csv"

DTYPES: dict[str, Any] = {name: s.dtype for s in _STREAMS for name in s.channels}
DTYPES["ibi"] = BeatsDtype()
KINDS = {name: str(kind_of(dtype)) for name, dtype in DTYPES.items()}


class Session:
    """One session's files, on a clock that starts with its first sample."""

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        self._folder = Folder(path, encoding)
        self._streams = [stream for stream in _STREAMS if stream.pattern in self._folder]
        if not self._streams:
            raise FileNotFoundError(
                f"Expected an E4 session, with files such as BVP.csv and EDA.csv, in {path}; "
                f"found {self._folder.describe()}. Pass the folder or zip that holds them."
            )
        self.start = self._first_start()

    def _first_start(self) -> float:
        """Look at every file, so that the clock is the same whichever channels are read."""
        starts, errors = {}, []
        for stream in self._streams:
            try:
                head = self._folder.text(stream.pattern, is_head=True)
                starts[head.name] = files.read_start(head, len(stream.channels)).time
            except ValueError as error:  # it is raised again if that channel is read
                errors.append(error)
        if not starts:
            raise errors[0]
        self._first_file = min(starts, key=starts.__getitem__)
        return starts[self._first_file]

    def _offset(self, start: float, name: str) -> float:
        offset = start - self.start
        if abs(offset) > MAX_START_OFFSET_S:
            raise ValueError(
                f"Expected the files of a session to start within {MAX_START_OFFSET_S} s, but "
                f"{name} starts {offset:+,.0f} s from {self._first_file}. Check that both are "
                "from one session and in one time zone."
            )
        return offset

    def _signals(self, stream: _Stream) -> dict[str, Signal]:
        file, usual = self._folder.text(stream.pattern), stream.dtype
        start, rate, columns = files.read_samples(file, len(stream.channels), usual.rate)
        if late := round(self._offset(start, file.name) * rate):
            columns = [np.pad(x, (late, 0), constant_values=np.nan) for x in columns]
        if stream.counts_per_unit != 1:
            columns = [x / stream.counts_per_unit for x in columns]
        dtype = SignalDtype(rate, usual.signal_kind, usual.unit)
        return {
            name: Signal(samples, dtype, copy=False)
            for name, samples in zip(stream.channels, columns, strict=True)
        }

    def _beats(self, duration: float) -> Beats:
        file = self._folder.text(_INTERVALS)
        start, ends, lengths = files.read_intervals(file)
        ends = ends + (0 if start is None else self._offset(start, file.name))
        return beats_of_intervals(ends[ends >= 0], lengths[ends >= 0], duration)

    def raw_channels(self) -> list[str]:
        """Return the channels at hand that the device measured and did not derive."""
        return [name for stream in self._streams for name in stream.channels if name != "hr"]

    def duration(self) -> float:
        """Return the seconds in the smallest file that spans the session."""
        stream = min(self._streams, key=lambda s: (s.channels == ("hr",), s.dtype.rate))
        return self._signals(stream)[stream.channels[0]].duration

    def read(self, names: Collection[str]) -> Cells:
        """Return the channels called `names`."""
        cells: Cells = {}
        durations = {}
        for stream in _STREAMS:
            if any(name in names for name in stream.channels):
                cells |= self._signals(stream)
                durations[stream.pattern] = cells[stream.channels[0]].duration
        longest = max(durations.values()) if durations else self.duration()
        if short := [name for name, own in durations.items() if longest - own > MOST_UNEVEN_S]:
            ends = ", ".join(f"{name} after {durations[name]:g} s" for name in short)
            warnings.warn(
                f"{self._folder.path} lasts {longest:g} s, but some files end early and may be "
                f"cut short: {ends}.",
                stacklevel=3,
            )
        if "ibi" in names:
            cells["ibi"] = self._beats(longest)
        return {name: cells[name] for name in names}

    def tags(self) -> Array:
        """Return the button presses in seconds from the first sample."""
        if _TAGS not in self._folder:
            raise FileNotFoundError(
                f"Expected tags.csv in {self._folder.path}, found {self._folder.describe()}."
            )
        return files.read_tags(self._folder.text(_TAGS)) - self.start


def e4_content(path: PathLike, channels: Channels = None, encoding: str | None = None) -> Content:
    session = Session(path, encoding)
    cells = session.read(select_channels(channels, KINDS, session.raw_channels() or ["hr"]))
    tags = session.tags() if _TAGS in session._folder else np.empty(0)
    return Content(cells, [(time, time, "tag") for time in tags.tolist()])
