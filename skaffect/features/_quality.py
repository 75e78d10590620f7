"""How far a row can be trusted."""

from dataclasses import field

import numpy as np

from .._dsp.jit import Array, kernel
from .._frame.kinds import has_physical_unit
from .._steps.definition import estimator, parameter
from .._steps.features import Group, keep_only
from .._steps.intervals import normal_of
from .._steps.sources import Row, Source, check_beats
from ..base import FeatureStep, StepTags

# Seconds of equal samples that a live sensor never gives. Slow, coarse signals can rest for good.
FLAT_S = {"ecg": 1.0, "ppg": 1.0, "eeg": 1.0, "emg": 1.0, "eog": 1.0, "resp": 5.0, "eda": 10.0}
# Seconds of equal samples at a row's extreme that a natural peak never gives.
_CLIPPED_S = {"ecg": 0.01, "ppg": 0.06, "eeg": 0.01, "emg": 0.002, "eog": 0.02, "resp": 0.3}
# What a sensor reads on skin, in µS and °C.
_ON_SKIN = {"eda": (0.02, 100.0), "temp": (25.0, 42.0)}


@kernel
def fault_shares(
    x: Array, flat_run: float, clipped_run: float, lowest: float, highest: float
) -> tuple[float, float, float, float, float]:
    """Return the shares of samples that are missing, flat, clipped, out of range, and none."""
    low, high = np.inf, -np.inf
    for value in x:
        if np.isfinite(value):
            low, high = min(low, value), max(high, value)
    missing = flat = clipped = outside = good = 0
    begin = 0
    for end in range(1, x.size + 1):
        if end < x.size and x[end] == x[begin]:
            continue
        value, run, begin = x[begin], end - begin, end
        if not np.isfinite(value):
            missing += run
            continue
        is_flat = run >= flat_run
        is_clipped = run >= clipped_run and low < high and value in (low, high)
        is_outside = not lowest <= value <= highest
        flat += run * is_flat
        clipped += run * is_clipped
        outside += run * is_outside
        good += run * (not (is_flat or is_clipped or is_outside))
    return missing / x.size, flat / x.size, clipped / x.size, outside / x.size, good / x.size


@estimator
class SignalQuality(FeatureStep):
    """The shares of each row that are missing, flat, clipped, off the wrist, and usable.

    Every signal has ``missing_fraction`` and ``quality``, the share with none of the faults.
    Where they apply to its kind, it also has ``flat_fraction``, ``clipped_fraction``,
    ``off_wrist_fraction`` (EDA outside 0.02-100 µS; temperature outside 25-42 °C) and
    ``beat_coverage``, the share in normal intervals, which also caps ``quality``. An empty row
    is all missing. Put `Windower` before it to see when the faults are.

    Parameters
    ----------
    kind : str, default="other"
        What a plain array holds.
    """

    kind: str = parameter("other", str)
    min_coverage: float = field(init=False)

    step_tags = StepTags()
    _kinds = (*FeatureStep._kinds, "beats")
    _wanted = "a signal or beats column"
    _attaches_parts = True

    def _array_kind(self) -> str:
        return self.kind

    def _groups(self, source: Source) -> list[Group]:
        def coverage(row: Row) -> float:
            return row.shared(normal_of).coverage if source.has_beats else 1.0

        if source.has_beats:
            check_beats(source)
        beats = [Group({"beat_coverage": "1"}, coverage)] if source.has_beats else []
        if source.signal is None:
            return [*beats, Group({"quality": "1"}, coverage)]

        kind, rate = source.kind, source.dtype.rate
        knows_skin = kind in _ON_SKIN and has_physical_unit(kind, source.dtype.unit)
        limits = _ON_SKIN[kind] if knows_skin else (-np.inf, np.inf)
        flat, clipped = (max(s.get(kind, np.inf) * rate, 3.0) for s in (FLAT_S, _CLIPPED_S))

        def shares(row: Row) -> tuple[float, ...]:
            return (
                fault_shares(row.samples, flat, clipped, *limits)
                if len(row.samples)
                else (1, 0, 0, 0, 0)
            )

        applies = {
            "missing_fraction": True,
            "flat_fraction": kind in FLAT_S,
            "clipped_fraction": kind in _CLIPPED_S,
            "off_wrist_fraction": knows_skin,
        }
        faults = Group(dict.fromkeys(applies, "1"), lambda row: row.shared(shares)[:4])
        return [
            *keep_only([faults], applies.__getitem__),
            *beats,
            Group({"quality": "1"}, lambda row: min(row.shared(shares)[4], coverage(row))),
        ]
