"""Writes Poly5 files, field by field from the format's description."""

import struct
from datetime import datetime

import numpy as np

NOON = datetime(2012, 9, 18, 12)


def write_poly5(path, names, units, samples, rate, start=NOON, version=203, gain=1, per_block=7):
    """The stored values are `samples` over `gain`. The last block is short."""
    stored = (np.transpose(samples) / gain).astype("<f4")
    blocks = np.split(stored, range(per_block, len(stored), per_block))
    date = struct.pack(
        "<7H", *start.timetuple()[:3], start.isoweekday() % 7, *start.timetuple()[3:6]
    )
    parts = [
        b"POLY SAMPLE FILE"
        + (b"version 2.03" if version == 203 else b" version 2.04")
        + b"\r\n\x1a"
    ]
    parts += [
        struct.pack("<h81phhBhi4x", version, b"test", rate, rate, 0, 2 * len(names), len(stored))
    ]
    parts += [date, struct.pack("<iHHH64x", len(blocks), per_block, 4 * len(names) * per_block, 0)]
    for name, unit in zip(names, units, strict=True):
        for half in "Lo", "Hi":
            texts = f"({half}) {name}".encode(), unit.encode("latin-1")
            parts.append(struct.pack("<41p4x11p4f2h60x", *texts, 0, 1000 * gain, 0, 1000, 0, 0))
    for number, block in enumerate(blocks):
        parts += [struct.pack("<i4x", number * per_block), date, bytes(64), block.tobytes()]
    path.write_bytes(b"".join(parts))
    return path
