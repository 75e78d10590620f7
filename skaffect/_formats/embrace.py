"""Empatica EmbracePlus' Avro files."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from .._extras import import_extra
from .._frame.beats import Beats
from .cells import Cells
from .grid import Clock
from .recording import Content, blaming, signal

_STREAMS = {
    "bvp": {"bvp": "values"},
    "eda": {"eda": "values"},
    "temperature": {"temp": "values"},
    "accelerometer": {f"acc_{axis}": axis for axis in "xyz"},
}
_LONGEST_JOIN_S = 0.5  # between two files of one wearing, beyond a sample's period


def embrace_files(folder: Path) -> list[Path]:
    """Return the Avro files at any depth, since a participant's lie in ``raw_data/v6``."""
    return sorted(folder.rglob("[!.]*.avro"))


def _owner(path: Path) -> str:
    """Return the name of the participant's folder."""
    folders = path.resolve().parents
    return next((f.parent for f in folders[:2] if f.name == "raw_data"), folders[0]).name


def _values(part: dict[str, Any], key: str, schema: tuple[int, ...]) -> Any:
    values, imu = np.fromiter(part[key], float, len(part[key])), part.get("imuParams")
    if not imu:
        return values
    if schema >= (6, 5) and imu.get("conversionFactor"):
        return values * imu["conversionFactor"]
    physical = imu["physicalMax"] - imu["physicalMin"]
    return values * (physical / (imu["digitalMax"] - imu["digitalMin"]))


def _clock(parts: list[dict[str, Any]], start: int) -> Clock:
    """Each file has its own start and its own measured rate, which give its samples' times.

    The sensors run at powers of two, such as 1, 4 and 64 Hz, from which the rate of a short file
    strays by up to 7%.
    """
    measured = float(np.median([part["samplingFrequency"] for part in parts]))
    nominal = 2.0 ** round(math.log2(measured))
    rate = nominal if abs(measured / nominal - 1) < 0.15 else measured
    times = [
        (part["timestampStart"] - start) / 1e6
        + np.arange(len(part["x" if "x" in part else "values"])) / part["samplingFrequency"]
        for part in parts
    ]
    joined = np.maximum.accumulate(np.concatenate(times))
    return Clock(joined, np.flatnonzero(np.diff(joined) > 1 / rate + _LONGEST_JOIN_S), rate)


def embrace_content(path: Path) -> Content:
    """One file, or a folder with one participant's files, which follow one another."""
    files = embrace_files(path) if path.is_dir() else [path]
    if len(owners := sorted(set(map(_owner, files)))) > 1:
        raise ValueError(
            f"Expected one participant's files in {path}, got those of {owners}. Pass one of these "
            'folders, or read them all with a pattern such as "study/{recording}/{subject}/".'
        )
    fastavro = import_extra("fastavro", "io")
    streams: dict[str, list[Any]] = {name: [] for name in _STREAMS}
    peaks, tags = [], []
    for own in files:
        with blaming(own, "an EmbracePlus file"), own.open("rb") as file:
            for record in fastavro.reader(file):
                raw, version = record["rawData"], record.get("schemaVersion")
                schema = (version["major"], version["minor"]) if version else (6, 5)
                for name, keys in _STREAMS.items():
                    part = raw.get(name)
                    if part and part["samplingFrequency"] and part[next(iter(keys.values()))]:
                        streams[name].append(
                            part | {key: _values(part, key, schema) for key in keys.values()}
                        )
                peaks += raw.get("systolicPeaks", {}).get("peaksTimeNanos", [])
                tags += raw.get("tags", {}).get("tagsTimeMicros", [])
    start = min((part["timestampStart"] for parts in streams.values() for part in parts), default=0)
    cells: Cells = {}
    for name, keys in _STREAMS.items():
        if parts := sorted(streams[name], key=lambda part: part["timestampStart"]):
            clock = _clock(parts, start)
            columns = clock.place(
                [np.concatenate([p[key] for p in parts]) for key in keys.values()], 0
            )
            cells |= {
                label: signal(label, x, clock.rate) for label, x in zip(keys, columns, strict=True)
            }
    times = (np.unique(np.array(peaks, np.int64)) - 1000 * start) / 1e9
    if len(times := times[times >= 0]) and cells:
        cells["peaks"] = Beats(
            times, duration=max(times[-1], *(c.duration for c in cells.values()))
        )
    return Content(cells, [(t, t, "tag") for t in sorted((tag - start) / 1e6 for tag in tags)])
