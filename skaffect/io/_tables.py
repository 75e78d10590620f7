"""Plain tables, and the formats that are such tables with a few rules of their own."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from .._frame.signal import Signal
from ._delimited import Layout, find_layout, read_bytes, read_cells, read_rows, without_empty_rows
from ._recording import Content, blaming, signal, tidy_name
from ._text import BEGINNING
from ._wide import find_time, name_and_unit, wide_content


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put `path` before the message of an error about a table's contents."""
    try:
        yield
    except ValueError as error:
        if str(path) in str(error):
            raise
        raise ValueError(f"{path}: {error}") from error


def table_content(
    path: Path,
    rate: float | None = None,
    time: str | None = None,
    time_unit: str | None = None,
    names: Any = None,
    sheet: str | None = None,
    empty_rows: str | None = None,
) -> Content:
    if empty_rows not in (None, "skip", "gap"):
        raise ValueError(f'Expected empty_rows="skip" or "gap", got {empty_rows!r}.')
    file = read_bytes(path, sheet)
    table = read_rows(file, find_layout(file, [names] if isinstance(names, str) else names))
    with naming(path):
        is_timed = find_time(table, time) is not None
        if empty_rows is None and not is_timed:
            is_wide = table.shape[1] > 1
            if unclear := [n for n, bare in table.attrs["empty"].items() if not (bare and is_wide)]:
                raise file.error(
                    unclear[0],
                    "an empty row could be a lost sample or nothing, which moves all later times. "
                    'Pass empty_rows="gap" or "skip".',
                )
        if empty_rows == "gap" and not is_timed:
            table.attrs.clear()
        return wide_content(without_empty_rows(table), rate, time, time_unit)


def shimmer_content(path: Path, rate: float | None = None) -> Content:
    """Consensys names a column ``<device>_<sensor>_CAL``, and gives its unit on the next line."""
    table, headers = read_cells(path), {}
    times = [header for header in table if "timestamp" in header.lower()]
    if not times:
        raise ValueError(
            f"Expected a Shimmer file with a Timestamp column in {path}, got {list(table)}."
        )
    device = times[0][: times[0].lower().index("timestamp")]
    for header in table.columns.drop(times):
        name, unit = name_and_unit(header)
        name = re.sub(
            "_CAL$",
            "",
            name[len(device) :] if name.lower().startswith(device.lower()) else name,
            flags=re.I,
        )
        headers[header] = f"{name} [{unit}]" if unit and unit != "no_units" else name
    has_conductance = any("conductance" in name.lower() for name in headers)
    kept = {
        h: n for h, n in headers.items() if not (has_conductance and "skin_resistance" in h.lower())
    }
    with naming(path):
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


def bids_content(path: Path) -> Content:
    settings: dict[str, Any] = {}
    for sidecar in _inherited(path, f"{path.name.split('_')[-1].split('.')[0]}.json"):
        with blaming(sidecar, "JSON"):
            settings |= json.loads(sidecar.read_bytes())
    if lacking := [
        key for key in ("SamplingFrequency", "Columns", "StartTime") if key not in settings
    ]:
        raise ValueError(
            f"Expected {lacking} in a JSON file beside or above {path}, as BIDS requires."
        )
    names = settings["Columns"]
    table = without_empty_rows(read_rows(read_bytes(path), Layout("\t", names, BEGINNING)))
    with naming(path):
        cells, markers, _ = wide_content(
            table.drop(columns="timestamp", errors="ignore"), settings["SamplingFrequency"]
        )
    for name, cell in cells.items():
        assert isinstance(cell, Signal)
        kind = "ppg" if name == "cardiac" else None  # a "continuous pulse measurement"
        cells[name] = signal(name, cell, cell.rate, settings.get(name, {}).get("Units"), kind)
    markers = list(markers)
    for file in _inherited(path, "events.tsv")[-1:]:
        with blaming(file, "a table of events"):
            events = pd.read_csv(file, sep="\t", na_values="n/a", keep_default_na=False).rename(
                columns=tidy_name
            )
            starts = events["onset"] - settings["StartTime"]
            labels = events.get("trial_type", pd.Series("event", events.index))
            markers += zip(starts, starts + events["duration"].fillna(0), labels, strict=True)
    subject = re.match(r"sub-[^_]+", path.name)
    return Content(cells, markers, subject and subject[0])
