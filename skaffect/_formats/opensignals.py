"""OpenSignals' text files, of biosignalsplux and BITalino. The conversions are PLUX's."""

import json
import re
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from .._dsp.jit import Array
from .._frame.kinds import ARBITRARY_UNIT
from .grid import Clock
from .layout import Layout
from .recording import Content, Marker, blaming, by_name, runs, signal
from .table import Table
from .text import open_text

_KINDS = {"BVP": "ppg", "RESP": "resp", "PZT": "resp", "RIP": "resp", "XYZ": "acc", "TMP": "temp"}


def _thermistor(share: Array) -> Array:
    with np.errstate(all="ignore"):
        log = np.log(1e4 * share / (1 - share))
        return 1 / (1.12764514e-3 + 2.34282709e-4 * log + 8.77303013e-8 * log**3) - 273.15


# From a share of the converter's range, by the sensor's kind.
Conversions = dict[str, tuple[str, Callable[[Array], Array]]]
_PLUX: Conversions = {
    "ecg": ("mV", lambda x: (x - 0.5) * (3 / 1.019)),
    "emg": ("mV", lambda x: (x - 0.5) * 3),
    "eeg": ("uV", lambda x: (x - 0.5) * (3 / 0.04199)),
    "eda": ("µS", lambda x: x * (3 / 0.12)),
    "resp": ("%", lambda x: (x - 0.5) * 100),
    "temp": ("°C", _thermistor),
}
_FIRST_BITALINO: Conversions = {
    "ecg": ("mV", lambda x: (x - 0.5) * (3.3 / 1.1)),
    "emg": ("mV", lambda x: (x - 0.5) * (3.3 / 1.008)),
    "resp": _PLUX["resp"],
    "temp": ("°C", lambda x: (x * 3.3 - 0.5) * 100),
}
_BITALINO: Conversions = _FIRST_BITALINO | {
    "emg": ("mV", lambda x: (x - 0.5) * (3.3 / 1.009)),
    "eeg": ("uV", lambda x: (x - 0.5) * (3.3 / 0.04)),
    "eda": ("µS", lambda x: x * (3.3 / 0.132)),
}


def _conversions(device: dict[str, Any]) -> Conversions:
    name, firmware = device["device"].lower(), str(device.get("firmware version", ""))
    if not name.startswith("bitalino"):
        return _PLUX
    # Early software calls the (r)evolution, whose firmware is 5, by the first board's name.
    return _FIRST_BITALINO if name == "bitalino" and not firmware.startswith("5") else _BITALINO


def _channels(device: dict[str, Any], columns: list[Array]) -> list[tuple[str, Any]]:
    """Return a device's sensors, which have its last columns."""
    count, cells, rate = len(device["sensor"]), [], device["sampling rate"]
    for sensor, bits, x in zip(
        device["sensor"], device["resolution"][-count:], columns[-count:], strict=True
    ):
        name = re.sub(r"BIT.*", "", sensor.upper()) or sensor
        kind = _KINDS.get(name) or signal(name, (), rate).kind
        unit, convert = _conversions(device).get(kind, (ARBITRARY_UNIT, None))
        if convert and not device.get("convertedValues"):
            if (np.floor(x) < x).any():
                raise ValueError(f"{name} is not in whole counts; has it marks between thousands?")
            x = convert(x / 2**bits)
        cells.append((name, signal(name, x, rate, unit, kind)))
    return cells


def opensignals_content(path: Path, encoding: str | None = None) -> Content:
    """Lost packets, which the counter shows, become gaps."""
    file = open_text(path, encoding)
    header = list(takewhile(lambda line: line.text.startswith("# "), file.lines()))
    with blaming(path, "an OpenSignals file"):
        devices = sorted(
            json.loads(header[1].text[1:]).values(), key=lambda d: d.get("position", 0)
        )
        names = [name for device in devices for name in device["column"]]
        table = Table(file, Layout("\t", names, header[-1])).frame()
        columns = [column.to_numpy(float) for _, column in table.items()]
        rate = devices[0]["sampling rate"]
        steps = np.diff(table.iloc[:, 0].to_numpy(np.int64))
        if wraps := [
            n for n in (16, 128, 2**16) if steps.min(initial=1) < 1 and columns[0].max() < n
        ]:
            steps = (steps - 1) % wraps[0] + 1
        if steps.min(initial=1) < 1:
            raise ValueError(f"its counter falls at line {table.index[steps.argmin() + 1]}")
    if (steps > 1).any():
        clock = Clock(np.append(0, steps.cumsum()) / rate, np.flatnonzero(steps > 1), rate)
        columns = clock.place(columns)
    cells: list[tuple[str, Any]] = []
    markers: list[Marker] = []
    for device in devices:
        own, columns = columns[: len(device["column"])], columns[len(device["column"]) :]
        with blaming(path, "an OpenSignals file"):
            cells += _channels(device, own)
        for name, x in zip(device["column"], own, strict=True):
            if re.fullmatch(r"DI|I\d", name) and np.nanmin(x) < np.nanmax(x):  # a button or trigger
                found = runs(x, np.arange(len(x)) / rate, len(x) / rate, idle=(x[0],))
                markers += [(start, end, name) for start, end, _ in found]
    return Content(by_name(cells), markers)
