"""PhysioNet's WFDB records."""

from collections.abc import Iterable
from pathlib import Path

from .._extras import import_extra
from .recording import Content, Marker, blaming, by_name, check_size, is_wanted, signal


def wfdb_content(
    path: Path, channels: Iterable[str] | None = None, annotator: str | None = "atr"
) -> Content:
    """`path` is the header. A marker's label is its annotation's note, or else its symbol."""
    wfdb, path = import_extra("wfdb", "io"), path.absolute().with_suffix(".hea")
    with blaming(path, "a WFDB record"):
        header = wfdb.read_header(path)
        described = getattr(header, "signals", ())  # a record of several segments has none
        per_frame = sum(own.samples_per_frame or 1 for own in described) or header.n_signals
        check_size(path, 2 * (header.n_frames or 0) * per_frame)
        chosen = [
            k for k, own in enumerate(described) if is_wanted(channels, own.name or "", own.units)
        ]
        record = wfdb.read_record(path, layout="expanded", channels=chosen or None)
        parts = record.metadata.signals, record.signals.values, record.signals.samples_per_frame
        cells = by_name(
            (own.name or "", signal(own.name or "", samples, header.fs * count, own.units))
            for own, samples, count in zip(*parts, strict=True)
        )
    markers: list[Marker] = []
    notes = path.with_suffix(f".{annotator}")
    if annotator and (notes.exists() or annotator != "atr"):
        with blaming(notes, "WFDB annotations"):
            found = wfdb.read_annotations(path.with_suffix(""), annotator=annotator)
        times = (found.sample_indices / (found.fs or header.fs)).tolist()
        labels = zip(found.notes, found.symbols, strict=True)
        markers = [
            (t, t, note.strip("\0 ") or symbol)
            for t, (note, symbol) in zip(times, labels, strict=True)
        ]
    return Content(cells, markers)
