"""Choosing a delay embedding: for one series, for each row, or once in ``fit``."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._constraints import COUNT, Interval, StrOptions, validate_params
from .._dsp.jit import Array
from .._frame.beats import Beats
from .._frame.signal import as_row
from .._nonlinear import embedding
from .._steps.definition import component, parameter
from .._steps.sources import Row, Source, iterate_rows
from ..base import StepTags
from ._series import FEWEST_VALUES, MAX_LENGTH, SeriesStep, series_of, usable

MAX_DELAY, MAX_DIMENSION = 50, 8  # by default, where they are estimated
DIMENSION = Interval(Integral, 1, 100, closed="both")
SAMPLES = Interval(Integral, 1, 10**9, closed="both")
THEILER = Interval(Integral, 0, 10**9, closed="both")
_MOST_FITTED_ROWS = 200


@dataclass(frozen=True)
class Embedder:
    """Finds a series' dimension and delay. Equal ones share their work on a row."""

    dimension: Any
    delay: Any
    max_dimension: int = MAX_DIMENSION
    max_delay: int = MAX_DELAY
    min_coverage: float = 0

    def delay_of(self, x: Array) -> int:
        if isinstance(self.delay, str):
            return embedding.choose_delay(x, int(self.max_delay))
        return int(self.delay)

    def of(self, x: Array) -> tuple[int, int]:
        delay = self.delay_of(x)
        if isinstance(self.dimension, str):
            return embedding.choose_dimension(x, int(self.max_dimension), delay), delay
        return int(self.dimension), delay

    def __call__(self, row: Row) -> tuple[Array, int, int] | None:
        series = series_of(row, self.min_coverage)
        return None if series is None else (series, *self.of(series))


