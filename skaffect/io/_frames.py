"""From the contents of files to one frame, and a table of their markers."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._dsp.fir import resample
from .._dsp.gaps import across_gaps
from .._formats.cells import Cells, frame_of_cells
from .._formats.channels import select_channels
from .._formats.recording import Content, by_name, holds_markers, markers_of, signal, tidy_name
from .._frame.columns import kind_of
from .._frame.index import UNMARKED
from .._frame.kinds import STANDARD_UNITS, UNKNOWN_UNIT, electrodes_among, is_arbitrary
from .._frame.plausible import can_be_standard, unit_error
from .._frame.signal import Signal, SignalDtype

_ONE_RATE = 0.01  # by which the clocks of one kind of device differ


def relabelled(
    content: Content, channels: Any, kinds: Any, units: Any, tidy: bool = True
) -> Content:
    """Return `content` with the channels that a user asks for, and what they say of those."""
    spell = tidy_name if tidy else str
    cells, markers = by_name((spell(n), c) for n, c in content.cells.items()), list(content.markers)
    for name, codes in list(cells.items()):
        is_asked = name in map(spell, [channels] if isinstance(channels, str) else channels or ())
        if isinstance(codes, Signal) and holds_markers(name, codes[:]):
            markers += markers_of(name, codes[:], np.arange(len(codes)) / codes.rate, codes.rate)
            if not is_asked:
                del cells[name]
    kinds, units = ({spell(k): v for k, v in (given or {}).items()} for given in (kinds, units))
    signals = [name for name, cell in cells.items() if isinstance(cell, Signal)]
    if strays := [name for name in (*kinds, *units) if name not in signals]:
        raise ValueError(f"Expected kinds= and units= for some of {signals}, got {strays}.")
    others = {name for name in signals if kind_of(cells[name].dtype) == "other"}
    kinds = dict.fromkeys(electrodes_among(signals) & others, "eeg") | kinds
    # Only the axis that bears gravity shows a wrong unit, but the sensor's other axes share it.
    sensors = {n: re.sub("(?i)[xyz]", "", n) for n in signals if kind_of(cells[n].dtype) == "acc"}
    for name in [n for n in units if n in sensors and cells[n].dtype.unit == UNKNOWN_UNIT]:
        units = {n: units[name] for n in sensors if sensors[n] == sensors[name]} | units
    for name in {*kinds, *units}:
        cell: Any = cells[name]
        cells[name] = signal(
            name, cell, cell.rate, units.get(name, cell.unit), kinds.get(name, cell.kind)
        )
    if channels is not None:
        asked = map(tidy_name, [channels] if isinstance(channels, str) else channels)
        own = {name: str(kind_of(cell.dtype)) for name, cell in cells.items()}
        cells = {name: cells[name] for name in select_channels(list(asked), own, ())}
    if not cells and (content.cells or not markers):  # a file may hold only annotations
        raise ValueError("Expected a channel with samples, got none.")
    for name, cell in cells.items():
        if isinstance(cell, Signal) and cell.kind in STANDARD_UNITS and name not in units:
            _check_unit(name, cell)
    return Content(cells, markers, content.subject)


def _check_unit(name: str, cell: Signal) -> None:
    """Raise for EDA, temperature or acceleration that has not come to µS, °C or g."""
    unit = str(cell.unit)
    is_belied = unit == "µS" and not can_be_standard("eda", cell[:], 0, len(cell), broken=np.inf)
    if unit == UNKNOWN_UNIT or is_belied:
        raise unit_error(name, cell.kind, "its values are far too large or too small for that")
    if unit != STANDARD_UNITS[cell.kind] and not is_arbitrary(unit):
        raise unit_error(name, cell.kind, f"its unit {unit!r} cannot be converted")


def _at_one_rate(rows: Sequence[Cells], name: str) -> None:
    """Bring a channel's rates to their median, where only the devices' clocks make them differ."""
    signals = [(row, cell) for row in rows if isinstance(cell := row.get(name), Signal)]
    rates = sorted(cell.rate for _, cell in signals)
    if rates and rates[-1] <= rates[0] * (1 + _ONE_RATE):
        rate = rates[len(rates) // 2]
        for row, cell in (pair for pair in signals if pair[1].rate != rate):
            step, out = cell.rate / rate, np.empty(round(cell.duration * rate))
            across_gaps(partial(resample, step=step), np.asarray(cell, float), out, step=step)
            row[name] = Signal(out, SignalDtype(rate, cell.kind, cell.unit), copy=False)


def _marker_rows(content: Content) -> pd.DataFrame:
    """A point in time lasts until the next marker, or else to the recording's end."""
    starts, ends, labels = zip(*content.markers, strict=True) if content.markers else ((), (), ())
    table = pd.DataFrame(
        {"start": np.array(starts, float), "end": np.array(ends, float), "label": labels}
    )
    durations = [cell.duration for cell in content.cells.values()] or ends
    edges = np.unique([*starts, max(durations, default=0)])
    following = np.append(edges, edges[-1] + 1)[np.searchsorted(edges, table["start"], "right")]
    table["end"] = table["end"].where(table["end"] > table["start"], following)
    return table.sort_values("start", kind="stable")


def as_frames(contents: Mapping[tuple[Any, Any], Content], return_markers: bool) -> Any:
    """Return a frame with a row for each pair of subject and recording, and maybe the markers."""
    rows = [content.cells for content in contents.values()]
    dtypes = {name: cell.dtype for row in rows for name, cell in row.items()}
    for name in dtypes if len(rows) > 1 else ():
        _at_one_rate(rows, name)
    X = frame_of_cells(rows, dtypes, *map(list, zip(*contents, strict=True)))
    if not return_markers:
        return X
    tables = [_marker_rows(c).assign(subject=s, recording=r) for (s, r), c in contents.items()]
    markers = pd.concat([t for t in tables if len(t)] or tables, ignore_index=True)
    markers = markers[["subject", "recording", "start", "end", "label"]]
    markers.attrs[UNMARKED] = [key for key, content in contents.items() if not content.markers]
    return X, markers
