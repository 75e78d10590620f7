"""What there is to see in one row: samples, beats, responses and quality."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._dsp.jit import Array
from .._frame.grid import Pieces, row_starts, take_pieces
from .._physiology.eda import check_eda
from .._physiology.responses import find_responses
from .._steps.sources import Row, Source, beats_of, check_beats
from ..features import EDAFeatures, SignalQuality
from ._rows import first_row, sources_of, standard_unit, with_beats

_BINS = 2000  # more than a screen has pixels across


@dataclass
class Track:
    """One sensor's row. Times are seconds from the recording's beginning.

    Attributes
    ----------
    name, unit : str
    samples : ndarray or None
        At `rate`, from the time `origin` on. None for beats alone.
    beats : DataFrame or None
        ``time``; ``interval``, the ms since the beat before; whether that is ``normal``; and
        whether the beat is ``rejected``, as it bounds no normal interval.
    responses : DataFrame or None
        ``onset``, ``peak``, ``amplitude`` and ``half_recovery``.
    quality : Series or None
        `SignalQuality`'s ``quality``, indexed by stretches of time.
    """

    name: str
    origin: float
    samples: Array | None = None
    rate: float = 1.0
    unit: str | None = None
    beats: pd.DataFrame | None = None
    responses: pd.DataFrame | None = None
    quality: pd.Series | None = None

    def at(self, times: Any) -> Array:
        """Return the samples nearest to `times`; NaN beyond the ends."""
        assert self.samples is not None
        places = np.rint((np.asarray(times) - self.origin) * self.rate).astype(int)
        inside = (places >= 0) & (places <= len(self.samples)) & (len(self.samples) > 0)
        values = np.full(len(places), np.nan)
        values[inside] = self.samples.take(places[inside], mode="clip")
        return values

    def marks(self) -> dict[str, pd.Series]:
        """Return the times to mark on the signal."""
        if self.beats is not None:
            times, rejected = self.beats["time"], self.beats["rejected"]
            return {"beats": times[~rejected], "rejected": times[rejected]}
        if self.responses is not None:
            return {"onsets": self.responses["onset"], "peaks": self.responses["peak"]}
        return {}

    def outline(self, start: float, end: float) -> tuple[Array, Array, Array]:
        """Return times and values that look like the samples, and each gap's start and end.

        A long stretch keeps the lowest and highest sample of each bin, so no spike is lost.
        """
        assert self.samples is not None
        ends = (np.array([start, end]) - self.origin) * self.rate
        first, last = np.clip([np.floor(ends[0]), np.ceil(ends[1]) + 1], 0, len(self.samples))
        x = self.samples[int(first) : int(last)]
        missing = ~np.isfinite(x)
        if missing.any() and np.isinf(x).any():
            x = np.where(missing, np.nan, x)
        if len(x) > 2 * _BINS:
            edges = np.linspace(0, len(x), _BINS + 1).astype(int)
            lows, highs = (extreme.reduceat(x, edges[:-1]) for extreme in (np.fmin, np.fmax))
            missing = np.logical_or.reduceat(missing, edges[:-1])
            places, x = np.repeat((edges[:-1] + edges[1:] - 1) / 2, 2), np.c_[lows, highs].ravel()
        else:
            places, edges = np.arange(len(x), dtype=float), np.arange(len(x) + 1)
        gaps = edges[np.flatnonzero(np.diff(missing, prepend=False, append=False))].reshape(-1, 2)
        offset = self.origin + first / self.rate
        return offset + places / self.rate, x, offset + gaps / self.rate


def _passes(check: Callable[..., None], *arguments: Any) -> bool:
    """Say whether a rate suits an analysis. A signal that is too slow for it is still drawn."""
    try:
        check(*arguments)
    except ValueError:
        return False
    return True


def _beats(row: Row, origin: float) -> pd.DataFrame:
    times, ends_normal, _ = beats_of(row)
    table = pd.DataFrame({"time": origin + times, "normal": ends_normal})
    table["interval"] = 1000 * np.diff(times, prepend=np.nan)
    table["rejected"] = ~(table["normal"] | table["normal"].shift(-1, fill_value=False))
    return table


def _responses(row: Row, origin: float, eda: EDAFeatures) -> pd.DataFrame:
    found = np.empty((0, 4))
    if working := eda._working(row):
        found = find_responses(working[0], working[2], float(eda.threshold), eda.smoothing)
    shift = origin * np.array([1, 1, 0, 1])
    return pd.DataFrame(found + shift, columns=["onset", "peak", "amplitude", "half_recovery"])


def _quality(frame: pd.DataFrame, edges: Array, origin: float) -> pd.Series:
    pieces = Pieces(np.zeros(len(edges) - 1, np.int64), edges[:-1] - origin, np.diff(edges))
    shares = SignalQuality("quality").fit_transform(take_pieces(frame, pieces))
    return pd.Series(shares.iloc[:, 0].to_numpy(), pd.IntervalIndex.from_breaks(edges, "left"))


def read_track(frame: pd.DataFrame, source: Source, eda: EDAFeatures, edges: Array | None) -> Track:
    """Analyse a frame's one row as a whole, and its quality between `edges`."""
    frame, origin = frame[source.columns], float(row_starts(frame)[0])
    has_beats = source.has_beats and _passes(check_beats, source)
    if has_beats:
        frame = with_beats(frame, source)
        (source,) = sources_of(frame)
    row, track = first_row(frame, source), Track(source.prefix, origin)
    if source.signal is not None:
        track.samples, track.rate = row.samples, source.dtype.rate
        track.unit = standard_unit(source.dtype)
    if has_beats:
        track.beats = _beats(row, origin)
    if source.kind == "eda" and _passes(check_eda, source.signal, source.dtype):
        track.responses = _responses(row, origin, eda)
    if edges is not None and has_beats == source.has_beats:
        track.quality = _quality(frame, edges, origin)
    return track
