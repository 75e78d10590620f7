"""BIOPAC's AcqKnowledge files."""

from pathlib import Path

from .._extras import import_extra
from .recording import Content, blaming, by_name, check_size, signal


def acq_content(path: Path) -> Content:
    reader = import_extra("bioread.reader", "io").Reader
    with blaming(path, "an AcqKnowledge file"), path.open("rb") as file:
        headers = reader.read_headers(file)
        if headers.read_errors:  # bioread logs those, and would go on
            raise ValueError(headers.read_errors[0])
        check_size(path, 2 * sum(channel.point_count for channel in headers.datafile.channels))
        headers._read_data(None)
        data = headers.datafile
        if short := [c.name for c in data.channels if len(c.data) != c.point_count]:
            raise EOFError(f"{short[0]!r} lacks samples")
        cells = by_name(
            (c.name, signal(c.name, c.data, c.samples_per_second, c.units)) for c in data.channels
        )
    events = data.event_markers or []
    # The first segment's marker is at the first sample. In a compressed file all are shifted alike.
    zero = events[0].sample_index if events and events[0].type_code == "apnd" else 0
    times = [(event.sample_index - zero) % 2**32 / data.samples_per_second for event in events]
    return Content(cells, [(t, t, e.text or e.type) for t, e in zip(times, events, strict=True)])
