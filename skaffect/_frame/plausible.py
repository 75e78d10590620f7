"""Whether samples can be what their name says, and in the standard unit of that kind."""

from typing import Any

import numpy as np

from .._dsp.jit import Array
from .kinds import STANDARD_UNITS, UNKNOWN_UNIT, names_resistance

# Far beyond what a body gives for most of a recording.
_HIGHEST = {"eda": 300, "temp": 70, "acc": 4}
_LEAST_COUNTS = 30  # few skins conduct more, and no sensor of them has steps of a whole µS
_BROKEN = 1e8  # beyond any ohms or counts: a fault of one row, which must not stop the others
_HIGHEST_CODE = 10
_MOST_ROWS, _PROBES = 1000, 32  # a look at these costs the same for a study of any size


def unstated_unit(name: Any, kind: str, buffer: Array, starts: Any, lengths: Any) -> str | None:
    """Return the unit of rows that came without one: None, unless it cannot be the standard."""
    if kind not in STANDARD_UNITS:
        return None
    is_resistance = kind == "eda" and names_resistance(name)
    fits = not is_resistance and can_be_standard(kind, buffer, starts, lengths)
    return None if fits else UNKNOWN_UNIT


def can_be_standard(
    kind: str, buffer: Array, starts: Any, lengths: Any, broken: float = _BROKEN
) -> bool:
    """Return whether every row may be in µS, °C or g, judging by a few of its samples."""
    starts, lengths = np.atleast_1d(starts, lengths)
    rows = np.flatnonzero(lengths > 0)
    rows = rows[:: len(rows) // _MOST_ROWS + 1, None]
    probes = buffer[starts[rows] + np.arange(_PROBES) * lengths[rows] // _PROBES]
    probes = np.sort(np.where(np.isfinite(probes), np.abs(probes), np.nan))
    known = np.count_nonzero(probes >= 0, axis=1)

    def mostly_above(level: float) -> Array:
        return 2 * np.count_nonzero(probes > level, axis=1) > known

    is_wrong = mostly_above(_HIGHEST[kind])
    if kind == "eda":  # a converter's counts are whole numbers, to which a slow signal returns
        steps = np.diff(probes)
        is_stepped = ~(probes % 1 > 0).any(1) & (steps == 0).any(1) & (steps > 0).any(1)
        is_wrong |= is_stepped & mostly_above(_LEAST_COUNTS) & (lengths[rows[:, 0]] >= _PROBES)
    return not (is_wrong & ~mostly_above(broken)).any()


def refuse_codes(name: Any, rows: list[Array], step: str) -> None:
    """Raise if a signal only steps now and then between a few small whole numbers, as labels do."""
    codes: set[float] = set()
    for x in rows:
        x = x[np.isfinite(x)]
        values = x[np.flatnonzero(np.diff(x, prepend=np.nan))]
        if (
            (values % 1).any()
            or (abs(values) > _HIGHEST_CODE).any()
            or len(values) > 1 + len(x) / 20
        ):
            return
        codes.update(values.tolist())
    if len(codes) > 1:
        raise ValueError(
            f"{step} expected a physiological signal in {name!r}, but it only steps between "
            f"{sorted(codes)}, as labels or ratings do. Drop it, or name the columns in columns=."
        )


def unit_error(name: Any, kind: str, came: str, call: str = "") -> ValueError:
    """Return the error for a signal whose unit is not stated, and cannot be the standard one."""
    example = {"eda": "kOhm", "temp": "°F", "acc": "m/s²"}[kind]
    is_resistance = kind == "eda" and names_resistance(name)
    cause = "its name says that it is a resistance" if is_resistance else came
    return ValueError(
        f"Expected {name!r} in {STANDARD_UNITS[kind]}, but {cause}. Say what it is in, as in "
        f'units={{{name!r}: "{example}"}}{call}; "a.u." leaves it as it is.'
    )
