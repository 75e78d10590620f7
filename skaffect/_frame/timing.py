"""The length and spacing of the rows that a step is fitted on, which live use repeats."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .columns import Dtypes, array_of, is_timed
from .index import has_level

_BEATS_RESOLUTION = 1e6  # per second
_MOST_STRETCH = 1.5


class RowTiming(NamedTuple):
    """Each column's samples in a row and its rate, and the seconds between a recording's rows.

    `sizes` is empty where the rows differ in duration, and `step` None where there is no usual one.
    """

    sizes: dict[Any, tuple[int, float]]
    step: float | None

    @property
    def length(self) -> float | None:
        """The roundest number of seconds that gives every column its number of samples."""
        if not (sizes := self.sizes.values()):
            return None
        middle = (max((n - 0.5) / r for n, r in sizes) + min((n + 0.5) / r for n, r in sizes)) / 2
        candidates = [*(round(middle, digits) for digits in range(9)), middle]
        return next((s for s in candidates if all(round(s * r) == n for n, r in sizes)), None)


def row_timing(X: pd.DataFrame, dtypes: Dtypes) -> RowTiming | None:
    """Return the timing of the rows, or None if no column spans time."""
    timed = [name for name, dtype in dtypes.items() if is_timed(dtype)]
    if not timed:
        return None
    sizes, is_full = {}, np.zeros(len(X), bool)
    for name in timed:
        durations = array_of(X, name).durations
        if longest := float(durations.max(initial=0)):
            rate = getattr(dtypes[name], "rate", _BEATS_RESOLUTION)
            sizes[name] = round(longest * rate), rate
            is_full |= durations >= longest - 0.5 / rate
    return RowTiming(sizes, _usual_step(X.index)) if is_full.all() else RowTiming({}, None)


def warn_of_other_length(timing: RowTiming | None, X: Any, step: str) -> None:
    """Warn if a step that was fitted on windows gets rows of quite another length."""
    # A Windower gives a short row one short window on purpose.
    if timing is None or timing.step is None or not timing.sizes or has_level(X, "row"):
        return
    fitted = max(size / rate for size, rate in timing.sizes.values())
    columns = (array_of(X, name) for name in timing.sizes)
    longest = max(c.durations.max(initial=0) if is_timed(c.dtype) else 0 for c in columns)
    if longest and not fitted / _MOST_STRETCH <= longest <= fitted * _MOST_STRETCH:
        warnings.warn(
            f"{step} was fitted on windows of {fitted:g} s, and got rows of at most {longest:g} s. "
            "Features depend on the length, so a model after it may be wrong. Cut them alike "
            "with make_windows.",
            stacklevel=2,
        )


def _usual_step(index: pd.Index) -> float | None:
    if not isinstance(index, pd.MultiIndex) or "start" not in index.names:
        return None
    starts = np.asarray(index.get_level_values("start"))
    if starts.dtype.kind not in "iuf":
        return None
    others = [
        codes for name, codes in zip(index.names, index.codes, strict=True) if name != "start"
    ]
    order = np.lexsort([starts, *others])
    same_recording = ~np.any([np.diff(codes[order]) for codes in others], axis=0)
    steps = np.diff(starts[order])
    steps = steps[same_recording & (steps > 0)]
    if not len(steps):
        return None
    values, counts = np.unique(steps.round(6), return_counts=True)
    usual = values[counts.argmax()]
    # Windows that were left out make multiples; the next labelled segment makes any distance.
    multiples = values / (usual or np.nan)
    if counts[np.abs(multiples - multiples.round()) < 1e-3].sum() <= len(steps) / 2:
        return None
    return round(float(steps[steps.round(6) == usual].mean()), 9)
