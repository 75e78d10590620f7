"""Kinds of signal, how a name reveals one, and their standard units."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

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
UNKNOWN_UNIT = "unknown unit"  # of a signal that came without one, and is not in the standard one

# (gain, offset) into the standard unit, by the spelling that `_spelling` gives.
_LINEAR = {
    "eda": {"us": (1.0, 0.0), "ns": (1e-3, 0.0), "ms": (1e3, 0.0), "s": (1e6, 0.0)},
    "temp": {
        **dict.fromkeys(["c", "celsius", "centigrade"], (1.0, 0.0)),
        "ac": (1.0, 0.0),  # "A C" is "Â°C" forced into ASCII
        **dict.fromkeys(["f", "fahrenheit"], (5 / 9, -160 / 9)),
        **dict.fromkeys(["k", "kelvin"], (1.0, -273.15)),
    },
    "acc": {
        **dict.fromkeys(["g", "gs", "g's", "gforce"], (1.0, 0.0)),
        "mg": (1e-3, 0.0),
        "1/64g": (1 / 64, 0.0),
        **dict.fromkeys(["m/s2", "m/s/s", "m/ss", "ms2", "mps2"], (1 / 9.80665, 0.0)),
    },
}
# Skin resistance: µS is this number over the sample.
_RESISTANCE = {"ohm": 1e6, "kohm": 1e3, "mohm": 1.0}
_SHORTER = {
    r"micro|\N{GREEK SMALL LETTER MU}": "u",
    "milli|mega?|met(er|re)s?": "m",
    "nano": "n",
    "kilo?(?=ohm)": "k",
    r"ohms|\N{GREEK SMALL LETTER OMEGA}": "ohm",
    "siemens?|mhos?|sec(ond)?s?": "s",
    r"deg(rees?)?|[°\s_^*·().\N{MINUS SIGN}-]": "",
}
_ARBITRARY = re.compile(r"au|nu|nounits?|arb(itrary)?(units?)?|(adc)?counts?|adc|adu|lsb|bits?|raw")

# Places of the 10-20 and 10-10 systems, maybe with their reference. The short ones also number
# other sensors and inputs, such as T1 a temperature, or name something else, as pO2 does.
_REFERENCE = r"([-_:. ]+(ref|avg|le|[a-z]{1,2}(z|\d\d?))?)?"
_ELECTRODE = re.compile(
    r"(?:raw_)?(fp[12z]|af[12]|(af|po)([3-9z]|10)|(fc|cp)[1-6z]|(ft|tp)([7-9]|10)|[cpo]z)"
    + _REFERENCE,
    re.I,
)
_SHORT_ELECTRODE = re.compile(
    rf"([fp]([1-9]|10)|[fi]z|c[1-6]|t([3-9]|10)|p?o[12]){_REFERENCE}", re.I
)
_PAIRS = [{"f3", "f4"}, {"f7", "f8"}, {"c3", "c4"}, {"p3", "p4"}, {"o1", "o2"}]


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
    return found.pop() if found else "eeg" if _ELECTRODE.fullmatch(name) else "other"


def may_be_electrode(name: str) -> bool:
    """Return whether a name such as ``C3`` is a place on the scalp, or may number any sensor."""
    return bool(_SHORT_ELECTRODE.fullmatch(name))


def electrodes_among(names: Iterable[str]) -> set[str]:
    """Return the names such as ``C3`` that are EEG by their company.

    That is a sure name such as ``Fp1``, or a pair of left and right without a run from 1 or 2.
    """
    names = list(names)
    short = {name: m[1].lower() for name in names if (m := _SHORT_ELECTRODE.fullmatch(name))}
    runs = {name[0].lower() for name in names if re.fullmatch("(?i)[cfpt][12]", name)}
    places = {place for place in short.values() if place[0] not in runs}
    if any(map(_ELECTRODE.fullmatch, names)):  # the 10-10 system has C1 and C2, but no T1 or T2
        return {name for name, place in short.items() if place[0] != "t" or place in places}
    is_paired = any(pair <= places for pair in _PAIRS)
    return {name for name, place in short.items() if is_paired and place in places}


def names_resistance(name: Any) -> bool:
    """Return whether the name of an EDA signal says that it is not a conductance."""
    return bool(re.search("resistance|impedance|ohm", str(name), re.IGNORECASE))


@lru_cache(maxsize=256)
def _spelling(unit: str) -> str:
    spelling = unicodedata.normalize("NFKC", unit.replace("º", "°")).casefold()
    for long, short in _SHORTER.items():
        spelling = re.sub(long, short, spelling)
    return spelling


def is_arbitrary(unit: str) -> bool:
    """Return whether `unit` says that there is no physical one, as ``a.u.`` and ``counts`` do."""
    return bool(_ARBITRARY.fullmatch(_spelling(unit)))


def has_physical_unit(kind: str, unit: str | None) -> bool:
    """Return whether samples in `unit` can be brought to the standard unit of `kind`."""
    spelling = _spelling(unit or "")
    return spelling in _LINEAR.get(kind, ()) or (kind == "eda" and spelling in _RESISTANCE)


def needs_conversion(kind: str, unit: str | None) -> bool:
    """Return whether `unit` is a known one, other than the standard unit of `kind`."""
    return has_physical_unit(kind, unit) and _LINEAR[kind].get(_spelling(unit or "")) != (1, 0)


def is_proportional(kind: str, unit: str | None) -> bool:
    """Return False for units such as °F and ohms, which no mere factor makes the standard one."""
    linear = _LINEAR.get(kind, {}).get(_spelling(unit or ""))
    return linear[1] == 0 if linear else not has_physical_unit(kind, unit)


def in_volts(unit: str | None) -> float:
    """Return how many volts `unit` is, or 0 if it is no voltage."""
    prefixes = {"v": 1, "mv": 1e-3, "uv": 1e-6, "nv": 1e-9}
    return prefixes.get(re.sub("volts?", "v", _spelling(unit or "")), 0)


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
