"""Electrodermal activity."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._constraints import NOT_NEGATIVE, POSITIVE
from .._dsp.jit import Array, kernel
from .._dsp.statistics import block_means
from .._physiology.eda import DEFAULT_CUTOFF, check_eda, on_skin, tonic_part
from .._physiology.responses import SUMMARY, find_responses, summarise_responses
from .._steps.bands import check_nyquist, spectrum_of
from .._steps.definition import estimator, parameter
from .._steps.features import Covered, Group, covered, keep_only
from .._steps.sources import Row, Source
from ..base import FeatureStep, StepTags
from ._band_power import resolved_powers
from ._statistical import statistic_groups

# "sympathetic" is the band of Posada-Quintero et al. (2016), doi:10.1007/s10439-016-1606-6.
BANDS = {"slow": (0.0, 0.05), "sympathetic": (0.045, 0.25), "fast": (0.05, 1.5)}
WORKING_RATE = 16.0
_SEGMENT_S = 128.0
_SHORTEST_ROW_S = 4.0  # for anything but the plain statistics
_TONIC = {f"tonic_{name}" for name in ("mean", "std", "range", "slope")}
_PHASIC = {f"phasic_{name}" for name in ("mean", "std", "max", "range", "skewness")}


@kernel
def _phasic_activity(values: Array, rate: float) -> tuple[float, float]:
    """Return the area above zero, in µS s, and the zero crossings, both per minute."""
    area, crossings, side = 0.0, 0, 0.0
    for value in values:
        area += max(value, 0.0)
        if abs(value) > 1e-9:
            crossings += value * side < 0
            side = value
    return 60 * area / values.size, 60 * crossings * rate / values.size


@estimator
class EDAFeatures(FeatureStep):
    """Level, tonic and phasic statistics, band powers and responses of skin conductance, in µS.

    The tonic and phasic parts are those of `EDADecomposer` where it came before, and otherwise
    those of its default. Responses are found from trough to peak in the smoothed signal itself.
    Samples that read zero, and the ramp after them, count as a gap. ``docs/features.md``
    defines every feature.

    Parameters
    ----------
    features : list of str, optional
        Compute only these, such as ``["tonic_mean", "scr_count"]``.
    threshold : float, default=0.01
        The least amplitude of a response, in µS (in the signal's unit, if that is arbitrary).
    smoothing : float, default=0.25
        Standard deviation, in seconds, of the Gaussian that comes before the threshold.
    bands : dict, optional
        ``{name: (low, high)}`` in Hz. By default ``slow`` (0, 0.05), ``sympathetic``
        (0.045, 0.25) and, from 3 Hz, ``fast`` (0.05, 1.5).
    """

    threshold: float = parameter(0.01, POSITIVE)
    smoothing: float = parameter(0.25, NOT_NEGATIVE)
    bands: Mapping[str, tuple[float, float]] | None = parameter(None, Mapping, None)

    step_tags = StepTags()
    _kinds = ("eda",)
    _wanted = "an EDA column"
    _attaches_parts = True

    def _skin(self, row: Row) -> Covered | None:
        return covered(on_skin(row.samples, row.dtype), row.dtype.rate, self.min_coverage)

    def _working(self, row: Row) -> Covered | None:
        """Return the row at the lowest rate that shows a response well."""
        found = row.shared(self._skin)
        if found is None or len(found[1]) < _SHORTEST_ROW_S * found[2]:
            return None
        size = int(found[2] / WORKING_RATE)
        return covered(block_means(found[0], size), found[2] / size, 0) if size > 1 else found

    def _parts(self, row: Row) -> list[Covered | None]:
        if (found := row.shared(self._working)) is None:
            return [None, None]
        if row.parts:
            return [covered(x, rate, self.min_coverage) for x, rate in row.parts]
        x, _, rate = found
        phasic = x - tonic_part(x, rate, "highpass", DEFAULT_CUTOFF)
        return [covered(x - phasic, rate, 0), covered(phasic, rate, 0)]

    def _activity(self, row: Row) -> Any:
        phasic = row.shared(self._parts)[1]
        return phasic and _phasic_activity(*phasic[1:])

    def _responses(self, row: Row) -> Any:
        if (found := row.shared(self._working)) is None:
            return None
        x, values, rate = found
        responses = find_responses(x, rate, float(self.threshold), self.smoothing)
        return summarise_responses(responses, len(values) / rate / 60)

    def _groups(self, source: Source) -> list[Group]:
        check_eda(source.signal, source.dtype)
        fitting = {name: band for name, band in BANDS.items() if band[1] <= source.dtype.rate / 2}
        bands = fitting if self.bands is None else self.bands
        edges = check_nyquist(bands, source, "EDAFeatures")
        # Block means would hide a band above half the working rate.
        read = self._working if np.all(edges <= WORKING_RATE / 8) else self._skin

        def powers(row: Row) -> Any:
            spectrum = spectrum_of(row.shared(read), _SEGMENT_S)
            seconds = min(len(row.samples) / row.dtype.rate, _SEGMENT_S)
            return spectrum and resolved_powers(spectrum, edges, seconds)

        tonic = statistic_groups(lambda row: row.shared(self._parts)[0], "tonic_")
        phasic = statistic_groups(lambda row: row.shared(self._parts)[1], "phasic_")
        return [
            *statistic_groups(self._skin),
            *keep_only(tonic + phasic, (_TONIC | _PHASIC).__contains__),
            Group({"phasic_area": "@ s/min", "phasic_zero_crossings": "1/min"}, self._activity),
            Group({f"{name}_power": "@²" for name in bands}, powers),
            Group(SUMMARY, self._responses),
        ]
