"""Recurrence plots and their measures."""

from numbers import Real
from typing import Any, ClassVar

import numpy as np

from .._compat import Interval, StrOptions, validate_params
from .._constraints import COUNT, POSITIVE
from .._dsp.jit import Array
from .._nonlinear.plot_rows import NORMS, embed, fill_plot
from .._nonlinear.recurrence import (
    FEWEST_STATES,
    MEASURES,
    RULES,
    find_limit,
    recurrence_measures,
)
from .._steps.features import MIN_COVERAGE, Group
from .._steps.sources import Row, Source
from ._embedding import (
    DIMENSION,
    MAX_DELAY,
    MAX_DIMENSION,
    SAMPLES,
    THEILER,
    Embedder,
    EmbeddingStep,
    as_series,
)
from ._series import MAX_LENGTH

_PLOT_CONSTRAINTS = {
    "threshold": [POSITIVE, StrOptions(set(RULES[1:]))],
    "fraction": [Interval(Real, 0, 1, closed="right")],
    "norm": [StrOptions(set(NORMS))],
}


def _rule(threshold: float | str, fraction: float) -> tuple[int, float]:
    if isinstance(threshold, str):
        return RULES.index(threshold), float(fraction)
    return 0, float(threshold)


class RecurrenceFeatures(EmbeddingStep):
    """Recurrence quantification of signals and of beat intervals (ms), in linear memory.

    The conventions are pyunicorn's. States recur when their distance is *under* the threshold.
    The main diagonal is part of the recurrence rate and of vertical lines, but is no diagonal
    line. Lines that touch the border count, lengths are in samples, and entropies in nats.
    Unlike there, samples keep double precision, and the mean or entropy of no lines is NaN.
    NeuroKit2's recurrence rate and diagonal measures are those of ``theiler=1``.
    ``docs/nonlinear.md`` defines every feature.

    Parameters
    ----------
    features : list of str, optional
        Give only these, such as ``["recurrence_rate", "determinism"]``.
    dimension, delay : int, "auto" or "fit", default="auto"
        Coordinates in a state, and samples between them. ``"auto"`` estimates them in each row,
        by `false_neighbours` and `mutual_information`. ``"fit"`` learns each column's median
        estimate over up to 200 training rows.
    threshold : float, "diameter", "rate" or "std", default="diameter"
        A distance in the signal's standard unit; or `fraction` of the greatest distance between
        two states; the distance that makes `fraction` of the plot recur; `fraction` of the SD.
    fraction : float, default=0.1
        For a `threshold` that is not a number.
    norm : {"euclidean", "manhattan", "supremum"}, default="euclidean"
    theiler : int, default=0
        Pairs of states fewer than this many samples apart are left out of every measure, and
        vertical lines end at them.
    min_diagonal, min_vertical : int, default=2
        The shortest lines that count.
    min_white : int, default=1
        The same for the white vertical lines, which are the times between recurrences.
    max_dimension : int, default=8
    max_delay : int, default=50
        Limits of the estimates. A delay is also at most a tenth of a row, and a state half.
    min_coverage : float, default=0.75
        The share of a row that must be present, or its features are NaN. Gaps are cut out.
    max_length : int, default=100_000
        Rows with more samples are refused by the measures that compare all pairs of them.
    columns : str or list of str, optional
        Names or kinds of the columns to read; by default every signal and beats column.
    remainder : {"drop", "passthrough"}, default="drop"
        What becomes of the other columns.
    rate : float, optional
        Samples per second, for plain arrays only.
    n_jobs : int, optional
        Threads that share the rows.

    Attributes
    ----------
    dimension_, delay_ : dict
        For each column, what ``"fit"`` learned, or else the parameter.

    Examples
    --------
    >>> import numpy as np
    >>> from skaffect.features import RecurrenceFeatures
    >>> rows = [np.sin(np.arange(1000) / 7), np.random.default_rng(0).normal(size=1000)]
    >>> step = RecurrenceFeatures(["determinism"], dimension=1, delay=1, rate=100)
    >>> step.fit_transform(rows).round(1)
    array([[1. ],
           [0.6]])
    """

    _parameter_constraints: ClassVar = {
        **EmbeddingStep._parameter_constraints,
        **_PLOT_CONSTRAINTS,
        "min_diagonal": [SAMPLES],
        "min_vertical": [SAMPLES],
        "min_white": [SAMPLES],
    }

    def __init__(
        self,
        features: Any = None,
        *,
        dimension: int | str = "auto",
        delay: int | str = "auto",
        threshold: float | str = "diameter",
        fraction: float = 0.1,
        norm: str = "euclidean",
        theiler: int = 0,
        min_diagonal: int = 2,
        min_vertical: int = 2,
        min_white: int = 1,
        max_dimension: int = MAX_DIMENSION,
        max_delay: int = MAX_DELAY,
        min_coverage: float = MIN_COVERAGE,
        max_length: int = MAX_LENGTH,
        columns: Any = None,
        remainder: str = "drop",
        rate: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.features = features
        self.dimension = dimension
        self.delay = delay
        self.threshold = threshold
        self.fraction = fraction
        self.norm = norm
        self.theiler = theiler
        self.min_diagonal = min_diagonal
        self.min_vertical = min_vertical
        self.min_white = min_white
        self.max_dimension = max_dimension
        self.max_delay = max_delay
        self.min_coverage = min_coverage
        self.max_length = max_length
        self.columns = columns
        self.remainder = remainder
        self.rate = rate
        self.n_jobs = n_jobs

    def _groups(self, source: Source) -> list[Group]:
        embedder = self._embedder(source)
        shortest = int(self.min_diagonal), int(self.min_vertical), int(self.min_white)
        settings = NORMS.index(self.norm), *_rule(self.threshold, self.fraction), int(self.theiler)
        wanted = self._wanted_features() or MEASURES
        with_decay = any(str(name).endswith("recurrence_decay") for name in wanted)

        def measures(row: Row) -> Any:
            if (embedded := row.shared(embedder)) is None:
                return None
            x, dimension, delay = embedded
            return recurrence_measures(x, dimension, delay, *settings, shortest, with_decay)

        def estimate(name: str, place: int) -> Group:
            return Group(
                (f"embedding_{name}" if getattr(self, name) == "auto" else None,),
                lambda row: (embedded := row.shared(embedder)) and embedded[place],
                quadratic=self.dimension == "auto",
            )

        return [Group(MEASURES, measures, True), estimate("dimension", 1), estimate("delay", 2)]


@validate_params(
    {
        **_PLOT_CONSTRAINTS,
        "dimension": [DIMENSION, StrOptions({"auto"})],
        "delay": [SAMPLES, StrOptions({"auto"})],
        "theiler": [THEILER],
        "max_length": [COUNT],
    },
    prefer_skip_nested_validation=True,
)
def recurrence_plot(
    x: Any,
    *,
    dimension: int | str = "auto",
    delay: int | str = "auto",
    threshold: float | str = "diameter",
    fraction: float = 0.1,
    norm: str = "euclidean",
    theiler: int = 0,
    max_length: int = 30_000,
) -> Array:
    """Return the matrix that says which pairs of a series' states recur.

    `skaffect.plotting.RecurrenceDisplay` draws it.

    Parameters
    ----------
    x : array of shape (n_samples,), or a cell
        Of a beats cell, the normal intervals in ms are taken.
    dimension, delay, threshold, fraction, norm, theiler
        As in `RecurrenceFeatures`.
    max_length : int, default=30_000
        Longer series are refused: the matrix takes a byte per pair.

    Returns
    -------
    plot : bool array of shape (n_states, n_states)

    Examples
    --------
    >>> from skaffect.features import recurrence_plot
    >>> recurrence_plot([0, 1, 2] * 4, dimension=2, delay=1, threshold=0.5)[:2, :6].astype(int)
    array([[1, 0, 0, 1, 0, 0],
           [0, 1, 0, 0, 1, 0]])
    """
    series = as_series(x, "recurrence_plot", max_length)
    dimension, delay = Embedder(dimension, delay).of(series)
    n = len(series) - (dimension - 1) * delay
    if n - max(theiler, 1) + 1 < FEWEST_STATES:
        raise ValueError(
            f"recurrence_plot expected {FEWEST_STATES} or more states, but {len(series)} samples "
            f"hold too few for {dimension=}, {delay=} and {theiler=}. Lower one of them."
        )
    space = embed(series, dimension, delay, NORMS.index(norm))
    words = fill_plot(space, find_limit(series, space, *_rule(threshold, fraction), int(theiler)))
    plot = np.unpackbits(words.view(np.uint8), axis=1, count=n, bitorder="little").view(bool)
    for i in range(n if theiler else 0):
        plot[i, max(i - theiler + 1, 0) : i + theiler] = False
    return plot
