"""Plain tables, and the formats that are such tables with a few rules of their own."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from .._frame.kinds import ARBITRARY_UNIT
from .._frame.signal import Signal
from .headers import name_and_unit
from .layout import find_layout, key_of
from .numbers import number
from .recording import Content, blaming, kind_of_label, signal
from .table import Table
from .text import HEAD_BYTES, open_text
from .times import find_time
from .wide import wide_content


def table_content(
    path: Path,
    rate: float | None = None,
    time: str | None = None,
    time_unit: str | None = None,
    timezone: str | None = None,
    names: Any = None,
    sheet: str | None = None,
    empty_rows: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Content:
    if empty_rows not in (None, "skip", "gap"):
        raise ValueError(f'Expected empty_rows="skip" or "gap", got {empty_rows!r}.')
    file, kind = open_text(path, encoding, sheet), kind_of_label(path.name)
    if names is None and re.search(rb"(?m)^ChannelTitle=", file.data[:HEAD_BYTES]):
        raise file.error(
            1,
            "expected a table with one header, got an export of LabChart. If it has one block and "
            "no comments, pass the names= of all its columns.",
        )
    layout = find_layout(file, names=names, lone_name="signal" if kind == "other" else kind)
    # BioSPPy states the rate above its header, and the unit or else the bits of the converter.
    stated = dict(re.findall(r"# (\w+).*:= *(\S+)", file.data[: layout.last.end].decode()))
    if unit := stated.get("Units", stated.get("Resolution", "0") != "0" and ARBITRARY_UNIT):
        layout = layout._replace(names=[f"{name} [{unit}]" for name in layout.names])
    rows = Table(file, layout, decimal)
    table = rows.frame()
    if find_time(table, time) is None and rows.empty_rows and empty_rows != "skip":
        is_wide = table.shape[1] > 1
        unclear = [n for n, is_bare in rows.empty_rows.items() if not (is_bare and is_wide)]
        if empty_rows == "gap":
            table = table.reindex(table.index.union(list(rows.empty_rows)))
        elif unclear:
            raise file.error(
                unclear[0],
                "an empty row could be a lost sample or nothing, which moves all later times. "
                'Pass empty_rows="gap" or "skip".',
            )
    rate = number(stated["Sampling"]) if rate is None and "Sampling" in stated else rate
    content = wide_content(table, rate, time, time_unit, timezone)
    if not content.cells:
        raise ValueError(
            f"expected a column of samples, but {list(table)} hold times, labels or words. If "
            "the file has no header, pass the names= of all its columns."
        )
    return content


def shimmer_content(
    path: Path, rate: float | None = None, sheet: str | None = None, encoding: str | None = None
) -> Content:
    """Consensys names a column ``<device>_<sensor>_CAL``, and gives its unit on the next line."""
    file = open_text(path, encoding, sheet)
    table, headers = Table(file, find_layout(file)).frame(), {}
    times = [header for header in table if "timestamp" in header.lower()]
    if not times:
        raise ValueError(
            f"Expected a Shimmer file with a Timestamp column in {path}, got {list(table)}."
        )
    device = re.escape(times[0][: times[0].lower().index("timestamp")])
    for header in table.columns.drop(times):
        name, unit = name_and_unit(header)
        name = re.sub(f"^{device}|[_ ]CAL$", "", name, flags=re.I)
        headers[header] = f"{name} [{unit}]" if unit and unit != "no_units" else name
    # The skin's resistance is the same signal as its conductance.
    has_conductance = any("conductance" in name.lower() for name in headers)
    kept = {
        h: n for h, n in headers.items() if not (has_conductance and "skinresistance" in key_of(h))
    }
    return wide_content(
        table[list(kept)].rename(columns=kept).assign(time=table[times[0]]), rate, "time", "ms"
    )


def _inherited(path: Path, ending: str) -> list[Path]:
    """Return the files that apply to `path` by BIDS' principle of inheritance, the nearest last."""
    entities, found = set(path.name.split("_")[:-1]), []
    for folder in path.absolute().parents:
        own = [p for p in folder.glob(f"*{ending}") if set(p.name.split("_")[:-1]) <= entities]
        found += sorted(own, key=lambda p: -len(p.name))
        if (folder / "dataset_description.json").exists():
            break
    return found[::-1]


def bids_content(path: Path, encoding: str | None = None) -> Content:
    settings: dict[str, Any] = {}
    for sidecar in _inherited(path, f"{path.name.split('_')[-1].split('.')[0]}.json"):
        with blaming(sidecar, "JSON"):
            settings |= json.loads(open_text(sidecar, encoding).data)
    if lacking := [
        key for key in ("SamplingFrequency", "Columns", "StartTime") if key not in settings
    ]:
        raise ValueError(
            f"Expected {lacking} in a JSON file beside or above {path}, as BIDS requires."
        )
    file = open_text(path, encoding)
    table = Table(file, find_layout(file, names=settings["Columns"])).frame()
    cells, markers, _ = wide_content(
        table.drop(columns="timestamp", errors="ignore"), settings["SamplingFrequency"]
    )
    for name, cell in cells.items():
        assert isinstance(cell, Signal)
        kind = "ppg" if name == "cardiac" else None  # a "continuous pulse measurement"
        cells[name] = signal(name, cell, cell.rate, settings.get(name, {}).get("Units"), kind)
    markers = list(markers)
    for own in _inherited(path, "events.tsv")[-1:]:
        events = Table.with_columns(open_text(own, encoding), ["onset", "duration"])
        onsets, durations = events.numbers(["onset", "duration"])
        starts, labels = onsets - settings["StartTime"], ["event"] * len(onsets)
        if len(starts) and "trialtype" in map(key_of, events.names):
            labels = events.frame(["trial_type"])["trial_type"].tolist()
        markers += zip(starts, starts + np.nan_to_num(durations), labels, strict=True)
    subject = re.match(r"sub-[^_]+", path.name)
    return Content(cells, markers, subject and subject[0])
