"""The length and spacing of the rows that a step is fitted on, which live use repeats."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .columns import Dtypes, array_of, is_timed

_BEATS_RESOLUTION = 1e6  # per second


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
