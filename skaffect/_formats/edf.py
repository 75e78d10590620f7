"""European Data Format files, and BioSemi's with 24 bits."""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from .._dsp.jit import Array
from .._extras import import_extra
from .recording import Content, blaming, by_name, check_size, is_marker_name, is_wanted, signal

_ONSET = re.compile(rb"[+-][\d.]+")


def _layout(path: Path) -> tuple[int, int, list[int], list[bytes]]:
    """Return the bytes of a sample, of the header and of each signal in a record, and the labels.

    edfio only warns of a file that is shorter than its header says, as it does of a longer one.
    """
    with path.open("rb") as file:
        head = file.read(256)
        width, count = 3 if head[0] == 0xFF else 2, int(head[252:256])
        fields = file.read(256 * count)
    sizes = [width * int(fields[216 * count + 8 * k :][:8]) for k in range(count)]
    stated = int(head[184:192]) + int(head[236:244]) * sum(sizes)
    check_size(path, stated)
    if path.stat().st_size < stated:
        raise EOFError(f"it has {path.stat().st_size:,} of {stated:,} bytes")
    return width, int(head[184:192]), sizes, [fields[16 * k :][:16].strip() for k in range(count)]


def _record_onsets(path: Path, n_records: int) -> Array:
    """Return the seconds from the first record to each, which edfio does not tell."""
    _, header, sizes, labels = _layout(path)
    k = next(k for k, label in enumerate(labels) if label.endswith(b"DF Annotations"))
    records = np.memmap(path, np.uint8, "r", header, (n_records, sum(sizes)))
    notes = records[:, sum(sizes[:k]) :][:, : min(sizes[k], 40)]
    onsets = np.array([float(_ONSET.findall(note.tobytes())[0]) for note in notes])
    return onsets - onsets[0]


def _with_gaps(samples: Array, onsets: Array, rate: float, path: Path) -> Array:
    records = samples.reshape(len(onsets), -1)
    places = np.rint(onsets * rate).astype(int)[:, None] + np.arange(records.shape[1])
    check_size(path, 8 * places.max())
    spread = np.full(places.max() + 1, np.nan)
    spread[places] = records
    return spread


def edf_content(path: Path, channels: Iterable[str] | None = None) -> Content:
    """BioSemi's last channel comes as ``Status``, with the trigger codes of its low 16 bits."""
    edfio = import_extra("edfio", "io")
    with blaming(path, "an EDF or BDF file"), warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # such as of a missing calibration
        warnings.filterwarnings("ignore", "Incomplete data record|.*header indicates")
        is_bdf = _layout(path)[0] == 3
        edf = (edfio.read_bdf if is_bdf else edfio.read_edf)(path, header_encoding="latin-1")
        onsets = _record_onsets(path, edf.num_data_records) if edf.reserved.endswith("+D") else None
        # If none is wanted all are read, so that the error can name them.
        if not any(is_wanted(channels, own.label, own.physical_dimension) for own in edf.signals):
            channels = None
        cells: list[tuple[str, Any]] = []
        for own in edf.signals:
            is_status = is_bdf and own is edf.signals[-1] and own.label.lower() in ("status", "")
            label, unit = ("Status", None) if is_status else (own.label, own.physical_dimension)
            if is_marker_name(label) or is_wanted(channels, label, unit):
                rate = own.sampling_frequency
                samples = own.digital & 0xFFFF if is_status else own.data
                samples = samples if onsets is None else _with_gaps(samples, onsets, rate, path)
                cells.append((label, signal(label, samples, rate, unit and unit.replace("Â", ""))))
        markers = [(a.onset, a.onset + (a.duration or 0), a.text) for a in edf.annotations]
    return Content(by_name(cells), markers)
