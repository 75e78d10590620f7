"""Heart-rate variability."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._constraints import POSITIVE, StrOptions
from .._dsp.spectrum import band_powers
from .._physiology import hrv as measures
from .._physiology.beats import LOWEST_RATES
from .._steps.bands import band_edges, power_units
from .._steps.definition import estimator, parameter
from .._steps.features import Group
from .._steps.intervals import BANDS, NormalIntervals, interval_spectrum, normal_of
from .._steps.sources import Row, Source, check_beats
from ..base import FeatureStep, StepTags

_RATE_COVERAGE_SHARE = 0.2  # of min_coverage: a mean needs far fewer beats than a spread
_SHORTEST_ROW_S = 9.5  # ten seconds, less what rounding takes
_FEWEST_FOR_HISTOGRAM = 20
_EDGE_BEATS = 5  # that the ends of a clean row may cost its span of normal intervals
_LONGEST_NEEDED_S = 270.0  # the Task Force reads every band from a five-minute recording


@estimator
class HRVFeatures(FeatureStep):
    """Heart rate and its variability, from beats columns, or from ECG and PPG without one.

    Only normal intervals count, and a successive difference never spans a rejected beat.
    Variability needs a row of 10 s, and a band two cycles of its lower edge (``lf`` 50 s,
    ``vlf`` 270 s). ``docs/features.md`` defines every feature.

    Parameters
    ----------
    features : list of str, optional
        Compute only these, such as ``["mean_nn", "rmssd", "lf_hf"]``.
    min_coverage : float, default=0.5
        The share of a row that normal intervals must fill, or variability is NaN. ``mean_nn``,
        ``median_nn`` and ``mean_hr`` need a fifth of that.
    spectrum : {"welch", "lomb"}, default="welch"
        Welch's method on a 4 Hz cubic spline of the intervals, or Lomb-Scargle on the intervals.
        A row that is more than a fifth long gaps gets Lomb-Scargle either way.
    bands : dict, optional
        Edges in Hz, which replace or add to ``vlf`` (0.0033, 0.04), ``lf`` (0.04, 0.15) and
        ``hf`` (0.15, 0.4). Each gives ``<band>_power`` in ms².
    segment : float, default=300
        The most seconds in one periodogram; longer rows average several. For the ultra-low
        band of a whole day, pass ``bands={"ulf": (0, 0.0033)}, segment=86400``.
    kind : {"ecg", "ppg"}, default="ecg"
        What a plain array holds.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect import signal_frame
    >>> from skaffect.features import HRVFeatures
    >>> X = signal_frame({}, {}, beats={"rr": np.cumsum([0] + [0.78, 0.82] * 30)})
    >>> HRVFeatures(["mean_nn", "rmssd"]).fit_transform(X).iloc[0].round().to_dict()
    {'rr_mean_nn': 800.0, 'rr_rmssd': 40.0}
    """

    min_coverage: float = 0.5
    spectrum: str = parameter("welch", StrOptions({"welch", "lomb"}))
    bands: Mapping[str, tuple[float, float]] | None = parameter(None, Mapping, None)
    segment: float = parameter(300, POSITIVE)
    kind: str = parameter("ecg", StrOptions(set(LOWEST_RATES)))

    step_tags = StepTags()
    _kinds = ("ecg", "ppg", "beats")
    _wanted = "an ECG, PPG or beats column"

    def _array_kind(self) -> str:
        return self.kind

    def _groups(self, source: Source) -> list[Group]:
        check_beats(source)

        def rate(row: Row) -> Any:
            nn = row.shared(normal_of)
            # Intervals that hardly ever adjoin are one half of an alternating rhythm, not its mean.
            if not nn.pairs or nn.coverage < _RATE_COVERAGE_SHARE * self.min_coverage:
                return None
            return measures.rate_measures(nn.intervals)

        def pairs(nn: NormalIntervals) -> Any:
            return measures.pair_measures(nn.intervals, nn.follows) if nn.pairs > 1 else None

        def long_term(nn: NormalIntervals) -> Any:
            return measures.long_term_measures(
                nn.intervals, nn.ends, nn.duration, self.min_coverage
            )

        return [
            Group(measures.RATE, rate),
            self._variability(measures.SPREAD, lambda nn: measures.spread_measures(nn.intervals)),
            self._variability(measures.PAIRS, pairs),
            self._spectral_group(),
            self._variability(
                measures.GEOMETRIC,
                lambda nn: measures.geometric_measures(nn.intervals),
                _FEWEST_FOR_HISTOGRAM,
            ),
            self._variability(measures.LONG_TERM, long_term),
        ]

    def _variability(
        self, units: dict[str, str], measure: Callable[[NormalIntervals], Any], fewest: int = 4
    ) -> Group:
        def compute(row: Row) -> Any:
            nn = row.shared(normal_of)
            supported = nn.duration >= _SHORTEST_ROW_S and nn.coverage >= self.min_coverage
            return measure(nn) if supported and len(nn.intervals) >= fewest else None

        return Group(units, compute)

    def _spectral_group(self) -> Group:
        bands = {**BANDS, **(self.bands or {})}
        edges = band_edges(bands, "HRVFeatures")
        highest = edges.max()
        if highest > measures.TACHOGRAM_RATE / 2:
            raise ValueError(f"HRVFeatures expected bands up to 2 Hz, got one to {highest:g} Hz.")
        needed = [
            max(min(2 / low, _LONGEST_NEEDED_S) if low else 0, 1 / (high - low))
            for low, high in edges.tolist()
        ]
        edges = np.vstack([edges, (0, highest)])
        lf, hf = list(bands).index("lf"), list(bands).index("hf")

        def measure(nn: NormalIntervals) -> list[float]:
            spectrum = interval_spectrum(nn, self.spectrum, highest, self.segment)
            power, peak = band_powers(*spectrum, edges)
            span = nn.ends[-1] - nn.ends[0] + _EDGE_BEATS * nn.intervals[0] / 1000
            for band, seconds in enumerate(needed):
                if min(nn.duration, span, self.segment) < seconds - 0.01:
                    power[band] = peak[band] = np.nan
            low, high = power[lf], power[hf]
            shares = 100 * low / (low + high), 100 * high / (low + high)
            return [*power.tolist(), low / high, *shares, peak[lf], peak[hf]]

        units = power_units(bands, "ms²", "HRVFeatures")
        units |= {"lf_hf": "1", "lf_nu": "%", "hf_nu": "%", "lf_peak": "Hz", "hf_peak": "Hz"}
        return self._variability(units, measure)
