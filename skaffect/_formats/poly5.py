"""TMSi's Poly5 files, of versions 2.03 and 2.04."""

import struct
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from .recording import Content, blaming, by_name, check_size, signal

_MAGIC = b"POLY SAMPLE FILE"
# After the identifier: rate, descriptors, samples, start, samples per block, payload, compression.
_HEADER = struct.Struct("<83xh3xhi4x7H4xHHH64x")
_DESCRIPTOR = struct.Struct("<41p4x11p4f64x")
_PREAMBLE = 86  # bytes before each block's samples


def _header(file: Any) -> tuple[Any, ...]:
    identifier = file.read(33)
    if not identifier.startswith(_MAGIC):
        raise ValueError(f"it does not begin with {_MAGIC.decode()}")
    file.seek(31 if identifier[31:] == struct.pack("<h", 203) else 32)
    return _HEADER.unpack(file.read(_HEADER.size))


def poly5_start(path: Path) -> datetime:
    with blaming(path, "a Poly5 file"), path.open("rb") as file:
        year, month, day, _, *clock = _header(file)[3:10]
        return datetime(year, month, day, *clock)


def poly5_content(path: Path) -> Content:
    with blaming(path, "a Poly5 file"), path.open("rb") as file:
        rate, n_descriptors, n_samples, *_, per_block, payload, compression = _header(file)
        width = n_descriptors // 2  # a channel of 32 bits has two descriptors
        if compression or payload != 4 * width * per_block:
            raise ValueError("its samples are compressed, or not of 32 bits")
        check_size(path, 4 * width * n_samples)
        described = list(_DESCRIPTOR.iter_unpack(file.read(n_descriptors * _DESCRIPTOR.size)))[::2]
        n_blocks = -(-n_samples // per_block)
        needed = n_blocks * _PREAMBLE + 4 * width * n_samples
        if (present := path.stat().st_size - file.tell()) < needed:
            raise EOFError(f"it has {present:,} of {needed:,} bytes of samples")
        blocks = np.empty((n_blocks, _PREAMBLE + payload), np.uint8)
        file.readinto(blocks.data.cast("B"))  # the last block may be short
        values = blocks[:, _PREAMBLE:].view("<f4").reshape(n_blocks, per_block, width)
        cells = []
        for k, (name, unit, low, high, adc_low, adc_high) in enumerate(described):
            samples, gain = values[..., k].ravel()[:n_samples], (high - low) / (adc_high - adc_low)
            if (gain, low) != (1, adc_low):
                samples = samples.astype(float) * gain + (low - adc_low * gain)
            label = name.decode("latin-1").removeprefix("(Lo) ").strip("\0 ")
            unit = unit.decode("latin-1").replace("Â", "").strip("\0")
            cells.append((label, signal(label, samples, rate, unit)))
    return Content(by_name(cells))