@component
class EmbeddingStep(SeriesStep):
    """A step whose ``dimension`` and ``delay`` are numbers, ``"auto"`` or ``"fit"``.

    Parameters
    ----------
    max_dimension : int, default=8
    max_delay : int, default=50
        Limits of the estimates. A delay is also at most a tenth of a row, and a state half.

    Attributes
    ----------
    dimension_, delay_ : dict
        For each column, what ``"fit"`` learned, or else the parameter.
    """

    dimension: int | str = parameter("auto", DIMENSION, StrOptions({"auto", "fit"}))
    delay: int | str = parameter("auto", SAMPLES, StrOptions({"auto", "fit"}))
    max_dimension: int = parameter(MAX_DIMENSION, DIMENSION)
    max_delay: int = parameter(MAX_DELAY, SAMPLES)

    @property
    def step_tags(self) -> StepTags:
        """What the step does with these parameters."""
        return StepTags(learns="fit" in (self.dimension, self.delay))

    def _embedder(self, source: Source) -> Embedder:
        name = source.columns[0]
        return Embedder(
            self.dimension_[name] if self.dimension == "fit" else self.dimension,
            self.delay_[name] if self.delay == "fit" else self.delay,
            self.max_dimension,
            self.max_delay,
            self.min_coverage,
        )

    def _fit(self, frame: pd.DataFrame, y: Any) -> None:
        self.dimension_: dict[Any, Any] = dict.fromkeys(self.columns_, self.dimension)
        self.delay_: dict[Any, Any] = dict.fromkeys(self.columns_, self.delay)
        if self.step_tags.learns:
            for source in self._sources:
                self._learn(frame, source)
        super()._fit(frame, y)

    def _learn(self, frame: pd.DataFrame, source: Source) -> None:
        name = source.columns[0]
        self._check_lengths(frame, source)

        def series(rows: Any) -> Any:
            found = iterate_rows(source, {name: frame[name].array}, rows)
            return (series_of(row, self.min_coverage) for row in found)

        good = np.flatnonzero([x is not None for x in series(slice(None))])
        if not len(good):
            raise ValueError(
                f"{type(self).__name__} expected a row of {name!r} to learn the embedding from, "
                "but all are flat, short or mostly gaps. Give dimension= and delay= as numbers."
            )
        rows = good[:: -(-len(good) // _MOST_FITTED_ROWS)]
        if self.delay == "fit":
            self.delay_[name] = _median(map(self._embedder(source).delay_of, series(rows)))
        if self.dimension == "fit":
            embedder = self._embedder(source)
            self.dimension_[name] = _median(embedder.of(x)[0] for x in series(rows))


def _median(counts: Any) -> int:
    return int(np.quantile(list(counts), 0.5, method="lower"))


def as_series(x: Any, function: str, max_length: float) -> Array:
    """Return a user's samples as a series, or raise if they are not one."""
    samples = x.intervals[x.normal] if isinstance(x, Beats) else as_row(x, "samples")
    if len(samples) > max_length:
        raise ValueError(
            f"{function} expected at most {max_length:,} samples, got {len(samples):,}. Lower the "
            "rate with Resampler, take a shorter stretch, or raise max_length."
        )
    series = usable(samples) if np.isfinite(samples).all() else None
    if series is None:
        raise ValueError(
            f"{function} expected {FEWEST_VALUES} or more samples that vary and have no gaps; got "
            f"{len(samples)}, of which {np.count_nonzero(~np.isfinite(samples))} are missing. "
            "GapFiller bridges gaps."
        )
    return series


@validate_params({"max_delay": [SAMPLES]}, prefer_skip_nested_validation=True)
def mutual_information(x: ArrayLike, max_delay: int = MAX_DELAY) -> pd.Series:
    """Return the mutual information, in nats, of a series and itself at each delay.

    It comes from a histogram of equal bins over the series' range: sqrt(n / 5) of them, from 2
    to 16. ``delay="auto"`` takes this curve's first minimum (Fraser and Swinney, 1986), unless
    within another quarter of that delay it falls by over 1% of its first value.

    Parameters
    ----------
    x : array of shape (n_samples,), or a signal cell
    max_delay : int, default=50
        In samples.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect.features import mutual_information
    >>> noise = np.random.default_rng(0).normal(0, 0.3, 5000)
    >>> int(mutual_information(np.sin(np.arange(5000) * np.pi / 20) + noise, 15).idxmin())
    10
    """
    series = as_series(x, "mutual_information", np.inf)
    information = embedding.information_by_delay(series, int(min(max_delay, len(series) - 1)))
    return pd.Series(information, pd.RangeIndex(1, len(information) + 1, name="delay"), copy=False)


@validate_params(
    {
        "delay": [SAMPLES],
        "max_dimension": [DIMENSION],
        "theiler": [THEILER, None],
        "max_length": [COUNT],
    },
    prefer_skip_nested_validation=True,
)
def false_neighbours(
    x: ArrayLike,
    delay: int,
    max_dimension: int = MAX_DIMENSION,
    *,
    theiler: int | None = None,
    max_length: int = MAX_LENGTH,
) -> pd.Series:
    """Return the share of false nearest neighbours in each embedding dimension.

    A state's nearest distinct neighbour is false if one more coordinate adds over 10 times
    their Euclidean distance, or takes it beyond 2 SD (Kennel, Brown and Abarbanel, 1992).
    ``dimension="auto"`` takes the first dimension under 1%, or the curve's first minimum.

    Parameters
    ----------
    x : array of shape (n_samples,), or a signal cell
    delay : int
        Samples between a state's coordinates.
    max_dimension : int, default=8
    theiler : int, optional
        Neighbours are at least this many samples apart; by default ``delay + 1``.
    max_length : int, default=100_000
        Longer series are refused.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect.features import false_neighbours
    >>> shares = false_neighbours(np.sin(np.arange(2000) / 7), delay=11, max_dimension=3)
    >>> (shares < 0.01).to_dict()
    {1: False, 2: True, 3: True}
    """
    series = as_series(x, "false_neighbours", max_length)
    apart = delay + 1 if theiler is None else theiler
    shares = embedding.false_by_dimension(series, int(max_dimension), int(delay), int(apart))
    return pd.Series(shares, pd.RangeIndex(1, len(shares) + 1, name="dimension"), copy=False)
