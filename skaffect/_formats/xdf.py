"""The Lab Streaming Layer's XDF files."""

from pathlib import Path
from typing import Any

import numpy as np

from .._extras import import_extra
from .grid import clock_of
from .recording import Content, Marker, blaming, by_name, kind_of_label, signal


def _check_whole(path: Path) -> None:
    """Walk the chunks, since pyxdf only logs that one is cut off."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if file.read(4) != b"XDF:":
            raise ValueError("it does not begin with XDF:")
        while width := file.read(1):
            if (
                width[0] not in (1, 4, 8)
                or file.seek(int.from_bytes(file.read(width[0]), "little"), 1) > size
            ):
                raise EOFError("a chunk is not whole")


def _first(node: Any, *keys: str) -> Any:
    for key in keys:
        node = (node.get(key) or [None])[0] if isinstance(node, dict) else None
    return node


def _channels(info: dict[str, Any], count: int) -> list[tuple[str, str | None, str]]:
    """Return each channel's name, unit and kind, by its label, its type or the stream's."""
    stream, found = _first(info, "name") or "", []
    described = (_first(info, "desc", "channels") or {}).get("channel", [])
    for k in range(count):
        own = described[k] if k < len(described) else None
        label, unit = _first(own, "label") or (str(k + 1) if count > 1 else ""), _first(own, "unit")
        words = label, _first(own, "type") or _first(info, "type") or "", stream
        kinds = [kind for word in words if (kind := kind_of_label(word, unit)) != "other"]
        found.append((f"{stream} {label}", unit, kinds[0] if kinds else "other"))
    return found


def xdf_content(path: Path) -> Content:
    """Streams of words, and those without a rate, give the markers."""
    pyxdf = import_extra("pyxdf", "io")
    with blaming(path, "an XDF file"):
        _check_whole(path)
        # pyxdf's own smoothing of the stamps closes all gaps of up to 500 samples.
        streams = pyxdf.load_xdf(path, dejitter_timestamps=False)[0]
    sampled, events = [], []
    for stream in (own for own in streams if len(own["time_stamps"])):
        info, times, values = stream["info"], stream["time_stamps"], stream["time_series"]
        rate = float(_first(info, "nominal_srate"))
        if rate and _first(info, "channel_format") != "string":
            sampled.append((info, clock_of(np.maximum.accumulate(times), nominal=rate), values))
        else:
            events += [
                (t, row[0] if len(row) == 1 else " ".join(map(str, row)))
                for t, row in zip(times, values, strict=True)
            ]
    start, cells = min((clock.times[0] for _, clock, _ in sampled), default=0), []
    for info, clock, values in sampled:
        columns = clock.place(list(values.T), start)
        for (name, unit, kind), x in zip(_channels(info, len(columns)), columns, strict=True):
            cells.append((name, signal(name, x, clock.rate, unit, kind)))
    markers: list[Marker] = [(t - start, t - start, label) for t, label in events]
    return Content(by_name(cells), markers)
