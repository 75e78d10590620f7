"""Recurrence plots and their measures."""

from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .._constraints import COUNT, POSITIVE, Interval, StrOptions, validate_params
from .._dsp.jit import Array
from .._nonlinear.plot_rows import NORMS, embed, fill_plot
from .._nonlinear.recurrence import FEWEST_STATES, MEASURES, RULES, find_limit, recurrence_measures
from .._steps.definition import estimator, parameter
from .._steps.features import Group
from .._steps.sources import Row, Source
from ._embedding import DIMENSION, SAMPLES, THEILER, Embedder, EmbeddingStep, as_series

_PLOT_CONSTRAINTS = {
    "threshold": [POSITIVE, StrOptions(set(RULES[1:]))],
    "fraction": [Interval(Real, 0, 1, closed="right")],
    "norm": [StrOptions(set(NORMS))],
}


def _rule(threshold: float | str, fraction: float) -> tuple[int, float]:
    if isinstance(threshold, str):
        return RULES.index(threshold), float(fraction)
    return 0, float(threshold)


@estimator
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

    threshold: float | str = "diameter"
    fraction: float = 0.1
    norm: str = "euclidean"
    theiler: int = parameter(0, THEILER)
    min_diagonal: int = parameter(2, SAMPLES)
    min_vertical: int = parameter(2, SAMPLES)
    min_white: int = parameter(1, SAMPLES)

    _parameter_constraints: ClassVar = _PLOT_CONSTRAINTS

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

        def estimate(name: str, unit: str, place: int) -> list[Group]:
            group = Group(
                {f"embedding_{name}": unit},
                lambda row: (embedded := row.shared(embedder)) and embedded[place],
                quadratic=self.dimension == "auto",
            )
            return [group] if getattr(self, name) == "auto" else []

        estimates = estimate("dimension", "count", 1) + estimate("delay", "sample", 2)
        return [Group(MEASURES, measures, quadratic=True), *estimates]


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
    x: ArrayLike,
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
