"""Kinds of signal, how a name reveals one, and their standard units."""

import re

from .._dsp.jit import Array

_WORDS = {
    "ecg": "ecg ekg electrocardiogram",
    "ppg": "ppg bvp pleth photoplethysmogram",
    "eda": "eda gsr electrodermal conductance",
    "temp": "temp temperature skt tmp",
    "resp": "resp respiration respiratory rsp breathing",
    "emg": "emg zemg temg",
    "eog": "eog heog veog",
    "eeg": "eeg",
    "acc": "acc accel acceleration accelerometer accx accy accz",
    "other": "",
}
KINDS = tuple(_WORDS)
_KIND_OF_WORD = {word: kind for kind, words in _WORDS.items() for word in words.split()}

STANDARD_UNITS = {"eda": "µS", "temp": "°C", "acc": "g"}
ARBITRARY_UNIT = "a.u."

# (gain, offset) into the standard unit, by case-folded spelling.
_LINEAR = {
    "eda": {
        **dict.fromkeys(["us", "microsiemens", "microsiemen", "umho", "micromho"], (1.0, 0.0)),
        **dict.fromkeys(["ns", "nanosiemens"], (1e-3, 0.0)),
        **dict.fromkeys(["ms", "millisiemens"], (1e3, 0.0)),
        **dict.fromkeys(["s", "siemens"], (1e6, 0.0)),
    },
    "temp": {
        **dict.fromkeys(["c", "celsius", "ac"], (1.0, 0.0)),  # "A C" is "Â°C" forced into ASCII
        **dict.fromkeys(["f", "fahrenheit"], (5 / 9, -160 / 9)),
        **dict.fromkeys(["k", "kelvin"], (1.0, -273.15)),
    },
    "acc": {
        "g": (1.0, 0.0),
        "mg": (1e-3, 0.0),
        **dict.fromkeys(["m/s2", "m/s^2", "m/s²"], (1 / 9.80665, 0.0)),
    },
}
# Skin resistance: µS is this number over the sample.
_RESISTANCE = {"ohm": 1e6, "kohm": 1e3, "mohm": 1.0}


def kind_of_name(name: str) -> str:
    """Return the kind that the words of a column's name stand for, or ``"other"``."""
    plain = re.findall(r"[a-z]+", name.lower())
    camel = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    found = {_KIND_OF_WORD.get(word.lower(), "other") for word in plain + camel} - {"other"}
    if len(found) > 1:
        raise ValueError(
            f"The name {name!r} fits several kinds, {sorted(found)}. "
            f"Say which with kinds={{{name!r}: ...}}."
        )
    return found.pop() if found else "other"


def _spelling(unit: str) -> str:
    folded = unit.casefold().replace("\N{GREEK SMALL LETTER MU}", "u")
    folded = folded.replace("\N{GREEK SMALL LETTER OMEGA}", "ohm").replace("ohms", "ohm")
    return re.sub(r"degrees?|deg|[°º _]", "", folded)


def has_physical_unit(kind: str, unit: str | None) -> bool:
    """Return whether samples in `unit` can be brought to the standard unit of `kind`."""
    spelling = _spelling(unit or "")
    return spelling in _LINEAR.get(kind, ()) or (kind == "eda" and spelling in _RESISTANCE)


def needs_conversion(kind: str, unit: str | None) -> bool:
    """Return whether `unit` is a known one, other than the standard unit of `kind`."""
    return has_physical_unit(kind, unit) and _LINEAR[kind].get(_spelling(unit or "")) != (1, 0)


def usual_spelling(kind: str, unit: str | None) -> str | None:
    """Return the standard unit of `kind` if `unit` is None or spells it, and otherwise `unit`."""
    is_standard = has_physical_unit(kind, unit) and not needs_conversion(kind, unit)
    return STANDARD_UNITS.get(kind) if is_standard or not unit else unit


def to_standard_unit(x: Array, kind: str, unit: str) -> Array:
    """Return samples in µS, °C or g. A resistance that is not positive becomes a gap."""
    spelling = _spelling(unit)
    if spelling in _RESISTANCE:
        positive = x.copy()
        positive[x <= 0] = float("nan")
        return _RESISTANCE[spelling] / positive
    gain, offset = _LINEAR[kind][spelling]
    return x * gain + offset
