"""What every format's reader gives, and the naming of its channels."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._frame.kinds import (
    STANDARD_UNITS,
    has_physical_unit,
    kind_of_name,
    may_be_electrode,
    needs_conversion,
    to_standard_unit,
)
from .._frame.plausible import unstated_unit
from .._frame.signal import Signal, SignalDtype
from .cells import Cells

MOST_BYTES = 2**34  # of a file, or of what it claims to hold

# Its start, its end and its label. A point in time ends where it starts.
Marker = tuple[float, float, Any]

_DERIVED = re.compile(
    r"(?<![a-z])(rate|range|ibi|hr|differentiated|derivative|quality|status)(?![a-z])"
)
_LEAD = re.compile(r"(ml|lead ?)i{1,3}|iii?|av[rlf]|mcl\d")
_LEAD_IN_VOLTS = re.compile(r"i|v[1-6]?")
_LABELS = re.compile(r"(?<![a-z])(labels?|condition|class|target|phase|task)(?![a-z])")
_EVENTS = re.compile(
    r"(?<![a-z])(markers?|events?|trigger|tag|stim(ulus)?|annotations?)(?![a-z])|^status$"
)


class Content(NamedTuple):
    """One recording. All cells start together, and the markers are on that clock."""

    cells: Cells
    markers: Sequence[Marker] = ()
    subject: Any = None


def tidy_name(label: Any) -> str:
    """Return the one spelling of a channel's name: ``"EEG Fp1"`` is ``eeg_fp1``."""
    name = re.sub(r"[\W_]+", "_", str(label).lower()).strip("_")
    return re.sub(r"^([a-z]{3,})_\1$", r"\1", name)  # EDF's labels begin with the type: "ECG ECG"


def kind_of_label(label: str, unit: str | None = None) -> str:
    """Return the kind that a channel's label and unit show beyond doubt, or ``"other"``."""
    if _DERIVED.search(name := label.lower()):
        return "other"
    if _LEAD.fullmatch(name) or (_LEAD_IN_VOLTS.fullmatch(name) and unit in ("mV", "uV", "µV")):
        return "ecg"
    if name in ("ax", "ay", "az"):
        return "acc"
    if "resistance" in name and ("skin" in name or has_physical_unit("eda", unit)):
        return "eda"
    if may_be_electrode(name) and unit in ("uV", "µV", "μV", "microvolts"):
        return "eeg"
    try:
        return kind_of_name(label)
    except ValueError:
        return "other"


def is_wanted(channels: Iterable[str] | None, label: str, unit: str | None) -> bool:
    # emg_2 may be the second of two that are both labelled EMG.
    names = [tidy_name(name) for name in channels or ()]
    asked = {*names, *(re.sub(r"_\d+$", "", name) for name in names)}
    kind = "eeg" if may_be_electrode(label) else kind_of_label(label, unit)
    return channels is None or bool(asked & {tidy_name(label), kind})


def is_label_name(label: Any) -> bool:
    return bool(_LABELS.search(tidy_name(label)))


def is_marker_name(label: Any) -> bool:
    return is_label_name(label) or bool(_EVENTS.search(tidy_name(label)))


def holds_markers(label: Any, values: Array) -> bool:
    """Return whether a channel of numbers has labels or codes.

    An analogue trigger is a signal. It has fractions, or else is noisy and never rests at 0.
    """
    if is_label_name(label) or not is_marker_name(label):
        return is_label_name(label)
    is_noisy = len(values) > 20 and values.min() > 0 and np.mean(np.diff(values) != 0) > 0.5
    return not (is_noisy or (values % 1 > 0).any())


def markers_of(label: Any, values: Any, times: Array, rate: float) -> list[Marker]:
    """Among labels 0 is a class. Among events it is none, and one sample is a point in time."""
    if is_label_name(label):
        return runs(values, times, times[-1] + 1 / rate, ())
    found = runs(values, times, times[-1] + 1 / rate, (0, -1))
    return [(start, start if end - start < 1.5 / rate else end, name) for start, end, name in found]


def signal(
    label: str, samples: Any, rate: float, unit: str | None = None, kind: str | None = None
) -> Signal:
    """Return a channel, in its kind's standard unit where `unit` can be brought to that."""
    unit = unit and unit.strip()
    kind, samples = kind or kind_of_label(label, unit), np.asarray(samples)
    samples = samples if samples.dtype.kind == "f" else samples.astype(float)
    if unit and needs_conversion(kind, unit):
        samples, unit = to_standard_unit(samples, kind, unit), STANDARD_UNITS[kind]
    unit = unit or unstated_unit(label, kind, samples, 0, len(samples))
    return Signal(samples, SignalDtype(rate, kind, unit), copy=False)


def by_name(named: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Return a dict in which a name that repeats, in any spelling, gets a number."""
    found: dict[str, Any] = {}
    taken: set[str] = set()
    for position, (label, value) in enumerate(named, 1):
        name = stem = label if tidy_name(label) else f"channel {position}"
        number = 1
        while tidy_name(name) in taken:
            name, number = f"{stem} {number + 1}", number + 1
        found[name] = value
        taken.add(tidy_name(name))
    return found


def runs(values: Any, times: Array, end: float, idle: Sequence[Any]) -> list[Marker]:
    """Return the stretches in which a column of codes or words keeps a value that is not `idle`."""
    codes, labels = pd.factorize(values)
    firsts = np.flatnonzero(np.diff(codes, prepend=-2))
    edges = np.append(times[firsts], end).tolist()
    names = [int(v) if isinstance(v, float) and v.is_integer() else v for v in labels.tolist()]
    found = zip(edges, edges[1:], codes[firsts].tolist(), strict=False)
    return [(start, stop, names[k]) for start, stop, k in found if k >= 0 and names[k] not in idle]


def check_size(path: Any, n_bytes: float, most: int = MOST_BYTES) -> None:
    if n_bytes > most:
        raise ValueError(f"Expected at most {most:,} bytes, but {path} claims {n_bytes:,.0f}.")


def cut_short(path: Path, what: str, cause: Any) -> ValueError:
    return ValueError(
        f"Expected {what}, but {path} is cut short or damaged ({cause}). Copy it again."
    )


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put `path` before the message of an error about a file's contents."""
    try:
        yield
    except ValueError as error:
        if str(path) in str(error):
            raise
        raise ValueError(f"{path}: {error}") from error


@contextmanager
def blaming(path: Path, what: str) -> Iterator[None]:
    """Name `path` in whatever error a format's library raises, since each has its own."""
    check_size(path, path.stat().st_size)
    try:
        yield
    except (FileNotFoundError, PermissionError, ImportError, MemoryError):
        raise
    except Exception as error:
        if str(path) in str(error) and isinstance(error, ValueError):
            raise
        raise cut_short(path, what, error) from error
